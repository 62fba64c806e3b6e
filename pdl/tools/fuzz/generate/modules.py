"""Random modules with work for the clean-ups: dead and repeated ops, effects, regions, branches,
and functions that are equal, unused or recursive. Every value is an `i32`.
"""

from __future__ import annotations

from itertools import count

from pdl.tools.fuzz.generate.dice import SEEDS, Dice

_PARAMETERS = "(%a: i32, %b: i32, %flag: i1, %memory: memref<i32>, %n: index)"
_ARGUMENT_TYPES = "(i32, i32, i1, memref<i32>, index)"


def random_module(dice: Dice) -> str:
    names = ["main", *[f"f{number}" for number in range(dice.below(5))]]
    seeds = [dice.below(SEEDS) for _ in range(3)]
    text = "func.func private @outside(i32) -> i32\n"
    for name in names:
        # Bodies from one seed are equal, or differ only in whom they call.
        callees = dice.pick([names[-1:], [name], [dice.pick(names)], names])
        body = _Body(Dice.seeded(dice.pick(seeds)), callees).function()
        private = "private " if name != "main" and dice.chance(90) else ""
        text += f"func.func {private}@{name}{_PARAMETERS} -> i32 {{\n" + "\n".join([*body, "}\n"])
    return text


class _Body:
    """`values` are those in scope; each method adds to them and gives lines."""

    def __init__(self, dice: Dice, callees: list[str]) -> None:
        self._dice = dice
        self._callees = callees
        self._numbers = count()

    def _fresh(self) -> str:
        return f"%v{next(self._numbers)}"

    def function(self) -> list[str]:
        dice, values = self._dice, ["%a", "%b"]
        lines = self._ops(values, 2)
        if dice.chance(30):
            branch, joined = list(values), self._fresh()
            lines += [f"  cf.cond_br %flag, ^side, ^join({dice.pick(values)} : i32)", "^side:"]
            lines += [*self._ops(branch, 1), f"  cf.br ^join({dice.pick(branch)} : i32)"]
            values.append(joined)
            lines += [f"^join({joined}: i32):", *self._ops(values, 1)]
        return [*lines, f"  return {dice.pick(values[-3:])} : i32"]

    def _ops(self, values: list[str], depth: int) -> list[str]:
        lines = [line for _ in range(self._dice.below(6)) for line in self._op(values, depth)]
        return [f"  {line}" for line in lines]

    def _region(self, values: list[str], depth: int) -> list[str]:
        return [*self._ops(values, depth - 1), f"  scf.yield {self._dice.pick(values[-2:])} : i32"]

    def _op(self, values: list[str], depth: int) -> list[str]:
        dice = self._dice
        x, y = dice.pick(values[:2] + values[-1:]), dice.pick(values[:2] + values[-1:])
        if dice.chance(8):
            return [f"memref.store {x}, %memory[] : memref<i32>"]
        callee = self._callees[dice.below(SEEDS) % len(self._callees)]
        simple = [
            f"arith.addi {x}, {y} : i32",
            f"arith.addi {y}, {x} : i32",
            f"arith.divsi {x}, {y} : i32",
            f"arith.constant {dice.below(2)} : i32",
            "memref.load %memory[] : memref<i32>",
            f"func.call @{callee}({x}, {y}, %flag, %memory, %n) : {_ARGUMENT_TYPES} -> i32",
            dice.pick([f"func.call @outside({x}) : (i32) -> i32", f'"toy.a"({x}) : (i32) -> i32']),
        ]
        if not (depth and dice.chance(20)):
            lines = [dice.pick(simple)]
        elif dice.chance(50):
            then, otherwise = (self._region(list(values), depth) for _ in range(2))
            lines = ["scf.if %flag -> (i32) {", *then, "} else {", *otherwise, "}"]
        else:
            step, carried = self._fresh(), self._fresh()
            head = f"scf.for {step} = %n to %n step %n iter_args({carried} = {x}) -> (i32) {{"
            lines = [head, *self._region([*values, carried], depth), "}"]
        values.append(self._fresh())
        return [f"{values[-1]} = {lines[0]}", *lines[1:]]
