"""A matrix game played with pure actions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo.utils import BaseParallelWrapper

from ..arrays import Array
from ..briefing import AGENTS
from ..checks import choice
from ..games.matrix import MatrixGame
from .base import joint_action
from .parallel import Infos, SaddleEnv, View


class DiscreteActions(View, BaseParallelWrapper):
    """A PettingZoo wrapper in which an action is the number of a matrix game's row or column.

    Observations and rewards are those of the two pure strategies. `run` refuses this wrapper, and
    draws pure actions with `Bandit` feedback instead.

    ## Info
    `gap`, `exploitability` and `residual` measure the pure pair just played. They say nothing of
    the policies that drew it, and stay large in a game with no pure equilibrium. `average_gap` is
    the gap of the frequencies with which the agents have played their actions in this episode. At
    reset, all four measure the start.

    Args:
        env: A `SaddleEnv` of a `MatrixGame`.
    """

    instead_of_run = (
        "run cannot play through DiscreteActions, since learners play mixed strategies: give the "
        "environment Bandit() feedback, which draws their actions and shows them only the payoff, "
        "or SampledActions(), which shows them the gradient against the action drawn"
    )

    def __init__(self, env: SaddleEnv) -> None:
        if not isinstance(env, SaddleEnv):
            raise TypeError(f"DiscreteActions wraps a SaddleEnv, got {type(env)}")
        if not isinstance(env.game, MatrixGame):
            raise ValueError(f"DiscreteActions needs a MatrixGame, got a {type(env.game).__name__}")
        super().__init__(env)
        self._core = env
        sizes = [domain.n for domain in env.game.domains]
        self.action_spaces = dict(zip(AGENTS, map(spaces.Discrete, sizes), strict=True))

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[choice("agent", agent, AGENTS)]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], Infos]:
        observations, infos = self._core.reset(seed, options)
        self._counts = [np.zeros(domain.n) for domain in self._core.game.domains]
        return observations, self._with_average(
            infos, *(each[0] for each in self._core.episode.starts)
        )

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        self._core.check_running()
        points = {agent: np.zeros(len(c)) for agent, c in zip(AGENTS, self._counts, strict=True)}
        for (agent, point), action in zip(points.items(), joint_action(actions), strict=True):
            point[pure_action(f"the action of {agent}", action, len(point))] = 1
        observations, rewards, terminations, truncations, infos = self._core.step(points)
        for counts, point in zip(self._counts, points.values(), strict=True):
            counts += point
        infos = self._with_average(infos, *(counts / counts.sum() for counts in self._counts))
        return observations, rewards, terminations, truncations, infos

    def _with_average(self, infos: Infos, x: Array, y: Array) -> Infos:
        if "gap" not in self._core.metrics:
            return infos
        average = {"average_gap": self._core.game.gap(x, y)}
        return {agent: info | average for agent, info in infos.items()}


def pure_action(name: str, action: Any, n: int) -> int:
    """An integer from 0 to n − 1, which pipelines may hand over in an array of one entry."""
    array = np.asarray(action)
    if array.size != 1 or array.dtype.kind not in "iu" or not 0 <= array.item() < n:
        raise ValueError(f"{name} must be an integer from 0 to {n - 1}, got {action!r}")
    return array.item()
