"""The tokens of MLIR text. The scanner always stands at the start of a token."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from interp.ir.strings import unquote
from interp.support.diagnostics import Diagnostic, PdlError, Source, error, shorten
from interp.support.limits import MAX_NESTING, ORDINARY_NESTING, headroom

_T = TypeVar("_T")

# Possessive throughout: backtracking into a long literal takes memory in proportion to it.
COMMENT = r"//[^\r\n]*+"
SPACE = rf"(?:[ \t\r\n]++|{COMMENT})*+"
STRING = r'"(?:[^"\\\n]++|\\(?:["\\nt]|[0-9a-fA-F]{2}))*+"'
SUFFIX_ID = r"(?:[0-9]++|[A-Za-z_$.\-][A-Za-z0-9_$.\-]*+)"

ALIAS = re.compile(f"[#!]{SUFFIX_ID}")

_skip_space = re.compile(SPACE).match
_STRING = re.compile(STRING)
_WORD = re.compile(r"[A-Za-z_][A-Za-z0-9_$.]*+")
_INTEGER = re.compile(r"0x[0-9a-fA-F]++|[0-9]++")
_ANY_TOKEN = r"[%@^#!]?[\w$.]{1,40}|."  # only errors need it compiled


class Scanner:
    """`pos` is the start of the next token, and `last` the end of the one before."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.pos = self.last = 0
        self.depth = self.deepest = 0
        self.advance(int(self.text.startswith("\ufeff")))

    def advance(self, end: int) -> None:
        """Take everything up to `end`, and the space after it."""
        self.last = end
        try:  # one space or none is usual, and takes a fifth of a pattern's time
            if self.text[end] == " ":
                end += 1
            if self.text[end] not in " \t\r\n/":
                self.pos = end
                return
        except IndexError:
            pass
        self.pos = _skip_space(self.text, end).end()  # type: ignore[union-attr]

    def error(self, message: str, pos: int | None = None, *notes: Diagnostic) -> PdlError:
        return error(message, self.source.place(self.pos if pos is None else pos), notes=notes)

    def expected(self, what: str) -> PdlError:
        token = re.compile(_ANY_TOKEN).match(self.text, self.pos)
        if token is None:
            return self.error(f"expected {what}, but the text ends here", self.last)
        return self.error(f"expected {what}, found '{token[0]}'")

    def at_end(self) -> bool:
        return self.pos == len(self.text)

    def at(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.pos)

    def accept(self, punctuation: str) -> bool:
        if self.text.startswith(punctuation, self.pos):
            self.advance(self.pos + len(punctuation))
            return True
        return False

    def expect(self, punctuation: str) -> None:
        if not self.text.startswith(punctuation, self.pos):
            raise self.expected(f"'{punctuation}'")
        self.advance(self.pos + len(punctuation))

    def take(self, pattern: re.Pattern[str]) -> str | None:
        """The next token, if it matches."""
        found = pattern.match(self.text, self.pos)
        if found is None:
            return None
        self.advance(found.end())
        return found[0]

    def peek_word(self) -> str:
        """The bare identifier that comes next, or ""."""
        found = _WORD.match(self.text, self.pos)
        return found[0] if found else ""

    def accept_word(self, word: str) -> bool:
        return self.peek_word() == word and self.accept(word)

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.expected(f"'{word}'")

    def at_literal(self, text: str) -> bool:
        """Whether a keyword or the punctuation of an assembly format is next."""
        if text[:1].isalpha() or text[:1] == "_":
            return self.peek_word() == text
        return self.at(text) and not (text == "-" and self.at("->"))

    def expect_literal(self, text: str) -> None:
        """Take such a literal. One that is only spacing is not looked for."""
        if text.strip() and not (self.at_literal(text) and self.accept(text)):
            raise self.expected(f"'{text}'")

    def word(self, what: str = "a name") -> str:
        word = self.take(_WORD)
        if word is None:
            raise self.expected(what)
        return word

    def string(self) -> str:
        literal = self.take(_STRING)
        if literal is not None:
            return unquote(literal)
        if self.at('"'):
            raise self.error("this string is not closed on its line, or has an unknown escape")
        raise self.expected("a string")

    def word_or_string(self, what: str = "a name") -> str:
        return self.string() if self.at('"') else self.word(what)

    def symbol_name(self) -> str:
        """`@name`, without the `@`."""
        self.expect("@")
        return self.word_or_string("a symbol's name")

    def at_integer(self) -> bool:
        return self.text[self.pos : self.pos + 1] in tuple("-0123456789") and not self.at("->")

    def integer(self) -> int:
        negative, start = self.accept("-"), self.pos
        digits = self.take(_INTEGER)
        if digits is None:
            raise self.expected("an integer")
        try:
            number = int(digits, 16 if digits.startswith("0x") else 10)
        except ValueError:
            raise self.error(f"{shorten(digits, 20)} is too long; write it in hex", start) from None
        return -number if negative else number

    def unsigned(self) -> int:
        start, number = self.pos, self.integer()
        if number >> 64:
            raise self.error("expected a number that fits 64 bits without a sign", start)
        return number

    def separated(self, item: Callable[[], _T]) -> list[_T]:
        """One or more items, with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def delimited(self, brackets: str, item: Callable[[], _T]) -> list[_T]:
        """Any number of items with commas between, in a pair of brackets such as "()"."""
        self.expect(brackets[0])
        if self.accept(brackets[1]):
            return []
        items = self.separated(item)
        if not self.accept(brackets[1]):
            raise self.expected(f"',' or '{brackets[1]}'")
        return items

    def descend(self) -> None:
        """Enter one more level of nesting; leave it with `depth -= 1`."""
        self.depth += 1
        if self.depth > self.deepest:
            self.deepest = self.depth
            if self.depth > ORDINARY_NESTING:
                headroom.deepen()
            if self.depth > MAX_NESTING:
                raise self.error(f"nested more than {MAX_NESTING} levels deep")

    def remembered(self, shape: re.Pattern[str], seen: dict[str, _T], read: Callable[[], _T]) -> _T:
        """`read()`, unless the same text was read before: real IR repeats itself.

        `shape` must match only where nothing that follows could extend the phrase.
        """
        found = shape.match(self.text, self.pos)
        if found is None:
            return read()
        phrase = found[0]
        value = seen.get(phrase)
        if value is not None:
            self.advance(found.end())
            return value
        value = read()
        if self.last == found.end():
            seen[phrase] = value
        return value
