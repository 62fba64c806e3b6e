"""Every supported LLVM gives the same facts. Each installed one is tried; CI has 19 and 22."""

from pathlib import Path

import pytest

from interp.tables.table import Table
from interp.tables.tblgen import run as tblgen

HERE = Path(__file__).parent
TOOLS = [tool for tool in tblgen.installed_tools() if tblgen.include_folder(tool)]


@pytest.mark.mlir
@pytest.mark.parametrize("tool", TOOLS)
def test_enums_and_their_constraints_are_read(monkeypatch, tool):
    monkeypatch.setattr(tblgen, "find_tblgen", lambda _: tool)
    table = tblgen.run_tblgen(str(HERE / "enums.td")).table
    assert table.data["enums"] == {
        "Toy_Flags": {"cases": {"none": 0, "fast": 2}, "type": "i8", "separator": "|"},
        "Toy_Side": {"cases": {"left": 0, "right": 3}, "type": "i32"},
        "Toy_Size": {"cases": {"small": 1}, "type": "i64"},
    }
    pick = table.op("toy.pick")
    assert pick.attribute("side").default == "3 : i32"
    assert ["any", ["number", 0, 0], ["number", 3, 3]] in table.test_of(pick.attribute("side"))
    assert table.test_of(pick.operands[0]) == ["is", "f8E4M3FN"]


@pytest.mark.mlir
@pytest.mark.parametrize("tool", TOOLS)
def test_definitions_are_read(monkeypatch, tool):
    monkeypatch.setattr(tblgen, "find_tblgen", lambda _: tool)
    table = tblgen.run_tblgen(str(HERE / "defined.td")).table
    saved = Table.load(HERE / "defined-version-2.json")
    assert table.definitions == saved.definitions | {"!toy.sized": {"constraint": "Sized"}}
