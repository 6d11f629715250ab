import _thread
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pettingzoo.utils import BaseParallelWrapper
from saddlegym.envs import (
    GaussianNoise,
    MatrixGame,
    MultiplicativeNoise,
    QuadraticGame,
    SaddleEnv,
    SampledActions,
    SingleAgentEnv,
    StudentTNoise,
    make_env,
    make_game,
)
from saddlegym.learners import CFR, GOMA, OGDA, PSEG, PSOGDA, Exp3
from saddlegym.scenarios import run
from saddlegym.scenarios.runner import batch
from support import Play

PAYOFF = np.array([[3.0, -1, 2], [-2, 4, 3]])


class Descent:
    """A user's learner: no base class, no Numba."""

    def __init__(self, step=0.01, batched=False):
        self.step, self.batched = step, batched

    def reset(self, briefing):
        self.domain, self.strategy = briefing.domain, briefing.start

    def act(self):
        return self.strategy

    def observe(self, gradient, reward):
        self.strategy = self.domain.project(self.strategy - self.step * gradient)


@pytest.mark.parametrize(
    "feedback",
    [GaussianNoise(0.1), MultiplicativeNoise(0.3), StudentTNoise(0.1, 4), SampledActions()],
    ids=repr,
)
@pytest.mark.parametrize(
    "learners",
    [GOMA(), (PSEG(), PSOGDA()), (Descent(), GOMA()), (PSEG(), Descent(batched=True))],
    ids=["self-play", "pair", "python", "batched"],
)
def test_every_column_agrees_with_the_hand_written_loop(feedback, learners):
    game, steps, seeds = MatrixGame(PAYOFF), [1, 2, 77, 200], [5, 0, 12]
    env = SaddleEnv(game, feedback, max_cycles=200)
    result = run(
        env, {"A": learners}, seeds=seeds, checkpoints=steps, keep_points=True, regret=True
    )
    for row, seed in enumerate(seeds):
        play = Play(env, learners, seed)
        for column, step in enumerate(steps):
            x, y = np.split(np.array(play.played[:step]), [2], axis=1)
            iterate = np.split(play.iterates[step - 1], [2])
            won = np.einsum("ti,ij,tj", x, PAYOFF, y)
            expected = play.infos[step - 1] | {
                "iterate_gap": game.gap(*iterate),
                "iterate_residual": game.residual(*iterate),
                "average_gap": game.gap(x.mean(axis=0), y.mean(axis=0)),
                "primal_regret": (PAYOFF @ y.sum(axis=0)).max() - won,
                "dual_regret": won - (x.sum(axis=0) @ PAYOFF).min(),
            }
            measured = result.table.set_index(["learner", "seed", "step"]).loc["A", seed, step]
            assert measured.to_dict() == pytest.approx(expected, abs=1e-10)
            assert np.allclose(result.points["A"][1][row, column], y[-1], atol=1e-12, rtol=0)
        assert np.allclose(np.hstack(result.strategies["A"])[row], play.iterates[-1], 0, 1e-12)


def test_a_long_run_agrees_with_the_hand_written_loop():
    env = make_env("shifted-bilinear", max_cycles=9000)
    result = run(env, PSOGDA(), seeds=[3], checkpoints=[10])
    assert np.allclose(
        np.hstack(result.strategies["PSOGDA"]), Play(env, PSOGDA(), 3).iterates[-1], 0, 1e-12
    )
    assert result.settings["gap_region"]["x"] == {
        "center": [pytest.approx(1)],
        "radius": pytest.approx(5),
    }


def test_threads_and_checkpoints_change_nothing():
    env, learners = make_env("random-matrix", max_cycles=3000), {"a": PSEG(), "b": GOMA()}
    table = run(env, learners, seeds=21).table
    with ThreadPoolExecutor(1) as executor:
        pd.testing.assert_frame_equal(
            run(env, learners, seeds=21, executor=executor).table, table, check_exact=True
        )
    last = run(env, learners, seeds=21, checkpoints=1).table
    assert np.array_equal(last.gap, table[table.step == 3000].gap)


def test_wrappers_and_overridden_methods_take_effect():
    class Silence(BaseParallelWrapper):
        def step(self, actions):
            observations, *rest = super().step(actions)
            return {agent: 0 * gradient for agent, gradient in observations.items()}, *rest

    class Deaf(OGDA):
        def observe(self, gradient, reward):
            super().observe(0 * gradient, reward)

    env = make_env("biased-rps", max_cycles=50)
    for result in run(Silence(env), OGDA(), seeds=2), run(env, Deaf(), seeds=2):
        assert np.allclose(result.table.gap, env.game.gap(*env.game.start))


class Gambler(Descent):
    """Stays put until it sees a large gradient, and then leaps."""

    def __init__(self, leap, batched):
        super().__init__(batched=batched)
        self.leap = leap

    def observe(self, gradient, reward):
        self.strategy = np.where(abs(gradient) > 3.5, self.leap, self.strategy)


@pytest.mark.parametrize("leap", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize("batched", [False, True])
def test_a_seed_that_diverges_does_not_spoil_the_others(leap, batched):
    env = SaddleEnv(make_game("bilinear"), GaussianNoise(1), max_cycles=100, metrics=["gap"])
    result = run(env, {"A": (Gambler(leap, batched), OGDA(0))}, seeds=10, checkpoints=100)
    for seed, status, diverged_at in result.runs[["seed", "status", "diverged_at"]].to_numpy():
        large = np.flatnonzero(np.abs(Play(env, OGDA(0), seed).gradients)[:, 0] > 3.5)
        gaps = result.table[result.table.seed == seed].gap.to_numpy()
        alive = large[0] if large.size else 100  # The strategy is lost at the step that saw it.
        assert status == ("diverged" if large.size else "finished")
        assert diverged_at is pd.NA if status == "finished" else diverged_at == alive + 1
        assert np.allclose(gaps[:alive], gaps[0])
        assert np.isposinf(gaps[alive:]).all()
    assert set(result.runs.status) == {"diverged", "finished"}
    late = run(env, {"A": (Gambler(leap, batched), OGDA(0))}, seeds=10, checkpoints=1)
    assert late.runs.status.equals(result.runs.status)


def test_a_compiled_run_reports_the_step_at_which_it_diverged():
    env = make_env("bilinear", max_cycles=60)
    result = run(env, {"wild": OGDA(2), "sound": PSOGDA()}, seeds=2, checkpoints=1)
    limit = 1e12 * (env.game.distance + 1)
    escaped = np.abs(Play(env, OGDA(2)).played).max(axis=1) >= limit
    assert result.runs.status.tolist() == ["diverged", "diverged", "finished", "finished"]
    assert result.runs.diverged_at[0] == escaped.argmax() + 1
    assert np.isnan(result.strategies["wild"][0]).all()
    assert np.array_equal(
        result.table.gap[2:], run(env, PSOGDA(), seeds=2, checkpoints=1).table.gap
    )


def test_columns_follow_the_metrics_and_the_cost_of_regret():
    def columns(**options):
        return list(run(make_env("rps", max_cycles=5, **options), PSEG(), seeds=1).table)[3:]

    assert columns(metrics=()) == []
    assert columns(metrics=["residual"]) == ["residual", "iterate_residual"]
    assert columns()[-2:] == ["primal_regret", "dual_regret"]
    assert columns(feedback=SampledActions()) == columns()[:-2]


@pytest.mark.parametrize(("number", "horizon"), [(1, 50), (2, 50), (40, 41), (40, 10**6), (9, 3)])
def test_a_count_of_checkpoints_is_met_exactly(number, horizon):
    steps = run(make_env("rps", max_cycles=horizon), OGDA(), seeds=1, checkpoints=number).table.step
    assert steps.is_unique
    assert (len(steps), steps.iloc[-1]) == (min(number, horizon), horizon)


@pytest.mark.parametrize("learner", [PSOGDA(), Descent()], ids=["compiled", "python"])
def test_ctrl_c_stops_an_endless_run_that_shows_progress(learner, capsys):
    run(make_env("rps", max_cycles=2), learner)
    threads, timer = threading.active_count(), threading.Timer(1.0, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        run(make_env("rps", max_cycles=10**12), learner, checkpoints=1)
    timer.join()
    assert threading.active_count() == threads
    assert "step/s" in capsys.readouterr().err


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        run(make_env("rps", max_cycles=steps), PSOGDA(), seeds=1, progress=False)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    peak(10)
    assert peak(2_000_000) < 1.2 * peak(50_000)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"learners": [PSEG(), GOMA()]}, TypeError, "ambiguous"),
        ({"learners": PSEG}, TypeError, r"write PSEG\(\)"),
        ({"learners": "ps-eg"}, TypeError, "reset, act and observe"),
        ({"learners": {}}, ValueError, "empty"),
        ({"env": make_game("rps")}, TypeError, "must be a SaddleEnv"),
        ({"seeds": 0}, ValueError, "seeds must be at least 1"),
        ({"seeds": [1, 1]}, ValueError, "different integers"),
        ({"seeds": 10**11}, ValueError, "GiB of memory"),
        ({"checkpoints": [20_000]}, ValueError, "max_cycles = 10000"),
    ],
)
def test_bad_arguments_are_named(options, error, message):
    with pytest.raises(error, match=message):
        run(**{"env": make_env("rps"), "learners": PSEG()} | options)


@pytest.mark.filterwarnings("ignore:the start already solves")
def test_a_start_at_the_solution_to_rounding_plays_as_one_near_it():
    def play(offset):
        env = SaddleEnv(QuadraticGame([[1.0]], b=[offset]), GaussianNoise(0.1), max_cycles=2000)
        return run(env, {"PS-EG": PSEG(), "GOMA": GOMA()}, seeds=2, checkpoints=1).table.residual

    assert np.allclose(play(0.1 + 0.2 - 0.3), play(1e-6), atol=1e-5)


class Misreported(Descent):
    """Plays soundly, and shows a changed `strategy` from step 7 on."""

    def __init__(self, change, batched=False):
        super().__init__(batched=batched)
        self.change, self.steps = change, 0

    def act(self):
        return self.domain.project(self.strategy)

    def observe(self, gradient, reward):
        self.steps += 1
        point = self.domain.project(self.act() - self.step * gradient)
        self.strategy = self.change(point) if self.steps >= 7 else point


@pytest.mark.parametrize("batched", [False, True])
def test_a_strategy_outside_the_domain_is_an_error(batched):
    env = make_env("biased-rps", max_cycles=20)
    pair = OGDA(), Misreported(lambda point: 0.4 * point, batched)
    with pytest.raises(ValueError, match=r"strategy of Misreported .*'A', as dual_0.* step 7 of"):
        run(env, {"A": pair}, seeds=2)
    single = run(env, Misreported(lambda point: point.astype(np.float32), batched), seeds=2)
    assert np.allclose(single.table.gap, run(env, Descent(), seeds=2).table.gap, atol=1e-5)
    lost = run(env, Misreported(lambda point: np.nan * point, batched), seeds=2, checkpoints=20)
    assert lost.runs.diverged_at.tolist() == [7, 7]


@pytest.mark.parametrize(("points", "word"), [("iterates", "strategy"), ("played", "action")])
def test_the_compiled_loop_checks_both_its_points(points, word, monkeypatch):
    class Unnormalised(batch.CompiledMatch):
        def advance(self, steps):
            super().advance(steps)
            getattr(self, points)[0][-1] *= 0.4

    monkeypatch.setattr(batch, "CompiledMatch", Unnormalised)
    with pytest.raises(ValueError, match=f"{word} of OGDA .* at step 1 of seed 5"):
        run(make_env("biased-rps", max_cycles=20), OGDA(), seeds=[3, 5])


@pytest.mark.parametrize("metrics", [None, ["exploitability"]])
@pytest.mark.filterwarnings("ignore:the start already solves")
def test_a_sampled_action_is_not_passed_off_as_the_strategy(metrics):
    env = SaddleEnv(MatrixGame([[1, -1], [-1, 1]]), max_cycles=10, metrics=metrics)
    result = run(env, {"Exp3": Exp3(0.0), "OGDA": OGDA()}, seeds=2)
    assert result.summary()["mean"].tolist() == pytest.approx([0, 0])
    played = result.summary("exploitability")
    assert played["metric"].tolist() == ["exploitability of the action played", "exploitability"]
    (legend,) = result.plot("exploitability").legends
    assert "Exp3 (exploitability of the action played)" in legend.get_texts()[0].get_text()


def test_only_a_learner_that_samples_has_the_gap_of_an_action():
    learners = {"CFR": CFR(), "Exp3": (Exp3(), [0.5, 0.3, 0.2])}
    result = run(make_env("biased-rps", max_cycles=10), learners, seeds=1)
    assert result.summary("gap")["metric"].tolist() == ["gap", "gap of the action played"]


def test_a_plain_class_may_refuse_its_seat():
    class Choosy(Descent):
        def check(self, briefing):
            raise ValueError("Choosy plays nowhere")

    with pytest.raises(ValueError, match="plays nowhere"):
        run(make_env("rps"), Choosy())
    with pytest.raises(ValueError, match="plays nowhere"):
        SingleAgentEnv(make_game("rps"), opponent=Choosy()).reset()


@pytest.mark.filterwarnings("error")
def test_a_comparison_from_the_solution_warns():
    game, rivals = MatrixGame([[1, -1], [-1, 1]]), {"a": OGDA(), "b": GOMA()}
    with pytest.warns(UserWarning, match="the start already solves") as caught:
        run(SaddleEnv(game, max_cycles=2), rivals, seeds=1)
    assert caught[0].filename == __file__
    for start in "random", ([0.5 + 1e-6, 0.5 - 1e-6], [0.5, 0.5]):
        run(SaddleEnv(game.starting_at(start), max_cycles=2), rivals, seeds=1)
    assert repr(run(SaddleEnv(game, max_cycles=2), OGDA(), seeds=1)).startswith("<Result of 1 run>")
