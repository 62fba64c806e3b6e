"""What MLIR demands of some ops beyond their tables: element types, widths and shapes.

A recipe takes a result type, and gives operand types and attributes that lead to it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from interp.dialects.stablehlo.attributes import enum_attribute, make
from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.types import (
    I1,
    I32,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    TensorType,
    TupleType,
    Type,
    element_type,
)
from interp.syntax.literals import parse_attribute
from interp.tables.table import OpInfo
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.generate.literals import TENSOR_ELEMENTS


class Made(NamedTuple):
    operands: Sequence[Type]
    attributes: Mapping[str, Attribute] = {}
    regions: str = ""


class Task(NamedTuple):
    """`given` holds the attributes that the rule spells."""

    dice: Dice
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

    def rolls(self, choices: Sequence[int]) -> list[int]:
        """One for each dimension; often the first choice for all."""
        is_plain = self.dice.chance(25)
        return [choices[0] if is_plain else self.dice.pick(choices) for _ in self.shape]


def _arrays(**lists: Sequence[int]) -> dict[str, Attribute]:
    return {name: DenseArrayAttr(numbers) for name, numbers in lists.items()}


def _transpose(task: Task) -> Made | None:
    axes = list(range(len(task.shape)))
    order = task.numbers("permutation", task.dice.shuffled(axes))
    if sorted(order) != axes:
        return None
    source = [task.shape[order.index(axis)] for axis in axes]
    return Made([task.tensor(source)], _arrays(permutation=order))


def _broadcast_in_dim(task: Task) -> Made | None:
    dice, axes = task.dice, range(len(task.shape))
    kept = dice.some(axes, dice.pick([50, 100, 0]))
    kept = task.numbers("broadcast_dimensions", dice.shuffled(kept) if dice.chance(30) else kept)
    if not set(kept) <= set(axes):
        return None
    source = [1 if dice.chance(15) else task.shape[axis] for axis in kept]
    return Made([task.tensor(source)], _arrays(broadcast_dimensions=kept))


def _reshape(task: Task) -> Made:
    dice, source = task.dice, list(task.shape)
    for _ in range(dice.below(3)):
        at = dice.below(len(source) + 1)
        if at + 1 < len(source) and dice.chance(50):
            source[at : at + 2] = [source[at] * source[at + 1]]
        elif dice.chance(25):
            source = dice.shuffled(source)
        else:
            source.insert(at, 1)
    return Made([task.tensor(source)])


def _slice(task: Task) -> Made:
    starts = task.numbers("start_indices", task.rolls([0, 0, 1, 2]))
    strides = task.numbers("strides", task.rolls([1, 1, 1, 2]))
    ends = [at + size * step for at, size, step in zip(starts, task.shape, strides, strict=False)]
    source = [end + spare for end, spare in zip(ends, task.rolls([0, 0, 1]), strict=False)]
    attributes = _arrays(start_indices=starts, limit_indices=ends, strides=strides)
    return Made([task.tensor(source)], attributes)


def _starts(task: Task) -> list[Type]:
    return [task.tensor([], I32)] * len(task.shape)


def _dynamic_slice(task: Task) -> Made:
    source = [size + more for size, more in zip(task.shape, task.rolls([0, 1, 2]), strict=True)]
    return Made([task.tensor(source), *_starts(task)], _arrays(slice_sizes=task.shape))


def _dynamic_update_slice(task: Task) -> Made:
    update = [
        max(size - less, 0) for size, less in zip(task.shape, task.rolls([0, 1]), strict=True)
    ]
    return Made([task.tensor(), task.tensor(update), *_starts(task)])


def _concatenate(task: Task) -> Made | None:
    if not task.shape:
        return None
    axis, dice = task.axis(), task.dice
    size = task.shape[axis]
    cuts = sorted([dice.below(size + 1) for _ in range(dice.pick([1, 1, 0, 2]))])
    sizes = [end - start for start, end in zip([0, *cuts], [*cuts, size], strict=True)]
    parts = [task.tensor([*task.shape[:axis], n, *task.shape[axis + 1 :]]) for n in sizes]
    return Made(parts, {"dimension": IntegerAttr(axis)})


def _pad(task: Task) -> Made:
    low, high = task.rolls([0, 0, 1, -1]), task.rolls([0, 0, 1])
    source = [max(size - a - b, 0) for size, a, b in zip(task.shape, low, high, strict=True)]
    padding = _arrays(edge_padding_low=low, edge_padding_high=high, interior_padding=[0] * len(low))
    return Made([task.tensor(source), task.tensor([])], padding)


def _reverse(task: Task) -> Made:
    axes = task.numbers("dimensions", task.dice.some(range(len(task.shape))))
    return Made([task.tensor()], _arrays(dimensions=axes))


def _iota(task: Task) -> Made | None:
    return Made([], {"iota_dimension": IntegerAttr(task.axis())}) if task.shape else None


def _get_dimension_size(task: Task) -> Made | None:
    made = Made([task.tensor([2, 3])], {"dimension": IntegerAttr(task.dice.below(2))})
    return made if task.tensor() is task.tensor([], I32) else None


def _reduce(task: Task) -> Made:
    dice, rank = task.dice, len(task.shape)
    count = dice.pick([1, 1, 2, 0])
    axes = task.numbers("dimensions", sorted(dice.shuffled(range(rank + count))[:count]))
    source = list(task.shape)
    for axis in sorted(axes):
        source.insert(axis, dice.pick([1, 2, 3]))
    scalar = task.tensor([])
    body = dice.pick(["add", "add", "maximum", "minimum", "multiply"])
    region = (
        f"{{\n  ^bb0(%lhs: {scalar}, %rhs: {scalar}):\n"
        f"    %next = stablehlo.{body} %lhs, %rhs : {scalar}\n"
        f"    stablehlo.return %next : {scalar}\n  }}"
    )
    return Made([task.tensor(source), scalar], _arrays(dimensions=axes), region)


def _dot_general(task: Task) -> Made:
    dice, shape = task.dice, task.shape
    batches, middle = sorted([dice.below(len(shape) + 1) for _ in range(2)])
    depth = dice.pick([2, 3])
    operands, fields = [], {}
    for side, free in (("lhs", shape[batches:middle]), ("rhs", shape[middle:])):
        at = dice.below(len(free) + 1)
        operands.append(task.tensor([*shape[:batches], *free[:at], depth, *free[at:]]))
        fields[f"{side}_batching_dimensions"] = list(range(batches))
        fields[f"{side}_contracting_dimensions"] = [batches + at]
    return Made(operands, {"dot_dimension_numbers": make("stablehlo.dot", **fields)})


def _convolution(task: Task) -> Made | None:
    """Batch first and features last, with no stride or padding."""
    if len(task.shape) < 3 or 0 in task.shape:
        return None
    batch, *sizes, features = task.shape
    window, depth = [task.dice.pick([1, 2]) for _ in sizes], task.dice.pick([1, 3])
    source = [size + width - 1 for size, width in zip(sizes, window, strict=True)]
    axes = ", ".join(map(str, range(len(sizes))))
    layouts = parse_attribute(f"#stablehlo.conv<[b, {axes}, f]x[{axes}, i, o]->[b, {axes}, f]>")
    groups = dict.fromkeys(("feature_group_count", "batch_group_count"), IntegerAttr(1))
    operands = [task.tensor([batch, *source, depth]), task.tensor([*window, depth, features])]
    return Made(operands, {"dimension_numbers": layouts, **groups})


def _compare(task: Task) -> Made | None:
    element = task.dice.pick(TENSOR_ELEMENTS[:-1])
    kind = {"f": "FLOAT", "s": "SIGNED"}.get(_class_of(element), "UNSIGNED")
    attributes = {"compare_type": enum_attribute("comparison_type", kind)}
    made = Made([task.tensor(element=element)] * 2, attributes if task.dice.chance(70) else {})
    return made if task.element is I1 else None


def _select(task: Task) -> Made:
    condition = task.tensor([] if task.dice.chance(15) else None, I1)
    return Made([condition, task.tensor(), task.tensor()])


def _clamp(task: Task) -> Made:
    bound = task.tensor([] if task.dice.chance(30) else None)
    return Made([bound, task.tensor(), bound])


def _convert(task: Task) -> Made:
    return Made([task.tensor(element=task.dice.pick([task.element, *TENSOR_ELEMENTS]))])


def _bitcast_convert(task: Task) -> Made | None:
    fitting = [one for one in TENSOR_ELEMENTS if 0 < _width(one) == _width(task.element)]
    return Made([task.tensor(element=task.dice.pick(fitting))]) if fitting else None


def _part_of_complex(task: Task) -> Made | None:
    made = Made([task.tensor(element=ComplexType(task.element))])
    return made if task.element.text in ("f32", "f64") else None


def _complex(task: Task) -> Made | None:
    element = task.element
    is_complex = isinstance(element, ComplexType)
    return (
        Made([task.tensor(element=getattr(element, "element", None))] * 2) if is_complex else None
    )


def _get_tuple_element(task: Task) -> Made:
    items = [task.tensor([])] * task.dice.below(3)
    index = task.dice.below(len(items) + 1)
    items.insert(index, task.tensor())
    return Made([TupleType(items)], {"index": IntegerAttr(index, I32)})


_RECIPES: dict[str, Callable[[Task], Made | None]] = {
    f"stablehlo.{recipe.__name__[1:]}": recipe
    for recipe in (
        _transpose, _broadcast_in_dim, _reshape, _slice, _dynamic_slice, _dynamic_update_slice,
        _concatenate, _pad, _reverse, _iota, _get_dimension_size, _reduce, _dot_general, _compare,
        _select, _clamp, _convert, _bitcast_convert, _complex, _get_tuple_element, _convolution,
    )
} | {"stablehlo.real": _part_of_complex, "stablehlo.imag": _part_of_complex}  # fmt: skip
_ANY_SIZES = (_transpose, _compare, _select, _convert, _reverse)
_TUPLE = "stablehlo.tuple"


def has_recipe(name: str) -> bool:
    return name in _RECIPES or name == _TUPLE


def follow_recipe(
    name: str, result: Type, given: Mapping[str, Attribute], dice: Dice
) -> Made | None:
    if name == _TUPLE:
        return Made(result.types) if isinstance(result, TupleType) else None
    recipe = _RECIPES[name]
    if not isinstance(result, TensorType) or result.shape is None:
        return None
    if result.count is None and recipe not in _ANY_SIZES:
        return None
    return recipe(Task(dice, list(result.shape), result.element, given))


# The element types that an op takes: boolean, signed, unsigned, float, complex, index (x).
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

# Casts whose tables leave their types open: the classes of both, and how their widths compare.
_CASTS: dict[str, tuple[str, Callable[[int, int], bool]]] = {
    **dict.fromkeys(("arith.extsi", "arith.extui"), ("bs", operator.lt)),
    "arith.extf": ("f", operator.lt),
    "arith.trunci": ("bs", operator.gt),
    "arith.truncf": ("f", operator.gt),
    "arith.bitcast": ("bsf", operator.eq),
    **dict.fromkeys(
        ("arith.index_cast", "arith.index_castui", "index.casts", "index.castu"),
        ("bsx", lambda source, result: (source == 0) != (result == 0)),
    ),
}
_INTEGER_SIDE = {"arith.sitofp": 0, "arith.uitofp": 0, "arith.fptosi": 1, "arith.fptoui": 1}


def _width(element: Type) -> int:
    return element.width if isinstance(element, IntegerType | FloatType) else 0


def _class_of(element: Type) -> str:
    if isinstance(element, IntegerType):
        return "b" if element is I1 else element.signedness or "s"
    return {FloatType: "f", ComplexType: "c", IndexType: "x"}.get(type(element), "?")


def allows(info: OpInfo, operands: Sequence[Type], results: Sequence[Type]) -> bool:
    """Whether an op that its table allows is valid, as far as is known here."""
    types = [*operands, *results]
    elements = list(map(element_type, types))
    if info.name in _CASTS:
        classes, compare = _CASTS[info.name]
        if not (set(map(_class_of, elements)) <= set(classes) and compare(*map(_width, elements))):
            return False
    if info.name in _INTEGER_SIDE and _class_of(elements[_INTEGER_SIDE[info.name]]) not in "bs":
        return False
    if info.name in _ELEMENTS:
        is_tensor = isinstance(types[0], TensorType) and len(set(types)) == 1
        return is_tensor and _class_of(elements[0]) in _ELEMENTS[info.name]
    if info.name == "arith.constant":
        return getattr(elements[0], "signedness", "") == ""
    if info.name == "arith.select" and types[0] is I1:
        return True
    if "Elementwise" in info.traits and not has_recipe(info.name):
        forms = {(type(t), t.shape) if hasattr(t, "shape") else None for t in types}
        return len(forms) == 1
    return True


def is_understood(info: OpInfo | None) -> bool:
    """Whether what is generated for such an op is sure to be valid in MLIR."""
    if info is None:
        return False
    is_plain = info.name.partition(".")[0] in ("arith", "math", "index")
    is_plain = is_plain and not info.name.startswith("arith.scaling_")
    return is_plain or has_recipe(info.name) or info.name in (*_ELEMENTS, "stablehlo.constant")
