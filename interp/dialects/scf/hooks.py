"""The hooks of `scf`."""

from __future__ import annotations

from types import MappingProxyType

from interp.ir.core import Op
from interp.tables.captures import Captures
from interp.tables.hooks import Carrier, Hooks
from interp.tables.relations import Types
from interp.tables.verify import check_given, check_taken, list_types, types_of

_YIELD_THEIR_RESULTS = ("scf.for", "scf.if", "scf.execute_region", "scf.index_switch")
_IN_PARALLEL = "scf.forall.in_parallel"


def _check_parallel_body(op: Op) -> str | None:
    """An op that is in no table may be one that combines the threads' results."""
    for inner in op.walk():
        is_known = inner.parent is op and inner.signature.info is not None
        if is_known and inner.name != "tensor.parallel_insert_slice":
            return f"'{op.name}' cannot hold '{inner.name}', which combines no parallel results"
    return None


def _check_arguments(op: Op) -> str | None:
    operands, results = types_of(op.operands), op.signature.result_types
    wanted: dict[str, list[Types]] = {
        "scf.for": [operands[:1] + results],
        "scf.while": [operands, results],
        "scf.if": [(), ()],
        "scf.execute_region": [()],
    }
    for region, types in zip(op.regions, wanted.get(op.name, ()), strict=False):
        if problem := check_taken(region, types):
            return problem
    if op.name == "scf.for" and operands[3:] != results:
        return f"'scf.for' starts from ({list_types(operands[3:])}), so it must give those types"
    if op.name == "scf.if" and results and not op.regions[1].blocks:
        return "'scf.if' has results, so it needs an 'else' body"
    return None


class ScfHooks(Hooks):
    carriers = MappingProxyType(
        {
            "scf.for": Carrier(own_operands=3, own_arguments=1),
            "scf.if": Carrier(1),
            "scf.index_switch": Carrier(1),
            "scf.while": Carrier(),
            "scf.condition": Carrier(1),
            "scf.execute_region": Carrier(),
        }
    )
    results_follow_body = ("scf.if",)
    last_region_optional = ("scf.if",)

    def terminator(self, op: Op, index: int) -> str | None:
        if op.name == "scf.while" and index == 0:
            return "scf.condition"
        if op.name in ("scf.while", "scf.execute_region"):
            return "scf.yield"
        return super().terminator(op, index)

    def check_context(self, op: Op) -> str | None:
        if op.name == _IN_PARALLEL:
            return _check_parallel_body(op)
        if op.regions:
            return _check_arguments(op)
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
