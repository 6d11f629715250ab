"""Train PPO on one seat, then let it play in `run`, both frozen and while it learns."""

from saddlegym.envs import make_env
from saddlegym.learners import PSOGDA, SB3Player
from saddlegym.scenarios import run
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

# Train against an opponent who favours rock. The prefix "saddlegym.envs:" makes Gymnasium import
# saddlegym, so the id also works in the worker processes of a SubprocVecEnv.
options = {"opponent": [0.8, 0.2, 0], "discrete": True}
envs = make_vec_env("saddlegym.envs:saddlegym/biased-rps-v0", 4, seed=0, env_kwargs=options)
model = PPO("MlpPolicy", envs, seed=0, gamma=0, n_steps=64, n_epochs=4, learning_rate=3e-3)
model.learn(2048)

# The trained model plays frozen, and a fresh PPO learns as it plays. Each meets PS-OGDA.
pairs = {
    "frozen": (SB3Player(model), PSOGDA()),
    "learning": (SB3Player("PPO", save_to="models"), PSOGDA()),
}
result = run(make_env("biased-rps", max_cycles=512), pairs, seeds=1)
print(result)
print("the frozen model's rock, paper, scissors:", result.strategies["frozen"][0][0].round(2))
