"""Regression games on seeded synthetic data. Each starts away from its solution.

Their features are drawn independently, and need no whitening.
"""

from typing import Any

import numpy as np

from ...arrays import Array
from ...checks import count, fits_in_memory
from .dro import DRORegression
from .huber import HuberRegression


def huber(rows: int = 100, features: int = 4, delta: float = 0.5, seed: int = 0) -> HuberRegression:
    """Huber regression on synthetic data in which every tenth target is an outlier.

    Args:
        rows: The number of samples, which is at least 10.
        features: The number of features.
        delta: As in `HuberRegression`.
        seed: The seed from which the data are drawn.
    """
    X, signal, random = _linear_model(rows, features, seed)
    y = signal + 0.5 * random.standard_normal(len(X))
    y[::10] += 6
    return HuberRegression(X, y, delta=delta, whiten=False, name="huber")


def cvar(rows: int = 100, features: int = 4, alpha: float = 0.2, seed: int = 0) -> DRORegression:
    """Regression on synthetic data, judged by its worst fifth of the rows.

    Args:
        rows, features, seed: As in `huber`.
        alpha: The fraction of the rows that count as the worst, as in `DRORegression`.
    """
    X, y, _ = _populations(rows, features, seed)
    return DRORegression(X, y, alpha=alpha, whiten=False, name="cvar")


def chi_square(
    rows: int = 100, features: int = 4, penalty: float = 1.0, seed: int = 0
) -> DRORegression:
    """Regression on synthetic data, reweighted by an adversary who pays a chi-square penalty.

    Args:
        rows, features, seed: As in `huber`.
        penalty: As in `DRORegression`.
    """
    X, y, _ = _populations(rows, features, seed)
    return DRORegression(X, y, penalty=penalty, whiten=False, name="chi-square")


def worst_group(rows: int = 100, features: int = 4, seed: int = 0) -> DRORegression:
    """Regression on three synthetic groups of unequal size, judged by the worst.

    Args:
        rows, features, seed: As in `huber`.
    """
    X, y, groups = _populations(rows, features, seed)
    return DRORegression(X, y, groups=groups, whiten=False, name="worst-group")


def worst_group_logistic(rows: int = 100, features: int = 4, seed: int = 0) -> DRORegression:
    """Logistic regression on three synthetic groups of unequal size, judged by the worst.

    Args:
        rows, features, seed: As in `huber`.
    """
    X, y, groups = _populations(rows, features, seed, noise=1.0)
    return DRORegression(
        X, y > 0, groups=groups, loss="logistic", whiten=False, name="worst-group-logistic"
    )


def _linear_model(rows: int, features: int, seed: int) -> tuple[Array, Array, np.random.Generator]:
    """Normal features, and a linear function of them with variance 1."""
    rows, features = count("rows", rows, 10), count("features", features)
    fits_in_memory(f"a table of {rows:,} × {features:,}", 6 * rows * features)
    random = np.random.default_rng(count("seed", seed, 0))
    X, slopes = random.standard_normal((rows, features)), random.standard_normal(features)
    return X, X @ slopes / np.linalg.norm(slopes), random


def _populations(
    rows: int, features: int, seed: int, noise: float = 0.5
) -> tuple[Array, Array, Any]:
    """Groups with 50, 30 and 20% of the rows, which differ in the first feature's effect."""
    X, signal, random = _linear_model(rows, features, seed)
    group = np.digitize(np.arange(len(X)) % 10, [5, 8])
    shift = np.array([0.0, 0.6, -0.8])[group] * X[:, 0]
    y = signal + shift + noise * random.standard_normal(len(X))
    return X, y, np.array(["large", "medium", "small"])[group]
