"""A text with replacements, which can be written out without ever being in memory as a whole."""

from __future__ import annotations

from collections.abc import Iterator

_BATCH = 64  # replacements that are joined into one piece
_LONGEST_COPY = 1 << 16


class Spliced:
    """`source[start:end]` with each `(at, until, text)` of `replacements` made, in order."""

    def __init__(
        self, source: str, start: int, end: int, replacements: list[tuple[int, int, str]]
    ) -> None:
        self._source = source
        self._start = start
        self._replacements = [*replacements, (end, end, "")]

    def pieces(self) -> Iterator[str]:
        source, cursor = self._source, self._start
        for first in range(0, len(self._replacements), _BATCH):
            batch: list[str] = []
            for at, until, text in self._replacements[first : first + _BATCH]:
                while at - cursor > _LONGEST_COPY:
                    yield "".join([*batch, source[cursor : cursor + _LONGEST_COPY]])
                    batch, cursor = [], cursor + _LONGEST_COPY
                batch += source[cursor:at], text
                cursor = until
            yield "".join(batch)

    def __str__(self) -> str:
        return "".join(self.pieces())
