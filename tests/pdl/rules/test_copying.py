"""A copy of a rule shares no node with it, and keeps the links between nodes."""

from pdl.rules.copying import copy_rule
from tests.pdl.compiler.helpers import pdll


def test_a_change_reaches_all_that_refers_to_the_node():
    (rule,) = pdll("Pattern => replace op<toy.add>(x: Value, y: Value) with x;").rules
    copy = copy_rule(rule, {rule.root: {"operands": rule.root.operands[::-1]}})
    assert [operand.label for operand in rule.root.operands] == ["x", "y"]
    assert [operand.label for operand in copy.root.operands] == ["y", "x"]
    (replace,) = copy.rewrite
    assert (replace.op, replace.values) == (copy.root, (copy.root.operands[1],))
    assert not {*copy.match, *copy.rewrite} & {*rule.match, *rule.rewrite}
