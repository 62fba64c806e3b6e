"""Layouts: the keys of an attribute dictionary, shared by every dictionary with those keys."""

from __future__ import annotations

from functools import lru_cache
from typing import Self

from interp.ir.interning import Interned


class Layout(Interned):
    """Sorted keys, and the slot of each in a dictionary's tuple of values."""

    __slots__ = ("keys", "slots")
    _fields = ("keys",)
    keys: tuple[str, ...]
    slots: dict[str, int]

    def __new__(cls, keys: tuple[str, ...]) -> Self:
        return cls._intern(keys)

    def _fill(self, *values: object) -> None:
        super()._fill(*values)
        self.slots = {key: slot for slot, key in enumerate(self.keys)}


class Outline(Interned):
    """What signatures share if they differ only in their attributes' values and their types."""

    __slots__ = _fields = ("name", "layout", "result_count")
    name: str
    layout: Layout
    result_count: int

    def __new__(cls, name: str, layout: Layout, result_count: int) -> Self:
        return cls._intern(name, layout, result_count)


# Most new dictionaries and signatures have a recent layout and outline, found here in less time.
layout_of = lru_cache(256)(Layout)
outline_of = lru_cache(1024)(Outline)
