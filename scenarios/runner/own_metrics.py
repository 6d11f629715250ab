"""What `run(..., metrics=)` asks for: built-in metrics, and functions of the point played."""

import threading
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...envs import SaddleEnv
from ...envs.arrays import Matrix
from ...envs.checks import choice
from ...envs.games.game import PointMetric
from ...envs.games.metrics import ALL_METRICS, checked_metrics
from ..results.measurements import BUILT_IN, RESERVED

_calling = threading.RLock()  # Batches share threads, for which users' functions are not written.


def chosen_metrics(env: SaddleEnv, asked: Any) -> tuple[tuple[str, ...], dict[str, PointMetric]]:
    """The built-in metrics and the functions to measure: the environment's, and those asked for."""
    names, offered = [*env.metrics], env.game.columns
    functions = dict(offered) if "gap" in names else {}
    one = isinstance(asked, str | Mapping) or not isinstance(asked, Iterable)
    for entry in [] if asked is None else [asked] if one else asked:
        if isinstance(entry, Mapping):
            for name, function in entry.items():
                _check_own(name, function, taken={*offered, *functions})
                functions[name] = function
        elif not isinstance(entry, str):
            raise TypeError(f'a metric is a name, or {{"name": function}}; got {entry!r}')
        elif choice("metric", entry, (*ALL_METRICS, "default", *offered)) in offered:
            functions[entry] = offered[entry]
        else:
            names.append(entry)
    return checked_metrics(env.game, names), functions


def call_metrics(functions: Mapping[str, PointMetric], x: Matrix, y: Matrix) -> Matrix:
    """A row for each row of x and y, and a column for each function, which gets copies of them."""
    table = np.empty((len(x), len(functions)))
    for column, (name, function) in enumerate(functions.items()):
        with _calling:
            try:
                values = map(function, x.copy(), y.copy())
                table[:, column] = [v if isinstance(v, float) else _number(name, v) for v in values]
            except Exception as error:
                error.add_note(f"In the metric {name!r}, which is called with one seed's x and y")
                raise
    return table


def _number(name: str, value: Any) -> float:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real):
        raise TypeError(f"the metric {name!r} must return one number, got {value!r:.80}")
    return float(value)


def _check_own(name: Any, function: Any, taken: set[str]) -> None:
    if not (isinstance(name, str) and name.strip()):
        raise TypeError(f"a metric's name must be text, got {name!r}")
    if name in {*BUILT_IN, *RESERVED, *taken}:
        raise ValueError(f"a metric cannot be named {name!r}: give it a name no column has")
    if not callable(function):
        raise TypeError(f"the metric {name!r} must be a function of x and y, got {function!r}")
