"""Arithmetic on terms that the meanings of several dialects and natives share."""

from __future__ import annotations

import math
from functools import reduce

from interp.ir.types import FloatType
from interp.symbolic.ieee import Rounding
from interp.symbolic.terms import FALSE, Term, constant, ite, make

_QUAD = FloatType("f128")  # holds every narrower float, and every integer of up to 113 bits


def less(a: Term, b: Term, signed: bool) -> Term:
    if a.is_float:
        return a.flt(b)
    return a.slt(b) if signed else a.ult(b)


def compare(relation: str, a: Term, b: Term, signed: bool) -> Term:
    """`relation` is eq, ne, lt, le, gt or ge. Only ne holds for NaN."""
    if relation in ("gt", "ge"):
        a, b = b, a
    if relation in ("eq", "ne"):
        return a.eq(b) if relation == "eq" else a.ne(b)
    if relation in ("lt", "gt"):
        return less(a, b, signed)
    return a.flt(b) | a.eq(b) if a.is_float else ~less(b, a, signed)


def minimum(a: Term, b: Term, signed: bool = True) -> Term:
    """NaN if either is, and -0.0 is below 0.0."""
    if not a.is_float:
        return ite(less(a, b, signed), a, b)
    return ite(a.is_nan() | a.flt(b) | (a.eq(b) & a.same(-0.0)), a, b)


def maximum(a: Term, b: Term, signed: bool = True) -> Term:
    return -minimum(-a, -b) if a.is_float else ite(less(a, b, signed), b, a)


def lowest(width: int, signed: bool) -> int:
    return -(1 << width - 1) if signed else 0


def highest(width: int, signed: bool) -> int:
    return (1 << width - signed) - 1


def quotient(a: Term, b: Term, signed: bool) -> Term:
    if a.is_float:
        return a / b
    return a.sdiv(b) if signed else a.udiv(b)


def remainder(a: Term, b: Term, signed: bool) -> Term:
    """Has the sign of `a`."""
    if a.is_float:
        return make("fmod", a.sort, a, b)
    return a.srem(b) if signed else a.urem(b)


def quotient_overflows(a: Term, b: Term, signed: bool) -> Term:
    return a.eq(lowest(a.width, True)) & b.eq(-1) if signed else FALSE


def shifts_too_far(amount: Term) -> Term:
    return ~amount.ult(amount.width)


def count_ones(a: Term) -> Term:
    narrow = a.width.bit_length()
    bits = [a.extract(place, 1).resize(narrow) for place in range(a.width)]
    return reduce(Term.__add__, bits).resize(a.width)


def count_zeros(a: Term, leading: bool) -> Term:
    """Those above the highest one, or below the lowest."""
    count = a.like(a.width)
    for zeros in reversed(range(a.width)):
        place = a.width - 1 - zeros if leading else zeros
        count = ite(a.extract(place, 1), a.like(zeros), count)
    return count


def is_finite(a: Term) -> Term:
    return abs(a).flt(math.inf)


def is_normal(a: Term) -> Term:
    assert isinstance(a.sort, FloatType)
    return is_finite(a) & ~abs(a).flt(math.ldexp(1, 1 - a.sort.format.bias))


def square_root(a: Term) -> Term:
    return make("sqrt", a.sort, a)


def integral(a: Term, rounding: Rounding) -> Term:
    return make("integral", a.sort, a, word=rounding)


def to_float(a: Term, type_: FloatType, signed: bool = True, rounding: Rounding = "even") -> Term:
    """An integer is always rounded to nearest."""
    if not a.is_float:
        return make("from_signed" if signed else "from_unsigned", type_, a)
    return a if a.sort is type_ else make("convert", type_, a, word=rounding)


def to_integer(a: Term, width: int) -> Term:
    """A float cut to an integer. Use it only where `fits` holds."""
    return make("to_integer", width + 1, a).resize(width)


def fits(a: Term, width: int, signed: bool) -> Term:
    """Whether the float, once cut, is in the range of the integer type."""
    cut = integral(a, "zero")
    is_inside = ~cut.flt(lowest(width, signed)) & cut.flt(highest(width, signed) + 1)
    return is_finite(a) & is_inside


def comparable(a: Term, a_signed: bool, b: Term, b_signed: bool) -> tuple[Term, Term] | None:
    """Two numbers in one sort that holds both exactly, as signed ones. None if there is none."""
    if not a.is_float and not b.is_float:
        width = max(a.width, b.width) + 1
        return a.resize(width, a_signed), b.resize(width, b_signed)
    if a.sort == b.sort:
        return a, b
    if max(a.width, b.width) > _QUAD.format.fraction_bits:
        return None
    return to_float(a, _QUAD, a_signed), to_float(b, _QUAD, b_signed)


def join(low: Term, high: Term) -> Term:
    """Two bit vectors side by side."""
    width = low.width + high.width
    return low.resize(width) | high.resize(width) << constant(low.width, width)
