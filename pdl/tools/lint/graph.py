"""A sketch: what a rule demands of the IR, as a graph.

A cell is an op, a value, a range, an attribute or a type. It has `facts`, such as its name, and
`parts`, such as operand 0. A variable that is used twice is one cell. Two questions then decide
nearly all of lint: whether two cells can be merged without a conflict, and whether one sketch fits
inside another.

An *exact* sketch holds for just the IR that its rule matches, so what follows from it is certain.
It knows nothing of how lists with ranges relate to other lists. A *typical* sketch does, because
it takes an op that stands for a range to have one result, unless the rule lists several.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from interp.bytecode.program import TYPES, VALUES
from interp.ir.attributes import Attribute
from interp.support.diagnostics import counted, shorten
from interp.tables.registry import Dialects
from pdl.rules.groups import LONE_RANGE, selected_group, shape_of
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    CallResultNode,
    Node,
    OperandNode,
    OperationNode,
    RangeNode,
    ResultNode,
    ResultsNode,
    Rule,
    TypeNode,
    TypesNode,
)
from pdl.rules.roots import traversal
from pdl.tools.quoting import spell

# Facts. An op's OPERAND and RESULT are counts; a value's INDEX is its number among the results.
NAME, CONSTANT, INDEX, OPERAND, RESULT = "name", "constant", "index", "operand", "result"
# Parts, beside (OPERAND, i), (RESULT, i), (ATTRIBUTE, name) and groups, whose keys are longer.
ATTRIBUTE = "attribute"
TYPE, PRODUCER = ("type",), ("producer",)
_ALWAYS_THERE = (TYPE, (OPERAND,), (RESULT,))  # the last two are the whole lists

_ONE_TYPE = ("SameOperandsAndResultType", "CompatibleOperandsAndResultType")

Key = tuple[Any, ...]


class Conflict(Exception):
    """No IR meets all the demands. `node` made the last of them."""

    node: Node | None = None


class Cell:
    __slots__ = ("facts", "merged_into", "parts")

    def __init__(self) -> None:
        self.facts: dict[object, Any] = {}
        self.parts: dict[Key, Cell] = {}
        self.merged_into: Cell | None = None

    @property
    def final(self) -> Cell:
        cell = self
        while cell.merged_into is not None:
            cell = cell.merged_into
        return cell

    def part(self, key: Key) -> Cell:
        cell = self.final
        if key not in cell.parts:
            cell.parts[key] = Cell()
            cell._check_counts([key])
        return cell.parts[key].final

    def demand(self, key: object, value: object) -> None:
        cell = self.final
        known = cell.facts.setdefault(key, value)
        if known != value:
            raise Conflict(_both(key, known, value))
        if key in (OPERAND, RESULT):
            cell._check_counts(cell.parts)

    def _check_counts(self, keys: Iterable[Key]) -> None:
        for key in keys:
            count = self.facts.get(key[0]) if len(key) == 2 else None
            if count is not None and key[1] >= count:
                raise Conflict(f"an op with {counted(count, key[0])} has no {key[0]} {key[1]}")

    def merge(self, other: Cell) -> None:
        pending = [(self, other)]
        while pending:
            kept, gone = (cell.final for cell in pending.pop())
            if kept is not gone:
                gone.merged_into = kept
                for key, value in gone.facts.items():
                    kept.demand(key, value)
                # A part that `kept` lacks is moved, not copied: the graph has cycles.
                pending += [
                    (kept.parts.setdefault(k, part), part) for k, part in gone.parts.items()
                ]
                kept._check_counts(gone.parts)


def _both(key: object, first: Any, second: Any) -> str:
    if key == CONSTANT and None in (first, second):
        return f"an attribute without a type cannot have the type {spell(first or second)}"
    if key == CONSTANT:
        return f"one thing cannot be both {spell(first)} and {spell(second)}"
    if key == NAME:
        return f"one op cannot be both '{shorten(first)}' and '{shorten(second)}'"
    if key == INDEX:
        return f"one value cannot be both result {first} and result {second}"
    return f"one op cannot have both {first} and {counted(second, str(key))}"


class Call(NamedTuple):
    """A native constraint, which is taken to answer alike whenever it is asked the same."""

    node: CallNode
    args: tuple[Cell, ...]
    results: tuple[Cell, ...]

    def asks(self, node: CallNode, args: Iterable[Cell]) -> bool:
        is_same = (self.node.name, self.node.result_kinds) == (node.name, node.result_kinds)
        return is_same and [cell.final for cell in self.args] == [cell.final for cell in args]


class Sketch:
    """Raises `Conflict` if the rule can match nothing, or if `is_typical`, nothing typical."""

    def __init__(self, rule: Rule, is_typical: bool) -> None:
        self.is_typical = is_typical
        self.has_guessed = False  # the length of a range of operands or types
        self.cells: dict[Node, Cell] = {}
        self.calls: list[Call] = []
        self.constants: dict[object, Cell] = {}
        for node in rule.match:
            try:
                self.add(node)
            except Conflict as conflict:
                conflict.node = node
                raise
        root, climbs = traversal(rule)
        self.root, self.has_one_root = self.cells[root], not climbs
        self.check_calls()

    def constant(self, value: object) -> Cell:
        """Equal constants are one cell."""
        if value not in self.constants:
            cell = self.constants[value] = Cell()
            cell.demand(CONSTANT, value)
            if isinstance(value, Attribute):  # None is the type of one that has no type
                cell.parts[TYPE] = self.constant(value.type)
        return self.constants[value].final

    def add(self, node: Node) -> None:
        cell = Cell()
        if isinstance(node, (AttributeNode, TypeNode, TypesNode)) and node.constant is not None:
            cell = self.constant(node.constant)
        elif isinstance(node, (AttributeNode, OperandNode)) and node.type is not None:
            cell.parts[TYPE] = self.cells[node.type]
        elif isinstance(node, OperationNode):
            self._operation(node, cell)
        elif isinstance(node, (ResultNode, ResultsNode)):
            cell = self._selected(node)
        elif isinstance(node, CallNode):
            args = tuple([self.cells[arg] for arg in node.args])
            self.calls.append(Call(node, args, tuple([Cell() for _ in node.result_kinds])))
        elif isinstance(node, CallResultNode):
            cell = next(c for c in reversed(self.calls) if c.node is node.call).results[node.index]
        self.cells[node] = cell

    def check_calls(self) -> None:
        seen: dict[object, bool] = {}
        for node, args, _ in self.calls:
            question = node.name, node.result_kinds, *[cell.final for cell in args]
            if seen.setdefault(question, node.negated) != node.negated:
                conflict = Conflict(f"'{shorten(node.name)}' cannot both hold and not hold")
                conflict.node = node
                raise conflict

    def share_types(self, dialects: Dialects) -> None:
        """Merge the types that the ops' tables hold alike. In typical IR they are equal."""
        for node, cell in self.cells.items():
            if isinstance(node, OperationNode):
                _share_types(cell, dialects)

    def _operation(self, node: OperationNode, op: Cell) -> None:
        if node.name is not None:
            op.demand(NAME, node.name)
        for name, attribute in node.attributes:
            self.cells[attribute].merge(op.part((ATTRIBUTE, name)))
        for key, cell in self._places(op, OPERAND, node.operands):
            cell.merge(op.part(key))
        for key, cell in self._places(op, RESULT, node.types):
            cell.merge((result(op, key[1]) if len(key) == 2 else op.part(key)).part(TYPE))
        for entry in node.operands:
            # Even a range has a producer once it is an operand, as it then cannot be empty.
            if isinstance(entry, ResultsNode) and not self.is_typical:
                self.cells[entry.parent].merge(self.cells[entry].part(PRODUCER))

    def _places(self, op: Cell, side: str, entries: Sequence[Node]) -> list[tuple[Key, Cell]]:
        """Where in a list each entry lies. Demands the list's length, or its shape."""
        if self.is_typical:
            return self._typical_places(op, side, entries)
        shape = shape_of(entries)
        if shape == LONE_RANGE:
            return [((side,), self.cells[entries[0]])]
        op.demand(*(((side, shape), True) if any(shape) else (side, len(shape))))
        first_range = (*shape, True).index(True)
        return [
            ((side, i) if i < first_range else (side, i, shape, shape[i]), self.cells[entry])
            for i, entry in enumerate(entries)
        ]

    def _typical_places(
        self, op: Cell, side: str, entries: Sequence[Node]
    ) -> list[tuple[Key, Cell]]:
        cells: list[Cell] = []
        flat = _flattened(entries)
        for position, entry in enumerate(flat, 1):
            items = self._items(entry)
            if items is None and position == len(flat):
                rest = (side, "from", len(cells)) if cells else (side,)
                return [*[((side, i), c) for i, c in enumerate(cells)], (rest, self.cells[entry])]
            self.has_guessed |= items is None
            cells += [self.cells[entry].part(("only",))] if items is None else items
        op.demand(side, len(cells))
        return [((side, index), cell) for index, cell in enumerate(cells)]

    def _items(self, entry: Node) -> list[Cell] | None:
        """The values or types that an entry typically stands for; None if they may be any."""
        if entry.kind not in (VALUES, TYPES):
            return [self.cells[entry]]
        if isinstance(entry, TypesNode) and entry.constant is not None:
            return [self.constant(type_) for type_ in entry.constant]
        if not isinstance(entry, ResultsNode):
            return None
        op = self.cells[entry.parent].final
        if entry.index is not None:
            return [result(op, entry.index)]
        op.demand(RESULT, op.facts.get(RESULT, 1))
        return [result(op, index) for index in range(op.facts[RESULT])]

    def _selected(self, node: ResultNode | ResultsNode) -> Cell:
        op = self.cells[node.parent]
        if node.index is None:
            return op.part((RESULT,))
        if isinstance(node, ResultNode) or (self.is_typical and not node.is_range):
            return result(op, node.index)
        return op.part((RESULT, *selected_group(node), node.is_range))


def result(op: Cell, index: int) -> Cell:
    value = op.part((RESULT, index))
    value.demand(INDEX, index)
    op.merge(value.part(PRODUCER))
    return value.final


def _flattened(entries: Iterable[Node]) -> list[Node]:
    nested = [_flattened(e.items) if isinstance(e, RangeNode) else [e] for e in entries]
    return [entry for entries in nested for entry in entries]


class Fit(NamedTuple):
    """The cell that each cell of a sketch came to lie on, and the constraints not known to hold."""

    cells: dict[Cell, Cell]
    assumed: list[Call]


def fit(general: Sketch, world: Sketch, op: Cell, assumed: Sequence[Call] = ()) -> Fit | None:
    """Whether a rule matches at `op` of any IR that `world` describes, if its constraints hold."""
    found = Fit({}, [])
    if not (general.has_one_root and _lay(general.root, op, found.cells)):
        return None
    for node, args, results in general.calls:
        for cell in [arg.final for arg in args]:
            if cell not in found.cells and CONSTANT in cell.facts:
                found.cells[cell] = world.constant(cell.facts[CONSTANT])
        laid = tuple([found.cells.setdefault(cell.final, Cell()) for cell in args])
        known = next((call for call in (*world.calls, *assumed) if call.asks(node, laid)), None)
        if known is None:
            outputs = [found.cells.setdefault(cell.final, Cell()) for cell in results]
            found.assumed.append(Call(node, laid, tuple(outputs)))
        elif known.node.negated != node.negated or not all(
            _lay(cell, given, found.cells)
            for cell, given in zip(results, known.results, strict=True)
        ):
            return None
    return found


def _lay(cell: Cell, onto: Cell, laid: dict[Cell, Cell]) -> bool:
    cell, onto = cell.final, onto.final
    if cell in laid:
        return laid[cell].final is onto
    laid[cell] = onto
    if not cell.facts.items() <= onto.facts.items():
        return False
    for key, part in cell.parts.items():
        is_there = key in onto.parts or key in _ALWAYS_THERE or key[1:2] == ("from",)
        if not (is_there and _lay(part, onto.part(key), laid)):
            return False
    return True


def overlap(first: Rule, second: Rule, dialects: Dialects) -> bool:
    """Whether both can match one op of typical IR, in which no value depends on itself."""
    try:
        one, other = Sketch(first, True), Sketch(second, True)
        one.root.merge(other.root)
        for value, cell in other.constants.items():
            one.constant(value).merge(cell)
        one.share_types(dialects)
        other.share_types(dialects)
        one.calls += other.calls
        one.check_calls()
    except Conflict:
        return False
    return _is_acyclic(one.root.final, {})


def _share_types(op: Cell, dialects: Dialects) -> None:
    info = dialects.op(op.final.facts.get(NAME, ""))
    if info is None or not info.has_fixed_groups:
        return
    operands: dict[str, Key] = {g.name: (OPERAND, i) for i, g in enumerate(info.operands)}
    values = operands | {g.name: (RESULT, i) for i, g in enumerate(info.results)}
    keys = values | {entry.name: (ATTRIBUTE, entry.name) for entry in info.attributes}
    alike = [names for relation, *names in info.relations if relation == "same"]
    if "SameTypeOperands" in info.traits:
        alike.append(list(operands))
    if any(trait in info.traits for trait in _ONE_TYPE):
        alike.append(list(values))
    for names in alike:
        types = [op.part(keys[name]).part(TYPE) for name in names if name in keys]
        for type_ in types[1:]:
            types[0].merge(type_)


def _is_acyclic(op: Cell, is_done: dict[Cell, bool]) -> bool:
    if op not in is_done:
        is_done[op] = False
        operands = [part.final for key, part in op.parts.items() if key[0] == OPERAND]
        producers = [value.part(PRODUCER) for value in operands if PRODUCER in value.parts]
        is_done[op] = all(_is_acyclic(producer, is_done) for producer in producers)
    return is_done[op]
