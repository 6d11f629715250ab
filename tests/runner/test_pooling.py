"""A game or a start for each seed."""

import pickle

import numpy as np
import pandas as pd
import pytest
from results.made_up import assert_same
from saddlegym.envs import (
    AGENTS,
    NAMED_GAMES,
    GaussianNoise,
    MatrixGame,
    QuadraticGame,
    SaddleEnv,
    SaddleVectorEnv,
    make_env,
    make_game,
)
from saddlegym.learners import GOMA, OGDA, PSEG
from saddlegym.scenarios import load_result, run
from saddlegym.scenarios.results.figures import feedback_name
from scipy import stats
from support import SMALLER, Play


def starts(game, copies):
    env = SaddleVectorEnv(game, num_envs=copies, metrics=())
    env.reset(seed=0)
    return env.state()


@pytest.mark.parametrize("name", ["random-matrix", "quadratic"])
def test_each_seed_plays_its_own_game(name, tmp_path):
    def env(seed):
        return make_env(name, GaussianNoise(0.1 + seed / 100), max_cycles=50, seed=seed)

    learners, seeds = {"a": PSEG(), "b": (GOMA(), PSEG())}, [7, 0, 3]
    options = {"metrics": "solution_distance", "keep_points": True}
    result = run(env, learners, seeds=seeds, **options)
    for row, seed in enumerate(seeds):
        alone = run(env(seed), learners, seeds=[seed], **options)
        own = result.table[result.table.seed == seed].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone.table, rtol=1e-10)
        assert result.settings["game"][row] == alone.settings["game"]
        assert result.curves("a")[1][row, -1] == pytest.approx(
            Play(env(seed), PSEG(), seed).infos[-1]["gap"]
        )
    assert result.summary()["seeds"].tolist() == [3, 3]
    assert feedback_name(result.settings) == "GaussianNoise, set by the seed"
    assert_same(load_result(result.save(tmp_path)), result)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (lambda seed: make_env("random-matrix", rows=2 + seed), r"size, but seed 0 has \(2, 2\)"),
        (lambda seed: make_env("rps", max_cycles=5 + seed), "max_cycles"),
        (lambda seed: make_env("rps", metrics=["gap"] if seed else None), "columns"),
        (lambda seed: make_game("rps"), "must be a SaddleEnv"),
    ],
)
def test_environments_that_cannot_be_pooled_are_refused(env, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(env, PSEG())


@pytest.mark.parametrize("name", ["rps", "shifted-bilinear", "linear-program"])
def test_a_random_start_is_the_same_in_every_loop(name):
    env, seeds = make_env(name, start="random", max_cycles=40), [5, 0, 1]
    result = run(env, {"A": GOMA()}, seeds=seeds, checkpoints=[1, 40], keep_points=True)
    vector = SaddleVectorEnv(env.game, env.feedback, num_envs=3)
    vector.reset(seed=seeds)
    for row, seed in enumerate(seeds):
        play, points = Play(env, GOMA(), seed), np.concatenate(result.points["A"], axis=-1)[row]
        assert np.allclose(points, [play.played[0], play.played[-1]], 0, 1e-12)
        assert np.allclose(vector.state()[row], play.played[0], 0, 1e-12)
        assert result.curves("A")[1][row, -1] == pytest.approx(play.infos[-1]["gap"])
    before = vector.state()
    vector.reset()
    assert len(np.unique([*before, *vector.state()], axis=0)) == 6
    assert result.settings["game"]["start"] == "random"
    assert np.array_equal(starts(pickle.loads(pickle.dumps(env.game)), 2), before[1:])


@pytest.mark.parametrize("name", NAMED_GAMES)
def test_every_named_game_takes_a_start(name):
    game = make_game(name, start="random", **SMALLER.get(name, {}))
    n, drawn = game.x_domain.n, starts(game, 5)
    for domain, points in zip(game.domains, np.split(drawn, [n], axis=1), strict=True):
        assert np.allclose(domain.project(points), points)
    assert len(np.unique(drawn, axis=0)) == 5
    assert np.linalg.norm(drawn - np.concatenate(game.start), axis=1).max() <= game.start_spread
    fixed = make_game(name, start=(drawn[0, :n], drawn[0, n:]), **SMALLER.get(name, {}))
    assert np.allclose(starts(fixed, 2), drawn[0])


def test_a_random_mixed_strategy_is_uniform():
    drawn = starts(make_game("rps", start="random"), 1000)
    assert all(stats.kstest(column, stats.beta(1, 2).cdf).pvalue > 0.001 for column in drawn.T)
    assert abs(np.corrcoef(drawn[:, 0], drawn[:, 3])[0, 1]) < 0.1


def test_a_random_policy_is_uniform_in_each_information_set():
    game = make_game("kuhn", start="random")
    policies = [game.policies(*np.split(u, [game.x_domain.n]))[0] for u in starts(game, 300)]
    for name in policies[0]:
        assert stats.kstest([policy[name][0] for policy in policies], "uniform").pvalue > 0.001


def test_a_programs_gap_is_measured_in_the_region_that_it_reports():
    game = make_game("linear-program", start="random")
    assert game.gap_region[0].radius == game.quadratic.gap_region[0].radius


def test_random_starts_lie_within_the_gaps_region_and_tell_nothing_of_the_solution():
    def briefed(curvature):  # The gradient at the origin and L stay, while the solution moves.
        game = QuadraticGame(np.diag([1, curvature]), b=[1, 1], start="random")
        (env := SaddleEnv(game)).reset(seed=3)
        return game, env.briefing(AGENTS[1])

    (near, one), (far, other) = briefed(1), briefed(0.01)
    assert one.distance == pytest.approx(other.distance)
    assert np.allclose(one.start, other.start)
    for game in near, far:
        (x_region, y_region), drawn = game.gap_region, starts(game, 200)
        away = np.linalg.norm(drawn - np.append(x_region.center, y_region.center), axis=1)
        assert 2 * away.max() <= x_region.radius
    x, y = np.split(starts(near, 1)[0], 2)
    wanted = near.gap_region[0].radius * (np.linalg.norm(x) + np.linalg.norm(y + 1))
    assert near.gap(x, y) == pytest.approx(wanted)


def test_another_start_gives_the_game_that_would_be_built_with_it():
    game, start = make_game("shifted-bilinear"), ([30.0], [4.0])
    game.gap(*start), game.distance, game.settings
    moved = game.starting_at(start)
    built = QuadraticGame([[1.0]], b=[0.5], c=[1.0], start=start, name=game.name)
    assert (moved.gap(*start), moved.distance) == (built.gap(*start), built.distance)
    assert moved.settings == built.settings != game.settings
    with pytest.raises(ValueError, match='or "random"'):
        make_game("rps", start="xy")


def test_a_learner_is_checked_on_every_game_before_any_is_played():
    class Picky(OGDA):
        def check(self, briefing):
            if briefing.lipschitz > 10:
                raise ValueError("too steep")

        def reset(self, briefing):
            raise AssertionError("it played")

    def env_for(seed):
        return SaddleEnv(MatrixGame([[100**seed, 0], [0, 1]]), max_cycles=5)

    with pytest.raises(ValueError, match="too steep"):
        run(env_for, Picky(), seeds=2)
