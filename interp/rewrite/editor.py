"""Structural edits, which rules cannot make but the clean-ups and the reducer need.

The source does not record where a block's arguments stand, so an edit to them has the op around
the block printed afresh.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from interp.ir.core import CREATED, Argument, Block, Op, Value
from interp.ir.types import Type
from interp.rewrite.placing import link
from interp.rewrite.rewriter import RewriteError, Rewriter
from interp.tables.hooks import hooks_of


def own_operands(branch: Op) -> tuple[Value, ...]:
    """Those that a known branch does not pass to its successors, such as its condition."""
    return branch.operands[: hooks_of(branch.name).branches[branch.name]]


def passed_values(branch: Op) -> list[tuple[Argument, Value]] | None:
    """Each argument of each successor with the value that it gets; None for an unknown branch."""
    arguments = [argument for block in branch.successors for argument in block.arguments]
    own = hooks_of(branch.name).branches.get(branch.name)
    if own is None or own + len(arguments) != len(branch.operands):
        return None
    return list(zip(arguments, branch.operands[own:], strict=True))


class Editor(Rewriter):
    """A rewriter that also changes blocks. The IR is valid again once all parts agree."""

    def stop_passing(self, branch: Op, arguments: Collection[Value]) -> None:
        """Drop the operands that a known branch passes to these arguments."""
        passed = passed_values(branch) or ()
        kept = [value for argument, value in passed if argument not in arguments]
        self.set_operands(branch, [*own_operands(branch), *kept])
        counts = [
            sum(argument not in arguments for argument in block.arguments)
            for block in branch.successors
        ]
        self.set_attributes(branch, hooks_of(branch.name).branch_attributes(branch, counts))

    def set_arguments(self, block: Block, arguments: Iterable[Argument]) -> None:
        """Give a block other arguments. Those that it loses must be unused."""
        kept = dict.fromkeys(arguments)
        for argument in block.arguments:
            if argument.uses and argument not in kept:
                raise RewriteError(f"the argument '{argument.name}' is still used", block.region.op)
        block.arguments = tuple(kept)
        self.changes.shrunk.append(block)
        for index, argument in enumerate(kept):
            argument.index = index
        self.forget_text(block.region.op)

    def add_argument(self, block: Block, type_: Type) -> Argument:
        argument = Argument.of(block, len(block.arguments), type_)
        self.set_arguments(block, (*block.arguments, argument))
        return argument

    def move(self, op: Op) -> None:
        """Put an op where new ops go. Its results lose their names, which may be taken there."""
        assert self._block is not None
        self._unlink(op)
        op.origin = CREATED
        op.start = op.end = self._start
        link(op, self._block, self._before)
        self.forget_text(op)
        for result in op.results:
            result.name = ""

    def erase_blocks(self, blocks: Sequence[Block]) -> None:
        """Erase blocks of one region, which no other may branch to or use the values of."""
        if blocks:
            region, doomed = blocks[0].region, set(blocks)
            self.erase_all([op for block in blocks for op in block])
            region.blocks = [block for block in region.blocks if block not in doomed]
            self.dominance.forget(region)
            self.forget_text(region.op)

    def forget_locations(self) -> None:
        for op in self.module.root.walk():
            arguments = [a for r in op.regions for block in r.blocks for a in block.arguments]
            located: list[Op | Argument] = [op, *arguments]
            for one in located:
                if one.location:
                    one.location = ()
                    self.forget_text(op)
