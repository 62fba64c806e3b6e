"""Planting one rule's match in a function, from its root down to its arguments.

Where the function already has an op, the match is laid over it, so that rules come to overlap.
Elsewhere an op is made for the types that its user has fixed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from interp.bytecode.program import Constant
from interp.ir.attributes import UNIT, Attribute
from interp.ir.core import Op, Value
from interp.ir.groups import operand_group, result_group
from interp.ir.types import Type
from pdl.tools.cells import (
    CONSTANT,
    OPERAND,
    PRODUCER_EDGE,
    RESULT,
    TYPE_EDGE,
    Cell,
    Edge,
    Role,
    Side,
    whole_list,
)
from pdl.tools.fuzz.generate.bodies import body_form, set_bodies
from pdl.tools.fuzz.generate.function import Body, FunctionDraft, MisfitError, OpDraft, require
from pdl.tools.fuzz.generate.ops import ListRequest, OpMaker, OpRequest
from pdl.tools.fuzz.generate.patterns import Pattern, is_range, least_count

ANY_OP = "fuzz.op"

_TRIES = 6  # for one op


class Bindings(NamedTuple):
    """What the cells of a pattern stand for in the function."""

    ops: dict[Cell, int]  # the index in its ops
    values: dict[Cell, tuple[int, ...]]  # the numbers of a range's values, or of the one value
    constants: dict[Cell, Constant | None]  # None is the type of an attribute that has none

    def copy(self) -> Bindings:
        return Bindings(dict(self.ops), dict(self.values), dict(self.constants))

    def has(self, cell: Cell) -> bool:
        return cell in self.ops or cell in self.values or self.constants.get(cell) is not None

    def type_of(self, cell: Cell) -> Constant | None:
        return self.constants.get(cell.parts[TYPE_EDGE]) if TYPE_EDGE in cell.parts else None


class Planter:
    """One attempt to plant a match. If it fails, `function` is left half changed."""

    def __init__(
        self, function: FunctionDraft, pattern: Pattern, maker: OpMaker, varied: bool
    ) -> None:
        self.function = function
        self.pattern = pattern
        constants = {cell: cell.constant for cell in pattern.cells if CONSTANT in cell.facts}
        self.bound = Bindings({}, {}, constants)
        self.maker = maker
        self._dice = maker.dice
        self._varied = varied

    def plant(self, over: int | None = None, feeding: int | None = None) -> None:
        """The root is the op `over`, or a new op, whose first result is the argument `feeding`."""
        root, *left = self.pattern.ops
        if over is None:
            self._make(root, feeding)
        else:
            self._lay_over(root, over)
        while left:
            op = self._next_op(left)
            left.remove(op)
            value = self._known_result(op)
            existing = None if value is None else self.function.producer(value)
            if existing is not None:
                self._lay_over(op, existing)
            else:
                # An op that has cells for its results takes the value from them.
                self._make(op, None if op.parts_in(RESULT) else value)

    def _next_op(self, left: list[Cell]) -> Cell:
        """Producers of planted values go first, then their users."""
        for op in left:
            if self._known_result(op) is not None:
                return op
        for op in left:
            if any(map(self.bound.has, op.parts_in(OPERAND).values())):
                return op
        return left[0]

    def _known_result(self, op: Cell) -> int | None:
        """A value that `op` must define, if one is known."""
        for cell, values in self.bound.values.items():
            if values and cell.parts.get(PRODUCER_EDGE) is op:
                return values[0]
        return None

    # What to ask of the op maker

    def _types(self, cell: Cell | None, ask_producer: bool) -> list[Type | None] | None:
        """Those of a value or a range; None for a range of unknown length."""
        if cell is None:
            return [None]
        if cell in self.bound.values:
            return list(self.function.types_of(self.bound.values[cell]))
        types = self.bound.type_of(cell)
        if not is_range(cell):
            return [types if isinstance(types, Type) else None]
        if isinstance(types, tuple):
            return list(types)
        producer = cell.parts.get(PRODUCER_EDGE)
        if producer is None or not ask_producer:
            return None
        if producer.parts.get(whole_list(RESULT)) is not cell:
            return [None]
        results = self._list_request(producer, RESULT)
        usual = self.maker.count(producer.name or ANY_OP, RESULT)
        missing = 0 if results.is_whole else usual - len(results.types)
        return [*results.types, *[None] * missing]

    def _list_request(self, op: Cell, side: Side) -> ListRequest:
        ask_producer = side == OPERAND
        if whole := op.parts.get(whole_list(side)):
            types = self._types(whole, ask_producer)
            if types is not None:
                return ListRequest(types, is_whole=True)
        groups = {edge.group: cell for edge, cell in op.parts_in(side).items() if edge.group}
        by_index = op.numbered(side) | {group.index: cell for group, cell in groups.items()}
        shape = next((group.shape for group in groups if group.shape), ())
        count = op.count(side)
        entries = []
        for index in range(len(shape) or count or least_count(op, side)):
            types = self._types(by_index.get(index), ask_producer)
            entries.append([None] * self._dice.pick([1, 1, 2, 0]) if types is None else types)
        has_several_ranges = sum(shape) > 1
        return ListRequest(
            [type_ for entry in entries for type_ in entry],
            is_whole=bool(shape) or count is not None,
            sizes=[len(entry) for entry in entries] if has_several_ranges else (),
        )

    def _request(self, op: Cell, feeding: int | None) -> OpRequest:
        results = self._list_request(op, RESULT)
        if feeding is not None:
            results = results._replace(types=[self.function.types[feeding], *results.types[1:]])
        attributes = {key: self._wanted(cell) for key, cell in op.attributes().items()}
        name = op.name or self._any_name()
        return OpRequest(name, self._list_request(op, OPERAND), results, attributes)

    def _any_name(self) -> str:
        """IR for rules on known ops has only such ops, so that any tool can read it."""
        names = self.maker.vocabulary.names
        if names and (all(map(self.maker.dialects.op, names)) or self._dice.chance(50)):
            return self._dice.pick(names)
        return ANY_OP

    def _wanted(self, attribute: Cell) -> Attribute | Type | None:
        """The attribute if it is known, or else its type."""
        wanted = self.bound.constants.get(attribute) or self.bound.type_of(attribute)
        assert not isinstance(wanted, tuple)
        return wanted

    # Ops

    def _make(self, op: Cell, feeding: int | None) -> None:
        before = self.bound.copy()
        for attempt in range(_TRIES):
            try:
                draft = self._new_op(op, feeding, is_retry=attempt > 0)
                self.function.ops.append(self._bind_op(op, draft, is_new=True))
            except MisfitError:
                self.bound = before.copy()
            else:
                self.bound.ops[op] = len(self.function.ops) - 1
                self._bind_bodies(op)
                return
        raise MisfitError

    def _new_op(self, op: Cell, feeding: int | None, is_retry: bool) -> OpDraft:
        request = self._request(op, feeding)
        # An unknown op is valid in any form, so other types would not help a second try.
        is_known = self.maker.dialects.op(request.name) is not None
        draft = self.maker.make(self.function, request, self._varied or (is_known and is_retry))
        if draft is None:
            raise MisfitError
        if feeding is None:
            return draft
        require(self.function.types_of(draft.results[:1]) == (self.function.types[feeding],))
        return draft._replace(results=(feeding, *draft.results[1:]))

    def _lay_over(self, op: Cell, at: int) -> None:
        draft = self.function.ops[at]
        require(op.name in (None, draft.name))
        attributes = dict(draft.attributes)
        result = next(iter(self.function.types_of(draft.results)), None)
        result = result or self.maker.literals.type(draft.name)
        for key, cell in op.attributes().items():
            wanted = self._wanted(cell)
            if isinstance(wanted, Attribute):
                attributes[key] = wanted
            elif key not in attributes:
                value = self.maker.attribute(draft.name, key, wanted, result, self._varied)
                attributes[key] = value or UNIT
        draft = self._bind_op(op, draft._replace(attributes=attributes), is_new=False)
        require(self.maker.is_valid(self.function, draft))
        self.function.ops[at] = draft
        self.bound.ops[op] = at
        self._bind_bodies(op)

    def _bind_bodies(self, op: Cell) -> None:
        at, bodies = self.bound.ops[op], {}
        for region in sorted({e.region for e in op.parts if e.role in ("argument", "yielded")}):
            takes, gives = _in_region(op, "argument", region), _in_region(op, "yielded", region)
            counts = max(takes, default=-1) + 1, max(gives, default=-1) + 1
            form = body_form(self.function, at, self.maker.dialects, *counts)
            arguments = self._body_values(takes, form.arguments)
            bodies[region] = Body(arguments, self._body_values(gives, form.yields), form.terminator)
        if bodies:
            set_bodies(self.function, at, bodies)

    def _body_values(self, cells: dict[int, Cell], usual: Sequence[Type]) -> tuple[int, ...]:
        """A body's arguments or yields. Each has the usual type, unless the rule fixes another."""
        values: list[int] = []
        for number, default in enumerate(usual):
            cell = cells.get(number) or Cell()
            if cell not in self.bound.values:
                (type_,) = self._types(cell, ask_producer=False) or [None]
                self.bound.values[cell] = (self.function.value(type_ or default),)
                self._bind_type(cell, type_ or default)
            values += self.bound.values[cell]
        return tuple(values)

    def _bind_op(self, op: Cell, draft: OpDraft, is_new: bool) -> OpDraft:
        """Bind the parts of `op`. Where one is bound already, the draft is changed to agree."""
        for key, cell in op.attributes().items():
            attribute = self.bound.constants.setdefault(cell, draft.attributes[key])
            assert isinstance(attribute, Attribute)
            self._bind_type(cell, attribute.type)
            if attribute != draft.attributes[key]:
                draft = draft._replace(attributes={**draft.attributes, key: attribute})
                require(self.maker.is_valid(self.function, draft))
        require(op.count(OPERAND) in (None, len(draft.operands)))
        for edge, cell in op.parts_in(OPERAND).items():
            swaps = self._bind_values(draft, edge, cell)
            draft = draft._replace(operands=_swapped(draft.operands, swaps))
        require(op.count(RESULT) in (None, len(draft.results)))
        for edge, cell in op.parts_in(RESULT).items():
            if swaps := self._bind_values(draft, edge, cell):
                require(is_new)
                require(set(swaps.values()).isdisjoint([*self.function.results(), *draft.results]))
                require(swaps.keys().isdisjoint(self.function.used()))
                draft = draft._replace(results=_swapped(draft.results, swaps))
        return draft

    def _bind_values(self, draft: OpDraft, edge: Edge, cell: Cell) -> dict[int, int]:
        """Gives the values at `edge` that must be swapped for those bound earlier."""
        found = _values_at(self.function.standalone_op(draft, self.maker.dialects), edge)
        require(is_range(cell) or len(found) == 1)
        wanted = self.bound.values.setdefault(cell, found)
        types = self.function.types_of(found)
        require(self.function.types_of(wanted) == types)
        self._bind_type(cell, types if is_range(cell) else types[0])
        return {old: new for old, new in zip(found, wanted, strict=True) if old != new}

    def _bind_type(self, cell: Cell, type_: Constant | None) -> None:
        if TYPE_EDGE in cell.parts:
            require(self.bound.constants.setdefault(cell.parts[TYPE_EDGE], type_) == type_)


def _in_region(op: Cell, role: Role, region: int) -> dict[int, Cell]:
    parts = op.parts_in(role).items()
    return {edge.number or 0: cell for edge, cell in parts if edge.region == region}


def _swapped(values: tuple[int, ...], swaps: dict[int, int]) -> tuple[int, ...]:
    return tuple([swaps.get(value, value) for value in values])


def _values_at(op: Op, edge: Edge) -> tuple[int, ...]:
    is_operand = edge.role == OPERAND
    values: tuple[Value, ...] = op.operands if is_operand else op.results
    if edge.number is not None:
        values = values[edge.number : edge.number + 1]
    elif edge.group is not None and edge.group.index is not None:
        select = operand_group if is_operand else result_group
        group = select(op, edge.group.index, edge.group.shape)
        if group is None:
            raise MisfitError
        values = group
    return tuple([value.index for value in values])
