"""Finding the op or attribute name that a rule's author may have meant."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import SequenceMatcher

_CLOSE = 0.65


def closest(word: str, known: Iterable[str]) -> str | None:
    """The name that `word` may be a slip for. A shared dialect prefix does not make names close."""
    scores = {name: _likeness(word[:200], name[:200]) for name in sorted(known) if name != word}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= _CLOSE else None


def _likeness(first: str, second: str) -> float:
    dialect, _, name = first.rpartition(".")
    other_dialect, _, other = second.rpartition(".")
    if name == other:
        return 0.9
    if dialect != other_dialect:
        return 0.0
    short, long = sorted((name.lower(), other.lower()), key=len)
    ratio = SequenceMatcher(None, short, long).ratio()
    is_abbreviation = len(short) > 2 and long.startswith(short)
    return max(ratio, _CLOSE) if is_abbreviation else ratio
