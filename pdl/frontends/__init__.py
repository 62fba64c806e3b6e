"""Reading rule files: PDLL, and the `pdl` and `pdl_interp` dialects.

This module alone tells the formats apart and chooses the front end. A front end is imported only
when it is needed, so that a run from bytecode or from the cache starts quickly.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from interp.bytecode import pdlc
from interp.bytecode.program import Program
from interp.support.diagnostics import Source
from interp.tables.table import Table

if TYPE_CHECKING:
    from pdl.rules.model import RuleFile

Format = Literal["pdll", "mlir", "pdlc"]
_FORMATS: tuple[Format, ...] = ("pdll", "mlir", "pdlc")


def format_of(name: str) -> Format | None:
    """The format that a file's suffix names, if it names one."""
    return next((one for one in _FORMATS if name.endswith(f".{one}")), None)


def is_pdll(source: Source) -> bool:
    """Rules in text are PDLL unless their file is named as MLIR."""
    return format_of(source.name) != "mlir"


def decode(name: str, data: bytes) -> Source | Program:
    """The text of a rule file, or its program if it is bytecode."""
    named = format_of(name)
    if named == "pdlc" or (named is None and data.startswith(pdlc.MAGIC)):
        return pdlc.loads(data, name)
    return Source.decode(name, data)


def read_source(
    source: Source, include_dirs: Sequence[str], tables: Sequence[Table]
) -> RuleFile | Program:
    """The rules in a text, or its program if it holds `pdl_interp` ops."""
    if not is_pdll(source):
        from pdl.frontends.mlir import read_dialect

        return read_dialect(source, tuple(tables))
    from attrs import evolve

    from pdl.frontends.pdll import read_pdll

    file = read_pdll(source, include_dirs, tables)
    return evolve(file, tables=(*tables, *file.tables)) if tables else file
