"""The hooks of `scf`."""

from __future__ import annotations

from interp.ir.core import Op
from interp.tables.captures import Captures
from interp.tables.hooks import Hooks
from interp.tables.verify import check_given

_YIELD_THEIR_RESULTS = ("scf.for", "scf.if", "scf.execute_region", "scf.index_switch")


class ScfHooks(Hooks):
    def check_context(self, op: Op) -> str | None:
        parent = op.parent
        if op.name != "scf.yield" or parent is None or parent.name not in _YIELD_THEIR_RESULTS:
            return None
        wanted = parent.signature.result_types
        return check_given(op, wanted, f"its '{parent.name}' has the results")

    def captures(self, op: Op) -> Captures | None:
        return Captures.CONSTANTS if op.name == "scf.reduce" else None


HOOKS = ScfHooks()
