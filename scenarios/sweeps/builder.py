"""Games, feedback models and learners from the tables that describe them."""

import difflib
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...envs import MatrixGame, TreeGame
from ...envs.checks import choice
from ...envs.files.programs import is_program_file
from .file_games import DATA_GAMES, payoff_game, program_game
from .grids import GRID, TUNE
from .imports import import_builder, import_function
from .names import builders, is_a, lookup
from .starts import unsolved_start

_KEYWORDS = ("type", "function", GRID, TUNE)
_CLEAR = (TypeError, ValueError, RuntimeError)


class Builder:
    """Builds each description once, so that cells share a game and its solution.

    Attributes:
        folder: Where files and modules are looked for.
        notes: What was decided for the user, in sentences.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notes: list[str] = []
        self._built: dict[tuple[str, int, int], tuple[Any, Any]] = {}

    def build(self, kind: str, spec: Any, seed: int = 0) -> Any:
        """`spec` is a name, a table of `type` and options, or the object itself."""
        if (key := (kind, id(spec), seed)) not in self._built:
            own = {**spec, "seed": seed} if kind == "game" and for_each_seed(spec) else spec
            self._built[key] = spec, self._make(kind, own)  # `spec` keeps its id.
        return self._built[key][1]

    def _make(self, kind: str, spec: Any) -> Any:
        if is_a(kind, type(spec)):
            return spec
        if not (isinstance(spec, str | Mapping) or callable(spec)):
            raise TypeError(f"a {kind} is a name, or a table of type and options; got {spec!r}")
        options = dict(spec) if isinstance(spec, Mapping) else {"type": spec}
        name = options.pop("type", None)
        if kind == "game" and "file" in options:
            name, make = self._reader(name, options)
        elif name is None:
            _refuse_misspelt(options, (*_KEYWORDS, "file", "primal", "dual"))
            raise ValueError(f"a {kind}'s table needs a type, but has only {list(options)}")
        else:
            name, make = self._maker(kind, name)
        _check_options(name, make, options)
        for key, value in options.items():
            with located(key):
                options[key] = self.option(value)
        if not is_a(kind, type(made := _call(make, options))):
            raise TypeError(f"{name} must make a {kind}, but returned {made!r}")
        uniform = make in (payoff_game, MatrixGame, TreeGame) and options.get("start") is None
        if uniform and (start := unsolved_start(made)):
            self.notes.append(f"Uniform play solves {made.name}, so the players start elsewhere")
            return made.starting_at(start)
        return made

    def _maker(self, kind: str, name: Any) -> tuple[str, Callable[..., Any]]:
        if callable(name):
            return getattr(name, "__name__", kind), name
        if isinstance(name, str) and ":" in name:
            return name, import_builder(kind, name, self.folder.resolve())
        if kind == "game" and isinstance(name, str) and Path(name).suffix:
            raise ValueError(f'{name!r} is not a name; for a file, write {{ file = "{name}" }}')
        name = lookup("type" if kind == "part" else kind, name, builders(kind))
        return name, builders(kind)[name]

    def _reader(self, name: Any, options: dict[str, Any]) -> tuple[str, Callable[..., Any]]:
        """What makes a game from a file: payoffs, a program, or with a type, a table of samples."""
        if not (path := self.folder / str(options["file"])).is_file():
            raise ValueError(f"there is no file {path}")
        options["file"] = path
        if name is None and is_program_file(path):
            return "program file", program_game
        if name is None and "target" not in options:
            return "payoff file", payoff_game
        if name is None:
            raise ValueError(f"a game on a data table needs a type: {', '.join(DATA_GAMES)}")
        name = lookup("game on a data table", name, DATA_GAMES)
        return name, DATA_GAMES[name]

    def option(self, value: Any) -> Any:
        """A setting's value, with each object or function that it describes in its place."""
        if isinstance(value, list):
            return [self.option(each) for each in value]
        if not isinstance(value, Mapping):
            return value
        if TUNE in value:
            raise ValueError("only a learner's settings can be tuned")
        if "type" in value:
            return self.build("part", value)
        if "function" in value:
            for key in value:
                choice("key", key, ["function"])
            return import_function(value["function"], self.folder.resolve())
        _refuse_misspelt(value, _KEYWORDS)
        return {key: self.option(each) for key, each in value.items()}


def for_each_seed(game: Any) -> bool:
    """Whether a game's table has `seed = "each"`, so that every run has a game of its own."""
    return isinstance(game, Mapping) and str(game.get("seed")) == "each"


@contextmanager
def located(where: str) -> Iterator[None]:
    """Say where in the scenario a complaint arose."""
    try:
        yield
    except (ImportError, OSError):
        raise
    except Exception as error:  # The user's own classes may raise anything.
        kind = next((kind for kind in _CLEAR if isinstance(error, kind)), None)
        message = str(error) if kind else repr(error)
        raise (kind or ValueError)(f"{where}: {message}" if where else message) from error


def _call(make: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    try:
        return make(**options)
    except TypeError as error:
        for key, value in options.items():
            if isinstance(value, list) and str(error).endswith(f"got {value!r}"):
                raise TypeError(
                    f"{error}; to try each, write {key} = {{ grid = {value} }}"
                ) from None
        raise


def _check_options(name: str, make: Callable[..., Any], options: Mapping[str, Any]) -> None:
    parameters = inspect.signature(make).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if not any(p.kind is p.VAR_KEYWORD for p in parameters):
        for key in options:
            choice(f"{name} option", key, [p.name for p in named])
    if missing := [p.name for p in named if p.default is p.empty and p.name not in options]:
        raise ValueError(f"{name} needs a value for {' and '.join(missing)}")


def _refuse_misspelt(table: Mapping[str, Any], keywords: tuple[str, ...]) -> None:
    for key in table:
        near = difflib.get_close_matches(str(key).lower(), keywords, n=1, cutoff=0.75)
        if near and key not in keywords:
            raise ValueError(f"unknown key {key!r}; did you mean {near[0]!r}?")
