"""What a file in MLIR's binary format says of itself: who wrote it, and with which dialects.

An op's properties are stored in its dialect's own encoding, which may change from one release to
the next. An MLIR that lacks the dialect, but allows unregistered ones, silently misreads them.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_MAGIC_LENGTH = 4

_STRINGS, _DIALECTS = 0, 1  # the IDs of sections
_ALIGNED = 0x80  # a flag on an ID

_NATIVE_PROPERTIES = 5  # the first version of the format that has dialects encode properties
_NEWEST = 6


class Header(NamedTuple):
    version: int
    producer: str  # such as "MLIR22.1.0"
    dialects: tuple[str, ...]  # whose ops only a reader that knows the dialect can decode

    @property
    def release(self) -> str:
        """The producer without MLIR's minor version, as that changes no encoding."""
        found = re.match(r"MLIR[0-9]+", self.producer)
        return found[0] if found else self.producer

    @property
    def artifact_version(self) -> str | None:
        """The version of StableHLO, if the file is one of its portable artifacts."""
        found = re.fullmatch(r"StableHLO_v([0-9]+\.[0-9]+\.[0-9]+)", self.producer)
        return found[1] if found else None


def read_header(data: bytes) -> Header:
    """Raises ValueError, which says why."""
    reader = _Reader(memoryview(data))
    reader.take(_MAGIC_LENGTH)
    version = reader.integer()
    if version > _NEWEST:
        raise ValueError(f"it has version {version}, and the newest that we know is {_NEWEST}")
    producer = bytes(iter(reader.byte, 0)).decode(errors="replace")
    sections = {}
    while not reader.at_end():
        number, content = reader.section()
        sections[number] = content
    if not {_STRINGS, _DIALECTS} <= sections.keys():
        raise ValueError("it is cut short")
    try:
        strings = _strings(sections[_STRINGS])
        dialects = _registered_dialects(sections[_DIALECTS], strings, version)
    except IndexError:
        raise ValueError("its list of dialects is damaged") from None
    return Header(version, producer, dialects)


def _strings(reader: _Reader) -> list[memoryview]:
    """Their lengths come first, in reverse. Each string ends in a NUL."""
    lengths = [reader.integer() for _ in range(reader.integer())]
    return [reader.take(length)[:-1] for length in reversed(lengths)]


def _registered_dialects(
    reader: _Reader, strings: list[memoryview], version: int
) -> tuple[str, ...]:
    """Those with an op that the producer knew. It wrote the others in a form that all can read."""
    if version < _NATIVE_PROPERTIES:
        return ()
    names = []
    for _ in range(reader.integer()):
        index, has_version = divmod(reader.integer(), 2)
        names.append(bytes(strings[index]).decode(errors="replace"))
        if has_version:
            reader.section()
    reader.integer()  # how many op names there are in all
    registered: dict[str, None] = {}
    while not reader.at_end():
        dialect = names[reader.integer()]
        for _ in range(reader.integer()):
            if reader.integer() & 1:
                registered[dialect] = None
    return tuple(registered)


class _Reader:
    def __init__(self, data: memoryview, offset: int = 0) -> None:
        self._data = data
        self._offset = offset  # in the file, by which sections are aligned

    def at_end(self) -> bool:
        return not self._data

    def take(self, count: int) -> memoryview:
        if count > len(self._data):
            raise ValueError("it is cut short")
        taken, self._data = self._data[:count], self._data[count:]
        self._offset += count
        return taken

    def byte(self) -> int:
        return self.take(1)[0]

    def integer(self) -> int:
        """The first byte's trailing zeros say how many more bytes there are."""
        first = self.byte()
        if first == 0:
            return int.from_bytes(self.take(8), "little")
        size = (first & -first).bit_length()
        return int.from_bytes(bytes([first, *self.take(size - 1)]), "little") >> size

    def section(self) -> tuple[int, _Reader]:
        number = self.byte()
        length = self.integer()
        if number & _ALIGNED:
            alignment = self.integer() or 1
            self.take(-self._offset % alignment)
        offset = self._offset
        return number & ~_ALIGNED, _Reader(self.take(length), offset)
