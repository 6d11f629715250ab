"""What many tests share: the hand-written loop, and plain transcriptions to check against."""

import copy
import subprocess
import sys

import numpy as np
from saddlegym.envs import AGENTS, MatrixGame

BIASED_RPS = np.array([[0.0, -1, 3], [1, 0, -1], [-3, 1, 0]])
# Options under which a named game is quick to build and to solve.
SMALLER = {"liars-dice": {"sides": 3}}


def uniform_game(seed, rows, columns):
    return MatrixGame(np.random.default_rng(seed).uniform(-1, 1, (rows, columns)))


class Play:
    """One episode of the hand-written loop. Each list has an entry for each step."""

    def __init__(self, env, learners, seed=0):
        pair = learners if isinstance(learners, tuple) else (learners, learners)
        players = dict(zip(AGENTS, map(copy.deepcopy, pair), strict=True))
        env.reset(seed=seed)
        for agent, player in players.items():
            player.reset(env.briefing(agent))
        self.played, self.gradients, self.iterates, self.rewards, self.infos = [], [], [], [], []
        while env.agents:
            actions = {agent: player.act() for agent, player in players.items()}
            observations, rewards, _, _, infos = env.step(actions)
            self.played.append(np.concatenate(list(actions.values())))
            self.gradients.append(np.concatenate(list(observations.values())))
            for agent, player in players.items():
                player.observe(observations[agent], rewards[agent])
            self.iterates.append(np.concatenate([player.strategy for player in players.values()]))
            self.rewards.append([rewards[agent] for agent in AGENTS])
            self.infos.append(infos[AGENTS[0]])


def project_by_sorting(v, total=1):
    shifts = (np.cumsum(np.sort(v)[::-1]) - total) / np.arange(1, len(v) + 1)
    return np.maximum(v - shifts.max(), 0)


def joint_projection(game):
    """Π on the joint point of a matrix game or an unconstrained one, with none of our code."""
    if not isinstance(game, MatrixGame):
        return lambda u: u
    n = game.x_domain.n
    return lambda u: np.concatenate([project_by_sorting(u[:n]), project_by_sorting(u[n:])])


def python(code, **options):
    """Run code in a fresh interpreter, which must succeed."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done
