"""The hooks of `memref`."""

from __future__ import annotations

from types import MappingProxyType

from interp.ir.attributes import DictAttr
from interp.ir.core import Op
from interp.ir.types import (
    INDEX,
    MemRefType,
)
from interp.tables.hooks import Hooks
from interp.tables.relations import Types


def _strided_metadata(operands: Types, _: DictAttr) -> Types | None:
    (source,) = operands
    if not isinstance(source, MemRefType) or source.shape is None:
        return None
    base = MemRefType((), source.element, None, source.space)
    return (base, *[INDEX] * (1 + 2 * len(source.shape)))


def _same_as_operands(operands: Types, _: DictAttr) -> Types:
    return operands


class MemrefHooks(Hooks):
    result_type_rules = MappingProxyType(
        {
            "memref.extract_strided_metadata": _strided_metadata,
            "memref.distinct_objects": _same_as_operands,
        }
    )

    def needs_function_scope(self, op: Op) -> bool:
        """Its memory is freed when the function returns, so in a loop the stack would grow."""
        return op.name == "memref.alloca"


HOOKS = MemrefHooks()
