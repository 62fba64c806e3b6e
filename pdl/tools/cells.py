"""A graph of what a match demands of the IR. Lint builds it from rules, the fuzzer from bytecode.

A cell stands for an op, a value, a range, an attribute or a type. It has `facts`, such as an op's
name, and edges to its `parts`, such as operand 0. Cells that must be equal are merged, as in
union-find, so a variable that is used twice is one cell. For `op<arith.subi>(x, x)`:

    op {name: arith.subi, operand: 2} ── operand 0 ──► value ── type ──► type
                                      └─ operand 1 ──────┘

A new kind of position needs only a new `Role` here: merging and comparing treat all edges alike.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, Literal, NamedTuple, assert_never, cast

from interp.bytecode.program import Constant, Group
from interp.ir.groups import Shape
from interp.support.diagnostics import counted, shorten
from pdl.tools.quoting import spell

Side = Literal["operand", "result"]
OPERAND: Final = "operand"
RESULT: Final = "result"
SIDES: tuple[Side, ...] = (OPERAND, RESULT)

Role = Literal[Side, "attribute", "type", "producer", "only item", "argument", "yielded"]


class Edge(NamedTuple):
    """From a cell to a part. To operands or results, it has a `number`, a `group` or a `start`."""

    role: Role
    number: int | None = None
    group: Group | None = None
    is_single: bool = False  # the group is taken as one value, not as a range
    start: int | None = None  # the range from this number to the end
    name: str = ""  # of an attribute
    region: int = 0  # of an argument or a yielded value


TYPE_EDGE = Edge("type")
PRODUCER_EDGE = Edge("producer")
ONLY_ITEM_EDGE = Edge("only item")  # from a range that is taken to have one item


def whole_list(side: Side) -> Edge:
    return Edge(side, group=Group(None))


def attribute_edge(name: str) -> Edge:
    return Edge("attribute", name=name)


class HasShape(NamedTuple):
    """The operands or results can be split among a list with ranges of this shape."""

    side: Side
    shape: Shape


class AtLeast(NamedTuple):
    """There are at least so many operands or results."""

    side: Side
    number: int


NAME: Final = "name"
CONSTANT: Final = "constant"  # None for the type of an attribute that has no type
RESULT_NUMBER: Final = "result number"

Fact = Literal["name", "constant", "result number", Side] | HasShape | AtLeast
"""The value of a `Side` is an exact count. That of `HasShape` and `AtLeast` is True."""

FactValue = Constant | str | int | None


class Conflict(Exception):
    """No IR meets all the demands."""


class Cell:
    """`kind` is one of `bytecode.KINDS`, where it matters. Read a cell through `final`."""

    __slots__ = ("facts", "kind", "merged_into", "parts")

    def __init__(self, kind: str = "") -> None:
        self.kind = kind
        self.facts: dict[Fact, FactValue] = {}
        self.parts: dict[Edge, Cell] = {}
        self.merged_into: Cell | None = None

    @property
    def final(self) -> Cell:
        """The cell that stands for this one after all merges."""
        cell = self
        while cell.merged_into is not None:
            cell = cell.merged_into
        return cell

    @property
    def name(self) -> str | None:
        return cast("str | None", self.final.facts.get(NAME))

    @property
    def constant(self) -> Constant | None:
        return cast("Constant | None", self.final.facts.get(CONSTANT))

    def count(self, side: Side) -> int | None:
        """How many operands or results an op has, if that is known exactly."""
        return cast("int | None", self.final.facts.get(side))

    def parts_in(self, role: Role) -> dict[Edge, Cell]:
        return {edge: part.final for edge, part in self.final.parts.items() if edge.role == role}

    def numbered(self, side: Side) -> dict[int, Cell]:
        """The operands or results of an op whose numbers are known."""
        parts = self.parts_in(side)
        return {edge.number: part for edge, part in parts.items() if edge.number is not None}

    def attributes(self) -> dict[str, Cell]:
        return {edge.name: part for edge, part in self.parts_in("attribute").items()}

    def part(self, edge: Edge, kind: str = "") -> Cell:
        """The part at an edge, which is added if it is new."""
        cell = self.final
        if edge not in cell.parts:
            cell.parts[edge] = type(self)(kind)
            cell.check_counts([edge])
        return cell.parts[edge].final

    def result(self, number: int, kind: str = "") -> Cell:
        """One result of an op, which knows its number and its producer."""
        value = self.part(Edge(RESULT, number), kind)
        value.demand(RESULT_NUMBER, number)
        self.produces(value)
        return value.final

    def produces(self, values: Cell) -> None:
        self.merge(values.part(PRODUCER_EDGE, self.kind))

    def demand(self, fact: Fact, value: FactValue = True) -> None:
        cell = self.final
        known = cell.facts.setdefault(fact, value)
        if known != value:
            self._conflict(_why_not_both(fact, known, value))
        if fact in SIDES:
            cell.check_counts(cell.parts)

    def merge(self, other: Cell) -> None:
        """Make the two one cell, and so their parts at the same edges too."""
        pending = [(self, other)]
        while pending:
            kept, gone = (cell.final for cell in pending.pop())
            if kept is gone:
                continue
            gone.merged_into = kept
            for fact, value in gone.facts.items():
                kept.demand(fact, value)
            for edge, part in gone.parts.items():
                # A part that `kept` lacks is moved, not copied: the graph has cycles.
                pending.append((kept.parts.setdefault(edge, part), part))
            kept.check_counts(gone.parts)

    def check_counts(self, edges: Iterable[Edge]) -> None:
        for edge in edges:
            if edge.number is not None and edge.role in ("operand", "result"):
                count = self.count(edge.role)
                if count is not None and edge.number >= count:
                    has = counted(count, edge.role)
                    self._conflict(f"an op with {has} has no {edge.role} {edge.number}")

    def _conflict(self, reason: str) -> None:
        raise Conflict(reason)


class TolerantCell(Cell):
    """Keeps the first of two facts that conflict, so that even an impossible match has a graph."""

    __slots__ = ()

    def _conflict(self, reason: str) -> None:
        pass


def _why_not_both(fact: Fact, first: FactValue, second: FactValue) -> str:
    match fact:
        case "constant":
            constants = cast("list[Constant | None]", [first, second])
            spelt = [spell(constant) for constant in constants if constant is not None]
            if len(spelt) == 1:
                return f"an attribute without a type cannot have the type {spelt[0]}"
            return f"one thing cannot be both {spelt[0]} and {spelt[1]}"
        case "name":
            return f"one op cannot be both '{shorten(str(first))}' and '{shorten(str(second))}'"
        case "result number":
            return f"one value cannot be both result {first} and result {second}"
        case "operand" | "result":
            assert isinstance(second, int)
            return f"one op cannot have both {first} and {counted(second, fact)}"
        case HasShape() | AtLeast():
            raise AssertionError(f"{fact} can only be True")
        case _:
            assert_never(fact)
