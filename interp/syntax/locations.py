"""Reading `loc(...)`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from interp.ir.attributes import DialectAttr, LocationAttr
from interp.ir.strings import quote

if TYPE_CHECKING:
    from interp.syntax.literals import LiteralParser


def read_location(parser: LiteralParser) -> LocationAttr:
    parser.expect_word("loc")
    return _in_parentheses(parser)


def _in_parentheses(parser: LiteralParser) -> LocationAttr:
    parser.expect("(")
    location = read_location_body(parser)
    parser.expect(")")
    return location


def read_location_body(parser: LiteralParser) -> LocationAttr:
    """What stands inside `loc(...)`."""
    if parser.at("#"):
        start, attribute = parser.pos, parser.attribute()
        if isinstance(attribute, DialectAttr):
            return LocationAttr([attribute.text])
        if not isinstance(attribute, LocationAttr):
            raise parser.error("expected a location", start)
        return attribute
    parser.descend()
    location = LocationAttr(_parts(parser))
    parser.depth -= 1
    return location


def _parts(parser: LiteralParser) -> list[str | LocationAttr]:
    if parser.accept_word("unknown"):
        return ["unknown"]
    if parser.accept_word("callsite"):
        parser.expect("(")
        callee = read_location_body(parser)
        parser.expect_word("at")
        caller = read_location_body(parser)
        parser.expect(")")
        return ["callsite(", callee, " at ", caller, ")"]
    if parser.accept_word("fused"):
        metadata = parser.delimited("<>", parser.attribute) if parser.at("<") else []
        head = "fused" + "".join([f"<{attribute}>" for attribute in metadata])
        inner = parser.delimited("[]", lambda: read_location_body(parser))
        return [f"{head}[", *[part for one in inner for part in (", ", one)][1:], "]"]
    if not parser.at('"'):
        raise parser.expected("a location")
    name = quote(parser.string())
    if parser.at("("):
        return [name, "(", _in_parentheses(parser), ")"]
    if parser.accept(":"):
        name += f":{parser.unsigned()}"
        name += f":{parser.unsigned()}" if parser.accept(":") else ":0"
        if parser.accept_word("to"):
            name += " to " + ("" if parser.at(":") else str(parser.unsigned()))
            parser.expect(":")
            name += f":{parser.unsigned()}"
    return [name]
