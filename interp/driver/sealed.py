"""The bodies that rules leave alone.

An outlined function holds the very ops that its rule matches, so the rule would fire there without
end. Such a function is marked, which protects it in later runs too. Rules that outline also keep
out of the decompositions that other tools have made; other rules may simplify those.

A body that an op's name implies says what that name means, so it cannot change either.
"""

from __future__ import annotations

from collections.abc import Sequence

from interp.bytecode.program import Program
from interp.ir.core import Op
from interp.ir.symbols import OUTLINED, is_function, symbol_name
from interp.tables.hooks import decomposition_name, hooks_of


def outlines(programs: Sequence[Program]) -> bool:
    """Whether any rule calls `Outline`."""
    return any(
        instruction.opcode == "apply_rewrite" and instruction.as_call.name == "Outline"
        for program in programs
        for function in program.rewriters
        for instruction in function.code
    )


def sealed_ops(ops: list[Op], holders: list[Op], with_decompositions: bool) -> set[Op]:
    """Those among all the ops of a module that are in such bodies. `holders` have regions."""
    functions = [op for op in holders if OUTLINED in op.signature.outline.layout.slots]
    if with_decompositions:
        names = set(map(decomposition_name, ops)) - {None}
        functions += [op for op in holders if is_function(op) and symbol_name(op) in names]
    implied = [op for op in holders if hooks_of(op.name).implies_body(op)]
    return {op for holder in functions + implied for op in holder.walk()[1:]}
