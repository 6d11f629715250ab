"""The arrays through which a game, its feedback and its players exchange one round."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Matrix, Vector
from ..kernels import Routine, all_finite, bind, callback, copy_into, kernel


class Board(NamedTuple):
    """The arrays that hold one round of several copies of a game, which kernels read and write.

    Each array has a row or an entry for each copy.

    Attributes:
        x, y: The points played.
        x_gradient, y_gradient: The gradient of each player's own loss, ∇ₓF and −∇ᵧF.
        x_reward, y_reward: The rewards, −F and +F.
        f, h: The terms of F = f(x) + B(x, y) − h(y) that involve one player alone, which regret
            needs. Their linear parts may be left out.
    """

    x: Matrix
    y: Matrix
    x_gradient: Matrix
    y_gradient: Matrix
    x_reward: Vector
    y_reward: Vector
    f: Vector
    h: Vector

    @classmethod
    def empty(cls, copies: int, n: int, m: int) -> "Board":
        matrices = [np.zeros((copies, size)) for size in (n, m, n, m)]
        return cls(*matrices, *(np.zeros(copies) for _ in range(4)))

    def rows(self, first: int, stop: int) -> "Board":
        """Some of the copies, as a board that shares their numbers."""
        return Board(*(array[first:stop] for array in self))

    def copier(self, source: "Board") -> Routine:
        """A kernel that makes this board equal to another. It cannot be copied or pickled."""
        targets, sources = (tuple(array.ravel() for array in each) for each in (self, source))
        return bind(_copy, targets=targets, sources=sources)


class Inlet:
    """The way onto a board for points from outside. `batch` is their leading shape."""

    def __init__(self, board: Board, routine: Routine, batch: tuple[int, ...]) -> None:
        self._x_shape, self._y_shape = (*batch, board.x.shape[1]), (*batch, board.y.shape[1])
        self._x, self._y = np.empty_like(board.x), np.empty_like(board.y)
        self._enter = bind(_enter, x=self._x, y=self._y, board=board, routine=callback(routine))

    def play(self, x: Any, y: Any) -> int:
        """Put finite float arrays of the right shapes on the board, and call the routine.

        For anything else it returns false and changes nothing: the caller converts or explains.
        """
        if not (type(x) is type(y) is np.ndarray and x.dtype.kind == y.dtype.kind == "f"):
            return False
        if x.shape != self._x_shape or y.shape != self._y_shape:
            return False
        self._x[:], self._y[:] = x, y
        return self._enter()


_Flattened = tuple[Vector, Vector, Vector, Vector, Vector, Vector, Vector, Vector]


@kernel
def _copy(*, targets: _Flattened, sources: _Flattened) -> None:
    for index in range(len(targets)):
        copy_into(targets[index], sources[index])


@kernel
def _enter(*, x: Matrix, y: Matrix, board: Board, routine: Routine) -> int:
    if not (all_finite(x) and all_finite(y)):
        return 0
    copy_into(board.x, x)
    copy_into(board.y, y)
    routine()
    return 1
