"""One setting through each interface, ours beside plain NumPy.

Each function returns two times in seconds, ours and the plain one, for the same work.
"""

import copy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from plain import games, learners, solvers, trees
from saddlegym import envs, scenarios
from saddlegym.envs import AGENTS, SaddleEnv, SaddleVectorEnv, SingleAgentEnv
from saddlegym.envs.games.game import RandomStart
from saddlegym.learners import PSOGDA
from timing import best_seconds

Times = tuple[float, float]
BUDGET = 0.04  # Seconds for which a job is repeated.
PLAIN_RUN = 0.25  # A run has as many steps as plain NumPy plays in this time, and at least 100.
NOISE = envs.GaussianNoise(0.1)


class Setting(NamedTuple):
    """`learner` may be a pair. `metrics` are by default those that the plain step has too."""

    game: Any
    feedback: Any = NOISE
    learner: Any = PSOGDA()
    metrics: Any = None

    @property
    def options(self) -> dict[str, Any]:
        bilinear = isinstance(self.game, envs.MatrixGame | envs.TreeGame)
        usual = self.game.metrics if bilinear else ["residual"]
        return {"max_cycles": 10**9, "metrics": self.metrics or usual}

    def plain_step(self) -> Any:
        return games.stepper(self.game, self.feedback, self.options["metrics"])

    def plain_answer(self) -> Any:
        return games.feedback(self.game, self.feedback, np.random.default_rng(0))


def _pair(learner: Any) -> tuple[Any, Any]:
    return learner if isinstance(learner, tuple) else (learner, learner)


def _per_call(*jobs: Callable[[], object]) -> Times:
    def seconds(job: Callable[[], object]) -> float:
        calls = max(1, int(BUDGET / 5 / best_seconds(job, 0)))
        return best_seconds(lambda: [None for _ in range(calls) if job() is ...], BUDGET) / calls

    ours, plain = map(seconds, jobs)
    return ours, plain


def _plain_play(
    setting: Setting, steps: int, seeds: int, answer: Any, measure: Any = None
) -> Callable[[], list[Any]]:
    """A function that plays, and lists what `measure` makes of the points at 40 checkpoints."""
    env = SaddleEnv(setting.game, setting.feedback, max_cycles=steps, metrics=())
    env.reset(seed=0)
    seats = [*zip(_pair(setting.learner), map(env.briefing, AGENTS), strict=True)]
    tables = [learners.rate_table(*seat) for seat in seats]
    checkpoints = {*range(steps - 1, 0, -(steps // 40))} if measure else ()

    def start(briefing: Any) -> np.ndarray:
        if isinstance(setting.game.start, RandomStart):
            flat = np.ones(briefing.domain.n)
            return np.random.default_rng(0).dirichlet(flat, (seeds,)[seeds == 1 :])
        return np.tile(briefing.start, (seeds, 1)[seeds == 1 :])

    def play() -> list[Any]:
        primal, dual = (
            learners.player(*seat, table, start(seat[1]))
            for seat, table in zip(seats, tables, strict=True)
        )
        x, y, measured = next(primal), next(dual), []
        for step in range(steps):
            gx, gy, value, *_ = answer(x, y)
            if step in checkpoints:
                measured.append(measure(x, y))
            x, y = primal.send((gx, -value)), dual.send((gy, value))
        return measured

    return play


def _steps_within(seconds: float, setting: Setting, seeds: int, answer: Any) -> int:
    return max(20, int(seconds / best_seconds(_plain_play(setting, 4, seeds, answer), 0) * 4))


def _points(setting: Setting, copies: int = 0) -> list[list[np.ndarray]]:
    """Three pairs of points near the start, or of matrices, for timed calls to take in turn."""
    random, game = np.random.default_rng(0), setting.game
    return [
        [
            domain.project(u + random.normal(0, 0.3 / domain.n, (copies, domain.n)[copies == 0 :]))
            for domain, u in zip(game.domains, game.start, strict=True)
        ]
        for _ in range(3)
    ]


def step(setting: Setting, copies: int = 0) -> Times:
    kind, batch = (SaddleVectorEnv, {"num_envs": copies}) if copies else (SaddleEnv, {})
    env, plain = (
        kind(setting.game, setting.feedback, **setting.options, **batch),
        setting.plain_step(),
    )
    env.reset(seed=0)
    points = _points(setting, copies)
    ours, theirs = cycle(dict(zip(AGENTS, pair, strict=True)) for pair in points), cycle(points)
    return _per_call(lambda: env.step(next(ours)), lambda: plain(*next(theirs)))


def single_agent(setting: Setting) -> Times:
    (x, y), plain = setting.game.start, setting.plain_step()
    env = SingleAgentEnv(setting.game, setting.feedback, **setting.options)
    env.reset(seed=0)
    actions = cycle((u - x).astype(np.float32) for u, _ in _points(setting))
    return _per_call(
        lambda: env.step(next(actions)), lambda: plain(x + 0.5 * next(actions), y)[0].astype("f")
    )


def by_hand(env: SaddleEnv, learner: Any) -> None:
    """One episode of the hand-written loop."""
    env.reset(seed=0)
    players = dict(zip(env.agents, map(copy.copy, _pair(learner)), strict=True))
    for agent, player in players.items():
        player.reset(env.briefing(agent))
    while env.agents:
        actions = {agent: player.act() for agent, player in players.items()}
        observations, rewards, _, _, _ = env.step(actions)
        for agent, player in players.items():
            player.observe(observations[agent], rewards[agent])


def loop(setting: Setting) -> Times:
    steps = _steps_within(2 * BUDGET, setting, 1, answer := setting.plain_step())
    env = SaddleEnv(setting.game, setting.feedback, **setting.options | {"max_cycles": steps})
    ours = best_seconds(partial(by_hand, env, setting.learner), BUDGET)
    return ours / steps, _once(_plain_play(setting, steps, 1, answer)) / steps


def compiled(setting: Setting, seeds: int, metric: Any = None) -> Times:
    """`run`, scored at the last step. Both sides call any `metric` 40 times for each seed."""

    def measure(x: np.ndarray, y: np.ndarray) -> list[float]:
        return list(map(metric, np.atleast_2d(x), np.atleast_2d(y)))

    steps = max(100, _steps_within(PLAIN_RUN, setting, seeds, answer := setting.plain_answer()))
    env = SaddleEnv(setting.game, setting.feedback, max_cycles=steps, metrics=["residual"])
    options = {"metrics": {"own": metric}} if metric else {"checkpoints": 1}
    plain = _plain_play(setting, steps, seeds, answer, metric and measure)
    return _run_beside(plain, env, setting.learner, steps, seeds, **options)


def game_for_each_seed(setting: Setting, seeds: int) -> Times:
    """Both sides draw the random matrices, and find the norm of each."""
    rows, columns = setting.game.A.shape

    def answer() -> Any:
        matrices = (random := np.random.default_rng(0)).uniform(-1, 1, (seeds, rows, columns))
        np.linalg.norm(matrices, 2, axis=(1, 2))
        return games.stacked(matrices, NOISE.std, random)

    def env(seed: int) -> SaddleEnv:
        game = envs.make_game("random-matrix", rows=rows, columns=columns, seed=seed)
        return SaddleEnv(game, NOISE, max_cycles=steps, metrics=["residual"])

    def plain() -> None:
        _plain_play(setting, steps, seeds, answer())()

    steps = max(100, _steps_within(PLAIN_RUN, setting, seeds, answer()))
    return _run_beside(plain, env, setting.learner, steps, seeds, checkpoints=1)


def _run_beside(plain: Any, env: Any, learner: Any, steps: int, seeds: int, **more: Any) -> Times:
    ours = partial(scenarios.run, env, learner, seeds=seeds, progress=False, **more)
    return best_seconds(ours, BUDGET) / (steps * seeds), _once(plain) / (steps * seeds)


def sweep(setting: Setting, seeds: int = 8) -> Times:
    """Five noise levels into a folder. The plain table has the gap alone, at 40 checkpoints."""
    game, levels, gap = setting.game, [0.1, 0.2, 0.3, 0.4, 0.5], solvers.gap(setting.game)
    steps = max(100, _steps_within(PLAIN_RUN / len(levels), setting, seeds, setting.plain_answer()))
    cells = [setting._replace(feedback=envs.GaussianNoise(std)) for std in levels]
    plays = [
        _plain_play(cell, steps, seeds, cell.plain_answer(), lambda x, y: [*map(gap, x, y)])
        for cell in cells
    ]
    noise = {"type": "GaussianNoise", "std": {"grid": levels}}
    scenario = {"game": game, "feedback": noise, "learners": {"learner": setting.learner}}

    def ours() -> None:
        with tempfile.TemporaryDirectory() as folder:
            scenarios.sweep(folder=folder, steps=steps, seeds=seeds, progress=False, **scenario)

    def plain() -> None:
        with tempfile.TemporaryDirectory() as folder:
            pd.concat(pd.DataFrame(play()) for play in plays).to_csv(Path(folder, "table.csv"))

    return best_seconds(ours, BUDGET), _once(plain)


def hand(setting: Setting) -> Times:
    """One hand of random play through `TreeEnv`."""
    env, random = envs.TreeEnv(setting.game), np.random.default_rng(0)

    def ours() -> None:
        env.reset()
        for _ in env.agent_iter():
            observation, _, ended, _, _ = env.last()
            env.step(None if ended else trees.random_action(observation["action_mask"], random))

    return _per_call(ours, trees.hands(setting.game, random))


def gap(setting: Setting) -> Times:
    points, plain = _points(setting), solvers.gap(setting.game)
    ours, theirs = cycle(points), cycle(points)
    return _per_call(lambda: setting.game.gap(*next(ours)), lambda: plain(*next(theirs)))


def solve(build: Callable[[], Any]) -> Times:
    """A game is solved only once, so each try needs a new one."""
    tries = [(_once(build().solve), _once(lambda g=build(): solvers.solve(g))) for _ in range(2)]  # noqa: B008
    ours, plain = np.min(tries, axis=0)
    return ours, plain


def command_line(rows: int, columns: int, steps: int) -> Times:
    """From a payoff file to a plot, in a new process."""
    script = f"""
import numpy as np
from matplotlib.figure import Figure
a, random, gaps = np.loadtxt("payoffs.csv", delimiter=","), np.random.default_rng(0), []
def project(v):
    shifts = (np.sort(v)[:, ::-1].cumsum(1) - 1) / np.arange(1, v.shape[1] + 1)
    return np.maximum(v - shifts.max(1, keepdims=True), 0)
x, y = p, q = [project(np.zeros((8, n))) for n in a.shape]
for t in range({steps}):
    gx, gy = -q @ a.T, p @ a
    gaps += [(-gx.min(1) - gy.min(1)).mean()] if t % 50 == 0 else []
    wx, wy = (g + random.normal(0, 0.1, g.shape) + 0.05 * u for g, u in ((gx, p), (gy, q)))
    x, y = project(x - 0.01 * wx), project(y - 0.01 * wy)
    p, q = project(x - 0.01 * wx), project(y - 0.01 * wy)
figure = Figure()
figure.subplots().loglog(gaps)
figure.savefig("plot.png")
"""
    ours = [
        Path(sys.executable).with_name("saddlegym"),
        "run",
        "payoffs.csv",
        "--learner",
        "ps-ogda",
    ]
    with tempfile.TemporaryDirectory() as folder:
        payoff = np.random.default_rng(0).uniform(-1, 1, (rows, columns))
        np.savetxt(Path(folder, "payoffs.csv"), payoff, "%.6f", ",")

        def seconds(*command: Any) -> float:
            options = {"cwd": folder, "check": True, "capture_output": True}
            return best_seconds(lambda: subprocess.run(command, **options), 0)

        counts = "--steps", str(steps), "--seeds", "8"
        return seconds(*ours, *counts), seconds(sys.executable, "-c", script)


def _once(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began
