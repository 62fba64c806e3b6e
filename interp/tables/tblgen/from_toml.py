"""Expands each `table.toml`, the op facts of the dialects whose `.td` files no package ships.

Run `python -m interp.tables.tblgen.from_toml` after changing one. A file holds:

    [enums]      name = "CASE CASE", for attributes written #dialect<name CASE>
    [numbered]   the same, for enums held as an i32
    [types]      Name = TEST, a constraint that rules can use; it may name an earlier one
    [phrases]    WORD = "text", which stands for that text in what follows
    [[ops]]      names       ops that share the rest
                 signature   "operand list* -> result"
                 regions     "body branches*"
                 attributes  "name:kind optional?:kind defaulted:kind=text"; a kind is a key of
                             _KINDS, an enum, or #dialect.mnemonic
                 effects     "read write" or "unknown"; none if left out
                 traits, format, parents   as in table.py
"""

from __future__ import annotations

import re
import tomllib
from pathlib import Path

from interp.ir.opinfo import VARIADIC, Test
from interp.tables.table import FORMAT, VERSION, Table

FOLDER = Path(__file__).parents[2] / "dialects"


def _typed(constraint: str, kind: str, type_: str) -> dict[str, object]:
    test = ["all", kind, ["type", ["is", type_]]]
    return {"constraint": constraint, "test": test, "kind": "typed", "type": type_}


def _array(constraint: str, element: str) -> dict[str, object]:
    test = ["all", "DenseArrayAttr", ["element", ["is", element]]]
    return {"constraint": constraint, "test": test, "kind": "dense_array", "type": element}


def _plain(constraint: str, test: str = "", **more: str) -> dict[str, object]:
    return {"constraint": constraint, "test": test or constraint, **more}


_KINDS: dict[str, dict[str, object]] = {
    "any": {},
    "bool": _typed("BoolAttr", "IntegerAttr", "i1"),
    "i32": _typed("I32Attr", "IntegerAttr", "i32"),
    "i64": _typed("I64Attr", "IntegerAttr", "i64"),
    "f32": _typed("F32Attr", "FloatAttr", "f32"),
    "dims": _array("DenseI64ArrayAttr", "i64"),
    "flags": _array("DenseBoolArrayAttr", "i1"),
    "string": _plain("StrAttr", "StringAttr", kind="typed", type="none"),
    "name": _plain("SymbolNameAttr", "StringAttr", kind="symbol_name"),
    "unit": _plain("UnitAttr", kind="unit"),
    "symbol": _plain("FlatSymbolRefAttr"),
    "list": _plain("ArrayAttr"),
    "dictionary": _plain("DictionaryAttr"),
    "elements": _plain("ElementsAttr"),
}


def expand(path: Path) -> Table:
    dialect, source = path.parent.name, tomllib.loads(path.read_text(encoding="utf-8"))
    phrases: dict[str, str] = {}

    def spell_out(text: str) -> str:
        return re.sub(r"\w+", lambda word: phrases.get(word[0], word[0]), " ".join(text.split()))

    for word, text in source.get("phrases", {}).items():
        phrases[word] = spell_out(text)
    ops: dict[str, object] = {}
    for entry in source["ops"]:
        record = _record({key: spell_out(text) for key, text in entry.items()})
        ops |= {f"{dialect}.{name}": record for name in entry["names"].split()}
    enums = {
        name: {"cases": {case: number for number, case in enumerate(cases.split())}}
        | ({"mnemonic": f"{dialect}.{name}"} if section == "enums" else {"type": "i32"})
        for section in ("enums", "numbered")
        for name, cases in source.get(section, {}).items()
    }
    data = {"format": FORMAT, "version": VERSION}
    data |= {"source": source["source"], "licence": source["licence"]}
    data |= {"ops": dict(sorted(ops.items())), "enums": enums}
    tests: dict[str, Test] = {}
    for name, test in source.get("types", {}).items():
        tests[name] = _inline(test, tests)
    data["constraints"] = {name: {"on": "type", "test": test} for name, test in tests.items()}
    return Table.from_data(data, path.name)


def _inline(test: Test, earlier: dict[str, Test]) -> Test:
    if isinstance(test, list):
        return [_inline(part, earlier) for part in test]
    return earlier.get(test, test)


def _record(entry: dict[str, str]) -> dict[str, object]:
    operands, results = entry["signature"].split("->")
    record: dict[str, object] = {
        "operands": _groups(operands),
        "results": _groups(results),
        "regions": _groups(entry.get("regions", "")),
        "attributes": list(map(_attribute, entry.get("attributes", "").split())),
        "traits": sorted(entry.get("traits", "").split()),
        "parents": entry.get("parents", "").split(),
        "format": entry.get("format"),
    }
    record = {key: value for key, value in record.items() if value}
    if entry.get("effects") != "unknown":
        record["effects"] = entry.get("effects", "").split()
    return record


def _groups(text: str) -> list[dict[str, str]]:
    return [
        {"name": word[:-1], "arity": VARIADIC} if word.endswith("*") else {"name": word}
        for word in text.split()
    ]


def _attribute(text: str) -> dict[str, object]:
    name, _, rest = text.partition(":")
    kind, _, default = rest.partition("=")
    record: dict[str, object] = {"name": name.removesuffix("?")}
    if name.endswith("?"):
        record["optional"] = True
    if default:
        record["default"] = default
    if kind.startswith("#"):
        return record | {"kind": "dialect", "mnemonic": kind[1:]}
    return record | _KINDS.get(kind, {"kind": "enum", "enum": kind})


if __name__ == "__main__":
    for source_path in sorted(FOLDER.glob("*/table.toml")):
        source_path.with_suffix(".json").write_text(expand(source_path).dumps(), encoding="utf-8")
