"""The solver and plain evaluation agree on every operation, bf16 and rounding modes included."""

import operator
import random
import signal
import struct

import pytest

from interp.ir.types import F32, F64, FloatType, IntegerType
from interp.symbolic import numbers, terms
from interp.symbolic.terms import Term, constant, from_bits, make, variable
from interp.symbolic.values import FLOATS, sort_of, width_of
from pdl.tools.prove.solver import Solver
from tests.pdl.tools.prove.helpers import rows

ROUNDINGS = ("even", "away", "up", "down", "zero")
ON_INTEGERS = [
    operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor,
    operator.lshift, Term.lshr, Term.ashr, Term.udiv, Term.urem, Term.sdiv, Term.srem, Term.eq,
    Term.ult, Term.slt,
    lambda a, b: make("umul_overflows", 1, a, b),
    lambda a, b: make("smul_overflows", 1, a, b),
    lambda a, b: terms.ite(a.ult(b), ~a, b).resize(7, True).extract(2, 4).resize(9),
]  # fmt: skip
ON_FLOATS = [
    operator.add, operator.sub, operator.mul, operator.truediv, Term.eq, Term.same, Term.flt,
    lambda a, b: make("fma", a.sort, a, b, -a),
]  # fmt: skip
ON_ONE_FLOAT = [
    abs,
    Term.is_nan,
    numbers.square_root,
    lambda a: terms.ite(a.is_nan(), a.bits(), (a + a).bits()),
    lambda a: terms.ite(numbers.fits(a, 8, True), numbers.to_integer(a, 8), 0),
    *[lambda a, mode=mode: numbers.integral(a, mode) for mode in ROUNDINGS],
    *[
        lambda a, to=to, mode=mode: numbers.to_float(a, to, rounding=mode)
        for to in FLOATS
        for mode in ROUNDINGS
    ],
]


def _random_rows(type_, arity, count):
    """Floats are drawn near 1, with runs of zeros, so that ties and near ties are common."""
    dice, width = random.Random(0), width_of(type_)

    def draw():
        bits = dice.getrandbits(width) >> (low := dice.randrange(width)) << low
        if isinstance(type_, FloatType) and dice.random() < 0.7:
            form = type_.format
            exponent = form.bias + dice.randrange(-3, 4) << form.fraction_bits
            bits = bits & ~form.encode(float("inf")) | exponent
        return constant(bits | (dice.random() < 0.3), sort_of(type_))

    return [[draw() for _ in range(arity)] for _ in range(count)]


def _assert_agreement(operations, type_, inputs):
    """The solver is given variables, so that we fold nothing."""
    known, differences = [], []
    for place, row in enumerate(inputs):
        bits = [variable(f"x{at}", place, width_of(type_)) for at in range(len(row))]
        known += [it.eq(number.bits()) for it, number in zip(bits, row, strict=True)]
        unknown = [from_bits(it, sort_of(type_)) for it in bits]
        differences += [~operation(*unknown).same(operation(*row)) for operation in operations]
    assert Solver().check([*known, terms.any_of(differences)], 10**7).status == "unsat"
    assert Solver().check([*known, ~differences[-1]], 10**7).status == "sat"


@pytest.mark.solver
@pytest.mark.parametrize("width", [1, 3, 64])
def test_integers(width):
    type_ = IntegerType(width)
    _assert_agreement(ON_INTEGERS, type_, rows([type_] * 2))


@pytest.mark.solver
@pytest.mark.parametrize("type_", FLOATS, ids=str)
def test_floats(type_):
    _assert_agreement(ON_FLOATS, type_, rows([type_] * 2)[::4] + _random_rows(type_, 2, 20))
    _assert_agreement(ON_ONE_FLOAT, type_, rows([type_]) + _random_rows(type_, 1, 25))


@pytest.mark.solver
def test_integers_round_once_to_each_float():
    operations = [
        lambda a, to=to, signed=signed: numbers.to_float(a, to, signed)
        for to in FLOATS
        for signed in (False, True)
    ]
    type_ = IntegerType(64)
    above_a_tie = [constant(0x101 << 40 | 1, 64)]
    _assert_agreement(operations, type_, [above_a_tie, *rows([type_]), *_random_rows(type_, 1, 40)])


@pytest.mark.solver
def test_the_solver_gives_up_after_its_steps():
    a, b = variable("a", 0, 32), variable("b", 0, 32)
    query = [(a.resize(64) * b.resize(64)).eq(65521 * 65537), a.ne(1), b.ne(1)]
    assert Solver().check(query, 10).status == "unknown"


@pytest.mark.solver
def test_an_interrupt_is_not_taken_for_giving_up():
    a, b = variable("a", 0, 64), variable("b", 0, 64)
    query = [(a.resize(128) * b.resize(128)).eq(2**89 - 1), a.ne(1), b.ne(1)]
    solver = Solver()
    old = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.check(query, 10**7)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, old)


def test_evaluation_rounds_as_the_hardware_does():
    for a, b in _random_rows(F64, 2, 300):
        x, y = (F64.format.decode(it.number) for it in (a, b))
        if abs(x) < 1e38 and y and y == y:
            assert F64.format.decode((a / b).number) == x / y
            assert F64.format.decode((a + b).number) == x + y
            assert numbers.to_float(a, F32).number == int.from_bytes(struct.pack(">f", x))


def test_a_term_refuses_pythons_own_tests():
    x = variable("x", 0, 8)
    with pytest.raises(TypeError, match=r"compare terms with \.eq\(\)"):
        _ = x == 0
    with pytest.raises(TypeError, match="a term has no truth value"):
        bool(x.eq(0))
    with pytest.raises(TypeError, match="terms of different sorts, 8 and 1"):
        x + x.eq(0)
