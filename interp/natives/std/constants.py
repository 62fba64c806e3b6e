"""Finding the constant behind a value, and making constants of a given type."""

import math
import sys
from functools import lru_cache
from typing import TypeGuard

from interp.ir.attributes import Attribute, FloatAttr, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.dense import DenseAttr, ScalarType, pack
from interp.ir.types import (
    F32,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_type,
)
from interp.natives.declare import ConstantLookup, constraint, reading_constant
from interp.natives.std import numbers
from interp.tables.hooks import hooks_of

_NUMBERS = (IntegerAttr, FloatAttr)
_REALS = (FloatType, IntegerType)
_LONGEST_CHAIN = 32  # of broadcasts; this keeps time linear, and ends a cycle in a graph region
SOURCE_DEPTH = _LONGEST_CHAIN + 1  # how many producers up the constant behind a value may be


def is_broadcast(op: Op) -> bool:
    name = op.signature.name
    return name in hooks_of(name).broadcasts


def _held_by(op: Op) -> Attribute | None:
    """This runs for most ops of a model, so it reads the signature directly."""
    signature = op.signature
    slots, info = signature.outline.layout.slots, signature.info
    slot = slots["value"] if "value" in slots else slots.get("values")
    if slot is None:
        return None
    is_constant = info is not None and "ConstantLike" in info.traits
    if is_constant or signature.name in hooks_of(signature.name).constants:
        return signature.attributes.values[slot]
    return None


def may_be_constant(op: Op) -> bool:
    return is_broadcast(op) or _held_by(op) is not None


def _source(value: Value, passed: list[Op] | None = None) -> Attribute | None:
    """The constant that all elements of `value` come from. A quantized one has none."""
    op = value.op
    for _ in range(_LONGEST_CHAIN):
        if op is None or not op.operands or not is_broadcast(op):
            break
        if passed is not None:
            passed.append(op)
        op = op.operands[0].op
    held = _held_by(op) if op else None
    if held is None or held.type is None:
        return None
    is_alike = held.type is value.type or element_type(held.type) is element_type(value.type)
    return held if is_alike else None


def _source_key(value: Value, passed: list[Op]) -> object:
    held = _source(value, passed)
    if held is None or not held.deferred:
        return held
    if isinstance(held, DenseAttr) and held.is_known_splat:
        return held.type, held.data
    return object()  # to compare it would decode it


by_constant = reading_constant(ConstantLookup(_source_key, may_be_constant))
"""For a constraint that only asks what constant is behind its first argument."""


def _one_element(constant: Attribute, element: Type) -> list[int] | None:
    """A number or a splat as the scalars of one `element`, if it can be that exactly."""
    number: Attribute | None = constant
    if isinstance(constant, DenseAttr):
        if not numbers.is_splat(constant):
            return None
        if constant.type.element is element:
            return constant.scalars()
        number = constant.splat()
    scalar = element.element if isinstance(element, ComplexType) else element
    if not isinstance(number, _NUMBERS) or not isinstance(scalar, ScalarType):
        return None
    raw = numbers.exactly(number, scalar)
    if raw is None:
        return None
    return [raw] if scalar is element else [raw, 0]


@by_constant
@constraint(name="IsSplatOf", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def is_splat_of(value: Value, number: Attribute) -> bool:
    held = _source(value)
    if held is None:
        return False
    element = element_type(value.type)
    if isinstance(held, DenseAttr) and isinstance(number, _NUMBERS) and _is_whole_bytes(element):
        data = _data_of(number, element)
        return data is not None and numbers.is_splat(held) and held.data == data
    wanted = _one_element(number, element)
    return wanted is not None and _one_element(held, element) == wanted


def _is_whole_bytes(element: Type) -> TypeGuard[FloatType | IntegerType]:
    """Whether equal elements of this type are equal bytes, so that they need no decoding."""
    return isinstance(element, _REALS) and element.width in (8, 16, 32, 64)


@lru_cache(maxsize=256)
def _data_of(number: IntegerAttr | FloatAttr, element: FloatType | IntegerType) -> bytes | None:
    raw = numbers.exactly(number, element)
    return None if raw is None else pack(element, [raw])


@by_constant
@constraint(name="IsNear", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def is_near(value: Value, number: IntegerAttr | FloatAttr) -> bool:
    return is_splat_of(value, number) or is_rounding(_float_of(value), number.value)


@by_constant
@constraint(name="IsWithin", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def is_within(value: Value, number: IntegerAttr | FloatAttr, tolerance: FloatAttr) -> bool:
    if is_near(value, number):
        return True
    held = _float_of(value)
    if held is None or not abs(number.value) <= sys.float_info.max:
        return False
    return abs(held.value - number.value) <= tolerance.value * abs(number.value)


def _float_of(value: Value) -> FloatAttr | None:
    """The one float that all elements of a value are."""
    held = _source(value)
    number = None if held is None else splat_value(held)
    return number if isinstance(number, FloatAttr) and numbers.computable(number.type) else None


def is_rounding(held: FloatAttr | None, number: numbers.Number) -> bool:
    """Frameworks often make an `f32` of a number before they narrow it."""
    if held is None:
        return False
    candidates = [number]
    if held.type.width < F32.width and (single := numbers.rounded(number, F32)) is not None:
        candidates.append(F32.format.decode(single))
    return any(numbers.rounded(each, held.type) == held.bits for each in candidates)


@constraint(name="ConstantValue", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def constant_value(value: Value) -> Attribute | None:
    held = _source(value)
    if held is None or (value.op and _held_by(value.op) is held and held.type is value.type):
        return held
    return splat(held, value.type)


@constraint(name="SplatValue", reads="arguments")
def splat_value(constant: Attribute) -> Attribute | None:
    if isinstance(constant, DenseAttr):
        return constant.splat() if numbers.is_splat(constant) else None
    return constant if isinstance(constant, _NUMBERS) else None


@constraint(name="Splat", reads="arguments")
def splat(number: Attribute, type_: Type) -> Attribute | None:
    if isinstance(type_, ShapedType) and not isinstance(type_, TensorType | VectorType):
        return None
    element = element_type(type_)
    if isinstance(number, DenseAttr) and isinstance(type_, TensorType):
        is_alike = number.type.element is element and _is_whole_bytes(element)
        if is_alike and type_.count is not None and numbers.is_splat(number):
            return DenseAttr(type_, number.data)
    raw = _one_element(number, element)
    return None if raw is None else numbers.write(type_, raw)


def _extreme(type_: Type, highest: bool) -> Attribute | None:
    scalar = element_type(type_)
    if isinstance(scalar, FloatType):
        has_infinity = scalar.format.specials == "ieee"
        return FloatAttr.of(math.inf if highest else -math.inf, scalar) if has_infinity else None
    if isinstance(scalar, IntegerType | IndexType):
        low, high = numbers.bounds(scalar)
        return IntegerAttr(high if highest else low, scalar)
    return None


@constraint(name="LowestValue", reads="arguments")
def lowest_value(type_: Type) -> Attribute | None:
    return _extreme(type_, highest=False)


@constraint(name="HighestValue", reads="arguments")
def highest_value(type_: Type) -> Attribute | None:
    return _extreme(type_, highest=True)
