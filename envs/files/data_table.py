"""A table of samples from delimited text, ready for the regression games."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..checks import choice
from ..games.regression.tables import BAND
from .numerals import decimal_mark, is_missing, is_number, is_word, plain_numbers, to_number
from .sheet import SUMMARY, Row, Sheet, refuse_summary
from .source import quoted, read_lines, reading

if TYPE_CHECKING:
    import pandas as pd

_TRUTH = {"false": 0.0, "true": 1.0}


class DataTable(NamedTuple):
    """The data that `read_table` read, ready for `HuberRegression` or `DRORegression`.

    Attributes:
        X: The features, as a DataFrame. Numbers are floats, true and false are 1 and 0, and a
            column of words stays text.
        y: The target, as a Series of floats.
        groups: Each sample's group as a Series of strings, or `None`.
        classes: For a target of two words, the word coded 0 and the word coded 1, in alphabetical
            order. Otherwise it is `None`.
    """

    X: "pd.DataFrame"
    y: "pd.Series"
    groups: "pd.Series | None"
    classes: tuple[str, str] | None


def read_table(
    path: str | os.PathLike[str],
    target: str,
    *,
    groups: str | None = None,
    exclude: str | Iterable[str] = (),
) -> DataTable:
    """Read a `DataTable` from delimited text, with a row of column names and a row per sample.

    Names are matched without regard to letter case, spaces, hyphens and underscores.

    Args:
        path: The file.
        target: The name of the column to predict, which holds numbers or two different words.
        groups: The name of the column that holds each sample's group.
        exclude: The name of a column to leave out, or a list of them. Every remaining column is a
            feature.

    Raises:
        ValueError: If a column is unknown, or a value is missing, not a number or ambiguous. The
            message names the column and the file's row.
    """
    import pandas as pd

    with reading(path := Path(path)):
        table = _Samples(Sheet(read_lines(path)))
        names, y_column = table.names, table.find(target)
        group_column = None if groups is None else table.find(groups)
        if y_column == group_column:
            raise ValueError(f"column {target!r} cannot be both the target and the groups")
        excluded = map(table.find, [exclude] if isinstance(exclude, str) else exclude)
        features = table.features({y_column, group_column, *excluded})
        worded = [j for j in features if table.begins_with_text(j)]
        numeric = sorted(set(features) - set(worded))
        table.check_header(y_column, numeric)
        classes, y = table.classes(y_column)
        text = table.text(worded if group_column is None else [*worded, group_column])
        columns: dict[int, Any] = {j: table.words(j, text[j]) for j in worded}
        values = table.numbers(numeric if classes else [*numeric, y_column], y_column)
        columns |= dict(zip(numeric, values.T, strict=False))

    return DataTable(
        pd.DataFrame({names[j]: columns[j] for j in features}),
        pd.Series(y if classes else values[:, -1], name=names[y_column]),
        None if group_column is None else pd.Series(text[group_column], name=names[group_column]),
        classes,
    )


class _Samples:
    """The rows below a sheet's header, checked to have one cell for each of its `names`."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._header = sheet, next(sheet.rows())
        # pandas gives this name to its index when a file is read and saved again.
        cells = self._header.cells[: self._header.width]
        self.names = ["" if name == "Unnamed: 0" else name for name in cells]
        unnamed = [j for j, name in enumerate(self.names) if not name]
        self._rows: list[int] = []
        for self._last in sheet.rows(1):
            self._check_row(self._last, unnamed)
            self._rows.append(self._last.number)
        if not self._rows:
            raise ValueError("the file has no rows below its column names")
        self._first = next(sheet.rows(1))

    def find(self, name: str) -> int:
        """The position of the one column that goes by this name."""
        if not isinstance(name, str):
            raise TypeError(f"a column is chosen by its name, got {name!r}")
        named = {j: known for j, known in enumerate(self.names) if known}
        matches = [j for j, known in named.items() if known == name] or [
            j for j, known in named.items() if _plain(known) == _plain(name)
        ]
        if len(matches) != 1 and not any(map(_is_name, named.values())):
            self._refuse_sample_as_header()
        if len(matches) > 1:
            raise ValueError(
                f"{name!r} names both column {matches[0] + 1} and column {matches[1] + 1}"
            )
        if not matches:
            choice("column", name, (" ".join(known.split()) for known in named.values()))
        return matches[0]

    def features(self, used: set[int | None]) -> list[int]:
        """The named columns that have no other use."""
        columns = [j for j, name in enumerate(self.names) if name and j not in used]
        if not columns:
            raise ValueError("no column is left to serve as a feature")
        name, uses = Counter(self.names[j] for j in columns).most_common(1)[0]
        if uses > 1:
            self.check_header(columns[0], columns)
            raise ValueError(f"{uses} columns are named {quoted(name)}")
        return columns

    def check_header(self, target: int, numeric: list[int]) -> None:
        """A word must head a column of numbers, or head the target and not be one of its values."""
        if not any(_is_name(self.names[j]) for j in numeric):
            name, values = self.names[target], (row.cells[target] for row in self._sheet.rows(1))
            if not _is_name(name) or name in values:
                self._refuse_sample_as_header()

    def begins_with_text(self, column: int) -> bool:
        """Whether the first cell that is not missing is text."""
        rest = (row.cells[column] for row in self._sheet.rows(2))
        cells = chain([self._first.cells[column]], rest)
        return _is_text(next((cell for cell in cells if not is_missing(cell)), ""))

    def text(self, columns: list[int]) -> dict[int, list[str]]:
        """The cells of each column. None may be missing, or spelt in two ways."""
        rows = ([row.cells[j] for j in columns] for row in self._sheet.rows(1))
        text = dict(zip(columns, map(list, zip(*rows, strict=True)), strict=False))
        for column, cells in text.items():
            spellings: dict[str, str] = {}
            for cell in dict.fromkeys(cells):
                if is_missing(cell):  # Reading it as a number says what is missing.
                    self._number(cell, ".", self._rows[cells.index(cell)], column, optional=False)
                if (known := spellings.setdefault(_essence(cell), cell)) != cell:
                    raise ValueError(
                        f"{self._place_of(cell, cells, column)}: {quoted(cell)} may be another "
                        f"spelling of {quoted(known)}; spell them alike, or give them clearly "
                        "different names"
                    )
        return text

    def words(self, column: int, cells: list[str]) -> list[str]:
        """The cells of a feature that begins with text, if the rest is text too."""
        for cell in dict.fromkeys(cells):
            if not _is_text(cell):
                raise ValueError(
                    f"{self._place(self._rows[0], column)}: {quoted(cells[0])} is not a number, "
                    f"yet row {self._rows[cells.index(cell)]} holds {quoted(cell)}; write all "
                    "numbers or all words, or exclude the column"
                )
        return cells

    def classes(self, column: int) -> tuple[tuple[str, str] | None, list[float]]:
        """The two words of a text target, in alphabetical order, and the target as 0 and 1."""
        cells = self.text([column])[column] if is_word(self._last.cells[column]) else []
        words = list(dict.fromkeys(cells))
        if not words or not all(map(is_word, words)):
            return None, []
        if len(words) != 2:
            shown = ", ".join(map(quoted, words[:3])) + ", ..." * (len(words) > 3)
            raise ValueError(
                f"{self._place_of(words[:3][-1], cells, column)}: a text target needs exactly two "
                f"values, but this one has {len(words)}: {shown}"
            )
        negative, positive = sorted(words, key=str.casefold)
        return (negative, positive), [float(cell == positive) for cell in cells]

    def numbers(self, columns: list[int], target: int) -> Array:
        def body() -> Iterable[Row]:
            return (Row(n, [cells[j] for j in columns]) for n, cells in self._sheet.rows(1))

        mark = decimal_mark(body(), self._sheet.separator)
        values = np.empty((len(self._rows), len(columns)))
        for i, (number, cells) in enumerate(body()):
            values[i] = plain_numbers(cells, mark) or [
                self._number(cell, mark, number, j, optional=j != target)
                for cell, j in zip(cells, columns, strict=True)
            ]
        self._refuse_summary(values[-1], values[:-1])
        return values

    def _refuse_sample_as_header(self) -> None:
        """Stop at a header of values, unless it is pandas' 0, 1, 2."""
        if any(name != str(j) for j, name in enumerate(filter(None, self.names))):
            raise ValueError(
                f"row {self._header.number} reads as a sample; the table needs a row of column "
                "names, in which the target or a feature is named by a word"
            )

    def _refuse_summary(self, last: Array, others: Array) -> None:
        where = f"row {self._last.number}"
        for j, cell in enumerate(self._last.cells):
            # A name that other rows share, such as `average`, is a group.
            shared = (row.cells[j] == cell for row in self._sheet.rows(1))
            if SUMMARY.fullmatch(cell) and sum(shared) == 1:
                refuse_summary(where, cell, last, others)
        # Unmarked totals. With fewer than three numbers to add up, they may be chance.
        with np.errstate(over="ignore", invalid="ignore"):
            adds_up = np.allclose(others.sum(axis=0), last, rtol=1e-9, atol=0)
        if adds_up and np.count_nonzero(others, axis=0).max(initial=0) >= 3:
            raise ValueError(f"{where} holds the totals of the rows above; delete it")

    def _place(self, number: int, column: int) -> str:
        return f"row {number}, column {quoted(self.names[column])}"

    def _place_of(self, cell: str, cells: list[str], column: int) -> str:
        return self._place(self._rows[cells.index(cell)], column)

    def _check_row(self, row: Row, unnamed: list[int]) -> None:
        header = f"row {self._header.number}"
        if not row.width <= len(self.names) <= len(row.cells):
            raise ValueError(
                f"row {row.number} has {row.width} cells, but {header} names "
                f"{len(self.names)} columns"
            )
        for j in unnamed:
            # An unnamed first column is the index that pandas and R write, unless it has decimals.
            if row.cells[j] and (j > 0 or re.fullmatch(r"[+-]?\d*[.,]\d+", row.cells[j])):
                raise ValueError(f"column {j + 1} has values but no name in {header}")

    def _number(self, cell: str, mark: str, number: int, column: int, *, optional: bool) -> float:
        if cell.lower() in _TRUTH:
            return _TRUTH[cell.lower()]
        try:
            if "/" in cell and is_number(cell):
                raise ValueError(f"{quoted(cell)} may be a fraction, a date or a pair of readings")
            return to_number(cell, mark)
        except ValueError as error:
            fix = "fill it in or delete the row" if is_missing(cell) else "write a plain number"
            fix += ", or exclude the column" * optional
            raise ValueError(f"{self._place(number, column)}: {error}; {fix}") from None


def _is_name(text: str) -> bool:
    return is_word(text) and text.lower() not in _TRUTH


def _is_text(cell: str) -> bool:
    return _is_name(cell) or bool(BAND.fullmatch(cell))


def _essence(text: str) -> str:
    """What `North`, `north` and `north.` have in common, or `1` and `1.0`."""
    return re.sub(r"(\.0*|\x00)$", "", unicodedata.normalize("NFKC", text).casefold())


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", _essence(name))
