"""The `assemblyFormat` of a type or an attribute, read into a tree of pieces."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

_TOKEN = re.compile(r"`[^`]*`|\$?\w+|\S")
_MAX_DEPTH = 20


class Literal(NamedTuple):
    """A keyword or punctuation; or spacing, which is "" or " "."""

    text: str


class Variable(NamedTuple):
    name: str
    qualified: bool = False


class Listing(NamedTuple):
    """`params`, or with `is_struct`, `name = value` in any order. Commas stand between."""

    variables: tuple[Variable, ...]
    is_struct: bool


class Choice(NamedTuple):
    """An optional group: `first` if the anchor is there, else `second`; the reverse if inverted."""

    first: tuple[Piece, ...]
    second: tuple[Piece, ...]
    anchor: Piece
    inverted: bool


Piece = Literal | Variable | Listing | Choice


def parse_format(text: str, names: Sequence[str]) -> tuple[Piece, ...]:
    """Raises ValueError unless the format needs no C++, and spells each parameter once."""
    pieces = _FormatParser(text, names).pieces("")
    spelled = [variable.name for piece in pieces for variable in variables_in(piece)]
    if sorted(spelled) != sorted(set(names)) or len(spelled) != len(names):
        raise ValueError("the format must spell each parameter once")
    return pieces


def variables_in(piece: Piece) -> Iterator[Variable]:
    if isinstance(piece, Variable):
        yield piece
    elif isinstance(piece, Listing):
        yield from piece.variables
    elif isinstance(piece, Choice):
        for part in piece.first + piece.second:
            yield from variables_in(part)
    elif not isinstance(piece, Literal):
        assert_never(piece)


def opener(pieces: Sequence[Piece]) -> Piece | None:
    """The first piece that is not spacing."""
    return next((p for p in pieces if not isinstance(p, Literal) or p.text.strip()), None)


class _FormatParser:
    def __init__(self, text: str, names: Sequence[str]) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self.names = names
        self.anchors: list[Piece] = []
        self.depth = 0

    def accept(self, token: str) -> bool:
        found = self.tokens[-1] == token
        if found:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(f"expected '{token}' in the format")

    def pieces(self, closer: str) -> tuple[Piece, ...]:
        pieces = []
        while self.tokens[-1] != closer:
            pieces.append(self.piece())
            if self.accept("^"):
                self.anchors.append(pieces[-1])
        return tuple(pieces)

    def piece(self) -> Piece:
        token = self.tokens[-1]
        if len(token) > 1 and token[0] == "`" and "\\" not in token:
            return Literal(self.tokens.pop()[1:-1])
        if self.accept("("):
            return self.choice()
        if self.accept("params"):
            return Listing(tuple(map(Variable, self.names)), is_struct=False)
        if self.accept("struct"):
            return self.struct()
        return self.variable()

    def variable(self) -> Variable:
        qualified = self.accept("qualified")
        if qualified:
            self.expect("(")
        token = self.tokens[-1]
        if not (token.startswith("$") and token[1:] in self.names):
            raise ValueError(f"the format has '{token}', which is not a parameter")
        self.tokens.pop()
        if qualified:
            self.expect(")")
        return Variable(token[1:], qualified)

    def struct(self) -> Listing:
        self.expect("(")
        if self.accept("params"):
            variables = list(map(Variable, self.names))
        else:
            variables = [self.variable()]
            while self.accept(","):
                variables.append(self.variable())
        self.expect(")")
        return Listing(tuple(variables), is_struct=True)

    def choice(self) -> Choice:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise ValueError("the format nests too deeply")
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
        self.depth -= 1
        if len(anchors) != 1 or opener(first) is None or isinstance(opener(first), Choice):
            raise ValueError("an optional group needs one anchor, and a clear start")
        return Choice(first, second, anchors[0], inverted)
