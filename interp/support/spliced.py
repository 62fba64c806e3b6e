"""A text with replacements, which can be written out without ever being in memory as a whole."""

from __future__ import annotations

from collections.abc import Iterator

_BATCH = 64  # replacements that are joined into one piece
_LONGEST_COPY = 1 << 16


class Spliced:
    """Spans of a source, each followed by a new text. `kept` has the start and the end of each."""

    def __init__(self, source: str, kept: list[int], texts: list[str]) -> None:
        self._source = source
        self._kept = kept
        self._texts = texts

    def append(self, text: str) -> None:
        self._texts[-1] += text

    def pieces(self) -> Iterator[str]:
        source = self._source
        for first in range(0, len(self._texts), _BATCH):
            texts = self._texts[first : first + _BATCH]
            offsets = self._kept[2 * first : 2 * (first + _BATCH)]
            spans = zip(offsets[::2], offsets[1::2], strict=True)
            if offsets[-1] - offsets[0] <= _LONGEST_COPY:
                batch = texts * 2
                batch[::2] = [source[start:end] for start, end in spans]
                batch[1::2] = texts
                yield "".join(batch)
                continue
            for (start, end), text in zip(spans, texts, strict=True):
                while end - start > _LONGEST_COPY:
                    yield source[start : start + _LONGEST_COPY]
                    start += _LONGEST_COPY
                yield source[start:end] + text

    def __str__(self) -> str:
        return "".join(self.pieces())
