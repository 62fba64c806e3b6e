"""Reductions that only cut text: comments, unused aliases, and the rules of a rule file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from interp.ir.core import Module
from interp.support.diagnostics import PdlError, Source
from interp.support.limits import headroom
from interp.syntax.scanner import ALIAS
from pdl.frontends import format_of
from pdl.loading.read import read_rules
from pdl.tools.reduce.reduction_tree import reduce_list
from pdl.tools.reduce.search import Candidate, Search

Extent = tuple[int, int]
Measure = Callable[[str], Candidate | None]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"|\[\{(?s:.*?)\}\]|(//[^\r\n]*+)')
_BLANK_LINES = re.compile(r"(?:[ \t]*+(?:\r?\n|\Z))*+")


def reduce_extents(search: Search, extents: Sequence[Extent], measure: Measure) -> None:
    """Cut all that can go of these stretches of the best text, which are in order."""
    text = search.best.text
    reduce_list(search, len(extents), lambda at: measure(cut(text, [extents[i] for i in at])))


def cut(text: str, extents: Iterable[Extent]) -> str:
    """A stretch that has its lines to itself takes them along, and the blank ones after them."""
    pieces, cursor = [], 0
    for start, end in extents:
        before = text[cursor:start].rstrip(" \t")
        blank = _BLANK_LINES.match(text, end)
        starts_line = before.endswith("\n") if before else text[cursor - 1 : cursor] in ("", "\n")
        pieces.append(before)
        cursor = blank.end() if blank and starts_line else end
    return "".join(pieces) + text[cursor:]


def comments(text: str) -> list[Extent]:
    return [found.span() for found in _STRING_OR_COMMENT.finditer(text) if found[1]]


def unused_sections(module: Module) -> list[Extent]:
    """The definitions of aliases that no op needs, and the resources if no op may."""
    text = module.source.text
    body = cut(text, module.sections)
    names = [ALIAS.match(text, start) for start, _ in module.sections]
    defined = {name[0]: at for name, at in zip(names, module.sections, strict=True) if name}
    pending = ALIAS.findall(body)
    has_resources = "_resource" in body
    while pending:
        if extent := defined.pop(pending.pop(), None):
            definition = text[extent[0] : extent[1]]
            pending += ALIAS.findall(definition)
            has_resources |= "_resource" in definition
    return [
        extent
        for name, extent in zip(names, module.sections, strict=True)
        if (name[0] in defined if name else not has_resources)
    ]


class _Declarations(NamedTuple):
    rules: list[Extent]
    others: list[Extent]  # helpers and includes


class RuleText:
    """A file of PDLL, or of `pdl.pattern` ops."""

    def __init__(self, source: Source, include_dirs: Sequence[str]) -> None:
        self._name = source.name
        self._include_dirs = include_dirs
        self._was_valid = self._is_valid(source)
        self.start = self._sized(source)

    def steps(self, search: Search) -> None:
        reduce_extents(search, self._best_declarations(search).rules, self._measure)
        reduce_extents(search, self._best_declarations(search).others, self._measure)
        reduce_extents(search, comments(search.best.text), self._measure)

    def _best_declarations(self, search: Search) -> _Declarations:
        return self._declarations(Source(self._name, search.best.text))

    def _measure(self, text: str) -> Candidate | None:
        """A file that was refused to begin with may be reduced for that very error."""
        source = Source(self._name, text)
        return None if self._was_valid and not self._is_valid(source) else self._sized(source)

    def _sized(self, source: Source) -> Candidate:
        size = len(self._declarations(source).rules), len(source.text)
        return Candidate(size, source.text, source.text)

    def _is_valid(self, source: Source) -> bool:
        try:
            read_rules([source], self._include_dirs)
        except PdlError:
            return False
        return True

    def _declarations(self, source: Source) -> _Declarations:
        with headroom:
            if format_of(source.name) != "pdll":
                return _Declarations(pattern_ops(source), [])
            from pdl.frontends.pdll import grammar, syntax

            rules: list[Extent] = []
            others: list[Extent] = []
            for declaration, mistake in grammar.parse(source):
                if mistake is not None:
                    break
                start, end = declaration.span.start, declaration.span.end
                if isinstance(declaration, syntax.Include):
                    start = source.text.rindex("#include", 0, start)
                group = rules if isinstance(declaration, syntax.Pattern) else others
                group.append((start, end))
            return _Declarations(rules, others)


def pattern_ops(source: Source) -> list[Extent]:
    """Where the rules stand, if this is a file of `pdl.pattern` ops."""
    if "pdl.pattern" not in source.text:
        return []
    from pdl.frontends.mlir import read_dialect
    from pdl.rules.model import RuleFile

    try:
        read = read_dialect(source)
    except PdlError:
        return []
    rules = read.rules if isinstance(read, RuleFile) else ()
    return [(rule.span.start, rule.span.end) for rule in rules]
