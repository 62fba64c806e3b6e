"""Known ops must be valid when the rules end, though not after each step of a conversion."""

from __future__ import annotations

from interp.ir.core import Op
from interp.tables import verify
from interp.tables.symbol_checks import SymbolChecks
from interp.vm.machine import Machine


class Validity:
    """`unchecked` has the ops that rules have made or altered, each with the last rule to do so."""

    def __init__(self) -> None:
        self.unchecked: dict[Op, tuple[Machine, int]] = {}
        self._verifier = verify.Verifier()

    def check(self) -> None:
        symbols = SymbolChecks()
        for op in self.unchecked:
            if op.block is None or op.signature.info is None:
                continue
            if problem := self._problem(op) or symbols.check(op):
                machine, rule = self.unchecked[op]
                raise machine.blame(f"the rules leave invalid IR: {problem}", op, rule)
        self.unchecked.clear()

    def _problem(self, op: Op) -> str | None:
        if op.next is not None and op.has_trait("Terminator"):
            return f"'{op.name}' must be the last op of its block"
        return self._verifier.check(op) or verify.check_context(op)
