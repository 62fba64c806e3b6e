"""Where the table departs from MLIR's `.td` file."""

from __future__ import annotations

from interp.ir.table_json import OpRecord


def amend(ops: dict[str, OpRecord]) -> None:
    # Reads and writes name a variable by a string, so a private one would seem to be unused.
    ops["tosa.variable"]["traits"].remove("Symbol")
