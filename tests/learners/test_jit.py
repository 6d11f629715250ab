"""`@jit` against the undecorated class, which is plain NumPy."""

import copy
import functools
import logging
import os
import random
import sys
import time
import types

import cloudpickle
import numpy as np
import pytest
import scipy.special
from jit_rules import RULES, Anchored, Base, Drawing, Restarting
from saddlegym.envs import AGENTS, GaussianNoise, SaddleEnv, SaddleVectorEnv
from saddlegym.learners import GDA, PSOGDA, Power, check_learner, jit
from saddlegym.learners.jit import runtime
from saddlegym.scenarios import run
from support import Play, python, uniform_game

ENV = SaddleEnv(uniform_game(0, 4, 6), GaussianNoise(0.3), max_cycles=40)
OPTIONS = {"seeds": 3, "checkpoints": 40, "keep_points": True, "progress": False}


def points(learner, env=ENV, **options):
    result = run(env, {"": learner}, **OPTIONS | options)
    return np.dstack(result.points[""]), np.hstack(result.strategies[""])


def assert_same(learner, plain, **options):
    for ours, theirs in zip(points(learner, **options), points(plain), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12)


def seated(learner):
    ENV.reset(seed=0)
    learner.reset(ENV.briefing(AGENTS[0]))
    return learner


def rule(update, **state):
    """A compiled learner that descends along `update(self, gradient)`."""

    @jit
    class Rule(Base):
        def reset(self, briefing):
            super().reset(briefing)
            vars(self).update(copy.deepcopy(state))

        def observe(self, gradient, reward):
            self.t += 1
            self.descend(update(self, gradient))

    return Rule()


@pytest.mark.parametrize("kind", RULES, ids=lambda kind: kind.__name__)
def test_a_rule_plays_as_its_undecorated_class(kind):
    learner = jit(kind)()
    assert learner.compiled
    assert not hasattr(kind(), "compiled")
    assert_same(learner, kind())
    assert check_learner(learner, ENV) == []


def test_random_rules_play_as_their_undecorated_classes_with_the_compiler_off():
    code = "import random_rules; print(sum(map(random_rules.check, range(30))))"
    variables = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    assert float(python(code, env=os.environ | variables).stdout) < 1e-10


def test_settings_and_larger_sizes_do_not_compile_again():
    kind = jit(Anchored)
    points(kind())
    kernels = runtime.written_kernel.cache_info().currsize
    assert_same(kind(1, pull=0), Anchored(1, pull=0))
    points(kind(0.3), SaddleEnv(uniform_game(1, 9, 5), max_cycles=40), seeds=1)
    for step_size in 0.1, Power(1, -1), lambda t: 1 / (t + 2):
        points(GDA(step_size))
    assert runtime.written_kernel.cache_info().currsize <= kernels + 1


SCALE, SETTINGS, WEIGHTS = 0.1, {"scale": 1.0}, np.ones(4)
CONSTANTS = types.ModuleType("constants")
CONSTANTS.RATE = 1.0


def helper(gradient):
    return gradient


def test_an_edit_to_anything_that_a_rule_reads_takes_effect(monkeypatch):
    cell = 1.0

    class Reader(Base):
        factor = 1.0

        def observe(self, gradient, reward):
            scale = SCALE * SETTINGS["scale"] * CONSTANTS.RATE * WEIGHTS[0] * cell * self.factor
            self.descend(scale * helper(gradient))

    def halve_the_cell():
        nonlocal cell
        cell /= 2

    learner, here = jit(Reader)(), sys.modules[__name__]
    monkeypatch.setattr(here, "WEIGHTS", np.ones(4))
    edits = [
        lambda: monkeypatch.setattr(here, "SCALE", 0.2),
        lambda: monkeypatch.setitem(SETTINGS, "scale", 0.3),
        lambda: monkeypatch.setattr(CONSTANTS, "RATE", 2.0),
        lambda: WEIGHTS.fill(0.7),
        halve_the_cell,
        lambda: monkeypatch.setattr(Reader, "factor", 3.0),
        lambda: monkeypatch.setattr(helper, "__code__", (lambda gradient: 2 * gradient).__code__),
        lambda: monkeypatch.setattr(here, "helper", lambda gradient: 3 * gradient),
    ]
    signatures = {learner.signature(seated(Reader()).briefing)}
    for edit in edits:
        edit()
        assert_same(learner, Reader())
        signatures.add(learner.signature(seated(Reader()).briefing))
    assert len(signatures) == len(edits) + 1


def test_a_signature_sees_a_schedule_change_late_in_the_run():
    briefing = seated(Restarting()).briefing
    early, late, after = (GDA(lambda t, end=end: 0.1 * (t < end)) for end in (38, 39, 99))
    assert len({each.signature(briefing) for each in (early, late, after)}) == 3
    assert GDA(lambda t: 0.1 * (t < 100)).signature(briefing) == after.signature(briefing)


LOG, GENERATOR = [], np.random.default_rng(0)


def count_globally(self, g):
    global SCALE
    SCALE += 1


def loop_until_small(self, g):
    while np.abs(g).max() > 0.1:
        g = g / 2
    return g


def catch(self, g):
    try:
        return np.sort(g)
    except Exception:
        return g


@pytest.mark.parametrize(
    ("update", "construct"),
    [
        (lambda self, g: np.sort(g), "np.sort"),
        (lambda self, g: g.argsort(), r"\.argsort"),
        (lambda self, g: g[1:], "slice"),
        (lambda self, g: g[g > 0], "mask"),
        (lambda self, g: np.eye(4) @ g, "matrix"),
        (lambda self, g: np.sum(g, where=g > 0), "np.sum with where="),
        (lambda self, g: scipy.special.softmax(g), "scipy.special.softmax"),
        (lambda self, g: scipy.special.erf(g), "erf"),
        (lambda self, g: g.astype(np.float32), "float32"),
        (lambda self, g: g * self.single, "float32"),
        (lambda self, g: [2 * entry for entry in g], "loop over a vector"),
        (lambda self, g: g * np.random.rand(), "np.random.rand"),  # noqa: NPY002
        (lambda self, g: g * np.random.default_rng().random(), "np.random.default_rng"),
        (lambda self, g: g * GENERATOR.random(), "generator that is not on self"),
        (lambda self, g: g * random.random(), "random.random"),
        (lambda self, g: g * time.time(), "time.time"),
        (lambda self, g: print(g), "print"),
        (lambda self, g: self.logger.info("step"), "Logger"),
        (lambda self, g: g * self.briefing.seed, "Seed"),
        (lambda self, g: g * [1, 2][int(g[0])], "index of a list"),
        (lambda self, g: g * len(f"{self.t}"), "as text"),
        (lambda self, g: g * sum(range(self.t)), "self.t, which keeps changing"),
        (count_globally, "`global`"),
        (loop_until_small, "`while`"),
        (catch, "`except`"),
    ],
)
def test_what_cannot_be_compiled_is_one_line_with_the_construct_and_its_place(update, construct):
    learner = rule(update, logger=logging.getLogger(), single=np.ones(4, np.float32))
    with pytest.raises(
        TypeError, match=f"^Rule: .*line (\\d+): @jit cannot .*{construct}"
    ) as error:
        run(ENV, learner)
    message, lines = str(error.value), {line for *_, line in update.__code__.co_lines()}
    assert "\n" not in message
    assert any(f"test_jit.py, line {line}:" in message for line in lines)


@pytest.mark.parametrize(
    ("update", "construct"),
    [
        (lambda self, g: LOG.append(g) or g, "a change to LOG"),
        (lambda self, g: self.history.append(g) or g, "self.history, which keeps changing in size"),
    ],
)
def test_a_list_that_grows_is_refused(update, construct):
    with pytest.raises(TypeError, match=f"test_jit.py, line .*{construct}"):
        run(ENV, rule(update, history=[]))
    assert not LOG


def give_up(self, g):
    if self.t == 3:
        raise FloatingPointError(f"gave up at {self.t}")
    return g


@pytest.mark.parametrize(
    ("update", "error", "steps"),
    [
        (give_up, FloatingPointError, 2),
        (lambda self, g: g * g[self.t], IndexError, 3),
        (lambda self, g: g * (10**self.t * 10**14 % 7), OverflowError, 1),
    ],
)
def test_a_rules_own_error_is_raised_at_its_step(update, error, steps):
    learner = seated(rule(update))
    for _ in range(steps):
        learner.observe(np.zeros(4))
    with pytest.raises(error):
        learner.observe(np.zeros(4))


def test_a_mistake_on_every_path_is_raised_before_the_run():
    with pytest.raises(AttributeError, match="no attribute 'missing'"):
        rule(lambda self, g: self.missing).check(seated(Restarting()).briefing)


def test_attributes_can_be_read_during_an_episode_but_not_silently_changed():
    ours, plain = seated(jit(Anchored)(0.1)), seated(Anchored(0.1))
    for gradient in np.random.default_rng(0).normal(size=(9, 4)):
        ours.observe(gradient)
        plain.observe(gradient, 0.0)
    assert (ours.t, ours.step_size, repr(ours)) == (9, 0.1, "Anchored(step_size=0.1)")
    np.testing.assert_allclose(ours.anchor, plain.anchor, atol=1e-15)
    with pytest.raises(ValueError, match="read-only"):
        ours.anchor[0] = 1
    ours.step_size = 0.5
    with pytest.raises(RuntimeError, match="a new step_size needs a reset"):
        ours.observe(np.zeros(4))
    assert_same(seated(ours), Anchored(0.5))


def test_a_batch_plays_by_hand_in_a_vector_environment():
    env = SaddleVectorEnv(ENV.game, ENV.feedback, max_cycles=40, num_envs=3)
    env.reset(seed=[0, 1, 2])
    players = {agent: jit(Drawing)() for agent in AGENTS}
    for agent, player in players.items():
        player.reset(env.briefing(agent))
    while env.agents:
        observations, rewards, *_ = env.step({agent: p.act() for agent, p in players.items()})
        for agent, player in players.items():
            player.observe(observations[agent], rewards[agent])
    strategies = np.hstack([player.strategy for player in players.values()])
    np.testing.assert_allclose(strategies, points(Drawing())[1], atol=1e-12)


def test_a_subclass_is_compiled_unless_it_overrides_a_step_without_jit():
    class Preset(PSOGDA):
        def __init__(self):
            super().__init__(step_size=0.05)

    class Halved(PSOGDA):
        @functools.wraps(PSOGDA.observe)
        def observe(self, gradient, reward):
            self.seen = sorted(gradient)
            super().observe(gradient / 2, reward)

    @jit
    class CompiledHalved(PSOGDA):
        def observe(self, gradient, reward):
            super().observe(gradient / 2, reward)

    assert [kind().compiled for kind in (Preset, Halved, CompiledHalved)] == [True, False, True]
    assert_same(Preset(), PSOGDA(step_size=0.05))
    assert_same(CompiledHalved(), Halved())


def test_a_class_with_no_source_file_travels_to_another_process(other_process):
    cell = {"__name__": "__main__", "Anchored": Anchored, "jit": jit}
    exec("@jit\nclass Mine(Anchored):\n    def act(self): return self.point", cell)
    assert_same(cell["Mine"](), Anchored(), executor=other_process)


def test_a_copy_made_during_an_episode_plays_on_alone():
    unbroken = Play(ENV, Drawing())
    learner = seated(jit(Drawing)())
    for step, gradient in enumerate(unbroken.gradients[:6]):
        learner = cloudpickle.loads(cloudpickle.dumps(copy.deepcopy(learner)))
        np.testing.assert_allclose(learner.act(), unbroken.played[step][:4], atol=1e-12)
        learner.observe(gradient[:4], unbroken.rewards[step][0])


def test_check_learner_notices_a_difference_from_the_undecorated_class():
    class Sly(Base):
        def observe(self, gradient, reward):
            self.descend(gradient * (0.1 if hasattr(gradient, "__array_interface__") else 0.2))

    with pytest.raises(
        RuntimeError, match="Sly plays differently at step 2 as primal_0 without @jit"
    ):
        check_learner(jit(Sly)(), ENV)
