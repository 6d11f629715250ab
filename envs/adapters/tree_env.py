"""A game tree as a PettingZoo AEC environment, played one hand at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..arrays import Array
from ..briefing import AGENTS, DUAL, PRIMAL
from ..checks import choice, count, finite_array
from ..games.trees.game import TreeGame
from ..games.trees.tree import CHANCE, LEAF
from .discrete import pure_action

# From a batch of observations and their action masks to the probabilities of the actions.
PolicyFunction = Callable[[np.ndarray, np.ndarray], Any]

_SEATS = {PRIMAL: 0, DUAL: 1}
_BATCH_ENTRIES = 2**22


class TreeEnv(AECEnv):
    """A PettingZoo AEC environment that plays one hand of a game tree in each episode.

    ## Agents
    `primal_0` is the first player and `dual_0` the second. Their spaces are equal, so that one
    network can play both seats. The environment makes chance's moves.

    ## Action space
    Action k is the k-th action of the current information set, in the order of `game.actions`. An
    illegal action raises `ValueError` and changes nothing.

    ## Observation space
    An observation is a dict. Its `observation` is a float32 one-hot vector over the first player's
    information sets and then the second's, and its `action_mask` has a 1 for each legal action.
    Both are zero for an agent who is not to move.

    ## Rewards and episode end
    At a leaf, the first player gets its payoff, the second the opposite, and both terminate.

    Args:
        game: A `TreeGame`.
        render_mode: With `"ansi"`, `render()` returns the mover's information set and actions, or
            the payoff. With `"human"`, that is printed at every move.

    Attributes:
        information_sets: For each entry of an observation, its agent and the set's name.
    """

    metadata = {  # noqa: RUF012
        "name": "saddlegym_tree_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(self, game: TreeGame, *, render_mode: str | None = None) -> None:
        if not isinstance(game, TreeGame):
            raise TypeError(f"TreeEnv needs a TreeGame such as make_game('kuhn'), got {type(game)}")
        self.game, self._nodes, players = game, game.tree.nodes, game.tree.players
        modes = self.metadata["render_modes"]
        self.render_mode = render_mode and choice("render_mode", render_mode, modes)
        self.information_sets = [(a, name) for a in AGENTS for name in players[_SEATS[a]].names]
        if not self.information_sets:
            raise ValueError(f"no player ever moves in {game.name}")
        self._offsets = 0, len(players[0].names)
        sizes = np.concatenate([player.treeplex.sizes for player in players])
        self._masks = (np.arange(sizes.max()) < sizes[:, None]).astype(np.int8)
        sets, actions = self._masks.shape
        self.possible_agents, self.agents = list(AGENTS), []
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (sets,), np.float32),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in AGENTS
        }
        self._random: np.random.Generator | None = None
        self._node, self._set = 0, -1

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[choice("agent", agent, AGENTS)]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[choice("agent", agent, AGENTS)]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a hand.

        Args:
            seed: It fixes chance's moves. Without one, the draws carry on from the hand before.
            options: It is ignored.
        """
        if seed is not None or self._random is None:
            self._random = np.random.default_rng(seed if seed is None else count("seed", seed, 0))
        self.agents = [PRIMAL, DUAL]
        self.rewards, self._cumulative_rewards = {PRIMAL: 0.0, DUAL: 0.0}, {PRIMAL: 0.0, DUAL: 0.0}
        self.terminations = {PRIMAL: False, DUAL: False}
        self.truncations = {PRIMAL: False, DUAL: False}
        self.infos = {PRIMAL: {}, DUAL: {}}
        self._go_to(0)

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        sets, actions = self._masks.shape
        observation = np.zeros(sets, np.float32)
        if self._set >= 0 and agent == self.agent_selection:
            observation[self._set] = 1
            return {"observation": observation, "action_mask": self._masks[self._set].copy()}
        if agent not in AGENTS:
            choice("agent", agent, AGENTS)
        return {"observation": observation, "action_mask": np.zeros(actions, np.int8)}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise RuntimeError("no hand is being played: call reset() to deal one")
        if self._set < 0:  # After the hand, each agent leaves by one step with no action.
            if action is not None:
                raise ValueError(f"the hand is over, so the only action is None, got {action!r}")
            agent = self.agents.pop(0)
            del self.terminations[agent], self.truncations[agent], self.infos[agent]
            del self._cumulative_rewards[agent]
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self.agent_selection = DUAL
            return
        edges = self._nodes.edges
        first = edges.item(self._node)
        legal = edges.item(self._node + 1) - first
        if not (type(action) in (int, np.int64) and 0 <= action < legal):
            agent, name = self.information_sets[self._set]
            action = pure_action(f"the action of {agent} at {name!r}", action, legal)
        self._go_to(self._nodes.child.item(first + action))

    def render(self) -> str | None:
        """Who is to move, with its information set and actions, or else the hand's payoff.

        In "human" mode this is printed, at every move.
        """
        if self._random is None:
            raise RuntimeError("no hand is being played: call reset() to deal one")
        text = f"{PRIMAL} gets {self._nodes.payoff[self._node]:g}"
        if self._set >= 0:
            agent, name = self.information_sets[self._set]
            seat = _SEATS[agent]
            actions = self.game.tree.players[seat].actions[self._set - self._offsets[seat]]
            text = f"{agent} at {name!r} chooses from {actions}"
        return print(text) if self.render_mode == "human" else text

    def close(self) -> None:
        pass

    def points(self, policy: PolicyFunction | Mapping[str, PolicyFunction]) -> tuple[Array, Array]:
        """The points x and y that a policy plays, found by asking it at every information set.

        Args:
            policy: A function that takes a batch of observations and a batch of their masks, both
                NumPy arrays, and returns a row of probabilities for each. It may also be a dict
                with such a function for each agent. Probability on an illegal action is an error.
        """
        if isinstance(policy, Mapping) and set(policy) != set(AGENTS):
            raise ValueError(f"policy must hold one for each of {AGENTS}, got {list(policy)}")
        x, y = (
            self._point(_SEATS[agent], policy[agent] if isinstance(policy, Mapping) else policy)
            for agent in AGENTS
        )
        return x, y

    def exploitability(self, policy: PolicyFunction | Mapping[str, PolicyFunction]) -> float:
        """The exact exploitability of a `policy`, which is half the gap of its `TreeEnv.points`."""
        return self.game.gap(*self.points(policy)) / 2

    def _go_to(self, node: int) -> None:
        """Move there, and on past chance's nodes."""
        nodes, random = self._nodes, self._random
        assert random is not None
        while (mover := nodes.mover.item(node)) == CHANCE:
            edge, last, level = (
                nodes.edges.item(node),
                nodes.edges.item(node + 1) - 1,
                random.random(),
            )
            while edge < last and (level := level - nodes.probability.item(edge)) >= 0:
                edge += 1
            node = nodes.child.item(edge)
        self._node = node
        if mover == LEAF:
            payoff = nodes.payoff.item(node)
            self.rewards = {PRIMAL: payoff, DUAL: 0.0 - payoff}
            self._cumulative_rewards = self.rewards.copy()
            self.terminations = {PRIMAL: True, DUAL: True}
            self.agent_selection, self._set = PRIMAL, -1
        else:
            self.agent_selection = AGENTS[mover]
            self._set = self._offsets[mover] + nodes.information_set.item(node)
        if self.render_mode == "human":
            self.render()

    def _point(self, seat: int, policy: PolicyFunction) -> Array:
        if not callable(policy):
            raise TypeError(
                f"policy must be a function of observations and masks, got {policy!r:.80}"
            )
        treeplex, sets = self.game.tree.players[seat].treeplex, len(self._masks)
        stop, size = self._offsets[seat] + len(treeplex.sizes), max(1, _BATCH_ENTRIES // sets)
        weights = [np.ones(1)]
        for first in range(self._offsets[seat], stop, size):
            masks = self._masks[first : min(first + size, stop)]
            answer = policy(np.eye(len(masks), sets, first, np.float32), masks.copy())
            answer = answer.tolist() if hasattr(answer, "detach") else answer  # Any torch tensor.
            rows = finite_array("the policy's probabilities", answer, *masks.shape)
            legal = (rows * masks).sum(axis=1)
            wrong = (
                (rows < 0).any(axis=1) | (abs(legal - 1) > 1e-4) | (rows.sum(axis=1) > legal + 1e-4)
            )
            for row in np.flatnonzero(wrong)[:1]:
                agent, name = self.information_sets[first + row]
                raise ValueError(
                    f"the policy of {agent} at {name!r} must be probabilities that sum to 1 over "
                    f"the legal actions {masks[row]}, got {rows[row]}"
                )
            weights.append(rows[masks == 1])
        return treeplex.point(np.concatenate(weights))
