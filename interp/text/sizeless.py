"""A fast path for printing ops that differ only in the sizes of their tensors.

If the custom text of one such op reads back, so does the same text with the sizes of another. So
the form writes only the first, and the sizes are cut out of that.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from interp.ir.attributes import Attribute, DictAttr
from interp.ir.core import Op
from interp.ir.dense import DenseAttr
from interp.ir.types import DYNAMIC, TensorType, Type

_SIZES = r"(?<=tensor<)((?:[0-9]++x)++)"
_MOST_TYPES = 16

_Shape = tuple[int, ...]


class Sizeless(NamedTuple):
    """An op, as its static shapes and all else about it."""

    key: tuple[object, ...]  # equal for ops that differ only in sizes, with the same shapes equal
    shapes: list[_Shape]  # the distinct ones
    sized: list[Type | Attribute]  # the parts that have them


class Gaps(NamedTuple):
    """A text with gaps, and the number of the shape that goes in each."""

    texts: list[str]
    numbers: list[int]

    def filled(self, shapes: Sequence[_Shape]) -> str:
        sizes = [*map(_spell, shapes)]
        pieces = self.texts.copy()
        pieces[1::2] = [sizes[number] for number in self.numbers]
        return "".join(pieces)


def sizeless(op: Op) -> Sizeless | None:
    """None for an op that is very wide, or holds a large constant."""
    signature = op.signature
    properties, discardable = signature.properties, signature.discardable
    types = [operand.type for operand in op.operands]
    types += signature.result_types
    if len(types) > _MOST_TYPES or discardable.deferred or not isinstance(properties, DictAttr):
        return None
    key: list[object] = [signature.outline, len(op.operands), properties.layout, discardable]
    sized: list[Type | Attribute] = []
    for value in properties.values:
        # Another op's form may spell a splat by its elements, as it does a padding.
        if isinstance(value, DenseAttr) and _is_splat_result(value, op):
            key.append(value.literal())
            sized.append(value)
        elif value.deferred:
            return None
        else:
            key.append(value)
    shapes: list[_Shape] = []
    for type_ in types:
        if isinstance(type_, TensorType) and type_.shape and DYNAMIC not in type_.shape:
            if type_.shape not in shapes:
                shapes.append(type_.shape)
            key += shapes.index(type_.shape), len(type_.shape), type_.element, type_.encoding
            sized.append(type_)
        else:
            key.append(type_)
    return Sizeless(tuple(key), shapes, sized)


def _is_splat_result(value: DenseAttr, op: Op) -> bool:
    is_result = op.has_trait("ConstantLike") and op.signature.result_types == (value.type,)
    return is_result and value.is_known_splat


def gaps_in(text: str, op: Sizeless) -> Gaps | None:
    """None unless the op's text spells each of its shapes, and no sizes that stay."""
    if any(isinstance(part, Type | Attribute) and re.search(_SIZES, part.text) for part in op.key):
        return None
    texts = re.split(_SIZES, text)
    sizes = [*map(_spell, op.shapes)]
    if {*texts[1::2]} != {*sizes}:
        return None
    return Gaps(texts, [*map(sizes.index, texts[1::2])])


def _spell(shape: _Shape) -> str:
    return "%dx" * len(shape) % shape
