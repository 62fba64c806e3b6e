"""For the StableHLO library: its guards, and facts about compares, conversions and reductions."""

import operator
from collections.abc import Sequence
from itertools import chain

from interp.dialects.stablehlo.attributes import enum_attribute, enum_case
from interp.ir.attributes import Attribute, FloatAttr, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.types import (
    DYNAMIC,
    I1,
    ComplexType,
    FloatType,
    IntegerType,
    TensorType,
    Type,
    element_type,
)
from interp.ir.wide import remembered
from interp.natives.declare import constraint, rewrite
from interp.natives.std import constants, numbers
from interp.natives.std.ops import has_no_extra_attributes
from interp.rewrite.rewriter import Rewriter

_DIRECTIONS = {
    "EQ": (operator.eq, "NE"),
    "NE": (operator.ne, "EQ"),
    "LT": (operator.lt, "GE"),
    "LE": (operator.le, "GT"),
    "GT": (operator.gt, "LE"),
    "GE": (operator.ge, "LT"),
}
_IDENTITIES: dict[str, Attribute] = {
    "stablehlo.add": FloatAttr.of(-0.0),
    "stablehlo.multiply": IntegerAttr(1),
    "stablehlo.and": IntegerAttr(-1),
    "stablehlo.or": IntegerAttr(0),
    "stablehlo.xor": IntegerAttr(0),
}
_MOVERS = ("stablehlo.reshape", "stablehlo.transpose", "stablehlo.broadcast_in_dim")
_LONGEST_CHAIN = 8
_MANY_MOVES = 16
_REAL = (IntegerType, FloatType)
_NUMERIC = (*_REAL, ComplexType)
_ZERO = IntegerAttr(0)


def _shapes(op: Op, elements: tuple[type, ...]) -> set[tuple[int, ...]] | None:
    """Those of the operands and the one result, if the op has nothing that a rule would lose."""
    if len(op.results) != 1 or not has_no_extra_attributes(op):
        return None
    shapes = set()
    for value in op.operands + op.results:
        type_ = value.type
        if not isinstance(type_, TensorType) or type_.shape is None or type_.encoding is not None:
            return None
        if not isinstance(type_.element, elements):
            return None
        shapes.add(type_.shape)
    return shapes


@constraint(name="HloIsPlain", reads="signature")
def is_plain(op: Op) -> bool:
    shapes = _shapes(op, _REAL)
    if shapes is None:
        return False
    if op.name == "stablehlo.select":
        shapes = {shape for shape in shapes if shape} or shapes  # its condition may be a scalar
    return len(shapes) == 1


@constraint(name="HloIsStatic", reads="signature")
@remembered
def is_static(op: Op) -> bool:
    shapes = _shapes(op, _NUMERIC)
    return shapes is not None and DYNAMIC not in chain.from_iterable(shapes)


@constraint(name="HloIsElementwise", reads="signature")
def is_elementwise(op: Op) -> bool:
    if not op.has_trait("Elementwise") or not op.name.startswith(("stablehlo.", "chlo.")):
        return False
    shapes = _shapes(op, _NUMERIC)
    return shapes is not None and len(shapes) == 1 and DYNAMIC not in shapes.pop()


def _only_moves(op: Op) -> bool:
    return op.name in _MOVERS and len(op.operands) == 1


@constraint(name="HloFollowsFewMoves", reads="producers", depth=_MANY_MOVES, through=_only_moves)
def follows_few_moves(value: Value) -> bool:
    for _ in range(_MANY_MOVES):
        if value.op is None or not _only_moves(value.op):
            return True
        value = value.op.operands[0]
    return False


@rewrite(name="HloRebuilt")
def rebuilt(rewriter: Rewriter, op: Op, operands: Sequence[Value]) -> Value:
    type_ = numbers.with_element(operands[0].type, element_type(op.results[0].type))
    return rewriter.create(op.name, operands, op.attributes, [type_]).results[0]


@constraint(name="HloItem", reads="producers", depth=0)
def item(items: Sequence[Value], index: IntegerAttr, type_: Type) -> Value | None:
    found = items[index.value] if 0 <= index.value < len(items) else None
    return found if found and found.type is type_ else None


def _is_tuple_element(op: Op) -> bool:
    return op.name == "stablehlo.get_tuple_element"


@constraint(name="HloWholeTuple", reads="producers", depth=1, through=_is_tuple_element)
def whole_tuple(items: Sequence[Value], type_: Type) -> Value | None:
    wholes: set[Value] = set()
    for place, value in enumerate(items):
        op = value.op
        if op is None or not _is_tuple_element(op) or not has_no_extra_attributes(op):
            return None
        index = op.attributes.get("index")
        if not isinstance(index, IntegerAttr) or index.value != place:
            return None
        wholes.update(op.operands)
    whole = wholes.pop() if len(wholes) == 1 else None
    return whole if whole and whole.type is type_ else None


# Compares


def _direction(compare: Op) -> str | None:
    """None unless the op compares its elements in the usual way for their type."""
    if len(compare.operands) != 2 or len(compare.results) != 1:
        return None
    element = element_type(compare.operands[0].type)
    if isinstance(element, IntegerType):
        usual = "UNSIGNED" if element is I1 or element.signedness == "u" else "SIGNED"
    else:
        usual = "FLOAT"
    kind = compare.attributes.get("compare_type")
    direction = enum_case(compare.attributes.get("comparison_direction"))
    is_usual = kind is None or enum_case(kind) in (usual, "NOTYPE")
    return direction if is_usual and direction in _DIRECTIONS else None


@constraint(name="HloCompared", reads="signature")
def compared(compare: Op, lhs: Attribute, rhs: Attribute) -> Attribute | None:
    direction = _direction(compare)
    if direction is None:
        return None
    return numbers.compare_each(lhs, rhs, _DIRECTIONS[direction][0], compare.results[0].type)


@constraint(name="HloOppositeDirection", reads="signature")
def opposite_direction(compare: Op) -> Attribute | None:
    direction = _direction(compare)
    if direction is None:
        return None
    is_ordered = isinstance(element_type(compare.operands[0].type), IntegerType)
    if not is_ordered and direction not in ("EQ", "NE"):
        return None
    return enum_attribute("comparison_direction", _DIRECTIONS[direction][1])


# Conversions


@constraint(name="HloCanSkipConversion", reads="arguments")
def can_skip_conversion(source: Type, middle: Type, result: Type) -> bool:
    source, middle, result = map(element_type, (source, middle, result))
    if not numbers.holds_all(middle, source):
        return False
    # Out of an integer type's range, an integer wraps but a float does not.
    via_float = isinstance(source, IntegerType) and isinstance(middle, FloatType)
    return not via_float or isinstance(result, FloatType) or numbers.holds_all(result, source)


# Reductions


def _reducer(reduce: Op) -> str | None:
    """The name of the one op with which a reduce combines two elements, at their own type."""
    if reduce.name != "stablehlo.reduce" or len(reduce.operands) != 2 or len(reduce.results) != 1:
        return None
    blocks = [block for region in reduce.regions for block in region.blocks]
    step, end = (blocks[0].first, blocks[0].last) if len(blocks) == 1 else (None, None)
    if step is None or end is None or step.next is not end or end.operands != step.results:
        return None
    arguments = blocks[0].arguments
    if len(arguments) != 2 or step.operands not in (arguments, arguments[::-1]):
        return None
    elements = {element_type(it.type) for it in reduce.operands + reduce.results + arguments}
    return step.name if len(elements) == 1 and is_plain(step) else None


@constraint(name="HloReductionIdentity", reads="producers", depth=0)
def reduction_identity(reduce: Op) -> Attribute | None:
    name = _reducer(reduce)
    return None if name is None else identity_of(name, reduce.results[0].type)


def identity_of(name: str, type_: Type) -> Attribute | None:
    """The number that leaves any other of this type as it is under the op of this name."""
    if name == "stablehlo.maximum":
        return constants.lowest_value(type_)
    if name == "stablehlo.minimum":
        return constants.highest_value(type_)
    return _IDENTITIES.get(name)


@constraint(name="HloIsFloatSum", reads="producers", depth=0)
def is_float_sum(reduce: Op) -> bool:
    return _reducer(reduce) == "stablehlo.add" and isinstance(
        element_type(reduce.results[0].type), FloatType
    )


def _leads_to_a_sign(op: Op) -> bool:
    """Whether the producers of its operands can decide that it gives no -0.0."""
    if op.name in ("stablehlo.add", "stablehlo.reduce"):
        return any(term.op and constants.may_be_constant(term.op) for term in op.operands)
    return op.name in _MOVERS or constants.is_broadcast(op)


@constraint(
    name="HloIsNeverMinusZero",
    reads="producers",
    depth=_LONGEST_CHAIN + constants.SOURCE_DEPTH,
    through=_leads_to_a_sign,
)
def is_never_minus_zero(value: Value) -> bool:
    op = value.op
    for _ in range(_LONGEST_CHAIN):
        if op is None or not op.operands or not has_no_extra_attributes(op):
            return False
        if op.name not in _MOVERS:
            return _makes_no_minus_zero(op)
        op = op.operands[0].op
    return False


def _makes_no_minus_zero(op: Op) -> bool:
    if op.name == "stablehlo.convert":
        return isinstance(element_type(op.operands[0].type), IntegerType)
    if op.name == "stablehlo.add" or is_float_sum(op):
        # A sum is -0.0 only if all its terms are.
        terms = op.operands[1:] if op.regions else op.operands
        return any(constants.is_splat_of(term, _ZERO) for term in terms)
    return op.name == "stablehlo.abs"
