"""What the ops of `math` mean. Those that are not exact are known only at a few points."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from interp.dialects.arith.meanings import FASTMATH, WITH_FASTMATH, is_signless, with_fastmath
from interp.symbolic import numbers
from interp.symbolic.inexact import approximate, power
from interp.symbolic.ops import Evaluation, OnElements, OpMeaning, elementwise, is_float
from interp.symbolic.terms import Term, ite, make

_INEXACT = (
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp",
    "exp2", "expm1", "log", "log10", "log1p", "log2", "rsqrt", "sin", "sinh", "tan", "tanh",
)  # fmt: skip


def _copy_sign(op: Evaluation, a: Term, b: Term) -> Term:
    op.inexact_if(FASTMATH.read(op.attributes.get("fastmath"))["nsz"] & b.eq(0))
    return ite(op.bits(b).slt(0), -abs(a), abs(a))


_ON_FLOATS: Mapping[str, Mapping[str, OnElements]] = {
    "T -> T": {
        "absf": lambda _, a: abs(a),
        "ceil": lambda _, a: numbers.integral(a, "up"),
        "floor": lambda _, a: numbers.integral(a, "down"),
        "trunc": lambda _, a: numbers.integral(a, "zero"),
        "round": lambda _, a: numbers.integral(a, "away"),
        "roundeven": lambda _, a: numbers.integral(a, "even"),
        "sqrt": lambda _, a: numbers.square_root(a),
        **{name: approximate(name) for name in _INEXACT},
    },
    "T -> i1": {
        "isnan": lambda _, a: a.is_nan(),
        "isinf": lambda _, a: a.is_infinite(),
        "isfinite": lambda _, a: numbers.is_finite(a),
        "isnormal": lambda _, a: numbers.is_normal(a),
    },
    "T, T -> T": {
        "copysign": _copy_sign,
        "powf": power,
        "atan2": approximate("atan2"),
    },
    "T, T, T -> T": {"fma": lambda _, a, b, c: make("fma", a.sort, a, b, c)},
}
_ON_INTEGERS: Mapping[str, OnElements] = {
    "absi": lambda _, a: abs(a),
    "ctlz": lambda _, a: numbers.count_zeros(a, leading=True),
    "cttz": lambda _, a: numbers.count_zeros(a, leading=False),
    "ctpop": lambda _, a: numbers.count_ones(a),
}


def _meanings() -> Iterator[OpMeaning]:
    for signature, ops in _ON_FLOATS.items():
        for name, meaning in ops.items():
            declare = elementwise(f"math.{name}", signature, attributes=WITH_FASTMATH, T=is_float)
            yield declare(with_fastmath(meaning))
    for name, meaning in _ON_INTEGERS.items():
        yield elementwise(f"math.{name}", "T -> T", T=is_signless)(meaning)


MEANINGS = list(_meanings())
