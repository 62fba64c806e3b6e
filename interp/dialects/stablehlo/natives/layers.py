"""For the layers library: axes, precisions and weights, and the decomposition of a composite."""

from collections.abc import Callable, Sequence

from interp.dialects.stablehlo.natives.dimensions import static_shape
from interp.ir.attributes import TRUE, Attribute, IntegerAttr, StringAttr, SymbolRefAttr
from interp.ir.core import Op, Value
from interp.ir.structure import MAX_SKIPPED
from interp.ir.types import I64, FloatType, element_type
from interp.natives.declare import constraint, rewrite
from interp.natives.std import axes as moves
from interp.natives.std import lists, numbers
from interp.rewrite.functions import reference_to
from interp.rewrite.rewriter import Rewriter

_LAYERS = ("nn.softmax", "nn.gelu", "nn.silu", "nn.layer_norm", "nn.rms_norm")
_MOST_VALUES = 200  # between a statistic and its reductions


@constraint(name="HloIsLayer", reads="arguments")
def is_layer(name: StringAttr) -> bool:
    return name.value in _LAYERS


@constraint(name="HloIsThere", reads="signature")
def is_there(_: Value) -> Attribute:
    return TRUE


@constraint(name="HloOnlyAxis", reads="arguments")
def only_axis(axes: Attribute) -> Attribute | None:
    listed = lists.integers(axes)
    return IntegerAttr(listed[0], I64) if listed is not None and len(listed) == 1 else None


def is_as_precise(value: Value, other: Value) -> bool:
    """Whether both are of floats, and the type of `value` holds every number of the other's."""
    wide, narrow = element_type(value.type), element_type(other.type)
    are_floats = isinstance(wide, FloatType) and isinstance(narrow, FloatType)
    return are_floats and (wide is narrow or numbers.holds_all(wide, narrow))


@constraint(name="HloHolds", reads="producers", depth=MAX_SKIPPED)
def holds(source: Value, value: Value, x: Value) -> bool:
    for _ in range(MAX_SKIPPED):
        if not is_as_precise(value, x):
            return False
        if value is source:
            return True
        if value.op is None or len(value.op.operands) != 1:
            return False
        value = value.op.operands[0]
    return False


def _sources(value: Value, is_last: Callable[[Value], bool]) -> set[Value] | None:
    """The value and those that it is made from, back to the last ones. None if they are many."""
    seen, frontier = {value}, {value}
    for _ in range(MAX_SKIPPED):
        ops = [one.op for one in frontier if one.op is not None and not is_last(one)]
        frontier = {one for op in ops for one in op.operands} - seen
        seen |= frontier
        if not frontier:
            return seen
        if len(seen) > _MOST_VALUES:
            break
    return None


def _is_reduced(value: Value) -> bool:
    return value.op is not None and value.op.name == "stablehlo.reduce"


@constraint(name="HloSpreadsBack", reads="producers", depth=MAX_SKIPPED)
def spreads_back(value: Value, axes: Attribute) -> bool:
    sources = _sources(value, _is_reduced)
    if sources is None:
        return False
    return all(moves.is_spread_along(one, value, axes) for one in sources if _is_reduced(one))


@constraint(name="HloIsApart", reads="producers", depth=MAX_SKIPPED)
def is_apart(weight: Value, value: Value, x: Value) -> bool:
    sources = _sources(value, lambda one: one is x)
    return sources is not None and weight not in sources


@constraint(name="HloIsFlatAlong", reads="producers", depth=MAX_SKIPPED)
def is_flat_along(source: Value, value: Value, axis: IntegerAttr) -> bool:
    places = lists.integers(moves.axes_moved(source, value))
    return places is not None and axis.value not in places


@constraint(name="HloIsWeight", reads="signature")
def is_weight(weight: Value, x: Value, axis: IntegerAttr) -> bool:
    sizes, shape = static_shape(weight.type), static_shape(x.type)
    if sizes is None or shape is None:
        return False
    placed = enumerate(sizes, start=len(shape) - len(sizes))
    places = [place for place, size in placed if size != 1]
    return places in ([], [axis.value], [len(shape) - 1])


@rewrite(name="HloDecomposition")
def decomposition(
    rewriter: Rewriter, root: Op, name: StringAttr, inputs: Sequence[Value]
) -> Attribute:
    reference = rewriter.functions.outline(root, name.value, inputs)
    function = rewriter.functions.find(reference)
    assert function is not None
    return flattened(rewriter, function)


def flattened(rewriter: Rewriter, function: Op) -> SymbolRefAttr:
    """Put its own decomposition in place of each composite in a new function."""
    for op in [*function.regions[0].blocks[0]]:
        inner = op.attributes.get("decomposition") if op.name == "stablehlo.composite" else None
        callee = rewriter.functions.find(inner) if isinstance(inner, SymbolRefAttr) else None
        if callee is not None and len(callee.regions[0].blocks) == 1:
            with rewriter.regions.before(op):
                rewriter.replace(op, rewriter.regions.inline_body(callee, 0, op.operands))
    rewriter.functions.seal(function)
    return reference_to(function)
