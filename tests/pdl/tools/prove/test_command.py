"""The command, and the meanings that users give."""

import gc
import json
import sys

import pytest

import pdl
from pdl.meanings import elementwise, is_integer, native_meaning
from pdl.natives import constraint
from tests.support import run_pdl

pytestmark = pytest.mark.solver

RULES = """Pattern Right => replace op<arith.andi>(x: Value, x) with x;
Pattern => replace op<arith.xori>(x: Value, x) with x; Pattern => replace op<math.absi>(x: Value)
  with x;
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rules.pdll").write_text(RULES)
    return tmp_path


def test_json_has_each_rule_and_a_file_for_each_counterexample(folder):
    result = run_pdl("prove", "rules.pdll", "--json", "-o", "found", cwd=folder)
    assert (result.returncode, result.stderr) == (1, "3 rules, 1 proved, 2 refuted\n")
    reports = json.loads(result.stdout)["rules"]
    assert [(it["name"], it["verdict"], it["input"]) for it in reports] == [
        ("Right", "proved", None),
        ("<line 2>", "refuted", "found/line-2.mlir"),
        ("<line 2>", "refuted", "found/line-2-2.mlir"),
    ]
    assert "math.absi" in (folder / "found" / "line-2-2.mlir").read_text()


def test_a_counterexample_never_replaces_another_file(folder):
    (folder / "Wrong.mlir").write_text("mine")
    rules = pdl.parse_rules("Pattern Wrong => replace op<arith.xori>(x: Value, x) with x;")
    settings = gc.isenabled(), sys.getrecursionlimit()
    for _ in range(2):
        (proof,) = pdl.prove(rules, output=folder)
        assert proof.input == str(folder / "Wrong-2.mlir")
    assert (folder / "Wrong.mlir").read_text() == "mine"
    assert (gc.isenabled(), sys.getrecursionlimit()) == settings


def test_a_run_without_a_refutation_writes_nothing(folder):
    result = run_pdl("prove", "rules.pdll", "--rule", "Right", cwd=folder)
    assert (result.returncode, result.stdout.split(":")[:2]) == (0, ["Right", " proved"])
    assert [path.name for path in folder.iterdir()] == ["rules.pdll"]


def test_bad_input_is_named(folder):
    with pytest.raises(pdl.PdlError, match="there is no rule 'Rihgt'; did you mean 'Right'"):
        pdl.prove(folder / "rules.pdll", only="Rihgt")
    with pytest.raises(pdl.PdlError, match=r"rules\.pdll:1:1: error: cannot make the folder"):
        pdl.prove(folder / "rules.pdll", output=folder / "rules.pdll")
    pdl.parse_rules(RULES).save(folder / "rules.pdlc")
    with pytest.raises(pdl.PdlError, match="hold a matcher and no rules, so they cannot be proved"):
        pdl.prove(folder / "rules.pdlc")


def test_without_the_solver_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "bitwuzla", None)
    with pytest.raises(pdl.PdlError, match="pip install bitwuzla"):
        pdl.prove("arith")


def test_a_fault_in_a_meaning_is_reported_at_its_line(folder):
    (folder / "toy.pdll").write_text("Pattern Drop => replace op<toy.id>(x: Value) with x;")
    (folder / "natives.py").write_text(
        "from pdl.meanings import elementwise, is_integer\n"
        '@elementwise("toy.id", "T -> T", T=is_integer)\n'
        "def identity(op, x):\n"
        "    return x if x == 0 else -x\n"
    )
    result = run_pdl("prove", "toy.pdll", "--natives", "natives.py", cwd=folder)
    assert result.returncode == 1
    assert result.stderr.startswith("toy.pdll:1:1: error: ")
    assert "the meaning of 'toy.id' raised TypeError: compare terms with .eq()" in result.stderr
    assert "natives.py:4:1: note: raised here" in result.stderr


def test_a_users_op_can_be_refuted():
    @elementwise("toy.twice", "T -> T", T=is_integer)
    def twice(op, x):
        op.undefined_if(x.eq(1))
        return x + x

    rules = pdl.parse_rules("Pattern => replace op<toy.twice>(x: Value) with x;")
    (proof,) = pdl.prove(rules, natives=[twice])
    assert proof.counterexample.inputs != ("%x = 1 : i8",)
    assert pdl.rewrite(proof.counterexample.ir, rules).changed


def test_a_native_that_hides_a_bundled_one_does_not_get_its_meaning():
    @constraint(name="IsSplatOf")
    def always(value, number):
        return True

    rules = pdl.parse_rules(
        '#include "std.pdll"\n'
        'Pattern { let root = op<arith.addi>(x: Value, y: Value); IsSplatOf(y, attr<"0">);'
        "replace root with x; }"
    )
    assert pdl.prove(rules)[0].verdict == "proved"
    assert pdl.prove(rules, natives=[always])[0].verdict == "refuted"


def test_a_counterexample_that_the_native_itself_refuses_is_not_reported():
    @constraint(name="IsSpecial")
    def never(value):
        return False

    @native_meaning("IsSpecial")
    def too_wide(call, value):
        return call.unknown()

    rules = pdl.parse_rules(
        "Constraint IsSpecial(value: Value);"
        "Pattern => replace op<index.xor>(x: IsSpecial, x) with x;"
    )
    (proof,) = pdl.prove(rules, natives=[never, too_wide])
    assert str(proof).endswith("unknown: the rule does not fire on what the solver found")
