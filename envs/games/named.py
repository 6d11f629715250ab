"""The games that have a name, on the command line and in the registries."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from ..checks import choice
from . import classics, programs
from .game import Game, Point
from .neyman_pearson import neyman_pearson
from .regression import synthetic
from .trees import rules


def _with_start(builder: Callable[..., Game]) -> Callable[..., Game]:
    """The builder with one more option, `start`."""

    @functools.wraps(builder)
    def build(*arguments: Any, start: Point | None = None, **options: Any) -> Game:
        game = builder(*arguments, **options)
        return game if start is None else game.starting_at(start)

    own, kind = inspect.signature(builder), inspect.Parameter.KEYWORD_ONLY
    parameters = [*own.parameters.values(), inspect.Parameter("start", kind, default=None)]
    vars(build)["__signature__"] = own.replace(parameters=parameters)
    return build


# The first line of each builder's docstring describes the game to users.
NAMED_GAMES: dict[str, Callable[..., Game]] = {
    builder.__name__.replace("_", "-"): _with_start(builder)
    for builder in (
        classics.matching_pennies,
        classics.rps,
        classics.biased_rps,
        classics.blotto,
        classics.random_matrix,
        rules.kuhn,
        rules.leduc,
        rules.liars_dice,
        rules.goofspiel,
        classics.bilinear,
        classics.shifted_bilinear,
        programs.quadratic,
        programs.linear_program,
        programs.quadratic_program,
        programs.ouyang_xu,
        neyman_pearson,
        synthetic.huber,
        synthetic.cvar,
        synthetic.chi_square,
        synthetic.worst_group,
        synthetic.worst_group_logistic,
    )
}


def make_game(name: str, /, **options: Any) -> Game:
    """Build a named game, as in `make_game("blotto", soldiers=6)`.

    Args:
        name: One of the keys of `NAMED_GAMES`.
        options: That game's own options. Every named game also takes `start`, as in `Game`.
    """
    builder = NAMED_GAMES[choice("game", name, NAMED_GAMES)]
    for option in options:
        choice(f"{name} option", option, inspect.signature(builder).parameters)
    return builder(**options)
