"""Reading the two dialects' text into IR, and taking the checked fields out of an op."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from interp.bytecode.program import TYPE, TYPES, VALUES
from interp.ir.attributes import DenseArrayAttr, TypeAttr
from interp.ir.core import Module, Op, Region, Value
from interp.ir.groups import operand_group
from interp.ir.opinfo import OPERAND_SEGMENTS, VARIADIC
from interp.ir.types import I32, FunctionType, Type
from interp.support.diagnostics import Source, counted, shorten
from interp.syntax.scanner import SPACE, SUFFIX_ID
from interp.tables.registry import Dialects
from interp.tables.table import Table
from interp.text.forms import Form, UnprintableError
from interp.text.parser import OpState, Parser, Use
from interp.text.reader import read_module
from pdl.frontends.mlir.codecs import RANGE_OF, STRING_ARRAY, TYPE_OF, FieldValue, kind_of
from pdl.frontends.mlir.ops import (
    DEFINITIONS,
    NEGATED,
    Definition,
    Syntax,
    allowed,
    arity,
    op_table,
    parse_syntax,
)

Fields = dict[str, FieldValue]
"""An op's operands, as a tuple under `%` and each group's name, and its decoded attributes."""

_NEXT_DEFINITION = re.compile(rf"%{SUFFIX_ID}{SPACE}[=:,]")
_NEWER_NAMES = {NEGATED: "is_negated"}


class InvalidOpError(Exception):
    """What is wrong with an op; whoever catches it knows the source and the rule."""

    def __init__(self, op: Op, message: str) -> None:
        self.op = op
        self.message = message


def read_ops(source: Source, tables: Sequence[Table] = ()) -> Module:
    forms = {name: Form(partial(_read, each), _decline) for name, each in DEFINITIONS.items()}
    return read_module(source, Dialects([op_table(), *tables]), forms, fast=False)


def unpack(op: Op) -> Fields:
    """The fields of a `pdl` or `pdl_interp` op, after checking their types."""
    definition = DEFINITIONS.get(op.name)
    if definition is None:
        raise InvalidOpError(op, f"there is no op '{shorten(op.name)}'")
    fields: Fields = {}
    for index, (group, kinds) in enumerate(definition.operands.items()):
        fields[f"%{group}"] = values = operand_group(op, index, None) or ()
        _check_kinds(op, values, kinds, "an operand")
    _check_kinds(op, op.results, definition.results or "", "a result")
    for key, codec in definition.attributes.items():
        found = op.attributes.get(_NEWER_NAMES.get(key, key)) or op.attributes.get(key)
        if found is None and key not in definition.optional:
            raise InvalidOpError(op, f"'{op.name}' needs the attribute '{key}'")
        fields[key] = None if found is None else codec.decode(found)
        if found is not None and fields[key] is None:
            raise InvalidOpError(op, f"'{key}' of '{op.name}' must be {codec.noun}")
    if "%attributes" in fields:
        names, given = len(fields[definition.names_key]), len(fields["%attributes"])
        if names != given:
            has = f"{counted(names, 'attribute name')} but {counted(given, 'attribute value')}"
            raise InvalidOpError(op, f"'{op.name}' has {has}")
    return fields


def kind(value: Value) -> str:
    """The kind of a value that `unpack` has checked."""
    found = kind_of(value.type)
    assert found is not None
    return found


def _check_kinds(op: Op, values: Sequence[Value], kinds: str, noun: str) -> None:
    for value in values:
        if kind_of(value.type) not in allowed(kinds):
            types = " or ".join(TYPE_OF[each].text for each in allowed(kinds))
            wanted = "a pdl type" if kinds.startswith("*") else types
            found = shorten(value.type.text)
            raise InvalidOpError(op, f"{noun} of '{op.name}' is {found}, but must be {wanted}")


def _decline(*_: object) -> str:
    """Rules are printed from the compiler's models, by `spell`."""
    raise UnprintableError


def _read(definition: Definition, parser: Parser, state: OpState) -> None:
    reader = _SyntaxReader(definition, parser, state)
    reader.words(parse_syntax(definition.syntax))
    groups = [reader.groups.get(group, []) for group in definition.operands]
    state.operands += [value for group in groups for value in group]
    if definition.has_segments:
        state.attributes[OPERAND_SEGMENTS] = DenseArrayAttr(map(len, groups), I32)
    if definition.results in TYPE_OF:
        state.result_types.append(TYPE_OF[definition.results])
    if definition.has_region and not state.regions:
        state.regions.append(Region(parser.last))


class _SyntaxReader:
    """Follows an op's syntax. The phrase `<name>` is read by the method `read_name`."""

    def __init__(self, definition: Definition, parser: Parser, state: OpState) -> None:
        self.definition = definition
        self.parser = parser
        self.state = state
        self.groups: dict[str, list[Value]] = {}

    def words(self, syntax: Syntax) -> None:
        for word in syntax:
            if isinstance(word, str):
                self.word(word)
            elif self.comes_next(str(word[0])):
                self.words(word)

    def comes_next(self, word: str) -> bool:
        parser = self.parser
        if word[0] == "$":
            return parser.at(self.definition.attributes[word[1:]].starts)
        if word[0] == "%":
            # A lone operand ends its op, so the name may be that of the next op's result.
            is_next_op = word[-1] != ":" and _NEXT_DEFINITION.match(parser.text, parser.pos)
            return parser.at_value() and not is_next_op
        if word[0].isalpha():
            return parser.peek_word() == word
        return parser.at("{" if word == "<region>" else word)

    def word(self, word: str) -> None:
        parser, state = self.parser, self.state
        if word[0] == "$":
            state.attributes[word[1:]] = self.definition.attributes[word[1:]].read(parser)
        elif word[0] == "%":
            self.operands(word.strip("%:"), typed=word[-1] == ":")
        elif word in ("{}", "attributes"):
            parser.attribute_dictionary(state, keyword=word == "attributes")
        elif word == "^":
            state.successors += parser.separated(parser.successor)
        elif word == "types":
            state.result_types += parser.separated(self.type)
        elif word[0] == "<" and word[-1] == ">":
            getattr(self, f"read_{word[1:-1]}")()
        elif word[0].isalpha():
            parser.expect_word(word)
        else:
            parser.expect(word)

    def type(self) -> Type:
        start, type_ = self.parser.pos, self.parser.type()
        found = kind_of(type_)
        if found is None:
            raise self.parser.error(f"expected a pdl type, found {shorten(type_.text)}", start)
        return TYPE_OF[found]

    def operands(self, group: str, typed: bool) -> None:
        parser, kinds = self.parser, self.definition.operands[group]
        uses = parser.uses() if arity(kinds) == VARIADIC else [parser.use()]
        types = [TYPE_OF[allowed(kinds)[0]]] * len(uses)
        if typed:
            parser.expect(":")
            types = parser.separated(self.type) if uses else []
        self.groups[group] = parser.resolve_all(uses, types)

    def read_region(self) -> None:
        self.state.regions.append(self.parser.region())

    def read_negated(self) -> None:
        """What follows `is_negated =`, which MLIR writes after version 22."""
        self.word(f"${NEGATED}")

    def read_named(self) -> None:
        """`{"name" = %value, ...}`."""
        parser = self.parser

        def entry() -> tuple[str, Use]:
            name = parser.string()
            parser.expect("=")
            return name, parser.use()

        entries = []
        if parser.accept("{"):
            entries = parser.separated(entry)
            parser.expect("}")
        self.state.attributes[self.definition.names_key] = STRING_ARRAY.encode(
            n for n, _ in entries
        )
        self.groups["attributes"] = [parser.resolve(u, TYPE_OF["attribute"]) for _, u in entries]

    def read_range(self) -> None:
        """The type of a range, which is spelled only if it has no items."""
        items = self.groups.get("items")
        if items:
            is_types = kind(items[0]) in (TYPE, TYPES)
            self.state.result_types.append(TYPE_OF[TYPES if is_types else VALUES])
        else:
            self.words((":", "types"))

    def read_group(self) -> None:
        """The type of `pdl.results`, which is spelled only after an index."""
        if "index" in self.state.attributes:
            self.words(("->", "types"))
        else:
            self.state.result_types.append(TYPE_OF[VALUES])

    def read_pair(self) -> None:
        """`%left, %right : type`."""
        parser = self.parser
        left = parser.use()
        parser.expect(",")
        right = parser.use()
        parser.expect(":")
        type_ = self.type()
        self.groups |= {
            "left": [parser.resolve(left, type_)],
            "right": [parser.resolve(right, type_)],
        }

    def read_derived(self) -> None:
        """`%subject : type`, where the type is the result's."""
        use = self.parser.use()
        self.parser.expect(":")
        start, type_ = self.parser.pos, self.type()
        self.state.result_types.append(type_)
        self.subject(use, self.definition.operand_for.get(kind_of(type_) or ""), start)

    def subject(self, use: Use, its_kind: str | None, start: int) -> None:
        if its_kind is None:
            raise self.parser.error(f"'{self.state.name}' cannot give this type", start)
        self.groups["subject"] = [self.parser.resolve(use, TYPE_OF[its_kind])]

    def read_cases(self) -> None:
        """`(^case, ...) -> ^default`."""
        cases = self.parser.delimited("()", self.parser.successor)
        self.words(("{}", "->"))
        self.state.successors += [self.parser.successor(), *cases]

    def read_loop(self) -> None:
        """`%item : type in %subject {...}`."""
        parser = self.parser
        item = parser.parameter()
        parser.expect_word("in")
        self.subject(parser.use(), RANGE_OF.get(kind_of(item.type) or ""), item.use.pos)
        self.state.regions.append(parser.region([item]))

    def read_function(self) -> None:
        """`(%argument: type, ...) {...}`."""
        parser = self.parser
        parameters = parser.delimited("()", partial(parser.parameter, attributes=True))
        type_ = FunctionType([parameter.type for parameter in parameters], [])
        self.state.attributes["function_type"] = TypeAttr(type_)
        self.word("attributes")
        self.state.regions.append(parser.region(parameters))
