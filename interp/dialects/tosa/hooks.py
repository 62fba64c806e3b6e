"""The hooks of `tosa`."""

from __future__ import annotations

from types import MappingProxyType

from interp.ir.attributes import DictAttr, IntegerAttr
from interp.ir.opinfo import OpInfo
from interp.ir.types import (
    DYNAMIC,
    I1,
    TensorType,
    Type,
)
from interp.tables.hooks import Hooks
from interp.tables.infer import concatenated_type, ranked_shapes
from interp.tables.relations import Types

_COMPARISONS = ("tosa.equal", "tosa.greater", "tosa.greater_equal")
_REDUCTIONS = [f"tosa.reduce_{how}" for how in ("all", "any", "max", "min", "product", "sum")]


def _elementwise(info: OpInfo, operands: Types) -> Types | None:
    shapes = ranked_shapes(operands)
    if shapes is None or len(info.results) != 1 or not isinstance(operands[0], TensorType):
        return None
    if not info.traits & {"ResultsBroadcastableShape", "SameOperandsAndResultShape"}:
        return None
    is_comparison = info.name in _COMPARISONS
    if not is_comparison and "SameOperandsAndResultElementType" not in info.traits:
        return None
    shape = []
    for sizes in zip(*shapes, strict=True):
        fixed = set(sizes) - {1, DYNAMIC}
        if len(fixed) > 1:
            return None
        shape.append(fixed.pop() if fixed else min(sizes))
    return (TensorType(shape, I1 if is_comparison else operands[0].element),)


def _reduce(operands: Types, attributes: DictAttr) -> Types | None:
    source, axis = operands[0], attributes.get("axis")
    if not (isinstance(source, TensorType) and source.shape and isinstance(axis, IntegerAttr)):
        return None
    shape = [1 if index == axis.value else size for index, size in enumerate(source.shape)]
    return (TensorType(shape, source.element),)


class TosaHooks(Hooks):
    result_type_rules = MappingProxyType(
        {"tosa.concat": concatenated_type, **dict.fromkeys(_REDUCTIONS, _reduce)}
    )

    def infer_result_types(
        self, info: OpInfo, operands: Types, attributes: DictAttr
    ) -> Types | None:
        if info.name in self.result_type_rules:
            return super().infer_result_types(info, operands, attributes)
        return _elementwise(info, operands)

    def needs_its_producer(self, type_: Type) -> bool:
        """A shape must come from shape ops."""
        return type_.text.startswith("!tosa.shape")


HOOKS = TosaHooks()
