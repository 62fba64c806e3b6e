"""The natives of `build.pdll`: regions, functions and structured attributes."""

from collections.abc import Sequence

from interp.ir.attributes import Attribute, DenseArrayAttr, DictAttr, IntegerAttr, StringAttr
from interp.ir.core import Op, Value
from interp.ir.types import Type
from interp.natives.declare import constraint, rewrite
from interp.natives.std.lists import integers
from interp.rewrite.functions import reference_to
from interp.rewrite.rewriter import RewriteError, Rewriter
from interp.support.diagnostics import counted

_LONGEST_RANGE = 1 << 16


@rewrite(name="AddBody")
def add_body(rewriter: Rewriter, op: Op, types: Sequence[Type]) -> Sequence[Value]:
    return rewriter.regions.add_body(op, types)


@rewrite(name="Yield")
def yield_values(rewriter: Rewriter, op: Op, values: Sequence[Value]) -> None:
    rewriter.regions.yield_values(op, values)


@rewrite(name="EndBody")
def end_body(rewriter: Rewriter, op: Op) -> None:
    rewriter.regions.end_body(op)


@rewrite(name="ValueAt")
def value_at(_: Rewriter, values: Sequence[Value], index: IntegerAttr) -> Value:
    if not 0 <= index.value < len(values):
        has = counted(len(values), "value")
        raise RewriteError(f"the range has {has}, so none has the number {index.value}")
    return values[index.value]


@rewrite(name="TypesOf")
def types_of(_: Rewriter, values: Sequence[Value]) -> Sequence[Type]:
    return [value.type for value in values]


@rewrite(name="CloneWith")
def clone_with(rewriter: Rewriter, op: Op, operands: Sequence[Value], types: Sequence[Type]) -> Op:
    return rewriter.regions.clone(op, operands, types)


@rewrite(name="TakeBody")
def take_body(rewriter: Rewriter, source: Op, target: Op) -> None:
    rewriter.regions.take_body(source, target)


@rewrite(name="InlineRegion")
def inline_region(
    rewriter: Rewriter, op: Op, index: IntegerAttr, arguments: Sequence[Value]
) -> Sequence[Value]:
    return rewriter.regions.inline_body(op, index.value, arguments)


@rewrite(name="AddFunction")
def add_function(
    rewriter: Rewriter, name: StringAttr, inputs: Sequence[Type], results: Sequence[Type]
) -> tuple[Op, Attribute]:
    function = rewriter.functions.add(name.value, inputs, results)
    return function, reference_to(function)


@rewrite(name="Outline")
def outline(rewriter: Rewriter, root: Op, name: StringAttr, inputs: Sequence[Value]) -> Attribute:
    return rewriter.functions.outline(root, name.value, inputs)


@rewrite(name="DictWith")
def dict_with(_: Rewriter, entries: DictAttr, key: StringAttr, value: Attribute) -> Attribute:
    if not key.value:
        raise RewriteError("the key of a dictionary's entry cannot be empty")
    return DictAttr({**dict(entries.items()), key.value: value})


@constraint(name="Range", reads="arguments")
def number_range(start: IntegerAttr, stop: IntegerAttr) -> Attribute | None:
    is_short = stop.value - start.value <= _LONGEST_RANGE
    return DenseArrayAttr(range(start.value, stop.value)) if is_short else None


@constraint(name="Concat", reads="arguments")
def concat(first: Attribute, second: Attribute) -> Attribute | None:
    head, tail = integers(first), integers(second)
    return None if head is None or tail is None else DenseArrayAttr([*head, *tail])


@constraint(name="Without", reads="arguments")
def without(items: Attribute, unwanted: Attribute) -> Attribute | None:
    found, dropped = integers(items), integers(unwanted)
    if found is None or dropped is None:
        return None
    excluded = set(dropped)
    return DenseArrayAttr([item for item in found if item not in excluded])
