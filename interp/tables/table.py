"""Op tables: the facts about one dialect's ops that every other part reads.

A table is JSON. Version 1, which will always be read, is this; `?` marks what may be left out.

    {"format": "pdl-op-table", "version": 1, "source"?: text, "licence"?: text,
     "ops": {"dialect.name": OP}, "enums"?: {name: ENUM}, "constraints"?: {name: CONSTRAINT}}

    OP = {
      "operands"?, "results"?, "regions"?, "successors"?: [GROUP],
      "attributes"?: [ATTRIBUTE],
      "traits"?: [name],       ODS names, flattened; see OpInfo
      "relations"?: [[rule, name...]],   between the types of groups and attributes; see RELATIONS
      "effects"?: ["read" | "write" | "allocate" | "free"],   its own: [] is none, absent unknown
      "format"?: text,         its ODS assemblyFormat
      "terminator"?: op name,  that the custom form may leave out of its regions
      "parents"?: [op name],   the only ops that may hold it
      "default_dialect"?: name,          whose prefix ops in its regions may leave out
      "plain_attributes"?: true          it keeps no properties
    }
    GROUP = {
      "name": name, "arity"?: "single" | "optional" | "variadic",
      "constraint"?: name, "test"?: TEST,     the test, if absent, is the named constraint's
      "type"?: MLIR text,      the only type that it can have
      "segments"?: name        the attribute that splits a list of lists
    }
    ATTRIBUTE = {
      "name": name, "optional"?: true,
      "default"?: MLIR text,   only where the generic form spells the default out
      "hidden_default"?: true, it has such a default, but the table cannot say which
      "constraint"?: name, "test"?: TEST,
      "kind"?: one of ATTRIBUTE_KINDS, "type"?: MLIR text, "enum"?: name, "mnemonic"?: name
    }
    ENUM = {
      "cases": {keyword: number},
      "type"?: "i64",          held as an integer attribute of this type, or else
      "mnemonic"?: "arith.overflow",     held as #arith<overflow nsw>, or with
      "brackets"?: true,                 as #arith.overflow<nsw>
      "separator"?: ", ",      it is a set of bit flags, joined by this
      "groups_first"?: true    a case of several bits is printed in place of those bits
    }
    CONSTRAINT = {"on": "attribute" | "type" | "op", "test"?: TEST}

Version 2 adds the dialect's types and attributes. A table without any is still saved as version 1.

    "definitions"?: {"!dialect.type" | "#dialect.attribute": DEFINITION}

    DEFINITION = {
      "constraint"?: name,     of a group of this name, the custom form leaves out the type's name
      "format"?: text,         its assemblyFormat; without one, it is only text
      "parameters"?: [PARAMETER]
    }
    PARAMETER = {
      "name": name, "kind": one of PARAMETER_KINDS, "list"?: true,
      "optional"?: true, "default"?: a JSON value of that kind,
      "type"?: "ui32" | "si64" | "f64"...,      of an integer or a float
      "enum"?: ENUM, "quoted"?: true,           what is not one keyword is written as a string
      "definition"?: name, "test"?: TEST        what a type or an attribute must be
    }

TEST is a small predicate language, given in `constraints.py`. A test is exact, or it is absent.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from interp.ir.opinfo import (
    AttributeInfo,
    EnumInfo,
    GroupInfo,
    OpInfo,
    Test,
)
from interp.support.diagnostics import Source

if TYPE_CHECKING:
    from interp.ir.table_json import ConstraintRecord, DefinitionRecord, TableData

FORMAT, VERSION = "pdl-op-table", 1
NEWEST_VERSION = 2

PARAMETER_KINDS = ("integer", "bool", "float", "string", "enum", "type", "attribute")

ATTRIBUTE_KINDS = (
    "any",  # written in full
    "unit",
    "typed",  # a number or a string; with a "type", that is left out of the custom form
    "symbol_name",  # a string, written @name
    "type",
    "dense_array",  # array<i64: 1, 2>, written [1, 2]; "type" is its element type
    "enum",  # "enum" names it
    "dialect",  # #d.m<...>, written <...> if "mnemonic" is "d.m"
    "property",  # not an attribute in MLIR; only its generic form is known
)

RELATIONS = (
    "same",  # all have one type
    "same_element",
    "same_shape",
    # The rest take two names, and give the second's type from the first's:
    "to_i1",  # the same shape, of i1
    "to_element",  # its element type
    "to_elements",  # its element type, once for each element
    "to_component",  # of a complex type
    "to_inputs",  # of a function type
    "to_results",
    "to_unknown",  # by a rule that the table cannot hold
)


class Table:
    """The ops of one `.td` file. `data` is the JSON that is saved, and embedded in bytecode.

    The constructor trusts its data; `load` and `from_data` check it.
    """

    def __init__(self, data: TableData) -> None:
        self.data = data
        self._ops: dict[str, OpInfo] = {}

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Table:
        from interp.tables.schema import parse_table

        return Table(parse_table(Source.read(path)))

    @staticmethod
    def from_data(data: object, name: str) -> Table:
        """`name` is the file that errors are placed in."""
        from interp.tables.schema import check_table

        return Table(check_table(data, Source(name, "")))

    def dumps(self) -> str:
        return dump_by_lines(self.data)

    def names(self) -> list[str]:
        return list(self.data["ops"])

    def op(self, name: str) -> OpInfo | None:
        if name not in self._ops and name in self.data["ops"]:
            # Signatures compare infos by identity, so racing threads must get the same one.
            self._ops.setdefault(name, OpInfo(name, self.data["ops"][name], self))
        return self._ops.get(name)

    @cached_property
    def enums(self) -> dict[str, EnumInfo]:
        return {name: EnumInfo(**entry) for name, entry in self.data.get("enums", {}).items()}

    @property
    def constraints(self) -> dict[str, ConstraintRecord]:
        return self.data.get("constraints", {})

    @property
    def definitions(self) -> dict[str, DefinitionRecord]:
        return self.data.get("definitions", {})

    @property
    def decides_spelling(self) -> bool:
        """Whether some type or attribute has a canonical text only with this table."""
        return bool(self.enums or self.definitions)

    def test_of(self, entry: GroupInfo | AttributeInfo) -> Test | None:
        """The exact test of a group's types or of an attribute, if the table has one."""
        if entry.test:
            return entry.test
        constraint = self.constraints.get(entry.constraint or "")
        return constraint.get("test") if constraint else None


def dump_by_lines(data: Mapping[str, object]) -> str:
    """JSON with a line for each entry of each section, so that changes make small diffs."""

    def line(key: str, value: object) -> str:
        return f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}"

    def section(key: str, value: object) -> str:
        if not (isinstance(value, dict) and value):
            return line(key, value)
        entries = ",\n ".join([line(*entry) for entry in value.items()])
        return f"{json.dumps(key)}: {{\n {entries}\n}}"

    return "{\n" + ",\n".join([section(*entry) for entry in data.items()]) + "\n}\n"
