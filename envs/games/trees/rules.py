"""The rules of the named game trees. Each is OpenSpiel's, node for node, with plainer names."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from ...checks import count
from .game import TreeGame
from .tree import MAX_NODES, TreeBuilder, too_large


def kuhn() -> TreeGame:
    """Kuhn poker: three cards, one for each player, and one round with one bet of 1."""
    tree = _Poker(deck=("J", "Q", "K"), bets=(1,), most_bets=1).builder
    return TreeGame(tree.finish(openspiel="kuhn_poker"), name="kuhn")


def leduc() -> TreeGame:
    """Leduc poker: six cards, one for each player and one shared, and two rounds of betting."""
    tree = _Poker(deck=("Js", "Jh", "Qs", "Qh", "Ks", "Kh"), bets=(2, 4), most_bets=2).builder
    return TreeGame(tree.finish(openspiel="leduc_poker"), name="leduc")


class _Poker:
    """Limit poker with an ante of 1, a card for each player, and a shared card between rounds.

    A pair with the shared card wins, and otherwise the higher card. An information set's name is
    the player's card and the play so far, such as "Kh check bet call Qs bet".

    Args:
        bets: The size of a bet or a raise, in each round.
        most_bets: How many of those a round may have.
    """

    def __init__(self, deck: Sequence[str], bets: Sequence[int], most_bets: int) -> None:
        self.deck, self.bets, self.most_bets = deck, bets, most_bets
        self.builder = TreeBuilder()
        self._deal((), "", 1)

    def _deal(self, cards: tuple[str, ...], seen: str, stake: int) -> None:
        rest = [card for card in self.deck if card not in cards]
        self.builder.chance([1 / len(rest)] * len(rest))
        for card in rest:
            if not cards:
                self._deal((card,), seen, stake)
            else:
                shown = f"{seen} {card}" if len(cards) > 1 else seen
                self._bet((*cards, card), shown, stake, turn=0, bets=0)

    def _bet(self, cards: tuple[str, ...], seen: str, stake: int, turn: int, bets: int) -> None:
        """`stake` is what the player to act has put in, and `bets` counts this round's so far."""
        player, rounds = turn % 2, len(cards) - 1
        actions = ("fold", "call", "raise") if bets else ("check", "bet")
        actions = actions[:2] if bets == self.most_bets else actions
        matched = stake + self.bets[rounds - 1] if bets else stake
        self.builder.decision(player, cards[player] + seen, actions)
        for action in actions:
            after = f"{seen} {action}"
            if action == "fold":
                self.builder.leaf(stake if player else -stake)
            elif action in ("bet", "raise"):
                self._bet(cards, after, matched, turn + 1, bets + 1)
            elif turn == 0:
                self._bet(cards, after, matched, 1, 0)
            elif rounds < len(self.bets):
                self._deal(cards, after, matched)
            else:
                first, second, *shared = ("JQK".index(card[0]) for card in cards)
                self.builder.leaf(
                    matched * _sign((first in shared, first), (second in shared, second))
                )


def liars_dice(sides: int = 6) -> TreeGame:
    """Liar's dice with one die each, of which the highest side is wild.

    A bid such as "2x5" claims that two of the dice show 5. Each bid must be higher than the last,
    until a player says "liar", and wins 1 if the bid is false. An information set's name is the
    player's die and the bids so far, such as "3 1x2 1x5".

    Args:
        sides: The number of sides of a die, from 2 to 8.
    """
    sides = count("sides", sides, 2)
    if 2 * sides**2 * 4 ** min(sides, 30) > MAX_NODES:
        raise too_large(f"Liar's dice with {sides} sides")
    claims = list(itertools.product((1, 2), range(1, sides + 1)))
    bids = [f"{quantity}x{face}" for quantity, face in claims]
    replies = [(*bids[last + 1 :], "liar") for last in range(len(bids))]
    builder = TreeBuilder()

    def reply(dice: tuple[int, int], player: int, seen: str, last: int) -> None:
        builder.decision(player, f"{dice[player]}{seen}", replies[last])
        for bid in range(last + 1, len(bids)):
            reply(dice, 1 - player, f"{seen} {bids[bid]}", bid)
        quantity, face = claims[last]
        true = (dice[0] in (face, sides)) + (dice[1] in (face, sides)) >= quantity
        builder.leaf(1 if true == (player == 1) else -1)

    builder.chance([1 / sides] * sides)
    for first in range(1, sides + 1):
        builder.chance([1 / sides] * sides)
        for second in range(1, sides + 1):
            builder.decision(0, str(first), bids)
            for opening, bid in enumerate(bids):
                reply((first, second), 1, f" {bid}", opening)
    tree = builder.finish(openspiel=f"liars_dice(dice_sides={sides})")
    return TreeGame(tree, name=f"liars-dice, {sides} sides")


def goofspiel(cards: int = 4) -> TreeGame:
    """Goofspiel with hidden bids: each player bids its cards for prizes, from the highest down.

    Players learn only who took each prize, and nobody takes it in a tie. The greater total wins 1.
    An information set's name is the player's own bids so far, such as "4 won, 1 lost".

    Args:
        cards: The number of cards in each hand, from 2 to 6.
    """
    cards = count("cards", cards, 2)
    if math.factorial(min(cards, 30)) ** 2 > MAX_NODES:
        raise too_large(f"Goofspiel with {cards} cards")
    builder, results = TreeBuilder(), {1: "won", 0: "tied", -1: "lost"}

    def play(hands: Sequence[set[int]], seen: Sequence[tuple[str, ...]], lead: int) -> None:
        (first, second), prize = map(sorted, hands), len(hands[0])
        if prize == 1:
            builder.leaf(_sign(lead + _sign(first, second), 0))
            return
        names = [", ".join(own) or "start" for own in seen]
        builder.decision(0, names[0], [str(card) for card in first])
        for one in first:
            builder.decision(1, names[1], [str(card) for card in second])
            for other in second:
                won = _sign(one, other)
                after = (*seen[0], f"{one} {results[won]}"), (*seen[1], f"{other} {results[-won]}")
                play((hands[0] - {one}, hands[1] - {other}), after, lead + won * prize)

    play([set(range(1, cards + 1))] * 2, [(), ()], 0)
    twin = f"goofspiel(num_cards={cards},imp_info=True,points_order=descending)"
    return TreeGame(builder.finish(openspiel=twin), name=f"goofspiel, {cards} cards")


def _sign(one: Any, other: Any) -> int:
    """1, 0 or −1, as the first is the greater, neither is, or the second is."""
    return (one > other) - (one < other)
