"""Phases, one pass, and chosen functions."""

import json
import pickle
import re

import pytest

import pdl
from interp.natives.collect import NativesFile
from pdl.cli import main
from tests.support import run_pdl, write_flags_table

TWO = "".join(
    f'func.func private @{name}(%x: i32) {{\n  "toy.a"(%x) : (i32) -> ()\n  return\n}}\n'
    for name in ("first", "second")
)


def renaming(old, new):
    return f"Pattern {old}_{new} => replace op<toy.{old}>(x: Value) with op<toy.{new}>(x);\n"


def rules(*pairs):
    return pdl.parse_rules("".join(renaming(*pair) for pair in pairs))


def ops(result):
    return "".join(re.findall(r'"toy\.(\w)"', result.text))


def test_phases_run_in_order_and_share_the_statistics():
    steps = []
    result = pdl.rewrite(TWO, rules("ab"), then=[rules("ba"), rules("ab")], trace=steps.append)
    assert ops(result) == "bb"
    assert result.stats.rules == {"a_b": 4, "b_a": 2}
    assert [step.rule for step in steps] == ["a_b", "a_b", "b_a", "b_a", "a_b", "a_b"]
    assert ops(pdl.rewrite(TWO, rules("bc"), then=rules("ab"))) == "bb"


def test_clean_ups_run_in_each_phase():
    text = """func.func @f(%x: i32) {
      %0 = arith.addi %x, %x : i32
      %1 = arith.addi %x, %x : i32
      "toy.a"(%0, %1) : (i32, i32) -> ()
      return
    }"""
    same = pdl.parse_rules("Pattern => replace op<toy.a>(x: Value, x) with op<toy.b>(x);")
    for once, expected in ((False, "c"), (True, "a")):
        assert ops(pdl.rewrite(text, same, then=rules("bc"), cse=True, once=once)) == expected


def test_a_literal_is_spelled_by_the_tables_of_a_later_phase(tmp_path):
    write_flags_table(tmp_path / "toy.json")
    first = pdl.parse_rules('Pattern => erase op<toy.a> {f = attr<"#toy.f<y, x>">};')
    second = pdl.parse_rules(renaming("b", "c"), tables=tmp_path / "toy.json")
    assert ops(pdl.rewrite('"toy.a"() {f = #toy.f<y, x>} : () -> ()', first, then=second)) == ""


def test_once_tries_no_new_op_but_the_next_phase_does():
    looping = rules("ab", "bc", "ca")
    assert ops(pdl.rewrite(TWO, looping, once=True, dce=False)) == "bb"
    assert ops(pdl.rewrite(TWO, looping, then=looping, once=True, cse=True)) == "cc"


def test_once_does_not_come_back_to_a_user():
    text = """%0 = "toy.x"() : () -> i32
    %1 = "toy.a"(%0) : (i32) -> i32
    "toy.u"(%1) : (i32) -> ()"""
    both = pdl.parse_rules(renaming("a", "b") + "Pattern => erase op<toy.u>(op<toy.b>);")
    assert ops(pdl.rewrite(text, both)) == "xb"
    assert ops(pdl.rewrite(text, both, once=True)) == "xbu"


@pytest.mark.parametrize(
    ("functions", "expected"), [("sec*", "ab"), ("@first", "ba"), (["f*", "s*"], "bb"), ([], "aa")]
)
def test_functions(functions, expected):
    result = pdl.rewrite(TWO, rules("ab"), functions=functions)
    assert (ops(result), result.notes) == (expected, ())


def test_a_function_of_an_unknown_dialect_can_be_chosen():
    text = """"my.func"() ({ ^entry(%x: i32):
      "my.loop"() ({ "toy.a"(%x) : (i32) -> () }) : () -> ()
    }) {sym_name = "f", function_type = (i32) -> ()} : () -> ()"""
    assert ops(pdl.rewrite(text, rules("ab"), functions="f")) == "b"


def test_a_pattern_that_fits_no_function_is_warned_of():
    (warning,) = pdl.rewrite(TWO, rules("ab"), functions="secnod").notes
    assert str(warning).startswith("<input>:1:1: warning: no function's name fits 'secnod'")
    assert "'second'" in warning.message


def test_no_function_is_merged_with_a_chosen_one_before_the_end():
    calls = "".join(f"  call @{name}(%x) : (i32) -> ()\n" for name in ("first", "second"))
    text = f"{TWO}func.func @main(%x: i32) {{\n{calls}  return\n}}\n"
    options = {"functions": "first", "dedup": True}
    assert ops(pdl.rewrite(text, rules("xy"), then=rules("ab"), **options)) == "ba"
    assert ops(pdl.rewrite(text, rules("ab"), then=rules("ba"), **options)) == "a"


def test_explain_reports_each_phase():
    early, late = pdl.explain(TWO, rules("bc"), then=rules("ab")).rules
    assert early.summary == "(phase 1) did not fire: no op is named 'toy.b'"
    assert late.summary == "(phase 2) fired 2 times"
    (only,) = pdl.explain(TWO, rules("bc"), then=rules("ab"), rule="a_b").rules
    assert only.fired == 2


def test_explain_follows_a_line_until_its_op_is_gone():
    later = [pdl.parse_rules("Pattern Drop => erase op<toy.b>;"), rules("cd")]
    looks = pdl.explain(TWO, rules("ab"), then=later, line=2).ops
    assert looks[0].summary == "(phase 1) 1 rule tried, 1 matched; a_b fired"
    assert looks[-1].summary == "(phase 2) 1 rule tried, 1 matched; Drop fired"


@pytest.mark.parametrize(
    ("pairs", "options", "reason"),
    [(["ab", "bc"], {"once": True}, "--once"), (["ab"], {"functions": "main"}, "--function")],
)
def test_explain_names_the_flag_that_held_a_rule_back(pairs, options, reason):
    (verdict,) = pdl.explain(TWO, rules(*pairs), **options).rules[0].verdicts
    assert (verdict.outcome, verdict.place.line) == ("unreached", 2)
    assert reason in verdict.message


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "1.mlir": TWO,
        "2.mlir": TWO,
        "ab.pdll": renaming("a", "b"),
        "bc.pdll": '#include "inner.pdll"',
        "inner.pdll": renaming("b", "c"),
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_workers_get_every_phase(files):
    flags = ["-r", "ab.pdll", "--then", "-r", "bc.pdll", "--function", "first", "-j", "2", "--json"]
    result = run_pdl("rewrite", "1.mlir", *flags, "2.mlir")
    assert re.findall(r"toy\.(\w)", result.stdout) == list("caca")
    assert json.loads(result.stderr)["rules"] == {"a_b": 2, "b_c": 2}


def test_the_dependency_file_has_every_phase(files):
    flags = ["-r", "ab.pdll", "--then", "-r", "bc.pdll", "-o", "out.mlir", "-d", "out.d"]
    assert main(["rewrite", "1.mlir", *flags]) == 0
    assert (files / "out.d").read_text() == "out.mlir: 1.mlir ab.pdll bc.pdll inner.pdll\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-r ab.pdll --then", "--then goes between rules"),
        ("-d out.d", "--depfile needs -o"),
        ("-o out.mlir -d 1.mlir", "--depfile would overwrite the input 1.mlir"),
        ("--emit-bytecode --diff", "--emit-bytecode does not go with a diff"),
        ("--emit-bytecode 2.mlir", "--emit-bytecode takes one input file"),
    ],
)
def test_flags_that_do_not_go_together(files, capsys, flags, message):
    with pytest.raises(SystemExit, match="2"):
        main(["rewrite", "1.mlir", *flags.split()])
    assert message in capsys.readouterr().err


def test_phases_share_one_run_of_a_natives_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "natives.py").write_text("print('ran')")
    (tmp_path / "r.pdll").write_text(renaming("a", "b"))
    (tmp_path / "in.mlir").write_text(TWO)
    flags = "-r r.pdll --then -r r.pdll --natives natives.py in.mlir -o out.mlir"
    assert main(["rewrite", *flags.split()]) == 0
    assert capsys.readouterr().out == "ran\n"


def test_a_worker_runs_a_shared_natives_file_once(tmp_path, capsys):
    (tmp_path / "natives.py").write_text("print('ran')")
    shared = NativesFile(str(tmp_path / "natives.py"))
    phases = [pdl.parse_rules(renaming("a", "b"), natives=[shared]) for _ in range(2)]
    pickle.loads(pickle.dumps(phases))  # noqa: S301
    assert capsys.readouterr().out == "ran\n" * 2
