"""RAIN: extragradient that is pulled toward all its past iterates, the later ones the harder."""

import functools
import math

import numpy as np

from ...envs.arrays import Array, Indices
from ...envs.briefing import Briefing
from ...envs.checks import positive
from ..jit import jit
from ..learner import Learner
from ..schedules import Rate, Schedule, checked_rate, stable_step


@jit
class RAIN(Learner):
    """The recursive anchored iteration in its single-loop form: two steps for each iteration.

    With w = g + λγ·Σⱼ (1 + γ)ʲ·(the point played − uⱼ), over j < t:

        play uₜ, get w;   play Π(uₜ − ηₜ·w), get w′;   uₜ₊₁ = Π(uₜ − ηₜ·w′)

    From Chen and Luo, arXiv 2208.05925, for noisy games without constraints. Their theorem is about
    a form with inner loops. The projections and the defaults, which need the horizon, are ours.

    Args:
        step_size: The `Rate` ηₜ. By default it shrinks as the pull λ(1 + γ)ᵗ grows, as the step of
            the paper's inner loops does.
        perturbation: The positive number λ. The default is 8L(ν/√T + 1/T), where ν is
            `Briefing.relative_noise`.
        growth: The positive number γ. By default the pull reaches L + λ at the horizon.
    """

    def __init__(
        self,
        step_size: Rate | None = None,
        *,
        perturbation: float | None = None,
        growth: float | None = None,
    ) -> None:
        self.step_size = checked_rate("step_size", step_size)
        self.perturbation = None if perturbation is None else positive("perturbation", perturbation)
        self.growth = None if growth is None else positive("growth", growth)

    def reset(self, briefing: Briefing) -> None:
        lipschitz, iterations = briefing.lipschitz, math.ceil(briefing.horizon / 2)
        accuracy = 8 * (briefing.relative_noise / math.sqrt(iterations) + 1 / iterations)
        first = self.perturbation or lipschitz * accuracy
        gamma = self.growth or math.expm1(math.log1p(lipschitz / first) / iterations)
        if math.log1p(gamma) * iterations > 400:
            raise ValueError(
                f"RAIN's weights (1 + growth)ᵗ would overflow in {iterations} iterations: growth "
                f"must be at most {math.expm1(400 / iterations):.3g}, got {gamma:g}"
            )
        default = functools.partial(_step_size, lipschitz, briefing.kappa, first, gamma, iterations)
        self.eta = Schedule(self.step_size, "step_size", default)
        self.domain, self.t, self.exploring = briefing.domain, 0, False
        self.strategy = self.point = self.anchor = briefing.start
        # The sum is pull·(the point played − anchor), for a weighted mean of the past iterates.
        self.pull, self.weight, self.gamma, self.iterations = 0.0, first * gamma, gamma, iterations

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        w = gradient + self.pull * (self.point - self.anchor)
        self.point = self.domain.project(self.strategy - self.eta(self.t) * w)
        if self.exploring:
            share = self.weight / (self.pull + self.weight)
            self.anchor = self.anchor + share * (self.strategy - self.anchor)
            if self.t < self.iterations:  # The pull stops growing if play goes past the horizon.
                self.pull += self.weight
                self.weight += self.gamma * self.weight
            self.strategy, self.t = self.point, self.t + 1
        self.exploring = not self.exploring


def _step_size(
    lipschitz: float, kappa: float, first: float, gamma: float, iterations: int, t: Indices
) -> Array:
    pull = first * np.exp(math.log1p(gamma) * np.minimum(t, iterations))
    # The iterate must settle a few times in the 1/γ iterations that the pull takes to grow.
    settling = pull * (2 + 1 / (4 * gamma))
    # Noise that grows with the gradient must not outpace the pull.
    damping = (kappa - 1) * lipschitz**2 / pull
    return 1 / (1 / stable_step(lipschitz, 2) + settling + damping)
