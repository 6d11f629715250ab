"""Well-known games. Each starts away from its solution."""

import itertools
import math

import numpy as np

from ..checks import count, fits_in_memory
from .matrix import MatrixGame
from .quadratic import QuadraticGame

_HANDS = ("rock", "paper", "scissors")


def matching_pennies() -> MatrixGame:
    """Matching pennies: the row player wins if the coins agree."""
    sides, start = ("heads", "tails"), ([0.9, 0.1], [0.2, 0.8])
    return MatrixGame(
        [[1, -1], [-1, 1]], start=start, labels=(sides, sides), name="matching-pennies"
    )


def rps() -> MatrixGame:
    """Rock, paper, scissors."""
    payoff, start = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]], ([0.8, 0.1, 0.1], [0.1, 0.8, 0.1])
    return MatrixGame(payoff, start=start, labels=(_HANDS, _HANDS), name="rps")


def biased_rps() -> MatrixGame:
    """Rock, paper, scissors in which rock beats scissors by 3."""
    payoff = [[0, -1, 3], [1, 0, -1], [-3, 1, 0]]
    return MatrixGame(payoff, labels=(_HANDS, _HANDS), name="biased-rps")


def blotto(soldiers: int = 5, fields: int = 3) -> MatrixGame:
    """Colonel Blotto: whoever has more soldiers on more of the fields wins 1.

    Args:
        soldiers: How many soldiers each player has, which is at least 2.
        fields: How many fields there are, which is at least 3.
    """
    soldiers, fields = count("soldiers", soldiers, 2), count("fields", fields, 3)
    # Counting the plans in full could take hours, and 100 factors are already far too many.
    plans = math.comb(soldiers + fields - 1, min(soldiers, fields - 1, 100))
    fits_in_memory(
        f"Blotto with {soldiers} soldiers and {fields} fields", 4 * min(plans, 1e99) ** 2
    )
    postings = itertools.combinations_with_replacement(range(fields), soldiers)
    armies = np.array([np.bincount(posting, minlength=fields) for posting in postings])
    sizes = np.arange(soldiers + 1)  # Compare each army with each size, and pick the other's.
    beats, has = np.sign(armies[..., None] - sizes), armies[..., None] == sizes
    lead = np.tensordot(beats.astype(np.float32), has.astype(np.float32), ([1, 2], [1, 2]))
    labels = ["|".join(map(str, army)) for army in armies]
    return MatrixGame(np.sign(lead), labels=(labels, labels), name="blotto")


def random_matrix(rows: int = 10, columns: int | None = None, seed: int = 0) -> MatrixGame:
    """Random payoffs, uniform in [−1, 1].

    Args:
        rows: The number of rows.
        columns: The number of columns. By default the matrix is square.
        seed: The seed from which the payoffs are drawn.
    """
    rows = count("rows", rows)
    columns = rows if columns is None else count("columns", columns)
    fits_in_memory(f"a {rows:,} × {columns:,} game", 4 * rows * columns)
    payoff = np.random.default_rng(count("seed", seed, 0)).uniform(-1, 1, (rows, columns))
    return MatrixGame(payoff, name=f"random-matrix {rows}×{columns}, seed {seed}")


def bilinear(gap_radius: float | None = None) -> QuadraticGame:
    """F = xy without constraints, from (1, 1).

    Args:
        gap_radius: As in `Game`.
    """
    return QuadraticGame([[1.0]], start=([1.0], [1.0]), gap_radius=gap_radius, name="bilinear")


def shifted_bilinear(gap_radius: float | None = None) -> QuadraticGame:
    """F = xy − y + x/2: the game xy, with its saddle moved off the origin to (1, −½).

    Args:
        gap_radius: As in `Game`.
    """
    start = [-1.0], [1.0]
    return QuadraticGame(
        [[1.0]], b=[0.5], c=[1.0], start=start, gap_radius=gap_radius, name="shifted-bilinear"
    )
