"""Property: each "always" and "never" of lint is so, by the reference matcher and the driver."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pdl
from interp.support.diagnostics import Source
from interp.tables.registry import Dialects
from interp.text.reader import read_module
from pdl.loading.read import read_rules
from pdl.rules.reference import matches
from pdl.tools.lint import lint, lint_file
from tests.pdl.compiler.random_rules import NATIVES, random_ir, random_rules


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


def op_text(operands):
    return st.builds(
        lambda name, values, attribute: f"op<toy.{name}>({', '.join(values)}){attribute}",
        st.sampled_from("ab"),
        st.lists(operands, min_size=1, max_size=2),
        st.sampled_from(["", "", ' {k = attr<"0 : i32">}', ' {k = attr<"1 : i32">}']),
    )


@st.composite
def small_rule(draw):
    """Over so few names that rules often hide and feed each other."""
    leaves = st.sampled_from("xy")
    match = draw(op_text(leaves | op_text(leaves).map("{} -> (t).0".format)))
    bound = [name for name in "xy" if f"({name}" in match or f" {name})" in match]
    known = st.sampled_from(bound)
    built = draw(op_text(known | op_text(known).map("{} -> (t).0".format)))
    declarations = "".join(f"let {name}: Value; " for name in bound)
    body = f"let t: Type; {declarations}replace {match} -> (t) with {built};"
    return f"with benefit({draw(st.integers(0, 1))}) {{ {body} }}"


@given(st.lists(small_rule(), min_size=2, max_size=8), st.integers(0, 1000))
def test_small_rules(bodies, seed):
    texts = {f"R{index}": f"Pattern R{index} {body}\n" for index, body in enumerate(bodies)}
    text, rng = "".join(texts.values()), random.Random(seed)
    (rule_file,) = read_rules([Source("rules.pdll", text)])
    confirm(rule_file, rng)
    for finding in lint(pdl.parse_rules(text)):
        if finding.certain and finding.code in ("self-loop", "cycle"):
            first = next(rule for rule in rule_file.rules if rule.name == finding.rules[0])
            looping = pdl.parse_rules("".join(texts[n] for n in texts if n in finding.rules))
            with pytest.raises(pdl.PdlError, match="no fixed point"):
                pdl.rewrite(least_ir(first), looping, max_rewrites=50)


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
