"""The hooks of `stablehlo`, and those that `chlo` shares with it.

A hook imports what it needs when first asked, as most runs need few of them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

from interp.ir.attributes import FALSE, Attribute, DictAttr
from interp.ir.core import Op
from interp.ir.opinfo import OpInfo
from interp.ir.types import (
    MemRefType,
    TensorType,
    TupleType,
    Type,
)
from interp.tables.captures import Captures
from interp.tables.effects import Effect, Effects
from interp.tables.hooks import Carrier, Hooks
from interp.tables.relations import Types

# These fail or are undefined for some values, whatever their types.
_NOT_SPECULATABLE = ("stablehlo.dynamic_", "stablehlo.real_dynamic_", "stablehlo.set_dimension_")
_CONTROL_FLOW = ("stablehlo.while", "stablehlo.if", "stablehlo.case")


def _is_set(op: Op, flag: str) -> bool:
    return op.attributes.get(flag) not in (None, FALSE)


def _is_buffer(type_: Type) -> bool:
    if isinstance(type_, TupleType):
        return any(map(_is_buffer, type_.types))
    return isinstance(type_, MemRefType)


def _all_types(op: Op) -> Types:
    return (*[operand.type for operand in op.operands], *op.signature.result_types)


class HloHooks(Hooks):
    def canonical_attribute(self, text: str) -> str | None:
        from interp.dialects.stablehlo.attributes import canonical_spelling

        return canonical_spelling(text)

    def attribute_fields(self, attribute: Attribute) -> Mapping[str, Attribute] | None:
        from interp.dialects.stablehlo.attributes import fields_as_attributes

        return fields_as_attributes(attribute)

    def with_attribute_field(
        self, attribute: Attribute, name: str, value: Attribute
    ) -> Attribute | None:
        from interp.dialects.stablehlo.attributes import with_field

        return with_field(attribute, name, value)

    def infer_result_types(
        self, info: OpInfo, operands: Types, attributes: DictAttr
    ) -> Types | None:
        from interp.dialects.stablehlo.result_types import IllFormedError, result_types

        try:
            return result_types(info, operands, attributes)
        except IllFormedError:
            return None

    def effects_of(self, op: Op) -> Effects | None:
        info = op.signature.info
        if (
            info is None
            or info.effects != []
            or info.regions
            or op.name.startswith(_NOT_SPECULATABLE)
        ):
            return None
        # Unknown sizes may turn out not to agree, and indices not to be sorted as promised.
        is_static = all(isinstance(t, TensorType) and t.count is not None for t in _all_types(op))
        speculatable = is_static and not _is_set(op, "indices_are_sorted")
        return Effects(Effect.NONE, speculatable=speculatable)


class StablehloHooks(HloHooks):
    constants = ("stablehlo.constant",)
    broadcasts = (
        "stablehlo.broadcast",
        "stablehlo.broadcast_in_dim",
        "stablehlo.dynamic_broadcast_in_dim",
        "stablehlo.reshape",
    )
    carriers = MappingProxyType(
        {
            "stablehlo.while": Carrier(condition=0),
            "stablehlo.if": Carrier(1),
            "stablehlo.case": Carrier(1),
            "stablehlo.optimization_barrier": Carrier(),
        }
    )
    elementwise = ("stablehlo.select", "stablehlo.clamp")
    commutative_on_floats = ("stablehlo.add", "stablehlo.multiply")
    calls = ("stablehlo.composite",)
    custom_calls = ("stablehlo.custom_call",)
    decompositions = MappingProxyType({"stablehlo.composite": "decomposition"})
    has_plain_bodies = True
    body_constant = "stablehlo.constant"
    wrappers = ("stablehlo.return",)

    def check_types(self, op: Op) -> str | None:
        return self._check_types(op)

    @cached_property
    def _check_types(self) -> Callable[[Op], str | None]:
        """Imported once, as an import statement takes longer than many a check."""
        from interp.dialects.stablehlo.checks import check_types

        return check_types

    def check_context(self, op: Op) -> str | None:
        info = op.signature.info
        if info is None or not (info.regions or "Terminator" in info.traits):
            return None
        from interp.dialects.stablehlo.bodies import check_bodies

        return check_bodies(op)

    def terminator(self, op: Op, index: int) -> str:
        return "stablehlo.return"

    def effects_of(self, op: Op) -> Effects | None:
        if op.name not in self.custom_calls:
            return super().effects_of(op)
        # As in XLA and the specification, it has no side effect unless it says so.
        writes = _is_set(op, "has_side_effect") or any(map(_is_buffer, _all_types(op)))
        return Effects(Effect.WRITES if writes else Effect.NONE)

    def moved_axes(self, op: Op) -> Sequence[int] | None:
        from interp.dialects.stablehlo.natives.dimensions import moved_axes

        return moved_axes(op)

    def is_cross_partition(self, op: Op) -> bool:
        """A positive channel handle says so."""
        if not op.has_trait("Collective"):
            return False
        from interp.dialects.stablehlo.attributes import fields_of

        channel = fields_of(op.attributes.get("channel_handle"), "stablehlo.channel_handle")
        return channel is not None and channel["handle"] > 0

    def captures(self, op: Op) -> Captures:
        """XLA copies constants into the body of a reduce, sort or scatter, but no other values."""
        return Captures.ANYTHING if op.name in _CONTROL_FLOW else Captures.CONSTANTS


HOOKS = StablehloHooks()
