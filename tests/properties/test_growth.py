"""Work grows linearly on awkward shapes of input, and ends at a true fixed point."""

import sys

import pytest

import pdl
from tests.benchmarks import growth

SIZE = 80  # past the number of operands or uses at which an op or a value counts as large


def lines_run(shape, rule_set):
    """Unlike time, this is the same on every machine. A loop counts each time round."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        shape.rewrite(rule_set)
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("make", growth.SHAPES)
def test_three_times_the_input_is_about_three_times_the_work(make):
    shape = make(SIZE)
    rule_set = shape.rule_set()
    result = shape.rewrite(rule_set)  # which also imports what it needs
    assert not shape._replace(text=result.text).rewrite(rule_set).changed
    assert lines_run(make(3 * SIZE), rule_set) < 3.6 * lines_run(shape, rule_set)


@pytest.mark.parametrize(
    ("make", "word", "left"),
    [
        (growth.growing_concatenate, "stablehlo.slice %x0 [0:2]", SIZE),
        (growth.sum_of_heads, "stablehlo.slice %x0", SIZE),
        (growth.transposes_between_activations, "transpose", 1),
        (growth.turns_through_calls, "call", SIZE + 1),
        (growth.rules_and_dedup_take_turns, "private", SIZE + 1),
        (growth.graph_with_uses_inside_regions, "muli", SIZE),
        (growth.several_roots, "toy.sincos", SIZE),
    ],
)
def test_a_chain_is_simplified_to_its_end(make, word, left):
    shape = make(SIZE)
    assert shape.rewrite(shape.rule_set()).text.count(word) == left


def test_a_loop_in_a_large_file_is_reported_before_the_budget_is_spent():
    rules = pdl.parse_rules("Pattern Grow { let r = op<toy.a>; rewrite r with { op<toy.b>; }; }")
    with pytest.raises(pdl.PdlError, match=r"no fixed point after 5\d{4} rewrites.*firing: Grow"):
        pdl.rewrite('"toy.a"() : () -> ()\n' * 500, rules)
