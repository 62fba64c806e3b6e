"""What MLIR's `.td` file leaves to C++."""

from __future__ import annotations

from interp.ir.table_json import OpRecord


def amend(ops: dict[str, OpRecord]) -> None:
    for name in ("affine.dma_start", "affine.dma_wait"):
        ops[name] = {"operands": [{"name": "operands", "arity": "variadic"}]}
    # A property, which the generic form spells as a unit attribute or as `false`.
    for entry in ops["affine.linearize_index"]["attributes"]:
        if entry["name"] == "disjoint":
            del entry["kind"], entry["optional"]
            entry["default"] = "false"
