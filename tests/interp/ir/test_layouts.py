"""Layouts: sharing, specialised matchers, and bounded tables."""

import gc
import tracemalloc

import pytest

import pdl
from interp.ir import interning
from interp.ir.attributes import LocationAttr
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from interp.vm.machine import Machine
from pdl.loading.ruleset import contents_of
from pdl.natives import IntegerAttr, Op, Rewriter, parse_attribute, rewrite
from tests.benchmarks import workload


def test_equal_keys_share_a_layout_and_equal_values_are_shared():
    first = parse_attribute("{a = 1, b = [{c = 2}]}")
    second = parse_attribute("{b = [{c = 2}], a = 9}")
    assert first.layout is second.layout
    assert first["b"] is second["b"]


def all_matches(machine, module):
    return [
        [(found.rule, [*found.args], [*found.ops]) for found in machine.matches(op) or ()]
        for op in module.ops()
    ]


@pytest.mark.parametrize("hot_after", [0, 1, 6])
def test_specialised_matchers_find_what_the_general_one_does(tmp_path, hot_after):
    workload.write(tmp_path, 120, 3000, seed=hot_after)
    (program,) = contents_of(pdl.load_rules(tmp_path / "rules.pdll")).programs
    module = read_module(Source.read(tmp_path / "input.mlir"))
    general, special = (Machine(program, Rewriter(module), None, n) for n in (None, hot_after))
    expected = all_matches(general, module)
    assert sum(map(bool, expected)) > 100
    assert all_matches(special, module) == expected


def test_an_op_that_is_changed_moves_to_its_new_layouts_matcher():
    @rewrite
    def Move(rewriter: Rewriter, op: Op) -> None:
        rewriter.set_attributes(op, {"a": None, "b": IntegerAttr(1), "z": op.attributes["a"]})

    rules = """
        Rewrite Move(op: Op);
        Pattern First { let r = op<toy.t> {a = _: Attr}; rewrite r with { Move(r); }; }
        Pattern Second => erase op<toy.t> {z = attr<"7">};
    """
    text = "".join(f'"toy.t"() {{a = {n}, id = {n}}} : () -> ()\n' for n in [*range(30), 7])
    result = pdl.rewrite(text, pdl.parse_rules(rules, natives=Move))
    assert result.stats.rules == {"First": 31, "Second": 2}


def test_tables_do_not_grow_in_a_long_lived_process():
    rules = pdl.parse_rules('Pattern => erase op<toy.t> {a = attr<"0">};')
    gc.collect()
    live = interning.sweep()
    for run in range(30):
        ops = (f'"toy.t"() {{a = {run * 500 + n}, k{run}_{n}}} : () -> ()\n' for n in range(500))
        pdl.rewrite("".join(ops), rules)
        gc.collect()
        # Without sweeping, there would be 2,500 more entries each time.
        assert len(interning._table) < 4 * (live + 2500) + (1 << 14)
    assert interning.sweep() < 1.2 * live + 2500  # the most recent layouts and outlines stay


def test_a_rule_set_does_not_remember_every_op_name():
    rules = pdl.parse_rules("Pattern => erase op<toy.t>;")
    pdl.rewrite("".join(f'"toy.n{n}"() : () -> ()\n' for n in range(10_000)), rules)
    assert len(contents_of(rules).dialects._ops) < 5000


def test_a_few_large_attributes_do_not_pile_up():
    gc.collect()
    interning.sweep()
    tracemalloc.start()
    try:
        for run in range(100):
            pdl.rewrite(f'"toy.t"() {{config = "{run}{"x" * 1_000_000}"}} : () -> ()')
            gc.collect(1)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 50_000_000


def test_one_sweep_drops_a_whole_dead_chain():
    gc.collect()
    before = interning.sweep()
    location = LocationAttr(["unknown"])
    for _ in range(200):
        location = LocationAttr(['"a"(', location, ")"])
    del location
    assert interning.sweep() <= before
