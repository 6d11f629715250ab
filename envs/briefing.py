"""What a learner is told before it plays."""

import dataclasses
import math
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import Array
from .domains import Domain

AGENTS = PRIMAL, DUAL = "primal_0", "dual_0"


def seed_for(role: str, episode_seed: int) -> np.random.SeedSequence:
    """The child of an episode's seed that belongs to `"feedback"`, an agent or `"start"`."""
    key = ("feedback", *AGENTS, "start").index(role)
    return np.random.SeedSequence(episode_seed, spawn_key=(key,))


@dataclasses.dataclass(frozen=True, eq=False)
class Briefing:
    """What a learner is told at its reset: facts about its own seat, and about the whole game.

    It is a frozen dataclass, which `SaddleEnv.briefing` returns. Nothing in it is derived from the
    solution. The first four attributes and the seeds are the seat's own. The rest are the same for
    both seats, since the theorems need one shared schedule.

    Attributes:
        agent: The seat, which is `"primal_0"` or `"dual_0"`.
        domain: The seat's `Domain`.
        start: The seat's first point. In a batch, it is a matrix with a row for each copy.
        reward_range: The seat's lowest and highest reward, or `None` if they are not known. It
            leaves out the noise that `Bandit` adds.
        horizon: The number of steps in the episode, as `max_cycles` stood at the reset.
        lipschitz: L, a Lipschitz constant of both players' gradients together.
        sigma, kappa: σ and κ, the `Moments` of the feedback's noise. Under `Bandit`, σ is the
            standard deviation of the noise in the reward.
        distance: D, a scale for the distance from the start to a solution. It is `Game.distance`,
            which an unbounded game raises to cover every random start, and to at least σ/L.
        unconstrained: Whether both players' domains are the whole space.
        curvature: How strongly the game's own curvature damps the players' circling, in the units
            of L. It is 0 in a bilinear game.
        convexity: For the primal and the dual player, how strongly its loss curves in its flattest
            direction. It is 0 where the loss is flat, or the game gives no estimate.
        rewarded: False in a game that is given by gradients alone, whose rewards are all zero.
        bandit: Whether a seat observes a one-hot vector for the action that it drew, and no
            gradient.
        episode_seeds: The seed of each copy's episode. Draw from `seed` or `seeds` instead.
    """

    agent: str
    domain: Domain
    start: Array
    episode_seeds: tuple[int, ...]
    horizon: int
    lipschitz: float
    sigma: float
    kappa: float
    distance: float
    unconstrained: bool
    curvature: float
    reward_range: tuple[float, float] | None
    rewarded: bool
    bandit: bool = False
    convexity: tuple[float, float] = 0.0, 0.0

    def __post_init__(self) -> None:
        if self.start.ndim not in (1, 2) or self.start.shape[-1] != self.domain.n:
            raise ValueError(f"a start of shape {self.start.shape} is not in {self.domain!r}")
        if self.start.size != len(self.episode_seeds) * self.domain.n:
            raise ValueError("the start needs one row for each of the episode_seeds")

    def admit(self, learner: object) -> None:
        """Raise `ValueError` if the learner needs gradients, and this seat is shown none."""
        if self.bandit and getattr(learner, "needs_gradients", True):
            raise ValueError(
                f"{type(learner).__name__} needs gradients, and Bandit feedback shows none. Use "
                "Exp3IX, RegularizedExp3 or Exp3, or a rule whose class has needs_gradients = False"
            )

    @property
    def exact(self) -> bool:
        """Whether the feedback is the exact gradient."""
        return self.sigma == 0 and self.kappa == 1 and not self.bandit

    @property
    def relative_noise(self) -> float:
        """The noise as a pure number, √((σ/LD)² + (κ − 1)/256).

        The noise that grows with the gradient counts because it persists at a solution on the
        boundary.
        """
        bounded = self.sigma / (self.lipschitz * self.distance)
        return math.hypot(bounded, math.sqrt(self.kappa - 1) / 16)

    @property
    def seed_sequences(self) -> list[np.random.SeedSequence]:
        """For the learner's own draws in each copy: its child of that episode's seed."""
        return [seed_for(self.agent, seed) for seed in self.episode_seeds]

    @property
    def seeds(self) -> list[int]:
        """A 32-bit seed for the learner's own draws in each copy of a batch."""
        return [int(sequence.generate_state(1)[0]) for sequence in self.seed_sequences]

    @property
    def seed(self) -> int:
        """The seed for the learner's own draws. In a batch, it is that of the first copy."""
        return self.seeds[0]


class WatchedBriefing(Briefing):
    """A briefing that notes whether its horizon has been read.

    To copy it is to read it, and the copy is a plain `Briefing`.
    """

    was_read = False

    def __new__(cls, **fields: Any) -> Any:
        return Briefing(**fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return dataclasses.replace, (dataclasses.replace(self),)

    @property
    def horizon(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        vars(self)["was_read"] = True
        return vars(self)["horizon"]


def watched(briefing: Briefing) -> WatchedBriefing:
    own = object.__new__(WatchedBriefing)
    vars(own).update(vars(briefing), was_read=False)
    return own


def lend(briefing: Briefing, use: Callable[[Briefing], None], **changes: Any) -> None:
    """Call `use` with a changed copy of a briefing.

    That is a reading of its horizon only if `use` reads the copy's, or keeps the copy for later.
    """
    own = watched(briefing)
    vars(own).update(changes)
    use(own)
    read, kept = vars(own).pop("was_read"), weakref.ref(own)
    object.__setattr__(own, "__class__", Briefing)
    del own
    if read or kept():
        _ = briefing.horizon
