"""Steps for the instructions that only read: loads, tests and control flow.

A load of None gives None and a test of None fails, since the order of predicates may put either
ahead of the null check that guards it. Every load ends in a null test of its own, so a load and
the check that follows it are one step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from interp.bytecode.program import OPCODES, VALUE, VALUES, Count, Function, Group, Instruction
from interp.ir.core import Op, Value
from interp.ir.groups import operand_group, result_group

Registers = list[Any]
Step = Callable[[Registers], int]

END = -1
TESTS = frozenset(
    name for name in OPCODES if name.startswith(("check_", "switch_", "is_not_null", "are_equal"))
)


class Steps(dict[int, Step]):
    """The steps of one function by their place, each decoded on first use."""

    def __init__(self, decode: Callable[[int], Step]) -> None:
        self._decode = decode

    def __missing__(self, place: int) -> Step:
        step = self[place] = self._decode(place)
        return step


class Decoder:
    """Without `fuse`, a step is exactly one instruction.

    The steps add to `inspected` each op but the root whose operands they read: only there can a
    change of operands alter the verdict on another op.
    """

    def __init__(self, function: Function, inspected: set[Op], fuse: bool = True) -> None:
        self.inspected = inspected
        self.function = function
        self.code = function.code
        self._fuse = fuse
        self._loops: dict[int, Iterator[object]] = {}

    @cached_property
    def definitions(self) -> dict[int, int]:
        """The place of the instruction that writes each register."""
        return {register: at for at, one in enumerate(self.code) for register in one.results}

    def decode(self, at: int) -> Step:
        instruction = self.code[at]
        opcode = instruction.opcode
        if opcode.startswith(("check_", "switch_")) and not opcode.endswith("_count"):
            return self._dispatch(instruction)
        step: Step = getattr(self, f"_{opcode}")(instruction, at)
        return step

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

    def _load(self, instruction: Instruction, at: int, fetch: Callable[[Any], object]) -> Step:
        (source,), (result, present, absent) = instruction.args, self.after_load(instruction, at)

        def step(registers: Registers) -> int:
            subject = registers[source]
            found = registers[result] = None if subject is None else fetch(subject)
            return absent if found is None else present

        return step

    # The commonest loads are written out, which saves a call each.

    def _get_operand(self, instruction: Instruction, at: int) -> Step:
        (source,), (result, present, absent) = instruction.args, self.after_load(instruction, at)
        index, inspect = instruction.data, self.inspected.add

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is None or index >= len(op.operands):
                registers[result] = None
                return absent
            if source:
                inspect(op)
            registers[result] = op.operands[index]
            return present

        return step

    def _get_result(self, instruction: Instruction, at: int) -> Step:
        (source,), (result, present, absent) = instruction.args, self.after_load(instruction, at)
        index = instruction.data

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is None or index >= len(op.results):
                registers[result] = None
                return absent
            registers[result] = op.results[index]
            return present

        return step

    def _get_attribute(self, instruction: Instruction, at: int) -> Step:
        (source,), (result, present, absent) = instruction.args, self.after_load(instruction, at)
        key = instruction.data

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
        return self._load(instruction, at, lambda value: value.op)

    def _is_range(self, register: int) -> bool:
        return self.function.registers[register] == VALUES

    def _get_operands(self, instruction: Instruction, at: int) -> Step:
        return self._group(instruction, at, lambda op: op.operands, operand_group)

    def _get_results(self, instruction: Instruction, at: int) -> Step:
        return self._group(instruction, at, lambda op: op.results, result_group)

    def _group(
        self,
        instruction: Instruction,
        at: int,
        whole: Callable[[Op], tuple[Value, ...]],
        part: Callable[[Op, int, tuple[bool, ...] | None], tuple[Value, ...] | None],
    ) -> Step:
        group: Group = instruction.data
        index, shape = group.index, group.shape
        single = self.function.registers[instruction.results[0]] == VALUE

        inspects = instruction.opcode == "get_operands" and instruction.args[0]

        def fetch(op: Op) -> object:
            if inspects:
                self.inspected.add(op)
            values = whole(op) if index is None else part(op, index, shape)
            if not single or values is None:
                return values
            return values[0] if len(values) == 1 else None

        return self._load(instruction, at, fetch)

    def _get_attribute_type(self, instruction: Instruction, at: int) -> Step:
        return self._load(instruction, at, lambda attribute: attribute.type)

    def _get_value_type(self, instruction: Instruction, at: int) -> Step:
        if self._is_range(instruction.args[0]):
            return self._load(instruction, at, lambda values: tuple([v.type for v in values]))
        return self._load(instruction, at, lambda value: value.type)

    def _get_users(self, instruction: Instruction, at: int) -> Step:
        if self._is_range(instruction.args[0]):
            return self._load(instruction, at, _users_of_all)
        return self._load(instruction, at, lambda value: _users_of_all([value]))

    def _extract(self, instruction: Instruction, at: int) -> Step:
        index = instruction.data
        return self._load(
            instruction, at, lambda items: items[index] if index < len(items) else None
        )

    def _constant(self, instruction: Instruction, at: int) -> Step:
        (result, following, _), value = self.after_load(instruction, at), instruction.data

        def step(registers: Registers) -> int:
            registers[result] = value
            return following

        return step

    _create_attribute = _create_type = _create_types = _constant

    def _create_range(self, instruction: Instruction, at: int) -> Step:
        result, present, absent = self.after_load(instruction, at)

        def step(registers: Registers) -> int:
            parts = [registers[source] for source in instruction.args]
            registers[result] = None if None in parts else flatten(parts)
            return absent if registers[result] is None else present

        return step

    def _is_not_null(self, instruction: Instruction, at: int) -> Step:
        (source,), (yes, no) = instruction.args, self._targets(instruction)
        return lambda registers: no if registers[source] is None else yes

    def _are_equal(self, instruction: Instruction, at: int) -> Step:
        (left, right), (yes, no) = instruction.args, self._targets(instruction)
        return lambda registers: yes if registers[left] == registers[right] else no

    def cases(self, instruction: Instruction) -> tuple[dict[object, int], int]:
        """A test is a switch with one case. Of equal cases, the first counts."""
        targets = self._targets(instruction)
        if instruction.opcode.startswith("check_"):
            return {instruction.data: targets[0]}, targets[1]
        return dict(zip(instruction.data[::-1], targets[:0:-1], strict=True)), targets[0]

    def _dispatch(self, instruction: Instruction) -> Step:
        (source,), (cases, default) = instruction.args, self.cases(instruction)
        if not instruction.opcode.endswith("_operation_name"):
            return lambda registers: cases.get(registers[source], default)

        def step(registers: Registers) -> int:
            op = registers[source]
            return default if op is None else cases.get(op.signature.name, default)

        return step

    def _count(self, instruction: Instruction, at: int) -> Step:
        (source,), of_operands = instruction.args, "operand" in instruction.opcode
        at_least = None
        if instruction.opcode.startswith("switch_"):
            cases, default = self.cases(instruction)
            enough = default
        else:
            count: Count = instruction.data
            enough, default = self._targets(instruction)
            cases, at_least = {count.number: enough}, count.number if count.at_least else None

        def step(registers: Registers) -> int:
            op = registers[source]
            if op is None:
                return default
            number = len(op.operands if of_operands else op.results)
            return (
                enough if at_least is not None and number > at_least else cases.get(number, default)
            )

        return step

    _check_operand_count = _check_result_count = _count
    _switch_operand_count = _switch_result_count = _count

    def _foreach(self, instruction: Instruction, at: int) -> Step:
        (source,), advance = instruction.args, self._advance(at)

        def step(registers: Registers) -> int:
            self._loops[at] = iter(registers[source] or ())
            return advance(registers)

        return step

    def _continue(self, instruction: Instruction, at: int) -> Step:
        return self._advance(instruction.targets[0])

    def _advance(self, loop: int) -> Step:
        (result,), (body, done) = self.code[loop].results, self._targets(self.code[loop])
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

    def _branch(self, instruction: Instruction, at: int) -> Step:
        (target,) = self._targets(instruction)
        return lambda registers: target

    def _finalize(self, instruction: Instruction, at: int) -> Step:
        return lambda registers: END


def _users_of_all(values: Sequence[Value]) -> tuple[Op, ...]:
    """As in MLIR: an op once for each use, the newest use first."""
    return tuple([user for value in values for user in reversed(list(value.uses))])


def flatten(parts: Sequence[Any]) -> tuple[Any, ...]:
    """Single items and ranges, as one range."""
    items: list[Any] = []
    for part in parts:
        if type(part) is tuple:
            items += part
        else:
            items.append(part)
    return tuple(items)
