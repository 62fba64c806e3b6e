"""Specialised matchers against the general one, on matchers that no compiler would make.

These are drawn as bytecode, as `pdl_interp` may be written: with tests in any order, and with no
null checks but by chance. One machine sees many ops that are nearly alike, as only that shows a
decision that is wrongly shared.
"""

import random

import pytest

import pdl
from interp.bytecode import program as bytecode
from interp.bytecode.check import check_program
from interp.bytecode.program import (
    Call,
    Count,
    Function,
    Group,
    Instruction,
    Match,
    Origin,
    Program,
)
from interp.ir.core import Value
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from interp.vm.machine import Machine
from pdl.loading.ruleset import contents_of
from pdl.natives import parse_attribute, parse_type
from tests.interp.vm.constraints import DECLARED

LARGE = f'dense<"0x{"01020304" * 2000}"> : tensor<2000xi32>'
ATTRIBUTES = ["1 : i32", "1 : i64", "unit", LARGE]
TYPES = [parse_type("i32"), parse_type("i64")]
CONSTANTS = {
    "attribute": [parse_attribute(text) for text in ATTRIBUTES],
    "type": TYPES,
    "types": [(), (TYPES[0],), (TYPES[1],), tuple(TYPES)],
    "operation_name": ["toy.a", "toy.b"],
    "operand_count": [0, 1, 2, 4],
    "result_count": [0, 1, 2],
}
GROUPS = [Group(None), Group(None), Group(0), Group(1), Group(1, (False, True))]

# Opcode, the kinds of its argument and result, and a choice of data.
LOADS = [
    *[("get_operand", "op", "value", [0, 0, 1, 2])] * 4,
    *[("get_result", "op", "value", [0, 0, 1])] * 2,
    *[("get_attribute", "op", "attribute", ["a", "b"])] * 2,
    *[("get_defining_op", "value", "op", [None])] * 4,
    *[("get_value_type", "value", "type", [None])] * 2,
    *[(f"get_{part}", "op", kind, GROUPS) for part in ("operands", "results")
      for kind in ("value", "values")],
    ("get_defining_op", "values", "op", [None]),
    ("get_value_type", "values", "types", [None]),
    ("get_attribute_type", "attribute", "type", [None]),
    ("get_users", "value", "ops", [None]),
    ("extract", "values", "value", [0, 1]),
]  # fmt: skip


def draw_module(rng):
    values, lines = [("%x", "i32"), ("%y", "i64")], []
    heads = []
    for _ in range(7):
        entries = [f"{key} = {{}}" for key in "ab" if rng.random() < 0.5]
        entries += [f"{key}SegmentSizes = {{}}" for key in ("operand", "result")][
            : rng.choice([0, 0, 2])
        ]
        heads.append((rng.choice(["toy.a", "toy.b"]), entries, rng.choice([0, 1, 1, 1, 2])))
    for number in range(50):
        name, entries, count = rng.choice(heads)
        sizes = ["array<i32: 1, 1>", "array<i32: 0, 2>", "array<i32: 1, 0>"]
        attributes = [
            entry.format(rng.choice(sizes if "Sizes" in entry else ATTRIBUTES)) for entry in entries
        ]
        operands = rng.choices(values[:2] + values[-4:], k=rng.choice([0, 1, 2, 2, 2, 4]))
        results = [(f"%v{number}_{i}", rng.choice(["i32", "i32", "i64"])) for i in range(count)]
        (names, types), (uses, inputs) = (
            [", ".join(pair[i] for pair in pairs) for i in (0, 1)] for pairs in (results, operands)
        )
        lines.append(
            f'{names}{" = " * bool(count)}"{name}"({uses}) {{{", ".join(attributes)}}}'
            f" : ({inputs}) -> ({types})"
        )
        values += results
    text = "\n".join(['"toy.f"() ({', "^bb0(%x: i32, %y: i64):", *lines, "}) : () -> ()"])
    return read_module(Source("input.mlir", text))


class Drawing:
    """A matcher in the making. A target is a list, which gets its place once that is known."""

    def __init__(self, rng, declared=False):
        self.declared = declared
        self.rng, self.kinds, self.code, self.rewriters = rng, ["op"], [], []

    def program(self):
        self.attempts([0], 3)
        self.emit("finalize")
        code = [one._replace(targets=tuple(at for (at,) in one.targets)) for one in self.code]
        rules = [bytecode.RuleInfo("R", 0, 0, at, 0) for at in range(len(self.rewriters))]
        matcher = Function("matcher", 1, tuple(self.kinds), tuple(code))
        return Program(matcher, tuple(self.rewriters), tuple(rules), (Origin(0, 0, 1, 1),), ("r",))

    def emit(self, opcode, args=(), result=None, data=None, targets=()):
        results = (len(self.kinds),) if result else ()
        self.kinds += [result] * len(results)
        self.code.append(Instruction(opcode, tuple(args), results, data, targets, 0))
        return results

    def following(self):
        return [len(self.code) + 1]

    def attempts(self, visible, depth):
        for _ in range(self.rng.randint(1, 3)):
            inner, failure = [*visible], []
            for _ in range(self.rng.randint(1, 2)):
                self.test(inner, failure)
            if not depth or self.rng.random() < 0.3:
                self.record(inner)
            elif self.rng.random() < 0.15:
                self.loop(inner, failure, depth)
            else:
                self.attempts(inner, depth - 1)
            if self.rng.random() < 0.2:
                self.emit("branch", targets=[failure])
            failure.append(len(self.code))

    def register(self, kind, visible, depth=3):
        """One of a kind: at hand, or loaded now."""
        rng, at_hand = self.rng, [one for one in visible if self.kinds[one] == kind]
        if at_hand and (depth <= 0 or rng.random() < (0.7 if kind == "op" else 0.3)):
            return rng.choice(at_hand[-2:] if rng.random() < 0.7 else at_hand)
        if kind in CONSTANTS and rng.random() < 0.1:
            visible += self.emit(f"create_{kind}", (), kind, rng.choice(CONSTANTS[kind]))
        else:
            opcode, source, _, data = rng.choice([load for load in LOADS if load[2] == kind])
            args = [self.register(source, visible, depth - 1)]
            visible += self.emit(opcode, args, kind, rng.choice(data))
        return visible[-1]

    def test(self, visible, failure):
        rng, result, data, args = self.rng, None, None, []
        kind = rng.choice(["op", "op", "value", "value", "values", "attribute", "type", "types"])
        opcode = rng.choice(["is_not_null", "is_not_null", "are_equal", "check", "switch", "other"])
        producers = [one for one in self.code if one.opcode == "get_defining_op"]
        producers = [one for one in producers if one.results[0] in visible]
        if self.declared and rng.random() < 0.4:
            name = rng.choice([*DECLARED])
            kinds, result = rng.choice(DECLARED[name].kinds), DECLARED[name].result
            args = [self.register(kind, visible) for kind in kinds]
            opcode, data = "apply_constraint", Call(name, not result and rng.random() < 0.3)
        elif opcode in ("check", "switch"):
            what = rng.choice([*CONSTANTS])
            kind, data = what if what in bytecode.KINDS else "op", rng.choices(CONSTANTS[what], k=3)
            if opcode == "check":
                data = Count(data[0], rng.random() < 0.5) if "count" in what else data[0]
            opcode, data = f"{opcode}_{what}", tuple(data) if opcode == "switch" else data
        elif opcode == "are_equal":
            args = [self.register(kind, visible)]
        elif opcode == "other" and producers:  # whether a value is this result of its producer
            opcode, producer = "are_equal", rng.choice(producers)
            args = [*self.emit("get_result", producer.results, "value", rng.choice([0, 0, 1]))]
            args += producer.args
        elif opcode == "other":
            opcode, data = "apply_constraint", Call("Same")
            result = kind
        if len(args) < 2 and not (self.declared and args and opcode == "apply_constraint"):
            args.append(self.register(kind, visible))
        targets = [self.following(), failure]
        if opcode.startswith("switch_"):
            targets *= 2
        if rng.random() < 0.4:
            targets.reverse()
        visible += self.emit(opcode, args, result, data, targets)

    def loop(self, visible, failure, depth):
        kind = self.rng.choice(["op", "value"])
        items, start = self.register(f"{kind}s", visible), [len(self.code)]
        item = self.emit("foreach", [items], kind, None, [self.following(), failure])
        self.attempts([*visible, *item], depth - 1)
        self.emit("continue", targets=[start])

    def record(self, visible):
        kinds = self.rng.choices(["op", "value", "value", "type", "attribute", "types"], k=2)
        args = [self.register(kind, visible) for kind in [*kinds, "op"]]
        match = Match(len(self.rewriters), 1)
        self.rewriters.append(Function("r", 2, tuple(kinds), (Instruction("finalize"),)))
        self.emit("record_match", args, None, match, [self.following()])


class Constraints:
    """The natives: those that declare what they read, and `Same`, which gives back its argument."""

    def __init__(self, same_reads=None):
        self.same_reads = same_reads

    def reads(self, name):
        return DECLARED[name].reads if name in DECLARED else self.same_reads

    def for_instruction(self, function, instruction):
        name = instruction.data.name
        return DECLARED[name].function if name in DECLARED else lambda argument: (argument,)


def matches(machine, op):
    return [(found.rule, [*found.args], [*found.ops]) for found in machine.matches(op) or ()]


def trials(seed, *hot_after, declared=False):
    """The ops of a module with the general machine and others, for each of some matchers."""
    rng = random.Random(seed)
    module = draw_module(rng)
    for _ in range(40):
        program = Drawing(rng, declared).program()
        check_program(program)
        machines = [
            Machine(program, Rewriter(module), Constraints(), n) for n in (None, *hot_after)
        ]
        yield module.ops(), *machines


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_any_matcher_finds_the_same_when_specialised(seed, declared):
    count = 0
    for ops, general, *others in trials(seed, 0, 2, declared=declared):
        expected = [matches(general, op) for op in ops]
        count += sum(map(len, expected))
        for special in others * 2:
            assert [matches(special, op) for op in ops] == expected
    assert count > 100


@pytest.mark.parametrize("seed", range(4))
def test_no_verdict_depends_on_the_operands_of_an_op_that_was_not_inspected(seed):
    stranger = Value.build(parse_type("f32"), None, 0)
    for ops, general, special in trials(seed, 0):
        for root in ops[::2]:
            special.inspected.clear()
            rules = [rule for rule, _, _ in matches(special, root)]
            others = {op: op.operands for op in ops if op not in special.inspected | {root}}
            for op in others:
                op.operands = (stranger,) * len(op.operands)
            assert [rule for rule, _, _ in matches(general, root)] == rules
            for op, operands in others.items():
                op.operands = operands


def test_both_producers_whose_operands_are_compared_count_as_inspected():
    rule = "Pattern => erase op<toy.c>(op<toy.a>(x: Value), op<toy.b>(x));"
    text = """
        %x:2 = "toy.x"() : () -> (i32, i32)
        %a = "toy.a"(%x#0) : (i32) -> i32
        %b = "toy.b"(%x#1) : (i32) -> i32
        "toy.c"(%a, %b) : (i32, i32) -> ()
    """
    module, (program,) = (
        read_module(Source("in", text)),
        contents_of(pdl.parse_rules(rule)).programs,
    )
    machine, (_, a, b, root) = Machine(program, Rewriter(module), None, 0), module.ops()
    assert not machine.matches(root)
    assert machine.inspected == {a, b}


@pytest.mark.parametrize("declared", [False, True])
def test_full_tables_change_no_match(monkeypatch, declared):
    monkeypatch.setattr("interp.vm.fused._MOST_JUMPS", 1)
    monkeypatch.setattr("interp.vm.machine._MOST_COUNTED", 4)
    monkeypatch.setattr("interp.vm.neighbourhoods._MOST_NEIGHBOURHOODS", 2)
    monkeypatch.setattr("interp.vm.signature_tests._MOST_KEYS", 2)
    monkeypatch.setattr("interp.natives.answers._MOST_ANSWERS", 2)
    for ops, general, special in trials(0, 1, declared=declared):
        for op in ops * 2:
            assert matches(special, op) == matches(general, op)
