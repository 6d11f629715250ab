from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saddlegym.envs import (
    AGENTS,
    Ball,
    Bounds,
    CappedSimplex,
    Exact,
    GaussianNoise,
    L1Ball,
    MatrixGame,
    Minibatch,
    MultiplicativeNoise,
    QuadraticGame,
    SaddleEnv,
    SampledActions,
    StudentTNoise,
    make_game,
)
from saddlegym.learners import OGDA, PSOGDA, TrailingAnchor
from saddlegym.scenarios import run
from support import BIASED_RPS, Play, project_by_sorting, uniform_game


def transcription(briefing, gradients, points, project):
    """The docstring's rule for one seat. Yields the next u, and whether G is at its ceiling."""
    L, n, kappa = briefing.lipschitz, len(briefing.start), briefing.kappa
    z, anchors, drifts = briefing.start, np.array([briefing.start] * 3), np.zeros((4, n))
    weights = np.array([2, 1, 0.75]) / (1 + 4 * np.pi * briefing.curvature / L)
    t, m, N, last = 20, 0, 0, 0
    for g, u in zip(gradients, points, strict=True):
        r = briefing.domain.tangent(g) / L + 0.4 * (z - u)
        w, last = 2 * r - last, r
        m, N = m + 0.7 * (r - m) / t, N + 1.6 * (r @ r / n**0.5 - N) / t
        s = t * (m @ m) / N
        G = min(1 + 0.75 * s, t / (15 * kappa))
        z, lag = z - 3 * G * w / t, anchors[1] - anchors[0]
        for v in drifts:
            guide = v if np.linalg.norm(v) > 1e-12 * (lag @ lag) else lag
            if guide.any():
                v += 1.6 * (lag @ guide / np.linalg.norm(guide) * lag - v) / t
                along = np.outer(v, v) / (v @ v)
                step = 0.6 * G**0.75 * (t * np.linalg.norm(v) / N) ** 0.55 / t
                lag, z = lag - along @ lag, z - min(step, 1 / kappa) * along @ w
        moves = np.array([[1], [3], [8 * G ** (1 / 3)]]) * (u - anchors) / t
        anchors, z = anchors + moves, z - weights @ moves
        yield project(z), 1 + 0.75 * s > G
        t += 1 / (1 + s / 4) ** 0.5


def played(game, feedback, steps=300, learner=None):
    env = SaddleEnv(game, feedback, max_cycles=steps, metrics=[])
    return np.array(Play(env, learner or TrailingAnchor()).played)


def late_gap(game, feedback, steps, learner=None):
    """The mean gap over the second half."""
    env = SaddleEnv(game, feedback, max_cycles=steps, metrics=["gap"])
    checkpoints = range(steps // 2, steps + 1, steps // 20)
    result = run(env, learner or TrailingAnchor(), seeds=4, checkpoints=checkpoints, regret=False)
    return result.table.gap.mean(skipna=False)


@pytest.mark.parametrize(
    ("game", "feedback", "project"),
    [
        (uniform_game(0, 4, 6), GaussianNoise(0.3), project_by_sorting),
        (uniform_game(0, 4, 6), SampledActions(), project_by_sorting),
        (make_game("shifted-bilinear"), MultiplicativeNoise(1, std=2), np.array),
        (make_game("worst-group"), Minibatch(2), None),
    ],
)
def test_it_follows_its_formula(game, feedback, project):
    env = SaddleEnv(game, feedback, max_cycles=600, metrics=[])
    play, n = Play(env, TrailingAnchor()), game.x_domain.n
    for agent, own in zip(AGENTS, (slice(n), slice(n, None)), strict=True):
        briefing, gradients = env.briefing(agent), np.array(play.gradients)[:, own]
        points = np.array(play.played)[:, own]
        steps = transcription(briefing, gradients, points, project or briefing.domain.project)
        expected, capped = zip(*steps, strict=True)
        assert any(capped) and not all(capped)
        np.testing.assert_allclose(points[1:], expected[:-1], rtol=0, atol=1e-10)
        np.testing.assert_allclose(np.array(play.iterates)[:, own], expected, rtol=0, atol=1e-10)


def test_with_exact_feedback_it_is_ogda():
    game = uniform_game(1, 5, 3)
    expected = played(game, Exact(), learner=OGDA(0.4 / game.lipschitz))
    np.testing.assert_allclose(played(game, Exact()), expected, rtol=0, atol=1e-14)


def test_each_copy_of_a_batch_plays_as_it_would_alone():
    env = SaddleEnv(uniform_game(2, 3, 5), GaussianNoise(0.2), max_cycles=200)
    batch = np.hstack(run(env, {"ours": TrailingAnchor()}, seeds=3).strategies["ours"])
    alone = [Play(env, TrailingAnchor(), seed).iterates[-1] for seed in range(3)]
    np.testing.assert_allclose(batch, alone, atol=1e-10)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(seed=st.integers(0, 99), exponent=st.integers(-30, 30), sampled=st.booleans())
def test_the_units_and_the_zero_of_the_payoffs_do_not_matter(seed, exponent, sampled):
    payoff, scale = np.random.default_rng(seed).uniform(-1, 1, (4, 5)), 10.0**exponent

    def feedback(unit):
        return SampledActions() if sampled else GaussianNoise(0.1 * unit)

    moved = played(MatrixGame(scale * (payoff + 500)), feedback(scale))
    np.testing.assert_allclose(moved, played(MatrixGame(payoff), feedback(1)), atol=1e-8)


def test_the_units_and_the_origin_of_the_points_do_not_matter():
    A, shift, zoom = np.array([[1.0, 2], [-1, 0.5]]), np.array([30.0, -7]), 1000
    plain = QuadraticGame(A, start=([1, 1], [1, 1]))
    moved = QuadraticGame(A, b=-A @ shift, c=A.T @ shift, start=(shift + zoom, shift + zoom))
    expected = zoom * played(plain, GaussianNoise(0.1)) + np.tile(shift, 2)
    np.testing.assert_allclose(played(moved, GaussianNoise(0.1 * zoom)), expected, atol=1e-8)


def test_it_ignores_the_horizon():
    game, noise = MatrixGame(BIASED_RPS), GaussianNoise(0.1)
    np.testing.assert_array_equal(played(game, noise, 50), played(game, noise, 300)[:50])


@pytest.mark.parametrize(
    ("table", "index", "knobs", "least", "most"),
    [
        ("FITTED", 0, (0, 2, 0, 0), 1 / 1.5, 1.5),
        ("FITTED", 1, (-1.5, 0, 0.5, 0), 1 / 1.5, 1.5),
        ("FITTED", 14, (0, 2, 0, 2), 1 / 1.5, 1.5),
    ],
)
def test_its_standing_against_tuned_rain(table, index, knobs, least, most, monkeypatch):
    """Tuned RAIN's score divided by ours, at the settings that the benchmark finds."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import contest

    env = contest.environment(*getattr(contest, table)[index])
    theirs, ours = contest.rival("RAIN", env, knobs), TrailingAnchor()
    assert least < contest.score(env, theirs) / contest.score(env, ours) < most


@pytest.mark.parametrize(
    "domain", [Ball(4, 1), L1Ball(4, 1), Bounds([-1] * 4, [0.5] * 4), CappedSimplex(4, 0.4)]
)
def test_the_gap_keeps_falling_on_every_domain(domain):
    A, b, c = np.split(np.random.default_rng(3).normal(size=(6, 4)), [4, 5])
    game = QuadraticGame(A, b=b[0] / 2, c=c[0] / 2, x_domain=domain, y_domain=domain)
    early, late = (late_gap(game, GaussianNoise(0.3), steps) for steps in (400, 40_000))
    assert late < early / 2


@pytest.mark.parametrize(
    ("name", "feedback"),
    [
        ("biased-rps", SampledActions()),
        ("biased-rps", StudentTNoise(0.1, df=3)),
        ("biased-rps", GaussianNoise(1e-6)),
        ("shifted-bilinear", GaussianNoise(1)),
        ("shifted-bilinear", MultiplicativeNoise(3)),
        ("huber", Minibatch(16)),
        ("cvar", GaussianNoise(0.1)),
    ],
)
def test_it_beats_auto_ps_ogda(name, feedback):
    game = make_game(name)
    lead = 1.2 if name == "huber" else 1.5  # In Huber, both of PS-OGDA's seats use their convexity.
    assert late_gap(game, feedback, 10_000) < late_gap(game, feedback, 10_000, PSOGDA()) / lead


@pytest.mark.parametrize("seed", range(3))
def test_its_long_steps_stay_stable_when_the_noise_is_faint(seed):
    payoff = BIASED_RPS + np.random.default_rng(seed).uniform(-0.3, 0.3, (3, 3))
    assert late_gap(MatrixGame(payoff), GaussianNoise(1e-12), 20_000) < 1e-9


@pytest.mark.parametrize("payoff", [[[0, 0], [0, 0]], [[5]], [[1, 2, 3]], [[1, 2], [3, 4]]])
def test_gradients_that_never_vary_do_not_stop_it(payoff):
    assert late_gap(MatrixGame(payoff), SampledActions(), 1000) < 1e-12
