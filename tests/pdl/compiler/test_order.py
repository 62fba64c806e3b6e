"""The predicate order is total, respects constraint results, and survives any priority."""

import random

import pytest

import pdl.compiler.order
from pdl.compiler.order import order, rank
from pdl.compiler.pipeline import compile_rules, plan
from pdl.compiler.predicates import QuestionKind
from pdl.compiler.views.wording import Wording
from tests.pdl.compiler.helpers import ir, pdll, recorded
from tests.random_rules import NATIVES, random_ir, random_rules


def questions(rules, priority=None):
    return [Wording().question(ranked.predicate) for ranked in plan(rules, priority).ordered]


def seeds_where_shuffling_matters():
    found = []
    for seed in range(40):
        rng = random.Random(seed)
        ranked = rank(plan(random_rules(rng, 6, departures=True)).lists)
        if order(rng.sample(ranked, len(ranked))) != order(ranked):
            found.append(seed)
    return found


def test_shuffling_the_predicates_changes_nothing():
    assert seeds_where_shuffling_matters() == []


def test_without_the_insertion_id_shuffling_changes_the_order(monkeypatch):
    whole_key = pdl.compiler.order.sort_key
    monkeypatch.setattr(pdl.compiler.order, "sort_key", lambda ranked: whole_key(ranked)[:-1])
    assert len(seeds_where_shuffling_matters()) > 30


def test_shared_predicates_go_first_and_ties_go_by_first_appearance():
    rules = pdll("""
      Pattern => erase op<> {z = _: Attr, a = _: Attr, shared = _: Attr};
      Pattern => erase op<> {shared = _: Attr};
    """)
    assert questions(rules) == ["root{shared} exists", "root{z} exists", "root{a} exists"]


def test_weights_do_not_overflow():
    (ranked,) = plan(pdll("Pattern => erase op<toy.k>;\n" * 1700)).ordered
    assert ranked.weight == 1700**3 > 2**32


def test_a_predicate_follows_the_constraints_whose_results_it_uses():
    rules = pdll("""
      Constraint Half(a: Attr) -> Attr;
      Constraint Even(a: Attr);
      Pattern {
        let root = op<> {size = size: Attr};
        let quarter = Half(Half(size));
        Even(quarter); Even(quarter);
        erase root;
      }
    """)
    expected = ["root{size} exists", "Half(root{size})", "Half(Half(...).0)", "Even(Half(...).0)"]
    assert questions(rules) == expected


def test_a_priority_promotes_a_test_with_its_guards_but_never_a_constraint():
    rules = pdll("""
      Constraint Cheap(o: Op);
      Pattern {
        let root = op<toy.k>(op<toy.c> {rare}.0);
        Cheap(root);
        erase root;
      }
    """)
    wanted = (QuestionKind.ATTRIBUTE, QuestionKind.CONSTRAINT)
    ordered = questions(rules, lambda predicate: predicate.question.kind in wanted)
    assert ordered[:5] == [
        "number of operands of root",
        "root.operands[0] exists",
        "root.operands[0].op exists",
        "root.operands[0].op{rare} exists",
        "value of root.operands[0].op{rare}",
    ]
    assert ordered[-1] == "Cheap(root)"


@pytest.mark.parametrize("seed", range(25))
def test_no_priority_changes_the_matches_or_shows_a_native_anything_new(seed):
    rng = random.Random(seed)
    rules = random_rules(rng, 6, departures=True)
    module = ir(random_ir(rng, rules.rules * 3))

    def outcome(priority):
        calls = set()

        def watched(name):
            return lambda *args: calls.add((name, args)) or NATIVES[name](*args)

        natives = {name: watched(name) for name in NATIVES}
        found = recorded(compile_rules(rules, priority), module, natives)
        # Within a rule the sequence matters too: its first match is the one applied.
        by_rule = [sorted(each, key=lambda match: match.rule) for each in found]
        return [list(dict.fromkeys(map(_key, each))) for each in by_rule], calls

    usual, usual_calls = outcome(None)
    promoted, promoted_calls = outcome(lambda _: rng.random())
    assert promoted == usual
    assert promoted_calls <= usual_calls


def _key(match):
    return match.rule, tuple(match.args), tuple(match.ops)
