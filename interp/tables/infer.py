"""The result types of a new op, from its operands and attributes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from interp.ir.attributes import DenseArrayAttr, DictAttr, IntegerAttr
from interp.ir.types import (
    DYNAMIC,
    I1,
    INDEX,
    MemRefType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
)
from interp.tables.hooks import ask_dialect
from interp.tables.relations import (
    COUNTING_RULES,
    Types,
    attribute_types,
    derivations,
    derive,
    follow,
    split_operands,
)
from interp.tables.table import SINGLE, OpInfo


def infer_result_types(
    info: OpInfo, operand_types: Sequence[Type], attributes: DictAttr
) -> tuple[Type, ...] | None:
    """None if they do not follow. `attributes` must hold the segment sizes, if the op has any."""
    if not info.results:
        return ()
    operands = tuple(operand_types)
    found: Types | None = ask_dialect(info.name, "infer_result_types", info, operands, attributes)
    if found is not None:
        return found
    types = split_operands(info, operands, attributes)
    if types is None:
        return None
    if operands and info.name in _RULES:
        return _RULES[info.name](operands, attributes)
    if info.name.startswith("tosa.") and (found := _tosa_elementwise(info, types)):
        return found
    types |= attribute_types(info, attributes)
    steps = derivations(info, set(types))
    follow(steps, types)
    counted = {target for rule, _, target in steps if rule in COUNTING_RULES}
    results: list[Type] = []
    for key, group in zip(info.result_keys, info.results, strict=True):
        if key not in types or (group.arity != SINGLE and key not in counted):
            return None
        results += types[key]
    return tuple(results)


def _ranked_shapes(operands: Types) -> list[tuple[int, ...]] | None:
    """The shapes of tensors of one rank."""
    shapes = [t.shape for t in operands if isinstance(t, TensorType) and t.shape is not None]
    fits = len(shapes) == len(operands) and len(set(map(len, shapes))) == 1
    return shapes if fits else None


def _tosa_elementwise(info: OpInfo, types: dict[str, Types]) -> Types | None:
    operands = tuple([type_ for group in types.values() for type_ in group])
    shapes, first = _ranked_shapes(operands), operands[0] if operands else None
    if shapes is None or not isinstance(first, TensorType):
        return None
    if not info.traits & {"ResultsBroadcastableShape", "SameOperandsAndResultShape"}:
        return None
    if info.name in ("tosa.equal", "tosa.greater", "tosa.greater_equal"):
        first = first.with_element(I1)
    elif "SameOperandsAndResultElementType" not in info.traits:
        return None
    shape = []
    for sizes in zip(*shapes, strict=True):
        fixed = set(sizes) - {1, DYNAMIC}
        if len(fixed) > 1:
            return None
        shape.append(fixed.pop() if fixed else min(sizes))
    return (TensorType(shape, first.element),)


def _concat(operands: Types, attributes: DictAttr) -> Types | None:
    shapes, axis = _ranked_shapes(operands), attributes.get("dim") or attributes.get("axis")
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


def _tosa_reduce(operands: Types, attributes: DictAttr) -> Types | None:
    source, axis = operands[0], attributes.get("axis")
    if not (isinstance(source, TensorType) and source.shape and isinstance(axis, IntegerAttr)):
        return None
    shape = [1 if index == axis.value else size for index, size in enumerate(source.shape)]
    return (TensorType(shape, source.element),)


def _sum_and_carry(operands: Types, _: DictAttr) -> Types | None:
    carry = derive("to_i1", operands[0])
    return carry and (operands[0], *carry)


def _strided_metadata(operands: Types, _: DictAttr) -> Types | None:
    (source,) = operands
    if not isinstance(source, MemRefType) or source.shape is None:
        return None
    base = MemRefType((), source.element, None, source.space)
    return (base, *[INDEX] * (1 + 2 * len(source.shape)))


def _vector_extract(operands: Types, attributes: DictAttr) -> Types | None:
    source, position = operands[0], attributes.get("static_position")
    if not (isinstance(source, VectorType) and isinstance(position, DenseArrayAttr)):
        return None
    dropped = len(position.values)
    if dropped >= len(source.shape):
        return (source.element,) if dropped == len(source.shape) else None
    scalable = [axis - dropped for axis in source.scalable if axis >= dropped]
    return (VectorType(source.shape[dropped:], source.element, scalable),)


def _vector_transpose(operands: Types, attributes: DictAttr) -> Types | None:
    source, order = operands[0], attributes.get("permutation")
    if not (isinstance(source, VectorType) and isinstance(order, DenseArrayAttr)):
        return None
    if sorted(order.values) != list(range(len(source.shape))):
        return None
    scalable = [index for index, axis in enumerate(order.values) if axis in source.scalable]
    return (VectorType([source.shape[axis] for axis in order.values], source.element, scalable),)


def _vector_shuffle(operands: Types, attributes: DictAttr) -> Types | None:
    source, mask = operands[0], attributes.get("mask")
    if not (isinstance(source, VectorType) and isinstance(mask, DenseArrayAttr) and mask.values):
        return None
    return (VectorType((len(mask.values), *source.shape[1:]), source.element),)


def _element_of_first(operands: Types, _: DictAttr) -> Types | None:
    return (operands[0].element,) if isinstance(operands[0], ShapedType) else None


_RULES: dict[str, Callable[[Types, DictAttr], Types | None]] = {
    "arith.addui_extended": _sum_and_carry,
    "tensor.concat": _concat,
    "tosa.concat": _concat,
    **{
        f"tosa.reduce_{how}": _tosa_reduce for how in ("all", "any", "max", "min", "product", "sum")
    },
    "memref.extract_strided_metadata": _strided_metadata,
    "memref.distinct_objects": lambda operands, _: operands,
    "vector.extract": _vector_extract,
    "vector.shuffle": _vector_shuffle,
    "vector.to_elements": lambda operands, _: derive("to_elements", operands[0]),
    "vector.transpose": _vector_transpose,
    "vector.reduction": _element_of_first,
}
