"""For the StableHLO library: tensors with no elements."""

from collections.abc import Sequence

from interp.dialects.stablehlo.natives.dimensions import are_dims, static_shape
from interp.dialects.stablehlo.natives.elements import is_static
from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.dense import DenseAttr
from interp.ir.types import TensorType, Type, element_type
from interp.natives.declare import constraint, rewrite
from interp.natives.std import lists
from interp.rewrite.rewriter import Rewriter
from interp.tables.effects import is_always_pure

_KEPT = ("stablehlo.constant", "stablehlo.composite", "stablehlo.optimization_barrier")
# With no element in the result these never run their bodies, which may have effects.
_RUN_FOR_EACH_ELEMENT = tuple(
    f"stablehlo.{name}" for name in ("map", "reduce", "reduce_window", "scatter", "sort")
)


@constraint(name="HloIsEmpty", reads="arguments")
def is_empty(type_: Type) -> bool:
    return isinstance(type_, TensorType) and type_.count == 0


@constraint(name="HloSpansAtMostOne", reads="arguments")
def spans_at_most_one(type_: Type, dims: Attribute) -> bool:
    shape, found = static_shape(type_), lists.integers(dims)
    if shape is None or found is None or not are_dims(found, len(shape)):
        return False
    sizes = {shape[dim] for dim in found}
    return 0 in sizes or sizes <= {1}


@constraint(name="HloReducesNothing", reads="signature")
def reduces_nothing(reduce: Op) -> bool:
    if len(reduce.operands) != 2 or len(reduce.results) != 1:
        return False
    source, initial = reduce.operands
    is_alike = element_type(initial.type) is element_type(reduce.results[0].type)
    return is_alike and is_empty(source.type)


def _only_gives_its_result(op: Op) -> bool:
    if not op.name.startswith(("stablehlo.", "chlo.")) or op.name in _KEPT or not is_static(op):
        return False
    return op.name in _RUN_FOR_EACH_ELEMENT or (is_always_pure(op) and not op.regions)


def _needless_producers(values: Sequence[Value]) -> list[Op]:
    empty = set(filter(is_empty, {value.type for value in values}))  # many values share a type
    producers = dict.fromkeys([value.op for value in values if value.type in empty])
    return [op for op in producers if op and _only_gives_its_result(op)]


@constraint(name="HloHasComputedEmpty", reads="producers", depth=1, through=lambda _: False)
def has_computed_empty(values: Sequence[Value]) -> bool:
    return bool(_needless_producers(values))


@rewrite(name="HloFoldEmpties")
def fold_empties(rewriter: Rewriter, values: Sequence[Value]) -> None:
    for op in _needless_producers(values):
        (type_,) = op.signature.result_types
        assert isinstance(type_, TensorType)
        attributes = {"value": DenseAttr(type_, b"")}
        with rewriter.regions.at(op.block, op, op):
            constant = rewriter.create("stablehlo.constant", (), attributes, [type_])
        rewriter.replace(op, constant.results)
