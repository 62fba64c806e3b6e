"""MLIR's string literals. Bytes that are not UTF-8 are held as lone surrogates."""

from __future__ import annotations

import re

_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_SPELLINGS = {n: f"\\{n:02X}" for n in (*range(32), 34, *range(127, 256))} | {92: "\\\\"}


def quote(text: str) -> str:
    as_bytes = text.encode(errors="surrogateescape").decode("latin-1")
    return f'"{as_bytes.translate(_SPELLINGS)}"'


def unquote(literal: str) -> str:
    """The value of a well-formed literal, given with its quotes."""
    body = literal[1:-1]
    if "\\" not in body:
        return body
    data = re.sub(
        rb"\\([0-9a-fA-F]{2}|.)",
        lambda escape: _ESCAPES.get(escape[1]) or bytes.fromhex(escape[1].decode()),
        body.encode(errors="surrogateescape"),
    )
    return data.decode(errors="surrogateescape")


def bare_or_quoted(name: str) -> str:
    """A dictionary key or a symbol's name, quoted only if it must be."""
    as_identifier = name[:1] + name[1:].replace(".", "_").replace("$", "_")
    return name if name.isascii() and as_identifier.isidentifier() else quote(name)
