"""The processor's vector registers, for the few loops that the compiler vectorises poorly.

Such a loop is written as LLVM instructions on vectors of `LANES` numbers. It then uses the widest
registers that there are, even where the compiler would have preferred half of them.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import config
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

_named: str | None = config.CPU_FEATURES  # pyright: ignore[reportAttributeAccessIssue]
_FEATURES = (get_host_cpu_features() if _named is None else _named).split(",")

# The numbers in a register, and how many registers there are.
LANES = 8 if "+avx512f" in _FEATURES else 4 if "+avx" in _FEATURES else 2
REGISTERS = 16 if "+sse2" in _FEATURES and LANES < 8 else 32

_VECTOR, _INT32 = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(32)


class Lanes:
    """Writes vector instructions with an LLVM builder. An address is a pointer to a float."""

    def __init__(self, builder: Any) -> None:
        self._builder = builder

    def load(self, address: Any, kind: Any = _VECTOR) -> Any:
        return self._builder.load(self._builder.bitcast(address, kind.as_pointer()), align=8)

    def store(self, vector: Any, address: Any) -> None:
        pointer = self._builder.bitcast(address, vector.type.as_pointer())
        self._builder.store(vector, pointer, align=8)

    def repeated(self, number: Any) -> Any:
        first = self._builder.insert_element(_VECTOR(None), number, _INT32(0))
        return self.picked(first, first, [0] * LANES)

    def picked(self, u: Any, v: Any, lanes: Iterable[int]) -> Any:
        """The given lanes of u followed by v."""
        lanes = list(lanes)
        return self._builder.shuffle_vector(u, v, ir.VectorType(_INT32, len(lanes))(lanes))

    def multiply_add(self, u: Any, v: Any, w: Any) -> Any:
        return self._call(f"llvm.fmuladd.v{LANES}f64", _VECTOR, u, v, w)

    def variable(self) -> Any:
        """A place for a running sum, which begins at zero."""
        return cgutils.alloca_once_value(self._builder, _VECTOR(None))

    def sums(self, vectors: list[Any]) -> list[Any]:
        """The sum of each vector's lanes, packed in order into as few vectors as hold them."""
        even, odd = range(0, 2 * LANES, 2), range(1, 2 * LANES, 2)
        for _ in range(LANES.bit_length() - 1):
            pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
            vectors = [
                self._builder.fadd(self.picked(u, v, even), self.picked(u, v, odd))
                for u, v in pairs
            ]
        return vectors

    def prefetch(self, address: Any, offset: Any) -> None:
        """Ask for what lies `offset` bytes on to be read into the second cache. It cannot fail."""
        byte = self._builder.gep(self._builder.bitcast(address, cgutils.voidptr_t), [offset])
        self._call("llvm.prefetch.p0", ir.VoidType(), byte, *map(_INT32, (0, 2, 1)))

    def _call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self._builder.module, kind, name)
        return self._builder.call(function, arguments)
