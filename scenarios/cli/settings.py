"""The scenario that a command asks for: defaults for a game, and options in place of settings."""

import inspect
import re
from typing import Any

import numpy as np

from ...envs import Game, Lagrangian, MatrixGame, TreeGame
from ...envs.checks import non_negative
from ...envs.games.regression.regression import Regression
from ..sweeps.grids import size
from ..sweeps.names import builders, lookup, plain
from .subjects import described

LEARNERS = ["PS-EG", "PS-OGDA", "GOMA", "TrailingAnchor", "EG", "OGDA"]
TREE_LEARNERS = ["CFR", "RegretMatching", "MMD", "PS-OGDA", "TrailingAnchor"]
BANDIT_LEARNERS = ["Exp3", "Exp3IX", "RegularizedExp3"]  # The last has no form for a tree.
STEPS, SEEDS, BATCH = 50_000, 8, 32
RELATIVE_NOISE = 0.1

_OPTIONS = {"learners": "--learner", "metrics": "--metric", "feedback": "--noise or --feedback"}


def game_settings(spec: Any, game: Game, asked: dict[str, Any] | None = None) -> dict[str, Any]:
    """The learners and the feedback that suit the game. `asked` has the options given."""
    asked = asked or {}
    bandit = "feedback" in asked and plain(described(asked["feedback"])["type"]) == "bandit"
    learners, steps, seeds = BANDIT_LEARNERS if bandit else LEARNERS, STEPS, SEEDS
    if isinstance(game, TreeGame):  # A large tree gets fewer steps.
        learners = BANDIT_LEARNERS[:-1] if bandit else TREE_LEARNERS
        affordable = float(f"{4e7 / (game.x_domain.n + game.y_domain.n):.1g}")
        steps = int(np.clip(affordable, 1000, STEPS))
    if isinstance(game, TreeGame) or (isinstance(game, Lagrangian) and "file" in spec):
        feedback = {"type": "Exact"}
        seeds = SEEDS if "noise" in asked or "feedback" in asked else 1  # Or one tells all.
    elif isinstance(game, Regression) or getattr(game, "rows", None):
        feedback = {"type": "Minibatch", "size": BATCH}
    else:
        feedback = {"type": "GaussianNoise", "std": default_noise(game)}
    return {
        "game": spec,
        "feedback": feedback,
        "learners": learners,
        "steps": steps,
        "seeds": seeds,
    }


def default_noise(game: Game) -> float:
    """A tenth of half the payoffs' range, or of the typical gradient entry at the start."""
    if isinstance(game, MatrixGame):
        scale = np.ptp(game.reward_range or ()) / 2
    else:
        scale = np.sqrt(np.mean(np.concatenate(game.gradients(*game.start)) ** 2))
    return float(f"{RELATIVE_NOISE * (scale or 1):.2g}")


def with_options(settings: dict[str, Any], asked: dict[str, Any]) -> dict[str, Any]:
    """The settings, with those that the options replace. A setting that varies cannot be."""
    changes = {key: asked[key] for key in ("steps", "seeds") if key in asked}
    if "learner" in asked:
        changes["learners"] = [_learner(word) for word in asked["learner"]]
    if "noise" in asked or "feedback" in asked:
        changes["feedback"] = _feedback(settings.get("feedback"), asked)
    if "metric" in asked:
        own = settings.get("metrics", "default")
        changes["metrics"] = [*(own if isinstance(own, list) else [own]), *asked["metric"]]
    for key in changes:
        if _varies(settings, key):
            option = _OPTIONS.get(key, f"--{key}")
            raise ValueError(f"{option} does not apply, because this scenario varies its {key}")
    return settings | changes


def _varies(settings: dict[str, Any], key: str) -> bool:
    cases = settings.get("cases")
    own = cases.values() if isinstance(cases, dict) else ()
    if any(isinstance(case, dict) and key in case for case in own):
        return True
    return key != "learners" and size(settings.get(key), (key,)) > 1


def _learner(word: str) -> dict[str, Any]:
    if len(seats := re.split(r"\s+vs\s+", word.strip(), maxsplit=1)) == 1:
        return described(word)
    primal, dual = (described(f"Fixed(point={s})" if s.startswith("[") else s) for s in seats)
    return {"primal": primal, "dual": dual}


def _feedback(current: Any, asked: dict[str, Any]) -> dict[str, Any]:
    """`--noise` sets the `std` of the model in use, or else brings Gaussian noise."""
    if "feedback" in asked:
        feedback = described(asked["feedback"])
        if "noise" in asked and "std" in feedback:
            raise ValueError("--noise and --feedback both set std; drop one")
        if isinstance(current, dict) and plain(str(current.get("type"))) == plain(feedback["type"]):
            feedback = current | feedback
    elif isinstance(current, dict) and {"std", "scale"} & {*current}:
        feedback = current
    else:
        feedback = {"type": "GaussianNoise"}
    if "noise" not in asked:
        return feedback
    if ":" not in (name := str(feedback.get("type"))):
        name = lookup("feedback", name, builders("feedback"))
        if "std" not in inspect.signature(builders("feedback")[name]).parameters:
            raise ValueError(f"--noise does not apply to the feedback {name}")
    return feedback | {"std": non_negative("--noise", asked["noise"])}
