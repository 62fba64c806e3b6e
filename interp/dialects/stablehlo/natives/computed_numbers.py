"""For the layers library: numbers that a program works out from constants.

JAX leaves `sqrt(depth)`, `count - ddof` and the conversion of a Python number in the program.
"""

import itertools
import math
import operator
from collections.abc import Callable

from interp.dialects.stablehlo.attributes import enum_attribute
from interp.dialects.stablehlo.natives.dimensions import static_shape
from interp.ir.attributes import Attribute, FloatAttr, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.types import I1, FloatType, IntegerType, element_type
from interp.natives.declare import constraint
from interp.natives.std import constants, lists, numbers

Scalar = IntegerAttr | FloatAttr

_MOST_OPS = 24  # that give one number
DEPTH = _MOST_OPS + constants.SOURCE_DEPTH
_CUT_SHORT = 1e-5  # relative error of a constant that was copied with five digits

_ARITHMETIC: dict[str, Callable[..., float]] = {
    "stablehlo.convert": float,
    "stablehlo.negate": operator.neg,
    "stablehlo.sqrt": math.sqrt,
    "stablehlo.rsqrt": lambda a: 1 / math.sqrt(a),
    "stablehlo.add": operator.add,
    "stablehlo.subtract": operator.sub,
    "stablehlo.multiply": operator.mul,
    "stablehlo.divide": operator.truediv,
    "stablehlo.power": math.pow,
}
_IN_CURVES: dict[str, Callable[..., float]] = _ARITHMETIC | {
    "stablehlo.abs": abs,
    "stablehlo.exponential": math.exp,
    "stablehlo.exp2": math.exp2,
    "stablehlo.fma": lambda a, b, c: a * b + c,
    "stablehlo.minimum": min,
}
_MOST_CURVE_VALUES = 128
_ERFC_SAMPLES = (0, 0.1, 0.3, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3, 5, 20, 1000)
_GREATER = enum_attribute("comparison_direction", "GT")


def _is_step(op: Op) -> bool:
    return op.name in _ARITHMETIC or op.name == "stablehlo.compare" or constants.is_broadcast(op)


@constraint(name="HloNumber", reads="producers", depth=DEPTH, through=_is_step)
def number_of(value: Value) -> Scalar | None:
    ops_left = _MOST_OPS

    def evaluate(value: Value) -> Scalar | None:
        nonlocal ops_left
        ops_left -= 1
        op = value.op
        if op is None or ops_left < 0:
            return None
        if not _is_step(op):
            held = constants.constant_value(value)
            number = None if held is None else constants.splat_value(held)
            return number if isinstance(number, Scalar) else None
        operands = []
        for operand in op.operands:
            if (number := evaluate(operand)) is None:
                return None
            operands.append(number)
        return _apply(op, operands) if operands else None

    return evaluate(value)


def _apply(op: Op, operands: list[Scalar]) -> Scalar | None:
    """One op on numbers. Arithmetic is followed only where it gives a float."""
    element = element_type(op.results[0].type)
    if constants.is_broadcast(op):
        return operands[0] if operands[0].type is element else None
    values = [operand.value for operand in operands]
    if op.name == "stablehlo.compare":
        is_known = op.attributes.get("comparison_direction") is _GREATER and len(values) == 2
        if is_known and isinstance(element, IntegerType) and values[0] > values[1]:
            return IntegerAttr(1, element)
        return None
    if not isinstance(element, FloatType) or not numbers.computable(element):
        return None
    try:
        return FloatAttr.of(_IN_CURVES[op.name](*values), element)
    except (ArithmeticError, ValueError, TypeError):
        return None


def _curve_ops(value: Value, source: Value, known: dict[Value, Scalar]) -> list[Op] | None:
    """The ops that give `value` from `source`, in order. Their constants are put in `known`."""
    ops: dict[Op, None] = {}
    visited = {source}

    def visit(value: Value) -> bool:
        if value in visited:
            return True
        visited.add(value)
        if (number := number_of(value)) is not None:
            known[value] = number
            return True
        op = value.op
        if op is None or op.name not in _IN_CURVES or len(visited) > _MOST_CURVE_VALUES:
            return False
        is_curve = all(map(visit, op.operands))
        ops[op] = None
        return is_curve

    return list(ops) if visit(value) else None


@constraint(name="HloIsErfcOfSize", reads="producers", depth=_MOST_CURVE_VALUES + DEPTH)
def is_erfc_of_size(value: Value, source: Value, x: Value) -> bool:
    """Polynomials differ with the type and the platform, so this tries the ops on numbers."""
    known: dict[Value, Scalar] = {}
    ops = _curve_ops(value, source, known)
    element, wanted = element_type(source.type), element_type(x.type)
    if ops is None or not isinstance(element, FloatType) or not isinstance(wanted, FloatType):
        return False
    tolerance = max(_CUT_SHORT, 2.0**-wanted.format.fraction_bits)
    for size, sign in itertools.product(_ERFC_SAMPLES, (1, -1)):
        held = known | {source: FloatAttr.of(sign * size, element)}
        for op in ops:
            if not all(one in held for one in op.operands):
                return False
            if (result := _apply(op, [held[one] for one in op.operands])) is None:
                return False
            held[op.results[0]] = result
        if not abs(held[value].value - math.erfc(abs(held[source].value))) <= tolerance:
            return False
    return True


def _is_rounding(number: Scalar | None, wanted: float) -> bool:
    if isinstance(number, IntegerAttr):
        return number.type is I1 and bool(number.value) == wanted
    return constants.is_rounding(number, wanted)


@constraint(name="HloIsAbout", reads="producers", depth=DEPTH, through=_is_step)
def is_about(value: Value, wanted: Scalar) -> bool:
    """A whole number must be exact. An integer never counts, as it divides otherwise."""
    number = number_of(value)
    if _is_rounding(number, wanted.value):
        return True
    if not isinstance(number, FloatAttr) or not isinstance(wanted, FloatAttr):
        return False
    return math.isclose(number.value, wanted.value, rel_tol=_CUT_SHORT)


def _count(x: Value, axes: Attribute) -> int | None:
    shape, listed = static_shape(x.type), lists.integers(axes)
    if shape is None or listed is None or len(listed) != 1 or not 0 <= listed[0] < len(shape):
        return None
    return shape[listed[0]] or None


@constraint(name="HloIsCount", reads="producers", depth=DEPTH, through=_is_step)
def is_count(number: Value, x: Value, axes: Attribute) -> bool:
    count = _count(x, axes)
    return count is not None and _is_rounding(number_of(number), count)


@constraint(name="HloIsInverseCount", reads="producers", depth=DEPTH, through=_is_step)
def is_inverse_count(number: Value, x: Value, axes: Attribute) -> bool:
    count = _count(x, axes)
    return count is not None and _is_rounding(number_of(number), 1 / count)
