"""Any two learners through `env.step`: one seed, or a batch if both learners are batched."""

import copy
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from ...envs import AGENTS, SaddleEnv, SaddleVectorEnv
from ...envs.briefing import DUAL, PRIMAL, watched
from ...envs.checks import real_array
from .checkpoint_metrics import Points
from .running_metrics import RunningMetrics


def is_batched(env: Any, pair: Sequence[Any]) -> bool:
    return type(env) is SaddleEnv and all(getattr(each, "batched", False) for each in pair)


class OrdinaryMatch:
    def __init__(self, env: Any, pair: Sequence[Any], seeds: Sequence[int], regret: bool) -> None:
        self._batched = is_batched(env, pair)
        if type(env) is SaddleEnv:  # Learners never see the info, so it may as well be empty.
            kind: Any = SaddleVectorEnv if self._batched else SaddleEnv
            batch = {"num_envs": len(seeds)} if self._batched else {}
            env = kind(env.game, env.feedback, max_cycles=env.max_cycles, metrics=(), **batch)
        else:
            env = copy.deepcopy(env)
        self._env, core = env, getattr(env, "unwrapped", env)
        env.reset(seed=seeds if self._batched else seeds[0])
        self._board, self._start = core.episode.board, core.game.start
        self.running = RunningMetrics(core.episode, regret)
        core.watch(self.running.add, exact=regret)

        source = env if hasattr(env, "briefing") else core
        self.briefings = [watched(source.briefing(agent)) for agent in AGENTS]
        self._learners = [copy.deepcopy(learner) for learner in pair]
        with ExitStack() as stack:
            for learner, briefing in zip(self._learners, self.briefings, strict=True):
                if hasattr(learner, "close"):
                    stack.callback(learner.close)
                learner.reset(briefing)
            self.close = stack.pop_all().close

    def advance(self, steps: int) -> None:
        (primal, dual), diverged_at = self._learners, self.running.sums.diverged_at
        for _ in range(steps):
            actions = {PRIMAL: primal.act(), DUAL: dual.act()}
            try:
                observations, rewards, _, _, _ = self._env.step(actions)
            except ValueError:
                if not self._restart_lost(actions):
                    raise
                if diverged_at.all():
                    return
                observations, rewards, _, _, _ = self._env.step(actions)
            if np.count_nonzero(diverged_at):
                if diverged_at.all():
                    return
                for values in (*observations.values(), *rewards.values()):
                    values[diverged_at > 0] = 0
            primal.observe(observations[PRIMAL], rewards[PRIMAL])
            dual.observe(observations[DUAL], rewards[DUAL])

    @property
    def played(self) -> Points:
        return self._board.x, self._board.y

    @property
    def iterates(self) -> Points:
        """Each learner's `strategy`. One that has none has only the point that it played."""
        x, y = map(self._strategy, self._learners, self.played)
        return x, y

    def _strategy(self, learner: Any, played: np.ndarray) -> np.ndarray:
        if (strategy := getattr(learner, "strategy", None)) is None:
            return played
        name, shape = f"the strategy of {type(learner).__name__}", played.shape[not self._batched :]
        if (strategy := real_array(name, strategy)).shape != shape:
            raise ValueError(f"{name} must have shape {shape}, got {strategy.shape}")
        return strategy.reshape(played.shape)

    def _restart_lost(self, actions: dict[str, Any]) -> bool:
        """Mark the copies whose actions are not finite as diverged, and have them play the start.

        Returns whether there were any, and so whether that is why the step was refused.
        """
        x, y = (np.array(real_array(f"the action of {a}", actions[a]), ndmin=2) for a in AGENTS)
        if (x.shape, y.shape) != (self._board.x.shape, self._board.y.shape):
            return False
        lost = ~np.isfinite(np.hstack([x, y])).all(axis=1)
        sums = self.running.sums
        sums.diverged_at[lost & (sums.diverged_at == 0)] = sums.rounds.item() + 1
        x[lost], y[lost] = self._start
        actions.update({PRIMAL: x, DUAL: y})
        return bool(lost.any())
