"""Where a matrix game or a tree starts, if its scenario does not say."""

import numpy as np

from ...envs import MatrixGame, TreeGame
from ...envs.games.game import Point


def unsolved_start(game: MatrixGame | TreeGame) -> Point | None:
    """Another start where uniform play solves the game, as there would be nothing to learn."""
    spread = np.ptp(game.reward_range or ())
    if not spread or game.gap(*game.start) > 1e-9 * spread:
        return None
    x, y = (0.3 * uniform for uniform in game.start)
    if isinstance(game, TreeGame):  # Lean toward a pure plan, drawn once and for all.
        draw = np.random.default_rng(0).standard_normal
        plans = [domain.best_response(draw(domain.n)) for domain in game.domains]
        return x + 0.7 * plans[0], y + 0.7 * plans[1]
    # The actions with the most uneven payoffs are the most exploitable.
    for point, axis in (x, 1), (y, 0):  # A sparse matrix has no `ptp`.
        point[(game.payoff.max(axis) - game.payoff.min(axis)).argmax()] += 0.7
    return x.round(15), y.round(15)
