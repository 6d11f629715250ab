"""Both seats as reinforcement-learning libraries want them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo.utils import BaseParallelWrapper

from ..arrays import Array
from ..briefing import AGENTS
from ..checks import choice
from ..episode import distance_scale
from ..games.game import RandomStart
from .base import joint_action
from .parallel import Infos, SaddleEnv, View
from .seat_view import SeatView, observation_space, single

Observations = dict[str, np.ndarray]


class RLView(View, BaseParallelWrapper):
    """A PettingZoo wrapper that gives both agents the spaces of `SingleAgentEnv`.

    Observations and the state are float32, and actions lie in [−1, 1]ⁿ, as RL libraries expect.
    `run` refuses this wrapper.

    Args:
        env: A `SaddleEnv` whose game has rewards.
        radius: As in `SingleAgentEnv`.
    """

    instead_of_run = (
        "run cannot play through RLView, since learners play points and not its actions: "
        "give run the environment inside, where SB3Player makes this view for itself"
    )

    def __init__(self, env: SaddleEnv, radius: float | None = None) -> None:
        if not isinstance(env, SaddleEnv):
            raise TypeError(f"RLView wraps a SaddleEnv, got {type(env)}")
        game = env.game
        if not game.has_objective:
            raise ValueError(f"{game.name} has no objective, and so no reward to learn from")
        super().__init__(env)
        self._core, distance = env, distance_scale(game, env.feedback)
        self._views = {
            agent: SeatView(domain, start, distance, radius, discrete=False)
            for agent, domain, start in zip(AGENTS, game.domains, game.start, strict=True)
        }
        self.action_spaces = {agent: self.action_space(agent) for agent in AGENTS}
        self.observation_spaces = {agent: self.observation_space(agent) for agent in AGENTS}
        self.state_space = observation_space(game.x_domain.n + game.y_domain.n)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._view(agent).action_space

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._view(agent).observation_space

    def point(self, agent: str, action: Any) -> Array:
        """The point of the agent's domain that an action plays."""
        return self._view(agent).projected(action)

    def state(self) -> np.ndarray:
        return single(self._core.state())

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        gradients, infos = self._core.reset(seed, options)
        if isinstance(self._core.game.start, RandomStart):
            for agent, view in self._views.items():
                view.center_on(self._core.briefing(agent).start)
        return {agent: single(gradient) for agent, gradient in gradients.items()}, infos

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        self._core.check_running()
        pairs = zip(self._views.items(), joint_action(actions), strict=True)
        points = {
            agent: view.point(view.checked(action, f"the action of {agent}"))
            for (agent, view), action in pairs
        }
        gradients, rewards, terminations, truncations, infos = self._core.step(points)
        observations = {agent: single(gradient) for agent, gradient in gradients.items()}
        return observations, rewards, terminations, truncations, infos

    def _view(self, agent: str) -> SeatView:
        return self._views[choice("agent", agent, AGENTS)]
