"""Build a game: a portfolio of three assets plays against a market that shifts their returns."""

import numpy as np
from saddlegym.envs import Ball, GaussianNoise, QuadraticGame, SaddleEnv, Simplex
from saddlegym.learners import GOMA, PSOGDA
from saddlegym.scenarios import run

returns = np.array([0.9, 0.6, 0.2])
variances = np.array([1.0, 0.4, 0.1])

# F(x, y) = ½ Σ varianceᵢ·xᵢ² − (returns + y)ᵀx, for weights x and a shift y of length up to 0.3.
game = QuadraticGame(
    -np.eye(3), P=variances, b=-returns, x_domain=Simplex(3), y_domain=Ball(3, 0.3), name="market"
)
env = SaddleEnv(game, GaussianNoise(0.1), max_cycles=20_000)
result = run(env, {"PS-OGDA": PSOGDA(), "GOMA": GOMA()}, seeds=8)

learned = result.strategies["PS-OGDA"][0].mean(axis=0)
print(result)
print("learned weights:", learned.round(2), "exact:", game.solve().x.round(2))
