"""One object for each value, so that equality is identity and equal things share memory.

The table holds its objects weakly. It drops dead entries whenever it has grown fourfold, which
bounds it by the live objects without the cost of a callback for each. A dead entry still holds its
key, which may be a long string, so it also drops them whenever much text has been read.
"""

from __future__ import annotations

from _thread import RLock
from _weakref import ReferenceType, ref
from typing import Any, ClassVar, Self, TypeVar

_T = TypeVar("_T")

_SMALLEST_SWEEP = 1 << 14
_GROWTH = 4
_TEXT_PER_ENTRY = 256  # characters, which take longer to read than an entry takes to sweep

_table: dict[tuple[object, ...], ReferenceType[Any]] = {}
_lock = RLock()
_sweep_at = _SMALLEST_SWEEP
_text_read = 0


class Interned:
    """Base of immutable values. A subclass lists in `_fields` what its constructor takes."""

    __slots__ = ("__weakref__",)
    _fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _intern(cls, *values: object) -> Self:
        key = (cls, values)
        entry = _table.get(key)
        found: Self | None = entry() if entry else None
        if found is not None:
            return found
        made = object.__new__(cls)
        made._fill(*values)
        fresh = ref(made)
        if _table.setdefault(key, fresh) is not fresh:
            return _resolve_collision(key, made)
        if len(_table) > _sweep_at:
            sweep()
        return made

    def _fill(self, *values: object) -> None:
        for field, value in zip(self._fields, values, strict=True):
            setattr(self, field, value)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), tuple(getattr(self, field) for field in self._fields)


def _resolve_collision(key: tuple[object, ...], made: _T) -> _T:
    """The key has an entry: that of a dead object, or of one from a quicker thread."""
    with _lock:
        existing: _T | None = _table.setdefault(key, ref(made))()
        if existing is not None:
            return existing
        _table[key] = ref(made)
        return made


def before_reading(characters: int) -> None:
    """Count a text that new objects will come from, and sweep if earlier ones add up to much."""
    global _text_read
    if _text_read > _TEXT_PER_ENTRY * _sweep_at:
        _text_read = 0
        sweep()
    _text_read += characters


def sweep() -> int:
    """Drop the entries of dead objects, and return how many entries are left."""
    global _sweep_at
    with _lock:
        # A dropped key releases its parts, whose entries may then be dead too.
        while _drop_dead() * 16 > len(_table):
            pass
        _sweep_at = max(_SMALLEST_SWEEP, _GROWTH * len(_table))
        return len(_table)


def _drop_dead() -> int:
    """The newest first: a key holds older objects, which die with it and go in the same pass."""
    entries = list(_table.copy().items())
    dropped = 0
    while entries:
        key, entry = entries.pop()
        if entry() is None:
            del _table[key]
            dropped += 1
    return dropped


class Spelled(Interned):
    """A value with one canonical spelling in MLIR text."""

    __slots__ = ("_text",)
    _text: str

    @property
    def text(self) -> str:
        try:
            return self._text
        except AttributeError:
            pass
        self._text = self._spell()
        return self._text

    def _spell(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text})"
