"""Regression that resists outliers."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Matrix
from ...checks import non_negative, positive
from ...domains import Ball, Bounds, Reals
from ...kernels import Routine, bind, in_turn, kernel
from ..board import Board
from ..game import Point
from ..quadratic import QuadraticGame
from .huber_fit import huber_fit, huber_loss
from .losses import RESIDUAL, Terms
from .radius import default_radius, least_eigenvalue, spectral_norm
from .regression import Regression
from .tables import column, numbers

_MAD_TO_DEVIATION = 1.4826  # For normal data.
_REWEIGHTINGS = 20
_OUTLYING = 10  # An outlier lies this many robust scales from the rough fit.


class HuberRegression(Regression, QuadraticGame):
    """A linear regression that resists outliers, played against an adversary who weights the rows.

    F = (vᵀr − δ‖v‖²/2)/n, for the n residuals r and weights v in [−1, 1]ⁿ. Against the best v, that
    is the mean of r²/(2δ) where |r| ≤ δ, and of |r| − δ/2 elsewhere. The dual player plays
    y = v/√n, which gives both players gradients of one size.

    Strategies and the gap are in standardised units, so read a model through the methods below. In
    place of one strategy, they also take a matrix with one in each row.

    Args:
        X: The features, as an array or a DataFrame with a row for each sample. Numbers must lie
            within ±1e50. A text or categorical column becomes an indicator for each category but
            the first. Without an intercept, the first such column keeps them all.
        y: The target, with a number for each row. It must not be categorical. Rows are matched by
            position, so a Series that has X's index in another order is refused.
        delta: δ, as a multiple of `unit`. With 0, the loss is the absolute deviation.
        unit: What the target is divided by. If the game standardises, the default is the lesser of
            the target's standard deviation and a robust scale, which outliers cannot inflate.
            Otherwise it is 1.
        standardize: Whether to scale each feature to mean square 1 and the target to its default
            `unit`. They are centred first if there is an intercept.
        whiten: Whether x weighs decorrelated features, which learners fit far sooner. It needs
            `standardize`. By default the game whitens if it standardises and you give no `radius`.
        fit_intercept: Whether the model has an intercept.
        radius: The radius of the ball in which x lies. The default is large enough to hold the
            optimum. `math.inf` leaves x free, and makes the gap the restricted one.
        start, gap_radius, name: As in `Game`. `gap_radius` needs an infinite `radius`.

    Attributes:
        labels: Its first entry names the coefficients.
        unit, radius: The values in use, whether given or chosen.
        X: The features as numbers, with indicators in place of text and categories.

    Example:
        >>> game = HuberRegression([0, 1, 2, 3, 4], [1, 3, 5, 70, 9], delta=0)
        >>> game.coefficients(game.solve().x).round(4)
        array([2., 1.])
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        delta: float = 0.5,
        unit: float | None = None,
        standardize: bool = True,
        whiten: bool | None = None,
        fit_intercept: bool = True,
        radius: float | None = None,
        start: Point | None = None,
        gap_radius: float | None = None,
        name: str | None = None,
    ) -> None:
        self.delta = non_negative("delta", delta)
        names = self._read_features(X, standardize, whiten, fit_intercept, radius)
        self.labels = tuple(names), None
        self.y, design = numbers("y", column("y", y, X)), self.design()
        median, scale, fit = _rough_fit(design, self.y, self.fit_intercept)
        origin, default = self._units(self.y, fallback=1.0)
        if standardize and 0 < scale < default:
            # Outliers move the mean as well, so the origin leaves it as the unit shrinks.
            origin, default = median + (origin - median) * (scale / default) ** 2, scale
        self._origin, self.unit = origin, default if unit is None else positive("unit", unit)
        # Drawn in, but still well beyond δ, outliers pull on the fit just as hard.
        margin = self.delta * self.unit + _OUTLYING * scale
        target, drawn_in = map(
            self._standardized, (self.y, self.y.clip(fit - margin, fit + margin))
        )

        n, d = design.shape
        self._dual_unit, share = math.sqrt(n), 1 / math.sqrt(n)
        terms = Terms(RESIDUAL, drawn_in, np.arange(n), np.full(n, share), self.delta, 0.0)
        y_domain = Bounds(-share, share).fitted("y", n)
        if radius is None:
            radius = default_radius(design, terms, y_domain)
        x_domain = Reals(d) if radius == math.inf else Ball(d, radius)
        self.radius, constant = float(radius), 0.0
        if x_domain.bounded:
            # Left in the gradients, an outlier's size would set L and the noise of a batch.
            reach = self.radius * np.linalg.norm(design, axis=1) + self.delta
            reach = np.maximum(reach, abs(drawn_in))
            constant = float(np.maximum(abs(target) - reach, 0).mean())
            target = target.clip(-reach, reach)
        self.terms = terms._replace(target=target, constant=constant)
        self.has_regret = constant < 1e7  # Beyond that, rewards are rounded by more than 1e-9.
        # Even with δ = 0, a crowd of rows rounds off the loss: their mean slope turns from −1 to 1
        # as the predictions cross the targets. No such crowd is left if the model can fit them all.
        crowd, spread = max(0.0, 1 - math.sqrt(d / n)) ** 2, math.sqrt(np.mean(drawn_in**2)) or 1.0
        self.curvature = max(self.delta, crowd * float(np.mean(design**2)) / (2 * spread))
        design *= share
        # In x, the same rounding along the flattest direction, spread out further by δ.
        self.convexity = crowd * least_eigenvalue(design) / (self.delta + 2 * spread), self.delta
        super().__init__(
            design.T,
            Q=self.delta,
            c=target * share,
            x_domain=x_domain,
            y_domain=y_domain,
            start=start,
            gap_radius=gap_radius,
            name=name,
        )

    def oracle(self, board: Board) -> Routine:
        """The quadratic game's oracle, with a constant added to F for far outliers.

        If an outlier is beyond the reach of every model in the ball, the part of its residual that
        none can remove counts in full, whatever its weight. It adds no gradient.
        """
        constant = self.terms.constant
        add = bind(_add_constant, board=board, constant=constant) if constant else None
        return in_turn(super().oracle(board), add)

    def risk(self, x: ArrayLike, X: Any, y: Any) -> Any:
        """The Huber loss of the model x on any features X and targets y, in the game's `unit`."""
        predictions = self._predictions(x, X)
        target = self._standardized(numbers("y", column("y", y, X)))
        return huber_loss(predictions - target, self.delta)

    def saddle_point(self) -> tuple[Array, Array]:
        design = self.design()
        if fit := huber_fit(design, self.terms.target, self.delta):
            x, y = fit[0], fit[1] / self._dual_unit
            if self.bounded and np.linalg.norm(x) <= self.radius:
                return self._constant_if_optimal(x, y)
            # Without a ball, only a unique solution is sure to be the nearest to the start.
            inside = design[abs(fit[1]) < 1 - 1e-9]
            if not self.bounded and self.delta and np.linalg.matrix_rank(inside) == len(x):
                return x, y
        x, y = super().saddle_point()
        return self._constant_if_optimal(x, y) if self.bounded else (x, y)

    def row_moments(self) -> tuple[float, float]:
        # The dual's part is the sum of squared residuals, which is n·‖δy − its gradient‖².
        primal, n = float(np.linalg.norm(self.A)) ** 2, self.y_domain.n
        if not self.bounded:
            return primal + 2 * n * self.delta**2, 2 * n
        reach = self.radius * spectral_norm(self.A) * math.sqrt(n)
        return primal + (reach + float(np.linalg.norm(self.terms.target))) ** 2, 0.0


def _rough_fit(design: Matrix, y: Array, centred: bool) -> tuple[float, float, Array]:
    """The target's median, its robust scale, and the predictions of a rough Huber fit.

    The scale comes from the median distance to the median. It is the spread of the predictions if
    that is larger, since large values that the features explain are not outliers.
    """
    from scipy.linalg import orth

    median = float(np.median(y)) if centred else 0.0
    distances = abs(y - median)
    # Without the ties, a target that is mostly one value still has a scale.
    distances = distances[distances > 1e-12 * abs(median)]
    if not distances.size:
        return median, 0.0, y
    scale = _MAD_TO_DEVIATION * float(np.median(distances))
    sizes = np.linalg.norm(design, axis=0)
    basis = design / np.where(sizes, sizes, 1)
    if basis.shape[1] > len(basis):
        basis = orth(basis)
    target, fit = (y - median) / scale, np.zeros_like(y)
    for _ in range(_REWEIGHTINGS):
        weighted = basis.T / np.maximum(1, abs(fit - target))
        fit = basis @ np.linalg.lstsq(weighted @ basis, weighted @ target)[0]
    spread = float(np.hypot.reduce(fit)) / math.sqrt(len(y))
    return median, scale * max(1.0, spread), median + scale * fit


@kernel
def _add_constant(*, board: Board, constant: float) -> None:
    """It also joins each player's own terms, so that the running sums of regret stay small."""
    for copy in range(len(board.x)):
        board.x_reward[copy] -= constant
        board.y_reward[copy] += constant
        board.f[copy] = constant
        board.h[copy] -= constant
