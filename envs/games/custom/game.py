"""`CustomGame`, and the checks on what its functions return."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Indices, Matrix
from ...checks import count, fits_in_memory, flag, real_array
from ...domains import Domain
from ...kernels import Routine, Streams, all_finite, bind, callback, generator, kernel
from ..board import Board
from ..game import Game, Point
from ..metrics import IMPROVEMENTS, METRICS, checked_metrics
from . import probes
from .compiler import Draw, compiled_oracle, snapshot

Function = Callable[..., Any]
Response = Callable[[Array], Any]

_RESPONSES = "best_responses[0]", "best_responses[1]"
_MEANS = "dF_dx", "dF_dy", "F"  # These take the rows, in a game that has some.
_ROUNDING, _SINGLE_PRECISION = 1e-6, 1e-4
_SAMPLED_BATCHES = _SAMPLED_ROWS = 32
_PLAIN = np.ndarray, np.float64


class CustomGame(Game):
    """A game whose F is given by Python functions of NumPy vectors.

    With the derivatives alone, the only metric is the residual and every reward is 0. The
    constructor calls the functions at points of the domains, and refuses them if they visibly
    contradict each other or the arguments. The game has no `solve()` and no regret.

    Args:
        dF_dx: A function of x and y that returns ∂F/∂x. It must be free of noise.
        dF_dy: A function of x and y that returns ∂F/∂y. Do not negate it, since the game does that
            for the maximising player.
        x_domain, y_domain: Each player's `Domain`.
        F: A function of x and y that returns F. It gives the game its rewards.
        duality_gap: A function of x and y that returns max F(x, ·) − min F(·, y). It gives the game
            its gap and exploitability.
        best_responses: A pair of functions, of which the first takes y to the best x, and the
            second takes x to the best y. They need `F` and take the place of `duality_gap`. They
            give the gap, the exploitability and each seat's improvement.
        lipschitz: A Lipschitz constant L of the two derivatives together. By default it is
            estimated from their slopes at a few points.
        convex_concave: `False` admits an F that is not convex-concave, to which no guarantee
            applies.
        rows: The number of samples, if F is a mean over samples. `dF_dx`, `dF_dy` and `F` then take
            a third argument, an array of row indices, and return the mean over those rows. They get
            every row for exact values, and a batch under `Minibatch`.
        jit: Whether to compile the functions with Numba. They then keep the values that their
            globals and closures have when the game is built.
        start, name: As in `Game`.

    Example:
        >>> from saddlegym.envs import Reals
        >>> game = CustomGame(  # F = (x − 1)·y
        ...     dF_dx=lambda x, y: y, dF_dy=lambda x, y: x - 1, x_domain=Reals(1), y_domain=Reals(1)
        ... )
        >>> game.residual([1.0], [0.0])
        0.0
    """

    compiled = False
    has_regret = False

    def __init__(
        self,
        *,
        dF_dx: Function,
        dF_dy: Function,
        x_domain: Domain,
        y_domain: Domain,
        F: Function | None = None,
        duality_gap: Function | None = None,
        best_responses: tuple[Response, Response] | None = None,
        lipschitz: float | None = None,
        convex_concave: bool = True,
        rows: int | None = None,
        jit: bool = False,
        start: Point | None = None,
        name: str | None = None,
    ) -> None:
        for player, domain in (("x", x_domain), ("y", y_domain)):
            if not isinstance(domain, Domain):
                raise TypeError(
                    f"{player}_domain must be a domain such as Reals(2), got {domain!r}"
                )
        super().__init__(x_domain, y_domain, start, None, name)
        self.dF_dx, self.dF_dy, self.F, self.duality_gap = dF_dx, dF_dy, F, duality_gap
        self.best_responses = best_responses
        self.convex_concave = flag("convex_concave", convex_concave)
        self.rows = None if rows is None else count("rows", rows)
        fits_in_memory(f"a game of {self.rows or 0:,} rows", 8 * (self.rows or 0))
        self.jit, self._functions = flag("jit", jit), self._checked_functions()
        self.has_objective = F is not None
        self.metrics = METRICS if duality_gap or best_responses else ("residual",)
        self.extra_metrics = IMPROVEMENTS if best_responses else ()
        # Further out than this, overflow is a run's divergence, which the runner records.
        self._far = math.inf if self.bounded else 100 * max(1, *(abs(u).max() for u in self.start))

        snapshots = {}
        for name, function in self._functions.items() if jit else ():
            snapshots[name] = snapshot(name, function)
            self._functions[name] = snapshots[name].plain
        points = probes.random_points(self)
        if not all(map(np.array_equal, self.gradients(*points[0]), self.gradients(*points[0]))):
            raise ValueError("dF_dx and dF_dy must be free of noise: add it as the env's feedback")
        self._check_means(points[0])
        probes.check_derivatives(self, points, convex_concave)
        self._lipschitz = probes.checked_lipschitz(self, points, lipschitz)
        for point in points if "gap" in self.metrics else ():
            self.gap(*point)
        if jit:
            self._compile(snapshots, points)

    @property
    def restricted(self) -> bool:
        return False

    def objective(self, x: ArrayLike, y: ArrayLike) -> float:
        if not self.has_objective:
            raise ValueError(f"{self.name} has no objective: it was not given F")
        return super().objective(x, y)

    def oracle(self, board: Board) -> Routine:
        return self._oracle(board, np.arange(self.rows or 0), None)

    def minibatch(self, board: Board, streams: Streams, size: int) -> Routine:
        """The response of `Minibatch`."""
        batch = np.zeros(size, np.int64)
        return self._oracle(board, batch, bind(_draw, streams=streams, batch=batch, rows=self.rows))

    def row_moments(self) -> tuple[float, float]:
        """The largest variance of one row's gradient at a few points, and none that grows."""
        board, variances = self.board(_SAMPLED_BATCHES), []
        sample = self.minibatch(board, Streams(range(_SAMPLED_BATCHES)), _SAMPLED_ROWS)
        for point in probes.random_points(self):
            board.x[:], board.y[:] = point
            sample()
            variances.append(np.hstack([board.x_gradient, board.y_gradient]).var(0, ddof=1).sum())
        return _SAMPLED_ROWS * float(max(variances)), 0.0

    def gains(self, board: Board, out: Matrix) -> Routine:
        checked_metrics(self, "gap")
        return partial(self._find_gains, board, out)

    def smoothness(self) -> float:
        return self._lipschitz

    def saddle_point(self) -> tuple[Array, Array]:
        raise RuntimeError(f"there is no reference solver for {self.name}: run a learner on it")

    def _oracle(self, board: Board, batch: Indices, draw: Draw | None) -> Routine:
        """Fills the board from the rows in `batch`, which any `draw` renews for each copy."""
        finish = bind(_finish, board=board, refuse=callback(partial(self._check_board, board)))
        if not self.compiled:
            return partial(self._fill, board, batch, draw, finish)
        given = [self._functions[name] for name in _MEANS if name in self._functions]
        return compiled_oracle(board, batch, draw, finish, *given)

    def _check_means(self, point: probes.Pair) -> None:
        """A minibatch is unbiased only if the means over two parts combine into the whole's."""
        if self.rows is None:
            return
        twice = np.random.default_rng(0).permutation(2 * self.rows) // 2
        parts = np.split(twice, [self.rows // 2 + 1])
        for name in filter(self._functions.__contains__, _MEANS):
            means = np.array([part.size * self._call(name, *point, batch=part) for part in parts])
            error = abs(means.sum(axis=0) - twice.size * self._call(name, *point)).max()
            if error > _SINGLE_PRECISION * max(abs(means).max(), twice.size * _ROUNDING):
                raise ValueError(
                    f"{name} must return the mean over the rows that it is given, of one term for "
                    "each, with a repeated row counted each time"
                )

    def _checked_functions(self) -> dict[str, Any]:
        optional = {"F": self.F, "duality_gap": self.duality_gap}
        functions: dict[str, Any] = {"dF_dx": self.dF_dx, "dF_dy": self.dF_dy}
        functions |= {name: given for name, given in optional.items() if given is not None}
        if (pair := self.best_responses) is not None:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise TypeError(f"best_responses must be a pair of functions, got {pair!r}")
            if self.F is None or self.duality_gap is not None:
                raise ValueError("best_responses needs F, and takes the place of duality_gap")
            functions |= dict(zip(_RESPONSES, pair, strict=True))
        for name, function in functions.items():
            if not callable(function):
                raise TypeError(f"{name} must be a function, got {function!r}")
            if self.rows and name in _MEANS and not _takes_three(function):
                raise TypeError(f"with rows={self.rows}, {name} must take x, y and the row indices")
        return functions

    def _shape(self, name: str) -> tuple[int, ...]:
        """Of that function's result."""
        x, y = (self.x_domain.n,), (self.y_domain.n,)
        return {"dF_dx": x, "dF_dy": y, _RESPONSES[0]: x, _RESPONSES[1]: y}.get(name, ())

    def _compile(self, snapshots: dict[str, Any], points: list[probes.Pair]) -> None:
        """Switch to the compiled functions, which must give what Python gives at the points."""

        def results() -> list[Array]:
            gradients = [np.append(*self.gradients(*point)) for point in points]
            values = [self.objective(*point) if self.has_objective else 0.0 for point in points]
            return [np.array(gradients), np.array(values)]

        expected, (x, y) = results(), points[0]
        for name, function in snapshots.items():
            point = {_RESPONSES[0]: [y], _RESPONSES[1]: [x]}.get(name, [x, y])
            function.compile(*point, *self._batch(name, None))
        self._functions, self.compiled = snapshots, True
        self._idle.clear()
        for ours, python in zip(results(), expected, strict=True):
            if abs(ours - python).max() > 10 * _ROUNDING * abs(python).max():
                raise ValueError("the functions give other numbers under Numba: use jit=False")

    def _fill(self, board: Board, batch: Indices, draw: Draw | None, finish: Routine) -> None:
        """The functions get copies of their arguments, which they may change."""
        functions = self._functions
        if self.rows:
            functions = {name: partial(_on_batch, functions[name], batch) for name in functions}
        dF_dx, dF_dy, F = functions["dF_dx"], functions["dF_dy"], functions.get("F")
        for copy in range(len(board.x)):
            x, y = board.x[copy], board.y[copy]
            if draw:
                draw(copy)
            board.x_gradient[copy] = _shaped("dF_dx", x.shape, dF_dx(x.copy(), y.copy()))
            board.y_gradient[copy] = _shaped("dF_dy", y.shape, dF_dy(x.copy(), y.copy()))
            if F is not None:
                board.y_reward[copy] = _shaped("F", (), F(x.copy(), y.copy()))
        finish()

    def _check_board(self, board: Board) -> None:
        results = {"dF_dx": board.x_gradient, "dF_dy": -board.y_gradient, "F": board.y_reward}
        for name, rows in results.items():
            for result, x, y in zip(rows, board.x, board.y, strict=True):
                self._check_finite(name, result, x, y)

    def _find_gains(self, board: Board, out: Matrix) -> None:
        for copy, (x, y) in enumerate(zip(board.x, board.y, strict=True)):
            value = board.y_reward[copy]
            if self.best_responses is None:
                out[:, copy] = self._call("duality_gap", x, y) / 2
            else:
                out[0, copy] = value - self._call("F", self._respond(0, y), y)
                out[1, copy] = self._call("F", x, self._respond(1, x)) - value
            size = abs(value) + self.lipschitz * (x @ x + y @ y + self.distance**2)
            if out[:, copy].min() < -_ROUNDING * size:
                fault = "duality_gap is negative"
                if self.best_responses:
                    fault = f"best_responses[{out[:, copy].argmin()}] does worse than the point"
                raise ValueError(f"{fault} at x = {x}, y = {y}")

    def _respond(self, player: int, opponent: Array) -> Array:
        name, domain = _RESPONSES[player], self.domains[player]
        best = self._call(name, opponent)
        if not np.isfinite(best).all():
            return best
        if abs((inside := domain.project(best)) - best).max() > _ROUNDING * max(1, abs(best).max()):
            raise ValueError(f"{name} must return a point of {domain!r}, got {best}")
        return inside

    def _batch(self, name: str, batch: Indices | None) -> list[Any]:
        """That function's arguments after the points: by default every row, if it takes rows."""
        if self.rows is None or name not in _MEANS:
            return []
        return [np.arange(self.rows) if batch is None else batch]

    def _call(self, name: str, *points: Array, batch: Indices | None = None) -> Array:
        arguments = map(np.copy, [*points, *self._batch(name, batch)])
        result = _shaped(name, self._shape(name), self._functions[name](*arguments))
        self._check_finite(name, result, *points)
        return result

    def _check_finite(self, name: str, result: Array, *points: Array) -> None:
        if not np.isfinite(result).all() and all(abs(u).max() < self._far for u in points):
            where = ", ".join(map(str, points))
            raise ValueError(f"{name} must be finite, got {result} at {where}")


def _takes_three(function: Function) -> bool:
    try:
        inspect.signature(function).bind(0, 0, 0)
    except (TypeError, ValueError) as error:
        return isinstance(error, ValueError)  # It has no signature to go by.
    return True


def _on_batch(function: Function, batch: Indices, x: Array, y: Array) -> Any:
    return function(x, y, batch.copy())


def _shaped(name: str, shape: tuple[int, ...], result: Any) -> Array:
    """A function's result as real numbers. A number and a vector of length 1 are the same."""
    if type(result) in _PLAIN and result.shape == shape and result.dtype.kind == "f":
        return result
    if result is None:
        raise ValueError(f"{name} returned None")
    result = real_array(f"the result of {name}", result)
    if result.shape != shape and not result.size == 1 == math.prod(shape):
        raise ValueError(f"{name} must return shape {shape}, got {result.shape}")
    return result.reshape(shape)


@kernel
def _draw(copy: int, *, streams: Streams, batch: Indices, rows: int) -> None:
    for i in range(batch.size):
        batch[i] = int(generator(streams[copy]).random() * rows)


@kernel
def _finish(*, board: Board, refuse: Routine) -> None:
    """Turn ∇ᵧF and F into what the board holds, and call `refuse` unless all of it is finite."""
    for i in range(board.y_gradient.size):
        board.y_gradient.flat[i] = -board.y_gradient.flat[i]
    for copy in range(len(board.x)):
        board.x_reward[copy] = -board.y_reward[copy]
    finite = all_finite(board.x_gradient) and all_finite(board.y_gradient)
    if not (finite and all_finite(board.y_reward)):
        refuse()
