"""The state from which each copy of a learner begins. `reset` finds it, in Python.

A reset costs as much as thousands of compiled steps, so one serves every seed where it can.
"""

import copy
import dataclasses
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.random.bit_generator import ISeedSequence

from ...envs.arrays import Array, Matrix
from ...envs.briefing import Briefing, lend
from ...envs.checks import finite_array
from ...envs.domains import Domain
from ...envs.settings import describe
from ..schedules import Schedule
from .record import ITERATE, PLAYED, YET_TO_ACT
from .state import State
from .tape import NeedsValues, Node, Path, Tape, Unsupported
from .values import Traced

_plain = ContextVar("plain", default=False)


@contextmanager
def plainly() -> Iterator[None]:
    """A learner that is reset within this block plays as if it had no `@jit`."""
    token = _plain.set(True)
    try:
        yield
    finally:
        _plain.reset(token)


def is_plain_now() -> bool:
    return _plain.get()


class Opening(NamedTuple):
    """A plain learner after `reset` and its first `act`.

    One that stands for every copy also says how they differ from it.

    Attributes:
        rows: By path, the vectors that differ, with a row for each copy.
        generators: By its place among the handles, each copy's generator.
    """

    learner: Any
    state: State
    iterate: Array
    played: Array
    rows: dict[Path, Matrix] = {}  # noqa: RUF012
    generators: dict[int, list[Generator]] = {}  # noqa: RUF012


def openings(learner: Any, briefing: Briefing, stand_ins: bool = True) -> list[Opening]:
    """One that stands for every copy, or else one for each."""
    starts, domain = np.atleast_2d(briefing.start), briefing.domain

    def opening(row: int) -> tuple[Opening, "_EpisodeSeed"]:
        plain, seed = _reset(learner, briefing, row)
        strategy, action = _first_points(plain)
        played = finite_array("the point from act()", action, domain.n)
        if played.tobytes() != starts[row].tobytes():
            played = domain.project(played)
        iterate = played if strategy is None else finite_array("strategy", strategy, len(played))
        return Opening(plain, State(plain, [domain]), iterate, played), seed

    first, seed = opening(0)
    if len(starts) == 1:
        return [first]
    if not (seed.read or _generators(first.state) or (starts != starts[0]).any()):
        if _alike(first.state, opening(1)[0].state):  # It may have drawn from a global generator.
            seed.shared = True
            return [first]
    elif stand_ins:
        with suppress(Exception, Unsupported, NeedsValues):  # A stand-in was put to another use.
            if shared := _for_every_seed(learner, briefing, first):
                return [shared]
    return [first, *(opening(row)[0] for row in range(1, len(starts)))]


def _for_every_seed(learner: Any, briefing: Briefing, first: Opening) -> Opening | None:
    """The opening of a learner that only keeps its start, and only seeds generators with its seed.

    To find out, it is reset with stand-ins for both, which note or refuse any other use. A first
    `act` that draws is left to the kernel.
    """
    starts, domain = np.atleast_2d(briefing.start), briefing.domain
    tape, start = Tape(()), Node("slot", length=domain.n)
    given = _Start(tape, start) if (starts != starts[0]).any() else starts[0].copy()
    plain, seed = copy.deepcopy(learner), _EpisodeSeed(briefing.episode_seeds[:1])
    fields = {field.name: vars(briefing)[field.name] for field in dataclasses.fields(Briefing)}
    with plainly():
        plain.reset(_Blind(**fields | {"start": given, "episode_seeds": seed}))
    if isinstance(given, _Start) and given.type_read:
        return None
    kept = _generators(State(plain, [domain]))
    if not _are_unused(kept, seed):
        return None
    generators = {index: _reseeded(bits, fields) for index, bits in kept.items()}
    # The first `act` drew a number if it moved a generator from where a fresh one stands.
    acted, seeded = _generators(first.state), seed.generators
    if all(_position(acted[i]) == _position(generators[i][0].bit_generator) for i in kept):
        strategy, action = _first_points(plain)
    else:
        real, strategy, action = _reset(learner, briefing, 0)[0], given, given
        vars(real)[YET_TO_ACT] = vars(plain)[YET_TO_ACT] = True
        first = Opening(real, State(real, [domain]), starts[0], starts[0])

    state = State(plain, [domain])
    values = state.numbers | {PLAYED: action, ITERATE: action if strategy is None else strategy}
    rows = {path: starts for path in values if getattr(values[path], "node", None) is start}
    for path, value in state.numbers.items():
        if isinstance(value, Traced):
            state.numbers[path] = starts[0] if path in rows else value.node.detail
    # The stand-ins must have been kept and no more, and must have led to the real reset's state.
    used = tape.nodes or tape.branches or tape.as_text or seed.read or seed.generators > seeded
    same = _alike(first.state, state) and all(map(_same_handle, first.state.handles, state.handles))
    return first._replace(rows=rows, generators=generators) if same and not used else None


def _reset(learner: Any, briefing: Briefing, row: int) -> tuple[Any, "_EpisodeSeed"]:
    """A copy of the learner, reset for one copy of the game, and the seed that it was given."""
    start, seed = np.atleast_2d(briefing.start)[row], _EpisodeSeed([briefing.episode_seeds[row]])
    plain = copy.deepcopy(learner)
    with plainly():
        lend(briefing, plain.reset, start=start.copy(), episode_seeds=seed)
    return plain, seed


def _first_points(plain: Any) -> tuple[Any, Any]:
    """A learner's strategy, if it has one, and then its action."""
    return copy.copy(getattr(plain, "strategy", None)), plain.act()


def _alike(a: State, b: State) -> bool:
    pairs = zip(a.numbers.values(), b.numbers.values(), strict=False)
    return a.layout == b.layout and all(u is v or np.array_equal(u, v) for u, v in pairs)


def _same_handle(a: Any, b: Any) -> bool:
    """A schedule's function could read the start or the seed later, so it must be the same one."""
    if isinstance(a, Schedule):
        return a.same_as(b)
    return a is b or not isinstance(a, Domain) or describe(a) == describe(b)


def _generators(state: State) -> dict[int, Any]:
    """The bit generator of each generator, by its place among the handles."""
    handles = enumerate(state.handles)
    return {index: each.bit_generator for index, each in handles if isinstance(each, Generator)}


def _are_unused(kept: dict[int, Any], seed: "_EpisodeSeed") -> bool:
    """Whether these are all that the stand-in has seeded, and none has drawn a number."""
    if not seed.generators == len(kept) == len({*kept.values()}):
        return False
    return all(_position(bits) == _position(type(bits)(bits.seed_seq)) for bits in kept.values())


def _reseeded(bits: Any, fields: dict[str, Any]) -> list[Generator]:
    """For each copy, the generator that its real seed would have made."""
    stand_in = bits.seed_seq
    seeds = getattr(Briefing(**fields | {"agent": stand_in.agent}), stand_in.stands_for)
    return [Generator(type(bits)(seed)) for seed in seeds]


def _position(bits: np.random.BitGenerator) -> bytes:
    """Where a generator stands in its stream."""
    return pickle.dumps(bits.state)


def _noting(name: str) -> Any:
    """A tuple's method, which also notes that the tuple has been read."""

    def method(self: "_EpisodeSeed", *arguments: Any) -> Any:
        self.read = True
        return getattr(tuple, name)(self, *arguments)

    return method


class _EpisodeSeed(tuple[int, ...]):
    """Notes whether a learner has looked at its seed, and how many generators a stand-in seeded."""

    read, generators = False, 0
    shared = False  # Whether one reset, which did not read it, now stands for other seeds too.

    def __iter__(self) -> Iterator[int]:
        if self.shared:
            raise RuntimeError("under @jit, read briefing.seed in reset, and not later")
        self.read = True
        return super().__iter__()

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    # These reach the entries without `__iter__`. Copying goes through `__getnewargs__`.
    __eq__, __ne__, __hash__ = map(_noting, ["__eq__", "__ne__", "__hash__"])
    __contains__, __add__, __repr__ = map(_noting, ["__contains__", "__add__", "__repr__"])
    count, index, __getnewargs__ = map(_noting, ["count", "index", "__getnewargs__"])


class _Start(Traced):
    """Stands for the start. It notes a test such as `isinstance`, which a real array would pass."""

    type_read = False

    @property
    def __class__(self) -> type:  # pyright: ignore[reportIncompatibleMethodOverride]
        self.type_read = True
        return Traced


class _Blind(Briefing):
    """A briefing whose seeds are stand-ins."""

    @property
    def seed_sequences(self) -> list[Any]:
        return [_Seed(self, "seed_sequences")]

    @property
    def seeds(self) -> list[Any]:
        return [_Seed(self, "seeds")]


class _Seed(ISeedSequence):
    """Stands for a seed. It can seed one of NumPy's generators, and refuses any other use."""

    def __init__(self, briefing: Briefing, stands_for: str) -> None:
        self._noted: Any = briefing.episode_seeds
        self.agent, self.stands_for = briefing.agent, stands_for

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        self._noted.generators += 1
        return np.random.SeedSequence(0).generate_state(n_words, dtype)

    def _refuse(self, *arguments: Any) -> Any:
        raise Unsupported("this use of a seed")

    __eq__ = __hash__ = __bool__ = __repr__ = _refuse
