"""A·y and −Aᵀ·x for a dense matrix that has been laid out, once, in the order in which it is read.

The columns are cut into strips, and each strip into tiles of a few rows. A tile stays in the
fastest cache while it serves both products of every copy, so A is read once for all of them. BLAS
reads it twice and lays it out anew at every call, and its rounding depends on the number of copies
and of threads. Here the order of each sum depends on the shape of A and the processor alone.
"""

import math
from typing import Annotated, Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ...arrays import Array, Indices, Matrix
from ...kernels import Routine, add_multiple, bind, clear, copy_into, kernel
from ...kernels.lanes import LANES, REGISTERS, Lanes
from ...kernels.threads import MOST_PARTS, in_parts

Matrices = Annotated[Array, "float64", 3]

# Each row of a tile keeps a sum and an entry of x in registers.
HEIGHT = 12 if REGISTERS >= 32 else 6
_WIDEST = 300  # A tile then fits in 32 KB.
# A tile is stored in this many bands that lie far apart, as memory serves several streams faster.
_BANDS = 3
_GROUP = 32  # The copies that pass over a strip together. Their numbers stay in the second cache.
_WORTH_SHARING = 2**17  # Entries times copies: about ten microseconds of work.


class Tiles:
    """A matrix in tiles, padded with zeros.

    Attributes:
        entries: Indexed by band, then by strip and tile. Within a tile, the band's rows take turns,
            a vector register at a time.
        depths: For each strip, the number of tiles down to its last entry that is not zero.
    """

    def __init__(self, matrix: Array, sign: float) -> None:
        rows, columns = matrix.shape
        strips = 1 if columns <= _WIDEST else 2 * math.ceil(columns / (2 * _WIDEST))
        self._width = LANES * math.ceil(columns / (strips * LANES))
        self._size, tiles = matrix.size, math.ceil(rows / HEIGHT)
        entries = _aligned(_BANDS, strips, tiles, self._width // LANES, HEIGHT // _BANDS, LANES)
        self.entries = entries.reshape(_BANDS, strips * tiles, -1)
        self.depths = np.zeros(strips, np.int64)
        for strip in range(strips):
            own = matrix[:, strip * self._width : (strip + 1) * self._width]
            padded = np.zeros((tiles * HEIGHT, self._width))
            np.multiply(own, sign, out=padded[:rows, : own.shape[1]])
            cut = padded.reshape(tiles, _BANDS, HEIGHT // _BANDS, -1, LANES)
            entries[:, strip] = cut.transpose(1, 0, 3, 2, 4)
            self.depths[strip] = 1 + np.flatnonzero(cut.any(axis=(1, 2, 3, 4))).max(initial=-1)

    def products(self, x: Matrix, y: Matrix, ay: Matrix, atx: Matrix) -> Routine:
        """Each part of the work is some strips: their columns of −Aᵀ·x, and their share of A·y."""
        copies, parts = len(x), min(len(self.depths), MOST_PARTS)
        weights = np.zeros((copies, HEIGHT * math.ceil(x.shape[1] / HEIGHT)))
        shares = np.zeros((parts, *weights.shape))
        ys, sums = _aligned(2, parts, min(copies, _GROUP), self._width)
        arrays = {"weights": weights, "y": y, "atx": atx, "shares": shares, "ys": ys, "sums": sums}
        part = bind(_multiply_part, entries=self.entries, depths=self.depths, **arrays)
        multiply = in_parts(part, parts, worth_sharing=self._size * copies >= _WORTH_SHARING)
        return bind(_products, x=x, ay=ay, weights=weights, shares=shares, multiply=multiply)


def _aligned(*shape: int) -> Array:
    """Zeros that begin at the start of a cache line."""
    memory = np.zeros(math.prod(shape) + 7)
    return memory[-memory.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


@kernel
def _products(
    *, x: Matrix, ay: Matrix, weights: Matrix, shares: Matrices, multiply: Routine
) -> None:
    for copy in range(len(x)):
        for i in range(x.shape[1]):
            weights[copy, i] = -x[copy, i]
    multiply()
    for copy in range(len(x)):
        copy_into(ay[copy], shares[0, copy])
        for part in range(1, len(shares)):
            add_multiple(ay[copy], 1.0, shares[part, copy])


@kernel
def _multiply_part(
    part: int,
    *,
    entries: Matrices,
    depths: Indices,
    weights: Matrix,
    y: Matrix,
    atx: Matrix,
    shares: Matrices,
    ys: Matrices,
    sums: Matrices,
) -> None:
    """Multiply by one part's strips. `weights` is −x, and `shares` gets the part's share of A·y.

    `ys` and `sums` are scratch: a group's columns of y and of `atx`, aligned and padded.
    """
    strips, parts, width = len(depths), len(shares), ys.shape[2]
    tiles, length = entries.shape[1] // strips, entries.shape[2]
    share, own_ys, own_sums = shares[part], ys[part], sums[part]
    clear(share)
    for strip in range(part * strips // parts, (part + 1) * strips // parts):
        low, high = strip * width, (strip + 1) * width
        for first in range(0, len(y), _GROUP):
            group = min(_GROUP, len(y) - first)
            clear(own_ys)
            clear(own_sums)
            for k in range(group):
                given = y[first + k, low:high]
                copy_into(own_ys[k, : given.size], given)
            # While a tile is used, the next is read into the cache. Each copy asks for `fetched`
            # entries of one band, spread over its loop at `pace` bytes for each column.
            fetched = length // math.ceil(group / _BANDS)
            pace = 8 * fetched // width
            for tile in range(depths[strip]):
                at, row = (strip * tiles + tile) * length, tile * HEIGHT
                for k in range(group):
                    own = weights[first + k, row:], own_ys[k], share[first + k, row:], own_sums[k]
                    ahead = k % _BANDS * entries[0].size + length + k // _BANDS * fetched
                    _add_tile(entries, at, own, ahead, pace)
            for k in range(group):
                copy_into(atx[first + k, low:high], own_sums[k])


def _tile_instructions(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """For the tile T that begins at `at` in each band: ay += T·y, and atx += Tᵀ·x.

    Meanwhile it prefetches, from `ahead` entries past `at`, `pace` bytes for each column.
    """
    lanes, index, (_, at, _, ahead, pace) = Lanes(builder), cgutils.intp_t, args
    entries = context.make_array(sig.args[0])(context, builder, args[0])
    vector = context.make_array(sig.args[2].dtype)
    x, y, ay, atx = (vector(context, builder, u) for u in cgutils.unpack_tuple(builder, args[2]))

    def past(address: Any, offset: Any) -> Any:
        return builder.gep(address, [index(offset) if isinstance(offset, int) else offset])

    rows, band_size = HEIGHT // _BANDS, builder.udiv(entries.nitems, index(_BANDS))
    bands = [past(past(entries.data, at), builder.mul(band_size, index(k))) for k in range(_BANDS)]
    weights = [lanes.repeated(builder.load(past(x.data, row))) for row in range(HEIGHT)]
    for each in x, ay:  # Their entries for a later tile.
        lanes.prefetch(each.data, index(2 * HEIGHT * 8))
    sums = [lanes.variable() for _ in range(HEIGHT)]
    with cgutils.for_range_slice(builder, index(0), y.nitems, index(LANES)) as (column, _):
        v, out = lanes.load(past(y.data, column)), lanes.load(past(atx.data, column))
        lanes.prefetch(past(bands[0], ahead), builder.mul(column, pace))
        for row, (weight, total) in enumerate(zip(weights, sums, strict=True)):
            here = past(bands[row // rows], builder.mul(column, index(rows)))
            a = lanes.load(past(here, row % rows * LANES))
            builder.store(lanes.multiply_add(a, v, builder.load(total)), total)
            out = lanes.multiply_add(a, weight, out)
        lanes.store(out, past(atx.data, column))
    totals = lanes.sums([builder.load(total) for total in sums])
    for first, total in zip(range(0, HEIGHT, LANES), totals, strict=True):
        total = lanes.picked(total, total, range(min(LANES, HEIGHT - first)))
        before = lanes.load(past(ay.data, first), total.type)
        lanes.store(builder.fadd(before, total), past(ay.data, first))
    return context.get_dummy_value()


_add_tile: Any = intrinsic(
    lambda typing_context, entries, at, vectors, ahead, pace: (
        types.none(entries, at, vectors, ahead, pace),
        _tile_instructions,
    )
)
