"""`dense<...>` constants of integers, floats or complex numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, SupportsFloat

from interp.ir.attributes import Attribute, FloatAttr, IntegerAttr, spell_scalar
from interp.ir.types import ComplexType, FloatType, IndexType, IntegerType, ShapedType, fits

ScalarType = IntegerType | IndexType | FloatType

DEFERRED_ABOVE = 256
"""Constants with more elements than this are not decoded until their value is needed."""

_HEX_ABOVE = 100


class DenseAttr(Attribute):
    """`dense<[1, 2]> : tensor<2xi32>`.

    `data` holds the scalars in row-major order, little-endian, in whole bytes each; a complex
    element is two scalars. If all elements are equal (a splat) it holds just one.
    """

    __slots__ = ("_data", "type")
    _fields = ("type", "_data")
    type: ShapedType
    _data: bytes

    def __new__(cls, type: ShapedType, data: bytes) -> DenseAttr:
        data = _compact(type, data)
        if (type.count or 0) > DEFERRED_ABOVE:
            made = DeferredDense.make(type, data[: element_size(type)], None, None)
            made._data = data
            return made
        return DenseAttr._intern(type, data)

    def _fill(self, *values: Any) -> None:
        self.type, self._data = values

    @staticmethod
    def of(type: ShapedType, scalars: Iterable[int]) -> DenseAttr:
        """From integers, or the bit patterns of floats: those of one element, or of all."""
        try:
            whole = [operator.index(scalar) for scalar in scalars]
        except TypeError as problem:
            hint = "DenseAttr.of takes integers and bit patterns; of_numbers takes any number"
            raise TypeError(f"{problem}: {hint}") from None
        return DenseAttr(type, pack(scalar_type(type), whole))

    @staticmethod
    def of_numbers(type: ShapedType, numbers: Iterable[SupportsFloat | complex]) -> DenseAttr:
        """From the values of one element, or of all. Python's numbers and NumPy's will do.

        A float type rounds them. Raises ValueError for one that the type cannot hold.
        """
        scalar, listed = scalar_type(type), list(numbers)
        if len(listed) not in (1, type.count):
            raise ValueError(f"{len(listed)} numbers do not fill {type}")
        scalars = []
        for number in listed:
            if not (hasattr(number, "real") and hasattr(number, "imag")):
                raise TypeError(f"{number!r} is not a number")
            scalars.append(_scalar_of(number.real, scalar))
            if scalar is not type.element:
                scalars.append(_scalar_of(number.imag, scalar))
            elif number.imag != 0:
                raise ValueError(f"{number} is not a value of {scalar}")
        return DenseAttr.of(type, scalars)

    @property
    def data(self) -> bytes:
        return self._data

    @property
    def is_splat(self) -> bool:
        return len(self.data) == element_size(self.type)

    @property
    def is_known_splat(self) -> bool:
        """Whether it is a splat, as far as can be told without decoding any text."""
        return self.is_splat

    def scalars(self) -> list[int]:
        """What `data` holds: integers, or the bit patterns of floats."""
        scalar, data = scalar_type(self.type), self.data
        size = scalar_size(scalar)
        bits = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
        return bits if isinstance(scalar, FloatType) else list(map(scalar.wrap, bits))

    def all_scalars(self) -> list[int]:
        """As `scalars`, but those of a splat are repeated for each element."""
        return self.scalars() * ((self.type.count or 0) if self.is_splat else 1)

    def splat(self) -> IntegerAttr | FloatAttr | None:
        """The one value of a splat of integers or floats."""
        scalar = scalar_type(self.type)
        if scalar is not self.type.element or not self.is_splat:
            return None
        (value,) = self.scalars()
        if isinstance(scalar, FloatType):
            return FloatAttr(value, scalar)
        return IntegerAttr(value, scalar)

    def __reduce__(self) -> tuple[object, ...]:
        return DenseAttr, (self.type, self.data)

    def _spell(self) -> str:
        return f"dense<{self.literal()}> : {self.type.text}"

    def literal(self) -> str:
        """What stands between the angle brackets."""
        scalar, count = scalar_type(self.type), self.type.count or 0
        if not self.data:
            return ""
        # How hex packs i1 differs between versions of MLIR, and a list does not.
        if count > _HEX_ABOVE and not self.is_splat and scalar.width % 8 == 0:
            return f'"0x{self.data.hex().upper()}"'
        items = [spell_scalar(value, scalar) for value in self.scalars()]
        if scalar is not self.type.element:
            items = [f"({items[at]},{items[at + 1]})" for at in range(0, len(items), 2)]
        return items[0] if self.is_splat else nest(items, self.type.shape or ())


class DeferredDense(DenseAttr):
    """A large constant. Its type and first element tell most constants apart without decoding."""

    __slots__ = ("_decode", "_first", "_literal")
    deferred = True
    _first: bytes
    _literal: str | None
    _decode: Callable[[], bytes] | None

    @staticmethod
    def make(
        type: ShapedType, first: bytes, literal: str | None, decode: Callable[[], bytes] | None
    ) -> DeferredDense:
        made = object.__new__(DeferredDense)
        made.type, made._first, made._literal, made._decode = type, first, literal, decode
        return made

    @property
    def is_decoded(self) -> bool:
        return self._decode is None

    @property
    def data(self) -> bytes:
        if self._decode is not None:
            self._data = _compact(self.type, self._decode())
            self._decode = None
        return self._data

    @property
    def is_known_splat(self) -> bool:
        return (self._decode is None or self._literal is None) and self.is_splat

    def literal(self) -> str:
        return self._literal or super().literal()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DeferredDense):
            return False
        if self.type is not other.type or self._first != other._first:
            return False
        same_text = self._literal is not None and self._literal == other._literal
        return same_text or self.data == other.data

    def __hash__(self) -> int:
        return hash((self.type, self._first))


def scalar_type(type_: ShapedType) -> ScalarType:
    element = type_.element
    scalar = element.element if isinstance(element, ComplexType) else element
    if not isinstance(scalar, ScalarType):
        raise ValueError(f"{type_} does not hold numbers")
    return scalar


def scalar_size(scalar: ScalarType) -> int:
    return max(1, (scalar.width + 7) // 8)


def element_size(type_: ShapedType) -> int:
    if type(type_.element) is FloatType:  # the commonest, in a third of the time
        return (type_.element.width + 7) // 8
    return scalar_size(scalar_type(type_)) * (1 + isinstance(type_.element, ComplexType))


def _scalar_of(number: float, scalar: ScalarType) -> int:
    """The integer, or the float's bits, that stands for a real number."""
    if isinstance(scalar, FloatType):
        bits = scalar.format.encode(float(number))
        if math.isnan(scalar.format.decode(bits)) == math.isnan(number):
            return bits
    elif abs(number) < math.inf and int(number) == number and fits(int(number), scalar):
        return int(number)
    raise ValueError(f"{number} is not a value of {scalar}")


def pack(scalar: ScalarType, values: Iterable[int]) -> bytes:
    size, mask = scalar_size(scalar), (1 << scalar.width) - 1
    if scalar.width == 1:
        return bytes([value & 1 for value in values])
    return b"".join([(value & mask).to_bytes(size, "little") for value in values])


def nest(items: list[str], shape: tuple[int, ...]) -> str:
    """Spell row-major items as nested lists."""
    for size in reversed(shape):
        items = [f"[{', '.join(items[at : at + size])}]" for at in range(0, len(items), size)]
    return items[0]


def _compact(type_: ShapedType, data: bytes) -> bytes:
    size, count = element_size(type_), type_.count
    if count is None or len(data) not in (size, size * count):
        raise ValueError(f"{len(data)} bytes do not fill {type_}")
    if count == 0 or len(data) == size:
        return data  # to MLIR, a splat of no elements is not `dense<>`
    return data[:size] if data.startswith(memoryview(data)[size:]) else data
