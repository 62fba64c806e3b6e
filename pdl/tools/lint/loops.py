"""Rules that rematch their own output, or undo each other.

From the least IR that a rule matches, its rewrite is carried out on the sketch, then that of a rule
that matches a new op, and so on. If the first rule comes round again, it will do so for ever. A
rule that only *can* match its output, as one that shortens a chain does, is no finding.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from interp.diagnostics import shorten
from interp.dialects.registry import Dialects
from pdl.rewriters import replaced_ops
from pdl.roots import traversal
from pdl.rules import CallNode, CallResultNode, EraseNode, Node, OperationNode, ReplaceNode, Rule
from pdl.tools.lint.findings import Findings
from pdl.tools.lint.index import Index, Studied, marks
from pdl.tools.lint.sketch import (
    NAME,
    RESULT,
    TYPE,
    Call,
    Cell,
    Conflict,
    Fit,
    Sketch,
    fit,
    result,
)
from pdl.tools.written import Written, listing

_LONGEST_CYCLE = 8
_MOST_STEPS = 16  # rewrites in the search from one rule
_MOST_RIVALS = 20  # rules tried at one op


def check(studied: Sequence[Studied], dialects: Dialects, findings: Findings) -> None:
    index = Index({one: one.marks for one in studied})
    reported: set[Written] = set()
    for start in studied:
        if start.written in reported or not start.typical.is_typical:
            continue
        search = _Search(start, index, dialects)
        if (found := search.cycle()) is None:
            continue
        chain, op, assumed = found
        rules = list({one.written: None for one in chain})
        # A constraint that held once need not hold again: the rewrite has changed the uses.
        assumed = assumed or start.exact.calls
        is_certain = not assumed and not search.has_native_rewrites
        if is_certain or not all(one.rule.recursion for one in chain):
            reported.update(rules)
            code = "cycle" if rules[1:] else "self-loop"
            message = _message(rules, op, op is search.world.root.final, assumed, is_certain)
            findings.add(code, message, rules, certain=is_certain)


def _message(
    rules: Sequence[Written], op: Cell, is_root: bool, assumed: Sequence[Call], is_certain: bool
) -> str:
    first, *others = [shorten(rule.name) for rule in rules]
    name = f"'{shorten(op.facts[NAME])}'" if NAME in op.facts else "op"
    verb = "matches" if is_certain else "may match"
    if others:
        undo = "undo each other" if is_certain else "may undo each other"
        order = " -> ".join([first, *others, first])
        message = f"{listing([first, *others[:-1]])} and {others[-1]} {undo}: {order}"
    elif is_root:
        message = f"{first} leaves its root in place, and {verb} it again"
    else:
        message = f"{first} {verb} the {name} that it builds"
    if natives := {f"'{shorten(call.node.name)}'": None for call in assumed}:
        return f"{message}; only {listing(natives)} can end that"
    return message


class _Search:
    """Depth first. Branches share one world, to which a rewrite adds cells."""

    def __init__(self, start: Studied, index: Index, dialects: Dialects) -> None:
        self.world = Sketch(start.rule, True)
        self.has_native_rewrites = False
        self._start, self._index, self._dialects = start, index, dialects
        self._steps_left = _MOST_STEPS

    def cycle(self) -> tuple[list[Studied], Cell, list[Call]] | None:
        """The rules in turn, the op at which the first matches again, and what that assumes."""
        return next(self._follow([self._start], dict(self.world.cells), []), None)

    def _follow(
        self, chain: list[Studied], cells: dict[Node, Cell], assumed: list[Call]
    ) -> Iterator[tuple[list[Studied], Cell, list[Call]]]:
        new_ops: list[Cell] = []
        with suppress(Conflict):  # the rewrite does not suit this IR, so it would stop the run
            new_ops = self._rewrite(chain[-1].rule, cells)
        steps = [(op, *step) for op in reversed(new_ops) for step in self._matching(op, assumed)]
        for op, rule, found in steps:
            if rule.written is self._start.written:
                yield chain, op.final, [*assumed, *found.assumed]
        for _, rule, found in steps:
            if len(chain) < _LONGEST_CYCLE and rule not in chain and self._steps_left > 0:
                self._steps_left -= 1
                laid = {
                    node: found.cells.get(cell.final) or Cell()
                    for node, cell in rule.typical.cells.items()
                }
                yield from self._follow([*chain, rule], laid, [*assumed, *found.assumed])

    def _matching(self, op: Cell, assumed: list[Call]) -> Iterator[tuple[Studied, Fit]]:
        """The rules that may fire at an op: those up to the first that is sure to match."""
        candidates = self._index.within(marks(op))
        own = [self._start] * (self._start in candidates[_MOST_RIVALS:])
        for rule in (*candidates[:_MOST_RIVALS], *own):
            if found := fit(rule.typical, self.world, op, assumed):
                yield rule, found
                if not found.assumed:
                    return

    def _rewrite(self, rule: Rule, cells: dict[Node, Cell]) -> list[Cell]:
        """The ops that it builds and keeps, and its root if it changes nothing that is there."""
        world, replaced = self.world, replaced_ops(rule)
        world.cells = cells
        for node in rule.rewrite:
            if isinstance(node, (CallNode, CallResultNode)):
                cells[node] = Cell()
                self.has_native_rewrites = True
            else:
                world.add(node)
            if isinstance(node, OperationNode) and not node.types:
                self._give_results(cells[node].final, cells.get(replaced.get(node, node)), node)
        gone = {node.op for node in rule.rewrite if isinstance(node, (EraseNode, ReplaceNode))}
        ops = [node for node in rule.rewrite if isinstance(node, OperationNode)]
        if ops and not gone and not any(isinstance(node, CallNode) for node in rule.rewrite):
            ops.append(traversal(rule).root)
        return [cells[node] for node in ops if node not in gone]

    def _give_results(self, op: Cell, model: Cell | None, node: OperationNode) -> None:
        """Types that are not written are those of the op that it replaces, or are inferred."""
        del op.facts[RESULT]
        if model is not None and (model := model.final) is not op:
            op.part((RESULT,)).part(TYPE).merge(model.part((RESULT,)).part(TYPE))
            if RESULT in model.facts:
                op.demand(RESULT, model.facts[RESULT])
            for key in [key for key in model.parts if key[0] == RESULT and len(key) == 2]:
                result(op, key[1]).part(TYPE).merge(model.part(key).part(TYPE))
        elif (info := self._dialects.op(node.name or "")) is None:
            op.demand(RESULT, 0)
        elif info.has_fixed_groups:
            op.demand(RESULT, len(info.results))
