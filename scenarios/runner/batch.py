"""The unit of work: one pair of learners on a batch of seeds, from the start to the horizon."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from ...envs import AGENTS, SaddleEnv
from ...envs.arrays import Array
from ...envs.games.game import PointMetric
from ...envs.games.metrics import GAP_METRICS
from .checkpoint_metrics import CheckpointMetrics, column_names
from .compiled_match import CompiledMatch
from .ordinary_match import OrdinaryMatch, is_batched
from .own_metrics import call_metrics

# Told the steps just played, summed over seeds. It may raise to stop the batch.
Report = Callable[[int], None]
# What a batch measured: a structured array with a row for each seed, so that batches can be
# joined, reordered and saved. `play` lists its fields.
Outcome = np.ndarray
Match = CompiledMatch | OrdinaryMatch

_SECONDS_BETWEEN_REPORTS = 0.05


class Plan(NamedTuple):
    """What the batches of a run share. `metrics` are built in, and `functions` are called."""

    env: Any
    checkpoints: list[int]
    regret: bool
    keep_points: bool
    metrics: tuple[str, ...]
    functions: dict[str, PointMetric]

    @property
    def columns(self) -> list[str]:
        return [*column_names(self.metrics, self.regret), *self.functions]

    @property
    def restricted(self) -> bool:
        """Whether any of its columns depends on the game's `gap_region`."""
        compares = self.regret or not GAP_METRICS.isdisjoint(self.metrics)
        return compares and self.env.unwrapped.game.restricted


class Batch(NamedTuple):
    name: str
    pair: tuple[Any, Any]
    seeds: Sequence[int]


def uses_kernels(env: Any, pair: Sequence[Any]) -> bool:
    return type(env) is SaddleEnv and all(getattr(each, "compiled", None) is True for each in pair)


def compiled_seconds(env: SaddleEnv) -> float:
    """A rough guess at the time of one seed in the compiled loop."""
    game = env.game
    return 1e-9 * env.max_cycles * (10 * (game.x_domain.n + game.y_domain.n) + game.work / 4)


def split(env: Any, name: str, pair: tuple[Any, Any], seeds: Sequence[int]) -> list[Batch]:
    """Batch the seeds by the size of the job alone, so that no machine or executor matters."""
    game = env.unwrapped.game
    size = game.x_domain.n + game.y_domain.n
    if uses_kernels(env, pair):
        # Large enough to share the cost of seating the learners and of reading the game, small
        # enough to stay in the cache, and an even number of them if there is enough to do. A game
        # that does not fit in the cache is read from memory, which takes more seeds to pay for.
        seconds = len(seeds) * compiled_seconds(env)
        fewest_seeds = 8 if game.work < 2**20 else 16
        most_numbers = max(2**15, game.work / 64)
        wanted = min(len(seeds) / fewest_seeds, seconds / 0.2)
        batches = max(wanted, len(seeds) * size / most_numbers, 2 if seconds > 0.02 else 1)
        batches = 2 * math.ceil(batches / 2) if batches > 1 else 1
    else:
        batches = math.ceil(len(seeds) * size / 2**20) if is_batched(env, pair) else len(seeds)
    edges = np.linspace(0, len(seeds), min(batches, len(seeds)) + 1).round().astype(int).tolist()
    return [Batch(name, pair, seeds[low:high]) for low, high in itertools.pairwise(edges)]


def play(plan: Plan, batch: Batch, report: Report = lambda steps: None) -> Outcome:
    core, checkpoints = plan.env.unwrapped, plan.checkpoints
    size = sum(domain.n for domain in core.game.domains)
    fields = [
        ("seed", np.int64),
        ("diverged_at", np.int64),
        ("seconds", float),
        ("read_horizon", bool, (2,)),
        ("metrics", float, (len(checkpoints), len(plan.columns))),
        ("strategies", float, (size,)),  # Here and below, x and then y.
        ("averages", float, (size,)),
        ("points", float, (len(checkpoints) * plan.keep_points, size)),
    ]
    outcome = np.zeros(len(batch.seeds), fields)
    metrics, points = outcome["metrics"], outcome["points"]

    kind = CompiledMatch if uses_kernels(plan.env, batch.pair) else OrdinaryMatch
    match = kind(plan.env, batch.pair, batch.seeds, plan.regret)
    with closing(match), np.errstate(all="ignore"):
        measured = CheckpointMetrics(core.game, match.running, plan.metrics, plan.regret)
        diverged_at, clock = match.running.sums.diverged_at, _Clock(match, report)

        def read() -> Array:
            values = measured.read(match.played, match.iterates)
            for seat, row in enumerate(measured.outside.tolist()):
                if row >= 0:
                    raise _outside_domain(match, batch, seat, row, core.game.domains[seat])
            return values

        for index, checkpoint in enumerate(checkpoints):
            if not clock.run_to(checkpoint):
                break
            values = read()
            metrics[:, index, : len(values)] = values.T
            if plan.functions:
                x, y = (played[diverged_at == 0] for played in match.played)
                metrics[diverged_at == 0, index, len(values) :] = call_metrics(plan.functions, x, y)
            if plan.keep_points:
                points[:, index] = np.hstack(match.played)
        if clock.run_to(core.max_cycles) and checkpoints[-1] < core.max_cycles:
            read()  # Checks the last iterates, and finds the last averages.
        report(len(outcome) * (core.max_cycles - clock.step))
        outcome["strategies"] = np.hstack(match.iterates)
    lost = (diverged_at[:, None] > 0) & (diverged_at[:, None] <= checkpoints)
    metrics[lost], points[lost[:, : np.size(points, 1)]] = np.inf, np.nan
    outcome["averages"] = np.hstack(measured.averages)
    outcome["strategies"][diverged_at > 0] = outcome["averages"][diverged_at > 0] = np.nan
    outcome["seed"], outcome["diverged_at"] = batch.seeds, diverged_at
    outcome["seconds"] = clock.seconds / len(outcome)
    outcome["read_horizon"] = [briefing.was_read for briefing in match.briefings]
    return outcome


def _outside_domain(match: Match, batch: Batch, seat: int, row: int, domain: Any) -> ValueError:
    is_strategy, index = divmod(row, len(batch.seeds))
    what, points = ("strategy", match.iterates) if is_strategy else ("action", match.played)
    return ValueError(
        f"the {what} of {type(batch.pair[seat]).__name__} ({batch.name!r}, as {AGENTS[seat]}) is "
        f"outside {domain!r} at step {match.running.sums.rounds[0]:,} of seed "
        f"{batch.seeds[index]}: {np.array2string(points[seat][index], threshold=8)}"
    )


class _Clock:
    """Advances a match in strides short enough to report progress and to notice Ctrl-C."""

    def __init__(self, match: Match, report: Report) -> None:
        self._match, self._report = match, report
        self.step, self.seconds, self._stride = 0, 0.0, 1

    def run_to(self, end: int) -> bool:
        """Returns whether any copy is still alive."""
        self._match.running.keep(end)
        diverged_at = self._match.running.sums.diverged_at
        while np.count_nonzero(diverged_at) < len(diverged_at):
            if self.step == end:
                return True
            steps, began = min(self._stride, end - self.step), time.perf_counter()
            self._match.advance(steps)
            seconds = max(time.perf_counter() - began, 1e-6)
            self.step, self.seconds = self.step + steps, self.seconds + seconds
            self._stride = max(1, int(steps * _SECONDS_BETWEEN_REPORTS / seconds))
            self._report(steps * len(diverged_at))
        return False
