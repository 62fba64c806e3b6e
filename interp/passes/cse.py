"""Common subexpressions: an effect-free op gives way to an equal one that dominates it.

Equal constants merge even where neither dominates the other: one copy moves out ahead of them all.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from interp.ir.core import Block, Module, Op, Region, Signature, Value
from interp.ir.dominance import is_graph
from interp.ir.symbols import Symbols, symbol_name
from interp.passes.equality import Keys, is_constant, operand_key
from interp.passes.summary import summarise
from interp.rewrite.rewriter import Rewriter
from interp.support.limits import headroom
from interp.tables.captures import Captures, captures_of
from interp.tables.hooks import hooks_of, is_executable

_Table = dict[Hashable, Op]
_Entries = list[tuple[_Table, Hashable]]


def eliminate_common_subexpressions(module: Module) -> dict[str, int]:
    """Merge equal effect-free ops, and share constants between the regions of a function."""
    with headroom:
        merger = _Merger(module)
        merger.merge()
        shared = merger.share_constants()
        if shared:
            merger.merge()  # ops whose regions held those constants may be equal now
    return {
        "changes": merger.merged + shared,
        "ops merged": merger.merged,
        "constants shared": shared,
    }


class _Kind(NamedTuple):
    """What the ops of one signature share."""

    key: Hashable
    gives_values: bool  # it has results, and is neither a symbol nor a terminator
    is_constant: bool
    is_commutative: bool


class _Merger:
    def __init__(self, module: Module) -> None:
        self.merged = 0
        self._root = module.root
        self._rewriter = Rewriter(module)
        self._effects = summarise(Symbols(module, is_executable))
        self._kinds: dict[Signature, _Kind] = {}
        self._keys = Keys()
        self._replacements: dict[Value, Value] = {}
        self._replaced = self._replacements.keys()
        self._outlines: dict[Op, Hashable] = {}
        self._kept = 0  # how many of the ops visited so far stay
        self._needs_round = False

    def _is_mergeable(self, op: Op) -> bool:
        return self._kind(op).gives_values and not (op in self._effects or op.successors)

    def _kind(self, op: Op) -> _Kind:
        signature = op.signature
        kind = self._kinds.get(signature)
        if kind is None:
            traits = signature.info.traits if signature.info else ()
            kind = self._kinds[signature] = _Kind(
                self._keys.signature(signature),
                bool(op.results) and "Terminator" not in traits and symbol_name(op) is None,
                "ConstantLike" in traits,
                "Commutative" in traits,
            )
        return kind

    # Under dominance

    def merge(self) -> None:
        self._needs_round = True
        while self._needs_round:
            self._needs_round = False
            self._outlines.clear()
            self._visit_region(self._root.regions[0], {}, {})

    def _visit_region(self, region: Region, values: _Table, constants: _Table) -> None:
        """The tables hold the ops that dominate the place being visited."""
        duplicates: list[Op] = []
        added: _Entries = []
        starts_empty = not (values or constants)
        # A block to enter, or the length that `added` had before the block that is being left.
        stack: list[Block | int] = [*region.blocks[:1]]
        while stack:
            item = stack.pop()
            if isinstance(item, int):
                if starts_empty and not stack:  # quicker than taking out each entry
                    values.clear()
                    constants.clear()
                    break
                while len(added) > item:
                    table, key = added.pop()
                    del table[key]
                continue
            stack.append(len(added))
            ops = _definitions_first(item) if is_graph(region) else item
            duplicates += self._duplicates_among(ops, values, constants, added)
            if len(region.blocks) > 1:
                stack += reversed(self._rewriter.dominance.children(item))
        self._erase(duplicates)

    def _duplicates_among(
        self, ops: Iterable[Op], values: _Table, constants: _Table, added: _Entries
    ) -> list[Op]:
        """The ops that an equal one dominates. The others go into the tables."""
        duplicates = []
        kinds, effects, is_up_to_date = self._kinds, self._effects, self._replaced.isdisjoint
        for op in ops:
            if not is_up_to_date(op.operands):
                self._update_operands(op)
            before = self._kept
            if op.regions:
                self._visit_inside(op, values, constants)
            self._kept += 1
            kind = kinds.get(op.signature) or self._kind(op)
            if not kind.gives_values or op in effects or op.successors:
                continue
            table = constants if kind.is_constant and not (op.operands or op.regions) else values
            operands = operand_key(op, op.operands) if kind.is_commutative else op.operands
            key: Hashable = kind.key, operands
            if op.regions:
                key = self._key_of_holder(op, (key, len(op.regions), self._kept - before), table)
            first = table.setdefault(key, op)
            if first is op:
                added.append((table, key))
            else:
                self._replacements.update(zip(op.results, first.results, strict=True))
                self._kept = before
                duplicates.append(op)
        return duplicates

    def _visit_inside(self, op: Op, values: _Table, constants: _Table) -> None:
        if hooks_of(op.name).implies_body(op):
            return
        allowed = captures_of(op)
        for region in op.regions:
            self._visit_region(
                region,
                values if allowed is Captures.ANYTHING else {},
                constants if allowed is not Captures.NOTHING else {},
            )

    def _key_of_holder(self, op: Op, by_size: Hashable, table: _Table) -> Hashable:
        """An outline costs time for each op inside, at every level of nesting. So ops are first
        keyed by how many they hold, and outlined only when two such keys are equal.
        """
        earlier = table.get(by_size)
        if earlier is None:
            return by_size
        if earlier not in self._outlines:
            self._outlines[earlier] = self._keys.outline(earlier)
        own = self._keys.outline(op)
        return by_size if own == self._outlines[earlier] else own

    def _update_operands(self, op: Op) -> None:
        """All at once, as replacing them one by one is quadratic in a long list."""
        self._rewriter.set_operands(op, map(self._replacements.get, op.operands, op.operands))

    def _erase(self, duplicates: list[Op]) -> None:
        """A user that was visited before the duplicate, as in a cycle, calls for another round."""
        self._needs_round |= self._retire(duplicates)
        self.merged += len(duplicates)

    def _retire(self, ops: list[Op]) -> bool:
        """Erase ops whose results have replacements. Returns whether any was still used."""
        users = dict.fromkeys(user for op in ops for result in op.results for user in result.uses)
        for user in users:
            self._update_operands(user)
        self._rewriter.erase_all(ops)
        return bool(users)

    # Constants

    def share_constants(self) -> int:
        """Returns how many copies this saves."""
        retired: list[Op] = []
        saved = 0
        scopes = list(self._root.regions)
        while scopes:
            scope = scopes.pop()
            if not scope.blocks or scope.blocks[0].last is None:
                continue
            groups: dict[Hashable, list[tuple[Op, Op]]] = {}
            for top in [op for b in scope.blocks for op in b if op.regions or not op.operands]:
                for constant in filter(self._is_mergeable, _constants_in(top, scopes)):
                    key = self._keys.signature(constant.signature)
                    groups.setdefault(key, []).append((constant, top))
            for group in groups.values():
                if len(group) > 1:
                    retired += self._share(scope.blocks[0], group)
                    saved += len(group) - 1
        self._retire(retired)
        return saved

    def _share(self, entry: Block, group: list[tuple[Op, Op]]) -> list[Op]:
        """`group` has each constant with the op of the scope that holds it. Returns those to go."""
        copies = [constant for constant, _ in group]
        first, top = group[0]
        if first.block is entry:
            shared = copies.pop(0)  # the others are in blocks that cannot be reached
        else:
            place = top if top.block is entry else entry.last
            assert place is not None
            self._rewriter.insert_before(place, [first])
            shared = self._rewriter.build(first.signature, ())
        for copy in copies:
            self._replacements.update(zip(copy.results, shared.results, strict=True))
        return copies


def _constants_in(top: Op, closed: list[Region]) -> Iterator[Op]:
    """The constants that could move ahead of `top`. Regions that keep theirs go to `closed`."""
    stack = [top]
    while stack:
        op = stack.pop()
        if is_constant(op):
            yield op
        elif op.regions and captures_of(op) is Captures.NOTHING:
            closed += () if hooks_of(op.name).implies_body(op) else op.regions
        elif op.regions:
            stack += reversed(
                [i for region in op.regions for block in region.blocks for i in block]
            )


def _definitions_first(block: Block) -> Iterable[Op]:
    """The ops of a graph in their order, except that each comes after the sources of the values
    that it and its regions use, where cycles allow.
    """
    captured: dict[Op, list[Op | None]] = {}
    for op in block:
        for user in [user for result in op.results for user in result.uses]:
            while user.block is not block and user.parent is not None:
                user = user.parent
                if user.block is block:
                    captured.setdefault(user, []).append(op)
    order: list[Op] = []
    seen: set[Op] = set()
    stack: list[tuple[Op, bool]] = [(op, False) for op in reversed(list(block))]
    while stack:
        op, ready = stack.pop()
        if ready:
            order.append(op)
        elif op not in seen:
            seen.add(op)
            stack.append((op, True))
            sources = [value.op for value in op.operands] + captured.get(op, [])
            for source in reversed(sources):
                if source is not None and source.block is block and source not in seen:
                    stack.append((source, False))
    return order
