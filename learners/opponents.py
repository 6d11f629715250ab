"""Opponents that do not learn, against which a learner's regret is measured."""

from typing import Any

import numpy as np

from ..envs.arrays import Array
from ..envs.briefing import Briefing
from .jit import jit
from .learner import TOLERANCE, Learner, own_part


@jit
class Fixed(Learner):
    """An opponent that always plays one point.

    Args:
        point: A vector in the seat's domain, or a pair with one for each seat. The default is the
            seat's start.

    Example:
        >>> Fixed([0.5, 0.5, 0])
        Fixed(point=[0.5, 0.5, 0])
    """

    learns = needs_gradients = False

    def __init__(self, point: Any = None) -> None:
        self.point = point

    def reset(self, briefing: Briefing) -> None:
        given = briefing.start if self.point is None else own_part("point", self.point, briefing)
        domain = briefing.domain
        self.strategy = nearest = domain.project(given)
        scale = np.linalg.norm(given) + min(domain.diameter, briefing.distance)
        if np.linalg.norm(nearest - given) > TOLERANCE * scale:
            raise ValueError(
                f"the point of Fixed must lie in the domain of {briefing.agent}, {domain!r}; got "
                f"{np.array2string(given, threshold=8)}, and the nearest is "
                f"{np.array2string(nearest, threshold=8)}"
            )

    def observe(self, gradient: Array, reward: float) -> None:
        pass


@jit
class BestResponder(Learner):
    """An opponent that answers the last gradient that it saw, on a bounded domain.

        play the start;   then get g, and play a point v with the least ⟨g, v⟩

    With exact feedback and a loss that is linear in its own point, as in a matrix game or a tree,
    that is a best response to the other player's last point.
    """

    learns = False

    def reset(self, briefing: Briefing) -> None:
        if not briefing.domain.bounded:
            raise ValueError(
                f"BestResponder needs a bounded domain, but that of {briefing.agent} is "
                f"{briefing.domain!r}, where a gradient has no best response"
            )
        self.domain, self.strategy = briefing.domain, briefing.start

    def observe(self, gradient: Array, reward: float) -> None:
        self.strategy = self.domain.best_response(gradient)
