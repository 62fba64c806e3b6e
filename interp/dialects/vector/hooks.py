"""The hooks of `vector`."""

from __future__ import annotations

from types import MappingProxyType

from interp.ir.attributes import DenseArrayAttr, DictAttr
from interp.ir.core import Op
from interp.ir.types import (
    ShapedType,
    VectorType,
)
from interp.tables.effects import Effect, may_take_buffers
from interp.tables.hooks import Hooks
from interp.tables.relations import Types, derive


def _extract(operands: Types, attributes: DictAttr) -> Types | None:
    source, position = operands[0], attributes.get("static_position")
    if not (isinstance(source, VectorType) and isinstance(position, DenseArrayAttr)):
        return None
    dropped = len(position.values)
    if dropped >= len(source.shape):
        return (source.element,) if dropped == len(source.shape) else None
    scalable = [axis - dropped for axis in source.scalable if axis >= dropped]
    return (VectorType(source.shape[dropped:], source.element, scalable),)


def _transpose(operands: Types, attributes: DictAttr) -> Types | None:
    source, order = operands[0], attributes.get("permutation")
    if not (isinstance(source, VectorType) and isinstance(order, DenseArrayAttr)):
        return None
    if sorted(order.values) != list(range(len(source.shape))):
        return None
    scalable = [index for index, axis in enumerate(order.values) if axis in source.scalable]
    return (VectorType([source.shape[axis] for axis in order.values], source.element, scalable),)


def _shuffle(operands: Types, attributes: DictAttr) -> Types | None:
    source, mask = operands[0], attributes.get("mask")
    if not (isinstance(source, VectorType) and isinstance(mask, DenseArrayAttr) and mask.values):
        return None
    return (VectorType((len(mask.values), *source.shape[1:]), source.element),)


def _element_of_first(operands: Types, _: DictAttr) -> Types | None:
    return (operands[0].element,) if isinstance(operands[0], ShapedType) else None


def _to_elements(operands: Types, _: DictAttr) -> Types | None:
    return derive("to_elements", operands[0])


class VectorHooks(Hooks):
    result_type_rules = MappingProxyType(
        {
            "vector.extract": _extract,
            "vector.shuffle": _shuffle,
            "vector.to_elements": _to_elements,
            "vector.transpose": _transpose,
            "vector.reduction": _element_of_first,
        }
    )
    broadcasts = ("vector.broadcast", "vector.splat")
    has_fixed_bodies = True  # that of a mask

    def check_context(self, op: Op) -> str | None:
        if op.name != "vector.mask":
            return None
        held = [one for one in op.walk() if one.parent is op and not one.has_trait("Terminator")]
        if len(held) > 1:
            return f"'{op.name}' holds {len(held)} ops, but can mask only one"
        if held and held[0].signature.info and not held[0].has_trait("MaskableOpInterface"):
            return f"'{op.name}' cannot mask '{held[0].name}'"
        return None

    def computed_effect(self, op: Op) -> Effect:
        if not may_take_buffers(op):
            return Effect.NONE
        only_reads = op.name in ("vector.transfer_read", "vector.gather")
        return Effect.READS if only_reads else Effect.WRITES


HOOKS = VectorHooks()
