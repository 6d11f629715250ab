"""Bootstrap intervals over seeds, and log-log slopes."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...envs.arrays import Array
from ...envs.checks import finite_array, real_array

RESAMPLES = 2000
# A bootstrap interval lies within the seeds' range. With 4 seeds, even that misses 1 time in 8.
FEWEST_SEEDS = 5


class Estimate(NamedTuple):
    """A value and its 95% interval, as a named tuple.

    Attributes:
        value: The estimate itself.
        low, high: The ends of the interval. They are NaN where the seeds cannot give one.
    """

    value: float
    low: float
    high: float


def mean_interval(values: Any) -> Estimate:
    """The mean over seeds, as an `Estimate` with a 95% bootstrap interval.

    The interval is the same at every call. Fewer than 5 seeds give none, and neither do seeds that
    all agree or of which one diverged.

    Args:
        values: One number for each seed. For a paired comparison, pass the difference of two
            learners' values, seed by seed.
    """
    values = real_array("values", values)
    if values.ndim != 1 or not values.size:
        raise ValueError(f"values must hold one number per seed, got shape {values.shape}")
    return Estimate(*mean_intervals(values[:, None])[0].tolist())


def mean_intervals(values: Array) -> Array:
    """`mean_interval` of each column of a (seeds, columns) array, as a (columns, 3) array."""
    with np.errstate(all="ignore"):
        return np.column_stack([values.mean(axis=0), *_interval(values, lambda means: means)])


def fit_slope(steps: Any, values: Any, *, start: float = 1, stop: float = math.inf) -> Estimate:
    """The least-squares slope of log(mean over seeds) against log(step), as an `Estimate`.

    The bootstrap resamples whole seeds, since the checkpoints of one run are not independent.
    Everything is NaN if a mean in the range is zero, negative or infinite, as no power law fits.

    Args:
        steps: The checkpoints, as `Result.curves` returns them.
        values: An array with a row for each seed and a column for each checkpoint.
        start, stop: The first and the last step to use.

    Example:
        The rate of the mean squared residual::

            steps, residuals = result.curves("GOMA", "residual")
            slope, low, high = fit_slope(steps, residuals**2, start=1000)
    """
    steps, values = finite_array("steps", steps, None), real_array("values", values)
    if values.shape[1:] != steps.shape or not values.size:
        raise ValueError(f"values must have shape (seeds, {len(steps)}), got {values.shape}")
    used = (steps > 0) & (steps >= start) & (steps <= stop)
    if len(np.unique(steps[used])) < 2:
        raise ValueError(f"a slope needs at least 2 checkpoints from step {start} to {stop}")
    weights, values = slope_weights(steps[used]), values[:, used]
    with np.errstate(all="ignore"):
        slope = float(np.log(values.mean(axis=0)) @ weights)
        if not math.isfinite(slope):
            return Estimate(math.nan, math.nan, math.nan)
        low, high = _interval(values, lambda means: weights @ np.log(means))
    return Estimate(slope, float(low), float(high))


def slope_weights(steps: Array) -> Array:
    """The w for which w·log(values) is the least-squares slope against log(steps)."""
    centred = np.log(steps) - np.log(steps).mean()
    return centred / (centred @ centred)


def _interval(values: Array, statistic: Callable[[Array], Array]) -> Array:
    """The ends of the interval of a statistic of the columns' means, from resampling the rows.

    The 2.5th and 97.5th percentiles are too close together when seeds are few. These are moved
    out until, for normal data, they give Student's interval (the expanded percentile interval).
    """
    from scipy import stats

    seeds, estimate = len(values), statistic(values.mean(axis=0))
    if seeds < FEWEST_SEEDS:
        return np.full((2, *estimate.shape), np.nan)
    tail = stats.norm.cdf(math.sqrt(seeds / (seeds - 1)) * stats.t.ppf(0.025, seeds - 1))
    with warnings.catch_warnings(action="ignore", category=stats.DegenerateDataWarning):
        low, high = stats.bootstrap(
            [np.arange(seeds)],
            lambda picks, axis: statistic(values.T[:, picks].mean(axis=axis)),
            n_resamples=RESAMPLES,
            batch=max(1, 2**22 // values.size),
            confidence_level=1 - 2 * float(tail),
            method="percentile",
            rng=np.random.default_rng(0),
        ).confidence_interval
    # Seeds that agree to rounding, as in a run with no randomness, are one run and no sample.
    varies = high - low > 1e-12 * abs(estimate)
    return np.where(varies & np.isfinite(high - low), [low, high], np.nan)
