"""The ball of the 1-norm around the origin."""

import math
from typing import Any

import numpy as np

from ..arrays import Array, Matrix
from ..kernels import allocating_kernel, bind, kernel
from .ball import NormBall
from .domain import Domain, Face, Minimizer, Projection
from .simplex import project_onto_simplex


class L1Ball(NormBall):
    """A ball of the 1-norm around the origin.

    Args:
        n: The number of coordinates.
        radius: The largest sum of absolute values, which is positive and finite.
    """

    ball_norm = 1

    def projection(self) -> Projection:
        return bind(_project_by_shrinking, radius=self.radius)

    def minimizer(self) -> Minimizer:
        return bind(_steepest_vertex, radius=self.radius)

    def constraints(self, variable: Any) -> list[Any]:
        import cvxpy

        return [cvxpy.norm(variable, 1) <= self.radius]

    def face(self, beyond: Array) -> Face:
        if ((point := self.project(beyond)) == beyond).all():
            return Face(np.ones(self.n, bool), np.zeros(self.n))
        return Face(point != 0, np.sign(point))

    def scaled(self, factors: Array) -> Domain:
        return L1Ball(self.n, factors[0] * self.radius)


@allocating_kernel
def _project_by_shrinking(points: Matrix, *, radius: float) -> None:
    sizes = np.empty(points.shape[1])
    for row in range(len(points)):
        v, norm = points[row], 0.0
        for i in range(v.size):
            sizes[i] = abs(v[i])
            norm += sizes[i]
        if norm > radius:
            project_onto_simplex(sizes, radius)
            for i in range(v.size):
                v[i] = math.copysign(sizes[i], v[i])


@kernel
def _steepest_vertex(gradients: Matrix, *, radius: float) -> None:
    for row in range(len(gradients)):
        g, best = gradients[row], 0
        for i in range(g.size):
            best = i if abs(g[i]) > abs(g[best]) else best
        value = -radius * np.sign(g[best])
        g[:] = 0.0
        g[best] = value
