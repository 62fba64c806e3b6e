"""Damaging text and bytecode, mostly in ways that get past the first checks."""

from __future__ import annotations

import json
import re
import struct
import zlib
from typing import Any

from interp.bytecode import pdlc
from interp.bytecode.program import OPCODES, Program
from pdl.tools.fuzz.generate.dice import Dice

_TOKEN = re.compile(r"\s+|[%^#!@]?[\w.$]+|->|=>|.", re.DOTALL)
_ODD_TOKENS = (
    *'(){}[]<>,:;=?*-+."\\%^#!@x\0\r\n\u00e9\ufeff',
    "->", "=>", "//", "::", '""', '"\\ff"', "[{", "{-#", "%0#9", "%0:0", "(" * 1500, "() -> ()",
    "loc(unknown)", "op<>", "_", "not", "let", "return", "\u0663",
)  # fmt: skip
_ODD_NUMBERS = ("0", "1", "2", "-1", "1.5", "0x7F", "1e999", "4294967296", "9" * 30, "9" * 5000)
_ODD_TYPES = (
    "i0", "i1", "ui8", "i16777215", "index", "f16", "f4E2M1FN", "none", "tuple<>", "!toy.t",
    "tensor<*xf32>", "tensor<?x0xi8>", "tensor<4294967296x4294967296xi8>", "complex<i1>",
)  # fmt: skip
_ODD_ATTRIBUTES = ("unit", "true", "[]", "{}", "array<i32>", "array<i64: -1, 9>", "#toy.a", "@f")

# Phrases that can stand in for each other, and others that could.
_PHRASES: tuple[tuple[str, tuple[str, ...]], ...] = (
    (r"(?<![\w%^#.])\d+\b|(?<=[<x])\d+(?=x)|(?<=\w[.#])\d+\b", _ODD_NUMBERS),
    (r"\b(?:tensor|memref|vector)<[^<>]*>|(?:\b|(?<=x))(?:[if]\d+|index)\b", _ODD_TYPES),
    (r"(?<== )(?:[\d.]+ : \w+|array<[^<>]*>|#[\w.]+<[^<>]*>|\[[^][]*\])", _ODD_ATTRIBUTES),
    (r"%\w+(?![\w:]| =)", ()),
    (r"(?<!let )\b[aotuv]\d+\b", ("_", "()")),
    (r"(?<![!#])\b[a-z_]+\.[a-z_]+\b", ()),
    (r"\b(?:Value|Type)(?:Range)?\b|\bAttr\b", ("Op", "Value", "ValueRange", "TypeRange")),
    (r"\^\w+", ()),
    (r"@\w+", ()),
    (r"(?m)^ .*\n", ("",)),
)

_ODD_VALUES: tuple[object, ...] = (
    0,
    1,
    2,
    7,
    -1,
    1 << 32,
    1 << 70,
    None,
    True,
    0.5,
    "",
    "op",
    [],
    {},
)
_CHECKED_FROM = 12  # the checksum ends the header, and covers all after it


def mutate_text(dice: Dice, text: str) -> str:
    for _ in range(dice.pick([1, 1, 1, 2, 3])):
        text = _swap_phrase(dice, text) if dice.chance(75) else _break_token(dice, text)
    return text


def _swap_phrase(dice: Dice, text: str) -> str:
    """This usually keeps the syntax right. All copies may change, so that types still agree."""
    present = [(found, odd) for form, odd in _PHRASES if (found := list(re.finditer(form, text)))]
    if not present:
        return text
    phrases, odd = dice.pick(present)
    old = dice.pick(phrases)
    new = dice.pick(odd) if odd and dice.chance(50) else dice.pick(phrases)[0]
    for one in reversed([p for p in phrases if p[0] == old[0]] if dice.chance(30) else [old]):
        text = text[: one.start()] + new + text[one.end() :]
    return text


def _break_token(dice: Dice, text: str) -> str:
    tokens = _TOKEN.findall(text) or [""]
    at, odd = dice.below(len(tokens)), dice.pick(_ODD_TOKENS)
    end = len(tokens) if dice.chance(10) else at + dice.pick([1, 1, 1, 3])
    tokens[at:end] = dice.pick([[], [odd], [odd, tokens[at]], [dice.pick(tokens), tokens[at]]])
    return "".join(tokens)


def mutate_bytecode(dice: Dice, program: Program) -> bytes:
    """The checksum is nearly always made right again, so that the other checks have their turn."""
    if dice.chance(50):
        for _ in range(dice.pick([1, 1, 2, 3])):
            program = _mutate_instruction(dice, program)
        return pdlc.dumps(program)
    data = pdlc.dumps(program)
    (length,) = struct.unpack_from("<I", data, _CHECKED_FROM)
    start = _CHECKED_FROM + 4
    index, code = json.loads(data[start : start + length]), bytearray(data[start + length :])
    if dice.chance(70):
        _mutate_json(dice, index)
    else:
        small_number = dice.below(40)
        word = dice.below(len(code) // 4)
        byte = 3 if dice.chance(10) else 0  # the word's highest or lowest
        code[word * 4 + byte] = small_number
    text = json.dumps(index).encode()
    body = bytearray(struct.pack("<I", len(text)) + text + code)
    if dice.chance(10):
        at = dice.below(len(body))
        body[at : dice.pick([at + 1, at, len(body)])] = [dice.below(256)]
    checksum = struct.pack("<I", zlib.crc32(body) ^ dice.chance(4))
    return data[: _CHECKED_FROM - 4] + checksum + bytes(body)


def _mutate_instruction(dice: Dice, program: Program) -> Program:
    functions = [program.matcher, *program.rewriters]
    which = dice.below(len(functions)) if dice.chance(40) else 0
    code, kinds = list(functions[which].code), functions[which].registers
    at = dice.below(len(code))
    old, other = code[at], dice.pick(code)

    def register(like: int) -> int:
        return dice.pick([r for r, kind in enumerate(kinds) if kind == kinds[like]])

    alike = [one for one in code if OPCODES[one.opcode].data == OPCODES[old.opcode].data]
    code[at] = dice.pick(
        [
            old._replace(args=tuple([register(r) if dice.chance(70) else r for r in old.args])),
            old._replace(args=tuple(map(register, old.args))),
            old._replace(targets=tuple(dice.shuffled(old.targets))),
            old._replace(targets=tuple([at + dice.below(len(code) - at) for _ in old.targets])),
            old._replace(data=dice.pick(alike).data),
            old._replace(opcode=other.opcode, data=other.data),
            other._replace(targets=(at + 1,) * len(other.targets)),
        ]
    )
    functions[which] = functions[which]._replace(code=tuple(code))
    return program._replace(matcher=functions[0], rewriters=tuple(functions[1:]))


def _mutate_json(dice: Dice, document: Any) -> None:
    """Change or delete one entry, at any depth."""
    places = []
    pending = [dice.pick([document, *[document[key] for key in ("pool", "rules", "functions")]])]
    for holder in pending:
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], list | dict):
                pending.append(holder[key])
    holder, key = dice.pick(places)
    alike = [other[at] for other, at in places if type(other[at]) is type(holder[key])]
    if dice.chance(10):
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(dice.pick(dice.pick([alike, _ODD_VALUES]))))
