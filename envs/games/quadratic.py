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
from ..solvers.algebra.hessians import checked_hessian, hessian_norm, least_curvature, upper_half
from ..solvers.algebra.matrices import finite_matrix, norm_along
from ..solvers.algebra.products import Products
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
        self._products = Products(self.A)
        self._own = _OwnTerms(self.P, self.b, n), _OwnTerms(self.Q, self.c, m)
        self.work = sum(term.size for term in (self.A, self.P, self.Q) if term is not None)

    @cached_property
    def curvature(self) -> float:  # pyright: ignore[reportIncompatibleVariableOverride]
        return max(0.0, min(least_curvature(self.P), least_curvature(self.Q)))

    def oracle(self, board: Board) -> Routine:
        bilinear = bind(_bilinear, board=board, multiply=self._products.routine(*board[:4]))
        return in_turn(bilinear, *self._add_own_terms(board))

    def rewards(self, board: Board) -> Routine | None:
        if type(self).oracle is not QuadraticGame.oracle:  # A subclass may have added any term.
            return None
        # Of the players' own terms only f and h are wanted, so their gradients go elsewhere.
        aside = board._replace(x_gradient=np.zeros_like(board.x), y_gradient=np.zeros_like(board.y))
        b, c = (terms.linear for terms in self._own)
        return in_turn(*self._add_own_terms(aside), bind(_rewards, board=board, b=b, c=c))

    def gains(self, board: Board, out: Matrix) -> Routine:
        x_gain, y_gain = self.derived(_gain_makers)
        return separate_gains(board, out, x_gain(), y_gain())

    def smoothness(self) -> float:
        a, c = hessian_norm(self.P, self.x_domain), hessian_norm(self.Q, self.y_domain)
        coupling = norm_along(self.A, *self.domains, self._products)
        return (a + c) / 2 + math.hypot((a - c) / 2, coupling)

    def saddle_point(self) -> tuple[Array, Array]:
        terms = self.A, self.P, self.Q, self.b, self.c
        x, y = quadratic_saddle_point(terms, self.domains, np.concatenate(self.start), self.name)
        return x, y

    def _add_own_terms(self, board: Board) -> list[Routine | None]:
        x, y, x_gradient, y_gradient, x_reward, y_reward, f, h = board
        turned = Board(y, x, y_gradient, x_gradient, y_reward, x_reward, h, f)
        return [self._own[0].added(board), self._own[1].added(turned)]


def _gain_makers(game: QuadraticGame) -> list[Callable[[], Gain]]:
    return list(map(gain_maker, (game.P, game.Q), game.domains, game.gap_region))


def _fitted(player: str, domain: Domain | None, n: int) -> Domain:
    if domain is None:
        return Reals(n)
    if not isinstance(domain, Domain):
        raise TypeError(f"{player}_domain must be a domain such as Simplex({n}), got {domain!r}")
    return domain.fitted(f"going by A, {player}", n)


@kernel
def _bilinear(*, board: Board, multiply: Routine) -> None:
    multiply()
    for copy in range(len(board.x)):
        value = dot(board.x[copy], board.x_gradient[copy])
        board.x_reward[copy], board.y_reward[copy] = -value, value


@kernel
def _rewards(*, board: Board, b: Vector, c: Vector) -> None:
    """F = ½xᵀ(∇ₓF + b) − ½yᵀ(−∇ᵧF + c)."""
    for copy in range(len(board.x)):
        x, y = board.x[copy], board.y[copy]
        twice = dot(x, board.x_gradient[copy]) + dot(x, b)
        twice -= dot(y, board.y_gradient[copy]) + dot(y, c)
        board.x_reward[copy], board.y_reward[copy] = -twice / 2, twice / 2


class _OwnTerms:
    """½xᵀHx + lᵀx: the part of a player's loss that it alone decides."""

    def __init__(self, hessian: Any, linear: Array | None, n: int) -> None:
        self._absent = hessian is None and linear is None
        self.hessian, self.linear = (np.zeros(n) if u is None else u for u in (hessian, linear))
        self._triangle = Products(self.hessian, upper_half) if self.hessian.ndim == 2 else None

    def added(self, board: Board) -> Routine | None:
        """A kernel that adds the terms to x's loss on a board; `None` if they are 0."""
        if self._absent:
            return None
        x = board.x
        curved, lower = np.empty_like(x), np.empty_like(x)
        if self._triangle is None:
            multiply = bind(_diagonal, x=x, diagonal=self.hessian, out=curved)
        else:
            halves = self._triangle.routine(x, x, curved, lower)
            multiply = bind(_symmetric, halves=halves, out=curved, lower=lower)
        return bind(_add, board=board, multiply=multiply, linear=self.linear, curved=curved)


@kernel
def _diagonal(*, x: Matrix, diagonal: Vector, out: Matrix) -> None:
    for copy in range(len(x)):
        for i in range(diagonal.size):
            out[copy, i] = diagonal[i] * x[copy, i]


@kernel
def _symmetric(*, halves: Routine, out: Matrix, lower: Matrix) -> None:
    """`halves` writes U·x to `out` and −Uᵀ·x to `lower`."""
    halves()
    for i in range(out.size):
        out.flat[i] -= lower.flat[i]


@kernel
def _add(*, board: Board, multiply: Routine, linear: Vector, curved: Matrix) -> None:
    """`multiply` writes H·x to `curved`."""
    multiply()
    for copy in range(len(board.x)):
        loss = 0.0
        for i in range(linear.size):
            board.x_gradient[copy, i] += curved[copy, i] + linear[i]
            loss += board.x[copy, i] * (curved[copy, i] / 2 + linear[i])
        board.f[copy] = loss
        board.x_reward[copy] -= loss
        board.y_reward[copy] += loss
