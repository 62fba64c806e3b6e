"""Dead-code elimination: mark what is needed, starting from the file itself, and erase the rest.

A needed op needs the sources of its operands, the symbols that it may refer to, and those ops in
its regions that end a block, have an effect, or are symbols that outsiders can see. Nothing is
needed until that is shown, so dead cycles of values or of calls go in one run.
"""

from __future__ import annotations

from collections.abc import Hashable

from interp.ir.core import Module, Op, Region, Value
from interp.ir.references import References
from interp.ir.symbols import Meaning, Symbols, symbol_name
from interp.passes.summary import summarise
from interp.rewrite.editor import Editor, own_operands, passed_values
from interp.support.limits import headroom
from interp.tables.effects import Effect
from interp.tables.hooks import is_executable


def eliminate_dead_code(module: Module, collectives: bool = False) -> dict[str, int]:
    """Erase what nothing needs. With `collectives`, unused ones across partitions go too."""
    with headroom:
        symbols = Symbols(module, is_executable)
        liveness = _Liveness(symbols, summarise(symbols, collectives))
        live = liveness.mark(module.root)
        dead = [op for op in symbols.ops if op not in live and op.parent in live]
        editor = Editor(module)
        erased_before = len(editor.erased)
        arguments = liveness.dead_arguments()
        for branch in liveness.branches:
            if any(argument in arguments for argument, _ in passed_values(branch) or ()):
                editor.stop_passing(branch, arguments)
        editor.erase_all(dead)
        for block in dict.fromkeys(argument.block for argument in arguments):
            assert block is not None
            editor.set_arguments(block, [a for a in block.arguments if a not in arguments])
        blobs = 0
        if module.sections:
            from interp.passes.resources import drop_unused_resources

            blobs = drop_unused_resources(module)
    removed = len(editor.erased) - erased_before
    named = [op for op in dead if op.signature not in symbols.plain]
    return {
        "changes": removed + len(arguments) + blobs,
        "ops removed": removed,
        "symbols removed": sum(symbol_name(op) is not None for op in named),
        "block arguments removed": len(arguments),
    } | ({"resources removed": blobs} if blobs else {})


class _Liveness:
    def __init__(self, symbols: Symbols, effects: dict[Op | Region, Effect]) -> None:
        self.branches: list[Op] = []
        self._symbols = symbols
        self._effects = effects
        self._live: set[Op] = set()
        self._pending: list[Op] = []
        self._seen: dict[Hashable, References] = {}
        self._followed: set[int] = set()
        # The block arguments that are not yet needed, with the values passed to them.
        self._unneeded: dict[Value, list[Value]] = {}

    def mark(self, root: Op) -> set[Op]:
        self._need(root)
        live, pending, plain = self._live, self._pending, self._symbols.plain
        while pending:
            op = pending.pop()
            if op.signature in plain and not (op.regions or op.successors):
                # Most ops. What holds a source also holds its user, and so is live already.
                for operand in op.operands:
                    source = operand.op
                    if source is None:
                        if operand in self._unneeded:
                            self._use([operand])
                    elif source not in live:
                        live.add(source)
                        pending.append(source)
                continue
            if op.successors and (passed := passed_values(op)) is not None:
                self.branches.append(op)
                needed = [value for argument, value in passed if argument not in self._unneeded]
                self._use([*own_operands(op), *needed])
            else:
                self._use(list(op.operands))
            for parsed, textual in self._symbols.unseen(op, self._seen):
                for reference in parsed + textual:
                    self._follow(self._symbols.meaning(op, reference))
            for region in op.regions:
                self._enter(region)
        return self._live

    def _need(self, op: Op | None) -> None:
        while op is not None and op not in self._live:
            self._live.add(op)
            self._pending.append(op)
            op = op.parent

    def _use(self, values: list[Value]) -> None:
        while values:
            value = values.pop()
            if value.op is not None:
                self._need(value.op)
            elif value in self._unneeded:
                values += self._unneeded.pop(value)

    def _follow(self, meaning: Meaning) -> None:
        for symbol in meaning.unseen(self._followed):
            self._need(symbol)

    def _enter(self, region: Region) -> None:
        if len(region.blocks) > 1:
            self._unneeded |= _removable_arguments(region)
        owner = region.op
        terminated = owner and owner.signature.info and not owner.has_trait("NoTerminator")
        plain, effects = self._symbols.plain, self._effects
        for block in region.blocks:
            for op in block:
                may_stay = op.signature not in plain or op in effects or op.next is None
                if may_stay and self._stays(op):
                    self._need(op)
            if terminated:
                self._need(block.last)

    def _stays(self, op: Op) -> bool:
        if symbol_name(op) is not None:
            return not self._symbols.is_private(op)
        ends_block = op.next is None and (op.has_trait("Terminator") or bool(op.successors))
        return ends_block or self._effects.get(op, Effect.NONE) >= Effect.WRITES

    def dead_arguments(self) -> dict[Value, None]:
        """The unneeded block arguments that are worth dropping.

        Dropping one reprints its region. So a region keeps them all, unless one of them is passed
        a value that is about to be erased.
        """

        def region_of(argument: Value) -> Region | None:
            return argument.block.region if argument.block else None

        def is_dead(value: Value) -> bool:
            return value.op not in self._live if value.op else value in self._unneeded

        regions = {
            region_of(argument)
            for argument, values in self._unneeded.items()
            if any(map(is_dead, values))
        }
        return dict.fromkeys(a for a in self._unneeded if region_of(a) in regions)


def _removable_arguments(region: Region) -> dict[Value, list[Value]]:
    """The arguments of the blocks that only known branches lead to, with what those pass."""
    branches = [block.last for block in region.blocks if block.last and block.last.successors]
    incoming: dict[Value, list[Value]] = {}
    fixed = {region.blocks[0]}
    for branch in branches:
        passed = passed_values(branch)
        if passed is None:
            fixed.update(branch.successors)
        for argument, value in passed or ():
            incoming.setdefault(argument, []).append(value)
    return {
        argument: values for argument, values in incoming.items() if argument.block not in fixed
    }
