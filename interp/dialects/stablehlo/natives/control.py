"""For the StableHLO library: branches and loops whose way is known."""

from collections.abc import Sequence
from itertools import islice

from interp.dialects.stablehlo.natives.elements import compared
from interp.ir.attributes import Attribute, IntegerAttr
from interp.ir.core import Argument, Op, Region, Value
from interp.ir.structure import enclosing_ops
from interp.natives.declare import constraint, rewrite
from interp.natives.std import constants
from interp.natives.std.constants import SOURCE_DEPTH, is_broadcast
from interp.natives.std.ops import has_no_extra_attributes
from interp.rewrite.rewriter import Rewriter
from interp.tables.verify import types_of

_DEEPEST = 32  # an op is copied once for each branch around it, so this keeps time linear


def plain_return(region: Region) -> Op | None:
    """The op that ends a region of one block, if a rule would lose nothing with it."""
    end = region.blocks[0].last if len(region.blocks) == 1 else None
    if end is None or end.name != "stablehlo.return":
        return None
    return end if has_no_extra_attributes(end) else None


def can_replace(op: Op, values: Sequence[Value]) -> bool:
    """They have the very types of its results, and are not its own, as in a graph region."""
    is_alike = types_of(values) == op.signature.result_types
    return is_alike and all(value.op is not op for value in values)


def _is_shallow(region: Region) -> bool:
    """Whether few ops lie around the region, and around each op in it."""
    depth = len([*islice(enclosing_ops(region.op), _DEEPEST + 1)])
    level = [region]
    while level and depth <= _DEEPEST:
        ops = [op for each in level for block in each.blocks for op in block]
        level = [inner for op in ops for inner in op.regions]
        depth += 1
    return not level


def _number(constant: Attribute | None) -> int | None:
    number = None if constant is None else constants.splat_value(constant)
    return number.value if isinstance(number, IntegerAttr) else None


@constraint(name="HloTakenBranch", reads="producers", depth=0)
def taken_branch(op: Op, selector: Attribute) -> Attribute | None:
    number = _number(selector)
    if number is None or not op.regions:
        return None
    index = int(number == 0) if op.name == "stablehlo.if" else number
    if not 0 <= index < len(op.regions):
        index = len(op.regions) - 1
    region = op.regions[index]
    end = plain_return(region)
    if end is None or region.blocks[0].arguments or not can_replace(op, end.operands):
        return None
    return IntegerAttr(index) if _is_shallow(region) else None


def _at_start(loop: Op, value: Value) -> Attribute | None:
    """The constant that a value in the loop's condition is when that is first tested."""
    if isinstance(value, Argument) and value.owner.region is loop.regions[0]:
        value = loop.operands[value.index]
    return constants.constant_value(value)


def _first_answer(loop: Op, answer: Value) -> Attribute | None:
    test = answer.op
    if test is None or test.name != "stablehlo.compare" or not has_no_extra_attributes(test):
        return _at_start(loop, answer)
    sides = [_at_start(loop, operand) for operand in test.operands]
    known = [side for side in sides if side is not None]
    return compared(test, *known) if len(known) == len(sides) == 2 else None


@constraint(name="HloNeverLoops", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def never_loops(loop: Op) -> bool:
    end = plain_return(loop.regions[0]) if loop.name == "stablehlo.while" and loop.regions else None
    if end is None or len(end.operands) != 1:
        return False
    if types_of(loop.regions[0].blocks[0].arguments) != types_of(loop.operands):
        return False
    is_false = _number(_first_answer(loop, end.operands[0])) == 0
    return is_false and can_replace(loop, loop.operands) and _is_shallow(loop.regions[0])


@rewrite(name="HloInlined")
def inlined(
    rewriter: Rewriter, op: Op, index: IntegerAttr, arguments: Sequence[Value]
) -> Sequence[Value]:
    return rewriter.regions.inline_body(op, index.value, arguments)
