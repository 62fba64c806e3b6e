"""What an op's shape tells the matcher without looking further.

An op's shape is its number of operands with its signature, or more coarsely with its outline. Most
tests ask only about the shape of one op. Most loads lead from one op to a part of it, and can wait
until something reads their result.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from interp.bytecode.program import OP, SWITCHES, VALUE, Count, Instruction
from interp.ir.core import Op, Value
from interp.ir.groups import operand_group, result_group
from interp.vm.matching import END, TESTS, Decoder

_CONSTANTS = frozenset(("create_attribute", "create_type", "create_types"))
_PART_LOADS = _CONSTANTS | {
    "get_operand", "get_result", "get_operands", "get_results", "get_attribute",
    "get_attribute_type", "get_value_type",
}  # fmt: skip

# What a shape may tell of a register short of its value: nothing, or only that it is not None.
_OPEN: Any = object()
_PRESENT: Any = object()
_NOBODY = -1


class Shape:
    """The shape of `op`, which is in register `owner`. Without `counted`, it is that of ops like
    this one with any number of operands.
    """

    __slots__ = ("by_signature", "counted", "op", "owner")

    def __init__(
        self, op: Op, owner: int, by_signature: bool = False, counted: bool = True
    ) -> None:
        self.op = op
        self.owner = owner
        self.by_signature = by_signature
        self.counted = counted


class Shapes:
    def __init__(self, decoder: Decoder) -> None:
        self._code = decoder.code
        self._kinds = decoder.function.registers
        self._definitions = decoder.definitions
        # For each place that has been reached, the next one that does more than a waiting load,
        # and the op register whose shape may decide that one.
        self._stops: dict[int, tuple[int, int]] = {END: (END, _NOBODY)}

    def skip(self, at: int, shape: Shape) -> int:
        """The first place from `at` on that needs more than this shape."""
        stops, owner = self._stops, shape.owner
        while True:
            at, subject = stops.get(at) or self._stop(at)
            if subject != owner or (target := self._decide(self._code[at], shape)) is None:
                return at
            at = target

    def subject(self, at: int) -> int:
        """The register of the op whose shape may decide the test at a place; negative if none."""
        return (self._stops.get(at) or self._stop(at))[1]

    def _stop(self, start: int) -> tuple[int, int]:
        at, code, subject = start, self._code, _NOBODY
        while (opcode := code[at].opcode) == "branch" or (
            opcode in _PART_LOADS and self.waits(code[at])
        ):
            at = code[at].targets[0] if opcode == "branch" else at + 1
        if opcode in TESTS:
            for register in code[at].args:
                if (owner := self._owner(register)) > subject:  # of two, the producer is later
                    subject = owner
        stop = self._stops[start] = END if opcode == "finalize" else at, subject
        return stop

    # Loads that wait

    def load(self, register: int) -> Instruction | None:
        """The instruction that fills a register."""
        at = self._definitions.get(register)
        return None if at is None else self._code[at]

    def waits(self, load: Instruction | None) -> bool:
        """Whether it gives a constant, or a part of an op."""
        if load is None or load.opcode not in _PART_LOADS:
            return False
        args = load.args
        return not args or self._kinds[args[0]] == OP or self.waits(self.load(args[0]))

    def _owner(self, register: int) -> int:
        """The register of the op that this one holds, or holds a part of."""
        while self._kinds[register] != OP:
            load = self.load(register)
            if load is None or load.opcode not in _PART_LOADS or not load.args:
                return _NOBODY
            register = load.args[0]
        return register

    def waiting(self, registers: Sequence[int]) -> list[int]:
        """The places of the waiting loads that these registers need, in order."""
        places: dict[int, None] = {}
        for register in registers:
            if (load := self.load(register)) and self.waits(load):
                places |= dict.fromkeys([*self.waiting(load.args), self._definitions[register]])
        return list(places)

    # Deciding

    def _decide(self, test: Instruction, shape: Shape) -> int | None:
        """Where a test leads for all ops of a shape, if that is one place."""
        opcode, op = test.opcode, shape.op
        if opcode == "are_equal":
            return self._compare(test, shape)
        if opcode == "is_not_null":
            known = self._known(test.args[0], shape)
            return None if known is _OPEN else test.targets[known is None]
        if opcode in ("switch_operation_name", "check_operation_name"):
            known = op.signature.name
        elif opcode in ("check_result_count", "switch_result_count"):
            known = len(op.results)
        elif opcode in ("check_operand_count", "switch_operand_count"):
            known = len(op.operands) if shape.counted else _OPEN
        else:
            known = self._known(test.args[0], shape)
        if known is _OPEN or known is _PRESENT:
            return None
        data = test.data
        if opcode in SWITCHES:
            return test.targets[int(data.index(known)) + 1 if known in data else 0]
        if type(data) is Count:
            holds = known >= data.number if data.at_least else known == data.number
            return test.targets[not holds]
        return test.targets[0 if known == data else 1]

    def _compare(self, test: Instruction, shape: Shape) -> int | None:
        left, right = test.args
        if self._is_own(left, right, shape.owner) or self._is_own(right, left, shape.owner):
            return test.targets[0] if len(shape.op.results) == 1 else None
        one, other = self._known(left, shape), self._known(right, shape)
        if one is _OPEN or one is _PRESENT or other is _OPEN or other is _PRESENT:
            return None
        return test.targets[0 if one == other else 1]

    def _is_own(self, result: int, value: int, owner: int) -> bool:
        """Whether `result` is the first of the op in `owner`, which is what defines `value`."""
        load, producer = self.load(result), self.load(owner)
        if load is None or producer is None or self._kinds[value] != VALUE:
            return False
        is_first = load.opcode == "get_result" and load.args[0] == owner and load.data == 0
        return is_first and producer.opcode == "get_defining_op" and producer.args[0] == value

    def _known(self, register: int, shape: Shape) -> Any:
        """A register's value for all ops of a shape; else `_PRESENT` or `_OPEN`."""
        if register == shape.owner:
            return _PRESENT
        load = self.load(register)
        if load is None or (opcode := load.opcode) not in _PART_LOADS:
            return _OPEN
        if opcode in _CONSTANTS:
            return load.data
        source, op = load.args[0], shape.op
        if self._kinds[source] != OP:
            return self._known_type(source, shape)
        if source != shape.owner:
            return _OPEN
        if opcode == "get_result":
            return _PRESENT if load.data < len(op.results) else None
        if opcode == "get_attribute":
            attribute = op.signature.attributes.get(load.data)
            return attribute if shape.by_signature or attribute is None else _PRESENT
        if not shape.counted and opcode != "get_results":
            return _OPEN
        if opcode == "get_operand":
            return _PRESENT if load.data < len(op.operands) else None
        if load.data.index is not None and not shape.by_signature:
            return _OPEN  # the values of segment sizes decide a group
        return None if self._group(load, op) is None else _PRESENT

    def _known_type(self, register: int, shape: Shape) -> Any:
        """As `_known`, for the type of what a register holds."""
        known, load = self._known(register, shape), self.load(register)
        if known is None or known is _OPEN or load is None:
            return known
        if known is not _PRESENT:
            return known.type
        if load.opcode == "get_attribute":
            return _OPEN  # it may have no type
        if not shape.by_signature or load.opcode.startswith("get_operand"):
            return _PRESENT
        if load.opcode == "get_result":
            return shape.op.signature.result_types[load.data]
        types = tuple([value.type for value in self._group(load, shape.op) or ()])
        return types[0] if self._kinds[register] == VALUE else types

    def _group(self, load: Instruction, op: Op) -> tuple[Value, ...] | None:
        of_operands, (index, shape) = load.opcode == "get_operands", load.data
        values: tuple[Value, ...] | None = op.operands if of_operands else op.results
        if index is not None:
            values = (operand_group if of_operands else result_group)(op, index, shape)
        is_single = self._kinds[load.results[0]] == VALUE
        return None if values is None or (is_single and len(values) != 1) else values
