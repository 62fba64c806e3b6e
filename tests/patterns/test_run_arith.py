"""The arith rules keep results: `mlir-runner` runs each example before and after."""

import pytest

from tests.patterns.arith_examples import ALL, EXACT, FAST, addf, divsi, shrsi
from tests.patterns.programs import Program, c, rewritten, spellings, x
from tests.patterns.runner import count_differences

pytestmark = pytest.mark.mlir


def _wrong_rules(examples, name, exact):
    changes = {}
    for example in examples:
        for _, program in spellings(example.root, "arith", ALL):
            if program.text not in changes and (after := rewritten(program.text, name)).changed:
                changes[program.text] = example.rule, program, after.text
    counts = count_differences([(program, after) for _, program, after in changes.values()], exact)
    found = zip(changes.values(), counts, strict=True)
    return [f"{rule}\n{program.text}" for (rule, program, _), count in found if count]


def test_exact_rules_keep_every_result():
    assert _wrong_rules(EXACT, "arith", exact=True) == []


def test_fast_rules_keep_ordinary_results_closely():
    assert _wrong_rules(FAST, "fastmath", exact=False) == []


def test_the_runner_catches_well_known_wrong_rewrites():
    wrong = [
        (divsi(x, c(2)), shrsi(x, c(1)), "i8"),  # for each of the 64 negative odd numbers
        (addf(x, c(0)), addf(x, c(-0.0)), "f32"),  # for -0.0
    ]
    pairs = [(Program(a, "arith", of), Program(b, "arith", of).text) for a, b, of in wrong]
    assert count_differences(pairs) == [64, 1]
