"""The hooks of `arith`."""

from __future__ import annotations

from types import MappingProxyType

from interp.ir.attributes import DictAttr
from interp.ir.core import Op
from interp.ir.types import ShapedType
from interp.tables.hooks import Carrier, Hooks
from interp.tables.relations import Types, derive
from interp.tables.verify import list_types


def _sum_and_carry(operands: Types, _: DictAttr) -> Types | None:
    carry = derive("to_i1", operands[0])
    return carry and (operands[0], *carry)


class ArithHooks(Hooks):
    carriers = MappingProxyType({"arith.select": Carrier(1)})
    result_type_rules = MappingProxyType({"arith.addui_extended": _sum_and_carry})
    commutative_on_floats = ("arith.addf", "arith.mulf")
    permissions = ("fastmath", "overflowFlags", "isExact")

    def check_types(self, op: Op) -> str | None:
        if op.name != "arith.select":
            return None
        condition, result = op.operands[0].type, op.signature.result_types[0]
        wanted = derive("to_i1", result)
        if not isinstance(condition, ShapedType) or wanted in (None, (condition,)):
            return None
        return f"'{op.name}' cannot choose {list_types([result])} by {list_types([condition])}"


HOOKS = ArithHooks()
