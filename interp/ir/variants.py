"""Signatures that differ from a model in attributes that no other op is likely to have.

Interning a name or an id, its dictionary and its signature would take longer than all else in
reading its op, and share nothing. So these are not interned until someone compares them: such an
attribute is equal to its interned twin, and such a signature has the twin as its `key()`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from interp.ir.attributes import EMPTY, Attribute, DictAttr, IntegerAttr, StringAttr
from interp.ir.core import Signature
from interp.ir.types import NONE, IntegerType

_T = TypeVar("_T")
_new = object.__new__


class _Uninterned(Attribute):
    __slots__ = ()
    _twin: Attribute  # kept, since its hash is its identity

    def _make_twin(self) -> Attribute:
        raise NotImplementedError

    def twin(self) -> Attribute:
        if not hasattr(self, "_twin"):
            self._twin = self._make_twin()  # type: ignore[misc]
        return self._twin

    def __eq__(self, other: object) -> bool:
        return self.twin() is _interned(other)

    def __hash__(self) -> int:
        return hash(self.twin())

    def __reduce__(self) -> tuple[object, ...]:
        return self.twin().__reduce__()

    def __repr__(self) -> str:
        return repr(self.twin())


class _Integer(_Uninterned, IntegerAttr):
    __slots__ = ("_twin",)

    def _make_twin(self) -> Attribute:
        return IntegerAttr(self.value, self.type)


class _String(_Uninterned, StringAttr):
    __slots__ = ("_twin",)

    def _make_twin(self) -> Attribute:
        return StringAttr(self.value)


class _Dict(_Uninterned, DictAttr):
    __slots__ = ("_twin",)

    def _make_twin(self) -> Attribute:
        return DictAttr.with_layout(self.layout, tuple(map(_interned, self.values)))


class _Signature(Signature):
    __slots__ = ("_twin",)
    _twin: Signature

    def key(self) -> Signature:
        if not hasattr(self, "_twin"):
            properties, discardable = _interned(self.properties), _interned(self.discardable)
            self._twin = Signature(self.name, self.info, properties, discardable, self.result_types)
        return self._twin


def _interned(value: _T) -> _T:
    return value.twin() if isinstance(value, _Uninterned) else value  # type: ignore[return-value]


def unique_integer(value: int, type_: IntegerType) -> IntegerAttr:
    """Equal to `IntegerAttr(value, type_)`. The value needs no wrapping, and is no boolean."""
    made = _new(_Integer)
    made.value = value
    made.type = type_
    return made


def unique_string(value: str) -> StringAttr:
    """Equal to `StringAttr(value)`."""
    made = _new(_String)
    made.value = value
    made.type = NONE
    return made


class Variants:
    """The keys are all among the model's properties, or all among its discardable attributes.

    Neither the model nor a new value may be deferred.
    """

    __slots__ = ("_held", "_is_property", "_slot", "keys", "model")

    def __init__(self, model: Signature, keys: Sequence[str]) -> None:
        self.model = model
        self.keys = keys
        self._is_property = isinstance(model.properties, DictAttr) and keys[0] in model.properties
        held = model.properties if self._is_property else model.discardable
        assert isinstance(held, DictAttr)
        self._held = held
        self._slot = held.layout.slots[keys[0]]

    def with_value(self, value: Attribute) -> Signature:
        """As `with_values`, for a single key. This runs for each op, so it calls nothing."""
        model, held = self.model, self._held
        if held is not model.attributes:
            return self.with_values([value])
        values = [*held.values]
        values[self._slot] = value
        attributes = _new(_Dict)
        attributes.layout = held.layout
        attributes.values = tuple(values)
        made = _new(_Signature)
        made.name = model.name
        made.info = model.info
        made.result_types = model.result_types
        made.outline = model.outline
        made.attributes = attributes
        if self._is_property:
            made.properties, made.discardable = attributes, EMPTY
        else:
            made.properties, made.discardable = model.properties, attributes
        return made

    def with_values(self, values: Sequence[Attribute]) -> Signature:
        """The model with these values for the keys, not interned."""
        model = self.model
        made = _new(_Signature)
        made.name = model.name
        made.info = model.info
        made.result_types = model.result_types
        made.outline = model.outline
        made.attributes = held = self._changed(self._held, values)
        if self._is_property:
            made.properties, made.discardable = held, model.discardable
        else:
            made.properties, made.discardable = model.properties, held
        if model.attributes is not self._held:
            made.attributes = self._changed(model.attributes, values)
        return made

    def interned(self, values: Sequence[Attribute]) -> Signature:
        twin = self.with_values(values).key()
        assert isinstance(twin, Signature)
        return twin

    def _changed(self, old: DictAttr, values: Sequence[Attribute]) -> DictAttr:
        entries, slots = [*old.values], old.layout.slots
        for key, value in zip(self.keys, values, strict=True):
            entries[slots[key]] = value
        made = _new(_Dict)
        made.layout = old.layout
        made.values = tuple(entries)
        return made
