"""The types of an op table's JSON, whose fields `interp.tables.table` describes.

Modules that every run loads import these for type checking only, as making them slows start-up.
"""

from __future__ import annotations

from typing import Required, TypedDict

from interp.ir.opinfo import Test


class GroupRecord(TypedDict, total=False):
    """A `GroupInfo` as a table's JSON holds it."""

    name: Required[str]
    arity: str
    constraint: str
    test: Test
    type: str
    segments: str


class AttributeRecord(TypedDict, total=False):
    """An `AttributeInfo` as a table's JSON holds it."""

    name: Required[str]
    optional: bool
    default: str
    hidden_default: bool
    constraint: str
    test: Test
    kind: str
    type: str
    enum: str
    mnemonic: str


class OpRecord(TypedDict, total=False):
    """An `OpInfo` as a table's JSON holds it."""

    operands: list[GroupRecord]
    results: list[GroupRecord]
    regions: list[GroupRecord]
    successors: list[GroupRecord]
    attributes: list[AttributeRecord]
    traits: list[str]
    relations: list[list[str]]
    effects: list[str]
    format: str
    terminator: str
    parents: list[str]
    default_dialect: str
    plain_attributes: bool


class EnumRecord(TypedDict, total=False):
    cases: Required[dict[str, int]]
    type: str
    mnemonic: str
    brackets: bool
    separator: str
    groups_first: bool


class ConstraintRecord(TypedDict, total=False):
    on: Required[str]
    test: Test


class ParameterRecord(TypedDict, total=False):
    name: Required[str]
    kind: Required[str]
    list: bool
    optional: bool
    default: int | float | str
    type: str
    enum: EnumRecord
    quoted: bool
    definition: str
    test: Test


class DefinitionRecord(TypedDict, total=False):
    constraint: str
    format: str
    parameters: list[ParameterRecord]


class TableData(TypedDict, total=False):
    """A table's JSON."""

    format: str
    version: int
    source: str
    licence: str
    ops: Required[dict[str, OpRecord]]
    enums: dict[str, EnumRecord]
    constraints: dict[str, ConstraintRecord]
    definitions: dict[str, DefinitionRecord]
