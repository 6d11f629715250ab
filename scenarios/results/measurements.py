"""The tables of a result, and the ways to read them: by cell, by learner and in summary."""

import functools
import importlib.metadata
import platform
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from ...envs.arrays import Array
from ...envs.checks import choice
from ...envs.domains import Treeplex
from ...envs.games.metrics import ALL_METRICS, EXTRA_METRICS, GAP_METRICS
from ...envs.games.trees.game import Policy
from ...envs.words import counted

# What tells one cell of a sweep from the others, such as {"game": "rps", "std": 0.1}.
CellLabels = dict[str, Any]

_LIBRARIES = "numpy scipy numba pandas pettingzoo gymnasium cvxpy torch stable_baselines3"
_POINTS = {"average": "average point", "iterate": "iterate"}
_REGRETS = [f"{seat}_regret{kind}" for seat in ("primal", "dual") for kind in ("", "_per_step")]

# Every column that `run` can measure by itself.
BUILT_IN = {*ALL_METRICS, *(f"iterate_{name}" for name in ALL_METRICS), "average_gap", *_REGRETS}
# The other columns of the summary and of the saved and reported tables. No label or metric may
# take one of these names.
RESERVED = {"learner", "metric", "step", "seeds", "diverged", "mean", "median", "worst", "seconds"}
RESERVED |= {"low", "high", "versus", "difference", "player", "action", "value"}
RESERVED |= {"slope", "slope_low", "slope_high", "why_no_slope"}
RESERVED |= {"seed", "status", "diverged_at", "score", "information_set", "probability"}


def _current_versions() -> dict[str, str]:
    loaded = {
        name: getattr(sys.modules.get(name), "__version__", "") for name in _LIBRARIES.split()
    }
    return _platform() | {name: str(version) for name, version in loaded.items() if version}


@functools.cache
def _platform() -> dict[str, str]:
    from llvmlite.binding import get_host_cpu_name

    return {
        "saddlegym": importlib.metadata.version("saddlegym"),
        "python": platform.python_version(),
        "processor": f"{platform.machine()} {get_host_cpu_name()}",
    }


@dataclass(eq=False, repr=False)
class Measurements:
    """A `Result`, less its `save` and `plot`. That class describes the fields."""

    table: pd.DataFrame
    runs: pd.DataFrame
    strategies: dict[Any, tuple[Array, Array]]
    settings: dict[str, Any]
    points: dict[Any, tuple[Array, Array]] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=_current_versions)
    averages: dict[Any, tuple[Array, Array]] = field(default_factory=dict)

    @property
    def grid(self) -> list[str]:
        """The names of the labels that tell the cells of a sweep apart. A plain result has none."""
        return list(self.settings.get("grid", ()))

    @property
    def learners(self) -> list[str]:
        """The learners' names, in the order given."""
        return self.runs["learner"].unique().tolist()

    @property
    def scores(self) -> dict[str, str]:
        """A dict from each learner's name to the metric that is its score, or to "" for none."""
        if self.grid:
            raise ValueError("this needs one cell of the sweep: take it with result.cell(...)")
        return dict(zip(self.runs["learner"].tolist(), self.runs["score"].tolist(), strict=True))

    @property
    def metrics(self) -> list[str]:
        """The names of the measured columns of `table`."""
        keys = {*self.grid, "learner", "seed", "step"}
        return [name for name in self.table.columns if name not in keys]

    def summary(self, metric: str | None = None) -> pd.DataFrame:
        """A DataFrame with a row for each learner and cell, at the last checkpoint.

        Its columns are the `metric`, that checkpoint's `step`, the number of `seeds` and how many
        `diverged`, the `mean`, `median` and `worst` value, and the total `seconds`. A diverged seed
        counts as +inf, so one is enough to make the mean infinite.

        Args:
            metric: A column of `table`. The default is each learner's own score, beside the mean of
                each metric that was asked for or is the game's own. Under `Bandit`, `average_gap`
                is among those.
        """
        keys = [*self.grid, "learner", "seed"]
        last = self.table.sort_values("step", kind="stable").drop_duplicates(keys, keep="last")
        runs = self.runs.merge(last, on=keys, how="left", validate="one_to_one")
        shown = runs["score"].to_numpy(copy=True)
        if metric is not None:
            shown[:] = choice("metric", metric, self.metrics)
        runs["value"], runs["diverged"] = np.nan, runs["status"] == "diverged"
        for name in self.metrics:
            runs["value"] = runs["value"].mask(shown == name, runs[name])
        settings = {(*labels.values(),): own for labels, own in cell_settings(self)}
        about = runs[["learner", "score", *self.grid]].itertuples(index=False)
        runs["metric"] = [
            metric_name(name, settings[*cell], learner, score)
            for name, (learner, score, *cell) in zip(shown, about, strict=True)
        ]
        asked = [name for name in self.metrics if name in EXTRA_METRICS or name not in BUILT_IN]
        if {*runs["score"]} - {*ALL_METRICS}:  # The point played may be only a draw.
            asked += [f"iterate_{name}" for name in asked if name in EXTRA_METRICS]
        if "average_gap" in self.metrics and any(map(_is_bandit, settings.values())):
            asked.append("average_gap")  # Most bandit learners converge only on average.
        beside = asked if metric is None else []
        groups = runs.groupby(keys[:-1], sort=False)
        rows = groups.agg(
            metric=("metric", "first"),
            step=("step", "max"),
            seeds=("seed", "size"),
            diverged=("diverged", "sum"),
            mean=("value", "mean"),
            median=("value", "median"),
            worst=("value", "max"),
            **{name: (name, "mean") for name in beside},
            seconds=("seconds", "sum"),
        )
        # pandas skips NaN, which would describe only some of the seeds.
        sources = dict.fromkeys(["mean", "median", "worst"], "value") | {n: n for n in beside}
        for column, source in sources.items():
            rows[column] = rows[column].where(groups[source].count() == rows["seeds"])
        return pd.DataFrame(rows).reset_index()

    def curves(self, learner: str, metric: str | None = None) -> tuple[Array, Array]:
        """One learner's checkpoints, and its values there as an array with a row for each seed.

        Args:
            learner: The learner's name.
            metric: A column of `table`. The default is the learner's score.
        """
        scores = self.scores
        choice("learner", learner, scores)
        metric = choice("metric", metric or scores[learner], self.metrics)
        seeds = self.runs["seed"].to_numpy()[self.runs["learner"].to_numpy() == learner]
        own = self.table["learner"].to_numpy() == learner
        seed, step, value = (self.table[name].to_numpy()[own] for name in ("seed", "step", metric))
        steps, column = np.unique(step, return_inverse=True)
        values = np.full((len(seeds), len(steps)), np.nan)
        values[pd.Index(seeds).get_indexer(pd.Index(seed)), column] = value
        return steps, values

    def policies(self, learner: str, seed: int | None = None) -> tuple[Policy, Policy]:
        """A learner's final strategies in a game tree, as the two policies of `TreeGame.policies`.

        Args:
            learner: The learner's name.
            seed: One of the seeds that were played. The default is the first.
        """
        choice("learner", learner, self.scores)
        if "information_sets" not in self.settings:
            raise ValueError(f"{self.settings['name']} is no game tree: see `strategies`")
        seeds = self.settings["seeds"]
        if seed is not None and seed not in seeds:
            raise ValueError(f"there is no seed {seed!r} among {seeds!r:.80}")
        row, policies = seeds.index(seed) if seed is not None else 0, []
        for sets, x in zip(
            self.settings["information_sets"], self.strategies[learner], strict=True
        ):
            ends = np.cumsum([len(actions) for actions in sets.values()], dtype=int)
            parts = np.split(action_probabilities(sets, x)[row], ends)
            policies.append(dict(zip(sets, parts, strict=False)))
        return policies[0], policies[1]

    def cells(self) -> Iterator[tuple[CellLabels, Self]]:
        """An iterator over each cell's labels and plain result. It undoes `combine`."""
        return self._cells({})

    def cell(self, /, **labels: Any) -> Self:
        """The plain result of the one cell that has these `labels`, as in `cell(std=0.1)`."""
        for name in labels:
            choice("label", name, self.grid)
        found = [cell for _, cell in self._cells(labels)]
        if len(found) != 1:
            known = {name: self.runs[name].unique().tolist() for name in self.grid}
            raise ValueError(f"{len(found)} cells have the labels {labels}; pick one from {known}")
        return found[0]

    def _cells(self, wanted: CellLabels) -> Iterator[tuple[CellLabels, Self]]:
        if not (grid := self.grid):
            yield {}, self
            return
        grouped = [frame.groupby(grid, sort=False) for frame in (self.table, self.runs)]
        for labels, settings in cell_settings(self):
            if any(labels[name] != value for name, value in wanted.items()):
                continue
            key = tuple(labels[name] for name in grid)
            table, runs = (
                pd.DataFrame(groups.get_group(key)).drop(columns=grid).reset_index(drop=True)
                for groups in grouped
            )
            names = runs["learner"].unique()
            strategies, points, averages = (
                {name: arrays[*key, name] for name in names if (*key, name) in arrays}
                for arrays in (self.strategies, self.points, self.averages)
            )
            table = table.dropna(axis="columns", how="all")
            fields = table, runs, strategies, settings, points, self.versions, averages
            yield labels, type(self)(*fields)

    def __repr__(self) -> str:
        rows = self.summary().to_string(index=False, max_rows=30, float_format="{:.3g}".format)
        return f"<Result of {counted(len(self.runs), 'run')}>\n{rows}\n{early_note(self)}".rstrip()


def _is_bandit(settings: dict[str, Any]) -> bool:
    feedback = settings["feedback"]
    first = feedback[0] if isinstance(feedback, list) else feedback  # Seeds share its kind.
    return isinstance(first, dict) and first.get("type") == "Bandit"


def action_probabilities(sets: dict[str, list[str]], points: Array) -> Array:
    """For each row of points, the policy at every sequence but the empty one; NaN if diverged."""
    # Only the sizes of the sets matter here, and not which follows which.
    domain = Treeplex([0] * len(sets), [len(actions) for actions in sets.values()])
    sound = np.isfinite(points).all(axis=1, keepdims=True)
    return np.where(sound, domain.policy(np.where(sound, points, 0)), np.nan)[:, 1:]


def cell_settings(result: Measurements) -> list[tuple[CellLabels, dict[str, Any]]]:
    """Each cell's labels and settings. A plain result is one cell with no labels."""
    cells = result.settings["cells"] if result.grid else []
    return [(cell["labels"], cell["settings"]) for cell in cells] or [({}, result.settings)]


def metric_name(metric: str, settings: dict[str, Any], learner: str, score: str) -> str:
    """A metric in words, for a learner of the cell with these settings."""
    if metric not in BUILT_IN:
        return metric
    prefix, _, rest = metric.partition("_")
    base = rest if prefix in _POINTS else metric
    words = base.replace("_", " ") + (f" of the {_POINTS[prefix]}" if prefix in _POINTS else "")
    # Format 1 tells a learner that samples only by its score.
    samples = settings.get("samples_actions", {}).get(learner, score.startswith("iterate_"))
    if metric in ALL_METRICS and samples:
        words += " of the action played"  # Which is only a draw from this learner's strategy.
    restricted = settings["restricted"] and base in (*GAP_METRICS, *_REGRETS)
    return f"restricted {words}" if restricted else words


def early_note(result: Measurements) -> str:
    """A sentence on the step that the scores are from, if that is not the last one."""
    horizons = {(*labels.values(),): own["steps"] for labels, own in cell_settings(result)}
    rows = result.summary()[["step", *result.grid]].itertuples(index=False)
    ends = sorted({(step, horizons[*cell]) for step, *cell in rows})
    shown = "; ".join(f"step {step:,} of {end:,}" for step, end in ends if step < end)
    return shown and f"The last checkpoint is not the last step: scores are from {shown}."
