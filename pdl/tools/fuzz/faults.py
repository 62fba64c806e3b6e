"""What goes wrong when rules run on one input."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import zip_longest
from typing import NamedTuple

from interp.bytecode.program import place_of
from interp.support.diagnostics import PdlError, Place
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.tools.fuzz import runs
from pdl.tools.fuzz.equivalence import differ
from pdl.tools.fuzz.findings import INVALID, LOOP, ORDER, RESULT, TIE, VARIES, FuzzFinding
from pdl.tools.fuzz.processes import ProcessError, Processes
from pdl.tools.fuzz.results import Executor
from pdl.tools.fuzz.runs import Run, Step
from pdl.tools.quoting import listing

_MOST_NAMES = 8  # in one message
_REPEATS = 16  # before a difference is put down to order or a tie, and not to chance


class Fault(NamedTuple):
    """`error` is what a run raised, in the usual order or in another."""

    finding: FuzzFinding
    error: PdlError | None = None


class Examiner:
    """`unchecked` says why fresh processes cannot run these rules, if they cannot."""

    def __init__(
        self, rules: RuleSet, processes: Processes, executor: Executor | None = None
    ) -> None:
        self.rules = rules
        self.executor = executor
        self.unchecked: str | None = None
        self._processes = processes
        self._has_natives = bool(contents_of(rules).native_sources)
        if self._has_natives:
            try:
                processes.call(runs.keep, rules)
            except ProcessError as problem:
                self.unchecked = str(problem)

    def examine(
        self, text: str, skip: Collection[str], small_budget: bool
    ) -> tuple[Run, Fault | None]:
        """The usual run, and the first fault."""
        run = Run(self.rules, text, small_budget)
        fault = self._first_fault(text, skip, small_budget, run)
        if fault is None or fault.finding.kind in skip:
            return run, None
        return run, fault

    def _first_fault(
        self, text: str, skip: Collection[str], small_budget: bool, run: Run
    ) -> Fault | None:
        """The order matters: each kind of fault would confuse the checks after it."""
        if VARIES not in skip and (variation := self._variation(text, small_budget, run, 1)):
            return variation
        if run.error:
            return self._failure(text, run, run.error)
        if RESULT not in skip and (change := self._changed_result(text, small_budget, run)):
            return change
        difference = next(self._differences(text, skip, small_budget, run), None)
        if difference is None:
            return None
        return self._variation(text, small_budget, run, _REPEATS) or difference

    def _fault(
        self, kind: str, message: str, names: Collection[str], text: str, *outputs: str
    ) -> Fault:
        place = self.place(next(iter(names))) if names else None
        return Fault(FuzzFinding(kind, "error", message, tuple(names), place, text, outputs))

    def _difference(
        self, kind: str, message: str, names: Collection[str], text: str, run: Run, other: Run
    ) -> Fault:
        fault = self._fault(kind, message, names, text, run.output(), other.output())
        return fault._replace(error=other.error)

    def place(self, name: str) -> Place | None:
        """Where a rule is written."""
        contents = contents_of(self.rules)
        for program in contents.programs:
            for rule in program.rules:
                if rule.name == name:
                    return contents.with_excerpt(place_of(program, rule.origin))
        return None

    def _in_order(self, names: Collection[str]) -> list[str]:
        return [name for name in self.rules.names if name in names]

    def _failure(self, text: str, run: Run, error: PdlError) -> Fault:
        if run.has_looped:
            names = self._in_order(run.names)
            verb = "stops" if len(names) == 1 else "stop"
            message = f"no fixed point: {_listed(names)} never {verb} firing"
            return self._fault(LOOP, message, names, text)._replace(error=error)
        first = error.diagnostics[0]
        message = f"{first.message} (in rule {first.rule})" if first.rule else first.message
        names = [first.rule] if first.rule else []
        return self._fault(INVALID, message, names, text)._replace(error=error)

    def _changed_result(self, text: str, small_budget: bool, run: Run) -> Fault | None:
        change = self.executor.change(text, run, small_budget) if self.executor else None
        if change is None:
            return None
        fault = self._fault(RESULT, f"{change.rule} {change.message}", [change.rule], text)
        return Fault(fault.finding._replace(arguments=change.arguments))

    def _variation(self, text: str, small_budget: bool, run: Run, repeats: int) -> Fault | None:
        if not self._has_natives:
            return None
        again = [run, *[Run(self.rules, text, small_budget) for _ in range(repeats)]]
        outcomes = [(one.output(), one.steps) for one in again]
        if len({output for output, _ in outcomes}) == 1 and self.unchecked is None:
            try:
                outcomes = self._processes.call(runs.run_kept, text, small_budget)
            except ProcessError as problem:
                self.unchecked = str(problem)
        for output, steps in outcomes:
            if output != outcomes[0][0]:
                names = _first_to_differ(outcomes[0][1], steps)
                message = "the same input gives different results from run to run"
                if names:
                    message += f"; look at the natives of {_listed(names)}"
                return self._fault(VARIES, message, names, text, outcomes[0][0], output)
        return None

    def _differences(
        self, text: str, skip: Collection[str], small_budget: bool, run: Run
    ) -> Iterator[Fault]:
        ties = {} if TIE in skip else run.ties
        for loser, winner in ties.items():
            other = Run(self.rules, text, small_budget, favoured=loser)
            if differ(self.rules, run, other):
                message = (
                    f"{winner} and {loser} tie, and give different results; {winner} wins only "
                    "because it comes first, so give one of them a higher benefit"
                )
                yield self._difference(TIE, message, (winner, loser), text, run, other)
        if ORDER in skip or not run.steps:
            return
        for order in range(1, runs.ORDERS):
            other = Run(self.rules, text, small_budget, order)
            if differ(self.rules, run, other):
                names = self._in_order({*run.names, *other.names})
                message = (
                    f"the result of {_listed(names)} depends on the order in which ops are visited"
                )
                yield self._difference(ORDER, message, names, text, run, other)


def _first_to_differ(first: list[Step], second: list[Step]) -> list[str]:
    pair = next((pair for pair in zip_longest(first, second) if pair[0] != pair[1]), first[-1:])
    return list(dict.fromkeys([step.rule for step in pair if step]))


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMES:
        return listing(names, _MOST_NAMES)
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
