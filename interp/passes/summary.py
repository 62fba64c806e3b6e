"""The whole effect of each op: its own, its regions', and those of the functions that it calls.

A worklist carries each effect from the op that has it to the ops around it and to their callers.
So recursion adds no effect, and an op is visited at most once for each kind. As in XLA and MLIR,
running for ever is not an effect.
"""

from __future__ import annotations

from interp.ir.core import Op, Region
from interp.ir.symbols import Symbols, has_body, is_function
from interp.tables.effects import Effect, effects_of
from interp.tables.hooks import hooks_of


def summarise(symbols: Symbols, collectives: bool = False) -> dict[Op | Region, Effect]:
    """The effect of each op and region that has one.

    With `collectives`, a collective across partitions counts as only reading.
    """
    kinds: dict[Op | Region, Effect] = {}
    callers: dict[Op | None, list[Op]] = {}
    pending: list[tuple[Op | Region, Effect]] = []
    known: dict[object, Effect] = {}
    for op in symbols.ops:
        signature = op.signature
        if signature.info is None:
            pending.append((op, Effect.UNKNOWN))
            continue
        key = (signature, *[operand.type for operand in op.operands])
        if key not in known:
            may_go = collectives and hooks_of(op.name).is_cross_partition(op)
            known[key] = Effect.READS if may_go else effects_of(op).kind
        kind = known[key]
        if symbols.references(op).parsed and not op.has_trait("ConstantLike"):
            callees = _callees(op, symbols)
            if not all(callee and has_body(callee) for callee in callees):
                kind = Effect.UNKNOWN
            elif callees and op.name in hooks_of(op.name).calls:
                kind = Effect.NONE
            for callee in callees:
                callers.setdefault(callee, []).append(op)
        if kind is not Effect.NONE:
            pending.append((op, kind))
    while pending:
        subject, kind = pending.pop()
        if kinds.get(subject, Effect.NONE) >= kind:
            continue
        kinds[subject] = kind
        if isinstance(subject, Op):
            if subject.block:
                pending.append((subject.block.region, kind))
        elif subject.op is not None and _runs_regions(subject.op):
            pending += [(op, kind) for op in (subject.op, *callers.get(subject.op, ()))]
    return kinds


def _callees(op: Op, symbols: Symbols) -> list[Op | None]:
    """The functions that the op may run. None stands for one that cannot be told."""
    hooks = hooks_of(op.name)
    callees: list[Op | None] = []
    for reference in symbols.references(op).parsed:
        meaning = symbols.meaning(op, reference)
        if meaning.path and is_function(meaning.path[-1]):
            callees.append(meaning.path[-1])
        elif op.name in hooks.calls or op.name in hooks.custom_calls:
            callees.append(None)
    return callees


def _runs_regions(op: Op) -> bool:
    """A terminator such as `scf.forall.in_parallel` only lists how results are put together."""
    return not op.has_trait("Terminator") or effects_of(op).recursive
