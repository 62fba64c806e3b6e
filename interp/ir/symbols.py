"""Symbols, the references to them, and what each reference may mean.

MLIR looks a reference up in the nearest symbol table around its op. We cannot always do that: an
unknown op may or may not be a table, and text that we cannot parse may or may not hold a reference.
So a reference has a list of symbols that it *may* mean, which must stay, and a path only if it is
certain, in which case it can be redirected.
"""

from collections.abc import Callable, Hashable, Iterator, Set
from itertools import compress, count
from typing import TYPE_CHECKING, NamedTuple

from interp.ir.attributes import (
    StringAttr,
    SymbolRefAttr,
)
from interp.ir.core import Module, Op, Signature

if TYPE_CHECKING:
    from interp.ir.references import Groups, References

OUTLINED = "pdl.outlined"
"""The attribute that marks a function whose body rules leave alone."""


class Meaning(NamedTuple):
    """What one reference means at one place."""

    found: tuple[Op, ...]  # all that a look-up may end at, or pass through
    path: tuple[Op, ...] = ()  # the symbol for each of its names, if that is certain
    guesses: tuple[tuple[Op, ...], ...] = ()  # if it leads nowhere: see `Symbols._guess`

    @property
    def symbols(self) -> list[Op]:
        """All that it may mean. Some may come twice."""
        return list(self.unseen(set()))

    def unseen(self, seen: set[int]) -> Iterator[Op]:
        """The same, less the lists that are in `seen`. Many references may share a long one."""
        for symbols in (self.found, *self.guesses):
            if id(symbols) not in seen:
                seen.add(id(symbols))
                yield from symbols


def symbol_name(op: Op) -> str | None:
    name = op.signature.attributes.get("sym_name")
    return name.value if isinstance(name, StringAttr) else None


def has_body(op: Op) -> bool:
    return any(region.blocks for region in op.regions)


def is_function(op: Op) -> bool:
    """Whether it is a known function, with or without a body."""
    return op.has_trait("FunctionOpInterface")


class Symbols:
    """An index of a module as it is now. Use it inside `limits.headroom`.

    An executable is a symbol table whose ops refer to nothing outside it.
    """

    def __init__(self, module: Module, is_executable: Callable[[Op], bool]) -> None:
        from interp.ir.references import finder_of

        self._is_executable = is_executable
        self.ops = module.root.walk()
        self._finder = finder = finder_of(module)
        self._signature_at = [op.signature for op in self.ops]
        self.examples = dict(zip(self._signature_at, self.ops, strict=True))  # of each signature
        signatures = self.examples.keys()
        named = {one for one in signatures if "sym_name" in one.outline.layout.slots}
        # An op of such a signature, if it has no regions, is no symbol and refers to none.
        self.plain: set[Signature] = set()
        if not finder.scans_locations:
            self.plain = {one for one in signatures - named if not finder.within(one)}
        self._members: dict[Op, dict[str, list[Op]]] = {}
        self._by_name: dict[str, list[Op]] = {}
        self._scopes: dict[Op, Op] = {module.root: module.root}
        self._meanings: dict[tuple[Op, bool, SymbolRefAttr], Meaning] = {}
        self._guesses: dict[str, tuple[Op, ...]] = {}
        for op in self.ops_among(named):
            if (name := symbol_name(op)) is not None and op.parent is not None:
                self._members.setdefault(op.parent, {}).setdefault(name, []).append(op)
                self._by_name.setdefault(name, []).append(op)
        # An executable names the functions of its nameless module as if they were its own.
        self._inner: dict[Op, dict[str, list[Op]]] = {}
        for table, members in self._members.items():
            owner = table.parent
            if owner and owner.signature.info is None and symbol_name(table) is None:
                for name, symbols in members.items():
                    self._inner.setdefault(owner, {}).setdefault(name, []).extend(symbols)

    def ops_among(self, signatures: Set[Signature]) -> list[Op]:
        """Those with these signatures, in order. The others need not be fetched from memory."""
        places = compress(count(), map(signatures.__contains__, self._signature_at))
        return [self.ops[place] for place in places]

    def is_private(self, op: Op) -> bool:
        """Whether it is a known symbol that only the references in this file can reach."""
        visibility, table = op.attributes.get("sym_visibility"), op.parent
        if not (isinstance(visibility, StringAttr) and visibility.value == "private"):
            return False
        if table is None or not (op.has_trait("Symbol") and table.has_trait("SymbolTable")):
            return False
        # An export may be tied to its function by having the same name.
        owner = table.parent
        return owner not in self._inner or symbol_name(op) not in self._members.get(owner, ())

    # Finding references

    def references(self, op: Op) -> "References":
        """Those in the op's attributes, types and locations, and in its blocks' arguments."""
        return self._finder.all_in_op(op)

    def groups(self, op: Op) -> "Groups":
        """The same in groups, of which ops share the large ones: see `key_of`."""
        return self._finder.in_op(op)

    def refers(self, op: Op) -> bool:
        """Whether it has a parsed reference."""
        return any(group.parsed for group in self._finder.in_op(op))

    def key_of(self, user: Op, group: object) -> Hashable:
        """Equal where a group, or another holder of references, means the same. It lasts as long
        as the group does.
        """
        scope = self._scope(user)
        return scope, scope is user, id(group)

    def unseen(self, op: Op, seen: dict[Hashable, "References"]) -> Iterator["References"]:
        """The op's groups, less those that have been seen with the same meaning."""
        for group in self._finder.in_op(op):
            if (key := self.key_of(op, group)) not in seen:
                seen[key] = group
                yield group

    # Resolving them

    def meaning(self, user: Op, reference: SymbolRefAttr) -> Meaning:
        """A reference on a table itself may be to a symbol inside it or beside it."""
        scope = self._scope(user)
        key = scope, scope is user, reference
        if key not in self._meanings:
            self._meanings[key] = self._resolve(*key)
        return self._meanings[key]

    def _scope(self, op: Op) -> Op:
        """The op itself or the nearest around it that is, or may be, a symbol table."""
        if op.regions and (op in self._members or op in self._inner or self._is_table(op)):
            return op
        parent = op.parent or op
        if parent not in self._scopes:
            self._scopes[parent] = self._scope(parent)
        return self._scopes[parent]

    def _is_table(self, op: Op) -> bool:
        return op.has_trait("SymbolTable") or self._is_executable(op)

    def _resolve(self, start: Op, on_table: bool, reference: SymbolRefAttr) -> Meaning:
        first, *rest = reference.path
        level: list[Op] = []
        confined = False
        for scope in self._outwards(start):
            level += self._lookup(scope, first)
            confined |= self._is_executable(scope)
            if level and self._is_table(scope) and not (on_table and scope is start):
                break
        if not level and not confined:
            names = [name for name in reference.path if name in self._by_name]
            return Meaning((), guesses=tuple(map(self._guess, names)))
        certain = len(level) == 1 and level[0].parent is start
        symbols, path = list(level), level[:1]
        for name in rest:
            level = [member for table in level for member in self._lookup(table, name)]
            symbols += level
            direct = self._members.get(path[-1], {}).get(name, []) if certain else []
            certain = len(direct) == 1
            path += direct
        return Meaning(tuple(symbols), tuple(path) if certain else ())

    def _guess(self, name: str) -> tuple[Op, ...]:
        """A reference that leads nowhere may mean any symbol with one of its names.

        These are the symbols of one name, each followed by the tables around it.
        """
        if name not in self._guesses:
            holders = {table: None for op in self._by_name[name] for table in self._outwards(op)}
            self._guesses[name] = tuple(holders)
        return self._guesses[name]

    def _lookup(self, table: Op, name: str) -> list[Op]:
        return [
            op
            for index in (self._members, self._inner)
            for op in index.get(table, {}).get(name, ())
        ]

    def _outwards(self, scope: Op) -> Iterator[Op]:
        yield scope
        while scope.parent is not None:
            scope = self._scope(scope.parent)
            yield scope
