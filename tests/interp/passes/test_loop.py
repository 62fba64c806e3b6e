"""The loop of rules and clean-ups ends at a true fixed point, whether or not it follows changes."""

import random

import pytest

import pdl
from interp.ir.core import Changes
from interp.passes import loop
from interp.passes.nearby import NearbyDeadCode
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from tests.support import mlir_opt

OPTIONS = {"dce": True, "cse": True, "dedup": True}
BINARY = ["addi", "muli", "maxsi", "subi", "andi", "xori"]


def body(dice, values, callees, count, prefix):
    """Few kinds of op on few values, so that many become equal or dead. Adds to `values`."""
    lines = []
    for number in range(count):
        name, kind = f"%{prefix}{number}", dice.randrange(12)
        left, right = dice.choices(values[-3:], k=2)
        if kind == 0:
            lines.append(f"{name} = arith.constant {dice.randrange(2)} : i32")
        elif kind < 3 and callees:
            lines.append(
                f"{name} = func.call {dice.choice(callees)}(%c, {left}) : (i1, i32) -> i32"
            )
        elif kind == 3 and len(prefix) < 5:
            lines.append(f"{name} = scf.if %c -> i32 {{")
            for closing in ("} else {", "}"):
                inner = values.copy()
                lines += body(dice, inner, callees, 2, f"{prefix}{number}_")
                lines += [f"scf.yield {inner[-1]} : i32", closing]
        elif kind == 4:
            lines.append(f'{name} = "toy.effect"({left}) : (i32) -> i32')
        else:
            lines.append(f"{name} = arith.{dice.choice(BINARY)} {left}, {right} : i32")
        values.append(name)
    return lines


def program(seed):
    dice, lines, callees = random.Random(seed), [], []
    for name, count in [*[(f"private @f{n}", 2) for n in range(6)], ("@main", 40)]:
        values = ["%a"]
        lines.append(f"func.func {name}(%c: i1, %a: i32) -> i32 {{")
        lines += [*body(dice, values, callees, count, "v"), f"return {values[-1]} : i32", "}"]
        callees.append(name.split()[-1])
    return "\n".join(lines)


@pytest.fixture(scope="module")
def arith():
    return pdl.load_rules("arith")


@pytest.mark.parametrize("plain_turns", [1, loop.PLAIN_TURNS])
@pytest.mark.parametrize("seed", range(10))
def test_nothing_is_left_for_any_step_alone(seed, plain_turns, arith, monkeypatch):
    monkeypatch.setattr(loop, "PLAIN_TURNS", plain_turns)
    text = pdl.rewrite(program(seed), arith, **OPTIONS).text
    assert not pdl.rewrite(text, arith).changed
    for name in OPTIONS:
        assert not pdl.rewrite(text, **{name: True}).changed


@pytest.mark.mlir
def test_following_changes_leaves_valid_ir(arith, monkeypatch):
    monkeypatch.setattr(loop, "PLAIN_TURNS", 1)
    texts = [pdl.rewrite(program(seed), arith, **OPTIONS).text for seed in range(20)]
    read_back = mlir_opt("".join(f"module {{\n{text}\n}}\n" for text in texts))
    assert read_back.count('"func.func"') == sum(text.count("func.func") for text in texts) > 0


UNUSED = """func.func @main(%c: i1, %a: i32) {
  "toy.effect"() : () -> ()
  %call = func.call @f(%a) : (i32) -> i32
  scf.if %c {
    scf.if %c {
      %inner = arith.addi %a, %a : i32
    }
  }
  %outer = arith.muli %a, %a : i32
  return
}
func.func private @f(%a: i32) -> i32 {
  %callee = arith.subi %a, %a : i32
  return %callee : i32
}
"""


@pytest.mark.parametrize(
    ("place", "kept"),
    [("arith.muli", []), ("arith.addi", ["scf.if"]), ("arith.subi", ["func.call", "scf.if"])],
)
def test_a_new_effect_keeps_what_may_run_it_until_a_whole_run(place, kept):
    module = read_module(Source("in.mlir", UNUSED))
    first = {op.name: op for op in reversed(module.ops())}
    unused = [first["func.call"], first["func.call"].next]
    follower, rewriter = NearbyDeadCode(module), Rewriter(module, Changes())
    rewriter.insert_before(first[place])
    rewriter.create("toy.effect")
    rewriter.touched += unused
    follower(rewriter.changes)
    assert [op.name for op in unused if op.block] == kept
