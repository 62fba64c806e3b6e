"""Matchers specialised for one outline of root op: its name, its layout, and its counts.

Such a matcher is a graph of fused steps, each made when an op first reaches it. It leaves out every
test that the root's outline decides, and a run of tests on the outline of another op, such as a
producer, becomes one look-up. Loads wait for the step that needs them, so a test that is left out
takes its loads with it.
"""

from __future__ import annotations

from collections.abc import Sequence

from interp.bytecode.program import Instruction
from interp.vm import fused
from interp.vm.fused import Fused, Part
from interp.vm.matching import END, TESTS, Decoder, Registers, Steps
from interp.vm.outlines import Shape, Shapes
from interp.vm.rewriting import FullDecoder

_ROOT = 0
_LOOKAHEAD = 4


class Specialiser:
    """What the specialised matchers of one function share. They all run on `registers`."""

    def __init__(self, general: Steps, decoder: FullDecoder, registers: Registers) -> None:
        self.general = general
        self.decoder = decoder
        self.registers = registers
        self.shapes = Shapes(decoder)
        self.loads = Steps(Decoder(decoder.function, decoder.inspected, fuse=False).decode)

    def is_hopeless(self) -> bool:
        """Whether no rule can match ops of the root's outline, with any number of operands."""
        shape = Shape(self.registers[_ROOT], _ROOT, counted=False)
        return self._leads_nowhere(0, shape, _LOOKAHEAD)

    def _leads_nowhere(self, at: int, shape: Shape, lookahead: int) -> bool:
        at = self.shapes.skip(at, shape)
        if at == END or not lookahead:
            return at == END
        opcode, targets = self.decoder.code[at].opcode, self.decoder.code[at].targets
        if not (opcode in TESTS or opcode.startswith("get_")) or len(targets) > 2:
            return False
        for place in targets or (at + 1,):
            if not self._leads_nowhere(place, shape, lookahead - 1):
                return False
        return True


class Specialised:
    """The matcher of one outline. It is only used while an op of that outline is the root."""

    def __init__(self, shared: Specialiser) -> None:
        self._shared = shared
        self._shapes, self._decoder, self._code = shared.shapes, shared.decoder, shared.decoder.code
        self._steps: dict[int, Fused] = {END: fused.done}
        self._plain_steps: dict[int, Fused] = {}
        self._producers: dict[tuple[int, int], Fused] = {}
        self.first = self.link(0)

    def link(self, at: int) -> Fused:
        """The step to take from a place."""
        step = self._steps.get(at)
        if step is None:
            step = self._steps[at] = self._open_step(at, False)
        return step

    def first_for_signature(self) -> Fused:
        """A later start, past the tests that the root's whole signature decides."""
        return self._open_step(0, True)

    def _open_step(self, start: int, by_signature: bool) -> Fused:
        root = Shape(self._shared.registers[_ROOT], _ROOT, by_signature)
        at = self._shapes.skip(start, root)
        is_producer = at != END and self._code[at].opcode == "get_defining_op"
        if is_producer and (operand := self._load(self._code[at].args[0], "get_operand")):
            return self._producer(at, operand, root)
        if at not in self._steps:
            self._steps[at] = self._fused(at) or self._plain(at)
        return self._steps[at]

    def _producer(self, at: int, operand: Instruction, root: Shape) -> Fused:
        result, present, absent = self._decoder.after_load(self._code[at], at)
        start = self._shapes.skip(present, root)
        if start == absent == END:
            return fused.done
        if (at, start) not in self._producers:
            producer = fused.Producer(self.link, self._shapes, start, result)
            producer.source, producer.index, producer.absent = operand.args[0], operand.data, absent
            producer.inspected = self._decoder.inspected if producer.source != _ROOT else None
            self._producers[at, start] = producer.step
        return self._producers[at, start]

    def _plain(self, at: int) -> Fused:
        if at not in self._plain_steps:
            shared, waiting = self._shared, self._shapes.waiting(self._code[at].args)
            loads = [shared.loads[place] for place in waiting]
            self._plain_steps[at] = fused.Plain(self.link, loads, shared.general[at]).step
        return self._plain_steps[at]

    def _fused(self, at: int) -> Fused | None:
        instruction = self._code[at]
        if instruction.opcode.endswith(("_attribute", "_type")) and instruction.opcode in TESTS:
            return self._choice(instruction)
        step = self._record(instruction) or self._same_operands(instruction) or self._tests(at)
        if step is None:
            return None
        step.otherwise = lambda registers: self._plain(at)
        return step.step

    def _choice(self, test: Instruction) -> Fused | None:
        cases, default = self._decoder.cases(test)
        if load := self._result_behind(test.args[0]):
            return fused.ByResultType(self.link, load, cases, default).step
        if (load := self._load(test.args[0], "get_attribute")) is None:
            return None
        slots = self._shared.registers[_ROOT].signature.attributes.layout.slots
        if load.args[0] != _ROOT or load.data not in slots:
            return fused.ByAttribute(self.link, load, cases, default).step
        choice = fused.BySlot(self.link, load, cases, default)
        choice.slot = slots[load.data]
        return choice.step

    def _same_operands(self, test: Instruction) -> fused.SameOperands | None:
        if test.opcode != "are_equal":
            return None
        one, other = (
            self._load(test.args[0], "get_operand"),
            self._load(test.args[1], "get_operand"),
        )
        if one is None or other is None:
            return None
        return fused.SameOperands(self.link, test, one, other, self._decoder.inspected)

    def _tests(self, at: int) -> fused.OutlineTests | None:
        owner = self._shapes.subject(at)
        op = self._shared.registers[owner] if owner > _ROOT else None
        if op is None or self._shapes.skip(at, Shape(op, owner)) == at:
            return None
        return fused.OutlineTests(self.link, self._shapes, at, owner)

    def _record(self, record: Instruction) -> fused.Record | None:
        if record.opcode != "record_match":
            return None
        split = len(record.args) - record.data.op_count
        parts = self._parts(record.args[:split])
        if parts is None:
            return None
        return fused.Record(self.link, record, parts, self._decoder.found)

    def _parts(self, sources: Sequence[int]) -> list[Part] | None:
        """Where each of these registers' values is, unless one takes other loads."""
        parts: list[Part] = []
        for source in sources:
            if load := self._load(source, "get_operand"):
                parts.append((load.args[0], load.data, None))
            elif load := self._result_behind(source):
                parts.append((load.args[0], None, load.data))
            elif self._shapes.waits(self._shapes.load(source)):
                return None
            else:
                parts.append((source, None, None))
        return parts

    def _load(self, register: int, opcode: str) -> Instruction | None:
        load = self._shapes.load(register)
        return load if load is not None and load.opcode == opcode else None

    def _result_behind(self, register: int) -> Instruction | None:
        """The load of the result whose type is in a register."""
        typed = self._load(register, "get_value_type")
        return typed and self._load(typed.args[0], "get_result")
