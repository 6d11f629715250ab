"""Gradient descent-ascent and double-stepsize extragradient: shrinking steps, and no anchor."""

import math

from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ..jit import jit
from ..learner import Learner
from ..schedules import Power, Rate, Schedule, checked_rate, stable_step


@jit
class GDA(Learner):
    """Projected gradient descent-ascent: one step for each iteration.

        play uₜ, get g;   uₜ₊₁ = Π(uₜ − ηₜ·g)

    On a bounded game the average of its points converges. The points themselves need strong
    convexity: on a bilinear game they circle or spiral out.

    Args:
        step_size: The `Rate` ηₜ. The default is D/(G·√(t + 1)), where G² = σ² + κL²D².
    """

    def __init__(self, step_size: Rate | None = None) -> None:
        self.step_size = checked_rate("step_size", step_size)

    def reset(self, briefing: Briefing) -> None:
        slope = briefing.lipschitz * math.sqrt(briefing.kappa)
        first = 1 / math.hypot(slope, briefing.sigma / briefing.distance)
        self.eta = Schedule(self.step_size, "step_size", Power(first, -0.5))
        self.domain, self.strategy, self.t = briefing.domain, briefing.start, 0

    def observe(self, gradient: Array, reward: float) -> None:
        self.strategy = self.domain.project(self.strategy - self.eta(self.t) * gradient)
        self.t += 1


@jit
class DSEG(Learner):
    """Double-stepsize extragradient, which takes two steps for each iteration:

        play uₜ, get g;   play Π(uₜ − γₜ·g), get g′;   uₜ₊₁ = Π(uₜ − ηₜ·g′)

    It explores by γₜ ∝ t^(−⅓) and updates by the smaller ηₜ ∝ t^(−⅔). From Hsieh, Iutzeler, Malick
    and Mertikopoulos, "Explore Aggressively, Update Conservatively", NeurIPS 2020. The paper covers
    noisy games without constraints: the projections are our extension.

    Args:
        step_size: The `Rate` ηₜ. The default is 0.7/(Lκ)·(1 + t/20)^(−⅔).
        exploration: The `Rate` γₜ. The default is 0.7/(L√κ)·(1 + t/20)^(−⅓).
    """

    def __init__(self, step_size: Rate | None = None, *, exploration: Rate | None = None) -> None:
        self.step_size = checked_rate("step_size", step_size)
        self.exploration = checked_rate("exploration", exploration)

    def reset(self, briefing: Briefing) -> None:
        first, kappa = stable_step(briefing.lipschitz, 2), briefing.kappa
        self.eta = Schedule(self.step_size, "step_size", _decay(first / kappa, 2 / 3))
        self.gamma = Schedule(self.exploration, "exploration", _decay(first / kappa**0.5, 1 / 3))
        self.domain, self.t, self.exploring = briefing.domain, 0, False
        self.strategy = self.point = briefing.start

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        step = self.eta(self.t) if self.exploring else self.gamma(self.t)
        self.point = self.domain.project(self.strategy - step * gradient)
        if self.exploring:
            self.strategy, self.t = self.point, self.t + 1
        self.exploring = not self.exploring


def _decay(first: float, power: float) -> Power:
    return Power(first * 20**power, -power, 20)
