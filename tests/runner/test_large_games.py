"""Checkpoints reuse the gradients of a large game's match, and must lose nothing by it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pettingzoo.utils import BaseParallelWrapper
from saddlegym.envs import Bounds, GaussianNoise, MatrixGame, QuadraticGame, SaddleEnv
from saddlegym.learners import OGDA, PSOGDA
from saddlegym.scenarios import run
from support import Play, uniform_game

STEPS = [1, 2, 100, 256, 257, 300]


@pytest.mark.parametrize("offset", [0, 1e8])
def test_a_matrix_games_columns_are_exact_to_rounding(offset):
    shifted = uniform_game(0, 70, 90).payoff + offset
    payoff = shifted - offset  # No column depends on the offset.
    env = SaddleEnv(MatrixGame(shifted), GaussianNoise(0.1), max_cycles=300)
    table = run(env, PSOGDA(), seeds=[3, 4], checkpoints=STEPS).table.query("seed == 4")
    play = Play(env, PSOGDA(), seed=4)

    def gap(point):
        return (payoff @ point[70:]).max() - (point[:70] @ payoff).min()

    rounding = 1e-14 * (1 + offset)
    for row in table.itertuples():
        played = np.array(play.played[: row.step])
        expected = [gap(u) for u in (played[-1], play.iterates[row.step - 1], played.mean(axis=0))]
        assert [row.gap, row.iterate_gap, row.average_gap] == pytest.approx(expected, abs=rounding)
        x, y = np.hsplit(played, [70])
        won = np.sum(x @ payoff * y)
        regrets = (payoff @ y.sum(axis=0)).max() - won, won - (x.sum(axis=0) @ payoff).min()
        assert (row.primal_regret, row.dual_regret) == pytest.approx(
            regrets, abs=row.step * rounding
        )


def test_a_quadratic_games_regrets_count_each_players_own_terms():
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(60, 80)), random.normal(size=60), random.normal(size=80)
    domains = {"x_domain": Bounds(-np.ones(60), 1), "y_domain": Bounds(-np.ones(80), 1)}
    game = QuadraticGame(a, P=2.0, Q=3.0, b=b, c=c, **domains)
    env = SaddleEnv(game, GaussianNoise(1), max_cycles=300)
    played = np.array(Play(env, PSOGDA()).played)

    def regret(points, slopes, curvature):
        best = np.clip(-slopes.mean(axis=0) / curvature, -1, 1)
        return np.sum(curvature / 2 * (points**2 - best**2) + slopes * (points - best))

    for row in run(env, PSOGDA(), seeds=1, checkpoints=STEPS).table.itertuples():
        x, y = np.hsplit(played[: row.step], [60])
        assert row.primal_regret == pytest.approx(regret(x, y @ a.T + b, 2), abs=1e-9)
        assert row.dual_regret == pytest.approx(regret(y, c - x @ a, 3), abs=1e-9)
        assert row.average_gap == pytest.approx(game.gap(x.mean(0), y.mean(0)), abs=1e-11)


def test_a_seeds_rows_do_not_depend_on_the_threads_or_on_the_other_seeds():
    env = SaddleEnv(uniform_game(0, 330, 410), GaussianNoise(0.1), max_cycles=30)
    with ThreadPoolExecutor(1) as executor:
        among = run(env, PSOGDA(), seeds=5, executor=executor).table[:30]
    pd.testing.assert_frame_equal(run(env, PSOGDA(), seeds=1).table, among, check_exact=True)


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_wrapper_that_drops_steps_is_scored_on_what_was_played(repeats):
    class EveryOther(BaseParallelWrapper):
        answer = None

        def step(self, actions):
            held, self.answer = self.answer, None
            for k in range(0 if held else repeats):
                shifted = {agent: np.roll(point, k) for agent, point in actions.items()}
                self.answer = super().step(shifted)
            return held or self.answer

    game = uniform_game(0, 70, 90)
    env = EveryOther(SaddleEnv(game, GaussianNoise(0.1), max_cycles=10))
    result = run(env, {"A": OGDA()}, seeds=1, checkpoints=range(1, 11), keep_points=True)
    (x,), (y,) = result.points["A"]
    assert np.allclose(result.table.gap, list(map(game.gap, x, y)), rtol=0, atol=1e-14)


def test_long_sums_keep_their_digits():
    env = SaddleEnv(MatrixGame([[2, -1], [-1, 1]]), max_cycles=4_000_000)
    (row,) = run(env, ([0.4, 0.6], [0.4, 0.6]), seeds=1, checkpoints=1).table.itertuples()
    assert row.average_gap < 1e-12
    assert abs(row.primal_regret) < 1e-12 * row.step
