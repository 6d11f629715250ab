"""The loops for a learner's first state, recorded anew if anything behind them has changed."""

import threading
from typing import Any, NamedTuple

import numpy as np

from ...envs.arrays import Array
from ...envs.domains import Domain
from ...envs.settings import describe
from ..schedules import Schedule
from .loops import Loops
from .openings import Opening
from .record import ITERATE, LAYOUT, PLAYED, YET_TO_ACT, Recorder, Slot
from .scope import Reading
from .state import Layout, State
from .tape import Line, NeedsValues, Path

_MOST_KEPT = 256


class Start:
    """The first state of each copy, or of one that stands for all.

    Attributes:
        values: For each slot, its value in each of those copies.
        handles: For each copy, its handles. The first is the seat's domain.
        yet_to_act: Whether the first `act` is left to the kernel.
    """

    def __init__(self, openings: list[Opening], domain: Domain, fixed: dict[Path, Line]) -> None:
        states = [
            State(each.learner, [domain], fixed) if fixed else each.state for each in openings
        ]
        self.handles = [state.handles for state in states]
        self.layouts = tuple(dict.fromkeys(state.layout for state in states))
        self.values: dict[Slot, Array] = {}
        for copy, (state, opening) in enumerate(zip(states, openings, strict=True)):
            own = {PLAYED: opening.played, ITERATE: opening.iterate}
            own[LAYOUT] = np.array(self.layouts.index(state.layout) if copy else 0)
            for path, value in (state.numbers | own).items():
                length = value.size if type(value) is np.ndarray and value.ndim else None
                if (path, length) not in self.values:
                    self.values[path, length] = np.zeros((len(states), length or 1))
                self.values[path, length][copy] = value.ravel() if length else value
        self.differing = frozenset(self._differing() if len(states) > 1 else ())
        first = openings[0]
        self.yet_to_act = YET_TO_ACT in vars(first.learner)
        self.values |= {(path, domain.n): rows for path, rows in first.rows.items()}
        self.differing |= frozenset(first.rows)
        if first.generators:
            self.handles = [[*states[0].handles] for _ in next(iter(first.generators.values()))]
            for index, generators in first.generators.items():
                for handles, generator in zip(self.handles, generators, strict=True):
                    handles[index] = generator
        self.equals = {
            special: [slot for slot in self.values if self._equal(slot, (special, domain.n))]
            for special in (PLAYED, ITERATE)
        }

    def _equal(self, slot: Slot, special: Slot) -> bool:
        attribute = slot[1] == special[1] and slot[0] not in (PLAYED, ITERATE)
        return attribute and self.values[slot].tobytes() == self.values[special].tobytes()

    def _differing(self) -> list[Any]:
        shapes = {
            str([describe(each) if isinstance(each, Domain) else type(each) for each in own[1:]])
            for own in self.handles
        }
        if len(shapes) > 1:
            raise TypeError("@jit cannot compile a reset that keeps other objects for each seed")
        paths = [path for (path, _), values in self.values.items() if (values != values[0]).any()]
        return paths + [
            index
            for index, (first, *others) in enumerate(zip(*self.handles, strict=True))
            if isinstance(first, Schedule) and not all(map(first.same_as, others))
        ]


class Program(NamedTuple):
    """The loops, or else the integers that recording needs the values of."""

    loops: Loops | NeedsValues
    layouts: list[Layout]
    readings: list[Reading]
    functions: list[Any]  # Kept alive, since layouts know them by their addresses.
    shared: list[Any]


_programs: dict[Any, Program] = {}
_recording = threading.RLock()


def program_for(openings: list[Opening], domain: Domain) -> tuple[Start, Program]:
    fixed: dict[Path, Line] = {}
    while True:
        start = Start(openings, domain, fixed)
        key = start.layouts, *fixed, start.differing, domain.n, type(domain), str(start.equals)
        with _recording:
            program = _programs.pop(key, None)
            if not (program and all(each.holds(start.handles[0]) for each in program.readings)):
                program = _record(start, fixed)
            _programs[key] = program
            if len(_programs) > _MOST_KEPT:
                del _programs[next(iter(_programs))]
        if not isinstance(program.loops, NeedsValues):
            return start, program
        fixed |= dict.fromkeys(program.loops.paths, program.loops.line)


def _record(start: Start, fixed: dict[Path, Line]) -> Program:
    handles = start.handles[0]
    recorder = Recorder(list(start.layouts), handles, fixed)
    try:
        loops = Loops(recorder.record(), handles[0].n, start.differing, start.equals)
    except NeedsValues as need:
        loops = need.with_traceback(None)
    functions = [handle for handle in handles if callable(handle)]
    return Program(
        loops, recorder.layouts, [*recorder.readings.values()], functions, recorder.shared
    )
