"""Sources, places in them, and the one exception that bad input raises."""

import os
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

_EXCERPT_WIDTH = 120
_MESSAGE_WIDTH = 1000


class Place(NamedTuple):
    """A line and column, counted from 1. `excerpt` is that line, shortened if it is long."""

    file: str
    line: int
    column: int
    excerpt: str = ""
    caret: int = 0  # where in the excerpt the column falls

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Source:
    """The text of one file, or of a part that starts on `first_line`, and its name in messages."""

    __slots__ = ("_line_starts", "first_line", "name", "text")

    def __init__(self, name: str, text: str, first_line: int = 1) -> None:
        self.first_line = first_line
        self.name = name
        self.text = text
        self._line_starts: list[int] = []

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "Source":
        return Source.decode(os.fspath(path), read_bytes(path))

    @staticmethod
    def decode(name: str, data: bytes) -> "Source":
        """Line endings and a byte order mark stay in the text, so that they can be written back."""
        try:
            return Source(name, data.decode())
        except UnicodeDecodeError as problem:
            offset = len(data[: problem.start].decode())
            place = Source(name, data.decode(errors="replace")).place(offset)
            message = f"byte 0x{data[problem.start]:02X} is not valid UTF-8; save the file as UTF-8"
            raise error(message, place) from None

    def _lines(self) -> list[int]:
        if not self._line_starts:
            lengths = (len(line) + 1 for line in self.text.split("\n"))
            self._line_starts = list(accumulate(lengths, initial=0))
        return self._line_starts

    def line_and_column(self, offset: int) -> tuple[int, int]:
        starts = self._lines()
        line = min(bisect_right(starts, offset), len(starts) - 1)
        has_mark = line == 1 and offset > 0 and self.text.startswith("\ufeff")
        return line, offset - starts[line - 1] + 1 - has_mark

    def offset(self, line: int, column: int) -> int:
        starts = self._lines()
        has_mark = line == 1 and self.text.startswith("\ufeff")
        return min(starts[min(line, len(starts)) - 1] + column - 1 + has_mark, len(self.text))

    def place(self, offset: int) -> Place:
        line, column = self.line_and_column(offset)
        start, end = offset - column + 1, self._lines()[line] - 1
        left = max(start, min(offset - _EXCERPT_WIDTH // 2, end - _EXCERPT_WIDTH))
        right = min(end, left + _EXCERPT_WIDTH)
        before = "..." if left > start else ""
        after = "..." if right < end else ""
        excerpt = printable(self.text[left:right].rstrip("\r").replace("\t", " "))
        caret = len(before) + offset - left
        return Place(self.name, self.first_line + line - 1, column, before + excerpt + after, caret)


class Span(NamedTuple):
    """A stretch of a source, by character offsets."""

    source: Source
    start: int
    end: int

    @property
    def place(self) -> Place:
        return self.source.place(self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


class Diagnostic(NamedTuple):
    """One message, with the place and the rule that it is about, if any."""

    message: str
    place: Place | None = None
    rule: str | None = None
    notes: tuple["Diagnostic", ...] = ()
    severity: str = "error"

    def __str__(self) -> str:
        message = shorten(self.message, _MESSAGE_WIDTH)
        if self.rule:
            message += f" (in rule {shorten(self.rule)})"
        lines = [printable(f"{self.place or 'pdl'}: {self.severity}: {message}")]
        if self.place and self.place.excerpt:
            lines += [f"  {self.place.excerpt}", f"  {' ' * self.place.caret}^"]
        return "\n".join([*lines, *map(str, self.notes)])


class PdlError(Exception):
    """Bad input: rules, IR, bytecode or natives. Holds one diagnostic for each fault found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def _place(where: Place | Span | None) -> Place | None:
    return where.place if isinstance(where, Span) else where


def error(
    message: str,
    where: Place | Span | None = None,
    rule: str | None = None,
    notes: Iterable[Diagnostic] = (),
) -> PdlError:
    return PdlError(Diagnostic(message, _place(where), rule, tuple(notes)))


def warning(message: str, where: Place | Span | None = None, rule: str | None = None) -> Diagnostic:
    return Diagnostic(message, _place(where), rule, severity="warning")


def note(message: str, where: Place | Span | None = None) -> Diagnostic:
    return Diagnostic(message, _place(where), severity="note")


def file_error(path: str | os.PathLike[str], message: str) -> PdlError:
    """An error about a file as a whole, placed at its start."""
    return error(message, Place(os.fspath(path), 1, 1))


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as problem:
        raise file_error(path, f"cannot read the file: {problem.strerror}") from None


def shorten(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def printable(text: str) -> str:
    """Replace control characters, so that a file cannot drive the terminal through a message."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def did_you_mean(name: str) -> str:
    return f"did you mean '{name}'?"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The name most like `word`, if their likeness, from 0 to 1, reaches the cutoff.

    Of equally good ones it is the first in the alphabet, where `difflib` would take the last.
    """
    from difflib import SequenceMatcher, get_close_matches

    word = word[:200]
    close = sorted(get_close_matches(word, sorted(known), n=10, cutoff=cutoff))
    return max(close, key=lambda name: SequenceMatcher(None, name, word).ratio(), default=None)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelled name; empty if nothing is close."""
    name = nearest(word, known)
    return f"; {did_you_mean(name)}" if name else ""
