"""The wording and the places of each thing that `explain` can say."""

import json

import pytest

import pdl
from pdl import explain
from pdl.natives import Op, Value, constraint, rewrite
from tests.support import MODELS, run_pdl

IR = """\
func.func @f(%a: i32, %b: i32) -> i32 {
  %one = "toy.const"() {value = 1 : i32} : () -> i32
  %0 = "toy.mul"(%one, %a) : (i32, i32) -> i32
  %1 = "toy.neg"(%0) : (i32) -> i32
  %2:2 = "toy.pair"(%1) : (i32) -> (i32, i64)
  %3 = "toy.add"(%2#0, %1) : (i32, i32) -> i32
  return %3 : i32
}
"""


def explained(rules, text=IR, natives=(), **options):
    rule_set = pdl.parse_rules(rules + '\n#include "std.pdll"', natives=natives)
    return explain(text, rule_set, name="in.mlir", **options)


def report_of(name, *args, **options):
    return next(report for report in explained(*args, **options).rules if report.name == name)


# The match of a rule, the line of the op, the message, and the text that the caret is under.
MISSES = [
    ("let r = op<toy.neg>(op<toy.add>.0);", 4,
     "operand 0 of 'toy.neg': expected 'toy.add', found 'toy.mul'", "op<toy.add>"),
    ("let c = op<toy.neg>; let r = op<toy.mul>(_: Value, c.0);", 3,
     "operand 1 of 'toy.mul': expected 'toy.neg' (`c`), found the block argument %a", "op<toy.n"),
    ("let r = op<toy.mul>(_: Value, op<toy.neg>);", 3,
     "operand 1 of 'toy.mul': expected 'toy.neg', found the block argument %a", "op<toy.n"),
    ("let r = op<toy.mul>(_: ValueRange<ts: TypeRange>) -> (ts);", 3,
     "the type of result 0 of 'toy.mul': expected `ts` again, which is (i32, i32), found (i32)",
     "op<toy.mul>"),
    ("let r = op<toy.neg>(_: ValueRange, op<toy.add>.0);", 4,
     "operand 0 of 'toy.neg': expected 'toy.add', found 'toy.mul'", "op<toy.add>"),
    ('let r = op<toy.pair> -> (_: Type, _: TypeRange, type<"i8">);', 5,
     "the type of result 1 of 'toy.pair': expected i8, found i64", "type<"),
    ("let r = op<toy.pair>(x: Value); let u = op<toy.use>(x); HasNoExtraAttrs(u);", 5,
     "expected 'toy.use' (`u`) to use %1, found only 'toy.add', 'toy.pair'", "op<toy.use>"),
    ("let r = op<toy.add>(_: Value, x: Value); let u = op<toy.pair>(x, x); HasNoExtraAttrs(u);", 6,
     "'toy.pair': expected 2 operands, found 1", "op<toy.pair>"),
    ("let r = op<toy.mul>(_: Value);", 3, "'toy.mul': expected 1 operand, found 2", "op<toy.mul>"),
    ("let r = op<toy.neg>(_: Value, _: Value, _: ValueRange);", 4,
     "'toy.neg': expected at least 2 operands, found 1", "op<toy.neg>"),
    ("let r = op<toy.neg>(_: ValueRange, _: ValueRange);", 4,
     "'toy.neg': expected operands as (a range, a range), found 1, which cannot be split so",
     "op<toy.neg>"),
    ("let r = op<toy.pair> -> (_: Type);", 5, "'toy.pair': expected 1 result, found 2", "op<toy"),
    ("let r = op<toy.const> {k};", 2,
     "'toy.const': expected an attribute 'k', found only 'value'", "op<toy.const>"),
    ('let r = op<toy.const> {value = attr<"2 : i32">};', 2,
     "attribute 'value' of 'toy.const': expected 2 : i32, found 1 : i32", "attr<"),
    ('let r = op<toy.const> {value = _: Attr<type<"f32">>};', 2,
     "the type of attribute 'value' of 'toy.const': expected f32, found i32", "type<"),
    ('let r = op<toy.mul>(_: Value, _: Value<type<"i8">>);', 3,
     "the type of operand 1 of 'toy.mul': expected i8, found i32", "type<"),
    ("let r = op<toy.mul>(x: Value, x);", 3,
     "operand 1 of 'toy.mul': expected `x` again, which is %one, found %a", "op<toy.mul>"),
    ("let r = op<toy.pair> -> (t: Type, t);", 5,
     "the type of result 1 of 'toy.pair': expected `t` again, which is i32, found i64", "op<toy"),
    ("let p = op<toy.pair>; let r = op<toy.add>(p.1, _: Value);", 6,
     "operand 0 of 'toy.add': expected result 1 of 'toy.pair' (`p`), %2#1, found %2#0", "p.1"),
    ("let r = op<toy.neg>; HasNoUses(r.3);", 4,
     "'toy.neg': expected a result 3, found 1 result", "r.3"),
    ("let r = op<toy.pair>; let u = op<toy.use>(r.1); HasNoExtraAttrs(u);", 5,
     "expected 'toy.use' (`u`) to use %2#1, found no user", "op<toy.use>"),
    ("let r = op<toy.mul>(_: Value, x: Value); not HasOneUse(x);", 3,
     "`not HasOneUse(x)` does not hold: HasOneUse(%a) is true", "not Has"),
    ("let r = op<toy.neg> -> (t: Type); IsIota(Shape(t)); ConstantValue(r.0);", 4,
     "`Shape(t)` does not hold: Shape(i32) has no answer", "Shape(t)"),
    ("let t: Type; let r = op<toy.const> {value = BitWidth(t)} -> (t);", 2,
     "expected 32 : i64, which `BitWidth(t)` gives, found 1 : i32", "BitWidth"),
]  # fmt: skip


@pytest.mark.parametrize(("match", "line", "message", "under_caret"), MISSES)
def test_a_miss_is_told_in_the_rules_terms(match, line, message, under_caret):
    source = f'#include "std.pdll"\nPattern P {{ {match} erase r; }}'
    miss = report_of("P", source).verdicts[0]
    assert (miss.outcome, miss.message) == ("missed", message)
    assert str(miss.place) == f"in.mlir:{line}:3"
    assert miss.place.excerpt == IR.splitlines()[line - 1]
    assert (miss.condition.file, miss.condition.line) == ("rules.pdll", 2)
    assert miss.condition.excerpt[miss.condition.caret :].startswith(under_caret)


SLIPS = [
    ("let r = op<toy.mull>;", "did you mean 'toy.mul'? The rule would then match"),
    ("let r = op<tyo.mul>();", "did you mean 'toy.mul'?"),
    ("let r = op<toy.neg>(op<toy.multiply>.0);",
     "no op is named 'toy.multiply'; did you mean 'toy.mul'?"),
    ("let r = op<toy.const> {valeu = _: Attr};", "did you mean 'value'?"),
    ("let r = op<toy.mul>(_: Value, op<toy.const>.0);",
     "the rule would match with the operands of 'toy.mul' swapped; "
     "AnyOrder in std.pdll tries both orders"),
    ('let r = op<toy.const> {value = attr<"1">};',
     "the values are equal, but their types are not; the file's is attr<\"1 : i32\">"),
    ("let r = op<toy.pair>(_: HasOneUse);", "%1 has 2 uses"),
    ('let r = op<toy.const> {value = attr<"2">};', None),
    ("let r = op<toy.mul>(_: Value, op<toy.neg>.0);", None),
]  # fmt: skip


@pytest.mark.parametrize(("match", "hint"), SLIPS)
def test_the_usual_slips(match, hint):
    report = report_of("P", f'#include "std.pdll"\nPattern P {{ {match} erase r; }}')
    assert report.verdicts[0].hint == hint


def test_a_second_use_is_shown_for_the_users_own_constraint_too():
    @constraint(name="SingleUse")
    def single_use(value: Value) -> bool:
        return len(value.uses) == 1

    rules = "Constraint SingleUse(v: Value); Pattern P => erase op<toy.pair>(_: SingleUse);"
    (note,) = report_of("P", rules, natives=[single_use]).verdicts[0].notes
    assert (note.message, str(note.place)) == ("%1 is also used here", "in.mlir:6:3")


def test_an_op_that_is_nowhere():
    report = report_of("P", "Pattern P => erase op<toy.other>;")
    assert (report.summary, report.verdicts) == ("did not fire: no op is named 'toy.other'", ())


def test_a_rule_for_the_outermost_module():
    report = report_of("P", "Pattern P => erase op<builtin.module>;", f"module {{\n{IR}}}")
    assert report.summary == "did not fire: rules are never tried at the outermost module"


def test_a_constraint_that_raises_is_not_called_false():
    @constraint(name="Broken")
    def broken(value: Value) -> bool:
        raise KeyError

    rules = "Constraint Broken(v: Value); Pattern P => erase op<toy.neg>(_: Broken);"
    (verdict,) = report_of("P", rules, natives=[broken]).verdicts
    assert verdict.message == "`Broken` does not hold: Broken(%0) failed with an error"


def test_the_nearest_miss_has_the_least_wrong_not_the_latest_failure():
    text = """
      %0 = "toy.x"() : () -> i32
      "toy.a"(%0) {k = 1} : (i32) -> ()
      %1 = "toy.b"() {j = 1} : () -> i32
      "toy.a"(%1) {k = 2} : (i32) -> ()
    """
    rule = 'Pattern P => erase op<toy.a>(op<toy.b> {j = attr<"1">}.0) {k = attr<"1">};'
    assert [miss.place.line for miss in report_of("P", rule, text).verdicts] == [5, 3]


def test_the_variants_of_any_order_are_one_rule():
    rules = """#include "std.pdll"
      Pattern P => erase AnyOrder(op<toy.mul>(_: Value, op<toy.const> {value = attr<"2">}.0));"""
    (report,) = explained(rules).rules
    (miss,) = report.verdicts
    assert (miss.expected, miss.found) == ("2 : i64", "1 : i32")


RIVALS = """
Pattern Small => replace op<toy.neg>(x: Value) with x;
Pattern Large => replace op<toy.neg>(op<toy.mul>(_: Value, x: Value).0) with x;
Pattern Later => replace op<toy.neg>(op<toy.mul>(x: Value, _: Value).0) with x;
Pattern Missed with benefit(9) => erase op<toy.neg>();
"""


def test_a_line_says_what_was_tried_and_why_the_winner_won():
    (look,) = explained(RIVALS, line=4).ops
    assert (look.op, look.summary) == ("toy.neg", "4 rules tried, 3 matched; Large fired")
    told = {verdict.rule: (verdict.outcome, verdict.message) for verdict in look.verdicts}
    beaten = "the rule matched, but Large has the same benefit and "
    assert told == {
        "Large": ("fired", "it goes before the other matches"),
        "Small": ("beaten", beaten + "matches more ops (2 against 1)"),
        "Later": ("beaten", beaten + "size, and comes first"),
        "Missed": ("missed", "'toy.neg': expected 0 operands, found 1"),
    }


def test_a_higher_benefit_wins():
    (verdict,) = report_of("Large", RIVALS.replace("Small", "Small with benefit(2)")).verdicts
    assert verdict.message == "the rule matched, but Small has the higher benefit (2 against 0)"
    assert (verdict.by, verdict.place.line, verdict.condition.line) == ("Small", 4, 3)


TAKER = """
Pattern Both {
  let neg = op<toy.neg>(x: Value);
  let pair = op<toy.pair>(neg.0);
  rewrite pair with { replace pair with op<toy.both>(x); replace neg with x; };
}
Pattern Inner => replace op<toy.neg>(x: Value) with op<toy.minus>(x);
"""


def test_an_op_that_an_earlier_rewrite_took():
    (verdict,) = report_of("Inner", TAKER).verdicts
    assert (verdict.outcome, verdict.by, verdict.place.line) == ("taken", "Both", 4)
    assert verdict.message == "the rule matches the input, but Both took this op first"
    (look,) = explained(TAKER, line=4).ops
    assert look.summary == "Both took this op before the driver came to it"
    assert look.verdicts == (verdict,)


def test_a_miss_at_an_op_that_a_rule_built():
    verdict = report_of("Next", TAKER + "Pattern Next => erase op<toy.both>();").verdicts[0]
    assert verdict.place.line == 5
    assert verdict.place.excerpt == (
        '%2:2 = "toy.both"(%0) : (i32) -> (i32, i64)  // as Both built it'
    )


def test_a_loop_is_explained_as_far_as_it_went():
    rules = """
      Pattern There => replace op<toy.neg>(x: Value) with op<toy.minus>(x);
      Pattern Back => replace op<toy.minus>(x: Value) with op<toy.neg>(x);
      Pattern Early => replace op<toy.mul>(x: Value, _: Value) with x;"""
    explanation = explained(rules, max_rewrites=50)
    assert "these rules are still firing: There, Back" in explanation.errors[0].message
    assert explanation.rules[0].verdicts[0].outcome == "unreached"
    at_line = explained(rules, line=4)
    assert [look.verdicts[0].rule for look in at_line.ops] == ["There", "Back"] * 4
    assert at_line.notes[0].message == "only the first 8 looks at this line are shown"


def test_a_rewrite_that_fails():
    explanation = explained("Pattern P => erase op<toy.neg>;")
    assert [verdict.outcome for verdict in explanation.rules[0].verdicts] == ["failed"]
    assert "%1 is still used" in explanation.errors[0].message


def test_a_rewrite_that_changes_nothing_leaves_the_op_to_the_next_match():
    @rewrite(name="Idle")
    def idle(rewriter, op: Op) -> None:
        pass

    rules = """Rewrite Idle(op: Op);
      Pattern P with benefit(1) { let r = op<toy.neg>; rewrite r with { Idle(r); }; }
      Pattern Q => replace op<toy.neg>(x: Value) with x;"""
    (look,) = explained(rules, natives=[idle], line=4).ops
    assert [(v.rule, v.outcome) for v in look.verdicts] == [("Q", "fired"), ("P", "unchanged")]


def test_clean_ups_are_part_of_the_run():
    text = """func.func @f(%a: f32) -> f32 {
      %0 = arith.negf %a : f32
      %dead = arith.addf %0, %a : f32
      %1 = arith.negf %0 : f32
      return %1 : f32
    }"""
    rules = """#include "std.pdll"
      Pattern P { let n = op<arith.negf>(x: Value); HasOneUse(n.0);
                  replace op<arith.negf>(n.0) with x; }"""
    assert "--dce may remove it" in report_of("P", rules, text).verdicts[0].hint
    assert report_of("P", rules, text, dce=True).fired == 1


def test_asking_about_an_op_that_is_not_the_rules_root():
    (verdict,) = explained(RIVALS, line=3, rule="Large").ops[0].verdicts
    assert verdict.hint == "a rule is tried at its root: ask about the line of the 'toy.neg'"


def test_a_missing_second_root_does_not_send_the_user_to_another_line():
    rules = """Pattern P { let r = op<toy.neg>(x: Value); let u = op<toy.use>(x);
                           rewrite r with { erase u; erase r; }; }"""
    (verdict,) = explained(rules, line=4).ops[0].verdicts
    assert (verdict.found, verdict.hint) == ("only 'toy.neg'", None)


def test_a_line_includes_the_op_that_a_custom_form_stands_for():
    text = """func.func @f(%a: tensor<4xf32>, %z: tensor<f32>) {
      %0 = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [0] : \
(tensor<4xf32>, tensor<f32>) -> tensor<f32>
      return
    }"""
    looks = explained("Pattern P => erase op<stablehlo.add>();", text, line=2).ops
    assert {look.op: look.summary for look in looks}["stablehlo.add"] == "1 rule tried, 0 matched"


@pytest.mark.mlir
def test_a_line_of_a_file_that_went_through_mlir_is_said_to_be_mlirs():
    text = "llvm.func @f() {\n  llvm.return\n}\n"
    assert (
        "in that tool's print, not in the file" in explained(RIVALS, text, line=3).notes[1].message
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "Smal"}, "pdl: error: there is no rule named 'Smal'; did you mean 'Small'?"),
        ({"line": 8}, "in.mlir:8:1: error: no op starts on this line; the nearest is on line 7"),
        ({"line": 9}, "in.mlir:1:1: error: there is no line 9: the file has 8 lines"),
    ],
)
def test_bad_questions(options, message):
    with pytest.raises(pdl.PdlError) as raised:
        explained(RIVALS, **options)
    assert str(raised.value).splitlines()[0] == message


def test_compiled_rules_have_verdicts_but_no_misses(tmp_path):
    pdl.parse_rules(RIVALS).save(tmp_path / "rules.pdlc")
    explanation = explain(IR, tmp_path / "rules.pdlc")
    outcomes = {r.name: [verdict.outcome for verdict in r.verdicts] for r in explanation.rules}
    assert outcomes == {"Small": ["beaten"], "Later": ["beaten"], "Missed": [], "Large": []}
    assert "do not keep the conditions of their rules" in explanation.notes[0].message


def test_json_and_the_exit_status_of_a_failing_run(tmp_path):
    (tmp_path / "rules.pdll").write_text("Pattern P => erase op<toy.neg>;")
    result = run_pdl("explain", "-r", "rules.pdll", "-", "--json", stdin=IR, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("<stdin>:4:3: error: cannot erase 'toy.neg'")
    (verdict,) = json.loads(result.stdout)["rules"][0]["verdicts"]
    source = IR.splitlines()[3]
    assert verdict["place"] == {"file": "<stdin>", "line": 4, "column": 3, "source": source}


def test_a_near_miss_is_found_among_thousands_of_ops():
    lines = [f'%{n} = "toy.b"() : () -> i8\n"toy.a"(%{n}) : (i8) -> ()' for n in range(3000)]
    text = "\n".join([*lines, '%c = "toy.c"() : () -> i8\n"toy.a"(%c) : (i8) -> ()'])
    report = report_of("P", "Pattern P => erase op<toy.a>(op<toy.c> {k}.0);", text)
    assert [verdict.place.line for verdict in report.verdicts] == [6002, 2]


def test_a_library_on_a_model_gives_a_short_text_and_the_counts_of_the_real_run():
    text = (MODELS / "gpt2.mlir").read_text()
    rules = pdl.load_rules("stablehlo")
    explanation = explain(text, rules)
    assert len(str(explanation).splitlines()) < 150
    assert {r.name: r.fired for r in explanation.rules} == pdl.rewrite(text, rules).stats.rules


def test_a_large_splat_shows_its_value():
    rules = pdl.parse_rules('Pattern P => erase op<toy.c> {v = attr<"1 : i8">};')
    text = '"toy.c"() {v = dense<7> : tensor<1000xi8>} : () -> ()'
    report = str(pdl.explain(text, rules, rule="P"))
    assert "found dense<7> : tensor<1000xi8>" in report
