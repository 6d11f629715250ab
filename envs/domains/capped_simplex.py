"""The simplex with a ceiling on every coordinate: the weights of CVaR."""

import math

import numpy as np

from ..arrays import Array, Matrix, Vector
from ..checks import positive
from ..kernels import allocating_kernel, bind, copy_into, helper, kernel
from .domain import EPSILON, Domain, Minimizer, Projection
from .simplex import FixedSum


class CappedSimplex(FixedSum):
    """A simplex in which no coordinate may exceed a cap.

    Args:
        n, total: As in `Simplex`.
        cap: The largest value of a coordinate, which is at least `total / n`.
    """

    def __init__(self, n: int, cap: float, total: float = 1) -> None:
        super().__init__(n, total)
        self.cap = positive("cap", cap)
        if self.n * self.cap < self.total * (1 - 4 * EPSILON):
            raise ValueError(f"cap must be at least total / n = {self.total / self.n:g}, got {cap}")

    def projection(self) -> Projection:
        return bind(_project, cap=self._cap, total=self.total)

    def minimizer(self) -> Minimizer:
        return bind(_fill_cheapest, cap=self._cap, total=self.total)

    def scaled(self, factors: Array) -> Domain:
        return CappedSimplex(self.n, factors[0] * self.cap, factors[0] * self.total)


@kernel
def _project(points: Matrix, *, cap: float, total: float) -> None:
    for row in range(len(points)):
        v = points[row]
        shift = _find_shift(v, cap, total)
        # A large shift is too coarse to place v within the cap: subtract it and look again.
        while 16 * cap < abs(shift) < math.inf:
            for i in range(v.size):
                v[i] -= shift
            shift = _find_shift(v, cap, total)
        for i in range(v.size):
            v[i] = _clip(v[i] - shift, cap)


@helper
def _find_shift(v: Vector, cap: float, total: float) -> float:
    """The shift at which clip(v − shift, 0, cap) sums to `total`: Newton's method in a bracket."""
    low, high, shift, piece = -math.inf, math.inf, 0.0, (-1, -1)
    while True:
        mass, above, capped = 0.0, 0, 0
        for i in range(v.size):
            mass += _clip(v[i] - shift, cap)
            above += v[i] > shift
            capped += v[i] - shift >= cap
        if math.isnan(mass):
            return math.nan
        if abs(mass - total) <= EPSILON * total * (4 + math.sqrt(v.size)):
            return shift
        low, high = (shift, high) if mass > total else (low, shift)
        proposal = shift + (mass - total) / (above - capped)
        if proposal == shift or piece == (above, capped):  # Newton's step stayed on its piece.
            return proposal
        piece = above, capped
        if not low < proposal < high:
            if math.isinf(high - low):
                least, most = v[0], v[0]
                for i in range(v.size):
                    least, most = min(least, v[i]), max(most, v[i])
                low, high = max(low, least - cap), min(high, most)
            proposal, piece = low / 2 + high / 2, (-1, -1)
            if not low < proposal < high:
                return proposal
        shift = proposal


@helper
def _clip(value: float, cap: float) -> float:
    value = 0.0 if value < 0.0 else value
    return cap if value > cap else value


@helper
def _select(values: Vector, rank: int) -> float:
    """`np.partition(values, rank)[rank]` by Hoare's method, which compiles ten times sooner."""
    low, high = 0, values.size - 1
    while low < high:
        pivot, left, right = values[(low + high) // 2], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = (left if right < rank else low), (right if rank < left else high)
    return values[rank]


@allocating_kernel
def _fill_cheapest(gradients: Matrix, *, cap: float, total: float) -> None:
    spare = np.empty(gradients.shape[1])
    for row in range(len(gradients)):
        g, below = gradients[row], 0
        copy_into(spare, g)
        level = _select(spare, min(int(total / cap), g.size - 1))
        for i in range(g.size):
            below += g[i] < level
        left = total - cap * below
        for i in range(g.size):
            share = _clip(left, cap) if g[i] == level else 0.0
            g[i], left = cap if g[i] < level else share, left - share
