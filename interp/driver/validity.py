"""Known ops must be valid when the rules end, though not after each step of a conversion."""

from __future__ import annotations

from interp.driver.control import Match
from interp.ir.core import Changes, Op
from interp.tables import verify
from interp.tables.symbol_checks import SymbolChecks


class Validity:
    """The known ops that rules have made or altered, each with the last match that did so."""

    def __init__(self) -> None:
        self._unchecked: dict[Op, Match] = {}
        self._verifier = verify.Verifier()

    def note(self, changes: Changes, match: Match) -> None:
        for op in changes.to_verify + changes.altered:
            if op.signature.info is not None:
                self._unchecked[op] = match

    def check(self) -> None:
        symbols = SymbolChecks()
        for op, (machine, found) in self._unchecked.items():
            if op.block is not None and (problem := self._problem(op) or symbols.check(op)):
                raise machine.blame(f"the rules leave invalid IR: {problem}", op, found.rule)
        self._unchecked.clear()

    def _problem(self, op: Op) -> str | None:
        if op.next is not None and op.has_trait("Terminator"):
            return f"'{op.name}' must be the last op of its block"
        return self._verifier.check(op) or verify.check_context(op)
