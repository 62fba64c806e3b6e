"""Making, saving, loading and including op tables."""

import copy
import json
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.support.diagnostics import PdlError, Source, Span
from interp.tables.includes import load_include
from interp.tables.registry import Dialects, bundled, bundled_names
from interp.tables.table import Table
from interp.tables.tblgen import bundle
from interp.tables.tblgen import run as tblgen
from interp.text.printer import print_module
from interp.text.reader import read_module
from tests.support import ROOT, mlir_include, run

HERE = Path(__file__).parent
VERSION_1 = HERE / "toy-version-1.json"  # never regenerate it: saved tables are read for ever
SPAN = Span(Source("rules.pdll", '\n#include "toy.td"'), 10, 18)
TOY_IR = """\
func.func @f(%t: tensor<2x2xf32>) {
  toy.scope {
    %0 = toy.shift left %t by 3 : tensor<2x2xf32>
    %1 = toy.shift right %0 : tensor<2x2xf32>
  }
  return
}
"""


def refusal(action, *arguments):
    with pytest.raises(PdlError) as caught:
        action(*arguments)
    return caught.value.diagnostics[0]


@pytest.fixture
def no_llvm(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture
def fake_tblgen(no_llvm, tmp_path):
    def install(name, version, then=""):
        script = f"import sys, time\nprint('LLVM version {version}.0.0')\n"
        script += f"if '--version' not in sys.argv: {then or 'pass'}\n"
        (tmp_path / name).write_text(f"#!{sys.executable}\n{script}")
        (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.mlir
def test_the_bundled_tables_are_current():
    folder = ROOT / "interp"
    files = bundle.bundled_files()
    stale = [name for name, text in files.items() if (folder / name).read_text() != text]
    assert stale == [], "run: python -m interp.tables.tblgen.bundle"


@pytest.mark.parametrize("dialect", bundled_names())
def test_a_bundled_table_is_valid_and_names_its_source(dialect):
    table = Table.from_data(json.loads(bundled(dialect).dumps()), dialect)
    assert table.data == bundled(dialect).data
    assert table.data["source"] and table.data["licence"]


def test_a_version_1_table_is_still_read():
    table = Table.load(VERSION_1)
    module = read_module(Source("in.mlir", TOY_IR), Dialects([table]))
    assert [op.name for op in module.ops()][1:5] == ["toy.scope", *["toy.shift"] * 2, "toy.end"]
    assert str(module.ops()[3].attributes) == "{amount = -1 : i16, side = #toy<side right>}"
    assert print_module(module, "custom") == TOY_IR
    assert table.dumps() == VERSION_1.read_text()


@pytest.mark.mlir
def test_a_td_file_gives_its_facts_and_no_prose():
    table, files, _ = tblgen.run_tblgen(str(HERE / "toy.td"))
    shift, fill = table.op("toy.shift"), table.op("toy.fill")
    assert shift.infers_results and shift.effects == [] and fill.effects == ["write"]
    assert [group.arity for group in fill.operands] == ["single", "variadic", "optional"]
    defaults = [entry.default for entry in fill.attributes]
    assert defaults == ["array<i64: 1, 2>", "5.000000e-01 : f32", '"plain"', None]
    assert fill.attribute("seed").hidden_default
    assert table.op("toy.scope").terminator == "toy.end"
    assert table.op("toy.end").parents == ["toy.scope"]
    assert "description" not in table.dumps() and "::" not in table.dumps()
    assert {"toy.td", "OpBase.td"} <= {Path(file).name for file in files}


@pytest.mark.mlir
def test_a_mistake_in_a_td_file_is_placed_there(tmp_path):
    path = tmp_path / "with space.td"
    path.write_text('include "mlir/IR/OpBase.td"\ndef X : Missing;\n')
    found = refusal(tblgen.run_tblgen, str(path))
    assert (found.place.file, found.place.line, found.place.column) == (str(path), 2, 9)
    assert "Missing" in found.message
    included = refusal(load_include, path.name, str(path), [], SPAN)
    assert (included.place, included.notes[0].place) == (SPAN.place, found.place)


@pytest.mark.mlir
def test_dependencies_may_have_spaces(tmp_path):
    (tmp_path / "my base.td").write_text('include "mlir/Dialect/UB/IR/UBOps.td"\n')
    (tmp_path / "ops.td").write_text('include "my base.td"\n')
    included = load_include("ops.td", str(tmp_path / "ops.td"), [], SPAN)
    assert str(tmp_path / "my base.td") in included.dependencies
    assert Dialects(included.tables).op("ub.poison") is bundled("ub").op("ub.poison")


def test_without_tblgen_the_error_says_what_to_install(no_llvm):
    found = refusal(load_include, "toy.td", str(HERE / "toy.td"), [], SPAN)
    assert "needs llvm-tblgen 19 or later" in found.message and "libmlir-22-dev" in found.message
    assert found.place == SPAN.place


def test_an_old_tblgen_is_refused_and_a_versioned_name_found(fake_tblgen):
    fake_tblgen("llvm-tblgen", 14)
    assert "llvm-tblgen is version 14" in refusal(tblgen.find_tblgen).message
    fake_tblgen("llvm-tblgen-21", 21)
    assert Path(tblgen.find_tblgen()).name == "llvm-tblgen-21"


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("time.sleep(60)", "gave no answer in 2 seconds"),
        ("sys.exit('out of luck')", "out of luck"),
        ("pass", "gave no records"),
    ],
)
def test_a_tblgen_that_misbehaves_gives_an_error(fake_tblgen, monkeypatch, then, message):
    fake_tblgen("llvm-tblgen", 22, then)
    monkeypatch.setattr(tblgen, "TIME_LIMIT", 2)
    found = refusal(load_include, "toy.td", str(HERE / "toy.td"), [], SPAN)
    assert message in found.message and found.place == SPAN.place


def test_bundled_includes_need_no_llvm(no_llvm):
    arith = load_include("mlir/Dialect/Arith/IR/ArithOps.td", None, [], SPAN)
    assert (arith.tables, arith.bundled, arith.dependencies) == ((bundled("arith"),), True, ())
    kinds = [arith.constraints[name] for name in ("F32", "Arith_FastMathAttr", "CastOpInterface")]
    assert kinds == ["type", "attribute", "op"]
    base = load_include("mlir/IR/OpBase.td", None, [], SPAN)
    assert base.tables == () and "I64Attr" in base.constraints
    assert "Arith_FastMathAttr" not in base.constraints


@pytest.mark.mlir
@pytest.mark.parametrize("path", ["mlir/IR/OpBase.td", "mlir/Dialect/Tensor/IR/TensorOps.td"])
def test_a_bundled_include_gives_the_constraints_that_mlir_pdll_imports(path):
    tree = run("mlir-pdll-22", "-I", mlir_include(), "-", stdin=f'#include "{path}"').stdout
    imported = set(re.findall(r"UserConstraintDecl \S+ Name<(\w+)>", tree))
    assert set(load_include(path, None, [], SPAN).constraints) == imported


def test_a_saved_table_is_included_without_llvm(no_llvm):
    included = load_include("toy.json", str(VERSION_1), [], SPAN)
    assert included.tables[0].op("toy.shift") and included.constraints["Toy_Matrix"] == "type"
    assert (included.bundled, included.dependencies) == (False, (str(VERSION_1),))


@pytest.mark.parametrize("name", ["absent.td", "absent.json"])
def test_a_missing_include_is_placed(name):
    found = refusal(load_include, name, None, [], SPAN)
    assert (found.message, found.place) == (f"unable to open include file `{name}`", SPAN.place)


def test_a_users_table_replaces_only_ops_that_no_code_relies_on():
    ops = {"tosa.add": {}, "scf.for": {}, "scf.newer": {}}
    table = Table.from_data({"format": "pdl-op-table", "version": 1, "ops": ops}, "mine")
    dialects = Dialects([table])
    assert [dialects.op(name).table is table for name in ops] == [True, False, True]


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('"version": 1', '"version": 3', 3, "version 3 needs a newer pdl"),
        ('"pdl-op-table"', '"other"', 1, "this is not an op table"),
        ('"toy.scope": {', '"toy.scope" {', 8, "not valid JSON"),
        ('"regions"', '"region"', 8, "unknown field; did you mean 'regions'?"),
        ('"optional"', '"maybe"', 7, "expected one of single, optional, variadic"),
        ('"-1 : i16"', '"-1 :"', 9, "attributes/0/default: expected a type"),
        ('"enum":"Toy_SideAttr"', '"enum":"Other"', 9, "its enum is not in the table"),
        ('"name":"at"', '"name":"buffer"', 7, "two of its parts have one name"),
    ],
)
def test_a_damaged_table_is_placed(tmp_path, old, new, line, message):
    path = tmp_path / "toy.json"
    path.write_text(VERSION_1.read_text().replace(old, new))
    found = refusal(Table.load, path)
    assert message in found.message
    assert (found.place.file, found.place.line) == (str(path), line)


def _holders(value):
    """Each place in JSON data, as its container and key."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _holders(value[key])


@given(st.data())
def test_no_damage_to_a_table_is_a_crash(data):
    damaged = json.loads(VERSION_1.read_text())
    places = list(_holders(damaged))
    holder, key = data.draw(st.sampled_from(places))
    others = [None, 1.5, -1, "", [], {}, *[other[name] for other, name in places]]
    holder[key] = copy.deepcopy(data.draw(st.sampled_from(others)))
    try:
        dialects = Dialects([Table.from_data(damaged, "toy.pdlc")])
        print_module(read_module(Source("in.mlir", TOY_IR), dialects), "custom")
    except PdlError as problem:
        assert problem.diagnostics[0].place.file in ("toy.pdlc", "in.mlir")


def test_the_registry_imports_nothing_that_only_makes_tables():
    code = "import sys, interp.tables.registry; print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", code, cwd=ROOT).stdout.split())
    assert "interp.tables.table" in loaded
    assert not loaded & {"subprocess", "interp.tables.schema", "interp.tables.tblgen.records"}
