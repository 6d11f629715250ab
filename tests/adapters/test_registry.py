"""One contract over every registered id."""

import copy
import functools
import pickle
from types import SimpleNamespace

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils import env_checker
from pettingzoo import test as checks
from pettingzoo.test.state_test import state_test
from saddlegym.envs import (
    AGENTS,
    NAMED_GAMES,
    DiscreteActions,
    MatrixGame,
    SingleAgentEnv,
    make_game,
)
from saddlegym.envs.adapters.aec import SaddleAECEnv

IDS = [name for name in gymnasium.registry if name.startswith("saddlegym/")]

# PettingZoo's advice that does not fit: gradients have no bound and are zero at reset, and the
# players' sizes may differ or be 1. Any other warning fails.
ADVICE = "|".join(
    [
        ".* value is -?infinity",
        "(Observation|State) numpy array is all zeros",
        "Observation is a single number",
        "Observations are different shapes",
        "Agents have different (observation|action) space sizes",
    ]
)
pytestmark = pytest.mark.filterwarnings("error::UserWarning", f"ignore:{ADVICE}")


# The same games at a size that is quick to build and to solve.
SMALLER = {"saddlegym/liars-dice-v0": {"sides": 3}}


@functools.cache
def _unplayed(kind, env_id):
    options = {"max_cycles": 12} | SMALLER.get(env_id, {})
    if kind == "gymnasium":
        return gymnasium.make(env_id, **options)
    return pettingzoo.make(kind, env_id, **options)


def make(kind, env_id):
    """Copies share their game, which is then solved once."""
    return copy.deepcopy(_unplayed(kind, env_id))


def test_every_named_game_has_an_id_in_each_registry():
    assert [f"saddlegym/{name}-v0" for name in NAMED_GAMES] == IDS
    assert {*IDS} <= pettingzoo.aec_registry.keys() & pettingzoo.parallel_registry.keys()


@pytest.mark.parametrize("env_id", IDS)
def test_pettingzoo_checks(env_id):
    parallel, aec = (functools.partial(make, kind, env_id) for kind in ("parallel", "aec"))
    checks.parallel_api_test(parallel(), num_cycles=20)
    checks.api_test(aec(), num_cycles=20)
    checks.parallel_seed_test(parallel, num_cycles=20)
    checks.seed_test(aec, num_cycles=20)
    state_test(aec(), parallel())
    options = {"metrics": ()} | SMALLER.get(env_id, {})
    checks.max_cycles_test(
        SimpleNamespace(
            parallel_env=functools.partial(pettingzoo.make, "parallel", env_id, **options),
            env=functools.partial(pettingzoo.make, "aec", env_id, **options),
        )
    )
    if isinstance(parallel().game, MatrixGame):
        checks.parallel_api_test(DiscreteActions(parallel()), num_cycles=20)
        checks.parallel_seed_test(lambda: DiscreteActions(parallel()), num_cycles=20)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasium_and_stable_baselines3_checks(env_id):
    from stable_baselines3.common.env_checker import check_env

    primal = make("gymnasium", env_id).unwrapped
    views = [SingleAgentEnv(primal.game, agent="dual_0")]
    if isinstance(primal.game, MatrixGame):
        views.append(SingleAgentEnv(primal.game, discrete=True))
    for env in [primal, *views]:
        env_checker.check_env(env, skip_render_check=True)
        check_env(env)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("kind", ["parallel", "aec", "gymnasium"])
@pytest.mark.parametrize("env_id", IDS)
def test_a_copy_made_in_mid_episode_plays_on_identically(env_id, kind, duplicate):
    def step(env, random):
        if isinstance(env, SaddleAECEnv):
            env.step(random.random(env.action_space(env.agent_selection).shape))
            return env.last()
        if kind == "gymnasium":
            return env.step(random.random(env.action_space.shape, np.float32))
        return env.step({agent: random.random(env.action_space(agent).shape) for agent in AGENTS})

    env = make(kind, env_id)
    env.reset(seed=3)
    for seed in range(3):  # An odd count leaves the AEC view between its two turns.
        step(env, np.random.default_rng(seed))
    twin = duplicate(env)
    played = [[step(each, np.random.default_rng(s)) for s in range(9)] for each in (env, twin)]
    np.testing.assert_equal(*played)


@pytest.mark.parametrize("env_id", IDS)
def test_the_zero_action_plays_the_start_and_the_solution_is_within_reach(env_id):
    game = make("parallel", env_id).game
    solution, metric = game.solve()[:2], game.metrics[0]
    measure = getattr(game, metric)
    assert measure(*game.start) > 1e-2 > 1e3 * measure(*solution)
    for agent, start, solved in zip(AGENTS, game.start, solution, strict=True):
        env = SingleAgentEnv(game, agent=agent, opponent=game.start[agent == AGENTS[0]])
        _, first = env.reset(seed=0)
        *_, info = env.step(np.zeros(len(start), np.float32))
        assert info[metric] == pytest.approx(first[metric]) == measure(*game.start)
        action = ((solved - start) / env._view.radius).astype(np.float32)
        assert action in env.action_space
        assert env.point(action) == pytest.approx(solved, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("env_id", IDS)
def test_against_the_default_opponent_a_seat_can_improve_on_its_start(env_id, agent):
    env = SingleAgentEnv(make("parallel", env_id).game, agent=agent, metrics=())
    env.reset()
    gradient, untrained, *_ = env.step(np.zeros(env.action_space.shape))
    downhill = -gradient / abs(gradient).max()
    assert max(env.step(size * downhill)[1] for size in (0.01, 0.1, 1)) > untrained + 1e-3


@pytest.mark.parametrize("env_id", IDS)
def test_every_game_renders_as_text(env_id):
    env = make("parallel", env_id)
    env.render_mode = "ansi"
    _, infos = env.reset(seed=0)
    assert f"residual {infos['dual_0']['residual']:.3g}" in env.render()


@pytest.mark.parametrize("name", sorted({*NAMED_GAMES} - {"leduc", "liars-dice", "goofspiel"}))
def test_just_the_unbounded_named_games_take_a_gap_radius(name):
    if make_game(name).bounded:
        with pytest.raises(ValueError, match="option 'gap_radius'"):
            make_game(name, gap_radius=0.5)
    else:
        assert make_game(name, gap_radius=0.5, start="random").gap_region[0].radius == 0.5
