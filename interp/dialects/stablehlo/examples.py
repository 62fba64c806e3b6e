"""What the fuzzer should know of StableHLO ops beyond their table: element types and shapes.

A recipe takes a result type, and gives operand types and attributes that lead to it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from interp.dialects.stablehlo.attributes import Fields, enum_attribute, fields_of, make
from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.dense import DenseAttr
from interp.ir.opinfo import OpInfo
from interp.ir.types import (
    I1,
    I32,
    I64,
    ComplexType,
    TensorType,
    TupleType,
    Type,
    element_type,
)
from interp.tables.examples import (
    REAL_ELEMENTS,
    TENSOR_ELEMENTS,
    Chance,
    ConstantOp,
    Examples,
    OpParts,
    Recipe,
    class_of,
    shapes_agree,
    width_of,
)

_CONSTANT = ConstantOp("stablehlo.constant", "value")
_MOST_WINDOW_DIMENSIONS = 3  # or examples get large


class _Goal(NamedTuple):
    """The tensor that an op must give. `given` holds the attributes that the rule spells."""

    dice: Chance
    shape: list[int]
    element: Type
    given: Mapping[str, Attribute]

    def tensor(self, shape: Sequence[int] | None = None, element: Type | None = None) -> TensorType:
        return TensorType(self.shape if shape is None else shape, element or self.element)

    def numbers(self, name: str, otherwise: list[int]) -> list[int]:
        given = self.given.get(name)
        return list(given.values) if isinstance(given, DenseArrayAttr) else otherwise

    def axis(self) -> int:
        return self.dice.below(len(self.shape) or 1)

    def per_dimension(self, choices: Sequence[int]) -> list[int]:
        """One for each dimension; often the first choice for all."""
        is_plain = self.dice.chance(25)
        return [choices[0] if is_plain else self.dice.pick(choices) for _ in self.shape]


def _arrays(**lists: Sequence[int]) -> dict[str, Attribute]:
    return {name: DenseArrayAttr(numbers) for name, numbers in lists.items()}


def _transpose(goal: _Goal) -> OpParts | None:
    axes = list(range(len(goal.shape)))
    order = goal.numbers("permutation", goal.dice.shuffled(axes))
    if sorted(order) != axes:
        return None
    source = [goal.shape[order.index(axis)] for axis in axes]
    return OpParts([goal.tensor(source)], _arrays(permutation=order))


def _broadcast_in_dim(goal: _Goal) -> OpParts | None:
    dice, axes = goal.dice, range(len(goal.shape))
    kept = dice.some(axes, dice.pick([50, 100, 0]))
    kept = goal.numbers("broadcast_dimensions", dice.shuffled(kept) if dice.chance(30) else kept)
    if not set(kept) <= set(axes):
        return None
    source = [1 if dice.chance(15) else goal.shape[axis] for axis in kept]
    return OpParts([goal.tensor(source)], _arrays(broadcast_dimensions=kept))


def _reshape(goal: _Goal) -> OpParts:
    dice, source = goal.dice, list(goal.shape)
    for _ in range(dice.below(3)):
        at = dice.below(len(source) + 1)
        if at + 1 < len(source) and dice.chance(50):
            source[at : at + 2] = [source[at] * source[at + 1]]
        elif dice.chance(25):
            source = dice.shuffled(source)
        else:
            source.insert(at, 1)
    return OpParts([goal.tensor(source)])


def _slice(goal: _Goal) -> OpParts:
    starts = goal.numbers("start_indices", goal.per_dimension([0, 0, 1, 2]))
    strides = goal.numbers("strides", goal.per_dimension([1, 1, 1, 2]))
    ends = [at + size * step for at, size, step in zip(starts, goal.shape, strides, strict=False)]
    source = [end + spare for end, spare in zip(ends, goal.per_dimension([0, 0, 1]), strict=False)]
    attributes = _arrays(start_indices=starts, limit_indices=ends, strides=strides)
    return OpParts([goal.tensor(source)], attributes)


def _starts(goal: _Goal) -> list[Type]:
    return [goal.tensor([], I32)] * len(goal.shape)


def _dynamic_slice(goal: _Goal) -> OpParts:
    source = [
        size + more for size, more in zip(goal.shape, goal.per_dimension([0, 1, 2]), strict=True)
    ]
    return OpParts([goal.tensor(source), *_starts(goal)], _arrays(slice_sizes=goal.shape))


def _dynamic_update_slice(goal: _Goal) -> OpParts:
    update = [
        max(size - less, 0)
        for size, less in zip(goal.shape, goal.per_dimension([0, 1]), strict=True)
    ]
    return OpParts([goal.tensor(), goal.tensor(update), *_starts(goal)])


def _concatenate(goal: _Goal) -> OpParts | None:
    if not goal.shape:
        return None
    axis, dice = goal.axis(), goal.dice
    size = goal.shape[axis]
    cuts = sorted([dice.below(size + 1) for _ in range(dice.pick([1, 1, 0, 2]))])
    sizes = [end - start for start, end in zip([0, *cuts], [*cuts, size], strict=True)]
    parts = [goal.tensor([*goal.shape[:axis], n, *goal.shape[axis + 1 :]]) for n in sizes]
    return OpParts(parts, {"dimension": IntegerAttr(axis)})


def _spread(size: int, step: int) -> int:
    """The length of so many elements, each this far from the one before."""
    return max((size - 1) * step + 1, 0)


def _pad(goal: _Goal) -> OpParts:
    low, high = goal.per_dimension([0, 0, 1, -1]), goal.per_dimension([0, 0, 1])
    interior = goal.per_dimension([0, 0, 0, 1])
    source = []
    for axis, size in enumerate(goal.shape):
        step = interior[axis] + 1
        source.append(max(size - low[axis] - high[axis] + step - 1, 0) // step)
        high[axis] = size - low[axis] - _spread(source[axis], step)
    padding = _arrays(edge_padding_low=low, edge_padding_high=high, interior_padding=interior)
    return OpParts([goal.tensor(source), goal.tensor([])], padding)


def _reverse(goal: _Goal) -> OpParts:
    axes = goal.numbers("dimensions", goal.dice.some(range(len(goal.shape))))
    return OpParts([goal.tensor()], _arrays(dimensions=axes))


def _iota(goal: _Goal) -> OpParts | None:
    return OpParts([], {"iota_dimension": IntegerAttr(goal.axis())}) if goal.shape else None


def _get_dimension_size(goal: _Goal) -> OpParts | None:
    parts = OpParts([goal.tensor([2, 3])], {"dimension": IntegerAttr(goal.dice.below(2))})
    return parts if goal.tensor() is goal.tensor([], I32) else None


def _reducer(goal: _Goal) -> str:
    """A body whose result does not depend on the order of the elements, but for rounding."""
    dice, scalar, kind = goal.dice, goal.tensor([]), class_of(goal.element)
    names = ["add", "add", "maximum", "minimum", "multiply"]
    names += ["and", "or", "xor"] if kind in "bsu" else []
    operands = "%rhs, %lhs" if dice.chance(20) else "%lhs, %rhs"
    lines = [f"%next = stablehlo.{dice.pick(names)} {operands} : {scalar}"]
    if kind in "su" and dice.chance(15):
        flag = goal.tensor([], I1)
        lines = [
            f"%is_less = stablehlo.compare LT, {operands} : ({scalar}, {scalar}) -> {flag}",
            f"%next = stablehlo.select %is_less, %lhs, %rhs : {flag}, {scalar}",
        ]
    body = "".join([f"    {line}\n" for line in (*lines, f"stablehlo.return %next : {scalar}")])
    return f"{{\n  ^bb0(%lhs: {scalar}, %rhs: {scalar}):\n{body}  }}"


def _reduce(goal: _Goal) -> OpParts:
    dice, rank = goal.dice, len(goal.shape)
    count = dice.pick([1, 1, 2, 0])
    axes = dice.shuffled(range(rank + count))[:count]
    axes = goal.numbers("dimensions", axes if dice.chance(20) else sorted(axes))
    source = list(goal.shape)
    for axis in sorted(axes):
        source.insert(axis, dice.pick([1, 2, 3]))
    return OpParts([goal.tensor(source), goal.tensor([])], _arrays(dimensions=axes), _reducer(goal))


def _arranged(sizes: Sequence[int], axes: Sequence[int]) -> list[int]:
    """The shape that has each of these sizes at its axis."""
    return [size for _, size in sorted(zip(axes, sizes, strict=True))]


def _dot_general(goal: _Goal) -> OpParts:
    dice, shape = goal.dice, goal.shape
    batches, middle = sorted([dice.below(len(shape) + 1) for _ in range(2)])
    depths = [dice.pick([2, 3, 2, 1]) for _ in range(dice.pick([1, 1, 1, 1, 2, 2, 0]))]
    operands, fields = [], {}
    for side, free in (("lhs", shape[batches:middle]), ("rhs", shape[middle:])):
        sizes = [*shape[:batches], *depths, *free]
        first = batches if dice.chance(60) else 0  # most programs have the batches in front
        axes = [*range(first), *dice.shuffled(range(first, len(sizes)))]
        paired = batches + len(depths)
        operands.append(goal.tensor(_arranged(sizes, axes[:paired] + sorted(axes[paired:]))))
        fields[f"{side}_batching_dimensions"] = axes[:batches]
        fields[f"{side}_contracting_dimensions"] = axes[batches:paired]
    return OpParts(operands, {"dot_dimension_numbers": make("stablehlo.dot", **fields)})


class _Windows(NamedTuple):
    """How a window slides over the `source` sizes. Each list has an entry for each dimension."""

    source: list[int]
    sizes: list[int]
    strides: list[int]
    source_dilations: list[int]
    dilations: list[int]
    padding: Attribute


def _windows(goal: _Goal, counts: Sequence[int]) -> _Windows:
    """With `counts` places for the window. Each feature is plain in about half of all ops."""
    dice = goal.dice

    def some(plain: int, others: Sequence[int]) -> list[int]:
        choices = [plain] if dice.chance(50) else [*others, *others, plain]
        return [dice.pick(choices) for _ in counts]

    sizes = [dice.pick([2, 1, 2, 3]) for _ in counts]
    strides, source_dilations, dilations = (some(1, [2]) for _ in range(3))
    source, padding = [], []
    for axis, low in enumerate(some(0, [1, 1, -1])):
        # The shape alone does not tell all: a stride may leave a rest, and paddings may cancel.
        needed = (counts[axis] - 1) * strides[axis] + _spread(sizes[axis], dilations[axis])
        padded = needed + dice.below(strides[axis])
        high = dice.pick([low, 0, -low])
        source.append(max((padded - low - high - 1) // source_dilations[axis] + 1, 1))
        padding += [low, padded - low - _spread(source[axis], source_dilations[axis])]
    pairs = DenseAttr.of(TensorType([len(counts), 2], I64), padding)
    return _Windows(source, sizes, strides, source_dilations, dilations, pairs)


def _reduce_window(goal: _Goal) -> OpParts | None:
    if not 0 < len(goal.shape) <= _MOST_WINDOW_DIMENSIONS or 0 in goal.shape:
        return None
    windows = _windows(goal, goal.shape)
    attributes = _arrays(
        window_dimensions=windows.sizes,
        window_strides=windows.strides,
        base_dilations=windows.source_dilations,
        window_dilations=windows.dilations,
    )
    operands = [goal.tensor(windows.source), goal.tensor([])]
    return OpParts(operands, attributes | {"padding": windows.padding}, _reducer(goal))


# For a convolution's input, kernel and output: the fields of its dimension numbers.
_CONVOLUTION_FIELDS = (
    ("input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"),
    (
        "kernel_input_feature_dimension",
        "kernel_output_feature_dimension",
        "kernel_spatial_dimensions",
    ),
    ("output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"),
)


def _convolution_layouts(goal: _Goal) -> list[list[int]]:
    """The axes of the input, the kernel and the output, in the order of `_CONVOLUTION_FIELDS`."""
    if given := fields_of(goal.given.get("dimension_numbers"), "stablehlo.conv"):
        return [[given[a], given[b], *given[rest]] for a, b, rest in _CONVOLUTION_FIELDS]
    axes = list(range(len(goal.shape)))
    if goal.dice.chance(40):
        return [goal.dice.shuffled(axes) for _ in _CONVOLUTION_FIELDS]
    features_last = [0, axes[-1], *axes[1:-1]]
    return [features_last, axes[-2:] + axes[:-2], features_last]


def _convolution(goal: _Goal) -> OpParts | None:
    if len(goal.shape) < 3 or 0 in goal.shape:
        return None
    dice, layouts = goal.dice, _convolution_layouts(goal)
    if any(sorted(layout) != list(range(len(goal.shape))) for layout in layouts):
        return None
    batch, features, *counts = [goal.shape[axis] for axis in layouts[2]]
    windows, depth = _windows(goal, counts), dice.pick([1, 2, 3])
    groups = dice.pick([count for count in range(1, features + 1) if features % count == 0])
    batch_groups, feature_groups = (groups, 1) if dice.chance(25) else (1, groups)
    source = [batch * batch_groups, depth * feature_groups, *windows.source]
    kernel = [depth, features, *windows.sizes]
    fields: Fields = {}
    for names, (first, second, *rest) in zip(_CONVOLUTION_FIELDS, layouts, strict=True):
        fields.update(zip(names, (first, second, rest), strict=True))
    attributes = _arrays(
        window_strides=windows.strides,
        lhs_dilation=windows.source_dilations,
        rhs_dilation=windows.dilations,
    )
    attributes |= {
        "padding": windows.padding,
        "window_reversal": DenseArrayAttr([int(dice.chance(15)) for _ in counts], I1),
        "dimension_numbers": make("stablehlo.conv", **fields),
        "feature_group_count": IntegerAttr(feature_groups),
        "batch_group_count": IntegerAttr(batch_groups),
    }
    shapes = _arranged(source, layouts[0]), _arranged(kernel, layouts[1])
    return OpParts(list(map(goal.tensor, shapes)), attributes)


def _compare(goal: _Goal) -> OpParts | None:
    element = goal.dice.pick(REAL_ELEMENTS)
    kind = {"f": "FLOAT", "s": "SIGNED"}.get(class_of(element), "UNSIGNED")
    attributes = {"compare_type": enum_attribute("comparison_type", kind)}
    parts = OpParts([goal.tensor(element=element)] * 2, attributes if goal.dice.chance(70) else {})
    return parts if goal.element is I1 else None


def _is_finite(goal: _Goal) -> OpParts | None:
    element = goal.dice.pick([one for one in REAL_ELEMENTS if class_of(one) == "f"])
    return OpParts([goal.tensor(element=element)]) if goal.element is I1 else None


def _select(goal: _Goal) -> OpParts:
    condition = goal.tensor([] if goal.dice.chance(15) else None, I1)
    return OpParts([condition, goal.tensor(), goal.tensor()])


def _clamp(goal: _Goal) -> OpParts:
    bound = goal.tensor([] if goal.dice.chance(30) else None)
    return OpParts([bound, goal.tensor(), bound])


def _convert(goal: _Goal) -> OpParts:
    return OpParts([goal.tensor(element=goal.dice.pick([goal.element, *TENSOR_ELEMENTS]))])


def _bitcast_convert(goal: _Goal) -> OpParts | None:
    fitting = [one for one in TENSOR_ELEMENTS if 0 < width_of(one) == width_of(goal.element)]
    return OpParts([goal.tensor(element=goal.dice.pick(fitting))]) if fitting else None


def _part_of_complex(goal: _Goal) -> OpParts | None:
    parts = OpParts([goal.tensor(element=ComplexType(goal.element))])
    return parts if goal.element.text in ("f32", "f64") else None


def _complex(goal: _Goal) -> OpParts | None:
    if not isinstance(goal.element, ComplexType):
        return None
    return OpParts([goal.tensor(element=goal.element.element)] * 2)


def _get_tuple_element(goal: _Goal) -> OpParts:
    items = [goal.tensor([])] * goal.dice.below(3)
    index = goal.dice.below(len(items) + 1)
    items.insert(index, goal.tensor())
    return OpParts([TupleType(items)], {"index": IntegerAttr(index, I32)})


def _tuple(result: Type, _given: Mapping[str, Attribute], _dice: Chance) -> OpParts | None:
    return OpParts(result.types) if isinstance(result, TupleType) else None


def _for_tensor(build: Callable[[_Goal], OpParts | None], allow_dynamic: bool = False) -> Recipe:
    """The recipe of an op that gives a ranked tensor."""

    def recipe(result: Type, given: Mapping[str, Attribute], dice: Chance) -> OpParts | None:
        if not isinstance(result, TensorType) or result.shape is None:
            return None
        if result.count is None and not allow_dynamic:
            return None
        return build(_Goal(dice, list(result.shape), result.element, given))

    return recipe


_RECIPES: dict[str, Recipe] = {
    "stablehlo.bitcast_convert": _for_tensor(_bitcast_convert),
    "stablehlo.broadcast_in_dim": _for_tensor(_broadcast_in_dim),
    "stablehlo.clamp": _for_tensor(_clamp),
    "stablehlo.compare": _for_tensor(_compare, allow_dynamic=True),
    "stablehlo.complex": _for_tensor(_complex),
    "stablehlo.concatenate": _for_tensor(_concatenate),
    "stablehlo.convert": _for_tensor(_convert, allow_dynamic=True),
    "stablehlo.convolution": _for_tensor(_convolution),
    "stablehlo.dot_general": _for_tensor(_dot_general),
    "stablehlo.dynamic_slice": _for_tensor(_dynamic_slice),
    "stablehlo.dynamic_update_slice": _for_tensor(_dynamic_update_slice),
    "stablehlo.get_dimension_size": _for_tensor(_get_dimension_size),
    "stablehlo.get_tuple_element": _for_tensor(_get_tuple_element),
    "stablehlo.imag": _for_tensor(_part_of_complex),
    "stablehlo.iota": _for_tensor(_iota),
    "stablehlo.is_finite": _for_tensor(_is_finite),
    "stablehlo.pad": _for_tensor(_pad),
    "stablehlo.real": _for_tensor(_part_of_complex),
    "stablehlo.reduce": _for_tensor(_reduce),
    "stablehlo.reduce_window": _for_tensor(_reduce_window),
    "stablehlo.reshape": _for_tensor(_reshape),
    "stablehlo.reverse": _for_tensor(_reverse, allow_dynamic=True),
    "stablehlo.select": _for_tensor(_select, allow_dynamic=True),
    "stablehlo.slice": _for_tensor(_slice),
    "stablehlo.transpose": _for_tensor(_transpose, allow_dynamic=True),
    "stablehlo.tuple": _tuple,
}

# The element types that an op takes, as the letters of `class_of`.
_ELEMENTS = {
    f"stablehlo.{name}": classes
    for classes, names in {
        "bsufc": "add multiply maximum minimum",
        "sufc": "subtract divide remainder power negate iota",
        "bsu": "and or xor not",
        "su": "shift_left shift_right_arithmetic shift_right_logical popcnt count_leading_zeros",
        "sfc": "sign",
        "sf": "abs",
        "f": "ceil floor round_nearest_afz round_nearest_even",
        "fc": "atan2 cbrt cosine exponential exponential_minus_one log log_plus_one logistic "
        "rsqrt sine sqrt tan tanh",
    }.items()
    for name in names.split()
}


def _accepts(info: OpInfo, types: Sequence[Type]) -> bool:
    if info.name in _ELEMENTS:
        is_one_tensor_type = isinstance(types[0], TensorType) and len(set(types)) == 1
        return is_one_tensor_type and class_of(element_type(types[0])) in _ELEMENTS[info.name]
    return info.name in _RECIPES or shapes_agree(info, types)


EXAMPLES = Examples(
    on_tensors=True,
    constant=_CONSTANT,
    recipes=_RECIPES,
    accepts=_accepts,
    is_reliable=lambda name: name in _RECIPES or name in _ELEMENTS or name == _CONSTANT.name,
)
