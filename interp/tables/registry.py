"""The tables in force for one run: the user's and the bundled ones, each loaded on first use."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from interp.ir.attributes import EMPTY, Attribute, DictAttr
from interp.ir.core import Signature
from interp.ir.opinfo import OpInfo
from interp.ir.types import Type
from interp.tables.hooks import hooks_of
from interp.tables.packages import FOLDER, dialect_info, dialects_with, has_part
from interp.tables.properties import normalise
from interp.tables.table import Table

if TYPE_CHECKING:
    from interp.tables.definitions import Definition

_MOST_NAMES = 4096  # remembered; a long-lived rule set may meet ever new ones


def bundled_names() -> list[str]:
    """The dialects whose tables come with the package."""
    return dialects_with("table.json")


@cache
def _load(dialect: str) -> Table:
    with open(os.path.join(FOLDER, dialect, "table.json"), "rb") as file:
        return Table(json.load(file))


def bundled(dialect: str) -> Table | None:
    return _load(dialect) if has_part(dialect, "table.json") else None


def _without_caches(op_name: str, attributes: DictAttr) -> DictAttr:
    cached = hooks_of(op_name).cached_attributes
    if not any(key in attributes for key in cached):
        return attributes
    return DictAttr({key: value for key, value in attributes.items() if key not in cached})


class Dialects:
    """Finds ops by name. An op that is in no table may do anything."""

    def __init__(self, tables: Iterable[Table] = ()) -> None:
        self.tables = tuple(tables)
        self._ops: dict[str, OpInfo | None] = {}
        self._defined = {
            name: record
            for table in reversed(self.tables)
            for name, record in table.definitions.items()
            if "format" in record
        }
        self._definitions: dict[str, Definition] = {}
        self.has_definitions = bool(self._defined)

    def op(self, name: str) -> OpInfo | None:
        ops = self._ops
        if name not in ops:
            if len(ops) >= _MOST_NAMES:
                ops = self._ops = {}  # not cleared, as another thread may be reading it
            found = (table.op(name) for table in self.tables_of(name.partition(".")[0]))
            ops[name] = next(filter(None, found), None)
        return ops[name]

    def tables_of(self, dialect: str) -> list[Table]:
        """The tables that may know a dialect's ops and attributes; the first that does decides."""
        own = list(filter(None, [bundled(dialect)]))
        if self.tables and dialect_info(dialect).replaceable:
            return [*self.tables, *own]
        return [*own, *self.tables]

    def names(self, dialect: str) -> list[str]:
        """The names of a dialect's known ops; none if it has no table."""
        tables = self.tables_of(dialect)
        return [name for t in tables for name in t.names() if name.startswith(f"{dialect}.")]

    def canonical_attribute(self, text: str) -> str:
        # Imported here, as most runs meet no attribute of a dialect.
        from interp.tables.canonical_attributes import canonical_attribute

        return canonical_attribute(text, self)

    def definition(self, name: str) -> Definition | None:
        """Of a type or an attribute, such as `!fx.fixed`, if a table gives its format."""
        if name in self._defined and name not in self._definitions:
            from interp.tables.definitions import Definition

            self._definitions[name] = Definition(name, self._defined[name])
        return self._definitions.get(name)

    def defined_spelling(self, text: str, aliases: dict[str, Attribute | Type], depth: int) -> str:
        from interp.tables.definitions import defined_spelling

        return defined_spelling(text, self, aliases, depth)

    def signature(
        self,
        name: str,
        properties: Attribute = EMPTY,
        attributes: DictAttr = EMPTY,
        result_types: tuple[Type, ...] = (),
    ) -> Signature:
        """For a known op, its own attributes become properties and defaults are filled in."""
        info = self.op(name)
        if info is not None and info.regions and attributes is not EMPTY:
            attributes = _without_caches(name, attributes)
        if info is not None and isinstance(properties, DictAttr):
            properties, attributes = normalise(info, properties, attributes)
        return Signature(name, info, properties, attributes, result_types)
