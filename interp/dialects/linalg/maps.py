"""The indexing maps that an op has when it spells none."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.affine_maps import AffineMap
from interp.ir.attributes import ArrayAttr
from interp.ir.core import Value
from interp.ir.types import ShapedType

INDEXING_MAPS = "indexing_maps"


def _maps(loops: str, *operands: str) -> ArrayAttr:
    """A letter stands for each loop."""
    selections = [map(loops.index, axes) for axes in operands]
    return ArrayAttr([AffineMap.selecting(len(loops), one).attribute() for one in selections])


_PRODUCTS = {
    "linalg.matmul": _maps("mnk", "mk", "kn", "mn"),
    "linalg.batch_matmul": _maps("bmnk", "bmk", "bkn", "bmn"),
    "linalg.batch_reduce_matmul": _maps("bmnk", "bmk", "bkn", "mn"),
}


def default_maps(name: str, operands: Sequence[Value]) -> ArrayAttr | None:
    """None for an op that holds no maps, or must be given them."""
    if name != "linalg.elementwise":
        return _PRODUCTS.get(name)
    output = operands[-1].type if operands else None
    if not isinstance(output, ShapedType) or output.shape is None:
        return None
    rank = len(output.shape)
    return ArrayAttr([AffineMap.selecting(rank, range(rank)).attribute()] * len(operands))
