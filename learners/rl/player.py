"""Stable-Baselines3's algorithms and trained models as learners."""

import math
import os
import warnings
from typing import Any

import numpy as np

from ...envs.adapters.seat_view import finite_vector
from ...envs.arrays import Array
from ...envs.briefing import Briefing
from ...envs.checks import flag, positive
from ..learner import Learner
from .algorithms import algorithm_class, check_options, is_algorithm

Folder = str | os.PathLike[str] | None


class SB3Player(Learner):
    """A Stable-Baselines3 algorithm that trains as it plays, or a trained model that plays frozen.

    An algorithm starts from scratch in each episode, with networks and random streams of its own.
    `strategy` is the policy's expected point, by which results score it.

    Args:
        algorithm: The name or the class of an algorithm, your own subclass included. The names are
            PPO, A2C, SAC, TD3, DDPG and DQN, and with sb3-contrib also MaskablePPO, RecurrentPPO,
            TRPO, TQC, CrossQ and QRDQN. To play frozen, pass a trained model or the path of its
            `.zip`, which is read without unpickling anything. A frozen player takes only `radius`
            and `normalize`.
        categorical: Whether the policy is a probability for each action of each information set. By
            default it is in a tree, and in a matrix game if the algorithm is PPO, MaskablePPO, A2C
            or TRPO. No other algorithm can train such a policy. Any other policy is continuous,
            with the observations and actions of `SingleAgentEnv`. On a matrix game, giving
            `radius`, `use_sde`, or `log_std_init` in `policy_kwargs` selects that one.
        radius: How far continuous actions reach from the start, as in `SingleAgentEnv`.
        reward_scale: A positive number that multiplies the rewards. By default they are
            standardised by the mean and deviation of those so far.
        normalize: Whether `VecNormalize` standardises a continuous policy's observations, which by
            default it does not. For a trained model, pass the `VecNormalize` that it was trained
            in.
        anneal: Whether an on-policy algorithm's learning rate, if it is a number, falls to a
            hundredth with the square of the share of the episode that is left. A categorical
            policy's entropy coefficient falls likewise, from six times `ent_coef` to `ent_coef`.
        callback: One of Stable-Baselines3's callbacks, or a list of them. If one returns false, the
            policy plays on unchanged. A `CheckpointCallback`'s prefix gains the seat and the seed.
        save_to: A folder for the model of each episode, which is written when that ends or on
            `close()`, as `PPO-primal_0-seed0-steps4096.zip`. No file is replaced.
        log_to: A folder for the log of each episode, as `PPO-primal_0-seed0/progress.csv`.
        options: Further arguments for the algorithm's constructor, such as `ent_coef=0.1`. `env`,
            `seed` and `device` are refused, since the player sets them. Several defaults differ
            from the library's, to suit a repeated game, and a replay buffer is by default no longer
            than the episode.

    Attributes:
        model: The algorithm's object, from `reset` on. A frozen player has none, and a copy of a
            player has only the settings.
    """

    samples_actions = True
    needs_gradients = False
    _seat: Any = None
    _checked_horizon = 0

    def __init__(
        self,
        algorithm: Any = "PPO",
        *,
        categorical: bool | None = None,
        radius: float | None = None,
        reward_scale: float | None = None,
        normalize: Any = None,
        anneal: bool = True,
        callback: Any = None,
        save_to: Folder = None,
        log_to: Folder = None,
        **options: Any,
    ) -> None:
        self.categorical = None if categorical is None else flag("categorical", categorical)
        self.anneal, self.callback = flag("anneal", anneal), callback
        self.radius = None if radius is None else positive("radius", radius)
        self.reward_scale = None if reward_scale is None else positive("reward_scale", reward_scale)
        self.save_to = None if save_to is None else os.fspath(save_to)
        self.log_to = None if log_to is None else os.fspath(log_to)
        self.options, self.learns = options, is_algorithm(algorithm)
        if self.learns:
            kind = algorithm_class(algorithm)
            check_options(kind, options, own=type(self))
            self.algorithm = kind.__name__ if isinstance(algorithm, str) else kind
            self.normalize = None if normalize is None else flag("normalize", normalize)
        else:
            from .trained import trained

            training = ("categorical", "reward_scale", "callback", "save_to", "log_to")
            for name in [*options, *(name for name in training if vars(self)[name] is not None)]:
                raise ValueError(f"a trained model plays frozen, so it takes no {name}")
            self.algorithm, self.normalize = trained(algorithm, normalize), None

    def check(self, briefing: Briefing) -> None:
        steps, seat = briefing.horizon, self._new_seat(briefing)
        first, option = seat.training.first_update() if self.learns else (0, "")
        if steps < first and steps != self._checked_horizon:
            warnings.warn(
                f"{seat.training.name} stays untrained in {steps:,} steps: it makes no update "
                f"before step {first:,}. Add steps, or lower its {option}",
                stacklevel=2,
            )
        self._checked_horizon = steps

    def reset(self, briefing: Briefing) -> None:
        self.close()
        if not self._checked_horizon:  # `run` checks a player once, and then resets its copies.
            self.check(briefing)
        self._seat, self._briefing, self._steps = self._new_seat(briefing), briefing, 0
        self._acted = False

    def act(self) -> Array:
        point = self._seated.act()
        self._acted = True
        return self._unless_diverged(point)

    def observe(self, gradient: Array, reward: Any) -> None:
        seat = self._seated
        if not self._acted:
            raise RuntimeError("SB3Player has no move to learn from: call act() first")
        gradient = finite_vector("gradient", gradient, self._briefing.domain.n)
        if not math.isfinite(reward):
            raise ValueError(f"reward must be finite, got {reward}")
        self._acted = False
        seat.observe(gradient, float(reward))
        self._steps += 1
        if self._steps == self._briefing.horizon:
            self.close()

    def close(self) -> None:
        """End the training thread, and save the model if `save_to` is set. `model` stays."""
        if self._seat is not None and self.learns:
            self._seat.close()

    @property
    def strategy(self) -> Array:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._unless_diverged(self._seated.strategy())

    @property
    def model(self) -> Any:
        if not self.learns:
            raise AttributeError("a frozen SB3Player keeps a copy of the policy, and no model")
        return self._seated.training.model

    def _new_seat(self, briefing: Briefing) -> Any:
        from .seats import frozen_seat, training_seat

        if briefing.start.ndim > 1:
            raise ValueError("SB3Player plays one copy of a game, not a batch")
        if self.learns:
            return training_seat(self, briefing)
        return frozen_seat(self.algorithm, self.radius, briefing)

    def _unless_diverged(self, point: Array) -> Array:
        diverged = self.learns and self._seat.training.diverged
        return np.full_like(point, np.nan) if diverged else point

    @property
    def _seated(self) -> Any:
        if self._seat is None:
            raise RuntimeError("SB3Player has no seat yet: call reset(briefing) first")
        return self._seat

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_seat": None, "_briefing": None}
