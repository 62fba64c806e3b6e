"""The StableHLO rules on regions and tuples: where they fire, and what they keep."""

import re

import pytest

import pdl
from tests.patterns import hlo_structures as s
from tests.patterns.hlo_structures import EXAMPLES, effect, function, spelled
from tests.patterns.programs import library, rewritten

each_example = pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.rule)


@each_example
def test_a_rule_fires_on_its_examples_and_not_on_its_near_misses(example):
    result = rewritten(function(example.body), "stablehlo")
    assert bool(result.stats.rules[example.rule]) == example.fires
    assert not rewritten(result.text, "stablehlo").changed


@pytest.mark.jax
@each_example
def test_jaxlib_gives_the_same_result_before_and_after(example):
    interpreters = pytest.importorskip("jax.interpreters.mlir")
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    text = function(example.body)
    # jaxlib's interpreter cannot pass a tuple to a function.
    texts = [pdl.rewrite(it, inline=True).text for it in (text, rewritten(text, "stablehlo").text)]
    with interpreters.make_ir_context():
        before, after = (
            str(*stablehlo.eval_module(ir.Module.parse(s.with_caller(it)), [])) for it in texts
        )
    assert after == before


_EFFECTS = effect("first"), effect("second"), effect("third")


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (s.branches("if", "%false", before=_EFFECTS), ["second"]),
        (s.branches("case", "%nine", 3, _EFFECTS), ["third"]),
        (s.loop("%nine", s.below("%one"), _EFFECTS), ["first"]),
    ],
)
def test_the_effects_that_would_have_run_stay_in_their_order(body, kept):
    result = rewritten(function(f"{effect('before')}{body}\n{effect('after')}"), "stablehlo")
    assert re.findall(r'(?:custom_call @|target_name = ")(\w+)', result.text) == [
        "before",
        *kept,
        "after",
    ]
    assert "stablehlo.return" not in result.text


def test_a_branch_passes_its_token_on():
    text = spelled("""
func.func @f(%x: I, %token: !stablehlo.token) -> !stablehlo.token {
  %true = stablehlo.constant dense<true> : B
  %r = "stablehlo.if"(%true) ({
    %sent = "stablehlo.outfeed"(%x, %token) : (I, !stablehlo.token) -> !stablehlo.token
    stablehlo.return %sent : !stablehlo.token
  }, { stablehlo.return %token : !stablehlo.token }) : (B) -> !stablehlo.token
  return %r : !stablehlo.token
}""")
    result = rewritten(text, "stablehlo").text
    assert "stablehlo.if" not in result
    assert re.search(r'(%\w+) = "stablehlo.outfeed"\(%x, %token\).*\n *return \1 ', result)


@pytest.mark.parametrize(("depth", "left"), [(30, 0), (31, 31), (200, 200)])
def test_branches_are_not_copied_out_of_a_deep_nest(depth, left):
    opening = '%r = "stablehlo.if"(%true) ({\n'
    closing = "\nstablehlo.return %r : I }, { stablehlo.return %y : I }) : (B) -> I"
    body = opening * depth + "%r = stablehlo.add %x, %y : I" + closing * depth
    assert rewritten(function(body), "stablehlo").text.count("stablehlo.if") == left


def _returning(type_, *lines):
    body = "\n".join(lines)
    return spelled(f"func.func @f(%e: E, %v: V) -> {type_} {{\n{body}\nreturn %r : {type_}\n}}")


LEFT_ALONE = {
    "the body of a reduce has an effect": function(
        s.reduce(s.SUM, s.PRODUCT, before=effect("log")) + s.uses("%s#0")
    ),
    "a branch gives a more exact type": _returning(
        "tensor<?xi32>",
        "%true = stablehlo.constant dense<true> : B",
        '%r = "stablehlo.if"(%true) ({ stablehlo.return %v : V }, { stablehlo.return %e : E })',
        " : (B) -> tensor<?xi32>",
    ),
    "a custom call gives an empty tensor": _returning(
        "E", "%r = stablehlo.custom_call @make(%v) : (V) -> E"
    ),
    "a collective gives an empty tensor": _returning(
        "E",
        '%r = "stablehlo.collective_permute"(%e)',
        "{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (E) -> E",
    ),
    "an empty tensor is an argument": spelled("func.func @f(%e: E) -> E { return %e : E }"),
}


@pytest.mark.parametrize("reason", LEFT_ALONE)
def test_nothing_fires_where(reason):
    assert not any(rewritten(LEFT_ALONE[reason], "stablehlo").stats.rules.values())


_SQUARE = "tensor<2x2xi32>"
_CYCLES = [
    "%0 = stablehlo.reshape %0 : (T) -> T\n%1 = stablehlo.reshape %0 : (T) -> T",
    "%0 = stablehlo.transpose %1, dims = [1, 0] : (T) -> T\n"
    "%1 = stablehlo.transpose %0, dims = [1, 0] : (T) -> T",
    "%0 = stablehlo.broadcast_in_dim %0, dims = [1, 0] : (T) -> T",
    "%0 = stablehlo.slice %0 [0:2, 0:2] : (T) -> T",
    "%0 = stablehlo.convert %0 : T",
    "%0 = stablehlo.negate %0 : T\n%1 = stablehlo.add %0, %0 : T",
    "%0 = stablehlo.negate %1 : T\n%1 = stablehlo.transpose %0, dims = [1, 0] : (T) -> T",
    "%c = stablehlo.constant dense<1> : T\n%0 = stablehlo.add %0, %c : T",
    "%i = stablehlo.constant dense<1> : I\n"
    '%0 = "stablehlo.case"(%i) ({ %n = stablehlo.reshape %0 : (T) -> T\n'
    "stablehlo.return %n : T }) : (I) -> T",
]


@pytest.mark.parametrize("cycle", _CYCLES)
@pytest.mark.parametrize("around", ["{}", "func.func @f() {{\nreturn\n^dead:\n{}\nreturn\n}}"])
def test_the_library_ends_on_ops_that_use_their_own_results(cycle, around):
    text = spelled(around.format(cycle.replace("T", _SQUARE)))
    assert sum(pdl.rewrite(text, library("stablehlo")).stats.rules.values()) < 300


def test_a_rule_of_the_user_that_loops_on_a_cycle_is_still_an_error():
    rules = pdl.parse_rules("Pattern Again => replace op<t.a>(x: Value) with op<t.a>(x);")
    with pytest.raises(pdl.PdlError, match="these rules are still firing: Again"):
        pdl.rewrite('%0 = "t.a"(%0) : (i1) -> i1', rules, max_rewrites=200)
