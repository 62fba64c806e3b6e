"""Checking a table that comes from a user or from bytecode, so that nothing later trips on it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection
from typing import cast

from interp.ir.opinfo import OPTIONAL, SINGLE, VARIADIC
from interp.ir.table_json import DefinitionRecord, OpRecord, ParameterRecord, TableData
from interp.support.diagnostics import PdlError, Source, error, shorten, suggestion
from interp.tables import table
from interp.tables.constraints import KINDS, MEASURES, PARTS
from interp.tables.definition_format import parse_format
from interp.tables.literals import parse_attribute, parse_type

_MAX_TEST_DEPTH = 50

Path = tuple[str | int, ...]
Check = Callable[[object, Path], None]


class _SchemaError(Exception):
    def __init__(self, path: Path, message: str) -> None:
        self.path, self.message = path, message


def parse_table(source: Source) -> TableData:
    try:
        # A space takes the place of a byte order mark, so that offsets stay right.
        data = json.loads(re.sub("^\ufeff", " ", source.text))
    except json.JSONDecodeError as problem:
        message = f"the op table is not valid JSON: {problem.msg}"
        if source.name.endswith(".td"):
            message = (
                "this is TableGen, not an op table; save one with "
                f"'pdl dialect {source.name} -o TABLE.json', or #include the file in your rules"
            )
        raise error(message, source.place(problem.pos)) from None
    except (RecursionError, ValueError):
        message = "the op table nests too deeply, or has too long a number"
        raise error(message, source.place(0)) from None
    return check_table(data, source)


def check_table(data: object, source: Source) -> TableData:
    if not isinstance(data, dict) or data.get("format") != table.FORMAT:
        raise error("this is not an op table; `pdl dialect` makes one", source.place(0))
    try:
        version = data.get("version")
        if type(version) is int and version > table.NEWEST_VERSION:
            raise _SchemaError(("version",), f"version {version} needs a newer pdl")
        _TABLE(data, ())
        for name, op in data["ops"].items():
            _check_references(op, data.get("enums", {}), ("ops", name))
        for name, definition in data.get("definitions", {}).items():
            _require(version != 1, ("definitions",), "these need version 2")
            _check_definition(name, definition, ("definitions", name))
    except _SchemaError as problem:
        offset = 0
        for key in problem.path:  # each key is looked for after the one that holds it
            if isinstance(key, str):
                offset = max(offset, source.text.find(f"{json.dumps(key)}:", offset))
        path = "/".join(shorten(str(key)) for key in problem.path) or "top level"
        message = f"bad op table, at {path}: {problem.message}"
        raise error(message, source.place(offset)) from None
    return cast(TableData, data)


def _require(holds: object, path: Path, message: str) -> None:
    if not holds:
        raise _SchemaError(path, message)


def _plain(kind: type, noun: str) -> Check:
    return lambda value, path: _require(type(value) is kind, path, f"expected {noun}")


_TEXT = _plain(str, "a string")
_FLAG = _plain(bool, "true or false")
_NUMBER = _plain(int, "an integer")


def _as_list(value: object, path: Path) -> list[object]:
    if type(value) is not list:
        raise _SchemaError(path, "expected a list")
    return value


def _as_object(value: object, path: Path) -> dict[str, object]:
    if type(value) is not dict:
        raise _SchemaError(path, "expected an object")
    return value


def _matching(pattern: str, noun: str) -> Check:
    return lambda value, path: _require(
        isinstance(value, str) and re.fullmatch(pattern, value), path, f"expected {noun}"
    )


def _one_of(choices: Collection[object]) -> Check:
    listed = tuple(choices)
    message = f"expected one of {', '.join(map(str, listed))}"
    return lambda value, path: _require(value in listed, path, message)


def _list_of(check: Check) -> Check:
    def check_list(value: object, path: Path) -> None:
        for index, item in enumerate(_as_list(value, path)):
            check(item, (*path, index))

    return check_list


def _map_of(check: Check) -> Check:
    def check_map(value: object, path: Path) -> None:
        for key, item in _as_object(value, path).items():
            _TEXT(key, path)
            check(item, (*path, key))

    return check_map


def _record(*required: str, **fields: Check) -> Check:
    def check_record(value: object, path: Path) -> None:
        record = _as_object(value, path)
        for key, item in record.items():
            if key not in fields:
                raise _SchemaError((*path, key), f"unknown field{suggestion(str(key), fields)}")
            fields[key](item, (*path, key))
        for key in required:
            _require(key in record, path, f"'{key}' is missing")

    return check_record


def _test(value: object, path: Path, depth: int = 0) -> None:
    _require(depth < _MAX_TEST_DEPTH, path, "the test nests too deeply")
    if isinstance(value, str):
        _require(value in KINDS, path, f"unknown test '{shorten(value)}'")
        return
    if not (isinstance(value, list) and value and type(value[0]) is str):
        raise _SchemaError(path, "expected a test")
    head, *rest = value
    if head in ("is", "dialect", "trait"):
        _require(list(map(type, rest)) == [str], path, f"'{head}' takes one string")
    elif head in MEASURES:
        bounds = len(rest) == 2 and all(item is None or type(item) is int for item in rest)
        _require(bounds, path, f"'{head}' takes two bounds")
    else:
        known = head in ("all", "any") or (head in ("not", "each", *PARTS) and len(rest) == 1)
        _require(known, path, f"unknown test '{shorten(head)}' of {len(rest)} parts")
        for part in rest:
            _test(part, path, depth + 1)


def _relation(value: object, path: Path) -> None:
    _list_of(_TEXT)(value, path)
    words = _as_list(value, path)
    _require(words, path, "expected a rule and names")
    _one_of(table.RELATIONS)(words[0], path)
    _require(len(words) == 3 or str(words[0]).startswith("same"), path, "expected two names")


def _mlir_text(parse: Callable[[str], object]) -> Check:
    def check_text(value: object, path: Path) -> None:
        _TEXT(value, path)
        try:
            parse(str(value))
        except PdlError as problem:
            raise _SchemaError(path, problem.diagnostics[0].message) from None

    return check_text


def _check_references(op: OpRecord, enums: Collection[str], path: Path) -> None:
    groups = [*op.get("operands", ()), *op.get("results", ())]
    groups += [*op.get("regions", ()), *op.get("successors", ())]
    names = [group["name"] for group in groups]
    names += [entry["name"] for entry in op.get("attributes", ())]
    names = [name for name in names if name]
    _require(len(set(names)) == len(names), path, "two of its parts have one name")
    for index, entry in enumerate(op.get("attributes", ())):
        here, kind = (*path, "attributes", index), entry.get("kind")
        _require(kind != "enum" or entry.get("enum") in enums, here, "its enum is not in the table")
        has_element = re.fullmatch(r"i(1|8|16|32|64)|f(32|64)", entry.get("type", ""))
        _require(kind != "dense_array" or has_element, here, "expected an array's element type")


def _check_definition(name: str, definition: DefinitionRecord, path: Path) -> None:
    _DEFINED_NAME(name, path)
    parameters = definition.get("parameters", [])
    for index, parameter in enumerate(parameters):
        _check_parameter(parameter, (*path, "parameters", index))
    try:
        parse_format(definition.get("format", ""), [entry["name"] for entry in parameters])
    except ValueError as problem:
        raise _SchemaError((*path, "format"), str(problem)) from None


def _check_parameter(parameter: ParameterRecord, path: Path) -> None:
    kind, default = parameter["kind"], parameter.get("default")
    if types := {"integer": "[su]i(8|16|32|64)", "float": "f(32|64)"}.get(kind):
        _matching(types, f"the type of the {kind}")(parameter.get("type"), (*path, "type"))
    cases = parameter.get("enum", {"cases": {}})["cases"]
    _require(bool(cases) == (kind == "enum"), path, "an enum, and nothing else, has cases")
    classes = {"integer": int, "bool": bool, "float": float, "string": str, "enum": str}
    fits = type(default) is classes.get(kind) and (not cases or default in cases)
    _require(default is None or fits, (*path, "default"), f"expected a default of the kind {kind}")


_DEFINED_NAME = _matching(r"[!#][\w$]+\.\S+", "a name such as !toy.pair")
_MNEMONIC = _matching(r"[\w$]+\.[\w$.]+", "a name such as arith.overflow")
_CONSTRAINED = {
    "name": _matching(r"\w*", "a name"),
    "constraint": _TEXT,
    "test": _test,
    "type": _mlir_text(parse_type),
}
_ARITY = _one_of((SINGLE, OPTIONAL, VARIADIC))
_GROUPS = _list_of(_record("name", **_CONSTRAINED, arity=_ARITY, segments=_TEXT))
_ATTRIBUTE = _record(
    "name",
    **_CONSTRAINED,
    optional=_FLAG,
    default=_mlir_text(parse_attribute),
    hidden_default=_FLAG,
    kind=_one_of(table.ATTRIBUTE_KINDS),
    enum=_TEXT,
    mnemonic=_MNEMONIC,
)
_OP = _record(
    operands=_GROUPS,
    results=_GROUPS,
    regions=_GROUPS,
    successors=_GROUPS,
    attributes=_list_of(_ATTRIBUTE),
    traits=_list_of(_TEXT),
    relations=_list_of(_relation),
    effects=_list_of(_one_of(("read", "write", "allocate", "free"))),
    format=_TEXT,
    terminator=_TEXT,
    parents=_list_of(_TEXT),
    default_dialect=_TEXT,
    plain_attributes=_FLAG,
)
_ENUM = _record(
    "cases",
    cases=_map_of(_NUMBER),
    type=_matching(r"i[1-9]\d?", "an integer type"),
    mnemonic=_MNEMONIC,
    brackets=_FLAG,
    separator=_matching(r" *[,|] *", "a comma or a bar"),
    groups_first=_FLAG,
)
_PARAMETER = _record(
    "name",
    "kind",
    name=_matching(r"\w+", "a name"),
    kind=_one_of(table.PARAMETER_KINDS),
    list=_FLAG,
    optional=_FLAG,
    default=lambda value, path: None,  # checked with its kind
    type=_TEXT,
    enum=_ENUM,
    quoted=_FLAG,
    definition=_DEFINED_NAME,
    test=_test,
)
_TABLE = _record(
    "version",
    "ops",
    format=_TEXT,
    version=_one_of((table.VERSION, table.NEWEST_VERSION)),
    source=_TEXT,
    licence=_TEXT,
    ops=_map_of(_OP),
    enums=_map_of(_ENUM),
    definitions=_map_of(_record(constraint=_TEXT, format=_TEXT, parameters=_list_of(_PARAMETER))),
    constraints=_map_of(_record("on", on=_one_of(("attribute", "type", "op")), test=_test)),
)
