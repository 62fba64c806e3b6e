"""Quoting rule text, constants and lists in a report, briefly enough for one line."""

from __future__ import annotations

from collections.abc import Iterable

from interp.bytecode.program import Constant
from interp.ir.attributes import Attribute
from interp.ir.dense import DenseAttr
from interp.support.diagnostics import shorten
from pdl.rules.constants import spell_constant
from pdl.rules.model import Node

_MOST_ELEMENTS = 64  # of a constant that is spelled out; a model's weights would take seconds


def source_text(node: Node) -> str:
    return shorten(" ".join(node.span.text[:400].split()), 60)


def spell(constant: Constant) -> str:
    if isinstance(constant, DenseAttr):
        is_large = (constant.type.count or 0) > _MOST_ELEMENTS
        if is_large and not constant.is_known_splat:
            return shorten(f"dense<...> : {constant.type}")
    elif isinstance(constant, Attribute) and constant.deferred:
        return "a large constant"
    return spell_constant(constant)


def listing(words: Iterable[str], most: int = 6) -> str:
    every = list(words)
    shown = ", ".join(every[:most])
    return f"{shown} and {len(every) - most} more" if len(every) > most else shown
