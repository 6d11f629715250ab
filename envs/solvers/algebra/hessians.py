"""The matrices P and Q: reading them from users, and making sure that they are convex."""

import warnings
from typing import Any

import numpy as np

from ...checks import finite_array, real_array
from ...domains import Domain
from .envelope import envelope
from .matrices import finite_matrix, is_sparse, norm_along

# Asymmetry or negative curvature, relative to the matrix, that counts as rounding.
_ROUNDING = 1e-12
_SEARCH_STEPS = 300


def checked_hessian(name: str, value: Any, n: int) -> Any:
    """`None` for no curvature, a vector for a diagonal, and otherwise a symmetric matrix."""
    if value is None:
        return None
    array = value if is_sparse(value) else real_array(name, value)
    dtype = (value if is_sparse(value) else np.asarray(value)).dtype
    precision = 4 * float(np.finfo(dtype if dtype.kind == "f" else float).eps)
    if array.ndim > 1:
        hessian = _symmetric(name, array, n, max(1e3 * _ROUNDING, precision))
    else:
        hessian = finite_array(name, array if array.ndim else np.full(n, array), n)
    diagonal = hessian if hessian.ndim == 1 else np.array(hessian.diagonal())
    size = abs(hessian).max() if hessian.ndim == 1 else abs(hessian).sum(axis=0).max()
    if size == 0:
        return None
    is_diagonal = (hessian != 0).sum() == np.count_nonzero(diagonal)
    if diagonal.min() < (0 if is_diagonal else -_ROUNDING * size):
        i = diagonal.argmin()
        raise _not_convex(name, f"its diagonal has {diagonal[i]:g} at index {i}")
    if not is_diagonal and not _is_semidefinite(hessian / size):
        # Rounding to float32 can make a singular matrix indefinite, by no more than this undoes.
        hessian = finite_matrix(name, hessian + as_matrix(precision * abs(hessian).sum(axis=0)))
        if not _is_semidefinite(hessian / size):
            raise _not_convex(name, "it has a negative eigenvalue")
    return diagonal if is_diagonal else hessian


def hessian_norm(hessian: Any, domain: Domain) -> float:
    if hessian is None:
        return 0.0
    return float(hessian.max()) if hessian.ndim == 1 else norm_along(hessian, domain, domain)


def least_curvature(hessian: Any) -> float:
    """The least eigenvalue, or Gershgorin's bound on it if the matrix is large or sparse."""
    if hessian is None or hessian.ndim == 1:
        return 0.0 if hessian is None else float(hessian.min())
    if is_sparse(hessian) or len(hessian) > 1000:
        return float((2 * hessian.diagonal() - abs(hessian).sum(axis=0)).min())
    return float(np.linalg.eigvalsh(hessian)[0])


def as_matrix(hessian: Any) -> Any:
    """The Hessian, with a diagonal written out as a sparse matrix."""
    if hessian.ndim == 2:
        return hessian
    from scipy import sparse

    return finite_matrix("a diagonal", sparse.diags_array(hessian))


def upper_half(hessian: Any) -> Any:
    """The triangle U with U + Uᵀ = H. Its two `Products` give H·x, in about half of H's time."""
    if not is_sparse(hessian):
        return np.triu(hessian, 1) + np.diag(hessian.diagonal() / 2)
    from scipy import sparse

    return finite_matrix("a triangle", sparse.triu(hessian, 1) + as_matrix(hessian.diagonal() / 2))


def _not_convex(name: str, reason: str) -> ValueError:
    return ValueError(
        f"{name} must be positive semidefinite for the game to be convex-concave, but {reason}"
    )


def _symmetric(name: str, value: Any, n: int, tolerance: float) -> Any:
    """Some solvers take one triangle and some the symmetric part, so neither is assumed."""
    matrix = finite_matrix(name, value, n, n)
    skew = abs(matrix - matrix.T)
    if skew.max() > tolerance * abs(matrix).max():
        i, j = divmod(int(skew.argmax()), n)
        raise ValueError(
            f"{name} must be symmetric, but has {matrix[i, j]} at [{i}, {j}] and {matrix[j, i]} at "
            f"[{j}, {i}]; pass both triangles, or ({name} + {name}.T) / 2"
        )
    return finite_matrix(name, (matrix + matrix.T) / 2)


def _is_semidefinite(matrix: Any) -> bool:
    """Whether a symmetric matrix of norm at most 1 has no eigenvalue below −`_ROUNDING`."""
    n = matrix.shape[0]
    if (2 * matrix.diagonal() + _ROUNDING >= abs(matrix).sum(axis=0)).all():  # Gershgorin.
        return True
    if not is_sparse(matrix):
        return bool(np.linalg.eigvalsh(matrix)[0] >= -_ROUNDING)
    from scipy import sparse
    from scipy.sparse import linalg

    if (found := envelope(matrix)) is None:  # Too large to factor: search for a way down.
        start = np.random.default_rng(0).standard_normal((n, 1))
        with warnings.catch_warnings(action="ignore"):  # It need not converge.
            least = linalg.lobpcg(matrix, start, largest=False, tol=1e-9, maxiter=_SEARCH_STEPS)[0]
        return bool(least[0] >= -_ROUNDING)
    lifted = matrix[found.order][:, found.order] + _ROUNDING * sparse.eye_array(n)
    try:  # Without pivoting, this is LDLᵀ, and D has the signs of the eigenvalues.
        factors = linalg.splu(lifted.tocsc(), "NATURAL", 0, options={"SymmetricMode": True})
    except RuntimeError:  # A pivot was zero.
        return False
    return bool((factors.U.diagonal() > 0).all() and (factors.perm_r == factors.perm_c).all())
