"""Constants as lists of numbers, so that one function serves scalars, splats and small tensors.

Floats are computed as Python floats and then rounded. For a sum, product or quotient that equals
rounding once, because a double has over twice the precision of every narrower format.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from interp.ir.attributes import Attribute, FloatAttr, IntegerAttr
from interp.ir.dense import DeferredDense, DenseAttr, ScalarType, element_size
from interp.ir.types import (
    F64,
    I1,
    I64,
    FloatType,
    IndexType,
    IntegerType,
    MemRefType,
    ShapedType,
    Type,
    element_type,
)

Number = int | float

_DOUBLE_PRECISION = 53
_PEEK = 1024  # characters of a large constant that are read to tell that it is no splat
_ITEM = re.compile(r"\([^()]*\)|[^\s,\[\]]+")


class Numbers(NamedTuple):
    """A constant of `type`. `raw` holds integers or the bits of floats, just one for a splat."""

    type: Type
    scalar: ScalarType
    raw: Sequence[int]

    @property
    def values(self) -> Sequence[Number]:
        if isinstance(self.scalar, FloatType):
            return [self.scalar.format.decode(bits) for bits in self.raw]
        return self.raw


def is_splat(constant: DenseAttr) -> bool:
    """Decodes a large constant only if its text starts as a splat's would."""
    text = constant._literal if isinstance(constant, DeferredDense) else None
    if text is not None and len(text) > _PEEK:
        if not text.startswith('"'):
            if len(set(_ITEM.findall(text, 0, _PEEK)[:-1])) > 1:
                return False
        elif not (digits := text[3:_PEEK].lower()).startswith(
            digits[2 * element_size(constant.type) :]
        ):
            return False
    return constant.is_splat


def read(constant: Attribute) -> Numbers | None:
    """None unless it is a number, a splat or a small tensor, of a type that we can compute in."""
    if isinstance(constant, IntegerAttr):
        return (
            Numbers(constant.type, constant.type, [constant.value]) if constant.type.width else None
        )
    if not isinstance(constant, FloatAttr | DenseAttr):
        return None
    scalar = computable(constant.type)
    if scalar is None or isinstance(constant.type, MemRefType):  # a buffer may be written to
        return None
    if isinstance(constant, FloatAttr):
        return Numbers(scalar, scalar, [constant.bits])
    if not constant.type.count or (constant.deferred and not is_splat(constant)):
        return None
    return Numbers(constant.type, scalar, constant.scalars())


def computable(type_: Type) -> ScalarType | None:
    """The element type, if a Python number holds each of its values. A float needs a sign."""
    scalar = element_type(type_)
    if isinstance(scalar, FloatType):
        return scalar if scalar.width <= 64 and scalar.format.has_sign else None
    return scalar if isinstance(scalar, ScalarType) and scalar.width else None


def write(type_: Type, raw: Sequence[int | None]) -> Attribute | None:
    """The constant of a scalar or static shaped type; None if any element is None."""
    known = [item for item in raw if item is not None]
    if len(known) != len(raw):
        return None
    if isinstance(type_, ShapedType):
        return None if type_.count is None else DenseAttr.of(type_, known)
    if isinstance(type_, FloatType):
        return FloatAttr(known[0], type_)
    return IntegerAttr(known[0], type_) if isinstance(type_, IntegerType | IndexType) else None


def with_element(type_: Type, element: Type) -> Type:
    return type_.with_element(element) if isinstance(type_, ShapedType) else element


def bounds(scalar: ScalarType) -> tuple[int, int]:
    """The least and greatest value of an integer type. Signless ones are signed, but for `i1`."""
    if scalar is I1 or getattr(scalar, "signedness", "") == "u":
        return 0, (1 << scalar.width) - 1
    half = (1 << scalar.width) // 2
    return -half, half - 1


def holds_all(wide: Type, narrow: Type) -> bool:
    """Whether each value of `narrow` is one of `wide`."""
    if isinstance(wide, IntegerType) and isinstance(narrow, IntegerType):
        (low, high), (least, most) = bounds(wide), bounds(narrow)
        return low <= least and most <= high
    if not isinstance(wide, FloatType) or wide.format.specials != "ieee":
        return False
    form = wide.format
    if isinstance(narrow, IntegerType):
        return narrow.width <= min(form.fraction_bits + 1, form.bias)
    return (
        isinstance(narrow, FloatType)
        and narrow.format.specials == "ieee"
        and narrow.format.fraction_bits <= form.fraction_bits
        and narrow.format.exponent_bits <= form.exponent_bits
    )


def rounded(number: Number | None, scalar: ScalarType) -> int | None:
    """An integer wraps and a float rounds to nearest. None where the type has no such value."""
    if number is None:
        return None
    if not isinstance(scalar, FloatType):
        if isinstance(number, int):
            return scalar.wrap(number)
        low, high = bounds(scalar)
        return int(number) if math.isfinite(number) and low <= int(number) <= high else None
    form = scalar.format
    if isinstance(number, int):
        number = _to_double(number, round_again=scalar.width < 64)
    if form.specials != "ieee" and not abs(number) <= form.decode(_largest(scalar)):
        return None  # implementations differ: some saturate, and some give NaN
    return form.encode(math.nan if math.isnan(number) else number)  # the host picks a NaN's sign


def _largest(scalar: FloatType) -> int:
    """The bits of the greatest number of a format that has no infinity."""
    form = scalar.format
    return (1 << form.exponent_bits + form.fraction_bits) - 1 - (form.specials == "top")


def _to_double(number: int, round_again: bool) -> float:
    """If it will be rounded again, lost bits set the last one, so that no false tie arises."""
    size = abs(number)
    lost = size.bit_length() - _DOUBLE_PRECISION
    if round_again and lost > 0:
        size = (size >> lost | bool(size & (1 << lost) - 1)) << lost
    try:
        double = float(size)
    except OverflowError:
        double = math.inf
    return -double if number < 0 else double


@lru_cache(256)  # rules ask for the same few numbers at every op
def exactly(number: IntegerAttr | FloatAttr, scalar: ScalarType) -> int | None:
    """The number as a value of `scalar`, if that has the very same one."""
    if number.type is scalar:
        return number.bits if isinstance(number, FloatAttr) else number.value
    value = number.value
    if isinstance(number, FloatAttr) and number.type.format.encode(value) != number.bits:
        return None
    if isinstance(scalar, FloatType):
        bits = scalar.format.encode(_to_double(value, False) if isinstance(value, int) else value)
        held = scalar.format.decode(bits)
        return bits if held == value or (held != held and value != value) else None
    if isinstance(value, float) and not value.is_integer():
        return None
    low, high = bounds(scalar)
    if not scalar.signedness:  # the same bits have a signed and an unsigned reading
        low, high = -((1 << scalar.width) // 2), (1 << scalar.width) - 1
    return scalar.wrap(int(value)) if low <= value <= high else None


def _beside(number: Attribute, other: Numbers, modular: bool) -> Numbers | None:
    """`number` in the type of `other`."""
    if not isinstance(number, IntegerAttr | FloatAttr):
        return None
    raw = exactly(number, other.scalar)
    if raw is None or not (modular or isinstance(other.scalar, FloatType) or raw == number.value):
        return None
    return other._replace(raw=[raw])


def read_pair(lhs: Attribute, rhs: Attribute, modular: bool) -> tuple[Numbers, Numbers] | None:
    """Both at one type. An element, or a plain `i64` or `f64` number, takes the other's type.

    Only in `modular` arithmetic, as in a sum but not a quotient, may 255 stand for the `i8` -1.
    """
    left, right = read(lhs), read(rhs)
    if left is None or right is None:
        return None
    if left.type is right.type:
        return left, right
    if right.type in (left.scalar, I64, F64) and left.type is not I64:
        right = _beside(rhs, left, modular)
        return right and (left, right)
    if left.type in (right.scalar, I64, F64):
        left = _beside(lhs, right, modular)
        return left and (left, right)
    return None


def paired(left: Numbers, right: Numbers) -> list[tuple[Number, Number]]:
    """The elements side by side; a splat's is repeated. Each has one, or both as many."""
    lefts, rights = list(left.values), list(right.values)
    count = max(len(lefts), len(rights))
    return list(zip(lefts * (count // len(lefts)), rights * (count // len(rights)), strict=True))


def compare_each(
    lhs: Attribute, rhs: Attribute, test: Callable[[Number, Number], bool], result: Type
) -> Attribute | None:
    """The booleans that comparing two constants of one type gives, as a constant of `result`."""
    left, right = read(lhs), read(rhs)
    if left is None or right is None or left.type is not right.type:
        return None
    answers = [int(test(a, b)) for a, b in paired(left, right)]
    fits = len(answers) == 1 or result is with_element(left.type, I1)
    return write(result, answers) if fits and element_type(result) is I1 else None
