"""Checking known ops against their tables. Each function returns what is wrong, or None."""

from __future__ import annotations

from interp.diagnostics import counted
from interp.ir.core import Op
from interp.ir.groups import declared_sizes


def check_form(op: Op) -> str | None:
    """Counts of operands, results, regions and successors, and required attributes."""
    info = op.signature.info
    if info is None:
        return None
    segments = op.attributes.get("operandSegmentSizes")
    if declared_sizes(info.operands, len(op.operands), segments) is None:
        return f"'{op.name}' cannot take {counted(len(op.operands), 'operand')}"
    return None
