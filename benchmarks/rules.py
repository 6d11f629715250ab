"""A user's own rule under `@jit`, against the same rule in a hand-tuned JAX loop.

The JAX loop is that of `jax_baseline`: float64, one jit over scan, seeds batched, random numbers
drawn in blocks, no metrics, and the fastest of its projections.
"""

import math
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax_baseline import NOISE, block_length, project_by_pivoting, projections
from own_rules import Adam, Anchored, Restarted, Sampling
from saddlegym.envs import GaussianNoise, MatrixGame, SaddleEnv
from saddlegym.learners import jit
from saddlegym.scenarios import run
from timing import best_seconds, duration, heading, row

# (actions for each player, seeds, steps)
CASES = [(3, 1, 200_000), (3, 64, 20_000), (50, 1, 40_000), (50, 64, 2_000), (700, 8, 300)]


# Each rule in JAX is its first state from the start, and its update. The first part is played.
def anchored(project, state, g, t, uniform):
    point, u, anchor = state
    w = g + 0.05 * (point - anchor)
    u = project(u - 0.01 * w)
    return project(u - 0.01 * w), u, jnp.where(t % 1000 == 0, u, anchor)


def adam(project, state, g, t, uniform):
    u, first, second, last = state
    first, second = 0.5 * first + 0.5 * g, 0.99 * second + 0.01 * g**2
    d = first / (1 - 0.5**t) / (jnp.sqrt(second / (1 - 0.99**t)) + 0.1)
    return project(u - 0.001 * (2 * d - last)), first, second, d


def restarted(project, state, g, t, uniform):
    u, velocity, squares = state
    squares += (g * g).sum(1, keepdims=True)
    uphill = (g * velocity).sum(1, keepdims=True) > 0
    velocity = jnp.where(uphill, 0, 0.5 * velocity) - 0.1 * g / jnp.sqrt(squares)
    return project(u + velocity), velocity, squares


def sampling(project, state, g, t, uniform):
    _, logits, x = state
    action = (x.cumsum(1) <= uniform[:, None]).sum(1, keepdims=True)
    chosen = jnp.arange(x.shape[1]) == action
    logits = 0.999 * logits - 0.1 / jnp.sqrt(t) * jnp.where(chosen, g / (x + 0.1), 0)
    logits -= logits.max(1, keepdims=True)
    weights = jnp.exp(logits)
    x = weights / weights.sum(1, keepdims=True)
    return x, logits, x


RULES = {
    Anchored: (lambda x: (x, x, x), anchored),
    Adam: (lambda x: (x, 0 * x, 0 * x, 0 * x), adam),
    Restarted: (lambda x: (x, 0 * x, 1 + 0 * x[:, :1]), restarted),
    Sampling: (lambda x: (x, 0 * x, x), sampling),
}


def in_jax(kind, payoff, seeds, steps, projection, noise=NOISE):
    (begin, update), a, n = RULES[kind], jnp.asarray(payoff), len(payoff)
    update, block = partial(update, projection), block_length(steps, 2 * seeds * n)

    def one_step(state, draws):
        (primal, dual, t), (normal, uniform) = state, draws
        gx, gy = normal[0] - dual[0] @ a.T, normal[1] + primal[0] @ a
        return (update(primal, gx, t, uniform[0]), update(dual, gy, t, uniform[1]), t + 1), None

    def one_block(state, key):
        first, second = jax.random.split(key)
        normal = noise * jax.random.normal(first, (block, 2, seeds, n))
        uniform = jax.random.uniform(second, (block, 2, seeds))
        return jax.lax.scan(one_step, state, (normal, uniform))

    @jax.jit
    def play(key):
        start = begin(jnp.full((seeds, n), 1 / n))
        return jax.lax.scan(one_block, (start, start, 1), jax.random.split(key, steps // block))[0]

    return lambda: play(jax.random.key(0))[0][0].block_until_ready()


def game(size):
    return MatrixGame(np.random.default_rng(0).uniform(-1, 1, (size, size)))


def against_jax():
    heading("rule", *(f"{size}×{size}, {seeds}" for size, seeds, _ in CASES))
    for kind in RULES:
        cells = []
        for size, seeds, steps in CASES:
            env = SaddleEnv(game(size), GaussianNoise(NOISE), max_cycles=steps)
            loops = [in_jax(kind, env.game.payoff, seeds, steps, p) for p in projections(size)]
            theirs = min(best_seconds(loop, budget=0) for loop in loops)
            play = partial(run, env, jit(kind)(), seeds=seeds, progress=False)
            ours = best_seconds(play, budget=0.3)
            cells.append(f"{theirs / ours:.1f} ({duration(ours / (seeds * steps))})")
        row([kind.__name__, *cells])


def agreement_and_compiling():
    heading("rule", "from the undecorated class", "from the JAX loop", "compiling")
    code = (
        "import sys, time, own_rules; from saddlegym import envs, learners;"
        "env = envs.make_env('rps'); env.reset(seed=0); briefing = env.briefing('primal_0');"
        "[each().reset(briefing) for each in (learners.GDA, learners.Exp3)];"
        "began = time.perf_counter();"
        "learners.jit(getattr(own_rules, sys.argv[1]))().reset(briefing);"
        "print(time.perf_counter() - began)"
    )
    with tempfile.TemporaryDirectory() as cache:
        options = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "cwd": Path(__file__).parent}
        for kind in RULES:
            env = SaddleEnv(game(50), GaussianNoise(NOISE), max_cycles=2000)
            result = run(env, {"jit": jit(kind)(), "plain": kind()}, seeds=2, progress=False)
            error = np.abs(np.subtract(*result.strategies.values())).max()
            # The two draw different numbers, so they are compared without noise.
            exact = SaddleEnv(env.game, max_cycles=51)
            played = run(exact, {"": jit(kind)()}, seeds=1, checkpoints=1, keep_points=True).points
            theirs = in_jax(kind, env.game.payoff, 1, 50, project_by_pivoting, noise=0)()
            apart = math.nan if kind is Sampling else np.abs(played[""][0] - theirs).max()
            command = [sys.executable, "-c", code, kind.__name__]
            seconds = float(subprocess.run(command, capture_output=True, **options).stdout)
            row(
                [
                    kind.__name__,
                    f"{error:.0e}",
                    f"{apart:.0e}".replace("nan", "–"),
                    duration(seconds),
                ]
            )


if __name__ == "__main__":
    agreement_and_compiling()
    against_jax()
