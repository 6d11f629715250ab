"""Compile a kernel, or load it from a disk cache keyed on everything it was compiled from."""

import contextlib
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from enum import Enum, EnumType
from numbers import Number
from pathlib import Path
from pickle import UnpicklingError
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import event

from . import lanes, native

# Full `fastmath` would assume away the NaN and infinity by which divergence is detected.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}

_LIBRARIES = "numba.", "numpy."


def compile_entry(function: Any, kind: native.BoundType, bound: Any, allocates: bool) -> Any:
    """Compile `entry(block, *arguments)`, which calls `function` with the block's values."""
    names = list(inspect.signature(function).parameters)
    free = ", ".join(names[: len(kind.arguments)])
    values = [f"{name}=_values[{i}]" for i, name in enumerate(names[len(kind.arguments) :])]
    source = (
        f"def entry(_block, {free}):\n"
        f"    _values = _read(_block)\n"
        f"    return _body({', '.join(filter(None, [free, *values]))})"
    )
    # Numba cannot inline a function that has keyword-only parameters.
    code = function.__code__.replace(co_argcount=len(names), co_kwonlyargcount=0)
    scope = {
        "__name__": function.__module__,
        "_read": native.reader(bound),
        "_body": numba.njit(inline="always")(FunctionType(code, function.__globals__)),
    }
    exec(compile(source, inspect.getfile(function), "exec"), scope)

    # Numba notices edits only in a function's own file, so the rest goes into the cached name.
    parts = [_plumbing(), scope["__name__"], kind.name, repr(_layout(bound)), str(allocates)]
    parts += _sources(function)
    digest = hashlib.sha256("".join(parts).encode()).hexdigest()[:16]
    scope["entry"].__qualname__ = f"{function.__name__}_{digest}"

    options: Any = OPTIONS | {"nogil": True, "no_cfunc_wrapper": True, "_nrt": allocates}
    signature = kind.result(types.int64, *kind.arguments)
    with event.install_listener("numba:compile", _NOTICE):
        entry: Any = numba.njit(**options)(scope["entry"])
        with contextlib.suppress(RuntimeError):  # No folder is writable: compile in every process.
            entry.enable_caching()
        with contextlib.suppress(OSError):  # Nor does it matter if the code cannot be saved.
            try:
                entry.compile(signature)
            except (EOFError, UnpicklingError):  # A file of the cache is damaged: drop them all.
                entry.recompile()
                entry.compile(signature)
        if not entry.overloads:
            entry = numba.njit(signature, **options)(scope["entry"])
    entry.disable_compile()
    return entry


def _layout(kind: Any) -> Any:
    if hasattr(kind, "types"):
        return getattr(kind, "fields", ()), [_layout(field) for field in kind.types]
    return kind.name


@functools.cache
def _plumbing() -> str:
    files = __file__, lanes.__file__, native.__file__
    return "".join(Path(file).read_text("utf-8") for file in files)


def _sources(
    value: Any, names: tuple[str, ...] = (), within: tuple[Any, ...] = ()
) -> Iterator[str]:
    """The code of a function, and of the helpers and constants that it reaches.

    `names` are those that the code may look up in a module, and `within` is the way here.
    """
    value = inspect.unwrap(value) if callable(value) else value
    if any(value is outer for outer in within):
        return
    parts: Iterable[Any] = ()
    if isinstance(value, FunctionType) and not f"{value.__module__}.".startswith(_LIBRARIES):
        codes = list(_nested(value.__code__))
        names = names_used(value.__code__)
        yield repr([(code.co_code, code.co_names, code.co_varnames) for code in codes])
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        constants = [code.co_consts for code in codes]
        parts = *constants, value.__defaults__, *cells, *map(value.__globals__.get, names)
    elif isinstance(value, ModuleType) and not f"{value.__name__}.".startswith(_LIBRARIES):
        parts = map(vars(value).get, names)
    elif isinstance(value, tuple | EnumType):
        yield repr(getattr(value, "_fields", len(value)))
        parts = value
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, Number | str | Enum | np.generic):
        yield repr(value)
    else:
        yield getattr(value, "__name__", "")
    for part in parts:
        yield from _sources(part, names, (*within, value))


def names_used(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that the code names, in the functions within it too."""
    return tuple(name for part in _nested(code) for name in part.co_names)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


class _Notice(event.Listener):
    """Says, once in a process, why the user is waiting."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given:
            self.given = True
            print("saddlegym: compiling kernels", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


_NOTICE = _Notice()
