"""The Euclidean ball around the origin."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Array, Matrix
from ..checks import positive
from ..kernels import bind, dot, kernel
from .domain import EPSILON, Domain, Face, Minimizer, Projection


class NormBall(Domain):
    """Vectors of length `n` whose `ball_norm` is at most `radius`."""

    def __init__(self, n: int, radius: float) -> None:
        super().__init__(n)
        self.radius = positive("radius", radius)

    @cached_property
    def diameter(self) -> float:
        return 2 * self.radius

    @property
    def box(self) -> tuple[Array, Array]:
        return np.full(self.n, -self.radius), np.full(self.n, self.radius)


class Ball(NormBall):
    """A Euclidean ball around the origin.

    Args:
        n: The number of coordinates.
        radius: The largest Euclidean norm, which is positive and finite.
    """

    ball_norm = 2

    def projection(self) -> Projection:
        return bind(_project_radially, radius=self.radius)

    def minimizer(self) -> Minimizer:
        return bind(_oppose, radius=self.radius, project=self.projection())

    def constraints(self, variable: Any) -> list[Any]:
        import cvxpy

        return [cvxpy.norm(variable, 2) <= self.radius]

    def face(self, beyond: Array) -> Face:
        length = float(np.linalg.norm(beyond)) / self.radius
        if length <= 1 + 4 * EPSILON:
            return Face(np.ones(self.n, bool), np.zeros(self.n))
        return Face(np.ones(self.n, bool), beyond / (length * self.radius), length - 1)

    def scaled(self, factors: Array) -> Domain:
        return Ball(self.n, factors[0] * self.radius)


@kernel
def _project_radially(points: Matrix, *, radius: float) -> None:
    for row in range(len(points)):
        v = points[row]
        norm = math.sqrt(dot(v, v))
        if math.isinf(norm):  # The squares overflowed.
            norm = 0.0
            for i in range(v.size):
                v[i] /= v.size
                norm = math.hypot(norm, v[i])
        if norm > radius * (1 + 4 * EPSILON):
            for i in range(v.size):
                v[i] *= radius / norm


@kernel
def _oppose(gradients: Matrix, *, radius: float, project: Projection) -> None:
    for row in range(len(gradients)):
        g, largest = gradients[row], 0.0
        for i in range(g.size):
            largest = max(largest, abs(g[i]))
        for i in range(g.size):
            g[i] = -radius * (g[i] / largest) if g[i] != 0 else 0.0
    project(gradients)
