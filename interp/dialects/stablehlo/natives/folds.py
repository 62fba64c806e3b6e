"""For the StableHLO libraries: functions of constants that `std.pdll` lacks."""

import math
from collections.abc import Callable

from interp.ir.attributes import Attribute
from interp.ir.core import Op
from interp.ir.types import I1, FloatType, Type, element_type
from interp.natives.declare import constraint
from interp.natives.std import numbers
from interp.natives.std.arithmetic import all_rounded, each
from interp.natives.std.numbers import Number

_Fold = Callable[[Attribute], Attribute | None]


def _of_floats(constant: Attribute, compute: Callable[[float], float | None]) -> Attribute | None:
    held = numbers.read(constant)
    return each(held, compute) if held and isinstance(held.scalar, FloatType) else None


def _tested(constant: Attribute, test: Callable[[Number], bool]) -> Attribute | None:
    held = numbers.read(constant)
    if held is None:
        return None
    return numbers.write(numbers.with_element(held.type, I1), [int(test(it)) for it in held.values])


@constraint(name="HloHasSign", reads="arguments")
def has_sign(type_: Type) -> bool:
    element = element_type(type_)
    return not isinstance(element, FloatType) or element.format.has_sign


@constraint(name="HloSquareRoot", reads="arguments")
def square_root(constant: Attribute) -> Attribute | None:
    """As for a quotient, rounding a double's root again equals rounding once."""
    return _of_floats(constant, lambda number: math.nan if number < 0 else math.sqrt(number))


@constraint(name="HloSign", reads="arguments")
def sign(constant: Attribute) -> Attribute | None:
    held = numbers.read(constant)
    return held and each(held, lambda number: 1 if number > 0 else -1 if number < 0 else number)


def _rounding(name: str, to_integer: Callable[[float], int]) -> _Fold:
    def integral(number: float) -> float:
        return math.copysign(to_integer(number), number) if math.isfinite(number) else number

    @constraint(name=name, reads="arguments")
    def fold(constant: Attribute) -> Attribute | None:
        return _of_floats(constant, integral)

    return fold


def _round_away(number: float) -> int:
    whole = math.trunc(number)
    is_half_or_more = abs(number - whole) >= 0.5  # adding 0.5 to the number could round up
    return whole + is_half_or_more * (1 if number > 0 else -1)


floor = _rounding("HloFloor", math.floor)
ceil = _rounding("HloCeil", math.ceil)
round_even = _rounding("HloRoundEven", round)
round_away = _rounding("HloRoundAway", _round_away)


@constraint(name="HloWhereNonZero", reads="arguments")
def where_non_zero(constant: Attribute) -> Attribute | None:
    return _tested(constant, bool)


@constraint(name="HloWhereFinite", reads="arguments")
def where_finite(constant: Attribute) -> Attribute | None:
    return _tested(constant, lambda number: abs(number) < math.inf)


# Functions that no standard makes exact

_INEXACT: dict[str, Callable[[float], float]] = {
    "stablehlo.exponential": math.exp,
    "stablehlo.exponential_minus_one": math.expm1,
    "stablehlo.log": math.log,
    "stablehlo.log_plus_one": math.log1p,
    "stablehlo.logistic": lambda number: 1 / (1 + math.exp(-number)),
    "stablehlo.sine": math.sin,
    "stablehlo.cosine": math.cos,
    "stablehlo.tan": math.tan,
    "stablehlo.tanh": math.tanh,
    "stablehlo.rsqrt": lambda number: 1 / math.sqrt(number),
    "stablehlo.cbrt": math.cbrt,
}
_INEXACT_OF_TWO: dict[str, Callable[[float, float], float]] = {
    "stablehlo.power": math.pow,
    "stablehlo.atan2": math.atan2,
}


def _if_defined(function: Callable[..., float], *arguments: float) -> float | None:
    """None at a pole, outside the function's domain, and beyond the range of a double."""
    try:
        return function(*arguments)
    except (ValueError, ArithmeticError):
        return None


@constraint(name="HloApproximated", reads="signature")
def approximated(op: Op, constant: Attribute) -> Attribute | None:
    function = _INEXACT.get(op.name)
    if function is None or op.signature.result_types != (constant.type,):
        return None
    return _of_floats(constant, lambda number: _if_defined(function, number))


@constraint(name="HloApproximatedPair", reads="signature")
def approximated_pair(op: Op, lhs: Attribute, rhs: Attribute) -> Attribute | None:
    function = _INEXACT_OF_TWO.get(op.name)
    if function is None or lhs.type is not rhs.type or op.signature.result_types != (lhs.type,):
        return None
    left, right = numbers.read(lhs), numbers.read(rhs)
    if left is None or right is None or not isinstance(left.scalar, FloatType):
        return None
    results = [_if_defined(function, *pair) for pair in numbers.paired(left, right)]
    return all_rounded(left.type, left.scalar, results)
