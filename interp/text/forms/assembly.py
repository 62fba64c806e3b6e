"""The syntax of an ODS assembly format, read into a tree of pieces against the op's table."""

import re
from collections.abc import Iterator
from typing import NamedTuple, assert_never

from interp.ir.opinfo import OPTIONAL, SINGLE, VARIADIC, OpInfo

OPERAND, TYPE, ATTRIBUTE, REGION, SUCCESSOR = "operand", "type", "attribute", "region", "successor"
ALL_OPERANDS, ALL_RESULTS, ALL = "*operands", "*results", "*"

_TOKEN = re.compile(r'`[^`]*`|"(?:[^"\\]|\\.)*"|\$?[\w\-]+|\S')
_MAX_DEPTH = 20


class FormatError(Exception):
    """The format is malformed, or has something that we cannot serve exactly."""


class Literal(NamedTuple):
    """A keyword or punctuation; or spacing, which is "", " " or "\\n"."""

    text: str


class Variable(NamedTuple):
    """A part of the op. For the kind TYPE, `name` is that of an operand or result group."""

    kind: str
    name: str
    arity: str = SINGLE
    segments: str | None = None  # the attribute that splits a list of lists
    qualified: bool = False


class Dictionary(NamedTuple):
    name: str  # attr-dict, attr-dict-with-keyword or prop-dict


class Functional(NamedTuple):
    inputs: Variable
    results: Variable


class Reference(NamedTuple):
    """An argument that a custom directive only looks at: a variable read earlier, or a string."""

    target: Variable | str


class Custom(NamedTuple):
    name: str
    arguments: tuple[Variable | Dictionary | Reference, ...]


class Choice:
    """An optional group: `first` if the anchor is there, else `second`; the reverse if inverted."""

    def __init__(
        self,
        first: "tuple[Piece, ...]",
        second: "tuple[Piece, ...]",
        anchor: "Piece",
        inverted: bool,
    ) -> None:
        self.first = first
        self.second = second
        self.anchor = anchor
        self.inverted = inverted


class Clauses(NamedTuple):
    """An `oilist`: clauses in any order, each at most once and led by a literal."""

    clauses: tuple[tuple["Piece", ...], ...]


Piece = Literal | Variable | Dictionary | Functional | Reference | Custom | Choice | Clauses


def parse_format(info: OpInfo) -> tuple[Piece, ...]:
    return _FormatParser(info).pieces("")


def leaves(piece: Piece) -> Iterator[Variable | Dictionary]:
    """The variables and dictionaries that a piece spells."""
    inner: tuple[Piece, ...] = ()
    if isinstance(piece, Variable | Dictionary):
        yield piece
    elif isinstance(piece, Functional):
        inner = (piece.inputs, piece.results)
    elif isinstance(piece, Custom):
        inner = piece.arguments
    elif isinstance(piece, Choice):
        inner = piece.first + piece.second
    elif isinstance(piece, Clauses):
        inner = tuple([part for clause in piece.clauses for part in clause])
    elif not isinstance(piece, Literal | Reference):
        assert_never(piece)
    for part in inner:
        yield from leaves(part)


class _FormatParser:
    def __init__(self, info: OpInfo) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(info.format or ""))]
        self.depth = 0
        self.anchors: list[Piece] = []
        self.variables = {
            "operands": Variable(OPERAND, ALL_OPERANDS, VARIADIC),
            "results": Variable("result", ALL_RESULTS, VARIADIC),
            "regions": Variable(REGION, ALL, VARIADIC),
            "successors": Variable(SUCCESSOR, ALL, VARIADIC),
        }
        for kind, groups in (
            (SUCCESSOR, info.successors),
            ("result", info.results),
            (REGION, info.regions),
            (OPERAND, info.operands),
        ):
            for group in groups:
                segments = group.segments if kind == OPERAND else None
                self.variables[f"${group.name}"] = Variable(kind, group.name, group.arity, segments)
        for entry in info.attributes:
            arity = SINGLE if entry.required else OPTIONAL
            self.variables[f"${entry.name}"] = Variable(ATTRIBUTE, entry.name, arity)
        self.variables.pop("$", None)  # of a group without a name

    def next(self) -> str:
        if len(self.tokens) == 1:
            raise FormatError("the format ends too early")
        return self.tokens.pop()

    def accept(self, token: str) -> bool:
        return self.tokens[-1] == token and self.next() == token

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise FormatError(f"expected '{token}'")

    def pieces(self, *closers: str) -> tuple[Piece, ...]:
        pieces = []
        while self.tokens[-1] not in closers:
            piece = self.piece()
            if isinstance(piece, Reference) or getattr(piece, "kind", "") == "result":
                raise FormatError("a reference or a result cannot stand alone")
            pieces.append(piece)
            if self.accept("^"):
                self.anchors.append(piece)
        return tuple(pieces)

    def piece(self) -> Piece:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise FormatError("the format nests too deeply")
        piece = self._piece(self.next())
        self.depth -= 1
        return piece

    def _piece(self, token: str) -> Piece:
        if token[0] == "`" and len(token) > 1:
            return Literal("\n" if token == r"`\n`" else token[1:-1])
        if token[0] == '"':
            return Reference(token[1:-1])
        if token in self.variables:
            return self.variables[token]
        if token in ("attr-dict", "attr-dict-with-keyword", "prop-dict"):
            return Dictionary(token)
        if token == "(":
            return self.choice()
        if token == "oilist":
            return self.clauses()
        if token == "custom":
            return self.custom()
        arguments = self.arguments()
        variables = [argument for argument in arguments if isinstance(argument, Variable)]
        wanted = 2 if token == "functional-type" else 1
        if len(variables) == len(arguments) == wanted:
            if token == "functional-type":
                return Functional(*map(_type_of, variables))
            if token == "type":
                return _type_of(variables[0])
            if token == "qualified":
                return variables[0]._replace(qualified=True)
            if token == "ref":
                return Reference(variables[0])
        raise FormatError(f"unknown directive '{token}'")

    def arguments(self) -> list[Piece]:
        self.expect("(")
        arguments: list[Piece] = []
        while not self.accept(")"):
            if arguments:
                self.expect(",")
            arguments.append(self.piece())
        return arguments

    def custom(self) -> Custom:
        self.expect("<")
        name = self.next()
        self.expect(">")
        arguments = self.arguments()
        allowed = [a for a in arguments if isinstance(a, Variable | Dictionary | Reference)]
        if len(allowed) != len(arguments):
            raise FormatError(f"custom<{name}> has an argument that is not a variable")
        return Custom(name, tuple(allowed))

    def choice(self) -> Choice:
        outer, self.anchors = self.anchors, []
        first = self.pieces(")")
        second: tuple[Piece, ...] = ()
        inverted = not self.anchors
        self.expect(")")
        if self.accept(":"):
            self.expect("(")
            second = self.pieces(")")
            self.expect(")")
        self.expect("?")
        anchors, self.anchors = self.anchors, outer
        if len(anchors) != 1:
            raise FormatError("an optional group needs one anchor")
        return Choice(first, second, anchors[0], inverted)

    def clauses(self) -> Clauses:
        self.expect("(")
        clauses = [self.pieces("|", ")")]
        while self.next() == "|":
            clauses.append(self.pieces("|", ")"))
        if not all(clause and isinstance(clause[0], Literal) for clause in clauses):
            raise FormatError("each clause of an oilist starts with a literal")
        return Clauses(tuple(clauses))


def _type_of(variable: Variable) -> Variable:
    if variable.kind not in (OPERAND, "result"):
        raise FormatError("only operands and results have types")
    return variable._replace(kind=TYPE)
