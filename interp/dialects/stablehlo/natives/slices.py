"""For the StableHLO library: slices, concatenations, and moving the elements of constants.

A window has a Python range for each dimension, so that to slice a slice is to index a range.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from interp.dialects.stablehlo.natives.dimensions import Shape, are_dims, placement, static_shape
from interp.dialects.stablehlo.natives.elements import is_static
from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.dense import DEFERRED_ABOVE, DenseAttr, element_size
from interp.ir.types import TensorType, Type
from interp.ir.wide import remembered
from interp.natives.declare import constraint
from interp.natives.std import constants, lists, numbers
from interp.natives.std.constants import SOURCE_DEPTH, is_broadcast

Window = list[range]
_Bounds = tuple[Attribute, Attribute, Attribute]
SlicedValue = tuple[Value, Attribute, Attribute, Attribute]

_MOST_PARTS = 64  # opening a longer chain of concatenations one by one would take quadratic time


def _shape(value: Value) -> Shape:
    """That of an operand or result of an op that passes `is_static`."""
    return static_shape(value.type) or ()


def _is_slice(op: Op) -> bool:
    return op.name == "stablehlo.slice"


def _is_concatenate(op: Op) -> bool:
    return op.name == "stablehlo.concatenate"


def _window(op: Op | None) -> Window | None:
    if op is None or not _is_slice(op) or len(op.operands) != 1 or not is_static(op):
        return None
    names = ("start_indices", "limit_indices", "strides")
    window = window_of(op.operands[0], *map(op.attributes.get, names))
    fits = window is not None and tuple(map(len, window)) == _shape(op.results[0])
    return window if fits else None


def window_of(value: Value, *attributes: Attribute | None) -> Window | None:
    """From its starts, limits and strides, if they fit the value."""
    source = _shape(value)
    bounds = [lists.integers(attribute) or () for attribute in attributes]
    if any(len(each) != len(source) for each in bounds):
        return None
    window = []
    for size, start, limit, stride in zip(source, *bounds, strict=True):
        if not 0 <= start <= limit <= size or stride < 1:
            return None
        window.append(range(start, limit, stride))
    return window


def bounds_of(window: Window) -> _Bounds:
    return (
        DenseArrayAttr([picks[0] if picks else 0 for picks in window]),
        DenseArrayAttr([picks[-1] + 1 if picks else 0 for picks in window]),
        DenseArrayAttr([picks.step if len(picks) > 1 else 1 for picks in window]),
    )


def _offsets(parts: tuple[Type, ...], dim: int, result: Shape) -> Sequence[int] | None:
    """Where each part starts, and the last ends, if joining them along `dim` gives `result`."""
    shapes = [static_shape(part) or () for part in parts]
    others = {(len(shape), shape[:dim], shape[dim + 1 :]) for shape in (result, *shapes)}
    if len(others) != 1 or not 0 <= dim < len(result):
        return None
    offsets = tuple(accumulate([shape[dim] for shape in shapes], initial=0))
    return offsets if offsets[-1] == result[dim] else None


@remembered
def seams_of(op: Op) -> tuple[int, Sequence[int]] | None:
    """The dimension of a well-formed concatenation, and the offsets of its parts."""
    if not _is_concatenate(op) or not op.operands or not is_static(op):
        return None
    dim = op.attributes.get("dimension")
    if not isinstance(dim, IntegerAttr):
        return None
    parts = tuple([part.type for part in op.operands])
    offsets = _offsets(parts, dim.value, _shape(op.results[0]))
    return None if offsets is None else (dim.value, offsets)


def _joined_along(op: Op) -> int | None:
    seams = seams_of(op)
    return None if seams is None else seams[0]


@constraint(name="HloAreZeros", reads="arguments")
def are_zeros(items: Attribute) -> bool:
    found = lists.integers(items)
    return found is not None and not any(found)


@constraint(name="HloComposedWindow", reads="producers", depth=0)
def composed_window(inner: Op, outer: Op) -> _Bounds | None:
    first, second = _window(inner), _window(outer)
    if first is None or second is None or outer.operands != inner.results:
        return None
    pairs = zip(first, second, strict=True)
    return bounds_of([picks[again.start : again.stop : again.step] for picks, again in pairs])


@constraint(name="HloWindowInPart", reads="producers", depth=0)
def window_in_part(concatenate: Op, slice_: Op) -> SlicedValue | None:
    window = _window(slice_)
    if window is None or slice_.operands != concatenate.results:
        return None
    inner = part_holding(concatenate, window)
    return None if inner is None else (inner[0], *bounds_of(inner[1]))


def part_holding(concatenate: Op, window: Window) -> tuple[Value, Window] | None:
    """The operand that holds all of a window of the result, and the window of that."""
    seams = seams_of(concatenate)
    if seams is None:
        return None
    dim, offsets = seams
    picks = window[dim]
    if not picks:
        return None
    at = bisect_right(offsets, picks[0]) - 1
    if picks[-1] >= offsets[at + 1]:
        return None
    moved = range(picks.start - offsets[at], picks.stop - offsets[at], picks.step)
    return concatenate.operands[at], [*window[:dim], moved, *window[dim + 1 :]]


@constraint(name="HloJoinedWindow", reads="producers", depth=1, through=_is_slice)
def joined_window(concatenate: Op) -> SlicedValue | None:
    first = concatenate.operands[0].op if concatenate.operands else None
    whole = _window(first)
    dim = _joined_along(concatenate) if whole else None
    if first is None or whole is None or dim is None:
        return None
    for part in concatenate.operands[1:]:
        window = _window(part.op)
        if part.op is None or window is None or part.op.operands != first.operands:
            return None
        following = whole[dim].start + len(whole[dim])
        expected = range(following, following + len(window[dim]))
        if window != [*whole[:dim], expected, *whole[dim + 1 :]]:
            return None
        if whole[dim] != range(whole[dim].start, following):
            return None
        whole[dim] = range(whole[dim].start, expected.stop)
    return first.operands[0], *bounds_of(whole)


@constraint(name="HloConstantWindow", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def constant_window(slice_: Op) -> _Bounds | None:
    if not slice_.operands or not is_static(slice_):
        return None
    window = _window_at(slice_.operands[1:], slice_.operands[0], slice_.results[0])
    return None if window is None else bounds_of(window)


def _updated_window(update: Op) -> Window | None:
    """What a dynamic update at constant indices overwrites."""
    if update.name != "stablehlo.dynamic_update_slice" or len(update.operands) < 2:
        return None
    return _window_at(update.operands[2:], *update.operands[:2]) if is_static(update) else None


@constraint(name="HloWrittenBack", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def written_back(update: Op, slice_: Op) -> Value | None:
    if not slice_.operands or update.operands[:2] != (slice_.operands[0], *slice_.results):
        return None
    if slice_.name == "stablehlo.dynamic_slice":
        is_same_place = slice_.operands[1:] == update.operands[2:]
    else:
        window = _window(slice_)
        is_same_place = window is not None and window == _updated_window(update)
    return update.operands[0] if is_same_place else None


def _window_at(indices: Sequence[Value], whole: Value, part: Value) -> Window | None:
    """Where `part` lies in `whole`, if the indices are constants. They are clamped."""
    source, result = _shape(whole), _shape(part)
    if not len(source) == len(result) == len(indices):
        return None
    window = []
    for index, size, length in zip(indices, source, result, strict=True):
        held = constants.constant_value(index)
        start = constants.splat_value(held) if held else None
        if not isinstance(start, IntegerAttr) or length > size:
            return None
        if start.value.bit_length() == start.type.width and start.value > 0:
            return None  # some implementations read the top bit of an unsigned index as a sign
        clamped = min(max(start.value, 0), size - length)
        window.append(range(clamped, clamped + length))
    return window


@constraint(name="HloFlatParts", reads="users", depth=1, through=_is_concatenate)
def flat_parts(concatenate: Op) -> Sequence[Value] | None:
    dim = _joined_along(concatenate)
    if dim is None:
        return None
    parts: list[Value] = []
    room = _MOST_PARTS - len(concatenate.operands)
    for part in concatenate.operands:
        inner = part.op if len(part.uses) == 1 and part.op is not concatenate else None
        if inner and len(inner.operands) <= room + 1 and _joined_along(inner) == dim:
            parts += inner.operands
            room -= len(inner.operands) - 1
        elif _shape(part)[dim]:
            parts.append(part)
    return parts if parts and tuple(parts) != concatenate.operands else None


# Constants


def _elements(constant: DenseAttr) -> list[bytes]:
    size, data = element_size(constant.type), constant.data
    elements = [data[at : at + size] for at in range(0, len(data), size)]
    return elements * (constant.type.count or 0) if constant.is_splat else elements


def _walk(op: Op, source: Shape) -> list[tuple[int, Iterable[int]]] | None:
    """For each dimension of the result in turn, the operand's, and its indices in order."""
    if op.name == "stablehlo.slice":
        window = _window(op)
        return None if window is None else list(enumerate(window))
    whole = [(dim, range(size)) for dim, size in enumerate(source)]
    if op.name == "stablehlo.transpose":
        found = placement(op)
        return found and [
            whole[dim] for dim in sorted(range(len(source)), key=found[1].__getitem__)
        ]
    flipped = lists.integers(op.attributes.get("dimensions"))
    if op.name == "stablehlo.reverse" and flipped is not None and are_dims(flipped, len(source)):
        return [(dim, picks[::-1] if dim in flipped else picks) for dim, picks in whole]
    return list(whole) if op.name == "stablehlo.reshape" else None


def _places(shape: Shape, walk: Iterable[tuple[int, Iterable[int]]]) -> list[int]:
    """The row-major places of the elements that a walk picks."""
    places = [0]
    for dim, picks in walk:
        stride = math.prod(shape[dim + 1 :])
        places = [place + pick * stride for place in places for pick in picks]
    return places


@constraint(name="HloUpdated", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def updated(update: Op, whole: DenseAttr, part: DenseAttr) -> Attribute | None:
    window = _updated_window(update)
    if window is None or not 0 < (whole.type.count or 0) <= DEFERRED_ABOVE:
        return None
    types = [value.type for value in (update.results[0], *update.operands[:2])]
    if types != [whole.type, whole.type, part.type] or part.type.element is not whole.type.element:
        return None
    elements = _elements(whole)
    places = _places(_shape(update.results[0]), enumerate(window))
    for place, element in zip(places, _elements(part), strict=True):
        elements[place] = element
    return DenseAttr(whole.type, b"".join(elements))


@constraint(name="HloRearranged", reads="signature")
def rearranged(op: Op, constant: DenseAttr) -> Attribute | None:
    if len(op.operands) != 1 or op.operands[0].type is not constant.type or not is_static(op):
        return None
    source, result = _shape(op.operands[0]), op.results[0].type
    walk = _walk(op, source)
    if walk is None or not isinstance(result, TensorType):
        return None
    if result.element is not constant.type.element:
        return None
    if numbers.is_splat(constant):
        return constants.splat(constant, result)
    if constant.deferred or not constant.type.count:
        return None
    places = _places(source, walk)
    if len(places) != result.count:
        return None
    elements = _elements(constant)
    return DenseAttr(result, b"".join([elements[place] for place in places]))


@constraint(name="HloConcatenated", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def concatenated(concatenate: Op) -> Attribute | None:
    parts = []
    for operand in concatenate.operands:
        held = constants.constant_value(operand)
        if not isinstance(held, DenseAttr) or not operand.op or not is_static(operand.op):
            return None
        parts.append(held)
    dim = _joined_along(concatenate)
    result = None if dim is None else concatenate.results[0].type
    if not isinstance(result, TensorType) or not 0 < (result.count or 0) <= DEFERRED_ABOVE:
        return None
    if any(part.type.element is not result.element for part in parts):
        return None
    rows = math.prod(_shape(concatenate.results[0])[:dim])
    runs = [(elements, len(elements) // rows) for elements in map(_elements, parts)]
    pieces = [each[row * run : (row + 1) * run] for row in range(rows) for each, run in runs]
    return DenseAttr(result, b"".join([element for piece in pieces for element in piece]))
