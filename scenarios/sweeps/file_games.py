"""The games that a file can become: a matrix game, a tree, a program, or a regression."""

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

from ...envs import (
    DRORegression,
    Game,
    HuberRegression,
    MatrixGame,
    TreeGame,
    load_game,
    read_table,
)
from ...envs.files.programs import read_program
from ...envs.files.source import reading
from ...envs.games.game import Point

_REQUIRED = Parameter.empty
_DATA_OPTIONS = "exclude", "standardize", "whiten", "fit_intercept"
_SHARED = *_DATA_OPTIONS, "radius", "start", "name"


def payoff_game(
    file: Path,
    start: Point | None = None,
    name: str | None = None,
    labels: str | None = None,
) -> MatrixGame | TreeGame:
    game: Any = load_game(file, labels)
    if start is None and name is None:
        return game
    if isinstance(game, TreeGame):
        return TreeGame(game.tree, start=start, name=name or game.name)
    return MatrixGame(game.payoff, start=start, labels=game.labels, name=name or game.name)


def program_game(
    file: Path,
    standardize: bool = True,
    start: Point | None = None,
    gap_radius: float | None = None,
    name: str | None = None,
) -> Game:
    with reading(file):
        return read_program(file, standardize, name, start=start, gap_radius=gap_radius)


class DataGame:
    """One form of regression. Its signature has just the options that apply to that form."""

    def __init__(self, summary: str, family: Callable[..., Game], **own: Any) -> None:
        self.__doc__, self._family, self._own = summary, family, own
        options = {"file": _REQUIRED, "target": _REQUIRED} | own | dict.fromkeys(_SHARED)
        self.__signature__ = Signature(
            [Parameter(key, Parameter.KEYWORD_ONLY, default=options[key]) for key in options]
        )

    def __call__(
        self, file: Path, target: str, exclude: str | Iterable[str] = (), **given: Any
    ) -> Game:
        options = {key: value for key, value in self._own.items() if value is not None} | given
        if not isinstance(exclude, Iterable):
            raise TypeError(f"exclude must be a column's name or a list of them, got {exclude!r}")
        table = read_table(file, target, groups=options.get("groups"), exclude=exclude)
        if table.groups is not None:
            options["groups"] = table.groups
        if table.classes and not (
            "loss" in self._own and options.setdefault("loss", "logistic") != "squared"
        ):
            raise ValueError(
                f"{file}: the target {table.y.name!r} is text, which needs the logistic loss of "
                "cvar, chi-square or worst-group"
            )
        game = self._family(table.X, table.y, **{"name": file.stem} | options)
        if table.classes and isinstance(game, DRORegression):
            game.classes = table.classes
        return game


DATA_GAMES = {
    "huber": DataGame(
        "Resists outliers in the target.", HuberRegression, delta=None, gap_radius=None
    ),
    "cvar": DataGame(
        "Fits the worst fraction alpha of the rows, and so amplifies outliers.",
        DRORegression,
        alpha=0.2,
        groups=None,
        loss=None,
    ),
    "chi-square": DataGame(
        "Resists a reweighting of the rows that costs a chi-square penalty.",
        DRORegression,
        penalty=1.0,
        groups=None,
        loss=None,
    ),
    "worst-group": DataGame(
        "Fits the group with the largest mean loss.", DRORegression, groups=_REQUIRED, loss=None
    ),
}
