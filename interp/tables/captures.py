"""What the regions of an op may be made to use from outside it."""

from __future__ import annotations

from enum import Enum, auto

from interp.ir.core import Op
from interp.tables.hooks import hooks_of


class Captures(Enum):
    NOTHING = auto()
    CONSTANTS = auto()
    ANYTHING = auto()


def captures_of(op: Op) -> Captures:
    """Nothing, unless its table or its dialect says more.

    An unknown op may be isolated, and a known one, such as a mask, may change its body's meaning.
    """
    if op.signature.info is None or op.has_trait("IsolatedFromAbove"):
        return Captures.NOTHING
    if op.has_trait("RegionBranchOpInterface"):
        return Captures.ANYTHING
    return hooks_of(op.name).captures(op) or Captures.NOTHING
