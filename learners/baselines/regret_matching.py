"""Regret matching and counterfactual regret minimisation, which have no step size."""

import math
from typing import Any

import numpy as np

from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ...envs.checks import choice, flag
from ..alternating import TakingTurns
from ..jit import jit
from ..learner import Learner
from .multiplicative import total_weight

# The average weights iteration t by this power of t.
_POWERS = {"vanilla": 0, "plus": 1, "discounted": 2, "predictive": 2}


@jit
class RegretMatching(Learner):
    """Regret matching⁺, for a simplex or a treeplex: one step for each iteration.

        play x, get g;   r = ⟨g, x⟩ − g;   R ← max(R + r, 0);   x ← R, normalised

    From Tammelin, arXiv 1407.5042. R begins at 0, and x stays as it is while nothing is regretted.
    Its regret is O(√T), so the average of its points converges. The points themselves need not.
    In a tree, each information set does this with its counterfactual regrets.

    Args:
        predictive: Whether to expect the last regret again, and play max(R + r, 0), normalised
            (Farina, Kroer and Sandholm, arXiv 2007.14358).
    """

    def __init__(self, *, predictive: bool = False) -> None:
        self.predictive = flag("predictive", predictive)

    def reset(self, briefing: Briefing) -> None:
        total_weight(self, briefing)
        self.domain, self.policy = briefing.domain, briefing.domain.policy(briefing.start)
        self.strategy = self.point = briefing.start
        self.regrets = np.zeros_like(briefing.start)

    def act(self) -> Array:
        return self.point

    def observe(self, gradient: Array, reward: float) -> None:
        self.learn(gradient)
        self.strategy = self.point

    def learn(self, gradient: Array) -> None:
        regret = self.domain.regrets(self.policy, gradient)
        self.regrets = self.kept(self.regrets + regret)
        weights = self.regrets + regret if self.predictive else self.regrets
        self.policy, self.point = self.domain.matched(weights, self.policy)

    def kept(self, regrets: Array) -> Array:
        return np.maximum(regrets, 0)


@jit
class _Averaging(RegretMatching):
    """The update of `CFR`. Its strategy is the weighted average of the points that it played."""

    averages = True

    def __init__(self, variant: str) -> None:
        super().__init__(predictive=variant == "predictive")
        self.variant = variant

    def reset(self, briefing: Briefing) -> None:
        super().reset(briefing)
        self.t, self.weight = 0.0, 0.0

    def observe(self, gradient: Array, reward: float) -> None:
        self.t += 1
        weight = self.t ** _POWERS[self.variant]
        self.weight += weight
        self.strategy = self.strategy + weight / self.weight * (self.point - self.strategy)
        self.learn(gradient)

    def kept(self, regrets: Array) -> Array:
        if self.variant == "discounted":
            power = self.t * math.sqrt(self.t)
            return regrets * np.where(regrets > 0, power / (power + 1), 0.5)
        return regrets if self.variant == "vanilla" else super().kept(regrets)


class CFR(TakingTurns):
    """Counterfactual regret minimisation, for a treeplex or a simplex.

    It plays `RegretMatching`'s current point. Its `strategy`, by which results score it, is the
    weighted average of its points. The variants differ in what they keep of the regrets R at
    iteration t = 1, 2, …, and in that iteration's weight:

        "vanilla"      R                                      1    Zinkevich et al., 2007
        "plus"         max(R, 0)                              t    Tammelin, arXiv 1407.5042
        "discounted"   R·t^1.5/(t^1.5 + 1) if R > 0, or R/2   t²   Brown and Sandholm, 2019
        "predictive"   max(R, 0), with `predictive=True`      t²   Farina et al., arXiv 2007.14358

    Args:
        variant: One of the four names above.
        alternating: Whether the players take turns, as under `Alternating`. An iteration then takes
            two steps.
    """

    def __init__(self, variant: str = "plus", alternating: bool = True) -> None:
        self.variant = choice("variant", variant, _POWERS)
        self.alternating = flag("alternating", alternating)

    @property
    def period(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return 2 if self.alternating else 1

    def inner(self) -> Any:
        return _Averaging(choice("variant", self.variant, _POWERS))

    def check(self, briefing: Briefing) -> None:
        total_weight(self, briefing)
