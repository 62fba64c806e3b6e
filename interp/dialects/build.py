"""Giving a known op the properties that MLIR would give it."""

from __future__ import annotations

from interp.dialects.table import OpInfo
from interp.ir.attributes import DictAttr


def normalise(
    info: OpInfo, properties: DictAttr, attributes: DictAttr
) -> tuple[DictAttr, DictAttr]:
    """Move the op's own attributes among its properties, and add the missing defaults."""
    own = {entry.name for entry in info.attributes} | {"operandSegmentSizes", "resultSegmentSizes"}
    moved = {key: value for key, value in attributes.items() if key in own}
    kept = {key: value for key, value in attributes.items() if key not in own}
    return DictAttr(dict(properties.items()) | moved), DictAttr(kept)
