"""One run of rules on one input, perhaps in another order or with ties decided the other way."""

from __future__ import annotations

from typing import NamedTuple

from interp.bytecode.program import RuleInfo
from interp.driver.budget import LoopError
from interp.driver.control import Listener, Match, Policy
from interp.driver.greedy import Driver
from interp.ir.core import Module, Op
from interp.rewrite.rewriter import ENDLESS_GROWTH
from interp.support.diagnostics import PdlError, Source
from interp.support.limits import headroom
from interp.text.printer import print_module
from interp.text.reader import read_module
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.tools.fuzz.generate.dice import Dice

ORDERS = 4
"""How many orders of visiting ops are tried: the usual one, its reverse, and fixed shuffles."""

_USUAL, _REVERSED = 0, 1
_SMALL_BUDGET = 200  # rewrites, and five more for each line


class Step(NamedTuple):
    """One rewrite: its rule, and the attributes and types of the ops that it made or changed."""

    rule: str
    touched: tuple[str, ...]


class _Variation(Policy):
    def __init__(self, order: int, favoured: str | None) -> None:
        self._order = order
        self._favoured = favoured

    def sweep_order(self, ops: list[Op]) -> list[Op]:
        if self._order == _USUAL:
            return ops
        if self._order == _REVERSED:
            return ops[::-1]
        return Dice.seeded(self._order).shuffled(ops)

    def favours(self, rule: RuleInfo) -> bool:
        return rule.name == self._favoured


class Run(Listener):
    """Runs the rules on a text at once, and keeps what happened.

    With `small_budget`, a loop is reported after few rewrites, and so perhaps wrongly. `order` is
    one of the `ORDERS`, and `favoured` names a rule that wins all its ties.
    """

    def __init__(
        self,
        rules: RuleSet,
        text: str,
        small_budget: bool,
        order: int = _USUAL,
        favoured: str | None = None,
    ) -> None:
        contents = contents_of(rules)
        self.module = read(rules, text)
        self._driver = Driver(
            self.module,
            contents.programs,
            contents.checked_natives(),
            budget=_SMALL_BUDGET + 5 * text.count("\n") if small_budget else None,
            listener=self,
            policy=_Variation(order, favoured),
        )
        self.op_names = {op.name for op in self.module.ops()}  # of the input
        self.steps: list[Step] = []
        self.beaten: dict[str, str] = {}  # rules that matched, and who won
        self.ties: dict[str, str] = {}  # of those, the ones that lost only by coming later
        self.error: PdlError | None = None
        try:
            with headroom:
                self._driver.run()
        except PdlError as problem:
            self.error = problem

    @property
    def names(self) -> tuple[str, ...]:
        """The rules that fired or failed; after a loop, those that still fired."""
        steps = self.steps[len(self.steps) // 2 :] if self.has_looped else self.steps
        failed = self.error.diagnostics[0].rule if self.error else None
        return tuple(filter(None, dict.fromkeys([*[step.rule for step in steps], failed])))

    @property
    def has_looped(self) -> bool:
        return self.error is not None and is_loop(self.error)

    def output(self) -> str:
        if self.error:
            return f"error: {self.error.diagnostics[0].message}"
        return print_module(self.module)

    def before(self, match: Match, root: Op) -> None:
        winner = match.rule.name
        for other in self._driver.candidates(root):
            if other.rule.name != winner:
                self.beaten.setdefault(other.rule.name, winner)
                if self._driver.merit(other) == self._driver.merit(match):
                    self.ties.setdefault(other.rule.name, winner)

    def after(self, match: Match, root: Op) -> None:
        # Spelling out attributes that grow at each step of a loop would take quadratic time.
        touched = self._driver.rewriter.touched if len(self.steps) < _SMALL_BUDGET else ()
        self.steps.append(Step(match.rule.name, tuple(map(_spelled, touched))))


def is_loop(error: PdlError) -> bool:
    """The budget ends most loops; the rewriter ends those in which a list keeps doubling."""
    return isinstance(error, LoopError) or error.diagnostics[0].message.endswith(ENDLESS_GROWTH)


def _spelled(op: Op) -> str:
    return f"{op.name} {op.attributes} {[type_.text for type_ in op.signature.result_types]}"


def read(rules: RuleSet, text: str) -> Module:
    return read_module(Source("<input>", text), contents_of(rules).dialects)


_kept: list[RuleSet] = []


def keep(rules: RuleSet) -> None:
    """In a fresh process: hold on to the rules, so that they are sent only once."""
    _kept[:] = [rules]


def run_kept(text: str, small_budget: bool) -> tuple[str, list[Step]]:
    run = Run(_kept[0], text, small_budget)
    return run.output(), run.steps
