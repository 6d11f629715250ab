"""Every exported learner against every game and every feedback model, and the check itself."""

import inspect
import pickle

import numpy as np
import pytest
from saddlegym import envs, learners
from saddlegym.envs import AGENTS, Feedback, Game, GaussianNoise, SaddleEnv, make_env
from saddlegym.learners import MWU, Learner, check_learner
from saddlegym.learners.contract import contract_envs
from saddlegym.scenarios import run
from support import Play


def exported(package, base):
    classes = [value for value in vars(package).values() if isinstance(value, type)]
    return [kind for kind in classes if issubclass(kind, base) and not inspect.isabstract(kind)]


def name(kind):
    return kind.__name__


def example(kind):
    return kind(learners.OGDA()) if kind is learners.Alternating else kind()


LEARNERS = exported(learners, Learner)
COMPILED = [kind for kind in LEARNERS if hasattr(kind, "compiled")]
SIMPLEX_ONLY = {"MWU", "OMWU", "MMD", "M2WU", "APMD", "RegretMatching", "CFR"}
SIMPLEX_ONLY |= {"Exp3", "Exp3IX", "RegularizedExp3"}


@pytest.fixture(scope="module")
def every_env():
    return contract_envs(steps=6)


def share_of(kind, every_env):
    """Each game once and each feedback model once. The learners take turns at their pairings."""
    turn, first_of_model, by_game = COMPILED.index(kind), {}, {}
    for env in every_env:
        first_of_model.setdefault(type(env.feedback), env)
        by_game.setdefault(env.game, []).append(env)
    in_turn = [own[(turn + k) % len(own)] for k, own in enumerate(by_game.values())]
    return dict.fromkeys([*first_of_model.values(), *in_turn])


@pytest.fixture(scope="module")
def few_envs(every_env):
    """One for each family of games, under noise."""
    return [*{type(env.game): env for env in every_env if not env.feedback.bandit}.values()]


def test_the_contract_covers_every_family_and_feedback_model(every_env):
    assert {type(env.game) for env in every_env} >= {*exported(envs, Game)}
    assert {type(env.feedback) for env in every_env} == {*exported(envs, Feedback)}
    assert {env for kind in COMPILED for env in share_of(kind, every_env)} == {*every_env}


@pytest.mark.parametrize("kind", LEARNERS, ids=name)
def test_every_learner_keeps_the_contract(kind, every_env, few_envs):
    # A neural network takes a hundred times as long to set up.
    own = share_of(kind, every_env) if kind in COMPILED else few_envs
    refusals = check_learner(example(kind), *own)
    if kind in COMPILED:
        others = [reason for reason in refusals if "Bandit feedback" not in reason]
        assert (others != refusals) == example(kind).needs_gradients
        assert bool(others) == (name(kind) in {*SIMPLEX_ONLY, "BestResponder"})


@pytest.mark.parametrize("kind", COMPILED, ids=name)
def test_run_plays_as_the_hand_written_loop(kind, few_envs):
    for env in few_envs:
        if name(kind) in SIMPLEX_ONLY and not isinstance(env.game, envs.MatrixGame):
            continue
        if name(kind) == "BestResponder" and not env.game.bounded:
            continue
        options = {"seeds": [3, 4], "checkpoints": env.max_cycles, "keep_points": True}
        result, by_hand = run(env, {"": example(kind)}, **options), Play(env, example(kind), seed=4)
        played, iterate = np.dstack(result.points[""])[1], np.hstack(result.strategies[""])[1]
        np.testing.assert_allclose(played, by_hand.played, rtol=1e-9, atol=1e-12)
        np.testing.assert_allclose(iterate, by_hand.iterates[-1], rtol=1e-9, atol=1e-12)
        for domain, points in zip(env.game.domains, result.points[""], strict=True):
            np.testing.assert_allclose(points[1], domain.project(points[1]), atol=1e-12)


@pytest.mark.parametrize("kind", COMPILED, ids=name)
def test_a_learner_pickles_at_any_step(kind):
    env = SaddleEnv(envs.make_game("biased-rps"), GaussianNoise(0.1), max_cycles=20, metrics=())
    unbroken, player = Play(env, example(kind)), example(kind)
    player.reset(env.briefing(AGENTS[0]))
    for step, gradient in enumerate(unbroken.gradients):
        player = pickle.loads(pickle.dumps(player))
        assert player.act().tolist() == unbroken.played[step][:3].tolist()
        player.observe(gradient[:3], unbroken.rewards[step][0])


class Descent:
    """A user's learner, with no base class. Those below each get one thing wrong."""

    def reset(self, briefing):
        self.domain, self.strategy = briefing.domain, briefing.start

    def act(self):
        return self.strategy

    def observe(self, gradient, reward):
        gradient *= 0.01
        self.strategy = self.domain.project(self.strategy - gradient)


class Batched(Descent):
    batched = True


class Unseeded(Descent):
    def act(self):
        return self.strategy + np.random.default_rng().normal(0, 0.01, self.strategy.shape)


class SharesItsState(Descent):
    seen = []  # noqa: RUF012

    def observe(self, gradient, reward):
        self.seen.append(reward)
        super().observe(gradient / len(self.seen), reward)


class NeverForgets(Descent):
    steps = 0

    def observe(self, gradient, reward):
        self.steps += 1
        super().observe(gradient / self.steps, reward)


class MixesItsRows(Batched):
    def observe(self, gradient, reward):
        super().observe(gradient / np.linalg.norm(gradient), reward)


class PlaysAColumn(Descent):
    def act(self):
        return self.strategy[:, None]


class LosesItsStrategy(Descent):
    def observe(self, gradient, reward):
        self.strategy = gradient * np.nan


class ForgetsToNormalise(Descent):
    def observe(self, gradient, reward):
        self.strategy = self.strategy * np.exp(-gradient)


class RefusesNamelessly(Descent):
    def check(self, briefing):
        raise ValueError("no")


def test_a_sound_learner_passes_and_is_left_as_it_was(few_envs):
    (refusal,) = check_learner(learner := Descent())
    assert refusal.startswith("Descent needs gradients")
    assert check_learner(Batched(), *few_envs) == []
    assert not vars(learner)


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        (Unseeded, "differently at step 1 as primal_0 .* briefing.seed"),
        (SharesItsState, "keep state on the instance"),
        (NeverForgets, "after a second reset"),
        (MixesItsRows, "in a batch"),
        (PlaysAColumn, r"act\(\) must be 1-dimensional"),
        (LosesItsStrategy, "strategy must be finite"),
        (ForgetsToNormalise, "strategy of ForgetsToNormalise is outside Simplex.* at step 1"),
        (RefusesNamelessly, "must name RefusesNamelessly"),
    ],
)
def test_each_fault_is_named_with_its_pairing(kind, complaint):
    with pytest.raises((RuntimeError, ValueError), match=complaint) as caught:
        check_learner(kind(), SaddleEnv(envs.make_game("rps"), GaussianNoise(0.1), max_cycles=5))
    assert f"{name(kind)} on rps with GaussianNoise(std=0.1)" in caught.value.__notes__[0]


def test_a_check_that_checked_nothing_is_an_error():
    with pytest.raises(ValueError, match="MWU refused every environment"):
        check_learner(MWU(), make_env("bilinear"))
    with pytest.raises(TypeError, match=r"write MWU\(\)"):
        check_learner(MWU)
    with pytest.raises(TypeError, match="plain SaddleEnv"):
        check_learner(MWU(), "rps")
