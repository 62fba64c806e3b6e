"""Following the real run of the driver: what matched at each op, what won, and what was lost."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from attrs import define, field

from interp.bytecode.precedence import why_first
from interp.bytecode.program import Program, place_of
from interp.ir.core import CREATED, Op
from interp.support.diagnostics import Diagnostic, PdlError, Place, shorten
from interp.vm.machine import Machine
from interp.vm.rewriting import Found
from pdl.loading.read import read_rules
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.rules.roots import traversal
from pdl.running.job import Job
from pdl.tools.explain.report import Outcome, Verdict
from pdl.tools.explain.scene import Scene
from pdl.tools.written import Written, as_written


@define(eq=False)
class Entry:
    """One rule of the run. Without `written` it came compiled, and its `root` is not known."""

    name: str
    place: Place
    benefit: int
    size: int
    is_unranked: bool  # of equal benefits, the first match that is recorded wins
    written: Written | None
    root: str | None  # the name of the op at which its match starts, if it names one
    fired: int = 0


Matches = dict[Entry, Sequence[Op]]
"""The rules that match at one op, each with the ops of its match."""


class Observer(Protocol):
    def look(self, op: Op, matches: Matches) -> None:
        """Before the run: this is an op of the input."""

    def visit(self, op: Op, matches: Matches) -> None:
        """The driver tries the rules at this op."""

    def decide(self, op: Op, entry: Entry, verdict: Verdict) -> None:
        """What became of a match."""

    def wants(self, op: Op, entry: Entry) -> bool:
        """Whether to hear what becomes of this match."""


@define(eq=False)
class _Promise:
    """A match in the input, which the driver has yet to come to."""

    entry: Entry
    root: Op
    ops: list[Op]
    is_open: bool = True


@define
class _Attempt:
    """A rewrite that has begun. `verdicts` are for when it has changed the IR."""

    entry: Entry
    root: Op
    place: Place | None
    verdicts: list[tuple[Entry, Verdict]] = field(factory=list)


class Run:
    """Is the driver's listener, and has its machines report each op that they try."""

    def __init__(self, job: Job, rules: RuleSet) -> None:
        self.scene = Scene(job.document.module)
        self.natives = contents_of(rules).checked_natives()
        self.errors: tuple[Diagnostic, ...] = ()
        self.rewrites = 0
        self.erasers: dict[Op, Entry] = {}
        self._job = job
        self._machines: list[_ReportingMachine] = []
        self._driver = job.driver(listener=self, make_machine=self._machine)
        self._entries = _entries(rules, job._options.get("ties") == "mlir")
        self.entries = list({one: None for entries in self._entries for one in entries})
        self._matches: Matches = {}  # at the op that is being tried
        self._promises: dict[Op, list[_Promise]] = {}  # by each of their ops
        self._attempt: _Attempt | None = None

    def follow(self, observer: Observer) -> None:
        self._observer = observer
        for op in self.scene.module.ops():
            matches = self._probe(op)
            observer.look(op, matches)
            for entry, ops in matches.items():
                if observer.wants(op, entry):
                    promise = _Promise(entry, op, list(dict.fromkeys([op, *ops])))
                    for part in promise.ops:
                        self._promises.setdefault(part, []).append(promise)
        try:
            self._job.transform(self._driver)
        except PdlError as problem:
            self.errors = problem.diagnostics
            self._close("failed", "the rule matched, but its rewrite stopped the run with an error")
        self._close()
        for promise in self._open(self._promises):
            self._break(promise, "unreached", "the run stopped before the driver came to it")

    # What the machines say

    def _machine(self, program: Program, *rest: Any) -> Machine:
        machine = _ReportingMachine(program, *rest)
        machine.run = self
        self._machines.append(machine)
        return machine

    def _named(self, machine: Machine, found: Iterable[Found]) -> Matches:
        entries = self._entries[self._driver.machines.index(machine)]
        return {entries[one.rule]: one.ops for one in found}

    def _probe(self, op: Op) -> Matches:
        """What matches now, unknown to the driver."""
        matches: Matches = {}
        for machine in self._machines:
            try:
                matches |= self._named(machine, machine.unreported(op))
            except PdlError:
                continue  # a native failed; that counts only if it does so in the run itself
        return matches

    def try_rules(self, machine: _ReportingMachine, op: Op) -> list[Found]:
        """The driver asks each machine in turn about an op."""
        if machine is self._machines[0]:
            self._close()
            self._matches = {}
        if found := machine.unreported(op):
            self._matches |= self._named(machine, found)
        if machine is self._machines[-1]:
            self._visited(op)
        return found

    def _visited(self, op: Op) -> None:
        for promise in self._open([op]):
            if promise.root is op and promise.entry not in self._matches:
                self._break(promise, "taken", "earlier rewrites nearby changed what it tests")
        self._observer.visit(op, self._matches)

    # What the driver says

    def before(self, machine: Machine, found: Found, root: Op) -> None:
        self._close()
        (winner,) = self._named(machine, [found])
        for promise in self._open([root]):
            promise.is_open = promise.root is not root
        wanted = [entry for entry in self._matches if self._observer.wants(root, entry)]
        place = self.scene.place(root) if wanted else None
        self._attempt = _Attempt(winner, root, place)
        if place is not None:
            self._attempt.verdicts = [(e, self._contest(winner, e, root, place)) for e in wanted]

    def _contest(self, winner: Entry, entry: Entry, root: Op, place: Place) -> Verdict:
        if entry is winner:
            others = len(self._matches) > 1
            message = "it goes before the other matches" if others else "no other rule matched"
            return Verdict(entry.name, "fired", root.name, place, message, entry.place)
        reason = why_first(winner, entry)
        if winner.benefit == entry.benefit and (winner.is_unranked or entry.is_unranked):
            reason = "has the same benefit, and the matcher's order favours it"
        message = f"the rule matched, but {shorten(winner.name)} {reason}"
        return Verdict(entry.name, "beaten", root.name, place, message, entry.place, by=winner.name)

    def after(self, machine: Machine, found: Found, root: Op) -> None:
        attempt, self._attempt = self._attempt, None
        assert attempt is not None
        winner, touched, erased = attempt.entry, machine.rewriter.touched, machine.rewriter.erased
        winner.fired += 1
        self.rewrites += 1
        self.erasers |= dict.fromkeys(erased, winner)
        for op in touched:
            if op.origin == CREATED:
                self.scene.builders.setdefault(op, winner.name)
                self.scene.names.add(op.name)
        for entry, verdict in attempt.verdicts:
            self._observer.decide(root, entry, verdict)
        for promise in self._open([*erased, *touched]):
            if promise.root.block is None or promise.entry not in self._probe(promise.root):
                self._blame(promise, winner, touched)

    def _close(
        self,
        outcome: Outcome = "unchanged",
        message: str = "the rule matched, but its rewrite changed nothing",
    ) -> None:
        """End a rewrite that `after` did not."""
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
        if outcome == "unchanged":
            self._matches.pop(attempt.entry, None)

    # Matches in the input that the driver never saw

    def _open(self, ops: Iterable[Op]) -> Sequence[_Promise]:
        return list({p: None for op in ops for p in self._promises.get(op, ()) if p.is_open})

    def _blame(self, promise: _Promise, culprit: Entry, touched: Sequence[Op]) -> None:
        gone = [op for op in promise.ops if op.block is None]
        lost = (gone or [op for op in promise.ops if op in touched])[0]
        what = "this op" if lost is promise.root else f"its '{shorten(lost.name)}'"
        reason = f"{shorten(culprit.name)} {'took' if gone else 'changed'} {what} first"
        notes = [] if lost is promise.root else [self.scene.note("that is this op", lost)]
        self._break(promise, "taken", reason, culprit.name, notes)

    def _break(
        self,
        promise: _Promise,
        outcome: Outcome,
        reason: str,
        by: str | None = None,
        notes: Iterable[Diagnostic] = (),
    ) -> None:
        promise.is_open = False
        entry, root = promise.entry, promise.root
        place, message = self.scene.module.place(root), f"the rule matches the input, but {reason}"
        verdict = Verdict(
            entry.name, outcome, root.name, place, message, entry.place, by=by, notes=tuple(notes)
        )
        self._observer.decide(root, entry, verdict)


class _ReportingMachine(Machine):
    run: Run

    def unreported(self, op: Op) -> list[Found]:
        return [one for _, found in super().search([op], {}) for one in found]

    def search(self, ops: list[Op], urgent: dict[Op, None]) -> Iterator[tuple[Op, list[Found]]]:
        while ops or urgent:
            op = urgent.popitem()[0] if urgent else ops.pop()
            if op.block is not None and (found := self.run.try_rules(self, op)):
                yield op, found


def _entries(rules: RuleSet, mlir_ties: bool) -> list[list[Entry]]:
    """For each program, the entry of each of its rules. Variants share one."""
    contents = contents_of(rules)
    read = read_rules(contents.sources.values(), contents.include_dirs, contents.tables)
    sources = {
        (written.name, written.span.place[:3]): written
        for file in read
        if not isinstance(file, Program)
        for written in as_written(file.rules)
    }
    programs = []
    for program in contents.programs:
        entries: dict[object, Entry] = {}
        programs.append(list[Entry]())
        for name, benefit, size, _, origin in program.rules:
            place = place_of(program, origin)
            if (key := (name, place[:3])) not in entries:
                written = sources.get(key)
                root = traversal(written.variants[0]).root.name if written else None
                place = written.span.place if written else place
                is_unranked = mlir_ties or program.first_recorded
                entries[key] = Entry(name, place, benefit, size, is_unranked, written, root)
            programs[-1].append(entries[key])
    return programs
