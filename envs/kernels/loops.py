"""Small loops that many kernels need."""

import math

from ..arrays import Matrix, Vector
from .kernel import helper


@helper
def all_below(values: Matrix | Vector, limit: float) -> bool:
    """Whether every entry is smaller than `limit` in size, and so is not NaN."""
    below = 0
    for i in range(values.size):
        below += abs(values.flat[i]) < limit
    return below == values.size


@helper
def all_finite(values: Matrix | Vector) -> bool:
    return all_below(values, math.inf)


@helper
def clear(target: Matrix | Vector) -> None:
    for i in range(target.size):
        target.flat[i] = 0.0


@helper
def copy_into(target: Matrix | Vector, source: Matrix | Vector) -> None:
    for i in range(target.size):
        target.flat[i] = source.flat[i]


@helper
def add_multiple(target: Matrix | Vector, factor: float, source: Matrix | Vector) -> None:
    for i in range(target.size):
        target.flat[i] += factor * source.flat[i]


@helper
def dot(u: Vector, v: Vector) -> float:
    total = 0.0
    for i in range(u.size):
        total += u[i] * v[i]
    return total
