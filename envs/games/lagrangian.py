"""Linear and convex quadratic programs, as games between a solution and its multipliers."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Matrix
from ..checks import finite_array, flag, number, real_array
from ..domains import Bounds
from ..kernels import Routine
from ..settings import arguments
from ..solvers.algebra.balancing import Units, balanced_units
from ..solvers.algebra.hessians import checked_hessian
from ..solvers.algebra.matrices import finite_matrix, is_sparse
from ..solvers.reference.minimax import HIGHS_TOLERANCES, NoSaddlePointError
from .board import Board
from .game import Game, Labels, Point, PointMetric
from .matrix import checked_labels
from .quadratic import QuadraticGame


class Lagrangian(Game):
    """A linear or convex quadratic program, played as its Lagrangian.

    The program minimises ½xᵀPx + cᵀx, and F = ½xᵀPx + cᵀx + yᵀ(Ax − b). y holds the multipliers:
    first those of the inequalities, which are non-negative, then those of the equalities. A program
    with neither has one multiplier, fixed at 0. The arguments from `c` to `bounds` are those of
    `scipy.optimize.linprog`, apart from `P`, and matrices may be sparse.

    Args:
        c: The linear cost of each variable.
        P: The quadratic cost, in any form that `QuadraticGame` takes.
        A_ub, b_ub: The inequalities A_ub·x ≤ b_ub. Give both or neither.
        A_eq, b_eq: The equalities A_eq·x = b_eq. Give both or neither.
        bounds: One pair (low, high) for all the variables, or a pair for each. `None` or NaN in a
            pair means no bound. The default is x ≥ 0.
        constant: A number that is added to the cost, but not to F.
        maximize: Whether to maximise the cost. It must then be concave, and F holds its negative.
        standardize: Whether to play in balanced units, which learners need on most real programs.
            Strategies, `start`, F, the gap and the noise are then in those units. The methods below
            take a strategy, and answer in the program's own units.
        labels: A pair of the variables' names and the constraints' names, in the order of y.
        start, gap_radius, name: As in `Game`.

    Attributes:
        quadratic: The same game as a `QuadraticGame`.

    Example:
        >>> game = Lagrangian([0], P=[2], A_ub=[[-1]], b_ub=[-1])  # min x² subject to x ≥ 1
        >>> x, y, _ = game.solve()
        >>> x.round(9), y.round(9), round(game.cost(x), 9)
        (array([1.]), array([2.]), 1.0)
    """

    def __init__(
        self,
        c: ArrayLike,
        *,
        P: Any = None,
        A_ub: Any = None,
        b_ub: ArrayLike | None = None,
        A_eq: Any = None,
        b_eq: ArrayLike | None = None,
        bounds: Any = (0, None),
        constant: float = 0,
        maximize: bool = False,
        standardize: bool = False,
        labels: Labels | None = None,
        start: Point | None = None,
        gap_radius: float | None = None,
        name: str | None = None,
    ) -> None:
        self.c = finite_array("c", _squeezed("c", c), None)
        n = self.c.size
        self.A_ub, self.b_ub = _constraints("ub", A_ub, b_ub, n)
        self.A_eq, self.b_eq = _constraints("eq", A_eq, b_eq, n)
        self.bounds = _bounds(bounds, n)
        self.constant = number("constant", constant)
        self.standardize = flag("standardize", standardize)
        self.maximize, self._sign = flag("maximize", maximize), -1.0 if maximize else 1.0
        if maximize and P is not None:
            P = -(P if is_sparse(P) else real_array("P", P))
        p = checked_hessian("-P" if maximize else "P", P, n)
        self.P = -p if maximize and p is not None else p

        a, b = _stacked(self.A_ub, self.A_eq), np.append(self.b_ub, self.b_eq)
        c, k, x_domain = self._sign * self.c, self.b_ub.size, Bounds(*self.bounds.T)
        y_domain = Bounds(np.where(np.arange(b.size or 1) < k, 0, -np.inf), np.inf)
        if not b.size:
            a, b, y_domain = np.zeros((1, n)), np.zeros(1), Bounds(0, 0)
        self._units = Units(np.ones(n), np.ones(b.size), 1.0)
        if standardize:
            self._units = columns, rows, cost = balanced_units(a, b, k, c, p, self.bounds)
            a, b, c = a * columns / rows[:, None], b / rows, c * columns / cost
            if p is not None:
                p = p * columns * (columns if p.ndim == 1 else columns[:, None]) / cost
            x_domain = x_domain.scaled(1 / columns)
        self.quadratic = game = QuadraticGame(
            a.T,
            P=p,
            b=c,
            c=b,
            x_domain=x_domain,
            y_domain=y_domain,
            start=start,
            gap_radius=gap_radius,
            name=type(self).__name__ if name is None else name,
        )
        super().__init__(*game.domains, game.start, gap_radius, name)
        self.work = game.work
        names = checked_labels(labels, {"variable": n, "constraint": k + self.b_eq.size})
        self.labels = names[0], names[1] or None

    @cached_property
    def distance(self) -> float:
        """As for any game, but x and y travel at the pace of A's typical singular value, not L."""
        a = self.quadratic.A
        typical = math.sqrt((a * a).sum() / min(a.shape))
        reach = 3 * self.residual(*self.start) / typical if typical and not self.bounded else 0.0
        return max(self.quadratic.distance, reach)

    @property
    def columns(self) -> dict[str, PointMetric]:
        return {
            "cost_error": lambda x, _: self.cost_error(x),
            "violation": lambda x, _: self.violation(x),
        }

    def variables(self, x: ArrayLike) -> Array:
        """The program's variables for a strategy x, or for each row of a matrix."""
        return _strategies("x", x, self.x_domain.n) * self._units.variables

    def multipliers(self, y: ArrayLike) -> Array:
        """How much the cost improves for each unit added to each constraint's right-hand side.

        It takes a strategy y, or a matrix with one in each row.
        """
        return _strategies("y", y, self.y_domain.n) * (self._units.cost / self._units.constraints)

    def cost(self, x: ArrayLike) -> float:
        """The program's objective with its `constant`, whether or not x is feasible."""
        value = self.objective(x, np.zeros(self.y_domain.n))
        return self._sign * self._units.cost * value + self.constant

    def cost_error(self, x: ArrayLike) -> float:
        """|cost − optimum| / (1 + |optimum|), for the cost of x."""
        return abs(self.cost(x) - self._optimum) / (1 + abs(self._optimum))

    def violation(self, x: ArrayLike) -> float:
        """The most by which x breaks any one constraint or bound, and 0 if it is feasible."""
        x, _ = self._checked(x, self.start[1])
        v, outside = self.variables(x), self.variables(x - self.x_domain.project(x))
        excess = self.A_ub @ v - self.b_ub, abs(self.A_eq @ v - self.b_eq), abs(outside)
        return float(np.concatenate(excess).max())

    def oracle(self, board: Board) -> Routine:
        return self.quadratic.oracle(board)

    def rewards(self, board: Board) -> Routine | None:
        return self.quadratic.rewards(board) if type(self).oracle is Lagrangian.oracle else None

    def gains(self, board: Board, out: Matrix) -> Routine:
        if self.restricted:
            self.solve()  # Here, a program without a solution is refused in its own terms.
        return self.quadratic.gains(board, out)

    def smoothness(self) -> float:
        return self.quadratic.lipschitz

    def saddle_point(self) -> tuple[Array, Array]:
        try:
            return self._solve()
        except NoSaddlePointError as error:
            feasible = error.player == "x" and self._may_be_feasible()
        except RuntimeError:
            if feasible := self._may_be_feasible():
                raise
        fault = "infeasible: no x meets all its constraints and bounds"
        if feasible:
            fault = f"unbounded: its cost {'rises' if self.maximize else 'falls'} without limit"
        raise ValueError(f"{self.name} has no saddle point. The program is {fault}")

    @cached_property
    def _optimum(self) -> float:
        return self.cost(self.solve().x)

    def _solve(self) -> tuple[Array, Array]:
        try:
            return self.quadratic.solve()[:2]
        except RuntimeError:
            if not self.standardize:
                raise
        # Balancing spreads a huge entry over its neighbours, and the solver cannot single it out.
        plain = arguments(self) | {"standardize": False, "start": None}
        x, y, _ = Lagrangian(**plain).solve()
        return x / self._units.variables, y * self._units.constraints / self._units.cost

    def _may_be_feasible(self) -> bool:
        """HiGHS judges each constraint alone, where a huge entry in another can stall Clarabel."""
        from scipy import optimize

        program = self.A_ub, self.b_ub, self.A_eq, self.b_eq, self.bounds
        result = optimize.linprog(0 * self.c, *program, options=HIGHS_TOLERANCES)
        return "Infeasible" not in result.message  # Its status is also that of a refused model.


def _strategies(name: str, value: Any, n: int) -> Array:
    array = np.atleast_1d(real_array(name, value))
    return finite_array(name, array, *[None] * (array.ndim > 1), n)


def _squeezed(name: str, value: Any) -> Array:
    return np.atleast_1d(real_array(name, value).squeeze())


def _constraints(kind: str, a: Any, b: Any, n: int) -> tuple[Any, Array]:
    if (a is None) != (b is None):
        raise ValueError(f"A_{kind} and b_{kind} must be given together")
    b = np.zeros(0) if b is None else _squeezed(f"b_{kind}", b)
    if a is None or (b.size == 0 and np.shape(a)[:1] == (0,)):
        return np.zeros((0, n)), b
    a = finite_matrix(f"A_{kind}", a, None, n)
    return a, finite_array(f"b_{kind}", b, a.shape[0])


def _stacked(upper: Any, lower: Any) -> Any:
    if not (is_sparse(upper) or is_sparse(lower)):
        return np.vstack([upper, lower])
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(upper), sparse.csr_array(lower)])


def _bounds(bounds: Any, n: int) -> Array:
    """A row (low, high) for each coordinate."""
    pairs = real_array("bounds", [] if bounds is None else bounds)  # `None` becomes NaN.
    if pairs.size == 0:
        pairs = np.array([0, np.inf])
    if pairs.shape not in ((2,), (1, 2), (2, 1), (n, 2)):
        raise ValueError(f"bounds must be one pair (low, high) or {n} of them, got {bounds!r:.80}")
    pairs = np.broadcast_to(pairs.reshape(-1, 2), (n, 2))
    return np.where(np.isnan(pairs), [-np.inf, np.inf], pairs)
