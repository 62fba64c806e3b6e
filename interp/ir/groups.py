"""Splitting an op's operands or results into the groups that a rule lists."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

from interp.ir.attributes import Attribute, DenseArrayAttr
from interp.ir.core import Op, Value
from interp.ir.opinfo import OPERAND_SEGMENTS, OPTIONAL, RESULT_SEGMENTS, SINGLE, GroupInfo

_T = TypeVar("_T")

Shape = tuple[bool, ...]
"""For each entry of a rule's list, whether it is a range."""


def operand_group(op: Op, index: int, shape: Shape | None) -> tuple[Value, ...] | None:
    """Group `index` of the operands, or None if they cannot be split so.

    `shape` is None where the group does not come from a list, as in `pdl_interp` input.
    """
    info = op.signature.info
    segments = op.attributes.get(OPERAND_SEGMENTS)
    return _group(op.operands, index, shape, info.operands if info else (), segments)


def result_group(op: Op, index: int, shape: Shape | None) -> tuple[Value, ...] | None:
    """As `operand_group`, for the results."""
    info = op.signature.info
    segments = op.attributes.get(RESULT_SEGMENTS)
    return _group(op.results, index, shape, info.results if info else (), segments)


def split(items: Sequence[_T], sizes: Iterable[int]) -> list[tuple[_T, ...]]:
    """Consecutive groups of the given sizes."""
    groups, start = [], 0
    for size in sizes:
        groups.append(tuple(items[start : start + size]))
        start += size
    return groups


def declared_sizes(
    groups: Sequence[GroupInfo], count: int, segments: Attribute | None = None
) -> list[int] | None:
    """The size of each group in an op's table, or None if `count` values do not fit them.

    Without segment sizes, the groups of variable size share equally what the others leave.
    """
    sizes = _segment_sizes(segments, count)
    if sizes is None:
        variable = sum(group.arity != SINGLE for group in groups)
        each = (count - len(groups) + variable) // (variable or 1)
        sizes = [1 if group.arity == SINGLE else each for group in groups]
    if len(sizes) != len(groups) or sum(sizes) != count:
        return None
    limits = {SINGLE: (1, 1), OPTIONAL: (0, 1)}
    for group, size in zip(groups, sizes, strict=True):
        low, high = limits.get(group.arity, (0, count))
        if not low <= size <= high:
            return None
    return sizes


def _segment_sizes(segments: Attribute | None, count: int) -> list[int] | None:
    if not isinstance(segments, DenseArrayAttr):
        return None
    fits = sum(segments.values) == count and min(segments.values, default=0) >= 0
    return list(segments.values) if fits else None


def _group(
    values: tuple[Value, ...],
    index: int,
    shape: Shape | None,
    declared: Sequence[GroupInfo],
    segments: Attribute | None,
) -> tuple[Value, ...] | None:
    count = len(values)
    sizes = declared_sizes(declared, count, segments) if declared else None
    if sizes is None:
        sizes = _segment_sizes(segments, count)
    if shape is None:
        if sizes is None or (index >= len(sizes) and segments is None):
            return values[index:] if index <= count else None
    elif sizes is None or (len(sizes) != len(shape) and segments is None):
        # As in MLIR, only segment sizes bind a list of another length than the op's groups.
        sizes = _sizes_by_shape(shape, count)
    elif len(sizes) < len(shape) or any(
        size != 1 and not is_range for size, is_range in zip(sizes, shape, strict=False)
    ):
        return None
    if sizes is None or index >= len(sizes):
        return None
    start = sum(sizes[:index])
    return values[start : start + sizes[index]]


def _sizes_by_shape(shape: Shape, count: int) -> list[int] | None:
    spare = count - len(shape) + 1
    if sum(shape) == 1 and spare >= 0:
        return [spare if is_range else 1 for is_range in shape]
    return [1] * count if count == len(shape) else None
