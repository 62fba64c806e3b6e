"""The hooks of `flow`, and those that IREE's other dialects share with it."""

from __future__ import annotations

from interp.ir.core import Op
from interp.tables.hooks import Hooks


class IreeHooks(Hooks):
    def links_by_name(self, symbol: Op) -> bool | None:
        """An export does if its executable has object files, whose entry point it then names."""
        if not symbol.name.endswith(".export"):
            return None
        return symbol.parent is not None and "objects" in symbol.parent.attributes

    def is_tied_by_name(self, symbol: Op) -> bool:
        """Equal names tie an export to its function, unless it has a reference for that."""
        return "function_ref" not in symbol.attributes


class FlowHooks(IreeHooks):
    executables = ("flow.executable",)


HOOKS = FlowHooks()
