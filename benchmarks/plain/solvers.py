"""Gaps and solutions by the peers that a user would reach for: NumPy, SciPy and CVXPY."""

from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np
from saddlegym import envs
from scipy import optimize, sparse

from .games import Array, least_loss, oracle


def gap(game: Any) -> Callable[[Array, Array], float]:
    exact = oracle(game)
    if isinstance(game, envs.DRORegression):
        return _dro_gap(game)
    inner = getattr(game, "quadratic", game)
    x_gain, y_gain = map(_gain, (inner.P, inner.Q), game.domains, game.gap_region)

    def total(x: Array, y: Array) -> float:
        gx, gy, _ = exact(x, y)
        return x_gain(x, gx) + y_gain(y, gy)

    return total


def _gain(hessian: Any, domain: Any, region: Any) -> Callable[[Array, Array], float]:
    if hessian is None and isinstance(domain, envs.Simplex):
        return lambda u, g: u @ g - domain.total * g.min()
    if hessian is None and domain.is_treeplex:
        return lambda u, g: u @ g - least_loss(domain, g)
    if hessian is None and isinstance(domain, envs.Ball):
        return lambda u, g: u @ g + domain.radius * np.linalg.norm(g)
    if hessian is not None and hessian.ndim == 1 and isinstance(domain, envs.Bounds) and not region:

        def clipped(u: Array, g: Array) -> float:
            move = (u - g / hessian).clip(domain.low, domain.high) - u
            return -move @ (g + hessian * move / 2)

        return clipped
    v, slope = cp.Variable(domain.n), cp.Parameter(domain.n)
    if hessian is None or hessian.ndim == 1:
        hessian = sparse.diags_array(np.zeros(domain.n) if hessian is None else hessian)
    ball = [cp.norm(v - region.center) <= region.radius] if region else []
    loss = slope @ v + cp.quad_form(v, hessian, assume_PSD=True) / 2
    problem = cp.Problem(cp.Minimize(loss), domain.constraints(v) + ball)

    def solved(u: Array, g: Array) -> float:
        slope.value = g - hessian @ u
        return u @ (g + slope.value) / 2 - problem.solve(cp.CLARABEL, ignore_dpp=domain.n > 300)

    return solved


def _dro_gap(game: Any) -> Callable[[Array, Array], float]:
    """By weighted least squares or L-BFGS, which ignore the ball, and one pass over the losses."""
    exact, design, terms = oracle(game), game.design(), game.terms

    def total(x: Array, y: Array) -> float:
        _, gy, value = exact(x, y)
        if game.loss == "squared":
            weighted = design.T * (terms.share * y)[terms.group]
            best = exact(np.linalg.lstsq(weighted @ design, weighted @ terms.target)[0], y)[2]
        else:
            options = {"jac": True, "method": "L-BFGS-B", "tol": 1e-12}
            best = optimize.minimize(lambda w: exact(w, y)[::-2], x, **options).fun
        return value - best + gy @ y - np.sort(gy)[0]

    return total


def solve(game: Any) -> object:
    if isinstance(game, envs.MatrixGame):
        n, m = game.A.shape
        a_ub = sparse.hstack([sparse.csr_array(game.A.T), -np.ones((m, 1))])
        a_eq, bounds = [[1] * n + [0]], [(0, None)] * n + [(None, None)]
        return optimize.linprog([0] * n + [1], a_ub, np.zeros(m), a_eq, [1], bounds)
    if isinstance(game, envs.TreeGame):
        own, other = (domain.flows for domain in game.domains)
        n, k = own.shape[1], other.shape[0]
        a_ub = sparse.hstack([game.A.T, -other.T])
        a_eq = sparse.hstack([own, sparse.csr_array((own.shape[0], k))])
        limits = a_ub, np.zeros(a_ub.shape[0]), a_eq, np.eye(1, own.shape[0])[0]
        bounds = [(0, None)] * n + [(None, None)] * k
        return optimize.linprog(np.eye(1, n + k, n)[0], *limits, bounds)
    if isinstance(game, envs.QuadraticGame) and game.x_domain.unconstrained:
        system = np.block([[game.P, game.A], [-game.A.T, game.Q]])
        return np.linalg.lstsq(system, -np.concatenate([game.b, game.c]))
    if isinstance(game, envs.Lagrangian) and game.P is None:
        return optimize.linprog(game.c, game.A_ub, game.b_ub, game.A_eq, game.b_eq)
    x = cp.Variable(game.x_domain.n)
    if isinstance(game, envs.Lagrangian):
        cost = game.c @ x + cp.quad_form(x, game.P, assume_PSD=True) / 2
        limits = [x >= 0, game.A_ub @ x <= game.b_ub, game.A_eq @ x == game.b_eq]
        return cp.Problem(cp.Minimize(cost), limits).solve(cp.CLARABEL)
    return cp.Problem(cp.Minimize(_robust_loss(game, game.design() @ x))).solve(cp.CLARABEL)


def _robust_loss(game: Any, predictions: Any) -> Any:
    target, group = game.terms.target, game.terms.group
    if isinstance(game, envs.HuberRegression):
        return cp.mean(cp.huber(predictions - target, game.delta))
    squared = game.loss == "squared"
    losses = (
        (predictions - target) ** 2 if squared else cp.logistic(-cp.multiply(target, predictions))
    )
    level = cp.Variable()
    if game.alpha:
        return level + cp.mean(cp.pos(losses - level)) / game.alpha
    if game.penalty:
        return level + cp.mean(cp.pos(losses - level + game.penalty) ** 2) / (2 * game.penalty)
    return cp.maximum(*(cp.mean(losses[group == g]) for g in np.unique(group)))
