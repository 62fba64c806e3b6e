"""The names in force. PDLL has one namespace and no shadowing, so one table holds them all."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from interp.support.diagnostics import Span, note, suggestion
from pdl.frontends.pdll.problems import Consequence, Mistake
from pdl.frontends.pdll.syntax import Name
from pdl.frontends.pdll.terms import Helper, Variable

_DOUBT_WIDTH = 2000  # keeps the cost linear when statements nest


class PatternName(NamedTuple):
    span: Span


Meaning: TypeAlias = Variable | Helper | PatternName


class Scope:
    def __init__(self) -> None:
        self._meanings: dict[str, Meaning] = {}
        self._doubtful: dict[str, None] = {}
        self.is_incomplete = False  # an include failed, so any name may have been meant to exist

    def get(self, name: str) -> Meaning | None:
        return self._meanings.get(name)

    def define(self, name: Name, meaning: Meaning) -> None:
        if earlier := self._meanings.get(name.text):
            message = f"'{name.text}' is already defined"
            if isinstance(earlier, Variable) and isinstance(meaning, Variable):
                message += "; to use it again, write its name alone"
            raise Mistake(message, name.span, note("it was defined here", earlier.span))
        self._meanings[name.text] = meaning

    def look_up(self, name: Name, noun: str, keywords: Iterable[str]) -> Meaning:
        """`keywords` are those that could stand here, in case the name is one misspelled."""
        if meaning := self._meanings.get(name.text):
            return meaning
        if name.text in self._doubtful or (self.is_incomplete and name.text[:1].isupper()):
            raise Consequence
        usable = [key for key, it in self._meanings.items() if not isinstance(it, PatternName)]
        hint = suggestion(name.text, [*usable, *keywords])
        raise Mistake(f"unknown {noun} '{name.text}'{hint}", name.span)

    def doubt(self, span: Span) -> None:
        """A mistake kept this text from defining its names, so do not report them as unknown."""
        text = span.source.text[span.start : min(span.end, span.start + _DOUBT_WIDTH)]
        self._doubtful.update(dict.fromkeys(re.findall(r"\w+", text)))

    @contextmanager
    def nested(self, names: Mapping[str, Meaning] | None = None) -> Iterator[dict[str, Meaning]]:
        """An inner scope that starts with `names`. Gives those that it holds when it ends."""
        defined, doubtful = len(self._meanings), len(self._doubtful)
        self._meanings.update(names or {})
        inner: dict[str, Meaning] = {}
        try:
            yield inner
        finally:
            while len(self._meanings) > defined:
                name, meaning = self._meanings.popitem()
                inner[name] = meaning
            while len(self._doubtful) > doubtful:
                self._doubtful.popitem()
