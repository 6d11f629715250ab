"""What every feedback model provides."""

from abc import abstractmethod
from typing import NamedTuple

from ..frozen import Frozen
from ..games import Board, Game
from ..kernels import Routine, Streams


class Moments(NamedTuple):
    """The size of a feedback model's noise, as the bound E‖g‖² ≤ σ² + κ‖V‖² at every point.

    Here g is what both players are shown together, and V their exact gradients.

    Args:
        sigma: σ, the part of the noise that does not depend on the gradient.
        kappa: κ, which is 1 unless the noise grows with the gradient.
    """

    sigma: float
    kappa: float = 1.0


class Feedback(Frozen):
    """The base class of all feedback models, which decide what the players are shown.

    A model shows an unbiased estimate of each player's gradient, unless it is `bandit`. A subclass
    writes `moments` and `response`.

    Attributes:
        needs_oracle: Whether the model starts from the exact gradients, as it does by default. One
            that does not makes its own gradients and rewards from a sample, at less cost.
        bandit: Whether it shows each player the action that it drew, and no gradient.
    """

    needs_oracle = True
    bandit = False

    def check(self, game: Game) -> None:
        """Raise `ValueError` if the model does not apply to the game."""

    @abstractmethod
    def moments(self, game: Game) -> Moments:
        """The `Moments` of the noise in this game, which the learners are told."""

    @abstractmethod
    def response(self, game: Game, board: Board, streams: Streams) -> Routine | None:
        """A kernel that leaves on the `board` the gradients and rewards that the players see.

        Each copy of the game must make a fixed number of draws a step from its own entry of
        `streams`, whatever is played. `None` leaves the board as it is.
        """


class Exact(Feedback):
    """The exact gradient, with no noise."""

    def moments(self, game: Game) -> Moments:
        return Moments(0.0)

    def response(self, game: Game, board: Board, streams: Streams) -> None:
        return None
