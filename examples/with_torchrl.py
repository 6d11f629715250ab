"""Collect a TorchRL rollout with a network for each agent, on a 3×5 matrix game."""

from saddlegym.envs import RLView, make_env
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP

view = RLView(make_env("random-matrix", rows=3, columns=5, max_cycles=20))
env = PettingZooWrapper(view, categorical_actions=False, seed=0)

# TorchRL puts each agent in a group of its own, named "primal" or "dual".
networks = [
    TensorDictModule(MLP(n, n), in_keys=[(group, "observation")], out_keys=[(group, "action")])
    for group, n in (("primal", 3), ("dual", 5))
]
rollout = env.rollout(20, TensorDictSequential(*networks)).detach()
gaps = rollout["next", "primal", "info", "gap"].flatten()
print("gaps:", gaps.numpy().round(2))
