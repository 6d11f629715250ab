"""Two compiled learners on a batch of seeds, in one compiled loop."""

from collections.abc import Sequence
from typing import Any

from ...envs import AGENTS, SaddleEnv
from ...envs.briefing import watched
from ...envs.episode import Episode
from ...envs.kernels import Routine, bind, callback, kernel
from ...learners.compiled import Update
from .checkpoint_metrics import Points
from .running_metrics import RunningMetrics


class CompiledMatch:
    def __init__(
        self, env: SaddleEnv, pair: Sequence[Any], seeds: Sequence[int], regret: bool
    ) -> None:
        episode = Episode(env.game, env.feedback, seeds, env.max_cycles)
        board = episode.board
        self.running = RunningMetrics(episode, regret)
        sides = (
            (board.x, board.x_gradient, board.x_reward),
            (board.y, board.y_gradient, board.y_reward),
        )
        self.briefings = [watched(episode.briefing(agent, batched=True)) for agent in AGENTS]
        primal, dual = [
            learner.on_board(briefing, *side)
            for learner, briefing, side in zip(pair, self.briefings, sides, strict=True)
        ]
        self.iterates: Points = primal.iterate, dual.iterate
        self.played: Points = self.running.kept.x, self.running.kept.y
        round_ = callback(episode.round(self.running.add, exact=regret))
        self._loop = bind(_loop, round_=round_, primal=primal.update, dual=dual.update)
        self._step = 0

    def advance(self, steps: int) -> None:
        self._loop(self._step, self._step + steps)
        self._step += steps

    def close(self) -> None:
        pass


@kernel
def _loop(first: int, stop: int, *, round_: Routine, primal: Update, dual: Update) -> None:
    for step in range(first, stop):
        round_()
        primal(step)
        dual(step)
