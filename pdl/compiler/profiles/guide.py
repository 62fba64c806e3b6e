"""Compiling with a profile: which tests go first, and which layouts are specialised at once."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from interp.bytecode.program import Program
from pdl.compiler.extract import extract
from pdl.compiler.order import Priority, is_plain
from pdl.compiler.pipeline import compile_rules
from pdl.compiler.predicates import OPERATION_NAME, ROOT, Predicate
from pdl.compiler.profiles.keys import answer_text, predicate_key
from pdl.compiler.profiles.model import Profile
from pdl.rules.model import RuleFile
from pdl.rules.verify import verify

_HOT_SHARE = 0.01  # of all visits


def compile_guided(rule_file: RuleFile, profile: Profile) -> Program:
    least = _HOT_SHARE * sum(layout.visits for layout in profile.layouts)
    hot = [(use.op, use.keys) for use in profile.layouts if use.op and use.visits > least]
    program = compile_rules(rule_file, priority(rule_file, profile))
    return program._replace(profiled=True, hot_layouts=tuple(hot))


def priority(rule_file: RuleFile, profile: Profile) -> Priority:
    """A test is worth the number of rules that it is expected to rule out, over what it costs.

    It costs more the deeper it looks, for the loads and null checks on the way. One that always
    passed, or that the profile never saw, is worth nothing and stays in the usual order.
    The root's name stays first: without it, every op would meet every rule's tests.
    """
    verify(rule_file.rules)
    measured = {use.key: use.answers for use in profile.predicates}
    key_of = cache(predicate_key)
    ruled_out: defaultdict[str, float] = defaultdict(float)
    for predicate_list in extract(rule_file.rules):
        for predicate, answer, _ in predicate_list.demands:
            if not is_plain(predicate):
                continue
            key = key_of(predicate)
            sought, found = measured.get(key, {}).get(answer_text(answer), (0, 0))
            if sought:
                ruled_out[key] += 1 - min(found / sought, 1)

    def worth(predicate: Predicate) -> float:
        if predicate == (ROOT, OPERATION_NAME):
            return float("inf")
        depth = max(position.depth for position in predicate.reads)
        return ruled_out[key_of(predicate)] / (1 + depth)

    return worth
