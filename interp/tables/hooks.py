"""Where a dialect adds, in Python, what its table cannot say.

The dialect's module is imported on first use. It may define any of these, each returning None to
leave the matter to the table:

    infer_result_types(info, operand_types, attributes) -> tuple[Type, ...] | None
    check_types(op) -> str | None
    effects_of(op) -> Effects | None
    canonical_attribute(text) -> str | None
    is_cross_partition(op) -> bool
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any

_MODULES = {"stablehlo": "stablehlo", "chlo": "stablehlo", "sdy": "sdy"}


def ask_dialect(name: str, question: str, *arguments: object) -> Any:
    """Call a hook of the dialect of `name`, which is an op's name or the dialect's own."""
    module = _MODULES.get(name.partition(".")[0])
    hook = module and _hook(module, question)
    return hook(*arguments) if hook else None


@cache
def _hook(module: str, question: str) -> Any:
    return getattr(import_module(f"interp.dialects.{module}.hooks"), question, None)
