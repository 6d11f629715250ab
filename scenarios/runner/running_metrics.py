"""Running sums over every step of a match, and the watch for divergence."""

import math
from typing import NamedTuple

import numpy as np

from ...envs.arrays import Indices, Matrix, Vector
from ...envs.episode import Episode, distance_scale
from ...envs.feedback import Feedback
from ...envs.games import Board, Game
from ...envs.kernels import Routine, add_multiple, all_below, bind, clear, helper, kernel

# A run has diverged once it plays a point that is this many times the game's scale, or not finite.
DIVERGENCE = 1e12
# Most checkpoints fall in the first rounds. There, the gradient at the average point is found as
# the average gradient, which spares a product. A longer sum would lose accuracy.
_EARLY_ROUNDS = 256
# Rounds are summed in blocks, and then the blocks. One sum of 10⁸ terms could lose eight digits.
_BLOCK = 2**13


def game_scale(game: Game, feedback: Feedback) -> float:
    """About the largest coordinate that sound play reaches."""
    return float(distance_scale(game, feedback) + max(abs(u).max() for u in game.start))


class Sums(NamedTuple):
    """Sums over the rounds so far, with a row or an entry for each copy.

    `losses` has the sums of F + h and f − F, in the terms of the `Board`: each player's loss, less
    what its opponent alone decides. `rounds` holds their count, and `diverged_at` is 0 until a
    copy diverges. The gradients are summed in the early rounds, and for regret y's in all.
    """

    x: Matrix
    y: Matrix
    x_gradient: Matrix
    y_gradient: Matrix
    losses: Matrix
    rounds: Indices
    diverged_at: Indices


class RunningMetrics:
    """Watches a board. `add` must be called at every round, before the noise is added.

    Attributes:
        sums: Their counts are always up to date, and the rest after a call of `total`.
        kept: The board as it was in the round that was given to `keep`.
        reusable: Whether the board's gradients are exact, and costly enough to be worth reusing.
        early_rounds: For how many rounds they are summed. It is 0 if that would not pay.
    """

    def __init__(self, episode: Episode, regret: bool) -> None:
        game, board, copies = episode.game, episode.board, len(episode.seeds)
        self.scale = game_scale(game, episode.feedback)
        self.limit = DIVERGENCE * self.scale
        self.reusable = (regret or episode.feedback.needs_oracle) and game.work >= 2**12
        sums_are_cheap = game.work >= 16 * (game.x_domain.n + game.y_domain.n)
        self.early_rounds = _EARLY_ROUNDS if self.reusable and sums_are_cheap else 0
        self.kept = game.board(copies)
        self._round_to_keep, self._kept_round = np.zeros((2, 1), np.int64)

        # All the sums lie in one vector. It exists for the current block of rounds, for the earlier
        # blocks, and for their total.
        counters = np.zeros(1, np.int64), np.zeros(copies, np.int64)
        shapes = [*(array.shape for array in board[:4]), (2, copies)]
        ends = np.cumsum([math.prod(shape) for shape in shapes]).tolist()
        recent, earlier, whole = np.zeros((3, ends[-1]))

        def as_sums(numbers: Vector) -> Sums:
            parts = zip([0, *ends], ends, shapes, strict=False)
            return Sums._make([*(numbers[i:j].reshape(shape) for i, j, shape in parts), *counters])

        self.sums = as_sums(whole)
        self.total: Routine = bind(_total, earlier=earlier, recent=recent, out=whole)
        self.add: Routine = bind(
            _add,
            board=board,
            sums=as_sums(recent),
            limit=self.limit,
            regret=regret,
            early_rounds=self.early_rounds,
            round_to_keep=self._round_to_keep,
            kept_round=self._kept_round,
            keep=self.kept.copier(board),
            carry=bind(_total, earlier=earlier, recent=recent, out=earlier),
            recent=recent,
        )

    def keep(self, round_: int) -> None:
        """Keep the board of this round, counted from 1, when it comes."""
        self._round_to_keep[0] = round_

    @property
    def kept_latest(self) -> bool:
        """Whether `kept` is the latest round. A wrapper that skips or repeats steps may miss it."""
        return 0 < self._kept_round.item() == self.sums.rounds.item()


@kernel
def _add(
    *,
    board: Board,
    sums: Sums,
    limit: float,
    regret: int,
    early_rounds: int,
    round_to_keep: Indices,
    kept_round: Indices,
    keep: Routine,
    carry: Routine,
    recent: Vector,
) -> None:
    sums.rounds[0] = rounds = sums.rounds[0] + 1
    x_sane, y_sane = _add_below(sums.x, board.x, limit), _add_below(sums.y, board.y, limit)
    if rounds <= early_rounds:
        add_multiple(sums.x_gradient, 1.0, board.x_gradient)
    if rounds <= early_rounds or regret:
        add_multiple(sums.y_gradient, 1.0, board.y_gradient)
    if regret:
        for copy in range(len(board.x)):
            sums.losses[0, copy] += board.h[copy] - board.x_reward[copy]
            sums.losses[1, copy] += board.f[copy] - board.y_reward[copy]
    if not (x_sane and y_sane):
        for copy in range(len(board.x)):
            sane = all_below(board.x[copy], limit) and all_below(board.y[copy], limit)
            if not (sane or sums.diverged_at[copy]):
                sums.diverged_at[copy] = rounds
    if rounds == round_to_keep[0]:
        keep()
        kept_round[0] = rounds
    if rounds % _BLOCK == 0:
        carry()
        clear(recent)


@kernel
def _total(*, earlier: Vector, recent: Vector, out: Vector) -> None:
    for i in range(out.size):
        out[i] = earlier[i] + recent[i]


@helper
def _add_below(total: Matrix, points: Matrix, limit: float) -> bool:
    """Add the points to the total, and say whether every entry is below the limit in size."""
    below = 0
    for i in range(points.size):
        total.flat[i] += points.flat[i]
        below += abs(points.flat[i]) < limit
    return below == points.size
