"""Generated rules really fire and really tie, and generated IR fits real rules."""

import re
from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import pdl
from pdl import strategies
from pdl.compiler.order import sort_key
from pdl.compiler.pipeline import plan
from pdl.rules.model import CallResultNode, OperandNode
from pdl.rules.roots import candidates
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.generate.ir import IrGenerator
from pdl.tools.fuzz.generate.rules import random_rules
from pdl.tools.fuzz.properties import Case
from pdl.tools.fuzz.runs import Run
from tests.support import jax_generic, mlir_opt


def facts_of(pdll, draw_ir):
    case = Case(rules=pdll.encode())
    rule_file, rules = case.rule_file(), case.rule_set()
    run = Run(rules, draw_ir(rules), small_budget=True)
    ordered = plan(rule_file).ordered
    nodes = [node for rule in rule_file.rules for node in rule.match]
    facts = {
        "loops": run.has_looped,
        "fires": run.steps,
        "misses": not run.steps,
        "fires again": len(run.steps) > 1,
        "ties at an op": run.ties,
        "ties in the key": len({sort_key(one)[:-1] for one in ordered}) < len(ordered),
        "shares": sum(one.references > 1 for one in ordered) > 3,
        "ranges": any(isinstance(node, OperandNode) and node.is_range for node in nodes),
        "roots": any(len(candidates(rule)) > 1 for rule in rule_file.rules),
        "results": any(isinstance(node, CallResultNode) for node in nodes),
    }
    return [fact for fact, holds in facts.items() if holds]


def test_the_strategies_give_rules_that_fire_and_tie():
    seen = Counter()

    @settings(max_examples=50, derandomize=True, phases=[Phase.generate])
    @given(st.data())
    def survey(data):
        pdll = data.draw(strategies.rules())
        seen.update(facts_of(pdll, lambda rules: data.draw(strategies.ir(rules))))

    survey()
    assert seen["fires"] >= 25 and seen["ties in the key"] >= 25 and not seen["loops"], seen


def test_generated_rules_use_the_whole_language():
    """Seeded, as what hypothesis draws changes with its version and with our source."""
    seen = Counter()
    for seed in range(80):

        def draw_ir(rules, seed=seed):
            return IrGenerator(rules, odd=True).generate(seed, range(4 * seed, 4 * seed + 4))

        seen.update(facts_of(random_rules(Dice.seeded(seed), 6), draw_ir))
    least = {"fires": 50, "misses": 5, "fires again": 15, "ties at an op": 5, "ties in the key": 60}
    least |= {"shares": 40, "ranges": 40, "roots": 25, "results": 25}
    assert all(seen[fact] >= count for fact, count in least.items()) and not seen["loops"], seen


REALISTIC = """#include "std.pdll"
Pattern Literal => replace op<arith.addi>(x: Value, op<arith.constant> {value = attr<"0 : i16">})
  with x;
Pattern Fma => replace op<arith.addf>(op<arith.mulf>(a: Value, b: Value), c: Value)
  {fastmath = attr<"#arith.fastmath<fast>">} with op<math.fma>(a, b, c);
Pattern Stored {
  let loaded = op<memref.load>(m: Value, indices: ValueRange);
  erase op<memref.store>(loaded.0, m, indices);
}
Pattern Computed {
  let inner = op<toy.shift>(x: Value) {by = n: Attr};
  replace op<toy.shift>(inner.0) {by = Neg(n)} with x;
}
Pattern Siblings {
  let sine = op<math.sin>(x: Value<t: Type>);
  let cosine = op<math.cos>(x);
  rewrite sine with { replace sine with op<toy.sin>(x); replace cosine with x; };
}
Pattern Ranges => replace op<toy.call>(a: ValueRange, b: ValueRange) with op<toy.swapped>(b, a);
"""
REALISTIC_HLO = """
Pattern Dense => replace op<stablehlo.add>(x: Value, op<stablehlo.constant>
  {value = attr<"dense<0.0> : tensor<8x128xf32>">}) with x;
Pattern Heads => replace op<stablehlo.transpose>(x: Value)
  {permutation = attr<"array<i64: 0, 2, 1, 3>">} with op<toy.heads>(x);
Pattern Bias => replace op<stablehlo.add>(op<stablehlo.convolution>(x: Value, w: Value),
  op<stablehlo.broadcast_in_dim>(b: Value)) with op<toy.conv>(x, w, b);
Pattern Max => replace op<stablehlo.select>(op<stablehlo.compare>(x: Value, y: Value)
  {comparison_direction = attr<"#stablehlo<comparison_direction GT>">}, x, y)
  with op<stablehlo.maximum>(x, y);
"""


@pytest.mark.parametrize("text", [REALISTIC, REALISTIC_HLO])
def test_a_planted_match_nearly_always_fires(text):
    rules = pdl.parse_rules(text)
    generator = IrGenerator(rules)
    for number, name in enumerate(rules.names):
        runs = [
            Run(rules, generator.generate(number, [seed]), small_budget=True) for seed in range(10)
        ]
        assert sum(name in run.names for run in runs) >= 6, name


def examples(text):
    generator = IrGenerator(pdl.parse_rules(text))
    return [generator.generate(seed, range(4 * seed, 4 * seed + 4)) for seed in range(30)]


@pytest.mark.mlir
def test_mlir_accepts_the_generated_ir():
    text = "// -----\n".join(examples(REALISTIC.replace("memref.", "toy.")))
    assert mlir_opt(text, "--split-input-file").count('"func.func"') == 30


@pytest.mark.jax
def test_jaxlib_accepts_the_generated_ir():
    assert all("stablehlo." in jax_generic(text) for text in examples(REALISTIC_HLO))


def test_one_rules_output_comes_to_feed_another():
    rules = pdl.parse_rules("""
        Pattern Lower => replace op<toy.high>(x: Value) with op<toy.low>(x);
        Pattern Fuse => replace op<toy.outer>(op<toy.low>(x: Value)) with op<toy.both>(x);
    """)
    generator = IrGenerator(rules)
    texts = [generator.generate(1, [seed, seed + 1]) for seed in range(40)]
    assert any(
        "toy.low" not in text and "toy.both" in pdl.rewrite(text, rules).text for text in texts
    )


def test_max_rules_must_be_positive():
    with pytest.raises(ValueError, match="max_rules must be at least 1"):
        strategies.rules(max_rules=0)


def test_an_op_of_any_name_is_a_known_one_among_known_ops():
    texts = examples("Pattern => replace op<arith.negf>(op<>(x: Value).0) with x;")
    assert {name for text in texts for name in re.findall(r'"(\w+)\.', text)} == {"arith"}
