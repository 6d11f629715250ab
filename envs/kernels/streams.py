"""NumPy generators inside kernels, one for each copy of a game."""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.random._constants import ki_double, wi_double

from ..arrays import Indices, Vector
from .kernel import INTERPRETED, helper
from .native import read_word

_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Streams:
    """The random streams of a batch, with one for each copy of the game.

    In a kernel, `generator(streams[copy])` is that copy's NumPy generator. The kernel sees each
    stream as the address of its `bitgen_t`, which is NumPy's C interface.

    Args:
        seeds: For each copy, a NumPy bit generator, or a seed from which to make an SFC64.
    """

    compiled_as = Indices

    def __init__(self, seeds: Iterable[Any]) -> None:
        self._generators = [
            seed if isinstance(seed, np.random.BitGenerator) else np.random.SFC64(seed)
            for seed in seeds
        ]
        addresses = [_capsule_address(bits.capsule, b"BitGenerator") for bits in self._generators]
        self._addresses = np.array(addresses, dtype=np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return Streams, (self._generators,)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return self._addresses

    def __getitem__(self, copy: int) -> Any:
        """What a kernel sees in place of an address under `NUMBA_DISABLE_JIT`."""
        return self._generators[copy]


def _generator(typing_context: Any, stream: Any) -> Any:
    bits_type = types.NumPyRandomBitGeneratorType("bit_generator")
    generator_type = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        bits = cgutils.create_struct_proxy(bits_type)(context, builder)
        fields = "state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"
        for index, field in enumerate(fields):
            setattr(bits, field, read_word(builder, args[0], index))
        result = cgutils.create_struct_proxy(generator_type)(context, builder)
        result.bit_generator = bits._getvalue()
        return result._getvalue()

    return generator_type(types.int64), generate


def _state_pointer(typing_context: Any, stream: Any) -> Any:
    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.inttoptr(read_word(builder, args[0], 0), cgutils.intp_t.as_pointer())

    return types.CPointer(types.uint64)(types.int64), generate


# In a kernel, `generator(streams[copy])` is that copy's `numpy.random.Generator`.
generator: Any = np.random.Generator if INTERPRETED else intrinsic(_generator)
_state: Any = intrinsic(_state_pointer)

# Indexed by nine bits, the last of which is the sign.
_WIDTHS = np.concatenate([wi_double, -wi_double])
_LIMITS = np.concatenate([ki_double, ki_double]).astype(np.int64)


@helper
def add_normals(values: Vector, scale: float, stream: int) -> None:
    """`values += scale * generator(stream).standard_normal(values.size)`, three times as fast.

    The stream must be SFC64, as an episode's are. Its step and the first test of NumPy's ziggurat
    are done here, with the state in registers. The one draw in a hundred that fails the test is
    left to the generator.
    """
    if INTERPRETED:
        values += scale * generator(stream).standard_normal(values.size)
        return
    state = _state(stream)
    a, b, c, counter = state[0], state[1], state[2], state[3]
    for i in range(values.size):
        bits = a + b + counter
        layer, size = np.int64(bits) & 511, (np.int64(bits) >> 9) & (2**52 - 1)
        if size < _LIMITS[layer]:
            normal = size * _WIDTHS[layer]
            a, b, c = b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + bits
            counter += np.uint64(1)
        else:
            state[0], state[1], state[2], state[3] = a, b, c, counter
            normal = generator(stream).standard_normal()
            a, b, c, counter = state[0], state[1], state[2], state[3]
        values[i] += scale * normal
    state[0], state[1], state[2], state[3] = a, b, c, counter


@helper
def pick(weights: Vector, level: float) -> int:
    """The index at which the weights' running sum passes `level`; never one of weight zero."""
    chosen = 0
    for i in range(weights.size):
        chosen = i if (weights[i] > 0) & (level >= 0) else chosen
        level -= weights[i]
        if i % 8 == 7 and level < 0:  # Seldom asked, since the processor cannot guess the answer.
            break
    return chosen
