"""Unified diffs. `difflib` alone takes quadratic time on a long file with many changes, so the
lines that pair off plainly are matched first, and it gets only the short stretches between them.
"""

from __future__ import annotations

import io
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher

_SHORT = 10_000  # the product of two stretches' lengths, up to which difflib compares them
_ROUNDS = 6  # of pairing within what earlier pairs left; after that a stretch counts as replaced


def unified_diff(name: str, old: str, new: str) -> str:
    before, after = (io.StringIO(text, newline="\n").readlines() for text in (old, new))
    lines = []
    for group in _Matcher(before, after).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        lines.append(f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@\n")
        for tag, old_start, old_end, new_start, new_end in group:
            lines += [(" " if tag == "equal" else "-") + x for x in before[old_start:old_end]]
            lines += ["+" + x for x in after[new_start:new_end] if tag != "equal"]
    if not lines:
        return ""
    if " " in name:
        name += "\t"  # or patch would take only the name's first word
    ended = [x if x.endswith("\n") else x + "\n\\ No newline at end of file\n" for x in lines]
    return "".join([f"--- {name}\n+++ {name}\n", *ended])


def _span(start: int, end: int) -> str:
    """Lines count from 1, and an empty span is named by the line before it."""
    length = end - start
    first = start + 1 if length else start
    return str(first) if length == 1 else f"{first},{length}"


class _Matcher(SequenceMatcher[str]):
    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        old, new = range(len(self._before)), range(len(self._after))
        runs: list[list[int]] = []
        for i, j in self._equal_lines(old, new, _ROUNDS):
            if runs and i - runs[-1][0] == j - runs[-1][1] == runs[-1][2]:
                runs[-1][2] += 1
            else:
                runs.append([i, j, 1])
        return [*map(Match._make, runs), Match(len(old), len(new), 0)]

    def _equal_lines(self, old: range, new: range, rounds: int) -> Iterator[tuple[int, int]]:
        """Pairs of line numbers, rising on both sides."""
        if not (old and new):
            return
        before, after = self._before[old.start : old.stop], self._after[new.start : new.stop]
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


def _plain_pairs(before: Sequence[str], after: Sequence[str]) -> list[tuple[int, int]]:
    """The lines that both sides have once; if none, the n-th copy of a line with the n-th."""
    places: dict[str, tuple[list[int], list[int]]] = {}
    for side, lines in enumerate((before, after)):
        for number, line in enumerate(lines):
            places.setdefault(line, ([], []))[side].append(number)
    unique = [(old[0], new[0]) for old, new in places.values() if len(old) == len(new) == 1]
    return unique or sorted(pair for both in places.values() for pair in zip(*both, strict=False))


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
