import dataclasses
import math
import re

import numpy as np
import pytest
from saddlegym.envs import (
    Exact,
    GaussianNoise,
    MatrixGame,
    MultiplicativeNoise,
    QuadraticGame,
    SaddleEnv,
    make_game,
)
from saddlegym.learners import (
    EG,
    GOMA,
    OGDA,
    PSEG,
    PSOGDA,
    Anytime,
    AnytimeUnconstrained,
    Harmonic,
    Polynomial,
    Power,
)
from saddlegym.scenarios import run
from support import BIASED_RPS, Play, joint_projection, uniform_game

STEPS = 400
GAME = MatrixGame([[3, -1, 2], [-2, 4, 3]], start=([0.9, 0.1], [0.1, 0.2, 0.7]))


def ps_eg(game, gradients, tau, eta, center):
    project, u, plays = joint_projection(game), np.concatenate(game.start), []
    for t in range(len(gradients) // 2):
        half = project(u - eta(t) * (gradients[2 * t] + tau(t) * (u - center)))
        plays += [u, half]
        u = project(u - eta(t) * (gradients[2 * t + 1] + tau(t) * (half - center)))
    return np.array(plays), u


def ps_ogda(game, gradients, tau, eta, center):
    project, u = joint_projection(game), np.concatenate(game.start)
    plays, w = [u], gradients[0] + tau(0) * (u - center)
    for t, gradient in enumerate(gradients[1:]):
        plays.append(project(u - eta(t) * w))
        w = gradient + tau(t) * (plays[-1] - center)
        u = project(u - eta(t) * w)
    return np.array(plays), u


def check(learner, game, tau, eta, center=0.0, steps=STEPS):
    play = Play(SaddleEnv(game, GaussianNoise(0.1), max_cycles=steps), learner)
    transcription = ps_eg if isinstance(learner, PSEG | EG) else ps_ogda
    plays, last = transcription(game, play.gradients, tau, eta, center)
    assert np.abs(plays - play.played).max() < 1e-12
    assert np.abs(last - play.iterates[-1]).max() < 1e-12


def first(condition):
    return next(b for b in range(1, 10**6) if condition(b))


both = pytest.mark.parametrize(("method", "iterations"), [(PSEG, STEPS // 2), (PSOGDA, STEPS)])


@both
def test_polynomial(method, iterations):
    tau = iterations ** (-1 / 4 + 0.02)
    limit = min(1 / (math.sqrt(48) * (GAME.lipschitz + tau)), 1 / (4 * tau))
    b = first(lambda b: b ** (-3 / 4 + 0.06) <= limit)
    check(method(Polynomial(0.02)), GAME, lambda t: tau, lambda t: (t + b) ** (-3 / 4 + 0.06))


@both
def test_harmonic(method, iterations):
    tau = iterations ** (-1 / 4)
    b = math.ceil(9 * max(2 * (GAME.lipschitz + tau) / tau, tau**-2))
    check(method("harmonic"), GAME, lambda t: tau, lambda t: 2 / (tau * (t + b)))


@pytest.mark.parametrize("method", [PSEG, PSOGDA])
def test_anytime(method):
    def curves(b):
        return lambda t: 2 * (t + b) ** (-1 / 5), lambda t: 0.1 * (t + b) ** (-3 / 5)

    def holds(b):
        (tau, eta), t = curves(b), np.arange(1, STEPS)
        limits = [
            tau(t) / (192 * (tau(t) - tau(t - 1)) ** 2),
            1 / (96 * (GAME.lipschitz + tau(t - 1))),
            1 / (5 * tau(t)),
        ]
        return 0.2 * b ** (-4 / 5) <= 1 and (eta(t) <= limits).all()

    check(method(Anytime(tau0=2, eta0=0.1)), GAME, *curves(first(holds)))


def test_anytime_unconstrained():
    def curves(b):
        return lambda t: 4 * (t + b) ** (-1 / 4), lambda t: 0.3 * (t + b) ** (-3 / 4)

    def holds(b):
        (tau, eta), t = curves(b), np.arange(1, STEPS)
        return (eta(t) <= [tau(t) / (16 * (2 + tau(t)) ** 2), 1 / (2 * tau(t))]).all()

    learner = PSEG(AnytimeUnconstrained(tau0=4, eta0=0.3))
    check(learner, make_game("shifted-bilinear"), *curves(first(holds)))


@pytest.mark.parametrize("method", [PSEG, PSOGDA])
@pytest.mark.parametrize(
    ("center", "point"),
    [
        (None, np.concatenate(GAME.start)),
        ("origin", 0.0),
        (([1, 0], [0, 0, 1]), np.array([1, 0, 0, 0, 1])),
    ],
)
def test_sequences_of_ones_own(method, center, point):
    sizes = [0.2 / math.sqrt(t + 1) for t in range(STEPS)]
    learner = method(step_size=sizes.__getitem__, perturbation=Power(2, -0.3, 5), center=center)
    check(learner, GAME, lambda t: 2 * (t + 5) ** -0.3, sizes.__getitem__, point)


@pytest.mark.parametrize("method", [EG, OGDA])
def test_plain_methods_over_more_than_one_block_of_rates(method):
    learner, game = method(Power(0.3, -0.5)), make_game("bilinear")
    check(learner, game, lambda t: 0, lambda t: 0.3 / math.sqrt(t + 1), steps=8400)


def test_the_first_optimistic_step_is_not_doubled():
    play = Play(SaddleEnv(make_game("bilinear"), max_cycles=2), OGDA(0.1))
    assert np.allclose(play.played, [[1, 1], [0.9, 1.1]], rtol=1e-15)


@pytest.mark.parametrize("method", [PSEG, PSOGDA, GOMA])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_auto_ignores_the_payoffs_units(method, noise):
    def plays(scale, shift):
        game = MatrixGame(scale * BIASED_RPS + shift)
        return np.array(
            Play(SaddleEnv(game, GaussianNoise(scale * noise), max_cycles=500), method()).played
        )

    for scale, shift in (1000, 0), (1e-9, 0), (1, 500):
        assert np.abs(plays(scale, shift) - plays(1, 0)).max() < 1e-10


@pytest.mark.parametrize("method", [PSEG, PSOGDA, GOMA])
def test_auto_follows_curvature_in_any_units_and_without_a_jump(method):
    def plays(curvature, scale=1.0):
        own = scale * curvature
        game = QuadraticGame([[scale]], P=own, Q=own, b=[scale], c=[-scale])
        env = SaddleEnv(game, GaussianNoise(scale / 10), max_cycles=200)
        return np.array(Play(env, method()).played)

    assert np.abs(plays(0.1, scale=1e6) - plays(0.1)).max() < 1e-10
    assert np.abs(plays(1e-9) - plays(0)).max() < 1e-6


@pytest.mark.parametrize("method", [PSEG, PSOGDA, GOMA])
def test_auto_ignores_where_the_origin_is(method):
    def plays(shift):
        game = QuadraticGame([[1]], b=[-shift], c=[shift], start=([shift + 1], [shift + 1]))
        return np.array(Play(SaddleEnv(game, GaussianNoise(0.1), max_cycles=500), method()).played)

    assert np.abs(plays(30) - 30 - plays(0)).max() < 1e-10


@pytest.mark.parametrize("method", [PSEG, PSOGDA])
@pytest.mark.parametrize("name", ["random-matrix", "shifted-bilinear"])
@pytest.mark.parametrize(("feedback", "share"), [(Exact(), 1e-6), (MultiplicativeNoise(1), 0.15)])
def test_auto_converges(method, name, feedback, share):
    env = SaddleEnv(make_game(name), feedback, max_cycles=50_000)
    gaps = run(env, method(), seeds=4, checkpoints=2).table.groupby("step").gap.mean()
    assert gaps[50_000] < share * gaps[1]


@pytest.mark.parametrize(
    ("game", "noise", "seeds"),
    [
        (MatrixGame(BIASED_RPS), 0.1, 16),
        (uniform_game(0, 10, 10), 0.1, 8),
        (uniform_game(0, 50, 50), 0.1, 2),
        (uniform_game(0, 20, 40), 1, 2),
        (uniform_game(1, 10, 10), 0.01, 4),
    ],
)
@pytest.mark.parametrize("method", [PSEG, PSOGDA])
def test_auto_is_no_worse_than_harmonic_in_the_contest(game, noise, seeds, method):
    env = SaddleEnv(game, GaussianNoise(noise), max_cycles=100_000, metrics=["gap"])
    learners = {name: method(name) for name in ("auto", "harmonic")}
    table = run(env, learners, seeds=seeds, checkpoints=range(50_000, 100_001, 1000)).table
    gaps = table.groupby("learner").gap.mean()
    assert gaps["auto"] <= gaps["harmonic"]


@pytest.mark.parametrize(
    ("steps", "expected"), [(10**4, (0.041, 0.36, 0.16)), (10**5, (0.026, 0.25, 0.19))]
)
def test_reference_figures_on_biased_rps(steps, expected):
    norm = 3.317
    tau, eta = Power(norm * 100**0.2, -0.2, 100), Power(100**0.6 / (192 * norm), -0.6, 100)
    learners = {
        "harmonic": PSOGDA("harmonic"),
        "anytime": PSOGDA(perturbation=tau, step_size=eta),
        "plain": OGDA(0.05),
    }
    env = SaddleEnv(MatrixGame(BIASED_RPS), GaussianNoise(0.1), max_cycles=steps)
    gaps = (
        run(env, learners, seeds=32, checkpoints=1).table.groupby("learner", sort=False).iterate_gap
    )
    # The reference is a mean over 32 seeds too, and is rounded to two digits.
    assert (
        abs(gaps.mean() - list(expected)) <= 3 * math.sqrt(2) * gaps.sem() + 0.02 * gaps.mean()
    ).all()


@pytest.mark.parametrize("method", [PSEG, PSOGDA])
def test_a_short_horizon_is_refused_with_the_shortest_that_works(method):
    def play(steps):
        return run(SaddleEnv(GAME, max_cycles=steps), method("polynomial"), seeds=1)

    with pytest.raises(ValueError, match="needs max_cycles of at least") as error:
        play(10)
    least = int(re.search(r"at least (\d+)", str(error.value))[1])
    play(least)
    with pytest.raises(ValueError, match=f"at least {least}"):
        play(least - 1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: PSEG("harmonik"), "did you mean 'harmonic'"),
        (lambda: PSEG(step_size=-1), "step_size must not be negative"),
        (lambda: PSEG(step_size=lambda t: 1 - t), "step_size at iteration 2 must not be negative"),
        (lambda: PSEG(center=[0, 1]), r"center of dual_0 must have shape \(3,\)"),
        (lambda: PSEG(Harmonic(c0=8)), "c0 must be above 8"),
        (lambda: PSEG(Polynomial(0.1)), "below 1/12"),
        (lambda: PSEG(step_size=Power(1, 0.5)), "for a decay, write -0.5"),
        (lambda: PSEG("anytime-unconstrained"), "this game has constraints"),
        (lambda: PSOGDA("anytime-unconstrained"), "this learner is PS-OGDA"),
    ],
)
def test_bad_settings_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        run(SaddleEnv(GAME), build())


def test_misuse_is_named():
    learner, env = PSEG(), SaddleEnv(GAME)
    with pytest.raises(RuntimeError, match=r"call reset\(briefing\) first"):
        learner.act()
    env.reset()
    learner.reset(env.briefing("primal_0"))
    with pytest.raises(ValueError, match=r"gradient must have shape \(2,\)"):
        learner.observe(np.zeros(3), 0.0)
    with pytest.raises(ValueError, match="must be finite"):
        learner.observe(np.array([0, np.nan]), 0.0)
    assert np.array_equal(learner.act(), GAME.start[0])


def test_one_learner_in_both_seats_is_refused():
    env, learner = SaddleEnv(MatrixGame(BIASED_RPS)), PSOGDA()
    env.reset()
    for agent in env.agents:
        learner.reset(env.briefing(agent))
    observations = env.step({agent: learner.act() for agent in env.agents})[0]
    learner.observe(observations["primal_0"], 0.0)
    with pytest.raises(RuntimeError, match="in both seats"):
        learner.observe(observations["dual_0"], 0.0)


def test_auto_hardly_perturbs_a_strongly_monotone_game():
    game = QuadraticGame(np.eye(2), P=[[2, 1], [1, 2]], Q=1, b=[1, -2], c=[2, 1])
    env = SaddleEnv(game, GaussianNoise(0.1), max_cycles=100_000)
    assert run(env, PSOGDA(), seeds=4, checkpoints=1).table.residual.mean() < 0.03


def test_a_schedule_that_is_set_later_is_the_one_played():
    learner, env = PSOGDA(), SaddleEnv(GAME, GaussianNoise(0.1), max_cycles=20)
    learner.schedule = "harmonic"
    assert np.array_equal(Play(env, learner).played, Play(env, PSOGDA("harmonic")).played)


def test_a_briefing_whose_start_does_not_fit_is_refused():
    env = SaddleEnv(GAME)
    env.reset()
    with pytest.raises(ValueError, match=r"start of shape \(9,\)"):
        dataclasses.replace(env.briefing("dual_0"), start=np.zeros(9))
