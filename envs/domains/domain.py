"""What every domain provides."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial, wraps
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Matrix, Vector
from ..checks import count, finite_array, fits_in_memory, real_array
from ..frozen import Frozen
from ..kernels import bind, copy_into, kernel
from .conic import Program

EPSILON = float(np.finfo(np.float64).eps)

# Projects each row in place. NaN stays NaN.
Projection = Callable[[Matrix], None]
# Replaces each row g by a point of the domain that minimises ⟨g, v⟩.
Minimizer = Callable[[Matrix], None]
# Shifts each row of logits in place, and writes their points to the second matrix.
Softmax = Callable[[Matrix, Matrix], None]
# From a point and the gradient of a loss there: how far the best deviation lowers that loss.
Gain = Callable[[Vector, Vector], float]


class Region(NamedTuple):
    """The ball to which the restricted gap confines a player's deviations.

    Attributes:
        center: The player's part of the saddle point nearest the start.
        radius: The Euclidean radius.
    """

    center: Array
    radius: float


class Face(NamedTuple):
    """Where a projection lands: on the `free` coordinates, a surface with a `normal`, or none.

    `bend` is the surface's curvature times the distance that the projection moved the point.
    """

    free: Any
    normal: Array
    bend: float = 0.0


class Domain(Frozen):
    """The base class of all domains, each of which is a closed convex set of vectors.

    A subclass must write `constraints`, from which CVXPY finds all the rest, slowly. For speed and
    accuracy it adds `project` and `best_response`, in NumPy for one vector, or else their kernels.
    One that redefines `constraints` is another set, and inherits no mathematics from its parent.

    Args:
        n: The number of coordinates.

    Attributes:
        n: The number of coordinates.
        bounded: Whether the diameter is finite.
        center: The projection of the origin. A bounded box has its midpoint instead, and a
            `Treeplex` the uniform policy.
        entropic: Whether it has `logits` and `softmax`, and so an `entropic_step`.
    """

    entropic = False  # Whether it has `logits` and an `entropic_step`.
    # What lets solvers use a closed form, and others treat points as mixed strategies.
    is_box = False  # Whether it is all of its `box`.
    is_simplex = is_treeplex = False  # These two have `policy`, `regrets` and `matched`.
    ball_norm: int | None = None  # 1 or 2, if it is a ball of that norm around the origin.
    # The kernels that `super().project` and `super().best_response` run, if not its own.
    _inherited: ClassVar[dict[str, Any]] = {}

    def __init__(self, n: int) -> None:
        self.n = count("n", n)
        fits_in_memory(f"a domain of {self.n:,} coordinates", 8 * self.n)

    def __init_subclass__(cls) -> None:
        """Make the methods and the kernels of a subclass describe one and the same set."""
        parent = next(base for base in cls.__mro__[1:] if issubclass(base, Domain))
        names = {name for name in vars(Domain) if not name.startswith("_")}
        own = {name for name in names if getattr(cls, name) is not getattr(parent, name)}
        cls._inherited = dict(parent._inherited)
        if parent.constraints is not Domain.constraints:
            if "constraints" in own:
                for name in names - own:
                    setattr(cls, name, vars(Domain)[name])
            elif changed := [
                what
                for what, members in (("projection", {"project", "projection"}), ("box", {"box"}))
                if own & members and getattr(parent, what) is not getattr(Domain, what)
            ]:
                raise TypeError(
                    f"{cls.__name__} changes the {changed[0]} of {parent.__name__}, so it must "
                    "also define `constraints`, from which gaps and solutions are found"
                )
        for method, name in ("project", "projection"), ("best_response", "minimizer"):
            if method in own and name in own:
                raise TypeError(f"{cls.__name__} must define `{method}` or `{name}`, not both")
            if method in own:
                cls._inherited.setdefault(name, getattr(parent, name))
                setattr(cls, method, _on_rows(getattr(cls, method)))
                setattr(cls, name, lambda self, method=method: partial(_in_place, self, method))
            elif name in own:
                cls._inherited.pop(name, None)

    @abstractmethod
    def constraints(self, variable: Any) -> list[Any]:
        """The CVXPY constraints, in a list, that keep the vector `variable` in the domain."""

    @property
    def box(self) -> tuple[Array, Array]:
        """A pair of arrays that bound each coordinate from below and from above.

        Both are finite if the domain is bounded. By default CVXPY finds them, with two calls for
        each coordinate.
        """
        low, high = self._extremes
        return low.copy(), high.copy()

    @cached_property
    def diameter(self) -> float:
        """The largest distance between two points, or a bound on it. It may be infinite.

        The default is the diagonal of the `box`.
        """
        low, high = self.box
        return float(np.linalg.norm(np.subtract(high, low)))

    @property
    def fixed_sum(self) -> float | None:
        """The sum of the coordinates, if the domain is all the points of its box with that sum."""
        return None

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.diameter)

    @property
    def unconstrained(self) -> bool:
        return self.is_box and not self.bounded and bool(np.isinf(self.box).all())

    @property
    def center(self) -> Array:
        return self.project(np.zeros(self.n))

    def project(self, v: ArrayLike) -> Array:
        """The nearest point of the domain to a vector v, or to each row of a matrix."""
        return self.apply("projection", v=v)[0]

    def projection(self) -> Projection:
        """The kernel of `project`, which projects each row of a matrix in place."""
        from scipy import sparse

        program = Program(repr(self), self.n, self.constraints, sparse.eye_array(self.n))
        return partial(program.project, min(np.abs(self.box).max(), 1) or 1)

    def best_response(self, gradient: ArrayLike) -> Array:
        """A point v of a bounded domain with the least ⟨gradient, v⟩, or one for each row."""
        if not self.bounded:
            raise ValueError(f"{self!r} is unbounded, so a gradient has no best response in it")
        return self.apply("minimizer", gradient=gradient)[0]

    def minimizer(self) -> Minimizer:
        """The kernel of `best_response`, which replaces each row of a matrix by its answer."""
        return Program(repr(self), self.n, self.constraints).minimize

    def linear_gain(self) -> Gain:
        """A kernel that takes a point u and a gradient g, and returns max ⟨g, u − v⟩ over v.

        The domain must be bounded. By default it is built from `minimizer`.
        """
        return bind(_gain, minimize=self.minimizer(), best=np.empty((1, self.n)))

    def entropic_step(self, logits: Array, move: Array) -> tuple[Array, Array]:
        """A step of mirror descent with the entropy: x ∝ exp(logits − move).

        Returns the new logits, shifted so that they cannot drift, and their point x.
        """
        new_logits, point = self.apply("softmax", logits=logits - move, point=None)
        return new_logits, point

    def logits(self, point: Array) -> Array:
        """The logits from which `entropic_step` makes this point, where it has no zero."""
        raise NotImplementedError(f"a {type(self).__name__} has no entropic step")

    def softmax(self) -> Softmax:
        """The kernel of `entropic_step`, which takes a matrix of logits and one for the points.

        It shifts each row of logits in place, and writes their point to the second matrix.
        """
        raise NotImplementedError(f"a {type(self).__name__} has no entropic step")

    def policy(self, point: ArrayLike) -> Array:
        """The probability that a `point` gives to each action within its information set.

        It is uniform in a set with no mass. Only a `Simplex` and a `Treeplex` have this method,
        `regrets` and `matched`.
        """
        raise NotImplementedError(f"a {type(self).__name__} has no policies")

    def regrets(self, policy: Array, gradient: Array) -> Array:
        """How much less each action loses than the `policy` does, against this `gradient`.

        Later information sets are played by the policy, so in a tree these are the counterfactual
        regrets.
        """
        return self.apply("regrets_kernel", policy=policy, gradient=gradient)[1]

    def regrets_kernel(self) -> Callable[[Matrix, Matrix], None]:
        raise NotImplementedError(f"a {type(self).__name__} has no policies")

    def matched(self, weights: ArrayLike, policy: Array) -> tuple[Array, Array]:
        """The policy that is proportional to the positive `weights`, and its point.

        An information set with no positive weight keeps the given `policy`.
        """
        new_policy, point = self.apply("matched_kernel", policy=policy, weights=weights)
        return new_policy, point

    def matched_kernel(self) -> Callable[[Matrix, Matrix], None]:
        raise NotImplementedError(f"a {type(self).__name__} has no policies")

    def apply(self, kernel: str, **vectors: Any) -> list[Array]:
        """Run the kernel of that name on copies of vectors or matrices, and return the copies.

        `None` stands for a vector that the kernel only writes. `@jit` compiles any method that
        comes down to this one.
        """
        arrays: list[Array] = []
        for name, vector in vectors.items():
            array = np.zeros_like(arrays[0]) if vector is None else real_array(name, vector)
            shape = arrays[0].shape if arrays else [None] * (2 if array.ndim > 1 else 1)
            arrays.append(finite_array(name, array, *shape))
        domain = self.fitted(next(iter(vectors)), arrays[0].shape[-1])
        domain._kernel(kernel)(*(array.reshape(-1, domain.n) for array in arrays))
        return arrays

    def tangent(self, v: Array) -> Array:
        """The orthogonal projection of v, along its last axis, onto the domain's directions.

        The default returns v unchanged, which can make a game's L larger than it need be.
        """
        return v

    def fitted(self, name: str, n: int) -> "Domain":
        """This domain, for use with something of `n` coordinates."""
        if n != self.n:
            raise ValueError(f"{name} has {n} coordinates, but {self!r} has {self.n}")
        return self

    def face(self, beyond: Array) -> Face | None:
        """The face onto which a point projects, for Newton's method; `None` if it is not known."""
        return None

    def scaled(self, factors: Array) -> "Domain":
        """The domain with each coordinate multiplied. Only a box may have unequal factors."""
        return _Scaled(self, float(factors[0]))

    def capped(self, limit: float) -> "Domain":
        """The domain with its finite bounds cut down to a limit, where that is a simple matter."""
        return self

    def support(self) -> tuple[Any, Any]:
        """CVXPY expressions z and s: the least s for a given z is max ⟨z, v⟩ over the domain."""
        import cvxpy as cp

        v, z = cp.Variable(self.n), cp.Variable(self.n)
        return z, cp.suppfunc(v, self.constraints(v))(z)

    @cached_property
    def _extremes(self) -> Array:
        """The `box` by CVXPY, widened by the solver's error."""
        program, zero = Program(repr(self), self.n, self.constraints), np.zeros(self.n)
        ends = np.full((2, self.n), np.nan)
        for (side, sign), i in itertools.product(enumerate((1, -1)), range(self.n)):
            with suppress(RuntimeError):  # The solver cannot tell that a parabola has no sides.
                ends[side, i] = program.best_move(zero, sign * np.eye(1, self.n, i)[0], 1)[i]
        if np.isnan(ends).any() and not np.isinf(ends).any():
            raise RuntimeError(f"CVXPY failed to bound {self!r}: give it a `box`")
        ends = np.where(np.isfinite(ends), ends, [[-np.inf], [np.inf]])
        return ends + np.array([[-1e-9], [1e-9]]) * abs(ends[np.isfinite(ends)]).max(initial=0)

    def _kernel(self, name: str) -> Callable[..., None]:
        """The kernel that `apply` runs, which all threads share."""
        if name not in self._kernels:
            self._kernels[name] = getattr(self, name)()
        return self._kernels[name]

    @cached_property
    def _kernels(self) -> dict[str, Callable[..., None]]:
        return {name: make(self) for name, make in self._inherited.items()}


def _on_rows(function: Callable[[Any, Array], Any]) -> Callable[..., Array]:
    """A subclass's method for one vector, made to take all that `Domain.apply` takes."""
    name = f"the result of {function.__qualname__}"

    @wraps(function)
    def method(self: Domain, v: Any) -> Array:
        v = finite_array("v", v, *[None] * (np.ndim(v) > 1), self.n)
        for row in v.reshape(-1, self.n):
            row[:] = finite_array(name, function(self, row.copy()), self.n)
        return v

    return method


def _in_place(domain: Domain, method: str, rows: Matrix) -> None:
    """The kernel of such a method. It is not asked about the rows of a run that has diverged."""
    for row in rows:
        row[:] = getattr(domain, method)(row) if (abs(row) < 1e150).all() else np.nan


class _Scaled(Domain):
    def __init__(self, domain: Domain, factor: float) -> None:
        super().__init__(domain.n)
        self.domain, self.factor = domain, factor

    @property
    def box(self) -> tuple[Array, Array]:
        low, high = np.multiply(self.factor, self.domain.box)
        return low, high

    def constraints(self, variable: Any) -> list[Any]:
        return self.domain.constraints(variable / self.factor)

    def project(self, v: ArrayLike) -> Array:
        return self.factor * self.domain.project(np.divide(v, self.factor))


@kernel
def _gain(point: Vector, gradient: Vector, *, minimize: Minimizer, best: Matrix) -> float:
    copy_into(best, gradient)
    minimize(best)
    gain = 0.0
    for i in range(point.size):
        gain += gradient[i] * (point[i] - best[0, i])
    return gain
