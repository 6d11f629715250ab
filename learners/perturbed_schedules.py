"""The perturbations τₜ and step sizes ηₜ of PS-EG and PS-OGDA.

The named schedules are the theorems of "Last-Iterate Convergence of Single-Loop Stochastic Methods
for Constrained Convex-Concave Minimax Problems". T is the number of iterations, and each offset b
is the smallest that meets its theorem's conditions.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

from ..envs.briefing import Briefing
from ..envs.checks import number, positive
from ..envs.settings import Configured
from .schedules import Power, Rate, balanced, stable_step


class PerturbedSchedule(Configured, ABC):
    @abstractmethod
    def rates(self, briefing: Briefing, calls: int) -> tuple[Rate, Rate]:
        """τₜ and ηₜ, for a method that takes `calls` steps of the game for each iteration."""

    def _too_short(self, briefing: Briefing, least: int) -> ValueError:
        return ValueError(
            f"the schedule {self!r} needs max_cycles of at least {least} on this game, "
            f"got {briefing.horizon}"
        )


class Auto(PerturbedSchedule):
    """The exponents of `Harmonic`, with constants in the game's own units.

    τ and t·ηₜ are the `balanced` ones, and an offset starts ηₜ at the largest stable step. Exact
    feedback needs no perturbation, and keeps that step.
    """

    def rates(self, briefing: Briefing, calls: int) -> tuple[Rate, Rate]:
        if briefing.exact:
            return 0.0, stable_step(briefing.lipschitz, calls)
        tau, gain = balanced(briefing, briefing.horizon, calls)
        # Noise that grows with V is stable if τ and the curvature outweigh (κ − 1)ηL².
        growth = (briefing.kappa - 1) * briefing.lipschitz**2 / (tau + briefing.curvature)
        offset = gain * (1 / stable_step(briefing.lipschitz + tau, calls) + growth)
        return tau, Power(gain, -1, offset)


class Polynomial(PerturbedSchedule):
    """The schedule τ = T^(−¼+ε) and ηₜ = (t + b)^(−¾+3ε), from Theorem 1(1).

    The gap is O(T^(−¼+ε)). A horizon that is too short is refused, with the shortest that would do.

    Args:
        epsilon: ε, which lies strictly between 0 and 1/12.
    """

    def __init__(self, epsilon: float = 0.04) -> None:
        self.epsilon = positive("epsilon", epsilon)
        if self.epsilon >= 1 / 12:
            raise ValueError(f"epsilon must be below 1/12, got {epsilon}")

    def rates(self, briefing: Briefing, calls: int) -> tuple[Rate, Rate]:
        alpha = 3 / 4 - 3 * self.epsilon

        def tau(iterations: int) -> float:
            return iterations ** (self.epsilon - 1 / 4)

        def offset(iterations: int) -> int:
            # The other limit on the step, 1/(4τ), is always the looser.
            return math.ceil(
                (math.sqrt(48) * (briefing.lipschitz + tau(iterations))) ** (1 / alpha)
            )

        iterations = briefing.horizon // calls
        if iterations == 0 or iterations <= offset(iterations):
            raise self._too_short(briefing, calls * _smallest(lambda n: n > offset(n)))
        return tau(iterations), Power(1, -alpha, offset(iterations))


class Harmonic(PerturbedSchedule):
    """The schedule τ = T^(−¼) and ηₜ = 2/(τ(t + b)), from Theorem 1(2). The gap is O(T^(−¼)).

    Args:
        c0: c₀ in the offset b = ⌈c₀·max(2(L + τ)/τ, τ⁻²)⌉. It must be above 8.
    """

    def __init__(self, c0: float = 9) -> None:
        self.c0 = number("c0", c0)
        if self.c0 <= 8:
            raise ValueError(f"c0 must be above 8, got {c0}")

    def rates(self, briefing: Briefing, calls: int) -> tuple[Rate, Rate]:
        if briefing.horizon < calls:
            raise self._too_short(briefing, calls)
        iterations = briefing.horizon // calls
        tau = iterations**-0.25
        offset = math.ceil(self.c0 * max(2 * (briefing.lipschitz + tau) / tau, iterations**0.5))
        return tau, Power(2 / tau, -1, offset)


class Anytime(PerturbedSchedule):
    """The schedule τₜ = τ₀(t + b)^(−⅕) and ηₜ = η₀(t + b)^(−⅗), from Theorem 2.

    The gap is O(t^(−⅕)), with no knowledge of the horizon.

    Args:
        tau0: τ₀, which is L by default.
        eta0: η₀, which is 1/τ₀ by default.
    """

    def __init__(self, tau0: float | None = None, eta0: float | None = None) -> None:
        self.tau0 = None if tau0 is None else positive("tau0", tau0)
        self.eta0 = None if eta0 is None else positive("eta0", eta0)

    def rates(self, briefing: Briefing, calls: int) -> tuple[Rate, Rate]:
        lipschitz = briefing.lipschitz
        tau0 = self.tau0 or lipschitz
        eta0 = self.eta0 or 1 / tau0

        def suffices(b: int) -> bool:  # Each condition is tightest at t = 1.
            before, tau, eta = tau0 * b**-0.2, tau0 * (1 + b) ** -0.2, eta0 * (1 + b) ** -0.6
            stiffness = max(192 * (tau - before) ** 2 / tau, 96 * (lipschitz + before), 5 * tau)
            return eta0 * tau0 * b**-0.8 <= 1 and eta * stiffness <= 1

        offset = _smallest(suffices)
        return Power(tau0, -0.2, offset), Power(eta0, -0.6, offset)


class AnytimeUnconstrained(Anytime):
    """The schedule τₜ = τ₀(t + b)^(−¼) and ηₜ = η₀(t + b)^(−¾), from Theorem 3.

    The gradient's norm is O(t^(−¼)). It is only for `PSEG` on a game without constraints.

    Args:
        tau0: τ₀, which is L by default.
        eta0: η₀, which is 2/τ₀ by default. The product η₀τ₀ must be above 1.
    """

    def rates(self, briefing: Briefing, calls: int) -> tuple[Rate, Rate]:
        if calls != 2 or not briefing.unconstrained:
            fault = "this learner is PS-OGDA" if calls != 2 else "this game has constraints"
            raise ValueError(
                f"the schedule 'anytime-unconstrained' is for PS-EG on an unconstrained game, "
                f"and {fault}; use 'anytime'"
            )
        tau0 = self.tau0 or briefing.lipschitz
        eta0 = self.eta0 or 2 / tau0
        if eta0 * tau0 <= 1:
            raise ValueError(f"eta0 * tau0 must be above 1, got {eta0:g} * {tau0:g}")

        def suffices(b: int) -> bool:  # Each condition is tightest at t = 1.
            tau, eta = tau0 * (1 + b) ** -0.25, eta0 * (1 + b) ** -0.75
            return eta * max(16 * (2 * briefing.lipschitz + tau) ** 2 / tau, 2 * tau) <= 1

        offset = _smallest(suffices)
        return Power(tau0, -0.25, offset), Power(eta0, -0.75, offset)


def _smallest(suffices: Callable[[int], bool]) -> int:
    """The least positive integer that suffices, where every larger one does too."""
    high = 1
    while not suffices(high):
        high *= 2
    low = high // 2
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high


SCHEDULES: dict[str, type[PerturbedSchedule]] = {
    "auto": Auto,
    "polynomial": Polynomial,
    "harmonic": Harmonic,
    "anytime": Anytime,
    "anytime-unconstrained": AnytimeUnconstrained,
}
