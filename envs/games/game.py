"""What every game provides."""

import copy
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Matrix
from ..checks import finite_array, positive
from ..domains import Domain, Region
from ..frozen import Frozen
from ..kernels import Routine, in_turn
from ..settings import describe
from .board import Board, Inlet
from .metrics import EXTRA_METRICS, METRICS, Metrics

Value = TypeVar("Value")
Point = tuple[ArrayLike, ArrayLike] | Literal["random"]
# A metric of one seed's played x and y.
PointMetric = Callable[[Array, Array], float]
Labels = tuple[Sequence[str] | None, Sequence[str] | None]


class Equilibrium(NamedTuple):
    """A saddle point, as `Game.solve` returns it.

    Attributes:
        x: The primal player's point.
        y: The dual player's point.
        payoffs: The two players' rewards there, which are −F and +F.
    """

    x: Array
    y: Array
    payoffs: tuple[float, float]


class RandomStart(tuple[Array, Array]):
    """A game's usual start, in place of which each episode draws its own."""

    def __repr__(self) -> str:
        return repr("random")


class Game(Frozen):
    """The base class of all games: x minimises and y maximises a convex-concave F(x, y).

    A game cannot be changed once it is built. A new family of games subclasses this one, and writes
    `oracle`, `gains`, `smoothness` and `saddle_point`.

    Args:
        x_domain: The `Domain` of the primal player's point x.
        y_domain: The `Domain` of the dual player's point y.
        start: The pair (x, y) at which the players begin. It is projected onto the domains, and the
            default is the projection of the origin. With `"random"`, each episode draws its own
            start from its seed, as `Game.draw_start` describes.
        gap_radius: The radius of the `Game.gap_region`, in a game with an unbounded domain. The
            default is twice the distance from the start to the nearest saddle point, and at least
            1, and it grows to cover every random start. A bounded game refuses this argument.
        name: What plots and tables call the game. The default is the name of its class.

    Attributes:
        domains: The pair of `x_domain` and `y_domain`, which are attributes too.
        start: The projected start. With a random start, it is still the usual one.
        labels: For each player, the names of its coordinates, or `None`.
        metrics: The names of the metrics that an environment measures by default.
        bounded: Whether both domains are bounded.
        restricted: Whether the gap confines a player's deviations to the `Game.gap_region`.
        reward_range: The primal player's lowest and highest reward, or `None` if they are not
            known.
        curvature, convexity: What the `Briefing` passes on under these names. They are zero unless
            the family sets them.
    """

    labels: Labels = (None, None)
    metrics: tuple[str, ...] = METRICS  # Those measured by default.
    compiled = True  # False if the oracle calls Python code.
    curvature: float = 0.0  # How strongly F's own terms damp the players' circling.
    convexity: tuple[float, float] = 0.0, 0.0  # Of each player's loss, in its flattest direction.
    has_objective = True
    has_regret = True  # Needs B of the `Board` to be linear in y, and h quadratic.
    reward_range: tuple[float, float] | None = None  # Of the primal player, where finite.

    def __init__(
        self,
        x_domain: Domain,
        y_domain: Domain,
        start: Point | None = None,
        gap_radius: float | None = None,
        name: str | None = None,
    ) -> None:
        self.x_domain, self.y_domain = self.domains = x_domain, y_domain
        self.name = type(self).__name__ if name is None else str(name)
        self.gap_radius = None if gap_radius is None else positive("gap_radius", gap_radius)
        if gap_radius is not None and self.bounded:
            raise ValueError("gap_radius is for unbounded games; this game's gap is unrestricted")
        self.start = np.zeros(x_domain.n), np.zeros(y_domain.n)
        self.start = self._checked_start(start)
        self._idle: dict[tuple[str, ...], list[tuple[Board, Metrics, Inlet]]] = {}
        self._derived: dict[Any, Any] = {}

    @abstractmethod
    def oracle(self, board: Board) -> Routine:
        """A kernel that writes the exact gradients and rewards of the points on the `board`."""

    def rewards(self, board: Board) -> Routine | None:
        """A kernel that fills in the rest of a board from its points and their exact gradients.

        A game has one only if its gradients are affine. Those of an average of points are then the
        average of theirs, and need no call of the oracle.
        """
        return None

    @abstractmethod
    def gains(self, board: Board, out: Matrix) -> Routine:
        """A kernel that writes how much each player gains by its best deviation.

        It reads a `board` that the oracle has filled, and writes the primal player's gains to
        `out[0]` and the dual's to `out[1]`. The gap is their sum. The dual's gain must follow from
        its point and gradient alone, because regret evaluates it at the average gradient.
        """

    @abstractmethod
    def smoothness(self) -> float:
        """A Lipschitz constant of the gradients along the domains, for `Game.lipschitz`."""

    @abstractmethod
    def saddle_point(self) -> tuple[Array, Array]:
        """The pair (x, y) for `Game.solve`. In an unbounded game it is the nearest to the start."""

    @property
    def bounded(self) -> bool:
        return self.x_domain.bounded and self.y_domain.bounded

    @property
    def restricted(self) -> bool:
        """Whether the gap is the restricted one."""
        return "gap" in self.metrics and not self.bounded

    @cached_property
    def extra_metrics(self) -> tuple[str, ...]:
        """The metrics that it can supply on request."""
        return EXTRA_METRICS if "gap" in self.metrics else ("solution_distance",)

    @property
    def columns(self) -> dict[str, PointMetric]:
        """The family's own metrics, as a dict from a name to a function of x and y.

        `run` adds them to its table whenever it measures the gap.
        """
        return {}

    @property
    def start_spread(self) -> float:
        """How far an episode's start may lie from `start`."""
        if not isinstance(self.start, RandomStart):
            return 0.0
        return math.hypot(self._reach, *(each.diameter for each in self.domains if each.bounded))

    @cached_property
    def work(self) -> int:
        """Roughly the multiplications in one call of the oracle, for sizing batches."""
        return self.x_domain.n * self.y_domain.n

    @cached_property
    def lipschitz(self) -> float:
        """L, a Lipschitz constant of the joint gradient V = (∇ₓF, −∇ᵧF) along the domains.

        A game can have constant gradients and still be unsolved, so L is at least the slope at the
        domains' centre over their diameter. It is 1 if that is zero too.
        """
        diameter = math.hypot(self.x_domain.diameter, self.y_domain.diameter)
        slope = 0.0
        if 0 < diameter < math.inf:
            gradients = self.gradients(self.x_domain.center, self.y_domain.center)
            slope = self._tangent_norm(gradients) / diameter
        return max(self.smoothness(), slope) or 1.0

    @cached_property
    def distance(self) -> float:
        """A scale for the distance from the start to a solution, found without solving.

        It is the diameter of a bounded game. Otherwise it is a few times the length of a gradient
        step from the start, which is a lower bound on that distance.
        """
        return self._reach

    @cached_property
    def _reach(self) -> float:
        """The `distance` before a family refines it. Random starts spread this far."""
        diameters = [domain.diameter for domain in self.domains if domain.bounded]
        reach = 0.0 if self.bounded else 4 * self.residual(*self.start) / self.lipschitz
        return math.hypot(reach, *diameters) or 1.0

    @cached_property
    def gap_region(self) -> tuple[Region | None, Region | None]:
        """For each player, the `Region` that confines its deviations in the restricted gap.

        It is `None` for a player whose domain is bounded. The ball is centred on the saddle point
        nearest the start, so an unbounded game is solved when this is first read.
        """
        if not self.restricted:
            return None, None
        x, y, _ = self.solve()
        away = math.hypot(*map(np.linalg.norm, (x - self.start[0], y - self.start[1])))
        radius = self.gap_radius or max(1.0, 2 * (away + self.start_spread))
        return (
            None if self.x_domain.bounded else Region(read_only(x), radius),
            None if self.y_domain.bounded else Region(read_only(y), radius),
        )

    @cached_property
    def settings(self) -> dict[str, Any]:
        return describe(self) | ({"start": "random"} if isinstance(self.start, RandomStart) else {})

    def starting_at(self, start: Point) -> Self:
        """A copy of the game with another `start`, which is a pair (x, y) or `"random"`."""
        game = copy.copy(self)
        for name in ("distance", "_reach", "gap_region", "settings", "_solution"):
            vars(game).pop(name, None)
        inner = {name: each for name, each in vars(self).items() if isinstance(each, Game)}
        vars(game).update({name: each.starting_at(start) for name, each in inner.items()})
        vars(game)["start"] = self._checked_start(start)
        return game

    def draw_start(self, random: np.random.Generator) -> tuple[Array, Array]:
        """A pair of points, drawn by the generator `random` with no knowledge of the solution.

        A mixed strategy is uniform on its simplex, and so is a policy in each information set. On
        any other bounded domain the draw is uniform in the `box`, and then projected. On an
        unbounded one it is uniform in a cube around `start`, whose corners are a few gradient steps
        away, and then projected.
        """
        points = []
        for domain, usual in zip(self.domains, self.start, strict=True):
            if domain.is_simplex:
                weights = random.standard_exponential(domain.n)
                points.append(weights * (cast(float, domain.fixed_sum) / weights.sum()))
            elif domain.is_treeplex:
                weights = random.exponential(size=domain.n)
                points.append(domain.matched(weights, weights)[1])
            elif domain.bounded:
                points.append(domain.project(random.uniform(*domain.box)))
            else:
                side = self._reach / math.sqrt(self.x_domain.n + self.y_domain.n)
                points.append(domain.project(usual + random.uniform(-side, side, domain.n)))
        return points[0], points[1]

    def solve(self) -> Equilibrium:
        """A saddle point from a reference solver, as an `Equilibrium`. It is computed once.

        Raises:
            ValueError: If the game has no saddle point.
            RuntimeError: If the solver finds none that passes its check.
        """
        x, y = self._solution
        value = self.objective(x, y)
        return Equilibrium(x.copy(), y.copy(), (0.0 - value, 0.0 + value))

    def objective(self, x: ArrayLike, y: ArrayLike) -> float:
        """F(x, y), at the points as they are given."""
        return self._evaluate(x, y, (), lambda board, _: board.y_reward.item())

    def gradients(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """The gradient of each player's own loss at (x, y), as the pair ∇ₓF and −∇ᵧF.

        This is what exact feedback shows.
        """
        return self._evaluate(
            x, y, (), lambda board, _: (board.x_gradient.flatten(), board.y_gradient.flatten())
        )

    def gap(self, x: ArrayLike, y: ArrayLike) -> float:
        """The duality gap max F(x, ·) − min F(·, y), after x and y are projected.

        On an unbounded domain, the deviations are confined to the `Game.gap_region`.
        """
        return self._evaluate(x, y, ("gap",), lambda _, measured: measured.floats()["gap"])

    def residual(self, x: ArrayLike, y: ArrayLike) -> float:
        """L·‖u − Π(u − V(u)/L)‖ at u = (x, y), after x and y are projected.

        Π is the projection and V the joint gradient. Without constraints, this is ‖V(u)‖.
        """
        return self._evaluate(
            x, y, ("residual",), lambda _, measured: measured.floats()["residual"]
        )

    def board(self, copies: int) -> Board:
        return Board.empty(copies, self.x_domain.n, self.y_domain.n)

    def derived(self, compute: Callable[[Any], Value]) -> Value:
        """`compute(game)`, worked out once: for what other layers make of a large game's data."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        return self._derived[compute]

    @cached_property
    def _solution(self) -> tuple[Array, Array]:
        x, y = self.saddle_point()
        return self.x_domain.project(x), self.y_domain.project(y)

    def _checked_start(self, start: Point | None) -> tuple[Array, Array]:
        """`None` and "random" keep the present one."""
        word = isinstance(start, str) and start == "random"
        pair: Any = self.start if start is None or word else start
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise ValueError(f'start must be a pair (x, y) or "random", got {start!r}')
        x, y = self._checked(*pair, prefix="start ")
        kind = RandomStart if word or isinstance(pair, RandomStart) else tuple
        return kind((read_only(self.x_domain.project(x)), read_only(self.y_domain.project(y))))

    def _checked(self, x: ArrayLike, y: ArrayLike, prefix: str = "") -> tuple[Array, Array]:
        return (
            finite_array(f"{prefix}x", [x] if np.isscalar(x) else x, self.x_domain.n),
            finite_array(f"{prefix}y", [y] if np.isscalar(y) else y, self.y_domain.n),
        )

    def _evaluate(
        self, x: Any, y: Any, metrics: tuple[str, ...], read: Callable[[Board, Metrics], Value]
    ) -> Value:
        # Binding kernels costs more than running them. Each thread borrows a set of its own.
        idle = self._idle.setdefault(metrics, [])
        try:
            board, measured, inlet = idle.pop()
        except IndexError:
            board = self.board(1)
            measured = Metrics(self, board, metrics)
            project = measured.project if metrics else None
            inlet = Inlet(board, in_turn(project, self.oracle(board), measured.measure), batch=())
        if not inlet.play(x, y):
            inlet.play(*self._checked(x, y))
        result = read(board, measured)
        idle.append((board, measured, inlet))
        return result

    def _tangent_norm(self, gradients: tuple[Array, Array]) -> float:
        along = [domain.tangent(g) for domain, g in zip(self.domains, gradients, strict=True)]
        norm = math.hypot(*map(np.linalg.norm, along))
        return norm if norm > 1e-14 * math.hypot(*map(np.linalg.norm, gradients)) else 0.0

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_idle": {}, "_derived": {}}


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
