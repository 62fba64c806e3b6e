"""What the fuzzer should know of StableHLO ops beyond their table: element types and shapes.

A recipe takes a result type, and gives operand types and attributes that lead to it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from interp.dialects.stablehlo.attributes import enum_attribute, make
from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.opinfo import OpInfo
from interp.ir.types import (
    I1,
    I32,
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
from interp.tables.literals import parse_attribute

_CONSTANT = ConstantOp("stablehlo.constant", "value")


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


def _pad(goal: _Goal) -> OpParts:
    low, high = goal.per_dimension([0, 0, 1, -1]), goal.per_dimension([0, 0, 1])
    source = [max(size - a - b, 0) for size, a, b in zip(goal.shape, low, high, strict=True)]
    padding = _arrays(edge_padding_low=low, edge_padding_high=high, interior_padding=[0] * len(low))
    return OpParts([goal.tensor(source), goal.tensor([])], padding)


def _reverse(goal: _Goal) -> OpParts:
    axes = goal.numbers("dimensions", goal.dice.some(range(len(goal.shape))))
    return OpParts([goal.tensor()], _arrays(dimensions=axes))


def _iota(goal: _Goal) -> OpParts | None:
    return OpParts([], {"iota_dimension": IntegerAttr(goal.axis())}) if goal.shape else None


def _get_dimension_size(goal: _Goal) -> OpParts | None:
    parts = OpParts([goal.tensor([2, 3])], {"dimension": IntegerAttr(goal.dice.below(2))})
    return parts if goal.tensor() is goal.tensor([], I32) else None


def _reduce(goal: _Goal) -> OpParts:
    dice, rank = goal.dice, len(goal.shape)
    count = dice.pick([1, 1, 2, 0])
    axes = goal.numbers("dimensions", sorted(dice.shuffled(range(rank + count))[:count]))
    source = list(goal.shape)
    for axis in sorted(axes):
        source.insert(axis, dice.pick([1, 2, 3]))
    scalar = goal.tensor([])
    body = dice.pick(["add", "add", "maximum", "minimum", "multiply"])
    region = (
        f"{{\n  ^bb0(%lhs: {scalar}, %rhs: {scalar}):\n"
        f"    %next = stablehlo.{body} %lhs, %rhs : {scalar}\n"
        f"    stablehlo.return %next : {scalar}\n  }}"
    )
    return OpParts([goal.tensor(source), scalar], _arrays(dimensions=axes), region)


def _dot_general(goal: _Goal) -> OpParts:
    dice, shape = goal.dice, goal.shape
    batches, middle = sorted([dice.below(len(shape) + 1) for _ in range(2)])
    depth = dice.pick([2, 3])
    operands, fields = [], {}
    for side, free in (("lhs", shape[batches:middle]), ("rhs", shape[middle:])):
        at = dice.below(len(free) + 1)
        operands.append(goal.tensor([*shape[:batches], *free[:at], depth, *free[at:]]))
        fields[f"{side}_batching_dimensions"] = list(range(batches))
        fields[f"{side}_contracting_dimensions"] = [batches + at]
    return OpParts(operands, {"dot_dimension_numbers": make("stablehlo.dot", **fields)})


def _convolution(goal: _Goal) -> OpParts | None:
    """Batch first and features last, with no stride or padding."""
    if len(goal.shape) < 3 or 0 in goal.shape:
        return None
    batch, *sizes, features = goal.shape
    window, depth = [goal.dice.pick([1, 2]) for _ in sizes], goal.dice.pick([1, 3])
    source = [size + width - 1 for size, width in zip(sizes, window, strict=True)]
    axes = ", ".join(map(str, range(len(sizes))))
    layouts = parse_attribute(f"#stablehlo.conv<[b, {axes}, f]x[{axes}, i, o]->[b, {axes}, f]>")
    groups = dict.fromkeys(("feature_group_count", "batch_group_count"), IntegerAttr(1))
    operands = [goal.tensor([batch, *source, depth]), goal.tensor([*window, depth, features])]
    return OpParts(operands, {"dimension_numbers": layouts, **groups})


def _compare(goal: _Goal) -> OpParts | None:
    element = goal.dice.pick(REAL_ELEMENTS)
    kind = {"f": "FLOAT", "s": "SIGNED"}.get(class_of(element), "UNSIGNED")
    attributes = {"compare_type": enum_attribute("comparison_type", kind)}
    parts = OpParts([goal.tensor(element=element)] * 2, attributes if goal.dice.chance(70) else {})
    return parts if goal.element is I1 else None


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
    "stablehlo.pad": _for_tensor(_pad),
    "stablehlo.real": _for_tensor(_part_of_complex),
    "stablehlo.reduce": _for_tensor(_reduce),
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
