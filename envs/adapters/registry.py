"""Every named game under the id `saddlegym/<name>-v0`, in PettingZoo and in Gymnasium."""

import inspect
from collections.abc import Iterable
from typing import Any

import gymnasium
import pettingzoo
from gymnasium.envs.registration import WrapperSpec

from ..checks import choice
from ..feedback import Feedback
from ..feedback.noise import GaussianNoise
from ..games.named import NAMED_GAMES, make_game
from .aec import SaddleAECEnv
from .base import DEFAULT_STEPS
from .parallel import SaddleEnv
from .single_agent import SingleAgentEnv

DEFAULT_NOISE = 0.1


def make_env(
    game: str,
    feedback: Feedback | None = None,
    *,
    max_cycles: int = DEFAULT_STEPS,
    metrics: Iterable[str] | None = None,
    render_mode: str | None = None,
    **options: Any,
) -> SaddleEnv:
    """A `SaddleEnv` of a named game, whose feedback is noisy by default.

    Args:
        game: One of the keys of `NAMED_GAMES`.
        feedback: A `Feedback` model. The default is `GaussianNoise(0.1)`.
        max_cycles, metrics, render_mode: As in `SaddleEnv`.
        options: The game's own options, as in `make_game`. A `seed` among them draws the game, and
            does not seed an episode.
    """
    return SaddleEnv(
        make_game(game, **options),
        GaussianNoise(DEFAULT_NOISE) if feedback is None else feedback,
        max_cycles=max_cycles,
        metrics=metrics,
        render_mode=render_mode,
    )


def _make_aec_env(**options: Any) -> SaddleAECEnv:
    return SaddleAECEnv(make_env(**options))


def _make_single_agent_env(
    game: str, feedback: Feedback | None = None, **options: Any
) -> SingleAgentEnv:
    names = inspect.signature(SingleAgentEnv).parameters
    for option in options:
        try:
            choice("option", option, [*names, *inspect.signature(NAMED_GAMES[game]).parameters])
        except ValueError as error:  # TorchRL offers options, and retries on Python's own wording.
            raise TypeError(f"got an unexpected keyword argument {option!r}: {error}") from None
    own = {name: options.pop(name) for name in names if name in options}
    env = make_env(game, feedback, **options)
    return SingleAgentEnv(env.game, env.feedback, **own)


class _DefaultSteps(int):
    """The registered `max_episode_steps`, as opposed to an equal number that a user asks for."""


def _one_horizon(env: Any) -> gymnasium.Env:
    """Make `max_episode_steps` and `max_cycles` one number: the lower of those that were given.

    `gymnasium.make` keeps the first from the environment, and puts it in a `TimeLimit`. This takes
    that wrapper's place, so that a learner in the other seat is told the true horizon.
    """
    seat = env.unwrapped
    if isinstance(env, gymnasium.wrappers.TimeLimit):
        steps, env = env._max_episode_steps, env.env
        if not isinstance(steps, _DefaultSteps):
            seat.max_cycles = min(steps, seat.spec.kwargs.get("max_cycles", steps))
    seat.spec.max_episode_steps, seat.spec.additional_wrappers = seat.max_cycles, _WRAPPERS
    return env


_WRAPPERS = (WrapperSpec("OneHorizon", f"{__name__}:_one_horizon", {}),)

# Gymnasium reads the render modes from the entry point, to offer "rgb_array_list" and the like.
vars(_make_single_agent_env)["metadata"] = SingleAgentEnv.metadata

for _name in NAMED_GAMES:
    _id = f"saddlegym/{_name}-v0"
    pettingzoo.register("parallel", _id, make_env, kwargs={"game": _name})
    pettingzoo.register("aec", _id, _make_aec_env, kwargs={"game": _name})
    gymnasium.register(
        _id,
        f"{__name__}:_make_single_agent_env",
        max_episode_steps=_DefaultSteps(DEFAULT_STEPS),
        additional_wrappers=_WRAPPERS,
        kwargs={"game": _name},
    )
