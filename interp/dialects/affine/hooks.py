"""The hooks of `affine`."""

from __future__ import annotations

import sys
from types import MappingProxyType

from interp.ir.affine_maps import AffineMap
from interp.ir.core import Op
from interp.ir.types import INDEX
from interp.support.diagnostics import counted
from interp.tables.captures import Captures
from interp.tables.hooks import Carrier, Hooks
from interp.tables.verify import check_given, check_taken, types_of

# With how many operands come before those of the map.
_MAPPED = {
    **dict.fromkeys(("affine.apply", "affine.min", "affine.max"), 0),
    **dict.fromkeys(("affine.load", "affine.vector_load", "affine.prefetch"), 1),
    **dict.fromkeys(("affine.store", "affine.vector_store"), 2),
}
_WITHOUT_MAPS = ("affine.yield", "affine.linearize_index", "affine.delinearize_index")


def _check_bodies(op: Op) -> str | None:
    if op.name == "affine.if" and op.results and not op.regions[1].blocks:
        return "'affine.if' has results, so it needs an 'else' body"
    if op.name == "affine.for":
        return check_taken(op.regions[0], (INDEX, *op.signature.result_types))
    return None


class AffineHooks(Hooks):
    carriers = MappingProxyType(
        {"affine.for": Carrier(None, own_arguments=1), "affine.if": Carrier(sys.maxsize)}
    )
    last_region_optional = ("affine.if",)

    def check_types(self, op: Op) -> str | None:
        map_ = AffineMap.of(op.attributes.get("map")) if op.name in _MAPPED else None
        if map_ is None or (given := len(op.operands) - _MAPPED[op.name]) == map_.inputs:
            return None
        return f"the map of '{op.name}' takes {counted(map_.inputs, 'operand')}, but has {given}"

    def check_context(self, op: Op) -> str | None:
        parent = op.parent
        if op.name != "affine.yield" or parent is None or not parent.name.startswith("affine."):
            return _check_bodies(op)
        wanted = parent.signature.result_types
        return check_given(op, wanted, f"its '{parent.name}' has the results")

    def captures(self, op: Op) -> Captures | None:
        return Captures.ANYTHING if op.name == "affine.parallel" else None

    def needs_function_scope(self, op: Op) -> bool:
        """A value may be a dimension or a symbol only because it is at the top of a function."""
        return op.name not in _WITHOUT_MAPS and INDEX in types_of(op.operands)


HOOKS = AffineHooks()
