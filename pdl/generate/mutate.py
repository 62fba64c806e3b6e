"""Damaging text and bytecode, mostly in ways that get past the first check."""

from __future__ import annotations

import json
import re
import struct
import zlib
from typing import Any

from pdl.generate.dice import Dice

_TOKEN = re.compile(r"\s+|[%^#!@]?[\w.$]+|->|=>|.", re.DOTALL)
_CLASSES = (r"-?\d", r"%", r"[a-z]\w*\.", r"[if]\d", r"[A-Z]", r"[a-z]", r"[\^#!@]", r"\W")
_ODD_TOKENS = (
    *'(){}[]<>,:;=?*-+."\\%^#!@x\0\r\n\u00e9\ufeff',
    "0", "-1", "1.5", "0x7F", "1e999", "4294967296", "9" * 30, "9" * 5000, "\u0663",
    "->", "=>", "//", "::", '""', '"\\ff"', "[{", "{-#", "%0#9", "%0:0", "(" * 1500,
    "i0", "i1", "i16777216", "index", "f16", "none", "tensor<*xf32>", "tensor<?x0xi8>", "() -> ()",
    "unit", "true", "dense<>", "array<i32>", "loc(unknown)", "!toy.t", "#toy.a",
    "op<>", "_", "not", "let", "return", "Value", "ValueRange", "Op", "Attr", "TypeRange",
)  # fmt: skip
_ODD_VALUES: tuple[Any, ...] = (0, 1, 2, 7, -1, 1 << 32, 1 << 70, None, True, 0.5, "", "op", [], {})
_CHECKED_FROM = 12  # the checksum ends the header, and covers all after it


def mutate_text(dice: Dice, text: str) -> str:
    for _ in range(dice.pick([1, 1, 2, 3])):
        pieces = text.splitlines(keepends=True) if dice.chance(20) else _TOKEN.findall(text)
        places = [at for at, piece in enumerate(pieces) if not piece.isspace()]
        if not places:
            break
        at = dice.pick(places)
        kind = next((c for c in _CLASSES if re.match(c, pieces[at])), "")
        alike = dice.pick([piece for piece in pieces if re.match(kind, piece)])
        odd, any_piece = dice.pick(_ODD_TOKENS), pieces[dice.pick(places)]
        changes = [[alike], [alike], [alike], [], [odd], [odd, pieces[at]], [any_piece, pieces[at]]]
        pieces[at : len(pieces) if dice.chance(3) else at + dice.pick([1, 1, 1, 1, 3])] = dice.pick(
            changes
        )
        text = "".join(pieces)
    return text


def mutate_bytecode(dice: Dice, data: bytes) -> bytes:
    """The checksum is nearly always made right again, so that the other checks have their turn."""
    (length,) = struct.unpack_from("<I", data, _CHECKED_FROM)
    start = _CHECKED_FROM + 4
    index, code = json.loads(data[start : start + length]), data[start + length :]
    words = list(struct.unpack(f"<{len(code) // 4}I", code))
    for _ in range(dice.pick([1, 1, 2])):
        if dice.chance(50):
            _mutate_json(dice, index)
        else:
            at = dice.below(len(words))
            choices = [words[at] + 1, words[at] - 1, dice.pick(words), 0, dice.below(40), -1]
            words[at] = dice.pick(choices) % (1 << 32)
    text = json.dumps(index).encode()
    body = bytearray(struct.pack("<I", len(text)) + text + struct.pack(f"<{len(words)}I", *words))
    if dice.chance(10):
        at = dice.below(len(body))
        body[at : dice.pick([at + 1, at, len(body)])] = [dice.below(256)]
    checksum = struct.pack("<I", zlib.crc32(body) ^ dice.chance(2))
    return data[: _CHECKED_FROM - 4] + checksum + bytes(body)


def _mutate_json(dice: Dice, document: Any) -> None:
    places: list[tuple[Any, Any]] = []
    pending = [document]
    for holder in pending:
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            pending += [holder[key]] * isinstance(holder[key], list | dict)
    holder, key = dice.pick(places)
    alike = [other[at] for other, at in places if type(other[at]) is type(holder[key])]
    if dice.chance(10):
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(dice.pick(dice.pick([alike, _ODD_VALUES]))))
