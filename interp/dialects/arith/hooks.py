"""The hooks of `arith`."""

from __future__ import annotations

from types import MappingProxyType

from interp.ir.attributes import DictAttr
from interp.tables.hooks import Carrier, Hooks
from interp.tables.relations import Types, derive


def _sum_and_carry(operands: Types, _: DictAttr) -> Types | None:
    carry = derive("to_i1", operands[0])
    return carry and (operands[0], *carry)


class ArithHooks(Hooks):
    carriers = MappingProxyType({"arith.select": Carrier(1)})
    result_type_rules = MappingProxyType({"arith.addui_extended": _sum_and_carry})
    commutative_on_floats = ("arith.addf", "arith.mulf")
    permissions = ("fastmath", "overflowFlags", "isExact")


HOOKS = ArithHooks()
