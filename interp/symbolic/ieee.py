"""IEEE 754 arithmetic on bit patterns, by exact fractions, in each rounding mode."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Literal, assert_never

from interp.ir.floats import FloatFormat

Rounding = Literal["even", "away", "up", "down", "zero"]

Real = Fraction | float
"""A finite number other than zero is a fraction. Zeros, infinities and NaN are Python floats."""


def decode(bits: int, form: FloatFormat) -> Real:
    sign = -1 if bits >> form.width - 1 else 1
    exponent, fraction = divmod(bits & (1 << form.width - 1) - 1, 1 << form.fraction_bits)
    if exponent == (1 << form.exponent_bits) - 1:
        return math.nan if fraction else sign * math.inf
    if not exponent and not fraction:
        return sign * 0.0
    significand = fraction | bool(exponent) << form.fraction_bits
    return sign * significand * Fraction(2) ** (max(exponent, 1) - form.bias - form.fraction_bits)


def encode(number: Real, form: FloatFormat, rounding: Rounding = "even") -> int:
    if isinstance(number, float) or not number:
        return form.encode(float(number))
    size = abs(number)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    if size < Fraction(2) ** exponent:
        exponent -= 1
    exponent = max(exponent, 1 - form.bias)
    significand = abs(to_integer(number * Fraction(2) ** (form.fraction_bits - exponent), rounding))
    magnitude = (exponent + form.bias - 1 << form.fraction_bits) + significand
    is_inward = rounding in ("zero", "up" if number < 0 else "down")
    greatest = form.encode(math.inf) - is_inward
    return (number < 0) << form.width - 1 | min(magnitude, greatest)


def to_integer(number: Fraction, rounding: Rounding) -> int:
    match rounding:
        case "even":
            return round(number)
        case "away":
            return math.trunc(number + Fraction(1 if number > 0 else -1, 2))
        case "up":
            return math.ceil(number)
        case "down":
            return math.floor(number)
        case "zero":
            return math.trunc(number)
        case _:
            assert_never(rounding)


def _unit(number: Real) -> float:
    """A float that acts as the number does beside a zero, an infinity or NaN."""
    if isinstance(number, float):
        return number
    return 1.0 if number > 0 else -1.0


def _or_zero(number: Fraction | int, signed_as: Real) -> Real:
    return Fraction(number) if number else math.copysign(0.0, _unit(signed_as))


def add(a: Real, b: Real) -> Real:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return a + b or 0.0
    if bool(a) != bool(b):
        return a or b
    return _unit(a) + _unit(b)


def multiply(a: Real, b: Real) -> Real:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return a * b
    return _unit(a) * _unit(b)


def divide(a: Real, b: Real) -> Real:
    if isinstance(b, Fraction):
        return multiply(a, 1 / b)
    return multiply(a, 1 / b if b else math.copysign(math.inf, b))


def remainder(a: Real, b: Real) -> Real:
    """As C's `fmod`."""
    if not b or math.isnan(_unit(b)) or not math.isfinite(_unit(a)):
        return math.nan
    if isinstance(a, float) or isinstance(b, float):
        return a
    return _or_zero(a - math.trunc(a / b) * b, a)


def square_root(a: Real, form: FloatFormat) -> Real:
    """Near enough to round in `form` as the true root does."""
    if a < 0:
        return math.nan
    if isinstance(a, float):
        return a
    scale = 1 << form.bias + 2 * form.fraction_bits
    square = int(a * scale * scale)
    root = math.isqrt(square)
    return Fraction(2 * root + (root * root != square), 2 * scale)


def integral(a: Real, rounding: Rounding) -> Real:
    return a if isinstance(a, float) else _or_zero(to_integer(a, rounding), a)
