"""Functions such as `exp`, which no standard makes exact, at the points where all agree."""

from __future__ import annotations

import math
from collections.abc import Mapping

from interp.symbolic.ops import Evaluation, OnElements
from interp.symbolic.terms import Term, any_of, ite, uninterpreted

_INF = math.inf
_ODD = [(0.0, 0.0), (-0.0, -0.0)]
_ONE_AT_ZERO = [(0.0, 1.0), (-0.0, 1.0)]
_EXPONENTIAL = [*_ONE_AT_ZERO, (_INF, _INF), (-_INF, 0.0)]
_LOGARITHM = [(1.0, 0.0), (0.0, -_INF), (-0.0, -_INF), (_INF, _INF), (-1.0, math.nan)]

POINTS: Mapping[str, list[tuple[float, float]]] = {
    "exp": _EXPONENTIAL,
    "exp2": _EXPONENTIAL,
    "expm1": [(_INF, _INF), (-_INF, -1.0)],
    "log": _LOGARITHM,
    "log2": _LOGARITHM,
    "log10": _LOGARITHM,
    "log1p": [(_INF, _INF), (-1.0, -_INF)],
    "sin": [*_ODD, (_INF, math.nan)],
    "cos": [*_ONE_AT_ZERO, (_INF, math.nan)],
    "tan": [*_ODD, (_INF, math.nan)],
    "tanh": [*_ODD, (_INF, 1.0), (-_INF, -1.0)],
    "rsqrt": [(0.0, _INF), (_INF, 0.0), (-1.0, math.nan)],
}
"""Arguments and results. Each of these functions also gives NaN for NaN."""


def power(op: Evaluation, base: Term, exponent: Term) -> Term:
    """Known for the exponents 0 and 1, of an integer also for 2, and at some roots of floats."""
    known = [base.like(1), base]
    if not base.is_float and base.width > 2:  # two signed bits hold no 2
        known.append(base * base)
    result = uninterpreted("pow", base.sort, base, exponent)
    for number, value in enumerate(known):
        result = ite(exponent.eq(number), value, result)
    is_known = any_of(map(exponent.eq, range(len(known))))
    if base.is_float:  # unlike a square root, it takes -0.0 to 0.0 and -inf to inf
        is_edge = exponent.eq(0.5) & (base.eq(0) | base.is_infinite())
        result = ite(is_edge, abs(base), result)
        is_known |= is_edge
    op.inexact_if(~is_known)
    return result


def approximate(function: str) -> OnElements:
    """The meaning of an op that computes this function: unknown, but at its `POINTS`."""
    points = [*POINTS[function], (math.nan, math.nan)] if function in POINTS else []

    def compute(op: Evaluation, *args: Term) -> Term:
        result = uninterpreted(function, args[0].sort, *args)
        for argument, known in points:
            result = ite(args[0].same(argument), result.like(known), result)
        op.inexact_if(~any_of([args[0].same(argument) for argument, _ in points]))
        return result

    return compute
