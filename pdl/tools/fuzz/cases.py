"""Random cases for the compiler's properties: valid ones, and damaged ones."""

from __future__ import annotations

from functools import cache

from interp.text.printer import print_module
from pdl.compiler.pipeline import compile_rules
from pdl.frontends import library
from pdl.loading.ruleset import load_rules
from pdl.tools.emit import emit
from pdl.tools.fuzz.generate.dice import SEEDS, Dice
from pdl.tools.fuzz.generate.ir import MOST_MOVES, IrGenerator
from pdl.tools.fuzz.generate.modules import random_module
from pdl.tools.fuzz.generate.mutate import mutate_bytecode, mutate_text
from pdl.tools.fuzz.generate.rules import random_rules
from pdl.tools.fuzz.properties import Case

# Syntax that the generators never write.
_PDLL = """#include "mlir/Dialect/Arith/IR/ArithOps.td"
#include "std.pdll"
Constraint Negated(x: Value) -> Value => op<toy.neg>(x);
Rewrite Sum(x: Value, y: Value, t: Type) -> (value: Value, type: Type) {
  let sum = op<arith.addi>(x, y) -> (t);
  return (sum.result, t);
}
Pattern Factor with benefit(2), recursion {
  let k: Attr;
  let root = AnyOrder(op<toy.add>(Negated(x: [Value<t: I32>, HasOneUse]), y: Value) {"k" = k});
  Constraint(v: Value) { not HasNoUses(v); }(y);
  let sink = op<toy.sink>(y) -> ();
  let pair = (first = x, second = y);
  rewrite root with {
    erase sink;
    let sum = Sum(pair.first, pair.1, t);
    replace root with (op<toy.neg>(sum.value) {flag, text = attr<[{"a\\41"}]>} -> (sum.type));
  };
}
"""
_MLIR = """#map = affine_map<(d0)[s0] -> (d0 * 2 + s0 floordiv 3)>
#place = loc(fused["a.py":1:2, callsite("f"("b.py":3:4) at unknown)])
!pair = tuple<i32, complex<f32>>
module @outer attributes {toy.set = affine_set<(d0) : (d0 - 1 >= 0)>} {
  func.func @main(%x: i32 {toy.a}, %y: i32, %m: memref<?x4xf32, strided<[?, 1], offset: 2>, 1>) {
    %0 = "toy.neg"(%x) <{p = [1, 2.5 : f16, "s\\0A", @outer::@main]}> : (i32) -> i32 loc(#place)
    %1 = "toy.add"(%0, %y) {k = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>} : (i32, i32) -> i32
    "toy.sink"(%y) {m = #map, r = dense_resource<blob> : tensor<1xi32>} : (i32) -> ()
    %2:2 = "toy.loop"(%1) ({
    ^entry(%v: vector<[4]x2xbf16>):
      "toy.br"(%v)[^exit] {s = sparse<[[0]], [1.0]> : tensor<2xf32>} : (vector<[4]x2xbf16>) -> ()
    ^exit:
      "toy.end"() {d = distinct[0]<unit>, a = array<i1: true>, h = 0x7FC00000 : f32} : () -> ()
    }, {}) {t = !toy.box<"x", [1]>, z = dense<(1.0, 2.0)> : tensor<complex<f64>>}
      : (i32) -> (!pair, index)
    "toy.sink"(%2#1) {b = dense<"0x01000200"> : tensor<2xui16>} : (index) -> ()  // the end
    return
  }
}
{-# dialect_resources: {builtin: {blob: "0x0400000001000000"}} #-}
"""


def _ir(dice: Dice, generator: IrGenerator) -> str:
    seeds = [dice.below(SEEDS) for _ in range(1 + dice.below(MOST_MOVES))]
    return generator.generate(dice.below(SEEDS), seeds)


@cache
def _library(name: str) -> IrGenerator:
    return IrGenerator(load_rules(name, cache=False))


def rules_and_ir(dice: Dice, structure: bool = True) -> Case:
    """With `structure`, half of the cases have choices and regions."""
    case = Case(rules=random_rules(dice, 6, structure=structure and dice.chance(50)).encode())
    return case._replace(ir=_ir(dice, IrGenerator(case.rule_set(), odd=dice.chance(70))))


def untidy_ir(dice: Dice) -> Case:
    return Case(random_module(dice))


def rules_and_untidy_ir(dice: Dice) -> Case:
    case = rules_and_ir(dice)
    return case._replace(ir=case.ir.replace("@main", "@rewritten") + random_module(dice))


def _to_damage(dice: Dice, structure: bool = True) -> Case:
    return Case(_MLIR, _PDLL.encode()) if dice.chance(30) else rules_and_ir(dice, structure)


def damaged_pdll(dice: Dice) -> Case:
    case = _to_damage(dice)
    return case._replace(rules=mutate_text(dice, case.rules.decode()).encode())


def damaged_dialect(dice: Dice) -> Case:
    """Rules as `pdl` or `pdl_interp` ops."""
    case = _to_damage(dice, structure=False)
    text, _ = emit(dice.pick(["pdl", "pdl-interp"]), case.rule_file(), generic=dice.chance(30))
    return Case(case.ir, mutate_text(dice, text).encode(), "rules.mlir")


def damaged_bytecode(dice: Dice) -> Case:
    case = _to_damage(dice)
    return Case(case.ir, mutate_bytecode(dice, compile_rules(case.rule_file())), "rules.pdlc")


def damaged_mlir(dice: Dice) -> Case:
    if dice.chance(30):
        case = _to_damage(dice)
    else:
        case = (
            Case(_ir(dice, _library(dice.pick(library.names()))))
            if dice.chance(50)
            else untidy_ir(dice)
        )
        case = Case(print_module(case.module(), dice.pick(["custom", "custom", "generic"])))
    return case._replace(ir=mutate_text(dice, case.ir))
