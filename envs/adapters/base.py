"""What `SaddleEnv` and `SaddleVectorEnv` share: spaces, seeds, and the checks around a round."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from ..arrays import Array
from ..briefing import AGENTS, DUAL, PRIMAL, Briefing
from ..checks import choice, count, finite_array, fits_in_memory
from ..episode import Episode
from ..feedback import Exact, Feedback
from ..games import Game
from ..games.board import Inlet
from ..games.metrics import Metrics, checked_metrics
from ..kernels import Routine, in_turn

DEFAULT_STEPS = 10_000


class BaseEnv:
    """Copies of a game, stepped together. `batch` is the leading shape of every array."""

    def __init__(
        self,
        game: Game,
        feedback: Feedback | None,
        max_cycles: int,
        metrics: Iterable[str] | None,
        batch: tuple[int, ...],
    ) -> None:
        feedback = Exact() if feedback is None else feedback
        if not isinstance(game, Game):
            raise TypeError(f"game must be a game such as MatrixGame(payoff), got {type(game)}")
        if not isinstance(feedback, Feedback):
            raise TypeError(
                f"feedback must be a model such as GaussianNoise(0.1), got {feedback!r}"
            )
        feedback.check(game)
        copies, size = math.prod(batch), game.x_domain.n + game.y_domain.n
        fits_in_memory(f"playing {copies:,} copies of {game.name}", copies * (20 * size + 100))
        self._game, self._feedback, self._batch = game, feedback, batch
        self._metrics = checked_metrics(game, metrics)
        self.max_cycles = max_cycles
        self.possible_agents: list[str] = list(AGENTS)
        self.agents: list[str] = []
        self.steps = 0
        self._episode: Episode | None = None

        self._x_shape, self._y_shape = ((*batch, domain.n) for domain in game.domains)

    def __repr__(self) -> str:
        game, copies = self.game, "".join(f"num_envs={n}, " for n in self._batch)
        return (
            f"{type(self).__name__}(<{game.name}, {game.x_domain.n}×{game.y_domain.n}>, "
            f"{self.feedback!r}, {copies}max_cycles={self.max_cycles})"
        )

    @cached_property
    def action_spaces(self) -> dict[str, spaces.Box]:
        domains = zip(AGENTS, self.game.domains, strict=True)
        return {agent: self._space(*domain.box) for agent, domain in domains}

    @cached_property
    def observation_spaces(self) -> dict[str, spaces.Box]:
        shapes = {PRIMAL: self._x_shape, DUAL: self._y_shape}
        return {agent: spaces.Box(-np.inf, np.inf, shapes[agent], np.float64) for agent in AGENTS}

    @cached_property
    def state_space(self) -> spaces.Box:
        return self._space(*np.concatenate([domain.box for domain in self.game.domains], axis=1))

    @property
    def game(self) -> Game:
        return self._game

    @property
    def feedback(self) -> Feedback:
        return self._feedback

    @property
    def metrics(self) -> tuple[str, ...]:
        return self._metrics

    @property
    def max_cycles(self) -> int:
        """The steps after which an episode is truncated."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self._max_cycles = count("max_cycles", steps)

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise RuntimeError("there is no episode yet: call reset() first")
        return self._episode

    def action_space(self, agent: str) -> spaces.Box:
        """The smallest box around the agent's domain. Any finite action is projected."""
        return self.action_spaces[choice("agent", agent, AGENTS)]

    def observation_space(self, agent: str) -> spaces.Box:
        """An unbounded float64 box with the shape of the agent's gradient."""
        return self.observation_spaces[choice("agent", agent, AGENTS)]

    def briefing(self, agent: str) -> Briefing:
        """The `Briefing` of this agent's learner for the current episode. Reset first."""
        return self.episode.briefing(agent, batched=bool(self._batch))

    def state(self) -> Array:
        """The joint point last played, as x and then y. After a reset it is the start."""
        board, space = self.episode.board, self.state_space
        point = np.concatenate([board.x, board.y], axis=1).reshape(space.shape)
        return point.clip(space.low, space.high)  # Rounding may leave it an ulp outside.

    def check_running(self) -> None:
        """Raise `RuntimeError` unless the episode has a step left."""
        if self.episode and not self.agents:
            steps = self.steps
            raise RuntimeError(f"the episode of {steps} steps has ended: call reset() to play on")

    def watch(self, inspect: Routine | None, exact: bool = False) -> None:
        """Call `inspect` on each round's board, with the true gradients on it if `exact`."""
        measure = self._measured.measure
        answer = self.episode.round(in_turn(measure, inspect), exact or measure is not None)
        self._inlet = Inlet(self._board, in_turn(self._measured.project, answer), self._batch)

    def _begin(self, seeds: Sequence[int] | None) -> dict[str, Array]:
        """Start an episode, measure its start, and return the first observations."""
        if seeds is None and self._episode is not None:
            self._episode.restart(self.max_cycles)
        else:
            if seeds is None:
                fresh = np.random.default_rng().integers(2**63, size=math.prod(self._batch))
                seeds = [int(seed) for seed in fresh]
            episode = Episode(self.game, self.feedback, seeds, self.max_cycles)
            self._measured = Metrics(self.game, episode.board, self.metrics)
            self._episode, self._board = episode, episode.board
            self.watch(None)
        if self._measured.measure is not None:
            self._episode.oracle()
            self._measured.measure()
        self.agents, self.steps = [*AGENTS], 0
        return {PRIMAL: np.zeros(self._x_shape), DUAL: np.zeros(self._y_shape)}

    def _advance(self, actions: Mapping[str, Any]) -> bool:
        """Play a round, or raise and change nothing. Returns whether it was the last."""
        if not self.agents:
            self.check_running()
        plain = type(actions) is dict and len(actions) == 2
        if not (plain and self._inlet.play(actions.get(PRIMAL), actions.get(DUAL))):
            self._inlet.play(*self._checked(actions))
        self.steps += 1
        if self.steps < self._max_cycles:
            return False
        self.agents = []
        return True

    def _checked(self, actions: Mapping[str, Any]) -> tuple[Array, Array]:
        x, y = joint_action(actions)
        return (
            finite_array(f"the action of {PRIMAL}", x, *self._x_shape),
            finite_array(f"the action of {DUAL}", y, *self._y_shape),
        )

    def _space(self, low: Array, high: Array) -> spaces.Box:
        repeats = (*self._batch, 1)
        return spaces.Box(np.tile(low, repeats), np.tile(high, repeats), dtype=np.float64)


def joint_action(actions: Mapping[str, Any]) -> tuple[Any, Any]:
    """The primal's and the dual's entries of a dict that has those two and no others."""
    if not isinstance(actions, Mapping):
        raise TypeError(f"actions must be a dict with keys {AGENTS}, got {type(actions)}")
    if {choice("agent", agent, AGENTS) for agent in actions} != set(AGENTS):
        raise ValueError(f"actions must hold one for each of {AGENTS}, got {list(actions)}")
    return actions[PRIMAL], actions[DUAL]
