"""Ready experiments, each of which poses one question.

An entry `some-name` is the scenario some_name.toml in this folder. A module some_name.py beside it
may define `present(result) -> (table, figure)`.
"""

from __future__ import annotations

import importlib
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from ..results import Result

__all__ = ["Entry", "entries"]

_FOLDER = Path(__file__).parent


class Entry(NamedTuple):
    """One of the built-in experiments.

    Attributes:
        name: Its name, as `saddlegym run` takes it.
        file: The path of its scenario.
        description: The question that it poses, in one line.
    """

    name: str
    file: Path

    @property
    def description(self) -> str:
        return tomllib.loads(self.file.read_text(encoding="utf-8"))["description"]

    def run(self, **options: Any) -> Result:
        """Play the scenario and return its `Result`. The `options` are those of `sweep`."""
        from ..sweeps import sweep

        return sweep(self.file, **options)

    def present(self, result: Result) -> tuple[DataFrame, Figure]:
        """The table and the figure that answer the entry's question, from its `result`."""
        present = self.function("present")
        return present(result) if present else (result.summary(), result.plot())

    def function(self, name: str) -> Callable[..., Any] | None:
        """A function of the entry's module, if it has one by that name."""
        if not self.file.with_suffix(".py").exists():
            return None
        return getattr(importlib.import_module(f".{self.file.stem}", __name__), name, None)


def entries() -> dict[str, Entry]:
    """A dict from each built-in experiment's name to its `Entry`, in alphabetical order."""
    files = {file.stem.replace("_", "-"): file for file in _FOLDER.glob("[!_.]*.toml")}
    return {name: Entry(name, files[name]) for name in sorted(files)}
