"""Players who take turns to learn."""

import copy
import dataclasses
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..envs.arrays import Array, Matrix, Vector
from ..envs.briefing import AGENTS, Briefing
from ..envs.checks import is_learner
from ..envs.kernels import bind, kernel
from .compiled import Player, Update, not_reset, plays_as
from .learner import Learner


def _passed_on(name: str) -> Any:
    return property(lambda self: getattr(self.inner(), name, getattr(Learner, name)))


class TakingTurns(Learner):
    """Shows its `inner` learner one step in every `period`, and repeats its point in between.

    It is compiled, batched and scored as the learner is.
    """

    period = 2
    batched, learns, needs_gradients = map(_passed_on, ("batched", "learns", "needs_gradients"))
    samples_actions, averages = map(_passed_on, ("samples_actions", "averages"))
    _playing: Any = None

    @abstractmethod
    def inner(self) -> Any:
        """The learner, not yet reset."""

    @property
    def compiled(self) -> bool:
        return getattr(self.inner(), "compiled", False) and plays_as(self, TakingTurns)

    def check(self, briefing: Briefing) -> None:
        try:
            getattr(self.inner(), "check", lambda briefing: None)(self._shortened(briefing))
        except ValueError as error:
            raise ValueError(f"{type(self).__name__}: {error}") from None

    def reset(self, briefing: Briefing) -> None:
        self.check(briefing)
        self._playing, self._wait, self._point = (
            copy.deepcopy(self.inner()),
            self._turn(briefing),
            None,
        )
        self._playing.reset(self._shortened(briefing))

    def act(self) -> Array:
        if self._playing is None:
            raise not_reset(self)
        if self._point is None:
            self._point = self._playing.act()
        return np.copy(self._point)

    def observe(self, gradient: Array, reward: Any = 0.0) -> None:
        if self._playing is None:
            raise not_reset(self)
        if self._wait == 0:
            self._playing.observe(gradient, reward)
            self._point = None
        self._wait = (self._wait - 1) % self.period

    @property
    def strategy(self) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        if self._playing is None:
            raise not_reset(self)
        return getattr(self._playing, "strategy", None)

    def close(self) -> None:
        getattr(self._playing, "close", lambda: None)()

    def on_board(
        self, briefing: Briefing, played: Matrix, gradient: Matrix, reward: Vector
    ) -> Player:
        own = self.inner().on_board(self._shortened(briefing), played, gradient, reward)
        if self.period == 1:
            return own
        return Player(bind(_on_turn, turn=self._turn(briefing), update=own.update), own.iterate)

    @property
    def signature(self) -> Callable[..., str]:
        """The learner's, which is missing if the learner has none."""
        own = self.inner().signature
        return lambda briefing, *at: own(self._shortened(briefing), *at)

    def _turn(self, briefing: Briefing) -> int:
        return AGENTS.index(briefing.agent) % self.period

    def _shortened(self, briefing: Briefing) -> Briefing:
        return dataclasses.replace(briefing, horizon=-(-briefing.horizon // self.period))


class Alternating(TakingTurns):
    """Any learner, with the players taking turns: each answers the other's newest point.

    The primal player learns from the even steps, counted from 0, and the dual from the odd ones.
    So an iteration takes twice the steps, and the learner is told half the horizon, rounded up.

    Args:
        learner: An instance of any learner. It stays compiled if it was.

    Example:
        >>> from saddlegym.learners import GDA
        >>> Alternating(GDA(0.1))
        Alternating(learner=GDA(step_size=0.1))
    """

    def __init__(self, learner: Any) -> None:
        if isinstance(learner, type) or not is_learner(learner):
            raise TypeError(f"Alternating needs a learner such as GDA(), got {learner!r}")
        self.learner = learner

    def inner(self) -> Any:
        return self.learner


@kernel
def _on_turn(step: int, *, turn: int, update: Update) -> None:
    if step % 2 == turn:
        update(step // 2)
