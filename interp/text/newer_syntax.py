"""Telling when an error in the input may only mean that its MLIR is newer than our tables."""

from __future__ import annotations

import re

from interp.support.diagnostics import Diagnostic, Source, note
from interp.tables.packages import dialect_info
from interp.tables.registry import Dialects, bundled_names

_OP_NAME = re.compile(r"(?<![\w#!@%.$])[A-Za-z_]\w*+(?:\.\w++)++")
_LOOK_BACK = 4096


def has_changing_syntax(source: Source) -> bool:
    """Whether it has a custom form of a dialect that each version of MLIR spells differently."""
    changing = "|".join([name for name in bundled_names() if dialect_info(name).replaceable])
    return bool(re.search(rf"(?m)(?:^|[=\s{{])(?:{changing})\.\w", source.text))


def newer_op_note(fault: Diagnostic, source: Source, dialects: Dialects) -> Diagnostic | None:
    """For a known op that cannot be parsed, or that contradicts its table."""
    if fault.place is None:
        return None
    names = re.findall(r"'([\w.]++)'", fault.message)
    if fault.message.startswith("expected"):
        at = source.offset(fault.place.line - source.first_line + 1, fault.place.column)
        line = source.text[max(0, at - _LOOK_BACK) : at].rpartition("\n")[2]
        names = _OP_NAME.findall(line) if at < len(source.text) else []
    known = next((name for name in names if dialects.op(name) is not None), None)
    if known is None:
        return None
    return note(
        f"if the file is valid, its '{known}' may be newer than our table of that op; name the "
        "MLIR that wrote it with --opt-tool, or pass a newer table with --table"
    )
