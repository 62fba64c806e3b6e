"""How a tool follows the driver (`Listener`) and steers it (`Policy`).

Subclass either, and override only what you need. No tool subclasses the driver itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

from interp.bytecode.program import RuleInfo
from interp.ir.core import Op
from interp.vm.machine import Machine
from interp.vm.rewriting import Found


class Match(NamedTuple):
    """What one of the driver's machines found at an op."""

    machine: Machine
    found: Found

    @property
    def rule(self) -> RuleInfo:
        return self.machine.program.rules[self.found.rule]


class Listener:
    """Is told what the driver does. It must not change the IR."""

    wants_visits = False
    """Whether to call `visited`. If so, the driver does without its fastest loop."""

    def visited(self, op: Op, matches: Sequence[Match]) -> None:
        """The rules were tried at an op. The matches, if any, are in the order of finding."""

    def before(self, match: Match, root: Op) -> None:
        """A match is about to be applied."""

    def after(self, match: Match, root: Op) -> None:
        """The match changed the IR: see `touched` and `erased` of its machine's rewriter."""

    def unchanged(self, match: Match, root: Op) -> None:
        """The match was applied, and changed nothing."""


class Policy:
    """The choices that the rules leave to the driver. This class makes the usual ones."""

    def sweep_order(self, ops: list[Op]) -> list[Op]:
        """Reorder the stack of a full sweep. The last op is visited first."""
        return ops

    def favours(self, rule: RuleInfo) -> bool:
        """Whether this rule wins a tie against rules that come before it."""
        return False

    def may_rewrite(self, root: Op) -> bool:
        """Whether a match at this op may be applied."""
        return True
