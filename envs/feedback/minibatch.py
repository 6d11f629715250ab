"""Feedback from a sample of a game's rows."""

import math
from typing import Any

import numpy as np

from ..arrays import Matrix
from ..checks import count
from ..games import Board, Game
from ..games.regression.losses import Terms, loss_and_slope, start_with_penalty
from ..games.regression.regression import Regression
from ..kernels import Routine, Streams, bind, dot, generator, kernel
from .feedback import Feedback, Moments

_LARGEST = 1_000_000  # Ctrl-C cannot interrupt a step, so one must not take long.


class Minibatch(Feedback):
    """Gradients and rewards from `size` rows, drawn uniformly with replacement at each step.

    Both players see the same rows. The game must be a regression, `neyman-pearson`, or a
    `CustomGame` with `rows`. In a regression, the dual player's penalty involves no data and is
    exact.

    Args:
        size: The number of rows in a batch, which is at most 1,000,000.
    """

    needs_oracle = False

    def __init__(self, size: int) -> None:
        self.size = count("the batch size", size)
        if self.size > _LARGEST:
            raise ValueError(f"the batch size must be at most {_LARGEST:,}, got {self.size:,}")

    def check(self, game: Game) -> None:
        if not (isinstance(game, Regression) or getattr(game, "rows", None)):
            raise ValueError(
                "Minibatch needs a HuberRegression, a DRORegression, neyman-pearson or a "
                f"CustomGame with rows, got a {type(game).__name__}"
            )

    def moments(self, game: Any) -> Moments:
        constant, growth = game.derived(type(game).row_moments)
        return Moments(math.sqrt(constant / self.size), 1 + growth / self.size)

    def response(self, game: Any, board: Board, streams: Streams) -> Routine:
        if not isinstance(game, Regression):
            return game.minibatch(board, streams, self.size)
        design = game.derived(Regression.design)
        return bind(
            _sample, board=board, streams=streams, design=design, terms=game.terms, size=self.size
        )


@kernel
def _sample(*, board: Board, streams: Streams, design: Matrix, terms: Terms, size: int) -> None:
    for copy in range(len(board.x)):
        x, x_gradient = board.x[copy], board.x_gradient[copy]
        y, y_gradient = board.y[copy], board.y_gradient[copy]
        x_gradient[:] = 0.0
        value = terms.constant - start_with_penalty(terms, y, y_gradient)
        for _ in range(size):
            i = np.uint64(generator(streams[copy]).random() * len(design))
            row, group = design[i], np.uint64(terms.group[i])
            loss, slope = loss_and_slope(terms.loss, dot(row, x), terms.target[i])
            share = terms.share[group] * (len(design) / size)
            weight = share * y[group]
            for j in range(x.size):
                x_gradient[j] += weight * slope * row[j]
            y_gradient[group] -= share * loss
            value += weight * loss
        board.x_reward[copy], board.y_reward[copy] = -value, value
