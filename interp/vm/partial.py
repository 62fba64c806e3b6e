"""Partial evaluation of a matcher: skipping the tests whose outcome is known in advance.

Most tests ask only about the outline or the signature of one op, and its number of operands. Such a
test has the same outcome for all ops that share those. Most loads lead from an op to one of its
parts, and are *deferred*: they run only when a step needs their result.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Final, assert_never

from interp.bytecode.program import (
    CONSTANTS,
    OP,
    PART_LOADS,
    SWITCHES,
    TESTS,
    VALUE,
    Constant,
    Count,
    Instruction,
)
from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.groups import operand_group, result_group
from interp.vm.matching import END, Decoder

_DEFERRABLE = CONSTANTS | PART_LOADS
_NO_REGISTER = -1
ROOT = 0  # the register of the root op


class _Inexact(Enum):
    """What may be known of a register, short of its value."""

    UNKNOWN = "unknown"
    NOT_NULL = "not null"


_UNKNOWN: Final = _Inexact.UNKNOWN
_NOT_NULL: Final = _Inexact.NOT_NULL

_Knowledge = Constant | _Inexact | None


class Sample:
    """An op in a register, which stands for all ops with its outline and its number of operands.

    `by_signature` narrows that to the ops with its signature. `any_operands` widens it to those
    with any number of operands.
    """

    __slots__ = ("any_operands", "by_signature", "op", "register")

    def __init__(
        self, op: Op, register: int, by_signature: bool = False, any_operands: bool = False
    ) -> None:
        self.op = op
        self.register = register
        self.by_signature = by_signature
        self.any_operands = any_operands


class PartialEvaluator:
    def __init__(self, decoder: Decoder) -> None:
        self._code = decoder.code
        self._kinds = decoder.function.registers
        self._definitions = decoder.definitions
        self._stops: dict[int, tuple[int, int]] = {END: (END, _NO_REGISTER)}  # results of `stop`

    def skip(self, at: int, sample: Sample) -> int:
        """The first place from `at` on whose outcome the sample does not decide."""
        stops, register = self._stops, sample.register
        while True:
            at, subject = stops.get(at) or self.stop(at)
            if subject != register or (target := self.decide(self._code[at], sample)) is None:
                return at
            at = target

    def subject(self, at: int) -> int:
        """The register of the op that the next test asks about; negative if there is none."""
        _, subject = self.stop(at)
        return subject

    def stop(self, start: int) -> tuple[int, int]:
        """The first place past branches and deferred loads, and the subject of a test there."""
        if start in self._stops:
            return self._stops[start]
        at, code, subject = start, self._code, _NO_REGISTER
        while True:
            opcode = code[at].opcode
            if opcode == "branch":
                at = code[at].targets[0]
            elif opcode in _DEFERRABLE and self.is_deferred(code[at]):
                at += 1
            else:
                break
        if opcode in TESTS:
            for register in code[at].args:
                # Of two ops, the producer has the higher register.
                if (owner := self.owner(register)) > subject:
                    subject = owner
        stop = self._stops[start] = (END if opcode == "finalize" else at), subject
        return stop

    # Deferred loads

    def load(self, register: int) -> Instruction | None:
        """The instruction that fills a register."""
        at = self._definitions.get(register)
        return None if at is None else self._code[at]

    def is_deferred(self, load: Instruction | None) -> bool:
        """Whether it gives a constant, or a part of an op."""
        if load is None or load.opcode not in _DEFERRABLE:
            return False
        args = load.args
        return not args or self._kinds[args[0]] == OP or self.is_deferred(self.load(args[0]))

    def owner(self, register: int) -> int:
        """The register of the op that this one holds, or holds a part of."""
        while self._kinds[register] != OP:
            load = self.load(register)
            if load is None or load.opcode not in PART_LOADS:
                return _NO_REGISTER
            register = load.args[0]
        return register

    def root_operand(self, register: int) -> int | None:
        """Which operand of the root a register holds."""
        load = self.load(register)
        is_operand = load is not None and load.opcode == "get_operand" and load.args[0] == ROOT
        return load.as_index if load and is_operand else None

    def deferred_loads(self, registers: Sequence[int]) -> list[int]:
        """The places of the deferred loads that these registers need, in order."""
        places: dict[int, None] = {}
        for register in registers:
            if (load := self.load(register)) and self.is_deferred(load):
                places |= dict.fromkeys(self.deferred_loads(load.args))
                places[self._definitions[register]] = None
        return list(places)

    # Deciding tests

    def decide(self, test: Instruction, sample: Sample) -> int | None:
        """Where a test leads for all ops like the sample, if that is one place."""
        opcode = test.opcode
        assert opcode in TESTS
        match opcode:
            case "is_not_null":
                known = self._known(test.args[0], sample)
                return None if known is _UNKNOWN else test.targets[1 if known is None else 0]
            case "check_operation_name" | "switch_operation_name":
                return _target_for(test, sample.op.signature.name)
            case "check_result_count" | "switch_result_count":
                return _target_for_count(test, len(sample.op.results))
            case "check_operand_count" | "switch_operand_count":
                if sample.any_operands:
                    return None
                return _target_for_count(test, len(sample.op.operands))
            case "are_equal":
                return self._compare(test, sample)
            case (
                "check_attribute" | "check_type" | "check_types"
                | "switch_attribute" | "switch_type" | "switch_types"
            ):  # fmt: skip
                known = self._known(test.args[0], sample)
                return None if known is _UNKNOWN or known is _NOT_NULL else _target_for(test, known)
            case _:
                assert_never(opcode)

    def _compare(self, test: Instruction, sample: Sample) -> int | None:
        left, right = test.args
        op = sample.register
        if self._is_first_result(left, op, right) or self._is_first_result(right, op, left):
            return test.targets[0] if len(sample.op.results) == 1 else None
        one, other = self._known(left, sample), self._known(right, sample)
        if type(one) is _Inexact or type(other) is _Inexact:
            return None
        return test.targets[0 if one == other else 1]

    def _is_first_result(self, result: int, op: int, value: int) -> bool:
        """Of three registers, whether `op` defines `value` and has `result` as its first result."""
        load, producer = self.load(result), self.load(op)
        if load is None or producer is None or self._kinds[value] != VALUE:
            return False
        is_first = load.opcode == "get_result" and load.args[0] == op and load.as_index == 0
        return is_first and producer.opcode == "get_defining_op" and producer.args[0] == value

    def _known(self, register: int, sample: Sample) -> _Knowledge:
        """What a register holds for all ops like the sample."""
        if register == sample.register:
            return _NOT_NULL
        load = self.load(register)
        if load is None:
            return _UNKNOWN
        opcode, op = load.opcode, sample.op
        if opcode not in PART_LOADS:
            return load.as_constant if opcode in CONSTANTS else _UNKNOWN
        source = load.args[0]
        if source != sample.register and self._kinds[source] == OP:
            return _UNKNOWN
        match opcode:
            case "get_result":
                return _NOT_NULL if load.as_index < len(op.results) else None
            case "get_operand":
                if sample.any_operands:
                    return _UNKNOWN
                return _NOT_NULL if load.as_index < len(op.operands) else None
            case "get_attribute":
                attribute = op.signature.attributes.get(load.as_name)
                return attribute if sample.by_signature or attribute is None else _NOT_NULL
            case "get_attribute_type" | "get_value_type":
                return self._known_type(source, sample)
            case "get_operands" | "get_results":
                if opcode == "get_operands" and sample.any_operands:
                    return _UNKNOWN
                if load.as_group.index is not None and not sample.by_signature:
                    return _UNKNOWN  # the values of the segment sizes decide a group
                return None if self._group(load, op) is None else _NOT_NULL
            case _:
                assert_never(opcode)

    def _known_type(self, register: int, sample: Sample) -> _Knowledge:
        """As `_known`, for the type of what a register holds."""
        known, load = self._known(register, sample), self.load(register)
        if known is None or known is _UNKNOWN or load is None:
            return known
        if isinstance(known, Attribute):
            return known.type
        if load.opcode == "get_attribute":
            return _UNKNOWN  # it may have no type
        if not sample.by_signature or load.opcode in ("get_operand", "get_operands"):
            return _NOT_NULL
        if load.opcode == "get_result":
            return sample.op.signature.result_types[load.as_index]
        types = tuple([value.type for value in self._group(load, sample.op) or ()])
        return types[0] if self._kinds[register] == VALUE else types

    def _group(self, load: Instruction, op: Op) -> tuple[Value, ...] | None:
        group = load.as_group
        of_operands = load.opcode == "get_operands"
        values: tuple[Value, ...] | None = op.operands if of_operands else op.results
        if group.index is not None:
            values = (operand_group if of_operands else result_group)(op, group.index, group.shape)
        is_single = self._kinds[load.results[0]] == VALUE
        return None if values is None or (is_single and len(values) != 1) else values


def _target_for(test: Instruction, subject: object) -> int:
    """Where a check or a switch leads when it is given this subject."""
    if test.opcode in SWITCHES:
        cases = test.as_cases
        return test.targets[cases.index(subject) + 1 if subject in cases else 0]
    return test.targets[0 if subject == test.data else 1]


def _target_for_count(test: Instruction, number: int) -> int:
    count = test.data
    if type(count) is not Count:
        return _target_for(test, number)
    holds = number >= count.number if count.at_least else number == count.number
    return test.targets[0 if holds else 1]
