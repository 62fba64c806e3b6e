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

from interp.support.diagnostics import Source, error, note, shorten, suggestion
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
    for key in sorted(options.keys() & {"style", "trace"}):
        raise TypeError(f"unexpected keyword argument {key!r}")
    return explain_input(Source(name, text), as_rule_set(rules), rule, line, options)


@with_headroom
def explain_input(
    given: Source | Binary, rules: RuleSet, rule: str | None, line: int | None, options: Options
) -> Explanation:
    if rule is not None and rule not in rules.names:
        raise error(f"there is no rule named '{shorten(rule)}'{suggestion(rule, rules.names)}")
    job = Job(given, rules, options)
    with headroom:
        watcher = Watcher(job)
        asked = [entry for entry in watcher.entries if rule in (None, entry.name)]
        observer = (
            RuleObserver(watcher, asked, rule is not None)
            if line is None
            else LineObserver(watcher, asked, rule is not None, line)
        )
        watcher.follow(observer)
        explanation = observer.explanation()
    notes = [*job.document.notes()]
    if line is not None and job.document.tool is not None:
        notes.append(note(_OTHER_LINES))
    if any(entry.written is None for entry in asked):
        notes.append(note(_NO_SOURCE))
    return evolve(explanation, errors=watcher.errors, notes=(*explanation.notes, *notes))
