"""`run`: check the arguments, play every batch, and gather a `Result`."""

from collections.abc import Iterable
from typing import Any

from ...envs.checks import flag
from ..results import Result
from .dispatch import Attempt, dispatch
from .gather import gather
from .job import prepare, warn_if_solved


def run(
    env: Any,
    learners: Any,
    *,
    seeds: int | Iterable[int] = 8,
    checkpoints: int | Iterable[int] = 40,
    keep_points: bool = False,
    regret: bool | None = None,
    metrics: Any = None,
    executor: Any = None,
    progress: bool = True,
) -> Result:
    """Play learners for `env.max_cycles` steps under each seed, and return a `Result`.

    Under seed s, a run draws the same numbers as the hand-written loop after `env.reset(seed=s)`.
    Built-in and `@jit` learners on a plain `SaddleEnv` share one compiled loop. Any other learner
    or a wrapped environment goes through `env.step`. Neither `env` nor the learners are changed.

    Args:
        env: A `SaddleEnv`, or a parallel wrapper around one. Its `metrics` decide the columns. To
            give each seed its own game, pass a function from a seed to such an environment. These
            must agree in their size, `max_cycles`, kind of feedback and metrics.
        learners: A learner, which plays against a copy of itself, or a tuple (primal, dual). To
            compare several, pass a dict from names to either. A vector in a tuple stands for a
            `Fixed` opponent. A comparison warns if the start already solves the game.
        seeds: A count n, for seeds 0 to n − 1, or a list of different seeds.
        checkpoints: A count of log-spaced steps to measure, which end at the last step, or a list
            of the steps themselves. Scores are those of the last checkpoint, so a list should end
            with `max_cycles`.
        keep_points: Whether to keep the points played at the checkpoints, in the result's `points`.
        regret: Whether to measure regret. By default it is measured beside the gap, but not under
            `SampledActions`, `Bandit` or `Minibatch`, where the exact losses would multiply the
            cost of a step. Against an opponent that does not learn it is the score, and is measured
            in every game that has it.
        metrics: Columns to add to the environment's. Give a name that `SaddleEnv` takes, a dict
            from new names to functions, or a list of those. A function takes one seed's played x
            and y at a checkpoint, and returns a number.
        executor: A `concurrent.futures.Executor` or a Dask client to play on. By default, compiled
            learners play on local threads, and others in the calling thread.
        progress: Whether a long run shows a progress bar.

    Example:
        >>> from saddlegym.envs import make_env
        >>> from saddlegym.learners import PSOGDA
        >>> run(make_env("biased-rps"), PSOGDA(), seeds=4, checkpoints=[100]).table.shape
        (4, 11)
    """
    progress = flag("progress", progress)
    job = prepare(env, learners, seeds, checkpoints, keep_points, regret, metrics)
    warn_if_solved(job)
    tasks, parts = job.tasks(), {name: [] for name in job.pairs}

    def keep(index: int, outcome: Attempt) -> None:
        if isinstance(outcome, Exception):
            raise outcome
        parts[tasks[index][1].name].append(outcome)

    dispatch(dict(enumerate(tasks)), keep, executor, progress)
    return gather(job, parts)
