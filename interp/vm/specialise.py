"""Matchers specialised for one shape of root op.

All ops with one name, one layout of attributes and the same numbers of operands and results get
the same answers to many tests, and all with one signature to more. A specialised matcher takes each
such test once, on the op that first reaches it, and from then on goes straight to the next test
that it cannot decide. It loads from the root only what those tests read.
"""

from __future__ import annotations

from interp.bytecode import Instruction
from interp.ir.layouts import Layout
from interp.vm.matching import END, Decoder, Registers, Step, Steps

# How much a shape tells of a register: nothing, whether it is None, or its value.
_NOTHING, _PRESENCE, _VALUE = range(3)

_CONSTANTS = ("create_attribute", "create_type", "create_types")
_ROOT_LOADS = (
    *_CONSTANTS, "get_operand", "get_result", "get_operands", "get_results", "get_attribute",
    "get_attribute_type", "get_value_type",
)  # fmt: skip
_TESTS = ("check_", "switch_", "is_not_null", "are_equal")
_ROOT = 0
_LOOKAHEAD = 4


class Specialiser:
    """Makes the specialised matchers of one function, which all run on `registers`."""

    def __init__(self, fused: Steps, decoder: Decoder, registers: Registers) -> None:
        self._fused = fused
        self._decoder = decoder
        self._code = decoder.code
        self._plain = Steps(Decoder(decoder.function, decoder.inspected, fuse=False).decode)
        self._registers = registers
        self._chains: dict[int, tuple[int, ...] | None] = {_ROOT: ()}
        self._stops: dict[tuple[int, bool], tuple[int, list[Step] | None]] = {}
        self._steps: dict[tuple[int, Layout], Step] = {}

    def specialise(self, by_signature: bool) -> Steps | None:
        """The matcher for ops like the one in the root register; None if no rule can match them."""
        layout = self._registers[_ROOT].signature.attributes.layout
        if self._is_hopeless(0, by_signature, _LOOKAHEAD):
            return None
        return Steps(lambda at: self._step(self._skip(at, by_signature), layout))

    def _is_hopeless(self, at: int, by_signature: bool, lookahead: int) -> bool:
        """Whether every way on from a place ends without a match, whatever the open tests say."""
        at = self._skip(at, by_signature)
        if at == END or not lookahead:
            return at == END
        instruction = self._code[at]
        if not instruction.opcode.startswith((*_TESTS, "get_")) or len(instruction.targets) > 2:
            return False
        following = instruction.targets or (at + 1,)
        return all(self._is_hopeless(place, by_signature, lookahead - 1) for place in following)

    def _chain(self, register: int) -> tuple[int, ...] | None:
        """The loads that get a register from the root alone, or None if it takes more."""
        if register not in self._chains:
            at = self._decoder.definitions.get(register)
            chain = None
            if at is not None and self._code[at].opcode in _ROOT_LOADS:
                args = self._code[at].args
                before = self._chain(args[0]) if args else ()
                chain = None if before is None else (*before, at)
            self._chains[register] = chain
        return self._chains[register]

    def _knowledge(self, register: int, by_signature: bool) -> int:
        chain = self._chain(register)
        if not chain:
            return _NOTHING
        first, last = self._code[chain[0]], self._code[chain[-1]]
        if first.opcode in _CONSTANTS:
            return _VALUE
        if first.opcode == "get_attribute":
            return _VALUE if by_signature else _PRESENCE if first is last else _NOTHING
        if first.opcode in ("get_operands", "get_results") and first.data.index is not None:
            if not by_signature:
                return _NOTHING  # the values of segment sizes decide a group
        elif not by_signature:
            return _PRESENCE
        is_result_type = first is not last and first.opcode.startswith("get_result")
        return _VALUE if is_result_type else _PRESENCE

    def _is_decided(self, instruction: Instruction, by_signature: bool) -> bool:
        opcode = instruction.opcode
        if opcode == "branch":
            return True
        if not opcode.startswith(_TESTS):
            return False
        if instruction.args == (_ROOT,):
            return True
        needed = _PRESENCE if opcode == "is_not_null" else _VALUE
        return all(self._knowledge(source, by_signature) >= needed for source in instruction.args)

    def _loads(self, sources: tuple[int, ...]) -> list[int]:
        return list({at: None for source in sources for at in self._chain(source) or ()})

    def _skip(self, at: int, by_signature: bool) -> int:
        """The first place from `at` on whose step depends on more than the shape."""
        while True:
            if (at, by_signature) not in self._stops:
                self._stops[at, by_signature] = self._next_stop(at, by_signature)
            at, decide = self._stops[at, by_signature]
            if decide is None:
                return at
            for step in decide:
                at = step(self._registers)

    def _next_stop(self, at: int, by_signature: bool) -> tuple[int, list[Step] | None]:
        """The next place that is no load from the root, and if a shape decides it, how."""
        while at != END:
            instruction = self._code[at]
            if instruction.opcode in _ROOT_LOADS and self._chain(instruction.results[0]):
                at += 1
            elif self._is_decided(instruction, by_signature):
                return at, [self._plain[place] for place in (*self._loads(instruction.args), at)]
            else:
                return self._decoder.target(at), None
        return END, None

    def _step(self, at: int, layout: Layout) -> Step:
        if (at, layout) not in self._steps:
            self._steps[at, layout] = self._new_step(at, layout)
        return self._steps[at, layout]

    def _new_step(self, at: int, layout: Layout) -> Step:
        if at == END:
            return lambda registers: END
        step = self._fused[at]
        loads = [self._load(load, layout) for load in self._loads(self._decoder.reads(at))]
        if not loads:
            return step

        def with_loads(registers: Registers) -> int:
            for load in loads:
                load(registers)
            return step(registers)

        return with_loads

    def _load(self, at: int, layout: Layout) -> Step:
        instruction = self._code[at]
        if instruction.opcode != "get_attribute" or instruction.data not in layout.slots:
            return self._plain[at]
        (result,), slot = instruction.results, layout.slots[instruction.data]

        def from_slot(registers: Registers) -> int:
            registers[result] = registers[_ROOT].signature.attributes.values[slot]
            return END

        return from_slot
