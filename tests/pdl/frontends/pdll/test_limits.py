"""Deep rules are read, and runaway ones refused."""

import pytest

from tests.pdl.frontends.pdll.reading import only_rule, refusals

NESTINGS = {
    "ops": ("Pattern P => erase ", "op<toy.a>(", "", ")", ";"),
    "calls": ("Constraint F(o: Op) => o; Pattern P => erase ", "F(", "op<>", ")", ";"),
    "tuples": ("Pattern P => erase ", "(", "op<>", ").0", ";"),
    "rewrites": ("Pattern P { let r: Op; ", "rewrite r with {", "erase r;", "};", "}"),
    "lambdas": ("Pattern P { ", "Constraint() => ", "op<>", "", "; erase op<>; }"),
    "called lambdas": ("Pattern P => erase ", "Constraint() { return ", "op<>", "; }()", ";"),
}


def nested(kind, depth):
    start, opener, middle, closer, end = NESTINGS[kind]
    return start + opener * depth + middle + closer * depth + end


def helpers(count, body):
    lines = [f"Constraint F{n + 1}(v: Value) {body.replace('G', f'F{n}')}" for n in range(count)]
    return "\n".join(["Constraint F0(v: Value) {}", *lines, ""])


@pytest.mark.parametrize("kind", NESTINGS)
def test_deep_nesting_is_read(kind):
    assert len(only_rule(nested(kind, 990)).rewrite) == 1


@pytest.mark.parametrize("kind", NESTINGS)
def test_nesting_past_the_limit_is_refused(kind):
    (problem,) = refusals(nested(kind, 50_000))
    assert (problem.message, problem.rule) == ("the rule is nested more than 1000 levels deep", "P")
    assert problem.place.column < 1010 * len(NESTINGS[kind][1]) + 50


def test_helpers_may_call_one_another_deeply_but_not_without_end():
    text = helpers(2500, "=> G(v);")
    assert only_rule(text + "Pattern P => erase op<>(_: F1000);").name == "P"
    (problem,) = refusals(text + "Pattern P => erase op<>(_: F2500);")
    assert problem.message == "the rule is nested too deeply once its helpers are expanded"
    assert problem.place.line == 2502


def test_helpers_that_double_at_each_level_are_refused():
    (problem,) = refusals(helpers(60, "{ G(v); G(v); }") + "Pattern P => erase op<>(_: F60);")
    assert problem.message == "the rule expands to more than 100,000 expressions"
    assert (problem.place.line, problem.rule) == (62, "P")


def test_many_large_expansions_are_refused_once():
    text = helpers(13, "{ G(v); G(v); }") + "Pattern => erase op<>(_: F13);\n" * 100
    (problem,) = refusals(text)
    assert problem.message == "the rules together expand to more than 1,000,000 expressions"
    assert 15 < problem.place.line < 115


def test_a_huge_tuple_is_refused():
    (problem,) = refusals("Pattern { let r: Op; (" + "r, " * 1000 + "r); erase r; }")
    assert (problem.message, problem.place.column) == ("a tuple may have at most 1000 elements", 22)
