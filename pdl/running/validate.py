"""`--validate`: MLIR verifies a job's output, and both programs run on the same inputs.

On a fault, the job is repeated up to one step or another, to find the first after which it shows.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from interp.bytecode.program import place_of
from interp.driver.control import Listener, Match
from interp.ir.core import Op
from interp.support.diagnostics import (
    Diagnostic,
    PdlError,
    Place,
    Source,
    counted,
    error,
    note,
    warning,
)
from interp.text.printer import print_module
from pdl.running.execution.arrays import CannotRunError
from pdl.running.execution.compare import Baseline, Engines, Tolerance, first_to_show
from pdl.running.execution.inputs import Kind, draw
from pdl.running.execution.programs import Function, Program
from pdl.running.execution.specified import meaning_of
from pdl.running.job import Job

_SECONDS = 300  # for one call of a tool
_MOST_SCALARS = 1 << 28  # in a function's arguments
_FEW_SCALARS = 64  # so few that a function gets more trials
_ROUNDS_IF_FEW = 16
_MOST_SCALARS_SHOWN = 16


def validate(job: Job, changed: bool) -> list[Diagnostic]:
    """Notes on what was compared. Raises `PdlError` unless the job has kept the results."""
    if not changed:
        return [note("nothing changed, so there is nothing to validate", _start_of(job))]
    with Engines(job.options.get("opt_timeout") or _SECONDS, is_exact=False) as engines:
        try:
            return _Validation(job, engines).run()
        except CannotRunError as problem:
            raise error(f"cannot validate: {problem}", _start_of(job)) from None


def _start_of(job: Job) -> Place:
    source = job.document.module.source
    return Place(source.name, source.first_line, 1)


class _Step(NamedTuple):
    """A rewrite, or a run of a clean-up that changed something."""

    title: str
    offset: int | None = None  # of the op that was rewritten
    rule: str | None = None
    rule_place: Place | None = None


class _StopError(Exception):
    pass


class _Replay(Listener):
    """Repeats a job. With `last`, it stops after that step, counted from 0."""

    def __init__(self, job: Job, last: int | None = None) -> None:
        self.steps: list[_Step] = []
        self._last = last
        self._offset = 0
        again = Job(job.document.given, job.first_rules, job.options | {"trace": None})
        again.after_cleanup = lambda name: self._take(_Step(f"--{name}"))
        self.module = again.document.module
        with suppress(_StopError):
            for _ in again.each_phase():
                again.transform(again.driver(self))

    def before(self, match: Match, root: Op) -> None:
        self._offset = root.start

    def after(self, match: Match, root: Op) -> None:
        place = place_of(match.machine.program, match.rule.origin)
        self._take(_Step("this rewrite", self._offset, match.rule.name, place))

    def _take(self, step: _Step) -> None:
        self.steps.append(step)
        if len(self.steps) - 1 == self._last:
            raise _StopError


class _Fault(NamedTuple):
    """`message` follows the name of the step that is to blame."""

    message: str
    notes: tuple[Diagnostic, ...] = ()


_Check = Callable[[Program], _Fault | None]


class _Validation:
    def __init__(self, job: Job, engines: Engines) -> None:
        self._job = job
        self._engines = engines
        self._module = job.document.module
        self._before = Program(self._module.source, self._module.dialects)
        style = "keep" if job.document.tool else job.options.get("style", "keep")
        self._after = self._program(print_module(self._module, style))
        self._engine = engines.choose(self._before, self._after)

    def _program(self, text: str) -> Program:
        return Program(Source(self._module.source.name, text), self._module.dialects)

    def run(self) -> list[Diagnostic]:
        if refusal := self._engine.refusal(self._before.text):
            raise CannotRunError(f"MLIR refuses the input: {refusal}")
        self._require(self._is_valid)
        notes = []
        for function in self._functions():
            notes += self._compare(function)
        return notes

    def _is_valid(self, program: Program) -> _Fault | None:
        refusal = self._engines.choose(program, self._before).refusal(program.text)
        return _Fault(f"leaves IR that MLIR refuses: {refusal}") if refusal else None

    def _functions(self) -> list[Function]:
        """Those to run: the entries that the job may have affected."""
        before, after = self._before, self._after
        if before.spelled(before.outside_functions()) != after.spelled(after.outside_functions()):
            raise CannotRunError("ops changed outside the functions of the top level")
        entries = before.entries()
        for function in entries:
            if function.name not in after.functions and not function.is_private:
                raise CannotRunError(f"@{function.name} is gone")
        kept = [function for function in entries if function.name in after.functions]
        if not kept:
            raise CannotRunError("there is no function to run")
        return [it for it in kept if not it.is_same_as(after.functions[it.name])] or kept[:1]

    def _compare(self, function: Function) -> list[Diagnostic]:
        options, name = self._job.options, function.name
        tolerance = Tolerance.of(function, options.get("rtol"), options.get("atol"))
        within = f"rtol {tolerance.rtol:g}, atol {tolerance.atol:g}"
        baseline = self._baseline(function, tolerance)

        def is_unchanged(program: Program) -> _Fault | None:
            if name not in program.functions:
                return None
            engine = self._engines.choose(program, self._before)
            difference = baseline.difference(program.functions[name], engine)
            if difference is None:
                return None
            notes = []
            if 0 < function.count_inputs() <= _MOST_SCALARS_SHOWN:
                notes.append(note(f"with {', '.join(difference.arguments(function))}"))
            if function.floats():
                notes.append(note(f"floats must agree within {within}; see --rtol and --atol"))
            return _Fault(f"changes what @{name} computes: {difference.what}", tuple(notes))

        self._require(is_unchanged)
        blind = baseline.blind_outputs()
        hidden = "nothing but NaN, infinities, poison or numbers below atol"
        if len(blind) == len(function.outputs):
            raise CannotRunError(f"@{name} gives {hidden}, so comparing it proves nothing")
        place = self._before.module.place(function.op)._replace(excerpt="")
        how = f"{counted(len(baseline), 'input')}, with {self._engine.name}"
        how += f" ({within})" if function.floats() else ""
        return [
            note(f"@{name} gives the same results on {how}", place),
            *[warning(f"result {at} of @{name} is {hidden}", place) for at in blind],
        ]

    def _baseline(self, function: Function, tolerance: Tolerance) -> Baseline:
        scalars = function.count_inputs()
        if scalars > _MOST_SCALARS:
            raise CannotRunError(f"@{function.name} takes more than {_MOST_SCALARS:,} numbers")
        # Large numbers could keep a loop going, and would magnify the rounding in a dot.
        is_plain = all(meaning_of(op.name) or op.has_trait("Terminator") for op in function.ops)
        kinds = [Kind.MODEST, Kind.SIGNED, Kind.WIDE if is_plain else Kind.MODEST]
        if is_plain or not function.floats():
            kinds.append(Kind.POSITIVE)
        rounds = _ROUNDS_IF_FEW if scalars <= _FEW_SCALARS else 1

        def on(kinds: list[Kind]) -> Baseline:
            seed, inputs = self._job.options.get("seed", 0), function.type.inputs
            trials = draw(
                inputs, kinds * rounds if inputs else kinds[:1], seed, function.integers()
            )
            return Baseline(function, self._engine, trials, tolerance, is_strict=False)

        baseline = on(kinds)
        if Kind.POSITIVE not in kinds and baseline.has_nan():
            return on([*kinds, Kind.POSITIVE])
        return baseline

    def _require(self, check: _Check) -> None:
        """If the output fails the check, raise an error that names the first step to do so."""
        last_fault = check(self._after)
        if last_fault is None:
            return
        faults: dict[int, _Fault | None] = {}

        def shows(step: int) -> bool:
            # Half-way through a change of types, the IR may be neither valid nor runnable.
            with suppress(CannotRunError, PdlError):
                text = print_module(_Replay(self._job, step).module, "keep")
                faults[step] = check(self._program(text))
            return faults.get(step) is not None

        steps = _Replay(self._job).steps
        at = first_to_show(len(steps), shows)
        step = steps[at] if at < len(steps) else _Step("rewriting")
        fault = faults.get(at) or last_fault
        notes = [*fault.notes]
        if step.rule_place is not None:
            count = f"step {at + 1} of {len(steps)}"
            notes.insert(0, note(f"the rule is here; it made {count}", step.rule_place))
        source = self._module.source
        place = _start_of(self._job) if step.offset is None else source.place(step.offset)
        raise error(f"{step.title} {fault.message}", place, step.rule, notes)
