"""The arguments and results of a run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from interp.ir.dense import DenseAttr, ScalarType, pack, scalar_size, scalar_type
from interp.ir.types import ComplexType, FloatType, ShapedType, TensorType, Type, element_type
from interp.support.diagnostics import shorten
from interp.symbolic.ops import shape_of

_MOST_SHOWN = 64  # elements
_WIDEST = 64


class CannotRunError(Exception):
    """A program cannot be run, or running it would show nothing. The text says why."""


def as_tensor(type_: Type) -> TensorType:
    """The tensor with the same elements. Raises `CannotRunError` if no array can have this type."""
    element = element_type(type_)
    scalar = element.element if isinstance(element, ComplexType) else element
    is_static = not isinstance(type_, ShapedType) or type_.count is not None
    if not (is_static and isinstance(scalar, ScalarType) and 0 < scalar.width <= _WIDEST):
        raise CannotRunError(f"no value of the type {type_} can be passed in or out")
    return TensorType(shape_of(type_), element)


def scalar_of(type_: Type) -> ScalarType:
    return scalar_type(as_tensor(type_))


def count_scalars(type_: Type) -> int:
    """A complex element is two."""
    tensor = as_tensor(type_)
    return (tensor.count or 0) * (2 if isinstance(tensor.element, ComplexType) else 1)


class Array(NamedTuple):
    """A scalar, vector, tensor or memref. `data` is as in `DenseAttr`, but has every element."""

    type: Type
    data: bytes

    @staticmethod
    def of(type_: Type, scalars: Iterable[int]) -> Array:
        return Array(type_, pack(scalar_of(type_), scalars))

    def scalars(self) -> list[int]:
        """The bits of each."""
        scalar, data = scalar_of(self.type), self.data
        size, mask = scalar_size(scalar), (1 << scalar.width) - 1
        starts = range(0, len(data), size)
        return [int.from_bytes(data[at : at + size], "little") & mask for at in starts]

    def dense(self) -> DenseAttr:
        return DenseAttr(as_tensor(self.type), self.data)

    def __str__(self) -> str:
        if count_scalars(self.type) > _MOST_SHOWN:
            return f"a {self.type}"
        if not isinstance(self.type, ShapedType):
            return f"{spell_scalar(self.scalars()[0], scalar_of(self.type))} : {self.type}"
        return f"{shorten(_listed(self), 400)} : {self.type}"


def _listed(array: Array) -> str:
    scalar = scalar_of(array.type)
    return f"[{', '.join([spell_scalar(bits, scalar) for bits in array.scalars()])}]"


def spell_scalar(bits: int, scalar: ScalarType) -> str:
    if not isinstance(scalar, FloatType):
        return str(scalar.wrap(bits))
    number = scalar.format.decode(bits)
    shortest = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return repr(next((it for it in shortest if scalar.format.encode(it) == bits), number))
