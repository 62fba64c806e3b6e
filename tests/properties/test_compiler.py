"""The properties that `pdl fuzz` checks, under hypothesis; and that each of them can fail."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pdl.compiler.order
from interp.driver.greedy import Driver
from interp.passes import cse
from interp.vm.machine import Machine
from pdl.tools.fuzz import properties
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.generate.modules import random_module
from pdl.tools.fuzz.generate.mutate import mutate_text
from pdl.tools.fuzz.processes import Processes
from pdl.tools.fuzz.properties import Case, ViolationError
from pdl.tools.fuzz.selftest import PROPERTIES, check
from tests.properties.drawing import cases, dice, fewer
from tests.support import CASES, ROOT


@pytest.fixture(scope="module")
def processes():
    with Processes() as running:
        yield running


@fewer(4)
@given(cases(), dice)
def test_fresh_processes_give_the_same_bytes(processes, case, dice):
    properties.is_deterministic(case._replace(ir=case.ir + random_module(dice)), processes)


@given(cases(functions=0))
def test_the_order_is_total(processes, case):
    properties.order_is_total(case, processes)


@given(cases(functions=3))
def test_the_vm_finds_the_reference_matches(processes, case):
    properties.vm_matches_reference(case, processes)


@fewer(2)
@given(cases(functions=2))
def test_an_unrelated_rule_never_changes_the_winner(processes, case):
    properties.unrelated_rules_change_nothing(case, processes)


@fewer(2)
@given(cases(functions=3))
def test_rewriting_reaches_a_fixed_point_that_prints_back(processes, case):
    properties.reaches_fixed_point(case, processes)


@fewer(3)
@given(dice)
def test_cleanups_are_idempotent_and_valid(processes, dice):
    properties.cleanups_are_idempotent(Case(random_module(dice)), processes)


def assert_survives(case, processes):
    if finding := check("damaged-mlir", case, processes):
        pytest.fail(f"{finding}\n{case!r}", pytrace=False)


@pytest.mark.parametrize("name", [name for name in PROPERTIES if name.startswith("damaged-")])
@given(dice)
def test_damaged_input_gives_a_result_or_a_located_error(processes, name, dice):
    assert_survives(PROPERTIES[name].case(dice), processes)


SAMPLES = [
    *[Case(path.read_text()) for path in sorted(ROOT.glob("tests/forms/samples/*.mlir"))],
    *[
        Case((ROOT / "tests/models" / name).read_text())
        for name in ("control.mlir", "mlp.loc.mlir")
    ],
]
WRITTEN_CASES = [
    Case((rules.parent / "input.mlir").read_text(), rules.read_bytes())
    for rules in sorted(CASES.glob("*/rules.pdll"))
]


@given(st.sampled_from(SAMPLES) | st.sampled_from(WRITTEN_CASES), dice)
def test_damaged_samples_give_a_result_or_a_located_error(processes, case, dice):
    if case.rules and dice.chance(50):
        case = case._replace(rules=mutate_text(dice, case.rules.decode()).encode())
    else:
        case = case._replace(ir=mutate_text(dice, case.ir))
    assert_survives(case, processes)


def assert_broken(name, processes, message):
    with pytest.raises(ViolationError, match=message):
        for seed in range(40):
            PROPERTIES[name].check(PROPERTIES[name].case(Dice.seeded(seed)), processes)


def test_without_the_insertion_id_the_order_is_not_total(processes, monkeypatch):
    whole_key = pdl.compiler.order.sort_key
    monkeypatch.setattr(pdl.compiler.order, "sort_key", lambda ranked: whole_key(ranked)[:-1])
    assert_broken("total-order", processes, "depends on how they are stored")


def test_a_lost_match_is_noticed(processes, monkeypatch):
    matches = Machine.matches
    monkeypatch.setattr(Machine, "matches", lambda self, op: (matches(self, op) or [])[:1])
    assert_broken("matches", processes, "disagrees with the reference matcher")


def test_ties_that_follow_the_tree_are_noticed(processes, monkeypatch):
    def parity_first(self, candidate):
        return (candidate[1].rule % 2,)

    monkeypatch.setattr(Driver, "_precedence", parity_first)
    assert_broken("unrelated-rule", processes, "another match wins")


def test_a_driver_that_stops_early_is_noticed(processes, monkeypatch):
    all_ops = Driver.all_ops
    monkeypatch.setattr(Driver, "all_ops", lambda self: all_ops(self)[1:])
    assert_broken("fixed-point", processes, "rules still match")


def test_a_cleanup_that_leaves_work_is_noticed(processes, monkeypatch):
    eliminate, calls = cse.eliminate_common_subexpressions, []

    def every_other_time(module):
        calls.append(module)
        return {"changes": 0} if len(calls) % 2 else eliminate(module)

    monkeypatch.setattr(cse, "eliminate_common_subexpressions", every_other_time)
    assert_broken("clean-ups", processes, "a second run of cse finds more to do")


def test_the_processes_have_different_hash_seeds(processes):
    assert len(set(processes.call(hash, "a string"))) == 4
