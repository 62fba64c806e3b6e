"""Arithmetic, conversion and comparison of constants, element by element."""

import math
import operator
from collections.abc import Callable, Sequence

from interp.ir.attributes import Attribute
from interp.ir.dense import ScalarType
from interp.ir.types import FloatType, IntegerType, ShapedType, Type
from interp.natives.declare import constraint
from interp.natives.std import numbers
from interp.natives.std.numbers import Number, Numbers

_Binary = Callable[[Attribute, Attribute], Attribute | None]
_OnIntegers = Callable[[int, int, ScalarType], int | None]
_OnFloats = Callable[[float, float], float]

# These give the same bits whether integers are read as signed or as unsigned.
_MODULAR = ("Add", "Sub", "Mul", "And", "Or", "Xor", "ShiftLeft")


def _binary(name: str, on_integers: _OnIntegers, on_floats: _OnFloats | None = None) -> _Binary:
    @constraint(name=name, reads="arguments")
    def compute(lhs: Attribute, rhs: Attribute) -> Attribute | None:
        both = numbers.read_pair(lhs, rhs, modular=name in _MODULAR)
        if both is None:
            return None
        left, right = both
        pairs = numbers.paired(left, right)
        scalar = left.scalar
        if not isinstance(scalar, FloatType):
            integers = [on_integers(int(a), int(b), scalar) for a, b in pairs]
            return all_rounded(left.type, scalar, integers)
        if on_floats is None:
            return None
        return all_rounded(left.type, scalar, [on_floats(a, b) for a, b in pairs])

    return compute


def all_rounded(
    type_: Type, scalar: ScalarType, results: Sequence[Number | None]
) -> Attribute | None:
    return numbers.write(type_, [numbers.rounded(result, scalar) for result in results])


def _quotient(a: int, b: int, scalar: ScalarType) -> int | None:
    if b == 0:
        return None
    quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
    return quotient if quotient <= numbers.bounds(scalar)[1] else None


def _remainder(a: int, b: int, scalar: ScalarType) -> int | None:
    quotient = _quotient(a, b, scalar)
    return None if quotient is None else a - quotient * b


def _float_quotient(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _float_remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b and math.isfinite(a) else math.nan


def _float_extreme(pick: Callable[..., float]) -> _OnFloats:
    def extreme(a: float, b: float) -> float:
        if math.isnan(a) or math.isnan(b):
            return math.nan
        return pick(a, b, key=lambda number: (number, math.copysign(1, number)))

    return extreme


add = _binary("Add", lambda a, b, _: a + b, operator.add)
subtract = _binary("Sub", lambda a, b, _: a - b, operator.sub)
multiply = _binary("Mul", lambda a, b, _: a * b, operator.mul)
divide = _binary("Div", _quotient, _float_quotient)
remainder = _binary("Rem", _remainder, _float_remainder)
minimum = _binary("Min", lambda a, b, _: min(a, b), _float_extreme(min))
maximum = _binary("Max", lambda a, b, _: max(a, b), _float_extreme(max))
bitwise_and = _binary("And", lambda a, b, _: a & b)
bitwise_or = _binary("Or", lambda a, b, _: a | b)
bitwise_xor = _binary("Xor", lambda a, b, _: a ^ b)
shift_left = _binary("ShiftLeft", lambda a, b, of: a << b if 0 <= b < of.width else None)
shift_right = _binary("ShiftRight", lambda a, b, of: a >> b if 0 <= b < of.width else None)


def each(held: Numbers, compute: Callable[[Number], Number | None]) -> Attribute | None:
    return all_rounded(held.type, held.scalar, [compute(value) for value in held.values])


def _with_sign(
    constant: Attribute, on_numbers: Callable[[Number], Number], on_bits: Callable[[int, int], int]
) -> Attribute | None:
    """A change of sign keeps the rest of a NaN, so it is made on the bits."""
    held = numbers.read(constant)
    if held is None:
        return None
    if isinstance(held.scalar, FloatType) and held.scalar.format.specials == "ieee":
        sign = 1 << held.scalar.width - 1
        return numbers.write(held.type, [on_bits(bits, sign) for bits in held.raw])
    return each(held, on_numbers)


@constraint(name="Neg", reads="arguments")
def negate(constant: Attribute) -> Attribute | None:
    return _with_sign(constant, operator.neg, operator.xor)


@constraint(name="Abs", reads="arguments")
def absolute(constant: Attribute) -> Attribute | None:
    return _with_sign(constant, abs, lambda bits, sign: bits & ~sign)


@constraint(name="Not", reads="arguments")
def bitwise_not(constant: Attribute) -> Attribute | None:
    held = numbers.read(constant)
    return held and each(held, lambda value: ~value if isinstance(value, int) else None)


def _log2(number: Number) -> int | None:
    if isinstance(number, int):
        return number.bit_length() - 1 if number > 0 and number.bit_count() == 1 else None
    fraction, exponent = math.frexp(number)
    return exponent - 1 if fraction == 0.5 else None


@constraint(name="ExactLog2", reads="arguments")
def exact_log2(constant: Attribute) -> Attribute | None:
    held = numbers.read(constant)
    result = held and each(held, _log2)
    written = numbers.read(result) if result else None
    if held is None or written is None:
        return None
    return result if list(written.values) == list(map(_log2, held.values)) else None


@constraint(name="ExactReciprocal", reads="arguments")
def exact_reciprocal(constant: Attribute) -> Attribute | None:
    held = numbers.read(constant)
    if held is None or not isinstance(held.scalar, FloatType):
        return None
    limit = held.scalar.format.bias - 1  # both stay normal, as hardware may flush the others

    def reciprocal(number: float) -> float | None:
        exponent = _log2(abs(number))
        return None if exponent is None or abs(exponent) > limit else 1 / number

    return each(held, reciprocal)


@constraint(name="Convert", reads="arguments")
def convert(constant: Attribute, type_: Type) -> Attribute | None:
    held, scalar = numbers.read(constant), numbers.computable(type_)
    if held is None or scalar is None:
        return None
    return all_rounded(numbers.with_element(held.type, scalar), scalar, held.values)


def _reinterpreted(held: Numbers, scalar: ScalarType) -> Attribute | None:
    mask = (1 << scalar.width) - 1
    return numbers.write(numbers.with_element(held.type, scalar), [it & mask for it in held.raw])


@constraint(name="Bitcast", reads="arguments")
def bitcast(constant: Attribute, type_: Type) -> Attribute | None:
    held, scalar = numbers.read(constant), numbers.computable(type_)
    if held is None or scalar is None or scalar.width != held.scalar.width:
        return None
    return _reinterpreted(held, scalar)


def _with_signedness(constant: Attribute, signedness: str) -> Attribute | None:
    held = numbers.read(constant)
    if held is None or isinstance(held.scalar, FloatType):
        return None
    return _reinterpreted(held, IntegerType(held.scalar.width, signedness))


@constraint(name="AsSigned", reads="arguments")
def as_signed(constant: Attribute) -> Attribute | None:
    return _with_signedness(constant, "s")


@constraint(name="AsUnsigned", reads="arguments")
def as_unsigned(constant: Attribute) -> Attribute | None:
    return _with_signedness(constant, "u")


def _comparison(
    name: str, test: Callable[[Number, Number], bool]
) -> Callable[[Attribute, Attribute], bool]:
    @constraint(name=name, reads="arguments")
    def holds(lhs: Attribute, rhs: Attribute) -> bool:
        left, right = numbers.read(lhs), numbers.read(rhs)
        if left is None or right is None:
            return False
        shapes = {it.type.shape for it in (left, right) if isinstance(it.type, ShapedType)}
        return len(shapes) < 2 and all(test(a, b) for a, b in numbers.paired(left, right))

    return holds


is_equal = _comparison("IsEqual", operator.eq)
is_not_equal = _comparison("IsNotEqual", operator.ne)
is_less = _comparison("IsLess", operator.lt)
is_less_or_equal = _comparison("IsLessOrEqual", operator.le)
is_greater = _comparison("IsGreater", operator.gt)
is_greater_or_equal = _comparison("IsGreaterOrEqual", operator.ge)
