"""What the ops of `index` mean, where an index has 64 bits."""

from __future__ import annotations

from interp.dialects.arith import meanings as arith
from interp.ir.types import I1, INDEX
from interp.symbolic.ops import Evaluation, constant_op, elementwise, is_integer
from interp.symbolic.terms import Term
from interp.tables.literals import parse_attribute

_AS_IN_ARITH = {
    "add": "addi", "sub": "subi", "mul": "muli", "and": "andi", "or": "ori", "xor": "xori",
    "shl": "shli", "shrs": "shrsi", "shru": "shrui", "divs": "divsi", "divu": "divui",
    "rems": "remsi", "remu": "remui", "ceildivs": "ceildivsi", "ceildivu": "ceildivui",
    "floordivs": "floordivsi", "maxs": "maxsi", "maxu": "maxui", "mins": "minsi", "minu": "minui",
}  # fmt: skip
_PREDICATES = {
    parse_attribute(f"#index<cmp_predicate {name}>"): name for name in arith.INTEGER_PREDICATES
}


@elementwise("index.cmp", "index, index -> i1", attributes={"pred": list(_PREDICATES)})
def _compare(op: Evaluation, a: Term, b: Term) -> Term:
    names = [name for case, name in _PREDICATES.items() if case is op.attributes.get("pred")]
    op.require(bool(names), "needs a predicate for 'pred'")
    return arith.compare_integers(names[0], a, b)


MEANINGS = [
    constant_op("index.constant", lambda element: element is INDEX),
    constant_op("index.bool.constant", lambda element: element is I1),
    _compare,
    *[
        elementwise(f"index.{name}", "index, index -> index")(arith.ON_INTEGERS[other])
        for name, other in _AS_IN_ARITH.items()
    ],
    elementwise("index.casts", "S -> T", S=is_integer, T=is_integer)(arith.index_cast(True)),
    elementwise("index.castu", "S -> T", S=is_integer, T=is_integer)(arith.index_cast(False)),
]
