"""What a rule file gets from `#include "....td"`, or from including a saved table."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from interp.support.diagnostics import Span, error
from interp.tables.packages import dialect_info, dialects_with
from interp.tables.registry import bundled
from interp.tables.table import Table

if TYPE_CHECKING:
    from interp.ir.table_json import ConstraintRecord

# What the `.td` files that we know only by a `table.toml` are taken to include.
_TOML_BASE = "mlir/Interfaces/InferTypeOpInterface.td"


class IncludedFile(TypedDict):
    dialects: list[str]
    extends: str  # a file whose constraints this one gives too, or ""
    names: list[str]  # of the constraints that it adds


class IncludeIndex(TypedDict):
    """`includes.json`: what each of MLIR's `.td` files gives to a rule file."""

    source: str
    licence: str
    files: dict[str, IncludedFile]
    constraints: dict[str, ConstraintRecord]


class Included(NamedTuple):
    """`constraints` maps the name of each ODS constraint and interface to what it takes:
    "attribute", "type" or "op". An op's groups, attributes and `infers_results` are in its table.
    """

    tables: tuple[Table, ...]
    bundled: bool  # if so, bytecode need not carry the tables
    dependencies: tuple[str, ...]  # the files that were read
    constraints: dict[str, str]
    patterns: int = 0  # `Pat<>` rules, which are not taken


def load_include(
    spelled: str, resolved_path: str | None, include_dirs: Iterable[str], span: Span | None
) -> Included:
    """`resolved_path` is where the caller's search found the file, if it did.

    The bundled tables come first, even if the file exists, so that a rule means the same on
    every machine. The exceptions are those for which `is_always_bundled` is false.
    """
    key = os.path.normpath(spelled).replace(os.sep, "/")
    if is_always_bundled(key) or (resolved_path is None and key in _index()["files"]):
        return _bundled_include(key)
    if spelled.endswith(".json"):
        if resolved_path is None:
            raise error(f"unable to open include file `{spelled}`", span)
        table = Table.load(resolved_path)
        dependencies: tuple[str, ...] = (resolved_path,)
        patterns = 0
    else:
        from interp.tables.tblgen.run import run_tblgen

        if resolved_path is None and not key.startswith("mlir/"):
            raise error(f"unable to open include file `{spelled}`", span)
        table, dependencies, patterns = run_tblgen(resolved_path or spelled, include_dirs, span)
    # The rule must see the same facts as the run, in which the bundled ones come first.
    ops = {name: op for name, op in table.data["ops"].items() if not _is_fixed(name)}
    dialects = dict.fromkeys(name.partition(".")[0] for name in table.names() if name not in ops)
    tables = (Table(table.data | {"ops": ops}), *filter(None, map(bundled, dialects)))
    return Included(tables, False, dependencies, _kinds([table]), patterns)


def is_always_bundled(spelled: str) -> bool:
    """Whether we have a table for the path, and use it even if the user has such a file."""
    if entry := _index()["files"].get(spelled):
        return not any(dialect_info(dialect).yields_to_file for dialect in entry["dialects"])
    return spelled in _toml_includes()


def bundled_constraints() -> dict[str, ConstraintRecord]:
    """Every constraint that a bundled include can give, by name."""
    constraints = dict(_index()["constraints"])
    for dialect in _toml_includes().values():
        table = bundled(dialect)
        constraints = (table.constraints if table else {}) | constraints
    return constraints


@cache
def _index() -> IncludeIndex:
    with open(os.path.join(os.path.dirname(__file__), "includes.json"), "rb") as file:
        index: IncludeIndex = json.load(file)
    return index


def _toml_includes() -> dict[str, str]:
    """The dialect of each `.td` file that no package ships, so that its table is our own."""
    dialects = dialects_with("table.toml")
    return {path: dialect for dialect in dialects for path in dialect_info(dialect).td_files}


def _is_fixed(name: str) -> bool:
    dialect = name.partition(".")[0]
    table = None if dialect_info(dialect).replaceable else bundled(dialect)
    return table is not None and table.op(name) is not None


def _kinds(tables: Iterable[Table]) -> dict[str, str]:
    return {name: entry["on"] for table in tables for name, entry in table.constraints.items()}


def _bundled_include(path: str) -> Included:
    files, constraints = _index()["files"], _index()["constraints"]
    is_indexed = path in files
    dialects = files[path]["dialects"] if is_indexed else [_toml_includes()[path]]
    tables = tuple(filter(None, map(bundled, dialects)))
    kinds = {} if is_indexed else _kinds(tables)
    path = path if is_indexed else _TOML_BASE
    while path:
        kinds |= {name: constraints[name]["on"] for name in files[path]["names"]}
        path = files[path]["extends"]
    return Included(tables, True, (), kinds)
