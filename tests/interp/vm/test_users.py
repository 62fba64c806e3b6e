"""A search of users through the index finds what a loop over all of them finds."""

import random

import pytest

import pdl
from interp.driver.control import Listener, Policy
from interp.driver.greedy import Driver
from interp.ir import wide
from interp.ir.core import Changes
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from interp.vm import users
from interp.vm.logging import LoggingMachine
from pdl.loading.ruleset import contents_of
from pdl.natives import Op, Value, constraint, parse_attribute, rewrite

ONE = parse_attribute("1")


@constraint(reads="signature")
def IsTagged(op: Op) -> bool:
    return "tag" in op.attributes


@constraint(reads="producers", depth=2)
def IsDeep(value: Value) -> bool:
    return value.op is not None and any(operand.op for operand in value.op.operands)


@constraint(reads="users", depth=0)
def FeedsTagged(value: Value) -> bool:
    return any("tag" in user.attributes for user in value.users)


@constraint
def AreApart(first: Op, second: Op) -> bool:
    return first.operands != second.operands


@constraint(reads="signature")
def Raises(op: Op) -> bool:
    raise ValueError("no answer")


@rewrite
def Tag(rewriter, op):
    rewriter.set_attributes(op, {"tag": parse_attribute("unit"), "k": ONE})


@rewrite
def Repoint(rewriter, op):
    if op.operands[0] is not op.operands[1]:
        rewriter.set_operands(op, [op.operands[0]] * 2)


NATIVES = [IsTagged, IsDeep, FeedsTagged, AreApart, Raises, Tag, Repoint]
DECLARATIONS = """#include "std.pdll"
Constraint IsTagged(op: Op);
Constraint IsDeep(value: Value);
Constraint FeedsTagged(value: Value);
Constraint AreApart(first: Op, second: Op);
Constraint Raises(op: Op);
Rewrite Tag(op: Op);
Rewrite Repoint(op: Op);
"""
PARTNERS = [
    "let other = op<toy.b>(x, y);",
    "let other = op<toy.b>(y, x);",
    "let other = AnyOrder(op<toy.b>(x, y));",
    "let other = op<toy.b>(x, _: Value) {k = k};",
    'let other = op<toy.b>(x, _: Value) {k = attr<"1">};',
    "let other: IsTagged = op<toy.b>(x, _: Value);",
    "let other = op<toy.b>(x, _: Value); IsDeep(y);",
    "let other = op<toy.b>(x, _: IsDeep);",
    "let other = op<toy.b>(x, _: Value); HasOneUse(other.0);",
    "let other = op<toy.b>(x, z: Value); not HasOneUse(z);",
    "let other = op<toy.b>(x, _: Value) {k = k}; AreApart(root, other);",
    "let other = op<toy.b>(x, op<toy.c>);",
    "let other = op<toy.b>(x, _: Value); not IsTagged(op<toy.c>(other.0, _: Value) {k = k});",
    "let other = op<toy.c>(op<toy.b>(x, _: Value), _: Value);",
    "let other = op<toy.b>(x, z: Value); not IsTagged(op<toy.c>(x, z));",
    "let other = op<>(x, y) {tag};",
]
CHANGES = [
    "Pattern => replace op<toy.skip>(x: Value, _: Value) with x;",
    "Pattern => replace op<toy.new>(v: ValueRange) {k = k: Attr} with op<toy.c>(v) {k = k};",
    "Pattern { let b = op<toy.b>; let r = op<toy.tag>(_: Value, b); rewrite r with { Tag(b); }; }",
    """Pattern {
      let b = op<toy.b>;
      let root = op<toy.point>(_: Value, b);
      rewrite root with { Repoint(b); };
    }""",
]


def partner_rule(partner):
    return f"""Pattern {{
      let x: Value;
      let y: Value;
      let root = op<toy.a>(x, y) {{k = k: Attr}};
      {partner}
      rewrite root with {{ replace root with x; Tag(other); }};
    }}"""


def program(dice):
    names = ["a"] * 3 + ["b"] * 3 + ["c", "skip", "new", "tag", "point"]
    values, lines = ["%x", "%y"], []
    for number in range(80):
        first, second = (dice.choice(dice.choice([values[:2], values[-6:]])) for _ in range(2))
        op = f'"toy.{dice.choice(names)}"({first}, {second}) {{k = {dice.randrange(3)}}}'
        lines.append(f"%v{number} = {op} : (f32, f32) -> f32")
        values.append(f"%v{number}")
    kept = dice.choices(values, k=wide.WIDE + 1)
    lines.append(f'"toy.keep"({", ".join(kept)}) : ({", ".join(["f32"] * len(kept))}) -> ()')
    return "\n".join(["func.func @f(%x: f32, %y: f32) {", *lines, "return", "}"])


class Comparison(Listener, Policy):
    """Keeps each toy.a, and before each other rewrite, matches them all in both ways."""

    def __init__(self, rules, text):
        contents = contents_of(pdl.parse_rules(DECLARATIONS + rules, natives=NATIVES))
        natives = contents.checked_natives()
        self.module = read_module(Source("in.mlir", text))
        self.driver = Driver(self.module, contents.programs, natives, listener=self, policy=self)
        self.plain = LoggingMachine(contents.programs[0], self.driver.rewriter, natives)
        self.matches = 0

    def may_rewrite(self, op):
        return op.name != "toy.a"

    def before(self, match, root):
        self.compare()

    def compare(self):
        for op in self.module.ops():
            if op.name == "toy.a":
                found = first_matches(self.driver.machines[0], op)
                assert found == first_matches(self.plain, op)
                self.matches += len(found)


def first_matches(machine, op):
    first = {}
    for found in machine.matches(op) or ():
        first.setdefault(found.rule, [*found.ops])
    return [*first.items()]


@pytest.fixture(autouse=True)
def _index_every_value(monkeypatch):
    monkeypatch.setattr(users, "MANY_USES", 0)


@pytest.mark.parametrize("partners", [*[[one] for one in PARTNERS], PARTNERS[::3], PARTNERS[1::3]])
def test_the_index_gives_the_same_matches_while_the_ir_changes(partners):
    rules = "\n".join([*map(partner_rule, partners), *CHANGES])
    matches = 0
    for seed in range(3):
        comparison = Comparison(rules, program(random.Random(seed)))
        assert comparison.driver.run()
        matches += comparison.matches
    assert matches


def function(*ops):
    lines = [f"{op} : ({', '.join(['f32'] * (op.count(',') + 1))}) -> f32" for op in ops]
    return "\n".join(["func.func @f(%x: f32, %y: f32) {", *lines, "return", "}"])


A = '%a = "toy.a"(%x, %y) {k = 0}'
B = '%b = "toy.b"(%x, %y) {k = 0}'


def keep(*values):
    return f'%k = "toy.keep"({", ".join([*values, *["%y"] * wide.WIDE])})'


def check_last_change_makes_a_match(partner, ops, *changes):
    """Each change takes a rewriter and the ops by result, and is made as a clean-up's would be."""
    comparison = Comparison(partner_rule(partner), function(*ops))
    comparison.driver.run(Changes())
    by_name = {op.results[0].name: op for op in comparison.module.ops() if op.results}
    for change in changes:
        assert comparison.matches == 0
        rewriter = Rewriter(comparison.module, Changes())
        change(rewriter, by_name)
        comparison.driver.follow(rewriter.changes)
        comparison.compare()
    assert comparison.matches == 1


def test_a_use_that_a_wide_op_gains_is_noticed():
    check_last_change_makes_a_match(
        "let other = op<toy.b>(x, _: Value); HasOneUse(other.0);",
        [A, B, '%s = "toy.s"(%y)', '%t = "toy.t"(%y)', keep("%s", "%t")],
        lambda rewriter, ops: rewriter.replace(ops["%s"], ops["%t"].operands),
        lambda rewriter, ops: rewriter.replace(ops["%t"], ops["%b"].results),
    )


def test_a_new_attribute_of_a_wide_user_is_noticed():
    check_last_change_makes_a_match(
        "let other = op<toy.b>(x, _: Value); FeedsTagged(other.0);",
        [A, B, keep("%b")],
        lambda rewriter, ops: rewriter.set_attributes(ops["%k"], {"k": ONE}),
        lambda rewriter, ops: rewriter.set_attributes(ops["%k"], {"tag": ONE}),
    )


def test_a_change_to_a_producer_that_a_constraint_read_is_noticed():
    check_last_change_makes_a_match(
        "let other = op<toy.b>(x, _: IsDeep);",
        ['%s = "toy.s"(%y)', '%t = "toy.t"(%y)', A, B.replace("%y", "%t")],
        lambda rewriter, ops: rewriter.set_operands(ops["%t"], ops["%s"].results),
    )


def test_a_value_that_loses_all_its_users_and_gets_others_is_indexed_afresh():
    def swap(rewriter, ops):
        x, y = ops["%a"].operands
        rewriter.replace_uses(x, y)
        rewriter.set_operands(ops["%a"], [x, y])
        rewriter.set_operands(ops["%c"], [x, y])

    ops = [A, B.replace("%y", "%x"), '%c = "toy.b"(%y, %y)']
    check_last_change_makes_a_match("let other = op<toy.b>(x, y);", ops, swap)


def test_a_constraint_that_fails_is_reported_only_if_the_matcher_calls_it():
    rule = partner_rule("let other = op<toy.b>(x, _: Value); AreApart(root, other); Raises(other);")
    rules = pdl.parse_rules(DECLARATIONS + rule, natives=NATIVES)
    assert not pdl.rewrite(function(A, B), rules).changed
    with pytest.raises(pdl.PdlError, match="no answer"):
        pdl.rewrite(function(A, B.replace("%y", "%x")), rules)
