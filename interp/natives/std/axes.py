"""What the ops between two values do to axes and precision, for `match.pdll`.

An axis of size 1 holds no order, so it has no place: programs add, drop and move such axes freely.
"""

from collections.abc import Sequence
from typing import NamedTuple

from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.structure import MAX_SKIPPED
from interp.ir.types import FloatType, ShapedType, Type, element_type
from interp.natives.declare import constraint
from interp.natives.std import lists, numbers
from interp.tables.hooks import hooks_of

_NO_PLACE = -1


class _Way(NamedTuple):
    """From `start` to a later value: where each axis goes, and the element types passed."""

    start: Value
    axes: tuple[int, ...]
    elements: frozenset[Type]


def _shape(value: Value) -> Sequence[int] | None:
    return value.type.shape if isinstance(value.type, ShapedType) else ()


def _places(op: Op, operand: Value) -> Sequence[int] | None:
    """The axis of the op's one result that each axis of an operand becomes."""
    shape = _shape(operand)
    if shape is None or len(op.results) != 1 or op.regions:
        return None
    if op.has_trait("Elementwise") or op.name in hooks_of(op.name).elementwise:
        return range(len(shape)) if shape in ((), _shape(op.results[0])) else None
    return hooks_of(op.name).moved_axes(op)


def _is_passed(op: Op) -> bool:
    return any(_places(op, operand) is not None for operand in op.operands)


def _way(start: Value, axes: Sequence[int], elements: frozenset[Type]) -> _Way:
    pairs = zip(_shape(start) or (), axes, strict=True)
    placed = tuple([_NO_PLACE if size == 1 else axis for size, axis in pairs])
    return _Way(start, placed, elements | {element_type(start.type)})


def _ways(source: Value, value: Value) -> list[_Way]:
    """Each distinct way from `source` to `value`, of up to `MAX_SKIPPED` ops."""
    shape = _shape(value)
    if shape is None:
        return []
    frontier = [_way(value, range(len(shape)), frozenset())]
    seen = dict.fromkeys(frontier)
    for _ in range(MAX_SKIPPED):
        earlier = [way for later in frontier if later.start is not source for way in _back(later)]
        frontier = [way for way in dict.fromkeys(earlier) if way not in seen]
        if not frontier:
            break
        seen |= dict.fromkeys(frontier)
    return [way for way in seen if way.start is source]


def _back(way: _Way) -> list[_Way]:
    """The ways that are one op longer."""
    op, longer = way.start.op, []
    for operand in op.operands if op else ():
        if op and (places := _places(op, operand)) is not None:
            axes = [_NO_PLACE if place == _NO_PLACE else way.axes[place] for place in places]
            longer.append(_way(operand, axes, way.elements))
    return longer


def _moved(source: Value, value: Value) -> tuple[int, ...] | None:
    found = {way.axes for way in _ways(source, value)}
    return found.pop() if len(found) == 1 else None


def _moves_to(source: Value, value: Value, axes: Sequence[int]) -> bool:
    moved = _moved(source, value)
    if moved is None or len(moved) != len(axes):
        return False
    return all(place in (_NO_PLACE, axis) for place, axis in zip(moved, axes, strict=True))


def _axes(given: Attribute) -> Sequence[int] | None:
    return [given.value] if isinstance(given, IntegerAttr) else lists.integers(given)


@constraint(name="AxesMoved", reads="producers", depth=MAX_SKIPPED, through=_is_passed)
def axes_moved(source: Value, value: Value) -> Attribute | None:
    moved = _moved(source, value)
    return None if moved is None else DenseArrayAttr(moved)


@constraint(name="MovesAxes", reads="producers", depth=MAX_SKIPPED, through=_is_passed)
def moves_axes(source: Value, value: Value, axes: Attribute) -> bool:
    wanted = _axes(axes)
    return wanted is not None and _moves_to(source, value, wanted)


@constraint(name="KeepsAxes", reads="producers", depth=MAX_SKIPPED, through=_is_passed)
def keeps_axes(source: Value, value: Value) -> bool:
    before, after = _shape(source), _shape(value)
    if before is None or after is None or len(before) > len(after):
        return False
    return _moves_to(source, value, range(len(after) - len(before), len(after)))


@constraint(name="IsSpreadAlong", reads="producers", depth=MAX_SKIPPED, through=_is_passed)
def is_spread_along(source: Value, value: Value, axes: Attribute) -> bool:
    before, after, spread = _shape(source), _shape(value), _axes(axes)
    if before is None or after is None or spread is None:
        return False
    kept = [axis for axis in range(len(after)) if axis not in spread]
    if len(kept) + len(spread) != len(after) or [after[axis] for axis in kept] != list(before):
        return False
    return _moves_to(source, value, kept)


@constraint(name="KeepsPrecision", reads="producers", depth=MAX_SKIPPED, through=_is_passed)
def keeps_precision(source: Value, value: Value) -> bool:
    passed = {element for way in _ways(source, value) for element in way.elements}
    if len(passed) <= 1:
        return bool(passed)
    ends = element_type(source.type), element_type(value.type)
    return all(
        isinstance(element, FloatType)
        and (element in ends or any(numbers.holds_all(element, end) for end in ends))
        for element in passed
    )
