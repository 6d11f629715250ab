"""Step sizes and other numbers that follow the iteration t = 0, 1, 2, …"""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from ..envs.arrays import Array, Indices
from ..envs.briefing import AGENTS, Briefing
from ..envs.checks import choice, non_negative, number, positive
from ..envs.settings import Configured

# What a user may give for a step size or the like: a constant, a `Power`, or a function of t.
Rate = float | Callable[[int], float]
Named = TypeVar("Named")


class Power(Configured):
    """The decaying sequence scale·(t + offset)^exponent, for the iteration t = 0, 1, 2, …

    For example, `Power(0.1, -0.5)` is 0.1/√(t + 1).

    Args:
        scale: A factor that is not negative.
        exponent: The power, which is negative or zero.
        offset: A positive number that is added to t. A larger one gives a gentler start.
    """

    def __init__(self, scale: float, exponent: float, offset: float = 1) -> None:
        self.scale, self.offset = non_negative("scale", scale), positive("offset", offset)
        self.exponent = number("exponent", exponent)
        if self.exponent > 0:
            raise ValueError(
                f"Power is scale·(t + offset)^exponent, so exponent {exponent} would make it grow; "
                f"for a decay, write {-exponent}"
            )

    def __call__(self, t: int | Indices) -> Any:
        return self.scale * (t + self.offset) ** self.exponent


class Schedule:
    """Turns a learner's setting into a checked function of the iteration, for use in `observe`.

    Under `@jit` it is worked out in Python for many iterations at a time, so the setting may be any
    function, and the learner is compiled once for all of them.

    Args:
        rate: A `Rate`, or `None` for the `default`.
        name: What error messages call it.
        default: A number, or a function that takes an array of iterations.
        most: The largest value allowed. The least is 0.

    Example:
        >>> Schedule(0.5)(3), Schedule(Power(1, -1))(3), Schedule(None, default=2)(3)
        (0.5, 0.25, 2.0)
    """

    def __init__(
        self,
        rate: Rate | None,
        name: str = "a schedule",
        default: Any = None,
        most: float = math.inf,
    ) -> None:
        self._rate: Any = default if rate is None else checked_rate(name, rate, most)
        self._takes_arrays = rate is None or type(rate) is Power
        self._name, self._most = name, most

    def __call__(self, t: int) -> float:
        value = self._rate(t) if callable(self._rate) else self._rate
        return _checked_value(f"{self._name} at iteration {t}", value, self._most)

    def tabulate(self, first: int, count: int) -> Array:
        """The values from `first` on. They stop short of a bad one, unless that is the first."""
        function: Callable[[Any], Any] = self._rate
        if not callable(function):
            return np.full(count, self(first))
        if self._takes_arrays and first >= 0:
            return function(np.arange(first, first + count))
        values = [self(first)]
        try:
            for t in range(first + 1, first + count):
                value = function(t)
                plain = type(value) is float and 0 <= value < self._most
                values.append(value if plain else self(t))
        except Exception:  # The function may end with the episode. If not, it is asked again.
            pass
        return np.array(values)

    def same_as(self, other: "Schedule") -> bool:
        """Whether the two are surely the same, which of two functions only identity can tell."""
        return _identity(self._rate) == _identity(other._rate)

    def contents(self, horizon: int, at: Sequence[int] = ()) -> Iterator[bytes]:
        """Bytes that tell it from any schedule that differs within the horizon.

        With `at`, a function is read only in the iterations that end at those counts.
        """
        known = type(self._rate) is Power or not callable(self._rate)
        if known or at:
            yield repr(self._rate if known else [self._rate(t - 1) for t in at]).encode()
            return
        for first in range(0, horizon + 1, 2**16):
            yield (values := self.tabulate(first, min(2**16, horizon + 1 - first))).tobytes()
            if len(values) < 2**16:
                return


def checked_rate(name: str, rate: Rate | None, most: float = math.inf) -> Rate | None:
    """A user's rate, if it is a function or starts between 0 and `most`."""
    if isinstance(rate, Power):
        _checked_value(name, rate(0), most)
    elif isinstance(rate, Real):
        return _checked_value(name, rate, most)
    elif rate is not None and not callable(rate):
        raise TypeError(f"{name} must be a number, a Power or a function of t, got {rate!r}")
    return rate


def checked_schedule(schedule: Any, named: Mapping[str, type[Named]]) -> Named:
    """One of a method's named schedules: the object itself, or the defaults for its name."""
    if isinstance(schedule, str):
        return named[choice("schedule", schedule, named)]()
    if not isinstance(schedule, tuple(named.values())):
        kinds = ", ".join(f"{kind.__name__}()" for kind in named.values())
        raise TypeError(f"schedule must be a name or one of {kinds}; got {schedule!r}")
    return schedule


def stable_step(lipschitz: float, calls: int) -> float:
    """A step safely below the limit with exact gradients: 1/L for EG, 1/(2L) for OGDA."""
    return 0.35 * calls / lipschitz


def _identity(rate: Any) -> Any:
    if isinstance(rate, functools.partial) and not rate.keywords:
        return rate.func, *map(_identity, rate.args)
    return vars(rate) if type(rate) is Power else rate if isinstance(rate, Real) else id(rate)


def balanced(briefing: Briefing, steps: int, calls: int = 1) -> tuple[float, float]:
    """The perturbation τ and the product t·ηₜ that suit the noise after T = steps/calls iterations.

    Where the players circle, τ = 1.5·√(Lσ/D)·T^(−¼) balances the bias τD² against the noise
    LDσ/(τ√T), and ηₜ = 1/(τt) leaves the least noise of any harmonic step. The game's own curvature
    takes over from τ, and then the last step is of order 1/√T, as in stochastic gradient descent.
    It is longer for a seat with more coordinates, whose flattest direction is flatter. A seat
    whose own loss has convexity m needs no more than ηₜ = 4/(mt), which leaves far less noise.
    """
    scale = briefing.lipschitz * math.sqrt(briefing.relative_noise) * (steps / calls) ** -0.25
    tau, descent = 1.5 * scale, scale * (briefing.domain.n * steps) ** -0.25
    # The share of the fastest circling's energy that is left after one turn.
    left = math.exp(-4 * math.pi * briefing.curvature / briefing.lipschitz)
    # Either player's convexity damps both, and so spares them the short steps of a bilinear game.
    undamped = left * math.exp(-4 * math.pi * sum(briefing.convexity) / tau)
    own = briefing.convexity[AGENTS.index(briefing.agent)]
    pull = undamped * tau + (1 - undamped) * descent + own / 4
    return tau * left**2 / (1 + briefing.curvature / tau), 1 / pull


def _checked_value(name: str, value: object, most: float) -> float:
    if (checked := non_negative(name, value)) > most:
        raise ValueError(f"{name} must be at most {most:g}, got {value}")
    return checked
