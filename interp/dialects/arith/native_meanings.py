"""What the natives of the arith library mean where a constant is not known."""

from __future__ import annotations

from functools import partial

from interp.dialects.arith import meanings
from interp.ir.attributes import IntegerAttr
from interp.ir.types import FloatType, IntegerType, Type, element_type
from interp.natives.std.numbers import with_element
from interp.natives.std_meanings import compare_each, read
from interp.symbolic import numbers
from interp.symbolic.natives import Call, native_meaning
from interp.symbolic.terms import FALSE, Term, all_of
from interp.symbolic.values import AnyAttribute, Constant, UnsupportedError, width_of


def _predicate(attribute: AnyAttribute) -> int:
    if isinstance(attribute, Constant):
        raise UnsupportedError("a predicate that is not known has no meaning")
    return attribute.value if isinstance(attribute, IntegerAttr) else -1


def _signless(call: Call, attribute: AnyAttribute) -> Constant | None:
    held = read(call, attribute)
    if held is None or held.numbers[0].is_float:
        return None
    return Constant(with_element(held.type, IntegerType(width_of(held.type))), held.numbers)


@native_meaning("ArithCompareIntegers")
def _compare_integers(
    call: Call, predicate: AnyAttribute, lhs: AnyAttribute, rhs: AnyAttribute, result: Type
) -> Constant | None:
    names = dict(enumerate(meanings.INTEGER_PREDICATES))
    name, left, right = names.get(_predicate(predicate)), _signless(call, lhs), _signless(call, rhs)
    if name is None or left is None or right is None:
        return None
    return compare_each(call, left, right, partial(meanings.compare_integers, name), result)


@native_meaning("ArithCompareFloats")
def _compare_floats(
    call: Call, predicate: AnyAttribute, lhs: AnyAttribute, rhs: AnyAttribute, result: Type
) -> Constant | None:
    number = _predicate(predicate)
    is_float = lhs.type is not None and isinstance(element_type(lhs.type), FloatType)
    if not is_float or not 0 <= number < len(meanings.FLOAT_PREDICATES):
        return None
    return compare_each(call, lhs, rhs, partial(meanings.compare_floats, number), result)


@native_meaning("ArithIsNormal")
def _is_normal(call: Call, attribute: AnyAttribute) -> Term:
    held = read(call, attribute)
    if held is None or not held.numbers[0].is_float:
        return FALSE
    return all_of(map(numbers.is_normal, held.numbers))


MEANINGS = [_compare_integers, _compare_floats, _is_normal]
