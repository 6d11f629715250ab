"""Game trees in plain NumPy: each pass takes all the information sets of one depth at once."""

import functools
from typing import Any

import numpy as np
from saddlegym.envs.games.trees.tree import CHANCE, LEAF

Array = np.ndarray


class Level:
    """The information sets of one depth. `own` is the slice of their sequences."""

    def __init__(self, domain: Any, sets: Array) -> None:
        self.own = slice(domain.starts[sets[0]], domain.starts[sets[-1] + 1])
        self.offsets, self.sizes = domain.starts[sets] - self.own.start, domain.sizes[sets]
        self.parents, self.order = domain.parents[sets], domain.parents[sets].argsort()
        self.distinct, self.runs = np.unique(self.parents[self.order], return_index=True)

    def reduce(self, values: Array, operation: Any = np.add) -> Array:
        return operation.reduceat(values, self.offsets, -1)

    def spread(self, values: Array) -> Array:
        return values.repeat(self.sizes, -1)

    def pass_up(self, values: Array, into: Array) -> None:
        into[..., self.distinct] += np.add.reduceat(values[..., self.order], self.runs, -1)


@functools.cache
def levels(domain: Any) -> list[Level]:
    depths = np.zeros(domain.n, int)
    for parent, first, size in zip(domain.parents, domain.starts, domain.sizes, strict=False):
        depths[first : first + size] = depths[parent] + 1
    depths = depths[domain.starts[:-1]]
    return [Level(domain, np.flatnonzero(depths == depth)) for depth in np.unique(depths)]


def point(domain: Any, policy: Array) -> Array:
    x = policy.copy()
    for level in levels(domain):
        x[..., level.own] *= level.spread(x[..., level.parents])
    return x


def normalised(domain: Any, weights: Array) -> Array:
    """Positive weights as a policy."""
    totals = np.add.reduceat(weights, np.append(0, domain.starts[:-1]), -1)
    return weights / totals.repeat(np.append(1, domain.sizes), -1)


def regrets(domain: Any, policy: Array, g: Array) -> Array:
    g = g.copy()
    for level in reversed(levels(domain)):
        losses = level.reduce(policy[..., level.own] * g[..., level.own])
        g[..., level.own] = level.spread(losses) - g[..., level.own]
        level.pass_up(losses, g)
    return g


def least_loss(domain: Any, g: Array) -> Array:
    g = g.copy()
    for level in reversed(levels(domain)):
        level.pass_up(level.reduce(g[..., level.own], np.minimum), g)
    return g[..., 0]


def log_policy(domain: Any, logits: Array) -> Array:
    """The softmax of the dilated entropy. It overwrites the logits."""
    for level in reversed(levels(domain)):
        shifts = np.log(level.reduce(np.exp(logits[..., level.own])))
        logits[..., level.own] -= level.spread(shifts)
        level.pass_up(shifts, logits)
    logits[..., 0] = 0
    return logits


def pure_plan(domain: Any, x: Array, random: np.random.Generator) -> Array:
    plan = np.ones_like(x)
    for level in levels(domain):
        scores = x[..., level.own] / random.standard_exponential(x[..., level.own].shape)
        best = scores == level.spread(level.reduce(scores, np.maximum))
        plan[..., level.own] = best * level.spread(plan[..., level.parents])
    return plan


def projection(domain: Any) -> Any:
    """Michelot's pivoting on a tree, from the face on which the last call ended."""
    active = np.ones(domain.n, bool)

    def project(v: Array) -> Array:
        nonlocal active
        for _ in range(50):
            a, b, x, prices = np.ones_like(v), -v, np.ones_like(v), []
            for level in reversed(levels(domain)):
                own = b[..., level.own]
                cheapest = own == level.spread(level.reduce(own, np.minimum))
                give = (active[..., level.own] | cheapest) / a[..., level.own]
                alpha = 1 / level.reduce(give)
                prices.append((level, alpha, beta := alpha * level.reduce(give * own)))
                level.pass_up(alpha, a)
                level.pass_up(beta, b)
            for level, alpha, beta in reversed(prices):
                price = level.spread(alpha * x[..., level.parents] + beta)
                x[..., level.own] = np.maximum(price - b[..., level.own], 0) / a[..., level.own]
            before, active = active, x > 1e-12
            if (active == before).all():
                break
        return x

    return project


def hands(game: Any, random: np.random.Generator) -> Any:
    """A function that plays one hand at random, and makes each observation that `TreeEnv` does."""
    mover, sets, *_, payoff, edges, child, probability = (a.tolist() for a in game.tree.nodes)
    first, second = (len(player.names) for player in game.tree.players)
    masks = np.tri(max(domain.sizes.max() for domain in game.domains), dtype=np.int8)

    def play() -> float:
        node = 0
        while mover[node] != LEAF:
            edge, count = edges[node], edges[node + 1] - edges[node]
            if mover[node] == CHANCE:
                level = random.random()
                while (level := level - probability[edge]) > 1e-12:
                    edge += 1
            else:
                observation = np.zeros(first + second, np.float32)
                observation[first * mover[node] + sets[node]] = 1
                edge += random_action(masks[count - 1].copy(), random)
            node = child[edge]
        return payoff[node]

    return play


def random_action(mask: Array, random: np.random.Generator) -> int:
    return int(random.random() * np.count_nonzero(mask))
