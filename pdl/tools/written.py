"""Rules as their author sees them, and the wording that `explain` and `lint` share."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Any

from attrs import fields, frozen, has

from interp.ir.attributes import Attribute
from interp.ir.dense import DenseAttr
from interp.ir.types import Type, spell_types
from interp.support.diagnostics import Diagnostic, Place, Span, shorten
from pdl.rules.model import Node, Rule

_CLOSE = 0.65
_STRING_OR_DIALECT = re.compile(r'"(?:[^"\\]|\\.)*+"|([#!]\w)')
_MOST_ELEMENTS = 64  # of a constant that is spelled out; a model's weights would take seconds


@frozen(eq=False)
class Written:
    """One rule of a file. `AnyOrder` gives it several variants; the first is the written order."""

    variants: tuple[Rule, ...]

    @property
    def name(self) -> str:
        return self.variants[0].title

    @property
    def span(self) -> Span:
        return self.variants[0].span


def as_written(rules: Iterable[Rule]) -> list[Written]:
    groups: list[list[Rule]] = []
    for rule in rules:
        if rule.variant:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    return [Written(tuple(group)) for group in groups]


def why_first(benefits: tuple[int, int], sizes: tuple[int, int]) -> str:
    """Why one rule goes before another. Each pair holds the winner's number first."""
    if benefits[0] != benefits[1]:
        return f"has the higher benefit ({benefits[0]} against {benefits[1]})"
    if sizes[0] != sizes[1]:
        return f"has the same benefit and matches more ops ({sizes[0]} against {sizes[1]})"
    return "has the same benefit and size, and comes first"


def source_text(node: Node) -> str:
    return shorten(" ".join(node.span.text[:400].split()), 60)


def spell(constant: Attribute | Type | tuple[Type, ...]) -> str:
    if isinstance(constant, tuple):
        return shorten(f"({spell_types(constant)})")
    if isinstance(constant, DenseAttr):
        is_large = (constant.type.count or 0) > _MOST_ELEMENTS
        if is_large and (constant.deferred or not constant.is_splat):
            return shorten(f"dense<...> : {constant.type}")
    elif isinstance(constant, Attribute) and constant.deferred:
        return "a large constant"
    return shorten(str(constant))


def is_of_a_dialect(constant: Attribute | Type) -> bool:
    """Whether it is, or holds, an attribute or a type that is not built in."""
    return any(_STRING_OR_DIALECT.findall(str(constant)))


def listing(words: Iterable[str], most: int = 6) -> str:
    every = list(words)
    return ", ".join(every[:most]) + f" and {len(every) - most} more" * (len(every) > most)


def closest(word: str, known: Iterable[str]) -> str | None:
    """The name that `word` may be a slip for. A shared dialect prefix does not make names close."""
    scores = {name: _likeness(word[:200], name[:200]) for name in sorted(known) if name != word}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= _CLOSE else None


def _likeness(first: str, second: str) -> float:
    (dialect, _, name), (other_dialect, _, other) = first.rpartition("."), second.rpartition(".")
    if name == other:
        return 0.9
    if dialect != other_dialect:
        return 0.0
    short, long = sorted((name.lower(), other.lower()), key=len)
    is_abbreviation = len(short) > 2 and long.startswith(short)
    return max(SequenceMatcher(None, short, long).ratio(), _CLOSE * is_abbreviation)


def as_json(value: Any) -> Any:
    """A report as plain data."""
    if isinstance(value, Place):
        file, line, column, source, _ = value
        return {"file": file, "line": line, "column": column, "source": source}
    if isinstance(value, Diagnostic):
        return {key: as_json(item) for key, item in value._asdict().items()}
    if has(type(value)):
        return {field.name: as_json(getattr(value, field.name)) for field in fields(type(value))}
    return [as_json(item) for item in value] if isinstance(value, tuple) else value
