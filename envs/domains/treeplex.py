"""The treeplex: one player's strategies in a game tree, in sequence form.

Every kernel is a pass up the information sets, a pass down them, or both.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Array, Indices, Matrix, Vector
from ..checks import real_array
from ..kernels import all_below, all_finite, bind, copy_into, helper, kernel
from .domain import EPSILON, Domain, Gain, Minimizer, Projection, Softmax
from .simplex import LEAST_LOGIT, match_among, regrets_among

# Smaller masses are played as 0, since subnormal numbers would slow every product with the game.
_LEAST_MASS = math.exp(LEAST_LOGIT)

_UP, _DOWN = -1, 1  # Children first, or parents first.

# Unsigned, which spares Numba its test for a negative index.
Positions = Annotated[NDArray[np.uint64], "uint64", 1]


class Sets(NamedTuple):
    """Information set j follows sequence `parents[j]`, and has `starts[j]:starts[j + 1]`.

    The sets `runs[k]:runs[k + 1]` have equally many actions.
    """

    parents: Positions
    starts: Positions
    runs: Positions


class Treeplex(Domain):
    """A player's strategies in a game tree, in sequence form.

    The coordinates are sequences: the empty one, then the actions of each information set in turn.
    A point is non-negative, has 1 for the empty sequence, and shares each sequence's mass among the
    actions of every set that follows it.

    Args:
        parents: For each information set, the sequence that leads to it, which must come earlier.
        sizes: For each information set, how many actions it has.

    Attributes:
        starts: The first sequence of each information set, and then `n`. So set j has the
            coordinates `starts[j]:starts[j + 1]`.

    Example:
        >>> Treeplex(parents=[0, 1], sizes=[2, 2]).center
        array([1.  , 0.5 , 0.5 , 0.25, 0.25])
    """

    entropic = is_treeplex = True

    def __init__(self, parents: ArrayLike, sizes: ArrayLike) -> None:
        self.parents, self.sizes = _whole("parents", parents, 0), _whole("sizes", sizes, 1)
        if len(self.parents) != len(self.sizes):
            raise ValueError(f"there are {len(self.parents)} parents but {len(self.sizes)} sizes")
        self.starts = np.cumsum(np.append(1, self.sizes))
        self.starts.flags.writeable = False
        super().__init__(int(self.starts[-1]))
        for j in np.flatnonzero(self.parents >= self.starts[:-1])[:1]:
            raise ValueError(
                f"information set {j} begins at sequence {self.starts[j]}, so its parent must be "
                f"an earlier one, got {self.parents[j]}"
            )

    @cached_property
    def diameter(self) -> float:
        # Below each sequence: the most actions in one pure plan, and in just one of two plans.
        longest, apart = [1] * self.n, [0] * self.n
        sets = zip(self.parents.tolist(), self.starts.tolist(), self.sizes.tolist(), strict=False)
        for parent, first, size in reversed(list(sets)):
            plans = sorted(longest[first : first + size])[-2:]
            longest[parent] += plans[-1]
            apart[parent] += max(sum(plans) if size > 1 else 0, *apart[first : first + size])
        return math.sqrt(apart[0])

    @property
    def box(self) -> tuple[Array, Array]:
        return np.zeros(self.n), np.ones(self.n)

    @property
    def center(self) -> Array:
        """The uniform policy."""
        return self.point(np.ones(self.n))

    @property
    def flows(self) -> Any:
        """The sparse matrix E of the equations: E·x is 1 and then a 0 for each information set."""
        from scipy import sparse

        sets = np.arange(1, len(self.sizes) + 1)
        rows = np.concatenate([[0], np.repeat(sets, self.sizes), sets])
        columns = np.append(np.arange(self.n), self.parents)
        return sparse.csr_array((np.append(np.ones(self.n), -np.ones(len(sets))), (rows, columns)))

    def constraints(self, variable: Any) -> list[Any]:
        return [variable >= 0, self.flows @ variable == np.eye(1, len(self.sizes) + 1)[0]]

    def projection(self) -> Projection:
        return bind(_project, sets=self._sets, work=self._work(), warm=np.zeros(self.n, np.int64))

    def minimizer(self) -> Minimizer:
        return bind(_cheapest_plan, sets=self._sets)

    def linear_gain(self) -> Gain:
        return bind(_gain, sets=self._sets, excess=np.empty(self.n))

    def logits(self, point: Array) -> Array:
        return np.log(self.policy(point))

    def softmax(self) -> Softmax:
        """The entropy is the dilated one: each information set's, times its parent's mass."""
        return bind(_softmax, sets=self._sets)

    def tangent(self, v: Array) -> Array:
        return self.apply("tangent_kernel", v=v)[0]

    def tangent_kernel(self) -> Projection:
        return bind(_tangent, sets=self._sets, work=self._work())

    def policy(self, point: ArrayLike) -> Array:
        return self.apply("policy_kernel", point=point)[0]

    def point(self, policy: ArrayLike) -> Array:
        """The point that plays each set's actions in proportion to their weights in `policy`."""
        return self.matched(policy, self.policy(policy))[1]

    def policy_kernel(self) -> Projection:
        return bind(_policy, sets=self._sets)

    def regrets_kernel(self) -> Callable[[Matrix, Matrix], None]:
        return bind(_regrets, sets=self._sets)

    def matched_kernel(self) -> Callable[[Matrix, Matrix], None]:
        return bind(_match, sets=self._sets)

    def _kernel(self, name: str) -> Callable[..., None]:
        """Those with arrays to work in are bound afresh, so that no call depends on another."""
        fresh = name in ("projection", "tangent_kernel")
        return getattr(self, name)() if fresh else super()._kernel(name)

    @property
    def _sets(self) -> Sets:
        return Sets(*(each.view(np.uint64) for each in (self.parents, self.starts, self._runs)))

    @cached_property
    def _runs(self) -> Indices:
        return np.flatnonzero(np.diff(self.sizes, prepend=0, append=0))

    @cached_property
    def _above(self) -> Positions:
        holders = self.starts.searchsorted(self.parents, "right") - 1
        return np.where(holders < 0, np.arange(len(holders)), holders).astype(np.uint64)

    def _work(self) -> "_Work":
        vectors: list[Any] = [*np.empty((5, self.n)), *np.empty((3, len(self.sizes))), self._above]
        return _Work(*vectors)


def _whole(name: str, values: ArrayLike, least: int) -> Indices:
    array = real_array(name, values)
    if array.ndim != 1 or not ((array >= least) & (array < 2**40) & (array == array.round())).all():
        raise ValueError(f"{name} must be a list of whole numbers from {least}, got {values!r:.60}")
    return array.astype(np.int64)


@helper
def _pass(visit: Any, sets: Sets, direction: int, data: Any) -> int:
    """Sum `visit(j, parent, first, stop, data)` over the information sets, going `_UP` or `_DOWN`.

    The loops differ only in that the compiler knows the size, and so unrolls those of `visit`.
    """
    (parents, starts, runs), total, one = sets, 0, np.uint64(1)
    for count in range(len(runs) - 1):
        run = count if direction == _DOWN else len(runs) - 2 - count
        low, high = runs[run], runs[run + 1]
        size, last = starts[low + one] - starts[low], low + high - one
        if size == 1:
            for k in range(low, high):
                j = k if direction == _DOWN else last - k
                total += visit(j, parents[j], starts[j], starts[j] + one, data)
        elif size == 2:
            for k in range(low, high):
                j = k if direction == _DOWN else last - k
                total += visit(j, parents[j], starts[j], starts[j] + np.uint64(2), data)
        elif size == 3:
            for k in range(low, high):
                j = k if direction == _DOWN else last - k
                total += visit(j, parents[j], starts[j], starts[j] + np.uint64(3), data)
        else:
            for k in range(low, high):
                j = k if direction == _DOWN else last - k
                total += visit(j, parents[j], starts[j], starts[j] + size, data)
    return total


@kernel
def _policy(points: Matrix, *, sets: Sets) -> None:
    for x in points:
        x[0] = 1.0
        for j in range(len(sets.parents)):
            first, stop, mass = sets.starts[j], sets.starts[j + 1], 0.0
            for s in range(first, stop):
                x[s] = max(x[s], 0.0)
                mass += x[s]
            for s in range(first, stop):
                x[s] = 1 / (stop - first) if mass == 0 else x[s] / mass


@kernel
def _regrets(policies: Matrix, gradients: Matrix, *, sets: Sets) -> None:
    for row in range(len(policies)):
        _pass(_regret_set, sets, _UP, (policies[row], gradients[row]))
        gradients[row, 0] = 0.0


@helper
def _regret_set(j: Any, parent: Any, first: Any, stop: Any, data: tuple[Vector, Vector]) -> int:
    policy, g = data
    loss = regrets_among(policy, g, first, stop)
    g[parent] += loss
    return 0


@kernel
def _match(policies: Matrix, weights: Matrix, *, sets: Sets) -> None:
    for row in range(len(policies)):
        weights[row, 0] = 1.0
        _pass(_match_set, sets, _DOWN, (policies[row], weights[row]))


@helper
def _match_set(j: Any, parent: Any, first: Any, stop: Any, data: tuple[Vector, Vector]) -> int:
    policy, x = data
    if stop - first == 1:
        policy[first], x[first] = 1.0, x[parent]
    else:
        match_among(policy, x, first, stop, x[parent])
    return 0


@kernel
def _softmax(logits: Matrix, points: Matrix, *, sets: Sets) -> None:
    """Each set passes its log-sum-exp to its parent, and keeps the logarithms of its policy."""
    for row in range(len(logits)):
        z, x = logits[row], points[row]
        for j in range(len(sets.parents) - 1, -1, -1):
            first, stop = sets.starts[j], sets.starts[j + 1]
            top, mass = z[first], 0.0
            for s in range(first, stop):
                top = max(top, z[s])
            for s in range(first, stop):
                z[s] -= top
                x[s] = 1.0 if z[s] == 0 else 0.0 if z[s] < LEAST_LOGIT else math.exp(z[s])
                mass += x[s]
            shift = 0.0 if mass == 1 else math.log(mass)
            for s in range(first, stop):
                z[s] -= shift
                x[s] /= mass
            z[sets.parents[j]] += top + shift
        z[0], x[0] = 0.0, 1.0
        for j in range(len(sets.parents)):
            mass = x[sets.parents[j]]
            for s in range(sets.starts[j], sets.starts[j + 1]):
                x[s] = 0.0 if x[s] * mass < _LEAST_MASS else x[s] * mass


@helper
def _excess_losses(g: Vector, sets: Sets) -> None:
    """Turn a gradient into each action's loss over the best in its set, with best play after both.

    That changes ⟨g, x⟩ by the same amount at every point of the treeplex.
    """
    for j in range(len(sets.parents) - 1, -1, -1):
        first, stop = sets.starts[j], sets.starts[j + 1]
        least = g[first]
        for s in range(first, stop):
            least = min(least, g[s])
        for s in range(first, stop):
            g[s] -= least
        g[sets.parents[j]] += least
    g[0] = 0.0


@kernel
def _cheapest_plan(gradients: Matrix, *, sets: Sets) -> None:
    for g in gradients:
        _excess_losses(g, sets)
        g[0] = 1.0
        for j in range(len(sets.parents)):
            mass = g[sets.parents[j]]
            for s in range(sets.starts[j], sets.starts[j + 1]):
                g[s] = mass if g[s] == 0 else 0.0
                mass -= g[s]


@kernel
def _gain(point: Vector, gradient: Vector, *, sets: Sets, excess: Vector) -> float:
    copy_into(excess, gradient)
    _excess_losses(excess, sets)
    gain = 0.0
    for s in range(point.size):
        gain += point[s] * excess[s]
    return gain


class _Work(NamedTuple):
    """The projection of v onto the face where only the `active` sequences have mass.

    With the best split below it, the derivative of ½‖x − v‖² in a sequence's mass m is a·m + b.
    For an information set whose parent has mass m, it is α·m + β.

    Attributes:
        give: 1/a.
        shared: For each set, the mass that it last shared out, or NaN if its face has changed
            since, or that of a set below it.
        above: For each set, the set that holds its parent. At the root it is the set itself.
    """

    active: Vector
    a: Vector
    b: Vector
    give: Vector
    x: Vector
    alpha: Vector
    beta: Vector
    shared: Vector
    above: Positions


@kernel
def _tangent(vectors: Matrix, *, sets: Sets, work: _Work) -> None:
    work.active[:] = 1.0
    for v in vectors:
        _price(v, sets, work)
        v[0] = 0.0
        for j in range(len(sets.parents)):
            price = work.alpha[j] * v[sets.parents[j]] + work.beta[j]
            for s in range(sets.starts[j], sets.starts[j + 1]):
                v[s] = (price - work.b[s]) * work.give[s]


@kernel
def _project(points: Matrix, *, sets: Sets, work: _Work, warm: Indices) -> None:
    """Each row starts from the face on which it last ended, which one bit of `warm` keeps."""
    for row in range(len(points)):
        v, bit = points[row], row % 64
        if _is_inside(v, sets):
            continue
        if not all_below(v, 16.0):
            if not all_finite(v):
                v[:] = math.nan
                continue
            _bring_near(v, sets)
        for s in range(v.size):
            work.active[s] = 1.0 if (warm[s] >> bit) & 1 else 0.0
        _pivot(v, sets, work)
        for s in range(v.size):
            v[s] = work.x[s]
            warm[s] = warm[s] & ~(1 << bit) | np.int64(v[s] > 0) << bit


@helper
def _is_inside(v: Vector, sets: Sets) -> bool:
    if v[0] != 1:
        return False
    for j in range(len(sets.parents)):
        mass, parent = 0.0, v[sets.parents[j]]
        for s in range(sets.starts[j], sets.starts[j + 1]):
            mass += v[s] if v[s] >= 0 else math.inf
        if not abs(mass - parent) <= 4 * EPSILON * parent:
            return False
    return True


@helper
def _bring_near(v: Vector, sets: Sets) -> None:
    """Replace v by a vector with the same projection, beside which a mass of 1 is not rounded off.

    An action that loses more than n against the best of its set gets no mass, however much more.
    """
    for s in range(v.size):
        v[s] *= -(2.0**-64)  # So that no sum overflows.
    _excess_losses(v, sets)
    for s in range(v.size):
        v[s] = -min(v[s] * 2.0**64, float(v.size))


@helper
def _pivot(v: Vector, sets: Sets, work: _Work) -> None:
    """Go from face to face until the conditions of optimality hold: Michelot's method on a tree.

    The allowance for rounding grows with the rounds, so that ties cannot take turns for ever.
    """
    work.x[0] = 1.0
    _price(v, sets, work)
    for rounds in range(1, 1000 + v.size):
        if not _pass(_share_set, sets, _DOWN, (work, 16 * EPSILON * rounds)):
            return
        _price_again(sets, work)
    raise RuntimeError("the projection onto a treeplex did not settle")


@helper
def _price(v: Vector, sets: Sets, work: _Work) -> None:
    for s in range(v.size):
        work.a[s], work.b[s] = 1.0, -v[s]
    work.shared[:] = math.nan
    _pass(_price_set, sets, _UP, work)


@helper
def _price_set(j: Any, parent: Any, first: Any, stop: Any, work: _Work) -> int:
    """A set with no active sequence would use that of least b."""
    total, pull = 0.0, 0.0
    for s in range(first, stop):
        active, give, b = work.active[s], 1 / work.a[s], work.b[s]
        work.give[s] = give
        total += active * give
        pull += active * give * b
    if total > 0:
        alpha = 1 / total
        beta = pull * alpha
    else:
        alpha, beta = 0.0, math.inf
        for s in range(first, stop):
            alpha, beta = work.a[s] if work.b[s] < beta else alpha, min(beta, work.b[s])
    work.alpha[j], work.beta[j] = alpha, beta
    work.a[parent] += alpha
    work.b[parent] += beta
    return 0


@helper
def _price_again(sets: Sets, work: _Work) -> None:
    """Only the sets whose face has changed, and those above them."""
    for k in range(len(sets.parents) - 1, -1, -1):
        j = np.uint64(k)
        if math.isnan(work.shared[j]):
            parent = sets.parents[j]
            work.a[parent] -= work.alpha[j]
            work.b[parent] -= work.beta[j]
            work.shared[work.above[j]] = math.nan
            _price_set(j, parent, sets.starts[j], sets.starts[k + 1], work)


@helper
def _share_set(j: Any, parent: Any, first: Any, stop: Any, data: tuple[_Work, float]) -> int:
    """Share out the parent's mass, and count the sequences that were wrongly active or idle."""
    work, allowance = data
    mass = work.x[parent]
    if mass == work.shared[j]:
        return 0
    price = work.alpha[j] * mass + work.beta[j]
    rounding, wrong, changes = allowance * (1 + abs(price)), 0, 0.0
    for s in range(first, stop):
        share, before = (price - work.b[s]) * work.give[s], work.active[s]
        wrong += (share if before == 0 else -share) > rounding
        active = 1.0 if (share > 0) & (mass > 0) else 0.0
        changes += abs(active - before)
        work.x[s], work.active[s] = share if active else 0.0, active
    work.shared[j] = math.nan if changes else mass
    return wrong
