"""A recorded learner in a seat: its kernel, bound to the state of every copy."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...envs.arrays import Array, Matrix, Vector
from ...envs.briefing import Briefing
from ...envs.kernels import Streams, bind
from ..schedules import Schedule
from . import runtime
from .loops import Loops, Place
from .openings import openings
from .program import Program, Start, program_for
from .record import ITERATE, LAYOUT, YET_TO_ACT
from .state import Builder, size
from .tape import Node, Path, Unsupported


class JitPlayer:
    """Records a learner for a briefing. `seat` then compiles it and sets `update` and `iterate`."""

    def __init__(self, learner: Any, briefing: Briefing) -> None:
        self._copies = len(briefing.episode_seeds)
        self._horizon = vars(briefing)["horizon"]  # Not the learner's own reading of it.
        try:
            start, program = _recorded(learner, briefing)
        except Unsupported as refusal:
            raise TypeError(f"{type(learner).__name__}: {refusal}") from None
        self._values, self._layouts = start.values, program.layouts
        self._yet_to_act = start.yet_to_act
        self._handles = [[*handles, *program.shared] for handles in start.handles]
        self._loops: Loops = program.loops  # pyright: ignore[reportAttributeAccessIssue]

    def seat(self, played: Matrix, gradient: Matrix, reward: Vector) -> None:
        loops, n = self._loops, played.shape[1]
        arrays = {"played": played, "gradient": gradient, "reward": reward}
        columns = 1 + max((place.column or 0) for place in loops.places.values())
        arrays |= {"common": np.zeros(columns), "own": np.zeros((self._copies, columns))}
        self._arrays = arrays
        for key, place in loops.places.items():
            if place.array not in arrays:
                arrays[place.array] = np.zeros(
                    (1 if place.shared else self._copies, place.length or 1)
                )
            if (value := self._first_value(key)) is not None:
                self._view(place)[:] = value[: len(self._view(place))]
        calls: dict[str, Any] = {"fail": runtime.failure(loops.errors)} if loops.errors else {}
        for name, (node, places) in loops.calls.items():
            calls[name] = self._call(node, places)
            if node.operation == "look_up":
                calls[name], calls[f"{name}_table"] = calls[name]
        kernel = runtime.written_kernel(loops.source)
        self.update = bind(kernel, lengths=np.array(loops.lengths), **arrays, **calls)
        self.iterate = arrays[loops.places[ITERATE, n].array]
        self._places = {key: place for key, place in loops.places.items() if isinstance(key, tuple)}
        del self._loops
        if self._yet_to_act:
            self.update(0)

    def signature(self, at: Sequence[int] = ()) -> str:
        """A digest of all that decides the learner's play: its code, numbers and schedules."""
        loops = self._loops
        digest = hashlib.sha256(loops.source.encode())
        for key in loops.places:
            if (value := self._first_value(key)) is not None:
                digest.update(value.tobytes())
        digest.update(str([n.detail for n, _ in loops.calls.values()]).encode())
        for handle in self._handles[0]:
            if isinstance(handle, Schedule):
                for part in handle.contents(self._horizon, at):
                    digest.update(part)
        return digest.hexdigest()[:16]

    def _first_value(self, key: Any) -> Array | None:
        if isinstance(key, Node):
            return key.detail.reshape(1, -1) if key.operation == "constant" else None
        return self._values.get(key)

    def _view(self, place: Place) -> Array:
        array = self._arrays[place.array]
        return array if place.column is None else np.atleast_2d(array)[:, place.column, None]

    def _call(self, node: Node, places: list[Place]) -> Any:
        index = node.detail if node.operation == "look_up" else node.detail[0]
        handles = [own[index] for own in self._handles]
        if node.operation == "kernel":
            matrices = [self._arrays[place.array] for place in places]
            return runtime.domain_kernel(getattr(handles[0], node.detail[1])(), matrices)
        if node.operation == "draw":
            streams = Streams(handle.bit_generator for handle in handles)
            return bind(runtime.integers, streams=streams) if node.arguments else streams
        rows = self._copies if node in self._loops.own else 1
        return runtime.look_up((handles * rows)[:rows], self._horizon)

    def learner(self, row: int) -> Any:
        """A copy as the plain learner that it now is."""

        def numbers(path: Path, kind: type, shape: tuple[int, ...]) -> Any:
            slot = path, size(shape)
            rows = self._view(self._places[slot]) if slot in self._places else self._values[slot]
            values = rows[row % len(rows)]
            return values.astype(kind).reshape(shape) if shape else kind(values.item())

        layout = self._layouts[numbers(LAYOUT, int, ())]
        return Builder(self._handles[row % len(self._handles)], numbers).build(layout)


def _recorded(learner: Any, briefing: Briefing) -> tuple[Start, Program]:
    opened = openings(learner, briefing)
    if YET_TO_ACT in vars(opened[0].learner):
        with suppress(Exception, Unsupported):  # The first `act` may do what later ones do not.
            return program_for(opened, briefing.domain)
        opened = openings(learner, briefing, stand_ins=False)
    return program_for(opened, briefing.domain)
