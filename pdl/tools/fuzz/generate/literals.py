"""Random types and attributes: mostly the rules' own and their neighbours, and telling numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from interp.ir.attributes import (
    UNIT,
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    TypeAttr,
)
from interp.ir.dense import DenseAttr, ScalarType, scalar_type
from interp.ir.types import (
    DYNAMIC,
    F32,
    F64,
    I1,
    I32,
    I64,
    INDEX,
    NONE,
    ComplexType,
    FloatType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_type,
)
from interp.tables.examples import COMMON_ELEMENTS, TENSOR_ELEMENTS, examples_for
from pdl.tools.fuzz.generate.dice import Dice

SCALARS = (*COMMON_ELEMENTS, INDEX)

_INTEGERS = (0, 1, 2, -1, 0, 1, 2, 3, 4, 5, 7, 8, 16, -2, 100)
_FLOATS = (*_INTEGERS, -0.0, 0.5, 1.5, math.inf, -math.inf, math.nan)
_MOST_LISTED = 24  # a constant with more elements is a splat


class Literals:
    """`seen` are literals of the rules."""

    def __init__(self, dice: Dice, seen: Sequence[object]) -> None:
        self._dice = dice
        self._attributes = [one for one in seen if isinstance(one, Attribute)]
        typed = [one for one in seen if isinstance(one, Type)] + [a.type for a in self._attributes]
        self._types = [type_ for type_ in typed if type_ is not None and type_ is not NONE]
        self._numbers = [
            a.value for a in self._attributes if isinstance(a, IntegerAttr | FloatAttr)
        ]

    def type(self, op_name: str) -> Type:
        """One that an op of this name might give."""
        dice = self._dice
        seen = dice.pick(self._types) if self._types and dice.chance(50) else None
        if isinstance(seen, ShapedType):
            return seen
        if examples_for(op_name).on_tensors:
            shape = self.shape()
            if shape and dice.chance(6):
                shape[dice.below(len(shape))] = DYNAMIC
            return TensorType(shape, seen or dice.pick(TENSOR_ELEMENTS))
        element = seen or dice.pick(SCALARS)
        if isinstance(element, ScalarType) and dice.chance(15):
            return dice.pick([TensorType(self.shape(), element), VectorType([4], element)])
        return element

    def shape(self) -> list[int]:
        dice = self._dice
        rank = dice.pick([1, 2, 2, 2, 0, 3, 3, 4])
        return [0 if dice.chance(1) else dice.pick([2, 3, 1, 2, 4]) for _ in range(rank)]

    def like(self, type_: Type) -> Type:
        """The same shape, with any element type."""
        if isinstance(type_, ShapedType):
            return type_.with_element(self._dice.pick(COMMON_ELEMENTS))
        return self._dice.pick(SCALARS)

    def constant(self, type_: Type) -> Attribute | None:
        """A number or dense elements of this type, if it can have any."""
        if isinstance(type_, ScalarType):
            raw = self._scalar(type_)
            return (
                FloatAttr(raw, type_) if isinstance(type_, FloatType) else IntegerAttr(raw, type_)
            )
        if not isinstance(type_, TensorType | VectorType) or type_.count is None:
            return None
        is_complex = isinstance(type_.element, ComplexType)
        if not (is_complex or isinstance(type_.element, ScalarType)):
            return None
        is_listed = type_.count <= _MOST_LISTED and self._dice.chance(25)
        count = (type_.count if is_listed else min(type_.count, 1)) * (1 + is_complex)
        return DenseAttr.of(type_, [self._scalar(scalar_type(type_)) for _ in range(count)])

    def _scalar(self, type_: ScalarType) -> int:
        dice = self._dice
        number = dice.pick(_FLOATS if isinstance(type_, FloatType) else _INTEGERS)
        if self._numbers and dice.chance(40):
            number = dice.pick(self._numbers) + dice.pick([0, 0, 1, -1])
        if not isinstance(type_, FloatType):
            return type_.wrap(int(number) if -math.inf < number < math.inf else 0)
        try:
            return type_.format.encode(float(number))
        except (ValueError, OverflowError):
            return 0  # the format has no such number

    def near(self, attribute: Attribute) -> Attribute:
        """Another attribute of the same kind, or this one if none comes to mind."""
        if isinstance(attribute, StringAttr):
            return StringAttr(f"{attribute.value}2", attribute.type)
        if isinstance(attribute, DenseArrayAttr):
            return DenseArrayAttr(self._dice.shuffled(attribute.values), attribute.element)
        if isinstance(attribute, ArrayAttr):
            return ArrayAttr(self._dice.shuffled(attribute.values))
        return (attribute.type and self.constant(attribute.type)) or attribute

    def attributes(self, type_: Type) -> list[Attribute]:
        """One of each common kind, for an op that gives `type_`. The likeliest come first."""
        dice = self._dice
        rank = len(type_.shape or ()) if isinstance(type_, ShapedType) else 2
        axes = dice.shuffled(range(rank))
        numbers = [self.constant(t) for t in (type_, element_type(type_), I64, I32, F32, F64, I1)]
        return [
            *filter(None, numbers),
            IntegerAttr(dice.below(4), INDEX),
            DenseArrayAttr(axes),
            DenseArrayAttr(axes, I32),
            ArrayAttr(map(IntegerAttr, axes)),
            StringAttr(dice.pick(["a", "b"])),
            TypeAttr(type_),
            UNIT,
            *([dice.pick(self._attributes)] if self._attributes else []),
        ]
