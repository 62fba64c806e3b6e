"""For the arith library: the predicates of `cmpi` and `cmpf`, and what a type can hold."""

import math
import operator

from interp.ir.attributes import Attribute, IntegerAttr
from interp.ir.types import FloatType, Type, element_type
from interp.natives.declare import constraint
from interp.natives.std import arithmetic, numbers
from interp.natives.std.numbers import Number

_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
# By predicate number: eq, ne, the four signed orders, the four unsigned ones.
_INTEGER_TESTS = (operator.eq, operator.ne, *_ORDERS, *_ORDERS)
_FIRST_UNSIGNED = 6
_INTEGER_OPPOSITES = (1, 0, 5, 4, 3, 2, 9, 8, 7, 6)
# By predicate number, the outcomes for which it holds; "?" is unordered.
_FLOAT_OUTCOMES = (
    "", "=", ">", ">=", "<", "<=", "<>", "<=>", "?=", "?>", "?>=", "?<", "?<=", "?<>", "?", "?<=>",
)  # fmt: skip


def _outcome(a: Number, b: Number) -> str:
    return "?" if math.isnan(a) or math.isnan(b) else "<" if a < b else ">" if a > b else "="


@constraint(name="ArithCompareIntegers", reads="arguments")
def compare_integers(
    predicate: IntegerAttr, lhs: Attribute, rhs: Attribute, result: Type
) -> Attribute | None:
    view = arithmetic.as_signed if predicate.value < _FIRST_UNSIGNED else arithmetic.as_unsigned
    left, right = view(lhs), view(rhs)
    if left is None or right is None or not 0 <= predicate.value < len(_INTEGER_TESTS):
        return None
    return numbers.compare_each(left, right, _INTEGER_TESTS[predicate.value], result)


@constraint(name="ArithCompareFloats", reads="arguments")
def compare_floats(
    predicate: IntegerAttr, lhs: Attribute, rhs: Attribute, result: Type
) -> Attribute | None:
    if not 0 <= predicate.value < len(_FLOAT_OUTCOMES) or arithmetic.as_signed(lhs):
        return None
    outcomes = _FLOAT_OUTCOMES[predicate.value]
    return numbers.compare_each(lhs, rhs, lambda a, b: _outcome(a, b) in outcomes, result)


@constraint(name="ArithOppositeIntegerPredicate", reads="arguments")
def opposite_integer_predicate(predicate: IntegerAttr) -> Attribute | None:
    known = 0 <= predicate.value < len(_INTEGER_OPPOSITES)
    return IntegerAttr(_INTEGER_OPPOSITES[predicate.value]) if known else None


@constraint(name="ArithOppositeFloatPredicate", reads="arguments")
def opposite_float_predicate(predicate: IntegerAttr) -> Attribute | None:
    if not 0 <= predicate.value < len(_FLOAT_OUTCOMES):
        return None
    others = set("?<=>") - set(_FLOAT_OUTCOMES[predicate.value])
    return IntegerAttr(list(map(set, _FLOAT_OUTCOMES)).index(others))


@constraint(name="ArithUnsignedPredicate", reads="arguments")
def unsigned_predicate(predicate: IntegerAttr) -> Attribute:
    is_signed_order = _FIRST_UNSIGNED - len(_ORDERS) <= predicate.value < _FIRST_UNSIGNED
    return IntegerAttr(predicate.value + len(_ORDERS) if is_signed_order else predicate.value)


@constraint(name="ArithHoldsAll", reads="arguments")
def holds_all(wide: Type, narrow: Type) -> bool:
    return numbers.holds_all(element_type(wide), element_type(narrow))


@constraint(name="ArithIsNormal", reads="arguments")
def is_normal(constant: Attribute) -> bool:
    held = numbers.read(constant)
    if held is None or not isinstance(held.scalar, FloatType):
        return False
    least = math.ldexp(1, 1 - held.scalar.format.bias)
    return all(least <= abs(number) < math.inf for number in held.values)
