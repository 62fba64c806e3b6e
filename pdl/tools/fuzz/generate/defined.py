"""Random types and attributes of a user's dialect, made from their definitions."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from interp.ir.attributes import (
    TRUE,
    ArrayAttr,
    Attribute,
    DictAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
)
from interp.ir.types import F32, I32, INDEX, DialectType, TensorType, Type
from interp.tables.definitions import Item, Parameter, ParameterInfo, is_acceptable, name_of
from interp.tables.examples import COMMON_ELEMENTS
from interp.tables.parameters import build_checked
from interp.tables.registry import Dialects
from pdl.tools.fuzz.generate.dice import Dice

_SIZES = (8, 16, 4, 32, 1, 2)
_NUMBERS = (0, 1, 2, -1, 3, 8, 16, 100)
_TYPES = (*COMMON_ELEMENTS, INDEX, TensorType([4], F32))
_ATTRIBUTES = (
    IntegerAttr(1),
    TRUE,
    IntegerAttr(2, I32),
    FloatAttr.of(0.5, F32),
    StringAttr("a"),
    SymbolRefAttr("a"),
    TypeAttr(F32),
    ArrayAttr(()),
    DictAttr({}),
)
_DEEPEST = 4  # of definitions that hold each other


class Defined:
    """`seen` are literals of the rules, which come up more often than others."""

    def __init__(self, dice: Dice, dialects: Dialects, seen: Sequence[object]) -> None:
        self._dice = dice
        self._dialects = dialects
        self._seen = [one for one in seen if isinstance(one, Type | Attribute)]

    @cached_property
    def types(self) -> list[Type]:
        """Two of each definition. They are few, so that ops come to share them."""
        names = [name for table in self._dialects.tables for name in table.definitions]
        made = [self.make(name) for name in names * 2 if name.startswith("!")]
        return [type_ for type_ in made if isinstance(type_, DialectType)]

    def make(self, name: str, depth: int = 0) -> Type | Attribute | None:
        """One with a name such as `#fx.raw`, if a table defines it and the dice fall well."""
        seen = [one for one in self._seen if name_of(one.text) == name]
        definition = self._dialects.definition(name)
        if seen and (definition is None or self._dice.chance(50)):
            return self._dice.pick(seen)
        if definition is not None and depth < _DEEPEST:
            with suppress(ValueError):
                infos = definition.parameters.values()
                values = {info.name: self._parameter(info, depth) for info in infos}
                return build_checked(definition, values, self._dialects)
        return None

    def _parameter(self, info: ParameterInfo, depth: int) -> Parameter:
        if info.is_optional and not self._dice.chance(50):
            return info.default
        if info.is_list:
            return tuple([self._item(info, depth) for _ in range(1 + self._dice.below(3))])
        return self._item(info, depth)

    def _item(self, info: ParameterInfo, depth: int) -> Item:
        plain: dict[str, Sequence[Item]] = {
            "integer": _SIZES if info.type.startswith("u") else _NUMBERS,
            "bool": (False, True),
            "float": (1.0, 0.0, 0.5, -2.0),
            "string": ("a", "b"),
            "enum": list(info.enum.cases),
        }
        if info.kind in plain:
            return self._dice.pick(plain[info.kind])
        choices: Sequence[Type | Attribute | None] = _TYPES if info.kind == "type" else _ATTRIBUTES
        if info.definition:
            choices = [self.make(info.definition, depth + 1)]
        fitting = [one for one in choices if one is not None and is_acceptable(info, one)]
        if not fitting:
            raise ValueError(f"no value comes to mind for '{info.name}'")
        return self._dice.pick(fitting)
