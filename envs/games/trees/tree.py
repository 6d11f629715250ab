"""A game tree as flat arrays, and the builder that makes one from a walk."""

import array
import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Indices, Vector
from ...domains.treeplex import Treeplex
from ..constant_sum import check_constant_sum

MAX_NODES = 10**7
CHANCE, LEAF = 2, 3  # What stands for the mover, beside the players 0 and 1.
PLAYERS = "first", "second"


class Nodes(NamedTuple):
    """The nodes in depth-first order from the root, and the edges out of each, for kernels.

    Node i has the edges `edges[i]:edges[i + 1]`, in the order of its actions.

    Attributes:
        mover: For each node, the player 0 or 1, or `CHANCE` or `LEAF`.
        information_set: For a player's node, its set's number in that player's treeplex; else −1.
        x_sequence: For each node, the first player's last sequence on the way to it.
        y_sequence: The same for the second player.
        reach: For each node, the product of chance's probabilities on the way to it.
        payoff: For each node, what the first player receives there: 0 but at a leaf.
        child: For each edge, the node that it leads to.
        probability: For each edge, the chance of taking it; 1 out of a player's node.
    """

    mover: Indices
    information_set: Indices
    x_sequence: Indices
    y_sequence: Indices
    reach: Vector
    payoff: Vector
    edges: Indices
    child: Indices
    probability: Vector


class Decisions(NamedTuple):
    """One player's treeplex, with the name and the actions of each of its information sets."""

    treeplex: Treeplex
    names: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A two-player constant-sum game tree with perfect recall. `TreeBuilder` makes one.

    Attributes:
        openspiel: What `pyspiel.load_game` calls the same tree, if that is known.
    """

    nodes: Nodes
    players: tuple[Decisions, Decisions]
    openspiel: str | None = None

    def __post_init__(self) -> None:
        for values in self.nodes:
            values.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self.nodes, self.players, self.openspiel)

    def __repr__(self) -> str:
        return f"<tree of {len(self.nodes.mover):,} nodes, sha256 {self.digest}>"

    @cached_property
    def digest(self) -> str:
        """Identifies the tree, its probabilities and its payoffs, whatever things are named."""
        digest = hashlib.sha256()
        for values in self.nodes:
            digest.update(values.data)
        return digest.hexdigest()[:32]

    def matrix(self, values: Array) -> Any:
        """For each pair of sequences, the sum over the leaves that they lead to of reach × value.

        `values` has an entry for each node. The result is sparse.
        """
        from scipy import sparse

        nodes, shape = self.nodes, tuple(player.treeplex.n for player in self.players)
        leaves = np.flatnonzero(nodes.mover == LEAF)
        pairs = nodes.x_sequence[leaves], nodes.y_sequence[leaves]
        matrix = sparse.csr_array((nodes.reach[leaves] * values[leaves], pairs), shape)
        matrix.eliminate_zeros()
        return matrix


class _Set(NamedTuple):
    number: int
    parent: int
    first: int
    depth: int
    actions: tuple[str, ...]


class TreeBuilder:
    """Builds the tree of a `TreeGame`, from one call for each node.

    Add a node first, and then the subtree of each of its children in turn. A tree may have up to
    ten million nodes.

    Example:
        >>> builder = TreeBuilder()
        >>> builder.decision(0, "hide", ["heads", "tails"])
        >>> for payoffs in [(-1, 1), (1, -1)]:
        ...     builder.decision(1, "guess", ["heads", "tails"])
        ...     for payoff in payoffs:
        ...         builder.leaf(payoff)
        >>> builder.finish().players[1].names
        ('guess',)
    """

    def __init__(self) -> None:
        # The nodes still to come, the next one last: the edge to each, both players' sequences,
        # and chance's reach. Sets and sequences are numbered as they are met, until `finish`.
        self._waiting: list[tuple[int, int, int, float]] = [(-1, 0, 0, 1.0)]
        self._rows = array.array("d")
        self._probabilities = array.array("d")
        self._payoffs = array.array("d")
        self._sets: tuple[dict[str, _Set], dict[str, _Set]] = {}, {}
        self._depths: tuple[list[int], list[int]] = [0], [0]  # Of each sequence.

    @property
    def complete(self) -> bool:
        return not self._waiting

    def chance(self, probabilities: Sequence[float]) -> None:
        """Add a node at which chance picks a child, with these `probabilities`.

        They must sum to 1 within 1e-5, and are scaled to do so exactly.
        """
        total = math.fsum(probabilities)
        if not (abs(total - 1) <= 1e-5 and min(probabilities) >= 0):
            raise ValueError(
                "chance's probabilities must not be negative and must sum to 1, "
                f"got {list(probabilities)!r:.80}, which sum to {total:.9g}"
            )
        scaled = [p / total for p in probabilities]
        edge, x, y, reach = self._add(CHANCE, -1, scaled)
        self._waiting += [(edge + k, x, y, reach * scaled[k]) for k in range(len(scaled))[::-1]]

    def decision(self, player: int, name: str, actions: Sequence[str]) -> None:
        """Add a node at which a player chooses.

        Args:
            player: 0 for the first player, or 1 for the second.
            name: The information set. The player cannot tell nodes of the same name apart.
            actions: The names of the actions, which must be the same at each node of the set.
        """
        if player not in (0, 1):
            raise ValueError(f"player must be 0 or 1, got {player!r}")
        sets, depths, actions = self._sets[player], self._depths[player], tuple(actions)
        known = sets.get(name)
        edge, x, y, reach = self._add(player, (known or [len(sets)])[0], [1.0] * len(actions))
        parent = y if player else x
        if known is None:
            if not actions:
                raise ValueError(f"{_called(player, name)} has no actions")
            known = sets[name] = _Set(len(sets), parent, len(depths), depths[parent], actions)
            depths += [known.depth + 1] * len(actions)
        elif known.parent != parent:
            raise ValueError(
                f"the game has imperfect recall: {_called(player, name)} can come both "
                f"{self._after(player, known.parent)} and {self._after(player, parent)}"
            )
        elif known.actions != actions:
            raise ValueError(
                f"{_called(player, name)} has the actions {known.actions!r:.80} at one node "
                f"and {actions!r:.80} at another"
            )
        first, order = known.first, range(len(actions) - 1, -1, -1)
        if player:
            self._waiting += [(edge + k, x, first + k, reach) for k in order]
        else:
            self._waiting += [(edge + k, first + k, y, reach) for k in order]

    def leaf(self, payoff: float, second_payoff: float | None = None) -> None:
        """Add an end of the game.

        Args:
            payoff: What the first player receives.
            second_payoff: What the second player receives, by default the opposite. The two must
                have the same sum at every leaf.
        """
        second = -payoff if second_payoff is None else second_payoff
        if not (abs(payoff) <= 1e100 and abs(second) <= 1e100):
            raise ValueError(f"payoffs must lie within ±1e100, got {payoff} and {second}")
        self._add(LEAF, -1, ())
        self._payoffs.extend((payoff, second))

    def finish(
        self, *, openspiel: str | None = None, place: Callable[[int], str] | None = None
    ) -> Tree:
        """Check the tree and return it.

        Args:
            openspiel: The name of the same tree in OpenSpiel, if it has one, for `to_openspiel`.
            place: A function that names a leaf in error messages, given its number from 0.
        """
        if self._waiting:
            raise ValueError(f"the tree is unfinished: {len(self._waiting):,} branches lack a node")
        first, second = np.array(self._payoffs).reshape(-1, 2).T
        check_constant_sum(first, second, place or (lambda leaf: f"leaf {leaf + 1}"))
        *whole, reach = np.frombuffer(self._rows).reshape(-1, 7).T
        mover, sets, edges, incoming, x, y = (column.astype(np.int64) for column in whole)
        payoff, child = np.zeros(len(mover)), np.empty(len(mover) - 1, np.int64)
        payoff[mover == LEAF], child[incoming[1:]] = first + 0.0, np.arange(1, len(mover))
        players = []
        for player, sequences in enumerate((x, y)):
            decisions, set_numbers, sequence_numbers = _by_depth(self._sets[player])
            sets[mover == player] = set_numbers[sets[mover == player]]
            sequences[:] = sequence_numbers[sequences]
            players.append(decisions)
        edges, probability = np.append(edges, len(child)), np.array(self._probabilities)
        nodes = Nodes(mover, sets, x, y, reach.copy(), payoff, edges, child, probability)
        return Tree(nodes, (players[0], players[1]), openspiel)

    def _add(
        self, mover: int, number: int, probabilities: Sequence[float]
    ) -> tuple[int, int, int, float]:
        """Record the next node. Returns its first edge, its two sequences and its reach."""
        edge = len(self._probabilities)
        if not self._waiting:
            raise ValueError("the tree is already complete: every branch has ended in a leaf")
        if edge + len(probabilities) >= MAX_NODES:
            raise too_large("the tree")
        incoming, x, y, reach = self._waiting.pop()
        self._rows.fromlist([mover, number, edge, incoming, x, y, reach])
        self._probabilities.extend(probabilities)
        return edge, x, y, reach

    def _after(self, player: int, sequence: int) -> str:
        for name, known in self._sets[player].items():
            if 0 <= sequence - known.first < len(known.actions):
                return f"after its own {known.actions[sequence - known.first]!r} at {name!r:.200}"
        return "before any move of its own"


def too_large(what: str) -> ValueError:
    return ValueError(f"{what} has more than {MAX_NODES:,} nodes, the limit for a game tree")


def _called(player: int, name: str) -> str:
    return f"the {PLAYERS[player]} player's information set {name!r:.200}"


def _by_depth(sets: dict[str, _Set]) -> tuple[Decisions, Indices, Indices]:
    """A player's decisions, and the new number of each of its sets and of its sequences.

    Sets of one depth and size come together, so a pass over them seldom waits or changes branch.
    """
    names = sorted(sets, key=lambda name: (sets[name].depth, len(sets[name].actions)))
    ordered = [sets[name] for name in names]
    old_sequences = [0, *(s.first + k for s in ordered for k in range(len(s.actions)))]
    sequence_numbers = np.argsort(old_sequences)
    parents = sequence_numbers[[s.parent for s in ordered]]
    actions = tuple(s.actions for s in ordered)
    decisions = Decisions(Treeplex(parents, list(map(len, actions))), tuple(names), actions)
    return decisions, np.argsort([s.number for s in ordered]), sequence_numbers
