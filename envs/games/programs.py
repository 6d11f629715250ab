"""Quadratic games and programs whose solutions are known by construction."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..checks import count, fits_in_memory, positive
from ..domains import Bounds
from .lagrangian import Lagrangian
from .quadratic import QuadraticGame


class Planted(NamedTuple):
    """A program, and the saddle point around which it was built."""

    game: Lagrangian
    x: Array
    y: Array


def planted_program(
    variables: int,
    inequalities: int,
    equalities: int = 0,
    *,
    rank: int = 0,
    density: float = 1,
    seed: int = 0,
    gap_radius: float | None = None,
    name: str | None = None,
) -> Planted:
    """A random program over x ≥ 0 that has a solution, as few random programs do.

    The solution and its multipliers are drawn first, and b and c are set to make them a KKT point.
    Half of the inequalities are tight there, and as many coordinates of x are positive as there are
    tight constraints, which almost always makes a dense program's solution unique.

    Args:
        variables: The number of variables.
        inequalities, equalities: The number of constraints of each kind.
        rank: The rank of P. With 0, the program is linear.
        density: The share of random entries that are not zero. Below 1, the matrices are sparse.
        seed: The seed from which the program is drawn.
        gap_radius, name: As in `Game`.

    Returns:
        A named tuple `(game, x, y)` of the `Lagrangian` and its saddle point.
    """
    n, rank = count("variables", variables), count("rank", rank, 0)
    k, m = count("inequalities", inequalities, 0), count("equalities", equalities, 0)
    if positive("density", density) > 1:
        raise ValueError(f"density must be at most 1, got {density}")
    rng, m = np.random.default_rng(count("seed", seed, 0)), k + m
    entries = density * n * (m + rank + n * (rank > 0))
    fits_in_memory(f"a program with {n:,} variables", 6 * entries + 20 * (n + m))
    a, root = _gaussian(rng, m, n, density), _gaussian(rng, rank, n, density)

    tight = np.append(rng.permutation(k) < min(math.ceil(k / 2), n), np.ones(m - k, bool))
    support = rng.permutation(n) < tight.sum() + rank // 2
    x, y = rng.uniform(0.5, 1.5, n) * support, rng.uniform(0.5, 1.5, m) * tight
    y[k:] *= rng.choice([-1, 1], m - k)
    b = a @ x + rng.uniform(0.5, 1.5, m) * ~tight
    c = rng.uniform(0.5, 1.5, n) * ~support - root.T @ (root @ x) - a.T @ y
    p = root.T @ root if rank else None
    game = Lagrangian(
        c, P=p, A_ub=a[:k], b_ub=b[:k], A_eq=a[k:], b_eq=b[k:], gap_radius=gap_radius, name=name
    )
    return Planted(game, x, y if m else np.zeros(1))


def _gaussian(rng: np.random.Generator, rows: int, columns: int, density: float) -> Any:
    """A random matrix whose rows have a length of about 1."""
    scale = 1 / math.sqrt(columns * density)
    if density == 1:
        return scale * rng.standard_normal((rows, columns))
    from scipy import sparse

    draw: Any = rng.standard_normal
    shape = rows, columns
    return scale * sparse.random_array(shape, density=density, rng=rng, data_sampler=draw).tocsr()


def quadratic(size: int = 5, seed: int = 0, gap_radius: float | None = None) -> QuadraticGame:
    """A random quadratic game without constraints, curved in only some directions.

    Args:
        size: The number of coordinates of each player.
        seed: The seed from which the game is drawn.
        gap_radius: As in `Game`.
    """
    size, rng = count("size", size), np.random.default_rng(count("seed", seed, 0))
    fits_in_memory(f"a quadratic game of size {size:,}", 20 * size**2)
    a = np.linalg.qr(rng.standard_normal((size, size)))[0] * rng.uniform(0.7, 1, size)
    p, q = (root.T @ root / 4 for root in (_gaussian(rng, size // 2, size, 1) for _ in "xy"))
    x, y = rng.uniform(0.5, 1.5, (2, size)) * rng.choice([-1, 1], (2, size))
    b, c = -p @ x - a @ y, a.T @ x - q @ y
    name = f"quadratic {size}, seed {seed}"
    return QuadraticGame(a, P=p, Q=q, b=b, c=c, gap_radius=gap_radius, name=name)


def linear_program(
    variables: int = 10,
    inequalities: int = 6,
    equalities: int = 2,
    seed: int = 0,
    gap_radius: float | None = None,
) -> Lagrangian:
    """The Lagrangian of a random linear program.

    Args:
        variables, inequalities, equalities, seed, gap_radius: As in `planted_program`.
    """
    name = f"linear-program {variables}×({inequalities}+{equalities}), seed {seed}"
    return planted_program(
        variables, inequalities, equalities, seed=seed, gap_radius=gap_radius, name=name
    ).game


def quadratic_program(
    variables: int = 10,
    inequalities: int = 6,
    equalities: int = 2,
    seed: int = 0,
    gap_radius: float | None = None,
) -> Lagrangian:
    """The Lagrangian of a random convex quadratic program, whose P is singular.

    Args:
        variables, inequalities, equalities, seed, gap_radius: As in `planted_program`. The rank of
            P is half the number of variables, rounded up.
    """
    name = f"quadratic-program {variables}×({inequalities}+{equalities}), seed {seed}"
    rank = math.ceil(count("variables", variables) / 2)
    return planted_program(
        variables, inequalities, equalities, rank=rank, seed=seed, gap_radius=gap_radius, name=name
    ).game


def ouyang_xu(size: int = 100) -> QuadraticGame:
    """Ouyang and Xu's lower-bound instance: first-order methods are slow on it by design.

    F = ½xᵀHx − hᵀx − yᵀ(Ax − b), with H = 2AᵀA, on the box of half-width 2·size for each player.
    The saddle point is x = (1, …, size) and y = −½ everywhere.

    Args:
        size: The number of coordinates of each player, which is at least 2.
    """
    from scipy import sparse

    n = count("size", size, 2)
    fits_in_memory(f"a game of size {n:,}", 50 * n)
    a = (sparse.eye_array(n) - sparse.eye_array(n, k=-1)).tocsr()[::-1] / 4
    h, b, box = np.arange(n) // (n - 1) / 4, np.full(n, 1 / 4), Bounds(-2 * n, 2 * n)
    return QuadraticGame(
        -a.T, P=2 * a.T @ a, b=-h, c=-b, x_domain=box, y_domain=box, name=f"ouyang-xu {n}"
    )
