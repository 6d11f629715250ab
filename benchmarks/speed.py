"""The headline ratios: `run` against JAX and BLAS, a step against OpenSpiel, and start-up.

To time `run` on other sizes, give each as rows,columns,seeds,steps.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import jax_baseline
import numpy as np
from interfaces import by_hand
from open_spiel.python import rl_environment
from saddlegym.envs import GaussianNoise, MatrixGame, SaddleEnv, make_env
from saddlegym.learners import PSOGDA
from saddlegym.scenarios import run
from timing import best_seconds, duration, heading, row

ROUNDS = 10_000
# (rows, columns, seeds, steps)
CASES = [
    (3, 3, 1, 200_000),
    (3, 3, 64, 20_000),
    (50, 50, 1, 40_000),
    (50, 50, 64, 2_000),
    (47, 61, 50, 4_000),
    (200, 230, 1, 5_000),
    (200, 230, 64, 500),
    (150, 2000, 3, 1_000),
    (430, 380, 1, 3_000),
    (600, 450, 2, 1_000),
    (500, 570, 8, 500),
    (1000, 1000, 16, 200),
    (900, 1100, 1, 1_000),
    (900, 1100, 20, 200),
    (900, 1100, 256, 200),
    (3000, 2500, 1, 100),
    (3000, 2500, 32, 100),
]


def against_jax_and_blas(cases: list[tuple[int, int, int, int]]) -> None:
    titles = "JAX", "`run`", "JAX over `run`", "`run` over products", "with one checkpoint"
    heading("game", "seeds", "steps", *titles)
    for rows, columns, seeds, steps in cases:
        payoff = np.random.default_rng(0).uniform(-1, 1, (rows, columns))
        env = SaddleEnv(MatrixGame(payoff), GaussianNoise(jax_baseline.NOISE), max_cycles=steps)
        play = partial(run, env, PSOGDA(), seeds=seeds, progress=False)
        theirs, ours = jax_baseline.best_seconds(payoff, seeds, steps), best_seconds(play)
        over_products = ["", ""]
        if payoff.size >= 10**5:
            last_only = best_seconds(partial(play, checkpoints=1))
            bare = steps * bare_products(payoff, seeds)
            over_products = [f"{seconds / bare:.2f}" for seconds in (ours, last_only)]
        each = [duration(seconds / (seeds * steps)) for seconds in (theirs, ours)]
        row(
            [
                f"{rows}×{columns}",
                seeds,
                f"{steps:,}",
                *each,
                f"{theirs / ours:.1f}",
                *over_products,
            ]
        )


def bare_products(a: np.ndarray, seeds: int) -> float:
    """The time of A·y and Aᵀ·x by NumPy's BLAS, with a row or a column for each seed."""
    x, y = (np.ones((seeds, size)) for size in a.shape)
    x_columns, y_columns = x.T.copy(), y.T.copy()
    jobs = (lambda: (y @ a.T, x @ a)), (lambda: (a @ y_columns, a.T @ x_columns))
    return min(best_seconds(job, budget=0.3) for job in jobs)


def against_openspiel() -> None:
    spiel, env = rl_environment.Environment("matrix_rps"), make_env("biased-rps", max_cycles=ROUNDS)

    def spiel_rounds() -> None:
        for _ in range(ROUNDS):
            spiel.reset()
            spiel.step([0, 1])

    def steps() -> None:
        env.reset(seed=0)
        actions = {agent: np.array([0.2, 0.5, 0.3]) for agent in env.agents}
        while env.agents:
            env.step(actions)

    loop = partial(by_hand, env, PSOGDA())
    heading("one round of a 3×3 game", "time", "over OpenSpiel's")
    jobs = {"OpenSpiel": spiel_rounds, "`env.step`": steps, "the loop, with two PS-OGDA": loop}
    times = {name: best_seconds(job) / ROUNDS for name, job in jobs.items()}
    for name, seconds in times.items():
        row([name, duration(seconds), f"{seconds / times['OpenSpiel']:.2f}"])


def start_up() -> None:
    code = (
        "from saddlegym.envs import make_env; from saddlegym.learners import PSOGDA;"
        "from saddlegym.scenarios import run;"
        "print(run(make_env('biased-rps'), PSOGDA()).summary())"
    )
    heading("a new process", "to its first result")
    with tempfile.TemporaryDirectory() as cache:
        for state in "with nothing compiled", "later":
            began, variables = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            command = [sys.executable, "-u", "-c", code]
            with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as process:
                process.stdout.readline()
                row([state, duration(time.perf_counter() - began)])


if __name__ == "__main__":
    if chosen := [tuple(map(int, case.split(","))) for case in sys.argv[1:]]:
        against_jax_and_blas(chosen)
    else:
        start_up()
        against_openspiel()
        against_jax_and_blas(CASES)
