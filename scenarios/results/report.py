"""A report: figures, tables and one page that holds them all."""

import base64
import itertools
import json
import os
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from ...envs.words import counted
from .folder import draft
from .measurements import Measurements, cell_settings, early_note
from .slopes import by_horizon
from .spreadsheet import write_csv

PAGE = "report.html"
# The names of the files that the last report wrote here: the only ones that the next replaces.
RECORD = ".report-files"
DPI = 200
# The kinds of figure. Each cell has a panel for each of these metrics, where None is the score.
FIGURES: dict[str, dict[str, str | None]] = {
    "horizons": {"": None},
    "convergence": {"": None},
    "last-and-average": {"last iterate": None, "average iterate": "average_gap"},
    "regret": {"primal player": "primal_regret", "dual player": "dual_regret"},
}


def write_report(result: Measurements, folder: str | PathLike[str]) -> Path:
    """Write a result's figures, tables and self-contained HTML page, and return the page's path.

    Figures are PNG and PDF, and show the first 24 cells of a sweep. Tables are CSV and LaTeX, and
    cover every cell.

    Args:
        result: Any `Result`.
        folder: The folder, which is created if need be. An earlier report in it is replaced, and
            nothing else is.

    Raises:
        ValueError: If the result has no gap or residual.
        FileExistsError: If a file that no report wrote is in the way.
    """
    if not any(result.runs["score"]):
        raise ValueError("this result has no gap or residual, so there is nothing to report")
    with draft(Path(folder)) as place:
        _write(result, place)
        _publish(place, Path(folder))
    return Path(folder) / PAGE


def _write(result: Measurements, place: Path) -> None:
    import jinja2

    from .figures import CAPTION, MOST_PANELS, cell_title, feedback_name
    from .tables import html_columns, latex_scores, latex_table, report_tables, sweep_tables

    tables = report_tables(result)
    for stem, table in tables.items():
        write_csv(table, place / f"{stem}.csv")
        latex = latex_scores(table, result.grid) if stem == "final" else latex_table(table)
        (place / f"{stem}.tex").write_text(latex, encoding="utf-8")
    source = Path(__file__).with_name(PAGE).read_text(encoding="utf-8")
    template = jinja2.Template(
        source, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    cells = [settings for _, settings in cell_settings(result)]
    untitled = (
        f"A sweep of {counted(len(cells), 'cell')}" if result.grid else cell_title({}, result)
    )
    page = template.render(
        title=result.settings.get("description") or untitled,
        conditions={
            "Game": [cell["name"] for cell in cells],
            "Feedback": [feedback_name(cell) for cell in cells],
            "Steps": [f"{cell['steps']:,}" for cell in cells],
        },
        early=early_note(result),
        result=result,
        cells=len(cells),
        most_panels=MOST_PANELS,
        final=tables["final"].to_dict("list"),
        tables={stem: html_columns(t) for stem, t in (tables | sweep_tables(result)).items()},
        figures=_write_figures(result, place),
        caption=CAPTION,
        counted=counted,
        settings=json.dumps(result.settings, indent=2, ensure_ascii=False),
    )
    (place / PAGE).write_text(page, encoding="utf-8")


def report_figures(result: Measurements) -> Iterator[tuple[str, str, Any]]:
    """Each figure, after the name of its kind and the stem of its file names."""
    from .figures import MOST_PANELS, Panel, cell_title, panel_figure
    from .style import learner_styles, literal
    from .trajectories import planes, plot_trajectories

    styles = learner_styles(result.learners)
    for kind, metrics in FIGURES.items():
        cells = by_horizon(result) if kind == "horizons" else result.cells()
        panels = [
            Panel(f"{cell_title(labels, cell)}\n{part}", cell, metric, kind == "horizons")
            for labels, cell in itertools.islice(cells, MOST_PANELS)
            if all(m in cell.metrics if m else any(cell.runs["score"]) for m in metrics.values())
            for part, metric in metrics.items()
        ]
        size, columns = (12, None) if len(metrics) == 1 else (8, 2)
        for number, first in enumerate(range(0, len(panels), size), 1):
            own = panels[first : first + size]
            figure = panel_figure(own, styles, columns=columns, slopes=kind != "regret")
            yield kind, kind if len(panels) <= size else f"{kind}-{number}", figure
    for number, (labels, cell) in enumerate(itertools.islice(result.cells(), MOST_PANELS), 1):
        if planes(cell):
            figure = plot_trajectories(cell, None, None, None)
            figure.suptitle(literal(cell_title(labels, cell)), size=10)
            yield "trajectories", "trajectories" + f"-{number}" * bool(labels), figure


def _write_figures(result: Measurements, place: Path) -> list[dict[str, Any]]:
    import matplotlib

    from .style import one_glyph_warning

    written = []
    # Publishers refuse the Type 3 fonts that Matplotlib embeds by default.
    with matplotlib.rc_context({"pdf.fonttype": 42}), one_glyph_warning(result):
        for kind, stem, figure in report_figures(result):
            figure.savefig(place / f"{stem}.png", dpi=DPI)
            figure.set_layout_engine("none")  # Laying out is half the work, and is done.
            figure.savefig(place / f"{stem}.pdf", metadata={"CreationDate": None})
            png = base64.b64encode((place / f"{stem}.png").read_bytes()).decode()
            width = round(100 * figure.get_figwidth())
            written.append({"kind": kind, "stem": stem, "png": png, "width": width})
    return written


def _publish(place: Path, folder: Path) -> None:
    def record(names: set[str]) -> None:
        (place / RECORD).write_text("\n".join(sorted(names)), encoding="utf-8")
        (place / RECORD).replace(folder / RECORD)

    listed = (folder / RECORD).read_text(encoding="utf-8") if (folder / RECORD).exists() else ""
    earlier, names = set(listed.split()), {path.name for path in place.iterdir()}
    for name in sorted(names - earlier):
        if os.path.lexists(folder / name):
            raise FileExistsError(
                f"{folder / name} is not from an earlier report; move it, or choose another folder"
            )
    record(names | earlier)  # First, so that an interrupted report can be written again.
    for path in list(folder.iterdir()):
        if path.name in earlier - names:
            path.unlink()
    for name in names:
        (place / name).replace(folder / name)
    record(names)
