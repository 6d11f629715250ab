"""Quadratic games: the form that matrix games, Huber regression and Lagrangians share."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Matrix, Vector
from ..checks import finite_array
from ..domains import Domain, Gain, Reals
from ..kernels import Routine, bind, dot, in_turn, kernel
from ..solvers.algebra.hessians import checked_hessian, hessian_norm, least_curvature
from ..solvers.algebra.matrices import finite_matrix, norm_along
from ..solvers.algebra.products import Products, products
from ..solvers.gains.best_responses import gain_maker
from ..solvers.reference.saddle_points import quadratic_saddle_point
from .board import Board
from .game import Game, Point
from .metrics import separate_gains


class QuadraticGame(Game):
    """The game F(x, y) = ½xᵀPx + xᵀAy − ½yᵀQy + bᵀx − cᵀy, in which omitted terms are zero.

    A, P and Q may be SciPy sparse matrices, which stay sparse.

    Args:
        A: The matrix that couples the players, with a row for each coordinate of x.
        P, Q: Symmetric positive semidefinite matrices. A vector stands for a diagonal matrix, and a
            number for a multiple of the identity.
        b, c: The linear terms, as vectors with the lengths of x and of y.
        x_domain, y_domain: Each player's `Domain`. The default is `Reals`.
        start, gap_radius, name: As in `Game`.

    Example:
        >>> game = QuadraticGame([[1.0]], b=[-2.0], c=[1.0])  # F = (x − 1)(y − 2) − 2
        >>> game.residual([1.0], [2.0])
        0.0
    """

    def __init__(
        self,
        A: Any,
        *,
        P: Any = None,
        Q: Any = None,
        b: ArrayLike | None = None,
        c: ArrayLike | None = None,
        x_domain: Domain | None = None,
        y_domain: Domain | None = None,
        start: Point | None = None,
        gap_radius: float | None = None,
        name: str | None = None,
    ) -> None:
        self.A = finite_matrix("A", A)
        n, m = self.A.shape
        self.P, self.Q = checked_hessian("P", P, n), checked_hessian("Q", Q, m)
        self.b = None if b is None else finite_array("b", b, n)
        self.c = None if c is None else finite_array("c", c, m)
        x_domain, y_domain = _fitted("x", x_domain, n), _fitted("y", y_domain, m)
        super().__init__(x_domain, y_domain, start, gap_radius, name)
        self._products = products(self.A)
        self.work = sum(term.size for term in (self.A, self.P, self.Q) if term is not None)

    @cached_property
    def curvature(self) -> float:  # pyright: ignore[reportIncompatibleVariableOverride]
        return max(0.0, min(least_curvature(self.P), least_curvature(self.Q)))

    def oracle(self, board: Board) -> Routine:
        x, y, x_gradient, y_gradient, x_reward, y_reward, f, h = board
        turned = Board(y, x, y_gradient, x_gradient, y_reward, x_reward, h, f)
        return in_turn(
            bind(_bilinear, board=board, products=self._products),
            _own_terms(self.P, self.b, board),
            _own_terms(self.Q, self.c, turned),
        )

    def gains(self, board: Board, out: Matrix) -> Routine:
        x_gain, y_gain = self.derived(_gain_makers)
        return separate_gains(board, out, x_gain(), y_gain())

    def smoothness(self) -> float:
        a, c = hessian_norm(self.P, self.x_domain), hessian_norm(self.Q, self.y_domain)
        return (a + c) / 2 + math.hypot((a - c) / 2, norm_along(self.A, *self.domains))

    def saddle_point(self) -> tuple[Array, Array]:
        terms = self.A, self.P, self.Q, self.b, self.c
        x, y = quadratic_saddle_point(terms, self.domains, np.concatenate(self.start), self.name)
        return x, y


def _gain_makers(game: QuadraticGame) -> list[Callable[[], Gain]]:
    return list(map(gain_maker, (game.P, game.Q), game.domains, game.gap_region))


def _fitted(player: str, domain: Domain | None, n: int) -> Domain:
    if domain is None:
        return Reals(n)
    if not isinstance(domain, Domain):
        raise TypeError(f"{player}_domain must be a domain such as Simplex({n}), got {domain!r}")
    return domain.fitted(f"going by A, {player}", n)


@kernel
def _bilinear(*, board: Board, products: Products) -> None:
    products(board.x, board.y, board.x_gradient, board.y_gradient)
    for copy in range(len(board.x)):
        value = dot(board.x[copy], board.x_gradient[copy])
        board.x_reward[copy], board.y_reward[copy] = -value, value


def _own_terms(hessian: Any, linear: Array | None, board: Board) -> Routine | None:
    """A kernel that adds ½xᵀHx + lᵀx to x's loss on a board; `None` if that is 0."""
    if hessian is None and linear is None:
        return None
    zeros, (curved, spare) = np.zeros(board.x.shape[1]), np.empty((2, *board.x.shape))
    hessian, linear = (zeros if term is None else term for term in (hessian, linear))
    times = bind(_diagonal, diagonal=hessian) if hessian.ndim == 1 else products(hessian)
    return bind(_add, board=board, times=times, linear=linear, curved=curved, spare=spare)


@kernel
def _diagonal(x: Matrix, y: Matrix, ay: Matrix, atx: Matrix, *, diagonal: Vector) -> None:
    """The first of the `Products`, for a diagonal matrix."""
    for copy in range(len(y)):
        for i in range(diagonal.size):
            ay[copy, i] = diagonal[i] * y[copy, i]


@kernel
def _add(*, board: Board, times: Products, linear: Vector, curved: Matrix, spare: Matrix) -> None:
    times(board.x, board.x, curved, spare)
    for copy in range(len(board.x)):
        loss = 0.0
        for i in range(linear.size):
            board.x_gradient[copy, i] += curved[copy, i] + linear[i]
            loss += board.x[copy, i] * (curved[copy, i] / 2 + linear[i])
        board.f[copy] = loss
        board.x_reward[copy] -= loss
        board.y_reward[copy] += loss
