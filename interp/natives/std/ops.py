"""The uses of values, and the attributes that an op carries beside its own."""

from interp.ir.attributes import StringAttr
from interp.ir.core import Op, Value
from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS
from interp.natives.declare import constraint, rewrite
from interp.rewrite.rewriter import Rewriter


@constraint(name="HasOneUse", reads="users", depth=0)
def has_one_use(value: Value) -> bool:
    return len(value.uses) == 1


@constraint(name="HasNoUses", reads="users", depth=0)
def has_no_uses(value: Value) -> bool:
    return not value.uses


@constraint(name="HasAttr", reads="signature")
def has_attribute(op: Op, name: StringAttr) -> bool:
    return name.value in op.attributes


def _extra_names(op: Op) -> list[str]:
    info = op.signature.info
    own = info.own_names if info else (OPERAND_SEGMENTS, RESULT_SEGMENTS)
    return [name for name in op.signature.discardable if name not in own]


@constraint(name="HasNoExtraAttrs", reads="signature")
def has_no_extra_attributes(op: Op) -> bool:
    signature = op.signature
    if signature.info is None:
        return not _extra_names(op)
    # A property that the table lacks, such as a later version's rounding mode, counts too.
    return signature.info.own_names.issuperset(signature.outline.layout.keys)


@rewrite(name="CopyExtraAttrs")
def copy_extra_attributes(rewriter: Rewriter, source: Op, target: Op) -> None:
    # A name that means something to the new op would change what that computes.
    info = target.signature.info
    taken = {*target.attributes, *(info.own_names if info else ())}
    extra = source.signature.discardable
    copied = {name: extra[name] for name in _extra_names(source) if name not in taken}
    rewriter.set_attributes(target, copied)
