"""Why a rule did or did not fire.

The real driver runs, and is watched. What matched, won or was lost comes from the VM; only the
reason for a miss comes from the reference matcher, which walks a rule as it is written.

    watcher      listens to the driver, and tells an observer what became of each match
    by_rule      the observer that asks of each rule: how near did it come?
    by_line      the observer that asks of one op: what was tried here?
    near_misses  tries a rule at an op, and ranks the misses
    miss_text    puts a miss into words, with a hint from `mistakes` if it is a usual one
    current_ir   shows ops and values as they are in the middle of the run
    report       the results, and their text
"""

from __future__ import annotations

from typing import Unpack

from attrs import evolve

from interp.ir.core import Op
from interp.support.diagnostics import PdlError, Source, error, note, shorten, suggestion
from interp.support.limits import headroom, with_headroom
from interp.text.document import Binary
from pdl.loading.ruleset import RuleSet
from pdl.running.job import Job, Options, Rules, as_rule_set
from pdl.tools.explain.by_line import LineObserver
from pdl.tools.explain.by_rule import RuleObserver
from pdl.tools.explain.report import Explanation, OpReport, RuleReport, Verdict
from pdl.tools.explain.watcher import Watcher

__all__ = ["Explanation", "OpReport", "RuleReport", "Verdict", "explain", "explain_input"]

_NO_SOURCE = (
    ".pdlc and pdl_interp files do not keep the conditions of their rules, so there are no misses "
    "for those; give the .pdll or pdl source instead"
)
_OTHER_LINES = (
    "the line was looked up in that tool's print, not in the file; ask without a line to see "
    "its numbers"
)


def explain(
    text: str,
    rules: Rules,
    *,
    rule: str | None = None,
    line: int | None = None,
    name: str = "<input>",
    **options: Unpack[Options],
) -> Explanation:
    """Run rules as `rewrite` does with these options, and say why each did or did not fire.

    `rule` asks about one rule, and `line` about the ops on one line. Bad input raises `PdlError`,
    but a run that loops or fails is explained as far as it went: see `Explanation.errors`.
    """
    for key in sorted(
        options.keys() & {"style", "trace", "strip_comments", "emit_bytecode", "validate"}
    ):
        raise TypeError(f"unexpected keyword argument {key!r}")
    return explain_input(Source(name, text), as_rule_set(rules), rule, line, options)


@with_headroom
def explain_input(
    given: Source | Binary, rules: RuleSet, rule: str | None, line: int | None, options: Options
) -> Explanation:
    job = Job(given, rules, options)
    if rule is not None and rule not in job.stats.rules:
        raise error(f"there is no rule named '{shorten(rule)}'{suggestion(rule, job.stats.rules)}")
    notes = [*job.notes]
    if line is not None and job.document.tool is not None:
        notes.append(note(_OTHER_LINES))
    parts: list[Explanation] = []
    builders: dict[Op, str] = {}
    for number in job.each_phase():
        with headroom:
            watcher = Watcher(job)
            watcher.ir.builders = builders
            part = _explain_phase(watcher, rule, line, is_first=number == 1)
        parts.append(part if len(job.phases) == 1 else _numbered(part, number))
        if watcher.errors:
            if number < len(job.phases):
                notes.append(note(f"the phases after phase {number} did not run"))
            break
    return Explanation(
        tuple(report for part in parts for report in part.rules),
        tuple(report for part in parts for report in part.ops),
        watcher.errors,
        tuple(dict.fromkeys([*[one for part in parts for one in part.notes], *notes])),
    )


def _explain_phase(
    watcher: Watcher, rule: str | None, line: int | None, is_first: bool
) -> Explanation:
    asked = [entry for entry in watcher.entries if rule in (None, entry.name)]
    observer: RuleObserver | LineObserver
    if line is None:
        observer = RuleObserver(watcher, asked, rule is not None)
    else:
        try:
            observer = LineObserver(watcher, asked, rule is not None, line)
        except PdlError:
            if is_first:
                raise
            observer = RuleObserver(watcher, [], False)  # an earlier phase took the line's ops
    watcher.follow(observer)
    if rule is not None and not asked:
        return Explanation()
    explanation = observer.explanation()
    if any(entry.written is None for entry in asked):
        return evolve(explanation, notes=(*explanation.notes, note(_NO_SOURCE)))
    return explanation


def _numbered(part: Explanation, phase: int) -> Explanation:
    return evolve(
        part,
        rules=tuple(evolve(one, summary=f"(phase {phase}) {one.summary}") for one in part.rules),
        ops=tuple(evolve(one, summary=f"(phase {phase}) {one.summary}") for one in part.ops),
    )
