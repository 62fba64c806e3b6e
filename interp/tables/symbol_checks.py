"""Checks that need a symbol table: a name is defined once, and a call fits its function."""

from __future__ import annotations

from interp.ir.attributes import SymbolRefAttr, TypeAttr
from interp.ir.core import CREATED, Op
from interp.ir.symbols import is_function, symbol_name
from interp.ir.types import FunctionType, Type
from interp.support.diagnostics import shorten
from interp.tables.hooks import hooks_of
from interp.tables.verify import list_types, types_of


def named_function(op: Op) -> SymbolRefAttr | None:
    """The function in the op's own symbol table whose type the op must agree with."""
    hooks = hooks_of(op.name)
    if op.name not in hooks.calls and op.name not in hooks.function_values:
        return None
    references = [a for a in op.attributes.values if isinstance(a, SymbolRefAttr)]
    return references[0] if len(references) == 1 and len(references[0].path) == 1 else None


def _type_as_used(op: Op) -> Type:
    if op.name in hooks_of(op.name).function_values:
        return op.signature.result_types[0]
    return FunctionType(types_of(op.operands), op.signature.result_types)


class SymbolChecks:
    """For a module that does not change meanwhile. Each table is read once, when first needed."""

    def __init__(self) -> None:
        self._tables: dict[Op, dict[str | None, list[Op]]] = {}

    def check(self, op: Op) -> str | None:
        """What is wrong with a known op. A missing symbol is not, as it may be added later."""
        if (
            op.origin == CREATED
            and op.has_trait("Symbol")
            and (name := symbol_name(op)) is not None
        ):
            if len(self._lookup(op.parent, name)) > 1:
                return f"there are two symbols named '{shorten(name)}'"
        elif reference := named_function(op):
            return self._check_call(op, reference)
        return None

    def _check_call(self, call: Op, reference: SymbolRefAttr) -> str | None:
        table = call.parent
        while table is not None and table.signature.info and not table.has_trait("SymbolTable"):
            table = table.parent
        for function in filter(is_function, self._lookup(table, reference.path[0])):
            held = function.attributes.get("function_type")
            wanted = held.value if isinstance(held, TypeAttr) else None
            given = _type_as_used(call)
            if isinstance(wanted, FunctionType) and given is not wanted:
                return (
                    f"'{call.name}' has the type {list_types([given])}, "
                    f"but {shorten(reference.text)} has {list_types([wanted])}"
                )
        return None

    def _lookup(self, table: Op | None, name: str) -> list[Op]:
        if table is None or not table.has_trait("SymbolTable"):
            return []
        if table not in self._tables:
            members = self._tables[table] = {}
            for op in [op for region in table.regions for block in region.blocks for op in block]:
                members.setdefault(symbol_name(op), []).append(op)
        return self._tables[table].get(name, [])
