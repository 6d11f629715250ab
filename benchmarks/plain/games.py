"""Projections, gradients and feedback in plain NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from saddlegym import envs

from . import trees

Array = np.ndarray
# (x, y) ↦ each player's loss gradient, and F.
Oracle = Callable[[Array, Array], tuple[Array, Array, Any]]


def projection(domain: Any) -> Callable[[Array], Array]:
    if domain.unconstrained:
        return lambda v: v
    if domain.is_treeplex:
        return trees.projection(domain)
    if isinstance(domain, envs.Bounds):
        return lambda v: np.minimum(np.maximum(v, domain.low), domain.high)
    if isinstance(domain, envs.Ball):
        return lambda v: v / np.maximum(np.sqrt(np.vecdot(v, v)) / domain.radius, 1)[..., None]
    counts = np.arange(1, domain.n + 1)

    def onto_simplex(v: Array) -> Array:
        shifts = (np.sort(v)[..., ::-1].cumsum(-1) - domain.total) / counts
        return np.maximum(v - shifts.max(-1, keepdims=True), 0)

    def onto_capped(v: Array) -> Array:
        knots = np.concatenate([v, v - domain.cap], -1)
        order = np.argsort(-knots)
        knots, free = np.take_along_axis(knots, order, -1), np.where(order < domain.n, 1, -1)
        free = free.cumsum(-1)[..., :-1]
        mass = (free * -np.diff(knots)).cumsum(-1)
        k = (mass >= domain.total).argmax(-1, keepdims=True)
        knot, mass, free = (np.take_along_axis(a, k, -1) for a in (knots[..., 1:], mass, free))
        return (v - knot - (mass - domain.total) / free).clip(0, domain.cap)

    return onto_simplex if isinstance(domain, envs.Simplex) else onto_capped


def oracle(game: Any) -> Oracle:
    if isinstance(game, envs.CustomGame) and game.jit:  # Its functions take matrices too.
        return lambda x, y: (game.dF_dx(x, y), -game.dF_dy(x, y), 0.0)
    if isinstance(game, envs.CustomGame):
        return lambda x, y: (_rows(game.dF_dx, x, y), -_rows(game.dF_dy, x, y), 0.0)
    if isinstance(game, envs.DRORegression):
        return _dro(game)
    game = getattr(game, "quadratic", game)
    a, transpose = game.A, game.A.T

    def quadratic(x: Array, y: Array) -> tuple[Array, Array, Any]:
        gx, gy = (a @ y.T).T, -(transpose @ x.T).T
        value = np.vecdot(x, gx)
        for u, g, hessian, linear, sign in (x, gx, game.P, game.b, 1), (y, gy, game.Q, game.c, -1):
            if hessian is not None:
                curved = hessian * u if hessian.ndim == 1 else (hessian @ u.T).T
                g += curved
                value = value + sign / 2 * np.vecdot(u, curved)
            if linear is not None:
                g += linear
                value = value + sign * (u @ linear)
        return gx, gy, value

    return quadratic


def stacked(matrices: Array, std: float, random: np.random.Generator) -> Oracle:
    """Noisy gradients, where each seed has a matrix game of its own."""

    def noisy(x: Array, y: Array) -> tuple[Array, Array, Any]:
        gx, gy = (matrices @ y[..., None])[..., 0], -(x[..., None, :] @ matrices)[..., 0, :]
        noise = (random.normal(0, std, g.shape) for g in (gx, gy))
        return gx + next(noise), gy + next(noise), np.vecdot(x, gx)

    return noisy


def _rows(function: Callable[[Array, Array], Array], x: Array, y: Array) -> Array:
    return function(x, y) if x.ndim == 1 else np.array(list(map(function, x, y)))


def _losses(game: Any, predictions: Array, target: Array) -> tuple[Array, Any]:
    """Each row's loss, and its slope in the prediction."""
    if isinstance(game, envs.HuberRegression):
        return predictions - target, 1.0
    if game.loss == "squared":
        residuals = predictions - target
        return residuals**2, 2 * residuals
    odds = np.exp(-predictions * target)
    return np.log1p(odds), -target * odds / (1 + odds)


def _dro(game: Any) -> Oracle:
    design, (_, target, group, share, stiffness, center, *_) = game.design(), game.terms
    members = None if game.groups is None else np.eye(game.y_domain.n)[group]

    def dro(x: Array, y: Array) -> tuple[Array, Array, Any]:
        losses, slopes = _losses(game, x @ design.T, target)
        weights = share * y if members is None else (share * y) @ members.T
        gy = -share * (losses if members is None else losses @ members)
        if stiffness:
            gy += stiffness * (y - center)
        return (weights * slopes) @ design, gy, np.vecdot(weights, losses)

    return dro


def feedback(game: Any, model: Any, random: np.random.Generator) -> Oracle:
    """The oracle as the players see it."""
    tree = isinstance(game, envs.TreeGame)
    if isinstance(model, envs.SampledActions):
        return (_sampled_plans if tree else _sampled_actions)(game, random)
    if isinstance(model, envs.Bandit):
        return (_one_hand if tree else _bandit)(game, random)
    if isinstance(model, envs.Minibatch):
        return _minibatch(game, model.size, random)
    exact = oracle(game)

    def distort(g: Array) -> Array:
        if isinstance(model, envs.MultiplicativeNoise):
            return g * random.normal(1, model.scale, g.shape)
        if isinstance(model, envs.StudentTNoise):
            return g + model.std * random.standard_t(model.df, g.shape)
        return random.normal(0, model.std, g.shape) + g

    def noisy(x: Array, y: Array) -> tuple[Array, Array, Any]:
        gx, gy, value = exact(x, y)
        return distort(gx), distort(gy), value

    return exact if isinstance(model, envs.Exact) else noisy


def draw(weights: Array, random: np.random.Generator) -> Array:
    return (weights.cumsum(-1) > random.random((*weights.shape[:-1], 1))).argmax(-1)


def _sampled_actions(game: Any, random: np.random.Generator) -> Oracle:
    columns, rows = game.A.T.copy(), -game.A

    def sampled(x: Array, y: Array) -> tuple[Array, Array, Any]:
        gx = columns[draw(y, random)]
        return gx, rows[draw(x, random)], np.vecdot(x, gx)

    return sampled


def _sampled_plans(game: Any, random: np.random.Generator) -> Oracle:
    """Chance is not sampled, since a sparse product is quicker than a walk in Python."""
    exact, (left, right) = oracle(game), game.domains
    return lambda x, y: exact(trees.pure_plan(left, x, random), trees.pure_plan(right, y, random))


def one_hot(drawn: Array, n: int) -> Array:
    return (np.arange(n) == drawn[..., None]) * 1.0


def _bandit(game: Any, random: np.random.Generator) -> Oracle:
    def drawn(x: Array, y: Array) -> tuple[Array, Array, Any]:
        row, column = draw(x, random), draw(y, random)
        return one_hot(row, x.shape[-1]), one_hot(column, y.shape[-1]), game.A[row, column]

    return drawn


def _one_hand(game: Any, random: np.random.Generator) -> Oracle:
    """It draws among all the leaves, which suits a small tree."""
    nodes = game.tree.nodes
    fields = nodes.x_sequence, nodes.y_sequence, nodes.reach, -nodes.payoff
    rows, columns, reach, losses = (field[nodes.mover == trees.LEAF] for field in fields)

    def drawn(x: Array, y: Array) -> tuple[Array, Array, Any]:
        leaf = draw(reach * x[..., rows] * y[..., columns], random)
        return one_hot(rows[leaf], x.shape[-1]), one_hot(columns[leaf], y.shape[-1]), losses[leaf]

    return drawn


def _minibatch(game: Any, size: int, random: np.random.Generator) -> Oracle:
    design, (_, target, group, share, stiffness, center, *_) = game.design(), game.terms
    share = share * len(design) / size

    def sampled(x: Array, y: Array) -> tuple[Array, Array, Any]:
        picked = random.integers(len(design), size=(*x.shape[:-1], size))
        rows, groups = design[picked], group[picked]
        losses, slopes = _losses(game, np.vecdot(rows, x[..., None, :]), target[picked])
        where = groups if x.ndim == 1 else (np.arange(len(x))[:, None], groups)
        weights, gy = share[groups] * y[where], stiffness * (y - center)
        np.subtract.at(gy, where, share[groups] * losses)
        return ((weights * slopes)[..., None, :] @ rows)[..., 0, :], gy, np.vecdot(weights, losses)

    return sampled


def least_loss(domain: Any, g: Array) -> Array:
    return trees.least_loss(domain, g) if domain.is_treeplex else g.min(-1)


def stepper(game: Any, model: Any, metrics: Any) -> Callable[[Array, Array], Any]:
    """What `env.step` does: project, answer, and measure. Only a bilinear game has the gap."""
    (left, right), lipschitz = game.domains, game.lipschitz
    project_x, project_y, move_x, move_y = map(projection, 2 * game.domains)
    answer = feedback(game, model, np.random.default_rng(0))
    exact = None if model.needs_oracle else oracle(game)
    solution = game.solve() if "solution_distance" in metrics else None

    def step(x: Array, y: Array) -> Any:
        x, y = project_x(x), project_y(y)
        shown = answer(x, y)
        gx, gy, value = exact(x, y) if exact else shown  # Noise does not change the cost.
        dx, dy = x - move_x(x - gx / lipschitz), y - move_y(y - gy / lipschitz)
        info = [lipschitz * np.sqrt(np.vecdot(dx, dx) + np.vecdot(dy, dy))]
        if "gap" in metrics:
            low, high = least_loss(left, gx), -least_loss(right, gy)
            info.append(high - low)
        if solution:
            dx, dy, best = x - solution.x, y - solution.y, solution.payoffs[1]
            info += [value - low, high - value, high - best, best - low]
            info.append(np.sqrt(np.vecdot(dx, dx) + np.vecdot(dy, dy)))
        return *shown, info

    return step
