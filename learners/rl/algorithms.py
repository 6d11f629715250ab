"""Which algorithms can play, and their defaults for a repeated game."""

import copy
import functools
import importlib
import inspect
import os
from numbers import Real
from typing import Any

from ...envs.checks import choice

_PACKAGES = {
    "stable_baselines3": {
        "PPO": "Proximal policy optimisation",
        "A2C": "Advantage actor-critic",
        "SAC": "Soft actor-critic",
        "TD3": "Twin delayed DDPG",
        "DDPG": "Deep deterministic policy gradient",
        "DQN": "Deep Q-network",
    },
    "sb3_contrib": {
        "MaskablePPO": "PPO that masks illegal actions",
        "RecurrentPPO": "PPO with an LSTM policy",
        "TRPO": "Trust region policy optimisation",
        "TQC": "SAC with truncated quantile critics",
        "CrossQ": "SAC with batch normalisation and no target networks",
        "QRDQN": "DQN with quantile regression",
    },
}
ALGORITHMS = {name: package for package, names in _PACKAGES.items() for name in names}

_SET_HERE = {
    "env": "it plays the game that it is briefed on",
    "seed": "the episode's seed fixes its draws",
    "device": "it runs on the CPU, where seeded runs repeat",
}
LOG_STD = -2.0  # Stable-Baselines3's 0 would explore as widely as the actions reach.


def description(name: str) -> str:
    package = ALGORITHMS[name]
    return f"{_PACKAGES[package][name]}, from {package.replace('_', '-')}."


def is_algorithm(value: Any) -> bool:
    """Whether it names an algorithm, as opposed to a trained model or its file."""
    return isinstance(value, type) or (
        isinstance(value, str) and not value.lower().endswith(".zip") and os.sep not in value
    )


def library(package: str, user: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        wanted = package.replace("_", "-")
        raise ModuleNotFoundError(f'{user} needs {wanted}: pip install "{wanted}>=2.7"') from error


def algorithm_class(algorithm: str | type) -> Any:
    if isinstance(algorithm, str):
        spelt = {name.lower(): name for name in ALGORITHMS}.get(algorithm.lower(), algorithm)
        name = choice("algorithm", spelt, ALGORITHMS)
        return getattr(library(ALGORITHMS[name], name), name)
    if not is_a(algorithm, "OnPolicyAlgorithm", "OffPolicyAlgorithm"):
        raise TypeError(
            f"{algorithm.__name__} cannot play: SB3Player needs an algorithm that learns from "
            "single steps, a subclass of OnPolicyAlgorithm or OffPolicyAlgorithm"
        )
    return algorithm


def is_a(kind: type, *names: str) -> bool:
    """`issubclass` by name, which needs no import of sb3-contrib."""
    return any(base.__name__ in names for base in kind.__mro__)


def parameters(kind: type) -> dict[str, Any]:
    """The constructor's keywords and defaults, with those that it passes on to its parent."""
    found: dict[str, Any] = {}
    for base in kind.__mro__:
        own = list(inspect.signature(base.__init__).parameters.values())[1:]
        found = {
            p.name: p.default for p in own if p.kind < p.VAR_POSITIONAL or p.kind == p.KEYWORD_ONLY
        } | found
        if all(p.kind != p.VAR_KEYWORD for p in own):
            break
    return found


def check_options(kind: type, options: dict[str, Any], own: type) -> None:
    valid = [name for name in parameters(kind) if name not in _SET_HERE and name[0] != "_"]
    for name in options:
        if name in _SET_HERE:
            raise ValueError(f"SB3Player takes no {name}: {_SET_HERE[name]}")
        choice(f"{kind.__name__} option", name, [*valid, *list(parameters(own))[1:]])
    if "episode" in str(options.get("train_freq")):
        raise ValueError("train_freq must count steps: SB3Player's whole life is one episode")


def with_defaults(kind: type, options: dict[str, Any], anneal: bool, sets: int) -> dict[str, Any]:
    """The constructor's arguments. `sets` counts a categorical policy's sets, or is 0."""
    # No action affects a later step's reward. A categorical policy's episode is a single hand.
    defaults: dict[str, Any] = {"gamma": 1.0 if sets else 0.0, "device": "cpu"}
    defaults["policy"] = "MlpLstmPolicy" if is_a(kind, "RecurrentPPO") else "MlpPolicy"
    policy: dict[str, Any] = {}
    on_policy = is_a(kind, "OnPolicyAlgorithm")
    if is_a(kind, "PPO", "MaskablePPO", "RecurrentPPO"):
        steps, epochs = options.get("n_steps", 256 if sets else 128), 2 if sets else 4
        defaults |= {"n_steps": steps, "batch_size": steps, "n_epochs": epochs}
        defaults["learning_rate"] = 1e-3
        if "optimizer_class" not in (options.get("policy_kwargs") or {}):
            # Momentum makes two players circle ever wider.
            policy["optimizer_kwargs"] = {"betas": (0.0, 0.999), "eps": 1e-5, "fused": True}
    if sets and "ent_coef" in parameters(kind):
        defaults["ent_coef"] = 0.1
    if sets == 1:  # With nothing to tell apart, hidden layers would only cost time.
        policy["net_arch"] = []
    if on_policy and not sets:
        policy["log_std_init"] = LOG_STD
    settings = defaults | copy.deepcopy(options)  # The algorithms write into `policy_kwargs`.
    settings["policy_kwargs"] = policy | (settings.get("policy_kwargs") or {})
    rate = settings.get("learning_rate", parameters(kind).get("learning_rate"))
    if on_policy and anneal and isinstance(rate, Real):
        settings["learning_rate"] = functools.partial(_annealed, float(rate))
    return settings


def _annealed(rate: float, remaining: float) -> float:
    return rate * (0.01 + 0.99 * remaining**2)
