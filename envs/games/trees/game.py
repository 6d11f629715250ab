"""A game tree as a bilinear game on two treeplexes."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array
from ...checks import finite_array
from ...kernels import Routine, bind, dot, in_turn, kernel
from ...solvers.reference.sequence_form import sequence_saddle_point
from ..board import Board
from ..game import Point
from ..quadratic import QuadraticGame
from .products import in_bands, product
from .tree import LEAF, PLAYERS, Decisions, Tree

# From each information set's name to the probabilities of its actions, in their order.
Policy = dict[str, Array]


class TreeGame(QuadraticGame):
    """A two-player constant-sum game tree with perfect recall, played in sequence form.

    The first player is the primal one, and F is minus its payoff. `make_game`, `load_game` and
    `from_openspiel` build these too. A policy is a dict from the name of each information set to
    the probabilities of its actions, in the order of `TreeGame.actions`.

    Args:
        tree: What `TreeBuilder.finish` returned.
        start: A pair of points, or `"random"`. The default is the uniform policy.
        name: As in `Game`.

    Attributes:
        tree: The tree, whose `nodes` holds its nodes and edges as flat arrays.
        A: The sparse matrix for which F = xᵀAy.
    """

    def __init__(self, tree: Tree, *, start: Point | None = None, name: str | None = None) -> None:
        if not isinstance(tree, Tree):
            raise TypeError(f"tree must come from TreeBuilder.finish(), got {type(tree).__name__}")
        self.tree = tree
        payoffs = tree.nodes.payoff[tree.nodes.mover == LEAF]
        self.reward_range = float(payoffs.min()), float(payoffs.max())
        if 0 < (largest := abs(payoffs).max()) < 1e-100:
            raise ValueError(f"the largest payoff must lie within 1e-100 to 1e100, got {largest:g}")
        x, y = (player.treeplex for player in tree.players)
        start = (x.center, y.center) if start is None else start
        super().__init__(
            tree.matrix(-tree.nodes.payoff), x_domain=x, y_domain=y, start=start, name=name
        )
        self._bands = in_bands(self.A), in_bands(-self.A.T)

    @property
    def actions(self) -> tuple[dict[str, tuple[str, ...]], dict[str, tuple[str, ...]]]:
        """For each player, a dict from each information set's name to the names of its actions."""
        first, second = (dict(zip(p.names, p.actions, strict=True)) for p in self.tree.players)
        return first, second

    def policies(self, x: ArrayLike, y: ArrayLike) -> tuple[Policy, Policy]:
        """The two policies that x and y play, after they are projected.

        An information set that a player never reaches gets the uniform policy.
        """
        first, second = map(_policy, self.tree.players, self._checked(x, y))
        return first, second

    def points(
        self, primal_policy: Mapping[str, ArrayLike], dual_policy: Mapping[str, ArrayLike]
    ) -> tuple[Array, Array]:
        """The points x and y that `primal_policy` and `dual_policy` play.

        Each policy must cover all its player's information sets.
        """
        x, y = map(_point, self.tree.players, (primal_policy, dual_policy), PLAYERS)
        return x, y

    def oracle(self, board: Board) -> Routine:
        return in_turn(
            product(self._bands[0], board.y, board.x_gradient),
            product(self._bands[1], board.x, board.y_gradient),
            bind(_rewards, board=board),
        )

    def saddle_point(self) -> tuple[Array, Array]:
        nodes, (first, second) = self.tree.nodes, self.tree.players
        typical = np.median(nodes.payoff[nodes.mover == LEAF])  # Only differences matter.
        losses = self.tree.matrix(typical - nodes.payoff)
        if losses.nnz == 0:
            return self.start
        return sequence_saddle_point(losses, first.treeplex, second.treeplex, self.name)


def _policy(player: Decisions, point: Array) -> Policy:
    probabilities = player.treeplex.policy(player.treeplex.project(point))
    return dict(
        zip(player.names, np.split(probabilities, player.treeplex.starts)[1:], strict=False)
    )


def _point(player: Decisions, policy: Mapping[str, ArrayLike], whose: str) -> Array:
    if not isinstance(policy, Mapping):
        raise TypeError(
            f"the {whose} player's policy must be a dict from the names of information sets to "
            f"probabilities, got {type(policy).__name__}"
        )
    known = set(player.names)
    for name in policy:
        if name not in known:
            example = f", such as {player.names[0]!r}" if known else ""
            raise ValueError(
                f"{name!r} is not among the {whose} player's information sets{example}"
            )
    weights = [np.ones(1)]
    for name, actions in zip(player.names, player.actions, strict=True):
        what = f"the {whose} player's policy at {name!r}"
        if name not in policy:
            raise ValueError(f"{what} is missing")
        weights.append(finite_array(what, policy[name], len(actions)))
        if weights[-1].min() < 0 or abs(weights[-1].sum() - 1) > 1e-5:
            raise ValueError(f"{what} must be probabilities that sum to 1, got {weights[-1]}")
    return player.treeplex.point(np.concatenate(weights))


@kernel
def _rewards(*, board: Board) -> None:
    for copy in range(len(board.x)):
        value = dot(board.x[copy], board.x_gradient[copy])
        board.x_reward[copy], board.y_reward[copy] = -value, value
