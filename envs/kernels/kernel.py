"""Kernels, and `bind`, which is `functools.partial` for compiled code.

A kernel's keyword-only parameters are its data, and its annotations are its compiled types:

    @kernel
    def _clip(points: Matrix, *, low: float) -> None: ...

    project = bind(_clip, low=0.0)

`project(points)` can now be called from Python, or be bound into another kernel under the
annotation `Callable[[Matrix], None]`. Such calls go through a pointer, so each kernel is compiled
once, whatever it is combined with.
"""

import array
import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

from numba import config, types
from numba.extending import register_jitable

from .compiler import OPTIONS, compile_entry
from .native import BoundType, call_python, numba_type, packer

Routine = Callable[[], None]
Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED: bool = config.DISABLE_JIT  # pyright: ignore[reportAttributeAccessIssue]

_COMPILING = threading.Lock()


class Kernel:
    """An annotated module-level function that is compiled when first bound."""

    def __init__(self, function: Any, allocates: bool) -> None:
        self.function, self.allocates = function, allocates
        self.__module__ = function.__module__
        self.address = 0

    def __reduce__(self) -> str:
        return self.function.__name__

    def load(self) -> None:
        with _COMPILING:
            if self.address:
                return
            hints = get_type_hints(self.function, include_extras=True)
            self.names = inspect.getfullargspec(self.function).kwonlyargs
            result = numba_type(hints.pop("return"))
            bound = types.Tuple([numba_type(hints.pop(name)) for name in self.names])
            self.type = BoundType(result, tuple(map(numba_type, hints.values())))
            self.pack = packer(bound)
            self.entry = compile_entry(self.function, self.type, bound, self.allocates)
            (code,) = self.entry.overloads.values()
            self.address = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)


class Bound(functools.partial):
    """A compiled kernel with its data, which it keeps alive. It pickles and copies."""

    kernel: Kernel
    address: int

    def __new__(cls, kernel: Kernel, values: dict[str, Any]) -> "Bound":
        if not kernel.address:
            kernel.load()
        if values.keys() != set(kernel.names):
            raise TypeError(f"{kernel.function.__name__} binds {kernel.names}, got {list(values)}")
        block = array.array("q", [kernel.address, *kernel.pack(map(values.get, kernel.names))])
        self = super().__new__(cls, kernel.entry, block.buffer_info()[0])
        vars(self).update(kernel=kernel, values=values, block=block, address=self.args[0])
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return vars(self).get("recipe") or (Bound, (self.kernel, vars(self)["values"]))


def kernel(function: Callable[..., Any]) -> Kernel:
    """A decorator that declares a kernel, which Numba compiles when it is first bound.

    A kernel cannot create arrays, which spares it all reference counting. It checks no bounds.

    Args:
        function: A function at the top level of a file. Its annotations are its compiled types, and
            its keyword-only parameters are the data that `bind` attaches.
    """
    return Kernel(function, allocates=False)


def allocating_kernel(function: Callable[..., Any]) -> Kernel:
    """A decorator for a kernel that may create arrays, at some cost in speed and compile time.

    Args:
        function: As in `kernel`.
    """
    return Kernel(function, allocates=True)


def helper(function: Function) -> Function:
    """A decorator that declares a plain function which kernels call.

    Args:
        function: The function. It is inlined into each kernel that calls it.
    """
    return register_jitable(forceinline=True, **OPTIONS)(function)  # pyright: ignore


def bind(kernel: Kernel, /, **values: Any) -> Callable[..., Any]:
    """Attach data to a kernel, as `functools.partial` does, and return the compiled function.

    The result can be called from Python, or be bound into another kernel.

    Args:
        kernel: A function that was declared with `@kernel` or `@allocating_kernel`.
        values: A value for each of its keyword-only parameters. Arrays are shared with it, not
            copied. If a value is a plain Python function, the kernel is interpreted instead.
    """
    if INTERPRETED or any(map(_is_python, values.values())):
        return functools.partial(_interpret, kernel, values)
    return Bound(kernel, values)


def bound_afresh(routine: Routine, make: Callable[..., Routine], *arguments: Any) -> Routine:
    """The routine, with `make(*arguments)` as the way to copy or unpickle it.

    This is for one whose data belong to this processor or this process.
    """
    vars(routine)["recipe"] = make, arguments
    return routine


def _is_python(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_python, value))
    return callable(value) and not isinstance(value, Bound)


def _interpret(kernel: Kernel, values: dict[str, Any], *arguments: Any) -> Any:
    return kernel.function(*arguments, **values)


def callback(routine: Routine) -> Routine:
    """The routine in a form that a kernel can be handed and stay compiled. Its errors pass up."""
    as_it_is = INTERPRETED or isinstance(routine, Bound)
    return routine if as_it_is else bind(_call_back, routine=_Address(routine))


class _Address:
    """A Python object, which a kernel sees as its address."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def __index__(self) -> int:
        return id(self.target)


@kernel
def _call_back(*, routine: int) -> None:
    call_python(routine)  # pyright: ignore[reportCallIssue]


def in_turn(*routines: Routine | None) -> Routine:
    """One routine that calls the given ones in order, skipping any that is `None`."""
    present = [routine for routine in routines if routine is not None] or [bind(_nothing)]
    return functools.reduce(lambda first, second: bind(_both, first=first, second=second), present)


@kernel
def _both(*, first: Routine, second: Routine) -> None:
    first()
    second()


@kernel
def _nothing() -> None:
    pass
