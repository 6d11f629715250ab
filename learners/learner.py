"""The interface that every learner has."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..envs.arrays import Array
from ..envs.briefing import AGENTS, Briefing
from ..envs.checks import finite_array
from ..envs.settings import Configured

# How far a point may lie outside its domain, as a share of its size. Single precision passes.
TOLERANCE = 1e-5


class Learner(Configured, ABC):
    """The base class of learners. A learner sees only its briefing, its gradients and its rewards.

    A subclass writes `reset` and `observe`, and sets any of the attributes below. `run` also
    accepts any other object that has `reset`, `act` and `observe`. Keep each argument of the
    constructor in an attribute of the same name, so that results record it.

    Attributes:
        strategy: The method's iterate, which must lie in the domain. If a learner has none, the
            point that it plays is taken instead.
        batched: Whether it can play many copies at once. Its briefing's `start`, its actions and
            its gradients then have a row for each copy, and its rewards an entry for each. It is
            false by default, and `@jit` sets it for you.
        samples_actions: Whether it plays random draws from its strategy. Results then score the
            strategy, by `iterate_gap`. It is false by default.
        averages: Whether its strategy is an average of its points. Results then score that too by
            `iterate_gap`. It is false by default.
        needs_gradients: Set it to false if the learner can play under `Bandit`. There
            `briefing.bandit` is true, and `observe` gets a one-hot vector in place of the gradient.
        learns: Set it to false for a mere opponent. Results then score the other seat by its
            regret.
    """

    strategy: Any
    batched = False
    samples_actions = False
    averages = False
    needs_gradients = True
    learns = True

    def check(self, briefing: Briefing) -> None:
        """Raise `ValueError` if the learner cannot play the seat of this `briefing`.

        `run` calls it for both seats before it plays anything.
        """

    @abstractmethod
    def reset(self, briefing: Briefing) -> None:
        """Begin an episode in the seat of this `briefing`, and forget any episode before."""

    def act(self) -> Array:
        """The point to play next, which the environment projects. By default it is `strategy`."""
        return self.strategy

    @abstractmethod
    def observe(self, gradient: Array, reward: Any) -> None:
        """Learn from the `gradient` of the player's own loss at that point, and its `reward`."""

    def close(self) -> None:
        """Release whatever the episode held. `run` calls it however the episode ends."""


def own_part(name: str, setting: Any, briefing: Briefing) -> Array:
    """The seat's vector, from a setting that is one vector or a pair with one for each seat."""
    if isinstance(setting, tuple | list) and len(setting) == 2 and np.ndim(setting[0]):
        setting = setting[AGENTS.index(briefing.agent)]
    return finite_array(f"the {name} of {briefing.agent}", setting, briefing.domain.n)
