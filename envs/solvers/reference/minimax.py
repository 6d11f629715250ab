"""A quadratic game with constraints, as a convex program for CVXPY, HiGHS or Clarabel."""

import importlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Array
from ...domains.conic import SHORT_STEPS, solve_program
from .system import System

# The tightest that HiGHS allows, and those of the test that its answers must pass.
HIGHS_TOLERANCES = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


class NoSaddlePointError(ValueError):
    """The game has no saddle point, because `player`, "x" or "y", can gain without limit."""

    player: str

    @classmethod
    def of(cls, name: str, player: str) -> "NoSaddlePointError":
        way = "lower" if player == "x" else "raise"
        error = cls(f"{name} has no saddle point: {player} can {way} F without limit")
        error.player = player
        return error


def minimax(system: System, name: str, tolerance: float) -> Array:
    """Minimise over x and the dual of y's problem, whose multipliers are y."""
    import cvxpy as cp

    (x_domain, y_domain), (b, c) = system.domains, system.split(system.offset)
    n = x_domain.n
    p, minus_a_t, q = system.matrix[:n, :n], system.matrix[n:, :n], system.matrix[n:, n:]
    x, (normal, value) = cp.Variable(n), y_domain.support()
    objective, balance = b @ x + value, -(minus_a_t @ x) - c - normal
    if abs(p).max():
        objective += cp.quad_form(x, p, assume_PSD=True) / 2
    if abs(q).max():
        w = cp.Variable(y_domain.n)
        objective, balance = objective + cp.quad_form(w, q, assume_PSD=True) / 2, balance - q @ w
    balanced: Any = balance == 0
    problem = cp.Problem(cp.Minimize(objective), [balanced, *x_domain.constraints(x)])
    try:
        solve_program(problem, name, tolerance, **({} if system.has_faces else SHORT_STEPS))
    except RuntimeError:
        if problem.status == cp.UNBOUNDED and not x_domain.bounded:
            raise NoSaddlePointError.of(name, "x") from None
        if problem.status == cp.INFEASIBLE and not y_domain.bounded:
            raise NoSaddlePointError.of(name, "y") from None
        raise
    return np.append(np.asarray(x.value), balanced.dual_value)


def is_program(system: System) -> bool:
    """Whether the game is a Lagrangian: over a box, linear in a y that is non-negative or free."""
    x_domain, y_domain = system.domains
    low, high = y_domain.box
    cone = ((low == 0) | (low == -np.inf)) & (high == np.inf)
    return bool(system.is_box and cone.all() and not system.matrix.diagonal()[x_domain.n :].any())


def program(system: System) -> Array:
    """HiGHS or Clarabel solves such a game sooner than CVXPY could translate it."""
    (x_domain, y_domain), (cost, right) = system.domains, system.split(system.offset)
    n, signed = x_domain.n, y_domain.box[0] == 0
    rows, hessian = -system.matrix[n:, :n], system.matrix[:n, :n]
    constraints = rows[signed], right[signed], rows[~signed], right[~signed]
    solve = partial(_quadratic, hessian) if hessian.diagonal().any() else _linear
    y = np.empty(y_domain.n)
    x, y[signed], y[~signed] = solve(cost, *constraints, np.transpose(x_domain.box))
    return np.concatenate([x, y])


def _linear(*arguments: Any) -> Sequence[Array]:
    """From the arguments of `linprog`: x, and the multipliers of inequalities and of equalities."""
    from scipy import optimize

    result = optimize.linprog(*arguments, options=HIGHS_TOLERANCES)
    if not result.success:
        raise RuntimeError(result.message)
    return result.x, -result.ineqlin.marginals, -result.eqlin.marginals


def _quadratic(
    hessian: Any, cost: Array, a_ub: Any, b_ub: Array, a_eq: Any, b_eq: Array, bounds: Array
) -> Sequence[Array]:
    """The same, with a Hessian. Clarabel takes each finite bound as one more inequality."""
    from scipy import sparse

    clarabel: Any = importlib.import_module("clarabel")
    limits = np.append(-bounds[:, 0], bounds[:, 1])
    (sides,), n = np.nonzero(np.isfinite(limits)), len(cost)
    walls = np.where(sides < n, -1.0, 1.0), sides % n, np.arange(len(sides) + 1)
    blocks = *map(sparse.csr_array, (a_eq, a_ub)), sparse.csr_array(walls, (len(sides), n))
    right = np.concatenate([b_eq, b_ub, limits[sides]])
    cones = [clarabel.ZeroConeT(len(b_eq)), clarabel.NonnegativeConeT(len(right) - len(b_eq))]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    upper, rows = sparse.triu(hessian, format="csc"), sparse.vstack(blocks).tocsc()
    result = clarabel.DefaultSolver(upper, cost, rows, right, cones, settings).solve()
    if result.status != clarabel.SolverStatus.Solved:
        raise RuntimeError(f"Clarabel ended with status {result.status}")
    y_eq, y_ub, _ = np.split(np.array(result.z), np.cumsum([len(b_eq), len(b_ub)]))
    return np.array(result.x), y_ub, y_eq
