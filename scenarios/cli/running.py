"""`saddlegym run` and `saddlegym report`."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...envs import MatrixGame
from ...envs.checks import count
from ...envs.words import counted
from ..catalogue import Entry
from ..results import Result, load_result, write_report
from ..results.folder import MANIFEST
from ..sweeps.builder import Builder, located
from ..sweeps.grids import title
from ..sweeps.journal import JOURNAL
from ..sweeps.scenario import Scenario, read_scenario
from ..sweeps.sweep import SweepError, play_scenario
from .folders import PLOT, add_file, choose_folder
from .settings import game_settings, with_options
from .solutions import present_coefficients, present_variables, what_was_read
from .subjects import Subject
from .terminal import abruptly, print_table, say


def run_subject(
    subject: Subject, asked: dict[str, Any], out: Path | None, scheduler: str | None
) -> None:
    """`asked` holds the options that replace a scenario's settings."""
    asked = asked | {key: count(f"--{key}", asked[key]) for key in {"steps", "seeds"} & {*asked}}
    with abruptly():
        scenario = _scenario(subject, asked)
    with _connected(scheduler) as client:
        folder = choose_folder(out, subject.name, scenario)
        result = _play(scenario, folder, client)
    _present(result, subject.entry, folder)
    if not (subject.entry and subject.entry.function("present")):
        games = [None if job.plans else job.plan.env.game for _, job, _ in scenario.cells]
        present_coefficients(games, result, folder)
        present_variables(games, result, folder)
    say(f"Saved in {folder}" + (f", with {PLOT}" if (folder / PLOT).exists() else ""))


def report_folder(folder: Path) -> None:
    try:
        result = load_result(folder)
    except ValueError:
        if (folder / JOURNAL).exists():
            raise ValueError(f"the run in {folder} is unfinished; run it again first") from None
        raise
    say(f"Wrote {write_report(result, folder / 'report')}")
    if failures := result.settings.get("failures"):
        say(f"It lacks the {len(failures):,} that failed; run the sweep again to retry them.")


def _scenario(subject: Subject, asked: dict[str, Any]) -> Scenario:
    entry = subject.entry
    others = [key for key in asked if key not in ("steps", "seeds")]
    if others and entry and entry.function("present"):  # Its figure relies on what it compares.
        raise ValueError(
            f"--{others[0]} does not apply to {entry.name}; "
            f"edit the scenario that `saddlegym show {entry.name}` prints"
        )
    if file := entry.file if entry else subject.file:
        settings = with_options(read_scenario(file), asked)
        with located(subject.name if entry else str(file)):
            scenario = Scenario(settings, Builder(file.parent))
        parts = [settings, *settings.get("cases", {}).values()]
        if any(isinstance(part.get("game"), dict) and "file" in part["game"] for part in parts):
            games = (cell.job.plan.env.game for cell in scenario.cells)
            scenario.notes[:0] = (line for game in games for line in what_was_read(game))
        return scenario
    builder = Builder(Path())
    game = subject.build(builder)
    builder.notes[:0] = what_was_read(game) if "file" in (subject.game or ()) else ()
    settings = game_settings(subject.game, game, asked)
    return Scenario(with_options(settings, asked), builder)


def _play(scenario: Scenario, folder: Path, client: Any) -> Result:
    unfinished, saved = ((folder / name).exists() for name in (JOURNAL, MANIFEST))

    def announce(done: bool) -> None:
        say(_heading(scenario), *dict.fromkeys(scenario.notes))
        if unfinished:
            say(f"Resuming in {folder}")
        elif saved:
            say(f"This was already run in {folder}" if done else f"Adding to {folder}")

    try:
        return play_scenario(scenario, folder, client, sys.stderr.isatty(), announce)
    except KeyboardInterrupt:
        say(f"Finished work is kept in {folder}, and the same command resumes it")
        raise
    except SweepError as error:
        if not error.result:
            raise
        print_table(error.result.summary())
        raise RuntimeError(f"{error}; the rest is saved in {folder}") from error


def _heading(scenario: Scenario) -> str:
    if len(scenario.cells) > 1:
        return f"A sweep of {len(scenario.cells):,} cells"
    job = scenario.cells[0].job
    env, seeds = job.plan.env, len(job.seeds)
    size = f" ({env.game.x_domain.n:,} × {env.game.y_domain.n:,})" * isinstance(
        env.game, MatrixGame
    )
    others = ", and a game for each other seed," * bool(job.plans)
    return (
        f"{env.game.name}{size}{others} under {env.feedback!r}: "
        f"{counted(env.max_cycles, 'step')}, {counted(seeds, 'seed')}"
    )


def _present(result: Result, entry: Entry | None, folder: Path) -> None:
    present = entry and entry.function("present")
    table, figure = present(result) if present else (result.summary(), None)
    print_table(table)
    for record in result.settings.get("tuning", ()):
        where = f" at {title(record['labels'])}" if record["labels"] else ""
        edges = " and ".join(record["edges"])
        note = edges and f" (on the edge of the candidates for {edges}, so try further out)"
        say(f"Tuned {record['learner']}{where}: {record['chosen']}{note}")
    if figure or any(result.runs["score"]):
        from ..results.style import one_glyph_warning

        with one_glyph_warning(result):
            add_file(folder / PLOT, lambda path: (figure or result.plot()).savefig(path))


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    """A client for the Dask cluster of `--scheduler`, if there is one."""
    if address is None:
        yield None
        return
    if not address.strip():  # Dask would start a cluster of its own.
        raise ValueError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        from distributed import Client
    except ImportError:
        raise ImportError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Errors are ours to report.
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join {address}")
        yield client
