"""Learners whose update is a kernel, which `observe` and the compiled loop both call."""

import copy
import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..envs.arrays import Array, Indices, Matrix, Vector
from ..envs.briefing import Briefing
from ..envs.checks import finite_array
from ..envs.domains import Projection
from ..envs.kernels import Routine, all_finite, bind, callback, kernel
from .learner import Learner

# Rates are worked out by NumPy for this many steps at a time.
BLOCK = 8192

# Learns from the feedback of the given step, counted from 0, and sets the next point to play.
Update = Callable[[int], None]


class Player(NamedTuple):
    """A compiled learner on a board: its update, and where that keeps each copy's strategy."""

    update: Update
    iterate: Matrix


class Seated:
    """A compiled learner in the hand-written loop. `before` is from its last reset, if any."""

    def __init__(self, learner: Any, briefing: Briefing, before: "Seated | None") -> None:
        self._name = type(learner).__name__
        self._agent = briefing.agent
        self._shape = briefing.start.shape
        self._played = played = np.array(briefing.start, float, order="C", ndmin=2)
        self._gradient = gradient = np.zeros_like(played)
        self._reward = reward = np.zeros(len(played))
        self.player = learner.on_board(briefing, played, gradient, reward)
        self._update = bind(_checked, gradient=gradient, reward=reward, update=self.player.update)
        self._step, self._acted_at = 0, -1
        self._rows = 0 if len(self._shape) == 1 else slice(None)
        # Briefed for both seats with no play between: perhaps one object stands for both players.
        self._reseated = before is not None and before._step == 0 and before._agent != self._agent

    def act(self) -> Array:
        self._acted_at = self._step
        return self._played.flatten() if self._rows == 0 else self._played.copy()

    def observe(self, gradient: Array, reward: Any) -> None:
        step = self._step
        if self._reseated and self._acted_at == step - 1 >= 0:
            raise RuntimeError(f"one {self._name} is in both seats: make one for each")
        if getattr(gradient, "shape", None) != self._shape:
            gradient = finite_array("gradient", gradient, *self._shape)
        self._gradient[self._rows], self._reward[self._rows] = gradient, reward
        self._update(step)
        self._step = step + 1

    @property
    def strategy(self) -> Array:
        return self.player.iterate.reshape(self._shape).copy()


def plays_as(learner: Any, base: type) -> bool:
    """Whether a learner overrides none of the methods through which `base` plays."""
    return all(
        name not in vars(learner) and getattr(type(learner), name) is getattr(base, name)
        for name in ("reset", "act", "observe", "strategy")
    )


def not_reset(learner: Any) -> RuntimeError:
    return RuntimeError(f"{type(learner).__name__} has no seat yet: call reset(briefing) first")


class Seat(NamedTuple):
    """The arrays that a `CompiledLearner` works on, with a row or an entry for each copy.

    Attributes:
        played: The point to play next. It begins at the start, and must stay in the domain.
        iterate: The learner's `strategy`. It too begins at the start, and must stay in the domain.
        gradient: What the feedback has just shown. An update may overwrite it.
        reward: The reward that came with it.
        rates: The numbers from `CompiledLearner.rates`. Those of a step are
            `rates[:, step % BLOCK]`.
        project: A kernel that projects each row of a matrix onto the domain, in place.
    """

    played: Matrix
    iterate: Matrix
    gradient: Matrix
    reward: Vector
    rates: Matrix
    project: Projection


class CompiledLearner(Learner):
    """The base class of a learner whose update is a `kernel`, for a rule that needs loops."""

    batched = True
    _seated: Seated | None = None

    def rates(self, briefing: Briefing, steps: Indices) -> Sequence[Array | float]:
        """Any numbers that the rule needs, such as step sizes. By default there are none.

        It gets the `briefing` and an array of up to `BLOCK` consecutive `steps`. It returns a list
        in which each entry is a number, or an array with a value for each step.
        """
        return ()

    @abstractmethod
    def rule(self, briefing: Briefing, seat: Seat) -> Update:
        """The update for this `briefing`: a kernel, bound to the `seat` and any state of its own.

        The kernel is called with the number of each step, counted from 0.
        """

    @property
    def compiled(self) -> bool:
        """Whether the kernel is the whole learner, with none of its Python methods overridden."""
        return plays_as(self, CompiledLearner)

    def check(self, briefing: Briefing) -> None:
        self.rates(briefing, np.arange(1))

    def on_board(
        self, briefing: Briefing, played: Matrix, gradient: Matrix, reward: Vector
    ) -> Player:
        briefing.admit(self)
        self.check(briefing)
        rates = np.empty((len(self.rates(briefing, np.arange(1))), BLOCK))
        ready = np.zeros(1, np.int64)
        seat = Seat(played, played.copy(), gradient, reward, rates, briefing.domain.projection())
        refill = callback(functools.partial(_refill, copy.copy(self), briefing, rates, ready))
        update = bind(_with_rates, ready=ready, refill=refill, update=self.rule(briefing, seat))
        return Player(update, seat.iterate)

    def reset(self, briefing: Briefing) -> None:
        before, self._seated = self._seated, None
        self._seated = Seated(self, briefing, before)

    def act(self) -> Array:
        return self._seat().act()

    def observe(self, gradient: Array, reward: Any = 0.0) -> None:
        self._seat().observe(gradient, reward)

    @property
    def strategy(self) -> Array:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._seat().strategy

    def _seat(self) -> Seated:
        if self._seated is None:
            raise not_reset(self)
        return self._seated


def _refill(learner: CompiledLearner, briefing: Briefing, rates: Matrix, ready: Indices) -> None:
    """Work out the rates from step `ready` on, up to the end of a block or of the episode."""
    first, horizon = ready.item(), vars(briefing)["horizon"]  # Not the learner's own reading of it.
    last = first - first % BLOCK + BLOCK
    steps = np.arange(first, min(last, horizon) if first < horizon else last)
    for row, rate in zip(rates, learner.rates(briefing, steps), strict=True):
        row[steps % BLOCK] = rate
    ready += len(steps)


@kernel
def _with_rates(step: int, *, ready: Indices, refill: Routine, update: Update) -> None:
    if step == ready[0]:
        refill()
    update(step)


@kernel
def _checked(step: int, *, gradient: Matrix, reward: Vector, update: Update) -> None:
    if not (all_finite(gradient) and all_finite(reward)):
        raise ValueError("the gradient and the reward must be finite")
    update(step)
