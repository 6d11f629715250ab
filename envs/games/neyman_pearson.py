"""A Neyman-Pearson classifier: a constrained problem whose Lagrangian is learned from samples."""

import math
from functools import cached_property

import numpy as np

from ..arrays import Array, Matrix, Vector
from ..checks import count, fits_in_memory, positive
from ..domains import Ball, Bounds, Gain
from ..domains.conic import SHORT_STEPS, solve_program
from ..kernels import Routine, Streams, add_multiple, bind, dot, generator, kernel
from .board import Board
from .game import Game, PointMetric
from .regression.losses import LOGISTIC, Terms, WeightedLoss, loss_and_slope, weighted_loss
from .regression.newton import refit_gain


class NeymanPearson(Game):
    """F(w, λ) = f₊(w) + λ·(f₋(w) − level), for the mean logistic losses of the two classes.

    Its saddle point has the least loss on the positive rows among the classifiers whose loss on the
    negative rows is at most `level`. w lies in a ball that holds such classifiers, and λ is at most
    1/level, which `solve()` finds to be enough or else raises.

    Args:
        design: A row for each sample, ending in a 1 for the intercept.
        target: The class of each row, 1 or −1.
    """

    def __init__(self, design: Matrix, target: Vector, level: float, name: str) -> None:
        self.design, self.target, self.level = design, target, positive("level", level)
        if not 0.001 <= level <= math.log(2):
            raise ValueError(f"level must lie between 0.001 and log 2, got {level}")
        self.radius = 4 - math.log(level)
        super().__init__(Ball(design.shape[1], self.radius), Bounds(0, 1 / level), name=name)
        group = (target < 0).astype(np.int64)
        self._terms = Terms(LOGISTIC, target, group, 1 / np.bincount(group), 0.0, 0.0)
        positives, negatives = (_largest_moment(design[target == sign]) for sign in (1, -1))
        self.rows, self.curvature = len(design), (positives + negatives / level) / 4
        self._columns, self.work = np.ascontiguousarray(design.T), 2 * design.size

    @property
    def columns(self) -> dict[str, PointMetric]:
        return {
            "cost_error": lambda w, _: abs(self.cost(w) - self._optimum) / (1 + self._optimum),
            "violation": lambda w, _: self.violation(w),
        }

    def cost(self, w: Array) -> float:
        """f₊(w)."""
        return self.objective(w, 0.0)

    def violation(self, w: Array) -> float:
        """How far f₋(w) exceeds the level, or 0."""
        return max(0.0, -float(self.gradients(w, 0.0)[1][0]))

    def oracle(self, board: Board) -> Routine:
        evaluate, rows = weighted_loss(self._columns, self._terms)
        arrays = {"terms": self._terms, "weights": rows.weights, "losses": rows.losses}
        return bind(_oracle, board=board, evaluate=evaluate, level=self.level, **arrays)

    def gains(self, board: Board, out: Matrix) -> Routine:
        x_gain = refit_gain(self._columns, self._terms, self.radius)
        y_gain = self.y_domain.linear_gain()
        return bind(_gains, board=board, x_gain=x_gain, y_gain=y_gain, pair=np.ones(2), out=out)

    def minibatch(self, board: Board, streams: Streams, size: int) -> Routine:
        """The response of `Minibatch`."""
        data = {"design": self.design, "terms": self._terms, "level": self.level}
        return bind(_sample, board=board, streams=streams, size=size, **data)

    def row_moments(self) -> tuple[float, float]:
        """A bound on the variance of the gradient from one row, and none that grows with it."""
        sizes, negative = np.linalg.norm(self.design, axis=1), self.target < 0
        losses = np.logaddexp(0, self.radius * sizes)
        squares = np.where(negative, (sizes / self.level) ** 2 + losses**2, sizes**2)
        return float(sizes.size * self._terms.share[self._terms.group] ** 2 @ squares), 0.0

    def smoothness(self) -> float:
        coupling = math.sqrt(_largest_moment(self.design[self.target < 0]))
        return self.curvature / 2 + math.hypot(self.curvature / 2, coupling)

    def saddle_point(self) -> tuple[Array, Array]:
        import cvxpy as cp

        w = cp.Variable(self.x_domain.n)
        missed, alarms = (
            cp.mean(cp.logistic(-sign * self.design[self.target == sign] @ w)) for sign in (1, -1)
        )
        limit = alarms <= self.level
        problem = cp.Problem(cp.Minimize(missed), [limit, *self.x_domain.constraints(w)])
        solve_program(problem, self.name, 1e-12, **SHORT_STEPS)
        x, y = np.asarray(w.value, float), np.ravel(np.asarray(limit.dual_value, float))
        if (gap := self.gap(x, y)) > 1e-7:
            raise RuntimeError(
                f"the reference solver failed on {self.name}: its answer has gap {gap:g}"
            )
        return x, y

    @cached_property
    def _optimum(self) -> float:
        return self.cost(self.solve().x)


def neyman_pearson(
    rows: int = 200, features: int = 4, level: float = 0.2, seed: int = 0
) -> NeymanPearson:
    """A classifier on synthetic data that misses least, under a limit on its false alarms.

    Like a `Lagrangian`, it has the methods `cost` and `violation`, and `run` reports its
    `cost_error` and `violation`. It can be played under `Minibatch`.

    Args:
        rows, features, seed: As in `huber`. Three rows in ten are positive.
        level: The limit on the mean logistic loss of the negative rows, from 0.001 to ln 2.
    """
    rows, features = count("rows", rows, 10), count("features", features)
    fits_in_memory(f"a table of {rows:,} × {features:,}", 6 * rows * features)
    random = np.random.default_rng(count("seed", seed, 0))
    target = np.where(np.arange(rows) % 10 < 3, 1.0, -1.0)
    X = random.standard_normal((rows, features)) + target[:, None] / math.sqrt(features)
    return NeymanPearson(np.column_stack([X, np.ones(rows)]), target, level, "neyman-pearson")


def _largest_moment(rows: Matrix) -> float:
    """The largest mean square of the rows along any direction."""
    return float(np.linalg.norm(rows, 2) ** 2 / len(rows))


@kernel
def _oracle(
    *,
    board: Board,
    terms: Terms,
    evaluate: WeightedLoss,
    weights: Vector,
    losses: Vector,
    level: float,
) -> None:
    for copy in range(len(board.x)):
        price, alarms = board.y[copy, 0], 0.0
        for i in range(weights.size):
            weights[i] = terms.share[1] * price if terms.group[i] else terms.share[0]
        value = evaluate(board.x[copy], board.x_gradient[copy]) - price * level
        for i in range(weights.size):
            alarms += terms.share[1] * terms.group[i] * losses[i]
        board.y_gradient[copy, 0] = level - alarms
        board.x_reward[copy], board.y_reward[copy] = -value, value
        board.f[copy] = value - price * (alarms - level)


@kernel
def _gains(*, board: Board, x_gain: Gain, y_gain: Gain, pair: Vector, out: Matrix) -> None:
    """`pair` weighs the two classes, by 1 and λ."""
    for copy in range(len(board.x)):
        pair[1] = board.y[copy, 0]
        out[0, copy] = x_gain(board.x[copy], pair)
        out[1, copy] = y_gain(board.y[copy], board.y_gradient[copy])


@kernel
def _sample(
    *, board: Board, streams: Streams, design: Matrix, terms: Terms, level: float, size: int
) -> None:
    for copy in range(len(board.x)):
        w, gradient, price = board.x[copy], board.x_gradient[copy], board.y[copy, 0]
        gradient[:] = 0.0
        missed, alarms = 0.0, 0.0
        for _ in range(size):
            i = np.uint64(generator(streams[copy]).random() * len(design))
            negative = terms.group[i]
            loss, slope = loss_and_slope(LOGISTIC, dot(design[i], w), terms.target[i])
            share = terms.share[negative] * (len(design) / size)
            add_multiple(gradient, share * slope * (price if negative else 1.0), design[i])
            missed += share * loss * (1 - negative)
            alarms += share * loss * negative
        value = missed + price * (alarms - level)
        board.y_gradient[copy, 0] = level - alarms
        board.x_reward[copy], board.y_reward[copy] = -value, value
