"""One result for a grid of cells."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from .measurements import RESERVED
from .result import Result


def combine(parts: Iterable[tuple[Mapping[str, Any], Result]]) -> Result:
    """Join plain results into one `Result` with a cell for each set of labels, as a sweep has.

    A label stays a number if it is one in every cell, and is text otherwise. A metric that a cell
    lacks is NaN there.

    Args:
        parts: Pairs of a dict of labels, such as `{"noise": 0.1}`, and a plain result. Parts with
            the same labels must hold different learners, and agree on the game, feedback, steps,
            checkpoints and seeds.

    Raises:
        ValueError: If there is no part or no label, a label has the name of a column (such as
            `learner`, `seed` or `step`), or parts with the same labels do not fit together.
    """
    pairs = list(parts)
    results = [result for _, result in pairs]
    columns = _label_columns([labels for labels, _ in pairs])
    if any(result.grid for result in results):
        raise ValueError("combine takes plain results: pass the cells() of a combined one")
    table = _stack([result.table for result in results], columns)
    runs = _stack([result.runs for result in results], columns)
    cells: dict[tuple[Any, ...], dict[str, Any]] = {}
    strategies, points, averages, firsts = {}, {}, {}, {}
    for key, result in zip(zip(*columns.values(), strict=True), results, strict=True):
        if key in cells:
            cells[key]["settings"] = _joined_settings(cells[key], firsts[key], result)
        else:
            labels = dict(zip(columns, key, strict=True))
            cells[key] = {"labels": labels, "settings": result.settings}
            firsts[key] = result
        strategies |= {(*key, name): pair for name, pair in result.strategies.items()}
        points |= {(*key, name): pair for name, pair in result.points.items()}
        averages |= {(*key, name): pair for name, pair in result.averages.items()}
    settings = {"grid": list(columns), "cells": list(cells.values())}
    recorded = pd.DataFrame(result.versions for result in results)
    versions = {str(name): ", ".join(sorted({*own.dropna()})) for name, own in recorded.items()}
    return Result(table, runs, strategies, settings, points, versions, averages)


def _label_columns(labels: list[Mapping[str, Any]]) -> dict[str, list[Any]]:
    """Each label's value in every part, all of one type so that a CSV file can hold them."""
    columns = {}
    for name in dict.fromkeys(name for own in labels for name in own):
        values = [own.get(name, "") for own in labels]
        if not all(_is_number(value) for value in values):
            kind = str
        else:
            kind = int if all(isinstance(value, Integral) for value in values) else float
        columns[name] = [kind(value) for value in values]
    if not columns:
        raise ValueError("combine needs at least one part, with at least one label")
    return columns


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _stack(frames: list[pd.DataFrame], labels: dict[str, list[Any]]) -> pd.DataFrame:
    stacked = pd.concat(frames, ignore_index=True)
    for name in labels:
        if not isinstance(name, str) or name in RESERVED or name in stacked:
            raise ValueError(f"a label cannot be named {name!r}: give it a name no column has")
    part = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    front = pd.DataFrame(labels).take(part).reset_index(drop=True)
    return pd.concat([front, stacked], axis="columns")


def _joined_settings(cell: dict[str, Any], first: Result, part: Result) -> dict[str, Any]:
    settings, where = cell["settings"], f"two parts with the labels {cell['labels']}"
    more = part.settings
    same = {key: settings[key] == more[key] for key in ("game", "feedback", "steps", "seeds")}
    same["checkpoints"] = {*first.table["step"]} == {*part.table["step"]}
    for key in same:
        if not same[key]:
            raise ValueError(f"{where} differ in their {key}: add a label that tells them apart")
    if twice := sorted(settings["learners"].keys() & more["learners"].keys()):
        raise ValueError(f"{where} both hold the learner {twice[0]!r}")
    by_learner = {"learners", "samples_actions", "depends_on_horizon"} & more.keys()
    return settings | {key: settings.get(key, {}) | more[key] for key in by_learner}
