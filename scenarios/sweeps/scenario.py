"""A scenario: its settings, checked, and the cells that its grids make."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...envs import SaddleEnv
from ...envs.checks import choice, count, fits_in_memory
from ...envs.files.source import read_lines, reading
from ...envs.settings import describe
from ..results.measurements import BUILT_IN, RESERVED, CellLabels
from ..runner.batch import Batch
from ..runner.dispatch import Task
from ..runner.job import Job, prepare, warn_if_solved
from .builder import Builder, for_each_seed, located
from .entrants import Entrants, entrant_count, make_entrants
from .grids import GRID, expand, short_names, size, title
from .tuning import Tuning, plan_tuning

DEFAULTS: dict[str, Any] = {
    "feedback": "Exact",
    "steps": 10_000,
    "seeds": 8,
    "checkpoints": 40,
    "keep_points": False,
    "metrics": None,
    "regret": None,
    "tuning_seeds": None,
    "tuning_budget": None,
    "tuning_metric": None,
}
_LIMITS = {"steps": 10**12, "seeds": 10**6, "checkpoints": 10**6, "tuning_seeds": 10**6}
MOST_ENTRIES = 100_000
SETTINGS = ("game", "learners", *DEFAULTS)
_COLUMNS = {*RESERVED, *BUILT_IN, "case"}

# A case's label, its learners and its other settings.
Case = tuple[dict[str, str], Any, dict[str, Any]]


class Cell(NamedTuple):
    """One point of the grids. Until `tuning` has picked, `job` holds the first candidates."""

    labels: CellLabels
    job: Job
    tuning: Tuning | None

    def work(self) -> dict[str, Task]:
        """Each learner's seeds on each game, under the key by which they are saved."""
        job, labels = self.job, describe(self.labels)
        shares = {seed: (plan, [seed]) for seed, plan in job.plans.items()}
        return {
            json.dumps([labels, name, seed], sort_keys=True): (plan, Batch(name, pair, seeds))
            for name, pair in job.pairs.items()
            for seed, (plan, seeds) in (shares or {None: (job.plan, job.seeds)}).items()
        }


def read_scenario(path: Path) -> dict[str, Any]:
    with reading(path):
        try:
            return tomllib.loads("".join(read_lines(path)))
        except RecursionError:
            raise ValueError("its tables and lists are nested too deeply") from None


def overridden(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A file's settings with some replaced, in its cases as well."""
    cases = settings.get("cases")
    for case in cases.values() if isinstance(cases, dict) else ():
        if isinstance(case, dict):
            case.update({key: changes[key] for key in changes if key in case})
    return settings | dict(changes)


class Scenario:
    """The `cells` of a scenario file's settings, built and checked. Nothing is played."""

    def __init__(self, settings: Mapping[str, Any], builder: Builder) -> None:
        for key in settings:
            choice("setting", key, ("description", *SETTINGS, "cases"))
        shared = dict(settings)
        self.description = shared.pop("description", "")
        if not isinstance(self.description, str):
            raise TypeError(f"description must be text, got {self.description!r}")
        self.notes, cases = builder.notes, _cases(shared)
        entries = sum(size(rest) * entrant_count(learners) for _, learners, rest in cases)
        if entries > MOST_ENTRIES:
            raise ValueError(
                f"the grids make {entries:,} pairings of a cell and a learner; "
                f"the limit is {MOST_ENTRIES:,}"
            )
        forms = [expand(rest, GRID) for _, _, rest in cases]
        places = (place for own in forms for choices, _ in own for place in choices)
        names, games, numbers = short_names(places, _COLUMNS), set(), 0
        self.cells: list[Cell] = []
        for (case, learners, _), own in zip(cases, forms, strict=True):
            entrants = make_entrants(learners, builder)
            for choices, settings in own:
                labels = case | {names[place]: label for place, label in choices.items()}
                cell = _cell(labels, {**DEFAULTS, **settings}, entrants, builder)
                self.cells.append(cell)
                game = cell.job.plan.env.game
                numbers += cell.job.numbers + (0 if id(game) in games else game.work)
                games.add(id(game))
                fits_in_memory("this sweep", numbers)


def _cell(labels: CellLabels, settings: Any, entrants: Entrants, builder: Builder) -> Cell:
    def env(seed: int = 0) -> SaddleEnv:
        with located("game"):
            game = builder.build("game", settings["game"], seed)
        with located("feedback"):
            feedback = builder.build("feedback", settings["feedback"])
        return SaddleEnv(game, feedback, max_cycles=settings["steps"], metrics=names)

    with located(title(labels)):
        _check(settings)
        names, functions = _metrics(builder.option(settings["metrics"]))
        listed = settings["checkpoints"]
        is_list = isinstance(listed, Iterable) and not isinstance(listed, str)
        checkpoints: Any = [*listed, settings["steps"]] if is_list else listed
        pairs = {name: each[0].pair for name, each in entrants.items()}
        options = {key: settings[key] for key in ("seeds", "keep_points", "regret")}
        source = env if for_each_seed(settings["game"]) else env()
        job = prepare(source, pairs, checkpoints=checkpoints, metrics=functions, **options)
        warn_if_solved(job)
        for name in labels.keys() & job.columns:
            raise ValueError(f"{name} names both a grid and a metric")
        return Cell(labels, job, plan_tuning(job, entrants, settings))


def _metrics(asked: Any) -> tuple[Any, Any]:
    """The names, which replace the game's defaults, and the tables of functions, which add."""
    listed = list(asked) if isinstance(asked, list | tuple) else [asked]
    if asked is None or (listed and all(isinstance(each, Mapping) for each in listed)):
        return None, asked
    names = [each for each in listed if isinstance(each, str)]
    return names, [each for each in listed if not isinstance(each, str)]


def _cases(shared: dict[str, Any]) -> list[Case]:
    named = shared.pop("cases", {None: {}})
    if not (isinstance(named, Mapping) and named):
        raise ValueError("cases must hold a table for each case, such as [cases.small]")
    cases = []
    for name, own in named.items():
        with located("" if name is None else f"cases.{name}"):
            if not isinstance(own, Mapping):
                raise TypeError(f"a case is a table of settings, got {own!r}")
            settings = shared | {choice("setting", key, SETTINGS): own[key] for key in own}
            if isinstance(learners := settings.get("learners"), Mapping):
                for key in learners.keys() & {"description", *SETTINGS}:
                    raise ValueError(f"{key} is among the learners; write it above [learners]")
            if missing := [key for key in ("game", "learners") if key not in settings]:
                raise ValueError(f"the scenario has no {' and no '.join(missing)}")
        label = {} if name is None else {"case": str(name)}
        cases.append((label, settings.pop("learners"), settings))
    return cases


def _check(settings: Mapping[str, Any]) -> None:
    """Refuse what the runner would misread, or would take long to refuse."""
    if isinstance(settings["steps"], list):
        raise TypeError("steps is a list; for one run per horizon, write steps = { grid = [...] }")
    for key, value in settings.items():
        if key in DEFAULTS and key not in ("feedback", "metrics") and isinstance(value, Mapping):
            raise ValueError(f"{key} is a table of {list(value)}; did you mean {{ grid = [...] }}?")
    for key, most in _LIMITS.items():
        value = settings[key]
        if (key == "steps" or isinstance(value, int | float)) and count(key, value) > most:
            raise ValueError(f"{key} must be at most {most:,}, got {value}")
