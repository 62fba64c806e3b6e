"""Our matcher is MLIR's, op for op, and each side reads what the other writes."""

import random
import re

import pytest

from pdl.compiler.pipeline import compile_rules
from pdl.tools.emit import emit
from tests.pdl.compiler.helpers import dialect, pdll
from tests.random_rules import random_rules
from tests.support import mlir_opt, run

pytestmark = pytest.mark.mlir

LOWER = "--convert-pdl-to-pdl-interp"
GENERIC = "--mlir-print-op-generic"


def rule_sets(count, departures=False):
    return [random_rules(random.Random(seed), 1 + seed % 8, departures) for seed in range(count)]


def through_mlir(texts, *flags):
    """MLIR's output for each text; an empty one where it fails."""
    result = run("mlir-opt-22", "--split-input-file", *flags, stdin="// -----\n".join(texts))
    outputs = [text.strip() for text in result.stdout.split("// -----\n")]
    assert len(outputs) == len(texts), result.stderr
    return outputs


def numbered(text):
    """Rewriters by number, as MLIR 22 does not name them after their patterns."""
    numbers = {}
    names = r'(?<=[@"])(R\d+|pdl_generated_rewriter\w*)'
    return re.sub(names, lambda name: f"R{numbers.setdefault(name[0], len(numbers))}", text)


def test_random_rule_sets_lower_as_in_mlir():
    sets = rule_sets(250)
    theirs = through_mlir([emit("pdl", rules)[0] for rules in sets], LOWER, GENERIC)
    ours = through_mlir([emit("pdl-interp", rules)[0] for rules in sets], GENERIC)
    # MLIR's result is invalid where one constraint's results are needed in two branches.
    compared = [seed for seed, text in enumerate(theirs) if text]
    assert len(compared) > 240
    assert all(ours)
    for seed in compared:
        assert numbered(ours[seed]) == numbered(theirs[seed]), f"seed {seed}"
    for opcode in (
        "foreach",
        "extract",
        "switch_operand_count",
        "get_operands",
        "isNegated = true",
    ):
        assert sum(opcode in theirs[seed] for seed in compared) > 25


@pytest.mark.parametrize("view", ["pdl", "pdl-interp"])
def test_both_forms_mean_the_same_to_mlir(view):
    sets = rule_sets(30, departures=True)
    custom = through_mlir([emit(view, rules)[0] for rules in sets], GENERIC)
    assert all(custom)
    assert custom == through_mlir([emit(view, rules, generic=True)[0] for rules in sets], GENERIC)


@pytest.mark.parametrize("view", ["pdl", "pdl-interp"])
@pytest.mark.parametrize("flags", [(), (GENERIC,)])
def test_we_read_what_mlir_prints(view, flags):
    texts = [emit(view, rules)[0] for rules in rule_sets(20)]
    for ours, theirs in zip(texts, through_mlir(texts, *flags), strict=True):
        assert emit("pdl-interp", dialect(theirs))[0] == emit("pdl-interp", dialect(ours))[0]


def test_mlir_reads_a_matcher_recovered_from_bytecode():
    programs = [compile_rules(rules) for rules in rule_sets(20, departures=True)]
    assert all(through_mlir([emit("pdl-interp", program)[0] for program in programs]))


def test_mlir_reads_a_definition_after_a_replacement_by_values():
    rules = pdll("""Pattern {
      let root = op<toy.id>(x: Value);
      rewrite root with { replace root with x; op<toy.note>(x) -> (); };
    }""")
    assert 'opName = "toy.note"' in mlir_opt(emit("pdl", rules)[0])
