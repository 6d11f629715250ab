"""GOMA, the generalised optimistic method with anchoring.

From Sohrabi, You, Lacoste-Julien, Gorbunov and Gidel, "Accelerated and Stable Convergence with
Anchored Generalized Optimistic Method", ICML 2026, arXiv 2606.21528. The update and the rates are
the paper's. The constants come from third-party reproductions, and case II's ηₖ is inferred from a
summary. The paper covers unconstrained games: the projections are our extension.
"""

import functools
import math
from abc import ABC, abstractmethod

from ..envs.arrays import Array
from ..envs.briefing import Briefing
from ..envs.checks import positive
from ..envs.settings import Configured
from .jit import jit
from .learner import Learner
from .schedules import Power, Rate, Schedule, balanced, checked_rate, checked_schedule, stable_step


class AnchoredSchedule(Configured, ABC):
    @abstractmethod
    def rates(self, briefing: Briefing) -> tuple[Rate, Rate, Rate]:
        """βₖ, γₖ and ηₖ. γₖ is 0 in a method that does not explore."""


class _FixedStep(AnchoredSchedule):
    limit: float

    def __init__(self, fraction: float = 0.99) -> None:
        self.fraction = positive("fraction", fraction)
        if self.fraction >= 1:
            raise ValueError(f"fraction must be below 1, the theorem's limit; got {fraction}")

    def _steps(self, briefing: Briefing) -> tuple[Rate, Rate, Rate]:
        """βₖ, the fixed step, and that step scaled by 1 − βₖ."""
        beta, step = Power(2, -1, 6), self.fraction * self.limit / briefing.lipschitz
        return beta, step, functools.partial(_scaled, step, beta)


def _scaled(step: float, beta: Power, k: int) -> float:
    return (1 - beta(k)) * step


class FixedUpdate(_FixedStep):
    """The schedule βₖ = 2/(k + 6) and γₖ = (1 − βₖ)η with a constant η, which is GOMA's case I.

    With exact gradients, the gradient's squared norm is O(1/k²).

    Args:
        fraction: η as a fraction of the theorem's limit 1/(2√3·L). It must be below 1.
    """

    limit = 1 / (2 * math.sqrt(3))

    def rates(self, briefing: Briefing) -> tuple[Rate, Rate, Rate]:
        beta, fixed, scaled = self._steps(briefing)
        return beta, scaled, fixed


class FixedExploration(_FixedStep):
    """The schedule βₖ = 2/(k + 6) and ηₖ = (1 − βₖ)γ with a constant γ, which is GOMA's case II.

    With exact gradients, the gradient's squared norm is O(1/k²).

    Args:
        fraction: γ as a fraction of the theorem's limit √(5/26)/(3L). It must be below 1.
    """

    limit = math.sqrt(5 / 26) / 3

    def rates(self, briefing: Briefing) -> tuple[Rate, Rate, Rate]:
        return self._steps(briefing)


class Stochastic(AnchoredSchedule):
    """The schedule βₖ = 1/(k + 2), γₖ = 0 and ηₖ = 1/(L√κ·(k + 2)^¾), for GOMA under noise.

    The gradient's expected squared norm is O(1/√k), even if the noise grows with the gradient.
    """

    def rates(self, briefing: Briefing) -> tuple[Rate, Rate, Rate]:
        scale = 1 / (briefing.lipschitz * math.sqrt(briefing.kappa))
        return Power(1, -1, 2), 0.0, Power(scale, -0.75, 2)


class _Auto(AnchoredSchedule):
    """Under noise, βₖ = a/(k + b) and γₖ = ηₖ = c/(k + b)^¾, with the exponents of `Stochastic`.

    The anchor acts as a perturbation βₖ/ηₖ. a and c bring that and the step to PS-OGDA's by the end
    of the episode, and b starts the step at a stable one.
    """

    def rates(self, briefing: Briefing) -> tuple[Rate, Rate, Rate]:
        if briefing.exact:
            return FixedUpdate().rates(briefing)
        # Without curvature every horizon gives the same a and c.
        steps = briefing.horizon if briefing.curvature else 1
        (tau, gain), lipschitz = balanced(briefing, steps), briefing.lipschitz
        a, c = tau * gain, gain * steps**-0.25
        # Noise that grows with V is stable once βₖ, or ηₖ·curvature, outweighs (κ − 1)ηₖ²L².
        growth = (briefing.kappa - 1) * (c * lipschitz) ** 2
        pulls = (a, 2), (c * briefing.curvature, 4 / 3)
        calm = min((growth / pull) ** power for pull, power in pulls if pull > 1e-30)
        b = max(2, calm, (c / stable_step(lipschitz, 1)) ** (4 / 3))
        step = Power(c, -0.75, b)
        return Power(a, -1, b), step, step


SCHEDULES: dict[str, type[AnchoredSchedule]] = {
    "auto": _Auto,
    "fixed-update": FixedUpdate,
    "fixed-exploration": FixedExploration,
    "stochastic": Stochastic,
}


@jit
class GOMA(Learner):
    """An optimistic method that is anchored to its start x₀: one step for each iteration.

    With aₖ = βₖx₀ + (1 − βₖ)xₖ and y₋₁ = x₀:

        play yₖ = Π(aₖ − γₖ·g(yₖ₋₁)), get g(yₖ);   xₖ₊₁ = Π(aₖ − ηₖ·g(yₖ))

    Its first step plays y₋₁, unless γ is 0.

    Args:
        schedule: What sets βₖ, γₖ and ηₖ. The paper's are `"fixed-update"`, `"fixed-exploration"`
            and `"stochastic"`, or the objects `FixedUpdate`, `FixedExploration` and `Stochastic`.
            With exact feedback, `"auto"` is the first of these. Under noise it has the exponents of
            the last, and constants from the briefing.
        anchoring: A `Rate` that replaces the schedule's βₖ. It must not exceed 1.
        exploration: A `Rate` that replaces the schedule's γₖ.
        step_size: A `Rate` that replaces the schedule's ηₖ.

    Example:
        >>> GOMA(anchoring=Power(2, -1, 6), exploration=0.8, step_size=0.2).step_size
        0.2
    """

    def __init__(
        self,
        schedule: str | AnchoredSchedule = "auto",
        *,
        anchoring: Rate | None = None,
        exploration: Rate | None = None,
        step_size: Rate | None = None,
    ) -> None:
        checked_schedule(schedule, SCHEDULES)
        self.schedule = schedule
        self.anchoring = checked_rate("anchoring", anchoring, most=1)
        self.exploration = checked_rate("exploration", exploration)
        self.step_size = checked_rate("step_size", step_size)

    def reset(self, briefing: Briefing) -> None:
        beta, gamma, eta = checked_schedule(self.schedule, SCHEDULES).rates(briefing)
        self.beta = Schedule(self.anchoring, "anchoring", beta, most=1)
        self.gamma = Schedule(self.exploration, "exploration", gamma)
        self.eta = Schedule(self.step_size, "step_size", eta)
        explores = gamma if self.exploration is None else self.exploration
        self.domain, self.k = briefing.domain, -1 if explores else 0
        self.strategy = self.point = self.start = briefing.start

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        if self.k >= 0:
            self.strategy = self.domain.project(self.anchored() - self.eta(self.k) * gradient)
        self.k += 1
        self.point = self.domain.project(self.anchored() - self.gamma(self.k) * gradient)

    def anchored(self) -> Array:
        return self.strategy + self.beta(self.k) * (self.start - self.strategy)
