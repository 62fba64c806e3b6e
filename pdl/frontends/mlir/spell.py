"""Writing one op of the two dialects, in custom or generic form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from interp.ir.attributes import DenseArrayAttr, DictAttr
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.strings import bare_or_quoted, quote
from interp.ir.types import I32
from pdl.frontends.mlir.codecs import TYPE_OF, FieldValue
from pdl.frontends.mlir.ops import DEFINITIONS, NEGATED, Syntax, parse_syntax

_REGION = "{"  # stands for the region among an op's words


class Label(str):
    """The line that starts a block. It stays level with the op that holds the block."""


class Name(NamedTuple):
    """A value in the text."""

    text: str
    kind: str


class Statement(NamedTuple):
    """An op to write. `fields` are as `unpack` gives them, with names for values.

    `body` has the lines of its region, and `arguments` those of the region's entry block.
    """

    name: str
    fields: Mapping[str, FieldValue]
    results: Sequence[Name] = ()
    successors: Sequence[str] = ()
    body: Sequence[str] | None = None
    arguments: Sequence[Name] = ()


def spell(statement: Statement, generic: bool) -> list[str]:
    """The op's lines."""
    if generic:
        words = _generic(statement)
    else:
        syntax = parse_syntax(DEFINITIONS[statement.name].syntax)
        words = [statement.name, *_SyntaxWriter(statement).words(syntax)]
    if statement.results:
        words[:0] = [_names(statement.results), "="]
    if _REGION not in words:
        return [_join(words)]
    cut = words.index(_REGION) + 1
    body = statement.body or ()
    if generic and statement.arguments:
        body = [Label(f"^bb0({_arguments(statement.arguments)}):"), *body]
    elif statement.body is not None and not body:
        body = [Label("^bb0:")]
    return [_join(words[:cut]), *_indent(body), _join(["}", *words[cut:]])]


def spell_module(name: str | None, body: Sequence[str], generic: bool) -> list[str]:
    if not generic:
        return [f"module {f'@{bare_or_quoted(name)} ' if name else ''}{{", *_indent(body), "}"]
    properties = f" <{{sym_name = {quote(name)}}}>" if name else ""
    return [
        f'"builtin.module"(){properties} ({{',
        *_indent(body or [Label("^bb0:")]),
        "}) : () -> ()",
    ]


def _indent(lines: Iterable[str]) -> list[str]:
    return [str(line) if isinstance(line, Label) else f"  {line}" for line in lines]


def _join(words: Sequence[str]) -> str:
    text, previous = [words[0]], words[0]
    for word in filter(None, words[1:]):
        opens_call = word == "(" and previous not in ("->", "with")
        is_tight = opens_call or previous in ("(", "[", "<") or word in (")", "]", ">", ",")
        text.append(word if is_tight else f" {word}")
        previous = word
    return "".join(text)


def _names(values: Iterable[Name]) -> str:
    return ", ".join([value.text for value in values])


def _types(values: Iterable[Name]) -> str:
    return ", ".join([TYPE_OF[value.kind].text for value in values])


def _arguments(values: Iterable[Name]) -> str:
    return ", ".join([f"{value.text}: {TYPE_OF[value.kind]}" for value in values])


def _generic(statement: Statement) -> list[str]:
    definition, fields = DEFINITIONS[statement.name], statement.fields
    groups = [fields.get(f"%{group}", ()) for group in definition.operands]
    operands = [value for group in groups for value in group]
    properties = {
        key: codec.encode(fields[key])
        for key, codec in definition.attributes.items()
        if fields.get(key) is not None
    }
    if definition.has_segments:
        properties[OPERAND_SEGMENTS] = DenseArrayAttr(map(len, groups), I32)
    head = f"{quote(statement.name)}({_names(operands)})"
    head += f"[{', '.join(statement.successors)}]" if statement.successors else ""
    head += f" <{DictAttr(properties)}>" if properties else ""
    results = _types(statement.results)
    type_ = f"({_types(operands)}) -> {results if len(statement.results) == 1 else f'({results})'}"
    if definition.has_region:
        return [f"{head} ", "(", _REGION, ")", ":", type_]
    return [head, ":", type_]


class _SyntaxWriter:
    """Follows an op's syntax. The phrase `<name>` is written by the method `write_name`."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.fields = statement.fields
        self.definition = DEFINITIONS[statement.name]

    def words(self, syntax: Syntax) -> list[str]:
        words = []
        for word in syntax:
            if isinstance(word, str):
                words += self.word(word)
            elif self.is_present(word):
                words += self.words(word)
        return words

    def is_present(self, word: str | Syntax) -> bool:
        if not isinstance(word, str):
            return any(map(self.is_present, word))
        if word[0] == "$":
            return self.fields.get(word[1:]) is not None
        if word[0] == "%":
            return bool(self.fields.get(word.rstrip(":")))
        if word == "<region>":
            return self.statement.body is not None
        return word == "types" and bool(self.statement.results)

    def word(self, word: str) -> list[str]:
        if word[0] == "$":
            codec, value = self.definition.attributes[word[1:]], self.fields[word[1:]]
            return [codec.spell(value) if codec.spell else codec.encode(value).text]
        if word[0] == "%":
            values = self.fields.get(word.rstrip(":"), ())
            return [_names(values), ":", _types(values)] if word[-1] == ":" else [_names(values)]
        if word in ("{}", "attributes"):
            return [f"{{{NEGATED} = true}}"] if self.fields.get(NEGATED) else []
        if word == "^":
            return [", ".join(self.statement.successors)]
        if word == "types":
            return [_types(self.statement.results)]
        if word[0] == "<" and word[-1] == ">":
            return list(getattr(self, f"write_{word[1:-1]}")())
        return [word]

    def write_region(self) -> list[str]:
        return [_REGION]

    def write_named(self) -> list[str]:
        pairs = zip(self.fields[self.definition.names_key], self.fields["%attributes"], strict=True)
        entries = [f"{quote(name)} = {value.text}" for name, value in pairs]
        return [f"{{{', '.join(entries)}}}"] if entries else []

    def write_range(self) -> list[str]:
        return [] if self.fields["%items"] else self.words((":", "types"))

    def write_group(self) -> list[str]:
        return self.words(("->", "types")) if self.is_present("$index") else []

    def write_pair(self) -> list[str]:
        return self.words(("%left", ",", "%right:"))

    def write_derived(self) -> list[str]:
        return self.words(("%subject", ":", "types"))

    def write_cases(self) -> list[str]:
        default, *cases = self.statement.successors
        return ["(", ", ".join(cases), ")", "->", default]

    def write_loop(self) -> list[str]:
        item = self.statement.arguments
        return [_names(item), ":", _types(item), "in", *self.word("%subject"), _REGION]

    def write_function(self) -> list[str]:
        return ["(", _arguments(self.statement.arguments), ")", _REGION]
