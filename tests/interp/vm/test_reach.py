"""After any change, every op whose matches differ is among those that `Reach` gives."""

import random

import pytest

import pdl
from interp.natives.declare import Reads
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from interp.vm.machine import Machine
from interp.vm.reach import Reach
from pdl.loading.ruleset import contents_of
from pdl.natives import Value, constraint, parse_attribute
from tests.interp.vm.test_specialise import Constraints, Drawing, draw_module
from tests.support import MODELS


def verdicts(machine, ops):
    return {op: [found.rule for found in machine.matches(op) or ()] for op in ops}


def change_an_op(rng, rewriter, ops, attribute_name):
    """Give an op another operand or attribute. Returns what `Reach.affected` takes."""
    op = rng.choice([op for op in ops if op.operands])
    index = rng.randrange(len(op.operands))
    old = op.operands[index]
    if rng.random() < 0.2:
        rewriter.set_attributes(op, {attribute_name: parse_attribute(f"{rng.randrange(2)} : i32")})
        return [op], [op], []
    values = [it for one in ops for it in one.results]
    alike = [it for it in values if it.type is old.type]
    new = rng.choice(alike if alike and rng.random() < 0.7 else values)
    rewriter.set_operands(op, [*op.operands[:index], new, *op.operands[index + 1 :]])
    return [op], [] if new.type is old.type else [op], [old, new]


def count_distant_effects(rng, module, program, natives, changes, attribute_name):
    """Change the module, and check `Reach` each time against trying every op."""
    rewriter, ops = Rewriter(module), module.ops()
    machine, plain = (Machine(program, rewriter, natives, hot_after) for hot_after in (1, None))
    reach = Reach([machine])
    assert reach.is_exact
    known, count = verdicts(machine, ops), 0
    for _ in range(changes):
        rewired, altered, reused = change_an_op(rng, rewriter, ops, attribute_name)
        affected = [op for op in reach.affected(rewired, altered, reused) if op in known]
        retried = verdicts(machine, [*rewired, *affected])
        count += sum(retried[op] != known[op] for op in affected if op not in rewired)
        known |= retried
        assert known == verdicts(plain, ops)
    return count


@pytest.mark.parametrize("seed", range(3))
def test_any_matcher(seed):
    rng, count = random.Random(seed), 0
    natives = Constraints(same_reads=Reads("producers"))
    for _ in range(60):
        program = Drawing(rng, declared=True).program()
        if all(one.opcode != "get_users" for one in program.matcher.code):
            count += count_distant_effects(rng, draw_module(rng), program, natives, 20, "a")
    assert count > 5


def test_the_stablehlo_library():
    rules = contents_of(pdl.load_rules("stablehlo"))
    module = read_module(Source.read(MODELS / "sloppy.mlir"), rules.dialects)
    natives, rng = rules.checked_natives(), random.Random(0)
    assert count_distant_effects(rng, module, rules.programs[0], natives, 200, "extra") > 2


def machine_for(rule, text, natives=()):
    rules = contents_of(pdl.parse_rules(rule, natives=natives))
    module = read_module(Source("input.mlir", text))
    return Machine(rules.programs[0], Rewriter(module), rules.checked_natives()), module.ops()


def test_the_users_of_a_value_are_left_alone_until_its_last_but_one_use_goes():
    rule = '#include "std.pdll"\nPattern => erase op<toy.use>(_: HasOneUse);'
    text = '%0 = "toy.make"() : () -> i1\n' + '"toy.use"(%0) : (i1) -> ()\n' * 3
    machine, (make, first, second, third) = machine_for(rule, text)
    reach = Reach([machine])
    assert not any(map(machine.matches, (first, second, third)))
    machine.rewriter.erase(third)
    assert not reach.affected([], [], make.results)
    machine.rewriter.erase(second)
    assert first in reach.affected([], [], make.results)


def test_a_constraint_that_declares_nothing_makes_the_reach_inexact():
    @constraint(name="Any")
    def holds(value: Value) -> bool:
        return True

    rule = "Constraint Any(value: Value);\nPattern => erase op<toy.use>(_: Any);"
    machine, _ = machine_for(rule, "", [holds])
    assert not Reach([machine]).is_exact
