"""What --dce and --cse can do by looking only near some changes.

Each class is called with all that others change, from when it is made. What it cannot tell from
there, such as a dead cycle or a constant that has to move, it leaves to the next whole run.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from interp.ir.core import Block, Changes, Module, Op
from interp.ir.structure import enclosing_ops
from interp.ir.symbols import Symbols, has_body, is_function, symbol_name
from interp.ir.wide import is_wide
from interp.passes.equality import Keys, is_constant, operand_key
from interp.passes.summary import summarise
from interp.rewrite.rewriter import Rewriter
from interp.tables.captures import Captures, captures_of
from interp.tables.effects import Effect, effects_of
from interp.tables.hooks import hooks_of, is_executable

_MOST_INSIDE = 100  # ops in the regions of an op that is compared
_MOST_RIVALS = 8  # equal ops that are tried, besides those in the blocks around an op


class _Effects:
    """The whole effect of each op, or `UNKNOWN` where changes may have added to it."""

    def __init__(self, module: Module) -> None:
        self._symbols = Symbols(module, is_executable)
        self._summary = summarise(self._symbols)
        self._summarised = set(self._symbols.ops)
        self._is_current = True

    def update(self, changes: Changes) -> None:
        new = [op for op in changes.touched if op not in self._summarised]
        for op in (*new, *changes.altered):
            if self._is_current and not self._adds_no_effect(op):
                self._forget_around(op)

    def _forget_around(self, changed: Op) -> None:
        """Forget the effects that an op may add to: its own, its holders', and those of calls."""
        for op in enclosing_ops(changed):
            self._summarised.discard(op)
            if op.block is None or is_function(op) or symbol_name(op) is not None:
                self._is_current = False  # any call may lead here
                return
            if self._summary.get(op.block.region, Effect.NONE) >= Effect.WRITES:
                return  # whatever runs this region is neither removed nor merged as it is

    def _adds_no_effect(self, op: Op) -> bool:
        if op.block is None:
            return True
        if self._stands_alone(op):
            return effects_of(op).kind is Effect.NONE
        if op not in self._summarised or op.regions or op.name not in hooks_of(op.name).calls:
            return False
        # A call that now names another function, as after --dedup.
        groups = [group.parsed for group in self._symbols.groups(op) if group.parsed]
        if sum(map(len, groups)) != 1:
            return False
        path = self._symbols.meaning(op, groups[0][0]).path
        if not (path and is_function(callee := path[-1])):
            return False
        kinds = [self._summary.get(region, Effect.NONE) for region in callee.regions]
        return has_body(callee) and max(kinds) <= self._summary.get(op, Effect.NONE)

    def of(self, op: Op) -> Effect:
        if self._stands_alone(op):
            return effects_of(op).kind
        if self._is_current and op in self._summarised:
            return self._summary.get(op, Effect.NONE)
        return Effect.UNKNOWN

    def _stands_alone(self, op: Op) -> bool:
        return not (op.regions or self._symbols.refers(op) or symbol_name(op))


def _only_gives_values(op: Op) -> bool:
    """Whether it is in place, and is not a symbol and does not end its block."""
    if op.block is None or symbol_name(op) is not None or op.successors:
        return False
    return not (op.next is None or op.has_trait("Terminator"))


class NearbyDeadCode:
    """Erases the ops that changes have left unused."""

    def __init__(self, module: Module) -> None:
        self._rewriter = Rewriter(module)
        self._effects = _Effects(module)

    def __call__(self, changes: Changes) -> dict[str, int]:
        self._effects.update(changes)
        erased = self._rewriter.erased
        before = len(erased)
        pending = [*[value.op for value in changes.less_used()], *changes.touched]
        while pending:
            op = pending.pop()
            if op is not None and self._is_dead(op):
                last = len(erased)
                self._rewriter.erase(op)
                pending += [value.op for gone in erased[last:] for value in gone.operands]
        removed = len(erased) - before
        return {"changes": removed, "ops removed": removed}

    def _is_dead(self, op: Op) -> bool:
        if any(result.uses for result in op.results) or not _only_gives_values(op):
            return False
        if is_wide(op) or self._effects.of(op) >= Effect.WRITES:
            return False
        return all(symbol_name(inner) is None for inner in op.walk())


class NearbyDuplicates:
    """Merges changed ops, and those that hold them, with their equals."""

    def __init__(self, module: Module) -> None:
        self._rewriter = Rewriter(module)
        self._effects = _Effects(module)
        self._keys = Keys()
        self._alike: dict[Hashable, dict[Block, Op]] = {}  # an entry may be out of date
        for op in module.ops():
            if op.block and (key := self._key(op)) is not None:
                self._alike.setdefault(key, {}).setdefault(op.block, op)

    def __call__(self, changes: Changes) -> dict[str, int]:
        self._effects.update(changes)
        self._rewriter.dominance.forget_if_branches(changes.erased)
        touched, merged = self._rewriter.touched, 0
        changed = changed_ops(changes.touched, changes.shrunk)
        while changed:
            seen = len(touched)
            merged += sum(map(self._merge, changed))
            changed = changed_ops(touched[seen:])
        return {"changes": merged, "ops merged": merged}

    def _key(self, op: Op) -> Hashable | None:
        """None for an op that is not to be merged."""
        if not (op.results and _only_gives_values(op)) or is_wide(op):
            return None
        if self._effects.of(op) is not Effect.NONE:
            return None
        if not op.regions:
            return self._keys.signature(op.signature), operand_key(op, op.operands)
        return self._keys.outline(op) if is_small(op) else None

    def _merge(self, op: Op) -> bool:
        if op.block is None or (key := self._key(op)) is None:
            return False
        alike, home = self._alike.setdefault(key, {}), op.block
        blocks = [home, *[holder.block for holder in enclosing_ops(op.parent)]]
        for block in dict.fromkeys([*blocks, *islice(reversed(alike), _MOST_RIVALS)]):
            rival = alike.get(block) if block else None
            if rival is None or rival is op or self._key(rival) != key:
                continue
            if self._may_stand_for(rival, op):
                self._rewriter.replace(op, rival.results)
                return True
            if self._may_stand_for(op, rival):
                self._rewriter.replace(rival, op.results)
                alike[home] = op
                return True
        alike[home] = op
        return False

    def _may_stand_for(self, first: Op, second: Op) -> bool:
        """Whether `first` dominates `second`, and the regions in between let its results in."""
        dominance = self._rewriter.dominance
        if first.block is None or not dominance.reaches(first.results[0], second):
            return False
        allowed = {Captures.ANYTHING}
        if is_constant(first):
            allowed.add(Captures.CONSTANTS)
        for op in enclosing_ops(second):
            if op.block is None or not dominance.is_reachable(op.block):
                return False
            if op is not second and captures_of(op) not in allowed:
                return False
            if op.block.region is first.block.region:
                break
        return True


def changed_ops(touched: Sequence[Op], shrunk: Sequence[Block] = ()) -> list[Op]:
    """The touched ops, and all that hold one of them or of the blocks."""
    found: dict[Op, None] = {}
    for op in [*touched, *[block.region.op for block in shrunk]]:
        while op is not None and op not in found:
            found[op] = None
            op = op.parent
    return [*found]


def is_small(op: Op) -> bool:
    """Whether it is cheap to compare again after each change inside it."""
    inside = list(islice(_ops_inside(op), _MOST_INSIDE + 1))
    return len(inside) <= _MOST_INSIDE and not any(map(is_wide, inside))


def _ops_inside(op: Op) -> Iterator[Op]:
    """Unlike `walk`, it can be stopped early."""
    for region in op.regions:
        for block in region.blocks:
            for inner in block:
                yield inner
                yield from _ops_inside(inner)
