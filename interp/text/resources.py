"""Finding the blobs in `{-# dialect_resources: {builtin: {...}} #-}`, which is kept as text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from interp.ir.core import Module
from interp.syntax.scanner import STRING, Scanner

_BLOBS = ("dialect_resources", "builtin")
_VALUE = re.compile(rf"{STRING}|true|false")


class Entry(NamedTuple):
    """`name: value`, where the value is a blob or more entries. `comma` is the one after it."""

    path: tuple[str, ...]
    start: int
    end: int
    comma: int | None
    inner: list["Entry"]


def resource_sections(module: Module) -> list[Entry]:
    """Each `{-# #-}` of the file, as an entry without a name."""
    sections = []
    for start, end in module.sections:
        if module.source.text.startswith("{-#", start):
            scanner = Scanner(module.source)
            scanner.advance(start + len("{-#"))
            sections.append(Entry((), start, end, None, _entries(scanner, ())))
    return sections


def _entries(scanner: Scanner, path: tuple[str, ...]) -> list[Entry]:
    """The reader has checked this text."""
    entries = []
    while not scanner.at(("}", "#-}")):
        start = scanner.pos
        own_path = (*path, scanner.word_or_string("a resource's name"))
        scanner.expect(":")
        inner = []
        if value := _VALUE.match(scanner.text, scanner.pos):
            scanner.advance(value.end())
        else:
            scanner.expect("{")
            inner = _entries(scanner, own_path)
            scanner.expect("}")
        end = scanner.last
        comma = scanner.last - 1 if scanner.accept(",") else None
        entries.append(Entry(own_path, start, end, comma, inner))
    return entries


def blobs(entry: Entry) -> Iterator[Entry]:
    if entry.path[:-1] == _BLOBS:
        yield entry
    else:
        for inner in entry.inner:
            yield from blobs(inner)
