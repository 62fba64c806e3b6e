"""Each rule fires on its examples, and not on its near misses. No outside tool is needed."""

import pytest

from tests.patterns import arith_examples, hlo_examples, hlo_ops, hlo_structures
from tests.patterns.programs import Program, library, rewritten, spellings

_ELEMENTS = {"stablehlo": hlo_ops.ALL, "arith": arith_examples.ALL}
_SUITES = [
    ("stablehlo", "stablehlo", hlo_examples.EXACT),
    ("arith", "arith", arith_examples.EXACT),
    ("fastmath", "stablehlo", hlo_examples.FAST),
    ("fastmath", "arith", arith_examples.FAST),
]
_EXAMPLES = [
    pytest.param(name, dialect, example, id=example.rule)
    for name, dialect, examples in _SUITES
    for example in examples
]
_FIRING = [each for each in _EXAMPLES if each.values[2].on]


@pytest.mark.parametrize("name", ["stablehlo", "arith", "fastmath"])
def test_every_rule_has_an_example(name):
    shown = {it.rule for of, _, examples in _SUITES if of == name for it in examples if it.on}
    if name == "stablehlo":
        shown |= {it.rule for it in hlo_structures.EXAMPLES if it.fires}
    assert shown == set(library(name).names)


@pytest.mark.parametrize(("name", "dialect", "example"), _EXAMPLES)
def test_a_rule_fires_for_just_the_listed_types(name, dialect, example):
    programs = dict(spellings(example.root, dialect, _ELEMENTS[dialect]))
    texts = {program.text for program in programs.values()}
    fired = {text: rewritten(text, name).stats.rules[example.rule] for text in texts}
    assert programs
    assert {element for element, it in programs.items() if fired[it.text]} == set(example.on)


@pytest.mark.parametrize(("name", "dialect", "example"), _FIRING)
def test_no_rule_loses_an_extra_attribute(name, dialect, example):
    element = example.on[0]
    for marked in range(Program(example.root, dialect, element).calls):
        text = Program(example.root, dialect, element, marked).text
        assert "test.marker" in rewritten(text, name).text, text


@pytest.mark.parametrize(("name", "dialect", "example"), _FIRING)
def test_all_libraries_together_reach_a_fixed_point(name, dialect, example):
    everything = ("stablehlo", "arith", "fastmath")
    once = rewritten(Program(example.root, dialect, example.on[-1]).text, *everything)
    assert once.changed
    assert not rewritten(once.text, *everything).changed
