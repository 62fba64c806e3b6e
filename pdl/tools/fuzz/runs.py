"""One run of rules on one input, watched, and perhaps in another order or with ties turned."""

from __future__ import annotations

from typing import NamedTuple

from interp.driver.greedy import Driver, LoopError
from interp.ir.core import Module, Op
from interp.rewrite.rewriter import ENDLESS_GROWTH
from interp.support.diagnostics import PdlError, Source
from interp.support.limits import headroom
from interp.text.printer import print_module
from interp.text.reader import read_module
from interp.vm.machine import Machine
from interp.vm.rewriting import Found
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.tools.fuzz.generate.dice import Dice

ORDERS = 4
"""Of visits: the usual one, its reverse, and shuffles that no seed of the user's changes."""

_HASTY_BUDGET = 200


class Step(NamedTuple):
    """One rewrite: its rule, and the attributes and types of the ops that it made or changed."""

    rule: str
    touched: tuple[str, ...]


class Run(Driver):
    """`favoured` is a rule that wins all its ties. A `hasty` run suspects a loop early."""

    def __init__(
        self, rules: RuleSet, text: str, hasty: bool, order: int = 0, favoured: str | None = None
    ) -> None:
        module = read(rules, text)
        budget = _HASTY_BUDGET + 5 * text.count("\n") if hasty else None
        natives = contents_of(rules).checked_natives()
        super().__init__(module, contents_of(rules).programs, natives, budget=budget, listener=self)
        self._order = order
        self._favoured = favoured
        self.op_names = {op.name for op in module.ops()}  # of the input
        self.steps: list[Step] = []
        self.beaten: dict[str, str] = {}  # rules that matched, and who won
        self.ties: dict[str, str] = {}  # of those, the ones that lost only by coming later
        self.error: PdlError | None = None
        try:
            with headroom:
                self.run()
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
        return (
            f"error: {self.error.diagnostics[0].message}"
            if self.error
            else print_module(self.module)
        )

    def all_ops(self) -> list[Op]:
        ops = super().all_ops()
        return (
            Dice.seeded(self._order).shuffled(ops)
            if self._order > 1
            else ops[:: 1 - 2 * self._order]
        )

    def _precedence(self, candidate: tuple[Machine, Found]) -> tuple[int, ...]:
        benefit, size, *place = super()._precedence(candidate)
        return benefit, size, _name(*candidate) != self._favoured, *place

    def before(self, machine: Machine, found: Found, root: Op) -> None:
        winner, rank = _name(machine, found), self._precedence((machine, found))[:2]
        for other in self.candidates(root):
            if _name(*other) != winner:
                self.beaten.setdefault(_name(*other), winner)
                if self._precedence(other)[:2] == rank:
                    self.ties.setdefault(_name(*other), winner)

    def after(self, machine: Machine, found: Found, root: Op) -> None:
        # Spelling out attributes that grow at each step of a loop would take quadratic time.
        touched = self.rewriter.touched if len(self.steps) < _HASTY_BUDGET else ()
        self.steps.append(Step(_name(machine, found), tuple(map(_spelled, touched))))


def is_loop(error: PdlError) -> bool:
    """The budget ends most loops; the rewriter ends those in which a list keeps doubling."""
    return isinstance(error, LoopError) or error.diagnostics[0].message.endswith(ENDLESS_GROWTH)


def _spelled(op: Op) -> str:
    return f"{op.name} {op.attributes} {[type_.text for type_ in op.signature.result_types]}"


def _name(machine: Machine, found: Found) -> str:
    return machine.program.rules[found.rule].name


def read(rules: RuleSet, text: str) -> Module:
    return read_module(Source("<input>", text), contents_of(rules).dialects)


_kept: list[RuleSet] = []


def keep(rules: RuleSet) -> None:
    """In a fresh process: hold on to the rules, so that they are sent only once."""
    _kept[:] = [rules]


def run_kept(text: str, hasty: bool) -> tuple[str, list[Step]]:
    run = Run(_kept[0], text, hasty)
    return run.output(), run.steps
