"""Signatures that differ from a model in attributes that no other op is likely to have.

Interning a name or an id, its dictionary and its signature would take longer than all else in
reading its op, and most runs never look at it. So such a value stays as text until someone asks for
the signature's attributes. Whoever makes one has checked that the text is valid.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from interp.ir.attributes import Attribute, DictAttr
from interp.ir.core import Signature


class Variants:
    """The keys are all among the model's properties, or all among its discardable attributes.

    `read` gives the value for a text. Neither that nor the model may be deferred.
    """

    __slots__ = ("keys", "model", "read", "slots")

    def __init__(
        self, model: Signature, keys: Sequence[str], read: Callable[[str], Attribute]
    ) -> None:
        self.model = model
        self.keys = tuple(keys)
        self.read = read
        self.slots = {model.outline.layout.slots[key] for key in keys}

    def unread(self, texts: Sequence[str]) -> Signature:
        """The model with the values of these texts for the keys."""
        model = self.model
        made = object.__new__(UnreadSignature)
        made.name = model.name
        made.info = model.info
        made.result_types = model.result_types
        made.outline = model.outline
        made.variants = self
        made.texts = texts
        made.twin = None
        return made

    def with_values(self, values: Sequence[Attribute]) -> Signature:
        model = self.model
        properties, discardable = model.properties, model.discardable
        if isinstance(properties, DictAttr) and self.keys[0] in properties:
            properties = self._changed(properties, values)
        else:
            discardable = self._changed(discardable, values)
        return Signature(model.name, model.info, properties, discardable, model.result_types)

    def _changed(self, old: DictAttr, values: Sequence[Attribute]) -> DictAttr:
        entries, slots = [*old.values], old.layout.slots
        for key, value in zip(self.keys, values, strict=True):
            entries[slots[key]] = value
        return DictAttr.with_layout(old.layout, tuple(entries))


class UnreadSignature(Signature):
    """It is not interned, so compare it by `key()`, which gives its interned twin."""

    __slots__ = ("texts", "twin", "variants")
    variants: Variants
    texts: Sequence[str]
    twin: Signature | None

    def key(self) -> Signature:
        if self.twin is None:
            variants = self.variants
            self.twin = variants.with_values([*map(variants.read, self.texts)])
        return self.twin

    def value_at(self, slot: int) -> Attribute:
        """`attributes.values[slot]`, which reads no text unless it is one of theirs."""
        variants = self.variants
        return (self if slot in variants.slots else variants.model).attributes.values[slot]

    @property
    def attributes(self) -> DictAttr:  # type: ignore[override]
        return (self.twin or self.key()).attributes

    @property
    def properties(self) -> Attribute:  # type: ignore[override]
        return self.key().properties

    @property
    def discardable(self) -> DictAttr:  # type: ignore[override]
        return self.key().discardable

    def __reduce__(self) -> tuple[object, ...]:
        return self.key().__reduce__()
