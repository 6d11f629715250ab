"""A learner's state, taken apart into its numbers and the layout that holds them."""

import functools
import math
import sys
from collections import deque
from collections.abc import Callable, Container, Iterable
from enum import Enum
from types import (
    BuiltinFunctionType,
    CellType,
    EllipsisType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np

from ...envs.domains import Domain
from ..schedules import Schedule
from .tape import Path
from .values import Rows, Traced, kind_of

# These are part of a layout, so a recording holds for one value of each.
_FIXED = (
    *(bool, np.bool_, str, bytes, range, frozenset, Enum, np.dtype, type(None), EllipsisType),
    *(type, ModuleType, BuiltinFunctionType, np.ufunc, type(np.sum)),
)
_HANDLES = {"domain": Domain, "schedule": Schedule, "generator": np.random.Generator}


class Layout(NamedTuple):
    """A part of the state without its numbers. Equal layouts can share a recording.

    | tag | detail |
    |---|---|
    | numbers | their kind and shape |
    | fixed | the type and the value |
    | alias | the path at which the same object came first |
    | domain, schedule, generator, other, function | its place among the handles, and its type |
    | any container | its type |
    """

    tag: str
    detail: Any = None
    parts: tuple[tuple[Any, "Layout"], ...] = ()


_NUMBER = {kind: Layout("numbers", (kind, ())) for kind in (int, float)}


class State:
    """An object taken apart.

    Attributes:
        numbers: The numbers and arrays, by path.
        handles: The objects that are not taken apart, such as domains. New ones are appended.

    Args:
        fixed: The paths of numbers that count as part of the layout.
        original: The object that a stand-in stands for.
    """

    def __init__(
        self,
        root: Any,
        handles: list[Any],
        fixed: Container[Path] = (),
        original: Callable[[Any], Any] | None = None,
    ) -> None:
        self.numbers: dict[Path, Any] = {}
        self.handles, self._fixed, self._original = handles, fixed, original
        self._seen: dict[int, tuple[Path, Any]] = {}
        self.layout = self._take_apart(root, ())

    def _take_apart(self, value: Any, path: Path) -> Layout:
        if type(value) in _NUMBER and path not in self._fixed:  # Most of a state.
            self.numbers[path] = value
            return _NUMBER[type(value)]
        real = self._original(value) if self._original else value
        tag = _tag(cls := real.__class__)
        foreign = tag in ("function", "method") and is_foreign(real)
        if tag == "fixed" or foreign or (path in self._fixed and cls is not Traced):
            return Layout("fixed", (cls, real))
        if form := _form(real):
            self.numbers[path] = real
            return (self._alias(real, path) if form[1] else None) or Layout("numbers", form)
        if tag in _HANDLES or tag == "other":
            return Layout(tag, (self._handle(real), cls))
        if tag not in ("tuple", "method") and (alias := self._alias(value, path)):
            return alias
        detail: Any = (cls, real.maxlen) if tag == "deque" else cls
        if tag == "function":
            code = real.__code__
            detail = self._handle(real), hash(code), id(code), id(real.__globals__)
        parts = [(key, self._take_apart(part, (*path, key))) for key, part in _parts(tag, value)]
        return Layout(tag, detail, tuple(parts))

    def _alias(self, value: Any, path: Path) -> Layout | None:
        first, _ = self._seen.setdefault(id(value), (path, value))
        return None if first == path else Layout("alias", first)

    def _handle(self, value: Any) -> int:
        for index, handle in enumerate(self.handles):
            if handle is value:
                return index
        self.handles.append(value)
        return len(self.handles) - 1


def size(shape: tuple[int, ...]) -> int | None:
    return math.prod(shape) if shape else None


def _form(value: Any) -> tuple[type, tuple[int, ...]] | None:
    if isinstance(value, Traced | Rows):
        return value.kind, value.shape
    numeric = type(value) is np.ndarray or isinstance(value, np.number)
    if numeric and value.ndim <= 2 and value.size and (kind := kind_of(value.dtype)):
        return kind, value.shape
    return None


@functools.lru_cache(256)
def _tag(cls: Any) -> str:
    if issubclass(cls, _FIXED):
        return "fixed"
    if cls in (list, dict, deque, tuple, FunctionType, CellType, MethodType, functools.partial):
        return str(cls.__name__)
    for tag, base in _HANDLES.items():
        if issubclass(cls, base):
            return tag
    if issubclass(cls, tuple) and hasattr(cls, "_make"):
        return "tuple"
    return "object" if is_plain(cls) else "other"


def is_foreign(value: Any) -> bool:
    """Whether it is a function or class of Python, NumPy or SciPy. Their code is not recorded."""
    if isinstance(value, MethodType):
        return not isinstance(value.__func__, FunctionType)
    if not isinstance(value, FunctionType | type):
        return False
    library = str(value.__module__).partition(".")[0]
    return library in sys.stdlib_module_names or library in ("numpy", "scipy")


def is_plain(cls: Any) -> bool:
    """Whether an instance is no more than its `__dict__`."""
    special = "__new__", "__reduce__", "__reduce_ex__", "__getstate__"
    slots = any(vars(base).get("__slots__") for base in cls.__mro__)
    ordinary = all(getattr(cls, name) is getattr(object, name) for name in special)
    return cls is SimpleNamespace or (ordinary and not slots and cls.__dictoffset__ != 0)


def _parts(tag: str, value: Any) -> Iterable[tuple[Any, Any]]:
    match tag:
        case "object":
            return sorted(vars(value).items())
        case "dict":
            return value.items()
        case "function":
            return enumerate([value.__closure__, value.__defaults__, value.__kwdefaults__])
        case "cell":
            return [] if value == CellType() else [(0, value.cell_contents)]
        case "method":
            return enumerate([value.__func__, value.__self__])
        case "partial":
            return enumerate([value.func, value.args, value.keywords])
    return enumerate(value)


class Builder:
    """Puts a state together again, with the numbers that `numbers(path, kind, shape)` gives."""

    def __init__(self, handles: list[Any], numbers: Callable[..., Any]) -> None:
        self.handles, self.numbers = handles, numbers
        self.built: dict[Path, Any] = {}

    def fixed(self, value: Any) -> Any:
        return value

    def handle(self, tag: str, index: int) -> Any:
        return self.handles[index]

    def instance(self, cls: Any) -> Any:
        return cls.__new__(cls)

    def function(self, real: Any, cells: Any) -> Any:
        return FunctionType(real.__code__, real.__globals__, closure=cells) if cells else real

    def build(self, layout: Layout, path: Path = ()) -> Any:
        tag, detail, parts = layout
        # Lazy, so that a container is known before a part of it that refers back to it.
        built = ((key, self.build(part, (*path, key))) for key, part in parts)
        values = (value for _, value in built)
        match tag:
            case "fixed":
                return self.fixed(detail[1])
            case "alias":
                return self.built[detail]
            case "numbers":
                return self.built.setdefault(path, self.numbers(path, *detail))
            case "tuple":
                return getattr(detail, "_make", tuple)(values)
            case "method":
                return MethodType(*values)
            case "partial":
                function, arguments, keywords = values
                self.built[path] = functools.partial(function, *arguments, **keywords)
            case "object":
                vars(self.built.setdefault(path, self.instance(detail))).update(built)
            case "dict":
                self.built.setdefault(path, {}).update(built)
            case "list":
                self.built.setdefault(path, []).extend(values)
            case "deque":
                self.built.setdefault(path, deque(maxlen=detail[1])).extend(values)
            case "cell":
                cell = self.built.setdefault(path, CellType())
                for value in values:
                    cell.cell_contents = value
            case "function":
                self._build_function(layout, path)
            case _:
                return self.handle(tag, detail[0])
        return self.built[path]

    def _build_function(self, layout: Layout, path: Path) -> None:
        """Its cells come first and are filled last, since one may hold the function itself."""
        (_, closure), (_, defaults), (_, keywords) = layout.parts
        for key, cell in closure.parts:
            self.built[*path, 0, key] = (
                self.built[cell.detail] if cell.tag == "alias" else CellType()
            )
        cells = tuple(self.built[*path, 0, key] for key, _ in closure.parts)
        real = self.handles[layout.detail[0]]
        function = self.built[path] = self.function(real, cells)
        self.build(closure, (*path, 0))
        if function is not real:
            function.__defaults__ = self.build(defaults, (*path, 1))
            function.__kwdefaults__ = self.build(keywords, (*path, 2))
