"""The hooks of `cf`."""

from __future__ import annotations

from collections.abc import Sequence
from types import MappingProxyType

from interp.ir.attributes import Attribute, DenseArrayAttr
from interp.ir.core import Op
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import (
    I32,
)
from interp.tables.hooks import Carrier, Hooks
from interp.tables.relations import split_operands
from interp.tables.verify import list_types, types_of

# The groups of operands that go to the first successors. A switch's cases are not checked.
_PASSED_GROUPS = {
    "cf.br": ("destOperands",),
    "cf.cond_br": ("trueDestOperands", "falseDestOperands"),
    "cf.switch": ("defaultOperands",),
}


class CfHooks(Hooks):
    carriers = MappingProxyType(
        {"cf.br": Carrier(), "cf.cond_br": Carrier(1), "cf.switch": Carrier(1)}
    )
    branches = MappingProxyType({"cf.br": 0, "cf.cond_br": 1, "cf.switch": 1})
    jump = "cf.br"

    def branch_attributes(self, branch: Op, counts: Sequence[int]) -> dict[str, Attribute]:
        first, *others = counts
        sizes: dict[str, Attribute] = {}
        if branch.name != "cf.br":
            sizes[OPERAND_SEGMENTS] = DenseArrayAttr([1, first, sum(others)], I32)
        if branch.name == "cf.switch":
            sizes["case_operand_segments"] = DenseArrayAttr(others, I32)
        return sizes

    def check_context(self, op: Op) -> str | None:
        info = op.signature.info
        groups = split_operands(info, op.operands, op.attributes) if info else None
        if groups is None:
            return None
        for name, block in zip(_PASSED_GROUPS.get(op.name, ()), op.successors, strict=False):
            given, wanted = types_of(groups[name]), types_of(block.arguments)
            if given != wanted:
                passed = list_types(given)
                return f"'{op.name}' passes ({passed}) to a block of ({list_types(wanted)})"
        return None


HOOKS = CfHooks()
