"""Checks on users' arguments. Each returns the clean value or raises an error that names it."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from .arrays import Array


def number(name: str, value: Any) -> float:
    """A finite real number."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    if (isinstance(value, int) and value.bit_length() > 1023) or not math.isfinite(value):
        raise ValueError(f"{name} must be finite, got {value!s:.40}")
    return float(value)


def non_negative(name: str, value: Any) -> float:
    if number(name, value) < 0:
        raise ValueError(f"{name} must not be negative, got {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be positive, got {value}")
    return float(value)


def count(name: str, value: Any, least: int = 1) -> int:
    """A whole number, which may be written as a float such as `1e5`."""
    if number(name, value) % 1:
        raise ValueError(f"{name} must be a whole number, got {value}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, got {value}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    """True or False, or 1 or 0. Python's own test would take any word, even "no", as true."""
    if not (isinstance(value, Integral | np.bool_) and value in (0, 1)):
        raise TypeError(f"{name} must be True or False, got {value!r}")
    return bool(value)


def choice(what: str, value: Any, valid: Iterable[str]) -> str:
    """One of the valid names. The error suggests the nearest."""
    names = list(valid)
    if isinstance(value, str) and value in names:
        return value
    lowered = {name.lower(): name for name in names}
    nearest = difflib.get_close_matches(str(value).lower(), lowered, n=1)
    hint = f"did you mean {lowered[nearest[0]]!r}? Choose" if nearest else "choose"
    advice = f"{hint} from: {', '.join(names)}" if names else "there are none"
    raise ValueError(f"unknown {what} {value!r}; {advice}")


def is_learner(value: Any) -> bool:
    """Whether an object or a class has a learner's methods. It needs no base class."""
    return all(hasattr(value, method) for method in ("reset", "act", "observe"))


def real_array(name: str, value: Any) -> Array:
    """A C-contiguous float64 copy of any rectangular array of real numbers."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked entries")
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows must all have the same length") from None
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, got {array.dtype.name} values")
    try:
        return np.array(array, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def finite_array(name: str, value: Any, *shape: int | None) -> Array:
    """A non-empty `real_array` of finite numbers. `None` in the shape allows any length."""
    array = real_array(name, value)
    if array.ndim != len(shape):
        raise ValueError(f"{name} must be {len(shape)}-dimensional, got shape {array.shape}")
    expected = tuple(got if n is None else n for n, got in zip(shape, array.shape, strict=True))
    if array.shape != expected:
        raise ValueError(f"{name} must have shape {expected}, got {array.shape}")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(f"{name} must be finite, got {array[tuple(index)]} at index {index}")
    return array


def fits_in_memory(what: str, numbers: float) -> None:
    """Refuse to go on if that many float64 numbers exceed the machine's memory."""
    if numbers < 1e7:
        return
    import psutil

    needed, total = min(numbers, 1e30) / 2**27, psutil.virtual_memory().total / 2**30
    if needed > total:
        raise ValueError(f"{what} needs {needed:,.0f} GiB of memory; this machine has {total:.0f}")
