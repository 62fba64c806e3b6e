"""Reading one field of a structured attribute, for `match.pdll`."""

from collections.abc import Mapping
from functools import lru_cache

from interp.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    DictAttr,
    IntegerAttr,
    StringAttr,
)
from interp.ir.types import I64
from interp.natives.declare import constraint
from interp.natives.std.parameters import defined_fields
from interp.support.diagnostics import PdlError, Source
from interp.support.limits import headroom
from interp.syntax.literals import LiteralParser
from interp.tables.hooks import hooks_of
from interp.tables.literals import IN_FORCE
from interp.tables.registry import Dialects


@constraint(name="Field", reads="arguments")
def field(attribute: Attribute, name: StringAttr) -> Attribute | None:
    if isinstance(attribute, DictAttr):
        return attribute.get(name.value)
    if not isinstance(attribute, DialectAttr):
        return None
    defined = defined_fields(attribute) if IN_FORCE.get() else None
    return (_fields(attribute) if defined is None else defined).get(name.value)


@lru_cache(maxsize=1024)
def _fields(attribute: DialectAttr) -> Mapping[str, Attribute]:
    """As its dialect gives them, or else as written in `#dialect.name<key = value, ...>`."""
    head, _, _ = attribute.spelling.partition("<")
    known = hooks_of(head.removeprefix("#")).attribute_fields(attribute)
    if known is not None:
        return known
    parser = LiteralParser(Source("<attribute>", attribute.spelling[len(head) :]), Dialects())
    try:
        with headroom:
            entries = parser.delimited("<>", lambda: _read_entry(parser))
    except PdlError:
        return {}
    return dict(entries)


def _read_entry(parser: LiteralParser) -> tuple[str, Attribute]:
    key = parser.word()
    parser.expect("=")
    start = parser.pos
    try:
        value = parser.attribute()
    except PdlError:
        parser.pos = start
        return key, StringAttr(parser.word())  # such as the case of an enum
    if isinstance(value, ArrayAttr):
        items = [
            one.value for one in value.values if isinstance(one, IntegerAttr) and one.type is I64
        ]
        if len(items) == len(value.values):
            return key, DenseArrayAttr(items)
    return key, value
