"""Numba kernels that compile once each and combine freely at run time."""

from .kernel import Routine, allocating_kernel, bind, callback, helper, in_turn, kernel
from .loops import add_multiple, all_below, all_finite, clear, copy_into, dot
from .streams import Streams, add_normals, generator, pick

__all__ = [
    "Routine",
    "Streams",
    "add_multiple",
    "add_normals",
    "all_below",
    "all_finite",
    "allocating_kernel",
    "bind",
    "callback",
    "clear",
    "copy_into",
    "dot",
    "generator",
    "helper",
    "in_turn",
    "kernel",
    "pick",
]
