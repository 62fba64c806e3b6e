"""Finding the symbol references in an op, also in text that we cannot parse."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from interp.ir.attributes import (
    ArrayAttr,
    Attribute,
    DialectAttr,
    DictAttr,
    LocationAttr,
    SymbolRefAttr,
    TypeAttr,
)
from interp.ir.core import Module, Op, Signature
from interp.ir.dense import DenseAttr
from interp.ir.strings import unquote
from interp.ir.types import TensorType, Type, element_type

_STRING = r'"(?:[^"\\\n]|\\[nt"\\]|\\[0-9a-fA-F]{2})*+"'
# Many runs need only the last of these, so they are left to `re` to compile.
_NAME = rf"@([\w$.]++|{_STRING})"
_PATH = rf"{_NAME}(?:\s*+::\s*+{_NAME})*+"
_ALIAS = r"[#!][\w$\-]++(?![.<])"
_LOCATION_METADATA = r"fused\s*+<"

_MOST_COPIED = 32


class References(NamedTuple):
    """Some references. Many ops may share one such group, as when an alias lists many symbols."""

    parsed: tuple[SymbolRefAttr, ...] = ()  # each occurrence
    textual: tuple[SymbolRefAttr, ...] = ()  # in types and dialects' text, which we never edit


Groups = tuple[References, ...]

_NO_REFERENCES = References()


def finder_of(module: Module) -> "ReferenceFinder":
    if module.reference_finder is None:
        module.reference_finder = ReferenceFinder(module)
    return module.reference_finder


class ReferenceFinder:
    """Remembers the references in each attribute and type. Use it inside `limits.headroom`."""

    def __init__(self, module: Module) -> None:
        self.scans_locations = bool(re.search(_LOCATION_METADATA, module.source.text))
        self._aliases = module.aliases
        # By identity, since comparing large constants decodes them. Each entry keeps its key alive.
        self._found: dict[int, tuple[object, Groups]] = {}
        self._without_any: set[Type] = set()  # types that are known to hold none
        self._textual: dict[int, tuple[References, References]] = {}

    def in_op(self, op: Op) -> Groups:
        """Those in the op's attributes, types and locations, and in its blocks' arguments."""
        found = self.within(op.signature)
        if not (op.regions or self.scans_locations):
            return found
        arguments = [a for r in op.regions for block in r.blocks for a in block.arguments]
        types = {argument.type: None for argument in arguments}
        if not self.scans_locations and self._without_any.issuperset(types):
            return found
        parts = [found, *map(self.within, types)]
        if self.scans_locations:
            locations = [*op.location, *[text for a in arguments for text in a.location]]
            parts += map(self._in_text, locations)
        return _joined(parts)

    def all_in_op(self, op: Op) -> References:
        return _merged(self.in_op(op))

    def within(self, subject: Signature | Attribute | Type) -> Groups:
        entry = self._found.get(id(subject))
        if entry is None:
            self._found[id(subject)] = subject, ()  # text may name its own alias
            entry = self._found[id(subject)] = subject, self._search(subject)
        return entry[1]

    def _search(self, subject: Signature | Attribute | Type) -> Groups:
        if isinstance(subject, Signature):
            held = [self.within(subject.properties), self.within(subject.discardable)]
            if not self._without_any.issuperset(subject.result_types):
                held += map(self.within, subject.result_types)
            return _joined(held) if any(held) else ()
        if isinstance(subject, Type):
            is_plain = isinstance(subject, TensorType) and subject.encoding is None
            text = element_type(subject).text if is_plain else subject.text
            if not _may_refer(text):
                self._without_any.add(subject)
            return self._in_text(text)
        if isinstance(subject, DenseAttr) and subject.type in self._without_any:
            return ()
        if isinstance(subject, SymbolRefAttr):
            return (References((subject,)),)
        if isinstance(subject, ArrayAttr | DictAttr):
            held = [*map(self.within, subject.values)]
            return _joined(held) if any(held) else ()
        parts: list[str | Attribute | Type] = [*subject.children(), *filter(None, [subject.type])]
        if isinstance(subject, DialectAttr):
            parts.append(subject.spelling)
        elif isinstance(subject, TypeAttr):
            parts.append(subject.value)
        elif isinstance(subject, LocationAttr):
            self._search_innermost_first(subject)
            parts += subject.parts
        found = [self._in_text(p) if isinstance(p, str) else self.within(p) for p in parts]
        return tuple(map(self._as_textual, _joined(found)))

    def _search_innermost_first(self, location: LocationAttr) -> None:
        """A chain of location aliases may be too long to recurse along."""
        pending = [location]
        while pending:
            inner = [part for part in pending[-1].parts if isinstance(part, LocationAttr)]
            if unsearched := [part for part in inner if id(part) not in self._found]:
                pending += unsearched
            else:
                self.within(pending.pop())

    def _in_text(self, text: str) -> Groups:
        """Whatever looks like a reference, even in a string, and those of the aliases used."""
        if not _may_refer(text):
            return ()
        spelled = re.finditer(_PATH, text, re.ASCII) if "@" in text else ()
        paths = [re.findall(_NAME, path[0], re.ASCII) for path in spelled]
        own = [SymbolRefAttr([unquote(n) if n[0] == '"' else n for n in path]) for path in paths]
        names = re.findall(_ALIAS, text, re.ASCII) if self._aliases else ()
        aliases = [self._aliases[name] for name in names if name in self._aliases]
        parts = [(References(tuple(own)),) if own else (), *map(self.within, aliases)]
        return tuple(map(self._as_textual, _joined(parts)))

    def _as_textual(self, group: References) -> References:
        if not group.parsed:
            return group
        if id(group) not in self._textual:
            textual = References((), tuple(dict.fromkeys(group.parsed + group.textual)))
            self._textual[id(group)] = group, textual
        return self._textual[id(group)][1]


def _may_refer(text: str) -> bool:
    return "@" in text or "#" in text or "!" in text


def _merged(groups: Iterable[References]) -> References:
    found = tuple(groups)
    if len(found) < 2:
        return found[0] if found else _NO_REFERENCES
    parsed = tuple([reference for group in found for reference in group.parsed])
    textual = dict.fromkeys([reference for group in found for reference in group.textual])
    return References(parsed, tuple(textual))


def _joined(parts: Iterable[Groups]) -> Groups:
    """Small groups become one. Large ones are shared rather than copied."""
    found = [group for part in parts for group in part]
    if len(found) < 2:
        return tuple(found)
    small = [group for group in found if not _is_large(group)]
    large = [group for group in found if _is_large(group)]
    textual = {id(group): group for group in large if not group.parsed}  # for these, once will do
    shared = *[group for group in large if group.parsed], *textual.values()
    return (_merged(small), *shared) if small else shared


def _is_large(group: References) -> bool:
    return len(group.parsed) + len(group.textual) > _MOST_COPIED
