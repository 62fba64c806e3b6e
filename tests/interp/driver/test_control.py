"""Following the driver with a listener, and steering it with a policy."""

import pytest

import pdl
from interp.driver.control import Listener, Policy
from interp.driver.greedy import Driver
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from pdl.loading.ruleset import contents_of
from pdl.natives import rewrite

TEXT = '"toy.a"() : () -> ()\n"toy.b"() : () -> ()\n"toy.c"() : () -> ()\n'
ERASE_ALL = "Pattern First => erase op<>;\nPattern Second => erase op<>;"


@rewrite
def Nothing(rewriter, op):
    pass


class Log(Listener):
    def __init__(self, wants_visits=False):
        self.wants_visits = wants_visits
        self.events = []

    def visited(self, op, matches):
        self.events.append(f"{op.name}: {sorted(match.rule.name for match in matches)}")

    def after(self, match, root):
        self.events.append(f"{match.rule.name} changed {root.name}")

    def unchanged(self, match, root):
        self.events.append(f"{match.rule.name} left {root.name}")


def events(rules, listener, policy=None):
    contents = contents_of(pdl.parse_rules(rules, natives=Nothing))
    module = read_module(Source("in.mlir", TEXT))
    natives = contents.checked_natives()
    Driver(module, contents.programs, natives, listener=listener, policy=policy).run()
    return listener.events


def test_a_listener_hears_of_each_visit_if_it_asks():
    rules = "Pattern B => erase op<toy.b>;"
    assert events(rules, Log()) == ["B changed toy.b"]
    visits = ["toy.c: []", "toy.b: ['B']", "B changed toy.b", "toy.a: []"]
    assert events(rules, Log(wants_visits=True)) == visits


def test_a_rewrite_that_changes_nothing_is_reported_before_the_next_match():
    rules = """
        Rewrite Nothing(op: Op);
        Pattern Idle with benefit(2) { let b = op<toy.b>; rewrite b with { Nothing(b); }; }
        Pattern B => erase op<toy.b>;
    """
    assert events(rules, Log()) == ["Idle left toy.b", "B changed toy.b"]


class Reversed(Policy):
    def sweep_order(self, ops):
        return ops[::-1]


class FavoursSecond(Policy):
    def favours(self, rule):
        return rule.name == "Second"


class SparesB(Policy):
    def may_rewrite(self, root):
        return root.name != "toy.b"


@pytest.mark.parametrize(
    ("policy", "winner", "order"),
    [
        (Policy(), "First", "cba"),
        (Reversed(), "First", "abc"),
        (FavoursSecond(), "Second", "cba"),
        (SparesB(), "First", "ca"),
    ],
)
def test_a_policy_makes_the_choices_that_the_rules_leave_open(policy, winner, order):
    assert events(ERASE_ALL, Log(), policy) == [f"{winner} changed toy.{name}" for name in order]


def test_a_favoured_rule_does_not_beat_a_higher_benefit():
    rules = ERASE_ALL.replace("First", "First with benefit(2)")
    assert events(rules, Log(), FavoursSecond())[0] == "First changed toy.c"
