"""Work grows linearly on awkward shapes of input, and ends at a true fixed point."""

import cProfile
import random
import re

import pytest

import pdl
from interp.driver import budget
from interp.ir import wide
from interp.vm import users
from tests.benchmarks import growth

EDITS = wide._Edits
SIZE = 80  # past the number of operands or uses at which an op or a value counts as large


def calls_made(shape, rule_set):
    """Unlike time, this is the same on every machine."""
    with cProfile.Profile() as profile:
        shape.rewrite(rule_set)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("make", growth.SHAPES)
def test_three_times_the_input_is_about_three_times_the_work(make):
    shape = make(SIZE)
    rule_set = shape.rule_set()
    result = shape.rewrite(rule_set)  # which also imports what it needs
    assert not shape._replace(text=result.text).rewrite(rule_set).changed
    assert calls_made(make(3 * SIZE), rule_set) < 3.6 * calls_made(shape, rule_set)


@pytest.mark.parametrize(
    ("make", "word", "left"),
    [
        (growth.growing_concatenate, "stablehlo.slice %x0 [0:2]", SIZE),
        (growth.sum_of_heads, "stablehlo.slice %x0", SIZE),
        (growth.transposes_between_activations, "transpose", 1),
        (growth.turns_through_calls, "call", SIZE + 1),
        (growth.turns_that_add_effects, "call", SIZE + 1),
        (growth.rules_and_dedup_take_turns, "private", SIZE + 1),
        (growth.graph_with_uses_inside_regions, "muli", SIZE),
        (growth.several_roots, "toy.sincos", SIZE),
        (growth.users_with_another_operand, "toy.sincos", SIZE // 2),
        (growth.users_with_another_attribute, "toy.sincos", SIZE // 2),
        (growth.users_that_fail_a_constraint, "toy.sincos", SIZE // 2),
        (growth.users_with_other_users, "toy.sincos", SIZE // 2),
    ],
)
def test_a_chain_is_simplified_to_its_end(make, word, left):
    shape = make(SIZE)
    assert shape.rewrite(shape.rule_set()).text.count(word) == left


@pytest.mark.parametrize(("pairs", "passed"), [(8, True), (9, False)])
def test_an_activation_passes_sixteen_moves_but_no_more(pairs, passed):
    shape = growth.shuffles_ahead_of_activations(pairs)
    ops = re.findall(r"stablehlo\.(\w+)", shape.rewrite(shape.rule_set()).text)
    moves, activations = ["reshape", "transpose"] * pairs, ["tanh"] * pairs
    assert ops == (activations + moves if passed else moves + activations)


def test_a_loop_in_a_large_file_is_reported_before_the_budget_is_spent():
    rules = pdl.parse_rules("Pattern Again => replace op<toy.a> with op<toy.a>;")
    with pytest.raises(pdl.PdlError) as raised:
        pdl.rewrite('"toy.a"() : () -> ()\n' * 500, rules)
    found = raised.value.diagnostics[0]
    assert found.message.startswith("no fixed point after 50009 rewrites")
    assert found.place.line == 500


def test_only_a_library_may_go_past_the_default_budget(monkeypatch):
    monkeypatch.setattr(budget, "_BASE", 0)
    monkeypatch.setattr(budget, "_PER_OP", 0)
    monkeypatch.setattr(budget, "_MOST_FOR_PAIRS", 5)
    for make in (growth.wide_op, growth.slice_chain):
        shape = make(20)
        assert shape.rewrite(shape.rule_set()).changed
    with pytest.raises(pdl.PdlError, match="no fixed point after 5 rewrites"):
        pdl.rewrite(shape.text, "stablehlo", max_rewrites=5)
    with pytest.raises(pdl.PdlError, match="no fixed point after 5 rewrites"):
        pdl.rewrite(shape.text, pdl.parse_rules("Pattern => erase op<toy.use>;"))


def test_a_wide_op_is_rebuilt_only_a_few_times(monkeypatch):
    lists = []
    monkeypatch.setattr(wide, "_Edits", lambda *args: lists.append(args) or EDITS(*args))
    shape = growth.concatenate_of_rewritten_parts(SIZE)._replace(cleanups=growth.ALL)
    shape.rewrite(shape.rule_set())
    shape = growth.wide_op(SIZE)
    assert f"return {', '.join(['%a'] * SIZE)}" in shape.rewrite(shape.rule_set()).text
    assert 0 < len(lists) < 10


@pytest.mark.parametrize("seed", range(5))
def test_a_search_by_name_finds_the_users_that_a_plain_search_does(seed, monkeypatch):
    names = random.Random(seed).choices(["sin", "cos", "tan"], k=150)
    lines = [f'%{n} = "toy.{name}"(%a) : (f32) -> f32\n' for n, name in enumerate(names)]
    text = '%a = "toy.a"() : () -> f32\n' + "".join(lines)
    rules = growth.several_roots(1).rule_set()
    by_name = pdl.rewrite(text, rules).text
    monkeypatch.setattr(users, "MANY_USES", len(names) * 2)
    assert "toy.sincos" in by_name
    assert pdl.rewrite(text, rules).text == by_name


@pytest.mark.parametrize("seed", range(10))
def test_a_slice_of_nested_concatenations_takes_the_same_elements(seed):
    dice, lines, size = random.Random(seed), [], 4
    elements = [("%x0", index) for index in range(size)]
    for n in range(40):
        parts = [(f"%x{n}", size, elements), (f"%a{n}", 2, [(f"%a{n}", 0), (f"%a{n}", 1)])]
        dice.shuffle(parts)
        names, sizes, held = zip(*parts, strict=True)
        size, elements = size + 2, held[0] + held[1]
        types = f"(tensor<{sizes[0]}xf32>, tensor<{sizes[1]}xf32>) -> tensor<{size}xf32>"
        lines.append(f"%x{n + 1} = stablehlo.concatenate {', '.join(names)}, dim = 0 : {types}")
    for n in range(size):
        types = f"(tensor<{size}xf32>) -> tensor<1xf32>"
        lines.append(f"%s{n} = stablehlo.slice %x40 [{n}:{n + 1}] : {types}")
    arguments = ", ".join(["%x0: tensor<4xf32>", *[f"%a{n}: tensor<2xf32>" for n in range(40)]])
    text = "\n".join([f"func.func @f({arguments}) {{", *lines, "return", "}"])
    found = re.findall(r"slice (%\w+) \[(\d+):", pdl.rewrite(text, "stablehlo").text)
    assert [(name, int(index)) for name, index in found] == elements
