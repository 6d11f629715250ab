"""The two passes from which a projection onto the simplex is made.

Each takes a vector v and a shift, and returns the sum of max(v − shift, 0) and how many of those
entries are positive. `lower` also puts them in place of v. NaN stays NaN. The compiler's own loops
would spend much of a short vector on its last few entries, so these are written in `Lanes`.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ..arrays import Vector
from ..kernels.kernel import INTERPRETED
from ..kernels.lanes import ZEROS, Lanes


def _pass(in_place: bool) -> Any:
    def interpreted(v: Vector, shift: float) -> tuple[Any, Any]:
        excess = np.maximum(v - shift, 0, out=v if in_place else None)
        return excess.sum(), (excess > 0).sum()

    def generate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        lanes, v = Lanes(builder), context.make_array(sig.args[0])(context, builder, args[0])
        shift, mass, support = lanes.repeated(args[1]), lanes.variable(), lanes.counter()

        def step(offset: Any, mask: Any) -> None:
            address = builder.gep(v.data, [offset])
            excess = builder.fsub(lanes.load_where(mask, address, elsewhere=shift), shift)
            excess = builder.select(builder.fcmp_ordered("<", excess, ZEROS), ZEROS, excess)
            if in_place:
                lanes.store_where(mask, excess, address)
            builder.store(builder.fadd(builder.load(mass), excess), mass)
            lanes.count(support, builder.fcmp_ordered(">", excess, ZEROS))

        lanes.for_each(v.nitems, step)
        return context.make_tuple(
            builder, sig.return_type, [lanes.total(mass), lanes.total(support)]
        )

    def typed(typing_context: Any, v: Any, shift: Any) -> Any:
        return types.Tuple([types.float64, types.int64])(v, types.float64), generate

    return interpreted if INTERPRETED else intrinsic(typed)


mass_above, lower = _pass(in_place=False), _pass(in_place=True)
