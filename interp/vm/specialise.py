"""Matchers specialised for one outline of root op: its name, its layout, and its counts.

Such a matcher is a graph of fused steps, each made when an op first reaches it. It leaves out every
test that the root's outline decides, and a run of tests on the outline of another op, such as a
producer, becomes one look-up. Loads are deferred to the step that needs them, so a test that is
left out takes its loads with it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from interp.bytecode.program import CONSTANTS, TESTS, Instruction, Opcode
from interp.vm import fused
from interp.vm.fused import Argument
from interp.vm.matching import END, Decoder, Fused, Registers, Step, Steps, done
from interp.vm.partial import ROOT, PartialEvaluator, Sample
from interp.vm.rewriting import FullDecoder

_LOOKAHEAD = 4  # undecided instructions that `never_matches` follows


class Matcher(Protocol):
    """Where the roots of one outline start."""

    first: Fused
    varies_by_signature: bool  # whether `first_for_signature` has any work to do

    def first_for_signature(self) -> Fused: ...


class Specialiser:
    """What the specialised matchers of one function share. They all run on `registers`."""

    def __init__(self, general: Steps, decoder: FullDecoder, registers: Registers) -> None:
        self.general = general
        self.decoder = decoder
        self.registers = registers
        self.evaluator = PartialEvaluator(decoder)
        self.loads = Steps(Decoder(decoder.function, decoder.inspected, fuse=False).decode)

    def specialised(self) -> Matcher:
        """The matcher for the outline of the present root."""
        return Specialised(self)

    def never_matches(self) -> bool:
        """Whether no rule can match ops of the root's outline, with any number of operands."""
        sample = Sample(self.registers[ROOT], ROOT, any_operands=True)
        return self._always_fails(0, sample, _LOOKAHEAD)

    def _always_fails(self, at: int, sample: Sample, lookahead: int) -> bool:
        at = self.evaluator.skip(at, sample)
        if at == END or not lookahead:
            return at == END
        opcode, targets = self.decoder.code[at].opcode, self.decoder.code[at].targets
        if not (opcode in TESTS or opcode.startswith("get_")) or len(targets) > 2:
            return False
        for place in targets or (at + 1,):
            if not self._always_fails(place, sample, lookahead - 1):
                return False
        return True


class Specialised:
    """The matcher of one outline. It is only used while an op of that outline is the root."""

    varies_by_signature = True

    def __init__(self, shared: Specialiser) -> None:
        self._shared = shared
        self._evaluator = shared.evaluator
        self._decoder = shared.decoder
        self._code = shared.decoder.code
        self._steps: dict[int, Fused] = {END: done}
        self._general_steps: dict[int, Fused] = {}
        self._producers: dict[tuple[int, int], Fused] = {}
        self.first = self.link(0)

    def link(self, at: int) -> Fused:
        """The step to take from a place."""
        step = self._steps.get(at)
        if step is None:
            step = self._steps[at] = self._make_step(at, by_signature=False)
        return step

    def first_for_signature(self) -> Fused:
        """A later start, past the tests that the root's whole signature decides."""
        return self._make_step(0, by_signature=True)

    def _make_step(self, start: int, by_signature: bool) -> Fused:
        root = Sample(self._shared.registers[ROOT], ROOT, by_signature)
        at = self._skip(start, root)
        is_producer = at != END and self._code[at].opcode == "get_defining_op"
        if is_producer and (operand := self._load(self._code[at].args[0], "get_operand")):
            return self._producer(at, operand, root)
        if at not in self._steps:
            self._steps[at] = self._fused(at) or self._general(at)
        return self._steps[at]

    def _skip(self, start: int, root: Sample) -> int:
        return self._evaluator.skip(start, root)

    def _loads_for(self, at: int) -> list[Step]:
        """The deferred loads that an instruction needs. A constant is loaded here, for good."""
        steps: list[Step] = []
        for register in self._code[at].args:
            typed = self._load(register, "get_value_type")
            value = typed and self._evaluator.load(typed.args[0])
            if value and value.opcode in ("get_operand", "get_result"):
                steps.append(fused.type_load(value, register, self._decoder.inspected))
                continue
            for place in self._evaluator.deferred_loads([register]):
                if self._code[place].opcode in CONSTANTS:
                    self._shared.loads[place](self._shared.registers)
                else:
                    steps.append(self._shared.loads[place])
        return steps

    def _producer(self, at: int, operand: Instruction, root: Sample) -> Fused:
        result, present, absent = self._decoder.after_load(self._code[at], at)
        start = self._evaluator.skip(present, root)
        if start == absent == END:
            return done
        if (at, start) not in self._producers:
            producer = fused.Producer(self.link, self._evaluator, start, result)
            producer.source = operand.args[0]
            producer.index = operand.as_index
            producer.absent = absent
            producer.inspected = self._decoder.inspected if producer.source != ROOT else None
            self._producers[at, start] = producer.step
        return self._producers[at, start]

    def _general(self, at: int) -> Fused:
        if at not in self._general_steps:
            last = self._shared.general[at]
            self._general_steps[at] = fused.General(self.link, self._loads_for(at), last).step
        return self._general_steps[at]

    def _fused(self, at: int) -> Fused | None:
        instruction = self._code[at]
        if instruction.opcode in (
            "check_attribute",
            "switch_attribute",
            "check_type",
            "switch_type",
        ):
            return self._choice(instruction)
        step = self._record(instruction) or self._same_operands(instruction) or self._tests(at)
        if step is None:
            return None
        step.otherwise = lambda registers: self._general(at)
        return step.step

    def _choice(self, test: Instruction) -> Fused | None:
        cases, default = self._decoder.cases(test)
        if load := self._typed_result(test.args[0]):
            return fused.ByResultType(self.link, load.args[0], load.as_index, cases, default).step
        if (load := self._load(test.args[0], "get_attribute")) is None:
            return None
        slots = self._shared.registers[ROOT].signature.outline.layout.slots
        source, name = load.args[0], load.as_name
        if source == ROOT and name in slots:
            return fused.BySlot(self.link, source, slots[name], cases, default).step
        return fused.ByAttribute(self.link, source, name, cases, default).step

    def _same_operands(self, test: Instruction) -> fused.SameOperands | None:
        if test.opcode != "are_equal":
            return None
        one = self._load(test.args[0], "get_operand")
        other = self._load(test.args[1], "get_operand")
        if one is None or other is None:
            return None
        return fused.SameOperands(self.link, test, one, other, self._decoder.inspected)

    def _tests(self, at: int) -> fused.OutlineTests | None:
        owner = self._evaluator.subject(at)
        op = self._shared.registers[owner] if owner > ROOT else None
        if op is None or self._evaluator.skip(at, Sample(op, owner)) == at:
            return None
        return fused.OutlineTests(self.link, self._evaluator, at, owner)

    def _record(self, record: Instruction) -> fused.Record | None:
        if record.opcode != "record_match":
            return None
        split = len(record.args) - record.as_match.op_count
        parts = self._arguments(record.args[:split])
        if parts is None:
            return None
        return fused.Record(self.link, record, parts, self._decoder.found)

    def _arguments(self, sources: Sequence[int]) -> list[Argument] | None:
        """Where each of these registers' values is; None if one needs another kind of load."""
        parts: list[Argument] = []
        for source in sources:
            if load := self._load(source, "get_operand"):
                parts.append(Argument(load.args[0], operand=load.as_index))
            elif load := self._typed_result(source):
                parts.append(Argument(load.args[0], result_type=load.as_index))
            elif self._evaluator.is_deferred(self._evaluator.load(source)):
                return None
            else:
                parts.append(Argument(source))
        return parts

    def _load(self, register: int, opcode: Opcode) -> Instruction | None:
        load = self._evaluator.load(register)
        return load if load is not None and load.opcode == opcode else None

    def _typed_result(self, register: int) -> Instruction | None:
        """The load of the result whose type is in a register."""
        typed = self._load(register, "get_value_type")
        return typed and self._load(typed.args[0], "get_result")
