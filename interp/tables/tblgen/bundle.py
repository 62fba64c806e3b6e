"""Making the bundled MLIR tables: `python -m interp.tables.tblgen.bundle` rewrites them.

Beside a table for each dialect, `includes.json` says what each of MLIR's `.td` files gives to a
rule file, so that including one needs no LLVM.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence

from interp.ir.table_json import ConstraintRecord, TableData
from interp.support.diagnostics import error
from interp.tables.includes import IncludedFile, IncludeIndex
from interp.tables.packages import dialect_info, dialects_with, has_part, import_part
from interp.tables.table import dump_by_lines
from interp.tables.tblgen.records import table_data
from interp.tables.tblgen.run import dump_records, find_tblgen, include_folder

LICENCE = "Apache-2.0 WITH LLVM-exception"
# Files of constraints and interfaces only.
BASES = [
    "mlir/IR/CommonTypeConstraints.td",
    "mlir/IR/CommonAttrConstraints.td",
    "mlir/IR/AttrTypeBase.td",
    "mlir/IR/OpBase.td",
    "mlir/IR/PatternBase.td",
    "mlir/IR/EnumAttr.td",
    "mlir/IR/BuiltinAttributeInterfaces.td",
    "mlir/IR/BuiltinTypeInterfaces.td",
    "mlir/IR/BuiltinAttributes.td",
    "mlir/IR/BuiltinTypes.td",
    "mlir/IR/OpAsmInterface.td",
    "mlir/IR/SymbolInterfaces.td",
    "mlir/Interfaces/CallInterfaces.td",
    "mlir/Interfaces/CastInterfaces.td",
    "mlir/Interfaces/ControlFlowInterfaces.td",
    "mlir/Interfaces/DestinationStyleOpInterface.td",
    "mlir/Interfaces/FunctionInterfaces.td",
    "mlir/Interfaces/InferTypeOpInterface.td",
    "mlir/Interfaces/LoopLikeInterface.td",
    "mlir/Interfaces/SideEffectInterfaces.td",
    "mlir/Interfaces/ViewLikeInterface.td",
    "mlir/Dialect/Arith/IR/ArithBase.td",
]


def bundled_files() -> dict[str, str]:
    """The text of each generated file, by its path within this package."""
    tool = find_tblgen()
    folder = include_folder(tool)
    if folder is None:
        raise error(f"MLIR's .td files are not installed beside {tool}")

    def read(paths: Sequence[str]) -> TableData:
        with tempfile.NamedTemporaryFile("w", suffix=".td") as file:
            file.writelines(f'include "{path}"\n' for path in paths)
            file.flush()
            dump, _ = dump_records(tool, file.name, [folder])
        return table_data(dump, f"MLIR 22: {', '.join(paths)}", LICENCE)

    files, includes = {}, _Includes()
    for path in BASES:
        includes.add(path, read([path]), [])
    for dialect in dialects_with("__init__"):
        paths = dialect_info(dialect).td_files
        if not paths or has_part(dialect, "table.toml"):
            continue
        data = read(paths)
        if amendments := import_part(dialect, "amendments"):
            amendments.amend(data["ops"])
        for path in paths:
            includes.add(path, data if len(paths) == 1 else read([path]), [dialect])
        files[f"dialects/{dialect}/table.json"] = dump_by_lines(_only(dialect, data))
    files["tables/includes.json"] = dump_by_lines(includes.data())
    return files


def _only(dialect: str, data: TableData) -> TableData:
    """A table cut down to one dialect's ops and to what they use, as it loads at start-up."""
    ops = {name: op for name, op in data["ops"].items() if name.startswith(f"{dialect}.")}
    used: set[str | None] = set()
    for op in ops.values():
        for group in [*op.get("operands", ()), *op.get("results", ())]:
            used.add(group.get("constraint"))
        for entry in op.get("attributes", ()):
            used |= {entry.get("constraint"), entry.get("enum")}
    enums = {
        name: enum
        for name, enum in data.get("enums", {}).items()
        if name in used or enum.get("mnemonic", "").startswith(f"{dialect}.")
    }
    constraints = {name: entry for name, entry in data["constraints"].items() if name in used}
    return data | {"ops": ops, "enums": enums, "constraints": constraints}


class _Includes:
    """Each file's constraints, as those of an earlier file and the names that it adds."""

    def __init__(self) -> None:
        self.names: dict[str, set[str]] = {}
        self.files: dict[str, IncludedFile] = {}
        self.constraints: dict[str, ConstraintRecord] = {}

    def add(self, path: str, data: TableData, dialects: list[str]) -> None:
        for name, entry in data["constraints"].items():
            if self.constraints.setdefault(name, entry) != entry:
                self.constraints[name] = {"on": entry["on"]}  # two files differ on its meaning
        names = set(data["constraints"])
        subsets = [other for other, known in self.names.items() if known <= names]
        base = max(subsets, key=lambda other: len(self.names[other]), default="")
        added = sorted(names - self.names.get(base, set()))
        self.files[path] = {"dialects": dialects, "extends": base, "names": added}
        self.names[path] = names

    def data(self) -> IncludeIndex:
        constraints = dict(sorted(self.constraints.items()))
        return {
            "source": "MLIR 22",
            "licence": LICENCE,
            "files": self.files,
            "constraints": constraints,
        }


def main() -> None:
    for name, text in bundled_files().items():
        path = os.path.join(os.path.dirname(__file__), "..", "..", name)
        with open(path, "w", encoding="utf-8", newline="\n") as file:
            file.write(text)


if __name__ == "__main__":
    main()
