"""For the StableHLO library: renumbering the dimensions of a `dot_general`.

Its result has the batch dimensions as listed, then the free ones of each operand in their order.
"""

from functools import lru_cache
from typing import NamedTuple

from interp.dialects.stablehlo.attributes import enum_attribute, fields_of, make
from interp.dialects.stablehlo.natives.dimensions import are_dims, static_shape
from interp.ir.attributes import ArrayAttr, Attribute, DialectAttr, IntegerAttr
from interp.ir.core import Op
from interp.natives.declare import constraint
from interp.natives.std import lists

_DEFAULT_PRECISION = ArrayAttr([enum_attribute("precision", "DEFAULT")] * 2)
_UNSPECIFIED = (None, ArrayAttr(()))
_SPECIAL_ARITHMETIC = frozenset(["algorithm", "block_scaling_config", "sparsity_config"])


class Side(NamedTuple):
    """The dimensions of one operand, by their part in the dot."""

    batching: list[int]
    contracting: list[int]
    free: list[int]


def sides_of(dot: Op) -> list[Side] | None:
    layout = _layout(dot)
    return layout and _sides(layout)


class _Layout(NamedTuple):
    """All that its dimensions depend on, which many dots of different sizes share."""

    numbers: DialectAttr
    ranks: tuple[int, int]


def _layout(dot: Op) -> _Layout | None:
    numbers = dot.signature.attributes.get("dot_dimension_numbers")
    if not isinstance(numbers, DialectAttr) or len(dot.operands) != 2:
        return None
    lhs, rhs = static_shape(dot.operands[0].type), static_shape(dot.operands[1].type)
    return None if lhs is None or rhs is None else _Layout(numbers, (len(lhs), len(rhs)))


def _sides(layout: _Layout) -> list[Side] | None:
    fields = fields_of(layout.numbers, "stablehlo.dot")
    if fields is None:
        return None
    sides = []
    for side, rank in zip(("lhs", "rhs"), layout.ranks, strict=True):
        batching = fields[f"{side}_batching_dimensions"]
        contracting = fields[f"{side}_contracting_dimensions"]
        if not are_dims(batching + contracting, rank):
            return None
        free = [dim for dim in range(rank) if dim not in batching + contracting]
        sides.append(Side(batching, contracting, free))
    return sides if len(sides[0].batching) == len(sides[1].batching) else None


def _numbers(lhs: Side, rhs: Side) -> Attribute:
    return make(
        "stablehlo.dot",
        lhs_batching_dimensions=lhs.batching,
        rhs_batching_dimensions=rhs.batching,
        lhs_contracting_dimensions=lhs.contracting,
        rhs_contracting_dimensions=rhs.contracting,
    )


@constraint(name="HloShareBlock", reads="producers", depth=0)
def share_block(dot: Op, root: Op) -> bool:
    return dot.block is root.block or dot.parent is root.parent


@constraint(name="HloPrecision", reads="signature")
def precision(dot: Op) -> Attribute | None:
    attributes = dot.signature.attributes
    if not _SPECIAL_ARITHMETIC.isdisjoint(attributes.layout.keys):
        return None
    given = attributes.get("precision_config")
    return _DEFAULT_PRECISION if given in _UNSPECIFIED else given


@constraint(name="HloDotBeforeTranspose", reads="signature")
def dot_before_transpose(dot: Op, side: IntegerAttr, order: Attribute) -> Attribute | None:
    layout, origins = _layout(dot), lists.integers(order)
    return None if layout is None or origins is None else _before(layout, side, tuple(origins))


@lru_cache(maxsize=256)
def _before(layout: _Layout, side: IntegerAttr, origins: tuple[int, ...]) -> Attribute | None:
    sides = _sides(layout)
    if sides is None or not lists.is_permutation(origins):
        return None
    if side.value not in (0, 1) or len(origins) != sum(map(len, sides[side.value])):
        return None
    renumbered = Side(*[[origins[dim] for dim in dims] for dims in sides[side.value]])
    sides[side.value] = renumbered
    return _numbers(*sides) if renumbered.free == sorted(renumbered.free) else None


@constraint(name="HloDotAfterTranspose", reads="signature")
def dot_after_transpose(dot: Op, swapped: IntegerAttr, order: Attribute) -> Attribute | None:
    layout, origins = _layout(dot), lists.integers(order)
    return None if layout is None or origins is None else _after(layout, swapped, tuple(origins))


@lru_cache(maxsize=256)
def _after(layout: _Layout, swapped: IntegerAttr, origins: tuple[int, ...]) -> Attribute | None:
    sides = _sides(layout)
    if sides is None or not lists.is_permutation(origins):
        return None
    batches = len(sides[0].batching)
    middle = batches + len(sides[0].free)
    left, right = range(batches, middle), range(middle, middle + len(sides[1].free))
    free = [*right, *left] if swapped.value else [*left, *right]
    if len(origins) != right.stop or list(origins[batches:]) != free:
        return None
    lhs, rhs = [it._replace(batching=[it.batching[at] for at in origins[:batches]]) for it in sides]
    return _numbers(rhs, lhs) if swapped.value else _numbers(lhs, rhs)
