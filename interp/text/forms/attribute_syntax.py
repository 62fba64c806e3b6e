"""How a custom form spells one of an op's own attributes: without what the table already says."""

from __future__ import annotations

import re

from interp.ir.attributes import (
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    StringAttr,
    TypeAttr,
    spell_scalar,
)
from interp.ir.core import WrittenSymbol
from interp.ir.opinfo import AttributeInfo, EnumInfo, OpInfo
from interp.ir.strings import bare_or_quoted, quote
from interp.ir.types import I1, NONE, DialectType, FloatType, IntegerType
from interp.support.diagnostics import PdlError
from interp.tables import enums
from interp.tables.properties import table_type
from interp.tables.registry import Dialects
from interp.text.forms import UnprintableError
from interp.text.parser import OpState, Parser, UnknownSyntaxError
from interp.text.printer import Printer

_KEYWORDS = (
    "true", "false", "unit", "dense", "sparse", "dense_resource", "affine_map", "affine_set", "loc",
)  # fmt: skip
_DIGITS = tuple("-0123456789")


def unknown_syntax(parser: Parser, what: str, pos: int | None = None) -> PdlError:
    """An error that sends the file to the user's MLIR."""
    problem = parser.error(f"cannot read the custom form of {what}", pos)
    return UnknownSyntaxError(*problem.diagnostics)


def put(parser: Parser, state: OpState, name: str, value: Attribute) -> None:
    """Set an attribute, which the op's dictionary may hold too only with the same value."""
    if state.attributes.setdefault(name, value) != value:
        raise parser.error(f"duplicate attribute '{name}'", state.start)


def at_attribute(parser: Parser, info: OpInfo, entry: AttributeInfo) -> bool:
    """Whether an optional attribute is next."""
    if entry.kind == "enum":
        enum = info.table.enums[entry.enum or ""]
        if enum.brackets:
            return parser.at(("<", "#"))
        is_in_full = parser.at("#") if enum.mnemonic else parser.at_string()
        return is_in_full or parser.peek_word() in enum.cases
    if entry.kind == "symbol_name":
        return parser.at("@")
    if entry.kind == "dense_array":
        return parser.at(("[", "#"))
    test = info.table.test_of(entry)
    head = test[1] if isinstance(test, list) and test[0] == "all" and test[1:] else test
    if head == "StringAttr":
        return parser.at_string()
    for kind, opener in (("ArrayAttr", "["), ("SymbolRefAttr", "@")):
        if head == kind:
            return parser.at(opener)
    if parser.at_string() or parser.at(("@", "#", "[", "{", *_DIGITS)):
        return not parser.at("->")
    return parser.peek_word() in _KEYWORDS or parser.at_type()


def read_attribute(parser: Parser, info: OpInfo, entry: AttributeInfo) -> Attribute:
    if entry.kind == "symbol_name":
        return StringAttr(parser.symbol_name())
    if entry.kind == "typed" and entry.type:
        return parser.attribute(table_type(entry.type))
    if parser.at("#"):
        return parser.attribute()
    if entry.kind == "enum":
        return read_enum(parser, info.table.enums[entry.enum or ""])
    if entry.kind == "dense_array":
        element = table_type(entry.type or "")
        assert isinstance(element, IntegerType | FloatType)
        return read_dense_array(parser, element)
    if entry.kind == "dialect":
        if isinstance(defined := read_short_form(parser, f"#{entry.mnemonic}"), DialectAttr):
            return defined
        if not (entry.mnemonic and parser.at("<")):
            raise unknown_syntax(parser, f"the attribute '{entry.name}' of '{info.name}'")
        return parser.dialect_attribute(f"#{entry.mnemonic}{parser.balanced()}")
    return parser.attribute()


def write_attribute(
    printer: Printer, info: OpInfo, entry: AttributeInfo, value: Attribute, in_full: bool = False
) -> str:
    """`in_full` keeps the name of a dialect's attribute."""
    if entry.kind == "symbol_name" and isinstance(value, StringAttr):
        return f"@{bare_or_quoted(value.value)}"
    if entry.kind == "typed" and entry.type and value.type is table_type(entry.type):
        return value.text.removesuffix(f" : {entry.type}")
    if entry.kind == "type" and isinstance(value, TypeAttr):
        return printer.type(value.value)
    if entry.kind == "dense_array" and isinstance(value, DenseArrayAttr) and not in_full:
        return write_dense_array(value)
    if entry.kind == "enum":
        enum = info.table.enums[entry.enum or ""]
        if not (in_full and enum.mnemonic):
            return write_enum(enum, value)
    is_bare = isinstance(value, DialectAttr) and value.type is NONE
    if is_bare and not in_full and (short := short_form(info, f"#{entry.mnemonic}", value.text)):
        return short
    return printer.attribute(value)


def read_short_form(parser: Parser, name: str) -> DialectType | DialectAttr | None:
    """A type or an attribute without its name; None if no table gives it such a form."""
    dialects = parser.dialects
    if isinstance(dialects, Dialects) and (known := dialects.definition(name)) and known.pieces:
        start = parser.pos
        value = known.build(known.read(parser, dialects), dialects)
        if (written := parser.text[start : parser.last]).startswith("<"):
            parser.dialect_symbols.setdefault(name + written, WrittenSymbol(start, value.spelling))
        return value
    return None


def short_form(info: OpInfo, name: str, text: str) -> str | None:
    """The text without `name`, if that can be read back."""
    if text.startswith(f"{name}<"):
        return text.removeprefix(name)
    opening = name.replace(".", "<", 1)
    is_defined = "format" in info.table.definitions.get(name, ())
    if is_defined and re.match(rf"{re.escape(opening)}[^\w$.]", text):
        return text[len(opening) : -1].strip()
    return None


def read_enum(parser: Parser, enum: EnumInfo) -> Attribute:
    if enum.brackets:
        parser.expect("<")
    attribute = read_enum_words(parser, enum)
    if enum.brackets:
        parser.expect(">")
    return attribute


def read_enum_words(parser: Parser, enum: EnumInfo) -> Attribute:
    start, separator = parser.pos, (enum.separator or "").strip()
    words = [parser.word_or_string("a keyword")]
    while separator and enum.mnemonic and parser.accept(separator):
        words.append(parser.word_or_string("a keyword"))
    if separator:
        words = [part.strip() for word in words for part in word.split(separator)]
    number = enums.number_of(enum, words)
    attribute = None if number is None else enums.to_attribute(enum, number)
    if attribute is None:
        raise parser.error(enums.refusal(enum, words), start)
    return attribute


def write_enum(enum: EnumInfo, value: Attribute) -> str:
    number = enums.from_attribute(enum, value)
    words = None if number is None else enums.spell(enum, number)
    if words is None:
        raise UnprintableError
    if enum.mnemonic is None and not re.fullmatch(r"[A-Za-z_][\w$.]*", words):
        return quote(words)
    return f"<{words}>" if enum.brackets else words


def read_dense_array(parser: Parser, element: IntegerType | FloatType) -> DenseArrayAttr:
    """`[1, 2]`."""

    def item() -> int:
        start = parser.pos
        if not (parser.at(_DIGITS) or (element is I1 and parser.at(("true", "false")))):
            raise parser.expected("a number")
        value = parser.attribute(element)
        number = getattr(value, "bits" if isinstance(element, FloatType) else "value", None)
        if not isinstance(number, int):
            raise parser.error("expected a number", start)
        return number

    return DenseArrayAttr(parser.delimited("[]", item), element)


def write_dense_array(array: DenseArrayAttr) -> str:
    return f"[{', '.join([spell_scalar(value, array.element) for value in array.values])}]"
