"""Many copies of a game, stepped as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..briefing import AGENTS, DUAL, PRIMAL
from ..checks import count
from ..feedback import Feedback
from ..games import Game
from .base import DEFAULT_STEPS, BaseEnv

Arrays = dict[str, np.ndarray]


class SaddleVectorEnv(BaseEnv):
    """Many copies of a `SaddleEnv` that step together, with a leading axis on each value.

    Actions and observations have a row for each copy. Rewards, flags and the info's metrics have an
    entry for each. The copies end together, and are never reset unasked. It has the methods of
    `SaddleEnv`, apart from `render` and `close`.

    Args:
        game, feedback, max_cycles, metrics: As in `SaddleEnv`.
        num_envs: The number of copies.
    """

    def __init__(
        self,
        game: Game,
        feedback: Feedback | None = None,
        *,
        num_envs: int,
        max_cycles: int = DEFAULT_STEPS,
        metrics: Iterable[str] | None = None,
    ) -> None:
        self.num_envs = count("num_envs", num_envs)
        super().__init__(game, feedback, max_cycles, metrics, batch=(self.num_envs,))

    def reset(
        self, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Arrays]]:
        """Start an episode in every copy.

        Args:
            seed: A number, or a list with one for each copy. Copy i plays as a `SaddleEnv` does
                under `seed + i`, or under `seed[i]`.
            options: It is ignored.
        """
        observations = self._begin(None if seed is None else self._seeds(seed))
        return observations, {agent: self._measured.arrays() for agent in AGENTS}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Arrays, Arrays, Arrays, Arrays, dict[str, Arrays]]:
        last, board = self._advance(actions), self._board
        flags = np.zeros((4, self.num_envs), dtype=bool)
        flags[2:] = last
        return (
            {PRIMAL: board.x_gradient.copy(), DUAL: board.y_gradient.copy()},
            {PRIMAL: board.x_reward.copy(), DUAL: board.y_reward.copy()},
            {PRIMAL: flags[0], DUAL: flags[1]},
            {PRIMAL: flags[2], DUAL: flags[3]},
            {PRIMAL: self._measured.arrays(), DUAL: self._measured.arrays()},
        )

    def _seeds(self, seed: int | Sequence[int]) -> Sequence[int]:
        if not isinstance(seed, Iterable):
            first = count("seed", seed, least=0)
            return range(first, first + self.num_envs)
        seeds = [count("a seed", each, least=0) for each in seed]
        if len(seeds) != self.num_envs:
            raise ValueError(f"{self.num_envs} copies need as many seeds, got {len(seeds)}")
        return seeds
