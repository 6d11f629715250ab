"""Noise added to the exact gradients, independently in each coordinate. Rewards stay exact."""

import math

import numpy as np

from ..arrays import Vector
from ..checks import non_negative, number
from ..games import Board, Game
from ..kernels import Routine, Streams, add_normals, bind, generator, in_turn, kernel
from .feedback import Feedback, Moments


class GaussianNoise(Feedback):
    """The gradient plus normal noise, which is independent in each coordinate.

    Args:
        std: The standard deviation of the noise in each coordinate.
    """

    def __init__(self, std: float) -> None:
        self.std = non_negative("the noise level std", std)

    def moments(self, game: Game) -> Moments:
        return Moments(self.std * math.sqrt(game.x_domain.n + game.y_domain.n))

    def response(self, game: Game, board: Board, streams: Streams) -> Routine | None:
        return bind(_add_gaussian, board=board, streams=streams, std=self.std)


class MultiplicativeNoise(GaussianNoise):
    """Noise that grows with the gradient, so that its variance has no bound.

    Each coordinate g is shown as g·(1 + scale·ξ) + std·ξ′, with ξ and ξ′ standard normal.

    Args:
        scale: The standard deviation of the factor that multiplies each coordinate.
        std: The standard deviation of the noise that is added afterwards.
    """

    def __init__(self, scale: float, std: float = 0) -> None:
        super().__init__(std)
        self.scale = non_negative("the noise level scale", scale)

    def moments(self, game: Game) -> Moments:
        return super().moments(game)._replace(kappa=1 + self.scale**2)

    def response(self, game: Game, board: Board, streams: Streams) -> Routine:
        factors = np.empty(game.x_domain.n + game.y_domain.n)
        multiply = bind(_multiply, board=board, streams=streams, scale=self.scale, factors=factors)
        return in_turn(multiply, super().response(game, board, streams) if self.std else None)


class StudentTNoise(GaussianNoise):
    """The gradient plus heavy-tailed noise, from Student's t distribution.

    Args:
        std: The standard deviation of the noise in each coordinate.
        df: The degrees of freedom, which must be above 2. Fewer give heavier tails.
    """

    def __init__(self, std: float, df: float) -> None:
        super().__init__(std)
        self.df = number("df", df)
        if self.df <= 2:
            raise ValueError(f"df must be above 2, or the variance is infinite; got {df}")

    def response(self, game: Game, board: Board, streams: Streams) -> Routine:
        scale = self.std * math.sqrt((self.df - 2) / self.df)
        return bind(_add_student, board=board, streams=streams, scale=scale, df=self.df)


@kernel
def _add_gaussian(*, board: Board, streams: Streams, std: float) -> None:
    for copy in range(len(board.x)):
        add_normals(board.x_gradient[copy], std, streams[copy])
        add_normals(board.y_gradient[copy], std, streams[copy])


@kernel
def _multiply(*, board: Board, streams: Streams, scale: float, factors: Vector) -> None:
    n = board.x.shape[1]
    for copy in range(len(board.x)):
        factors[:] = 1.0
        add_normals(factors, scale, streams[copy])
        for i in range(n):
            board.x_gradient[copy, i] *= factors[i]
        for j in range(board.y.shape[1]):
            board.y_gradient[copy, j] *= factors[n + j]


@kernel
def _add_student(*, board: Board, streams: Streams, scale: float, df: float) -> None:
    for copy in range(len(board.x)):
        random = generator(streams[copy])
        for gradient in (board.x_gradient[copy], board.y_gradient[copy]):
            for i in range(gradient.size):
                gradient[i] += scale * random.standard_t(df)
