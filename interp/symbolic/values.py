"""Elements, constants and flags whose values are terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from interp.ir.attributes import Attribute, FloatAttr, IntegerAttr
from interp.ir.dense import DenseAttr
from interp.ir.types import (
    I1,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_type,
)
from interp.symbolic import numbers, terms
from interp.symbolic.terms import FALSE, Sort, Term
from interp.tables.literals import parse_attribute

FLOATS = tuple(map(FloatType, ("f16", "bf16", "f32", "f64")))
"""The floats that have a meaning."""

MOST_ELEMENTS = 1024
_WIDEST = 512


class UnsupportedError(Exception):
    """Something has no meaning. The text says what."""


class InvalidOpError(Exception):
    """An op's types or attributes are such that MLIR would refuse it."""


def sort_of(type_: Type) -> Sort:
    """That of an element. A complex number is the bits of its two parts, the real one lowest."""
    element = element_type(type_)
    if isinstance(element, IntegerType | IndexType) and 0 < element.width <= _WIDEST:
        return element.width
    if isinstance(element, FloatType) and element in FLOATS:
        return element
    if isinstance(element, ComplexType) and element.element in FLOATS:
        return 2 * width_of(element.element)
    raise UnsupportedError(f"the type {element} has no meaning")


def width_of(type_: Type) -> int:
    sort = sort_of(type_)
    return sort if isinstance(sort, int) else sort.width


def parts_of(number: Term, type_: Type) -> list[Term]:
    """The real and imaginary parts of a complex element; any other is its own one part."""
    element = element_type(type_)
    if not isinstance(element, ComplexType):
        return [number]
    half, sort = number.width // 2, sort_of(element.element)
    return [terms.from_bits(number.extract(low, half), sort) for low in (0, half)]


def count_of(type_: Type) -> int:
    """The number of elements; 1 for a scalar."""
    if not isinstance(type_, ShapedType):
        return 1
    is_plain = (isinstance(type_, TensorType) and type_.encoding is None) or (
        isinstance(type_, VectorType) and not type_.scalable
    )
    count = type_.count
    if not is_plain or count is None:
        raise UnsupportedError(f"the type {type_} has no meaning")
    if count > MOST_ELEMENTS:
        raise UnsupportedError(f"{type_} has more than {MOST_ELEMENTS:,} elements")
    return count


def is_signed(type_: Type) -> bool:
    """Signless integers are read as signed, but `i1` as 0 and 1."""
    element = element_type(type_)
    return element is not I1 and not (
        isinstance(element, IntegerType) and element.signedness == "u"
    )


class Element(NamedTuple):
    """One element of a value. Where `poison` holds, `number` means nothing."""

    number: Term
    poison: Term = FALSE


class Constant:
    """A number or a dense attribute, with a term for each element in row-major order."""

    __slots__ = ("numbers", "type")

    def __init__(self, type: Type, numbers: Sequence[Term]) -> None:
        count = count_of(type)
        self.type = type
        self.numbers = tuple(numbers) * (count if len(numbers) == 1 else 1)
        if len(self.numbers) != count or any(it.sort != sort_of(type) for it in numbers):
            raise TypeError(f"these terms are not the elements of {type}")

    @staticmethod
    def of(attribute: Attribute | Constant | Flags) -> Constant | None:
        """None unless the attribute holds numbers."""
        if isinstance(attribute, Constant):
            return attribute
        if isinstance(attribute, IntegerAttr):
            raw = [attribute.value]
        elif isinstance(attribute, FloatAttr):
            raw = [attribute.bits]
        elif isinstance(attribute, DenseAttr):
            raw = attribute.scalars() if count_of(attribute.type) else []
        else:
            return None
        element = element_type(attribute.type)
        if not isinstance(element, ComplexType):
            sort = sort_of(element)
            return Constant(attribute.type, [terms.constant(bits, sort) for bits in raw])
        parts = [terms.constant(bits, width_of(element.element)) for bits in raw]
        return Constant(attribute.type, list(map(numbers.join, parts[::2], parts[1::2])))

    def attribute(self) -> Attribute | None:
        """The plain attribute, if every element is known."""
        if not all(number.is_constant for number in self.numbers):
            return None
        raw = [part.number for it in self.numbers for part in parts_of(it, self.type)]
        if isinstance(self.type, ShapedType):
            return DenseAttr.of(self.type, raw)
        if isinstance(self.type, FloatType):
            return FloatAttr(raw[0], self.type)
        if isinstance(self.type, IntegerType | IndexType):
            return IntegerAttr(raw[0], self.type)
        raise UnsupportedError(f"no attribute holds a constant of {self.type}")


class FlagSet(NamedTuple):
    """An attribute that holds any subset of some flags, as `#arith.overflow<nsw, nuw>` does."""

    mnemonic: str
    names: tuple[str, ...]
    all_name: str = ""  # the word that stands for all of them

    def spell(self, names: Sequence[str]) -> Attribute:
        return parse_attribute(f"#{self.mnemonic}<{', '.join(names) or 'none'}>")

    def read(self, attribute: Attribute | Constant | Flags | None) -> Mapping[str, Term]:
        """Whether each flag is set. A missing attribute sets none."""
        if isinstance(attribute, Flags) and attribute.kind == self:
            return attribute.are_set
        text = attribute.text if isinstance(attribute, Attribute) else ""
        mnemonic, _, inside = text.removesuffix(">").partition("<")
        words = {word.strip() for word in inside.split(",")}
        is_known = mnemonic == f"#{self.mnemonic}" and words <= {*self.names, self.all_name, "none"}
        if attribute is not None and not is_known:
            raise InvalidOpError(f"needs a #{self.mnemonic}<...>")
        has_all = bool(self.all_name) and self.all_name in words
        return {name: terms.truth(has_all or name in words) for name in self.names}


class Flags:
    """An attribute of a `FlagSet`, with a condition for each flag."""

    __slots__ = ("are_set", "kind")
    type = None

    def __init__(self, kind: FlagSet, are_set: Mapping[str, Term]) -> None:
        self.kind = kind
        self.are_set = are_set

    def attribute(self) -> Attribute | None:
        """The plain attribute, if every flag is known."""
        if not all(is_set.is_constant for is_set in self.are_set.values()):
            return None
        return self.kind.spell([name for name, is_set in self.are_set.items() if is_set.number])


AnyAttribute = Attribute | Constant | Flags
