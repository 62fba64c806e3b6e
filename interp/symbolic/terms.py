"""Terms: expressions over bit vectors and floats, for a solver or for plain evaluation.

A condition is a vector of one bit. Equal terms are one object, and an operation on constants is a
constant, so running a meaning on constants evaluates it without a solver.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import NoReturn, cast
from weakref import WeakValueDictionary

from interp.ir.floats import FloatFormat
from interp.ir.types import FloatType
from interp.symbolic import ieee
from interp.symbolic.ieee import Real, Rounding

Sort = int | FloatType
"""The width of a bit vector, or a type of float."""

_COMMUTATIVE = frozenset(("and", "or", "xor", "add", "mul", "eq", "fadd", "fmul", "feq"))
_TERMS: WeakValueDictionary[tuple[object, ...], Term] = WeakValueDictionary()


class Term:
    """A bit vector or a float. A Python number beside a term is a constant of its sort.

    Integers wrap, and floats round to nearest. `number` is a constant's bits, a variable's place in
    its tensor, or the lowest bit of an extract. `word` is a name or a rounding mode.
    """

    __slots__ = ("__weakref__", "args", "number", "op", "order", "sort", "word")
    op: str
    sort: Sort
    args: tuple[Term, ...]
    number: int
    word: str
    order: int  # sorts the operands of a commutative op, alike in every run

    @property
    def width(self) -> int:
        return self.sort if isinstance(self.sort, int) else self.sort.width

    @property
    def is_float(self) -> bool:
        return not isinstance(self.sort, int)

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    def like(self, other: Term | float) -> Term:
        """`other` as a term of this sort."""
        if isinstance(other, Term):
            if other.sort != self.sort:
                raise TypeError(f"terms of different sorts, {self.sort} and {other.sort}")
            return other
        if isinstance(self.sort, int):
            return constant(int(other), self.sort)
        return constant(self.sort.format.encode(float(other)), self.sort)

    def _binary(self, op: str, other: Term | float) -> Term:
        return make(op, self.sort, self, self.like(other))

    def _test(self, op: str, other: Term | float) -> Term:
        return make(op, 1, self, self.like(other))

    def __add__(self, other: Term | float) -> Term:
        return self._binary("fadd" if self.is_float else "add", other)

    def __sub__(self, other: Term | float) -> Term:
        return self + -self.like(other) if self.is_float else self._binary("sub", other)

    def __mul__(self, other: Term | float) -> Term:
        return self._binary("fmul" if self.is_float else "mul", other)

    def __truediv__(self, other: Term | float) -> Term:
        return self._binary("fdiv", other)

    def __neg__(self) -> Term:
        return make("fneg", self.sort, self) if self.is_float else self.like(0) - self

    def __abs__(self) -> Term:
        return make("fabs", self.sort, self) if self.is_float else ite(self.slt(0), -self, self)

    def __invert__(self) -> Term:
        return make("not", self.sort, self)

    def __and__(self, other: Term | int) -> Term:
        return self._binary("and", other)

    def __or__(self, other: Term | int) -> Term:
        return self._binary("or", other)

    def __xor__(self, other: Term | int) -> Term:
        return self._binary("xor", other)

    # A shift by the width or more shifts everything out. Division by zero is as in SMT-LIB.

    def __lshift__(self, other: Term | int) -> Term:
        return self._binary("shl", other)

    def lshr(self, other: Term | int) -> Term:
        return self._binary("lshr", other)

    def ashr(self, other: Term | int) -> Term:
        return self._binary("ashr", other)

    def udiv(self, other: Term | int) -> Term:
        return self._binary("udiv", other)

    def urem(self, other: Term | int) -> Term:
        return self._binary("urem", other)

    def sdiv(self, other: Term | int) -> Term:
        return self._binary("sdiv", other)

    def srem(self, other: Term | int) -> Term:
        return self._binary("srem", other)

    def eq(self, other: Term | float) -> Term:
        """For floats, as IEEE compares: NaN equals nothing, and the two zeros are equal."""
        return self._test("feq" if self.is_float else "eq", other)

    def ne(self, other: Term | float) -> Term:
        return ~self.eq(other)

    def same(self, other: Term | float) -> Term:
        """The two zeros differ, and all NaNs are the same."""
        return self._test("eq", other)

    def ult(self, other: Term | int) -> Term:
        return self._test("ult", other)

    def slt(self, other: Term | int) -> Term:
        return self._test("slt", other)

    def flt(self, other: Term | float) -> Term:
        return self._test("flt", other)

    def is_nan(self) -> Term:
        return make("is_nan", 1, self)

    def is_infinite(self) -> Term:
        return abs(self).eq(math.inf)

    def extract(self, low: int, width: int) -> Term:
        return make("extract", width, self, number=low)

    def resize(self, width: int, signed: bool = False) -> Term:
        """Truncated, or extended with zeros or the sign."""
        if width <= self.width:
            return self.extract(0, width)
        return make("sext" if signed else "zext", width, self)

    def bits(self) -> Term:
        """The bit pattern. That of a NaN which arithmetic gave is unknown."""
        if not self.is_float:
            return self
        sign = 1 << self.width - 1
        match self.op:
            case "from_bits":
                return self.args[0]
            case "fneg":
                return self.args[0].bits() ^ sign
            case "fabs":
                return self.args[0].bits() & sign - 1
            case "ite":
                return ite(self.args[0], self.args[1].bits(), self.args[2].bits())
        return make("bits", self.width, self)

    def __bool__(self) -> NoReturn:
        raise TypeError("a term has no truth value: use ite(), &, | and ~")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("compare terms with .eq() or .ne(), not with == or !=")

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        parts = [self.op, self.word, str(self.number or ""), *map(repr, self.args)]
        return f"({' '.join(filter(None, parts))} : {self.sort})"


def _intern(op: str, sort: Sort, args: tuple[Term, ...], number: int, word: str) -> Term:
    key = (op, sort, number, word, *map(id, args))
    term = _TERMS.get(key)
    if term is None:
        term = _TERMS[key] = Term()
        term.op, term.sort, term.args, term.number, term.word = op, sort, args, number, word
        name = zlib.crc32(f"{op} {word}".encode())
        term.order = hash((name, *[arg.order for arg in args]))
    return term


def constant(bits: int, sort: Sort) -> Term:
    width = sort if isinstance(sort, int) else sort.width
    return _intern("constant", sort, (), bits & (1 << width) - 1, "")


TRUE = constant(1, 1)
FALSE = constant(0, 1)


def truth(holds: bool) -> Term:
    return TRUE if holds else FALSE


def variable(name: str, place: int, width: int) -> Term:
    return _intern("variable", width, (), place, name)


def from_bits(bits: Term, sort: Sort) -> Term:
    return bits if isinstance(sort, int) else make("from_bits", sort, bits)


def uninterpreted(name: str, sort: Sort, *args: Term) -> Term:
    """A function of which we know only that equal arguments give equal results."""
    return _intern("apply", sort, args, 0, name)


def ite(condition: Term, then: Term, otherwise: Term | float) -> Term:
    """If, then, else."""
    return make("ite", then.sort, TRUE.like(condition), then, then.like(otherwise))


def all_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__and__, conditions, TRUE)


def any_of(conditions: Iterable[Term]) -> Term:
    return reduce(Term.__or__, conditions, FALSE)


def conjuncts(condition: Term) -> list[Term]:
    """Conditions that all hold just where this one does."""
    found: dict[Term, None] = {}
    stack = [condition]
    while stack:
        term = stack.pop()
        if term.op == "and":
            stack += term.args
        elif term.op == "not" and term.args[0].op == "or":
            stack += [~part for part in term.args[0].args]
        elif term is not TRUE:
            found[term] = None
    return list(found)


def make(op: str, sort: Sort, *args: Term, number: int = 0, word: str = "") -> Term:
    """The term for an op of `_ON_INTEGERS` or `_ON_FLOATS`, or one that `_compute` names."""
    if op != "ite" and args[0].is_float != (op in _TAKE_FLOATS) and op != "eq":
        raise TypeError(f"'{op}' does not take a term of sort {args[0].sort}")
    if op in _COMMUTATIVE and args[0].order > args[1].order:
        args = args[::-1]
    simpler = _simplified(op, sort, args)
    if simpler is not None:
        return simpler
    term = _intern(op, sort, args, number, word)
    if all(arg.is_constant for arg in args):
        return constant(_compute(term, [arg.number for arg in args]), sort)
    return term


def _simplified(op: str, sort: Sort, args: Sequence[Term]) -> Term | None:
    """Just enough that most cases which only move elements need no solver."""
    first = args[0]
    if op in ("and", "or") and sort == 1:
        neutral = truth(op == "and")
        for one, other in (args, args[::-1]):
            if one is neutral or one is other:
                return other
            if one.is_constant or (one.op == "not" and one.args[0] is other):
                return truth(op == "or")
    elif op == "ite":
        if first.is_constant or args[1] is args[2]:
            return args[2] if first is FALSE else args[1]
    elif op == "eq" and first is args[1]:
        return TRUE
    elif op in ("not", "fneg") and first.op == op:
        return first.args[0]
    elif op == "extract" and first.sort == sort:
        return first
    return None


def subterms(roots: Iterable[Term]) -> list[Term]:
    """Each once, arguments first."""
    done: dict[Term, None] = {}
    stack = list(roots)[::-1]
    while stack:
        waiting = [arg for arg in stack[-1].args if arg not in done]
        if waiting:
            stack += waiting[::-1]
        else:
            done[stack.pop()] = None
    return list(done)


def evaluate(terms: Sequence[Term], model: Mapping[Term, int]) -> list[int]:
    """The bits of each term. Uninterpreted functions, and variables not in the model, give 0."""
    values: dict[Term, int] = {}
    for term in subterms(terms):
        if term.op in ("variable", "apply"):
            values[term] = model.get(term, 0)
        elif term.is_constant:
            values[term] = term.number
        else:
            bits = _compute(term, [values[arg] for arg in term.args])
            values[term] = bits & (1 << term.width) - 1
    return [values[term] for term in terms]


# Evaluation


def _signed(bits: int, width: int) -> int:
    return bits - (bits >> width - 1 << width)


def _signed_quotient(width: int, a: int, b: int) -> int:
    a, b = _signed(a, width), _signed(b, width)
    size = abs(a) // abs(b) if b else -1
    return -size if (a < 0) != (b < 0) else size


def _signed_product_overflows(width: int, a: int, b: int) -> int:
    product = _signed(a, width) * _signed(b, width)
    return not -(1 << width - 1) <= product < 1 << width - 1


# Each takes the width of its operands, and then their bits.
_ON_INTEGERS: dict[str, Callable[..., int]] = {
    "not": lambda _, a: ~a,
    "and": lambda _, a, b: a & b,
    "or": lambda _, a, b: a | b,
    "xor": lambda _, a, b: a ^ b,
    "add": lambda _, a, b: a + b,
    "sub": lambda _, a, b: a - b,
    "mul": lambda _, a, b: a * b,
    "udiv": lambda _, a, b: a // b if b else -1,
    "urem": lambda _, a, b: a % b if b else a,
    "sdiv": _signed_quotient,
    "srem": lambda width, a, b: a - b * _signed_quotient(width, a, b),
    "shl": lambda width, a, b: a << min(b, width),
    "lshr": lambda width, a, b: a >> min(b, width),
    "ashr": lambda width, a, b: _signed(a, width) >> min(b, width),
    "ult": lambda _, a, b: a < b,
    "slt": lambda width, a, b: _signed(a, width) < _signed(b, width),
    "umul_overflows": lambda width, a, b: a * b >> width > 0,
    "smul_overflows": _signed_product_overflows,
    "zext": lambda _, a: a,
    "sext": lambda width, a: _signed(a, width),
    "from_bits": lambda _, a: a,
    "ite": lambda _, condition, a, b: a if condition else b,
}
_ON_FLOATS: dict[str, Callable[..., Real]] = {
    "fadd": ieee.add,
    "fmul": ieee.multiply,
    "fdiv": ieee.divide,
    "fmod": ieee.remainder,
    "fma": lambda a, b, c: ieee.add(ieee.multiply(a, b), c),
}
_TAKE_FLOATS = frozenset(
    (*_ON_FLOATS, "fneg", "fabs", "bits", "sqrt", "integral", "convert", "to_integer")
) | {"feq", "flt", "is_nan"}


def _format(term: Term) -> FloatFormat:
    return cast("FloatType", term.sort).format


def _compute(term: Term, values: Sequence[int]) -> int:
    """The bits of a term, but for wrapping, from those of its arguments."""
    width = term.args[0].width
    if term.op in _ON_INTEGERS:
        return int(_ON_INTEGERS[term.op](width, *values))
    if term.args[0].is_float:
        return _compute_on_floats(term, values)
    match term.op:
        case "eq":
            return values[0] == values[1]
        case "extract":
            return values[0] >> term.number
        case "from_signed" | "from_unsigned":
            number = _signed(values[0], width) if term.op == "from_signed" else values[0]
            return ieee.encode(Fraction(number), _format(term))
    raise ValueError(f"there is no operation '{term.op}'")


def _compute_on_floats(term: Term, values: Sequence[int]) -> int:
    form = _format(term.args[0])
    sign = 1 << form.width - 1
    reals = [ieee.decode(bits, form) for bits in values]
    first, rounding = reals[0], cast("Rounding", term.word)
    match term.op:
        case "bits":
            return values[0]
        case "fneg":
            return values[0] ^ sign
        case "fabs":
            return values[0] & ~sign
        case "eq":
            return values[0] == values[1] or all(real != real for real in reals)
        case "feq":
            return first == reals[1]
        case "flt":
            return first < reals[1]
        case "is_nan":
            return first != first
        case "to_integer":  # out of range, the solver may give anything
            return 0 if isinstance(first, float) else math.trunc(first)
        case "convert":
            return ieee.encode(first, _format(term), rounding)
        case "sqrt":
            return ieee.encode(ieee.square_root(first, form), form)
        case "integral":
            return ieee.encode(ieee.integral(first, rounding), form)
    return ieee.encode(_ON_FLOATS[term.op](*reals), form)
