"""For the StableHLO library: following dimensions through transposes, reshapes and broadcasts."""

from collections.abc import Sequence

from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.core import Op
from interp.ir.types import DYNAMIC, TensorType, Type
from interp.natives.declare import constraint
from interp.natives.std import lists

Shape = tuple[int, ...]


def static_shape(type_: Type) -> Shape | None:
    shape = type_.shape if isinstance(type_, TensorType) else None
    return None if shape is None or DYNAMIC in shape else shape


def are_dims(dims: Sequence[int], rank: int) -> bool:
    """Whether they are distinct dimensions of a tensor of this rank."""
    return not dims or (len({*dims}) == len(dims) and min(dims) >= 0 and max(dims) < rank)


def placement(op: Op) -> tuple[Shape, Sequence[int], Shape] | None:
    """A broadcast's or transpose's operand shape, where each dimension goes, and result shape."""
    if len(op.operands) != 1 or len(op.results) != 1:
        return None
    source, result = static_shape(op.operands[0].type), static_shape(op.results[0].type)
    is_transpose = op.signature.name == "stablehlo.transpose"
    key = "permutation" if is_transpose else "broadcast_dimensions"
    dims = lists.integers(op.signature.attributes.get(key))
    if source is None or result is None or dims is None:
        return None
    if len(dims) != len(source) or not are_dims(dims, len(result)):
        return None
    if is_transpose:
        dims = sorted(range(len(dims)), key=dims.__getitem__)
    for index, size in enumerate(source):
        if size != 1 and size != result[dims[index]]:
            return None
    return source, dims, result


def _long_dims(shape: Shape) -> list[int]:
    return [dim for dim, size in enumerate(shape) if size != 1]


def _counterparts(source: Shape | None, result: Shape | None) -> dict[int, int] | None:
    """Where each dimension not of size 1 goes, if a reshape neither splits nor merges any."""
    if source is None or result is None:
        return None
    before, after = _long_dims(source), _long_dims(result)
    if [source[dim] for dim in before] != [result[dim] for dim in after]:
        return None
    return dict(zip(before, after, strict=True))


def moved_axes(op: Op) -> Sequence[int] | None:
    """See `Hooks.moved_axes`."""
    if op.name in ("stablehlo.broadcast_in_dim", "stablehlo.transpose"):
        found = placement(op)
        return None if found is None else found[1]
    if op.name != "stablehlo.reshape" or len(op.operands) != 1 or len(op.results) != 1:
        return None
    source = static_shape(op.operands[0].type)
    moved = _counterparts(source, static_shape(op.results[0].type))
    if source is None or moved is None:
        return None
    return [moved.get(dim, -1) for dim in range(len(source))]


def _broadcast_dims(known: dict[int, int], source_rank: int, result_rank: int) -> Attribute | None:
    """Completes `known`: a dimension of size 1 may go anywhere, and goes in order if it can."""
    free = [dim for dim in range(result_rank) if dim not in known.values()]
    if source_rank > result_rank:
        return None
    dims: list[int] = []
    for dim in range(source_rank):
        if dim in known:
            dims.append(known[dim])
        else:
            dims.append(next((it for it in free if dims and it > dims[-1]), free[0]))
            free.remove(dims[-1])
    return DenseArrayAttr(dims)


@constraint(name="HloAreUnitDims", reads="arguments")
def are_unit_dims(type_: Type, dims: Attribute) -> bool:
    shape, chosen = static_shape(type_), lists.integers(dims)
    if shape is None or chosen is None or not are_dims(chosen, len(shape)):
        return False
    return all(shape[dim] == 1 for dim in chosen)


@constraint(name="HloKeepsOrder", reads="signature")
def keeps_order(op: Op) -> bool:
    found = placement(op)
    if found is None:
        return False
    source, dims, result = found
    return [dims[dim] for dim in _long_dims(source)] == _long_dims(result)


@constraint(name="HloDimsBeforeReshape", reads="signature")
def dims_before_reshape(source: Type, broadcast: Op) -> Attribute | None:
    shape, found = static_shape(source), placement(broadcast)
    if shape is None or found is None or (moved := _counterparts(shape, found[0])) is None:
        return None
    _, dims, result = found
    return _broadcast_dims({dim: dims[to] for dim, to in moved.items()}, len(shape), len(result))


@constraint(name="HloDimsAfterReshape", reads="signature")
def dims_after_reshape(broadcast: Op, result: Type) -> Attribute | None:
    shape, found = static_shape(result), placement(broadcast)
    if shape is None or found is None or (moved := _counterparts(found[2], shape)) is None:
        return None
    source, dims, _ = found
    known = {dim: moved[dims[dim]] for dim in _long_dims(source)}
    return _broadcast_dims(known, len(source), len(shape))


@constraint(name="HloDimAfterReshape", reads="arguments")
def dim_after_reshape(source: Type, dim: IntegerAttr, result: Type) -> Attribute | None:
    moved = _counterparts(static_shape(source), static_shape(result)) or {}
    return IntegerAttr(moved[dim.value]) if dim.value in moved else None
