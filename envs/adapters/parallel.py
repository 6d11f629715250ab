"""A game as a PettingZoo parallel environment."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from ..arrays import Array
from ..briefing import DUAL, PRIMAL
from ..checks import choice, count
from ..feedback import Feedback
from ..games import Game
from ..rendering.text import as_text
from ..rendering.trail import Trail
from ..rendering.window import Window
from .base import DEFAULT_STEPS, BaseEnv

Infos = dict[str, dict[str, float]]


class SaddleEnv(BaseEnv, ParallelEnv):  # pyright: ignore[reportIncompatibleVariableOverride]
    """A PettingZoo parallel environment in which two players repeatedly play a game F(x, y).

    ## Agents
    `primal_0` picks x and minimises F. `dual_0` picks y and maximises it.

    ## Action space
    An action is any finite vector of the right length. It is projected onto the agent's domain.

    ## Observation space
    An agent sees the gradient of its own loss at the joint point just played, as `feedback` shows
    it. The observation is zero at reset.

    ## Rewards
    `primal_0` gets −F and `dual_0` gets +F. They are exact unless the feedback takes them from its
    sample.

    ## Info
    It holds the noise-free `metrics` of the point just played, or at reset of the start.

    ## Episode end
    An episode is truncated after `max_cycles` steps, and never terminates.

    Args:
        game: Any `Game`.
        feedback: A `Feedback` model. The default is `Exact()`.
        max_cycles: The number of steps in an episode. The attribute can be set at any time.
        metrics: The keys of the info, as a name or a list of names. The defaults are `"gap"`,
            `"exploitability"` and `"residual"`, as far as the game has them, and `"default"` stands
            for these. The others are `"primal_improvement"`, `"dual_improvement"`,
            `"primal_exploitability"`, `"dual_exploitability"` and `"solution_distance"`. `()`
            measures nothing, which is fastest.
        render_mode: `"ansi"` for text, `"rgb_array"` for an image of 360 × 960 × 3 bytes, or
            `"human"` for a window that is redrawn at every step.

    Attributes:
        game, feedback, metrics: Those in use. They cannot be replaced.
        agents: Both agents while an episode runs, and otherwise an empty list.
        steps: The number of steps played since the reset.
    """

    metadata = {  # noqa: RUF012
        "name": "saddlegym_v0",
        "render_modes": ["ansi", "rgb_array", "human"],
        "render_fps": 30,
        "is_parallelizable": True,
    }

    def __init__(
        self,
        game: Game,
        feedback: Feedback | None = None,
        *,
        max_cycles: int = DEFAULT_STEPS,
        metrics: Iterable[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(game, feedback, max_cycles, metrics, batch=())
        self._trail: Trail | None = None
        self._window = Window()
        self.render_mode = render_mode

    @property
    def render_mode(self) -> str | None:
        return self._render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        if mode is not None:
            choice("render_mode", mode, self.metadata["render_modes"])
        self._render_mode = mode
        if mode is None:
            self._trail = None
        elif self._trail is None:
            self._trail = Trail(self.game, self.metrics)
            if self._episode is not None:
                self._record(self._trail)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], Infos]:
        """Start an episode, and return the observations and the infos.

        Args:
            seed: The episode's seed, which fixes the noise. Without one, the first reset draws a
                fresh seed, and a later reset continues the noise of the episode before.
            options: PettingZoo's interface requires it, and it is ignored.
        """
        observations = self._begin(None if seed is None else [count("seed", seed, least=0)])
        if self._trail is not None:
            self._record(self._trail)
        return observations, {agent: self._measured.floats() for agent in self.agents}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Play one round, from a dict of `actions` with one for each agent.

        It returns dicts of the observations, rewards, terminations, truncations and infos. A wrong
        action raises `ValueError`, and a step after the end `RuntimeError`. Neither changes the
        episode.
        """
        last = self._advance(actions)
        if self._trail is not None:
            self._record(self._trail)
        board, info = self._board, self._measured.floats()
        return (
            {PRIMAL: board.x_gradient.flatten(), DUAL: board.y_gradient.flatten()},
            {PRIMAL: board.x_reward.item(), DUAL: board.y_reward.item()},
            {PRIMAL: False, DUAL: False},
            {PRIMAL: last, DUAL: last},
            {PRIMAL: info, DUAL: info.copy()},
        )

    def render(self) -> str | np.ndarray | None:
        """Show the play and the gap so far, in the form that `render_mode` chose."""
        if self._trail is None:
            raise RuntimeError("nothing to render: pass render_mode='ansi', 'rgb_array' or 'human'")
        if self._episode is None:
            self.check_running()
        if self._render_mode == "ansi":
            return as_text(self._trail)
        if self._render_mode == "human":
            return self._window.show(self._trail, 1 / self.metadata["render_fps"])
        from ..rendering.picture import as_pixels

        return as_pixels(self._trail)

    def close(self) -> None:
        """Close the window, if one is open."""
        self._window.close()

    def _record(self, trail: Trail) -> None:
        trail.record(self.steps, self._board.x[0], self._board.y[0], self._measured.floats())
        if self._render_mode == "human":
            self.render()


class View:
    """A base for classes that give a `SaddleEnv` another interface. They share its horizon."""

    _core: SaddleEnv

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._core!r})"

    @property
    def max_cycles(self) -> int:
        return self._core.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self._core.max_cycles = steps
