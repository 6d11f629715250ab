"""Extragradient and optimistic gradient descent-ascent."""

from ..envs.arrays import Array
from ..envs.briefing import Briefing
from .jit import jit
from .learner import Learner
from .schedules import Rate, Schedule, checked_rate, stable_step


@jit
class EG(Learner):
    """Extragradient (Korpelevich, 1976), which takes two steps for each iteration:

        play uₜ, get g;   play Π(uₜ − ηₜ·g), get g′;   uₜ₊₁ = Π(uₜ − ηₜ·g′)

    By default it converges with exact gradients, and stalls under noise.

    Args:
        step_size: The `Rate` ηₜ. The default is 0.7/L.
    """

    def __init__(self, step_size: Rate | None = None) -> None:
        self.step_size = checked_rate("step_size", step_size)

    def reset(self, briefing: Briefing) -> None:
        self.eta = Schedule(self.step_size, "step_size", stable_step(briefing.lipschitz, 2))
        self.domain, self.t, self.exploring = briefing.domain, 0, False
        self.strategy = self.point = briefing.start

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        self.point = self.domain.project(self.strategy - self.eta(self.t) * gradient)
        if self.exploring:
            self.strategy, self.t = self.point, self.t + 1
        self.exploring = not self.exploring


@jit
class OGDA(Learner):
    """Optimistic gradient descent-ascent (Popov, 1980), which reuses the last gradient g:

        play Π(uₜ − ηₜ·g), get g′;   uₜ₊₁ = Π(uₜ − ηₜ·g′)

    Its first step plays the start, to get a g. By default it converges with exact gradients, and
    stalls under noise.

    Args:
        step_size: The `Rate` ηₜ. The default is 0.35/L.
    """

    def __init__(self, step_size: Rate | None = None) -> None:
        self.step_size = checked_rate("step_size", step_size)

    def reset(self, briefing: Briefing) -> None:
        self.eta = Schedule(self.step_size, "step_size", stable_step(briefing.lipschitz, 1))
        self.domain, self.t = briefing.domain, -1
        self.strategy = self.point = briefing.start

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        if self.t >= 0:
            self.strategy = self.domain.project(self.strategy - self.eta(self.t) * gradient)
        self.t += 1
        self.point = self.domain.project(self.strategy - self.eta(self.t) * gradient)
