"""The hooks of `func`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from interp.ir.attributes import TypeAttr
from interp.ir.core import Op
from interp.ir.types import FunctionType, Type, spell_results, spell_types
from interp.tables.hooks import Carrier, Hooks
from interp.tables.verify import check_given, list_types, types_of


def _function_type(op: Op) -> FunctionType | None:
    held = op.attributes.get("function_type") if op.name == "func.func" else None
    type_ = held.value if isinstance(held, TypeAttr) else None
    return type_ if isinstance(type_, FunctionType) else None


def _check_return(op: Op) -> str | None:
    function = _function_type(op.parent) if op.parent else None
    return check_given(op, function.results, "its function returns") if function else None


def _check_entry_block(op: Op) -> str | None:
    function = _function_type(op)
    if function is None or not op.regions[0].blocks:
        return None
    given = types_of(op.regions[0].blocks[0].arguments)
    if given == function.inputs:
        return None
    wanted = list_types(function.inputs)
    return f"the function takes ({wanted}), but its first block takes ({list_types(given)})"


class FuncHooks(Hooks):
    carriers = MappingProxyType(
        dict.fromkeys(("func.func", "func.call", "func.call_indirect", "func.constant"), Carrier())
    )
    calls = ("func.call",)
    function_values = ("func.constant",)
    function = "func.func"
    plain_call = "func.call"
    call_attributes = ("callee", "sym_name", "sym_visibility", "function_type")
    last_region_optional = ("func.func",)
    wrappers = ("func.func", "func.return")

    def terminator(self, op: Op, index: int) -> str:
        return "func.return"

    def check_context(self, op: Op) -> str | None:
        return _check_return(op) if op.name == "func.return" else _check_entry_block(op)

    def spell_function(
        self,
        name: str,
        arguments: Mapping[str, Type],
        lines: Sequence[str],
        returned: Mapping[str, Type],
    ) -> str:
        takes = ", ".join([f"{value}: {type_}" for value, type_ in arguments.items()])
        results = list(returned.values())
        gives = f" -> {spell_results(results)}" if results else ""
        end = f"return {', '.join(returned)} : {spell_types(results)}" if results else "return"
        body = "".join([f"  {line}\n" for line in (*lines, end)])
        return f"func.func @{name}({takes}){gives} {{\n{body}}}\n"


HOOKS = FuncHooks()
