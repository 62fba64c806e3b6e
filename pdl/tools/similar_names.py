"""Finding the op or attribute name that a rule's author may have meant."""

from __future__ import annotations

from collections.abc import Iterable

from interp.support.diagnostics import nearest


def closest(word: str, known: Iterable[str]) -> str | None:
    """The name that `word` may be a slip for. A shared dialect prefix does not make names close."""
    dialect, _, name = word.rpartition(".")
    namesakes = []  # in other dialects
    siblings: dict[str, str] = {}  # in this dialect, by their names without it
    for other in sorted(set(known) - {word}):
        other_dialect, _, other_name = other.rpartition(".")
        if other_dialect == dialect:
            siblings[other_name.lower()] = other
        elif other_name == name:
            namesakes.append(other)
    name = name.lower()
    # A namesake is likelier than all but the smallest slip.
    if slip := nearest(name, siblings, cutoff=0.9 if namesakes else 0.65):
        return siblings[slip]
    abbreviations = [full for short, full in siblings.items() if _one_abbreviates(name, short)]
    return next(iter(namesakes + abbreviations), None)


def _one_abbreviates(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return len(short) > 2 and long.startswith(short)
