"""What a written kernel needs in order to run: its names, its schedules and its errors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from ...envs.arrays import Indices, Matrix, Vector
from ...envs.kernels import Routine, Streams, allocating_kernel, bind, callback, generator, kernel
from ...envs.kernels.kernel import Bound, Kernel
from ..schedules import Schedule

# A schedule is worked out for at most this many iterations at a time.
_WINDOW = 8192

# From a row and an iteration to the value of that row's schedule.
LookUp = Callable[[int, float], float]
# Draws an integer for a copy, from a lower bound up to an upper one.
Integers = Callable[[int, float, float], float]


def where(condition: bool, if_true: float, if_false: float) -> float:
    """A choice with no jump, which compiles sooner than `if` and keeps a loop vectorised."""
    return if_true if condition else if_false


type_callable(where)(lambda context: lambda condition, if_true, if_false: types.float64)
lower_builtin(where, types.boolean, types.float64, types.float64)(
    lambda context, builder, signature, arguments: builder.select(*arguments)
)

_NAMES = {"np": np, "float": np.float64, "where": where, "generator": generator}
_NAMES |= {"Vector": Vector, "Matrix": Matrix, "Indices": Indices, "Streams": Streams}
_NAMES |= {"Callable": Callable, "LookUp": LookUp, "Integers": Integers}


class _Written(Kernel):
    def __init__(self, source: str) -> None:
        names: dict[str, Any] = _NAMES | {"__name__": __name__}
        exec(compile(source, __file__, "exec"), names)  # Numba caches it beside this file.
        super().__init__(names["update"], allocates=False)
        self._source = source

    def __reduce__(self) -> Any:
        return written_kernel, (self._source,)


@functools.cache
def written_kernel(source: str) -> Kernel:
    return _Written(source)


def domain_kernel(function: Callable[..., None], matrices: Sequence[Matrix]) -> Callable[..., None]:
    """A domain's kernel. One in Python is called back, so that the rest stays compiled."""
    if isinstance(function, Bound):
        return function
    unused = "".join(f"m{index}: Matrix, " for index in range(len(matrices)))
    source = f"def update({unused}*, routine: Callable[[], None]) -> None: routine()"
    return bind(written_kernel(source), routine=callback(functools.partial(function, *matrices)))


def look_up(schedules: Sequence[Schedule], horizon: int) -> tuple[LookUp, Matrix]:
    """A kernel that works out a schedule from an iteration on, and the table that it fills.

    A row of the table has its first iteration, its end, and then the values.
    """
    width = min(horizon + 1, _WINDOW if len(schedules) == 1 else _WINDOW // 8)
    table, wanted = np.empty((len(schedules), 2 + width)), np.zeros(2)
    table[:, :2] = 0
    refill = callback(functools.partial(_refill, schedules, horizon, table, wanted))
    return bind(_look_up, table=table, wanted=wanted, refill=refill), table


def _refill(schedules: Sequence[Schedule], horizon: int, table: Matrix, wanted: Vector) -> None:
    row, first = int(wanted[0]), int(wanted[1])
    count, left = table.shape[1] - 2, horizon + 2 - first
    values = schedules[row].tabulate(first, left if 0 < left < count else count)
    table[row, 2 : 2 + len(values)] = values
    table[row, :2] = first, first + len(values)


@kernel
def _look_up(row: int, t: float, *, table: Matrix, wanted: Vector, refill: Routine) -> float:
    if not abs(t) < 2.0**53:  # The run has diverged.
        return np.nan
    wanted[0], wanted[1] = row, t
    refill()
    return table[row, 2]


@allocating_kernel
def integers(copy: int, low: float, high: float, *, streams: Streams) -> float:
    """It is a kernel of its own because Numba allocates for this draw."""
    return float(generator(streams[copy]).integers(int(low), int(high)))


def failure(errors: Sequence[Exception]) -> Callable[[int], None]:
    """A kernel that raises one of the errors."""
    index = np.zeros(1, np.int64)
    return bind(_fail, chosen=index, raise_=callback(functools.partial(_raise, errors, index)))


def _raise(errors: Sequence[Exception], index: Indices) -> None:
    raise errors[index[0]]


@kernel
def _fail(index: int, *, chosen: Indices, raise_: Routine) -> None:
    chosen[0] = index
    raise_()
