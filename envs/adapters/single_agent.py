"""One seat of a game as a Gymnasium environment."""

import copy
import os
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from ..arrays import Array
from ..briefing import AGENTS, PRIMAL
from ..checks import choice, count, finite_array, flag, is_learner
from ..episode import Episode, distance_scale
from ..feedback import Feedback
from ..games import Game
from ..games.game import RandomStart
from ..games.metrics import IMPROVEMENTS
from .base import DEFAULT_STEPS
from .parallel import SaddleEnv, View
from .seat_view import SeatView, single


class SingleAgentEnv(View, gymnasium.Env):
    """A Gymnasium environment for one seat of a game, against a fixed point or a live learner.

    ## Action space
    An action is a float32 vector a in [−1, 1]ⁿ. It plays start + radius·a, projected onto the
    domain, so the zero action plays the start.

    ## Observation space
    The agent sees its gradient, as `feedback` shows it, in float32. It is zero at reset.

    ## Rewards, info and episode end
    These are the seat's in `SaddleEnv`.

    Args:
        game: Any `Game` that has rewards.
        feedback, max_cycles, render_mode: As in `SaddleEnv`.
        agent: The seat to play, which is `"primal_0"` or `"dual_0"`.
        opponent: A point of the other seat's domain, or a learner. The environment keeps a copy of
            a learner in its attribute `opponent`, and resets it with each episode. The default is
            the point that the action (cos 1, cos 2, …)/2 plays in that seat, since against the
            start every action may earn the same.
        radius: How far actions reach from the start in each coordinate. By default they reach all
            of a bounded domain, and as far as the briefing's `distance` in an unbounded one.
        discrete: Whether an action is instead the number of a vertex of the seat's domain, which
            must be a `Simplex`. It excludes `radius`.
        metrics: As in `SaddleEnv`, but the default adds `primal_improvement` or `dual_improvement`,
            which is what the agent would gain by its best response.
    """

    metadata = SaddleEnv.metadata

    def __init__(
        self,
        game: Game,
        feedback: Feedback | None = None,
        *,
        agent: str = PRIMAL,
        opponent: Any = None,
        radius: float | None = None,
        discrete: bool = False,
        max_cycles: int = DEFAULT_STEPS,
        metrics: Iterable[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        seat = AGENTS.index(choice("agent", agent, AGENTS))
        if metrics is None and IMPROVEMENTS[seat] in getattr(game, "extra_metrics", ()):
            metrics = "default", IMPROVEMENTS[seat]
        self._core = SaddleEnv(
            game, feedback, max_cycles=max_cycles, metrics=metrics, render_mode=render_mode
        )
        if not game.has_objective:
            raise ValueError(f"{game.name} has no objective, and so no reward to learn from")
        self.game, self.agent, self._other = game, agent, AGENTS[1 - seat]
        distance, discrete = distance_scale(game, self._core.feedback), flag("discrete", discrete)
        self._view = SeatView(game.domains[seat], game.start[seat], distance, radius, discrete)
        self.action_space = self._view.action_space
        self.observation_space = self._view.observation_space
        self.opponent, self._live = _opponent(game, 1 - seat, opponent), is_learner(opponent)
        if self._live:
            Episode(game, self._core.feedback, [0], 1).briefing(self._other, False).admit(opponent)
        self._seeded_by: np.random.Generator | None = None
        self._checked_horizon = 0

    @property
    def render_mode(self) -> str | None:
        return self._core.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:  # pyright: ignore[reportIncompatibleVariableOverride]
        self._core.render_mode = mode

    def point(self, action: Any) -> Array:
        """The point of the seat's domain that an action plays."""
        return self._view.projected(action)

    def state(self) -> Array:
        """The joint point last played, x then y."""
        return self._core.state()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, float]]:
        """Start an episode, and return the observation and the info.

        Args:
            seed: It gives the noise of a `SaddleEnv` under the same seed. Without one, the first
                reset uses `np_random_seed`. A later reset continues the noise, unless you have
                assigned a new `np_random`.
            options: It is ignored.
        """
        if seed is not None:
            seed = count("seed", seed, least=0)
            super().reset(seed=seed)
        elif self.np_random is not self._seeded_by:
            known = self.np_random_seed >= 0  # It is −1 for a generator that was assigned.
            seed = self.np_random_seed if known else int(self.np_random.integers(2**63))
        self._seeded_by = self.np_random
        observations, infos = self._core.reset(seed, options)
        if isinstance(self.game.start, RandomStart):
            self._view.center_on(self._core.briefing(self.agent).start)
        if self._live:
            briefing = self._core.briefing(self._other)
            # Not in the constructor: `gymnasium.make` sets the horizon afterwards.
            if briefing.horizon != self._checked_horizon and hasattr(self.opponent, "check"):
                self.opponent.check(briefing)
            self._checked_horizon = briefing.horizon
            self.opponent.reset(briefing)
        return single(observations[self.agent]), infos[self.agent]

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, float]]:
        self._core.check_running()
        agent, other, point = self.agent, self._other, self._view.point(self._view.checked(action))
        actions = {agent: point, other: self.opponent.act() if self._live else self.opponent}
        observations, rewards, _, truncations, infos = self._core.step(actions)
        if self._live:
            self.opponent.observe(observations[other], rewards[other])
        return single(observations[agent]), rewards[agent], False, truncations[agent], infos[agent]

    def render(self) -> Any:
        return self._core.render()

    def close(self) -> None:
        self._core.close()
        if hasattr(self.opponent, "close"):
            self.opponent.close()


def _opponent(game: Game, seat: int, opponent: Any) -> Any:
    if isinstance(opponent, type):
        raise TypeError(f"opponent must be an instance: write {opponent.__name__}()")
    if is_learner(opponent):
        return copy.deepcopy(opponent)  # Vector environments hand one object to all their copies.
    if isinstance(opponent, str | os.PathLike) or hasattr(opponent, "predict"):
        raise TypeError("a trained model or its file plays as opponent=SB3Player(model)")
    domain = game.domains[seat]
    if opponent is None:
        view = SeatView(domain, game.start[seat], game.distance, radius=None, discrete=False)
        return view.projected(np.cos(1 + np.arange(domain.n)) / 2)
    given = finite_array("opponent", opponent, domain.n)
    point = domain.project(given)
    if not np.allclose(point, given, atol=1e-6):
        raise ValueError(f"opponent must lie in {domain!r}, got {given}; the nearest is {point}")
    return point
