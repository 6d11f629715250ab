"""Train one PPO policy for both seats of a game, with SuperSuit and Stable-Baselines3."""

import supersuit
from saddlegym.envs import RLView, make_env
from stable_baselines3 import PPO

env = RLView(make_env("shifted-bilinear", max_cycles=1000))

# SuperSuit stacks the agents, so it needs their spaces to match.
padded = supersuit.pad_action_space_v0(supersuit.pad_observations_v0(env))
stacked = supersuit.pettingzoo_env_to_vec_env_v1(padded)
envs = supersuit.concat_vec_envs_v1(stacked, 4, base_class="stable_baselines3")
model = PPO("MlpPolicy", envs, gamma=0, n_steps=32, n_epochs=2).learn(512)

observations, infos = env.reset(seed=0)
actions = {agent: model.predict(observations[agent])[0] for agent in env.agents}
*_, infos = env.step(actions)
print("gap of the policy's first draw:", infos["primal_0"]["gap"])
