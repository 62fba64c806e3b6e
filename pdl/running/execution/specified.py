"""What the meanings of a function's ops say of its results, for given arguments.

A tool that runs a program gives some number even where any would do. This tells those places, so
that a difference there is not taken for a fault. Of an op without a meaning it knows nothing but
that it may round.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from interp.ir.attributes import SymbolRefAttr
from interp.ir.core import Op, Region, Value
from interp.ir.types import ComplexType, FloatType, element_type
from interp.symbolic.control import Control, UnknownControlError
from interp.symbolic.ops import Elements, Evaluation, OpMeaning
from interp.symbolic.terms import FALSE, TRUE, Term, any_of, constant
from interp.symbolic.values import (
    Constant,
    Element,
    InvalidOpError,
    UnsupportedError,
    count_of,
    sort_of,
)
from interp.tables.hooks import hooks_of
from interp.tables.packages import import_part
from pdl.running.execution.arrays import Array
from pdl.running.execution.programs import Function

_MOST_STEPS = 20_000  # elements computed in one run
_DEEPEST = 50  # regions and calls


class Freedom(IntEnum):
    """How far a value may differ from what one run gives."""

    NONE = 0
    ROUNDING = 1  # as of a sum in any order, or of `exp`
    ANY = 2  # as where it shows the sign of a NaN


class Specified(NamedTuple):
    """One value. `elements` is None if they are not known."""

    elements: Elements | None = None
    freedom: Freedom = Freedom.ROUNDING

    def poison(self, at: int) -> Term:
        """Whether an element is poison. Only a constant is a sure answer."""
        return FALSE if self.elements is None else self.elements[at].poison

    def has_poison(self) -> bool:
        return any(element.poison is TRUE for element in self.elements or ())


class _UndefinedError(Exception):
    pass


class _TooLongError(Exception):
    pass


def specified(function: Function, arguments: Sequence[Array]) -> list[Specified] | None:
    """One for each of the function's outputs, or None if it has undefined behaviour."""
    unknown = [Specified()] * len(function.outputs)
    try:
        results = _Evaluator(function).region(function.op.regions[0], list(map(_given, arguments)))
    except _UndefinedError:
        return None
    except (_TooLongError, UnknownControlError):
        return unknown
    return [*results, *unknown[len(results) :]]


def _given(array: Array) -> Specified:
    try:
        count_of(array.type)
        held = Constant.of(array.dense())
    except UnsupportedError:
        held = None
    return Specified(list(map(Element, held.numbers)) if held else None, Freedom.NONE)


@cache
def meaning_of(name: str) -> OpMeaning | None:
    home = import_part(name.partition(".")[0], "meanings")
    return next((it for it in home.MEANINGS if it.name == name), None) if home else None


class _Evaluation(Evaluation):
    reads_nan = False

    def bits(self, number: Term) -> Term:
        self.reads_nan |= number.is_float and number.is_nan() is not FALSE
        return super().bits(number)


class _Evaluator:
    def __init__(self, function: Function) -> None:
        self._functions = function.program.functions
        self._values: dict[Value, Specified] = {}
        self._steps = 0
        self._depth = 0

    def region(self, region: Region, arguments: Sequence[Specified]) -> list[Specified]:
        """The operands of its terminator."""
        if len(region.blocks) != 1 or self._depth > _DEEPEST:
            raise UnknownControlError
        *ops, end = block = region.blocks[0]
        self._values.update(zip(block.arguments, arguments, strict=True))
        self._spend(1)
        self._depth += 1
        try:
            for op in ops:
                self._values.update(zip(op.results, self._op(op), strict=True))
        finally:
            self._depth -= 1
        return self._operands(end)

    def number(self, value: Specified) -> int:
        """The bits of a scalar that decides where control goes."""
        if value.has_poison():
            raise _UndefinedError
        if not value.elements or not value.elements[0].number.is_constant:
            raise UnknownControlError
        return value.elements[0].number.number

    def value(self, number: int, like: Value) -> Specified:
        return Specified([Element(constant(number, sort_of(like.type)))], Freedom.NONE)

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise _TooLongError

    def _operands(self, op: Op) -> list[Specified]:
        return [self._values.get(value, Specified()) for value in op.operands]

    def _op(self, op: Op) -> Sequence[Specified]:
        operands = self._operands(op)
        try:
            return self._followed(op, operands) if op.regions else self._computed(op, operands)
        except (UnsupportedError, InvalidOpError, UnknownControlError):
            types = [element_type(value.type) for value in (*op.operands, *op.results)]
            rounds = any(isinstance(type_, FloatType | ComplexType) for type_ in types)
            own = Freedom.ROUNDING if rounds else Freedom.NONE
            passed = [Freedom.ANY if it.has_poison() else it.freedom for it in operands]
            return [Specified(None, max([own, *passed]))] * len(op.results)

    def _followed(self, op: Op, operands: list[Specified]) -> Sequence[Specified]:
        home = import_part(op.name.partition(".")[0], "control")
        control: Control[Specified] | None = home.CONTROL.get(op.name) if home else None
        if control is None:
            raise UnknownControlError
        return control(op, operands, self)

    def _called(self, op: Op, operands: list[Specified]) -> Sequence[Specified]:
        callee = op.attributes.get("callee")
        if not isinstance(callee, SymbolRefAttr) or callee.path[-1] not in self._functions:
            raise UnknownControlError
        outer, self._values = self._values, {}
        try:
            return self.region(self._functions[callee.path[-1]].op.regions[0], operands)
        finally:
            self._values = outer

    def _computed(self, op: Op, operands: list[Specified]) -> Sequence[Specified]:
        if op.name == hooks_of(op.name).plain_call:
            return self._called(op, operands)
        meaning = meaning_of(op.name)
        known = [operand.elements for operand in operands if operand.elements is not None]
        if meaning is None or len(known) < len(operands) or not _admits(meaning, op):
            raise UnsupportedError
        self._spend(sum([count_of(result.type) for result in op.results]))
        types = [value.type for value in op.operands]
        evaluation = _Evaluation(types, op.signature.result_types, dict(op.attributes.items()))
        results = meaning.compute(evaluation, known)
        if any_of(evaluation.undefined) is TRUE:
            raise _UndefinedError
        freedom = max([_freedom_of(evaluation), *[operand.freedom for operand in operands]])
        return [Specified(elements, freedom) for elements in results]


def _admits(meaning: OpMeaning, op: Op) -> bool:
    words = (meaning.operand_elements(len(op.operands)) or ()) + meaning.results
    values = op.operands + op.results
    return len(words) == len(values) and all(
        meaning.admits[word](element_type(value.type))
        for word, value in zip(words, values, strict=True)
        if word in meaning.admits
    )


def _freedom_of(evaluation: _Evaluation) -> Freedom:
    if evaluation.reads_nan:
        return Freedom.ANY
    return Freedom.NONE if any_of(evaluation.inexact) is FALSE else Freedom.ROUNDING
