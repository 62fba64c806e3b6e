"""Builtin attributes, and dialect attributes as text.

Attributes are equal by value, floats by bit pattern. Equal attributes are one object, except for
*deferred* ones: large constants, which are not decoded until they must be, and the arrays and
dictionaries that hold them. So compare attributes with `==`, never with `is`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, ClassVar, Self

from interp.ir.interning import Spelled
from interp.ir.layouts import Layout, layout_of
from interp.ir.strings import bare_or_quoted, quote
from interp.ir.types import F64, I1, I64, NONE, RESPELL, FloatType, IndexType, IntegerType, Type


class Attribute(Spelled):
    """An MLIR attribute. `str()` gives its text; `type` is None for the kinds that have none."""

    __slots__ = ()
    deferred: ClassVar[bool] = False
    type: Type | None = None

    @property
    def short_text(self) -> str:
        """The text where MLIR leaves out a default type, as in an array."""
        return self.text

    def children(self) -> tuple[Attribute, ...]:
        """The attributes directly inside this one."""
        return ()


class UnitAttr(Attribute):
    """`unit`."""

    __slots__ = ()

    def __new__(cls) -> Self:
        return cls._intern()

    def _spell(self) -> str:
        return "unit"


class IntegerAttr(Attribute):
    """`7 : i32` or `true`. The value is wrapped to the type; see `IntegerType.wrap`."""

    __slots__ = _fields = ("value", "type")
    value: int
    type: IntegerType | IndexType

    def __new__(cls, value: int, type: IntegerType | IndexType = I64) -> Self:
        return cls._intern(type.wrap(value), type)

    def _fill(self, *values: Any) -> None:
        self.value, self.type = values

    @property
    def short_text(self) -> str:
        return str(self.value) if self.type is I64 else self.text

    def _spell(self) -> str:
        literal = spell_integer(self.value, self.type)
        return literal if self.type is I1 else f"{literal} : {self.type.text}"


class FloatAttr(Attribute):
    """`1.5 : f32`. Build one from a number with `FloatAttr.of`."""

    __slots__ = _fields = ("bits", "type")
    bits: int
    type: FloatType

    def __new__(cls, bits: int, type: FloatType) -> Self:
        return cls._intern(bits, type)

    @classmethod
    def of(cls, value: float, type: FloatType = F64) -> Self:
        return cls(type.format.encode(value), type)

    @property
    def value(self) -> float:
        return self.type.format.decode(self.bits)

    @property
    def short_text(self) -> str:
        bare = self.type is F64 and not self.text.startswith("0x")
        return self.text.removesuffix(" : f64") if bare else self.text

    def _spell(self) -> str:
        return f"{self.type.format.spell(self.bits)} : {self.type.text}"


class StringAttr(Attribute):
    """`"text"`. As in MLIR, its type is `none` unless one is written."""

    __slots__ = _fields = ("value", "type")
    value: str
    type: Type

    def __new__(cls, value: str, type: Type = NONE) -> Self:
        return cls._intern(value, type)

    def _fill(self, *values: Any) -> None:
        self.value, self.type = values

    def _spell(self) -> str:
        return quote(self.value) + _type_suffix(self.type)


class TypeAttr(Attribute):
    """A type used as an attribute."""

    __slots__ = _fields = ("value",)
    value: Type

    def __new__(cls, value: Type) -> Self:
        return cls._intern(value)

    def _spell(self) -> str:
        return self.value.text


class SymbolRefAttr(Attribute):
    """`@outer::@inner`."""

    __slots__ = _fields = ("path",)
    path: tuple[str, ...]

    def __new__(cls, path: Iterable[str]) -> Self:
        return cls._intern((path,) if isinstance(path, str) else tuple(path))

    def _spell(self) -> str:
        return "::".join([f"@{bare_or_quoted(name)}" for name in self.path])


class ArrayAttr(Attribute):
    """`[1, "two"]`."""

    __slots__ = _fields = ("values",)
    values: tuple[Attribute, ...]

    def __new__(cls, values: Iterable[Attribute]) -> ArrayAttr:
        values = tuple(values)
        if _any_deferred(values):
            return _DeferredArray.make(values)
        return ArrayAttr._intern(values)

    def children(self) -> tuple[Attribute, ...]:
        return self.values

    def _spell(self) -> str:
        return f"[{', '.join([value.short_text for value in self.values])}]"


class DenseArrayAttr(Attribute):
    """`array<i64: 1, 2>`. `values` holds integers, or the bit patterns of floats."""

    __slots__ = _fields = ("values", "element")
    values: tuple[int, ...]
    element: IntegerType | FloatType

    def __new__(cls, values: Iterable[int], element: IntegerType | FloatType = I64) -> Self:
        wrapped = values if isinstance(element, FloatType) else map(element.wrap, values)
        return cls._intern(tuple(wrapped), element)

    def _fill(self, *values: Any) -> None:
        self.values, self.element = values

    def _spell(self) -> str:
        items = ", ".join([spell_scalar(value, self.element) for value in self.values])
        return f"array<{self.element.text}{': ' * bool(items)}{items}>"


class DictAttr(Attribute):
    """`{a = 1, b}`: a shared layout of sorted keys, and a value for each."""

    __slots__ = _fields = ("layout", "values")
    layout: Layout
    values: tuple[Attribute, ...]

    def __new__(cls, entries: Mapping[str, Attribute]) -> DictAttr:
        keys = tuple(sorted(entries))
        return DictAttr.with_layout(layout_of(keys), tuple(map(entries.__getitem__, keys)))

    @staticmethod
    def with_layout(layout: Layout, values: tuple[Attribute, ...]) -> DictAttr:
        if _any_deferred(values):
            return _DeferredDict.make(layout, values)
        return DictAttr._intern(layout, values)

    def _fill(self, *values: Any) -> None:
        self.layout, self.values = values

    def get(self, key: str) -> Attribute | None:
        slot = self.layout.slots.get(key)
        return None if slot is None else self.values[slot]

    def keys(self) -> tuple[str, ...]:
        return self.layout.keys

    def items(self) -> Iterator[tuple[str, Attribute]]:
        return zip(self.layout.keys, self.values, strict=True)

    def children(self) -> tuple[Attribute, ...]:
        return self.values

    def __getitem__(self, key: str) -> Attribute:
        return self.values[self.layout.slots[key]]

    def __contains__(self, key: str) -> bool:
        return key in self.layout.slots

    def __iter__(self) -> Iterator[str]:
        return iter(self.layout.keys)

    def __reduce__(self) -> tuple[object, ...]:
        return DictAttr, (dict(self.items()),)

    def _spell(self) -> str:
        entries = [
            bare_or_quoted(key) + ("" if value is UNIT else f" = {value.text}")
            for key, value in self.items()
        ]
        return f"{{{', '.join(entries)}}}"


class _DeferredContainer(Attribute):
    """A container of a deferred attribute. Interning it would compare, and so decode, that."""

    __slots__ = ()
    deferred = True

    @classmethod
    def make(cls, *values: object) -> Self:
        made = object.__new__(cls)
        made._fill(*values)
        return made

    def _key(self) -> tuple[object, ...]:
        return tuple([getattr(self, field) for field in self._fields])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _DeferredContainer) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())


class _DeferredArray(_DeferredContainer, ArrayAttr):
    __slots__ = ()


class _DeferredDict(_DeferredContainer, DictAttr):
    __slots__ = ()


class DialectAttr(Attribute):
    """A dialect's attribute, held as its text: `#arith.overflow<nsw>`."""

    __slots__ = _fields = ("spelling", "type")
    spelling: str
    type: Type

    def __new__(cls, spelling: str, type: Type = NONE) -> Self:
        respell = RESPELL.get()
        return cls._intern(respell(spelling) if respell else spelling, type)

    def _spell(self) -> str:
        return self.spelling + _type_suffix(self.type)


class TextAttr(Attribute):
    """A builtin attribute that is only ever compared, held as its canonical text.

    `keyword` is affine_map, affine_set, strided, sparse, dense_resource, or dense (of strings).
    """

    __slots__ = _fields = ("keyword", "body", "type")
    keyword: str
    body: str
    type: Type | None

    def __new__(cls, keyword: str, body: str, type: Type | None = None) -> Self:
        return cls._intern(keyword, body, type)

    def _spell(self) -> str:
        return f"{self.keyword}<{self.body}>{_type_suffix(self.type or NONE)}"


class DistinctAttr(Attribute):
    """`distinct[0]<value>`: equal only to attributes with the same number."""

    __slots__ = _fields = ("number", "value")
    number: int
    value: Attribute

    def __new__(cls, number: int, value: Attribute) -> Self:
        return cls._intern(number, value)

    def children(self) -> tuple[Attribute, ...]:
        return (self.value,)

    def _spell(self) -> str:
        return f"distinct[{self.number}]<{'' if self.value is UNIT else self.value.text}>"


class LocationAttr(Attribute):
    """`loc(...)`. Inner locations stay objects among the `parts`, as aliases share them widely."""

    __slots__ = _fields = ("parts",)
    parts: tuple[str | LocationAttr, ...]

    def __new__(cls, parts: Iterable[str | LocationAttr]) -> Self:
        return cls._intern(tuple(parts))

    def _spell(self) -> str:
        pieces = []
        pending: list[str | LocationAttr] = [self]  # a chain of aliases is too deep to recurse on
        while pending:
            part = pending.pop()
            if isinstance(part, str):
                pieces.append(part)
            else:
                pending += reversed(part.parts)
        return f"loc({''.join(pieces)})"


def spell_integer(value: int, type_: IntegerType | IndexType) -> str:
    if type_ is I1:
        return "true" if value else "false"
    # Python refuses to print very long decimals.
    return str(value) if value.bit_length() < 8192 else f"{'-' * (value < 0)}0x{abs(value):X}"


def spell_scalar(value: int, type_: IntegerType | IndexType | FloatType) -> str:
    """An integer, or a float given by its bits, without its type."""
    if isinstance(type_, FloatType):
        return _spell_float(value, type_)
    return spell_integer(value, type_)


@lru_cache(maxsize=256)
def _spell_float(bits: int, type_: FloatType) -> str:
    """A model has the same few numbers in splats of many shapes."""
    return type_.format.spell(bits)


def _type_suffix(type_: Type) -> str:
    return "" if type_ is NONE else f" : {type_.text}"


def _any_deferred(values: tuple[Attribute, ...]) -> bool:
    for value in values:  # noqa: SIM110 - a generator would cost more than the loop
        if value.deferred:
            return True
    return False


UNIT = UnitAttr()
TRUE = IntegerAttr(1, I1)
FALSE = IntegerAttr(0, I1)
EMPTY = DictAttr({})
