"""One type or attribute from its text, read with the dialects in force unless given others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar, cast

from interp.ir.attributes import Attribute
from interp.ir.core import Registry
from interp.ir.types import RESPELL, Type
from interp.support.diagnostics import PdlError, Source
from interp.support.limits import headroom
from interp.syntax.literals import LiteralParser
from interp.tables.registry import Dialects

_T = TypeVar("_T")

IN_FORCE: ContextVar[Dialects | None] = ContextVar("dialects", default=None)
"""While a native runs: the dialects of its run, if they define types or attributes."""


@contextmanager
def running_user_code(dialects: Dialects) -> Iterator[None]:
    """Put the tables in force, so that what is built from text equals what is in the IR."""

    def respell(text: str) -> str:
        token = RESPELL.set(None)
        try:
            with headroom:
                return dialects.canonical_attribute(dialects.defined_spelling(text, {}, 0))
        except PdlError:
            return text  # it equals nothing in the IR, and is refused if it is to go there
        finally:
            RESPELL.reset(token)

    in_force = IN_FORCE.set(dialects if dialects.has_definitions else None)
    respelling = RESPELL.set(respell if dialects.has_definitions else None)
    try:
        yield
    finally:
        RESPELL.reset(respelling)
        IN_FORCE.reset(in_force)


def parse_attribute(text: str, dialects: Registry | None = None) -> Attribute:
    """The attribute that `text` spells."""
    return _parse_whole(text, dialects, LiteralParser.attribute)


def parse_type(text: str, dialects: Registry | None = None) -> Type:
    """The type that `text` spells."""
    return _parse_whole(text, dialects, LiteralParser.type)


def _parse_whole(text: str, dialects: Registry | None, read: Callable[[LiteralParser], _T]) -> _T:
    parser = LiteralParser(Source("<literal>", text), dialects or IN_FORCE.get() or Dialects())
    token = RESPELL.set(None)  # the parser does that itself
    try:
        with headroom:
            value = read(parser)
    finally:
        RESPELL.reset(token)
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
