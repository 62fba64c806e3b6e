"""The hooks of `scf`."""

from __future__ import annotations

from interp.ir.core import Op
from interp.tables.captures import Captures
from interp.tables.hooks import Hooks
from interp.tables.verify import check_given

_YIELD_THEIR_RESULTS = ("scf.for", "scf.if", "scf.execute_region", "scf.index_switch")
_IN_PARALLEL = "scf.forall.in_parallel"


def _check_parallel_body(op: Op) -> str | None:
    """An op that is in no table may be one that combines the threads' results."""
    for inner in op.walk():
        is_known = inner.parent is op and inner.signature.info is not None
        if is_known and inner.name != "tensor.parallel_insert_slice":
            return f"'{op.name}' cannot hold '{inner.name}', which combines no parallel results"
    return None


class ScfHooks(Hooks):
    def check_context(self, op: Op) -> str | None:
        if op.name == _IN_PARALLEL:
            return _check_parallel_body(op)
        parent = op.parent
        if op.name != "scf.yield" or parent is None or parent.name not in _YIELD_THEIR_RESULTS:
            return None
        wanted = parent.signature.result_types
        return check_given(op, wanted, f"its '{parent.name}' has the results")

    def captures(self, op: Op) -> Captures | None:
        if op.name == _IN_PARALLEL:
            return Captures.ANYTHING
        return Captures.CONSTANTS if op.name == "scf.reduce" else None


HOOKS = ScfHooks()
