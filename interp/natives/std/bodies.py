"""What the body of an op holds, for `match.pdll`."""

from interp.ir.attributes import Attribute, IntegerAttr, StringAttr
from interp.ir.core import Op
from interp.ir.structure import body_of, terminator_of
from interp.natives.declare import constraint
from interp.tables.hooks import hooks_of


@constraint(name="BodyIs", reads="producers", depth=0)
def body_is(op: Op, name: StringAttr) -> bool:
    body = body_of(op) if len(op.regions) == 1 else None
    step, end = (body.first, terminator_of(body)) if body else (None, None)
    if body is None or step is None or end is None or step.next is not end:
        return False
    if step.name != name.value or step.regions or end.operands != step.results:
        return False
    if step.operands == body.arguments:
        return True
    commutes = (
        step.has_trait("Commutative") or step.name in hooks_of(step.name).commutative_on_floats
    )
    return commutes and step.operands == body.arguments[::-1]


@constraint(name="BodyLength", reads="producers", depth=0)
def body_length(op: Op) -> Attribute | None:
    body = body_of(op)
    if body is None:
        return None
    end = terminator_of(body)
    return IntegerAttr(sum(inner is not end for inner in body))
