"""The ops that move elements, and all the attributes that each can have at a given shape."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from interp.dialects.stablehlo.meanings.elements import convert, is_element, is_integer, is_number
from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.types import I64, element_type
from interp.symbolic import numbers
from interp.symbolic.ops import (
    Choices,
    Elements,
    Evaluation,
    OpMeaning,
    Partial,
    Shape,
    shape_of,
    split_signature,
)
from interp.symbolic.terms import TRUE, Term, constant, ite
from interp.symbolic.values import Element, is_signed

_MOST_PARTS = 3
_MOST_DIMENSIONS = 4


def _indices(shape: Shape) -> Iterable[Shape]:
    return itertools.product(*map(range, shape))


@lru_cache(1024)
def _strides(shape: Shape) -> Shape:
    return tuple([math.prod(shape[dim + 1 :]) for dim in range(len(shape))])


def _picked(elements: Elements, offsets: Iterable[Iterable[int]]) -> Elements:
    """`offsets` says, for each dimension of the result, how far each index goes in `elements`."""
    return [elements[sum(steps)] for steps in itertools.product(*offsets)]


def _window(elements: Elements, shape: Shape, picks: Iterable[Iterable[int]]) -> Elements:
    pairs = zip(picks, _strides(shape), strict=True)
    return _picked(elements, [[index * stride for index in each] for each, stride in pairs])


def _operand(op: Evaluation) -> Shape:
    return shape_of(op.operand_types[0])


def _result(op: Evaluation) -> Shape:
    return shape_of(op.result_types[0])


# What each op gives. The verifier has passed it.


def _reshape(_: Evaluation, operand: Elements) -> Elements:
    return operand


def _transpose(op: Evaluation, operand: Elements) -> Elements:
    shape, strides = _operand(op), _strides(_operand(op))
    order = op.numbers("permutation")
    return _picked(operand, [[at * strides[dim] for at in range(shape[dim])] for dim in order])


def _broadcast_in_dim(op: Evaluation, operand: Elements) -> Elements:
    shape, dims = _operand(op), op.numbers("broadcast_dimensions")
    steps = {to: _strides(shape)[dim] for dim, to in enumerate(dims) if shape[dim] != 1}
    sizes = enumerate(_result(op))
    return _picked(operand, [[at * steps.get(dim, 0) for at in range(size)] for dim, size in sizes])


def _reverse(op: Evaluation, operand: Elements) -> Elements:
    shape, flipped = _operand(op), op.numbers("dimensions")
    picks = [range(size)[:: -1 if dim in flipped else 1] for dim, size in enumerate(shape)]
    return _window(operand, shape, picks)


def _slice(op: Evaluation, operand: Elements) -> Elements:
    bounds = map(op.numbers, ("start_indices", "limit_indices", "strides"))
    return _window(operand, _operand(op), map(range, *bounds))


def _pad(op: Evaluation, operand: Elements, padding: Elements) -> Elements:
    lows, interiors = op.numbers("edge_padding_low"), op.numbers("interior_padding")
    placed = {}
    for index, element in zip(_indices(_operand(op)), operand, strict=True):
        columns = zip(index, lows, interiors, strict=True)
        placed[tuple([low + at * (interior + 1) for at, low, interior in columns])] = element
    return [placed.get(index, padding[0]) for index in _indices(_result(op))]


def _concatenate(op: Evaluation, *parts: Elements) -> Elements:
    rows = math.prod(_result(op)[: op.number("dimension")])
    joined: list[Element] = []
    for row in range(rows):
        for part in parts:
            run = len(part) // rows
            joined += part[row * run : (row + 1) * run]
    return joined


def _iota(op: Evaluation) -> Elements:
    dim = op.number("iota_dimension")
    op.require(0 <= dim < len(_result(op)), "has an 'iota_dimension' that its result lacks")
    counts = [constant(index[dim], 64) for index in _indices(_result(op))]
    return [Element(convert(count, I64, op.result_element)) for count in counts]


def _dimension_size(op: Evaluation, _: Elements) -> Elements:
    dim = op.number("dimension")
    op.require(0 <= dim < len(_operand(op)), "has a 'dimension' that its operand lacks")
    return [Element(constant(_operand(op)[dim], 32))]


def _corners(op: Evaluation, size: Shape, starts: Sequence[Elements]) -> Mapping[Shape, Term]:
    """Each place where a block of this size can start, and when the clamped indices say so."""
    shape = _operand(op)
    op.require(len(size) == len(starts) == len(shape), "needs a start index for each dimension")
    rooms = [whole - part for whole, part in zip(shape, size, strict=True)]
    op.require(min(rooms, default=0) >= 0, "needs a block that fits in its operand")
    signed = is_signed(element_type(op.operand_types[-1]))
    corners: dict[Shape, Term] = {(): TRUE}
    for room, (start,) in zip(rooms, starts, strict=True):
        wide = start.number.resize(start.number.width + 16, signed)
        clamped = numbers.minimum(numbers.maximum(wide, wide.like(0)), wide.like(room))
        corners = {
            (*corner, at): holds & clamped.eq(at)
            for corner, holds in corners.items()
            for at in range(room + 1)
        }
    return corners


def _one_of(outcomes: Sequence[tuple[Term, Elements]]) -> Elements:
    """The elements beside the one condition that holds."""
    chosen = outcomes[0][1]
    for holds, elements in outcomes[1:]:
        chosen = [
            Element(ite(holds, new.number, old.number), ite(holds, new.poison, old.poison))
            for new, old in zip(elements, chosen, strict=True)
        ]
    return chosen


def _block(corner: Shape, size: Shape) -> list[range]:
    return [range(start, start + length) for start, length in zip(corner, size, strict=True)]


def _dynamic_slice(op: Evaluation, operand: Elements, *starts: Elements) -> Elements:
    size = _result(op)
    corners = _corners(op, size, starts).items()
    return _one_of([(it, _window(operand, _operand(op), _block(at, size))) for at, it in corners])


def _dynamic_update_slice(
    op: Evaluation, operand: Elements, update: Elements, *starts: Elements
) -> Elements:
    size, outcomes = shape_of(op.operand_types[1]), []
    for corner, holds in _corners(op, size, starts).items():
        placed = dict(zip(itertools.product(*_block(corner, size)), update, strict=True))
        old = zip(_indices(_operand(op)), operand, strict=True)
        outcomes.append((holds, [placed.get(index, element) for index, element in old]))
    return _one_of(outcomes)


# The attributes to try. Unless the bounds have the size 0, no result is empty or cropped.


def _arrays(columns: Iterable[Iterable[int]]) -> Iterable[Attribute]:
    return map(DenseArrayAttr, itertools.product(*columns))


def _chosen(op: Partial, name: str) -> Shape:
    attribute = op.attributes[name]
    return attribute.values if isinstance(attribute, DenseArrayAttr) else ()


def _least(op: Partial) -> int:
    return min(*op.bounds.sizes, 1)


def _permutations(op: Partial) -> Iterable[Attribute]:
    return map(DenseArrayAttr, itertools.permutations(range(len(op.operands[0]))))


def _broadcast_dimensions(op: Partial) -> Iterable[Attribute]:
    result = op.result or ()
    columns = [[dim for dim, to in enumerate(result) if size in (1, to)] for size in op.operands[0]]
    return [DenseArrayAttr(it) for it in itertools.product(*columns) if len(set(it)) == len(it)]


def _dimension_lists(op: Partial) -> Iterable[Attribute]:
    dims = range(len(op.operands[0]))
    counts = range(len(dims) + 1)
    return [DenseArrayAttr(it) for count in counts for it in itertools.permutations(dims, count)]


def _dimensions(op: Partial) -> Iterable[Attribute]:
    return map(IntegerAttr, range(len(op.operands[0] if op.operands else op.result or ())))


def _starts(op: Partial) -> Iterable[Attribute]:
    return _arrays([range(size + 1 - _least(op)) for size in op.operands[0]])


def _limits(op: Partial) -> Iterable[Attribute]:
    pairs = zip(_chosen(op, "start_indices"), op.operands[0], strict=False)
    return _arrays([range(start + _least(op), size + 1) for start, size in pairs])


def _slice_strides(op: Partial) -> Iterable[Attribute]:
    pairs = zip(_chosen(op, "start_indices"), _chosen(op, "limit_indices"), strict=False)
    return _arrays([range(1, limit - start + 2 - _least(op)) for start, limit in pairs])


def _slice_sizes(op: Partial) -> Iterable[Attribute]:
    return _arrays([range(_least(op), size + 1) for size in op.operands[0]])


def _paddings(op: Partial, sizes: Iterable[int]) -> Iterable[Attribute]:
    """Those that take these sizes no further than the greatest of the bounds."""
    rooms = [max(max(op.bounds.sizes) - size, 0) for size in sizes]
    crop = 0 if _least(op) else max(max(op.bounds.sizes) // 4, 1)
    return _arrays([range(-crop, room + 1) for room in rooms])


def _interior_paddings(op: Partial) -> Iterable[Attribute]:
    rooms = [max(max(op.bounds.sizes) - size, 0) for size in op.operands[0]]
    pairs = zip(op.operands[0], rooms, strict=True)
    return _arrays(
        [range(room // (size - 1) + 1 if size > 1 else 2 - _least(op)) for size, room in pairs]
    )


def _spread(op: Partial) -> list[int]:
    pairs = zip(op.operands[0], _chosen(op, "interior_padding"), strict=False)
    return [size + max(size - 1, 0) * interior for size, interior in pairs]


def _high_paddings(op: Partial) -> Iterable[Attribute]:
    return _paddings(op, map(sum, zip(_spread(op), _chosen(op, "edge_padding_low"), strict=False)))


def _may_join(earlier: Sequence[Shape], shape: Shape) -> bool:
    shapes = [*earlier, shape]
    if not shape or any(len(other) != len(shape) for other in earlier):
        return False
    return sum(len(set(sizes)) > 1 for sizes in zip(*shapes, strict=True)) < 2


def _may_update(earlier: Sequence[Shape], shape: Shape) -> bool:
    return len(earlier) != 1 or (
        len(shape) == len(earlier[0]) and all(map(int.__le__, shape, earlier[0]))
    )


def _may_broadcast(operands: Sequence[Shape], result: Shape) -> bool:
    long = [size for size in operands[0] if size != 1]
    return len(result) >= len(operands[0]) and all(long.count(n) <= result.count(n) for n in long)


def _moving(
    name: str, signature: str, move: Callable[..., Elements], **attributes: Choices
) -> OpMeaning:
    operands, results = split_signature(signature)
    admits = {"T": is_element, "N": is_number, "I": is_integer}
    return OpMeaning(
        f"stablehlo.{name}",
        operands,
        results,
        admits,
        lambda op, values: [move(op, *values)],
        attributes,
        is_elementwise=False,
    )


MEANINGS = [
    _moving("transpose", "T -> T", _transpose, permutation=_permutations),
    _moving("reverse", "T -> T", _reverse, dimensions=_dimension_lists),
    _moving("get_dimension_size", "T -> i32", _dimension_size, dimension=_dimensions),
    _moving(
        "slice",
        "T -> T",
        _slice,
        start_indices=_starts,
        limit_indices=_limits,
        strides=_slice_strides,
    ),
    replace(
        _moving("reshape", "T -> T", _reshape),
        may_give=lambda operands, result: math.prod(operands[0]) == math.prod(result),
    ),
    replace(
        _moving(
            "broadcast_in_dim",
            "T -> T",
            _broadcast_in_dim,
            broadcast_dimensions=_broadcast_dimensions,
        ),
        may_give=_may_broadcast,
    ),
    replace(
        _moving("iota", "-> N", _iota, iota_dimension=_dimensions),
        may_give=lambda _, result: bool(result),
    ),
    replace(
        _moving(
            "pad",
            "T, T -> T",
            _pad,
            interior_padding=_interior_paddings,
            edge_padding_low=lambda op: _paddings(op, _spread(op)),
            edge_padding_high=_high_paddings,
        ),
        first_scalar=1,
        limit="padding that stays within those sizes, and crops 1 (2 at size 8) if they include 0",
    ),
    replace(
        _moving("concatenate", "T -> T", _concatenate, dimension=_dimensions),
        repeats=range(1, _MOST_PARTS + 1),
        may_follow=_may_join,
        limit=f"up to {_MOST_PARTS} parts where the rule does not list them",
    ),
    replace(
        _moving("dynamic_slice", "T, I -> T", _dynamic_slice, slice_sizes=_slice_sizes),
        repeats=range(_MOST_DIMENSIONS + 1),
        first_scalar=1,
    ),
    replace(
        _moving("dynamic_update_slice", "T, T, I -> T", _dynamic_update_slice),
        repeats=range(_MOST_DIMENSIONS + 1),
        first_scalar=2,
        may_follow=_may_update,
    ),
]
