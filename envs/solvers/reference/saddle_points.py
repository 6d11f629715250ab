"""Reference solutions of quadratic games: a first answer, made exact, and then checked."""

from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from ...arrays import Array
from ...checks import fits_in_memory
from ...domains import Domain
from ..algebra.envelope import narrowed
from ..algebra.hessians import as_matrix
from ..algebra.matrices import is_sparse
from .minimax import NoSaddlePointError, is_program, minimax, program
from .newton import TOLERANCE, exact, is_close, is_exact, newton_step
from .system import System, natural_units, rescaled, without_outliers

_LARGEST_DECOMPOSED = 2000
_SMALL = 300  # Up to here, dense arrays cost less than SciPy's sparse bookkeeping.


def quadratic_saddle_point(
    terms: tuple[Any, ...], domains: tuple[Domain, Domain], start: Array, name: str
) -> list[Array]:
    """x and y for the terms (A, P, Q, b, c): the nearest to the start if the game is unbounded."""
    a, *rest = terms
    p, q, b, c = (np.zeros(n) if t is None else t for t, n in zip(rest, a.shape * 2, strict=True))
    free = all(domain.unconstrained for domain in domains)
    if start.size <= (_LARGEST_DECOMPOSED if free else _SMALL):
        p, q, a = map(_dense, (p, q, a))
        matrix = np.block([[p, a], [-a.T, q]])
    else:
        from scipy import sparse

        p, q, a = map(sparse.csr_array, (as_matrix(p), as_matrix(q), a))
        matrix = sparse.block_array([[p, a], [-a.T, q]], format="csr")
    system = System(matrix, np.append(b, c), domains)
    if not system.operator(start).any():
        return system.split(start)
    return system.split((_unconstrained if free else _constrained)(system, start, name))


def _dense(term: Any) -> Array:
    return term.toarray() if is_sparse(term) else np.diag(term) if term.ndim == 1 else term


def _unconstrained(system: System, start: Array, name: str) -> Array:
    """Try one unit for each player first: one for each coordinate distorts what is nearest."""

    def solve(by_coordinate: bool) -> Array:
        units = natural_units(system, start, by_coordinate)
        return units * _least_squares(rescaled(system, units), start / units, name)

    with suppress(RuntimeError, NoSaddlePointError):
        return solve(by_coordinate=False)
    return solve(by_coordinate=True)


def _constrained(system: System, start: Array, name: str) -> Array:
    """Huge or tiny entries mislead the choice of units, so after a failure others are tried."""
    _check_size(system, name)
    guess = None
    if is_program(system):
        with suppress(RuntimeError):
            guess = program(system)
    try:
        return _in_units(system, start, name, True, guess)
    except (RuntimeError, NoSaddlePointError):
        for model in chain(without_outliers(system), [system]):
            with suppress(RuntimeError, NoSaddlePointError):
                if is_exact(system, u := _in_units(model, start, name, model is not system)):
                    return u
        if guess is not None and is_close(system, guess):
            return guess
        raise


def _in_units(system: System, start: Array, name: str, uneven: bool, guess: Any = None) -> Array:
    units = natural_units(system, start, uneven)
    system = rescaled(system, units)
    u = _solve(system, name, None if guess is None else guess / units)
    if not (all(domain.bounded for domain in system.domains) or _is_unique(system, u)):
        u = _nearest(system, u, start / units, units, name)
    return u * units


def _solve(system: System, name: str, guess: Array | None = None) -> Array:
    """Too tight a tolerance can stall the solver, and too loose a one can mislead Newton."""
    if guess is not None:
        with suppress(RuntimeError):
            return exact(system, guess, name)
    with suppress(RuntimeError):
        return exact(system, minimax(system, name, 1e-9), name)
    return exact(system, minimax(system, name, 1e-13), name)


def _is_unique(system: System, u: Array) -> bool:
    """A quick proof for boxes: each bound is slack or binding, and the rest has one solution."""
    if not system.is_box:
        return False
    (low, high), beyond = system.box, system.descend(u, system.sizes(u))
    free = (low < beyond) & (beyond < high)
    if free.sum() > _LARGEST_DECOMPOSED or (abs(beyond - [low, high]) < 1e-8)[:, low < high].any():
        return False
    block = system.matrix[free][:, free]
    values = np.linalg.svdvals(block.toarray() if is_sparse(block) else block)
    return bool((values > 1e-8).all())


def _nearest(system: System, solution: Array, start: Array, units: Array, name: str) -> Array:
    """A slight pull toward the start selects the face of the nearest solution (Tikhonov).

    Newton's shortest step on that face removes the pull's bias. In a game so ill-conditioned that
    no pull is slight, the solution at hand is kept.
    """
    from scipy import sparse

    metric = np.concatenate([(side / side.max()) ** 2 for side in system.split(units)])
    for pull in (1e-4 * metric, 1e-6 * metric):
        matrix = system.matrix + sparse.diags_array(pull, format="csr")
        pulled = System(matrix, system.offset - pull * start, system.domains)
        with suppress(RuntimeError, NoSaddlePointError):
            u = _solve(pulled, name)
            sizes = pulled.sizes(u)
            u = exact(system, newton_step(system, pulled.descend(u, sizes), sizes), name)
            if np.allclose(u, solution, rtol=1e-7, atol=1e-7):
                break
            sides = map(system.split, (u * units, solution * units, start * units))
            solution = np.concatenate(list(map(_closer, *sides))) / units
    return solution


def _closer(new: Array, old: Array, start: Array) -> Array:
    """Any x of a saddle point goes with any y of one, so each player chooses alone."""
    return new if np.linalg.norm(new - start) < (1 - 1e-9) * np.linalg.norm(old - start) else old


def _least_squares(system: System, u: Array, name: str) -> Array:
    """Without constraints, the shortest step that makes V vanish leads to the nearest solution."""
    if is_sparse(system.matrix):
        from scipy.sparse import linalg

        step, stop, *_ = linalg.lsmr(system.matrix, system.operator(u), 0, 1e-15, 1e-15, 0, 2000)
        u, stalled = u - step, stop >= 6
    else:
        u, stalled = u - np.linalg.lstsq(system.matrix, system.operator(u), rcond=1e-13)[0], False
    if not stalled and system.error(u, system.sizes(u)) > TOLERANCE:
        x_error, y_error = (abs(part).max() for part in system.split(system.operator(u)))
        raise NoSaddlePointError.of(name, "x" if x_error > y_error else "y")
    if is_exact(system, u):
        return u
    _check_size(system, name)
    return exact(system, u, name)


def _check_size(system: System, name: str) -> None:
    if not is_sparse(system.matrix):
        return
    factor = narrowed(abs(system.matrix))[2][-1]
    fits_in_memory(
        f"solving {name}, for solve() or a restricted gap (metrics='residual' needs neither),",
        4 * factor,
    )
