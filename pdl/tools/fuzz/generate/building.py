"""The part of a random rewrite that builds regions and functions, with `build.pdll`.

Like the rest of the rule, it builds only ops of the names that it is given, or of names that no
rule matches. So the rules still end.
"""

from __future__ import annotations

from collections.abc import Sequence

from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.main_function import FUNCTION_HOOKS

INCLUDE = '#include "build.pdll"\n'

_I32 = 'type<"i32">'
_DEEPEST = 2


def building_steps(dice: Dice, names: Sequence[str], values: Sequence[str]) -> list[str]:
    """Statements that end by defining `first`, an op with one result of type i32."""
    writer = _Writer(dice, names)
    operands = ", ".join(dice.some(values, 50))
    kind = dice.pick(["body", "clone", "take", "inline", "outline", "function"])
    if kind == "function":
        writer.function()
        return writer.steps
    draft = writer.holder(operands, values if kind != "outline" else (), _DEEPEST)
    endings = {
        "body": [f"let first = {draft};"],
        "clone": [f"let first = CloneWith({draft}, ({operands}), ({_I32}));"],
        "take": [f"let first = {writer.op(operands)};", f"TakeBody({draft}, first);"],
        "inline": [
            f"let argument = {writer.op(operands)};",
            f"let first = {writer.op(f'InlineBody({draft}, (argument.0))')};",
        ],
        "outline": [
            f'let callee = Outline({draft}, attr<"\\"part\\"">, ({operands}));',
            f"let first = {_call('callee', operands)};",
        ],
    }
    erasing = [] if kind == "body" else [f"erase {draft};"]
    return [*writer.steps, *endings[kind], *erasing]


def _call(callee: str, operands: str) -> str:
    return f"op<{FUNCTION_HOOKS.plain_call}>({operands}) {{callee = {callee}}} -> ({_I32})"


class _Writer:
    def __init__(self, dice: Dice, names: Sequence[str]) -> None:
        self.steps: list[str] = []
        self._dice = dice
        self._names = names

    def op(self, operands: str) -> str:
        return f"op<{self._dice.pick(self._names)}>({operands}) -> ({_I32})"

    def _let(self, definition: str) -> str:
        variable = f"b{len(self.steps)}"
        self.steps.append(f"let {variable} = {definition};")
        return variable

    def holder(self, operands: str, outer: Sequence[str], depth: int) -> str:
        """An op whose body takes an i32, and may use the `outer` values."""
        op = self._let(self.op(operands))
        result = self._body(op, outer, depth)
        self.steps += [f"op<toy.end>({result}) -> ();", f"EndBody({op});"]
        return op

    def _body(self, op: str, outer: Sequence[str], depth: int) -> str:
        argument = self._let(f'ValueAt(AddBody({op}, ({_I32})), attr<"0">)')
        operands = ", ".join([argument, *self._dice.some(outer, 30)])
        if depth > 1 and self._dice.chance(30):
            return f"{self.holder(operands, [*outer, argument], depth - 1)}.0"
        return f"{self._let(self.op(operands))}.0" if self._dice.chance(80) else argument

    def function(self) -> None:
        function = self._let(f'AddFunction(attr<"\\"part\\"">, ({_I32}), ({_I32}))')
        result = self._body(f"{function}.op", (), _DEEPEST)
        call = _call(f"{function}.symbol", self.op(""))
        self.steps += [f"Yield({function}.op, ({result}));", f"let first = {call};"]
