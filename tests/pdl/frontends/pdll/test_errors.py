"""What is refused, where, and in what words. In each example, `^` marks the place."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.support.diagnostics import PdlError
from tests.pdl.frontends.pdll.reading import ARITH, read, refusals
from tests.random_rules import random_pdll, slip

SYNTAX = [
    ("^pattern P => erase op<>;", "but found 'pattern'; did you mean 'Pattern'?"),
    ('^#import "a.pdll"', "expected 'Pattern', 'Constraint', 'Rewrite' or '#include'"),
    ("Pattern with ^benfit(1) => erase op<>;", "did you mean 'benefit'?"),
    ("Pattern with benefit(^-1) => erase op<>;", "unexpected character '-'"),
    ("Pattern P ^erase op<>;", "expected '{' or '=>' to start the pattern's body"),
    ("Pattern { erase op<>\n^}", "expected ';' after the statement, but found '}'"),
    ("Pattern { erase op<>;^", "expected a statement or '}', but found the end of the file"),
    ("Pattern => erase op<addi^>;", "expected '.' after the dialect's name"),
    ("Pattern => erase op<toy.a ^b>;", "expected '>' after the op's name"),
    ("Pattern => erase op<>(x: Value ^y: Value);", "expected ',' or ')' after the operand"),
    ("Pattern => erase op<>(^Value);", "to match any, write '_: Value'"),
    ("Pattern => erase op<>(^%x);", "variables are written without '%'"),
    ('Pattern => erase op<> {k = ^"1"};', 'write an attribute as attr<"...">'),
    ("Pattern => erase op<> -> ^t;", "expected '(' before the result types"),
    ("Pattern { let ^_ = op<>; }", "'_' is only for inline variables"),
    ("Pattern { let ^with = op<>; }", "but found the keyword 'with'"),
    ("Pattern => replace r: Op with op<toy.a>^.0;", "put the whole expression in parentheses"),
    ("Pattern { not ^op<toy.a>; }", "expected a native constraint after 'not'"),
    ("^/* old */", "comments start with '//'"),
    ('Pattern => erase op<> {k = attr<"1>};^\n\n', "the string is not closed"),
    ("Constraint F(v: Value) [{\n '^\\0' }];", "unknown escape in a string"),
    ("Pattern^\u00a0P => erase op<>;", "unexpected character U+00A0"),
]
MEANING = [
    ("Pattern { let root = op<>; erase ^rot; }", "unknown name 'rot'; did you mean 'root'?"),
    ("Pattern => erase op<>(x: ^Vaule);", "unknown constraint 'Vaule'; did you mean 'Value'?"),
    ("Pattern => erase op<>(x: Value, ^x: Value);", "to use it again, write its name alone"),
    ("Pattern P => erase op<>; Pattern ^P => erase op<>;", "'P' is already defined"),
    ("Pattern P => erase op<>; Pattern => erase ^P;", "'P' is a pattern"),
    ("Constraint F(v: Value) => ^F(v);", "unknown name 'F'"),
    ("Pattern with benefit(^32768) => erase op<>;", "a benefit must be at most 32767"),
    ("Pattern with recursion, ^recursion => erase op<>;", "'recursion' is given twice"),
    ("^Pattern { op<>; }", "a pattern must end with 'erase', 'replace' or 'rewrite'"),
    ("Pattern { erase r: Op; ^erase r; }", "nothing may follow a pattern's rewrite statement"),
    ("Pattern { ^return op<>; }", "'return' belongs only in the body of a Constraint"),
    ("Pattern { let ^x; erase op<>; }", "'x' needs a constraint or a value"),
    ("Constraint F(); Pattern { let ^f = F; erase op<>; }", "a variable cannot hold a Constraint"),
    ("Pattern { let r = op<>; ^r(); erase r; }", "only a Constraint or a Rewrite can be called"),
    ('Pattern => erase op<>(^type<"i1">.0);', "only ops and tuples have members"),
    ("Pattern => erase op<>(x: [Value, ^Type]);", "is for Type, but those before it for Value"),
    ("Pattern => erase op<>(x: Value<^_: Attr>);", "expected Type in Value<>, but found Attr"),
    ("Pattern => erase ^x: Value;", "expected Op to erase, but found Value"),
    ("Pattern => erase op<>(^_: Type);", "expected Value or ValueRange as an operand"),
    ("Pattern => erase op<> {k = ^_: Type};", "expected Attr for attribute 'k', but found Type"),
    ("Pattern => erase op<>(^(_: Value));", "a tuple can stand for a range only in a rewrite"),
    ("Pattern => erase ^(a = op<>).b;", "(a: Op) has no element 'b'; it has 1 element"),
    ("Pattern => erase (a = op<>, ^a = op<>).a;", "the label 'a' is used twice"),
    ("Pattern => erase op<>(^op<arith.addi>.result);", "include the op's .td file"),
    ("Pattern => ^replace op<> with ();", "for none, use 'erase'"),
    ("Pattern => replace op<> with ^op<>;", "an op to build needs a name"),
    ("Pattern => replace op<> with ^_: Value;", "a rewrite cannot match a new Value variable"),
    ('Pattern => erase op<> {k = ^attr<"[1,">};', "bad attribute literal: "),
    ('Pattern => erase op<> -> (^type<"1">);', "bad type literal: "),
    ("Constraint F(v: Value); Pattern => erase ^F();", "'F' takes 1 argument, but is given 0"),
    ("Rewrite F() -> Op; Pattern => erase ^F();", "Rewrite 'F' cannot be called in a match"),
    ("Constraint F(o: Op); Rewrite G(o: Op) => ^F(o);", "cannot be called in a rewrite"),
    ("Constraint F(o: Op) {} Constraint G(o: Op) => ^not F(o);", "'F' is written in PDLL"),
    ("Constraint F(o: Op) { ^erase o; }", "'erase' cannot be used in a Constraint"),
    ("Constraint F() -> Op { op<>; ^}", "'F' must return Op, but ends without 'return'"),
    ("Constraint F() -> Attr => ^op<>;", "expected Attr as the result of 'F', but found Op"),
    ("Constraint F() -> (^only: Op);", "a single result cannot have a name"),
    (
        "Constraint F(o: Op); Pattern => rewrite r: Op with { let s: ^F = r; };",
        "Constraint 'F' cannot be applied in a rewrite",
    ),
    (
        "Pattern { let t: Type = _: TypeRange; erase op<>(_: Value<^t>); }",
        "expected Type, but this stands for a TypeRange",
    ),
    (
        ARITH + "Pattern => erase ^op<arith.addi>(_: Value, _: Value, _: Value);",
        "'arith.addi' has 2 operand groups (lhs, rhs), but the rule lists 3",
    ),
    (ARITH + "Pattern => erase op<>(^op<arith.addi>.reslt);", "did you mean 'result'?"),
    (ARITH + "Pattern => erase op<>(^op<arith.addi>.1);", "has no result '1'; it has 1 result"),
    (
        ARITH + "Pattern => erase op<arith.addi>(^op<arith.addui_extended>, _: Value);",
        "which has at least 2 results",
    ),
]


@pytest.mark.parametrize(("marked", "message"), SYNTAX + MEANING)
def test_one_mistake_gets_one_error_at_its_place(marked, message):
    before = marked[: marked.index("^")].split("\n")
    (problem,) = refusals(marked.replace("^", ""))
    assert message in problem.message
    assert (problem.place.line, problem.place.column) == (len(before), len(before[-1]) + 1)


def test_one_run_reports_several_mistakes_each_with_its_rule():
    problems = refusals("""\
Pattern First {
  let a = op<toy.a>(missing, x: Value);
  let b: Attr = _: Type;
  replace a with x;
}
Pattern Second {
  let root = op<toy.b>(unknown)
  erase root;
}
Constraint Broken(v: Value, ) {}
Pattern => erase op<toy.c>(_: Broken) -> (nowhere);
Pattern => erase gone;
""")
    assert [(problem.place.line, problem.rule) for problem in problems] == [
        (2, "First"),
        (3, "First"),
        (7, "Second"),
        (8, "Second"),
        (10, None),
        (12, "<line 12>"),
    ]
    assert str(problems[3].notes[0]).startswith("rules.pdll:7:32: note: a ';' may be missing")


@given(st.integers(), st.integers(1, 4), st.floats(0.5, 1.2))
def test_damaged_text_gives_rules_or_placed_errors(seed, slips, share_kept):
    random = Random(seed)
    text = random_pdll(random)
    for _ in range(slips):
        text = slip(random, text)
    text = text[: int(len(text) * share_kept)]
    try:
        rules = read(text).rules
    except PdlError as problem:
        assert 1 <= problem.diagnostics[0].place.line <= text.count("\n") + 1
    else:
        assert len(rules) == len(re.findall(r"(?m)^\s*Pattern\b", text))


def test_an_unknown_result_sort_at_the_end_of_a_line_is_reported_on_the_next_as_in_mlir():
    (problem,) = refusals("Constraint F() -> (Vaule\n);")
    assert "unknown constraint 'Vaule'" in problem.message
    assert (problem.place.line, problem.place.column) == (2, 1)


def test_a_flood_of_mistakes_is_cut_off():
    problems = refusals("Pattern => erase gone;\n" * 1000)
    assert (len(problems), problems[-1].message) == (21, "stopped after 20 errors")


def test_an_op_name_that_is_not_tested_gets_a_warning():
    (warning,) = read("Pattern P { let any: Op;\nlet add: Op<toy.add> = any; erase add; }").warnings
    assert str(warning).startswith("rules.pdll:2:5: warning: nothing tests that 'add' is 'toy.add'")


def test_a_bad_literal_in_a_helper_that_is_never_called_is_no_error():
    assert read('Rewrite Unused() => attr<"[1,">;').rules == ()
