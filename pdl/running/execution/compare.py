"""Whether a function gives the same results after a rewrite as before it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from statistics import median
from typing import NamedTuple, Self

from interp.ir.types import ComplexType, FloatType, element_type
from interp.symbolic.ops import shape_of
from interp.symbolic.terms import FALSE, TRUE
from pdl.running.execution import jaxlib
from pdl.running.execution.arrays import Array, CannotRunError, as_tensor, scalar_of, spell_scalar
from pdl.running.execution.engine import Engine, Outputs
from pdl.running.execution.inputs import Kind, Trial
from pdl.running.execution.mlir_runner import MlirRunner
from pdl.running.execution.programs import Function, Program
from pdl.running.execution.specified import Freedom, Specified, specified

_NEUTRAL_DIALECTS = {"builtin", "func"}
_MAGNIFY_ROUNDING = (Kind.EXTREME, Kind.MODEST)  # as sums overflow, or nearly cancel
_MOST_IN_TURN = 8  # steps that are tried one by one; more are bisected


class Tolerance(NamedTuple):
    """Floats agree within `atol + rtol * size`, where `size` is the old value's magnitude, or the
    median magnitude in its array if that is more: a sum that cancels keeps its terms' errors.
    """

    rtol: float
    atol: float

    @staticmethod
    def of(function: Function, rtol: float | None, atol: float | None) -> Tolerance:
        """What is not given depends on the least precise float that the function has."""
        bits = min([it.format.fraction_bits for it in function.floats()], default=math.inf)
        usual = next(tolerance for least, tolerance in _BY_FRACTION_BITS if bits >= least)
        return Tolerance(usual.rtol if rtol is None else rtol, usual.atol if atol is None else atol)


_BY_FRACTION_BITS = (
    (52, Tolerance(1e-9, 1e-12)),
    (23, Tolerance(1e-4, 1e-6)),
    (10, Tolerance(1e-2, 1e-3)),
    (0, Tolerance(5e-2, 1e-2)),
)


class Engines:
    """Those of one job. With `is_exact`, none of them rounds otherwise than the ops say."""

    def __init__(self, seconds: float, is_exact: bool) -> None:
        self._jaxlib = jaxlib.Jaxlib(seconds, is_exact)
        self._runner = MlirRunner(seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._jaxlib.close()

    def choose(self, *programs: Program) -> Engine:
        """The one for the first of these programs that has ops to tell by."""
        for program in programs:
            dialects = {op.name.partition(".")[0] for op in program.module.ops()}
            if dialects - _NEUTRAL_DIALECTS:
                return self._jaxlib if dialects & jaxlib.DIALECTS else self._runner
        return self._runner


class Difference(NamedTuple):
    """`what` is a clause, such as "result 0 was 1, and is now 2"."""

    what: str
    trial: Trial

    def arguments(self, function: Function) -> list[str]:
        names = [argument.name for argument in function.op.regions[0].blocks[0].arguments]
        return [
            f"{name} = {array}" for name, array in zip(names, self.trial.arguments, strict=True)
        ]


class _Run:
    """The old function in one trial."""

    def __init__(self, function: Function, trial: Trial) -> None:
        self.function = function
        self.trial = trial
        self.outputs: Outputs = []

    @cached_property
    def specified(self) -> list[Specified] | None:
        return specified(self.function, self.trial.arguments)


class Baseline:
    """What a function gives in some trials, to compare rewritten ones with.

    With `is_strict`, the tolerance is only for results that the ops leave free to round. Trials in
    which the function has undefined behaviour or crashes are dropped.
    """

    def __init__(
        self,
        function: Function,
        engine: Engine,
        trials: Sequence[Trial],
        tolerance: Tolerance,
        is_strict: bool,
    ) -> None:
        self.function = function
        self._tolerance = tolerance
        self._is_strict = is_strict
        if not function.outputs:
            raise CannotRunError(f"@{function.name} has no results to compare")
        for type_ in function.outputs:
            as_tensor(type_)
        runs = [_Run(function, trial) for trial in trials]
        runs = [run for run in runs if not engine.has_poison or run.specified is not None]
        for run, outputs in zip(runs, engine.run(function, _trials(runs)), strict=True):
            run.outputs = outputs or []
        self._runs = [run for run in runs if run.outputs]
        self._has_poison = engine.has_poison
        if not self._runs:
            raise CannotRunError(
                f"@{function.name} crashes {engine.name} or has undefined behaviour on every input"
            )

    def __len__(self) -> int:
        return len(self._runs)

    def blind_outputs(self) -> list[int]:
        """Those in which no trial gives a number that could show a change."""
        outputs = range(len(self.function.outputs))
        return [at for at in outputs if not any(self._is_telling(run, at) for run in self._runs)]

    def has_nan(self) -> bool:
        """Whether some output has a NaN in every trial."""
        columns = zip(*[run.outputs for run in self._runs], strict=True)
        return any(all(any(map(math.isnan, _numbers(it))) for it in column) for column in columns)

    def _is_telling(self, run: _Run, at: int) -> bool:
        array = run.outputs[at]
        rule = run.specified[at] if self._has_poison and run.specified else Specified()
        if not array.data:
            return True  # its type says all
        if rule.freedom is Freedom.ANY:
            return False
        is_float = isinstance(scalar_of(array.type), FloatType)
        for place, number in enumerate(_numbers(array)):
            is_clear = number == 0 or self._tolerance.atol < abs(number) < math.inf
            is_compared = self._is_strict or is_clear or not is_float
            if is_compared and not _may_be_poison(
                rule, _element_at(array, place), is_float and math.isfinite(number)
            ):
                return True
        return False

    def difference(self, rewritten: Function, engine: Engine) -> Difference | None:
        """The first one. Raises `CannotRunError`."""
        if rewritten.type is not self.function.type:
            raise CannotRunError(
                f"the type of @{rewritten.name} went from {self.function.type} to {rewritten.type}"
            )
        outputs = engine.run(rewritten, _trials(self._runs))
        if not (engine.has_poison or any(outputs)):
            raise CannotRunError(f"the rewritten @{rewritten.name} crashes {engine.name}")
        for run, new in zip(self._runs, outputs, strict=True):
            if engine.has_poison or (new and new != run.outputs):
                rules = specified(rewritten, run.trial.arguments)
                if what := next(self._changes(run, new, rules), None):
                    return Difference(what, run.trial)
        return None

    def _changes(
        self, run: _Run, outputs: Outputs | None, rules: list[Specified] | None
    ) -> Iterator[str]:
        if run.specified is None:
            return
        if rules is None or outputs is None:
            yield "it now has undefined behaviour" if rules is None else "it now crashes"
            return
        results = len(self.function.type.results)
        for at, (old, new) in enumerate(zip(run.outputs, outputs, strict=True)):
            title = f"result {at}" if at < results else f"memref argument {at - results}"
            pair = _Pair(old, new, run.specified[at], rules[at])
            for change in pair.changes(self._tolerance, self._is_strict, run.trial.kind):
                yield f"{title}{change}"


def _trials(runs: Sequence[_Run]) -> list[Trial]:
    return [run.trial for run in runs]


def _numbers(array: Array) -> Iterator[float]:
    scalar = scalar_of(array.type)
    decode = scalar.format.decode if isinstance(scalar, FloatType) else scalar.wrap
    return map(decode, array.scalars())


def _element_at(array: Array, place: int) -> int:
    """The element that holds this scalar."""
    return place // 2 if isinstance(element_type(array.type), ComplexType) else place


def _may_be_poison(rule: Specified, at: int, is_finite_float: bool) -> bool:
    """Where the meanings cannot tell, a finite float is taken not to be."""
    poison = rule.poison(at)
    return poison is TRUE or (poison is not FALSE and not is_finite_float)


class _Pair(NamedTuple):
    """One output before and after, as it was computed and as it is specified."""

    old: Array
    new: Array
    old_rule: Specified
    new_rule: Specified

    def changes(self, tolerance: Tolerance, is_strict: bool, kind: Kind) -> Iterator[str]:
        freedom = self.old_rule.freedom
        is_magnified = is_strict and freedom is Freedom.ROUNDING and kind in _MAGNIFY_ROUNDING
        if freedom is Freedom.ANY or is_magnified:
            return
        if self.old == self.new and not self.new_rule.has_poison():
            return
        scalar = scalar_of(self.old.type)
        agree = self._agreement(None if is_strict and freedom is Freedom.NONE else tolerance)
        for place, (old, new) in enumerate(
            zip(self.old.scalars(), self.new.scalars(), strict=True)
        ):
            at = _element_at(self.old, place)
            if self.old_rule.poison(at) is FALSE and self.new_rule.poison(at) is TRUE:
                now = "poison"
            elif old == new or agree(old, new) or self._is_excused(at, old):
                continue
            else:
                now = spell_scalar(new, scalar)
            yield f"{self._index(at)} was {spell_scalar(old, scalar)}, and is now {now}"

    def _agreement(self, tolerance: Tolerance | None) -> Callable[[int, int], bool]:
        """Whether two scalars with other bits are as good as each other."""
        scalar = scalar_of(self.old.type)
        if not isinstance(scalar, FloatType):
            return lambda old, new: False
        typical = median([abs(it) for it in _numbers(self.old) if math.isfinite(it)] or [0.0])

        def agree(old: int, new: int) -> bool:
            a, b = scalar.format.decode(old), scalar.format.decode(new)
            if tolerance is None or not math.isfinite(a):
                return math.isnan(a) and math.isnan(b)
            return abs(a - b) <= tolerance.atol + tolerance.rtol * max(abs(a), typical)

        return agree

    def _is_excused(self, at: int, bits: int) -> bool:
        """Whether the old element was poison, or the meanings show that the tool is at fault."""
        scalar = scalar_of(self.old.type)
        is_finite = isinstance(scalar, FloatType) and math.isfinite(scalar.format.decode(bits))
        if _may_be_poison(self.old_rule, at, is_finite):
            return True
        old, new = self.old_rule.elements, self.new_rule.elements
        if old is None or new is None or self.new_rule.freedom > self.old_rule.freedom:
            return False
        return old[at].number is new[at].number or old[at].number.same(new[at].number) is TRUE

    def _index(self, at: int) -> str:
        indices: list[int] = []
        for size in reversed(shape_of(self.old.type)):
            at, index = divmod(at, size)
            indices.insert(0, index)
        return f" at {indices}" if indices else ""


def first_to_show(steps: int, shows: Callable[[int], bool]) -> int:
    """The first of the steps, counted from 0, after which a fault shows; else their number."""
    if steps <= _MOST_IN_TURN:
        return next(filter(shows, range(steps)), steps)
    return bisect_left(range(steps), True, key=shows)
