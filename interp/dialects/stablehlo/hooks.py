"""What the tables of StableHLO and CHLO cannot say: the hooks of hooks.py, and collectives.

Each hook imports its module when first asked, as most runs need few of them.
"""

from __future__ import annotations

from interp.ir.attributes import FALSE, DictAttr
from interp.ir.core import Op
from interp.ir.types import MemRefType, TensorType, TupleType, Type
from interp.tables.effects import NONE, WRITES, Effects
from interp.tables.relations import split_operands
from interp.tables.table import OpInfo

# These fail or are undefined for some values, whatever their types.
_NOT_SPECULATABLE = ("stablehlo.dynamic_", "stablehlo.real_dynamic_", "stablehlo.set_dimension_")


def canonical_attribute(text: str) -> str | None:
    from interp.dialects.stablehlo.attributes import canonical_spelling

    return canonical_spelling(text)


def infer_result_types(
    info: OpInfo, operand_types: tuple[Type, ...], attributes: DictAttr
) -> tuple[Type, ...] | None:
    from interp.dialects.stablehlo.result_types import IllFormedError, result_types

    if split_operands(info, operand_types, attributes) is None:
        return None
    try:
        return result_types(info, operand_types, attributes)
    except IllFormedError:
        return None


def check_types(op: Op) -> str | None:
    from interp.dialects.stablehlo import checks as stablehlo_checks

    return stablehlo_checks.check_types(op)


def effects_of(op: Op) -> Effects | None:
    types = (*[operand.type for operand in op.operands], *op.signature.result_types)
    if op.name == "stablehlo.custom_call":
        # As in XLA and the specification, it has no side effect unless it says so.
        says_so = op.attributes.get("has_side_effect") not in (None, FALSE)
        return Effects(WRITES if says_so or any(map(_is_buffer, types)) else NONE)
    info = op.signature.info
    if info is None or info.effects != [] or info.regions or op.name.startswith(_NOT_SPECULATABLE):
        return None
    # Sizes that are unknown may turn out not to agree, and indices not to be sorted as promised.
    is_static = all(isinstance(type_, TensorType) and type_.count is not None for type_ in types)
    promises = op.attributes.get("indices_are_sorted") not in (None, FALSE)
    return Effects(NONE, speculatable=is_static and not promises)


def _is_buffer(type_: Type) -> bool:
    if isinstance(type_, TupleType):
        return any(map(_is_buffer, type_.types))
    return isinstance(type_, MemRefType)


def is_cross_partition(op: Op) -> bool:
    """Whether it is a collective among partitions, which a positive channel handle says."""
    if not op.has_trait("Collective"):
        return False
    from interp.dialects.stablehlo.attributes import fields_of

    channel = fields_of(op.attributes.get("channel_handle"), "stablehlo.channel_handle")
    return channel is not None and channel["handle"] > 0
