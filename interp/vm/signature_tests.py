"""A run of tests and constraint calls that one op's signature decides, as one look-up.

The key is the signature and the operand types of that op, the *subject*, with the signature of the
root. If a constraint of the matcher asks what constant is behind a value, the key also has the
constants behind those operands of the root that can have one. The first op with a key takes the
general steps; for later ones, the end of the run and the registers that it filled are remembered.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from interp.bytecode.program import (
    ATTRIBUTE,
    CONSTANTS,
    TESTS,
    TYPE,
    TYPES,
    Instruction,
    RegisterValue,
)
from interp.ir.core import Value
from interp.ir.wide import WIDE
from interp.vm.fused import Link
from interp.vm.matching import END, Decoder, Fused, Registers, Step, done
from interp.vm.partial import ROOT, PartialEvaluator

if TYPE_CHECKING:
    from interp.natives.declare import Reads

_IMMUTABLE = (ATTRIBUTE, TYPE, TYPES)
_MOST_KEYS = 1024  # of one run; when it has more, it starts again


class Facts:
    """Which instructions are decided by a subject's key."""

    def __init__(
        self,
        decoder: Decoder,
        evaluator: PartialEvaluator,
        declared: Mapping[str, "Reads | None"],
    ) -> None:
        self._kinds = decoder.function.registers
        self._evaluator = evaluator
        self._declared = declared

    def decide(self, one: Instruction, subject: int, constants: Sequence[int]) -> bool:
        """`constants` are the operands of the root whose constants are in the key."""
        if one.opcode in TESTS:
            is_known = self._is_known if one.opcode == "are_equal" else self._has_known_signature
            return all(is_known(register, subject, constants) for register in one.args)
        if one.opcode != "apply_constraint":
            return False
        reads = self._declared[one.as_call.name]
        if reads is None or any(self._kinds[result] not in _IMMUTABLE for result in one.results):
            return False
        if reads.constant is not None:
            value, *others = one.args
            is_in_key = self._evaluator.root_operand(value) in constants
            return is_in_key and all(self._is_known(other, subject, constants) for other in others)
        return reads.extent in ("arguments", "signature") and all(
            self._has_known_signature(register, subject, constants) for register in one.args
        )

    def asks_for_constant(self, one: Instruction) -> bool:
        reads = self._declared[one.as_call.name] if one.opcode == "apply_constraint" else None
        return reads is not None and reads.constant is not None

    def _has_known_signature(self, register: int, subject: int, constants: Sequence[int]) -> bool:
        is_part = self._evaluator.owner(register) == subject
        return is_part or self._is_known(register, subject, constants)

    def _is_known(self, register: int, subject: int, constants: Sequence[int]) -> bool:
        """Whether the key decides what a register holds."""
        load = self._evaluator.load(register)
        if load is None or self._kinds[register] not in _IMMUTABLE:
            return False
        if load.opcode in CONSTANTS:
            return True
        if load.opcode == "apply_constraint":
            return self.decide(load, subject, constants)
        owner = self._evaluator.owner(register)
        if owner != ROOT or subject == ROOT:
            return owner == subject
        source = self._evaluator.load(load.args[0])
        return source is None or source.opcode not in ("get_operand", "get_operands")


Move = tuple[int, Sequence[Step], Step | None, Sequence[int]]
"""What a run does next: its place, the loads and the general step there, and that step's results.

Without a step, the run ends at that place. It is a plain tuple, which unpacks more quickly.
"""

_Outcome = tuple[Fused, Sequence[tuple[int, RegisterValue]]]
_NOTHING_LEFT: _Outcome = done, ()


class SignatureTests:
    """The fused step for the run from `start`."""

    __slots__ = (
        "constant_behind", "constants", "is_read_from", "link", "moves", "otherwise", "outcomes",
        "plan", "start", "subject",
    )  # fmt: skip
    otherwise: Fused  # for a subject that is missing, or so wide that a key would cost more
    constants: Sequence[int]
    constant_behind: Callable[[Value], object]
    is_read_from: Callable[[int, int], bool]  # of a register, and a place

    def __init__(self, link: Link, plan: Callable[[int], Move], start: int, subject: int) -> None:
        self.link = link
        self.plan = plan
        self.start = start
        self.subject = subject
        self.moves: dict[int, Move] = {}
        self.outcomes: dict[object, _Outcome] = {}

    def step(self, registers: Registers) -> Fused:
        root, op = registers[0], registers[self.subject]
        if op is None:
            return self.otherwise
        operands = op.operands
        key: tuple[object, ...]
        if len(operands) == 1:  # the usual counts are written out, which halves the time
            key = root.signature, op.signature, operands[0].type
        elif len(operands) == 2:
            key = root.signature, op.signature, operands[0].type, operands[1].type
        elif len(operands) <= WIDE:
            key = root.signature, op.signature, *[operand.type for operand in operands]
        else:
            return self.otherwise
        for index in self.constants:
            key += (self.constant_behind(root.operands[index]),)
        following, filled = self.outcomes.get(key) or self._run(registers, key)
        for register, value in filled:
            registers[register] = value
        return following

    def _run(self, registers: Registers, key: object) -> _Outcome:
        at, moves = self.start, self.moves
        results: list[int] = []
        while True:
            end, loads, step, written = moves.get(at) or moves.setdefault(at, self.plan(at))
            if step is None:
                break
            for load in loads:
                load(registers)
            at = step(registers)
            results += written
        outcome = _NOTHING_LEFT
        if end != END:
            filled = []
            for register in results:
                if self.is_read_from(register, end):
                    filled.append((register, registers[register]))
            outcome = self.link(end), filled or ()
        if len(self.outcomes) >= _MOST_KEYS:
            self.outcomes.clear()
        self.outcomes[key] = outcome
        return outcome
