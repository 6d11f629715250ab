"""One reset serves many seeds only where each would have played the same."""

import copy
import dataclasses

import numpy as np
import pytest
from saddlegym.envs import AGENTS, SaddleVectorEnv, make_game
from saddlegym.learners import PSOGDA, Exp3, Learner, Schedule, jit
from saddlegym.learners.jit.openings import openings, plainly

SEEDS = list(range(12))


def briefing(start="random", seeds=SEEDS):
    env = SaddleVectorEnv(make_game("rps", start=start), num_envs=len(seeds), metrics=())
    env.reset(seed=seeds)
    return env.briefing(AGENTS[0])


def rule(prepare, first=lambda self: None):
    @jit
    class Rule(Learner):
        def reset(self, briefing):
            self.strategy, self.fresh = briefing.start.copy(), True
            self.own = prepare(briefing)

        def act(self):
            if self.fresh:
                first(self)
            self.fresh = False
            return self.strategy

        def observe(self, gradient, reward):
            pass

    return Rule()


def seeded(briefing):
    return np.random.default_rng(briefing.seed)


def advanced(briefing):
    (random := seeded(briefing)).random()
    return random


@pytest.mark.parametrize(
    "prepare",
    [
        seeded,
        lambda b: np.random.Generator(np.random.MT19937(b.seed_sequences[0])),
        lambda b: [seeded(b), seeded(b), np.zeros_like(b.start), b.start, len(b.start)],
    ],
)
def test_one_reset_serves_a_rule_that_only_keeps_its_start_and_its_generators(prepare):
    assert len(openings(rule(prepare), briefing())) == 1


@pytest.mark.parametrize(
    "prepare",
    [
        advanced,
        lambda b: seeded(b).random() < 2,
        lambda b: b.seed == 5,
        lambda b: b.seed % 1,
        lambda b: b.episode_seeds[0] > 5,
        lambda b: b.episode_seeds == (5,),
        lambda b: 5 in b.episode_seeds,
        lambda b: "5" in str(b.episode_seeds),
        lambda b: copy.deepcopy(b).seed == 5,
        lambda b: np.random.default_rng(0),
        lambda b: np.random.default_rng(),
        lambda b: bool(b.start[0] > 0.99),
        lambda b: isinstance(b.start, np.ndarray) and bool(b.start[0] > 0.99),
        lambda b: np.asarray(b.start).max() > 2,
        lambda b: Schedule(lambda t: b.start[0]),
        lambda b: np.random.random(),  # noqa: NPY002
        lambda b: b,
    ],
)
def test_any_other_use_of_them_gets_a_reset_for_each_seed(prepare):
    assert len(openings(rule(prepare), briefing())) == len(SEEDS)


def test_a_rule_may_draw_from_the_other_seats_seed():
    (opening,) = openings(
        rule(lambda b: seeded(dataclasses.replace(b, agent=AGENTS[1]))), briefing()
    )
    (generators,) = opening.generators.values()
    theirs = dataclasses.replace(briefing(), agent=AGENTS[1]).seeds
    assert [g.random() for g in generators] == [np.random.default_rng(s).random() for s in theirs]


def test_a_seed_that_is_read_only_after_reset_is_refused_in_a_batch():
    (opening,) = openings(rule(lambda b: Schedule(lambda t: b.seed)), briefing(start=None))
    with pytest.raises(RuntimeError, match="in reset"):
        opening.learner.own(0)


def shuffle(self):
    self.strategy = self.own.permutation(self.strategy)  # A draw that @jit cannot compile.


@pytest.mark.parametrize(
    ("learner", "start"),
    [(Exp3(), None), (PSOGDA(), "random"), (rule(seeded, shuffle), "random")],
)
def test_each_row_of_a_batch_plays_as_the_plain_learner_does_alone(learner, start):
    def points(seeds):
        learner.reset(own := briefing(start, seeds) if len(seeds) > 1 else single(start, *seeds))
        played, gradient = [], np.broadcast_to([0.3, -1.0, 0.5], own.start.shape)
        for _ in range(6):
            played.append(np.array(learner.act()))
            learner.observe(gradient.copy(), played[-1] @ [0.1, 0.5, -0.4])
        return np.array(played)

    batch = points(SEEDS)
    for seed in SEEDS:
        with plainly():
            np.testing.assert_allclose(batch[:, seed], points([seed]), atol=1e-12)


def single(start, seed):
    own = briefing(start, [seed])
    return dataclasses.replace(own, start=own.start[0])
