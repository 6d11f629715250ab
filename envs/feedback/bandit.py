"""Bandit feedback: a player sees what it drew and what that paid."""

from typing import Any

import numpy as np

from ..arrays import Indices, Matrix, Vector
from ..checks import non_negative
from ..games import Board, Game
from ..games.matrix import MatrixGame
from ..games.trees.game import TreeGame
from ..games.trees.tree import CHANCE, LEAF, Nodes
from ..kernels import Routine, Streams, add_normals, bind, generator, helper, in_turn, kernel, pick
from ..solvers.algebra.matrices import is_sparse
from .feedback import Feedback, Moments
from .sampled_plans import level


class Bandit(Feedback):
    """Each player sees only the action drawn from its own strategy, and the payoff of that round.

    The observation is a one-hot vector for that action. No gradient is shown, so only a learner
    with `needs_gradients = False` can play. The game must be a `MatrixGame` or a `TreeGame`. In a
    tree, one whole hand is played, and the vector marks the player's last sequence.

    Args:
        std: The standard deviation of normal noise that is added to the rewards, separately for
            each player.
    """

    needs_oracle, bandit = False, True

    def __init__(self, std: float = 0) -> None:
        self.std = non_negative("the noise level std", std)

    def check(self, game: Game) -> None:
        if not isinstance(game, MatrixGame | TreeGame):
            raise ValueError(
                f"Bandit needs a MatrixGame or a TreeGame, got a {type(game).__name__}"
            )

    def moments(self, game: Game) -> Moments:
        return Moments(self.std)

    def response(self, game: Any, board: Board, streams: Streams) -> Routine:
        if isinstance(game, TreeGame):
            draw = bind(_play_hand, board=board, streams=streams, nodes=game.tree.nodes)
        elif is_sparse(game.A):
            rows = {"starts": game.A.indptr, "columns": game.A.indices, "losses": game.A.data}
            draw = bind(_play_sparse, board=board, streams=streams, **rows)
        else:
            draw = bind(_play_dense, board=board, streams=streams, losses=game.A)
        noise = bind(_add_noise, board=board, streams=streams, std=self.std, pair=np.empty(2))
        return in_turn(draw, noise if self.std else None)


@kernel
def _play_dense(*, board: Board, streams: Streams, losses: Matrix) -> None:
    _clear(board)
    for copy in range(len(board.x)):
        row, column = _draw(board, copy, streams[copy])
        _show(board, copy, row, column, -losses[row, column])


@kernel
def _play_sparse(
    *, board: Board, streams: Streams, starts: Indices, columns: Indices, losses: Vector
) -> None:
    _clear(board)
    for copy in range(len(board.x)):
        (row, column), payoff = _draw(board, copy, streams[copy]), 0.0
        for k in range(starts[row], starts[row + 1]):
            payoff -= losses[k] if columns[k] == column else 0.0
        _show(board, copy, row, column, payoff)


@kernel
def _play_hand(*, board: Board, streams: Streams, nodes: Nodes) -> None:
    """One draw from the stream settles every choice, however long the hand is."""
    _clear(board)
    for copy in range(len(board.x)):
        draw, node = np.uint64(generator(streams[copy]).random() * 2.0**53), 0
        while nodes.mover[node] != LEAF:
            edge, stop = nodes.edges[node], nodes.edges[node + 1]
            if nodes.mover[node] == CHANCE:
                weights = nodes.probability[edge:stop]
            elif nodes.mover[node] == 0:
                weights = board.x[copy, nodes.x_sequence[nodes.child[edge]] :][: stop - edge]
            else:
                weights = board.y[copy, nodes.y_sequence[nodes.child[edge]] :][: stop - edge]
            node = nodes.child[edge + pick(weights, weights.sum() * level(draw, int(node)))]
        _show(board, copy, nodes.x_sequence[node], nodes.y_sequence[node], nodes.payoff[node])


@helper
def _draw(board: Board, copy: int, stream: int) -> tuple[int, int]:
    first, second = generator(stream).random(), generator(stream).random()
    return pick(board.x[copy], first), pick(board.y[copy], second)


@helper
def _clear(board: Board) -> None:
    for observations in board.x_gradient, board.y_gradient:
        for i in range(observations.size):
            observations.flat[i] = 0.0


@helper
def _show(board: Board, copy: int, x_drawn: int, y_drawn: int, payoff: float) -> None:
    board.x_gradient[copy, np.uint64(x_drawn)] = board.y_gradient[copy, np.uint64(y_drawn)] = 1.0
    board.x_reward[copy], board.y_reward[copy] = payoff, -payoff


@kernel
def _add_noise(*, board: Board, streams: Streams, std: float, pair: Vector) -> None:
    for copy in range(len(board.x)):
        pair[0], pair[1] = board.x_reward[copy], board.y_reward[copy]
        add_normals(pair, std, streams[copy])
        board.x_reward[copy], board.y_reward[copy] = pair[0], pair[1]
