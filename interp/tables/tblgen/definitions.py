"""Reading the definitions of types and attributes out of TableGen's records.

A definition gets its format only if MLIR's generated parser reads all of it with parsers that we
know. Any other stays text.
"""

from __future__ import annotations

import re
from typing import cast

from interp.ir.table_json import DefinitionRecord, TableData
from interp.tables.definition_format import Listing, variables_in
from interp.tables.definitions import Definition
from interp.tables.table import NEWEST_VERSION
from interp.tables.tblgen.predicates import translate
from interp.tables.tblgen.records import Record, Records, compact_cpp, is_a, non_empty

_SCALARS: dict[str, Record] = {
    **{f"int{n}_t": {"kind": "integer", "type": f"si{n}"} for n in (16, 32, 64)},
    **{f"uint{n}_t": {"kind": "integer", "type": f"ui{n}"} for n in (16, 32, 64)},
    "int": {"kind": "integer", "type": "si32"},
    "unsigned": {"kind": "integer", "type": "ui32"},
    "unsignedint": {"kind": "integer", "type": "ui32"},
    "size_t": {"kind": "integer", "type": "ui64"},
    "bool": {"kind": "bool"},
    "float": {"kind": "float", "type": "f32"},
    "double": {"kind": "float", "type": "f64"},
}
_ZEROS = {"integer": 0, "bool": False, "float": 0.0, "string": ""}


class _NeedsCpp(Exception):
    """Only the dialect's C++ knows how this is spelled."""


def with_definitions(data: TableData, dump: Record) -> TableData:
    """The table with the dump's types and attributes. Without any, it keeps its version."""
    definitions = _Definitions(dump).all()
    return data | {"version": NEWEST_VERSION, "definitions": definitions} if definitions else data


class _Definitions:
    def __init__(self, dump: Record) -> None:
        self.records = records = Records(dump)
        self.defined = [r for r in records.all("AttrOrTypeDef") if records.mnemonic(r)]
        enums = records.all("EnumInfo") or records.all("EnumAttrInfo")  # the latter before LLVM 21
        self.enums = {compact_cpp(f"{r['cppNamespace']}::{r['className']}"): r for r in enums}
        self.classes = {compact_cpp(record["cppType"]): record for record in self.defined}

    def name(self, record: Record) -> str:
        return f"{'#' if is_a(record, 'AttrDef') else '!'}{self.records.mnemonic(record)}"

    def all(self) -> dict[str, DefinitionRecord]:
        found = {self.name(record): self.definition(record) for record in self.defined}
        # The short form of a parameter can be read only by that parameter's own format.
        while unreadable := [name for name, entry in found.items() if _holds_text(entry, found)]:
            for name in unreadable:
                found[name] = {"constraint": found[name]["constraint"]}
        return dict(sorted(found.items()))

    def definition(self, record: Record) -> DefinitionRecord:
        as_text: DefinitionRecord = {"constraint": record["!name"]}
        dialect = self.records.get(record["dialect"])
        kind = "Attribute" if is_a(record, "AttrDef") else "Type"
        is_generated = record.get("assemblyFormat") or dialect.get(f"useDefault{kind}PrinterParser")
        if record.get("hasCustomAssemblyFormat") or not is_generated:
            return as_text
        try:
            parameters = [
                self.parameter(name, entry, record)
                for name, entry in self.entries(record)
                if not is_a(entry, "AttributeSelfTypeParameter")
            ]
            syntax = re.sub(r"\s+", " ", record.get("assemblyFormat") or "").strip()
            whole = as_text | {"format": syntax} | non_empty(parameters=parameters)
            _check_lists(Definition(self.name(record), cast(DefinitionRecord, whole)))
        except (_NeedsCpp, ValueError):
            return as_text
        return cast(DefinitionRecord, whole)

    def entries(self, record: Record) -> list[tuple[str, Record]]:
        """Each parameter's name and record. A bare C++ type gets a record too."""
        return [
            (name or "", self.records.get(entry))
            if isinstance(entry, dict)
            else (name or "", {"!superclasses": [], "cppType": entry})
            for entry, name in record["parameters"]["args"]
        ]

    def parameter(self, name: str, entry: Record, owner: Record) -> Record:
        cpp = compact_cpp(entry.get("cppType"))
        wrapped = re.fullmatch(r"(ArrayRef|SmallVector|std::optional)<(.*)>", cpp)
        is_list = bool(wrapped and wrapped[1] != "std::optional")
        item = compact_cpp(wrapped[2]) if wrapped else cpp
        parameter = {"name": name} | self.kind(item, entry, owner) | non_empty(list=is_list)
        default = (entry.get("defaultValue") or "").strip()
        if not default:
            if wrapped and not is_list:
                raise _NeedsCpp
            return parameter
        is_blank = _is_blank(default, entry)
        if is_blank and (wrapped or parameter["kind"] in ("type", "attribute")):
            return parameter | {"optional": True}
        if wrapped:
            raise _NeedsCpp
        value = self.default("" if is_blank else default, parameter["kind"], item, owner)
        return parameter | {"optional": True, "default": value}

    def kind(self, cpp: str, entry: Record, owner: Record) -> Record:
        if cpp == "StringRef" and "printString" in (entry.get("printer") or ""):
            if entry.get("parser"):
                raise _NeedsCpp
            return {"kind": "string"}
        has_own_syntax = entry.get("parser") or entry.get("printer")
        if enum := _look_up(cpp, self.enums, owner):
            is_generated = not has_own_syntax or entry.get("parser") == enum.get("parameterParser")
            if not (is_generated and enum["enumerants"]):
                raise _NeedsCpp
            quoted = non_empty(quoted=not has_own_syntax and enum.get("printBitEnumQuoted") != 0)
            return {"kind": "enum", "enum": self.records.enum_cases(enum)} | quoted
        if has_own_syntax:
            raise _NeedsCpp
        if scalar := _SCALARS.get(cpp.removeprefix("std::")):
            return scalar
        if defined := _look_up(cpp, self.classes, owner):
            kind = "attribute" if is_a(defined, "AttrDef") else "type"
            return {"kind": kind, "definition": self.name(defined)}
        return self.builtin_kind(cpp, entry)

    def builtin_kind(self, cpp: str, entry: Record) -> Record:
        """Of MLIR's own classes, and of interfaces. A dense array has a short form of its own."""
        for class_, kind in (("TypeInterface", "type"), ("AttrInterface", "attribute")):
            if any(r["cppInterfaceName"] == cpp.split("::")[-1] for r in self.records.all(class_)):
                return {"kind": kind}
        test = translate(f"isa<{cpp}>($_self)", {})
        if test is None or re.fullmatch(r"Dense\w+ArrayAttr", cpp):
            raise _NeedsCpp
        test = (entry.get("predicate") and self.records.test(entry)) or test
        kind = "type" if cpp.endswith("Type") else "attribute"
        return {"kind": kind} | non_empty(test=test != "Anything" and test)

    def default(self, cpp: str, kind: str, item: str, owner: Record) -> object:
        """The value of a C++ literal; without one, the zero of its type."""
        if enum := _look_up(item, self.enums, owner):
            for case in map(self.records.get, enum["enumerants"]):
                if case["symbol"] == cpp.rpartition("::")[2] or not (cpp or case["value"]):
                    return case["str"]
        elif not cpp:
            return _ZEROS[kind]
        elif kind == "integer" and re.fullmatch(r"-?(0|[1-9]\d{0,18})", cpp):
            if cpp[0] != "-" or _SCALARS[item.removeprefix("std::")]["type"][0] == "s":
                return int(cpp)
        elif kind == "bool" and cpp in ("true", "false"):
            return cpp == "true"
        elif item == "double" and re.fullmatch(r"-?\d+\.\d*", cpp):
            return float(cpp)
        elif kind == "string" and re.fullmatch(r'"[^"\\]*"', cpp):
            return cpp[1:-1]
        raise _NeedsCpp


def _is_blank(default: str, entry: Record) -> bool:
    """Whether a default is the empty value of the parameter's type. Any other call is unknown."""
    classes = [compact_cpp(entry.get(key)) for key in ("cppType", "cppStorageType")]
    empty = [name + brackets for name in classes if name for brackets in ("()", "{}")]
    return compact_cpp(default) in (*empty, "{}", "nullptr", "std::nullopt")


def _look_up(cpp: str, known: dict[str, Record], owner: Record) -> Record | None:
    """What a C++ name means in the namespace of the definition `owner`."""
    scopes = compact_cpp(owner["cppType"]).split("::")
    names = ["::".join([*scopes[:count], cpp]) for count in reversed(range(len(scopes)))]
    return next((known[name] for name in names if name in known), None)


def _holds_text(entry: DefinitionRecord, found: dict[str, DefinitionRecord]) -> bool:
    nested = [p["definition"] for p in entry.get("parameters", ()) if "definition" in p]
    return any("format" not in found[name] for name in nested)


def _check_lists(definition: Definition) -> None:
    """Among other parameters, a list has no clear end unless it is the last."""
    for piece in definition.pieces:
        if isinstance(piece, Listing):
            names = [variable.name for variable in variables_in(piece)]
            if any(definition.parameters[name].is_list for name in names[:-1]):
                raise _NeedsCpp
