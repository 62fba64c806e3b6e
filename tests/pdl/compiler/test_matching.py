"""The compiled matcher finds what the reference matcher finds, at any size."""

import random

import pytest

from interp.bytecode.check import check_program
from interp.support.limits import with_headroom
from pdl.compiler.pipeline import compile_rules
from pdl.rules import reference
from pdl.rules.model import OperationNode
from tests.pdl.compiler.helpers import dialect, ir, pdll, recorded
from tests.random_rules import NATIVES, random_ir, random_rules


def agreed_matches(rules, module, natives=None):
    """For each op, the names of the rules that match, once both matchers give the same ops."""
    program = compile_rules(rules)
    check_program(program)
    names = []
    for op, found in zip(module.ops(), recorded(program, module, natives), strict=True):
        expected = {
            (rule, frozenset(at for node, at in bound.items() if isinstance(node, OperationNode)))
            for rule, bound in reference.matches(rules.rules, op, natives)
        }
        assert {(rules.rules[match.rule], frozenset(match.ops)) for match in found} == expected
        assert all(match.ops[0] is op for match in found)
        names.append(sorted({rule.name for rule, _ in expected}))
    return names


def test_random_rules_on_ir_that_nearly_fits():
    fired = tried = 0
    for seed in range(120):
        rng = random.Random(seed)
        rules = random_rules(rng, 6, departures=True)
        names = agreed_matches(rules, ir(random_ir(rng, rules.rules * 2)), NATIVES)
        fired += len({name for at_op in names for name in at_op})
        tried += len(rules.rules)
    assert tried / 3 < fired < tried


def test_lists_of_other_shapes_do_not_share_a_group():
    rules = pdll("""
      Pattern ButOne => erase op<toy.k>(_: ValueRange<ts: TypeRange>, _: Value) -> (ts);
      Pattern ButTwo => erase op<toy.k>(_: ValueRange<ts: TypeRange>, _: Value, _: Value) -> (ts);
    """)
    module = ir("""
      %x = "toy.x"() : () -> i32
      %0 = "toy.k"(%x, %x, %x) : (i32, i32, i32) -> i32
      %1:2 = "toy.k"(%x, %x, %x) : (i32, i32, i32) -> (i32, i32)
    """)
    assert agreed_matches(rules, module) == [[], ["ButTwo"], ["ButOne"]]


def test_a_fixed_entry_never_stands_for_part_of_a_segment():
    rules = pdll("Pattern Split => erase op<toy.k>(_: Value, _: ValueRange);")
    module = ir("""
      %x = "toy.x"() : () -> i32
      "toy.k"(%x, %x, %x) {operandSegmentSizes = array<i32: 2, 1>} : (i32, i32, i32) -> ()
      "toy.k"(%x, %x, %x) {operandSegmentSizes = array<i32: 1, 2>} : (i32, i32, i32) -> ()
    """)
    assert agreed_matches(rules, module) == [[], [], ["Split"]]


def test_a_result_group_is_the_entry_of_its_ops_list():
    rules = dialect("""pdl.pattern @Leading : benefit(0) {
      %many = types
      %last = type
      %split = operation "toy.split" -> (%many, %last : !pdl.range<type>, !pdl.type)
      %leading = results 0 of %split -> !pdl.range<value>
      %root = operation "toy.use"(%leading : !pdl.range<value>)
      rewrite %root { erase %root }
    }""")
    module = ir("""
      %s:3 = "toy.split"() : () -> (i32, i32, i32)
      "toy.use"(%s#0, %s#1) : (i32, i32) -> ()
      "toy.use"(%s#0, %s#1, %s#2) : (i32, i32, i32) -> ()
    """)
    assert agreed_matches(rules, module) == [[], ["Leading"], []]


def test_conflicting_demands_never_match():
    rules = dialect("""pdl.pattern @Both : benefit(0) {
      %one = attribute = 1
      %two = attribute = 2
      %root = operation {"n" = %one, "n" = %two}
      rewrite %root { erase %root }
    }""")
    module = ir('"toy.k"() {n = 1} : () -> ()\n"toy.k"() {n = 2} : () -> ()')
    assert agreed_matches(rules, module) == [[], []]
    assert [rule.name for rule in compile_rules(rules).rules] == ["Both"]


def test_the_root_is_the_op_with_the_shortest_climb_to_the_others():
    rules = dialect("""pdl.pattern @Pair : benefit(0) {
      %x = operand
      %t = type
      %near = operation "toy.near"(%x : !pdl.value)
      %middle = operation "toy.middle"(%x : !pdl.value) -> (%t : !pdl.type)
      %m = result 0 of %middle
      %far = operation "toy.far"(%m : !pdl.value)
      rewrite { erase %near  erase %far }
    }""")
    module = ir("""
      %x = "toy.x"() : () -> i32
      "toy.near"(%x) : (i32) -> ()
      %m = "toy.middle"(%x) : (i32) -> i32
      "toy.far"(%m) : (i32) -> ()
    """)
    assert agreed_matches(rules, module) == [[], [], [], ["Pair"]]


def test_a_rule_nested_500_deep():
    rules = pdll(f"Pattern Deep => erase {'op<toy.n>(' * 500}op<toy.x>{'.0)' * 500};")
    chain = [f'%{n + 1} = "toy.n"(%{n}) : (i1) -> i1' for n in range(501)]
    program = with_headroom(compile_rules)(rules)  # as the API calls it
    found = recorded(program, ir("\n".join(['%0 = "toy.x"() : () -> i1', *chain])))
    assert [index for index, matches in enumerate(found) if matches] == [500]


@pytest.mark.parametrize(("count", "width"), [(3000, 1), (1, 15000)])
def test_long_chains_of_failures_or_of_tests_need_no_stack(count, width):
    keys = [", ".join(f"a{rule}_{key}" for key in range(width)) for rule in range(count)]
    rules = pdll("\n".join(f"Pattern => erase op<toy.k> {{{each}}};" for each in keys))
    program = compile_rules(rules)
    assert len(program.matcher.code) == 2 + count * (3 * width + 1)
    ((match,),) = recorded(program, ir(f'"toy.k"() {{{keys[-1]}}} : () -> ()'))
    assert match.rule == count - 1


def test_instructions_keep_their_rule_and_place():
    program = compile_rules(
        pdll('Pattern A => erase op<toy.a>;\nPattern B => erase op<toy.b> {n = attr<"1">};')
    )
    (test,) = [each for each in program.matcher.code if each.opcode == "check_attribute"]
    rule, file, line, column = program.origins[test.origin]
    assert (program.rules[rule].name, program.files[file], line, column) == (
        "B",
        "rules.pdll",
        2,
        35,
    )
