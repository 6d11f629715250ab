"""The processor's vector registers, for the few loops that the compiler vectorises poorly.

Such a loop is written as LLVM instructions on vectors of `LANES` numbers. It then uses the widest
registers that there are, even where the compiler would have preferred half of them.
"""

from collections.abc import Callable, Iterable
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

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_VECTOR, _INTEGERS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(_INT64, LANES)
ZEROS = _VECTOR(None)


class Lanes:
    """Writes vector instructions with an LLVM builder. An address is a pointer to a float."""

    def __init__(self, builder: Any) -> None:
        self._builder = builder

    def for_each(self, length: Any, step: Callable[[Any, Any], None]) -> None:
        """Call `step(offset, mask)` along an array. The mask says which lanes to work on."""
        builder, whole = self._builder, self._builder.and_(length, _INT64(-LANES))

        def leading(count: Any) -> Any:
            return builder.icmp_signed("<", _INTEGERS(list(range(LANES))), self.repeated(count))

        with cgutils.for_range_slice(builder, _INT64(0), whole, _INT64(LANES)) as (offset, _):
            step(offset, leading(_INT64(LANES)))
        if LANES == 8:  # Only AVX-512 is quick with a mask that the compiler does not know.
            step(whole, leading(builder.sub(length, whole)))
            return
        with cgutils.for_range_slice(builder, whole, length, _INT64(1)) as (offset, _):
            step(offset, leading(_INT64(1)))

    def load(self, address: Any, kind: Any = _VECTOR) -> Any:
        return self._builder.load(self._builder.bitcast(address, kind.as_pointer()), align=8)

    def store(self, vector: Any, address: Any) -> None:
        pointer = self._builder.bitcast(address, vector.type.as_pointer())
        self._builder.store(vector, pointer, align=8)

    def load_where(self, mask: Any, address: Any, elsewhere: Any) -> Any:
        pointer, name = self._builder.bitcast(address, _VECTOR.as_pointer()), f"v{LANES}f64.p0"
        return self._call(f"llvm.masked.load.{name}", _VECTOR, pointer, _INT32(8), mask, elsewhere)

    def store_where(self, mask: Any, vector: Any, address: Any) -> None:
        pointer, name = self._builder.bitcast(address, _VECTOR.as_pointer()), f"v{LANES}f64.p0"
        self._call(f"llvm.masked.store.{name}", ir.VoidType(), vector, pointer, _INT32(8), mask)

    def repeated(self, number: Any) -> Any:
        first = self._builder.insert_element(
            ir.VectorType(number.type, LANES)(None), number, _INT32(0)
        )
        return self.picked(first, first, [0] * LANES)

    def picked(self, u: Any, v: Any, lanes: Iterable[int]) -> Any:
        """The given lanes of u followed by v."""
        lanes = list(lanes)
        return self._builder.shuffle_vector(u, v, ir.VectorType(_INT32, len(lanes))(lanes))

    def multiply_add(self, u: Any, v: Any, w: Any) -> Any:
        return self._call(f"llvm.fmuladd.v{LANES}f64", _VECTOR, u, v, w)

    def variable(self) -> Any:
        """A place for a running sum, which begins at zero."""
        return cgutils.alloca_once_value(self._builder, ZEROS)

    def counter(self) -> Any:
        return cgutils.alloca_once_value(self._builder, _INTEGERS(None))

    def count(self, counter: Any, mask: Any) -> None:
        ones = self._builder.zext(mask, _INTEGERS)
        self._builder.store(self._builder.add(self._builder.load(counter), ones), counter)

    def total(self, place: Any) -> Any:
        """The sum of the lanes of a variable or a counter."""
        builder, vector = self._builder, self._builder.load(place)
        add = builder.fadd if vector.type == _VECTOR else builder.add
        while (half := vector.type.count // 2) > 0:
            vector = add(*(self.picked(vector, vector, range(k, k + half)) for k in (0, half)))
        return builder.extract_element(vector, _INT32(0))

    def sums(self, vectors: list[Any]) -> list[Any]:
        """The sum of each vector's lanes, packed in order into as few vectors as hold them."""
        for bit in (1 << level for level in range(LANES.bit_length() - 1)):
            # A lane takes u or v by this bit, and adds its neighbour across the bit.
            own = [lane + LANES * bool(lane & bit) for lane in range(LANES)]
            across = [lane ^ bit for lane in own]
            pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
            vectors = [
                self._builder.fadd(self.picked(u, v, own), self.picked(u, v, across))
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
