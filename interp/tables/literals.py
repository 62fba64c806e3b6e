"""One type or attribute from its text, read with the bundled dialects unless given others."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from interp.ir.attributes import Attribute
from interp.ir.core import Registry
from interp.ir.types import Type
from interp.support.diagnostics import Source
from interp.support.limits import headroom
from interp.syntax.literals import LiteralParser
from interp.tables.registry import Dialects

_T = TypeVar("_T")


def parse_attribute(text: str, dialects: Registry | None = None) -> Attribute:
    """The attribute that `text` spells."""
    return _parse_whole(text, dialects, LiteralParser.attribute)


def parse_type(text: str, dialects: Registry | None = None) -> Type:
    """The type that `text` spells."""
    return _parse_whole(text, dialects, LiteralParser.type)


def _parse_whole(text: str, dialects: Registry | None, read: Callable[[LiteralParser], _T]) -> _T:
    parser = LiteralParser(Source("<literal>", text), dialects or Dialects())
    with headroom:
        value = read(parser)
    if not parser.at_end():
        raise parser.expected("the end of the literal")
    return value
