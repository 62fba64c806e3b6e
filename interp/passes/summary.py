"""The whole effect of each op: its own, its regions', and those of the functions that it calls.

Effects spread outwards from the ops that have them, so recursion adds none, and each op is raised
at most once for each kind of effect. As in XLA and MLIR, running for ever is not an effect.
"""

from __future__ import annotations

from interp.ir.core import Op, Region
from interp.ir.symbols import Symbols, has_body, is_function
from interp.tables.effects import NONE, READS, UNKNOWN, effects_of
from interp.tables.hooks import ask_dialect

# Ops that do just what the function that they name does.
_CALLS = ("func.call", "stablehlo.composite")


def summarise(symbols: Symbols, collectives: bool = False) -> dict[Op | Region, int]:
    """The kind of effect of everything that has one; see `dialects.effects`.

    With `collectives`, one across partitions counts as only reading.
    """
    kinds: dict[Op | Region, int] = {}
    callers: dict[Op | None, list[Op]] = {}
    pending: list[tuple[Op | Region, int]] = []
    known: dict[object, int] = {}
    for op in symbols.ops:
        signature = op.signature
        if signature.info is None:
            pending.append((op, UNKNOWN))
            continue
        key = (signature, *[operand.type for operand in op.operands])
        if key not in known:
            may_go = collectives and ask_dialect(op.name, "is_cross_partition", op)
            known[key] = READS if may_go else effects_of(op).kind
        kind = known[key]
        if symbols.references(op).parsed and not op.has_trait("ConstantLike"):
            callees = _callees(op, symbols)
            if not all(callee and has_body(callee) for callee in callees):
                kind = UNKNOWN
            elif callees and op.name in _CALLS:
                kind = NONE
            for callee in callees:
                callers.setdefault(callee, []).append(op)
        if kind != NONE:
            pending.append((op, kind))
    while pending:
        subject, kind = pending.pop()
        if kinds.get(subject, NONE) >= kind:
            continue
        kinds[subject] = kind
        if isinstance(subject, Op):
            pending += [(subject.block.region, kind)] if subject.block else []
        elif subject.op is not None and _runs_regions(subject.op):
            pending += [(op, kind) for op in (subject.op, *callers.get(subject.op, ()))]
    return kinds


def _callees(op: Op, symbols: Symbols) -> list[Op | None]:
    """The functions that the op may run. None stands for one that cannot be told."""
    callees: list[Op | None] = []
    for reference in symbols.references(op).parsed:
        meaning = symbols.meaning(op, reference)
        if meaning.path and is_function(meaning.path[-1]):
            callees.append(meaning.path[-1])
        elif op.name in _CALLS or op.name == "stablehlo.custom_call":
            callees.append(None)
    return callees


def _runs_regions(op: Op) -> bool:
    """A terminator such as `scf.forall.in_parallel` only lists how results are put together."""
    return not op.has_trait("Terminator") or effects_of(op).recursive
