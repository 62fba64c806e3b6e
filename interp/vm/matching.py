"""Steps for the instructions that only read: loads, tests and control flow.

A load of None gives None and a test of None fails, since the order of predicates may put either
ahead of the null check that guards it. Every load ends in a null test of its own, so a load and
the check that follows it are one step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, TypeAlias, assert_never

from interp.bytecode.program import (
    CHECKS,
    VALUE,
    VALUES,
    Function,
    Instruction,
    RegisterValue,
)
from interp.ir.core import Op, Value
from interp.ir.groups import operand_group, result_group
from interp.ir.types import Type

if TYPE_CHECKING:
    from interp.vm.users import UserSearch

Registers = list[RegisterValue]
Step = Callable[[Registers], int]

END = -1


Fused: TypeAlias = Callable[[Registers], "Fused"]
"""A step of a specialised matcher: see `fused`."""

Jump = tuple[Fused, int]
"""Where an op's tests lead, and the number of operands for which that holds.

A plain tuple, since the hot loops unpack a named one more slowly.
"""


def done(registers: Registers) -> Fused:
    """The step at the end."""
    return done


UNKNOWN: Jump = (done, -1)


class Steps(dict[int, Step]):
    """The steps of one function by their place, each decoded on first use."""

    def __init__(self, decode: Callable[[int], Step]) -> None:
        self._decode = decode

    def __missing__(self, place: int) -> Step:
        step = self[place] = self._decode(place)
        return step


class Decoder:
    """Makes the steps of one function. Without `fuse`, a step is exactly one instruction.

    The steps add to `inspected` each op but the root whose operands they read: only there can a
    change of operands alter the verdict on another op.
    """

    def __init__(self, function: Function, inspected: set[Op], fuse: bool = True) -> None:
        self.inspected = inspected
        self.function = function
        self.code = function.code
        self.user_search: Callable[[int], UserSearch] | None = None  # by register
        self._fuse = fuse
        self._loops: dict[int, Iterator[object]] = {}

    @cached_property
    def definitions(self) -> dict[int, int]:
        """The place of the instruction that writes each register."""
        return {register: at for at, one in enumerate(self.code) for register in one.results}

    def decode(self, at: int) -> Step:
        instruction = self.code[at]
        opcode = instruction.opcode
        match opcode:
            case "get_operand":
                return self._get_operand(instruction, at)
            case "get_result":
                return self._get_result(instruction, at)
            case "get_operands":
                return self._group(instruction, at, attrgetter("operands"), operand_group)
            case "get_results":
                if step := self._result_types(instruction, at):
                    return step
                return self._group(instruction, at, attrgetter("results"), result_group)
            case "get_attribute":
                return self._get_attribute(instruction, at)
            case "get_attribute_type":
                return self._load(instruction, at, attrgetter("type"))
            case "get_value_type":
                return self._get_value_type(instruction, at)
            case "get_defining_op":
                return self._get_defining_op(instruction, at)
            case "get_users":
                return self._get_users(instruction, at)
            case "extract":
                return self._extract(instruction, at)
            case "create_attribute" | "create_type" | "create_types":
                return self._constant(instruction, at)
            case "create_range":
                return self._create_range(instruction, at)
            case "is_not_null":
                return self._is_not_null(instruction)
            case "are_equal":
                return self._are_equal(instruction)
            case "check_operation_name" | "switch_operation_name":
                return self._by_name(instruction)
            case "check_operand_count" | "switch_operand_count":
                return self._by_count(instruction, of_operands=True)
            case "check_result_count" | "switch_result_count":
                return self._by_count(instruction, of_operands=False)
            case (
                "check_attribute" | "check_type" | "check_types"
                | "switch_attribute" | "switch_type" | "switch_types"
            ):  # fmt: skip
                return self._by_constant(instruction)
            case "foreach":
                return self._foreach(instruction, at)
            case "continue":
                return self._advance(instruction.targets[0])
            case "branch":
                (target,) = self._targets(instruction)
                return lambda registers: target
            case "finalize":
                return lambda registers: END
            case (
                "get_alternatives" | "get_chains" | "get_source" | "check_choice" | "select"
                | "get_argument" | "get_yielded"
            ):  # fmt: skip
                from interp.vm.structure import decode_structure

                return decode_structure(self, opcode, at)
            case (
                "record_match" | "apply_constraint" | "apply_rewrite"
                | "create_operation" | "replace" | "erase"
            ):  # fmt: skip
                raise AssertionError(f"'{opcode}' needs a FullDecoder")
            case _:
                assert_never(opcode)

    def target(self, place: int) -> int:
        return END if self.code[place].opcode == "finalize" else place

    def _targets(self, instruction: Instruction) -> list[int]:
        return [self.target(place) for place in instruction.targets]

    def after_load(self, instruction: Instruction, at: int) -> tuple[int, int, int]:
        """The register that a load writes, where to go next, and where to go if it gave None."""
        following = self.code[at + 1]
        if (
            self._fuse
            and following.opcode == "is_not_null"
            and following.args == instruction.results
        ):
            present, absent = self._targets(following)
            return instruction.results[0], present, absent
        return instruction.results[0], self.target(at + 1), self.target(at + 1)

    def _load(
        self, instruction: Instruction, at: int, fetch: Callable[[RegisterValue], object]
    ) -> Step:
        (source,) = instruction.args
        result, present, absent = self.after_load(instruction, at)

        def step(registers: Registers) -> int:
            subject = registers[source]
            found = registers[result] = None if subject is None else fetch(subject)
            return absent if found is None else present

        return step

    # The commonest loads are written out, which saves a call each.

    def _get_operand(self, instruction: Instruction, at: int) -> Step:
        (source,) = instruction.args
        result, present, absent = self.after_load(instruction, at)
        index, inspect = instruction.as_index, self.inspected.add

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is None or index >= len(op.operands):
                registers[result] = None
                return absent
            if source:  # register 0 is the root
                inspect(op)
            registers[result] = op.operands[index]
            return present

        return step

    def _get_result(self, instruction: Instruction, at: int) -> Step:
        (source,) = instruction.args
        result, present, absent = self.after_load(instruction, at)
        index = instruction.as_index

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is None or index >= len(op.results):
                registers[result] = None
                return absent
            registers[result] = op.results[index]
            return present

        return step

    def _get_attribute(self, instruction: Instruction, at: int) -> Step:
        (source,) = instruction.args
        result, present, absent = self.after_load(instruction, at)
        key = instruction.as_name

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is not None:
                attributes = op.signature.attributes
                slot = attributes.layout.slots.get(key)
                if slot is not None:
                    registers[result] = attributes.values[slot]
                    return present
            registers[result] = None
            return absent

        return step

    def _get_defining_op(self, instruction: Instruction, at: int) -> Step:
        if self._is_range(instruction.args[0]):
            return self._load(instruction, at, lambda values: values[0].op if values else None)
        return self._load(instruction, at, attrgetter("op"))

    def _is_range(self, register: int) -> bool:
        return self.function.registers[register] == VALUES

    def _group(
        self,
        instruction: Instruction,
        at: int,
        whole: Callable[[Op], tuple[Value, ...]],
        part: Callable[[Op, int, tuple[bool, ...] | None], tuple[Value, ...] | None],
    ) -> Step:
        index, shape = instruction.as_group
        single = self.function.registers[instruction.results[0]] == VALUE
        inspects = instruction.opcode == "get_operands" and instruction.args[0] != 0
        if index is None and not (single or inspects):
            return self._load(instruction, at, whole)

        def fetch(op: Op) -> object:
            if inspects:
                self.inspected.add(op)
            values = whole(op) if index is None else part(op, index, shape)
            if not single or values is None:
                return values
            return values[0] if len(values) == 1 else None

        return self._load(instruction, at, fetch)

    def _result_types(self, results: Instruction, at: int) -> Step | None:
        """All results and then their types, with which most new ops that replace another begin."""
        types, (source,), (values,) = self.code[at + 1], results.args, results.results
        is_pair = types.opcode == "get_value_type" and types.args == results.results
        if not (self._fuse and is_pair and results.as_group.index is None):
            return None
        if not self._is_range(values):
            return None
        result, present, absent = self.after_load(types, at + 1)

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is None:
                registers[values] = registers[result] = None
                return absent
            registers[values] = op.results
            registers[result] = op.signature.result_types
            return present

        return step

    def _get_value_type(self, instruction: Instruction, at: int) -> Step:
        if self._is_range(instruction.args[0]):
            return self._load(instruction, at, _types_of)
        return self._load(instruction, at, attrgetter("type"))

    def _get_users(self, instruction: Instruction, at: int) -> Step:
        from interp.vm.users import MANY_USES

        if self._is_range(instruction.args[0]):
            return self._load(instruction, at, _users_of_all)
        search = self.user_search(instruction.results[0]) if self.user_search else None

        def fetch(value: Value) -> object:
            some = search.users(value) if search and len(value.uses) > MANY_USES else None
            return some or _users_of_all([value])

        return self._load(instruction, at, fetch)

    def _extract(self, instruction: Instruction, at: int) -> Step:
        index = instruction.as_index
        return self._load(
            instruction, at, lambda items: items[index] if index < len(items) else None
        )

    def _constant(self, instruction: Instruction, at: int) -> Step:
        result, following, _ = self.after_load(instruction, at)
        value = instruction.as_constant

        def step(registers: Registers) -> int:
            registers[result] = value
            return following

        return step

    def _create_range(self, instruction: Instruction, at: int) -> Step:
        result, present, absent = self.after_load(instruction, at)

        def step(registers: Registers) -> int:
            parts = [registers[source] for source in instruction.args]
            registers[result] = None if None in parts else flatten(parts)
            return absent if registers[result] is None else present

        return step

    def _is_not_null(self, instruction: Instruction) -> Step:
        (source,) = instruction.args
        yes, no = self._targets(instruction)
        return lambda registers: no if registers[source] is None else yes

    def _are_equal(self, instruction: Instruction) -> Step:
        left, right = instruction.args
        yes, no = self._targets(instruction)
        return lambda registers: yes if registers[left] == registers[right] else no

    def cases(self, instruction: Instruction) -> tuple[dict[object, int], int]:
        """The target of each case, and the default. A check is a switch with one case."""
        if instruction.opcode in CHECKS:
            yes, no = self._targets(instruction)
            return {instruction.as_case: yes}, no
        default, *targets = self._targets(instruction)
        # Reversed, so that of equal cases the first counts.
        return dict(zip(reversed(instruction.as_cases), reversed(targets), strict=True)), default

    def _by_constant(self, instruction: Instruction) -> Step:
        (source,) = instruction.args
        cases, default = self.cases(instruction)
        return lambda registers: cases.get(registers[source], default)

    def _by_name(self, instruction: Instruction) -> Step:
        (source,) = instruction.args
        cases, default = self.cases(instruction)

        def step(registers: Registers) -> int:
            op = registers[source]
            return default if op is None else cases.get(op.signature.name, default)

        return step

    def _by_count(self, instruction: Instruction, of_operands: bool) -> Step:
        (source,) = instruction.args
        cases, default = self.cases(instruction)
        least, enough = None, default
        if instruction.opcode in CHECKS and instruction.as_count.at_least:
            least = instruction.as_count.number
            enough = cases[least]

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is None:
                return default
            number = len(op.operands if of_operands else op.results)
            if least is not None and number > least:
                return enough
            return cases.get(number, default)

        return step

    def _foreach(self, instruction: Instruction, at: int) -> Step:
        (source,) = instruction.args
        advance = self._advance(at)

        def step(registers: Registers) -> int:
            self._loops[at] = iter(registers[source] or ())
            return advance(registers)

        return step

    def _advance(self, loop: int) -> Step:
        """The step that takes the next item of the `foreach` at a place."""
        (result,) = self.code[loop].results
        body, done = self._targets(self.code[loop])
        loops = self._loops

        def step(registers: Registers) -> int:
            if loop not in loops:
                return END  # only damaged code continues a loop that is not running
            item = registers[result] = next(loops[loop], None)
            if item is not None:
                return body
            del loops[loop]
            return done

        return step


def _types_of(values: Sequence[Value]) -> tuple[Type, ...]:
    if len(values) == 1:
        return (values[0].type,)
    return tuple([value.type for value in values])


def _users_of_all(values: Sequence[Value]) -> tuple[Op, ...]:
    """As in MLIR: an op once for each use, the newest use first."""
    return tuple([user for value in values for user in reversed(list(value.uses))])


def flatten(parts: Sequence[RegisterValue]) -> tuple[RegisterValue, ...]:
    """Single items and ranges, as one range."""
    items: list[RegisterValue] = []
    for part in parts:
        if type(part) is tuple:
            items += part
        else:
            items.append(part)
    return tuple(items)
