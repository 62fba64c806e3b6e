"""What a rule demands of the IR, as a graph of cells (see `pdl.tools.cells`).

An *exact* graph holds for just the IR that its rule matches, so what follows from it is certain.
It knows nothing of how lists with ranges relate to other lists. A *typical* graph does, because
it takes an op that stands for a range to have one result, unless the rule lists several.

The graph of a rule with choices or regions is *partial*: it has only what every match shares.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, assert_never

from interp.bytecode.program import TYPES, VALUES, Constant, Group
from interp.ir.attributes import Attribute
from interp.support.diagnostics import shorten
from interp.tables.registry import Dialects
from interp.tables.relations import same_type_groups
from pdl.rules.conditions import ALWAYS
from pdl.rules.groups import LONE_RANGE, selected_group, shape_of
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    ThroughNode,
    TypeNode,
    TypesNode,
    YieldsNode,
)
from pdl.rules.roots import traversal
from pdl.rules.structure import Structure, uses_structure
from pdl.tools.cells import (
    CONSTANT,
    NAME,
    ONLY_ITEM_EDGE,
    OPERAND,
    RESULT,
    TYPE_EDGE,
    Cell,
    Conflict,
    Edge,
    HasShape,
    Side,
    attribute_edge,
    whole_list,
)


class RuleConflict(Conflict):
    """A conflict within one rule. `node` made the last of the demands."""

    def __init__(self, reason: str, node: Node) -> None:
        super().__init__(reason)
        self.node = node


class Call(NamedTuple):
    """A native constraint, which is taken to answer alike whenever it is asked the same."""

    node: CallNode
    args: tuple[Cell, ...]
    results: tuple[Cell, ...]

    def asks(self, node: CallNode, args: Iterable[Cell]) -> bool:
        is_same = (self.node.name, self.node.result_kinds) == (node.name, node.result_kinds)
        return is_same and [cell.final for cell in self.args] == [cell.final for cell in args]


class RuleGraph:
    """Raises `RuleConflict` if the rule can match nothing, or if `is_typical`, nothing typical."""

    def __init__(self, rule: Rule, is_typical: bool) -> None:
        self.is_typical = is_typical
        self.has_guessed = False  # whether a range of unknown length was taken to have one item
        self.cells: dict[Node, Cell] = {}
        self.calls: list[Call] = []
        self.constants: dict[Constant | None, Cell] = {}
        self.is_partial = uses_structure(rule)
        present = Structure(rule).present if self.is_partial else {}
        for node in rule.match:
            if present.get(node, ALWAYS) != ALWAYS:
                self.cells[node] = Cell()
                continue
            try:
                self.add(node)
            except Conflict as conflict:
                raise RuleConflict(str(conflict), node) from None
        root, climbs = traversal(rule)
        self.root, self.has_one_root = self.cells[root], not climbs
        self.check_calls()

    def constant(self, value: Constant | None) -> Cell:
        """Equal constants are one cell."""
        if value not in self.constants:
            cell = self.constants[value] = Cell()
            cell.demand(CONSTANT, value)
            if isinstance(value, Attribute):  # None is the type of one that has no type
                cell.parts[TYPE_EDGE] = self.constant(value.type)
        return self.constants[value].final

    def add(self, node: Node) -> None:
        self.cells[node] = self._cell_for(node)

    def _cell_for(self, node: Node) -> Cell:
        match node:
            case TypeNode() | TypesNode():
                return Cell() if node.constant is None else self.constant(node.constant)
            case AttributeNode():
                if node.constant is not None:
                    return self.constant(node.constant)
                return self._of_type(node.type)
            case OperandNode():
                return self._of_type(node.type)
            case OperationNode():
                return self._operation(node)
            case ResultNode() | ResultsNode():
                return self._selected(node)
            case CallNode():
                args = tuple([self.cells[arg] for arg in node.args])
                results = tuple([Cell() for _ in node.result_kinds])
                self.calls.append(Call(node, args, results))
                return Cell()
            case CallResultNode():
                call = next(call for call in reversed(self.calls) if call.node is node.call)
                return call.results[node.index]
            case RangeNode() | EraseNode() | ReplaceNode():
                return Cell()
            case AnyOfNode() | ThroughNode() | OrElseNode() | ArgumentNode() | YieldsNode():
                return Cell()
            case _:
                assert_never(node)

    def _of_type(self, type_: Node | None) -> Cell:
        cell = Cell()
        if type_ is not None:
            cell.parts[TYPE_EDGE] = self.cells[type_]
        return cell

    def check_calls(self) -> None:
        seen: dict[object, bool] = {}
        for node, args, _ in self.calls:
            question = node.name, node.result_kinds, *[cell.final for cell in args]
            if seen.setdefault(question, node.negated) != node.negated:
                raise RuleConflict(f"'{shorten(node.name)}' cannot both hold and not hold", node)

    def share_types(self, dialects: Dialects) -> None:
        """Merge the types that the ops' tables call equal or compatible, as typically they are."""
        for node, cell in self.cells.items():
            if isinstance(node, OperationNode):
                _share_types(cell, dialects)

    def _operation(self, node: OperationNode) -> Cell:
        op = Cell()
        if node.name is not None:
            op.demand(NAME, node.name)
        for name, attribute in node.attributes:
            self.cells[attribute].merge(op.part(attribute_edge(name)))
        for edge, cell in [] if node.any_order else self._edges(op, OPERAND, node.operands):
            cell.merge(op.part(edge))
        for edge, cell in self._edges(op, RESULT, node.types):
            results = op.part(edge) if edge.number is None else op.result(edge.number)
            cell.merge(results.part(TYPE_EDGE))
        for entry in node.operands:
            # Even a range has a producer once it is an operand, as it then cannot be empty.
            if isinstance(entry, ResultsNode) and not self.is_typical:
                self.cells[entry.parent].produces(self.cells[entry])
        return op

    def _edges(self, op: Cell, side: Side, entries: Sequence[Node]) -> list[tuple[Edge, Cell]]:
        """Where in a list each entry lies. Demands the list's length, or its shape."""
        if self.is_typical:
            return self._typical_edges(op, side, entries)
        shape = shape_of(entries)
        if shape == LONE_RANGE:
            return [(whole_list(side), self.cells[entries[0]])]
        if any(shape):
            op.demand(HasShape(side, shape))
        else:
            op.demand(side, len(shape))
        edges = []
        has_met_range = False
        for index, entry in enumerate(entries):
            has_met_range |= shape[index]
            if has_met_range:
                edge = Edge(side, group=Group(index, shape), is_single=not shape[index])
            else:
                edge = Edge(side, index)
            edges.append((edge, self.cells[entry]))
        return edges

    def _typical_edges(
        self, op: Cell, side: Side, entries: Sequence[Node]
    ) -> list[tuple[Edge, Cell]]:
        edges: list[tuple[Edge, Cell]] = []
        flat = _flattened(entries)
        for position, entry in enumerate(flat, 1):
            items = self._items(entry)
            if items is None:
                if position == len(flat):
                    rest = Edge(side, start=len(edges)) if edges else whole_list(side)
                    return [*edges, (rest, self.cells[entry])]
                self.has_guessed = True
                items = [self.cells[entry].part(ONLY_ITEM_EDGE)]
            for item in items:
                edges.append((Edge(side, len(edges)), item))
        op.demand(side, len(edges))
        return edges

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
            return [op.result(entry.index)]
        count = op.count(RESULT)
        if count is None:
            count = 1
        op.demand(RESULT, count)
        return [op.result(index) for index in range(count)]

    def _selected(self, node: ResultNode | ResultsNode) -> Cell:
        op = self.cells[node.parent]
        if node.index is None:
            return op.part(whole_list(RESULT))
        if isinstance(node, ResultNode) or (self.is_typical and not node.is_range):
            return op.result(node.index)
        return op.part(Edge(RESULT, group=selected_group(node), is_single=not node.is_range))


def _flattened(entries: Iterable[Node]) -> list[Node]:
    nested = [_flattened(e.items) if isinstance(e, RangeNode) else [e] for e in entries]
    return [entry for entries in nested for entry in entries]


def _share_types(op: Cell, dialects: Dialects) -> None:
    info = dialects.op(op.name or "")
    if info is None or not info.has_fixed_groups:
        return
    edges = {key: Edge(OPERAND, index) for index, key in enumerate(info.operand_keys)}
    edges |= {key: Edge(RESULT, index) for index, key in enumerate(info.result_keys)}
    edges |= {entry.name: attribute_edge(entry.name) for entry in info.attributes}
    for names in same_type_groups(info, compatible=True):
        types = [op.part(edges[name]).part(TYPE_EDGE) for name in names if name in edges]
        for type_ in types[1:]:
            types[0].merge(type_)
