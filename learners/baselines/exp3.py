"""Exp3 and its relatives: multiplicative weights for a player that sees no gradient."""

import math
from abc import abstractmethod

import numpy as np

from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ..jit import jit
from ..schedules import Power, Rate, Schedule, checked_rate
from .multiplicative import Multiplicative, simplex_only

# Noise may carry a reward this many deviations past the best payoff before it is cut off.
_DEVIATIONS = 3


class _FromRewards(Multiplicative):
    """Learns from one action and its loss ℓ = r_max − r, which lies between 0 and `width`.

    Under `Bandit` it plays its strategy, and is shown the action drawn. Under other feedback it
    draws the action itself, and ignores the gradient.
    """

    needs_gradients, samples_actions = False, True

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.best, self.width = self.rewards(briefing)
        self.random = None
        if not briefing.bandit:
            if briefing.domain.is_treeplex:
                raise ValueError(f"{type(self).__name__} plays a game tree under Bandit() only")
            self.random = np.random.Generator(np.random.SFC64(briefing.seed_sequences[0]))

    def rewards(self, briefing: Briefing) -> tuple[float, float]:
        """The highest reward, and the width of their range."""
        if not briefing.rewarded or briefing.reward_range is None:
            fault = "states no range for them" if briefing.rewarded else "gives none"
            raise ValueError(
                f"{type(self).__name__} learns from rewards in a known range, as in a MatrixGame; "
                f"this game {fault}"
            )
        low, high = briefing.reward_range
        margin = _DEVIATIONS * briefing.sigma if briefing.bandit else 0.0
        return high + margin, high - low + 2 * margin or 1.0

    def default_step(self, briefing: Briefing) -> Rate:
        # The furthest that a pure strategy lies from the uniform one in entropy: ln n on a simplex.
        domain = briefing.domain
        logits = domain.logits(domain.center / self.total)
        radius = abs(logits @ domain.best_response(logits)) / self.total
        return math.sqrt(2 * radius / (domain.n * briefing.horizon)) / self.rewards(briefing)[1]

    def act(self) -> Array:
        if self.random is None:
            return self.strategy
        self.drawn = np.zeros_like(self.strategy)
        self.drawn[self.random.choice(len(self.strategy), p=self.strategy / self.total)] = 1.0
        return self.total * self.drawn

    def observe(self, gradient: Array, reward: float) -> None:
        drawn = gradient if self.random is None else self.drawn
        self.learn(drawn * max(self.best - reward, 0.0), drawn @ self.strategy / self.total)
        self.t += 1

    @abstractmethod
    def learn(self, losses: Array, probability: float) -> None:
        """`losses` has ℓ for the action that was drawn, with that probability, and 0 elsewhere."""


@jit
class Exp3(_FromRewards):
    """Multiplicative weights on the loss of one drawn action: one step for each iteration.

        action i ~ x earns r;   xᵢ ← xᵢ·exp(−ηₜ·(r_max − r)/xᵢ), normalised

    From Auer, Cesa-Bianchi, Freund and Schapire, 2002, in the form for losses, which needs no added
    exploration. From a uniform start, the default step keeps its expected regret within
    (r_max − r_min)·√(2nT·ln n). So its average converges, while x, by which results score it,
    wanders. In a tree it is `Exp3IX` with γ = 0.

    Args:
        step_size: The `Rate` ηₜ. The default is √(2·ln n/(nT))/(r_max − r_min). In a tree, ln n
            becomes the greatest sum of ln(actions) over the information sets that one pure plan
            reaches.
    """

    def learn(self, losses: Array, probability: float) -> None:
        move = self.eta(self.t) / probability * losses
        self.logits, self.strategy = self.domain.entropic_step(self.logits, move)


@jit
class Exp3IX(_FromRewards):
    """Exp3 with implicit exploration, which in a tree is IXOMD: one step for each iteration.

        action i ~ x earns r;   xᵢ ← xᵢ·exp(−ηₜ·(r_max − r)/(xᵢ + γₜ)), normalised

    From Neu, 2015. Its regret is O(√T) with high probability, so its average converges. In a tree,
    i is the last sequence of the hand, and the step is that of the dilated entropy (Kozuno, Ménard,
    Munos and Valko, 2021).

    Args:
        step_size: As in `Exp3`.
        exploration: The `Rate` γₜ. The default is ηₜ·(r_max − r_min)/2.
    """

    def __init__(self, step_size: Rate | None = None, *, exploration: Rate | None = None) -> None:
        super().__init__(step_size)
        self.exploration = checked_rate("exploration", exploration)

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.gamma = None if self.exploration is None else Schedule(self.exploration, "exploration")

    def learn(self, losses: Array, probability: float) -> None:
        eta = self.eta(self.t)
        gamma = eta * self.width / 2 if self.gamma is None else self.gamma(self.t)
        move = eta / (probability + gamma) * losses
        self.logits, self.strategy = self.domain.entropic_step(self.logits, move)


@jit
class RegularizedExp3(_FromRewards):
    """Exp3-IX with an entropy that fades, for a simplex: one step for each iteration.

        action i ~ x earns r;   g = εₜ·ln x, with (r_max − r)/(xᵢ + γₜ) added to gᵢ
        x ← x·exp(−ηₜ·g), normalised with every entry at least 1/(n(t + 1)²)

    From Cai, Luo, Wei and Zheng, arXiv 2303.02738. In self-play, x itself converges at the rate
    t^(−⅛). The defaults are the paper's, with t from 1 and w = r_max − r_min.

    Args:
        step_size: The `Rate` ηₜ. The default is t^(−⅝)/w.
        exploration: The `Rate` γₜ. The default is t^(−⅜).
        temperature: The `Rate` εₜ. The default is w·t^(−⅛).
    """

    def __init__(
        self,
        step_size: Rate | None = None,
        *,
        exploration: Rate | None = None,
        temperature: Rate | None = None,
    ) -> None:
        super().__init__(step_size)
        self.exploration = checked_rate("exploration", exploration)
        self.temperature = checked_rate("temperature", temperature)

    def reset(self, briefing: Briefing) -> None:
        simplex_only(self, briefing, "Exp3IX")
        super().reset(briefing)
        self.gamma = Schedule(self.exploration, "exploration", Power(1, -3 / 8))
        self.epsilon = Schedule(self.temperature, "temperature", Power(self.width, -1 / 8))

    def default_step(self, briefing: Briefing) -> Power:
        return Power(1 / self.rewards(briefing)[1], -5 / 8)

    def learn(self, losses: Array, probability: float) -> None:
        g = losses / (probability + self.gamma(self.t)) + self.epsilon(self.t) * self.logits
        logits, x = self.domain.entropic_step(self.logits, self.eta(self.t) * g)
        floor = self.total / (len(x) * (self.t + 2) ** 2)
        if x.min() < floor:
            x = _raised(x, floor, self.total)
            logits = np.log(x)
        self.logits, self.strategy = logits, x


def _raised(x: Array, floor: float, total: float) -> Array:
    """The point nearest to x in relative entropy that has no entry below the floor.

    Raising the low entries lowers the rest, which may take more below the floor. Each pass shrinks
    what is lacking by a factor of about t², so three leave at most t⁻⁸.
    """
    for _ in range(3):
        low = x <= floor
        x = np.where(low, floor, x * (total - floor * low.sum()) / np.where(low, 0.0, x).sum())
    return x
