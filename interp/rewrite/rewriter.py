"""The rewriter. Only it and its helpers in this folder change IR.

It keeps use lists right, refuses a change that would leave the IR broken, and records each change,
for the printer in the module and for the driver and the clean-ups in a `Changes`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from interp.ir.attributes import EMPTY, Attribute, DictAttr
from interp.ir.core import (
    IMPLIED,
    WRITTEN,
    Block,
    Changes,
    Module,
    Op,
    Region,
    Signature,
    Value,
)
from interp.ir.types import Type
from interp.ir.wide import is_wide, replace_operand
from interp.rewrite.placing import fused_location, link, may_take_name, pass_shared_names
from interp.support.diagnostics import Diagnostic, counted, shorten
from interp.tables import verify
from interp.tables.hooks import hooks_of
from interp.tables.properties import with_segment_sizes

if TYPE_CHECKING:
    from interp.ir.dominance import Dominance
    from interp.rewrite.conversion import Conversion
    from interp.rewrite.functions import Functions
    from interp.rewrite.regions import Regions

ENDLESS_GROWTH = "the rules seem to grow it without end"
"""How the error ends for a loop in which a list keeps doubling."""

_SPARE_ENTRIES = 1000


class RewriteError(Exception):
    """A change would leave the IR broken, or a native failed. `op` is the op that would break."""

    def __init__(self, message: str, op: Op | None = None, *notes: Diagnostic) -> None:
        super().__init__(message)
        self.op = op
        self.notes = notes
        self.origin: int | None = None  # of the instruction at fault, where the VM knows it


class Rewriter:
    """Changes a module. New ops go where `insert_before` says: in a rule, before its root."""

    def __init__(self, module: Module, changes: Changes | None = None) -> None:
        """What it does is recorded in `changes`, which by default are the module's."""
        self.module = module
        self.location: tuple[str, ...] = ()  # of the ops that are created
        self.changes = module.changes if changes is None else changes
        self.touched = self.changes.touched
        self.altered = self.changes.altered
        self.erased = self.changes.erased
        self.sealed: set[Op] = set()  # the ops in bodies that rules leave alone
        self._block: Block | None = None
        self._before: Op | None = None
        self._start = 0
        self._at_implied = False
        self._unchecked: list[tuple[Value, Op]] = []
        self._unterminated: list[tuple[Block, Op]] = []
        self._verifier = verify.Verifier()
        # These are imported when first needed. `cached_property` would slow every other attribute.
        self._dominance: Dominance | None = None
        self._regions: Regions | None = None
        self._functions: Functions | None = None
        self._conversion: Conversion | None = None

    @property
    def dominance(self) -> Dominance:
        if self._dominance is None:
            from interp.ir.dominance import Dominance

            self._dominance = Dominance()
        return self._dominance

    @property
    def regions(self) -> Regions:
        """Builds, copies and moves regions."""
        if self._regions is None:
            from interp.rewrite.regions import Regions

            self._regions = Regions(self)
        return self._regions

    @property
    def functions(self) -> Functions:
        """Makes functions."""
        if self._functions is None:
            from interp.rewrite.functions import Functions

            self._functions = Functions(self)
        return self._functions

    @property
    def conversion(self) -> Conversion:
        """Changes types."""
        if self._conversion is None:
            from interp.rewrite.conversion import Conversion

            self._conversion = Conversion(self)
        return self._conversion

    def insert_before(self, op: Op, located_at: Sequence[Op] = ()) -> None:
        """New ops go before `op`, or where it was, and get the locations of `located_at`."""
        self._block = op.block
        self._before = op
        self._start = op.start
        self._at_implied = op.origin == IMPLIED
        self.location = ()
        for source in located_at:
            if source.location:
                self.location = fused_location(op, located_at)
                break

    # Creating

    def create(
        self,
        name: str,
        operands: Iterable[Value] = (),
        attributes: Mapping[str, Attribute] | DictAttr = EMPTY,
        types: Iterable[Type] | None = None,
    ) -> Op:
        """Build an op and insert it. Without `types`, they are inferred from the op's table."""
        operands = tuple(operands)
        if not isinstance(attributes, DictAttr):
            attributes = DictAttr(attributes)
        types = None if types is None else tuple(types)
        sizes = [1] * len(operands), [1] * len(types or ())
        return self.build(self.signature(name, operands, attributes, types, *sizes), operands)

    def signature(
        self,
        name: str,
        operands: Sequence[Value],
        attributes: DictAttr,
        types: tuple[Type, ...] | None,
        operand_sizes: Sequence[int],
        result_sizes: Sequence[int],
    ) -> Signature:
        """A new op's signature. The sizes say how many values each entry of its lists gave."""
        # Lists that double at each rewrite would use up memory long before the budget.
        longest = max(len(operands), len(types or ()))
        if longest > _SPARE_ENTRIES + len(self.module.source.text):
            raise RewriteError(
                f"the new '{name}' would have {longest:,} operands or results, far more than the "
                f"input holds; {ENDLESS_GROWTH}"
            )
        dialects = self.module.dialects
        info = dialects.op(name)
        if info is None:
            return dialects.signature(name, EMPTY, attributes, types or ())
        try:
            if types is None:
                result_sizes = [1] * len(info.results)
            attributes = with_segment_sizes(info, attributes, operand_sizes, result_sizes)
        except ValueError as problem:
            raise RewriteError(str(problem)) from None
        if types is None:
            from interp.tables.infer import infer_result_types

            complete = dialects.signature(name, EMPTY, attributes).attributes
            types = infer_result_types(info, [value.type for value in operands], complete)
            if types is None and info.results and name not in hooks_of(name).results_follow_body:
                raise RewriteError(f"cannot infer the result types of '{name}'; write them out")
        return dialects.signature(name, EMPTY, attributes, types or ())

    def build(
        self, signature: Signature, operands: Iterable[Value], successors: Iterable[Block] = ()
    ) -> Op:
        """Insert an op whose signature is at hand."""
        block = self._block
        if block is None:
            raise RewriteError("there is no place to put a new op: the root's block was erased")
        op = Op.build(signature, operands, (), successors, self._start)
        op.location = self.location
        link(op, block, self._before)
        self._enter(op, block)
        if self._at_implied:
            self.forget_text(block.region.op)
        return op

    def _enter(self, op: Op, block: Block) -> None:
        """Check a new op, and record it."""
        for operand in op.operands:
            source = operand.op
            if source is None or source.block is not block or source.start >= op.start:
                self._note_use(operand, op)
        if op.signature.info is not None:
            if op.signature.info.regions:
                self.regions.expect(op)
            elif problem := self._verifier.check_form(op):
                raise RewriteError(problem, op)
            self.changes.to_verify.append(op)
        if (owner := block.region.op) is not None:
            self.changes.to_verify.append(owner)  # its body may not take such an op, or one more
        self.module.modified[op] = None
        self.touched.append(op)

    def _note_use(self, value: Value, new: Op) -> None:
        """For an operand that is not plainly the result of an earlier op of the same block."""
        home = value.block
        if home is None:
            raise RewriteError(f"the new '{new.name}' uses a result of an erased op", new)
        if value.op is not None or home is not new.block:
            self._unchecked.append((value, new))

    # Changing

    def _record(self, op: Op, is_altered: bool = True) -> None:
        """Call before changing `op` in place."""
        if op.block is None and op is not self.module.root:
            raise RewriteError(f"'{op.name}' was already erased", op)
        if op not in self.module.modified:
            self.module.modified[op] = op.signature, op.operands
        self.touched.append(op)
        (self.altered if is_altered else self.changes.to_verify).append(op)

    def forget_text(self, op: Op | None) -> None:
        """Have the printer print `op` and all inside it afresh."""
        if op is not None:
            self.module.modified[op] = None

    def set_operands(self, op: Op, operands: Iterable[Value]) -> None:
        operands = tuple(operands)
        self._record(op, verify.types_of(operands) != verify.types_of(op.operands))
        self.changes.released += op.operands
        for old in op.operands:
            old._drop_use(op)
        op.operands = operands
        for new in op.operands:
            new.uses.append(op)
            self._unchecked.append((new, op))

    def set_attributes(self, op: Op, changes: Mapping[str, Attribute | None]) -> None:
        """Add or replace attributes, and remove those that map to None."""
        old = op.signature
        properties = dict(old.properties.items()) if isinstance(old.properties, DictAttr) else {}
        discardable = dict(old.discardable.items())
        for key, value in changes.items():
            home = properties if key in properties else discardable
            if value is None:
                home.pop(key, None)
            else:
                home[key] = value
        kept = DictAttr(properties) if isinstance(old.properties, DictAttr) else old.properties
        new = self.module.dialects.signature(
            old.name, kept, DictAttr(discardable), old.result_types
        )
        self.set_signature(op, new)

    def set_signature(self, op: Op, signature: Signature) -> None:
        """Give `op` other attributes. Its name and result types stay."""
        assert (signature.name, signature.result_types) == (op.name, op.signature.result_types)
        if signature.key() != op.signature.key():
            self._record(op)
            op.signature = signature

    def replace_uses(self, old: Value, new: Value) -> None:
        """Make every user of `old` use `new`."""
        if old is new:
            return
        source, former = new.op, old.op
        reads_same = False
        safe_after = None
        if source is not None and former is not None and source.block is former.block:
            # The users' text stands if the new value has the old one's name and type. And a value
            # defined ahead of the old one dominates all that follows that.
            reads_same = new.name == old.name != "" and new.type is old.type
            is_ahead = source.start <= former.start and not source.regions
            safe_after = former.start if is_ahead else None
        if new.type is not old.type:
            self.altered += old.users
        modified, uses = self.module.modified, new.uses
        users = old.users
        for user in old._once_for_each_use(users):
            uses.append(user)
        for user in users:
            if not reads_same and user not in modified:
                modified[user] = user.signature, user.operands
            if is_wide(user):
                replace_operand(user, old, new)
            else:
                user.operands = tuple([new if value is old else value for value in user.operands])
            self.touched.append(user)
            if safe_after is None or user.start <= safe_after:
                self._unchecked.append((new, user))
        old.uses = []
        self.changes.released.append(old)

    def replace(self, op: Op, values: Sequence[Value]) -> None:
        """Replace the results of `op` with `values`, and erase it."""
        results = op.results
        if len(values) != len(results):
            raise RewriteError(
                f"'{op.name}' has {counted(len(results), 'result')}, "
                f"but is replaced with {counted(len(values), 'value')}",
                op,
            )
        if values and values[0].op is op and tuple(values) == results and _depends_on_itself(op):
            return  # as for `%0 = add %0, %zero` in a dead block: it cannot give way to itself
        if len(results) > 1:
            pass_shared_names(op, values)
        for index, new in enumerate(values):
            source, old = new.op, results[index]
            if source is not None and source.block is None:
                raise RewriteError(f"'{op.name}' is replaced with a result of an erased op", op)
            if not new.name and "#" not in old.name and may_take_name(source, op):
                new.name = old.name
            if old.uses:
                self.replace_uses(old, new)
        self.erase(op)

    # Erasing

    def erase(self, op: Op) -> None:
        """Erase `op` and all inside it. Nothing else may use its results."""
        is_plain = not op.regions and op.block is not None
        for result in op.results:
            is_plain = is_plain and not result.uses
        if not is_plain:
            self.erase_all((op,))
            return
        self._unlink(op)
        for operand in op.operands:
            operand._drop_use(op)
        self.erased.append(op)

    def erase_all(self, ops: Sequence[Op]) -> None:
        """Erase ops that only each other may use, such as a dead cycle. None may hold another."""
        doomed: list[Op] = []
        for op in ops:
            if op.block is None:
                whole = op is self.module.root
                problem = "holds the whole file" if whole else "was already erased"
                raise RewriteError(f"cannot erase '{op.name}': it {problem}", op)
            doomed += op.walk() if op.regions else (op,)
        inside: set[Op] | None = None
        for op in ops:
            for result in op.results:
                if result.uses:
                    inside = inside or set(doomed)
                    if user := next((user for user in result.uses if user not in inside), None):
                        name = shorten(result.name) or "its result"
                        message = f"cannot erase '{op.name}': {name} is still used by '{user.name}'"
                        raise RewriteError(message, op)
        for op in ops:
            self._unlink(op)
        for op in doomed:
            if op.block is self._block and op.block is not None:
                self._block = None
            op.block = None
            for operand in op.operands:
                operand._drop_use(op)
        self.erased += doomed

    def _unlink(self, op: Op) -> None:
        block, previous, following = op.block, op.prev, op.next
        assert block is not None
        if previous is None:
            block.first = following
        else:
            previous.next = following
        if following is None:
            block.last = previous
        else:
            following.prev = previous
        self.changes.shrunk.append(block)
        if block.first is None:
            self.module.emptied[block] = None
        if self._before is op:
            self._before = following
        if following is None and (op.signature.info is None or op.has_trait("Terminator")):
            self._unterminated.append((block, op))
        if op.successors:
            self.dominance.forget(block.region)
        self._retire(op)
        if op.origin == IMPLIED:
            self.forget_text(block.region.op)

    def _retire(self, op: Op) -> None:
        """Mark an op that its block no longer links to as erased, for the printer too."""
        op.block = op.prev = op.next = None
        self.module.modified.pop(op, None)
        if op.origin == WRITTEN:
            self.module.erased[op.start] = op.start + op.length

    # Checking

    def check(self) -> None:
        """Refuse the changes since the last call if they broke dominance or left a block open.

        This waits for the end of a rewrite, which may pass through states that are not valid.
        """
        if self._regions is not None:
            self._regions.finish()
        if self._unchecked:
            self.check_uses()
        while self._unterminated:
            block, old = self._unterminated.pop()
            owner, last = block.region.op, block.last
            if owner is None or owner.block is None or not _needs_terminators(block.region):
                continue
            # An op that is in no table may be a terminator.
            if last is None or (last.signature.info and not last.has_trait("Terminator")):
                raise RewriteError(f"without '{old.name}', its block has no terminator", old)

    def check_uses(self) -> None:
        uses, self._unchecked = self._unchecked, []
        for value, user in uses:
            if user.block and not self.dominance.reaches(value, user) and value in user.operands:
                source = value.op
                what = f"a result of '{source.name}'" if source else f"'{shorten(value.name)}'"
                message = f"'{user.name}' would use {what} where that is not yet defined"
                raise RewriteError(message, user)


def _depends_on_itself(op: Op) -> bool:
    pending = [op]
    seen: set[Op] = set()
    while pending and op not in seen:
        producers = {value.op for value in pending.pop().operands if value.op} - seen
        seen |= producers
        pending += producers
    return op in seen


def _needs_terminators(region: Region) -> bool:
    """The one block of an unknown op may end in anything."""
    info = region.op.signature.info if region.op else None
    return len(region.blocks) > 1 or (info is not None and "NoTerminator" not in info.traits)
