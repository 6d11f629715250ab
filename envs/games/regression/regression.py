"""What the regression games share: their data, and the way to and from standardised units."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Matrix
from ...checks import finite_array, flag, real_array
from ...domains.domain import EPSILON
from ..game import Game
from .losses import Terms
from .tables import Features
from .whitening import Whitening


class Regression(Game):
    """A linear model, x, against an adversary who weights the rows, y.

    x has a coefficient for each column of `design()`: the standardised and whitened features, and
    then the intercept. `coefficients`, `predict`, `risk` and `weights` take one strategy, or a
    matrix with one in each row.

    Attributes:
        X: The features as numbers, with indicators in place of text and categories.
        terms: F as a sum over the rows of `design()`.
        unit: What the target is divided by. Losses and δ are measured in it.
    """

    y: Any
    terms: Terms
    radius: float
    unit: float = 1.0
    _origin: float = 0.0  # The target is (y − origin)/unit in the game's units.
    _dual_unit: float

    def coefficients(self, x: ArrayLike) -> Array:
        """The slopes and then the intercept of the model x, in the data's own units."""
        w, d = _strategies("x", x, self.x_domain.n), self.X.shape[1]
        w *= self.unit
        w[..., :d] = self._whitened(w[..., :d]) / self._scales
        if self.fit_intercept:
            w[..., d] += self._origin - w[..., :d] @ self._means
        return w

    def predict(self, x: ArrayLike, X: Any) -> Array:
        """The prediction of the model x for each row of X.

        If the game was built from a DataFrame, a DataFrame's columns are found by name. A category
        that the game has not seen is refused, since it has no coefficient.
        """
        return self._predictions(x, X) * self.unit + self._origin

    def is_constant(self, x: ArrayLike) -> bool:
        """Whether every slope of the model x is zero, so that it ignores the features."""
        return not self.coefficients(x)[..., : self.X.shape[1]].any()

    def weights(self, y: ArrayLike) -> Array:
        """The weight that the adversary's strategy y gives to each row or group."""
        return _strategies("y", y, self.y_domain.n) * self._dual_unit

    def design(self) -> Matrix:
        """The features in the game's units, with a column of ones if there is an intercept."""
        return self._design(self.X)

    @abstractmethod
    def row_moments(self) -> tuple[float, float]:
        """a and b such that the gradient estimated from one row has variance ≤ a + b·‖V‖²."""

    def _read_features(
        self,
        X: Any,
        standardize: bool,
        whiten: bool | None,
        fit_intercept: bool,
        radius: float | None,
    ) -> list[str]:
        """Keep the features and their units. Returns the names of the coefficients."""
        self.standardize = flag("standardize", standardize)
        # A user's radius may bind, and whitening would then change the answer.
        default = self.standardize and radius is None
        self.whiten = default if whiten is None else flag("whiten", whiten)
        if self.whiten and not self.standardize:
            raise ValueError("whiten=True needs standardize=True")
        self.fit_intercept = flag("fit_intercept", fit_intercept)
        self._features = Features(X, self.fit_intercept)
        self.X = self._features.encode(X)
        # An infinite scale turns a constant column into zeros, and its coefficient into 0.
        units = (self._units(column, fallback=np.inf) for column in self.X.T)
        self._means, self._scales = np.array(list(units)).T
        self._whitening = Whitening((self.X - self._means) / self._scales) if self.whiten else None
        return [*self._features.names, *["intercept"] * self.fit_intercept]

    def _predictions(self, x: ArrayLike, X: Any) -> Array:
        """In the game's units."""
        design = self._design(X if X is self.X else self._features.encode(X))
        return _strategies("x", x, self.x_domain.n) @ design.T

    def _constant_if_optimal(self, x: Array, y: Array) -> tuple[Array, Array]:
        """A solver's saddle point, with exact zeros if a model without slopes does as well."""
        zero = np.zeros_like(x)
        intercept_only = np.where(np.arange(len(x)) < self.X.shape[1], 0.0, x)
        rounding = 1e-12 * max(self.gap(zero, self.y_domain.center), self.gap(zero, y))
        good_enough = 2 * self.gap(x, y) + rounding
        return next((w for w in (zero, intercept_only) if self.gap(w, y) <= good_enough), x), y

    def _standardized(self, y: Array) -> Array:
        return (y - self._origin) / self.unit

    def _units(self, values: Array, fallback: float) -> tuple[float, float]:
        if not self.standardize:
            return 0.0, 1.0
        # Without an intercept, centring would change the model.
        origin = float(values[0] + np.mean(values - values[0])) if self.fit_intercept else 0.0
        spread = abs(values - origin).max()
        if spread <= 2 * EPSILON * abs(origin):
            return origin, fallback
        return origin, float(spread * np.sqrt(np.mean(((values - origin) / spread) ** 2)))

    def _design(self, table: Array) -> Matrix:
        ones = np.ones((len(table), int(self.fit_intercept)))
        return np.hstack([self._whitened((table - self._means) / self._scales), ones])

    def _whitened(self, rows: Array) -> Array:
        return self._whitening(rows) if self._whitening else rows


def _strategies(name: str, value: ArrayLike, n: int) -> Array:
    value = real_array(name, value)
    return finite_array(name, value, *[None] * (value.ndim > 1), n)
