"""Methods that are drawn back toward the start u₀, by a weight β that fades as 1/t."""

import math

from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ...envs.checks import number
from ..jit import jit
from ..learner import Learner
from ..schedules import Power, Rate, Schedule, checked_rate


@jit
class Halpern(Learner):
    """Halpern's iteration on noisy gradients: one step for each iteration.

        play uₜ, get g;   uₜ₊₁ = Π((1 − βₜ)uₜ + βₜu₀ − ηₜ·g),   βₜ = a/(t + a)

    From Kim and Alacaoglu, 2026, arXiv 2609.15257. Its rate is t^(−¼), with constraints and with
    no knowledge of the horizon.

    Args:
        step_size: The `Rate` ηₜ. The default is 1/(L(t + a)^¾).
        offset: The number a, which is at least 2.
    """

    def __init__(self, step_size: Rate | None = None, *, offset: float = 2) -> None:
        self.step_size = checked_rate("step_size", step_size)
        self.offset = number("offset", offset)
        if self.offset < 2:
            raise ValueError(f"offset must be at least 2, got {offset}")

    def reset(self, briefing: Briefing) -> None:
        default = Power(1 / briefing.lipschitz, -0.75, self.offset)
        self.eta = Schedule(self.step_size, "step_size", default)
        self.domain, self.t = briefing.domain, 0
        self.strategy = self.start = briefing.start

    def observe(self, gradient: Array, reward: float) -> None:
        beta = self.offset / (self.t + self.offset)
        anchored = self.strategy + beta * (self.start - self.strategy)
        self.strategy = self.domain.project(anchored - self.eta(self.t) * gradient)
        self.t += 1


@jit
class FEG(Learner):
    """Fast extragradient, which takes two steps for each iteration.

    With βₖ = 1/(k + 1) and aₖ = βₖu₀ + (1 − βₖ)uₖ:

        play uₖ, get g;   play Π(aₖ − (1 − βₖ)ηₖ·g), get g′;   uₖ₊₁ = Π(aₖ − ηₖ·g′)

    From Lee and Kim, 2021, arXiv 2106.02326. With exact gradients, no constraints and the default
    η = 1/L, ‖V(uₖ)‖² ≤ 4L²‖u₀ − u*‖²/k². Noise accumulates. The projections are our extension.

    Args:
        step_size: The `Rate` ηₖ. The default is 1/L.
    """

    def __init__(self, step_size: Rate | None = None) -> None:
        self.step_size = checked_rate("step_size", step_size)

    def reset(self, briefing: Briefing) -> None:
        self.eta = Schedule(self.step_size, "step_size", 1 / briefing.lipschitz)
        self.domain, self.k, self.exploring = briefing.domain, 0, False
        self.strategy = self.point = self.start = briefing.start

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        beta = 1 / (self.k + 1)
        anchored = self.strategy + beta * (self.start - self.strategy)
        step = self.eta(self.k) * (1 if self.exploring else 1 - beta)
        self.point = self.domain.project(anchored - step * gradient)
        if self.exploring:
            self.strategy, self.k = self.point, self.k + 1
        self.exploring = not self.exploring


@jit
class AnchoredPopov(Learner):
    """Popov's method with an anchor: one step for each iteration, after one that plays y₋₁ = u₀.

    With βₖ = 1/(k + 2), aₖ = βₖu₀ + (1 − βₖ)uₖ, M = 4L² and η₀ = 1/(2√3·L):

        play yₖ = Π(aₖ − ηₖ·g(yₖ₋₁)), get g(yₖ);   uₖ₊₁ = Π(aₖ − ηₖ·g(yₖ))
        ηₖ₊₁ = ηₖ·βₖ₊₁(1 − βₖ² − Mηₖ²) / (βₖ(1 − βₖ)(1 − Mηₖ²))

    From Tran-Dinh and Luo, 2021, arXiv 2110.08150, by way of secondary sources. With exact
    gradients and no constraints, ‖V‖² is O(1/k²). The projections are our extension.

    Args:
        step_size: A `Rate` that replaces the recursion for ηₖ.
    """

    def __init__(self, step_size: Rate | None = None) -> None:
        self.step_size = checked_rate("step_size", step_size)

    def reset(self, briefing: Briefing) -> None:
        self.given = None if self.step_size is None else Schedule(self.step_size, "step_size")
        self.m, self.eta = 4 * briefing.lipschitz**2, 1 / (2 * math.sqrt(3) * briefing.lipschitz)
        self.domain, self.k = briefing.domain, -1
        self.strategy = self.point = self.start = briefing.start

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        if self.k >= 0:
            self.strategy = self.step(gradient)
            # The recursion above, with the βₖ put in.
            square = self.m * self.eta**2
            self.eta -= self.eta * square / ((1 - square) * (self.k + 1) * (self.k + 3))
        self.k += 1
        self.point = self.step(gradient)

    def step(self, gradient: Array) -> Array:
        anchored = self.strategy + 1 / (self.k + 2) * (self.start - self.strategy)
        eta = self.eta if self.given is None else self.given(self.k)
        return self.domain.project(anchored - eta * gradient)
