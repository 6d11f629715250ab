"""Train PPO on Kuhn poker in one file, in the style of CleanRL. One network plays both seats."""

import numpy as np
import torch
from saddlegym.envs import TreeEnv, make_game
from torch import nn
from torch.distributions import Categorical

UPDATES, HANDS, EPOCHS, LEARNING_RATE, CLIP, ENTROPY = 40, 128, 4, 3e-3, 0.2, 0.1

torch.manual_seed(0)
env = TreeEnv(make_game("kuhn"))
env.reset(seed=0)
sets, actions = len(env.information_sets), int(env.action_space("primal_0").n)
network = nn.Sequential(nn.Linear(sets, 64), nn.Tanh(), nn.Linear(64, actions + 1))
optimizer = torch.optim.Adam(network.parameters(), betas=(0.0, 0.999))


def forward(observations: np.ndarray, masks: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """The masked logits and the value."""
    outputs = network(torch.as_tensor(observations))
    return outputs[..., 1:].masked_fill(torch.as_tensor(masks == 0), -1e8), outputs[..., 0]


@torch.no_grad()
def policy(observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
    return forward(observations, masks)[0].softmax(-1)


def play_hand() -> list[tuple]:
    """Each decision's observation, mask and action, with the payoff of the agent who made it."""
    env.reset()
    decisions, payoffs = [], {}
    for agent in env.agent_iter():
        seen, payoffs[agent], terminated, _, _ = env.last()
        action = None
        if not terminated:
            action = policy(seen["observation"], seen["action_mask"]).multinomial(1).item()
            decisions.append((agent, seen["observation"], seen["action_mask"], action))
        env.step(action)
    return [(*decision, payoffs[agent]) for agent, *decision in decisions]


for update in range(UPDATES):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / UPDATES)
    rollout = [decision for _ in range(HANDS) for decision in play_hand()]
    observations, masks, chosen, returns = map(np.array, zip(*rollout, strict=True))
    chosen, returns = torch.as_tensor(chosen), torch.as_tensor(returns).float()
    with torch.no_grad():
        logits, values = forward(observations, masks)
        old, advantages = Categorical(logits=logits).log_prob(chosen), returns - values
    for _ in range(EPOCHS):
        logits, values = forward(observations, masks)
        distribution = Categorical(logits=logits)
        ratio = (distribution.log_prob(chosen) - old).exp()
        gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
        loss = -gain - ENTROPY * distribution.entropy() + (values - returns) ** 2 / 2
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
    if update % 10 == 9:
        print(f"{HANDS * (update + 1)} hands: exploitability {env.exploitability(policy):.3f}")
