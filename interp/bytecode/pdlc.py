"""The `.pdlc` file: a program as bytes.

    magic "PDLC" | version | CRC-32 of all that follows | length of the index    4 bytes each
    index        JSON: rules, functions, origins, files, tables, and the pool of constants
    code         32-bit words; for each instruction its opcode, its constant + 1, its origin + 1,
                 then its arguments, results and targets, each list after its length

Numbers are little-endian. Attributes and types are stored as MLIR text. An opcode's number is its
place in `OPCODES`, so that table only ever grows at its end.

Version 2 adds the instructions for choices and regions. A program without them is still written as
version 1, which every release reads.
"""

from __future__ import annotations

import json
import os
import struct
import zlib
from collections.abc import Iterable
from itertools import chain, repeat
from typing import Any, TypeAlias, TypeVar, assert_never

from interp.bytecode.check import DamageError, check_program, require
from interp.bytecode.program import (
    OPCODES,
    STRUCTURE,
    Build,
    Call,
    Chain,
    Condition,
    Count,
    Function,
    Group,
    Instruction,
    Match,
    Origin,
    Payload,
    PayloadKind,
    Pick,
    Program,
    RuleInfo,
    Slot,
)
from interp.ir.types import Type
from interp.support.diagnostics import PdlError, file_error
from interp.support.limits import headroom
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.registry import Dialects
from interp.tables.table import Table

MAGIC = b"PDLC"
VERSION = 2

_HEADER = struct.Struct("<4sII")
_FORMS = [(opcode, form.data) for opcode, form in OPCODES.items()]
_PAYLOAD_KINDS: dict[str, PayloadKind] = {kind: kind for _, kind in _FORMS if kind is not None}
_NUMBERS = {opcode: number for number, opcode in enumerate(OPCODES)}

_Record = TypeVar("_Record", Instruction, Origin)
_Json: TypeAlias = Any  # not yet checked; `loads` reports the error that a wrong one causes
_PoolEntry = tuple[PayloadKind | None, Payload]


def dumps(program: Program) -> bytes:
    pool: dict[_PoolEntry, int] = {}
    words: list[int] = []
    functions = (program.matcher, *program.rewriters)
    for function in functions:
        for opcode, args, results, data, targets, origin in function.code:
            kind = OPCODES[opcode].data
            constant = 0 if kind is None else pool.setdefault((kind, data), len(pool) + 1)
            words += _NUMBERS[opcode], constant, 0 if origin is None else origin + 1
            words += len(args), *args, len(results), *results, len(targets), *targets
    index = {
        "rules": program.rules,
        "functions": [(f.name, f.parameters, f.registers, len(f.code)) for f in functions],
        "origins": program.origins,
        "files": [os.path.basename(file) for file in program.files],
        "tables": [table.data for table in program.tables],
        "first_recorded": program.first_recorded,
        "profiled": program.profiled,
        "hot_layouts": program.hot_layouts,
        "pool": list(pool),
    }
    with headroom:  # spelling a constant recurses
        text = json.dumps(index, separators=(",", ":"), default=str).encode()
    body = struct.pack("<I", len(text)) + text + struct.pack(f"<{len(words)}I", *words)
    version = VERSION if any(one.opcode in STRUCTURE for one in program.matcher.code) else 1
    return _HEADER.pack(MAGIC, version, zlib.crc32(body)) + body


def loads(data: bytes, name: str) -> Program:
    """The program in a file, checked so that the VM can trust it. `name` is for messages."""
    if len(data) < _HEADER.size or not data.startswith(MAGIC):
        raise file_error(name, "this is not a .pdlc file, or it is cut short")
    _, version, checksum = _HEADER.unpack_from(data)
    if not 1 <= version <= VERSION:
        message = f"this bytecode has format version {version}, and this pdl reads 1 to {VERSION}"
        raise file_error(name, f"{message}; upgrade pdl, or compile the rules again")
    try:
        require(zlib.crc32(data[_HEADER.size :]) == checksum, "its checksum is wrong")
        with headroom:
            program = _read(data[_HEADER.size :], name)
        check_program(program)
    except DamageError as problem:
        reason = str(problem)
    except (PdlError, ValueError, TypeError, LookupError, RecursionError, struct.error):
        reason = "its contents are malformed"
    else:
        return program
    raise file_error(name, f"this bytecode is damaged: {reason}; compile the rules again")


def _read(body: bytes, name: str) -> Program:
    (length,) = struct.unpack_from("<I", body)
    index, code = json.loads(body[4 : 4 + length]), body[4 + length :]
    tables = tuple([Table.from_data(data, name) for data in index["tables"]])
    dialects = Dialects(tables)
    pool: list[_PoolEntry] = [(None, None)]
    for word, raw in index["pool"]:
        kind = _PAYLOAD_KINDS[_text(word)]
        pool.append((kind, _payload(kind, raw, dialects)))
    try:
        instructions = _instructions(struct.unpack(f"<{len(code) // 4}I", code), pool)
    except (LookupError, ValueError):
        raise DamageError("an instruction is malformed") from None
    functions, start = [], 0
    for title, parameters, registers, count in index["functions"]:
        own = instructions[start : start + _natural(count)]
        start += count
        require(len(own) == count, "its code is cut short")
        functions.append(Function(_text(title), _natural(parameters), tuple(registers), own))
    require(start == len(instructions), "there is code after the last function")
    return Program(
        functions[0],
        tuple(functions[1:]),
        tuple([RuleInfo(_text(rule[0]), *map(_natural, rule[1:])) for rule in index["rules"]]),
        _origins(index["origins"]),
        tuple(map(_text, index["files"])),
        tables,
        bool(index["first_recorded"]),
        bool(index["profiled"]),
        tuple([(_text(op), tuple(map(_text, keys))) for op, keys in index["hot_layouts"]]),
    )


def _instructions(words: tuple[int, ...], pool: list[_PoolEntry]) -> tuple[Instruction, ...]:
    rows, at = [], 0
    while True:  # in Python 3.11, a loop that tests at its head is never specialised
        if at >= len(words):
            break
        number, constant, origin, length = words[at : at + 4]
        opcode, wanted = _FORMS[number]
        kind, data = pool[constant]
        if kind != wanted:
            raise DamageError("an instruction is malformed")
        after_args = at + 4 + length
        args = words[at + 4 : after_args]
        after_results = after_args + 1 + words[after_args]
        results = words[after_args + 1 : after_results]
        at = after_results + 1 + words[after_results]
        targets = words[after_results + 1 : at]
        rows.append((opcode, args, results, data, targets, origin - 1 if origin else None))
    require(at == len(words), "an instruction is malformed")
    return _as_records(Instruction, rows)


def _origins(rows: _Json) -> tuple[Origin, ...]:
    numbers = [*chain.from_iterable(rows)]
    is_natural = set(map(type, numbers)) <= {int} and min(numbers, default=0) >= 0
    require(is_natural and set(map(len, rows)) <= {len(Origin._fields)}, "a number is malformed")
    return _as_records(Origin, rows)


def _as_records(record: type[_Record], rows: Iterable[Iterable[object]]) -> tuple[_Record, ...]:
    """Named tuples of rows that have the right length, in a third of their constructor's time."""
    return tuple(map(tuple.__new__, repeat(record), rows))


def _payload(kind: PayloadKind, raw: _Json, dialects: Dialects) -> Payload:
    match kind:
        case "match":
            return Match(*map(_natural, raw))
        case "build":
            name, operands, attributes, inferred = raw
            names = tuple(map(_text, attributes))
            return Build(_text(name), _natural(operands), names, bool(inferred))
        case "group":
            index, shape = raw
            return Group(
                None if index is None else _natural(index),
                None if shape is None else tuple(map(bool, shape)),
            )
        case "count":
            return Count(_natural(raw[0]), bool(raw[1]))
        case "call":
            return Call(_text(raw[0]), bool(raw[1]))
        case "condition":
            return _condition(raw)
        case "chain":
            names, condition = raw
            return Chain(tuple(map(_text, names)), _condition(condition))
        case "slot":
            return Slot(*map(_natural, raw))
        case "index":
            return _natural(raw)
        case "index...":
            return tuple(map(_natural, raw))
        case "name":
            return _text(raw)
        case "name...":
            return tuple(map(_text, raw))
        case "attribute":
            return parse_attribute(_text(raw), dialects)
        case "attribute...":
            return tuple([parse_attribute(_text(text), dialects) for text in raw])
        case "type":
            return parse_type(_text(raw), dialects)
        case "types" | "type...":
            return _types(raw, dialects)
        case "types...":
            return tuple([_types(texts, dialects) for texts in raw])
        case _:
            assert_never(kind)


def _condition(raw: _Json) -> Condition:
    return tuple([tuple([Pick(*map(_natural, pick)) for pick in case]) for case in raw])


def _types(raw: _Json, dialects: Dialects) -> tuple[Type, ...]:
    return tuple([parse_type(_text(text), dialects) for text in raw])


def _natural(raw: object) -> int:
    if type(raw) is not int or raw < 0:
        raise DamageError("a number is malformed")
    return raw


def _text(raw: object) -> str:
    if not isinstance(raw, str):
        raise DamageError("a name is malformed")
    raw.encode(errors="surrogateescape")  # JSON can spell characters that no file can
    return raw
