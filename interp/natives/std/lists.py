"""Lists in their three spellings: `array<i64: 1, 0>`, `[1, 0]` and `dense<[1, 0]>`."""

from collections.abc import Sequence

from interp.ir.attributes import ArrayAttr, Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.dense import DenseAttr
from interp.ir.types import IndexType, IntegerType, TensorType, VectorType
from interp.natives.declare import constraint
from interp.natives.std import numbers

_LONGEST_DENSE = 1 << 16  # a splat of any length takes a few bytes to write


def _items(items: Attribute) -> Sequence[Attribute | None] | None:
    if isinstance(items, ArrayAttr):
        return items.values
    if isinstance(items, DenseArrayAttr):
        return [numbers.write(items.element, [raw]) for raw in items.values]
    if not isinstance(items, DenseAttr) or (raw := _dense_items(items)) is None:
        return None
    return [numbers.write(items.type.element, [item]) for item in raw]


def _dense_items(items: DenseAttr) -> list[int] | None:
    shape = items.type.shape or ()
    if len(shape) != 1 or shape[0] > _LONGEST_DENSE or not numbers.computable(items.type):
        return None
    if isinstance(items.type, VectorType) and items.type.scalable:
        return None
    return items.scalars() * (shape[0] if items.is_splat else 1)


def integers(items: Attribute | None) -> Sequence[int] | None:
    """The items of a list of integers."""
    if isinstance(items, DenseArrayAttr):
        return items.values if isinstance(items.element, IntegerType) else None
    if isinstance(items, DenseAttr):
        is_integer = isinstance(items.type.element, IntegerType | IndexType)
        return _dense_items(items) if is_integer else None
    if not isinstance(items, ArrayAttr):
        return None
    found = [item.value for item in items.values if isinstance(item, IntegerAttr)]
    return found if len(found) == len(items.values) else None


def is_permutation(items: Sequence[int]) -> bool:
    return sorted(items) == list(range(len(items)))


def _picked(items: Attribute, places: Sequence[int]) -> Attribute | None:
    """The items at these places, spelled as `items` is."""
    if isinstance(items, ArrayAttr):
        return ArrayAttr([items.values[place] for place in places])
    if isinstance(items, DenseArrayAttr):
        return DenseArrayAttr([items.values[place] for place in places], items.element)
    if not isinstance(items, DenseAttr) or (raw := _dense_items(items)) is None:
        return None
    is_vector = isinstance(items.type, VectorType)
    if is_vector and not places:
        return None
    type_ = (VectorType if is_vector else TensorType)([len(places)], items.type.element)
    return DenseAttr.of(type_, [raw[place] for place in places])


@constraint(name="Length", reads="arguments")
def length(items: Attribute) -> Attribute | None:
    found = _items(items)
    return None if found is None else IntegerAttr(len(found))


@constraint(name="IsIota", reads="arguments")
def is_iota(items: Attribute) -> bool:
    found = integers(items)
    return found is not None and list(found) == list(range(len(found)))


@constraint(name="Gather", reads="arguments")
def gather(items: Attribute, indices: Attribute) -> Attribute | None:
    places = [indices.value] if isinstance(indices, IntegerAttr) else integers(indices)
    found = None if places is None else _items(items)
    if places is None or found is None or not all(0 <= place < len(found) for place in places):
        return None
    return found[places[0]] if isinstance(indices, IntegerAttr) else _picked(items, places)


@constraint(name="InversePermutation", reads="arguments")
def inverse_permutation(permutation: Attribute) -> Attribute | None:
    forward = integers(permutation)
    if forward is None or not is_permutation(forward):
        return None
    # The list holds each number n at backward[n], and picking from it keeps its spelling.
    backward = sorted(range(len(forward)), key=forward.__getitem__)
    return _picked(permutation, [backward[number] for number in backward])
