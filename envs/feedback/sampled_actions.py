"""Feedback from a pure action of the opponent."""

import math
from collections.abc import Callable
from typing import Any

from ..arrays import Indices, Matrix, Vector
from ..games import Board, Game
from ..games.matrix import MatrixGame
from ..games.trees.game import TreeGame
from ..kernels import Routine, Streams, bind, copy_into, dot, generator, in_turn, kernel, pick
from ..solvers.algebra.matrices import finite_matrix, is_sparse
from .feedback import Feedback, Moments
from .sampled_plans import plan_moments, plan_response

# (action, out): writes a player's loss vector against one action of its opponent.
Losses = Callable[[int, Vector], None]


class SampledActions(Feedback):
    """Each player sees its loss vector against one action drawn from the opponent's strategy.

    Its reward is its own mixed strategy's payoff against that same action. The game must be a
    `MatrixGame` or a `TreeGame`. In a tree the draw is one pure plan of the opponent's, together
    with one outcome at each of chance's nodes.
    """

    needs_oracle = False

    def check(self, game: Game) -> None:
        if not isinstance(game, MatrixGame | TreeGame):
            kind = type(game).__name__
            raise ValueError(f"SampledActions needs a MatrixGame or a TreeGame, got a {kind}")

    def moments(self, game: Game) -> Moments:
        return game.derived(plan_moments if isinstance(game, TreeGame) else _moments)

    def response(self, game: Game, board: Board, streams: Streams) -> Routine:
        if isinstance(game, TreeGame):
            return plan_response(game, board, streams)
        x_losses, y_losses = map(_losses, game.derived(_loss_vectors))
        seats = [
            (board.x, board.y, x_losses, board.x_gradient, board.x_reward),
            (board.y, board.x, y_losses, board.y_gradient, board.y_reward),
        ]
        names = "own", "opponent", "losses", "gradient", "reward"
        fields = [dict(zip(names, seat, strict=True)) for seat in seats]
        return in_turn(*(bind(_sample, streams=streams, **seat) for seat in fields))


def _loss_vectors(game: Any) -> tuple[Any, Any]:
    """For each player, a matrix with a row for each action of the opponent."""
    return finite_matrix("A", game.A.T), finite_matrix("A", -game.A)


def _moments(game: Game) -> Moments:
    return Moments(math.sqrt(sum(map(_variance_bound, game.derived(_loss_vectors)))))


def _variance_bound(rows: Any) -> float:
    """A random row's variance is at most its mean square distance from any fixed vector."""
    center = rows.mean(axis=0)
    if is_sparse(rows):
        return max(
            0.0, float(((rows * rows).sum(axis=1) - 2 * rows @ center).max() + center @ center)
        )
    return float(((rows - center) ** 2).sum(axis=1).max())


def _losses(rows: Any) -> Losses:
    if is_sparse(rows):
        return bind(_sparse_row, starts=rows.indptr, columns=rows.indices, entries=rows.data)
    return bind(_dense_row, rows=rows)


@kernel
def _dense_row(action: int, out: Vector, *, rows: Matrix) -> None:
    copy_into(out, rows[action])


@kernel
def _sparse_row(
    action: int, out: Vector, *, starts: Indices, columns: Indices, entries: Vector
) -> None:
    out[:] = 0.0
    for k in range(starts[action], starts[action + 1]):
        out[columns[k]] = entries[k]


@kernel
def _sample(
    *,
    own: Matrix,
    opponent: Matrix,
    losses: Losses,
    gradient: Matrix,
    reward: Vector,
    streams: Streams,
) -> None:
    for copy in range(len(own)):
        losses(pick(opponent[copy], generator(streams[copy]).random()), gradient[copy])
        reward[copy] = -dot(own[copy], gradient[copy])
