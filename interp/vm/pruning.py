"""Pruning a matcher for one *neighbourhood*: the outlines of a root and of its first two producers.

The order of predicates puts a constraint that many rules share ahead of the name of a producer, so
most calls are made for rules that are about to fail. Once the producers' outlines are known, many
tests are decided. A test or a call whose outcomes then all lead to one place is dead, and so is a
load that nothing from there on reads. A constraint that declares nothing is always called.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from interp.bytecode.program import TESTS, Instruction
from interp.ir.core import Op
from interp.vm.matching import END
from interp.vm.partial import ROOT, PartialEvaluator, Sample

if TYPE_CHECKING:
    from interp.natives.declare import Reads

_KNOWN_PRODUCERS = 2
_LOOKAHEAD = 64  # undecided instructions in a row; one beyond counts as live


class Pruner:
    """Finds the first live instruction from a place."""

    def __init__(
        self,
        code: tuple[Instruction, ...],
        evaluator: PartialEvaluator,
        declared: Mapping[str, "Reads | None"],
    ) -> None:
        self._code = code
        self._evaluator = evaluator
        self._declared = declared

    @cached_property
    def _last_use(self) -> dict[int, int]:
        """The last place that needs each register, if only for a deferred load."""
        last: dict[int, int] = {}
        for at in reversed(range(len(self._code))):
            one = self._code[at]
            needed_at = last.get(one.results[0], at) if self._evaluator.is_deferred(one) else at
            for register in one.args:
                if last.get(register, END) < needed_at:
                    last[register] = needed_at
        return last

    def is_read_from(self, register: int, at: int) -> bool:
        """Whether an instruction at this place, or at a later one, needs a register."""
        return at != END and self._last_use.get(register, END) >= at

    def first_live(
        self, at: int, root: Op, known: dict[int, int], lookahead: int = _LOOKAHEAD
    ) -> int:
        """`known` holds the earlier results for the neighbourhood of `root`."""
        while True:
            at, subject = self._evaluator.stop(at)
            if at == END or at in known:
                return known.get(at, END)
            target = self._decide(self._code[at], subject, root)
            if target is None:
                break
            at = target
        known[at] = self._past_if_dead(at, root, known, lookahead) if lookahead else at
        return known[at]

    def _past_if_dead(self, at: int, root: Op, known: dict[int, int], lookahead: int) -> int:
        one = self._code[at]
        is_declared = one.opcode == "apply_constraint" and self._declared[one.as_call.name]
        if not (is_declared or one.opcode in TESTS or one.opcode == "get_defining_op"):
            return at
        first, *others = one.targets or (at + 1,)
        following = self.first_live(first, root, known, lookahead - 1)
        for other in others:
            if self.first_live(other, root, known, lookahead - 1) != following:
                return at
        return at if any(self.is_read_from(r, following) for r in one.results) else following

    def _decide(self, one: Instruction, subject: int, root: Op) -> int | None:
        """Where an instruction leads throughout the neighbourhood, if that is one place."""
        if one.opcode == "apply_constraint":
            return one.targets[1] if self._finds_no_constant(one, root) else None
        if one.opcode not in TESTS or subject < ROOT:
            return None
        if subject == ROOT:
            return self._evaluator.decide(one, Sample(root, ROOT))
        load = self._evaluator.load(subject)
        if load is None or load.opcode != "get_defining_op":
            return None
        index = self._known_operand(load.args[0], root)
        if index is None:
            return None
        producer = root.operands[index].op
        if producer is not None:
            return self._evaluator.decide(one, Sample(producer, subject, any_operands=True))
        return one.targets[1] if one.opcode == "is_not_null" else None

    def _finds_no_constant(self, call: Instruction, root: Op) -> bool:
        reads = self._declared[call.as_call.name]
        if reads is None or reads.constant is None or call.as_call.negated or call.results:
            return False
        index = self._known_operand(call.args[0], root)
        if index is None:
            return False
        producer = root.operands[index].op
        return producer is None or not reads.constant.may_find(producer)

    def _known_operand(self, register: int, root: Op) -> int | None:
        """Which of the root's operands a register holds, if its producer's outline is known."""
        index = self._evaluator.root_operand(register)
        return index if index in known_operands(root) else None


def known_operands(root: Op) -> range:
    """Those whose producers belong to its neighbourhood."""
    return range(min(_KNOWN_PRODUCERS, len(root.operands)))
