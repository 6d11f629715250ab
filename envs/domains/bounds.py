"""Boxes, orthants and the whole space."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Matrix, Vector
from ..checks import real_array
from ..kernels import bind, kernel
from .domain import Domain, Face, Minimizer, Projection


class Bounds(Domain):
    """A box: the vectors that lie between two bounds in each coordinate.

    Args:
        low, high: Numbers or vectors, which may be infinite. Two plain numbers take their length
            from the game's matrix, so `Bounds(0, np.inf)` is any orthant. In a `CustomGame`, which
            has no matrix, they stand for one coordinate.
    """

    is_box = True

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        low, high = real_array("low", low), real_array("high", high)
        shapes = {low.shape, high.shape} - {()}
        if len(shapes) > 1 or max(low.ndim, high.ndim) > 1:
            raise ValueError(
                "low and high must be numbers or vectors of one length, "
                f"got shapes {low.shape} and {high.shape}"
            )
        self._fits_any_length = not shapes
        self.low, self.high = np.array(np.broadcast_arrays(low, high)).reshape(2, -1)
        super().__init__(self.low.size)
        empty = ~(self.low <= self.high) | (self.low == np.inf) | (self.high == -np.inf)
        if empty.any():
            i = empty.argmax()
            raise ValueError(
                f"no number lies between low = {self.low[i]} and high = {self.high[i]} "
                f"at coordinate {i}"
            )

    @property
    def box(self) -> tuple[Array, Array]:
        return self.low.copy(), self.high.copy()

    @property
    def center(self) -> Array:
        return (self.low + self.high) / 2 if self.bounded else super().center

    def projection(self) -> Projection:
        return bind(_stay) if self.unconstrained else bind(_clip, low=self.low, high=self.high)

    def minimizer(self) -> Minimizer:
        return bind(_corner, low=self.low, high=self.high)

    def constraints(self, variable: Any) -> list[Any]:
        below, above = np.isfinite(self.low), np.isfinite(self.high)
        floor = [variable[below] >= self.low[below]] if below.any() else []
        return floor + ([variable[above] <= self.high[above]] if above.any() else [])

    def tangent(self, v: Array) -> Array:
        return v * (self.low < self.high)

    def face(self, beyond: Array) -> Face:
        return Face((self.low < beyond) & (beyond < self.high), np.zeros(self.n))

    def scaled(self, factors: Array) -> Domain:
        return Bounds(factors * self.low, factors * self.high)

    def capped(self, limit: float) -> Domain:
        return Bounds(*np.where(np.isfinite(self.box), np.clip(self.box, -limit, limit), self.box))

    def fitted(self, name: str, n: int) -> Domain:
        if self._fits_any_length:
            return Bounds(self.low.repeat(n), self.high.repeat(n))
        return super().fitted(name, n)


class Reals(Bounds):
    """The whole space, with no constraint.

    Args:
        n: The number of coordinates.
    """

    def __init__(self, n: int) -> None:
        Domain.__init__(self, n)
        super().__init__(np.full(self.n, -np.inf), np.inf)


@kernel
def _stay(points: Matrix) -> None:
    pass


@kernel
def _clip(points: Matrix, *, low: Vector, high: Vector) -> None:
    for row in range(len(points)):
        v = points[row]
        for i in range(v.size):
            value = low[i] if v[i] < low[i] else v[i]
            v[i] = high[i] if value > high[i] else value


@kernel
def _corner(gradients: Matrix, *, low: Vector, high: Vector) -> None:
    for row in range(len(gradients)):
        g = gradients[row]
        for i in range(g.size):
            g[i] = high[i] if g[i] < 0 else low[i]
