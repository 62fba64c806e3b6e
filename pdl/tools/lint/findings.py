"""Findings, their codes, and the comments that silence them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

from attrs import frozen

from interp.support.diagnostics import Diagnostic, Place, Source, Span, note, shorten, suggestion
from pdl.tools.json_report import as_json
from pdl.tools.written import Written

CODES = (
    "duplicate", "shadowed", "overlap", "never-matches", "self-loop", "cycle", "unknown-op",
    "unknown-attribute", "unused-variable", "mlir-groups", "mlir-repeat", "mlir-literal",
    "mlir-structure",
    "mlir-any-order", "mlir-result-types", "mlir-built-twice", "compiler", "bad-comment",
    "missing-region", "dropped-attribute",
)  # fmt: skip

_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"|//(?:[/ \t]*+pdl-lint:([^\r\n]*+)|[^\r\n]*+)')
_LINE_END = re.compile(r"[\r\n]")
_ALLOW = re.compile(r"\s*allow(-file)?\(([^()]*)\)")


@frozen
class Finding:
    """One fault. `rules` names the rules involved, first the one at fault; `places` has theirs.

    It is `certain` unless the message says "may". `str()` gives the text of `pdl lint`.
    """

    code: str
    message: str
    place: Place | None
    rules: tuple[str, ...] = ()
    places: tuple[Place, ...] = ()
    certain: bool = True

    def to_json(self) -> dict[str, Any]:
        return as_json(self)

    def __str__(self) -> str:
        others = zip(self.rules[1:], self.places[1:], strict=True)
        notes = tuple([note(f"{shorten(name)} is here", place) for name, place in others])
        is_inside = bool(self.rules) and self.place != self.places[0]
        rule = self.rules[0] if is_inside else None
        return str(Diagnostic(self.message, self.place, rule, notes, f"warning[{self.code}]"))


class Findings:
    """Collects the findings that are not silenced."""

    def __init__(self, rules: Sequence[Written]) -> None:
        self._numbers = {rule: number for number, rule in enumerate(rules)}
        self._found: dict[Finding, int] = {}
        self._allowed: set[tuple[Written | Source, str]] = set()
        by_source: dict[Source, list[Written]] = {}
        for rule in rules:
            by_source.setdefault(rule.span.source, []).append(rule)
        for source, its_rules in by_source.items():
            self._read_comments(source, its_rules)

    def allows(self, code: str, rules: Iterable[Written]) -> bool:
        owners = [owner for rule in rules for owner in (rule, rule.span.source)]
        return any((owner, code) in self._allowed for owner in owners)

    def add(
        self,
        code: str,
        message: str,
        rules: Sequence[Written] = (),
        where: Span | Place | None = None,
        certain: bool = True,
    ) -> None:
        assert code in CODES
        if not self.allows(code, rules):
            where = where or (rules[0].span if rules else None)
            place = where.place if isinstance(where, Span) else where
            names, places = tuple(r.name for r in rules), tuple(r.span.place for r in rules)
            finding = Finding(code, message, place, names, places, certain)
            self._found[finding] = self._numbers[rules[0]] if rules else -1

    def in_order(self) -> list[Finding]:
        return sorted(self._found, key=self._found.__getitem__)

    def _read_comments(self, source: Source, rules: Sequence[Written]) -> None:
        """A comment is about the rule that it is in or follows on one line, or else the next."""
        if "pdl-lint:" not in source.text:
            return
        ends = [rule.span.end for rule in rules]
        for comment in _COMMENT.finditer(source.text):
            if comment[1] is None:
                continue
            place, allow = source.place(comment.start()), _ALLOW.match(comment[1])
            index = bisect_right(ends, comment.start())
            if index and not _LINE_END.search(source.text, ends[index - 1], comment.start()):
                index -= 1
            if allow is None:
                self.add("bad-comment", "expected allow(CODE) or allow-file(CODE)", (), place)
            elif not allow[1] and index == len(rules):
                self.add("bad-comment", "no rule follows this comment", (), place)
            else:
                for code in map(str.strip, allow[2].split(",")):
                    self._allowed.add((source if allow[1] else rules[index], code))
                    if code not in CODES:
                        message = f"there is no code '{shorten(code)}'{suggestion(code, CODES)}"
                        self.add("bad-comment", message, (), place)
