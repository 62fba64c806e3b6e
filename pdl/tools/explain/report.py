"""What `explain` finds, and its text. The text is bounded; the objects hold every rule."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from attrs import frozen

from interp.support.diagnostics import Diagnostic, Place, counted, printable, shorten
from pdl.tools.json_report import as_json
from pdl.tools.quoting import listing

Outcome = Literal["fired", "beaten", "taken", "missed", "unchanged", "failed", "unreached"]

_FEW_RULES = 5  # with more to explain, each gets only its nearest miss
_MOST_RULES = 8
_MOST_VERDICTS = 10
_MOST_IN_DETAIL = 3
_MOST_NAMES = 40


@frozen
class Verdict:
    """What became of one rule at one op, which is named `op` and stands at `place`.

    A miss has the failed `condition`'s place in the rule, what it `expected`, and what it `found`.
    `by` names the other rule, if this one was beaten or its op was taken.
    """

    rule: str
    outcome: Outcome
    op: str
    place: Place
    message: str
    condition: Place | None = None
    expected: str | None = None
    found: str | None = None
    by: str | None = None
    hint: str | None = None
    notes: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        notes = [*self.notes]
        if self.condition is not None:
            message = f"in rule {shorten(self.rule)}"
            notes.append(Diagnostic(message, self.condition, severity="note"))
        text = str(Diagnostic(self.message, self.place, None, tuple(notes), self.outcome))
        return text + (printable(f"\nhint: {self.hint}") if self.hint else "")


@frozen
class RuleReport:
    """One rule: how often it fired, and where it came nearest to firing, nearest first."""

    name: str
    place: Place
    fired: int
    summary: str
    verdicts: tuple[Verdict, ...] = ()


@frozen
class OpReport:
    """One look that the driver took at an op: the winner first, and the misses nearest first."""

    op: str
    place: Place
    summary: str
    verdicts: tuple[Verdict, ...] = ()


@frozen
class Explanation:
    """`rules`, nearest to firing first; or, if a line was asked about, `ops`, in the run's order.

    `errors` is what `rewrite` would have raised. `str()` gives the text of `pdl explain`.
    """

    rules: tuple[RuleReport, ...] = ()
    ops: tuple[OpReport, ...] = ()
    errors: tuple[Diagnostic, ...] = ()
    notes: tuple[Diagnostic, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return as_json(self)

    def __str__(self) -> str:
        blocks = [*map(_op_text, self.ops), *_rule_blocks(self.rules), *map(str, self.notes)]
        return printable("\n\n".join(blocks))


def _op_text(report: OpReport) -> str:
    """The op is shown once, so each verdict starts at its rule."""
    lines = [str(Diagnostic(report.summary, report.place, severity=shorten(report.op)))]
    for number, verdict in enumerate(report.verdicts[:_MOST_VERDICTS]):
        place = verdict.condition
        is_detailed = number < _MOST_IN_DETAIL
        if place is not None and not (is_detailed and verdict.outcome == "missed"):
            place = place._replace(excerpt="")
        title = f"{shorten(verdict.rule)} {verdict.outcome}"
        notes = verdict.notes if is_detailed else ()
        lines.append(str(Diagnostic(verdict.message, place, None, notes, title)))
        if verdict.hint:
            lines.append(f"hint: {verdict.hint}")
    if rest := report.verdicts[_MOST_VERDICTS:]:
        lines.append(_names("Also tried (see --rule)", [shorten(one.rule) for one in rest]))
    return "\n".join(lines)


def _rule_blocks(reports: Sequence[RuleReport]) -> Iterator[str]:
    if len(reports) == 1:
        yield _rule_text(reports[0])
        return
    silent = [report for report in reports if not report.fired]
    if len(silent) <= _FEW_RULES:
        shown = silent
        yield from map(_rule_text, shown)
    else:
        shown = [report for report in silent if report.verdicts][:_MOST_RULES]
        yield from (_rule_text(report, most=1) for report in shown)
    rest = silent[len(shown) :]
    lists = {
        "Further from firing (see --rule)": [shorten(r.name) for r in rest if r.verdicts],
        "No op to try": [shorten(r.name) for r in rest if not r.verdicts],
        "Fired": [f"{shorten(r.name)}\xa0({r.fired})" for r in reports if r.fired],
    }
    if reports:
        lines = [_names(title, names) for title, names in lists.items() if names]
        total = f"{len(reports) - len(silent)} of {counted(len(reports), 'rule')} fired."
        yield "\n".join([*lines, total])


def _rule_text(report: RuleReport, most: int | None = None) -> str:
    title = f"{report.place}: {shorten(report.name)} {report.summary}"
    return "\n".join([title, *map(str, report.verdicts[:most])])


def _names(title: str, names: Sequence[str]) -> str:
    text = textwrap.fill(f"{title}: {listing(names, _MOST_NAMES)}", 100, subsequent_indent="  ")
    return text.replace("\xa0", " ")
