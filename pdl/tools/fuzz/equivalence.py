"""Whether two results differ in a way that a user would care about.

These do not count: the names and order of ops, the order of a commutative op's operands, whether
equal ops are shared or repeated, unused ops, and what follows only from unused or repeated ops
still being there, as when one keeps `HasOneUse` from holding.
"""

from __future__ import annotations

from collections.abc import Hashable

from interp.ir.core import Block, Module, Op, Value
from interp.passes.cse import eliminate_common_subexpressions
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import PdlError
from interp.support.limits import headroom
from interp.tables.effects import Effect, effects_of
from interp.text.printer import print_module
from pdl.loading.ruleset import RuleSet
from pdl.tools.fuzz.runs import Run, read

_MOST_ROUNDS = 10


def differ(rules: RuleSet, first: Run, second: Run) -> bool:
    if first.error or second.error:
        return bool(first.error) != bool(second.error)
    with headroom:
        if _are_alike(first.module, second.module):
            return False
        try:
            return not _are_alike(_settled(rules, first), _settled(rules, second))
        except PdlError:
            return True


def _settled(rules: RuleSet, run: Run) -> Module:
    """The result once clean-ups and rules have taken turns."""
    for _ in range(_MOST_ROUNDS):
        module = read(rules, run.output())
        eliminate_common_subexpressions(module)
        for op in reversed(module.ops()):
            if op.block and not _matters(op) and not any(value.uses for value in op.results):
                Rewriter(module).erase(op)
        run = Run(rules, print_module(module), small_budget=True)
        if run.error:
            raise run.error
        if not run.steps:
            break
    return run.module


def _matters(op: Op) -> bool:
    """Whether an op counts even if nothing uses it."""
    return (
        not op.results or bool(op.regions or op.successors) or effects_of(op).kind is Effect.WRITES
    )


def _are_alike(first: Module, second: Module) -> bool:
    numbers: dict[Hashable, int] = {}
    return _Numbering(numbers).op(first.root) == _Numbering(numbers).op(second.root)


class _Numbering:
    """Gives equal numbers to ops that compute the same from the same."""

    def __init__(self, numbers: dict[Hashable, int]) -> None:
        self._numbers = numbers
        self._ops: dict[Op, int] = {}

    def op(self, op: Op) -> int:
        if op not in self._ops:
            self._ops[op] = -1  # in a graph region, it may lead back to itself
            operands = [self._value(value) for value in op.operands]
            if op.has_trait("Commutative"):
                operands.sort()
            regions = [tuple(map(self._block, region.blocks)) for region in op.regions]
            successors = tuple(map(_position, op.successors))
            key = op.signature.key(), tuple(operands), tuple(regions), successors
            self._ops[op] = self._number(key)
        return self._ops[op]

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def _value(self, value: Value) -> int:
        source = self.op(value.op) if value.op else _position(value.block)
        return self._number((source, value.index))

    def _block(self, block: Block) -> Hashable:
        # Numbering every op in order keeps a long chain of values from becoming deep recursion.
        numbers = {op: self.op(op) for op in block}
        return tuple(sorted([number for op, number in numbers.items() if _matters(op)]))


def _position(block: Block | None) -> tuple[int, ...]:
    """Its number in its region, and that of each block around it."""
    position = []
    while block is not None:
        position.append(block.region.blocks.index(block))
        block = block.region.op.block if block.region.op else None
    return tuple(position)
