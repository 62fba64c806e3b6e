"""Mistakes in PDLL text, gathered so that one run reports several."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from interp.support.diagnostics import Diagnostic, PdlError, Span, note, warning
from pdl.frontends.pdll.syntax import Include, Pattern

MAX_ERRORS = 20

_Loaded = TypeVar("_Loaded")


class Mistake(Exception):
    """Ends the work on one statement or declaration."""

    def __init__(self, message: str, span: Span, *notes: Diagnostic) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.notes = notes


class Consequence(Exception):
    """Ends that work without a message, as its cause is a mistake that is reported elsewhere."""


def is_cut_short(span: Span) -> bool:
    """Whether a syntax error came before the end of a piece of syntax. See `elements.Text`."""
    return span.end > len(span.source.text)


class Problems:
    """The errors and warnings so far. `rule` is the pattern that is being read, if any."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self.rule: Pattern | None = None

    def report(self, mistake: Mistake) -> None:
        # Where a syntax error cut the text short, only that error is reported.
        if not is_cut_short(mistake.span):
            self._add(Diagnostic(mistake.message, mistake.span.place, self._title(), mistake.notes))

    def warn(self, message: str, span: Span) -> None:
        self.warnings.append(warning(message, span, self._title()))

    def attempt(self, load: Callable[[Include], _Loaded], include: Include) -> _Loaded:
        """Load an included file, keeping the errors of whatever reads it beside our own."""
        try:
            return load(include)
        except PdlError as problem:
            for diagnostic in problem.diagnostics:
                self._add(diagnostic)
            raise Consequence from None

    def _title(self) -> str | None:
        """The same as `Rule.title`."""
        if self.rule is None:
            return None
        return self.rule.name.text if self.rule.name else f"<line {self.rule.span.place.line}>"

    def _add(self, diagnostic: Diagnostic) -> None:
        if len(self.found) == MAX_ERRORS:
            raise PdlError(*self.found, note(f"stopped after {MAX_ERRORS} errors"))
        self.found.append(diagnostic)

    def raise_any(self) -> None:
        if self.found:
            raise PdlError(*self.found)
