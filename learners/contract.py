"""`check_learner`: does a learner do what `run` relies on?"""

import copy
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np

from .. import envs
from ..envs import AGENTS, Briefing, SaddleEnv
from ..envs.arrays import Array
from ..envs.checks import finite_array
from ..envs.episode import Episode
from ..envs.settings import arguments
from .jit.openings import plainly
from .jit.scope import is_wrapper
from .learner import TOLERANCE

_LARGE = "leduc", "liars-dice", "goofspiel"


class _Record(NamedTuple):
    """What one seat was told and what it played, with an entry for each step."""

    briefing: Briefing
    points: list[Array]
    gradients: list[Array]
    rewards: list[Any]


def check_learner(learner: Any, *envs: SaddleEnv) -> list[str]:
    """Play a learner against itself, and raise an error at the first thing that `run` cannot trust.

    In each environment, either its `check` refuses with a `ValueError` that names it, or:

    - `act()`, and `strategy` if it has one, are finite and have the shape of the start, and
      `strategy` lies in the domain;
    - its play follows from its briefing and its own feedback: not from global random numbers, the
      other seat's copy of it, or whether `strategy` was read;
    - `reset` forgets the episode before;
    - if it is `batched`, each row plays as it would alone;
    - under `@jit`, it plays as the undecorated class does.

    It does not judge whether the learner converges. Neither the learner nor `envs` are changed.

    Args:
        learner: An instance with the methods `reset`, `act` and `observe`.
        envs: Any number of plain `SaddleEnv` objects. By default it plays 12 steps of each named
            game but the three large trees, and of a few awkward games, under every feedback model
            that applies.

    Returns:
        A list of the reasons that the learner gave for refusing environments. If it refuses them
            all, that is a `ValueError`.

    Example:
        >>> from saddlegym.envs import make_env
        >>> from saddlegym.learners import MWU
        >>> envs = make_env("rps", max_cycles=20), make_env("bilinear", max_cycles=20)
        >>> [reason[:27] for reason in check_learner(MWU(), *envs)]
        ['MWU plays on a Simplex or a']
    """
    if isinstance(learner, type):
        raise TypeError(f"a learner must be an instance: write {learner.__name__}()")
    if not all(type(env) is SaddleEnv for env in envs):
        raise TypeError(f"each of envs must be a plain SaddleEnv, got {envs}")
    name, refusals = type(learner).__name__, []
    for env in (envs := envs or contract_envs()):
        try:
            if reason := _refusal(learner, env):
                refusals.append(reason)
            else:
                _check_play(learner, env)
        except Exception as error:
            error.add_note(f"check_learner: {name} on {env.game.name} with {env.feedback!r}")
            raise
    if len(refusals) == len(envs):
        raise ValueError(f"{name} refused every environment, so nothing was checked: {refusals[0]}")
    return list(dict.fromkeys(refusals))


def contract_envs(steps: int = 12) -> tuple[SaddleEnv, ...]:
    """Every small named game and a few awkward ones, under each feedback model that applies."""
    custom = envs.CustomGame(
        dF_dx=lambda x, y: y[:1] + y[1:],
        dF_dy=lambda x, y: x - [1.5, 2.5],
        x_domain=envs.Bounds([1], [3]),
        y_domain=envs.Ball(2, 1),
        name="a box and a ball, with no rewards",
    )
    zeros = envs.MatrixGame([[0, 0, 0]], name="one row of zeros")
    large = envs.MatrixGame([[2000, -1000], [-1000, 1000]], name="large payoffs")
    models = envs.Exact(), envs.GaussianNoise(0.1), envs.MultiplicativeNoise(0.5, 0.1)
    models += envs.StudentTNoise(0.1, 3), envs.SampledActions(), envs.Bandit(0.1), envs.Minibatch(4)
    listed = []
    named = [build() for name, build in envs.NAMED_GAMES.items() if name not in _LARGE]
    for game in *named, zeros, large, custom:
        for feedback in models:
            with suppress(ValueError):  # The model does not apply to the game.
                listed.append(SaddleEnv(game, feedback, max_cycles=steps, metrics=()))
    return tuple(listed)


def _refusal(learner: Any, env: SaddleEnv) -> str | None:
    episode = Episode(env.game, env.feedback, [0], env.max_cycles)
    try:
        for agent in AGENTS:
            briefing = episode.briefing(agent, batched=False)
            briefing.admit(learner)
            if hasattr(learner, "check"):
                learner.check(briefing)
    except ValueError as error:
        # A learner that is one of several methods may go by that setting, as in "PPO".
        names = type(learner).__name__, *arguments(learner).values()
        if not any(isinstance(name, str) and name in str(error) for name in names):
            raise RuntimeError(f"a refusal must name {names[0]}, but says only: {error}") from None
        return str(error)
    return None


def _check_play(learner: Any, env: SaddleEnv) -> None:
    seeds = (0, 1) if getattr(learner, "batched", False) else (0,)
    episodes = [_play(learner, env, seed) for seed in seeds]
    for records in zip(*episodes, strict=True):
        with _player(learner) as player:
            _replay(
                player,
                records[0],
                "given the same briefing and feedback. Draw random numbers from briefing.seed, "
                "keep state on the instance, and change none when strategy is read",
            )
            _replay(player, records[0], "after a second reset, which must forget the first episode")
        if is_wrapper(type(learner).observe):
            with _player(learner) as player, plainly():
                _replay(player, records[0], "without @jit")
        if len(seeds) > 1:
            batch = Episode(env.game, env.feedback, seeds, env.max_cycles)
            briefing = batch.briefing(records[0].briefing.agent, batched=True)
            rows = [list(np.stack(field, axis=1)) for field in [*zip(*records, strict=True)][1:]]
            with _player(learner) as player:
                _replay(player, _Record(briefing, *rows), "in a batch, though `batched` is true")


def _play(learner: Any, env: SaddleEnv, seed: int) -> list[_Record]:
    env = SaddleEnv(env.game, env.feedback, max_cycles=env.max_cycles, metrics=())
    env.reset(seed=seed)
    records = {agent: _Record(env.briefing(agent), [], [], []) for agent in AGENTS}
    with _player(learner) as primal, _player(learner) as dual:
        players = dict(zip(AGENTS, (primal, dual), strict=True))
        for agent, player in players.items():
            player.reset(env.briefing(agent))
        while env.agents:
            actions = {agent: _act(players[agent], records[agent]) for agent in AGENTS}
            observations, rewards, *_ = env.step(actions)
            for agent, player in players.items():
                record = records[agent]
                record.points.append(actions[agent])
                record.gradients.append(observations[agent].copy())
                record.rewards.append(rewards[agent])
                player.observe(observations[agent], rewards[agent])
                _check_strategy(player, record)
    return list(records.values())


def _check_strategy(player: Any, record: _Record) -> None:
    if (strategy := getattr(player, "strategy", None)) is None:
        return
    strategy = finite_array("strategy", strategy, *record.briefing.start.shape)
    outside = np.linalg.norm(record.briefing.domain.project(strategy) - strategy)
    if outside > TOLERANCE * (np.linalg.norm(strategy) + record.briefing.distance):
        raise ValueError(
            f"the strategy of {type(player).__name__} is outside {record.briefing.domain!r} "
            f"at step {len(record.points)}: {strategy}"
        )


def _replay(player: Any, record: _Record, circumstance: str) -> None:
    """Feed a player the recorded feedback. With no opponent to answer, rounding cannot grow."""
    player.reset(copy.deepcopy(record.briefing))
    points = []
    for gradient, reward in zip(record.gradients, record.rewards, strict=True):
        points.append(_act(player, record))
        player.observe(gradient.copy(), copy.copy(reward))
    errors = np.abs(np.subtract(points, record.points)).reshape(len(points), -1).max(axis=1)
    if (differs := errors > 1e-9 * np.abs(record.points).max()).any():
        where = f"step {differs.argmax() + 1} as {record.briefing.agent}"
        raise RuntimeError(f"{type(player).__name__} plays differently at {where} {circumstance}")


def _act(player: Any, record: _Record) -> Array:
    """The point that is played: the environment projects an action."""
    point = finite_array("the point from act()", player.act(), *record.briefing.start.shape)
    return record.briefing.domain.project(point)


def _player(learner: Any) -> AbstractContextManager[Any]:
    return (closing if hasattr(learner, "close") else nullcontext)(copy.deepcopy(learner))
