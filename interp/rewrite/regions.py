"""Building, copying and moving the regions of ops: `Rewriter.regions`.

A new op starts without regions. `add_body` gives it one, and new ops then go there until the body
is ended; bodies nest. At the end of the rewrite, each op must have the regions that its table
asks for.

All that a new op holds counts as created at that op's place in the source, and is printed with it.
The values in a cloned or moved body keep their names, which the printer changes if they clash.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from interp.ir.core import CREATED, Argument, Block, Op, Region, Signature, Value
from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS, SINGLE
from interp.ir.structure import enclosing_ops
from interp.ir.symbols import OUTLINED
from interp.ir.types import Type
from interp.rewrite.placing import link
from interp.rewrite.rewriter import ENDLESS_GROWTH, RewriteError, Rewriter
from interp.support.diagnostics import counted
from interp.support.limits import MAX_NESTING
from interp.tables import verify
from interp.tables.hooks import hooks_of

_SPARE_COPIES = 300_000  # ops that rules may copy, beyond one for each character of the input


class _Place(NamedTuple):
    """Where new ops go."""

    block: Block | None
    before: Op | None
    start: int
    at_implied: bool


class _OpenBody(NamedTuple):
    op: Op
    outside: _Place


class Regions:
    """The part of a rewriter that knows of regions."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._open: list[_OpenBody] = []
        self._unfinished: dict[Op, None] = {}
        self._robbed: list[Op] = []  # by `take_body`
        self._copied = 0

    # Where new ops go

    def _place(self) -> _Place:
        rewriter = self._rewriter
        return _Place(rewriter._block, rewriter._before, rewriter._start, rewriter._at_implied)

    def _go_to(self, place: _Place) -> None:
        rewriter = self._rewriter
        rewriter._block, rewriter._before, rewriter._start, rewriter._at_implied = place

    @property
    def block(self) -> Block:
        """The block that new ops go into."""
        if self._rewriter._block is None:
            raise RewriteError("there is no place to put a new op: the root's block was erased")
        return self._rewriter._block

    @contextmanager
    def before(self, op: Op) -> Iterator[None]:
        """Put new ops before `op` for a while."""
        outside = self._place()
        self._go_to(_Place(op.block, op, op.start, False))
        yield
        self._go_to(outside)

    @contextmanager
    def at(self, block: Block | None, before: Op | None, source: Op) -> Iterator[None]:
        """Put new ops before an op, or else at the block's end, with the location of `source`."""
        rewriter = self._rewriter
        outside, location = self._place(), rewriter.location
        if before is not None:
            rewriter.insert_before(before)
        else:
            last = block.last if block else None
            self._go_to(_Place(block, None, last.end if last else source.start, False))
        rewriter.location = source.location
        yield
        self._go_to(outside)
        rewriter.location = location

    # Building a body

    def add_body(self, op: Op, types: Iterable[Type]) -> tuple[Argument, ...]:
        """Give a new op its next region, of one block. New ops go there until it is ended."""
        self._require_new(op)
        if nesting_depth(op) >= MAX_NESTING:
            message = f"regions would nest more than {MAX_NESTING} deep; {ENDLESS_GROWTH}"
            raise RewriteError(message, op)
        region = Region(op.start)
        block = region.add_block(types)
        self._attach(op, [region])
        self._open.append(_OpenBody(op, self._place()))
        self._go_to(_Place(block, None, op.start, False))
        return block.arguments

    def yield_values(self, op: Op, values: Sequence[Value]) -> None:
        """End the open body of `op` with the terminator that its dialect has for it."""
        self._require_open(op)
        name = hooks_of(op.name).terminator(op, len(op.regions) - 1)
        if name is None:
            raise RewriteError(
                f"it is not known which op ends a body of '{op.name}'; "
                "build that op, and then end the body (EndBody)",
                op,
            )
        self._rewriter.create(name, values, types=())
        self.end_body(op)

    def end_body(self, op: Op) -> None:
        """End the open body of `op` as it is. New ops go where they went before."""
        self._require_open(op)
        outside = self._open.pop().outside
        if outside.before is not None and outside.before.block is None:
            gone = outside.before.name
            raise RewriteError(f"end the body of '{op.name}' before erasing '{gone}'", op)
        self._go_to(outside)

    def _require_new(self, op: Op) -> None:
        if op.block is None:
            raise RewriteError(f"'{op.name}' was already erased", op)
        if op.origin != CREATED:
            raise RewriteError(f"only a new op can be given a body, and '{op.name}' is not one", op)
        if any(body.op is op for body in self._open):
            raise RewriteError(f"end the body of '{op.name}' before giving it another", op)

    def _require_open(self, op: Op) -> None:
        if all(body.op is not op for body in self._open):
            raise RewriteError(f"'{op.name}' has no open body to end", op)
        inner = self._open[-1].op
        if inner is not op:
            raise RewriteError(f"end the body of '{inner.name}' before that of '{op.name}'", inner)

    def _attach(self, op: Op, regions: Sequence[Region]) -> None:
        self._rewriter._record(op)
        self._unfinished[op] = None
        op.regions += tuple(regions)
        for region in regions:
            region.op = op

    def _adopt(self, op: Op, regions: Sequence[Region]) -> None:
        """Give a new op regions that are already filled."""
        self._attach(op, regions)
        rewriter = self._rewriter
        for inner in _ops_in(regions):
            inner.origin = CREATED
            inner.start = inner.end = op.start
            rewriter.module.modified[inner] = None
            rewriter.touched.append(inner)
            rewriter._unchecked += [(operand, inner) for operand in inner.operands]
        for region in _regions_in(regions):
            region.start = region.end = op.start
            for block in region.blocks:
                for number, inner in enumerate(block):
                    inner.rank = number << 60
        if OUTLINED in op.attributes:
            rewriter.sealed.update(_ops_in(regions))
        # What suited the body's old op may not suit this one.
        rewriter.altered += [inner for r in regions for block in r.blocks for inner in block]

    # Copying and moving

    def clone(self, op: Op, operands: Sequence[Value], types: Sequence[Type]) -> Op:
        """A new op with the name, the attributes and a copy of the regions of `op`."""
        self._require_whole(op)
        signature = self._cloned_signature(op, operands, tuple(types))
        copy = self._rewriter.build(signature, operands, op.successors)
        if op.regions and not hooks_of(op.name).implies_body(op):
            copier = _Copier({}, keeps_names=True)
            regions = [copier.region(region) for region in op.regions]
            self._copied += len(copier.wire())
            self._adopt(copy, regions)
        return copy

    def _cloned_signature(
        self, op: Op, operands: Sequence[Value], types: tuple[Type, ...]
    ) -> Signature:
        old = op.signature
        for key, noun, count, old_count in (
            (OPERAND_SEGMENTS, "operand", len(operands), len(op.operands)),
            (RESULT_SEGMENTS, "result", len(types), len(op.results)),
        ):
            if key in old.attributes and count != old_count:
                raise RewriteError(
                    f"a copy of '{op.name}' needs {counted(old_count, noun)}, "
                    f"as its '{key}' says, but has {count}"
                )
        dialects = self._rewriter.module.dialects
        return dialects.signature(old.name, old.properties, old.discardable, types)

    def take_body(self, source: Op, target: Op) -> None:
        """Move the regions of `source`, which the rewrite must then erase, to a new op."""
        self._require_whole(source)
        self._require_new(target)
        if not source.regions:
            raise RewriteError(f"'{source.name}' has no body to take", source)
        if source in enclosing_ops(target):
            raise RewriteError(f"the body of '{source.name}' cannot move into itself", source)
        regions, source.regions = source.regions, ()
        self._robbed.append(source)
        self._adopt(target, regions)

    def inline_body(self, op: Op, index: int, arguments: Sequence[Value]) -> list[Value]:
        """Copy a body to where new ops go, without its terminator. Gives what that yields."""
        self._require_whole(op)
        if not 0 <= index < len(op.regions):
            has = counted(len(op.regions), "region")
            raise RewriteError(f"'{op.name}' has {has}, so none has the number {index}", op)
        blocks = op.regions[index].blocks
        if len(blocks) > 1:
            raise RewriteError(f"cannot inline a body of '{op.name}' that has several blocks", op)
        parameters = blocks[0].arguments if blocks else ()
        given, wanted = verify.types_of(arguments), verify.types_of(parameters)
        if given != wanted:
            takes, gets = verify.list_types(wanted), verify.list_types(given)
            raise RewriteError(f"the body of '{op.name}' takes ({takes}), not ({gets})", op)
        ops = [inner for block in blocks for inner in block]
        yielded = ops.pop().operands if ops and is_terminator(ops[-1]) else ()
        values: dict[Value, Value] = dict(zip(parameters, arguments, strict=True))
        copies = self.copy(ops, values)
        self._rewriter.altered += [copies[inner] for inner in ops]
        return [values.get(value, value) for value in yielded]

    def copy(self, ops: Sequence[Op], values: dict[Value, Value]) -> dict[Op, Op]:
        """Copy ops to where new ops go. Gives the copy of each, and of each op inside them.

        A copy uses `values[v]` in place of `v`. The copied values are added to `values`.
        """
        rewriter, block = self._rewriter, self.block
        copier = _Copier(values, keeps_names=False, start=rewriter._start)
        for op in ops:
            link(copier.op(op), block, rewriter._before)
        copies = copier.wire()
        for copy in copies.values():
            rewriter.module.modified[copy] = None
            rewriter.touched.append(copy)
            rewriter._unchecked += [(operand, copy) for operand in copy.operands]
        if rewriter._at_implied:
            rewriter.forget_text(block.region.op)
        self._copied += len(copies)
        return copies

    def _require_whole(self, op: Op) -> None:
        if op.block is None:
            raise RewriteError(f"'{op.name}' was already erased", op)
        if op in self._robbed:
            raise RewriteError(f"the body of '{op.name}' was already taken", op)
        if any(op in enclosing_ops(body.op) for body in self._open):
            raise RewriteError(f"'{op.name}' holds a body that is not yet ended", op)

    # The end of a rewrite

    def expect(self, op: Op) -> None:
        """A new op may still get regions, so its form is checked at the end of the rewrite."""
        self._unfinished[op] = None

    def finish(self) -> None:
        """Give new ops the regions that go without saying, and refuse what is left half done."""
        if self._open:
            op = self._open[-1].op
            self._open.clear()
            raise RewriteError(f"the body of the new '{op.name}' is never ended (Yield)", op)
        while self._robbed:
            op = self._robbed.pop()
            if op.block is not None:
                message = f"the body of '{op.name}' was taken, so it must be replaced or erased"
                raise RewriteError(message, op)
        for op in [*self._unfinished]:
            if op.block is not None:
                self._complete(op)
        self._unfinished.clear()
        if self._copied > _SPARE_COPIES + len(self._rewriter.module.source.text):
            raise RewriteError(
                f"{self._copied:,} ops have been copied, far more than the input holds; "
                f"{ENDLESS_GROWTH}"
            )

    def _complete(self, op: Op) -> None:
        info, hooks = op.signature.info, hooks_of(op.name)
        if info is None:
            return
        if "Symbol" in info.traits:
            self._rewriter.functions.note_symbol(op)
        if not op.regions and hooks.implies_body(op):
            try:
                body = hooks.implied_body(op, self._rewriter.module.dialects)
            except ValueError as problem:
                raise RewriteError(f"'{op.name}' {problem}", op) from None
            self._adopt(op, [body])
            self._rewriter.sealed.update(op.walk()[1:])
            implied = hooks.implied_attributes(op).items()
            missing = {key: value for key, value in implied if key not in op.attributes}
            self._rewriter.set_attributes(op, missing)
        required = sum(group.arity == SINGLE for group in info.regions)
        if len(op.regions) == required - 1 and op.name in hooks.last_region_optional:
            self._attach(op, [Region(op.start)])
        if fault := verify.check_form(op):
            is_missing = len(op.regions) < required and "region" in fault
            raise RewriteError(fault + "; give it a body (AddBody)" * is_missing, op)


class _Copier:
    """Copies ops first and their operands last, since a use may come before its definition."""

    def __init__(self, values: dict[Value, Value], keeps_names: bool, start: int = 0) -> None:
        self._values = values
        self._keeps_names = keeps_names
        self._start = start
        self._blocks: dict[Block, Block] = {}
        self._ops: dict[Op, Op] = {}

    def op(self, op: Op) -> Op:
        regions = [self.region(region) for region in op.regions]
        copy = self._ops[op] = Op.build(op.signature, (), regions, (), self._start)
        copy.location = op.location
        self._map(op.results, copy.results)
        return copy

    def region(self, region: Region) -> Region:
        copy = Region(self._start)
        for block in region.blocks:
            new = self._blocks[block] = copy.add_block(verify.types_of(block.arguments))
            self._map(block.arguments, new.arguments)
            for old_argument, argument in zip(block.arguments, new.arguments, strict=True):
                argument.location = old_argument.location
            for op in block:
                new.append(self.op(op))
        return copy

    def _map(self, originals: Sequence[Value], copies: Sequence[Value]) -> None:
        for original, copy in zip(originals, copies, strict=True):
            self._values[original] = copy
            if self._keeps_names:
                copy.name = original.name

    def wire(self) -> dict[Op, Op]:
        """Give the copies their operands and successors. Returns the copy of each op."""
        for op, copy in self._ops.items():
            copy.operands = tuple([self._values.get(value, value) for value in op.operands])
            copy.successors = tuple([self._blocks.get(block, block) for block in op.successors])
            for operand in copy.operands:
                operand.uses.append(copy)
        return self._ops


def nesting_depth(op: Op) -> int:
    return sum(1 for _ in enclosing_ops(op))


def is_terminator(last: Op) -> bool:
    """Of the last op of a block. One that is in no table is taken for it if it has no results."""
    return last.has_trait("Terminator") if last.signature.info else not last.results


def _ops_in(regions: Sequence[Region]) -> list[Op]:
    return [inner for r in regions for block in r.blocks for op in block for inner in op.walk()]


def _regions_in(regions: Sequence[Region]) -> list[Region]:
    return [*regions, *[region for op in _ops_in(regions) for region in op.regions]]
