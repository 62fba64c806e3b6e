"""The elementwise ops.

Where the specification leaves an integer result to the implementation, the meaning is XLA's: a
quotient by zero has all bits set, a remainder by zero is the dividend, a shift by too much shifts
everything out, and a float saturates when it is converted, NaN giving 0.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from interp.dialects.stablehlo.attributes import enum_attribute, enum_case
from interp.ir.attributes import Attribute
from interp.ir.types import F32, F64, I1, ComplexType, FloatType, IntegerType, Type
from interp.symbolic import numbers
from interp.symbolic.inexact import approximate, power
from interp.symbolic.ops import (
    Admits,
    Choices,
    Elements,
    Evaluation,
    OnElements,
    OpMeaning,
    constant_op,
    elementwise,
    is_float,
    shape_of,
)
from interp.symbolic.terms import Term, from_bits, ite
from interp.symbolic.values import UnsupportedError, is_signed, parts_of, sort_of, width_of

_WIDTHS = (2, 4, 8, 16, 32, 64)
_DIRECTIONS = ("EQ", "NE", "GE", "GT", "LE", "LT")
_COMPARISONS = ("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED")
_COMPLEX = (ComplexType(F32), ComplexType(F64))


def is_integer(element: Type) -> bool:
    """Booleans are no integers here."""
    return (
        isinstance(element, IntegerType) and element.width in _WIDTHS and element.signedness != "s"
    )


def _has_bits(element: Type) -> bool:
    return element is I1 or is_integer(element)


def is_number(element: Type) -> bool:
    return is_integer(element) or is_float(element)


def _has_sign(element: Type) -> bool:
    return is_number(element) and is_signed(element)


def is_real(element: Type) -> bool:
    return element is I1 or is_number(element)


def is_element(element: Type) -> bool:
    return is_real(element) or element in _COMPLEX


def _divide(op: Evaluation, a: Term, b: Term) -> Term:
    quotient = numbers.quotient(a, b, is_signed(op.element))
    return quotient if a.is_float else ite(b.eq(0), a.like(-1), quotient)


def _sign(_: Evaluation, a: Term) -> Term:
    is_negative = numbers.less(a, a.like(0), True)
    return ite(is_negative, a.like(-1), ite(numbers.less(a.like(0), a, True), a.like(1), a))


def _clamp(op: Evaluation, low: Term, a: Term, high: Term) -> Term:
    signed = is_signed(op.element)
    return numbers.minimum(numbers.maximum(a, low, signed), high, signed)


_UNARY: Mapping[str, tuple[Admits, OnElements]] = {
    "negate": (is_number, lambda _, a: -a),
    "abs": (_has_sign, lambda _, a: abs(a)),
    "sign": (_has_sign, _sign),
    "not": (_has_bits, lambda _, a: ~a),
    "popcnt": (is_integer, lambda _, a: numbers.count_ones(a)),
    "count_leading_zeros": (is_integer, lambda _, a: numbers.count_zeros(a, leading=True)),
    "ceil": (is_float, lambda _, a: numbers.integral(a, "up")),
    "floor": (is_float, lambda _, a: numbers.integral(a, "down")),
    "round_nearest_afz": (is_float, lambda _, a: numbers.integral(a, "away")),
    "round_nearest_even": (is_float, lambda _, a: numbers.integral(a, "even")),
    "sqrt": (is_float, lambda _, a: numbers.square_root(a)),
    "exponential": (is_float, approximate("exp")),
    "exponential_minus_one": (is_float, approximate("expm1")),
    "log": (is_float, approximate("log")),
    "log_plus_one": (is_float, approximate("log1p")),
    "sine": (is_float, approximate("sin")),
    "cosine": (is_float, approximate("cos")),
    **{
        name: (is_float, approximate(name)) for name in ("tan", "tanh", "rsqrt", "cbrt", "logistic")
    },
}
_BINARY: Mapping[str, tuple[Admits, OnElements]] = {
    "add": (is_real, lambda op, a, b: a | b if op.element is I1 else a + b),
    "subtract": (is_number, lambda _, a, b: a - b),
    "multiply": (is_real, lambda _, a, b: a * b),
    "divide": (is_number, _divide),
    "remainder": (is_number, lambda op, a, b: numbers.remainder(a, b, is_signed(op.element))),
    "maximum": (is_real, lambda op, a, b: numbers.maximum(a, b, is_signed(op.element))),
    "minimum": (is_real, lambda op, a, b: numbers.minimum(a, b, is_signed(op.element))),
    "and": (_has_bits, lambda _, a, b: a & b),
    "or": (_has_bits, lambda _, a, b: a | b),
    "xor": (_has_bits, lambda _, a, b: a ^ b),
    "shift_left": (is_integer, lambda _, a, b: a << b),
    "shift_right_arithmetic": (is_integer, lambda _, a, b: a.ashr(b)),
    "shift_right_logical": (is_integer, lambda _, a, b: a.lshr(b)),
    "power": (is_number, power),
    "atan2": (is_float, approximate("atan2")),
}


# Compares


def usual_comparison(element: Type) -> str:
    if is_float(element):
        return "FLOAT"
    return "SIGNED" if is_signed(element) else "UNSIGNED"


def _word(op: Evaluation, name: str) -> str | None:
    attribute = op.attributes.get(name)
    return enum_case(attribute) if isinstance(attribute, Attribute) else None


def _compare(op: Evaluation, a: Term, b: Term) -> Term:
    direction, comparison = _word(op, "comparison_direction"), _word(op, "compare_type")
    op.require(direction in _DIRECTIONS, "needs a 'comparison_direction'")
    if comparison not in (None, *_COMPARISONS):
        raise UnsupportedError(f"the comparison type {comparison} has no meaning")
    if comparison == "TOTALORDER" and a.is_float:
        # With the magnitude of negative floats inverted, their bits are ordered as integers.
        magnitude = numbers.highest(a.width, True)
        a, b = (ite(bits.slt(0), bits ^ magnitude, bits) for bits in map(op.bits, (a, b)))
    else:
        is_usual = comparison in (None, "NOTYPE", usual_comparison(op.element))
        op.require(is_usual, f"cannot compare {op.element} as {comparison}")
    return numbers.compare(str(direction).lower(), a, b, is_signed(op.element))


_COMPARE_ATTRIBUTES: dict[str, Choices] = {
    "comparison_direction": [enum_attribute("comparison_direction", it) for it in _DIRECTIONS],
    "compare_type": [None, *[enum_attribute("comparison_type", it) for it in _COMPARISONS]],
}


# Conversions


def convert(a: Term, source: Type, result: Type) -> Term:
    if isinstance(result, FloatType):
        return numbers.to_float(a, result, is_signed(source))
    if result is I1:
        return a.ne(0)
    width, signed = width_of(result), is_signed(result)
    if not a.is_float:
        return a.resize(width, is_signed(source))
    cut = numbers.to_integer(a, width)
    limit = ite(a.flt(0), cut.like(numbers.lowest(width, signed)), numbers.highest(width, signed))
    return ite(numbers.fits(a, width, signed), cut, ite(a.is_nan(), cut.like(0), limit))


@elementwise("stablehlo.bitcast_convert", "S -> T", S=is_real, T=is_real)
def _bitcast_at_one_width(op: Evaluation, a: Term) -> Term:
    return from_bits(op.bits(a), sort_of(op.result_element))


def _bitcast(op: Evaluation, values: Sequence[Elements]) -> Sequence[Elements]:
    """The narrower type has one more axis, whose order is left to the implementation."""
    narrow, wide = sorted([*op.operand_types, *op.result_types], key=width_of)
    parts = width_of(wide) // width_of(narrow)
    shape = (*shape_of(wide), parts) if parts > 1 else shape_of(wide)
    op.require(shape_of(narrow) == shape, f"needs another shape than that of {narrow}")
    if parts > 1:
        raise UnsupportedError("'stablehlo.bitcast_convert' has no meaning between two widths")
    return _bitcast_at_one_width.compute(op, values)


def _complex(op: Evaluation, real: Term, imaginary: Term) -> Term:
    op.require(op.result_element is ComplexType(op.element), "gives another type of complex number")
    return numbers.join(real.bits(), imaginary.bits())


def _part(index: int) -> OnElements:
    def meaning(op: Evaluation, a: Term) -> Term:
        parts = parts_of(a, op.element)
        op.require(parts[0].sort is op.result_element, "gives another type of float")
        return parts[index] if index < len(parts) else a.like(0)

    return meaning


def _is_complex(element: Type) -> bool:
    return element in _COMPLEX


def _meanings() -> Iterator[OpMeaning]:
    for signature, ops in (("T -> T", _UNARY), ("T, T -> T", _BINARY)):
        for name, (admits, meaning) in ops.items():
            yield elementwise(f"stablehlo.{name}", signature, T=admits)(meaning)
    yield constant_op("stablehlo.constant", is_element)
    yield elementwise("stablehlo.is_finite", "T -> i1", T=is_float)(
        lambda _, a: numbers.is_finite(a)
    )
    compare = elementwise(
        "stablehlo.compare", "T, T -> i1", attributes=_COMPARE_ATTRIBUTES, T=is_real
    )
    yield compare(_compare)
    select = elementwise("stablehlo.select", "i1, T, T -> T", T=is_element)
    yield replace(select(lambda _, condition, a, b: ite(condition, a, b)), may_be_scalar=(0,))
    clamp = elementwise("stablehlo.clamp", "T, T, T -> T", T=is_real)
    yield replace(clamp(_clamp), may_be_scalar=(0, 2))
    yield elementwise("stablehlo.convert", "S -> T", S=is_real, T=is_real)(
        lambda op, a: convert(a, op.element, op.result_element)
    )
    yield replace(
        _bitcast_at_one_width,
        compute=_bitcast,
        checks_shapes=True,
        limit="bitcasts between types of one width",
    )
    pair = elementwise("stablehlo.complex", "S, S -> T", S=is_float, T=_is_complex)
    yield replace(pair(_complex), extra_elements=_COMPLEX)
    for index, name in enumerate(("real", "imag")):
        part = elementwise(
            f"stablehlo.{name}", "S -> T", S=lambda it: is_float(it) or _is_complex(it), T=is_float
        )
        yield replace(part(_part(index)), extra_elements=_COMPLEX)


MEANINGS = list(_meanings())
