"""Games from files and from other libraries."""

import os
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ..arrays import Array
from ..checks import choice, finite_array
from ..games.constant_sum import check_constant_sum
from ..games.game import Labels
from ..games.lagrangian import Lagrangian
from ..games.matrix import MatrixGame
from ..games.trees.game import TreeGame
from ..games.trees.openspiel import walk_openspiel
from .efg import parse_efg
from .nfg import parse_nfg
from .payoff_table import SIDES, parse_payoff_table
from .programs import is_program_file, read_program
from .source import check_size, quoted, read_lines, reading


def load_game(
    path: str | os.PathLike[str], labels: str | None = None, *, standardize: bool | None = None
) -> MatrixGame | TreeGame | Lagrangian:
    """Read a `MatrixGame`, a `TreeGame` or a `Lagrangian` from a file.

    The game keeps the file's labels. It is named by a Gambit file's title, or else after the file.

    Args:
        path: The file, whose suffix says what it holds. A `.csv`, `.tsv`, `.txt` or `.npy` file
            holds what the row player receives. Gambit's `.nfg` and `.efg` hold a two-player
            constant-sum matrix game and tree. An `.mps`, `.qps` or `.lp` file holds a program, and
            may be gzipped.
        labels: Which sides of a text table are labelled. `"rows"` means that the first column names
            the rows, and `"columns"` that the first row names the columns. The other values are
            `"both"` and `"none"`. It is needed only where numbers could be labels.
        standardize: Whether a program plays in balanced units, as it does by default.

    Raises:
        ValueError: If the file is malformed, ambiguous or over a size limit. The message says
            where.
    """
    if labels is not None:
        labels = choice("labels", labels.lower() if isinstance(labels, str) else labels, SIDES)
    with reading(path := Path(path)):
        if is_program_file(path) and not labels:
            return read_program(path, standardize is None or standardize)
        if standardize is not None and not is_program_file(path):
            raise ValueError("standardize applies to a program, in an MPS or LP file")
        suffix, names, title = path.suffix.lower(), (None, None), ""
        if suffix in (".csv", ".tsv", ".txt"):
            payoff, names = parse_payoff_table(read_lines(path), labels)
        elif suffix not in (".nfg", ".efg", ".npy") and not is_program_file(path):
            raise ValueError(
                "a game's file must end in .csv, .tsv, .txt, .npy, .nfg, .efg, .mps or .lp"
            )
        elif labels:
            raise ValueError(f"labels applies to a table of text, not to a {suffix} file")
        elif suffix == ".efg":
            tree, title = parse_efg("".join(read_lines(path)))
            return TreeGame(tree, name=title or path.stem)
        elif suffix == ".nfg":
            payoff, column, names, title = parse_nfg("".join(read_lines(path)))
            _check_constant_sum(payoff, column, names)
        else:
            payoff = _read_npy(path)
        return MatrixGame(payoff, labels=names, name=title or path.stem)


def from_nashpy(game: Any) -> MatrixGame:
    """Convert a game of Nashpy's to a `MatrixGame`.

    Args:
        game: A `nashpy.Game` whose two payoffs have the same sum in every cell.
    """
    if not hasattr(game, "payoff_matrices"):
        raise TypeError(f"game must be a nashpy.Game, got {type(game).__name__}")
    first, second = map(np.asarray, game.payoff_matrices)
    row = finite_array("the row player's payoff", first, None, None)
    column = finite_array("the column player's payoff", second, *row.shape)
    # Given one matrix, Nashpy negates it in its own type, which wraps around if unsigned.
    if first.dtype.kind not in "iu" or not np.array_equal(second, -first):
        floats = [matrix.dtype for matrix in (first, second) if matrix.dtype.kind == "f"]
        precision = max(float(np.finfo(dtype).eps) for dtype in [np.float64, *floats])
        _check_constant_sum(row, column, precision=precision)
    return MatrixGame(row)


def from_openspiel(game: Any) -> MatrixGame | TreeGame:
    """Convert a two-player constant-sum game of OpenSpiel's, keeping its names.

    A `pyspiel.MatrixGame` gives a `MatrixGame`. Any other game gives a `TreeGame`, which needs
    perfect recall and may have up to ten million nodes.

    Args:
        game: A `pyspiel.Game`, or a string that `pyspiel.load_game` takes.
    """
    import pyspiel

    game = pyspiel.load_game(game) if isinstance(game, str) else game
    if not isinstance(game, pyspiel.Game):
        raise TypeError(f"game must be a pyspiel.Game or its name, got {type(game).__name__}")
    if not hasattr(game, "row_utilities"):
        return TreeGame(walk_openspiel(game), name=str(game).removesuffix("()"))
    row = finite_array("the row player's payoff", game.row_utilities(), None, None)
    column = finite_array("the column player's payoff", game.col_utilities(), *row.shape)
    labels = (
        [game.row_action_name(i) for i in range(game.num_rows())],
        [game.col_action_name(j) for j in range(game.num_cols())],
    )
    _check_constant_sum(row, column, labels)
    return MatrixGame(row, labels=labels, name=game.get_type().short_name or None)


def _read_npy(path: Path) -> Array:
    # Mapping a file never unpickles, and holds the declared shape against the file's size.
    try:
        with np.errstate(over="ignore"):
            array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        reason = str(error).partition("\n")[0][:100]
        raise ValueError(f"the file is not a complete .npy array of numbers ({reason})") from None
    if array.ndim != 2:
        raise ValueError(f"the array must be 2-dimensional, got shape {array.shape}")
    check_size(*array.shape)
    return finite_array("the array", array, None, None)


def _check_constant_sum(
    row: Array, column: Array, labels: Labels = (None, None), precision: float = 2.0**-52
) -> None:
    def cell(index: int) -> str:
        indices = zip(labels, divmod(index, row.shape[1]), strict=True)
        i, j = (quoted(str(names[k])) if names else k + 1 for names, k in indices)
        return f"row {i}, column {j}"

    check_constant_sum(row, column, cell, precision)
