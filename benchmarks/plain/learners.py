"""Each family of learners in plain NumPy, as a generator that yields points and is sent feedback.

They take their step sizes from the real learners, tabulated before the clock starts.
"""

import copy
from collections.abc import Generator
from functools import partial
from typing import Any

import numpy as np
from own_rules import Restarted
from saddlegym import learners

from . import trees
from .games import Array, draw, one_hot, projection

Player = Generator[Array, tuple[Array, Any], None]
OwnRule = learners.jit(Restarted)


def rate_table(learner: Any, briefing: Any) -> list[tuple[float, int]]:
    """Each step's size, and its number."""
    learner = copy.deepcopy(learner)
    learner.reset(briefing)
    eta, steps = getattr(learner, "eta", None) or 0.01, briefing.horizon + 1
    sizes = eta.tabulate(0, steps) if callable(eta) else np.full(steps, eta)
    return list(zip(sizes.tolist(), range(steps), strict=True))


def player(learner: Any, briefing: Any, table: list[tuple[float, int]], start: Array) -> Player:
    if isinstance(learner, learners.Alternating):
        return _alternating(player(learner.learner, briefing, table, start), briefing)
    if isinstance(learner, learners.CFR):
        rule = _cfr(start, table, briefing.domain, learner.variant)
        return _alternating(rule, briefing) if learner.alternating else rule
    rules = TREE_RULES if briefing.domain.is_treeplex else RULES
    return rules[type(learner)](start, projection(briefing.domain), table, briefing)


def _alternating(rule: Player, briefing: Any) -> Player:
    point = next(rule)
    if briefing.agent == "dual_0":
        yield point
    while True:
        point = rule.send((yield point))
        yield point


def _gradient(
    start: Array, project: Any, table: Any, briefing: Any, form: str, pull: str = ""
) -> Player:
    u = p = start
    tau = briefing.lipschitz / 100
    for eta, t in table:
        w, _ = yield p
        w = w + tau * (p - start) if pull == "perturbed" else w
        p = project((u + (start - u) / (t + 2) if pull == "anchored" else u) - eta * w)
        if form != "extragradient" or t & 1:
            u = p
        if form == "optimistic":
            p = project((u + (start - u) / (t + 3) if pull == "anchored" else u) - eta * w)


def _resetting(start: Array, project: Any, table: Any, briefing: Any) -> Player:
    u = anchor = start
    mu = briefing.lipschitz / 4
    for eta, t in table:
        g, _ = yield u
        u = project(u - eta * (g + mu * (u - anchor)))
        anchor = anchor if t % 1000 else u


def _rain(start: Array, project: Any, table: Any, briefing: Any) -> Player:
    u = p = anchor = start
    tau = briefing.lipschitz / 100
    for eta, t in table:
        g, _ = yield p
        p = project(u - eta * (g + tau * (p - anchor)))
        if t & 1:
            anchor, u = anchor + (u - anchor) / t, p


def _multiplicative(
    start: Array, project: Any, table: Any, briefing: Any, optimism: bool = False, alpha: float = 0
) -> Player:
    x, last = start, 0.0
    for eta, _ in table:
        g, _ = yield x
        x, last = x * np.exp(-eta * (2 * g - last if optimism else g)), g
        x = (x * start ** (eta * alpha)) ** (1 / (1 + eta * alpha)) if alpha else x
        x /= x.sum(-1, keepdims=True)


def _anchored_weights(
    start: Array, project: Any, table: Any, briefing: Any, mutation: bool
) -> Player:
    x = anchor = start
    mu = briefing.lipschitz / (4 * start.shape[-1])
    for eta, t in table:
        g, _ = yield x
        x = x * np.exp(-eta * (g + mu * (1 - anchor / x if mutation else np.log(x / anchor))))
        x /= x.sum(-1, keepdims=True)
        anchor = anchor if t % 1000 else x


def _exp3(start: Array, project: Any, table: Any, briefing: Any, entropy: float = 0) -> Player:
    x, random, n = start, np.random.default_rng(0), start.shape[-1]
    for eta, t in table:
        vertex = None if briefing.bandit else one_hot(draw(x, random), n)
        shown, reward = yield x if vertex is None else vertex
        losses = (briefing.reward_range[1] - reward)[..., None] / (x + eta)
        g = losses * (shown if vertex is None else vertex)
        x = x * np.exp(-eta * (g + entropy * np.log(x) if entropy else g))
        x /= x.sum(-1, keepdims=True)
        x = np.maximum(x, 1 / (n * (t + 2) ** 2)) if entropy else x


def _tree_weights(start: Array, project: Any, table: Any, briefing: Any) -> Player:
    """Exp3-IX under bandit feedback, and otherwise MMD."""
    x, domain = start, briefing.domain
    logits = magnet = np.log(domain.policy(start))
    for eta, _ in table:
        g, reward = yield x
        if briefing.bandit:
            g = g * ((briefing.reward_range[1] - reward) / (np.vecdot(g, x) + eta))[..., None]
        else:
            g = g + 0.1 * (logits - magnet)
        logits = trees.log_policy(domain, logits - eta * g)
        x = trees.point(domain, np.exp(logits))


def _cfr(start: Array, table: Any, domain: Any, variant: str) -> Player:
    x, policy, regrets, total = start, domain.policy(start), 0.0, 0.0
    for _, t in table:
        g, _ = yield x
        total += x if variant == "vanilla" else (t + 1) ** (1 if variant == "plus" else 2) * x
        regrets += (regret := trees.regrets(domain, policy, g))
        if variant == "discounted":
            regrets *= np.where(regrets > 0, 1 / (1 + (t + 1) ** -1.5), 0.5)
        elif variant != "vanilla":
            regrets = np.maximum(regrets, 0)
        weights = regrets + regret if variant == "predictive" else regrets
        x = trees.point(domain, policy := trees.normalised(domain, np.maximum(weights, 1e-100)))


def _adam(start: Array, project: Any, table: Any, briefing: Any) -> Player:
    u, squares, last = start, 0.0, 0.0
    for eta, t in table:
        g, _ = yield u
        g = g - g.mean(-1, keepdims=True)
        squares = 0.999 * squares + 0.001 * g * g
        d = g / (np.sqrt(squares / (1 - 0.999 ** (t + 1))) + 1e-8)
        u, last = project(u - eta * (2 * d - last)), d


def _opponent(start: Array, project: Any, table: Any, briefing: Any, responds: bool) -> Player:
    x = start
    for _ in table:
        g, _ = yield x
        x = one_hot(g.argmin(-1), x.shape[-1]) if responds else x


def _own_rule(start: Array, project: Any, table: Any, briefing: Any) -> Player:
    u, velocity, squares = start, 0 * start, 1.0
    for _ in table:
        g, _ = yield u
        squares = squares + np.vecdot(g, g)
        kept = 0.5 * (np.vecdot(g, velocity) <= 0)
        velocity = kept[..., None] * velocity - (0.1 / np.sqrt(squares))[..., None] * g
        u = project(u + velocity)


def _regret_matching(start: Array, project: Any, table: Any, briefing: Any) -> Player:
    x, regrets = start, 0.0
    for _ in table:
        g, _ = yield x
        regrets = np.maximum(regrets + np.vecdot(g, x)[..., None] - g, 1e-100)
        x = regrets / regrets.sum(-1, keepdims=True)


def _trailing_anchor(start: Array, project: Any, table: Any, briefing: Any) -> Player:
    def dot(a: Array, b: Array) -> Array:
        return np.vecdot(a, b)[..., None]

    u = z = a0 = a1 = a2 = start
    mean, last, noise, t = 0.0, 0.0, 0.0, 20.0
    drifts = [np.full_like(start, 1e-9)] * 4
    for _ in table:
        g, _ = yield u
        r = g / briefing.lipschitz + 0.4 * (z - u)
        ahead, last, lag = 2 * r - last, r, a1 - a0
        mean, noise = mean + 0.7 / t * (r - mean), noise + 1.6 / t * (dot(r, r) - noise)
        signal = t / noise * dot(mean, mean)
        gain = np.minimum(1 + 0.75 * signal, t / 15)
        z, scale = z - 3 * gain / t * ahead, 0.6 / t * gain**0.75
        for j, v in enumerate(drifts):
            v = drifts[j] = v + 1.6 / t * (dot(lag, v) / np.sqrt(dot(v, v)) * lag - v)
            squared = dot(v, v)
            lag = lag - dot(lag, v) / squared * v
            step = np.minimum(scale * (t / noise * np.sqrt(squared)) ** 0.55, 1)
            z = z - step * dot(ahead, v) / squared * v
        d0, d1, d2 = (u - a0) / t, 3 / t * (u - a1), 8 / t * np.cbrt(gain) * (u - a2)
        a0, a1, a2, z = a0 + d0, a1 + d1, a2 + d2, z - 2 * d0 - d1 - 0.75 * d2
        u, t = project(z), t + 1 / np.sqrt(1 + signal / 4)


RULES = {
    learners.GDA: partial(_gradient, form="plain"),
    learners.Halpern: partial(_gradient, form="plain", pull="anchored"),
    learners.EG: partial(_gradient, form="extragradient"),
    learners.DSEG: partial(_gradient, form="extragradient"),
    learners.FEG: partial(_gradient, form="extragradient", pull="anchored"),
    learners.PSEG: partial(_gradient, form="extragradient", pull="perturbed"),
    learners.OGDA: partial(_gradient, form="optimistic"),
    learners.GOMA: partial(_gradient, form="optimistic", pull="anchored"),
    learners.AnchoredPopov: partial(_gradient, form="optimistic", pull="anchored"),
    learners.PSOGDA: partial(_gradient, form="optimistic", pull="perturbed"),
    learners.APGA: _resetting,
    learners.GABP: _resetting,
    learners.RAIN: _rain,
    learners.MWU: _multiplicative,
    learners.OMWU: partial(_multiplicative, optimism=True),
    learners.MMD: partial(_multiplicative, alpha=0.1),
    learners.M2WU: partial(_anchored_weights, mutation=True),
    learners.APMD: partial(_anchored_weights, mutation=False),
    learners.Exp3: _exp3,
    learners.Exp3IX: _exp3,
    learners.RegularizedExp3: partial(_exp3, entropy=0.1),
    learners.OptimisticAdam: _adam,
    learners.RegretMatching: _regret_matching,
    learners.TrailingAnchor: _trailing_anchor,
    learners.Fixed: partial(_opponent, responds=False),
    learners.BestResponder: partial(_opponent, responds=True),
    OwnRule: _own_rule,
}
TREE_RULES = RULES | {learners.MMD: _tree_weights, learners.Exp3IX: _tree_weights}
