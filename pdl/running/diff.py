"""Unified diffs. `difflib` alone takes quadratic time on a long file with many changes, so the
lines that pair off plainly are matched first, and it gets only the short stretches between them.
"""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise, starmap, zip_longest
from operator import eq

_SHORT = 10_000  # the product of two stretches' lengths, up to which difflib compares them
_ROUNDS = 6  # of pairing within what earlier pairs left; after that a stretch counts as replaced
_PIECE = 1 << 16  # characters that are copied at a time


class _Lines:
    """A text's lines, as offsets and hashes. A list of them would take several times the text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = array("q", [0])
        self._starts.extend(found.end() for found in re.finditer("\n", text))
        if self._starts[-1] < len(text):
            self._starts.append(len(text))
        spans = pairwise(self._starts)
        self.hashes = array("q", (hash(tuple(map(hash, self._pieces(*span)))) for span in spans))

    def _pieces(self, start: int, end: int) -> Iterator[str]:
        return (self._text[at : min(at + _PIECE, end)] for at in range(start, end, _PIECE))

    def line(self, number: int) -> Iterator[str]:
        return self._pieces(self._starts[number], self._starts[number + 1])

    def marked(self, mark: str, start: int, end: int) -> Iterator[str]:
        for number in range(start, end):
            yield mark
            yield from self.line(number)
            if self._text[self._starts[number + 1] - 1] != "\n":
                yield "\n\\ No newline at end of file\n"


def diff_pieces(name: str, old: str, new: str) -> Iterator[str]:
    """The diff, a part at a time. Only a very long line is cut between parts."""
    parts: list[str] = []
    size = 0
    for piece in _diff(name, _Lines(old), _Lines(new)):
        parts.append(piece)
        size += len(piece)
        if len(piece) == _PIECE or (size > _PIECE and piece.endswith("\n")):
            yield "".join(parts)
            parts, size = [], 0
    yield "".join(parts)


def _diff(name: str, before: _Lines, after: _Lines) -> Iterator[str]:
    if " " in name:
        name += "\t"  # or patch would take only the name's first word
    for number, group in enumerate(_Matcher(before, after).get_grouped_opcodes()):
        if number == 0:
            yield f"--- {name}\n+++ {name}\n"
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from before.marked(" " if tag == "equal" else "-", old_start, old_end)
            if tag != "equal":
                yield from after.marked("+", new_start, new_end)


def _span(start: int, end: int) -> str:
    """Lines count from 1, and an empty span is named by the line before it."""
    length = end - start
    first = start + 1 if length else start
    return str(first) if length == 1 else f"{first},{length}"


class _Matcher(SequenceMatcher[int]):
    def __init__(self, before: _Lines, after: _Lines) -> None:
        super().__init__(a=(), b=())
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        old, new = range(len(self._before.hashes)), range(len(self._after.hashes))
        runs: list[list[int]] = []
        for i, j in self._equal_lines(old, new, _ROUNDS):
            if not all(starmap(eq, zip_longest(self._before.line(i), self._after.line(j)))):
                continue  # only their hashes are equal
            if runs and i - runs[-1][0] == j - runs[-1][1] == runs[-1][2]:
                runs[-1][2] += 1
            else:
                runs.append([i, j, 1])
        return [*map(Match._make, runs), Match(len(old), len(new), 0)]

    def _equal_lines(self, old: range, new: range, rounds: int) -> Iterator[tuple[int, int]]:
        """Pairs of line numbers, rising on both sides."""
        if not (old and new):
            return
        before = self._before.hashes[old.start : old.stop]
        after = self._after.hashes[new.start : new.stop]
        if len(old) * len(new) <= _SHORT:
            for i, j, size in SequenceMatcher(None, before, after, False).get_matching_blocks():
                yield from zip(old[i : i + size], new[j : j + size], strict=True)
        elif rounds and (pairs := _longest_rising(_plain_pairs(before, after))):
            next_i = next_j = 0
            for i, j in pairs:
                yield from self._equal_lines(old[next_i:i], new[next_j:j], rounds - 1)
                yield old[i], new[j]
                next_i, next_j = i + 1, j + 1
            yield from self._equal_lines(old[next_i:], new[next_j:], rounds - 1)


def _plain_pairs(before: Sequence[int], after: Sequence[int]) -> list[tuple[int, int]]:
    """The lines that both sides have once; if none, the n-th copy of a line with the n-th."""
    once = _single(before) & _single(after)
    if once:
        place = {line: number for number, line in enumerate(after) if line in once}
        return [(number, place[line]) for number, line in enumerate(before) if line in once]
    places = defaultdict(list)
    for number in reversed(range(len(after))):
        places[after[number]].append(number)
    return [(number, places[line].pop()) for number, line in enumerate(before) if places.get(line)]


def _single(lines: Iterable[int]) -> set[int]:
    return {line for line, count in Counter(lines).items() if count == 1}


def _longest_rising(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs, in their order, whose second numbers rise too."""
    lowest_ends: list[int] = []  # for each length, of the rising runs so far
    lengths = []
    for _, number in pairs:
        lengths.append(length := bisect_left(lowest_ends, number))
        lowest_ends[length : length + 1] = [number]
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(lowest_ends) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]
