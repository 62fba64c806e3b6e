"""Growing one rule's match in a sketch, from its root down to its arguments.

Where the sketch already has an op, the match is laid over it, so that rules come to overlap.
Elsewhere an op is made for the types that its user has fixed.
"""

from __future__ import annotations

from typing import Any

from interp.bytecode.program import Group
from interp.ir.attributes import UNIT, Attribute
from interp.ir.core import Op, Value
from interp.ir.groups import operand_group, result_group
from interp.ir.types import Type
from pdl.tools.fuzz.generate.demands import (
    OPERAND,
    RESULT,
    Demand,
    Hole,
    exact_count,
    is_range,
    least_count,
)
from pdl.tools.fuzz.generate.function import Draft, MisfitError, Sketch, require
from pdl.tools.fuzz.generate.ops import OpMaker, Wish, Wished

ANY_OP = "fuzz.op"

_TRIES = 6  # for one op


class Planter:
    """One attempt, which leaves `sketch` spoilt if it fails.

    `bound` holds an op as its place in the sketch, a value as its number, and the rest as they are.
    """

    def __init__(self, sketch: Sketch, demand: Demand, maker: OpMaker, bold: bool) -> None:
        self.sketch = sketch
        self.demand = demand
        self.bound: dict[Hole, Any] = {
            hole: hole.facts["constant"] for hole in demand.holes if "constant" in hole.facts
        }
        self.maker = maker
        self._dice = maker.dice
        self._bold = bold

    def plant(self, over: int | None = None, feeding: int | None = None) -> None:
        """The root is the op `over`, or a new op, whose first result is the argument `feeding`."""
        root, *left = self.demand.ops
        if over is None:
            self._make(root, feeding)
        else:
            self._lay_over(root, over)
        while left:
            op = next(filter(self._result_of, left), None)
            op = op or next(filter(self._has_operand, left), left[0])
            left.remove(op)
            value = self._result_of(op)
            existing = self.sketch.producer(value[0]) if value else None
            if existing is not None:
                self._lay_over(op, existing)
            else:
                self._make(op, value[0] if value and not op.part(RESULT) else None)

    def _result_of(self, op: Hole) -> tuple[int, ...]:
        """A value that `op` must define, if one is known."""
        results = [hole for hole in self.bound if hole.links.get("producer") is op]
        return tuple([value for hole in results for value in self.values(hole)])[:1]

    def _has_operand(self, op: Hole) -> bool:
        return any(hole in self.bound for hole in op.part(OPERAND).values())

    def values(self, hole: Hole) -> tuple[int, ...]:
        found = self.bound.get(hole, ())
        return found if isinstance(found, tuple) else (found,)

    # Wishes

    def _types(self, hole: Hole | None, depth: int = 0) -> list[Type | None] | None:
        """Those of a value or a range; None for a range of unknown length."""
        if hole is None:
            return [None]
        if hole in self.bound:
            return list(self.sketch.types_of(self.values(hole)))
        types = self.bound.get(hole.links.get("type", hole))
        if not is_range(hole):
            return [types]
        if types is not None:
            return list(types)
        producer = hole.links.get("producer")
        if depth or producer is None:
            return None
        if producer.part(RESULT).get(Group(None)) is not hole:
            return [None]
        wished = self._wished(producer, RESULT, 1)
        usual = self.maker.count(producer.facts.get("name", ANY_OP), RESULT)
        return [*wished.types, *[None] * (0 if wished.is_whole else usual - len(wished.types))]

    def _wished(self, op: Hole, side: str, depth: int = 0) -> Wished:
        holes = op.part(side)
        depth = depth or side == RESULT
        whole = self._types(holes[Group(None)], depth) if Group(None) in holes else None
        if whole is not None:
            return Wished(whole, True)
        groups = {key.index: hole for key, hole in holes.items() if isinstance(key, Group)}
        shape = next((key.shape for key in holes if isinstance(key, Group) and key.shape), None)
        count = exact_count(op, side)
        entries = []
        for index in range(len(shape or ()) or count or least_count(op, side)):
            types = self._types(groups.get(index) or holes.get(index), depth)
            entries.append([None] * self._dice.pick([1, 1, 2, 0]) if types is None else types)
        sizes = [len(entry) for entry in entries] if sum(shape or ()) > 1 else ()
        is_whole = shape is not None or count is not None
        return Wished([type_ for entry in entries for type_ in entry], is_whole, sizes)

    def _wish(self, op: Hole, feeding: int | None) -> Wish:
        results = self._wished(op, RESULT)
        if feeding is not None:
            results = results._replace(types=[self.sketch.types[feeding], *results.types[1:]])
        attributes = {key: self._wanted(hole) for key, hole in op.part("attribute").items()}
        name = op.facts.get("name") or self._any_name()
        return Wish(name, self._wished(op, OPERAND), results, attributes)

    def _any_name(self) -> str:
        """IR for rules on known ops has only such ops, so that any tool can read it."""
        names = self.maker.vocabulary.names
        if names and (all(map(self.maker.dialects.op, names)) or self._dice.chance(50)):
            return self._dice.pick(names)
        return ANY_OP

    def _wanted(self, attribute: Hole) -> Attribute | Type | None:
        return self.bound.get(attribute) or self.bound.get(attribute.links.get("type", attribute))

    # Ops

    def _make(self, op: Hole, feeding: int | None) -> None:
        sketch, before = self.sketch, dict(self.bound)
        for attempt in range(_TRIES):
            wish = self._wish(op, feeding)
            # An unknown op is valid in any form, so a miss there is no reason to be bold.
            is_known = self.maker.dialects.op(wish.name) is not None
            draft = self.maker.make(sketch, wish, self._bold or (is_known and attempt > 0))
            try:
                require(draft)
                assert draft is not None
                if feeding is not None:
                    require(sketch.types_of(draft.results[:1]) == (sketch.types[feeding],))
                    draft = draft._replace(results=(feeding, *draft.results[1:]))
                sketch.ops.append(self._fitted(op, draft, is_new=True))
            except MisfitError:
                self.bound = dict(before)
            else:
                self.bound[op] = len(sketch.ops) - 1
                return
        raise MisfitError

    def _lay_over(self, op: Hole, at: int) -> None:
        draft = self.sketch.ops[at]
        require(op.facts.get("name", draft.name) == draft.name)
        attributes = dict(draft.attributes)
        result = next(iter(self.sketch.types_of(draft.results)), None)
        result = result or self.maker.literals.type(draft.name)
        for key, hole in op.part("attribute").items():
            wanted = self._wanted(hole)
            if isinstance(wanted, Attribute):
                attributes[key] = wanted
            elif key not in attributes:
                value = self.maker.attribute(draft.name, key, wanted, result, self._bold)
                attributes[key] = value or UNIT
        draft = self.sketch.ops[at] = self._fitted(op, draft._replace(attributes=attributes), False)
        require(self.maker.is_valid(self.sketch, draft))
        self.bound[op] = at

    def _fitted(self, op: Hole, draft: Draft, is_new: bool) -> Draft:
        """Bind the holes of `op`. Where one is bound already, its value takes the draft's place."""
        for key, hole in op.part("attribute").items():
            attribute = self.bound.setdefault(hole, draft.attributes[key])
            self._bind(hole, attribute.type)
            if attribute != draft.attributes[key]:
                draft = draft._replace(attributes={**draft.attributes, key: attribute})
                require(self.maker.is_valid(self.sketch, draft))
        for side in (OPERAND, RESULT):
            count = len(draft.operands if side == OPERAND else draft.results)
            require(exact_count(op, side) in (None, count))
            for key, hole in op.part(side).items():
                found = _select(self.sketch.alone(draft, self.maker.dialects), side, key)
                require(is_range(hole) or len(found) == 1)
                self.bound.setdefault(hole, found if is_range(hole) else found[0])
                wanted, types = self.values(hole), self.sketch.types_of(found)
                require(self.sketch.types_of(wanted) == types)
                self._bind(hole, types if is_range(hole) else types[0])
                swap = {old: new for old, new in zip(found, wanted, strict=True) if old != new}
                if side == OPERAND:
                    draft = draft._replace(operands=tuple(swap.get(v, v) for v in draft.operands))
                elif swap:
                    require(
                        is_new and not set(swap.values()) & {*self.sketch.results(), *draft.results}
                    )
                    require(not set(swap) & set(self.sketch.used()))
                    draft = draft._replace(results=tuple(swap.get(v, v) for v in draft.results))
        return draft

    def _bind(self, hole: Hole, type_: object) -> None:
        if "type" in hole.links:
            require(self.bound.setdefault(hole.links["type"], type_) == type_)


def _select(op: Op, side: str, key: int | Group) -> tuple[int, ...]:
    values: tuple[Value, ...] | None = op.operands if side == OPERAND else op.results
    assert values is not None
    if not isinstance(key, Group):
        values = values[key : key + 1]
    elif key.index is not None:
        values = (operand_group if side == OPERAND else result_group)(op, key.index, key.shape)
    if values is None:
        raise MisfitError
    return tuple([value.index for value in values])
