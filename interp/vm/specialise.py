"""Matchers specialised for one shape of root op.

A specialised matcher takes each test that the root's shape decides once, on the op that first
reaches it, and from then on goes straight to the next open test. A run of tests on the shape of
another op, such as a producer, becomes one look-up of that op's signature. Loads wait for the step
that needs them, so a test that is left out takes its loads with it.
"""

from __future__ import annotations

from interp.ir.layouts import Layout
from interp.vm.fused import AfterLoads, Producer, SameOperands, ShapeTests
from interp.vm.matching import END, Decoder, Registers, Step, Steps, stop
from interp.vm.shapes import TESTS, Shapes

_ROOT = 0
_LOOKAHEAD = 4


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
            return stop
        if operand := self._decoder.operand_load(self._code[at]):
            result, present, absent = self._decoder.after_load(self._code[at], at)
            key = at, skip(present, _ROOT, by_signature, registers)
            if key not in self._producers:
                self._producers[key] = Producer(self._shapes, operand, result, key[1], absent).step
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
            by_signature = not shapes.is_decided(at, path.owner, False)
            return ShapeTests(shapes, at, path.owner, by_signature).step
        if instruction.opcode == "are_equal":
            left, right = (shapes.only_load(source, "get_operand") for source in instruction.args)
            if left and right:
                targets = [self._decoder.target(place) for place in instruction.targets]
                return SameOperands(
                    shapes.inspected, (left, right), targets, lambda r: self._after_loads(at)(r)
                ).step
        return self._after_loads(at)

    def _after_loads(self, at: int) -> Step:
        sources, step = self._code[at].args, self._general[at]
        return AfterLoads(self._shapes, sources, step).step if self._shapes.loads(sources) else step
