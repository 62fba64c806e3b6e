"""Property: each "always" and "never" of lint is so, by the reference matcher and the driver."""

import random
from collections import Counter

import pytest

import pdl
from interp.support.diagnostics import Source
from interp.tables.registry import Dialects
from interp.text.reader import read_module
from pdl.rules.model import RuleFile
from pdl.rules.reference import matches
from pdl.tools.emit import emit
from pdl.tools.lint import lint_file
from tests.random_rules import NATIVES, random_ir, random_rules


def confirm(rule_file, rng):
    """Counts, by code, the ops at which a certain finding was put to the test."""
    rules, tested = rule_file.rules, Counter()
    by_name = {rule.name: rule for rule in rules}
    for finding in lint_file(rule_file):
        if not (finding.certain and finding.code in ("shadowed", "duplicate", "never-matches")):
            continue
        loser = by_name[finding.rules[0]]
        for op in read_module(Source("ir", random_ir(rng, [loser] * 6)), Dialects()).ops():
            found = {match.rule.name: match.rule for match in matches(rules, op, NATIVES)}
            if finding.code == "never-matches":
                assert loser.name not in found
                tested[finding.code] += 1
            elif loser.name in found:
                winner = found[finding.rules[1]]
                assert precedence(winner, rules) < precedence(loser, rules)
                tested[finding.code] += 1
    return tested


def precedence(rule, rules):
    return -rule.benefit, -rule.size, rules.index(rule)


def test_rules_with_ranges_natives_and_several_roots():
    tested = Counter()
    for seed in range(25):
        rng = random.Random(seed)
        tested += confirm(random_rules(rng, 30, departures=True), rng)
    assert tested["shadowed"] > 30
    assert tested["never-matches"] > 30


def confirm_loops(rule_file):
    """Counts, by code, the certain loops that were run."""
    tested = Counter()
    by_name = {rule.name: rule for rule in rule_file.rules}
    for finding in lint_file(rule_file):
        if finding.certain and finding.code in ("self-loop", "cycle"):
            involved = tuple(rule for rule in rule_file.rules if rule.name in finding.rules)
            looping = pdl.parse_rules(emit("pdl", RuleFile(involved))[0], name="rules.mlir")
            with pytest.raises(pdl.PdlError, match="no fixed point"):
                pdl.rewrite(least_ir(by_name[finding.rules[0]]), looping, max_rewrites=50)
            tested[finding.code] += 1
    return tested


def test_small_rules():
    tested = Counter()
    for seed in range(60):
        rng = random.Random(seed)
        rule_file = random_rules(rng, 8, small=True)
        tested += confirm(rule_file, rng) + confirm_loops(rule_file)
    least = {"shadowed": 400, "duplicate": 20, "self-loop": 15, "cycle": 3}
    assert all(tested[code] >= count for code, count in least.items()), tested


def least_ir(rule):
    """What a small rule matches, with nothing shared that need not be."""
    names = {node: f"%v{index}" for index, node in enumerate(rule.match)}
    lines = []
    for node in rule.match:
        if node.kind == "op":
            operands = [names[getattr(value, "parent", value)] for value in node.operands]
            attributes = ", ".join(f"{key} = {value.constant}" for key, value in node.attributes)
            signature = f"({', '.join(['i32'] * len(operands))}) -> i32"
            call = f'"{node.name}"({", ".join(operands)}) {{{attributes}}} : {signature}'
            lines.append(f"{names[node]} = {call}")
        elif node.kind == "value" and not node.inputs:
            lines.append(f'{names[node]} = "toy.source"() : () -> i32')
    return "\n".join(lines)
