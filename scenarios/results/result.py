"""`Result`, and how it is saved: format version 2."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...envs.checks import flag
from .folder import commit, read_manifest, verified
from .measurements import Measurements, action_probabilities, cell_settings
from .spreadsheet import column_types, read_csv, write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TABLES, ARRAYS = ("table", "runs"), ("strategies", "points", "averages")


class Result(Measurements):
    """What `run` or `sweep` measured. Printing it shows its summary.

    `run` gives a plain result, and so does a sweep with no grid or case. Any other sweep gives a
    cell for each point of its grids. The cells' labels are then the first columns of the tables,
    and the keys of `strategies`, `averages` and `points` are tuples of the labels' values and the
    learner's name. `curves`, `policies`, `scores` and `plot_trajectories` need a plain result,
    which `Result.cell` gives.

    Attributes:
        table: A DataFrame with a row for each `learner`, `seed` and checkpoint `step`, and a column
            for each metric. From the step at which a run diverged, its values are +inf.
        runs: A DataFrame with a row for each `learner` and `seed`. `status` is "finished" or
            "diverged", and `diverged_at` is the step at which it did. `seconds` is the time taken,
            and `score` names the metric by which the learner is judged.
        strategies: A dict from each learner's name to its final iterates `(x, y)`, each with a row
            for each seed.
        averages: The same for the average points, which `average_gap` scores at the last step.
        points: With `keep_points=True`, the same for the points played, each of shape (seeds,
            checkpoints, size).
        settings: The game, feedback, learners, steps, seeds, labels and gap region, as plain data.
            `samples_actions` and `depends_on_horizon` describe each learner, and `rounding_error`
            is the size at which a metric is mere rounding. Where each seed has its own game,
            `game`, `feedback` and `gap_region` are lists if they differ. A scenario adds its
            `description`, `tuning` and `failures`, and a grid keeps each cell's labels and settings
            under `cells`.
        versions: The processor, and the versions of Python and the libraries that made the numbers.
            A loaded result keeps those that it was saved with.
    """

    def plot(
        self,
        metric: str | None = None,
        ax: "Axes | None" = None,
        *,
        learners: Iterable[str] | None = None,
        band: str | None = "percentiles",
        xscale: str = "log",
        yscale: str = "log",
        best: bool = False,
    ) -> "Figure":
        """Draw the mean over seeds against the steps, and return the Matplotlib figure.

        Args:
            metric: A column of `table`. By default each learner's own score is drawn.
            ax: The axes to draw on, for a plain result. The default is a new figure, which pyplot
                does not track, with a panel for each of the first 24 cells.
            learners: The names of the learners to draw. By default all are drawn.
            band: `"percentiles"` spans the 10th to the 90th percentile of the seeds, `"confidence"`
                is the 95% interval of `mean_interval`, and `None` draws no band.
            xscale, yscale: `"log"` or `"linear"`.
            best: Whether each seed shows its lowest value at any checkpoint so far.
        """
        from .figures import View, plot

        return plot(self, metric, ax, learners, View(band, xscale, yscale, flag("best", best)))

    def plot_trajectories(
        self,
        learners: Iterable[str] | None = None,
        seeds: Iterable[int] | None = None,
        axes: "Sequence[Axes] | None" = None,
    ) -> "Figure":
        """Draw the points played in a triangle or a plane, and return the Matplotlib figure.

        It needs `keep_points=True`, and players with at most three actions or two coordinates.

        Args:
            learners: The names of the learners to draw, each in its own panels. By default all are
                drawn.
            seeds: A list of the seeds to draw. By default the first is drawn.
            axes: The axes to draw on, with one for each panel and the primal player's first. The
                default is a new figure.
        """
        from .trajectories import plot_trajectories

        return plot_trajectories(self, learners, seeds, axes)

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> Path:
        """Write the result to a folder, as CSV, JSON and NumPy files, and return its path.

        Whatever interrupts it, `load_result` finds the earlier result or this one, whole.

        Args:
            folder: The folder, which is created if need be. Other files in it are left alone.
            overwrite: Whether to replace a result that is already there.

        Raises:
            FileExistsError: If `check_destination` refuses the folder.
        """
        manifest = {
            "versions": self.versions,
            "columns": {name: column_types(getattr(self, name)) for name in TABLES},
            "arrays": {group: list(getattr(self, group)) for group in ARRAYS},
            "settings": self.settings,
        }
        commit(Path(folder), manifest, self._write, overwrite)
        return Path(folder)

    def _write(self, place: Path) -> None:
        for name in TABLES:
            write_csv(getattr(self, name), place / f"{name}.csv")
        # Arrays are numbered, and the manifest lists their keys: no name of a user's names a file.
        arrays: dict[str, Any] = {
            f"{group}_{number}_{seat}": array
            for group in ARRAYS
            for number, pair in enumerate(getattr(self, group).values())
            for seat, array in zip("xy", pair, strict=True)
        }
        np.savez(place / "arrays.npz", **arrays)
        if named := _named_strategies(self):
            write_csv(pd.concat(named), place / "strategies.csv")


def load_result(folder: str | PathLike[str]) -> Result:
    """Read a saved `Result`, exactly. Nothing in its folder is unpickled or evaluated.

    Args:
        folder: A folder that `Result.save`, `sweep` or the command line wrote.

    Raises:
        ValueError: If the folder holds no result, a damaged one, or one of a later format.
    """
    folder = Path(folder)
    manifest = read_manifest(folder)
    try:
        if manifest["format_version"] == 1:  # It differs only in that it kept no averages.
            manifest["arrays"]["averages"] = []
        fields: dict[str, Any] = {name: dict(manifest[name]) for name in ("settings", "versions")}
        for name in TABLES:
            path = verified(folder, manifest, f"{name}.csv")
            fields[name] = read_csv(path, manifest["columns"][name])
        with np.load(verified(folder, manifest, "arrays.npz"), allow_pickle=False) as arrays:
            for group in ARRAYS:
                keys = (tuple(k) if isinstance(k, list) else k for k in manifest["arrays"][group])
                fields[group] = {
                    key: (arrays[f"{group}_{number}_x"], arrays[f"{group}_{number}_y"])
                    for number, key in enumerate(keys)
                }
    except KeyError as error:
        raise ValueError(f"the result in {folder} is damaged: {error} is missing") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"the result in {folder} is damaged: {error}") from None
    return Result(**fields)


def _named_strategies(result: Result) -> list[pd.DataFrame]:
    """The final iterates of the players whose actions have names, a row per seed and action."""
    frames = []
    for labels, settings in cell_settings(result):
        names, seeds = list(settings["learners"]), settings["seeds"]
        keys = [(*labels.values(), name) if labels else name for name in names]
        for seat, actions in enumerate(settings["labels"]):
            points = np.concatenate([result.strategies[key][seat] for key in keys])
            if "information_sets" in settings:
                sets = settings["information_sets"][seat]
                own = {
                    "information_set": [name for name in sets for _ in sets[name]] * len(points),
                    "action": [action for name in sets for action in sets[name]] * len(points),
                    "probability": action_probabilities(sets, points).ravel(),
                    "value": points[:, 1:].ravel(),
                }
            elif actions is not None:
                own = {"action": list(map(str, actions)) * len(points), "value": points.ravel()}
            else:
                continue
            size = len(own["value"]) // len(points)
            columns = {
                "learner": np.repeat(np.array(names, object), len(seeds) * size),
                "seed": np.tile(np.repeat(seeds, size), len(names)),
                "player": ("primal_0", "dual_0")[seat],
            }
            frames.append(pd.DataFrame(labels | columns | own))
    return frames
