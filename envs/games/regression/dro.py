"""Regression that resists a shift in the population."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Indices, Matrix
from ...checks import choice, non_negative, positive
from ...domains import Ball, CappedSimplex, Gain, Simplex
from ...domains.conic import solve_program
from ...kernels import Routine, bind, kernel
from ...solvers.gains.best_responses import quadratic_gain
from ..board import Board
from ..game import Point
from .losses import (
    LOGISTIC,
    SQUARED,
    RowValues,
    Terms,
    WeightedLoss,
    start_with_penalty,
    weigh_rows,
    weighted_loss,
)
from .newton import refit_gain
from .radius import default_radius, least_eigenvalue, spectral_norm
from .regression import Regression
from .tables import categories, column, numbers, positions

_LOSSES = {"squared": SQUARED, "logistic": LOGISTIC}
# Short steps and little regularisation keep Clarabel from stalling on these cones.
_CLARABEL = {"max_step_fraction": 0.8, "static_regularization_constant": 1e-11}


class DRORegression(Regression):
    """A regression that resists a shift in the population, by fitting its worst reweighting.

    F = Σ p_g·(mean loss of group g) − (λm/2)‖p − 1/m‖² over m groups, where the adversary's weights
    p sum to 1 and none exceeds 1/(αm). The dual player plays y = √m·p. The adversary seeks out the
    largest losses, so this game amplifies outliers.

    `groups`, `alpha` and `penalty` combine freely. With none of them, the adversary picks the
    single worst row. The game has all the methods and attributes of `HuberRegression`.

    Args:
        X: As in `HuberRegression`.
        y: The target. For the logistic loss it may hold any two values, text included.
        groups: The group of each row. By default every row is a group of its own. Alone, it makes
            the loss that of the worst group.
        alpha: α, a fraction in (0, 1]. Alone, it makes the loss CVaR, which is the mean loss of the
            worst fraction α of the rows.
        penalty: λ, the weight of the chi-square penalty on the adversary.
        loss: `"squared"` or `"logistic"`.
        standardize: Whether to scale each feature, and a squared loss's target, to mean square 1.
            They are centred first if there is an intercept.
        whiten, fit_intercept: As in `HuberRegression`.
        radius: The finite radius of the ball in which x lies. The default is large enough to hold
            the optimum. Classes that the features separate have no optimum, and need a radius.
        start, name: As in `Game`.

    Attributes:
        classes: For the logistic loss, the target's two values in sorted order, and otherwise
            `None`.
        labels: Its second entry names the `groups`, in the order of the adversary's weights.

    Example:
        >>> game = DRORegression([0, 1, 0, 1, 0, 1], [0, 1, 0, 1, 2, 3], groups=list("aaaabb"))
        >>> game.coefficients(game.solve().x).round(3)
        array([1., 1.])
    """

    classes: tuple[Any, ...] | None = None

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        alpha: float | None = None,
        penalty: float = 0,
        loss: str = "squared",
        standardize: bool = True,
        whiten: bool | None = None,
        fit_intercept: bool = True,
        radius: float | None = None,
        start: Point | None = None,
        name: str | None = None,
    ) -> None:
        self.alpha = None if alpha is None else positive("alpha", alpha)
        if self.alpha and self.alpha > 1:
            raise ValueError(f"alpha is a fraction and must be at most 1, got {alpha}")
        self.penalty, self.loss = non_negative("penalty", penalty), choice("loss", loss, _LOSSES)
        names = tuple(self._read_features(X, standardize, whiten, fit_intercept, radius))
        target = self._target(column("y", y, X))
        self.groups, self.labels = None, (names, None)
        if groups is not None:
            values, self.groups = categories("groups", column("groups", groups, X))
            self.labels = names, tuple(map(str, values))
        group = np.arange(len(target)) if self.groups is None else self.groups

        sizes = np.bincount(group)
        m = len(sizes)
        self._dual_unit = unit = 1 / math.sqrt(m)
        self.y_domain = self._weights_domain(m, total := 1 / unit)
        stiffness = self.penalty * m * unit**2
        self.terms = Terms(_LOSSES[loss], target, group, unit / sizes, stiffness, total / m)

        design = self.design()
        if radius is None:
            radius = default_radius(design, self.terms, self.y_domain)
        ball = Ball(len(names), radius)
        self.radius = ball.radius
        super().__init__(ball, self.y_domain, start, name=name)
        self._columns, self._terms = _condensed(design, self.terms)
        self.work = 2 * self._columns.size

    def predict(self, x: Any, X: Any) -> Array:
        """The prediction of the model x for each row of X.

        For the logistic loss, that is the probability of `classes[1]`.
        """
        predictions = super().predict(x, X)
        return predictions if self.classes is None else np.exp(-np.logaddexp(0, -predictions))

    def risk(self, x: ArrayLike, X: Any, y: Any, groups: Any = None) -> Any:
        """The loss of the model x on any features X and targets y, against their best adversary.

        A squared loss is in the square of the game's `unit`. Give `groups` exactly if the game has
        them. They may be new ones, and m is then the number of groups that are given.
        """
        if (groups is None) != (self.groups is None):
            need = "has groups, so risk needs" if groups is None else "has none, so risk takes no"
            raise ValueError(f"groups: {self.name} {need} groups")
        predictions, y = self._predictions(x, X), column("y", y, X)
        if self.classes is None:
            losses = (predictions - self._standardized(numbers("y", y))) ** 2
        else:
            losses = np.logaddexp(0, (1 - 2 * positions("y", y, self.classes)) * predictions)
        if groups is not None:
            _, group = categories("groups", column("groups", groups, X))
            losses = np.stack([losses[..., rows].mean(axis=-1) for rows in _members(group)], -1)
        m = losses.shape[-1]
        domain, stiffness = self._weights_domain(m, 1.0), self.penalty * m
        p = (
            domain.project(1 / m + losses / stiffness)
            if stiffness
            else domain.best_response(-losses)
        )
        return (p * losses - stiffness * (p - 1 / m) ** 2 / 2).sum(axis=-1)

    def oracle(self, board: Board) -> Routine:
        evaluate, rows = weighted_loss(self._columns, self._terms)
        return bind(_oracle, board=board, terms=self._terms, evaluate=evaluate, rows=rows)

    def gains(self, board: Board, out: Matrix) -> Routine:
        stiffness = np.full(self.y_domain.n, self.terms.stiffness) if self.penalty else None
        basis, columns = self.derived(_in_row_space)
        x_gain = refit_gain(columns, self._terms, self.radius, basis)
        y_gain = quadratic_gain(stiffness, self.y_domain, None)
        return bind(_gains, board=board, x_gain=x_gain, y_gain=y_gain, out=out)

    def row_moments(self) -> tuple[float, float]:
        design, (loss, target, group, share, *_) = self.design(), self.terms
        sizes, radius = np.linalg.norm(design, axis=1), self.radius
        if loss == SQUARED:
            reach = radius * _group_norms(design * sizes[:, None], group)
            slopes = 2 * share * (reach + _lengths(target * sizes, group))
            # Each r⁴ is at most r² times the largest r² of that row.
            factors = share[group] * (radius * sizes + abs(target))
            losses = radius * spectral_norm(design * factors[:, None])
            losses += np.linalg.norm(target * factors)
        else:
            slopes = share * _lengths(sizes, group)
            losses = np.linalg.norm(share[group] * np.logaddexp(0, radius * sizes))
        x_part = np.linalg.norm(self.y_domain.best_response(-slopes) * slopes)
        return len(design) * float(x_part**2 + losses**2), 0.0

    @cached_property
    def curvature(self) -> float:  # pyright: ignore[reportIncompatibleVariableOverride]
        """The greatest in x, since the directions that curve most are also the most coupled."""
        return self._blocks[0]

    @cached_property
    def convexity(self) -> tuple[float, float]:  # pyright: ignore[reportIncompatibleVariableOverride]
        """In x, half the least curvature at equal weights, as the adversary's can flatten it."""
        loss, _, group, share, stiffness, center, _ = self._terms
        if loss != SQUARED:  # The logistic loss can be all but flat.
            return 0.0, stiffness
        return least_eigenvalue(self._columns * np.sqrt(share * center)[group]), stiffness

    def smoothness(self) -> float:
        (xx, xy), yy = self._blocks, self.terms.stiffness
        return (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)

    @cached_property
    def _blocks(self) -> tuple[float, float]:
        """Bounds on the norms of F's second derivatives in x, and in x and y."""
        design, (loss, target, group, share, *_) = self._columns.T, self._terms
        norms = _group_norms(design, group)
        capped = spectral_norm(design * np.sqrt(share * self.y_domain.box[1])[group, None]) ** 2
        xx = min(capped, float(self.y_domain.best_response(-share * norms**2) @ (share * norms**2)))
        # By Cauchy-Schwarz, a group's gradient is at most its slopes' norm times its rows'.
        if loss == SQUARED:
            xx, slopes = 2 * xx, 2 * (self.radius * norms + _lengths(target, group))
        else:
            xx, slopes = xx / 4, np.sqrt(np.bincount(group))
        return xx, spectral_norm(design * (share * slopes)[group, None])

    def saddle_point(self) -> tuple[Array, Array]:
        """Minimise over x and the dual of the adversary's problem, whose multipliers are y."""
        import cvxpy as cp
        from scipy import sparse

        design, terms = self._columns.T, self._terms
        # The solver's tolerances are absolute, so it gets columns, losses and weights of size 1.
        (n, d), m = design.shape, len(terms.share)
        total = self.y_domain.total
        shares = terms.share[terms.group] * total
        sizes = np.sqrt(shares @ design**2 / m)
        sizes[sizes == 0] = 1
        origin, unit, v = np.zeros(d), 1.0, cp.Variable(d)
        if terms.loss == SQUARED:
            origin = self.x_domain.project(np.linalg.lstsq(design / sizes, terms.target)[0] / sizes)
            residuals = design @ origin - terms.target
            unit = np.sqrt(shares @ (residuals**2 + 1e-8 * terms.target**2) / m) or 1.0
            losses = cp.square(design / sizes @ v + residuals / unit)
        else:
            losses = cp.logistic(design / sizes * -terms.target[:, None] @ v)
        x = origin + cp.multiply(unit / sizes, v)

        # The adversary's dual: a level, and under a cap on weights, each loss's excess over it.
        ceiling = objective = cp.Variable()
        if isinstance(self.y_domain, CappedSimplex):
            excess = cp.Variable(m, nonneg=True)
            ceiling, objective = (
                ceiling + excess,
                objective + self.y_domain.cap / total * excess.sum(),
            )
        if terms.stiffness:
            shift, penalty = cp.Variable(m), terms.stiffness * total**2 / m / unit**2
            ceiling += np.sqrt(penalty) * shift
            objective += (np.sqrt(penalty) * cp.sum(shift) + cp.sum_squares(shift) / 2) / m
        balance: Any = sparse.csr_array((shares, (terms.group, np.arange(n)))) @ losses <= ceiling
        problem = cp.Problem(cp.Minimize(objective), [balance, cp.norm(x / self.radius) <= 1])
        solve_program(problem, self.name, **_CLARABEL)
        x, y = np.asarray(x.value, float), balance.dual_value * total
        if (gap := self.gap(x, y)) > 1e-7 * max(unit**2, self.objective(x, y)):
            raise RuntimeError(
                f"the reference solver failed on {self.name}: its answer has gap {gap:g}"
            )
        return self._constant_if_optimal(x, y)

    def _weights_domain(self, m: int, total: float) -> CappedSimplex | Simplex:
        cap = total / max(1.0, (self.alpha or 0) * m)
        return CappedSimplex(m, cap, total) if cap < total else Simplex(m, total)

    def _target(self, y: Any) -> Array:
        """Keep the target. Returns it in the game's units, or its two classes as −1 and 1."""
        if self.loss == "squared":
            self.y = numbers("y", y)
            self._origin, self.unit = self._units(self.y, fallback=1.0)
            return self._standardized(self.y)
        values, second = categories("y", y)
        if len(values) != 2:
            shown = ", ".join(map(repr, values[:3].tolist())) + ", ..." * (len(values) > 3)
            raise ValueError(
                f"the logistic loss needs two classes in y, got {len(values)}: {shown}"
            )
        self.classes = tuple(values.tolist())
        self.y = np.array(self.classes)[second]
        return np.where(second, 1.0, -1.0)


def _condensed(design: Matrix, terms: Terms) -> tuple[Matrix, Terms]:
    """The same F from fewer rows, transposed: a group's squared loss needs only its QR factor."""
    if terms.loss != SQUARED or np.bincount(terms.group).max() <= design.shape[1] + 1:
        return np.ascontiguousarray(design.T), terms
    tables = (np.column_stack([design[rows], terms.target[rows]]) for rows in _members(terms.group))
    factors = [np.asarray(np.linalg.qr(table, mode="r")) for table in tables]
    group = np.arange(len(factors)).repeat(list(map(len, factors)))
    columns = np.vstack(factors).T
    return columns[:-1].copy(), terms._replace(target=columns[-1].copy(), group=group)


def _in_row_space(game: DRORegression) -> tuple[Matrix | None, Matrix]:
    """With more coefficients than rows: a basis of the rows' span, and the columns in it."""
    if len(game._columns) <= game._columns.shape[1]:
        return None, game._columns
    basis, columns = np.linalg.qr(game._columns)
    return np.ascontiguousarray(basis.T), np.ascontiguousarray(columns)


def _members(group: Indices) -> list[Indices]:
    """The rows of each group."""
    return np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])


def _lengths(values: Array, group: Indices) -> Array:
    return np.sqrt(np.bincount(group, values**2))


def _group_norms(matrix: Matrix, group: Indices) -> Array:
    """The spectral norm of each group's rows."""
    if group.max() == len(group) - 1:
        return _lengths(np.linalg.norm(matrix, axis=1), group)
    return np.array([spectral_norm(matrix[rows]) for rows in _members(group)])


@kernel
def _oracle(*, board: Board, terms: Terms, evaluate: WeightedLoss, rows: RowValues) -> None:
    for copy in range(len(board.x)):
        y, y_gradient = board.y[copy], board.y_gradient[copy]
        weigh_rows(terms, y, rows.weights)
        board.h[copy] = start_with_penalty(terms, y, y_gradient)
        value = evaluate(board.x[copy], board.x_gradient[copy]) - board.h[copy]
        board.x_reward[copy], board.y_reward[copy] = -value, value
        for i in range(rows.losses.size):
            group = np.uint64(terms.group[i])
            y_gradient[group] -= terms.share[group] * rows.losses[i]


@kernel
def _gains(*, board: Board, x_gain: Gain, y_gain: Gain, out: Matrix) -> None:
    for copy in range(len(board.x)):
        out[0, copy] = x_gain(board.x[copy], board.y[copy])
        out[1, copy] = y_gain(board.y[copy], board.y_gradient[copy])
