"""Builtin types, and dialect types as text. Equal types are one object."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Self

from interp.ir.floats import FORMATS, FloatFormat
from interp.ir.interning import Spelled

if TYPE_CHECKING:
    from interp.ir.attributes import Attribute

DYNAMIC = -1
"""The size of a dimension written `?`."""

RESPELL: ContextVar[Callable[[str], str] | None] = ContextVar("respell", default=None)
"""While a user's code runs: gives the canonical text of a dialect's type or attribute."""


class Type(Spelled):
    """An MLIR type. `str()` gives its text."""

    __slots__ = ()


class IntegerType(Type):
    """`i32`, `si32` or `ui32`: `signedness` is "", "s" or "u"."""

    __slots__ = _fields = ("width", "signedness")
    width: int
    signedness: str

    def __new__(cls, width: int, signedness: str = "") -> Self:
        return cls._intern(width, signedness)

    def wrap(self, number: int) -> int:
        """`number` modulo the width: unsigned for `uiN` and `i1`, otherwise signed."""
        if number >= 0 and number.bit_length() < self.width:
            return number
        number &= (1 << self.width) - 1
        if self.signedness == "u" or self is I1 or not self.width:
            return number
        return number - (number >> self.width - 1 << self.width)

    def _spell(self) -> str:
        return f"{self.signedness}i{self.width}"


class IndexType(Type):
    """`index`. Its constants are held in 64 bits."""

    __slots__ = ()
    width = 64
    signedness = ""

    def __new__(cls) -> Self:
        return cls._intern()

    def wrap(self, number: int) -> int:
        return I64.wrap(number)

    def _spell(self) -> str:
        return "index"


class FloatType(Type):
    """`f32`, `bf16`, `f8E4M3FN` and the like."""

    __slots__ = ("format", "name", "width")
    _fields = ("name",)
    name: str
    format: FloatFormat
    width: int

    def __new__(cls, name: str) -> Self:
        if name not in FORMATS:
            raise ValueError(f"{name} is not a floating-point type")
        return cls._intern(name)

    def _fill(self, *values: Any) -> None:
        (self.name,) = values
        self.format = FORMATS[self.name]
        self.width = self.format.width

    def _spell(self) -> str:
        return self.name


class NoneType(Type):
    """`none`."""

    __slots__ = ()

    def __new__(cls) -> Self:
        return cls._intern()

    def _spell(self) -> str:
        return "none"


class ComplexType(Type):
    """`complex<f32>`."""

    __slots__ = _fields = ("element",)
    element: Type

    def __new__(cls, element: Type) -> Self:
        return cls._intern(element)

    def _spell(self) -> str:
        return f"complex<{self.element.text}>"


class TupleType(Type):
    """`tuple<i32, f32>`."""

    __slots__ = _fields = ("types",)
    types: tuple[Type, ...]

    def __new__(cls, types: Iterable[Type]) -> Self:
        return cls._intern(tuple(types))

    def _spell(self) -> str:
        return f"tuple<{spell_types(self.types)}>"


class FunctionType(Type):
    """`(i32, i32) -> f32`."""

    __slots__ = _fields = ("inputs", "results")
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def __new__(cls, inputs: Iterable[Type], results: Iterable[Type]) -> Self:
        return cls._intern(tuple(inputs), tuple(results))

    def _spell(self) -> str:
        return f"({spell_types(self.inputs)}) -> {spell_results(self.results)}"


class ShapedType(Type):
    """A tensor, memref or vector. `shape` is None if it is unranked."""

    __slots__ = ("element", "shape")
    shape: tuple[int, ...] | None
    element: Type

    @property
    def count(self) -> int | None:
        """The number of elements, if the shape is static."""
        return None if self.shape is None or DYNAMIC in self.shape else math.prod(self.shape)

    def with_element(self, element: Type) -> Self:
        return self._intern(self.shape, element, *(getattr(self, f) for f in self._fields[2:]))

    def _spell_shaped(self, keyword: str, *extras: Attribute | None) -> str:
        sizes = "*" if self.shape is None else ["?" if n < 0 else str(n) for n in self.shape]
        tail = "".join([f", {extra.short_text}" for extra in extras if extra is not None])
        return f"{keyword}<{'x'.join([*sizes, self.element.text])}{tail}>"


class TensorType(ShapedType):
    """`tensor<4x?xf32>` or `tensor<*xf32>`."""

    __slots__ = ("encoding",)
    _fields = ("shape", "element", "encoding")
    encoding: Attribute | None

    def __new__(
        cls, shape: Iterable[int] | None, element: Type, encoding: Attribute | None = None
    ) -> Self:
        return cls._intern(None if shape is None else tuple(shape), element, encoding)

    def _fill(self, *values: Any) -> None:
        self.shape, self.element, self.encoding = values

    def _spell(self) -> str:
        return self._spell_shaped("tensor", self.encoding)


class MemRefType(ShapedType):
    """`memref<4xf32, strided<[2]>, 1>`. The identity layout and memory space 0 are None."""

    __slots__ = ("layout", "space")
    _fields = ("shape", "element", "layout", "space")
    layout: Attribute | None
    space: Attribute | None

    def __new__(
        cls,
        shape: Iterable[int] | None,
        element: Type,
        layout: Attribute | None = None,
        space: Attribute | None = None,
    ) -> Self:
        return cls._intern(None if shape is None else tuple(shape), element, layout, space)

    def _spell(self) -> str:
        return self._spell_shaped("memref", self.layout, self.space)


class VectorType(ShapedType):
    """`vector<2x[4]xf32>`: `scalable` lists the dimensions in brackets."""

    __slots__ = ("scalable",)
    _fields = ("shape", "element", "scalable")
    shape: tuple[int, ...]
    scalable: tuple[int, ...]

    def __new__(cls, shape: Iterable[int], element: Type, scalable: Iterable[int] = ()) -> Self:
        return cls._intern(tuple(shape), element, tuple(scalable))

    def _spell(self) -> str:
        sizes = [f"[{n}]" if i in self.scalable else str(n) for i, n in enumerate(self.shape)]
        return f"vector<{'x'.join([*sizes, self.element.text])}>"


class DialectType(Type):
    """Any other type, held as its text: `!llvm.ptr<1>`."""

    __slots__ = _fields = ("spelling",)
    spelling: str

    def __new__(cls, spelling: str) -> Self:
        respell = RESPELL.get()
        return cls._intern(respell(spelling) if respell else spelling)

    def _spell(self) -> str:
        return self.spelling


def element_type(type_: Type) -> Type:
    """The element type of a shaped type; any other type is its own."""
    return type_.element if isinstance(type_, ShapedType) else type_


def spell_types(types: Iterable[Type]) -> str:
    return ", ".join([type_.text for type_ in types])


def spell_results(types: Sequence[Type]) -> str:
    """What follows an arrow: parentheses are left out where they can be."""
    if len(types) == 1 and not isinstance(types[0], FunctionType):
        return types[0].text
    return f"({spell_types(types)})"


I1 = IntegerType(1)
I32 = IntegerType(32)
I64 = IntegerType(64)
INDEX = IndexType()
F32 = FloatType("f32")
F64 = FloatType("f64")
NONE = NoneType()


def fits(number: int, type_: IntegerType | IndexType) -> bool:
    """A signless type takes both the signed and the unsigned numbers of its width."""
    if number < 0:
        return type_.signedness != "u" and (~number).bit_length() < type_.width
    is_signed = type_.signedness == "s" or type_ is INDEX
    return number == 0 or number.bit_length() + is_signed <= type_.width
