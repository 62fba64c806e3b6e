"""What the natives of `std.pdll` mean where a constant is not known, or they look at the IR.

The others, such as those on types and lists, need none: the prover runs them.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence

from interp.ir.attributes import Attribute
from interp.ir.core import Value
from interp.ir.types import (
    F64,
    I1,
    I64,
    ComplexType,
    FloatType,
    IntegerType,
    ShapedType,
    TensorType,
    Type,
    element_type,
)
from interp.natives.std import constants
from interp.natives.std.numbers import computable, with_element
from interp.symbolic import numbers
from interp.symbolic.natives import Call, NativeMeaning, native_meaning, run_as_they_are
from interp.symbolic.terms import FALSE, TRUE, Term, all_of, from_bits, ite
from interp.symbolic.values import (
    AnyAttribute,
    Constant,
    UnsupportedError,
    is_signed,
    sort_of,
    width_of,
)

_MOST_ELEMENTS = 256  # in a constant that natives compute with, unless it is a splat


def read(call: Call, attribute: AnyAttribute) -> Constant | None:
    """As `numbers.read`."""
    held = Constant.of(attribute)
    if held is None or not held.numbers or computable(held.type) is None:
        return None
    if len(held.numbers) > _MOST_ELEMENTS:
        call.require(is_splat(held))
    return held


def is_splat(held: Constant) -> Term:
    first = held.numbers[0].bits()
    return all_of([first.eq(number.bits()) for number in held.numbers[1:]])


def paired(left: Constant, right: Constant) -> list[tuple[Term, Term]]:
    """The elements side by side. Each has one, or both as many."""
    count = max(len(left.numbers), len(right.numbers))
    lefts, rights = (it.numbers * (count // len(it.numbers)) for it in (left, right))
    return list(zip(lefts, rights, strict=True))


def _holds(relation: str, a: Term, a_type: Type, b: Term, b_type: Type) -> Term:
    """Compares the numbers that two elements stand for."""
    both = numbers.comparable(a, is_signed(a_type), b, is_signed(b_type))
    if both is None:
        raise UnsupportedError(f"comparing {a_type} with {b_type} has no meaning")
    return numbers.compare(relation, *both, True)


def _converted(call: Call, number: Term, source: Type, target: Type) -> Term:
    """As `numbers.rounded`."""
    if isinstance(target, FloatType):
        return numbers.to_float(number, target, is_signed(source))
    if not number.is_float:
        return number.resize(width_of(target), is_signed(source))
    call.require(numbers.fits(number, width_of(target), is_signed(target)))
    return numbers.to_integer(number, width_of(target))


def _exactly(call: Call, number: Term, source: Type, target: Type) -> Term:
    """As `numbers.exactly`."""
    if source is target:
        return number
    if isinstance(source, ComplexType) or isinstance(target, ComplexType):
        raise UnsupportedError("complex constants that are not known have no meaning")
    if isinstance(target, FloatType):
        result = numbers.to_float(number, target, is_signed(source))
        is_same = _holds("eq", number, source, result, target)
        if number.is_float:  # only the usual NaN is carried over
            is_same |= abs(number).bits().eq(number.like(float("nan")).bits())
        call.require(is_same)
        return result
    width = width_of(target)
    if number.is_float:
        call.require(numbers.fits(number, width + 1, True))
        call.require(number.eq(numbers.integral(number, "zero")))
        whole = numbers.to_integer(number, width + 1)
    else:
        whole = number.resize(max(number.width, width) + 1, is_signed(source))
    # The same bits have a signed and an unsigned reading, unless the type says which.
    signedness = target.signedness if isinstance(target, IntegerType) else ""
    readings = {"s": [True], "u": [False], "": [True, False]}[signedness]
    result = whole.resize(width)
    call.require(~all_of([result.resize(whole.width, signed).ne(whole) for signed in readings]))
    return result


# Constants


def _one_element(call: Call, attribute: AnyAttribute, element: Type) -> Term | None:
    if isinstance(attribute, Attribute):
        known = constants.splat(attribute, TensorType((), element))
        held = known and Constant.of(known)
        return held.numbers[0] if held else None
    held = Constant.of(attribute)
    if held is None or not held.numbers:
        return None
    call.require(is_splat(held))
    return _exactly(call, held.numbers[0], element_type(held.type), element)


@native_meaning("IsSplatOf")
def _is_splat_of(call: Call, value: Value, number: AnyAttribute) -> Term:
    wanted = _one_element(call, number, element_type(value.type))
    if wanted is None:
        return FALSE
    call.require(call.is_constant(value))
    return all_of([it.bits().eq(wanted.bits()) for it in call.numbers(value).numbers])


@native_meaning("ConstantValue")
def _constant_value(call: Call, value: Value) -> Constant:
    call.require(call.is_constant(value))
    return call.numbers(value)


@native_meaning("SplatValue")
def _splat_value(call: Call, attribute: AnyAttribute) -> Constant | None:
    held = Constant.of(attribute)
    if held is None or not held.numbers or isinstance(element_type(held.type), ComplexType):
        return None
    call.require(is_splat(held))
    return Constant(element_type(held.type), held.numbers[:1])


@native_meaning("Splat")
def _splat(call: Call, number: AnyAttribute, type_: Type) -> Constant | None:
    element = _one_element(call, number, element_type(type_))
    return None if element is None else Constant(type_, [element])


# Arithmetic


def _beside(call: Call, number: Constant, other: Constant, modular: bool) -> Constant | None:
    if isinstance(number.type, ShapedType):
        return None
    element = element_type(other.type)
    result = _exactly(call, number.numbers[0], number.type, element)
    if not modular and not result.is_float:
        call.require(_holds("eq", number.numbers[0], number.type, result, element))
    return Constant(other.type, [result])


def _read_pair(
    call: Call, lhs: AnyAttribute, rhs: AnyAttribute, modular: bool
) -> tuple[Constant, Constant] | None:
    left, right = read(call, lhs), read(call, rhs)
    if left is None or right is None:
        return None
    if left.type is not right.type:
        if right.type in (element_type(left.type), I64, F64) and left.type is not I64:
            right = _beside(call, right, left, modular)
        elif left.type in (element_type(right.type), I64, F64):
            left = _beside(call, left, right, modular)
        else:
            return None
    return (left, right) if left and right else None


_Operation = Callable[[Call, Term, Term, bool], Term | None]
"""Takes two elements, and whether they are signed."""


def _binary(name: str, operation: _Operation, modular: bool) -> NativeMeaning:
    def meaning(call: Call, lhs: AnyAttribute, rhs: AnyAttribute) -> Constant | None:
        both = _read_pair(call, lhs, rhs, modular)
        if both is None:
            return None
        type_ = both[0].type
        return _constant(type_, [operation(call, a, b, is_signed(type_)) for a, b in paired(*both)])

    return NativeMeaning(name, meaning)


def _constant(type_: Type, elements: Sequence[Term | None]) -> Constant | None:
    known = [element for element in elements if element is not None]
    return Constant(type_, known) if len(known) == len(elements) else None


def _division(compute: Callable[[Term, Term, bool], Term]) -> _Operation:
    def operation(call: Call, a: Term, b: Term, signed: bool) -> Term:
        if not a.is_float:
            call.require(b.ne(0) & ~numbers.quotient_overflows(a, b, signed))
        return compute(a, b, signed)

    return operation


def _bitwise(compute: Callable[[Term, Term], Term]) -> _Operation:
    return lambda _, a, b, signed: None if a.is_float else compute(a, b)


def _shift(is_left: bool) -> _Operation:
    def operation(call: Call, a: Term, b: Term, signed: bool) -> Term | None:
        if a.is_float:
            return None
        call.require(~numbers.shifts_too_far(b) & (~b.slt(0) if signed else TRUE))
        if is_left:
            return a << b
        return a.ashr(b) if signed else a.lshr(b)

    return operation


_MODULAR: dict[str, _Operation] = {
    "Add": lambda _, a, b, signed: a + b,
    "Sub": lambda _, a, b, signed: a - b,
    "Mul": lambda _, a, b, signed: a * b,
    "And": _bitwise(operator.and_),
    "Or": _bitwise(operator.or_),
    "Xor": _bitwise(operator.xor),
    "ShiftLeft": _shift(is_left=True),
}
_NOT_MODULAR: dict[str, _Operation] = {
    "Div": _division(numbers.quotient),
    "Rem": _division(numbers.remainder),
    "Min": lambda _, a, b, signed: numbers.minimum(a, b, signed),
    "Max": lambda _, a, b, signed: numbers.maximum(a, b, signed),
    "ShiftRight": _shift(is_left=False),
}


def each(name: str, compute: Callable[[Call, Term, bool], Term | None]) -> NativeMeaning:
    """For a native on one constant. `compute` takes an element, and whether it is signed."""

    def meaning(call: Call, attribute: AnyAttribute) -> Constant | None:
        held = read(call, attribute)
        if held is None:
            return None
        return _constant(
            held.type, [compute(call, it, is_signed(held.type)) for it in held.numbers]
        )

    return NativeMeaning(name, meaning)


def _is_one_bit(bits: Term) -> Term:
    return bits.ne(0) & (bits & bits - 1).eq(0)


def _exact_log2(call: Call, a: Term, signed: bool) -> Term:
    if not isinstance(a.sort, FloatType):
        call.require(_is_one_bit(a) & (~a.slt(0) if signed else TRUE))
        return numbers.count_zeros(a, leading=False)
    form, bits = a.sort.format, a.bits()
    exponent = bits.lshr(form.fraction_bits)
    is_normal_power = numbers.is_normal(a) & bits.extract(0, form.fraction_bits).eq(0)
    call.require(a.like(0).flt(a) & ite(exponent.eq(0), _is_one_bit(bits), is_normal_power))
    below_normal = numbers.count_zeros(bits, leading=False) + (1 - form.fraction_bits)
    return numbers.to_float(ite(exponent.eq(0), below_normal, exponent) - form.bias, a.sort)


def _exact_reciprocal(call: Call, a: Term, _: bool) -> Term | None:
    if not isinstance(a.sort, FloatType):
        return None
    form, bits = a.sort.format, a.bits()
    exponent = bits.extract(form.fraction_bits, form.exponent_bits)
    call.require(bits.extract(0, form.fraction_bits).eq(0))
    call.require(exponent.ne(0) & exponent.ult(2 * form.bias))
    mirrored = (exponent.like(2 * form.bias) - exponent).resize(a.width) << form.fraction_bits
    return from_bits(mirrored | bits & 1 << a.width - 1, a.sort)


# Conversions and comparisons


@native_meaning("Convert")
def _convert(call: Call, attribute: AnyAttribute, type_: Type) -> Constant | None:
    held, target = read(call, attribute), computable(type_)
    if held is None or target is None:
        return None
    sort_of(target)
    converted = [_converted(call, number, held.type, target) for number in held.numbers]
    return Constant(with_element(held.type, target), converted)


@native_meaning("Bitcast")
def _bitcast(call: Call, attribute: AnyAttribute, type_: Type) -> Constant | None:
    held, target = read(call, attribute), computable(type_)
    if held is None or target is None or target.width != width_of(held.type):
        return None
    cast = [from_bits(number.bits(), sort_of(target)) for number in held.numbers]
    return Constant(with_element(held.type, target), cast)


def _with_signedness(name: str, signedness: str) -> NativeMeaning:
    def meaning(call: Call, attribute: AnyAttribute) -> Constant | None:
        held = read(call, attribute)
        if held is None or held.numbers[0].is_float:
            return None
        element = IntegerType(width_of(held.type), signedness)
        return Constant(with_element(held.type, element), held.numbers)

    return NativeMeaning(name, meaning)


def _comparison(name: str, relation: str) -> NativeMeaning:
    def meaning(call: Call, lhs: AnyAttribute, rhs: AnyAttribute) -> Term:
        left, right = read(call, lhs), read(call, rhs)
        if left is None or right is None:
            return FALSE
        if len({it.type.shape for it in (left, right) if isinstance(it.type, ShapedType)}) > 1:
            return FALSE
        pairs = paired(left, right)
        return all_of([_holds(relation, a, left.type, b, right.type) for a, b in pairs])

    return NativeMeaning(name, meaning)


def compare_each(
    call: Call,
    lhs: AnyAttribute,
    rhs: AnyAttribute,
    test: Callable[[Term, Term], Term],
    result: Type,
) -> Constant | None:
    """As `numbers.compare_each`."""
    left, right = read(call, lhs), read(call, rhs)
    if left is None or right is None or left.type is not right.type:
        return None
    if element_type(result) is not I1:
        return None
    answers = [test(a, b) for a, b in paired(left, right)]
    if result is with_element(left.type, I1):
        return Constant(result, answers)
    call.require(is_splat(left) & is_splat(right))
    return Constant(result, answers[:1])


def _arithmetic() -> Iterator[NativeMeaning]:
    yield from (_binary(name, it, modular=True) for name, it in _MODULAR.items())
    yield from (_binary(name, it, modular=False) for name, it in _NOT_MODULAR.items())
    yield each("Neg", lambda _, a, signed: -a)
    yield each("Abs", lambda _, a, signed: abs(a) if signed else a)
    yield each("Not", lambda _, a, signed: None if a.is_float else ~a)
    yield each("ExactLog2", _exact_log2)
    yield each("ExactReciprocal", _exact_reciprocal)
    yield _with_signedness("AsSigned", "s")
    yield _with_signedness("AsUnsigned", "u")
    names = ("Equal", "NotEqual", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")
    for name, relation in zip(names, ("eq", "ne", "lt", "le", "gt", "ge"), strict=True):
        yield _comparison(f"Is{name}", relation)


MEANINGS = [
    _is_splat_of,
    _constant_value,
    _splat_value,
    _splat,
    _convert,
    _bitcast,
    *_arithmetic(),
    NativeMeaning("HasOneUse", lambda call, value: call.is_used(value) & call.unknown()),
    NativeMeaning("HasNoUses", lambda call, value: ~call.is_used(value)),
    NativeMeaning("CopyExtraAttrs", lambda call, source, target: None),
    *run_as_they_are("HasAttr", "HasNoExtraAttrs"),
]
