"""Steps that are pulled toward an anchor, which is reset now and then."""

from abc import abstractmethod

import numpy as np

from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ...envs.checks import choice, count, positive
from ..jit import jit
from ..learner import Learner
from ..schedules import Rate, Schedule, checked_rate
from .multiplicative import Weights, simplex_only

# Keeps r/x bounded near the weights that a simplex rounds to 0, which are far smaller still.
_TINY = 1e-100


class _Resetting(Learner):
    # The default period, in units of the time 1/(ημ) that the iterate takes to settle.
    settling: float

    def __init__(
        self,
        step_size: Rate | None = None,
        *,
        perturbation: float | None = None,
        period: int | None = None,
    ) -> None:
        self.step_size = checked_rate("step_size", step_size)
        self.perturbation = None if perturbation is None else positive("perturbation", perturbation)
        self.period = None if period is None else count("period", period)

    def plan(self, briefing: Briefing, lipschitz: float, default_mu: float) -> None:
        """Settle μ, η and the steps between resets."""
        self.mu = mu = self.perturbation or default_mu
        # Settling fast allows more resets and so less bias, but needs steps that let in more noise.
        settles_in = 8 * (briefing.relative_noise * briefing.horizon) ** (2 / 3)
        default = 1 / max(briefing.kappa * (lipschitz + mu) ** 2 / mu, mu * settles_in)
        self.eta = Schedule(self.step_size, "step_size", default)
        pull = max(mu * self.eta(0), 1e-18)
        self.interval = min(self.period or max(1, round(self.settling / pull)), 2**62)


class _Projecting(_Resetting):
    def reset(self, briefing: Briefing) -> None:
        self.plan(briefing, briefing.lipschitz, briefing.lipschitz / 4)
        self.domain, self.t = briefing.domain, 0
        self.strategy, self.anchor, self.start = (briefing.start.copy() for _ in range(3))

    def observe(self, gradient: Array, reward: float) -> None:
        w = gradient + self.mu * (self.strategy - self.anchor)
        self.strategy = self.domain.project(self.strategy - self.eta(self.t) * w)
        self.t += 1
        if self.t % self.interval == 0:
            self.anchor = self.new_anchor(self.t // self.interval)

    @abstractmethod
    def new_anchor(self, k: int) -> Array:
        """The anchor after its k-th reset."""


@jit
class APGA(_Projecting):
    """Adaptively perturbed gradient ascent: one step for each iteration.

        play uₜ, get g;   uₜ₊₁ = Π(uₜ − ηₜ·(g + μ(uₜ − a)))

    The anchor a begins at u₀, and moves to the iterate after every `period` steps. From Abe et
    al., 2024, for smooth monotone games on bounded domains, with exact or noisy gradients.

    Args:
        step_size: The `Rate` ηₜ. The default is the stable step μ/(κ(L + μ)²), or less as the noise
            and the horizon grow.
        perturbation: The positive number μ. The default is L/4.
        period: The number of steps between moves of the anchor. The default is 2/(η₀μ), the
            proportion of the authors' noisy experiments.

    Example:
        >>> APGA(0.001, perturbation=1, period=2000)
        APGA(step_size=0.001, perturbation=1.0, period=2000)
    """

    settling = 2.0

    def new_anchor(self, k: int) -> Array:
        return self.strategy


@jit
class GABP(_Projecting):
    """Gradient ascent with boosting payoff perturbation: one step for each iteration.

        play uₜ, get g;   uₜ₊₁ = Π(uₜ − ηₜ·(g + μ(uₜ − a)))

    The anchor a begins at u₀. After k·`period` steps it moves to (k·u + u₀)/(k + 1). From Abe,
    Sakamoto, Ariu and Iwasaki, "Boosting Perturbed Gradient Ascent for Last-Iterate Convergence in
    Games", ICLR 2025, for smooth monotone games on bounded domains, with exact or noisy gradients.

    Args:
        step_size, perturbation: As in `APGA`.
        period: The number of steps between moves of the anchor. The default is 1/(η₀μ), the
            proportion of the authors' noisy experiments.

    Example:
        >>> GABP(0.001, perturbation=1, period=1000)
        GABP(step_size=0.001, perturbation=1.0, period=1000)
    """

    settling = 1.0

    def new_anchor(self, k: int) -> Array:
        return (k * self.strategy + self.start) / (k + 1)


class _Multiplying(_Resetting, Weights):
    settling = 1.0

    def __init__(
        self,
        step_size: Rate | None = None,
        *,
        perturbation: float | None = None,
        period: int | None = None,
        anchor: str = "start",
    ) -> None:
        super().__init__(step_size, perturbation=perturbation, period=period)
        self.anchor = choice("anchor", anchor, ("start", "uniform"))

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.reference = briefing.start if self.anchor == "start" else self.domain.center
        # Near the uniform policy, μ·ln(x/a) pulls as APGA's μ(x − a) does, over an action's weight.
        weight = np.exp(briefing.domain.logits(briefing.domain.center)).mean()
        self.plan(briefing, self.lipschitz(briefing), briefing.lipschitz / 4 * weight)


@jit
class M2WU(_Multiplying):
    """Mutation-driven multiplicative weights, for a simplex: one step for each iteration.

        play x, get g;   x ← x·exp(−ηₜ·(g − μ(r − x)/x)), normalised

    The anchor r moves to x after every `period` steps. From Abe et al., 2023, arXiv 2208.09855, for
    matrix games with exact or noisy gradients. With an anchor that never moves, x converges to a
    point whose gap is O(μ).

    Args:
        step_size, perturbation, period, anchor: As in `APMD`.
    """

    def reset(self, briefing: Briefing) -> None:
        simplex_only(self, briefing, "APMD")
        super().reset(briefing)

    def observe(self, gradient: Array, reward: float) -> None:
        w = gradient - self.mu * (self.reference - self.strategy) / (self.strategy + _TINY)
        self.logits, self.strategy = self.domain.entropic_step(self.logits, self.eta(self.t) * w)
        self.t += 1
        if self.t % self.interval == 0:
            self.reference = self.strategy


@jit
class APMD(_Multiplying):
    """Adaptively perturbed mirror descent, for a simplex or a tree: one step for each iteration.

        play x, get g;   x ← x·exp(−ηₜ·(g + μ·ln(x/a))), normalised

    The anchor a moves to x after every `period` steps. From Abe, Ariu, Sakamoto and Iwasaki, ICML
    2024; `APGA` is the same with Euclidean distances. In a tree, the entropy is the dilated one.

    Args:
        step_size: The `Rate` ηₜ. The default is that of `APGA`, with the L₁ of `OMWU` in place of
            L.
        perturbation: The positive number μ. The default is L/4 times an action's mean probability
            under uniform play, which is L/(4n) on a simplex.
        period: The number of steps between moves of the anchor. The default is 1/(η₀μ).
        anchor: The first anchor, which is `"start"`, or `"uniform"` as in the authors' code.
    """

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.anchor_logits = self.domain.logits(self.reference)

    def observe(self, gradient: Array, reward: float) -> None:
        w = gradient + self.mu * (self.logits - self.anchor_logits)
        self.logits, self.strategy = self.domain.entropic_step(self.logits, self.eta(self.t) * w)
        self.t += 1
        if self.t % self.interval == 0:
            self.anchor_logits = self.logits
