"""What an op's shape tells the matcher without looking further.

An op's shape is its number of operands with its signature, or more coarsely with its outline. Most
tests ask only about the shape of one op. Most loads lead from one op to a part of it, and can wait
until something reads their result.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from interp.bytecode import OP, VALUE, Instruction
from interp.vm.matching import END, Decoder, Registers, Step, Steps

TESTS = ("check_", "switch_", "is_not_null", "are_equal")

# How much a shape tells of a register: nothing, whether it is None, or its value.
_NOTHING, _PRESENCE, _VALUE = range(3)

_CONSTANTS = ("create_attribute", "create_type", "create_types")
_PART_LOADS = (
    *_CONSTANTS, "get_operand", "get_result", "get_operands", "get_results", "get_attribute",
    "get_attribute_type", "get_value_type",
)  # fmt: skip


class Path(NamedTuple):
    """The loads that fill a register, from the op in register `owner`, or from a constant."""

    owner: int | None
    loads: tuple[int, ...]


class Shapes:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._code = decoder.code
        self.inspected = decoder.inspected
        self.plain = Steps(Decoder(decoder.function, decoder.inspected, fuse=False).decode)
        # The tests that `skip` has stopped at and that hold if the op has one result, each with
        # where it then leads.
        self.own_results: dict[tuple[int, int], int] = {}
        self._paths: dict[int, Path | None] = {}
        self._stops: dict[tuple[int, int, bool], tuple[int, list[Step] | None]] = {}

    def path(self, register: int) -> Path | None:
        if register not in self._paths:
            self._paths[register] = self._find_path(register)
        return self._paths[register]

    def _find_path(self, register: int) -> Path | None:
        if self._decoder.function.registers[register] == OP:
            return Path(register, ())
        at = self._decoder.definitions.get(register)
        if at is None or self._code[at].opcode not in _PART_LOADS:
            return None
        args = self._code[at].args
        before = self.path(args[0]) if args else Path(None, ())
        return None if before is None else Path(before.owner, (*before.loads, at))

    def loads(self, sources: Sequence[int]) -> list[int]:
        """The waiting loads that these registers need, in order."""
        return list({at: None for s in sources for at in (self.path(s) or Path(None, ())).loads})

    def skip(self, at: int, owner: int, by_signature: bool, registers: Registers) -> int:
        """The first place from `at` on that needs more than the shape of the op in `owner`."""
        while True:
            key = at, owner, by_signature
            stop = self._stops.get(key)
            if stop is None:
                stop = self._stops[key] = self._next_stop(*key)
            at, decide = stop
            if decide is None:
                return at
            for step in decide:
                at = step(registers)

    def _next_stop(self, at: int, owner: int, by_signature: bool) -> tuple[int, list[Step] | None]:
        """The next place that is no waiting load, and any steps that decide it by the shape."""
        while at != END:
            instruction = self._code[at]
            if instruction.opcode in _PART_LOADS and self.path(instruction.results[0]):
                at += 1
            elif instruction.opcode == "branch":
                at = instruction.targets[0]
            elif self.is_decided(at, owner, by_signature):
                return at, [self.plain[place] for place in (*self.loads(instruction.args), at)]
            else:
                if self._is_own_result(instruction, owner):
                    self.own_results[at, owner] = instruction.targets[0]
                return self._decoder.target(at), None
        return END, None

    def only_load(self, register: int, opcode: str) -> Instruction | None:
        """The instruction that fills a register, if it has this opcode."""
        at = self._decoder.definitions.get(register)
        return self._code[at] if at is not None and self._code[at].opcode == opcode else None

    def _is_own_result(self, test: Instruction, owner: int) -> bool:
        """Whether a test asks if a value is result 0 of the op in `owner`, which defines it."""
        producer = self.only_load(owner, "get_defining_op")
        if test.opcode != "are_equal" or producer is None or producer.args[0] not in test.args:
            return False
        if self._decoder.function.registers[producer.args[0]] != VALUE:
            return False
        load = self.only_load(test.args[test.args[0] == producer.args[0]], "get_result")
        return load is not None and load.args == (owner,) and load.data == 0

    def is_decided(self, at: int, owner: int, by_signature: bool) -> bool:
        test = self._code[at]
        if at == END or not test.opcode.startswith(TESTS):
            return False
        if test.args == (owner,):
            return True
        needed = _PRESENCE if test.opcode == "is_not_null" else _VALUE
        return all(self._knowledge(source, owner, by_signature) >= needed for source in test.args)

    def _knowledge(self, register: int, owner: int, by_signature: bool) -> int:
        path = self.path(register)
        if path is None or not path.loads or path.owner not in (owner, None):
            return _NOTHING
        first, last = self._code[path.loads[0]], self._code[path.loads[-1]]
        if path.owner is None:
            return _VALUE
        if first.opcode == "get_attribute":
            return _VALUE if by_signature else _PRESENCE if first is last else _NOTHING
        if not by_signature:
            # The values of segment sizes decide a group.
            is_group = (
                first.opcode in ("get_operands", "get_results") and first.data.index is not None
            )
            return _NOTHING if is_group else _PRESENCE
        is_result_type = first is not last and first.opcode.startswith("get_result")
        return _VALUE if is_result_type else _PRESENCE
