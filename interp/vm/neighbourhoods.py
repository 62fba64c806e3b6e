"""Specialised matchers for rules whose constraints declare what they read.

Such a constraint is a test like any other, and so can be skipped. A root first goes to the matcher
of its neighbourhood, from which `pruning` has removed all that its producers rule out. There, the
tests and calls that a signature decides are looked up; see `signature_tests`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from interp.natives.declare import Reads
from interp.vm.matching import END, Fused, Registers, Steps
from interp.vm.partial import ROOT, Sample
from interp.vm.pruning import Pruner, known_operands
from interp.vm.reach import Watcher
from interp.vm.rewriting import FullDecoder
from interp.vm.signature_tests import Facts, Move, SignatureTests
from interp.vm.specialise import Matcher, Specialised, Specialiser

_MOST_NEIGHBOURHOODS = 1024  # of one outline; beyond this, few of them come again


class NeighbourhoodSpecialiser(Specialiser):
    def __init__(
        self,
        general: Steps,
        decoder: FullDecoder,
        registers: Registers,
        declared: Mapping[str, Reads | None],
        watcher: Watcher,
        hot_after: int,
    ) -> None:
        super().__init__(general, decoder, registers)
        self.watcher = watcher
        self.hot_after = hot_after
        self.pruner = Pruner(decoder.code, self.evaluator, declared)
        self.facts = Facts(decoder, self.evaluator, declared)
        lookups = [reads.constant for reads in declared.values() if reads and reads.constant]
        self.lookup = lookups[0] if lookups else None  # all such constraints have the same

    def specialised(self) -> Matcher:
        unpruned = _WithSignatureTests(self, pruned=False)
        return _ByProducers(self, unpruned.first) if self.registers[ROOT].operands else unpruned


class _ByProducers:
    """The matcher of one outline, whose first step picks that of the neighbourhood."""

    varies_by_signature = False

    def __init__(self, shared: NeighbourhoodSpecialiser, unpruned: Fused) -> None:
        self._shared = shared
        self._unpruned = unpruned
        self._second = 1 if len(shared.registers[ROOT].operands) > 1 else 0
        self._pruned: dict[object, Fused] = {}
        self._seen: dict[object, int] = {}
        self.first: Fused = self.step

    def first_for_signature(self) -> Fused:
        return self.first

    def step(self, registers: Registers) -> Fused:
        operands = registers[0].operands
        first, second = operands[0].op, operands[self._second].op
        key = first and first.signature.outline, second and second.signature.outline
        return self._pruned.get(key) or self._count(key)

    def _count(self, key: object) -> Fused:
        if len(self._seen) > _MOST_NEIGHBOURHOODS:
            return self._unpruned
        self._seen[key] = times = self._seen.get(key, 0) + 1
        if times <= self._shared.hot_after:
            return self._unpruned
        first = self._pruned[key] = _WithSignatureTests(self._shared, pruned=True).first
        return first


class _WithSignatureTests(Specialised):
    """The matcher of the present root's outline or, if `pruned`, of its neighbourhood."""

    _shared: NeighbourhoodSpecialiser

    def __init__(self, shared: NeighbourhoodSpecialiser, pruned: bool) -> None:
        self._live: dict[int, int] | None = {} if pruned else None  # see `Pruner.first_live`
        super().__init__(shared)

    def _skip(self, start: int, root: Sample) -> int:
        if self._live is None:
            return super()._skip(start, root)
        return self._shared.pruner.first_live(start, root.op, self._live)

    def _fused(self, at: int) -> Fused | None:
        return self._signature_tests(at) or super()._fused(at)

    def _signature_tests(self, at: int) -> Fused | None:
        shared, first = self._shared, self._code[at]
        if first.opcode not in ("apply_constraint", "are_equal"):
            return None
        subject = max([ROOT, *map(self._evaluator.owner, first.args)])
        constants = self._constant_operands() if subject == ROOT else ()
        if not shared.facts.decide(first, subject, constants):
            return None
        constants = self._constants_asked_for(at, constants) if constants else ()
        plan = partial(self._move, subject=subject, constants=constants)
        run = SignatureTests(self.link, plan, at, subject)
        run.constants = constants
        run.is_read_from = shared.pruner.is_read_from
        run.otherwise = lambda registers: self._general(at)
        if shared.lookup is not None:
            run.constant_behind = partial(shared.watcher.constant_behind, shared.lookup)
        return run.step

    def _constant_operands(self) -> list[int]:
        """The operands that can have a constant behind them throughout the neighbourhood."""
        root, lookup = self._shared.registers[ROOT], self._shared.lookup
        if self._live is None or lookup is None:
            return []
        producers = [root.operands[index].op for index in known_operands(root)]
        return [index for index, op in enumerate(producers) if op and lookup.may_find(op)]

    def _constants_asked_for(self, start: int, constants: Sequence[int]) -> list[int]:
        """Those that the run from `start` may ask for. To find any other would waste time."""
        asked: set[int | None] = set()
        pending, seen = [start], {END}
        while pending:
            at = self._skip(pending.pop(), Sample(self._shared.registers[ROOT], ROOT))
            if at not in seen and self._shared.facts.decide(self._code[at], ROOT, constants):
                seen.add(at)
                pending += self._code[at].targets
                if self._shared.facts.asks_for_constant(self._code[at]):
                    asked.add(self._evaluator.root_operand(self._code[at].args[0]))
        return [index for index in constants if index in asked]

    def _move(self, start: int, subject: int, constants: Sequence[int]) -> Move:
        shared = self._shared
        at = self._skip(start, Sample(shared.registers[ROOT], ROOT))
        if at == END or not shared.facts.decide(self._code[at], subject, constants):
            return at, (), None, ()
        return at, self._loads_for(at), shared.general[at], self._code[at].results
