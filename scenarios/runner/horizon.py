"""Whether a learner's play depends on the horizon, in which case its slope is not a rate."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...envs.briefing import AGENTS
from ...envs.episode import Episode


def depends_on_horizon(
    pair: Sequence[Any], episode: Episode, checkpoints: Sequence[int], outcome: np.ndarray
) -> bool | None:
    """Whether either learner does, or `None` if there is no telling or no curve to fit.

    One that never read the horizon does not. Otherwise a `@jit` learner does if its signature
    differs under a hundredth of the horizon, and any other learner may.
    """
    unsure, shorter = False, max(episode.horizon // 100, 2)
    if len(checkpoints) < 3:
        return None
    for learner, agent, read in zip(pair, AGENTS, outcome["read_horizon"].T, strict=True):
        if not read.any():
            continue
        if not (getattr(learner, "compiled", False) and hasattr(learner, "signature")):
            unsure = True
            continue
        briefing = episode.briefing(agent, batched=False)
        try:
            other = learner.signature(dataclasses.replace(briefing, horizon=shorter), checkpoints)
            if other != learner.signature(briefing, checkpoints):
                return True
        except Exception:  # It may refuse so short a run. That must not cost the real one.
            unsure = True
    return None if unsure else False
