"""What the natives of the StableHLO library mean where they read constants or the IR around."""

from __future__ import annotations

from collections.abc import Callable

from interp.dialects.stablehlo.attributes import enum_case
from interp.dialects.stablehlo.meanings.elements import usual_comparison
from interp.dialects.stablehlo.natives.slices import rearranged
from interp.ir.attributes import EMPTY
from interp.ir.core import Op, Signature, Value
from interp.ir.dense import DenseAttr
from interp.ir.types import I1, I64, TensorType, element_type
from interp.natives.std.numbers import with_element
from interp.natives.std_meanings import compare_each, each, read
from interp.symbolic import numbers
from interp.symbolic.natives import Call, NativeMeaning, native_meaning, run_as_they_are
from interp.symbolic.terms import TRUE, Term, all_of, ite
from interp.symbolic.values import AnyAttribute, Constant, is_signed


@native_meaning("HloCompared")
def _compared(call: Call, compare: Op, lhs: AnyAttribute, rhs: AnyAttribute) -> Constant | None:
    direction = enum_case(compare.attributes.get("comparison_direction"))
    if direction is None or lhs.type is None:
        return None
    usual = usual_comparison(element_type(compare.operands[0].type))
    if enum_case(compare.attributes.get("compare_type")) not in (None, "NOTYPE", usual):
        return None
    signed = is_signed(lhs.type)

    def test(a: Term, b: Term) -> Term:
        return numbers.compare(direction.lower(), a, b, signed)

    return compare_each(call, lhs, rhs, test, compare.results[0].type)


@native_meaning("HloRearranged")
def _rearranged(call: Call, op: Op, attribute: AnyAttribute) -> Constant | None:
    """The native itself moves the places of the elements, and the elements follow."""
    held = Constant.of(attribute)
    if held is None or not isinstance(held.type, TensorType) or len(op.operands) != 1:
        return None
    if op.operands[0].type is not held.type or not held.numbers:
        return None
    result = op.results[0].type
    if element_type(result) is not held.type.element:
        return None
    source = held.type.with_element(I64)
    signature = Signature(
        op.name, op.signature.info, op.signature.properties, EMPTY, (with_element(result, I64),)
    )
    on_places = Op.build(signature, [Value.build(source, None, 0)])
    moved = rearranged(on_places, DenseAttr.of(source, range(len(held.numbers))))
    if not isinstance(moved, DenseAttr):
        return None
    return Constant(result, [held.numbers[place] for place in moved.scalars()])


@native_meaning("HloConcatenated")
def _concatenated(call: Call, concatenate: Op) -> Constant | None:
    if concatenate.name != "stablehlo.concatenate":
        return None
    call.require(all_of(map(call.is_constant, concatenate.operands)) & call.unknown())
    return call.numbers(concatenate.results[0])


@native_meaning("HloIsNeverMinusZero")
def _is_never_minus_zero(call: Call, value: Value) -> Term:
    elements = call.numbers(value).numbers
    return call.unknown() & all_of([~it.same(-0.0) for it in elements if it.is_float])


@native_meaning("HloInnermostWindow")
def _innermost_window(call: Call, *window: object) -> tuple[object, ...]:
    """It repeats the step of `HloWindowInPart`, so it names the same elements as its arguments."""
    return window


def _on_floats(name: str, compute: Callable[[Term], Term]) -> NativeMeaning:
    return each(name, lambda _, a, signed: compute(a) if a.is_float else None)


def _sign(_: Call, a: Term, signed: bool) -> Term:
    zero = a.like(0)
    positive = ite(numbers.less(zero, a, signed), a.like(1), a)
    return ite(numbers.less(a, zero, signed), a.like(-1), positive)


def _test(name: str, test: Callable[[Term], Term]) -> NativeMeaning:
    def meaning(call: Call, attribute: AnyAttribute) -> Constant | None:
        held = read(call, attribute)
        if held is None:
            return None
        return Constant(with_element(held.type, I1), [test(it) for it in held.numbers])

    return NativeMeaning(name, meaning)


MEANINGS = [
    each("HloSign", _sign),
    _on_floats("HloSquareRoot", numbers.square_root),
    _on_floats("HloFloor", lambda a: numbers.integral(a, "down")),
    _on_floats("HloCeil", lambda a: numbers.integral(a, "up")),
    _on_floats("HloRoundEven", lambda a: numbers.integral(a, "even")),
    _on_floats("HloRoundAway", lambda a: numbers.integral(a, "away")),
    _test("HloWhereNonZero", lambda a: a.ne(0)),
    _test("HloWhereFinite", lambda a: numbers.is_finite(a) if a.is_float else TRUE),
    _innermost_window._replace(is_trusted=True),
    _compared,
    _rearranged,
    _concatenated,
    _is_never_minus_zero,
    *run_as_they_are("HloIsPlain", "HloIsStatic", "HloComposedWindow", "HloWindowInPart"),
]
