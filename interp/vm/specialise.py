"""Matchers specialised for one shape of root op.

A specialised matcher takes each test that the root's shape decides once, on the op that first
reaches it, and from then on goes straight to the next open test. A run of tests on the shape of
another op, such as a producer, becomes one look-up of that op's signature. Loads wait for the step
that needs them, so a test that is left out takes its loads with it.
"""

from __future__ import annotations

from interp.bytecode import Instruction
from interp.ir.core import Signature
from interp.ir.layouts import Layout, Outline
from interp.vm.matching import END, Decoder, Registers, Step, Steps
from interp.vm.shapes import TESTS, Shapes

_ROOT = 0
_LOOKAHEAD = 4
_MOST_JUMPS = 1024  # remembered at one place; beyond this, the signatures there are unique


# Where a run of tests leads for an outline or a signature, and for how many operands that holds.
_Jumps = dict[Outline | Signature, tuple[int, int]]


class Specialiser:
    """Makes the specialised matchers of one function, which all run on `registers`."""

    def __init__(self, general: Steps, decoder: Decoder, registers: Registers) -> None:
        self._general = general
        self._decoder = decoder
        self._code = decoder.code
        self._shapes = Shapes(decoder)
        self._registers = registers
        self._shared = Steps(self._new_step)  # the steps that are the same for every layout
        self._slot_tests: dict[tuple[int, Layout], Step | None] = {}
        self._producers: dict[tuple[int, int], Step] = {}
        self._runs: dict[tuple[int, int], _Jumps] = {}

    def specialise(self, by_signature: bool) -> Steps | None:
        """The matcher for ops like the one in the root register; None if no rule can match them."""
        layout = self._registers[_ROOT].signature.attributes.layout
        if self._is_hopeless(0, by_signature, _LOOKAHEAD):
            return None
        return Steps(lambda at: self._step(at, by_signature, layout))

    def _is_hopeless(self, at: int, by_signature: bool, lookahead: int) -> bool:
        """Whether every way on from a place ends without a match, whatever the open tests say."""
        at = self._shapes.skip(at, _ROOT, by_signature, self._registers)
        if at == END or not lookahead:
            return at == END
        instruction = self._code[at]
        if not instruction.opcode.startswith((*TESTS, "get_")) or len(instruction.targets) > 2:
            return False
        following = instruction.targets or (at + 1,)
        return all(self._is_hopeless(place, by_signature, lookahead - 1) for place in following)

    def _step(self, at: int, by_signature: bool, layout: Layout) -> Step:
        skip, registers = self._shapes.skip, self._registers
        at = skip(at, _ROOT, by_signature, registers)
        if at == END:
            return _finish
        if operand := self._decoder.operand_load(self._code[at]):
            _, present, absent = self._decoder.after_load(self._code[at], at)
            key = at, skip(present, _ROOT, by_signature, registers)
            if key not in self._producers:
                self._producers[key] = self._producer(at, operand, key[1], absent)
            return self._producers[key]
        if by_signature:
            return self._shared[at]
        if (at, layout) not in self._slot_tests:
            self._slot_tests[at, layout] = self._slot_test(at, layout)
        return self._slot_tests[at, layout] or self._shared[at]

    def _slot_test(self, at: int, layout: Layout) -> Step | None:
        """A test of one of the root's attributes, whose slot the layout gives."""
        test = self._code[at]
        if test.opcode not in ("check_attribute", "switch_attribute"):
            return None
        load = self._shapes.only_load(test.args[0], "get_attribute")
        if load is None or load.args != (_ROOT,) or load.data not in layout.slots:
            return None
        slot, (cases, default) = layout.slots[load.data], self._decoder.cases(test)
        return lambda registers: cases.get(
            registers[_ROOT].signature.attributes.values[slot], default
        )

    def _new_step(self, at: int) -> Step:
        instruction, shapes = self._code[at], self._shapes
        path = shapes.path(instruction.args[0]) if instruction.args else None
        if path and path.owner and shapes.is_decided(at, path.owner, True):
            return self._shape_tests(at, path.owner)
        if instruction.opcode == "are_equal":
            left, right = (shapes.only_load(source, "get_operand") for source in instruction.args)
            if left and right:
                return self._same_operands(at, left, right)
        return self._after_loads(self._general[at], instruction.args)

    def _after_loads(self, step: Step, sources: tuple[int, ...]) -> Step:
        loads = [self._shapes.plain[load] for load in self._shapes.loads(sources)]
        if not loads:
            return step

        def with_loads(registers: Registers) -> int:
            for load in loads:
                load(registers)
            return step(registers)

        return with_loads

    def _learn(self, start: int, owner: int, by_signature: bool) -> int:
        """Take the tests from `start` on that the op in `owner` decides, and remember the end."""
        shapes, op = self._shapes, self._registers[owner]
        at = shapes.skip(start, owner, by_signature, self._registers)
        if op is None:
            return at
        while len(op.results) == 1 and (at, owner) in shapes.own_results:
            at = shapes.skip(shapes.own_results[at, owner], owner, by_signature, self._registers)
        jumps = self._runs[start, owner]
        if len(jumps) < _MOST_JUMPS:
            jumps[op.signature if by_signature else op.signature.outline] = at, len(op.operands)
        return at

    def _shape_tests(self, at: int, owner: int) -> Step:
        jumps = self._runs.setdefault((at, owner), {})
        by_signature = not self._shapes.is_decided(at, owner, False)

        def step(registers: Registers) -> int:
            op = registers[owner]
            if op is not None:
                jump = jumps.get(op.signature if by_signature else op.signature.outline)
                if jump is not None and jump[1] == len(op.operands):
                    return jump[0]
            return self._learn(at, owner, by_signature)

        return step

    def _producer(self, at: int, operand: Instruction, present: int, absent: int) -> Step:
        """Load an operand's producer, and take the tests of its outline from `present` on."""
        (source,), index, (result,) = operand.args, operand.data, self._code[at].results
        jumps, inspect = self._runs.setdefault((present, result), {}), self._decoder.inspected.add

        def step(registers: Registers) -> int:
            user = registers[source]
            try:
                op = registers[result] = user.operands[index].op
            except (AttributeError, IndexError):
                op = registers[result] = None
            if source and user is not None:
                inspect(user)
            if op is None:
                return absent
            jump = jumps.get(op.signature.outline)
            if jump is not None and jump[1] == len(op.operands):
                return jump[0]
            return self._learn(present, result, False)

        return step

    def _same_operands(self, at: int, left: Instruction, right: Instruction) -> Step:
        (first,), (second,), i, j = left.args, right.args, left.data, right.data
        yes, no = map(self._decoder.target, self._code[at].targets)
        inspect = self._decoder.inspected.add
        with_nulls = self._after_loads(self._general[at], self._code[at].args)

        def step(registers: Registers) -> int:
            one, other = registers[first], registers[second]
            try:
                same = one.operands[i] is other.operands[j]
            except (AttributeError, IndexError):
                return with_nulls(registers)
            if first:
                inspect(one)
            if second:
                inspect(other)
            return yes if same else no

        return step


def _finish(registers: Registers) -> int:
    return END
