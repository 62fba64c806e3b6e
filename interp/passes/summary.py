"""The whole effect of each op: its own, its regions', and those of the functions that it calls.

A worklist carries each effect from the op that has it to the ops around it and to their callers.
So recursion adds no effect, and an op is visited at most once for each kind. As in XLA and MLIR,
running for ever is not an effect.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from interp.ir.core import Op, Region
from interp.ir.references import References
from interp.ir.symbols import Meaning, Symbols, has_body, is_function
from interp.tables.effects import Effect, effects_of, is_always_pure
from interp.tables.hooks import hooks_of


def summarise(symbols: Symbols, collectives: bool = False) -> dict[Op | Region, Effect]:
    """The effect of each op and region that has one.

    With `collectives`, a collective across partitions counts as only reading.
    """
    kinds: dict[Op | Region, Effect] = {}
    calls = _Calls(symbols)
    pending: list[tuple[Op | Region, Effect]] = []
    known: dict[object, Effect] = {}
    examples = {signature.outline: op for signature, op in symbols.examples.items()}
    pure_outlines = {outline for outline, op in examples.items() if is_always_pure(op)}
    pure = {signature for signature in symbols.plain if signature.outline in pure_outlines}
    for op in symbols.ops_among(symbols.examples.keys() - pure):
        signature = op.signature
        if signature.info is None:
            pending.append((op, Effect.UNKNOWN))
            continue
        key = (signature, *[operand.type for operand in op.operands])
        if key not in known:
            may_go = collectives and hooks_of(op.name).is_cross_partition(op)
            known[key] = Effect.READS if may_go else effects_of(op).kind
        kind = calls.own_effect(op, known[key])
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
            pending += [(op, kind) for op in (subject.op, *calls.reached(subject.op, kind))]
    return kinds


class _Callers:
    """The ops that share one group of references."""

    def __init__(self, group: References, meanings: list[Meaning]) -> None:
        self.group = group
        self.ops: list[Op] = []
        self.kind = Effect.NONE  # that they have been given so far
        paths = [meaning.path for meaning in meanings]
        self.callees = [path[-1] for path in paths if path and is_function(path[-1])]
        self.has_only_callees = len(self.callees) == len(paths)
        self.has_declaration = not all(map(has_body, self.callees))


class _Calls:
    """Which ops may run which functions."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._by_group: dict[Hashable, _Callers] = {}
        self._by_callee: dict[Op, list[_Callers]] = {}

    def own_effect(self, op: Op, by_table: Effect) -> Effect:
        """Note the op's callees, and give the effect that it has apart from theirs."""
        groups = [group for group in self._symbols.groups(op) if group.parsed]
        if not groups or op.has_trait("ConstantLike"):
            return by_table
        joined = [self._join(op, group) for group in groups]
        hooks = hooks_of(op.name)
        runs_all = op.name in hooks.calls or op.name in hooks.custom_calls
        if any(one.has_declaration or (runs_all and not one.has_only_callees) for one in joined):
            return Effect.UNKNOWN
        return Effect.NONE if op.name in hooks.calls else by_table

    def _join(self, op: Op, group: References) -> _Callers:
        key = self._symbols.key_of(op, group)
        if key not in self._by_group:
            meanings = [self._symbols.meaning(op, reference) for reference in group.parsed]
            self._by_group[key] = callers = _Callers(group, meanings)
            for callee in callers.callees:
                self._by_callee.setdefault(callee, []).append(callers)
        self._by_group[key].ops.append(op)
        return self._by_group[key]

    def reached(self, callee: Op, kind: Effect) -> Iterator[Op]:
        """Its callers, less those that another callee has given as much."""
        for callers in self._by_callee.get(callee, ()):
            if callers.kind < kind:
                callers.kind = kind
                yield from callers.ops


def _runs_regions(op: Op) -> bool:
    """A terminator such as `scf.forall.in_parallel` only lists how results are put together."""
    return not op.has_trait("Terminator") or effects_of(op).recursive
