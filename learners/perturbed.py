"""PS-EG and PS-OGDA: extragradient and optimism on a game made strongly monotone.

From "Last-Iterate Convergence of Single-Loop Stochastic Methods for Constrained Convex-Concave
Minimax Problems", Algorithm 1. Its theorems assume a smooth convex-concave game, and unbiased
gradients of bounded variance.
"""

from typing import Any

import numpy as np

from ..envs.arrays import Array
from ..envs.briefing import Briefing
from ..envs.checks import choice, number
from .jit import jit
from .learner import Learner, own_part
from .perturbed_schedules import SCHEDULES, Auto, PerturbedSchedule
from .schedules import Rate, Schedule, checked_rate, checked_schedule


class _Perturbed(Learner):
    def __init__(
        self,
        schedule: str | PerturbedSchedule = "auto",
        *,
        step_size: Rate | None = None,
        perturbation: Rate | None = None,
        center: Any = None,
    ) -> None:
        checked_schedule(schedule, SCHEDULES)
        self.schedule = schedule
        self.step_size = checked_rate("step_size", step_size)
        self.perturbation = checked_rate("perturbation", perturbation)
        if isinstance(center, str):
            choice("center", center, ("start", "origin"))
        self.center = center

    def schedules(self, briefing: Briefing, calls: int) -> tuple[Schedule, Schedule]:
        """τₜ and ηₜ, for a method that takes `calls` steps for each iteration."""
        tau, eta = checked_schedule(self.schedule, SCHEDULES).rates(briefing, calls)
        return (
            Schedule(self.perturbation, "perturbation", tau),
            Schedule(self.step_size, "step_size", eta),
        )

    def center_for(self, briefing: Briefing) -> Array:
        center, n = self.center, briefing.domain.n
        if center is None:
            automatic = isinstance(checked_schedule(self.schedule, SCHEDULES), Auto)
            center = "start" if automatic else "origin"
        if isinstance(center, str):
            return briefing.start.copy() if center == "start" else np.zeros(n)
        if np.isscalar(center):
            return np.full(n, number("center", center))
        return own_part("center", center, briefing)


@jit
class PSEG(_Perturbed):
    """Perturbed stochastic extragradient, which takes two steps for each iteration.

    With w = g + τₜ·(the point played − center):

        play uₜ, get w;   play Π(uₜ − ηₜ·w), get w′;   uₜ₊₁ = Π(uₜ − ηₜ·w′)

    Args:
        schedule: What sets τₜ and ηₜ. `"auto"` takes its constants from the briefing, and under
            noise depends on the horizon. The paper's theorems are `"polynomial"`, `"harmonic"`,
            `"anytime"` and `"anytime-unconstrained"`. To change their constants, pass a
            `Polynomial`, `Harmonic`, `Anytime` or `AnytimeUnconstrained`.
        step_size: A `Rate` that replaces the schedule's ηₜ.
        perturbation: A `Rate` that replaces the schedule's τₜ.
        center: The point that the perturbation pulls toward. It is `"start"`, `"origin"`, a number
            for every coordinate, a vector, or a pair of vectors with one for each seat. The default
            is the start under `"auto"`, and otherwise the origin.

    Example:
        >>> PSEG("harmonic")
        PSEG(schedule='harmonic')
    """

    def reset(self, briefing: Briefing) -> None:
        self.tau, self.eta = self.schedules(briefing, calls=2)
        self.domain, self.t, self.exploring = briefing.domain, 0, False
        self.strategy = self.point = briefing.start
        self.anchor = self.center_for(briefing)

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        w = gradient + self.tau(self.t) * (self.point - self.anchor)
        self.point = self.domain.project(self.strategy - self.eta(self.t) * w)
        if self.exploring:
            self.strategy, self.t = self.point, self.t + 1
        self.exploring = not self.exploring


@jit
class PSOGDA(_Perturbed):
    """Perturbed stochastic optimistic gradient descent-ascent: one step for each iteration.

    With w′ = g + τₜ·(the point played − center), and w the previous w′:

        play Π(uₜ − ηₜ·w), get w′;   uₜ₊₁ = Π(uₜ − ηₜ·w′)

    Its first step plays the start, to get a w.

    Args:
        schedule: As in `PSEG`, except that `"anytime-unconstrained"` is refused.
        step_size, perturbation, center: As in `PSEG`.

    Example:
        >>> PSOGDA(step_size=0.01, perturbation=0.05)
        PSOGDA(step_size=0.01, perturbation=0.05)
    """

    def reset(self, briefing: Briefing) -> None:
        self.tau, self.eta = self.schedules(briefing, calls=1)
        self.domain, self.t = briefing.domain, -1
        self.strategy = self.point = briefing.start
        self.anchor = self.center_for(briefing)

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        w = gradient + self.tau(max(self.t, 0)) * (self.point - self.anchor)
        step = self.eta(self.t) if self.t >= 0 else 0.0
        self.strategy = self.domain.project(self.strategy - step * w)
        self.t += 1
        self.point = self.domain.project(self.strategy - self.eta(self.t) * w)
