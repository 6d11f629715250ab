"""Multiplicative weights, and its optimistic and magnetic forms.

On a treeplex the entropy is the dilated one, so each is the same rule over the player's pure plans.
"""

import math
from abc import abstractmethod
from typing import Any

from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ...envs.checks import choice
from ..jit import jit
from ..learner import Learner, own_part
from ..schedules import Rate, Schedule, checked_rate, stable_step


def total_weight(learner: Learner, briefing: Briefing) -> float:
    """What the seat's mixed strategies sum to, or 1 in a tree. Any other seat is refused."""
    if not (briefing.domain.is_simplex or briefing.domain.is_treeplex):
        raise ValueError(
            f"{type(learner).__name__} plays on a Simplex or a Treeplex, but the domain of "
            f"{briefing.agent} is {type(briefing.domain).__name__}; PSOGDA plays on any domain"
        )
    return briefing.domain.fixed_sum or 1.0


def simplex_only(learner: Learner, briefing: Briefing, instead: str) -> None:
    """Refuse a game tree, for a rule that has no form there."""
    if briefing.domain.is_treeplex:
        raise ValueError(
            f"{type(learner).__name__} plays on a Simplex only, and has no form for a game tree; "
            f"{instead} has one"
        )


class Weights(Learner):
    """Keeps its weights as logits, so that none overflows and a tiny one can return."""

    def __init__(self, step_size: Rate | None = None) -> None:
        self.step_size = checked_rate("step_size", step_size)

    def reset(self, briefing: Briefing) -> None:
        self.total = total_weight(self, briefing)
        if not briefing.start.all():
            raise ValueError(
                f"{type(self).__name__} multiplies weights, so it could never play action "
                f"{briefing.start.argmin()}, which has weight 0 in the start of "
                f"{briefing.agent}; give the game a start with every entry positive"
            )
        self.domain, self.strategy, self.t = briefing.domain, briefing.start, 0
        self.logits = self.domain.logits(briefing.start)

    def lipschitz(self, briefing: Briefing) -> float:
        """L₁, from the ℓ₁ norm of strategies to the ℓ∞ norm of gradients, up to a constant."""
        low, high = briefing.reward_range or (0.0, 0.0)
        return min(briefing.lipschitz * self.total, (high - low) / self.total or math.inf) / 2


class Multiplicative(Weights):
    """Has the step sizes `eta`."""

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.eta = Schedule(self.step_size, "step_size", self.default_step(briefing))

    @abstractmethod
    def default_step(self, briefing: Briefing) -> Rate: ...


@jit
class MWU(Multiplicative):
    """Multiplicative weights, for a simplex or a treeplex: one step for each iteration.

        play x, get g;   x ← x·exp(−ηₜ·g), normalised

    From Freund and Schapire, 1999. With the default step its regret is O(√T), so the average of its
    points converges. The points themselves circle.

    Args:
        step_size: The `Rate` ηₜ. The default is √(2·ln n/T)/G, where G is the size of a gradient's
            entries, as estimated from the briefing.
    """

    def default_step(self, briefing: Briefing) -> float:
        n = briefing.domain.n
        slope = self.lipschitz(briefing) * math.sqrt(briefing.kappa)
        size = math.hypot(slope, briefing.sigma / math.sqrt(2 * n))
        return math.sqrt(2 * math.log(n) / briefing.horizon) / size

    def observe(self, gradient: Array, reward: float) -> None:
        move = self.eta(self.t) * gradient
        self.logits, self.strategy = self.domain.entropic_step(self.logits, move)
        self.t += 1


@jit
class OMWU(Multiplicative):
    """Optimistic multiplicative weights, for a simplex or a treeplex: one step for each iteration.

        play x, get g;   x ← x·exp(−ηₜ·(2g − the gradient before)), normalised

    The first step has no gradient before it, and is that of `MWU`. With exact gradients it
    converges to a unique equilibrium (Daskalakis and Panageas, arXiv 1807.04252). Under noise it
    does not.

    Args:
        step_size: The `Rate` ηₜ. The default is 0.35/L₁, where L₁ is the smaller of L/2 and half
            the range of the rewards.
    """

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.last: Array | None = None

    def default_step(self, briefing: Briefing) -> float:
        return stable_step(self.lipschitz(briefing), 1)

    def observe(self, gradient: Array, reward: float) -> None:
        guess = gradient if self.last is None else 2 * gradient - self.last
        self.logits, self.strategy = self.domain.entropic_step(
            self.logits, self.eta(self.t) * guess
        )
        self.last, self.t = gradient.copy(), self.t + 1


@jit
class MMD(Weights):
    """Magnetic mirror descent, for a simplex or a treeplex: one step for each iteration.

        play x, get g;   x ← (x·m^(ηₜαₜ)·exp(−ηₜ·g))^(1/(1 + ηₜαₜ)), normalised

    From Sokota et al., arXiv 2206.05825. With exact gradients and η ≤ α/L₁² (see `OMWU`) it
    converges linearly. From the uniform magnet m, its limit is the logit equilibrium of
    temperature α, whose gap is O(α).

    Args:
        step_size: The `Rate` ηₜ. The default is just below αₜ/L₁², and smaller under noise.
        temperature: The positive `Rate` αₜ, which may fall, as in `Power(1, -0.4)`. The default is
            a constant, about the least at which the iterate settles within the horizon.
        magnet: The point m. It is `"uniform"`, `"start"`, a vector with positive entries, or a pair
            of such vectors with one for each seat.
    """

    def __init__(
        self,
        step_size: Rate | None = None,
        *,
        temperature: Rate | None = None,
        magnet: Any = "uniform",
    ) -> None:
        super().__init__(step_size)
        self.temperature = checked_rate("temperature", temperature)
        if self.temperature == 0:
            raise ValueError("temperature must be positive; with none, MMD is MWU")
        if isinstance(magnet, str):
            choice("magnet", magnet, ("uniform", "start"))
        self.magnet = magnet

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        if isinstance(self.magnet, str):
            magnet = briefing.start if self.magnet == "start" else self.domain.center
        elif (magnet := own_part("magnet", self.magnet, briefing)).min() <= 0:
            raise ValueError(f"every entry of MMD's magnet must be positive, got {magnet.min()}")
        self.magnet_logits = self.domain.logits(magnet)
        lipschitz, noise = self.lipschitz(briefing), briefing.relative_noise
        # An ηα at which it settles within the horizon. Under noise, a larger one would not help.
        pull = math.log1p(briefing.horizon) / (2 * briefing.horizon)
        default = lipschitz * (pull**0.5 + noise**0.5 * pull**0.25 / 3)
        self.alpha = Schedule(self.temperature, "temperature", default)
        self.eta = None if self.step_size is None else Schedule(self.step_size, "step_size")
        self.most_pull = 1.0 if briefing.exact else pull
        self.stiffness = briefing.kappa * lipschitz**2

    def observe(self, gradient: Array, reward: float) -> None:
        alpha = self.alpha(self.t)
        if self.eta is None:
            eta = alpha / max(self.stiffness + alpha**2, alpha**2 / self.most_pull)
        else:
            eta = self.eta(self.t)
        w = gradient + alpha * (self.logits - self.magnet_logits)
        move = eta / (1 + eta * alpha) * w
        self.logits, self.strategy = self.domain.entropic_step(self.logits, move)
        self.t += 1
