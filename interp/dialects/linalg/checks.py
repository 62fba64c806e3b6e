"""What a structured op must agree on with its operands and its body.

These refuse only what MLIR refuses, and are there for the ops that rules build.
"""

from __future__ import annotations

from interp.dialects.linalg.bodies import scalar_types
from interp.dialects.linalg.maps import INDEXING_MAPS
from interp.ir.affine_maps import AffineMap
from interp.ir.attributes import ArrayAttr, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.types import DYNAMIC, MemRefType, TensorType
from interp.support.diagnostics import counted
from interp.tables.relations import split_operands
from interp.tables.verify import check_given, check_taken, list_types, types_of

STRUCTURED = "LinalgStructuredInterface"


def _outputs(op: Op) -> tuple[Value, ...]:
    info = op.signature.info
    groups = split_operands(info, op.operands, op.attributes) if info else None
    return [*groups.values()][-1] if groups else ()


def check_operands(op: Op) -> str | None:
    tensors = tuple([t for t in types_of(_outputs(op)) if isinstance(t, TensorType)])
    results = op.signature.result_types
    if tensors != results and "!" not in "".join([type_.text for type_ in results]):
        wanted, given = list_types(tensors), list_types(results)
        return f"'{op.name}' must give the types of its output tensors, ({wanted}), not ({given})"
    maps = op.attributes.get(INDEXING_MAPS)
    return _check_maps(op, maps) if isinstance(maps, ArrayAttr) else None


def _check_maps(op: Op, maps: ArrayAttr) -> str | None:
    if len(maps.values) != len(op.operands):
        has = counted(len(maps.values), "indexing map")
        return f"'{op.name}' has {has} for {counted(len(op.operands), 'operand')}"
    sizes: dict[int, int] = {}  # of each loop
    for index, type_ in enumerate(types_of(op.operands)):
        map_ = AffineMap.of(maps.values[index])
        if map_ is None or not isinstance(type_, TensorType | MemRefType) or type_.shape is None:
            continue
        if len(map_.results) != len(type_.shape):
            has = counted(len(map_.results), "result")
            return f"the indexing map of operand {index} of '{op.name}' has {has} for {type_}"
        for loop, size in zip(map_.selected(), type_.shape, strict=True):
            if loop is None or size in (0, DYNAMIC):
                continue
            if (earlier := sizes.setdefault(loop, size)) != size:
                return f"the operands of '{op.name}' give d{loop} the sizes {earlier} and {size}"
    return None


def check_body(op: Op) -> str | None:
    if not (op.regions and op.regions[0].blocks):
        return None
    block = op.regions[0].blocks[0]
    wanted = scalar_types(op.operands)
    if op.name == "linalg.map" and len(block.arguments) == len(wanted) - 1:
        wanted = wanted[:-1]  # as up to MLIR 21
    if problem := check_taken(op.regions[0], wanted):
        return problem
    if block.last is None or not block.last.has_trait("Terminator"):
        return None
    return check_given(block.last, scalar_types(_outputs(op)), f"its '{op.name}' has outputs of")


def check_index(op: Op) -> str | None:
    """What it gives depends on the op around it."""
    parent, loop = op.parent, op.attributes.get("dim")
    if parent is None or parent.signature.info is None:
        return None
    if not parent.has_trait(STRUCTURED):
        return f"'{op.name}' must be directly inside a structured op, not '{parent.name}'"
    loops = parent.attributes.get("iterator_types")
    if isinstance(loops, ArrayAttr) and isinstance(loop, IntegerAttr):
        has = counted(len(loops.values), "loop")
        if loop.value >= len(loops.values):
            return f"'{op.name}' asks for loop {loop.value}, but its op has {has}"
    return None
