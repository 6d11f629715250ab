"""Zero-sum games in mixed strategies."""

from collections.abc import Sequence, Sized
from typing import Any

from ..arrays import Array
from ..domains import Simplex
from ..solvers.algebra.matrices import finite_matrix, is_sparse
from ..solvers.reference.mixed import mixed_saddle_point
from ..words import counted
from .game import Labels, Point, read_only
from .quadratic import QuadraticGame

_LARGEST_PAYOFF = 1e100


class MatrixGame(QuadraticGame):
    """A zero-sum game in mixed strategies, with F = −xᵀ·payoff·y. The row player is the primal.

    Args:
        payoff: What the row player receives, as an array, nested lists, a DataFrame or a SciPy
            sparse matrix. Unless all entries are zero, the largest in size must lie between 1e-100
            and 1e100.
        start: A pair of mixed strategies, or `"random"`. The default is uniform play.
        labels: A pair of the rows' names and the columns' names, either of which may be `None`. By
            default a DataFrame's own are used.
        name: As in `Game`.

    Attributes:
        payoff: The matrix, as an array or a sparse matrix.

    Example:
        >>> MatrixGame([[2, -1], [-1, 1]]).solve().x.round(6)
        array([0.4, 0.6])
    """

    def __init__(
        self,
        payoff: Any,
        *,
        start: Point | None = None,
        labels: Labels | None = None,
        name: str | None = None,
    ) -> None:
        if labels is None and hasattr(payoff, "columns"):
            labels = payoff.index, payoff.columns
        payoff = finite_matrix("payoff", payoff)
        self.reward_range = low, high = float(payoff.min()), float(payoff.max())
        if (largest := max(-low, high)) and not 1 / _LARGEST_PAYOFF <= largest <= _LARGEST_PAYOFF:
            raise ValueError(f"the largest payoff must lie within 1e-100 to 1e100, got {largest:g}")
        n, m = payoff.shape
        payoff *= -1  # It is a copy.
        super().__init__(payoff, x_domain=Simplex(n), y_domain=Simplex(m), start=start, name=name)
        self.labels = checked_labels(labels, {"row": n, "column": m})

    @property
    def payoff(self) -> Any:
        return -self.A if is_sparse(self.A) else read_only(-self.A)

    def saddle_point(self) -> tuple[Array, Array]:
        if self.A.min() == self.A.max():
            return self.start
        return mixed_saddle_point(self.A, self.name)


def checked_labels(labels: Labels | None, sizes: dict[str, int]) -> Labels:
    """Names for each player's coordinates. `sizes` says what those are, and how many."""
    (first, n), (second, m) = sizes.items()
    if labels is not None and not (isinstance(labels, tuple | list) and len(labels) == 2):
        raise TypeError(f"labels must be a pair ({first} labels, {second} labels), got {labels!r}")
    x_labels, y_labels = labels or (None, None)
    return _checked_side(first, x_labels, n), _checked_side(second, y_labels, m)


def _checked_side(side: str, labels: Sequence[str] | None, n: int) -> tuple[str, ...] | None:
    if isinstance(labels, str) or not isinstance(labels, Sized | None):
        raise TypeError(f"the {side} labels must be a list of names, got {labels!r}")
    if labels is not None and len(labels) != n:
        given = counted(len(labels), f"{side} label")
        raise ValueError(f"the game has {counted(n, side)}, but {given}")
    return None if labels is None else tuple(map(str, labels))
