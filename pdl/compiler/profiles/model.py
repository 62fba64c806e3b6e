"""The profile, and its file: JSON with a format version."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from interp.support.diagnostics import counted, file_error, read_bytes, shorten
from interp.support.files import write_file

FORMAT = "pdl-profile"
VERSION = 1

_SHOWN = 10


class LayoutUse(NamedTuple):
    """`op` is None for a dictionary inside an attribute. `visits` counts tries as a root."""

    op: str | None
    keys: tuple[str, ...]
    visits: int
    fetches: int


class PredicateUse(NamedTuple):
    """`answers` gives, for each answer that a rule needs, how often it was sought and found."""

    key: str
    tests: int
    answers: dict[str, tuple[int, int]]


class Profile(NamedTuple):
    """Layouts and predicates come hottest first. `rules` says how often each rule fired."""

    layouts: tuple[LayoutUse, ...]
    predicates: tuple[PredicateUse, ...]
    rules: dict[str, int]

    @property
    def tests(self) -> int:
        """How many predicate tests the general matcher made."""
        return sum(predicate.tests for predicate in self.predicates)

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "layouts": [layout._asdict() for layout in self.layouts],
            "predicates": [predicate._asdict() for predicate in self.predicates],
            "rules": self.rules,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(path, json.dumps(self.to_json(), indent=1) + "\n")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Profile:
        try:
            data = json.loads(read_bytes(path))
            if data["format"] == FORMAT and _count(data["version"]) != VERSION:
                message = f"this profile has format version {data['version']}, and this pdl reads"
                raise file_error(path, f"{message} {VERSION}; upgrade pdl, or profile again")
            if data["format"] == FORMAT:
                return _from_json(data)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            pass
        raise file_error(path, "this is not a profile from 'pdl profile', or it is damaged")

    def __str__(self) -> str:
        visits = sum(layout.visits for layout in self.layouts)
        lines = [f"{counted(visits, 'op visit')}, {counted(self.tests, 'predicate test')}"]
        lines += ["", "   visits   fetches  layout"]
        for op, keys, seen, fetches in self.layouts[:_SHOWN]:
            layout = f"{op or '(nested)'} {{{', '.join(keys)}}}"
            lines.append(f"{seen:9} {fetches:9}  {shorten(layout)}")
        lines += ["", "    tests    passed  predicate"]
        for key, tests, answers in self.predicates[:_SHOWN]:
            passed = sum(found for _, found in answers.values()) / max(tests, 1)
            lines.append(f"{tests:9} {passed:9.0%}  {shorten(key)}")
        hottest = sorted(self.rules.items(), key=lambda entry: -entry[1])[:_SHOWN]
        lines += ["", "    fired  rule", *[f"{count:9}  {name}" for name, count in hottest]]
        return "\n".join(lines)


def _from_json(data: dict[str, Any]) -> Profile:
    """Data of another shape raises one of the errors that `Profile.load` catches."""

    def layout(op: object, keys: Iterable[object], visits: object, fetches: object) -> LayoutUse:
        name = None if op is None else _text(op)
        return LayoutUse(name, tuple(map(_text, keys)), _count(visits), _count(fetches))

    def predicate(
        key: object, tests: object, answers: Mapping[str, tuple[object, object]]
    ) -> PredicateUse:
        counts = {
            text: (_count(sought), _count(found)) for text, (sought, found) in answers.items()
        }
        return PredicateUse(_text(key), _count(tests), counts)

    return Profile(
        tuple(layout(**entry) for entry in data["layouts"]),
        tuple(predicate(**entry) for entry in data["predicates"]),
        {name: _count(count) for name, count in data["rules"].items()},
    )


def _count(raw: object) -> int:
    if type(raw) is not int or not 0 <= raw < 1 << 63:
        raise ValueError(raw)
    return raw


def _text(raw: object) -> str:
    if not isinstance(raw, str):
        raise ValueError(raw)
    raw.encode(errors="surrogateescape")  # JSON can spell characters that bytecode cannot hold
    return raw
