"""The result types of a new op, from its operands and attributes."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.attributes import DictAttr, IntegerAttr
from interp.ir.opinfo import SINGLE, OpInfo
from interp.ir.types import (
    DYNAMIC,
    TensorType,
    Type,
)
from interp.tables.hooks import hooks_of
from interp.tables.relations import (
    COUNTING_RULES,
    Types,
    attribute_types,
    derivations,
    follow,
    split_operands,
)


def infer_result_types(
    info: OpInfo, operand_types: Sequence[Type], attributes: DictAttr
) -> tuple[Type, ...] | None:
    """None if they do not follow. `attributes` must hold the segment sizes, if the op has any."""
    if not info.results:
        return ()
    operands = tuple(operand_types)
    types = split_operands(info, operands, attributes)
    if types is None:
        return None
    found = hooks_of(info.name).infer_result_types(info, operands, attributes)
    if found is not None:
        return found
    types |= attribute_types(info, attributes)
    steps = derivations(info, set(types))
    follow(steps, types)
    counted = {step.target for step in steps if step.rule in COUNTING_RULES}
    results: list[Type] = []
    for key, group in zip(info.result_keys, info.results, strict=True):
        if key not in types or (group.arity != SINGLE and key not in counted):
            return None
        results += types[key]
    return tuple(results)


def ranked_shapes(operands: Types) -> list[tuple[int, ...]] | None:
    """None unless all are tensors of one rank."""
    shapes = [t.shape for t in operands if isinstance(t, TensorType) and t.shape is not None]
    fits = len(shapes) == len(operands) and len(set(map(len, shapes))) == 1
    return shapes if fits else None


def concatenated_type(operands: Types, attributes: DictAttr) -> Types | None:
    """The rule for an op that joins tensors along its `dim` or `axis`."""
    shapes = ranked_shapes(operands)
    axis = attributes.get("dim") or attributes.get("axis")
    if shapes is None or not isinstance(axis, IntegerAttr) or not 0 <= axis.value < len(shapes[0]):
        return None
    shape = []
    for index, sizes in enumerate(zip(*shapes, strict=True)):
        if index == axis.value:
            shape.append(DYNAMIC if DYNAMIC in sizes else sum(sizes))
        elif len(set(sizes) - {DYNAMIC}) > 1:
            return None
        else:
            shape.append(max(sizes))
    assert isinstance(operands[0], TensorType)
    return (TensorType(shape, operands[0].element),)
