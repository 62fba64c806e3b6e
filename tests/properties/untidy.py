"""Random valid IR as no printer would write it, with work for `RULES` and the clean-ups.

Names are used again wherever MLIR allows it, values are used ahead of their definitions, and
attributes and comments hold what looks like values, comments and brackets.
"""

import re
from itertools import count

RULES = """
#include "build.pdll"
Pattern Move {
  let old = op<toy.move>(x: Value) -> (t: Type);
  rewrite old with {
    let new = op<toy.moved>(x) -> (t);
    TakeBody(old, new);
    replace old with new;
  };
}
Pattern Splice {
  let old = op<toy.splice>(x: Value);
  rewrite old with { replace old with InlineBody(old, (x)); };
}
Pattern Copy {
  let copied = op<toy.scope>(x: Value) -> (t: Type);
  let old = op<toy.again>(copied.0);
  rewrite old with { replace old with CloneWith(copied, (x), (t)); };
}
Pattern Call {
  let old = op<toy.far>(x: Value) -> (t: Type);
  rewrite old with {
    replace old with op<func.call>(x) {callee = Outline(old, attr<"\\"g\\"">, (x))} -> (t);
  };
}
Pattern Unwrap => replace op<toy.wrap>(x: Value) with x;
Pattern Rename => replace op<toy.old>(xs: ValueRange) with op<toy.new>(xs);
Pattern Expand => replace op<toy.twice>(x: Value) -> (t: Type)
  with op<arith.addi>(op<arith.muli>(x, x) -> (t), x);
Pattern Drop => erase op<toy.drop>;
Pattern Print => replace op<toy.print> with op<vector.print>;
Pattern Trap => replace op<toy.check>(c: Value) with op<cf.assert>(c) {msg = attr<"\\"%0\\"">};
"""

_NAMES = ["%0", "%1", "%2", "%x", "%y", "%x-", "%v0", "%a.b"]
_NOTES = ['"%0 // %x"', "#toy.asm<mov %1, %x>", "#toy.url<https://a.b/%0>", '"}"', "[1, {b}]"]
_GAPS = ["", "", "  ", "\t", "\n", ' // %0 "{\n']
_TOKEN = re.compile(r'#toy\.\w+<.*?>|"[^"]*"|[%^@][\w.\-#]+|->|[\w.]+(?:<\w+>)?|\S')


def untidy_module(dice):
    functions = [_Program(dice).function(f"f{number}") for number in range(1 + dice.below(2))]
    if dice.chance(20):
        functions = [f"module @lib {{\n{functions[0]}}}\n", "func.func private @dead()\n"]
    mess = dice.pick([0, 10, 60])
    text = "".join(_respaced(line, dice, mess) for line in "".join(functions).splitlines())
    return text.replace("\n", "\r\n") if dice.chance(20) else text


def _respaced(line, dice, mess):
    if not dice.chance(mess):
        return line + "\n"
    text = ""
    for token in _TOKEN.findall(line):
        gap = dice.pick(_GAPS)
        ends_in_name = re.search(r"[\w.\-]\Z", text) and not re.search(r"%\d+\Z", text)
        is_glued = re.match(r"\w", token) or (ends_in_name and token == "->")
        text += (gap or " " * bool(is_glued and not text.endswith(")"))) + token
    return text + dice.pick(["", "\n"] if text.endswith((")", "{", "}")) else [" ", "\n"])


class _Program:
    """`taken` are the names that the enclosing regions have defined so far."""

    def __init__(self, dice):
        self.dice = dice
        self.numbers = count(10)

    def name(self, taken):
        free = [name for name in _NAMES if name not in taken]
        name = self.dice.pick(free) if free else f"%{next(self.numbers)}"
        taken.append(name)
        return name

    def function(self, name):
        """The block that runs first comes last in the text."""
        dice, taken, values = self.dice, ["%a", "%c"], ["%a"]
        late = self.name([])
        use = self.ops(taken, values, 2, reserved=late)
        x, y = dice.pick(values), dice.pick(values)
        taken.append(late)
        return (
            f"func.func @{name}(%a: i32, %c: i1) -> i32 {{\n cf.br ^first\n^second:\n{use}"
            f" cf.switch {x} : i32, [ default: ^end(%passed : i32), 0: ^end({y} : i32) ]\n"
            f"^end(%r: i32):\n return %r : i32\n"
            f"^first:\n {late} = arith.muli %a, %a : i32\n cf.br ^second\n}}\n"
        ).replace(" cf.switch", f' %passed = "toy.wrap"({x}) : (i32) -> i32\n cf.switch')

    def ops(self, taken, values, depth, reserved=None):
        """`reserved` is defined later in this region, so only inner regions may have its name."""
        lines = []
        for _ in range(self.dice.below(8)):
            lines.append(self.op(taken, values, depth, reserved))
        return "".join(f" {line}\n" for line in lines)

    def op(self, taken, values, depth, reserved):
        dice = self.dice
        x, y = dice.pick(values), dice.pick(values[-2:])
        note = f" {{note = {dice.pick(_NOTES)}}}" if dice.chance(40) else ""
        if dice.chance(30):
            return dice.pick([
                f'"toy.use"({x}, {y}){note} : (i32, i32) -> ()',
                f'"toy.old"({x}) : (i32) -> ()',
                '"toy.drop"() : () -> ()',
                '"toy.print"() : () -> ()',
                '"toy.check"(%c) : (i1) -> ()',
                'vector.print "toy.drop"() : () -> ()',
            ])  # fmt: skip
        if depth and dice.chance(25):
            text = self.holder(taken, values, depth - 1, note)
        else:
            text = dice.pick([
                f'"toy.wrap"({x}) : (i32) -> i32',
                f'"toy.wrap"({y}) : (i32) -> i32',
                f'"toy.old"({x}, {y}) : (i32, i32) -> i32',
                f'"toy.again"({values[-1]}) : (i32) -> i32',
                # To MLIR, a call inside an unknown op cannot see the symbols outside that.
                f'"toy.{"far" if reserved else "old"}"({y}) : (i32) -> i32',
                f'"toy.twice"({y}) : (i32) -> i32',
                "arith.muli %a, %a : i32",
                f"arith.subi {x}, {y}{note} : i32",
                f"arith.mului_extended {x}, {y} : i32",
            ])  # fmt: skip
        name = self.name([*taken, reserved])
        taken.append(name)
        if text.startswith("arith.mului"):
            values.append(f"{name}#{dice.below(2)}")
            return f"{name}:2 = {text}"
        values.append(name)
        return f"{name} = {text}"

    def holder(self, taken, values, depth, note):
        def body(terminator, has_argument=False):
            names, inner, label = list(taken), list(values), ""
            if has_argument:
                inner.append(self.name(names))
                label = f"^entry({inner[-1]}: i32):\n"
            ops = self.ops(names, inner, depth)
            return f"{{\n{label}{ops} {terminator.format(self.dice.pick(inner))}\n}}"

        if self.dice.chance(70):
            name = self.dice.pick(["scope", "scope", "move", "splice"])
            region = body('"toy.end"({}) : (i32) -> ()', has_argument=True)
            return f'"toy.{name}"({values[-1]}) ({region}){note} : (i32) -> i32'
        then, otherwise = (body("scf.yield {} : i32") for _ in range(2))
        return f"scf.if %c -> i32 {then} else {otherwise}{note}"
