"""`CustomGame(..., jit=True)` through `run`, against the same loop hand-tuned in JAX.

Both play noisy PS-OGDA with constant rates, from the same two functions. The JAX loop is that of
`jax_baseline.py`: float64, one jit over scan, seeds batched, noise drawn in blocks, no metrics.
Arguments pick the games whose names contain them.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax_baseline import NOISE, PERTURBATION, STEP, projections
from saddlegym.envs import Bounds, CustomGame, GaussianNoise, Reals, SaddleEnv, Simplex
from saddlegym.learners import PSOGDA
from saddlegym.scenarios import run
from timing import best_seconds, duration, heading, row

CASES = [(1, 200_000), (64, 10_000)]  # (seeds, steps)


def regularised(xp: Any, n: int) -> tuple[Any, Any]:
    A = np.random.default_rng(0).uniform(-1, 1, (n, n))
    return lambda x, y: A @ y + 0.1 * x, lambda x, y: x @ A - 0.1 * y


def cosh(xp: Any, n: int) -> tuple[Any, Any]:
    return lambda x, y: xp.sinh(x - 0.5) + y, lambda x, y: x - y


def softplus(xp: Any, n: int) -> tuple[Any, Any]:
    A = np.random.default_rng(0).uniform(-1, 1, (n, n))
    return lambda x, y: 1 / (1 + xp.exp(-x)) + A @ y, lambda x, y: A.T @ x - y


def norm(xp: Any, n: int) -> tuple[Any, Any]:
    def dF_dx(x, y):
        return (x - 1) / xp.sqrt(1 + xp.linalg.norm(x - 1) ** 2) + y

    return dF_dx, lambda x, y: x - xp.maximum(y, 0)


def inverse(xp: Any, n: int) -> tuple[Any, Any]:
    M = np.eye(n) + 0.2
    return lambda x, y: xp.linalg.solve(M, x) + y, lambda x, y: x - y


def box(n: int) -> Bounds:
    return Bounds(-np.ones(n), np.ones(n))


# For each kind of domain, the projections that JAX may choose from at a size.
PROJECTIONS = {
    Simplex: projections,
    box: lambda n: [lambda v: jnp.clip(v, -1, 1)],
    Reals: lambda n: [lambda v: v],
}
GAMES = {
    "regularised matrix, 3×3": (regularised, Simplex, 3),
    "regularised matrix, 10×10": (regularised, Simplex, 10),
    "regularised matrix, 50×50": (regularised, Simplex, 50),
    "cosh in a box, 2×2": (cosh, box, 2),
    "softplus, 5×5": (softplus, Reals, 5),
    "smoothed norm, 4×4": (norm, box, 4),
    "`np.linalg.solve`, 3×3": (inverse, box, 3),
}


def in_jax(functions: Any, project: Any, n: int, seeds: int, steps: int) -> Callable[[], object]:
    dF_dx, dF_dy, project = map(jax.vmap, (*functions, project))
    largest = max(1, min(steps, 200_000 // (seeds * 2 * n)))
    block = next(size for size in range(largest, 0, -1) if steps % size == 0)

    def one_step(state, noise):
        x, y, wx, wy = state
        px, py = project(x - STEP * wx), project(y - STEP * wy)
        wx = dF_dx(px, py) + noise[:, :n] + PERTURBATION * px
        wy = -dF_dy(px, py) + noise[:, n:] + PERTURBATION * py
        return (project(x - STEP * wx), project(y - STEP * wy), wx, wy), None

    def one_block(state, key):
        return jax.lax.scan(one_step, state, NOISE * jax.random.normal(key, (block, seeds, 2 * n)))

    @jax.jit
    def play(key):
        u = project(jnp.zeros((seeds, n)))
        return jax.lax.scan(one_block, (u, u, 0 * u, 0 * u), jax.random.split(key, steps // block))

    return lambda: jax.block_until_ready(play(jax.random.key(0)))


def compare(name: str) -> None:
    functions, domain, n = GAMES[name]
    (dF_dx, dF_dy), began = functions(np, n), time.perf_counter()
    game = CustomGame(dF_dx=dF_dx, dF_dy=dF_dy, x_domain=domain(n), y_domain=domain(n), jit=True)
    cells = [name, duration(time.perf_counter() - began)]
    learner = PSOGDA(step_size=STEP, perturbation=PERTURBATION)
    for seeds, steps in CASES:
        steps //= 5 if n > 10 else 1
        env = SaddleEnv(game, GaussianNoise(NOISE), max_cycles=steps)
        play = partial(run, env, learner, seeds=seeds, checkpoints=1, progress=False)
        loops = [
            in_jax(functions(jnp, n), each, n, seeds, steps) for each in PROJECTIONS[domain](n)
        ]
        ours, theirs = best_seconds(play, 0.2), min(best_seconds(loop, 0.2) for loop in loops)
        cells += [duration(each / (seeds * steps)) for each in (theirs, ours)]
        cells.append(f"{theirs / ours:.1f}")
    row(cells)


if __name__ == "__main__":
    heading("game", "to build", "JAX, 1 seed", "`run`", "ratio", "JAX, 64 seeds", "`run`", "ratio")
    for name in GAMES:
        if any(word in name for word in sys.argv[1:] or [""]):
            compare(name)
