"""Every family, feedback model and learner through every interface, beside plain NumPy.

    python benchmarks/wide.py                       # everything
    python benchmarks/wide.py Exp3 kuhn             # the rows whose names contain one of these
    python benchmarks/wide.py game: --columns solve # one column of one table

Each cell is how many times faster saddlegym is.
"""

import argparse
import functools
from collections.abc import Callable
from functools import partial
from typing import Any

import interfaces
import numpy as np
from interfaces import Setting, Times
from plain.learners import RULES
from saddlegym import envs, learners
from saddlegym.envs import make_game
from saddlegym.envs.games.metrics import ALL_METRICS
from scipy import sparse
from timing import duration, heading, row

SMALL, LARGE = 1000, 7  # The many seeds of a small game, and of a large one.


def sparse_game(rows: int, columns: int) -> envs.MatrixGame:
    return envs.MatrixGame(sparse.random_array((rows, columns), density=9 / columns, rng=0))


def custom_game(n: int, jit: bool = False) -> envs.CustomGame:
    a = np.random.default_rng(0).standard_normal((n, n))
    options = {"x_domain": envs.Ball(n, 1), "y_domain": envs.Ball(n, 1), "jit": jit}
    return envs.CustomGame(dF_dx=lambda x, y: y @ a.T + 1, dF_dy=lambda x, y: x @ a - 1, **options)


def program(name: str, n: int) -> envs.Game:
    return make_game(name, variables=n, inequalities=n // 2, equalities=n // 5)


def standardised(n: int) -> envs.Lagrangian:
    given = vars(program("linear-program", n))
    limits = {key: given[key] for key in ("A_ub", "b_ub", "A_eq", "b_eq")}
    return envs.Lagrangian(given["c"], **limits, standardize=True)


def matrix(rows: int, columns: int, **options: Any) -> Callable[[], envs.Game]:
    return partial(make_game, "random-matrix", rows=rows, columns=columns, **options)


def own_metric(x: np.ndarray, y: np.ndarray) -> float:
    return x @ x + y @ y


REGRESSIONS = "huber", "cvar", "chi-square", "worst-group", "worst-group-logistic"
PROGRAM_SIZES = (11, SMALL), (401, LARGE)
# How each game is built, and its many seeds.
GAMES: dict[str, tuple[Callable[[], Any], int]] = {
    "matrix 5×7": (matrix(5, 7), SMALL),
    "matrix 301×709": (matrix(301, 709), LARGE),
    "matrix 9,001×3": (matrix(9001, 3), LARGE),
    "matrix 19×4,999": (matrix(19, 4999), LARGE),
    "sparse matrix 1,501×907": (partial(sparse_game, 1501, 907), LARGE),
    "kuhn": (partial(make_game, "kuhn"), SMALL),
    "leduc": (partial(make_game, "leduc"), LARGE),
    "liars-dice": (partial(make_game, "liars-dice", sides=5), LARGE),
    "quadratic 7": (partial(make_game, "quadratic", size=7), SMALL),
    "quadratic 403": (partial(make_game, "quadratic", size=403), LARGE),
    **{
        f"{name} {n}": (partial(program, name, n), seeds)
        for name in ("linear-program", "quadratic-program")
        for n, seeds in PROGRAM_SIZES
    },
    **{f"standardised {n}": (partial(standardised, n), seeds) for n, seeds in PROGRAM_SIZES},
    **{
        f"{name} {n:,}×{d}": (partial(make_game, name, rows=n, features=d), seeds)
        for name in REGRESSIONS
        for n, d, seeds in ((57, 3, SMALL), (5003, 37, LARGE))
    },
    **{f"custom {n}": (partial(custom_game, n), LARGE) for n in (3, 307)},
    "custom 2, `jit`": (partial(custom_game, 2, True), SMALL),
    "custom 307, `jit`": (partial(custom_game, 307, True), LARGE),
}
FAMILIES = list(GAMES)
MATRICES, TREES = ("matrix 5×7", "matrix 301×709"), ("kuhn", "leduc", "liars-dice")
GAMES["random start 5×7"] = matrix(5, 7, start="random"), SMALL
GAMES["random start 301×709"] = matrix(301, 709, start="random"), LARGE

# Each column, from a setting, its game's builder and its many seeds.
COLUMNS: dict[str, Callable[[Setting, Any, int], Times]] = {
    "step": lambda setting, build, seeds: interfaces.step(setting),
    "vector": lambda setting, build, seeds: interfaces.step(setting, seeds),
    "single": lambda setting, build, seeds: interfaces.single_agent(setting),
    "loop": lambda setting, build, seeds: interfaces.loop(setting),
    "one": lambda setting, build, seeds: interfaces.compiled(setting, 1),
    "many": lambda setting, build, seeds: interfaces.compiled(setting, seeds),
    "gap": lambda setting, build, seeds: interfaces.gap(setting),
    "solve": lambda setting, build, seeds: interfaces.solve(build),
    "sweep": lambda setting, build, seeds: interfaces.sweep(setting),
    "metric": lambda setting, build, seeds: interfaces.compiled(setting, seeds, own_metric),
    "each": lambda setting, build, seeds: interfaces.game_for_each_seed(setting, min(seeds, 100)),
    "hand": lambda setting, build, seeds: interfaces.hand(setting),
}
PLAYING = ["loop", "one", "many"]
STEPPING = ["step", "vector", "single", *PLAYING]

# For each row of a table: its game, and the rest of its `Setting`.
Rows = dict[str, tuple[str, dict[str, Any]]]


def on(games: Any, *labels: str, **setting: Any) -> Rows:
    return {", ".join([*labels, game]): (game, setting) for game in games}


def feedback_rows() -> Rows:
    rows: Rows = {}
    for model in envs.Exact(), envs.MultiplicativeNoise(0.5), envs.StudentTNoise(0.1, 3):
        rows |= on(MATRICES, type(model).__name__, feedback=model)
    regressions = [name for name in GAMES if name.startswith(("huber", "worst-group "))]
    bandit = {"feedback": envs.Bandit(), "learner": learners.Exp3IX()}
    return (
        rows
        | on(MATRICES + TREES, "SampledActions", feedback=envs.SampledActions())
        | on(regressions, "Minibatch", feedback=envs.Minibatch(13))
        | on([*MATRICES, "kuhn"], "Bandit with Exp3IX", **bandit)
    )


def learner_rows() -> Rows:
    rows: Rows = {}
    for kind in RULES:
        name, own = kind.__name__, kind()
        if not own.learns:
            rows |= on(MATRICES, f"PSOGDA against {name}", learner=(learners.PSOGDA(), own))
        elif kind is not learners.PSOGDA:
            rows |= on(MATRICES, name, learner=own)
    rows |= on(MATRICES, "Alternating", learner=learners.Alternating(learners.GDA()))
    for own in learners.Exp3(), learners.RegularizedExp3():
        rows |= on(
            MATRICES, f"{type(own).__name__} under Bandit", learner=own, feedback=envs.Bandit()
        )
    return rows


def tree_rows() -> Rows:
    rows: Rows = {}
    for variant in "vanilla", "plus", "discounted", "predictive":
        rows |= on(TREES, f"{variant} CFR", learner=learners.CFR(variant), feedback=envs.Exact())
    rows |= on(TREES, "MMD", learner=learners.MMD(), feedback=envs.Exact())
    for own in learners.CFR("vanilla", alternating=False), learners.TrailingAnchor():
        label = f"sampled {type(own).__name__}"
        rows |= on(TREES, label, learner=own, feedback=envs.SampledActions())
    return rows


TABLES: dict[str, tuple[Rows, list[str]]] = {
    "game": (on(FAMILIES), [*STEPPING, "gap", "solve"]),
    "feedback": (feedback_rows(), STEPPING),
    "learner": (learner_rows(), PLAYING),
    "in a tree": (tree_rows(), PLAYING),
    "TreeEnv": (on(TREES), ["hand"]),
    "all metrics": (on([*MATRICES, "leduc"], metrics=ALL_METRICS), STEPPING[:4]),
    "random start": (on(name for name in GAMES if name.startswith("random")), PLAYING),
    "experiment": (on(MATRICES), ["metric", "each", "sweep"]),
}


@functools.cache
def built(game: str) -> Any:
    return GAMES[game][0]()


def cell(label: str, times: Times) -> str:
    ratio = times[1] / times[0]
    measured.append((ratio, label, times))
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.2g}"


def table(title: str, rows: Rows, columns: list[str]) -> None:
    heading(title, *columns)
    for label, (game, rest) in rows.items():
        setting, cells = Setting(built(game), **rest), []
        for column in columns:
            if setting.game.has_objective or column not in ("single", "gap", "solve"):
                times = COLUMNS[column](setting, *GAMES[game])
                cells.append(cell(f"{title}: {label}: {column}", times))
            else:
                cells.append("–")
        row([label, *cells])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", default=[""], help="parts of 'table: row'")
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    asked = parser.parse_args()
    measured: list[tuple[float, str, Times]] = []

    for title, (rows, columns) in TABLES.items():
        rows = {key: rows[key] for key in rows if any(w in f"{title}: {key}" for w in asked.rows)}
        if rows and (columns := [column for column in columns if column in asked.columns]):
            table(title, rows, columns)
    if asked.columns is COLUMNS and any(word in "command line:" for word in asked.rows):
        heading("command line", "`saddlegym run`")
        for n, m, steps in (5, 7, 100_000), (301, 709, 5000):
            label = f"file {n}×{m}, {steps:,} steps"
            row([label, cell(label, interfaces.command_line(n, m, steps))])
    if not measured:
        parser.error("no row has such a name and column")

    heading("the worst", "ratio", "saddlegym", "plain")
    for ratio, label, times in sorted(measured)[:12]:
        row([label, f"{ratio:.2f}", *map(duration, times)])
