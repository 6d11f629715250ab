"""`sweep`: play every cell of a scenario, and keep what is finished."""

import json
from collections import defaultdict
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from ...envs.checks import flag
from ...envs.settings import describe
from ..results import Result, combine
from ..runner.batch import Outcome, split
from ..runner.dispatch import Attempt, Task, dispatch
from ..runner.gather import gather
from .builder import Builder
from .grids import title
from .journal import FINISHED, JOURNAL, open_journal, seeds_of
from .records import Records
from .scenario import Cell, Scenario, overridden, read_scenario

Batches = dict[str, list[Outcome]]


class SweepError(RuntimeError):
    """What `sweep` raises when some learners failed in some cells, and all the rest has finished.

    Attributes:
        failures: A list with a dict of the `labels`, `learner` and `error` of each failure.
        result: The `Result` of what finished, or `None` if nothing did.
    """

    def __init__(self, failures: list[dict[str, Any]], result: Result | None) -> None:
        first, more = failures[0], len(failures) - 1
        where = f" at {title(first['labels'])}" if first["labels"] else ""
        others = f" (and {more:,} more failed)" if more else ""
        super().__init__(f"{first['learner']} failed{where}: {first['error']}{others}")
        self.failures, self.result = failures, result


def sweep(
    file: str | PathLike[str] | None = None,
    /,
    *,
    folder: str | PathLike[str] | None = None,
    executor: Any = None,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Play every cell of a scenario, and return one `Result`.

    Everything in the scenario is checked before anything is played.

    Args:
        file: The path of a scenario in TOML. Without one, `settings` is the whole scenario.
        folder: Where work is saved as it completes. A later call plays only what the folder lacks.
            By default nothing is saved.
        executor, progress: As in `run`.
        settings: The keys of a scenario file, which replace those of `file` and its cases. Ready
            objects may stand for games, feedback models, learners and their options. Two keys
            differ from the arguments of `run`. `metrics` is the environment's list, so its names
            replace the defaults unless it has `"default"`. A list of `checkpoints` gains the last
            step, since `steps` may vary.

    Raises:
        FileExistsError: If the folder holds work that is no part of this sweep, or is in use.
        SweepError: If a learner raised an error. The rest is finished and saved first.

    Example:
        >>> noise = {"type": "GaussianNoise", "std": {"grid": [0.1, 1.0]}}
        >>> sweep(game="rps", feedback=noise, learners=["PS-EG", "GOMA"], steps=100).grid
        ['std']
    """
    progress = flag("progress", progress)
    if file is not None:
        settings = overridden(read_scenario(Path(file)), settings)
    scenario = Scenario(settings, Builder(Path(file or "").parent))
    if folder is not None:
        return play_scenario(scenario, Path(folder), executor, progress)
    return _play(scenario, defaultdict(list), lambda key, outcome: None, executor, progress)


def play_scenario(
    scenario: Scenario,
    folder: Path,
    executor: Any,
    progress: bool,
    announce: Callable[[bool], None] = lambda done: None,
) -> Result:
    """Play what the folder lacks. Once it is accepted, `announce` is told if it lacks nothing."""
    with open_journal(folder) as journal:
        records, saved = Records(scenario.cells, journal), journal.result
        records.check(executor, progress)
        if missing := _missing(scenario.cells, journal.batches):
            journal.rename(JOURNAL)
        announce(not missing)

        def save(result: Result) -> None:
            result.settings["journal"] = journal.id
            for name, old in saved.versions.items() if saved else ():
                new = result.versions.get(name, old)
                result.versions[name] = old if new in old or not missing else f"{old}, {new}"
            same = saved and json.dumps(saved.settings) == json.dumps(result.settings)
            if (folder / JOURNAL).exists() or not same:
                result.save(folder, overwrite=True)

        try:
            save(result := _play(scenario, journal.batches, records.add, executor, progress))
        except SweepError as error:
            # The saved result may hold a learner that has now failed on added seeds.
            kept = {*saved.strategies} if saved else set()
            if error.result and kept <= {*error.result.strategies}:
                save(error.result)
            raise
        journal.rename(FINISHED)
    return result


def _play(
    scenario: Scenario, batches: Batches, save: Callable[..., None], executor: Any, progress: bool
) -> Result:
    """Tune, and then play the reported seeds. Each batch that `batches` lacks goes to `save`."""
    errors: dict[str, Exception] = {}
    failures, choices, tuned = [], [], []

    def keep(task: tuple[str, int], outcome: Attempt) -> None:
        if isinstance(outcome, Exception):
            errors.setdefault(task[0], outcome)
        else:
            save(task[0], outcome)
            batches[task[0]].append(outcome)

    def result_of(cell: Cell) -> Result | None:
        """It leaves out the learners that failed."""
        outcomes, failed = {name: [] for name in cell.job.pairs}, {}
        for key, (_, batch) in cell.work().items():
            outcomes[batch.name] += batches.pop(key, [])
            if key in errors:
                failed.setdefault(batch.name, f"{type(errors[key]).__name__}: {errors[key]}")
        for name, message in failed.items():
            failures.append({"labels": cell.labels, "learner": name, "error": message})
            del outcomes[name]
        return gather(cell.job, outcomes) if outcomes else None

    trials = [cell._replace(job=cell.tuning.trials) for cell in scenario.cells if cell.tuning]
    dispatch(_missing(trials, batches), keep, executor, progress)
    tried = map(result_of, trials)
    for cell in scenario.cells:
        job, picks = cell.tuning.pick(cell.job, next(tried)) if cell.tuning else (cell.job, [])
        tuned.append(cell._replace(job=job))
        choices += [{"labels": cell.labels} | pick for pick in picks]
    dispatch(_missing(tuned, batches), keep, executor, progress)
    parts, result = [(cell.labels, part) for cell in tuned if (part := result_of(cell))], None
    if parts:
        result = combine(parts) if parts[0][0] else parts[0][1]
        extras = {"description": scenario.description, "tuning": choices, "failures": failures}
        result.settings |= {key: describe(value) for key, value in extras.items() if value}
    if failures or not result:
        raise SweepError(failures, result) from next(iter(errors.values()))
    return result


def _missing(cells: list[Cell], batches: Batches) -> dict[tuple[str, int], Task]:
    """The batches of a fresh sweep, less the seeds that have been played."""
    tasks = {}
    for cell in cells:
        for key, (plan, whole) in cell.work().items():
            played = seeds_of(batches.get(key, []))
            for batch in split(plan.env, *whole):
                if seeds := [seed for seed in batch.seeds if seed not in played]:
                    tasks[key, seeds[0]] = plan, batch._replace(seeds=seeds)
    return tasks
