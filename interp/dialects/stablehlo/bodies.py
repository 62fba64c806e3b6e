"""Whether the bodies of a StableHLO op take and give what the op needs.

Like `checks`, this refuses only what MLIR refuses, and is there for the ops that rules build.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from interp.dialects.stablehlo.checks import may_be_same
from interp.ir.core import Op, Region
from interp.ir.types import I1, TensorType, Type, element_type
from interp.tables.relations import Types
from interp.tables.verify import list_types, types_of

_RETURN = "stablehlo.return"
_PREDICATE = (TensorType((), I1),)
_REDUCTIONS = ("reduce", "reduce_window", "scatter", "all_reduce", "reduce_scatter")


def check_bodies(op: Op) -> str | None:
    """Of an op with regions, or of the op that a `stablehlo.return` is in."""
    holder = op.parent if op.signature.name == _RETURN else op
    if holder is None:
        return None
    name, results = holder.signature.name, holder.signature.result_types
    if name == "stablehlo.case" and not holder.regions:
        return "'stablehlo.case' needs at least one region"
    operands = types_of(holder.operands)
    for index, region in enumerate(holder.regions):
        wanted = _body_type(name, operands, results, index)
        if wanted and region.blocks and (problem := _compare(region, *wanted)):
            return f"the body of '{name}' {problem}"
    return None


@lru_cache(maxsize=256)
def _body_type(
    op_name: str, operands: Types, results: Types, index: int
) -> tuple[Sequence[Type], Sequence[Type]] | None:
    """What a region must take, and what it must give."""
    dialect, _, name = op_name.partition(".")
    if dialect != "stablehlo":
        return None
    if name in _REDUCTIONS:
        scalars = _scalars(results[:1] if name == "all_reduce" else results)
        return scalars * 2, scalars
    match name:
        case "if" | "case":
            return (), results
        case "while":
            return operands, results if index else _PREDICATE
        case "sort":
            return [scalar for scalar in _scalars(operands) for _ in range(2)], _PREDICATE
        case "map":
            return _scalars(operands), _scalars(results)
    return None


def _scalars(types: Types) -> Types:
    return tuple([TensorType((), element_type(type_)) for type_ in types])


def _compare(region: Region, takes: Sequence[Type], gives: Sequence[Type]) -> str | None:
    block = region.blocks[0]
    sides = [("take", takes, types_of(block.arguments))]
    if block.last is not None and block.last.signature.name == _RETURN:
        sides.append(("give", gives, types_of(block.last.operands)))
    for verb, wanted, found in sides:
        if wanted == found:
            continue
        if len(wanted) != len(found) or not all(map(may_be_same, wanted, found)):
            return f"must {verb} ({list_types(wanted)}), not ({list_types(found)})"
    return None
