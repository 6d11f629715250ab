"""One step of a learner, recorded down every branch and joined into one list of nodes."""

import difflib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .scope import Reading, Scope
from .state import Layout, State, size
from .tape import AS_INTEGER, FALSE, Line, Node, Path, Tape, Unsupported, constant
from .values import FORMULAS, Traced, stand_in, traced

_MOST_PASSES = 1024
_MOST_LAYOUTS = 64
# The kernels of a domain whose last vector is one of its points.
_GIVE_POINTS = "projection", "minimizer", "softmax", "matched_kernel"

# Where a number or a vector is kept between steps: its path and its length.
Slot = tuple[Path, int | None]
# The slots that are no attribute of the learner. `LAYOUT` counts its layouts from 0.
GRADIENT, REWARD, PLAYED, ITERATE, LAYOUT = (
    (None, name) for name in ("gradient", "reward", "played", "iterate", "layout")
)
# A learner with this attribute has been reset and no more, so its first pass only acts.
YET_TO_ACT = "_yet_to_act"


class Step(NamedTuple):
    """The nodes in order, and what each slot then holds. A step that always raises has no slots."""

    nodes: list[Node]
    results: dict[Slot, Node]


class Recorder:
    """Records `observe`, and then `act`, from each layout that the state can reach.

    A layout changes when `None` gives way to a vector, a flag flips, or two attributes come to
    share an array. The first handle is the seat's domain.

    Args:
        fixed: The integers that count as part of a layout, and the lines that need them.
    """

    def __init__(self, layouts: list[Layout], handles: list[Any], fixed: dict[Path, Line]) -> None:
        self.layouts, self.handles, self._fixed = list(layouts), handles, fixed
        self.readings: dict[Any, Reading] = {}
        self.shared: list[Any] = []
        self._slots: dict[Slot, Node] = {}
        self._passes, self._line = 0, ("?", 0)

    def record(self) -> Step:
        steps = [self._from(layout, []) for layout in self.layouts]  # The list grows meanwhile.
        if not steps[0].results:
            raise steps[0].nodes[-1].detail
        # Where two attributes share an array, either one's slot will do. So begin from the layout
        # with the least sharing, and let the others read the slots that it does.
        aliases = [dict(_aliases(layout)) for layout in self.layouts]
        first, *others = sorted(range(len(steps)), key=lambda index: len(aliases[index]))
        joined = steps[first]
        for index in others:
            arguments = self.slot(LAYOUT, None), constant(index)
            condition = Node("formula", arguments, detail=FORMULAS["equal"])
            nodes, results = _join(condition, steps[index], joined, 0, aliases[index])
            joined = Step([condition, *nodes], results)
        return joined

    def slot(self, path: Path, length: int | None) -> Node:
        return self._slots.setdefault((path, length), Node("slot", (), length, path))

    def _from(self, layout: Layout, choices: list[bool]) -> Step:
        """Every pass that begins with these choices, joined."""
        tape = Tape(choices)
        step = self._pass(layout, tape)
        for depth in reversed(range(len(choices), len(tape.branches))):
            condition, before = tape.branches[depth]
            other = self._from(layout, [*tape.choices[:depth], False])
            step = _join(condition, step, other, before, {})
        return step

    def _pass(self, layout: Layout, tape: Tape) -> Step:
        self._passes += 1
        if self._passes > _MOST_PASSES:
            what = f"over {_MOST_PASSES:,} ways through the branches; use np.where for some"
            raise Unsupported(what, self._line)
        scope, n = Scope(tape, self.handles, self.readings, self.shared), self.handles[0].n
        learner = scope.build(
            layout,
            lambda path, kind, shape: stand_in(tape, self.slot(path, size(shape)), kind, shape),
        )
        code = learner.__class__.observe.__wrapped__.__code__
        self._line = code.co_filename, code.co_firstlineno
        try:
            if not vars(learner).pop(YET_TO_ACT, False):
                learner.observe(
                    Traced(tape, self.slot(GRADIENT, n)), Traced(tape, self.slot(REWARD, None))
                )
            strategy = getattr(learner, "strategy", None)
            strategy = Traced(tape, self.slot(PLAYED, n)) if strategy is None else strategy
            results: dict[Slot, Node] = {(ITERATE, n): self._point(tape, "strategy", strategy)}
            results[PLAYED, n] = self._played(tape, learner.act())
        except Exception as error:
            tape.fail(error)
            return Step(tape.nodes, {})
        if tape.as_text:
            raise Unsupported("a number that changes as text", tape.as_text)
        scope.check_unchanged(self._line)
        state = State(learner, list(self.handles), self._fixed, scope.original)
        for path, value in state.numbers.items():
            node = getattr(value, "node", None) or constant(
                np.ravel(value) if np.ndim(value) else value
            )
            results[path, node.length] = node
        results[LAYOUT, None] = constant(self._index(state, layout))
        return Step(tape.nodes, results)

    def _point(self, tape: Tape, name: str, value: Any) -> Node:
        point, shape = traced(tape, value), (self.handles[0].n,)
        if point.shape != shape:
            raise ValueError(f"{name} must have shape {shape}, got {point.shape}")
        return point.node

    def _played(self, tape: Tape, action: Any) -> Node:
        """The action, projected as `env.step` would, unless the domain itself has just made it."""
        node = self._point(tape, "the point from act()", action)
        if node.operation == "output":
            (call,) = node.arguments
            if call.detail[0] == 0 and call.detail[1] in _GIVE_POINTS and node is call.outputs[-1]:
                return node
        return tape.call(0, "projection", [node])[0]

    def _index(self, state: State, before: Layout) -> int:
        if len(state.handles) > len(self.handles):
            what = f"keeping a new {type(state.handles[-1]).__name__} on self; make it in reset"
            raise Unsupported(what, self._line)
        if state.layout not in self.layouts:
            self.layouts.append(state.layout)
        if len(self.layouts) > _MOST_LAYOUTS:
            name, _ = next(part for part in state.layout.parts if part not in before.parts)
            for path, line in self._fixed.items():
                if path[0] == name:
                    raise Unsupported(f"self.{name}, which keeps changing, as {AS_INTEGER}", line)
            raise Unsupported(f"self.{name}, which keeps changing in size or type", self._line)
        return self.layouts.index(state.layout)


def _aliases(layout: Layout, path: Path = ()) -> Iterator[tuple[Path, Path]]:
    if layout.tag == "alias":
        yield path, layout.detail
    for key, part in layout.parts:
        yield from _aliases(part, (*path, key))


def _join(condition: Node, yes: Step, no: Step, before: int, aliases: dict[Path, Path]) -> Step:
    """One step that is `yes` where the condition holds and `no` elsewhere.

    They agree on their first `before` nodes. Later nodes that are alike become one, which chooses
    between their arguments, so the code after an `if` is not written twice. `aliases` has the slots
    that are equal under the condition.
    """
    nodes: list[Node] = []
    twins: dict[Node, Node] = {}
    chosen: dict[tuple[Node, Node], Node] = {}

    def choose(a: Node, b: Node) -> Node:
        b = twins.get(b, b)
        if _same(a, b, aliases):
            return b
        if (a, b) not in chosen:
            length = a.length or b.length
            chosen[a, b] = Node(
                "formula", (condition, a, b), length, FORMULAS["where"], condition.line
            )
            nodes.append(chosen[a, b])
        return chosen[a, b]

    shared = zip(yes.nodes[:before], no.nodes, strict=False)
    for a, b in (*shared, *_aligned(yes.nodes[before:], no.nodes[before:])):
        node: Any = a or b
        if a and b:
            twins.update(zip((b, *b.outputs), (a, *a.outputs), strict=True))
            node.arguments = tuple(map(choose, a.arguments, b.arguments))
        elif b:
            node.arguments = tuple(twins.get(argument, argument) for argument in b.arguments)
        # Nothing need be held back for the sake of a side that raises.
        if node.guard and ((a and b) or (no if a else yes).results or node.operation == "fail"):
            node.guard = choose(*(side.guard if side and side.guard else FALSE for side in (a, b)))
        elif node.guard:
            node.guard = twins.get(node.guard, node.guard)
        nodes.append(node)
    results = {slot: twins.get(node, node) for slot, node in no.results.items()}
    for slot, node in yes.results.items():
        results[slot] = choose(node, no.results[slot]) if slot in results else node
    return Step(nodes, results)


def _same(a: Node, b: Node, aliases: dict[Path, Path]) -> bool:
    if a.operation == b.operation == "constant":
        return a.length == b.length and np.array_equal(a.detail, b.detail)
    if a.operation == b.operation == "slot" and a.length == b.length:
        return a.detail == aliases.get(b.detail, b.detail) or a is b
    return a is b


def _aligned(first: list[Node], second: list[Node]) -> Iterator[tuple[Node | None, Node | None]]:
    """The nodes of both lists in order, paired where they are alike."""
    signatures: list[Any] = [[*map(_signature, nodes)] for nodes in (first, second)]
    matcher = difflib.SequenceMatcher(None, *signatures, autojunk=False)
    for tag, i, i_end, j, j_end in matcher.get_opcodes():
        if tag == "equal":
            yield from zip(first[i:i_end], second[j:j_end], strict=True)
        else:
            yield from ((node, None) for node in first[i:i_end])
            yield from ((None, node) for node in second[j:j_end])


def _signature(node: Node) -> Any:
    lengths = tuple(argument.length for argument in node.arguments)
    detail = repr(node.detail) if node.operation == "fail" else node.detail
    return node.operation, detail, node.line, node.length, lengths
