"""The casts that stand between converted values and the ops that are not yet converted."""

from __future__ import annotations

from interp.ir.core import Op, Value
from interp.ir.types import Type

CAST = "builtin.unrealized_conversion_cast"
LONGEST_CHAIN = 16  # of casts that cancel at once


def is_cast(op: Op) -> bool:
    return op.name == CAST


def cast_source(value: Value, type_: Type) -> Value | None:
    """The value of this type that `value` is, or that casts made it from."""
    for _ in range(LONGEST_CHAIN):
        cast = value.op
        if value.type is type_ or cast is None or not is_cast(cast):
            break
        if not len(cast.operands) == len(cast.results) == 1:
            break
        (value,) = cast.operands
    return value if value.type is type_ else None
