"""`--run`: whether the rules change what an example computes, and which rule does."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from interp.driver.control import Match
from interp.ir.core import Op
from interp.support.diagnostics import PdlError, Source
from interp.text.printer import print_module
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.running.execution.arrays import CannotRunError
from pdl.running.execution.compare import Baseline, Difference, Engines, Tolerance, first_to_show
from pdl.running.execution.inputs import Kind, Trial, draw, simpler
from pdl.running.execution.programs import Function, Program
from pdl.tools.fuzz.runs import Run

SECONDS = 60
"""For one call of a tool."""

_WITH_EDGES = (Kind.ROUND, Kind.SPECIAL, Kind.EXTREME, Kind.SPECIAL, Kind.MODEST, Kind.POSITIVE)
_ORDINARY = (Kind.POSITIVE,)
_SCALARS_TO_TRY = 256  # of each function's arguments, over all its trials
_FEWEST_TRIALS, _MOST_TRIALS = 12, 96
_MOST_SHRINKS = 16
_MOST_PROPOSALS = 64  # in one round of shrinking


class Running(NamedTuple):
    """With either of these the rules may round: all floats get a tolerance, and no edge values."""

    rtol: float | None = None
    atol: float | None = None


class Change(NamedTuple):
    """`message` follows the rule's name. `arguments` are those on which it shows."""

    rule: str
    message: str
    arguments: tuple[str, ...] = ()


class _Recording(Run):
    """Keeps the IR after each rewrite."""

    def __init__(self, rules: RuleSet, text: str, small_budget: bool) -> None:
        self.texts: list[str] = []
        super().__init__(rules, text, small_budget)

    def after(self, match: Match, root: Op) -> None:
        super().after(match, root)
        self.texts.append(print_module(self.module))


class Executor:
    """`obstacles` has each run that was looked at: why its IR could not be run, or else None."""

    def __init__(self, rules: RuleSet, engines: Engines, running: Running) -> None:
        self._rules = rules
        self._engines = engines
        self._running = running
        self._is_strict = running.rtol is None and running.atol is None
        self.obstacles: WeakKeyDictionary[Run, str | None] = WeakKeyDictionary()

    def change(self, text: str, run: Run, small_budget: bool) -> Change | None:
        """Only a run with the full budget, as of a finding, gets its arguments shrunk."""
        if not run.steps:
            return None
        self.obstacles[run] = None
        try:
            before, after = self._program(text), self._program(run.output())
            functions = [it for it in before.entries() if it.name in after.functions]
            if not functions:
                raise CannotRunError("there is no function to run")
            changes = (self._change_in(it, after, run, small_budget) for it in functions)
            return next(filter(None, changes), None)
        except (CannotRunError, PdlError) as problem:
            self.obstacles[run] = str(problem)
            return None

    def _program(self, text: str) -> Program:
        return Program(Source("<input>", text), contents_of(self._rules).dialects)

    def _baseline(self, function: Function, after: Program, trials: list[Trial]) -> Baseline:
        engine = self._engines.choose(function.program, after)
        tolerance = Tolerance.of(function, self._running.rtol, self._running.atol)
        return Baseline(function, engine, trials, tolerance, self._is_strict)

    def _trials(self, function: Function) -> list[Trial]:
        """They depend on nothing but the function, so that a finding can be replayed."""
        scalars = function.count_inputs()
        count = min(max(_SCALARS_TO_TRY // scalars, _FEWEST_TRIALS), _MOST_TRIALS) if scalars else 1
        kinds = (_WITH_EDGES if self._is_strict else _ORDINARY) * count
        return draw(function.type.inputs, kinds[:count], 0, function.integers())

    def _fault(self, baseline: Baseline, after: Program) -> Difference | str | None:
        """A difference, or what the verifier says."""
        engine = self._engines.choose(after, baseline.function.program)
        try:
            return baseline.difference(after.functions[baseline.function.name], engine)
        except CannotRunError:
            if refusal := engine.refusal(after.text):
                return refusal
            raise

    def _change_in(
        self, function: Function, after: Program, run: Run, small_budget: bool
    ) -> Change | None:
        baseline = self._baseline(function, after, self._trials(function))
        fault = self._fault(baseline, after)
        if fault is None:
            if len(baseline.blind_outputs()) == len(function.outputs):
                raise CannotRunError("no input gave a result that can be compared")
            return None
        faults = {len(run.steps) - 1: (fault, after)}
        texts = _Recording(self._rules, function.program.text, small_budget).texts

        def shows(step: int) -> bool:
            with suppress(CannotRunError, PdlError):
                if step not in faults and step < len(texts):
                    program = self._program(texts[step])
                    found = self._fault(baseline, program)
                    if found is not None and type(found) is type(fault):
                        faults[step] = found, program
            return step in faults

        step = first_to_show(len(run.steps), shows)
        (first, program), rule = faults[step], run.steps[step].rule
        if isinstance(first, str):
            return Change(rule, f"leaves IR that MLIR refuses: {first}")
        if not small_budget:
            first = self._shrunk(first, function, program)
        return Change(rule, f"changes a result: {first.what}", tuple(first.arguments(function)))

    def _shrunk(self, difference: Difference, function: Function, after: Program) -> Difference:
        with suppress(CannotRunError):
            for _ in range(_MOST_SHRINKS):
                trials = list(islice(simpler(difference.trial), _MOST_PROPOSALS))
                found = trials and self._fault(self._baseline(function, after, trials), after)
                if not isinstance(found, Difference):
                    break
                difference = found
        return difference
