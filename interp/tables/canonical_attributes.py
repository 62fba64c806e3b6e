"""One spelling for each attribute of a known dialect, so that equal ones are equal as text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from interp.tables import enums
from interp.tables.hooks import hooks_of

if TYPE_CHECKING:
    from interp.tables.registry import Dialects

_HEAD = re.compile(r"#([\w$]+)(?:\.|<\s*)([\w$.]+)")


def canonical_attribute(text: str, dialects: Dialects) -> str:
    """MLIR's own spelling of `#dialect...`, without its type; `text` itself if we are not sure."""
    head = _HEAD.match(text)
    if head is None:
        return text
    found = hooks_of(head[1]).canonical_attribute(text)
    if found is not None:
        return found
    mnemonic = f"{head[1]}.{head[2]}"
    for table in dialects.tables_of(head[1]):
        for enum in table.enums.values():
            if enum.mnemonic == mnemonic and (number := enums.from_text(enum, text)) is not None:
                attribute = enums.to_attribute(enum, number)
                return attribute.text if attribute else text
    return text
