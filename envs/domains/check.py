"""A test of a domain's mathematics against its own CVXPY constraints."""

from typing import Any

import numpy as np

from ..checks import count
from .domain import Domain

_TOLERANCE = 1e-5  # CVXPY's projections are right to about 1e-6.


def check_domain(domain: Domain, trials: int = 10, seed: int = 0) -> None:
    """Compare a domain's methods with its `constraints`, and raise `ValueError` if one is wrong.

    It tries `project`, `best_response`, `linear_gain`, `box`, `diameter`, `tangent` and
    `entropic_step` at random points, both near and far, and allows an error of 1e-5 of the domain's
    size. Passing proves nothing about other points.

    Args:
        domain: An instance of a subclass of `Domain`.
        trials: The number of random points.
        seed: The seed from which they are drawn.
    """
    if not isinstance(domain, Domain):
        raise TypeError(f"domain must be a domain such as Simplex(3), got {domain!r}")
    rng, trials = np.random.default_rng(seed), count("trials", trials)
    truth = _Constraints(domain)
    center, (low, high) = truth.center, truth.box
    size = (truth.diameter if truth.bounded else 0) + float(np.linalg.norm(center)) or 1.0

    def expect(method: str, error: Any, fault: str, scale: float = size) -> None:
        if not np.all(np.less_equal(error, _TOLERANCE * scale)):
            raise ValueError(f"the {method} of {domain!r} is wrong: {fault}")

    gradients = rng.standard_normal((trials, domain.n))
    outside = center + size * np.geomspace(0.01, 10, trials)[:, None] * gradients
    points = truth.project(outside)
    for v, found, point in zip(outside, domain.project(outside), points, strict=True):
        expect("project", abs(found - point), f"it takes {v} to {found}, not to {point}")
        expect("project", abs(domain.project(point) - point), f"it moves {point}, which is inside")
    holds = (domain.box[0] <= low + _TOLERANCE * size) & (domain.box[1] >= high - _TOLERANCE * size)
    expect("box", np.where(holds, 0, np.inf), f"the domain reaches from {low} to {high}")
    if domain.bounded != truth.bounded:
        expect("diameter", np.inf, f"the domain is {'' if truth.bounded else 'un'}bounded")

    if domain.bounded:
        best, gain = truth.best_response(gradients), domain.linear_gain()
        for g, u, point in zip(gradients, points, best, strict=True):
            found, fault = domain.best_response(g), f"the best point against {g} is {point}"
            error = [*abs(truth.project(found) - found), g @ (found - point)]
            expect("best_response", error, f"{fault}, not {found}")
            error = abs(gain(u, g) - g @ (u - point))
            expect("linear_gain", error, f"{fault}, which gains {g @ (u - point)} over {u}")
        points = np.vstack([points, best, truth.best_response(-gradients)])
    width = max(np.linalg.norm(points - point, axis=1).max() for point in points)
    expect("diameter", width - domain.diameter, f"two points are {width} apart")
    moves, along = points - center, domain.tangent(gradients)
    expect("tangent", abs(domain.tangent(moves) - moves), "it changes a move within the domain")
    expect("tangent", abs(along @ (gradients - along).T), "it is no orthogonal projection", 1)
    if domain.entropic:
        _, stepped = domain.entropic_step(np.zeros_like(gradients), gradients)
        expect("entropic_step", abs(truth.project(stepped) - stepped), "it leaves the domain")
        _, again = domain.entropic_step(domain.logits(stepped), np.zeros_like(gradients))
        expect("logits", abs(again - stepped), "`entropic_step` does not undo it")


class _Constraints(Domain):
    """A domain's set, with nothing but its constraints."""

    def __init__(self, domain: Domain) -> None:
        super().__init__(domain.n)
        self.domain = domain

    def constraints(self, variable: Any) -> list[Any]:
        return self.domain.constraints(variable)

    def __repr__(self) -> str:
        return repr(self.domain)
