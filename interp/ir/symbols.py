"""Symbols, the references to them, and what each reference may mean.

MLIR looks a reference up in the nearest symbol table around its op. We cannot always do that: an
unknown op may or may not be a table, and text that we cannot parse may or may not hold a reference.
So a reference has a list of symbols that it *may* mean, which must stay, and a path only if it is
certain, in which case it can be redirected.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from interp.ir.attributes import (
    ArrayAttr,
    Attribute,
    DialectAttr,
    DictAttr,
    LocationAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
)
from interp.ir.core import Module, Op, Signature
from interp.ir.strings import unquote
from interp.ir.types import Type

OUTLINED = "pdl.outlined"
"""The attribute that marks a function whose body rules leave alone."""

_STRING = r'"(?:[^"\\\n]|\\[nt"\\]|\\[0-9a-fA-F]{2})*+"'
_NAME = re.compile(rf"@([\w$.]++|{_STRING})", re.ASCII)
_PATH = re.compile(rf"{_NAME.pattern}(?:\s*+::\s*+{_NAME.pattern})*+", re.ASCII)
_ALIAS = re.compile(r"[#!][\w$\-]++(?![.<])", re.ASCII)
_LOCATION_METADATA = re.compile(r"fused\s*+<")


class References(NamedTuple):
    """Those of one op, attribute or type."""

    parsed: tuple[SymbolRefAttr, ...] = ()  # each occurrence, in the order of `map_references`
    textual: tuple[SymbolRefAttr, ...] = ()  # in types and dialects' text, which we never edit


class Meaning(NamedTuple):
    """What one reference means at one place."""

    symbols: tuple[Op, ...]  # all that it may name, or pass through
    path: tuple[Op, ...] = ()  # the symbol for each of its names, if that is certain


_NO_REFERENCES = References()


def symbol_name(op: Op) -> str | None:
    name = op.signature.attributes.get("sym_name")
    return name.value if isinstance(name, StringAttr) else None


def has_body(op: Op) -> bool:
    return any(region.blocks for region in op.regions)


def is_function(op: Op) -> bool:
    """Whether it is a known function, with or without a body."""
    return op.has_trait("FunctionOpInterface")


def map_references(
    attribute: Attribute, change: Callable[[SymbolRefAttr], SymbolRefAttr]
) -> Attribute:
    """The attribute with each parsed reference in it changed."""
    if isinstance(attribute, SymbolRefAttr):
        return change(attribute)
    if isinstance(attribute, ArrayAttr | DictAttr):
        values = tuple([map_references(value, change) for value in attribute.values])
        if isinstance(attribute, DictAttr):
            return DictAttr.with_layout(attribute.layout, values)
        return ArrayAttr(values)
    return attribute


class Symbols:
    """An index of a module as it is now. Use it inside `limits.headroom`.

    An executable is a symbol table whose ops refer to nothing outside it.
    """

    def __init__(self, module: Module, is_executable: Callable[[Op], bool]) -> None:
        self._is_executable = is_executable
        self.ops = module.root.walk()
        self._aliases = module.aliases
        self._scans_locations = bool(_LOCATION_METADATA.search(module.source.text))
        self._members: dict[Op, dict[str, list[Op]]] = {}
        self._by_name: dict[str, list[Op]] = {}
        # By identity, since comparing large constants decodes them. Each entry keeps its key alive.
        self._found: dict[int, tuple[object, References]] = {}
        self._scopes: dict[Op, Op] = {module.root: module.root}
        self._meanings: dict[tuple[Op, bool, SymbolRefAttr], Meaning] = {}
        for op in self.ops[1:]:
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

    def references(self, op: Op) -> References:
        """Those in the op's attributes, types and locations, and in its blocks' arguments."""
        found = self._within(op.signature)
        if not (op.regions or self._scans_locations):
            return found
        arguments = [a for r in op.regions for block in r.blocks for a in block.arguments]
        parts = [found, *[self._within(argument.type) for argument in arguments]]
        if self._scans_locations:
            locations = [*op.location, *[text for a in arguments for text in a.location]]
            parts += map(self._in_text, locations)
        return _joined(parts)

    def _within(self, subject: Signature | Attribute | Type) -> References:
        entry = self._found.get(id(subject))
        if entry is None:
            self._found[id(subject)] = subject, _NO_REFERENCES  # text may name its own alias
            entry = self._found[id(subject)] = subject, self._search(subject)
        return entry[1]

    def _search(self, subject: Signature | Attribute | Type) -> References:
        if isinstance(subject, Signature):
            held = map(self._within, (subject.properties, subject.discardable))
            return _joined([*held, *map(self._within, subject.result_types)])
        if isinstance(subject, Type):
            return self._in_text(subject.text)
        if isinstance(subject, SymbolRefAttr):
            return References((subject,))
        if isinstance(subject, ArrayAttr | DictAttr):
            return _joined(map(self._within, subject.values))
        parts: list[str | Attribute | Type] = [*subject.children(), *filter(None, [subject.type])]
        if isinstance(subject, DialectAttr):
            parts.append(subject.spelling)
        elif isinstance(subject, TypeAttr):
            parts.append(subject.value)
        elif isinstance(subject, LocationAttr):
            self._search_innermost_first(subject)
            parts += subject.parts
        found = [self._in_text(p) if isinstance(p, str) else self._within(p) for p in parts]
        return _as_textual(_joined(found))

    def _search_innermost_first(self, location: LocationAttr) -> None:
        """A chain of location aliases may be too long to recurse along."""
        pending = [location]
        while pending:
            inner = [part for part in pending[-1].parts if isinstance(part, LocationAttr)]
            if unsearched := [part for part in inner if id(part) not in self._found]:
                pending += unsearched
            else:
                self._within(pending.pop())

    def _in_text(self, text: str) -> References:
        """Whatever looks like a reference, even in a string, and those of the aliases used."""
        paths = [_NAME.findall(path[0]) for path in _PATH.finditer(text)]
        own = [SymbolRefAttr([unquote(n) if n[0] == '"' else n for n in path]) for path in paths]
        aliases = [self._aliases[name] for name in _ALIAS.findall(text) if name in self._aliases]
        return _as_textual(_joined([References(tuple(own)), *map(self._within, aliases)]))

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
            anywhere = [op for name in reference.path for op in self._by_name.get(name, ())]
            return Meaning(tuple(dict.fromkeys(t for op in anywhere for t in self._holders(op))))
        certain = len(level) == 1 and level[0].parent is start
        symbols, path = list(level), level[:1]
        for name in rest:
            level = [member for table in level for member in self._lookup(table, name)]
            symbols += level
            direct = self._members.get(path[-1], {}).get(name, []) if certain else []
            certain = len(direct) == 1
            path += direct
        return Meaning(tuple(symbols), tuple(path) if certain else ())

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

    def _holders(self, symbol: Op) -> list[Op]:
        """The symbol, and the tables that it would go with."""
        return list(self._outwards(symbol))


def _joined(parts: Iterable[References]) -> References:
    found = [part for part in parts if part is not _NO_REFERENCES]
    parsed = tuple([reference for part in found for reference in part.parsed])
    textual = tuple(dict.fromkeys([reference for part in found for reference in part.textual]))
    return References(parsed, textual) if parsed or textual else _NO_REFERENCES


def _as_textual(found: References) -> References:
    if not found.parsed:
        return found
    return References((), tuple(dict.fromkeys(found.parsed + found.textual)))
