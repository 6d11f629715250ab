"""Describe games, feedback models and learners by their constructors' arguments."""

import functools
import hashlib
import inspect
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

_LARGEST_LISTED = 400


class Configured:
    """An object that keeps each constructor argument in an attribute of the same name."""

    def __repr__(self) -> str:
        return _as_call(self)


def label(instance: object) -> str:
    """A learner's default name: its class, with each setting that differs from the default."""
    return _as_call(instance).removesuffix("()")


def arguments(instance: object) -> dict[str, Any]:
    """The constructor's arguments, as far as the instance has kept them."""
    names = _parameters(type(instance))
    return {name: getattr(instance, name) for name in names if hasattr(instance, name)}


def describe(value: Any) -> Any:
    """A value as plain JSON data. A large array is given by its shape and a digest."""
    if isinstance(value, list | tuple):  # A tree has thousands of these, with its actions' names.
        return [item if type(item) is str else describe(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {str(key): describe(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(describe, value), key=str)
    if isinstance(value, np.ndarray):
        if value.size <= _LARGEST_LISTED and value.dtype == float and np.isfinite(value).all():
            return value.tolist()  # Far quicker than entry by entry.
        if value.size <= _LARGEST_LISTED or value.dtype == object:
            return describe(value.tolist())
        return {"shape": list(value.shape), "sha256": _digest(value)}
    if hasattr(value, "tocsr"):
        rows = value.tocsr()
        return {"shape": list(rows.shape), "sha256": _digest(rows.indptr, rows.indices, rows.data)}
    if hasattr(value, "__qualname__"):
        return f"{getattr(value, '__module__', '')}:{value.__qualname__}"
    if isinstance(value, functools.partial):
        return describe({"function": value.func, "args": value.args, "keywords": value.keywords})
    if not isinstance(value, Configured) and type(value).__repr__ is not object.__repr__:
        return _repr(value)
    return describe({"type": type(value).__name__, **arguments(value)})


@functools.cache
def _parameters(cls: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(cls).parameters


def _digest(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).view(np.uint8).data)
    return digest.hexdigest()


def _as_call(instance: object) -> str:
    parameters, shown = _parameters(type(instance)), {}
    for name, value in arguments(instance).items():
        if parameters[name].kind is inspect.Parameter.VAR_KEYWORD and isinstance(value, Mapping):
            shown |= value
        elif not _is_default(value, parameters[name].default):
            shown[name] = value
    settings = ", ".join(f"{name}={_brief(value)}" for name, value in shown.items())
    return f"{type(instance).__name__}({settings})"


def _is_default(value: Any, default: Any) -> bool:
    return default is not inspect.Parameter.empty and describe(value) == describe(default)


def _brief(value: Any) -> str:
    """A repr that is short, and the same in every process."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in (tuple, list):
        items = ", ".join(map(_brief, value))
        return f"({items})" if isinstance(value, tuple) else f"[{items}]"
    if shape := getattr(value, "shape", None):
        if isinstance(value, np.ndarray) and value.size <= 12:
            return repr(value.tolist())
        digest = hashlib.sha256(str(describe(value)).encode()).hexdigest()
        return f"<{'×'.join(map(str, shape))} array {digest[:6]}>"
    if hasattr(value, "__qualname__"):
        return value.__name__
    return _as_call(value) if type(value).__repr__ is object.__repr__ else _repr(value)


def _repr(value: Any) -> str:
    return re.sub(r" at 0x\w+", "", repr(value))  # An address differs in each process.
