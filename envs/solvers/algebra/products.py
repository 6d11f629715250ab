"""The products A·y and Aᵀ·x, which are most of the work in a large game."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Indices, Matrix, Vector
from ...kernels import Routine, bind, clear, helper, kernel
from ...kernels.kernel import INTERPRETED, bound_afresh
from .tiles import Tiles

# With fewer rows or entries than these, padding and copying cost more than tiles gain.
_FEWEST_ROWS, _FEWEST_ENTRIES = 24, 2048


class Products:
    """Multiplies by a C-contiguous array, or by a CSR matrix with 64-bit indices.

    A copy's result does not depend, even by rounding, on the other copies or on the threads.

    Args:
        part: If given, only `part(matrix)` is multiplied by. It has the matrix's shape.
    """

    def __init__(self, matrix: Any, part: Callable[[Any], Any] | None = None) -> None:
        self._matrix, self._part = matrix, part
        # Vector instructions run along the rows, so a tall matrix is stored as −Aᵀ.
        self._turned = isinstance(matrix, np.ndarray) and matrix.shape[0] > matrix.shape[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Products, (self._matrix, self._part)  # Tiles suit only this kind of processor.

    def __deepcopy__(self, memo: dict[int, Any]) -> "Products":
        return self

    def routine(self, x: Matrix, y: Matrix, ay: Matrix, atx: Matrix) -> Routine:
        """A kernel that writes A·y to `ay` and −Aᵀ·x to `atx`, for each row of x and y.

        These are the gradients of the two players' losses in the game xᵀAy.
        """
        a, given = self._stored, (x, y, ay, atx)
        if self._turned:
            x, y, ay, atx = y, x, atx, ay
        if isinstance(a, Tiles):
            return bound_afresh(a.products(x, y, ay, atx), self.routine, *given)
        if isinstance(a, np.ndarray):
            return bind(_small, x=x, y=y, ay=ay, atx=atx, a=a)
        entries = {"starts": a.indptr, "columns": a.indices, "entries": a.data}
        return bind(_sparse, x=x, y=y, ay=ay, atx=atx, **entries)

    @cached_property
    def _stored(self) -> Any:
        matrix = self._part(self._matrix) if self._part else self._matrix
        if not isinstance(matrix, np.ndarray):
            return matrix
        a, sign = (matrix.T, -1.0) if self._turned else (matrix, 1.0)
        if len(a) >= _FEWEST_ROWS and a.size >= _FEWEST_ENTRIES and not INTERPRETED:
            return Tiles(a, sign)
        return np.negative(a, order="C") if self._turned else np.ascontiguousarray(a)


@kernel
def _small(*, x: Matrix, y: Matrix, ay: Matrix, atx: Matrix, a: Matrix) -> None:
    """Both products in one pass over A, four rows at a time."""
    rows, columns = a.shape
    if columns == 3:  # The compiler unrolls a loop whose length it knows.
        _single_rows(x, y, ay, atx, a, 0, 3)
        return
    whole = rows - rows % 4
    _single_rows(x, y, ay, atx, a, whole, columns)
    for i in range(0, whole, 4):
        a0, a1, a2, a3 = a[i], a[i + 1], a[i + 2], a[i + 3]
        for copy in range(len(x)):
            x0, x1, x2, x3 = x[copy, i], x[copy, i + 1], x[copy, i + 2], x[copy, i + 3]
            s0 = s1 = s2 = s3 = 0.0
            v, out = y[copy], atx[copy]
            for j in range(columns):
                s0 += a0[j] * v[j]
                s1 += a1[j] * v[j]
                s2 += a2[j] * v[j]
                s3 += a3[j] * v[j]
                out[j] -= a0[j] * x0 + a1[j] * x1 + a2[j] * x2 + a3[j] * x3
            ay[copy, i], ay[copy, i + 1], ay[copy, i + 2], ay[copy, i + 3] = s0, s1, s2, s3


@helper
def _single_rows(
    x: Matrix, y: Matrix, ay: Matrix, atx: Matrix, a: Matrix, first: int, columns: int
) -> None:
    """Start `atx` from zero, and do the rows from `first` on."""
    clear(atx)
    for i in range(first, len(a)):
        row = a[i]
        for copy in range(len(x)):
            weight, total = x[copy, i], 0.0
            for j in range(columns):
                total += row[j] * y[copy, j]
                atx[copy, j] -= row[j] * weight
            ay[copy, i] = total


@kernel
def _sparse(
    *,
    x: Matrix,
    y: Matrix,
    ay: Matrix,
    atx: Matrix,
    starts: Indices,
    columns: Indices,
    entries: Vector,
) -> None:
    for copy in range(len(x)):
        v, out = y[copy], atx[copy]
        out[:] = 0.0
        for i in range(x.shape[1]):
            weight, total = x[copy, i], 0.0
            for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                j = np.uint64(columns[k])
                total += entries[k] * v[j]
                out[j] -= entries[k] * weight
            ay[copy, i] = total
