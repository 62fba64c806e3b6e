"""What the regions of an op may be made to use from outside it."""

from __future__ import annotations

from interp.ir.core import Op

NOTHING, CONSTANTS, ANYTHING = range(3)

_OPEN = ("stablehlo.while", "stablehlo.if", "stablehlo.case", "tensor.generate", "tensor.pad")


def openness(op: Op) -> int:
    """An unknown op may be isolated, and a known one may give its body another meaning, as a mask
    does. XLA copies constants into the body of a reduce, sort or scatter, but refuses all other
    outer values there; and `linalg.index` depends on the op around it.
    """
    if op.signature.info is None or op.has_trait("IsolatedFromAbove"):
        return NOTHING
    if op.name in _OPEN or op.has_trait("RegionBranchOpInterface"):
        return ANYTHING
    takes_constants = op.name.startswith("stablehlo.") or op.name in (
        "linalg.generic",
        "scf.reduce",
    )
    return CONSTANTS if takes_constants else NOTHING
