"""What the commands print about a game: what was read, its solution, and a fitted model."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...envs import Equilibrium, Game, Lagrangian, MatrixGame, TreeGame
from ...envs.arrays import Array
from ...envs.games.regression.regression import Regression
from ...envs.games.trees.tree import PLAYERS
from ...envs.words import counted
from ..results import Result
from ..results.spreadsheet import write_csv
from ..sweeps.builder import Builder
from .folders import COEFFICIENTS, VARIABLES, add_file
from .subjects import Subject
from .terminal import abruptly, print_table, say

_DIGITS = 10
_MOST_LISTED = 20


def solve_subject(subject: Subject) -> None:
    with abruptly():
        game = subject.build(Builder(Path()))
        if from_file := "file" in (subject.game or ()):
            say(*what_was_read(game))
        solution = game.solve()
    if isinstance(game, MatrixGame):
        _print_strategies(game, solution)
    elif isinstance(game, TreeGame):
        _print_policies(game, solution)
    elif isinstance(game, Regression):
        _print_model(game, solution)
    elif isinstance(game, Lagrangian) and from_file:
        _print_program(game, solution)
    else:
        say(f"{game.name}: F = {solution.payoffs[1]:.{_DIGITS}g} at the saddle point")
        for player, point in (("x", solution.x), ("y", solution.y)):
            say(f"{player} = {' '.join(f'{entry + 0.0:.{_DIGITS}g}' for entry in point)}")


def _print_value(game: Game, solution: Equilibrium, player: str) -> None:
    value, rounding = solution.payoffs[0], 1e-14 * max(map(abs, game.reward_range or ()))
    value = value if abs(value) > rounding else 0
    say(f"{game.name}: the {player} player receives {value:.{_DIGITS}g}")


def _print_strategies(game: MatrixGame, solution: Equilibrium) -> None:
    _print_value(game, solution, "row")
    for player, strategy, labels in zip(("row", "column"), solution[:2], game.labels, strict=True):
        actions = labels or range(1, len(strategy) + 1)
        table = pd.DataFrame({player: actions, "probability": strategy.round(12) + 0.0})
        say("")
        if len(table) > _MOST_LISTED and (unused := np.count_nonzero(table["probability"] == 0)):
            table = table.query("probability > 0")
            say(f"Never played: {unused:,} of the {len(strategy):,} {player}s")
        print_table(table, _DIGITS, most_rows=None)


def _print_policies(game: TreeGame, solution: Equilibrium) -> None:
    """A line for each information set that the player's own policy leads to, in order of name."""
    _print_value(game, solution, "first")
    policies = game.policies(solution.x, solution.y)
    for seat, (treeplex, names, actions) in enumerate(game.tree.players):
        reached = solution[seat][treeplex.parents] > 1e-12
        keys = [re.sub(r"\d+", lambda number: number[0].zfill(20), name) for name in names]
        sets = sorted(np.flatnonzero(reached), key=keys.__getitem__)
        width = min(max((len(names[j]) for j in sets), default=0), 60)
        say("", f"The {PLAYERS[seat]} player{':' if names else ' never moves'}")
        for j in sets:
            choices = zip(actions[j], policies[seat][names[j]].round(12), strict=True)
            shares = [f"{action} {100 * p:.4g}%" for action, p in choices if p]
            say(f"  {names[j]:{width}}   {', '.join(shares)}")
        if unreached := len(names) - len(sets):
            say(f"It never comes to the other {unreached:,} of its {len(names):,} information sets")


def _print_model(game: Regression, solution: Equilibrium) -> None:
    say(f"{game.name}: the optimal loss is {solution.payoffs[1]:.7g}{_unit_clause(game)}")
    say("", f"{_heading(game)}:")
    _print_coefficients(game, {"coefficient": game.coefficients(solution.x) + 0.0}, _DIGITS)
    if game.is_constant(solution.x):
        say("The best model is the constant one: no feature lowers this loss")
    if groups := game.labels[1]:
        say("")
        weights = game.weights(solution.y).round(6) + 0.0
        print_table(pd.DataFrame({"group": groups, "weight": weights}), 6, most_rows=None)


def _print_program(game: Lagrangian, solution: Equilibrium) -> None:
    best = "maximum" if game.maximize else "minimum"
    say(f"{game.name}: the {best} is {game.cost(solution.x) + 0.0:.{_DIGITS}g}")
    for kind, heading, names, point, convert in (
        ("variable", "value", game.labels[0], solution.x, game.variables),
        ("constraint", "multiplier", game.labels[1], solution.y, game.multipliers),
    ):
        if not names:
            continue
        values = convert(np.where(abs(point) > 1e-14 * abs(point).max(), point, 0))
        table = pd.DataFrame({kind: names, heading: values})
        say("")
        if len(table) > _MOST_LISTED and not values.all():
            table = table.loc[values != 0]
            say(f"At 0: {len(names) - len(table):,} of the {len(names):,} {heading}s")
        if len(table):
            print_table(table, _DIGITS, most_rows=None)


def what_was_read(game: Game) -> Iterator[str]:
    """The size and the labels of a game that came from a file."""
    if isinstance(game, Regression):
        names = list(game.labels[0] or ())[: game.X.shape[1]]
        listed = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
        groups = f", {counted(len(game.labels[1]), 'group')}" if game.labels[1] else ""
        yield (
            f"Read {game.name}: {counted(len(game.y), 'row')}{groups}, the target and "
            f"{counted(len(names), 'feature column')} ({listed})"
        )
    elif isinstance(game, Lagrangian):
        yield (
            f"Read {game.name}: a {'linear' if game.P is None else 'quadratic'} program to "
            f"{'maximise' if game.maximize else 'minimise'} (variables: {game.c.size:,}, "
            f"inequalities: {game.b_ub.size:,}, equalities: {game.b_eq.size:,})"
        )
    elif isinstance(game, TreeGame):
        first, second = map(len, game.actions)
        yield (
            f"Read {game.name}: a tree of {counted(len(game.tree.nodes.mover), 'node')}, in which "
            f"the players have {first:,} and {counted(second, 'information set')}"
        )
    elif isinstance(game, MatrixGame):
        m, n = game.x_domain.n, game.y_domain.n
        sides = [side for side, has in zip(("rows", "columns"), game.labels, strict=True) if has]
        labels = f"labels on the {' and '.join(sides)}" if sides else "no labels"
        yield f"Read {game.name}: {m:,} × {n:,} payoffs, with {labels}"
        if sides == ["columns"] and m > n:
            yield "If the rows are samples and not payoffs, add --game and --target"


def present_coefficients(games: Sequence[Game | None], result: Result, folder: Path) -> None:
    """Save each run's last model, and print a plain result's. `games` has each cell's one game."""
    if not any(isinstance(game, Regression) for game in games):
        return
    frames = []
    for game, (labels, cell) in zip(games, result.cells(), strict=True):
        if not isinstance(game, Regression):
            continue
        models = {
            name: _converted(game.coefficients, x) for name, (x, _) in cell.strategies.items()
        }
        if not labels:
            say(f"Gaps are in the game's loss{_unit_clause(game)}")
            say("", f"{_heading(game)}, from the last iterate, averaged over seeds:")
            _print_coefficients(game, {name: each.mean(axis=0) for name, each in models.items()}, 4)
            say("For the exact optimum, use `saddlegym solve`")
        frames.append(_long_table(labels, cell, "coefficient", game.labels[0] or (), models))
    add_file(folder / COEFFICIENTS, lambda path: write_csv(pd.concat(frames), path))


def present_variables(games: Sequence[Game | None], result: Result, folder: Path) -> None:
    """Save each run's last variables, for programs that have names. `games` has each cell's."""
    frames = []
    for game, (labels, cell) in zip(games, result.cells(), strict=True):
        if isinstance(game, Lagrangian) and (names := game.labels[0]):
            values = {
                name: _converted(game.variables, x) for name, (x, _) in cell.strategies.items()
            }
            frames.append(_long_table(labels, cell, "variable", names, values))
    if frames:
        add_file(folder / VARIABLES, lambda path: write_csv(pd.concat(frames), path))
        say(f"The last variables, in the program's own units, are in {VARIABLES}")


def _long_table(
    labels: dict[str, Any], cell: Result, kind: str, names: Sequence[str], values: dict[str, Array]
) -> pd.DataFrame:
    """A row for each learner, seed and name."""
    keys = [list(values), cell.settings["seeds"], list(names)]
    rows = pd.MultiIndex.from_product(keys, names=["learner", "seed", kind])
    columns = rows.to_frame(index=False).assign(value=np.ravel(list(values.values())))
    return pd.DataFrame(labels | dict(columns))


def _unit_clause(game: Regression) -> str:
    classes = getattr(game, "classes", None)
    return "" if classes else f", with the target in units of {game.unit:.6g}"


def _heading(game: Regression) -> str:
    classes = getattr(game, "classes", None)
    return "Coefficients in the data's units" + (
        f", for the log-odds of {classes[1]}" if classes else ""
    )


def _print_coefficients(game: Regression, columns: dict[str, Any], digits: int) -> None:
    table = pd.DataFrame(columns)
    table.insert(0, "", list(game.labels[0] or ()))
    print_table(table, digits, most_rows=None)


def _converted(convert: Callable[[Array], Array], strategies: Array) -> Array:
    """A row for each seed. One that diverged has no numbers."""
    sound = np.isfinite(strategies).all(axis=1, keepdims=True)
    return np.where(sound, convert(np.where(sound, strategies, 0)), np.nan)
