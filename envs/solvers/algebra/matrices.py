"""Dense and sparse matrices: reading them from users, and measuring them."""

from typing import Any

import numpy as np

from ...arrays import Array
from ...checks import finite_array, fits_in_memory
from ...domains import Domain
from .products import Products

# By the length of the shorter side. Past the first, LAPACK's rounding depends on its threads, and
# Lanczos's method soon overtakes it. Past the second, the norm is found to four digits only.
_LARGEST_DECOMPOSED, _LARGEST_EXACT = 200, 1000


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr")


def finite_matrix(
    name: str, value: Any, rows: int | None = None, columns: int | None = None
) -> Any:
    """A float64 copy in the form that kernels take: C-contiguous, or CSR with 64-bit indices."""
    if not is_sparse(value):
        return finite_array(name, value, rows, columns)
    from scipy import sparse

    shape = value.shape
    if len(shape) != 2 or 0 in shape or shape != (rows or shape[0], columns or shape[1]):
        raise ValueError(f"{name} must have shape ({rows or 'n'}, {columns or 'm'}), got {shape}")
    if value.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, got {value.dtype.name} values")
    fits_in_memory(f"{name}, of shape {shape},", 16 * sum(shape))
    matrix: Any = sparse.csr_array(value.astype(np.float64))
    matrix.check_format()
    matrix.sum_duplicates()
    if not np.isfinite(matrix.data).all():
        entries = matrix.tocoo()
        k = np.argmin(np.isfinite(entries.data))
        index = [int(entries.row[k]), int(entries.col[k])]
        raise ValueError(f"{name} must be finite, got {entries.data[k]} at index {index}")
    matrix.indptr, matrix.indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    return matrix


def norm_along(matrix: Any, left: Domain, right: Domain, products: Products | None = None) -> float:
    """The spectral norm of a matrix between the directions in which two domains extend.

    `products` are the matrix's, if they are at hand.
    """
    scale = float(max(matrix.max(), -matrix.min()))
    if scale == 0:
        return 0.0
    (rows, columns), shorter = matrix.shape, min(matrix.shape)
    if is_sparse(matrix) and (shorter < 4 or rows * columns < 100_000):
        matrix = matrix.toarray()
    if is_sparse(matrix) or shorter > _LARGEST_DECOMPOSED:
        exact = shorter <= _LARGEST_EXACT and not is_sparse(matrix)
        norm = _lanczos_norm(products or Products(matrix), scale, (left, right), exact)
    else:
        if rows > columns:
            matrix, left, right = matrix.T, right, left
        along = left.tangent(right.tangent(matrix / scale).T)
        norm = float(np.sqrt(np.linalg.eigvalsh(along.T @ along)[-1]))
    rounding = 1e-15 * np.sqrt(rows * columns)
    return scale * norm if norm > rounding else 0.0


def _lanczos_norm(
    products: Products, scale: float, domains: tuple[Domain, Domain], exact: bool
) -> float:
    """The norm of the matrix over `scale`, from its Gram matrix on the shorter side."""
    from scipy.sparse import linalg

    points, gradients = ([np.zeros((1, domain.n)) for domain in domains] for _ in range(2))
    multiply, short = products.routine(*points, *gradients), int(domains[0].n > domains[1].n)

    def gram(v: Array) -> Array:
        for side in short, 1 - short:
            # Twice, since the matrix may be far larger across the domain than along it.
            points[side][0] = domains[side].tangent(domains[side].tangent(v))
            multiply()
            v = gradients[1 - side][0] / scale
        return -domains[short].tangent(v)  # One of the two products has a minus sign.

    n = domains[short].n
    start = gram(np.random.default_rng(0).standard_normal(n))
    if not start.any():
        return 0.0
    operator = linalg.LinearOperator((n, n), matvec=gram, dtype=float)  # pyright: ignore
    # The value converges from below. Its error is at most `tol`, and most often its square.
    options: Any = {"tol": 1e-8, "ncv": 64} if exact else {"tol": 1e-4}
    values, _ = linalg.eigsh(operator, k=1, v0=start, **options)
    return float(np.sqrt(abs(values[0]) * (1 if exact else 1 + options["tol"])))
