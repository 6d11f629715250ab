"""The probability simplex, and its projection by pivoting."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Matrix, Vector
from ..checks import positive
from ..kernels import bind, helper, kernel
from ..kernels.elementary import decay
from .domain import EPSILON, Domain, Face, Gain, Minimizer, Projection, Softmax
from .thresholds import lower, mass_above

# Smaller weights are played as 0, since subnormal numbers would slow every product with the game.
LEAST_LOGIT = -300.0


class FixedSum(Domain):
    """Non-negative vectors of length `n` that sum to `total`, with no entry above `cap`."""

    cap = math.inf

    def __init__(self, n: int, total: float = 1) -> None:
        super().__init__(n)
        self.total = positive("total", total)

    @property
    def fixed_sum(self) -> float:
        return self.total

    @cached_property
    def diameter(self) -> float:
        vertex = np.clip(self.total - self._cap * np.arange(self.n), 0, self._cap)
        return float(np.linalg.norm(vertex - vertex[::-1]))

    @property
    def box(self) -> tuple[Array, Array]:
        return np.zeros(self.n), np.full(self.n, self._cap)

    def constraints(self, variable: Any) -> list[Any]:
        ceiling = [variable <= self.cap] if self.cap < self.total else []
        return [variable >= 0, *ceiling, variable.sum() == self.total]

    def tangent(self, v: Array) -> Array:
        return v - v.mean(axis=-1, keepdims=True)

    def face(self, beyond: Array) -> Face:
        point = self.project(beyond)
        return Face((point > 0) & (point < self.cap), np.full(self.n, self.n**-0.5))

    @property
    def _cap(self) -> float:
        return min(self.cap, self.total)


class Simplex(FixedSum):
    """Non-negative vectors with a given sum, such as mixed strategies.

    Args:
        n: The number of coordinates.
        total: Their sum, which is positive.
    """

    entropic = is_simplex = True

    def projection(self) -> Projection:
        return bind(_project, total=self.total)

    def minimizer(self) -> Minimizer:
        return bind(_cheapest_vertex, total=self.total)

    def linear_gain(self) -> Gain:
        return bind(_gain)

    def logits(self, point: Array) -> Array:
        return np.log(point)

    def softmax(self) -> Softmax:
        return bind(_softmax, total=self.total)

    def policy(self, point: ArrayLike) -> Array:
        return self.matched(point, np.full(np.shape(point), 1 / self.n))[0]

    def regrets_kernel(self) -> Callable[[Matrix, Matrix], None]:
        return bind(_regrets)

    def matched_kernel(self) -> Callable[[Matrix, Matrix], None]:
        return bind(_match, total=self.total)

    def scaled(self, factors: Array) -> Domain:
        return Simplex(self.n, factors[0] * self.total)


@kernel
def _project(points: Matrix, *, total: float) -> None:
    n = points.shape[1]
    rounding = EPSILON * total * (2 + math.sqrt(n))
    if n == 2:
        for row in range(len(points)):
            a, b = points[row, 0], points[row, 1]
            points[row, 0], points[row, 1], _ = _project_three(a, b, -math.inf, total, rounding)
    elif n == 3:
        for row in range(len(points)):
            a, b, c = points[row, 0], points[row, 1], points[row, 2]
            points[row, 0], points[row, 1], points[row, 2] = _project_three(
                a, b, c, total, rounding
            )
    else:
        # The next row's first pass is begun early, so that the processor works on two rows at once.
        ahead = 0.0, 0
        for row in range(-1, len(points)):
            mass, support = ahead
            if row + 1 < len(points):
                ahead = mass_above(points[row + 1], 0.0)
            if row >= 0:
                _project_from(points[row], total, mass, support)


@helper
def _project_three(
    a: float, b: float, c: float, total: float, rounding: float
) -> tuple[float, float, float]:
    """The shift is the largest of those that keep one, two or all three entries."""
    top = max(a, b, c)
    x, y, z = a - top, b - top, c - top  # Or `total` could be lost to rounding.
    middle = max(min(x, y), min(max(x, y), z))
    fewer, shift = max(-total, 0.5 * (middle - total)), (x + y + z - total) * (1 / 3)
    shift = fewer if fewer > shift else shift
    if abs(top + shift) <= rounding / 3:  # A point of the simplex stays as it is.
        return _positive_part(a), _positive_part(b), _positive_part(c)
    return _positive_part(x - shift), _positive_part(y - shift), _positive_part(z - shift)


@helper
def project_onto_simplex(v: Vector, total: float) -> None:
    _project_from(v, total, *mass_above(v, 0.0))


@helper
def _project_from(v: Vector, total: float, mass: float, support: int) -> None:
    """Replace v by max(v − shift, 0), with the shift at which that sums to `total`.

    The sum is convex and piecewise linear in the shift, so Newton's method ends exactly
    (Michelot, 1986). It starts from 0, as learners project points that have barely left.
    `mass` and `support` are the sum and the count of v's positive entries.
    """
    n, shift = v.size, 0.0
    if support == 0 or mass > 16 * total:  # So far away that `total` could be lost to rounding.
        top = v[0]
        for i in range(n):
            top = max(top, v[i])
        for i in range(n):
            v[i] -= top
        shift = -total
        mass, support = mass_above(v, shift)
    rounding = EPSILON * total * (2 + math.sqrt(n))
    if not abs(mass - total) <= rounding:
        shift += (mass - total) / support
    for _ in range(n + 1):  # From here the shift only grows, so v can be lowered as it goes.
        previous = support
        mass, support = lower(v, shift)
        if support == previous:
            break
        shift = _positive_part((mass - total) / support)
    if abs(mass - total) > rounding:  # A long last step was too coarse.
        for i in range(n):
            v[i] *= total / mass


@helper
def _positive_part(value: float) -> float:
    return 0.0 if value < 0.0 else value


@kernel
def _gain(point: Vector, gradient: Vector) -> float:
    best, gain = gradient[0], 0.0
    for i in range(point.size):
        best = min(best, gradient[i])
    for i in range(point.size):
        gain += point[i] * (gradient[i] - best)
    return gain


@kernel
def _softmax(logits: Matrix, points: Matrix, *, total: float) -> None:
    if logits.shape[1] == 3:  # The compiler unrolls a loop whose length it knows.
        _softmax_of_rows(logits, points, 3, total)
    else:
        _softmax_of_rows(logits, points, logits.shape[1], total)


@helper
def _softmax_of_rows(logits: Matrix, points: Matrix, n: int, total: float) -> None:
    for row in range(len(logits)):
        top = logits[row, 0]
        for i in range(n):
            top = max(top, logits[row, i])
        for i in range(n):
            logits[row, i] -= top
    for i in range(logits.size):
        z = logits.flat[i]
        points.flat[i] = decay(-z) if z > LEAST_LOGIT else 0.0 if z <= 0 else math.nan
    for row in range(len(logits)):
        mass = 0.0
        for i in range(n):
            mass += points[row, i]
        share = total / mass
        for i in range(n):
            points[row, i] *= share


@kernel
def _cheapest_vertex(gradients: Matrix, *, total: float) -> None:
    for row in range(len(gradients)):
        g, best = gradients[row], 0
        for i in range(g.size):
            best = i if g[i] < g[best] else best
        g[:] = 0.0
        g[best] = total


@kernel
def _regrets(policies: Matrix, gradients: Matrix) -> None:
    for row in range(len(policies)):
        regrets_among(policies[row], gradients[row], 0, policies.shape[1])


@helper
def regrets_among(policy: Vector, g: Vector, first: Any, stop: Any) -> float:
    """Turn the losses of the actions `first:stop` into regrets, and return the policy's loss.

    A regret within rounding of 0 is 0, or it could take all the weight where the actions tie.
    """
    loss = 0.0
    for i in range(first, stop):
        loss += policy[i] * g[i]
    for i in range(first, stop):
        g[i] = 0.0 if abs(loss - g[i]) <= 4 * EPSILON * abs(loss) else loss - g[i]
    return loss


@kernel
def _match(policies: Matrix, weights: Matrix, *, total: float) -> None:
    for row in range(len(policies)):
        match_among(policies[row], weights[row], 0, policies.shape[1], total)


@helper
def match_among(policy: Vector, x: Vector, first: Any, stop: Any, mass: Any) -> None:
    """Set the policy of the actions `first:stop` by their weights x, and give x the mass."""
    total = 0.0
    for i in range(first, stop):
        total += _positive_part(x[i])
    for i in range(first, stop):
        policy[i] = policy[i] if total == 0 else _positive_part(x[i]) / total
        x[i] = mass * policy[i]
