"""Game trees from OpenSpiel, and policies back to it."""

import random
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .game import TreeGame
from .tree import MAX_NODES, Tree, TreeBuilder, too_large

_PLAYS = 100


def walk_openspiel(game: Any) -> Tree:
    """The tree of a `pyspiel.Game`. A simultaneous one is that of `convert_to_turn_based`."""
    import pyspiel

    name, game = str(game), _turn_based(game)
    root = game.new_initial_state()
    if _plainly_too_large(root):
        raise too_large(f"{name}, going by {_PLAYS} random plays,")
    builder, waiting = TreeBuilder(), [root]
    # Actions are named at the first node of an information set, which is slow and may be private.
    named: dict[tuple[Any, ...], list[str]] = {}
    terminal, chance = int(pyspiel.PlayerId.TERMINAL), int(pyspiel.PlayerId.CHANCE)
    while waiting:
        state = waiting.pop()
        player = state.current_player()
        if player == terminal:
            builder.leaf(*state.returns())
            continue
        if player == chance:
            actions, probabilities = zip(*state.chance_outcomes(), strict=True)
            builder.chance(probabilities)
        else:
            actions, information = state.legal_actions(), state.information_state_string()
            if (key := (player, information, *actions)) not in named:
                named[key] = [state.action_to_string(player, action) for action in actions]
            builder.decision(player, information, named[key])
        waiting += map(state.child, reversed(actions))
    return builder.finish(openspiel=name)


def to_openspiel(game: Any, x: ArrayLike, y: ArrayLike) -> Any:
    """Both players' policies in a game tree, as one of OpenSpiel's `TabularPolicy` objects.

    The result's `game` is the OpenSpiel game that it plays, in turn-based form.

    Args:
        game: A named tree game, or one from `from_openspiel`. If OpenSpiel cannot load that game by
            name, pass the OpenSpiel game itself.
        x, y: The players' points.
    """
    import pyspiel
    from open_spiel.python.policy import TabularPolicy

    source = game if isinstance(game, pyspiel.Game) else _load(game)
    twin = TreeGame(walk_openspiel(source))
    if source is not game and not _same(game.tree, twin.tree):
        raise ValueError(f"{game.name} is not the tree of {source}: pass the OpenSpiel game itself")
    policies = twin.policies(x, y)
    for name in policies[0].keys() & policies[1].keys():
        raise ValueError(f"an OpenSpiel policy cannot hold {name!r}, a state of both players")
    table = TabularPolicy(_turn_based(source))
    for name, probabilities in (policies[0] | policies[1]).items():
        row = table.state_lookup[name]
        table.action_probability_array[row, table.legal_actions_mask[row] > 0] = probabilities
    return table


def _load(game: Any) -> Any:
    import pyspiel

    if not isinstance(game, TreeGame):
        raise TypeError(f"game must be a TreeGame or a pyspiel.Game, got {type(game).__name__}")
    if game.tree.openspiel is None:
        raise ValueError(f"{game.name} is not a game of OpenSpiel's; `policies` gives its policies")
    try:
        return pyspiel.load_game(game.tree.openspiel)
    except pyspiel.SpielError:
        raise ValueError(
            f"OpenSpiel cannot load {game.tree.openspiel} by name: pass the OpenSpiel game itself"
        ) from None


def _same(one: Tree, other: Tree) -> bool:
    """Whether two trees differ only in their names and by rounding."""
    return all(
        a.shape == b.shape and np.allclose(a, b, rtol=1e-12, atol=0)
        for a, b in zip(one.nodes, other.nodes, strict=True)
    )


def _turn_based(game: Any) -> Any:
    """The game with one mover at each node, if it has all that a walk needs."""
    import pyspiel

    kind = game.get_type()
    if game.num_players() != 2:
        raise ValueError(f"the game must have two players, got {game.num_players()}")
    if kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
        raise ValueError(f"{game} draws its chance outcomes without listing them")
    if not kind.provides_information_state_string:
        raise ValueError(
            f"{game} has no information states, so its players' policies have no names"
        )
    if kind.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS:
        return pyspiel.convert_to_turn_based(game)
    return game


def _plainly_too_large(root: Any) -> bool:
    """Whether most random plays put the number of leaves at over ten times the limit.

    The product of the numbers of branches along such a play has that number as its mean (Knuth,
    1975). So by Markov's inequality, a tree within the limit fails with a chance below 1e-23.
    """
    choose, over = random.Random(0).choice, 0
    for _ in range(_PLAYS):
        state, leaves = root.clone(), 1
        while leaves <= 10 * MAX_NODES and not state.is_terminal():
            actions = state.legal_actions()
            leaves *= len(actions)
            state.apply_action(choose(actions))
        over += leaves > 10 * MAX_NODES
    return over > _PLAYS / 2
