"""The decorator: a subclass whose `reset`, `act` and `observe` go through the compiled update."""

import functools
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from ...envs.arrays import Array, Matrix, Vector
from ...envs.briefing import Briefing
from ...envs.checks import is_learner
from ..compiled import Seated, not_reset
from .openings import is_plain_now
from .player import JitPlayer
from .scope import is_wrapper

Class = TypeVar("Class", bound=type)


def jit(cls: Class) -> Class:
    """A class decorator that compiles a learner which is written in NumPy for one seed.

    The learner plays as it would without. `reset` is ordinary Python. `observe`, `act` and
    `strategy` are recorded and compiled, and whatever cannot be is a `TypeError` that names the
    line. A subclass is compiled too, unless it overrides `reset`, `act` or `observe` without
    `@jit`.

    Args:
        cls: A class with the methods `reset`, `act` and `observe`.

    Example:
        >>> from saddlegym.envs import make_env
        >>> from saddlegym.learners import Learner, check_learner
        >>> @jit
        ... class Descent(Learner):
        ...     def reset(self, briefing):
        ...         self.domain, self.strategy = briefing.domain, briefing.start
        ...
        ...     def act(self):
        ...         return self.strategy
        ...
        ...     def observe(self, gradient, reward):
        ...         self.strategy = self.domain.project(self.strategy - 0.01 * gradient)
        >>> check_learner(Descent(), make_env("rps", max_cycles=20))
        []
    """
    if not (isinstance(cls, type) and is_learner(cls)):
        raise TypeError(
            f"@jit goes on a class with the methods reset, act and observe, got {cls!r}"
        )
    for name, member in vars(cls).items():
        names = member.__code__.co_names if isinstance(member, FunctionType) else ()
        if "super" in names and cls.__name__ in names:
            raise TypeError(f"{cls.__name__}.{name}: under @jit, write super() with no arguments")

    def plain(self: Any) -> Any:
        """The learner's own methods, for one that is not seated."""
        if "_seated" not in vars(self) and _is_compiled(self):
            raise not_reset(self)
        return super(compiled, self)

    @_wraps(cls, "reset")
    def reset(self: Any, briefing: Briefing) -> None:
        briefing.admit(self)
        before, settings = vars(self).get("_seated"), _as_plain(self)
        if is_plain_now() or not _is_compiled(self):
            self.__dict__ = vars(settings) | {"_seated": None}
            return plain(self).reset(briefing)
        # Its attributes now live in the compiled state, where `__getattr__` finds them.
        self.__dict__ = {"_seated": Seated(settings, briefing, before)}
        return None

    @_wraps(cls, "act")
    def act(self: Any) -> Array:
        seated = vars(self).get("_seated")
        return seated.act() if seated else plain(self).act()

    @_wraps(cls, "observe")
    def observe(self: Any, gradient: Array, reward: Any = 0.0) -> None:
        attributes = vars(self)
        if not (seated := attributes.get("_seated")):
            return plain(self).observe(gradient, reward)
        if len(attributes) > 1:
            _refuse_changes(self)
        return seated.observe(gradient, reward)

    @_wraps(cls, "strategy")
    def strategy(self: Any) -> Array:
        seated = vars(self).get("_seated")
        return seated.strategy if seated else plain(self).strategy

    def check(self: Any, briefing: Briefing) -> None:
        getattr(super(compiled, self), "check", lambda briefing: None)(briefing)
        if _is_compiled(self):
            JitPlayer(_as_plain(self), briefing)

    members = {"reset": reset, "act": act, "observe": observe, "check": check}
    members |= {"on_board": _on_board, "signature": _signature, "__getattr__": _attribute}
    members |= dict.fromkeys(["compiled", "batched"], property(_is_compiled))
    if isinstance(own := getattr(cls, "strategy", None), property):
        members["strategy"] = property(strategy, own.fset)
    members |= {name: getattr(cls, name) for name in ("__module__", "__qualname__", "__doc__")}
    compiled: Any = type(cls)(cls.__name__, (cls,), members)
    return compiled


def _wraps(cls: type, name: str) -> Callable[[Any], Any]:
    def mark(wrapper: Any) -> Any:
        own = getattr(cls, name, None)
        if callable(own):
            functools.update_wrapper(wrapper, own)
        wrapper.wraps_for_jit = wrapper  # Itself, since `functools.wraps` copies attributes.
        return wrapper

    return mark


def _is_compiled(learner: Any) -> bool:
    return all(
        name not in vars(learner) and is_wrapper(getattr(type(learner), name))
        for name in ("reset", "act", "observe")
    )


def _as_plain(learner: Any) -> Any:
    """The learner with its attributes on it, as they stand in its first copy."""
    seated = vars(learner).get("_seated")
    plain = seated.player.learner(0) if seated else object.__new__(type(learner))
    vars(plain).update(vars(learner))
    vars(plain).pop("_seated", None)
    return plain


def _on_board(
    learner: Any, briefing: Briefing, played: Matrix, gradient: Matrix, reward: Vector
) -> Any:
    player = JitPlayer(_as_plain(learner), briefing)
    player.seat(played, gradient, reward)
    return player


def _signature(learner: Any, briefing: Briefing, at: Sequence[int] = ()) -> str:
    return JitPlayer(_as_plain(learner), briefing).signature(at)


def _attribute(learner: Any, name: str) -> Any:
    """An attribute as it now stands in the compiled state. In a batch, the first copy's."""
    seated = vars(learner).get("_seated")
    if seated and name == "strategy":
        return seated.strategy
    attributes = vars(seated.player.learner(0)) if seated and not name.startswith("__") else {}
    if name not in attributes:
        raise AttributeError(f"{type(learner).__name__!r} object has no attribute {name!r}")
    if isinstance(value := attributes[name], np.ndarray):
        value.flags.writeable = False  # It is a copy, so a change would be lost.
    return value


def _refuse_changes(learner: Any) -> None:
    for name in vars(learner).keys() & vars(learner._seated.player.learner(0)).keys() - {"_seated"}:
        raise RuntimeError(
            f"{type(learner).__name__} is compiled, so a new {name} needs a reset to take effect"
        )
