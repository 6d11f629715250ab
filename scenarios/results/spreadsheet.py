"""CSV files in which numbers are exact and text stays text."""

import codecs
import re
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

# What a spreadsheet or pandas would take for a formula, number, date, truth value or blank.
MISREAD = re.compile(
    r"""[\W\d]
    | (na|n/a|nan|null|none|true|false|inf|infinity)\s*$
    | (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/.,\s]*\d[-/.,\s\d]*$""",
    re.IGNORECASE | re.VERBOSE,
)
_ROWS_AT_ONCE = 2**14


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a table. Text is quoted, and gets a leading apostrophe if it could be misread."""
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # Excel needs the mark at the start to recognise UTF-8.
        file.write(b",".join(map(_cell, frame.columns)) + b"\n")
        for first in range(0, len(frame), _ROWS_AT_ONCE):
            columns = [_cells(own) for _, own in frame.iloc[first : first + _ROWS_AT_ONCE].items()]
            file.write(b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n")


def read_csv(path: Path, columns: dict[str, Any]) -> pd.DataFrame:
    """Read what `write_csv` wrote, given the table's `column_types`."""
    frame = pd.read_csv(
        path,
        header=0,
        names=list(columns),
        # Python's float() is exact; the default parser of pandas 2 can miss the last digit.
        dtype={name: object if kind == "float64" else kind for name, kind in columns.items()},
        keep_default_na=False,
        na_values={name: [""] for name, kind in columns.items() if kind != "str"},
    )
    for name, kind in columns.items():
        if kind == "str":
            frame[name] = frame[name].str.removeprefix("'")
        elif kind == "float64":
            frame[name] = frame[name].astype(float)
    return frame


def column_types(frame: pd.DataFrame) -> dict[str, str]:
    return {
        str(name): str(kind) if pd.api.types.is_numeric_dtype(kind) else "str"
        for name, kind in frame.dtypes.items()
    }


def _cells(column: pd.Series) -> list[bytes]:
    if column.dtype != np.float64:
        codes, values = column.factorize(use_na_sentinel=False)
        return np.array([*map(_cell, values)], object)[codes].tolist()
    # The shortest exact digits, as from `repr`, in a tenth of its time.
    values = np.ascontiguousarray(column)
    cells = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
    for row in np.flatnonzero(~np.isfinite(values)):
        cells[row] = _cell(values[row])
    return cells


def _cell(value: Any) -> bytes:
    if pd.isna(value) is True:
        return b'""'
    text = str(value)
    if isinstance(value, Number | np.bool_):
        return text.encode()
    return ('"' + "'" * bool(MISREAD.match(text)) + text.replace('"', '""') + '"').encode()
