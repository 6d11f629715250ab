"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .subjects import find_subject
from .terminal import printable

app = typer.Typer(
    help="Learning in two-player convex-concave games. Try: saddlegym run biased-rps",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# Click's `UsageError`, which some versions of Typer take from Click and others bundle.
_USAGE_ERROR: Any = typer.BadParameter.__base__
_USER_ERRORS = (ValueError, TypeError, RuntimeError, OSError, ImportError, MemoryError)
_INTERRUPTED = 130
_RUN_OPTIONS = "learner noise feedback steps seeds metric"
_FILE_OPTIONS = "labels game target exclude groups delta alpha penalty loss radius"

Subject = Annotated[
    str,
    Argument(
        metavar="NAME_OR_FILE",
        help="A name from `saddlegym list`, a game's file, a scenario (.toml) or a data table.",
    ),
]
Learners = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help='May be repeated. Also "ogda(step_size=0.1)", or a pair: "ps-eg vs goma".',
    ),
]
Noise = Annotated[
    float | None,
    Option(metavar="STD", help="Noise on each gradient entry. By default it suits the payoffs."),
]
Feedback = Annotated[
    str | None, Option(metavar="NAME", help='Such as exact, or "minibatch(size=64)".')
]
Steps = Annotated[
    float | None,
    Option(
        metavar="N",
        help="Steps in each run, such as 1e6. By default 50,000, or fewer in a large tree.",
    ),
]
Seeds = Annotated[
    float | None,
    Option(
        metavar="N",
        help="Runs of each learner. By default 8, or 1 on a tree or a program's file.",
    ),
]
Metrics = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Also measure this, such as solution_distance. May be repeated."),
]
Out = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Where to save. By default, a new folder in results/."),
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]

Sides = Annotated[
    str | None,
    Option(metavar="SIDES", help="Which have labels in a payoff table: none, rows, columns, both."),
]
Game = Annotated[
    str | None,
    Option(metavar="NAME", help="Read a data table as huber, cvar, chi-square or worst-group."),
]
Target = Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")]
Exclude = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="A column to leave out. May be repeated.")
]
Groups = Annotated[str | None, Option(metavar="COLUMN", help="The column that names the groups.")]
Delta = Annotated[float | None, Option(metavar="X", help="huber: where the loss turns linear.")]
Alpha = Annotated[float | None, Option(metavar="X", help="cvar: the worst fraction of samples.")]
Penalty = Annotated[float | None, Option(metavar="X", help="chi-square: the cost of reweighting.")]
Loss = Annotated[str | None, Option(metavar="NAME", help="squared or logistic; not for huber.")]
Radius = Annotated[
    float | None, Option(metavar="X", help="A bound on the standardised coefficients' norm.")
]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"saddlegym {version('saddlegym')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    subject: Subject,
    learner: Learners = None,
    noise: Noise = None,
    feedback: Feedback = None,
    steps: Steps = None,
    seeds: Seeds = None,
    metric: Metrics = None,
    out: Out = None,
    scheduler: Scheduler = None,
    labels: Sides = None,
    game: Game = None,
    target: Target = None,
    exclude: Exclude = None,
    groups: Groups = None,
    delta: Delta = None,
    alpha: Alpha = None,
    penalty: Penalty = None,
    loss: Loss = None,
    radius: Radius = None,
) -> None:
    """Play learners, print a table, and save the results and a plot.

    The defaults below are those for a game. An experiment or a scenario has its own.
    """
    given = locals()
    found = find_subject(subject, _given(given, _FILE_OPTIONS))
    from .running import run_subject

    run_subject(found, _given(given, _RUN_OPTIONS), out, scheduler)


@app.command()
def solve(
    subject: Annotated[
        str,
        Argument(
            metavar="NAME_OR_FILE",
            help="A named game, or a file: a payoff table, game tree, program or data table.",
        ),
    ],
    labels: Sides = None,
    game: Game = None,
    target: Target = None,
    exclude: Exclude = None,
    groups: Groups = None,
    delta: Delta = None,
    alpha: Alpha = None,
    penalty: Penalty = None,
    loss: Loss = None,
    radius: Radius = None,
) -> None:
    """Print a game's equilibrium, from a reference solver."""
    found = find_subject(subject, _given(locals(), _FILE_OPTIONS))
    from .solutions import solve_subject

    solve_subject(found)


@app.command("list")
def list_names() -> None:
    """List the games, experiments, learners and feedback models."""
    from .listing import print_names

    print_names()


@app.command()
def show(
    name: Annotated[str, Argument(help="A game or an experiment.")],
    labels: Sides = None,
) -> None:
    """Print a game or an experiment as a scenario file to start from."""
    from .listing import print_scenario

    print_scenario(find_subject(name, _given(locals(), "labels")))


@app.command()
def report(folder: Annotated[Path, Argument(help="A folder that `run` wrote.")]) -> None:
    """Write figures, tables and a web page into FOLDER/report."""
    from .running import report_folder

    report_folder(folder)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's error is one line on stderr."""
    if arguments is None:  # The process is ours, and collecting during imports slows its start.
        gc.set_threshold(100_000)
        warnings.formatwarning = lambda message, *_, **__: _line(f"warning: {message}")
        arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe has no Greek letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command = typer.main.get_command(app)
        status = command.main([*arguments] or ["--help"], "saddlegym", standalone_mode=False) or 0
    except _USAGE_ERROR as error:
        return _complain(error.format_message(), 2)
    except _USER_ERRORS as error:
        if os.environ.get("SADDLEGYM_TRACEBACK"):
            raise
        return _complain(str(error) or type(error).__name__, 1)
    if status == _INTERRUPTED:
        _complain("interrupted", status)
    return status


def _complain(message: str, status: int) -> int:
    sys.stderr.write(_line(message))
    return status


def _line(message: str) -> str:
    return f"saddlegym: {printable(' '.join(message.split()))}\n"


def _given(values: dict[str, Any], names: str) -> dict[str, Any]:
    return {name: values[name] for name in names.split() if values[name] is not None}
