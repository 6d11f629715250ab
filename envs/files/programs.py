"""Linear and quadratic programs from MPS and LP files, which HiGHS parses."""

import gzip
import re
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..games.lagrangian import Lagrangian
from .source import MAX_TEXT_BYTES, quoted

_SUFFIX = re.compile(r"\.(mps|qps|lp)(\.gz)?$", re.IGNORECASE)
# HiGHS misreads some ways to write an MPS file's sense, such as PuLP's comment or a single line.
_SENSE = re.compile(r"^(?:OBJSENSE\s+|\*SENSE:)(MAX|MIN)\w*\s*?\n", re.IGNORECASE | re.MULTILINE)
# It also passes over OBJNAME, and takes the first free row for the cost.
_OTHER_COST = re.compile(r"^OBJNAME\s+(\S+)\s.*?^ +N +(\S+)", re.DOTALL | re.MULTILINE)
# Its errors, and those warnings after which it would go on with another program than the file's.
_COMPLAINT = re.compile(
    r"^(?:ERROR:|WARNING:(?=.*(?:ignored|same name|fixed)))\s*(.*)", re.MULTILINE
)
_VALUE = re.compile(r"[+-]?([\d.]+([de][+-]?\d+)?|inf(inity)?)", re.IGNORECASE)
_DATA_LINE, _NAME_COLUMNS, _JOIN = re.compile(r"^ .*", re.MULTILINE), (4, 14, 39), "\x1a"


def is_program_file(path: Path) -> bool:
    return bool(_SUFFIX.search(path.name))


def read_program(
    path: Path, standardize: bool = True, name: str | None = None, **options: Any
) -> Lagrangian:
    """The file's program, by default named after the file."""
    from scipy import sparse

    stem, form, zipped, _ = _SUFFIX.split(path.name)
    text, is_mps = _text(path, bool(zipped)), form.lower() != "lp"
    if is_mps and (found := _OTHER_COST.search(text)) and found[1] != found[2]:
        raise ValueError(f"the cost {quoted(found[1])} must be the first row of type N")
    model = _parsed(_SENSE.sub("", text), "mps") if is_mps else _parsed(text, "lp")
    senses = [model.lp_.sense_.name[1:4], *_SENSE.findall(text)]
    lp, n = model.lp_, model.lp_.num_col_
    names, row_names = (
        [name.replace(_JOIN, " ") for name in side] for side in (lp.col_names_, lp.row_names_)
    )
    bounds = np.transpose([lp.col_lower_, lp.col_upper_])
    _check_variables(names, bounds, [kind.name != "kContinuous" for kind in lp.integrality_])

    matrix, hessian, p = lp.a_matrix_, model.hessian_, None
    a = sparse.csc_array((matrix.value_, matrix.index_, matrix.start_), (lp.num_row_, n)).tocsr()
    if hessian.dim_:
        lower = sparse.csc_array((hessian.value_, hessian.index_, hessian.start_), (n, n))
        p = lower + sparse.tril(lower, -1).T

    # A range is two inequalities, and a lower limit is an upper one on the negated row.
    low, high = np.array(lp.row_lower_), np.array(lp.row_upper_)
    limits, equal = np.transpose([-low, high]), np.flatnonzero(low == high)
    rows, upper = np.nonzero((limits < np.inf) & (low != high)[:, None])
    sides = np.where(np.isfinite(high - low)[rows], upper + 1, 0)
    labels = [row_names[i] + ("", " (low)", " (high)")[k] for i, k in zip(rows, sides, strict=True)]
    return Lagrangian(
        lp.col_cost_,
        P=p,
        A_ub=a[rows] * (2.0 * upper[:, None] - 1),
        b_ub=limits[rows, upper],
        A_eq=a[equal],
        b_eq=high[equal],
        bounds=bounds,
        constant=lp.offset_,
        maximize=senses[-1].upper() == "MAX",
        labels=(names, labels + [row_names[i] for i in equal]),
        standardize=standardize,
        name=name or stem,
        **options,
    )


def _text(path: Path, zipped: bool) -> str:
    try:
        with (gzip.open if zipped else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_BYTES + 1)
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8 text; save it again as UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"the file is not a whole gzip file ({error})") from None
    if len(text) > MAX_TEXT_BYTES:
        raise ValueError(f"the file is over the limit of {MAX_TEXT_BYTES:,} bytes of text")
    return text


def _parsed(text: str, form: str) -> Any:
    """HiGHS's model. It reads only files, and tells their form by a suffix in lower case."""
    import highspy

    highs, log = highspy.Highs(), []
    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("small_matrix_value", 1e-12)  # The least that it allows.
    highs.setOptionValue("large_matrix_value", np.inf)
    highs.cbLogging.subscribe(lambda event: log.append(event.message))
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, f"program.{form}")).write_text(text + "\n", encoding="utf-8")
        failed = highs.readModel(str(copy)) == highspy.HighsStatus.kError
    report = "\n".join(log)
    # Its other parser, for names with spaces, takes integer variables for continuous ones.
    if (
        "switching to fixed" in report
        and (joined := _DATA_LINE.sub(_with_joined_names, text)) != text
    ):
        return _parsed(joined, form)
    if (found := _COMPLAINT.search(report)) or failed:
        line = re.match(r"\s*--> .*:(\d+):\d+", report[found.end() :]) if found else None
        reason = re.sub(": ignored$", "", found[1])[:200] if found else "HiGHS gives no reason"
        raise ValueError(
            f"cannot read it as an {form.upper()} file: {f'line {line[1]}: ' if line else ''}"
            f"{reason.replace(str(copy), 'the file').replace(_JOIN, ' ')}"
        )
    if form == "mps":
        _check_entries(text)
    return highs.getModel()


def _check_entries(text: str) -> None:
    """HiGHS passes over an entry with no value, and makes a variable of a misspelt bound."""
    section, variables = "", set()
    for line in text.splitlines():
        words = line.partition(" $")[0].split()
        if not words or line[0] == "*" or "'MARKER'" in words:
            continue
        if not line[0].isspace() and (len(words) == 1 or words[0] in ("QSECTION", "QCMATRIX")):
            section = words[0].upper()
        elif section in ("COLUMNS", "RHS", "RANGES") and not _VALUE.fullmatch(words[-1]):
            raise ValueError(f"the line {quoted(' '.join(words))} of {section} lacks a value")
        elif section == "COLUMNS":
            variables.add(words[0])
        elif section == "BOUNDS" and variables.isdisjoint(words[1:3]):
            raise ValueError(f"the bound {quoted(' '.join(words))} names no variable of COLUMNS")


def _with_joined_names(match: re.Match[str]) -> str:
    """A line of fixed form, with each space inside a name replaced by `_JOIN`."""
    line = match[0]
    for start in _NAME_COLUMNS:
        name = re.sub(r"(?<=\S) +(?=\S)", lambda gap: _JOIN * len(gap[0]), line[start : start + 8])
        line = line[:start] + name + line[start + 8 :]
    return line


def _check_variables(names: list[str], bounds: Any, discrete: list[bool]) -> None:
    if not names:
        raise ValueError("the program has no variables")
    if listed := [quoted(names[i]) for i in np.flatnonzero(discrete)]:
        more = f" and {len(listed) - 5:,} more" * (len(listed) > 5)
        raise ValueError(
            "a program with integer or semi-continuous variables is not convex, and this one has "
            f"{', '.join(listed[:5])}{more}"
        )
    for name, (low, high) in zip(names, bounds, strict=True):
        if low > high:
            raise ValueError(
                f"the program is infeasible: {quoted(name)} must be at least {low:g} and at most "
                f"{high:g}"
            )
