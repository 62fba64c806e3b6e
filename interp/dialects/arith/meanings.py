"""What the ops of `arith` mean. Poison and undefined behaviour are as in their lowering to LLVM."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from interp.ir.attributes import UNIT, IntegerAttr
from interp.ir.types import I32, INDEX, FloatType, IntegerType, Type
from interp.symbolic import numbers
from interp.symbolic.ieee import Rounding
from interp.symbolic.ops import (
    Choices,
    Evaluation,
    OnElements,
    OpMeaning,
    constant_op,
    elementwise,
    is_any,
    is_float,
)
from interp.symbolic.terms import FALSE, TRUE, Term, any_of, from_bits, ite, make, uninterpreted
from interp.symbolic.values import FlagSet, sort_of, width_of

OVERFLOW = FlagSet("arith.overflow", ("nsw", "nuw"))
FASTMATH = FlagSet(
    "arith.fastmath", ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"), "fast"
)
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
)  # fmt: skip
_ROUNDINGS: tuple[Rounding, ...] = ("even", "down", "up", "zero", "away")

_WITH_OVERFLOW: Mapping[str, Choices] = {"overflowFlags": [OVERFLOW]}
_WITH_EXACT: Mapping[str, Choices] = {"isExact": [None, UNIT]}
WITH_FASTMATH: Mapping[str, Choices] = {"fastmath": [FASTMATH]}

_Binary = Callable[[Term, Term], Term]


def is_fixed_width(element: Type) -> bool:
    return isinstance(element, IntegerType) and not element.signedness


def is_signless(element: Type) -> bool:
    return element is INDEX or is_fixed_width(element)


def _has_bits(element: Type) -> bool:
    return is_fixed_width(element) or is_float(element)


# Integers


def _poison_on_overflow(op: Evaluation, signed: Term, unsigned: Term) -> None:
    flags = OVERFLOW.read(op.attributes.get("overflowFlags"))
    op.poison_if((flags["nsw"] & signed) | (flags["nuw"] & unsigned))


def _poison_unless_exact(op: Evaluation, is_exact: Term) -> None:
    if "isExact" in op.attributes:
        op.poison_if(~is_exact)


def _wrapping(compute: _Binary) -> OnElements:
    """For a sum or a difference, which one more bit always holds."""

    def meaning(op: Evaluation, a: Term, b: Term) -> Term:
        def overflows(signed: bool) -> Term:
            wide_a, wide_b, wrapped = (it.resize(a.width + 1, signed) for it in (a, b, result))
            return compute(wide_a, wide_b).ne(wrapped)

        result = compute(a, b)
        _poison_on_overflow(op, overflows(True), overflows(False))
        return result

    return meaning


def _multiply(op: Evaluation, a: Term, b: Term) -> Term:
    _poison_on_overflow(op, make("smul_overflows", 1, a, b), make("umul_overflows", 1, a, b))
    return a * b


def _shift_left(op: Evaluation, a: Term, b: Term) -> Term:
    result = a << b
    op.poison_if(numbers.shifts_too_far(b))
    _poison_on_overflow(op, result.ashr(b).ne(a), result.lshr(b).ne(a))
    return result


def _shift_right(shift: _Binary) -> OnElements:
    def meaning(op: Evaluation, a: Term, b: Term) -> Term:
        op.poison_if(numbers.shifts_too_far(b))
        _poison_unless_exact(op, (shift(a, b) << b).eq(a))
        return shift(a, b)

    return meaning


def _division(compute: Callable[[Term, Term, bool], Term], signed: bool) -> OnElements:
    def meaning(op: Evaluation, a: Term, b: Term) -> Term:
        a_is_poison, b_is_poison = op.operand_poisons
        op.undefined_if(b_is_poison | b.eq(0) | numbers.quotient_overflows(a, b, signed))
        if signed:
            op.undefined_if(a_is_poison & b.eq(-1))
        _poison_unless_exact(op, numbers.remainder(a, b, signed).eq(0))
        return compute(a, b, signed)

    return meaning


def _ceiling_quotient(a: Term, b: Term, signed: bool) -> Term:
    is_positive = a.slt(0).eq(b.slt(0)) if signed else TRUE
    was_cut = numbers.remainder(a, b, signed).ne(0) & is_positive
    return numbers.quotient(a, b, signed) + was_cut.resize(a.width)


def _floor_quotient(a: Term, b: Term, _: bool) -> Term:
    was_cut = a.srem(b).ne(0) & a.slt(0).ne(b.slt(0))
    return a.sdiv(b) - was_cut.resize(a.width)


ON_INTEGERS: Mapping[str, OnElements] = {
    "addi": _wrapping(operator.add),
    "subi": _wrapping(operator.sub),
    "muli": _multiply,
    "shli": _shift_left,
    "shrsi": _shift_right(Term.ashr),
    "shrui": _shift_right(Term.lshr),
    "divsi": _division(numbers.quotient, True),
    "divui": _division(numbers.quotient, False),
    "remsi": _division(numbers.remainder, True),
    "remui": _division(numbers.remainder, False),
    "ceildivsi": _division(_ceiling_quotient, True),
    "ceildivui": _division(_ceiling_quotient, False),
    "floordivsi": _division(_floor_quotient, True),
    "andi": lambda op, a, b: a & b,
    "ori": lambda op, a, b: a | b,
    "xori": lambda op, a, b: a ^ b,
    "maxsi": lambda op, a, b: numbers.maximum(a, b, True),
    "maxui": lambda op, a, b: numbers.maximum(a, b, False),
    "minsi": lambda op, a, b: numbers.minimum(a, b, True),
    "minui": lambda op, a, b: numbers.minimum(a, b, False),
}
"""The ops on two integers. `index` has most of them too."""

_INTEGER_ATTRIBUTES = {
    **dict.fromkeys(("addi", "subi", "muli", "shli"), _WITH_OVERFLOW),
    **dict.fromkeys(("shrsi", "shrui", "divsi", "divui"), _WITH_EXACT),
}


def _extended_product(signed: bool) -> OnElements:
    def meaning(_: Evaluation, a: Term, b: Term) -> tuple[Term, Term]:
        product = a.resize(2 * a.width, signed) * b.resize(2 * a.width, signed)
        return a * b, product.extract(a.width, a.width)

    return meaning


def compare_integers(predicate: str, a: Term, b: Term) -> Term:
    return numbers.compare(predicate[-2:], a, b, predicate.startswith("s"))


def _case(op: Evaluation, attribute: str, count: int) -> int:
    number = op.number(attribute)
    op.require(0 <= number < count, f"has a wrong value for its attribute '{attribute}'")
    return number


def _cmpi(op: Evaluation, a: Term, b: Term) -> Term:
    predicate = INTEGER_PREDICATES[_case(op, "predicate", len(INTEGER_PREDICATES))]
    return compare_integers(predicate, a, b)


def _select(op: Evaluation, condition: Term, a: Term, b: Term) -> Term:
    condition_is_poison, a_is_poison, b_is_poison = op.operand_poisons
    op.poison = condition_is_poison | ite(condition, a_is_poison, b_is_poison)
    return ite(condition, a, b)


def _integer_ops() -> Iterator[OpMeaning]:
    for name, meaning in ON_INTEGERS.items():
        attributes = _INTEGER_ATTRIBUTES.get(name)
        yield elementwise(f"arith.{name}", "T, T -> T", attributes=attributes, T=is_signless)(
            meaning
        )
    for name, signed in (("mulsi_extended", True), ("mului_extended", False)):
        yield elementwise(f"arith.{name}", "T, T -> T, T", T=is_signless)(_extended_product(signed))
    yield elementwise("arith.addui_extended", "T, T -> T, i1", T=is_signless)(
        lambda _, a, b: (a + b, (a + b).ult(a))
    )
    predicates = {"predicate": list(map(IntegerAttr, range(len(INTEGER_PREDICATES))))}
    yield elementwise("arith.cmpi", "T, T -> i1", attributes=predicates, T=is_signless)(_cmpi)


# Floats


def with_fastmath(compute: OnElements) -> OnElements:
    """Adds what the flags of the attribute `fastmath` do."""

    def meaning(op: Evaluation, *args: Term) -> Term:
        result = compute(op, *args)
        assert isinstance(result, Term)
        flags = FASTMATH.read(op.attributes.get("fastmath"))
        floats = [number for number in (*args, result) if number.is_float]
        op.poison_if(flags["nnan"] & any_of(map(Term.is_nan, floats)))
        op.poison_if(flags["ninf"] & any_of(map(Term.is_infinite, floats)))
        op.freedoms = {name: it for name, it in flags.items() if name not in ("nnan", "ninf")}
        op.inexact_if(any_of([it for name, it in op.freedoms.items() if name != "nsz"]))
        if result.is_float:
            # The sign of a zero shows in a zero, or in the infinity that dividing by it gives.
            op.inexact_if(flags["nsz"] & (result.eq(0) | result.is_infinite()))
            op.ignores_zero_sign = flags["nsz"]
        return result

    return meaning


def _ignoring_nan(extreme: _Binary) -> OnElements:
    def meaning(op: Evaluation, a: Term, b: Term) -> Term:
        # Of two zeros it may give either.
        are_both_zeros = a.eq(b) & ~a.same(b)
        op.inexact_if(are_both_zeros)
        either = ite(uninterpreted(extreme.__name__, 1, a, b), a, b)
        ordered = ite(are_both_zeros, either, extreme(a, b))
        return ite(a.is_nan(), b, ite(b.is_nan(), a, ordered))

    return meaning


_ON_FLOATS: Mapping[str, OnElements] = {
    "addf": lambda _, a, b: a + b,
    "subf": lambda _, a, b: a - b,
    "mulf": lambda _, a, b: a * b,
    "divf": lambda _, a, b: a / b,
    "remf": lambda _, a, b: numbers.remainder(a, b, True),
    "maximumf": lambda _, a, b: numbers.maximum(a, b),
    "minimumf": lambda _, a, b: numbers.minimum(a, b),
    "maxnumf": _ignoring_nan(numbers.maximum),
    "minnumf": _ignoring_nan(numbers.minimum),
}


def compare_floats(predicate: int, a: Term, b: Term) -> Term:
    name = FLOAT_PREDICATES[predicate]
    is_unordered = a.is_nan() | b.is_nan()
    whole = {"false": FALSE, "true": TRUE, "ord": ~is_unordered, "uno": is_unordered}
    if name in whole:
        return whole[name]
    holds = numbers.compare(name[1:], a, b, True)
    return holds | is_unordered if name.startswith("u") else holds & ~is_unordered


def _cmpf(op: Evaluation, a: Term, b: Term) -> Term:
    return compare_floats(_case(op, "predicate", len(FLOAT_PREDICATES)), a, b)


def _float_ops() -> Iterator[OpMeaning]:
    for name, meaning in _ON_FLOATS.items():
        declare = elementwise(f"arith.{name}", "T, T -> T", attributes=WITH_FASTMATH, T=is_float)
        yield declare(with_fastmath(meaning))
    declare = elementwise("arith.negf", "T -> T", attributes=WITH_FASTMATH, T=is_float)
    yield declare(with_fastmath(lambda _, a: -a))
    predicates = list(map(IntegerAttr, range(len(FLOAT_PREDICATES))))
    attributes = {"predicate": predicates, **WITH_FASTMATH}
    declare = elementwise("arith.cmpf", "T, T -> i1", attributes=attributes, T=is_float)
    yield declare(with_fastmath(_cmpf))


# Casts


def _result_width(op: Evaluation, relation: Callable[[int, int], bool], wanted: str) -> int:
    width = width_of(op.result_element)
    op.require(relation(width, width_of(op.element)), f"needs a result {wanted} its operand")
    return width


def _result_float(op: Evaluation) -> FloatType:
    assert isinstance(op.result_element, FloatType)
    return op.result_element


def _extension(signed: bool) -> OnElements:
    return lambda op, a: a.resize(_result_width(op, operator.gt, "wider than"), signed)


def _trunci(op: Evaluation, a: Term) -> Term:
    result = a.resize(_result_width(op, operator.lt, "narrower than"))
    _poison_on_overflow(op, result.resize(a.width, True).ne(a), result.resize(a.width).ne(a))
    return result


def index_cast(signed: bool) -> OnElements:
    def meaning(op: Evaluation, a: Term) -> Term:
        op.require((op.element is INDEX) != (op.result_element is INDEX), "needs one index type")
        return a.resize(width_of(op.result_element), signed)

    return meaning


def _extf(op: Evaluation, a: Term) -> Term:
    _result_width(op, operator.gt, "wider than")
    return numbers.to_float(a, _result_float(op))


def _truncf(op: Evaluation, a: Term) -> Term:
    _result_width(op, operator.lt, "narrower than")
    mode = _case(op, "roundingmode", len(_ROUNDINGS)) if "roundingmode" in op.attributes else 0
    return numbers.to_float(a, _result_float(op), rounding=_ROUNDINGS[mode])


def _to_float(signed: bool) -> OnElements:
    return lambda op, a: numbers.to_float(a, _result_float(op), signed)


def _to_integer(signed: bool) -> OnElements:
    def meaning(op: Evaluation, a: Term) -> Term:
        width = width_of(op.result_element)
        op.poison_if(~numbers.fits(a, width, signed))
        return numbers.to_integer(a, width)

    return meaning


def bitcast(op: Evaluation, a: Term) -> Term:
    _result_width(op, operator.eq, "as wide as")
    return from_bits(op.bits(a), sort_of(op.result_element))


def _casts() -> Iterator[OpMeaning]:
    def cast(
        name: str,
        source: Callable[[Type], bool],
        result: Callable[[Type], bool],
        meaning: OnElements,
        attributes: Mapping[str, Choices] | None = None,
    ) -> OpMeaning:
        declare = elementwise(f"arith.{name}", "S -> T", attributes=attributes, S=source, T=result)
        return declare(meaning)

    flags: dict[str, Choices] = {"fastmath": [None, FASTMATH]}
    modes = [None, *[IntegerAttr(mode, I32) for mode in range(len(_ROUNDINGS))]]
    yield cast("extsi", is_fixed_width, is_fixed_width, _extension(True))
    yield cast("extui", is_fixed_width, is_fixed_width, _extension(False))
    yield cast("trunci", is_fixed_width, is_fixed_width, _trunci, _WITH_OVERFLOW)
    yield cast("index_cast", is_signless, is_signless, index_cast(True))
    yield cast("index_castui", is_signless, is_signless, index_cast(False))
    yield cast("extf", is_float, is_float, with_fastmath(_extf), flags)
    yield cast(
        "truncf", is_float, is_float, with_fastmath(_truncf), flags | {"roundingmode": modes}
    )
    yield cast("sitofp", is_fixed_width, is_float, _to_float(True))
    yield cast("uitofp", is_fixed_width, is_float, _to_float(False))
    yield cast("fptosi", is_float, is_fixed_width, _to_integer(True))
    yield cast("fptoui", is_float, is_fixed_width, _to_integer(False))
    yield cast("bitcast", _has_bits, _has_bits, bitcast)


MEANINGS = [
    constant_op("arith.constant", lambda element: is_signless(element) or is_float(element)),
    replace(elementwise("arith.select", "i1, T, T -> T", T=is_any)(_select), may_be_scalar=(0,)),
    *_integer_ops(),
    *_float_ops(),
    *_casts(),
]
