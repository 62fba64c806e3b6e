"""The reference matcher says why a rule does not match."""

import pytest

from interp.tables.literals import parse_attribute
from pdl.rules import misses, reference
from tests.pdl.compiler.helpers import ir, pdll

MODULE = ir("""func.func @f(%arg: i32) {
  %p:2 = "toy.p"() : () -> (i32, i32)
  "toy.k"(%arg, %p#1) {n = 1} : (i32, i32) -> ()
  return
}""")
_, PRODUCER, OP, _ = MODULE.ops()
ARGUMENT = OP.operands[0]
FIRST, SECOND = PRODUCER.results

REASONS = {
    "op<toy.j>": misses.WrongName("toy.j"),
    "op<toy.k>(_: Value)": misses.WrongOperands((False,)),
    "op<toy.k> -> (_: Type)": misses.WrongResults((False,)),
    "op<toy.k> {absent}": misses.MissingAttribute("absent"),
    'op<toy.k> {n = attr<"2">}': misses.WrongConstant(parse_attribute("2"), parse_attribute("1")),
    "op<toy.k>(x: Value, x)": misses.NotTheSame(ARGUMENT, SECOND),
    "op<toy.k>(op<>.0, _: Value)": misses.NoProducer(ARGUMENT),
    "op<toy.k>(_: Value, op<>.0)": misses.WrongResult(FIRST, SECOND),
}


@pytest.mark.parametrize("expression", REASONS)
def test_the_reference_says_where_a_walk_fails(expression):
    (rule,) = pdll(f"Pattern => erase {expression};").rules
    (miss,) = reference.attempts(rule, OP, {})
    assert miss.reason == REASONS[expression]
    assert miss.op is OP
