"""Following the real run of the driver: what matched at each op, what won, and what was lost."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Protocol

from attrs import define, field

from interp.bytecode.precedence import why_first
from interp.bytecode.program import place_of
from interp.driver.control import Listener, Match
from interp.ir.core import CREATED, Op
from interp.support.diagnostics import Diagnostic, PdlError, Place, shorten
from pdl.loading.contents import Contents
from pdl.rules.roots import traversal
from pdl.running.job import Job
from pdl.tools.explain.current_ir import CurrentIr
from pdl.tools.explain.report import Outcome, Verdict
from pdl.tools.written import Written, by_name_and_place


@define(eq=False)
class WatchedRule:
    """One rule of the run. Without `written` it came compiled, and its `root` is not known."""

    name: str
    place: Place
    benefit: int
    size: int
    is_unranked: bool  # of equal benefits, the first match that is recorded wins
    written: Written | None
    root: str | None  # the name of the op at which its match starts, if it names one
    fired: int = 0


Matches = dict[WatchedRule, Sequence[Op]]
"""The rules that match at one op, each with the ops of its match."""


class Observer(Protocol):
    def inspect(self, op: Op, matches: Matches) -> None:
        """Before the run: this is an op of the input."""

    def visit(self, op: Op, matches: Matches) -> None:
        """The driver tries the rules at this op."""

    def decide(self, op: Op, entry: WatchedRule, verdict: Verdict) -> None:
        """What became of a match."""

    def wants(self, op: Op, entry: WatchedRule) -> bool:
        """Whether to hear what becomes of this match."""


@define(eq=False)
class _PendingMatch:
    """A match in the input, whose root the driver has yet to visit."""

    entry: WatchedRule
    root: Op
    ops: list[Op]
    is_undecided: bool = True


@define
class _Attempt:
    """A rewrite that has begun. `verdicts` are for when it has changed the IR."""

    entry: WatchedRule
    root: Op
    place: Place | None
    verdicts: list[tuple[WatchedRule, Verdict]] = field(factory=list)


class Watcher(Listener):
    """Listens to the driver, and tells an observer what became of each match in one phase."""

    wants_visits = True

    def __init__(self, job: Job) -> None:
        self.ir = CurrentIr(job.document.module)
        self.natives = job.natives
        self.errors: tuple[Diagnostic, ...] = ()
        self.rewrites = 0
        self.erasers: dict[Op, WatchedRule] = {}
        self._job = job
        self._driver = job.driver(listener=self)
        entries = _entries(job.rules, job.options.get("ties") == "mlir")
        self._entries = dict(zip(self._driver.machines, entries, strict=True))
        self.entries = list({entry: None for of_program in entries for entry in of_program})
        self._matches: Matches = {}  # at the op that is being tried
        self._pending: dict[Op, list[_PendingMatch]] = {}  # by each of their ops
        self._attempt: _Attempt | None = None

    def follow(self, observer: Observer) -> None:
        self._observer = observer
        for op in self.ir.module.ops():
            matches = self._probe(op)
            observer.inspect(op, matches)
            for entry, ops in matches.items():
                if observer.wants(op, entry):
                    pending = _PendingMatch(entry, op, list(dict.fromkeys([op, *ops])))
                    for part in pending.ops:
                        self._pending.setdefault(part, []).append(pending)
        try:
            self._job.transform(self._driver)
        except PdlError as problem:
            self.errors = problem.diagnostics
            message = "the rule matched, but its rewrite stopped the run with an error"
            self._end_attempt("failed", message)
        for pending in self._pending_at(self._pending):
            if self._is_excluded(pending.root) and pending.root.block is not None:
                self._report_lost(pending, "unreached", "--function leaves this op out")
            elif pending.root in self._driver.rewriter.sealed:
                reason = "rules leave the body of an outlined function or a decomposition alone"
                self._report_lost(pending, "unreached", reason)
            elif pending.root.block is None and not self.errors:
                self._report_lost(pending, "taken", "a clean-up removed this op first")
            else:
                reason = "the run stopped before the driver came to it"
                self._report_lost(pending, "unreached", reason)
        if self._job.options.get("once") and not self.errors:
            self._report_left_by_once()

    def _is_excluded(self, op: Op) -> bool:
        return self._job.functions is not None and not self._job.functions.may_rewrite(op)

    def _report_left_by_once(self) -> None:
        message = "the rule matches the result, but --once gives this op no further turn"
        for op in self.ir.module.ops():
            if self._is_excluded(op) or op in self._driver.rewriter.sealed:
                continue
            matches = self._probe(op)
            self._observer.inspect(op, matches)
            for entry in matches:
                if self._observer.wants(op, entry):
                    place = self.ir.place(op)
                    verdict = Verdict(entry.name, "unreached", op.name, place, message, entry.place)
                    self._observer.decide(op, entry, verdict)

    def _entry(self, match: Match) -> WatchedRule:
        return self._entries[match.machine][match.found.rule]

    def _probe(self, op: Op) -> Matches:
        """What matches now. The driver does not hear of it."""
        matches: Matches = {}
        for machine, entries in self._entries.items():
            # If a native fails, that counts only when it does so in the run itself.
            with suppress(PdlError):
                matches |= {entries[found.rule]: found.ops for found in machine.matches(op) or ()}
        return matches

    # What the driver reports

    def visited(self, op: Op, matches: Sequence[Match]) -> None:
        if op in self._driver.rewriter.sealed or self._is_excluded(op):
            return
        self._matches = {self._entry(match): match.found.ops for match in matches}
        for pending in self._pending_at([op]):
            if pending.root is op and pending.entry not in self._matches:
                self._report_lost(pending, "taken", "earlier rewrites nearby changed what it tests")
        self._observer.visit(op, self._matches)

    def before(self, match: Match, root: Op) -> None:
        winner = self._entry(match)
        for pending in self._pending_at([root]):
            if pending.root is root:
                pending.is_undecided = False
        wanted = [entry for entry in self._matches if self._observer.wants(root, entry)]
        place = self.ir.place(root) if wanted else None
        self._attempt = _Attempt(winner, root, place)
        if place is not None:
            self._attempt.verdicts = [(e, self._contest(winner, e, root, place)) for e in wanted]

    def _contest(self, winner: WatchedRule, entry: WatchedRule, root: Op, place: Place) -> Verdict:
        if entry is winner:
            others = len(self._matches) > 1
            message = "it goes before the other matches" if others else "no other rule matched"
            return Verdict(entry.name, "fired", root.name, place, message, entry.place)
        reason = why_first(winner, entry)
        if winner.benefit == entry.benefit and (winner.is_unranked or entry.is_unranked):
            reason = "has the same benefit, and the matcher's order favours it"
        message = f"the rule matched, but {shorten(winner.name)} {reason}"
        return Verdict(entry.name, "beaten", root.name, place, message, entry.place, by=winner.name)

    def after(self, match: Match, root: Op) -> None:
        attempt, self._attempt = self._attempt, None
        assert attempt is not None
        winner = attempt.entry
        touched, erased = self._driver.rewriter.touched, self._driver.rewriter.erased
        winner.fired += 1
        self.rewrites += 1
        self.erasers |= dict.fromkeys(erased, winner)
        for op in touched:
            if op.origin == CREATED:
                self.ir.builders.setdefault(op, winner.name)
                self.ir.names.add(op.name)
        for entry, verdict in attempt.verdicts:
            self._observer.decide(root, entry, verdict)
        for pending in self._pending_at([*erased, *touched]):
            if pending.root.block is None or pending.entry not in self._probe(pending.root):
                self._blame(pending, winner, touched)

    def unchanged(self, match: Match, root: Op) -> None:
        self._end_attempt("unchanged", "the rule matched, but its rewrite changed nothing")
        self._matches.pop(self._entry(match), None)

    def _end_attempt(self, outcome: Outcome, message: str) -> None:
        """Report the rewrite that has begun, if there is one, as having come to nothing."""
        attempt, self._attempt = self._attempt, None
        if attempt is None:
            return
        for entry, verdict in attempt.verdicts:
            if entry is attempt.entry:
                ended = Verdict(
                    entry.name, outcome, verdict.op, verdict.place, message, entry.place
                )
                self._observer.decide(attempt.root, entry, ended)
            elif outcome == "failed":
                self._observer.decide(attempt.root, entry, verdict)

    # Matches in the input that the driver never saw

    def _pending_at(self, ops: Iterable[Op]) -> Sequence[_PendingMatch]:
        return list({p: None for op in ops for p in self._pending.get(op, ()) if p.is_undecided})

    def _blame(self, pending: _PendingMatch, culprit: WatchedRule, touched: Sequence[Op]) -> None:
        gone = [op for op in pending.ops if op.block is None]
        lost = (gone or [op for op in pending.ops if op in touched])[0]
        what = "this op" if lost is pending.root else f"its '{shorten(lost.name)}'"
        reason = f"{shorten(culprit.name)} {'took' if gone else 'changed'} {what} first"
        notes = [] if lost is pending.root else [self.ir.note("that is this op", lost)]
        self._report_lost(pending, "taken", reason, culprit.name, notes)

    def _report_lost(
        self,
        pending: _PendingMatch,
        outcome: Outcome,
        reason: str,
        by: str | None = None,
        notes: Iterable[Diagnostic] = (),
    ) -> None:
        pending.is_undecided = False
        entry, root = pending.entry, pending.root
        place, message = self.ir.module.place(root), f"the rule matches the input, but {reason}"
        verdict = Verdict(
            entry.name, outcome, root.name, place, message, entry.place, by=by, notes=tuple(notes)
        )
        self._observer.decide(root, entry, verdict)


def _entries(contents: Contents, mlir_ties: bool) -> list[list[WatchedRule]]:
    """For each program, the entry of each of its rules. Variants share one."""
    sources = by_name_and_place(contents)
    programs = []
    for program in contents.programs:
        entries: dict[object, WatchedRule] = {}
        programs.append(list[WatchedRule]())
        for name, benefit, size, _, origin in program.rules:
            place = place_of(program, origin)
            if (key := (name, place[:3])) not in entries:
                written = sources.get(key)
                root = traversal(written.variants[0]).root.name if written else None
                place = written.span.place if written else place
                is_unranked = mlir_ties or program.first_recorded
                entries[key] = WatchedRule(name, place, benefit, size, is_unranked, written, root)
            programs[-1].append(entries[key])
    return programs
