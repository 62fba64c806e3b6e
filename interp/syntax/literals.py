"""Reading types and attributes, each of which can hold the other."""

from __future__ import annotations

import re

from interp.ir.attributes import (
    FALSE,
    TRUE,
    UNIT,
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    DictAttr,
    DistinctAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TextAttr,
    TypeAttr,
)
from interp.ir.core import Registry, WrittenSymbol
from interp.ir.floats import FORMATS
from interp.ir.strings import bare_or_quoted
from interp.ir.types import (
    DYNAMIC,
    F64,
    I1,
    I64,
    INDEX,
    NONE,
    ComplexType,
    DialectType,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    TensorType,
    TupleType,
    Type,
    VectorType,
    fits,
)
from interp.support.diagnostics import PdlError, Source, shorten, suggestion
from interp.syntax.scanner import ALIAS, COMMENT, SPACE, STRING, Scanner

NUMBER = r"0x[0-9a-fA-F]++|[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?"
_NUMBER = re.compile(NUMBER)
_INTEGER_TYPE = re.compile(r"([su]?)i([0-9]{1,9})")
_DIMENSION = re.compile(rf"(?:([0-9]++|\?)|\[ *+([0-9]++) *+\]){SPACE}x")
_TYPE_WORDS = ("index", "none", "complex", "tuple", "tensor", "memref", "vector")
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_COMMON_BELOW = 1024  # a larger integer seldom comes again
MAX_WIDTH = (1 << 24) - 1

# Phrases that are worth remembering by their text; see `Scanner.remembered`.
PLAIN = r"(?:(?:tensor|vector|memref)<[\w?*]++>|(?:[su]?i|b?f)[0-9]++\b|index\b)"
_PLAIN_TYPE = re.compile(PLAIN + r"(?![$.])")
_PLAIN_FUNCTION = re.compile(rf"\([^()\n]{{0,400}}+\) -> (?:{PLAIN}|\([^()\n]{{0,400}}+\))")
_PLAIN_DICTIONARY = re.compile(r"\{[^{}\n]{0,400}+\}")
_PLAIN_ENTRY = re.compile(
    r"(([A-Za-z_][\w$.]*+) = (?:([0-9]{1,18}+) : (\w++)"
    r'|"([ !#-\[\]-~]{1,200}+)"'
    r'|(?:[\w .:#@+\-]++|<[^<>\n]{0,200}+>|"[^"\n]{0,200}+")++))(?:, (?=\w)|(?=}))',
    re.ASCII,
)


def scalar_value(literal: str, type_: IntegerType | IndexType | FloatType) -> int:
    """The integer, or the float's bits, that a literal means in a type; else `ValueError`."""
    negative, digits = literal.startswith("-"), literal.lstrip("-")
    if digits in ("true", "false"):
        if isinstance(type_, FloatType) or type_.width != 1 or negative:
            raise ValueError(f"'{literal}' is not a value of {type_}")
        return type_.wrap(digits == "true")
    is_hex = digits.startswith("0x")
    if isinstance(type_, FloatType):
        if "." in digits:
            return type_.format.encode(float(literal))
        if not is_hex:
            raise ValueError(f"a value of {type_} needs a decimal point: {shorten(literal)}.0")
        if negative or int(digits, 16) >> type_.width:
            raise ValueError(f"{shorten(literal)} is not a bit pattern of {type_}")
        return int(digits, 16)
    if "." in digits:
        raise ValueError(f"{shorten(literal)} is not a value of the integer type {type_}")
    if len(digits) > 4000 and not is_hex:
        raise ValueError(f"{shorten(literal, 20)} is too long; write it in hex")
    number = int(literal, 16 if is_hex else 10)
    if not fits(number, type_):
        raise ValueError(f"{shorten(literal)} is out of range for {type_}")
    return type_.wrap(number)


class LiteralParser(Scanner):
    def __init__(self, source: Source, dialects: Registry) -> None:
        super().__init__(source)
        self.dialects = dialects
        self.aliases: dict[str, Attribute | Type] = {}
        self._types: dict[str, Type] = {}
        self.dialect_symbols: dict[str, WrittenSymbol] = {}
        self._function_types: dict[str, FunctionType] = {}
        self._dictionaries: dict[str, DictAttr] = {}
        self._entries: dict[str, tuple[str, Attribute]] = {}

    # Types

    def at_type(self) -> bool:
        word = self.peek_word()
        known = word in _TYPE_WORDS or word in FORMATS or _INTEGER_TYPE.fullmatch(word)
        return bool(known) or self.at(("(", "!"))

    def type(self) -> Type:
        return self.remembered(_PLAIN_TYPE, self._types, self._type)

    def types(self) -> list[Type]:
        """One or more types, with commas between."""
        return self.separated(self.type)

    def result_types(self) -> list[Type]:
        """What follows an arrow: one type, or any number in parentheses."""
        return self.delimited("()", self.type) if self.at("(") else [self.type()]

    def function_type(self) -> FunctionType:
        return self.remembered(_PLAIN_FUNCTION, self._function_types, self._function_type)

    def _function_type(self) -> FunctionType:
        if self.at("!"):
            start, aliased = self.pos, self.type()
            if not isinstance(aliased, FunctionType):
                raise self.error("expected a function type", start)
            return aliased
        inputs = self.delimited("()", self.type)
        self.expect("->")
        return FunctionType(inputs, self.result_types())

    def _type(self) -> Type:
        if self.at("!"):
            return self._dialect_type()
        if not self.at_type():
            raise self.expected("a type")
        self.descend()
        type_ = self.function_type() if self.at("(") else self._builtin_type()
        self.depth -= 1
        return type_

    def _builtin_type(self) -> Type:
        start, word = self.pos, self.word()
        if word in FORMATS:
            return FloatType(word)
        if integer := _INTEGER_TYPE.fullmatch(word):
            if int(integer[2]) > MAX_WIDTH:
                raise self.error(f"an integer type has at most {MAX_WIDTH} bits", start)
            return IntegerType(int(integer[2]), integer[1])
        if word in ("index", "none"):
            return INDEX if word == "index" else NONE
        if word == "tuple":
            return TupleType(self.delimited("<>", self.type))
        self.expect("<")
        type_ = self._complex_type() if word == "complex" else self._shaped_type(word)
        self.expect(">")
        return type_

    def _complex_type(self) -> Type:
        start, element = self.pos, self.type()
        if not isinstance(element, IntegerType | FloatType):
            raise self.error("a complex type holds integers or floats", start)
        return ComplexType(element)

    def _shaped_type(self, keyword: str) -> Type:
        start = self.pos
        unranked = keyword != "vector" and self.accept("*")
        if unranked:
            self.expect("x")
        shape: list[int] = []
        scalable = []
        while not unranked and (dimension := _DIMENSION.match(self.text, self.pos)):
            size = dimension[1] or dimension[2]
            if size != "?" and (len(size) > 19 or int(size) >> 63):
                raise self.error("this dimension is too large")
            if dimension[2]:
                scalable.append(len(shape))
            shape.append(DYNAMIC if size == "?" else int(size))
            self.advance(dimension.end())
        element = self.type()
        if keyword == "vector":
            if min(shape, default=1) < 1:
                raise self.error("a vector's dimensions must be constant and positive", start)
            return VectorType(shape, element, scalable)
        if scalable:
            raise self.error("only a vector has scalable dimensions", start)
        if keyword == "tensor":
            encoding = self.attribute() if not unranked and self.accept(",") else None
            return TensorType(None if unranked else shape, element, encoding)
        return MemRefType(None if unranked else shape, element, *self._layout_and_space(len(shape)))

    def _layout_and_space(self, rank: int) -> tuple[Attribute | None, Attribute | None]:
        layout: Attribute | None = None
        space: Attribute | None = None
        while self.accept(","):
            start, extra = self.pos, self.attribute()
            if space is not None:
                if not isinstance(space, DialectAttr) or layout is not None:
                    raise self.error("a memref's memory space must come last", start)
                layout, space = space, None  # so that was a dialect's layout
            if isinstance(extra, TextAttr) and extra.type is None:
                layout = extra
            else:
                space = extra
        if isinstance(layout, TextAttr) and layout.keyword == "affine_map":
            dimensions = ", ".join([f"d{index}" for index in range(rank)])
            if re.sub(r"\[.*\]", "", layout.body) == f"({dimensions}) -> ({dimensions})":
                layout = None
        return layout, None if isinstance(space, IntegerAttr) and space.value == 0 else space

    def _dialect_type(self) -> Type:
        symbol = self._alias_or_dialect_symbol()
        assert not isinstance(symbol, Attribute)
        return self.dialect_type(symbol) if isinstance(symbol, str) else symbol

    def dialect_type(self, text: str) -> DialectType:
        """The type whose text was just taken."""
        return DialectType(self._defined_spelling(text, self.last))

    def _defined_spelling(self, text: str, end: int) -> str:
        """The canonical text of a type or attribute that ends at `end`, if a table defines it."""
        if text not in self.dialect_symbols:
            spelled, start = text, max(0, end - len(text))
            if start and self.text[start - 1] == text[0]:
                start -= 1  # it was written in the longer form, as `#toy<kind<1>>`
            try:
                if self.dialects.has_definitions:
                    spelled = self.dialects.defined_spelling(text, self.aliases, self.depth)
            except PdlError as problem:
                message, place = problem.diagnostics[0][:2]
                offset = Source("", text).offset(place.line, place.column) if place else 0
                raise self.error(message, max(0, end - len(text) + offset)) from None
            self.dialect_symbols[text] = WrittenSymbol(start, spelled)
        return self.dialect_symbols[text].canonical

    # Aliases, and the types and attributes of dialects

    def _alias_or_dialect_symbol(self) -> Attribute | Type | str:
        start, name = self.pos, self.take(ALIAS)
        if name is None:
            raise self.expected("a name")
        if self.last == self.pos and self.at("<"):
            body = self.balanced()
            # `#toy<kind<1>>` and `#toy.kind<1>` are one attribute.
            if "." not in name and re.fullmatch(r"(?s)[A-Za-z][A-Za-z0-9_.]*(<.*>)?", body[1:-1]):
                return f"{name}.{body[1:-1]}"
            return name + body
        if "." in name:
            return name
        if name not in self.aliases:
            raise self.error(f"undefined alias '{name}'{suggestion(name, self.aliases)}", start)
        return self.aliases[name]

    def balanced(self) -> str:
        """Take a bracket, and the text up to and with the one that closes it."""
        start = self.pos
        closers: list[str] = []
        for token in re.compile(rf"{STRING}|->|[<>()\[\]{{}}]").finditer(self.text, start):
            if token[0] in _CLOSERS:
                closers.append(_CLOSERS[token[0]])
            elif len(token[0]) == 1:
                if not closers or token[0] != closers.pop():
                    raise self.error(f"unbalanced '{token[0]}'", token.start())
                if not closers:
                    self.advance(token.end())
                    return self.text[start : token.end()].replace("\r\n", "\n")
        raise self.error("this bracket is never closed", start)

    def dialect_attribute(self, text: str, type_: Type = NONE, end: int = 0) -> DialectAttr:
        """The attribute whose text was just taken, or ends at `end`. One of a known dialect gets
        its canonical spelling.
        """
        text = self._defined_spelling(text, end or self.last)
        if self.dialects.names(re.split(r"[.<]", text, maxsplit=1)[0][1:]):
            if "//" in text:  # only a dialect's own parser takes this for a comment
                text = re.sub(rf"({STRING})|{COMMENT}", r"\1", text)
            text = self.dialects.canonical_attribute(text)
        return DialectAttr(text, type_)

    # Attributes

    def attribute(self, type_: Type | None = None) -> Attribute:
        """An attribute of any kind. If the context gives its type, the text does not."""
        first = self.text[self.pos : self.pos + 1]
        if first and first in "-0123456789":
            return self._number(type_)
        if first == '"':
            return StringAttr(self.string(), self._type_suffix(type_) or NONE)
        if first == "@":
            return self.symbol_reference()
        if first == "{":
            return self.dictionary()
        if first == "#":
            symbol = self._alias_or_dialect_symbol()
            assert not isinstance(symbol, Type)
            if isinstance(symbol, str):
                end = self.last
                return self.dialect_attribute(symbol, self._type_suffix(type_) or NONE, end)
            return symbol
        self.descend()
        if first == "[":
            attribute: Attribute = ArrayAttr(self.delimited("[]", self.attribute))
        else:
            attribute = TypeAttr(self.type()) if self.at_type() else self._keyword_attribute(type_)
        self.depth -= 1
        return attribute

    def _type_suffix(self, given: Type | None) -> Type | None:
        return given or (self.type() if self.accept(":") else None)

    def _number_literal(self) -> str:
        sign = "-" * self.accept("-")
        digits = self.take(_NUMBER)
        if digits is None:
            raise self.expected("a number")
        return sign + digits

    def _scalar(self, literal: str, type_: IntegerType | IndexType | FloatType, start: int) -> int:
        try:
            return scalar_value(literal, type_)
        except ValueError as problem:
            raise self.error(str(problem), start) from None

    def _number(self, given: Type | None) -> Attribute:
        start, literal = self.pos, self._number_literal()
        type_ = self._type_suffix(given) or (F64 if "." in literal else I64)
        if isinstance(type_, FloatType):
            return FloatAttr(self._scalar(literal, type_, start), type_)
        if isinstance(type_, IntegerType | IndexType):
            return IntegerAttr(self._scalar(literal, type_, start), type_)
        raise self.error(f"a number cannot have the type {shorten(type_.text)}", start)

    def symbol_reference(self) -> SymbolRefAttr:
        path = [self.symbol_name()]
        while self.accept("::"):
            path.append(self.symbol_name())
        return SymbolRefAttr(path)

    def dictionary(self) -> DictAttr:
        return self.remembered(_PLAIN_DICTIONARY, self._dictionaries, self._dictionary)

    def _dictionary(self) -> DictAttr:
        entries: dict[str, Attribute] = {}
        self.descend()
        self.expect("{")
        more = not self.at("}")
        while more:
            start = self.pos
            # The usual entry is known by its text, and one match takes it with what follows it.
            plain = _PLAIN_ENTRY.match(self.text, start)
            entry = (self._entries.get(plain[1]) or self._simple_entry(plain)) if plain else None
            if plain and entry:
                self.pos, more = plain.end(), plain.end() > plain.end(1)
            else:
                entry = self._entry()
                if plain and self.last == plain.end(1):
                    self._entries[plain[1]] = entry
                more = self.accept(",")
            if entry[0] in entries:
                raise self.error(f"duplicate attribute '{shorten(entry[0])}'", start)
            entries[entry[0]] = entry[1]
        if not self.accept("}"):
            raise self.expected("',' or '}'")
        self.depth -= 1
        return DictAttr(entries)

    def _simple_entry(self, plain: re.Match[str]) -> tuple[str, Attribute] | None:
        """A small integer or a string without escapes: these most often differ from op to op."""
        if plain[5]:
            return plain[2], StringAttr(plain[5])
        type_ = self._types.get(plain[4]) if plain[3] else None
        if isinstance(type_, IntegerType) and (number := int(plain[3])).bit_length() < type_.width:
            entry = plain[2], IntegerAttr(number, type_)
            if number < _COMMON_BELOW:
                self._entries[plain[1]] = entry
            return entry
        return None

    def _entry(self) -> tuple[str, Attribute]:
        start, key = self.pos, self.word_or_string("an attribute's name")
        if not key:
            raise self.error("an attribute's name cannot be empty", start)
        return key, self.attribute() if self.accept("=") else UNIT

    def _keyword_attribute(self, type_: Type | None) -> Attribute:
        word = self.peek_word()
        constant = {"true": TRUE, "false": FALSE, "unit": UNIT}.get(word)
        if constant is not None:
            self.accept(word)
            return constant
        if word in ("dense", "sparse"):
            from interp.syntax.elements import read_elements

            return read_elements(self, type_)
        if word in ("affine_map", "affine_set"):
            from interp.syntax.affine import read_affine

            return read_affine(self)
        if word == "loc":
            from interp.syntax.locations import read_location

            return read_location(self)
        if self.accept_word("array"):
            return self._dense_array()
        if self.accept_word("strided"):
            return self._strided_layout()
        if self.accept_word("distinct"):
            return self._distinct()
        if self.accept_word("dense_resource"):
            self.expect("<")
            name = bare_or_quoted(self.word_or_string("a resource's name"))
            self.expect(">")
            return TextAttr("dense_resource", name, self.required_type(type_))
        raise self.expected("an attribute")

    def required_type(self, given: Type | None) -> Type:
        type_ = self._type_suffix(given)
        if type_ is None:
            raise self.expected("':' and a type")
        return type_

    def _dense_array(self) -> Attribute:
        self.expect("<")
        start, element = self.pos, self.type()
        if not isinstance(element, IntegerType | FloatType) or (
            element.width % 8 and element is not I1
        ):
            raise self.error("an array holds i1, or integers or floats of whole bytes", start)

        def item() -> int:
            start = self.pos
            literal = self.word() if self.at(("true", "false")) else self._number_literal()
            return self._scalar(literal, element, start)

        values = self.separated(item) if self.accept(":") else []
        self.expect(">")
        return DenseArrayAttr(values, element)

    def _strided_layout(self) -> Attribute:
        def size() -> str:
            start = self.pos
            return (
                "?" if self.accept("?") else str(self._scalar(self._number_literal(), I64, start))
            )

        self.expect("<")
        body = f"[{', '.join(self.delimited('[]', size))}]"
        if self.accept(","):
            self.expect_word("offset")
            self.expect(":")
            body += "" if (offset := size()) == "0" else f", offset: {offset}"
        self.expect(">")
        return TextAttr("strided", body)

    def _distinct(self) -> Attribute:
        self.expect("[")
        number = self.unsigned()
        self.expect("]")
        self.expect("<")
        value = UNIT if self.at(">") else self.attribute()
        self.expect(">")
        return DistinctAttr(number, value)
