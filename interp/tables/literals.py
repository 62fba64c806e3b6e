"""One type or attribute from its text, read with the dialects in force unless given others."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar, cast

from interp.ir.attributes import Attribute
from interp.ir.core import Registry
from interp.ir.types import Type
from interp.support.diagnostics import Source
from interp.support.limits import headroom
from interp.syntax.literals import LiteralParser
from interp.tables.registry import Dialects

_T = TypeVar("_T")

IN_FORCE: ContextVar[Dialects | None] = ContextVar("dialects", default=None)
"""While a native runs: the dialects of its run, if they define types or attributes."""


def parse_attribute(text: str, dialects: Registry | None = None) -> Attribute:
    """The attribute that `text` spells."""
    return _parse_whole(text, dialects, LiteralParser.attribute)


def parse_type(text: str, dialects: Registry | None = None) -> Type:
    """The type that `text` spells."""
    return _parse_whole(text, dialects, LiteralParser.type)


def _parse_whole(text: str, dialects: Registry | None, read: Callable[[LiteralParser], _T]) -> _T:
    parser = LiteralParser(Source("<literal>", text), dialects or IN_FORCE.get() or Dialects())
    with headroom:
        value = read(parser)
    if not parser.at_end():
        raise parser.expected("the end of the literal")
    return value


def respelled(value: _T) -> _T:
    """What a native gives. A type or an attribute is spelled as the tables in force have it."""
    if IN_FORCE.get() is None or not isinstance(value, Type | Attribute):
        return value
    if getattr(value, "deferred", False) or not ("!" in value.text or "#" in value.text):
        return value
    return cast("_T", (parse_type if isinstance(value, Type) else parse_attribute)(value.text))
