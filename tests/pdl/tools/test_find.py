"""`pdl find`."""

import json

import pytest

import pdl
from pdl.cli import main
from tests.support import MODELS

IR = """func.func @f(%x: f32) -> f32 {
  %c = arith.constant 0.5 : f32
  %0 = arith.mulf %c, %x : f32
  %1 = math.exp %0 : f32
  return %1 : f32
}
func.func @g(%y: f32) -> f32 {
  %2 = math.exp %y : f32
  return %2 : f32
}
"""
RULES = """#include "match.pdll"
Rewrite Missing(op: Op);
Pattern Exp {
  let x: Value;
  let product = AnyOrder(op<arith.mulf>(x, op<arith.constant> {value = factor: Attr}));
  let root = op<math.exp>(Optional(product)) -> (types: TypeRange);
  rewrite root with { Missing(root); };
}
Pattern Product => erase AnyOrder(op<arith.mulf>(left: Value, right: Value));
Pattern Never => erase op<toy.never>;
"""


@pytest.fixture(scope="module")
def rules():
    return pdl.parse_rules(RULES)


def test_each_rule_matches_once_at_an_op_in_the_order_of_the_text(rules):
    found = pdl.find(IR, rules, name="in.mlir")
    assert [(one.rule, one.place.line) for one in found.matches] == [
        ("Product", 3), ("Exp", 4), ("Exp", 8),
    ]  # fmt: skip
    assert found.counts == {"Exp": 2, "Product": 1, "Never": 0}
    assert str(found.matches[0]) == "in.mlir:3:3: Product\n  %0 = arith.mulf %c, %x : f32"


def test_variables_are_those_of_the_choices_taken(rules):
    product, scaled, plain = pdl.find(IR, rules).matches
    assert product.variables == {"left": "%c", "right": "%x"}
    assert sorted(place.line for place in scaled.ops) == [2, 3, 4]
    assert scaled.variables == {
        "x": "%x",
        "factor": "5.000000e-01 : f32",
        "product": "%0 = arith.mulf",
        "types": ["f32"],
        "root": "%1 = math.exp",
    }
    assert plain.variables == {"x": "%y", "types": ["f32"], "root": "%2 = math.exp"}


def test_a_helpers_variable_does_not_hide_the_rules_own():
    rules = pdl.parse_rules("""
      Constraint Scaled() -> Value { let x: Value; return op<arith.mulf>(x, _: Value); }
      Pattern { let x = op<math.exp>(Scaled()); erase x; }""")
    assert pdl.find(IR, rules).matches[0].variables == {"x": "%1 = math.exp"}


def test_functions(rules):
    assert [one.place.line for one in pdl.find(IR, rules, functions="g").matches] == [8]


def test_bytecode_matches_alike_but_has_no_names(rules, tmp_path):
    rules.save(tmp_path / "rules.pdlc")
    found = pdl.find(IR, tmp_path / "rules.pdlc")
    expected = pdl.find(IR, rules, variables=False)
    assert found[:2] == expected[:2]
    assert "do not keep the names" in found.notes[0].message


def test_a_constraint_still_needs_its_native():
    rules = pdl.parse_rules("Constraint Odd(op: Op);\nPattern { let a: Op; Odd(a); erase a; }")
    with pytest.raises(pdl.PdlError, match=r"rules.pdll:2:22: error: .*'Odd'"):
        pdl.find(IR, rules)


def test_a_library_finds_something_until_it_has_been_applied():
    text = (MODELS / "sloppy.mlir").read_text()
    assert all(one.variables for one in pdl.find(text, "stablehlo").matches)
    assert sum(pdl.find(text, "stablehlo", variables=False).counts.values()) > 10
    assert not pdl.find(pdl.rewrite(text, "stablehlo").text, "stablehlo", variables=False).matches


def test_the_command_goes_on_after_a_bad_input(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.pdll").write_text(RULES)
    (tmp_path / "in.mlir").write_text(f"}}\n// -----\n{IR}")
    arguments = ["find", "-r", "rules.pdll", "--split-input-file", "gone.mlir", "in.mlir", "--json"]
    assert main(arguments) == 1
    out, err = capsys.readouterr()
    assert [one["line"] for one in json.loads(out)["matches"]] == [5, 6, 10]
    assert "gone.mlir" in err
    assert "in.mlir:1:1: error:" in err
    assert main([*arguments, "--count"]) == 1
    assert json.loads(capsys.readouterr().out) == {"counts": {"Exp": 2, "Product": 1, "Never": 0}}
