"""The types and attributes that a table defines: from their text to their parameters, and back.

The IR holds such a type as a `DialectType` of its canonical text, which is what MLIR prints. So
equal ones are one object, and code that knows no table still sees them as it sees any other.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, NamedTuple, assert_never

from interp.ir.attributes import Attribute, DialectAttr, FloatAttr
from interp.ir.opinfo import EnumInfo, Test
from interp.ir.strings import quote
from interp.ir.types import F64, NONE, DialectType, FloatType, IntegerType, Type, fits
from interp.support.diagnostics import Source, shorten, suggestion
from interp.syntax.literals import LiteralParser
from interp.syntax.spacing import Spacing
from interp.tables import enums
from interp.tables.constraints import passes
from interp.tables.definition_format import (
    Choice,
    Listing,
    Literal,
    Piece,
    Variable,
    opener,
    parse_format,
    variables_in,
)

if TYPE_CHECKING:
    from interp.ir.table_json import DefinitionRecord, ParameterRecord
    from interp.tables.registry import Dialects

Item = int | float | str | Type | Attribute
Parameter = Item | tuple[Item, ...] | None
"""A parameter's value: a tuple for a list, a string for an enum's case, None if it is absent."""

_HEAD = re.compile(r"([#!][\w$]+)(?:\.|(<)\s*)([\w$.]+)")
_TYPE_HEAD = re.compile(r"![\w$]+\.[\w$.]+(?=<)")
_KEYWORD = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_CASE = re.compile(r"(?:[\w$.]|-(?!>))+")
_KEY = re.compile(r"[A-Za-z_][\w$.]*+\s*+=")
_CLOSERS = (">", "]", ")", "}", ",")


class ParameterInfo(NamedTuple):
    """One parameter of a definition. `interp.tables.table` describes the fields."""

    name: str
    kind: str
    is_list: bool
    is_optional: bool
    default: Parameter
    type: str
    enum: EnumInfo
    is_quoted: bool
    definition: str
    test: Test | None

    @staticmethod
    def of(record: ParameterRecord) -> ParameterInfo:
        is_list = record.get("list", False)
        return ParameterInfo(
            record["name"],
            record["kind"],
            is_list,
            record.get("optional", False),
            () if is_list else record.get("default"),
            record.get("type", ""),
            EnumInfo(**record.get("enum", {"cases": {}})),
            record.get("quoted", False),
            record.get("definition", ""),
            record.get("test"),
        )


def name_of(text: str) -> str | None:
    """`!fx.fixed`, from `!fx.fixed<16, 8>` or `!fx<fixed<16, 8>>`."""
    head = _HEAD.match(text)
    return head and f"{head[1]}.{head[3]}"


def short_form(text: str) -> str:
    """What follows the name in a canonical text. It stands alone where the name is known."""
    head = _HEAD.match(text)
    assert head is not None
    return text[head.end() : -1] if head[2] else text[head.end() :]


class Definition:
    """`name` is such as `!fx.fixed` or `#fx.raw`. Raises ValueError for a format that is unfit."""

    def __init__(self, name: str, record: DefinitionRecord) -> None:
        self.name = name
        infos = [ParameterInfo.of(entry) for entry in record.get("parameters", ())]
        self.parameters = {info.name: info for info in infos}
        self.pieces = parse_format(record["format"], [info.name for info in infos])

    def read(self, parser: LiteralParser, dialects: Dialects) -> dict[str, Parameter]:
        """The parameters, from the short form."""
        reading = _Reading(self, parser, dialects)
        parser.descend()
        reading.pieces(self.pieces)
        parser.depth -= 1
        return reading.values

    def read_whole(self, parser: LiteralParser, dialects: Dialects) -> dict[str, Parameter]:
        """The parameters, from a text that holds just the type or the attribute."""
        head = _HEAD.match(parser.text)
        assert head is not None
        parser.advance(head.end())
        values = self.read(parser, dialects)
        if head[2]:
            parser.expect(">")
        if not parser.at_end():
            raise parser.expected(f"the end of {self.name}")
        return values

    def parameters_of(self, text: str, dialects: Dialects) -> dict[str, Parameter]:
        return self.read_whole(LiteralParser(Source("", text), dialects), dialects)

    def spell(self, values: Mapping[str, Parameter]) -> str:
        writing = _Writing(self, values)
        writing.pieces(self.pieces)
        body = "".join(writing.text)
        if not body or (body[0] == "<" and body[-1] == ">"):
            return self.name + body
        return f"{self.name.replace('.', '<', 1)}{body}>"

    def build(
        self, values: Mapping[str, Parameter], dialects: Dialects
    ) -> DialectType | DialectAttr:
        text = self.spell(values)
        if text[0] == "!":
            return DialectType(text)
        return DialectAttr(dialects.canonical_attribute(text))


def defined_spelling(
    text: str, dialects: Dialects, aliases: dict[str, Attribute | Type], depth: int
) -> str:
    """See `Registry.defined_spelling`."""
    definition = dialects.definition(name_of(text) or "")
    if definition is None:
        return text
    parser = LiteralParser(Source("", text), dialects)
    parser.aliases, parser.depth = aliases, depth
    return definition.spell(definition.read_whole(parser, dialects))


def integer_type(info: ParameterInfo) -> IntegerType:
    return IntegerType(int(info.type[2:]), info.type[0])


def is_acceptable(info: ParameterInfo, item: Type | Attribute) -> bool:
    """A dialect's own type or attribute may have any interface, so only its name is tested."""
    if info.definition:
        return name_of(item.text) == info.definition
    return not info.test or isinstance(item, DialectType | DialectAttr) or passes(info.test, item)


class _Reading:
    def __init__(self, definition: Definition, parser: LiteralParser, dialects: Dialects) -> None:
        self.definition, self.parser, self.dialects = definition, parser, dialects
        self.infos = definition.parameters
        self.values = {name: info.default for name, info in self.infos.items()}

    def pieces(self, pieces: Sequence[Piece]) -> None:
        parser = self.parser
        for piece in pieces:
            if isinstance(piece, Literal):
                parser.expect_literal(piece.text)
            elif isinstance(piece, Variable):
                if self.at(piece) or not self.may_be_blank(self.infos[piece.name]):
                    self.variable(piece)
            elif isinstance(piece, Listing):
                (self.struct if piece.is_struct else self.in_order)(piece.variables)
            elif isinstance(piece, Choice):
                first = opener(piece.first)
                self.pieces(piece.first if first and self.at(first) else piece.second)
            else:
                assert_never(piece)

    def may_be_blank(self, info: ParameterInfo) -> bool:
        return info.is_optional and info.default in (None, ())

    def at(self, piece: Piece) -> bool:
        parser = self.parser
        if isinstance(piece, Literal):
            return parser.at_literal(piece.text)
        if isinstance(piece, Listing) and piece.is_struct:
            return parser.peek_word() in [variable.name for variable in piece.variables]
        first = next(variables_in(piece), None)
        return first is not None and self.at_item(self.infos[first.name])

    def at_item(self, info: ParameterInfo) -> bool:
        parser = self.parser
        if info.kind in ("integer", "float", "bool"):
            return parser.at_integer() or parser.peek_word() in ("true", "false")
        if info.kind in ("string", "enum"):
            word = _CASE.match(parser.text, parser.pos)
            return parser.at('"') or (word is not None and word[0] in info.enum.cases)
        if info.kind == "type" and not info.definition:
            return parser.at_type()
        return not (parser.at_end() or parser.at(_CLOSERS))

    def in_order(self, variables: Sequence[Variable]) -> None:
        for index, variable in enumerate(variables):
            may_end = all(self.infos[later.name].is_optional for later in variables[index:])
            if may_end and not (self.parser.at(",") if index else self.at(variable)):
                return
            if index:
                self.parser.expect(",")
            self.variable(variable)

    def struct(self, variables: Sequence[Variable]) -> None:
        parser, start = self.parser, self.parser.pos
        left = {variable.name: variable for variable in variables}
        more = bool(parser.peek_word())
        while more:
            start, key = parser.pos, parser.word("a parameter's name")
            if key not in left:
                problem = "a second" if key in self.infos else "no"
                message = f"{self.definition.name} has {problem} parameter '{shorten(key)}'"
                raise parser.error(message + suggestion(key, left), start)
            parser.expect("=")
            self.variable(left.pop(key))
            more = bool(left) and parser.accept(",")
        for name in left:
            if not self.infos[name].is_optional:
                raise parser.expected(f"the parameter '{name}' of {self.definition.name}")

    def variable(self, variable: Variable) -> None:
        info = self.infos[variable.name]
        items = [self.item(info)]
        while info.is_list and self.continues(","):
            items.append(self.item(info))
        self.values[info.name] = tuple(items) if info.is_list else items[0]

    def continues(self, separator: str) -> bool:
        """Take a separator, unless it leads to the next entry of a struct."""
        parser = self.parser
        before = parser.last, parser.pos
        if parser.accept(separator) and not _KEY.match(parser.text, parser.pos):
            return True
        parser.last, parser.pos = before
        return False

    def item(self, info: ParameterInfo) -> Item:
        parser, start = self.parser, self.parser.pos
        role = f"the parameter '{info.name}' of {self.definition.name}"
        if info.kind == "enum":
            return self.case(info.enum)
        if not self.at_item(info):
            raise parser.expected(f"{_NOUNS[info.kind]} for {role}")
        if info.kind == "string":
            return parser.string()
        if info.kind == "float":
            number = parser.attribute(F64)
            if not isinstance(number, FloatAttr):
                raise parser.error(f"expected a float for {role}", start)
            return FloatAttr.of(number.value, FloatType(info.type)).value
        if info.kind in ("integer", "bool"):
            return self.integer(info, role)
        item = self.nested(info)
        if not is_acceptable(info, item):
            raise parser.error(f"{role} cannot be {shorten(item.text)}", start)
        return item

    def integer(self, info: ParameterInfo, role: str) -> int:
        parser, start = self.parser, self.parser.pos
        number = parser.integer() if parser.at_integer() else int(parser.word() == "true")
        is_bool = info.kind == "bool"
        if not fits(number, IntegerType(1, "u") if is_bool else integer_type(info)):
            text = shorten(parser.text[start : parser.last])
            raise parser.error(f"{text} is out of range for {role}", start)
        return bool(number) if is_bool else number

    def case(self, enum: EnumInfo) -> str:
        parser, start = self.parser, self.parser.pos
        separator = (enum.separator or "").strip()
        words = [self.case_word(enum)]
        while separator and self.continues(separator):
            words.append(self.case_word(enum))
        if separator:
            words = [part.strip() for word in words for part in word.split(separator)]
        number = enums.number_of(enum, words)
        spelled = None if number is None else enums.spell(enum, number)
        if spelled is None:
            raise parser.error(enums.refusal(enum, words), start)
        return spelled

    def case_word(self, enum: EnumInfo) -> str:
        """MLIR prints a case such as `8k` bare, though it is no keyword."""
        parser = self.parser
        return parser.take(_CASE) or parser.word_or_string(f"one of {', '.join(enum.cases)}")

    def nested(self, info: ParameterInfo) -> Type | Attribute:
        parser = self.parser
        inner = self.dialects.definition(info.definition)
        is_short = bool(inner and inner.pieces) and not parser.at(("!", "#"))
        # Read in place, so that a deep type is not scanned again at each level.
        if info.kind == "type" and (head := _TYPE_HEAD.match(parser.text, parser.pos)):
            inner = self.dialects.definition(head[0])
            if is_short := inner is not None and bool(inner.pieces):
                parser.advance(head.end())
        if inner is not None and is_short:
            return inner.build(inner.read(parser, self.dialects), self.dialects)
        return parser.type() if info.kind == "type" else parser.attribute()


_NOUNS = {
    "integer": "an integer",
    "bool": "true or false",
    "float": "a float",
    "string": "a string",
    "type": "a type",
    "attribute": "an attribute",
}


class _Writing:
    """Spaces as MLIR does, which decides on them from the format, whatever is present."""

    def __init__(self, definition: Definition, values: Mapping[str, Parameter]) -> None:
        self.infos, self.values = definition.parameters, values
        self.text: list[str] = []
        self.spacing = Spacing()

    def is_there(self, variable: Variable) -> bool:
        info = self.infos[variable.name]
        return not info.is_optional or self.values[info.name] != info.default

    def pieces(self, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, Literal):
                self.literal(piece.text)
            elif isinstance(piece, Variable):
                self.listing([piece], is_struct=False)
            elif isinstance(piece, Listing):
                self.listing(piece.variables, piece.is_struct)
            elif isinstance(piece, Choice):
                self.choice(piece)
            else:
                assert_never(piece)

    def literal(self, text: str) -> None:
        was_punctuation = self.spacing.after_punctuation
        self.text.append(self.spacing.literal(text))
        if text == " ":  # unlike in an op's format, a space leaves this as it was
            self.spacing.after_punctuation = was_punctuation

    def choice(self, piece: Choice) -> None:
        outer, branches = self.text, []
        for pieces, spacing in ((piece.first, copy(self.spacing)), (piece.second, self.spacing)):
            self.text, self.spacing = [], spacing
            self.pieces(pieces)
            branches.append(self.text)
        is_there = any(map(self.is_there, variables_in(piece.anchor)))
        self.text = outer + branches[0 if is_there != piece.inverted else 1]

    def listing(self, variables: Sequence[Variable], is_struct: bool) -> None:
        entries = [
            (f"{variable.name} = " if is_struct else "") + self.variable(variable)
            for variable in variables
            if self.is_there(variable)
        ]
        space = self.spacing.before_phrase()
        if entries:
            self.text.append(space + ", ".join(entries))

    def variable(self, variable: Variable) -> str:
        info, value = self.infos[variable.name], self.values[variable.name]
        items = value if isinstance(value, tuple) else () if value is None else (value,)
        return ", ".join([_spell_item(info, item, variable.qualified) for item in items])


def _spell_item(info: ParameterInfo, item: Item, qualified: bool) -> str:
    if isinstance(item, Type | Attribute):
        has_type = isinstance(item, DialectAttr) and item.type is not NONE
        if info.definition and not (qualified or has_type) and name_of(item.text):
            return short_form(item.text) or item.text
        return item.text
    if isinstance(item, str):
        may_be_bare = info.enum.separator or _CASE.fullmatch(item)
        is_bare = _KEYWORD.fullmatch(item) or (may_be_bare and not info.is_quoted)
        return item if info.kind == "enum" and is_bare else quote(item)
    if info.kind == "float":
        format_ = FloatType(info.type).format
        return format_.spell(format_.encode(item))
    return str(item).lower()
