"""Optimistic Adam, the optimistic method of generative adversarial networks."""

import math

import numpy as np

from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ...envs.checks import non_negative
from ..jit import jit
from ..learner import Learner
from ..schedules import Power, Rate, Schedule, checked_rate


@jit
class OptimisticAdam(Learner):
    """Optimistic steps along Adam's direction: one step for each iteration, from t = 1.

        play u, get g;   m ← β₁m + (1 − β₁)g;   v ← β₂v + (1 − β₂)g²
        dₜ = (m/(1 − β₁ᵗ))/(√(v/(1 − β₂ᵗ)) + ε);   u ← Π(u − ηₜ·(2dₜ − dₜ₋₁)), with d₀ = 0

    From Daskalakis, Ilyas, Syrgkanis and Zeng, 2018, who prove nothing of it and have no
    constraints. The projection is our extension, and g is only the gradient's part along the
    domain, so that a constant added to a matrix game's payoffs changes nothing. ε is 10⁻⁸·LD. As
    each coordinate has its own scale, it can stall short of a solution on the edge of a simplex.

    Args:
        step_size: The `Rate` ηₜ, which is a length. The default is 0.3·D/√(nt).
        beta1: β₁, the momentum, which lies in [0, 1). By default there is none, because with 0.5
            the players spiral out of a bilinear game's solution.
        beta2: β₂, the decay of the mean squared gradient, which lies in [0, 1).
    """

    def __init__(
        self, step_size: Rate | None = None, *, beta1: float = 0.0, beta2: float = 0.999
    ) -> None:
        self.step_size = checked_rate("step_size", step_size)
        self.beta1, self.beta2 = _decay("beta1", beta1), _decay("beta2", beta2)

    def reset(self, briefing: Briefing) -> None:
        default = Power(0.3 * briefing.distance / math.sqrt(briefing.domain.n), -0.5)
        self.eta = Schedule(self.step_size, "step_size", default)
        self.epsilon = 1e-8 * briefing.lipschitz * briefing.distance
        self.domain, self.strategy, self.t = briefing.domain, briefing.start, 0
        self.m, self.v, self.last = (np.zeros_like(briefing.start) for _ in range(3))
        self.m_weight = self.v_weight = 0.0  # 1 − βᵗ, which is the same average of a constant 1.

    def observe(self, gradient: Array, reward: float) -> None:
        g, beta1, beta2 = self.domain.tangent(gradient), self.beta1, self.beta2
        self.m, self.m_weight = beta1 * self.m + (1 - beta1) * g, beta1 * self.m_weight + 1 - beta1
        self.v = beta2 * self.v + (1 - beta2) * g**2
        self.v_weight = beta2 * self.v_weight + 1 - beta2
        d = self.m / self.m_weight / (np.sqrt(self.v / self.v_weight) + self.epsilon)
        self.strategy = self.domain.project(self.strategy - self.eta(self.t) * (2 * d - self.last))
        self.last, self.t = d, self.t + 1


def _decay(name: str, value: float) -> float:
    if (checked := non_negative(name, value)) >= 1:
        raise ValueError(f"{name} must be below 1, got {value}")
    return checked
