"""Other dialects, and MLIR's binary format, go through the user's own MLIR."""

import shlex
import subprocess
import sys

import pytest

import pdl
from pdl.cli import main
from tests.support import mlir_opt, run_pdl

LLVM = """\
llvm.func @f(%a: i32) -> i32 {
  %0 = llvm.add %a, %a : i32 // twice
  llvm.return %0 : i32
}
"""
GPU = """\
func.func @f(%x: f32) -> f32 {
  gpu.barrier
  %y = arith.addf %x, %x : f32
  return %y : f32
}
"""


def swap(old, new):
    return f"Pattern Swap => replace op<{old}>(a: Value, b: Value) with op<{new}>(a, b);"


def python_tool(code):
    return shlex.join([sys.executable, "-c", code])


@pytest.mark.mlir
@pytest.mark.parametrize(
    ("text", "old", "new"), [(LLVM, "llvm.add", "llvm.mul"), (GPU, "arith.addf", "arith.mulf")]
)
def test_a_file_is_rewritten_through_mlir_opt(text, old, new):
    result = pdl.rewrite(text, pdl.parse_rules(swap(old, new)))
    assert f" {new} %" in result.text
    assert mlir_opt(result.text) == mlir_opt(text.replace(old, new))
    assert "was read through mlir-opt" in result.notes[0].message
    assert "names and comments are lost" in result.notes[0].message


@pytest.mark.mlir
def test_a_file_that_nothing_changes_comes_back_as_it_was():
    assert pdl.rewrite(LLVM).text == LLVM


@pytest.mark.mlir
def test_the_tool_has_the_last_word_on_the_result():
    with pytest.raises(pdl.PdlError, match=r"cannot print the rewritten IR: mlir-opt.*llvm\.fadd"):
        pdl.rewrite(LLVM, pdl.parse_rules(swap("llvm.add", "llvm.fadd")))


@pytest.mark.mlir
def test_binary_input_gives_text_and_in_place_stays_binary(tmp_path):
    path, rules = tmp_path / "in.mlirbc", tmp_path / "rules.pdll"
    subprocess.run(["mlir-opt-22", "--emit-bytecode", "-o", path], input=LLVM.encode(), check=True)
    rules.write_text(swap("llvm.add", "llvm.mul"))
    assert run_pdl("rewrite", "-r", rules, "--in-place", path).returncode == 0
    assert path.read_bytes().startswith(b"ML\xefR")
    assert "llvm.mul %" in pdl.rewrite_file(path).text


@pytest.mark.jax
def test_jaxlib_is_the_last_resort(monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = pdl.rewrite(LLVM, pdl.parse_rules(swap("llvm.add", "llvm.mul")))
    assert "llvm.mul %" in result.text
    assert "through jaxlib" in result.notes[0].message


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        ("none", "name a tool that knows the dialect with --opt-tool"),
        ("no-such-opt", "cannot run no-such-opt"),
        (python_tool("raise SystemExit('error: no idea')"), "failed with status 1: error: no idea"),
        (python_tool("pass"), "gave no output"),
        (python_tool("import time; time.sleep(600)"), "gave no answer in 3 s"),
    ],
)
def test_without_a_working_tool_the_error_names_the_op(tool, message):
    with pytest.raises(pdl.PdlError) as raised:
        pdl.rewrite(LLVM, opt_tool=tool, opt_timeout=3)
    assert "<input>:1:1: error: cannot read the custom form of 'llvm.func'" in str(raised.value)
    assert message in str(raised.value)


@pytest.mark.mlir
def test_the_tools_complaint_names_the_file_and_its_line():
    text = "// -----\n\nllvm.func @f() {\n  llvm.nonsense\n}\n"
    assert "<stdin>:4:3: error" in run_pdl("rewrite", "--split-input-file", stdin=text).stderr
    with pytest.raises(pdl.PdlError, match=r"status 1: model\.mlir:4:3: error"):
        pdl.rewrite(text, name="model.mlir", opt_tool="mlir-opt-22")


@pytest.mark.mlir
def test_the_tool_decides_whether_two_spellings_are_one_type():
    text = """\
func.func @f(%a: !llvm.struct<(i32,i32)>) -> !llvm.struct<(i32, i32)> {
  return %a : !llvm.struct<(i32, i32)>
}
"""
    assert "read through mlir-opt" in str(pdl.rewrite(text).notes[0])
    with pytest.raises(pdl.PdlError, match=r"^<input>:2:10: error: '%a' is used as") as raised:
        pdl.rewrite(text.replace("i32,i32", "i32,i8"), opt_tool="mlir-opt-22")
    assert not raised.value.diagnostics[0].notes


@pytest.mark.parametrize(
    ("line", "is_hinted"),
    [
        ("%0 = arith.extui %a newflag : i8 to i32", True),
        ('%0 = "arith.extui"(%a, %a) : (i8, i8) -> i32', True),
        ("%0 = arith.extui %b : i8 to i32", False),
        ('%0 = "toy.op"(%a : (i8) -> i32', False),
    ],
)
def test_a_known_op_may_be_newer_than_its_table(line, is_hinted):
    with pytest.raises(pdl.PdlError, match=r"^<input>:2:\d+: error") as raised:
        pdl.rewrite(f'%a = "toy.a"() : () -> i8\n{line}\n')
    assert ("its 'arith.extui' may be newer than our table" in str(raised.value)) == is_hinted


@pytest.mark.mlir
def test_a_diff_against_the_tools_print_has_only_the_rules_changes(tmp_path, capsys):
    path = tmp_path / "in.mlir"
    path.write_text("llvm.func @f() { // a comment\n  llvm.return\n}\nfunc.func private @dead()\n")
    assert main(["rewrite", "--diff-printed", str(path)]) == 0
    assert capsys.readouterr().out == ""
    assert main(["rewrite", "--diff-printed", "--dce", str(path)]) == 0
    lines = capsys.readouterr().out.splitlines()[2:]
    assert [line for line in lines if line[0] in "+-"] == ["-  func.func private @dead()"]
