"""The noise-free metrics of the points on a board."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..arrays import Array, Matrix, Vector
from ..checks import choice
from ..domains import Gain, Projection
from ..kernels import Routine, bind, helper, in_turn, kernel
from .board import Board

METRICS = ("gap", "exploitability", "residual")
IMPROVEMENTS = ("primal_improvement", "dual_improvement")
EXPLOITABILITIES = ("primal_exploitability", "dual_exploitability")
# These are measured only on request.
EXTRA_METRICS = (*IMPROVEMENTS, *EXPLOITABILITIES, "solution_distance")
ALL_METRICS = (*METRICS, *EXTRA_METRICS)
# These compare a point with its best deviations, and so depend on the `gap_region`.
GAP_METRICS = frozenset(["gap", "exploitability", *IMPROVEMENTS, *EXPLOITABILITIES])


def checked_metrics(game: Any, metrics: Iterable[str] | None) -> tuple[str, ...]:
    """The named metrics in their usual order. `None` and "default" stand for `game.metrics`."""
    if metrics is None:
        return game.metrics
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    supplied = (*game.metrics, *game.extra_metrics)
    for name in names:
        if choice("metric", name, (*ALL_METRICS, "default")) not in (*supplied, "default"):
            raise ValueError(f"{game.name} has no {name}, only: {', '.join(supplied)}")
    names += game.metrics * ("default" in names)
    return tuple(name for name in ALL_METRICS if name in names)


class Metrics:
    """Kernels that score a board, and the arrays they write. `metrics` must have been checked.

    Given `leading`, a board of the first few copies, only their residuals are measured.

    Attributes:
        measure: Scores a board that the oracle has filled. `None` if there are no metrics.
        values: A row for each of `ALL_METRICS` and a column for each copy.
    """

    def __init__(
        self, game: Any, board: Board, metrics: tuple[str, ...], leading: Board | None = None
    ) -> None:
        self._game, self._board = game, board
        self._rows = [(name, ALL_METRICS.index(name)) for name in metrics]
        self.values = values = np.zeros((len(ALL_METRICS), len(board.x)))
        # Kernels get whole arrays: in a copy of an environment, a view would part from its base.
        steps, asked, gains = [], set(metrics), np.zeros((2, len(board.x)))
        if asked & GAP_METRICS:
            steps += [game.gains(board, gains), bind(_gaps, gains=gains, values=values)]
        if "residual" in asked:
            steps.append(self._residuals(leading or board))
        if asked & {*EXPLOITABILITIES}:
            value = game.solve().payoffs[1]
            steps.append(bind(_shortfalls, board=board, gains=gains, value=value, out=values))
        if asked & {*IMPROVEMENTS}:
            floors = np.array([0.0 if region is None else -np.inf for region in game.gap_region])
            steps.append(bind(_improvements, gains=gains, floors=floors, out=values))
        if "solution_distance" in asked:
            x, y, _ = game.solve()
            steps.append(bind(_distances, board=board, x=x, y=y, out=values))
        self.measure: Routine | None = in_turn(*steps) if steps else None

    @property
    def project(self) -> Routine:
        """A kernel that projects the board's points onto their domains."""
        x, y = (domain.projection() for domain in self._game.domains)
        return bind(_project, board=self._board, project_x=x, project_y=y)

    def arrays(self) -> dict[str, Array]:
        """Each metric, with an entry for each copy."""
        return {name: self.values[row].copy() for name, row in self._rows}

    def floats(self) -> dict[str, float]:
        """Each metric of the first copy."""
        scores, item = {}, self.values.item
        for name, row in self._rows:
            scores[name] = item(row, 0)
        return scores

    def _residuals(self, board: Board) -> Routine:
        x_domain, y_domain = self._game.domains
        return bind(
            _residuals,
            board=board,
            project_x=x_domain.projection(),
            project_y=y_domain.projection(),
            x_moved=np.empty_like(board.x),
            y_moved=np.empty_like(board.y),
            lipschitz=self._game.lipschitz,
            values=self.values,
        )


def separate_gains(board: Board, out: Matrix, x_gain: Gain, y_gain: Gain) -> Routine:
    """`Game.gains`, for a game in which each player's follows from its point and gradient."""
    return bind(_separate_gains, board=board, x_gain=x_gain, y_gain=y_gain, out=out)


@kernel
def _separate_gains(*, board: Board, x_gain: Gain, y_gain: Gain, out: Matrix) -> None:
    for copy in range(len(board.x)):
        out[0, copy] = x_gain(board.x[copy], board.x_gradient[copy])
        out[1, copy] = y_gain(board.y[copy], board.y_gradient[copy])


@kernel
def _gaps(*, gains: Matrix, values: Matrix) -> None:
    for copy in range(gains.shape[1]):
        gap = gains[0, copy] + gains[1, copy]
        values[0, copy] = 0.0 if gap < 0 else gap  # Rounding can leave the sum just below zero.
        values[1, copy] = values[0, copy] / 2


@kernel
def _improvements(*, gains: Matrix, floors: Vector, out: Matrix) -> None:
    """A gain is negative by rounding alone, unless the point lies outside the `gap_region`."""
    for seat in range(2):
        for copy in range(gains.shape[1]):
            gain = gains[seat, copy]
            out[3 + seat, copy] = floors[seat] if gain < floors[seat] else gain


@kernel
def _shortfalls(*, board: Board, gains: Matrix, value: float, out: Matrix) -> None:
    """Each seat's exploitability: max F(x, ·) − value, and value − min F(·, y)."""
    for copy in range(len(board.x)):
        excess = board.y_reward[copy] - value
        primal, dual = gains[1, copy] + excess, gains[0, copy] - excess
        out[5, copy], out[6, copy] = 0.0 if primal < 0 else primal, 0.0 if dual < 0 else dual


@kernel
def _distances(*, board: Board, x: Vector, y: Vector, out: Matrix) -> None:
    for copy in range(len(board.x)):
        out[7, copy] = math.sqrt(_distance2(board.x[copy], x) + _distance2(board.y[copy], y))


@kernel
def _project(*, board: Board, project_x: Projection, project_y: Projection) -> None:
    project_x(board.x)
    project_y(board.y)


@kernel
def _residuals(
    *,
    board: Board,
    project_x: Projection,
    project_y: Projection,
    x_moved: Matrix,
    y_moved: Matrix,
    lipschitz: float,
    values: Matrix,
) -> None:
    _descend(board.x, board.x_gradient, 1 / lipschitz, project_x, x_moved)
    _descend(board.y, board.y_gradient, 1 / lipschitz, project_y, y_moved)
    for copy in range(len(board.x)):
        square = _distance2(board.x[copy], x_moved[copy]) + _distance2(board.y[copy], y_moved[copy])
        values[2, copy] = lipschitz * math.sqrt(square)


@helper
def _descend(u: Matrix, g: Matrix, step: float, project: Projection, out: Matrix) -> None:
    for i in range(u.size):
        out.flat[i] = u.flat[i] - step * g.flat[i]
    project(out)


@helper
def _distance2(u: Vector, v: Vector) -> float:
    square = 0.0
    for i in range(u.size):
        square += (u[i] - v[i]) ** 2
    return square
