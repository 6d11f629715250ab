"""The columns of the results table, measured at a checkpoint."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from ...envs.arrays import Array, Indices, Matrix, Vector
from ...envs.domains import Projection
from ...envs.games import Board, Game
from ...envs.games.metrics import ALL_METRICS, EXTRA_METRICS, Metrics
from ...envs.kernels import Routine, all_below, bind, copy_into, helper, in_turn, kernel
from ...learners.learner import TOLERANCE
from .running_metrics import RunningMetrics, Sums

Points = tuple[Matrix, Matrix]

PLAYED, ITERATE, AVERAGE = range(3)
_COLUMNS = {
    "gap": ("gap", PLAYED),
    "exploitability": ("exploitability", PLAYED),
    "residual": ("residual", PLAYED),
    "iterate_gap": ("gap", ITERATE),
    "iterate_exploitability": ("exploitability", ITERATE),
    "iterate_residual": ("residual", ITERATE),
    "average_gap": ("gap", AVERAGE),
} | {
    prefix + metric: (metric, point)
    for prefix, point in (("", PLAYED), ("iterate_", ITERATE))
    for metric in EXTRA_METRICS
}


def column_names(metrics: tuple[str, ...], regret: bool) -> list[str]:
    names = [name for name, (metric, _) in _COLUMNS.items() if metric in metrics]
    if "iterate_gap" in names:  # It would only be half of that.
        names = [name for name in names if name != "iterate_exploitability"]
    return names + ["primal_regret", "dual_regret"] * regret


class CheckpointMetrics:
    """Measures the played points, the iterates and the averages together, stacked on one board.

    The oracle is spared what the match has worked out already: the gradients at the played points,
    and in the early rounds of a game with affine gradients, those at the averages.

    Attributes:
        outside: For each seat, a row of the board that lay outside the domain, or −1.
        averages: The average points that were last measured.
    """

    def __init__(
        self, game: Game, running: RunningMetrics, metrics: tuple[str, ...], regret: bool
    ) -> None:
        sums, copies = running.sums, len(running.sums.x)
        columns = [_COLUMNS[name] for name in column_names(metrics, regret=False)]
        board, self._table = game.board(3 * copies), np.empty((len(columns) + 2 * regret, copies))
        average = board.rows(AVERAGE * copies, 3 * copies)
        self.outside, self.averages = np.full(2, -1), (average.x, average.y)
        x_stack, y_stack = (
            bind(
                _stack,
                points=board[seat],
                totals=sums[seat],
                start=game.start[seat],
                project=domain.projection(),
                scale=min(domain.diameter, running.scale),
                outside=self.outside[seat:],
                sums=sums,
                limit=running.limit,
            )
            for seat, domain in enumerate(game.domains)
        )
        measured = Metrics(game, board, metrics, leading=board.rows(0, AVERAGE * copies))
        steps = [measured.measure]
        if regret:
            gains = np.empty((2, copies))
            steps += [
                bind(_tilt, average=average, sums=sums),
                game.gains(average, gains),
                bind(_regrets, average=average, gains=gains, sums=sums, out=self._table[-2:]),
            ]
        rows = np.array([3 * ALL_METRICS.index(name) + at for name, at in columns], np.int64)
        values = measured.values.reshape(-1, copies)
        measure = in_turn(*steps, bind(_tabulate, values=values, rows=rows, table=self._table))

        @cache
        def reader(played_known: bool, average_known: bool) -> Callable[..., None]:
            needed = metrics or regret
            fill = _filler(game, board, running, played_known, average_known) if needed else None
            stacks = {"x_stack": x_stack, "y_stack": y_stack}
            return bind(_read, total=running.total, measure=in_turn(fill, measure), **stacks)

        self._reader, self._running = reader, running

    def read(self, played: Points, iterates: Points) -> Array:
        """A row for each column and an entry for each copy. Those of a diverged one are junk."""
        running = self._running
        known = running.reusable and running.kept_latest
        early = known and running.sums.rounds.item() <= running.early_rounds
        self._reader(known, early)(*played, *iterates)
        return self._table


def _filler(
    game: Game, board: Board, running: RunningMetrics, played_known: bool, average_known: bool
) -> Routine:
    """A kernel that fills the stacked board as the oracle would."""
    if not played_known:
        return game.oracle(board)
    sums, copies = running.sums, len(running.sums.x)
    played, iterate, average = (board.rows(k * copies, (k + 1) * copies) for k in range(3))
    # The played points have just been projected, and stay so.
    recall = played.copier(running.kept._replace(x=played.x, y=played.y))
    if average_known and (rewards := game.rewards(average)):
        rest = game.oracle(iterate), bind(_average_gradients, average=average, sums=sums), rewards
    else:
        rest = [game.oracle(board.rows(copies, 3 * copies))]
    return in_turn(recall, *rest, bind(_clear_diverged, board=board, sums=sums))


@kernel
def _read(
    x: Matrix,
    y: Matrix,
    x_iterate: Matrix,
    y_iterate: Matrix,
    *,
    total: Routine,
    x_stack: Callable[[Matrix, Matrix], None],
    y_stack: Callable[[Matrix, Matrix], None],
    measure: Routine,
) -> None:
    """All of a checkpoint in one call, since after each call a thread must wait for the GIL."""
    total()
    x_stack(x, x_iterate)
    y_stack(y, y_iterate)
    measure()


@kernel
def _tabulate(*, values: Matrix, rows: Indices, table: Matrix) -> None:
    for column in range(rows.size):
        copy_into(table[column], values[rows[column]])


@kernel
def _average_gradients(*, average: Board, sums: Sums) -> None:
    _divide(sums.x_gradient, sums.rounds[0], average.x_gradient)
    _divide(sums.y_gradient, sums.rounds[0], average.y_gradient)


@helper
def _divide(totals: Matrix, count: int, out: Matrix) -> None:
    for i in range(out.size):
        out.flat[i] = totals.flat[i] / count


@kernel
def _clear_diverged(*, board: Board, sums: Sums) -> None:
    """The game's solvers are not asked about gradients that may not be finite."""
    for row in range(len(board.x)):
        if sums.diverged_at[row % len(sums.x)]:
            board.x_gradient[row], board.y_gradient[row] = 0.0, 0.0


@kernel
def _stack(
    played: Matrix,
    iterates: Matrix,
    *,
    points: Matrix,
    totals: Matrix,
    start: Vector,
    project: Projection,
    scale: float,
    outside: Indices,
    sums: Sums,
    limit: float,
) -> None:
    """Put one seat's points on the board, projected, and note one that this moved too far."""
    copies, rounds = len(played), sums.rounds[0]
    copy_into(points[:copies], played)
    copy_into(points[copies : AVERAGE * copies], iterates)
    _divide(totals, rounds, points[AVERAGE * copies :])
    for row in range(len(points)):
        if not all_below(points[row], limit):  # The game's solvers are not asked about these.
            copy_into(points[row], start)
            sums.diverged_at[row % copies] = sums.diverged_at[row % copies] or rounds
    project(points)
    for row in range(AVERAGE * copies):
        given = played[row] if row < copies else iterates[row - copies]
        moved = size = 0.0
        for i in range(start.size):
            moved += (points[row, i] - given[i]) ** 2
            size += given[i] ** 2
        far = math.sqrt(moved) > TOLERANCE * (math.sqrt(size) + scale)
        if far and not sums.diverged_at[row % copies]:
            outside[0] = row


@kernel
def _tilt(*, average: Board, sums: Sums) -> None:
    """Turn the dual's loss at the average point into the average of its losses.

    Its loss is linear in y apart from h, so the two differ by a linear term, which the average
    gradient reveals. For the same reason, the primal's average loss already is F(·, ȳ) + h(ȳ).
    """
    share = 1 / sums.rounds[0]
    for copy in range(len(average.y)):
        y, gradient, change = average.y[copy], average.y_gradient[copy], 0.0
        for j in range(0 if sums.diverged_at[copy] else y.size):
            mean = sums.y_gradient[copy, j] * share
            change += (mean - gradient[j]) * y[j]
            gradient[j] = mean
        average.y_reward[copy] -= change


@kernel
def _regrets(*, average: Board, gains: Matrix, sums: Sums, out: Matrix) -> None:
    """Each player's losses, less those of the best fixed point against the same opponent."""
    for copy in range(len(average.x)):
        x_best = average.h[copy] - average.x_reward[copy] - gains[0, copy]
        y_best = average.f[copy] - average.y_reward[copy] - gains[1, copy]
        out[0, copy] = sums.losses[0, copy] - sums.rounds[0] * x_best
        out[1, copy] = sums.losses[1, copy] - sums.rounds[0] * y_best
