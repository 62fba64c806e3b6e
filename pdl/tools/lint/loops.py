"""Rules that rematch their own output, or undo each other.

From the least IR that a rule matches, its rewrite is carried out on the graph, then that of a rule
that matches a new op or one with a new operand, and so on, until the first rule comes round again.
A rule that only *can* match its output, as one that shortens a chain does, is no finding.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from interp.support.diagnostics import shorten
from interp.tables.properties import table_attribute
from interp.tables.registry import Dialects
from pdl.compiler.rewriters import replaced_ops
from pdl.rules.groups import shape_of
from pdl.rules.model import (
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperationNode,
    ReplaceNode,
    Rule,
)
from pdl.rules.roots import traversal
from pdl.tools.cells import (
    OPERAND,
    RESULT,
    TYPE_EDGE,
    Cell,
    Conflict,
    Edge,
    attribute_edge,
    whole_list,
)
from pdl.tools.lint.compare import Embedding, embed
from pdl.tools.lint.findings import Findings
from pdl.tools.lint.graph import Call, RuleGraph
from pdl.tools.lint.index import FeatureIndex, Variant, features
from pdl.tools.quoting import listing
from pdl.tools.written import Written

_LONGEST_CYCLE = 8
_MOST_STEPS = 16  # rewrites in the search from one rule
_MOST_RIVALS = 20  # rules tried at one op


class _Path(NamedTuple):
    """The rules that have fired, the ops still there, and the constraints taken to hold.

    It `is_contested` if the driver could have taken a step that leads elsewhere.
    """

    chain: list[Variant]
    live_ops: list[Cell]
    assumed: list[Call]
    is_contested: bool


def check(ranked: Sequence[Variant], dialects: Dialects, findings: Findings) -> None:
    index = FeatureIndex({one: one.features for one in ranked})
    reported: set[Written] = set()
    for start in ranked:
        if start.written in reported or not start.typical.is_typical:
            continue
        search = _Search(start, index, dialects)
        if (found := search.cycle()) is None:
            continue
        path, op = found
        rules = list({one.written: None for one in path.chain})
        # A constraint that held once need not hold again: the rewrite has changed the uses.
        assumed = path.assumed or start.exact.calls
        # And a rule with choices may take other options than those of this spelling.
        is_contested = path.is_contested or any(one.is_spelling for one in path.chain)
        is_certain = not (assumed or is_contested or search.has_native_rewrites)
        if is_certain or not all(one.rule.recursion for one in path.chain):
            reported.update(rules)
            code = "cycle" if rules[1:] else "self-loop"
            message = _message(rules, op, op in search.matched_ops, assumed, is_certain)
            findings.add(code, message, rules, certain=is_certain)


def _message(
    rules: Sequence[Written], op: Cell, is_old: bool, assumed: Sequence[Call], is_certain: bool
) -> str:
    first, *others = [shorten(rule.name) for rule in rules]
    name = f"'{shorten(op.name)}'" if op.name is not None else "op"
    verb = "matches" if is_certain else "may match"
    if others:
        undo = "undo each other" if is_certain else "may undo each other"
        order = " -> ".join([first, *others, first])
        message = f"{listing([first, *others[:-1]])} and {others[-1]} {undo}: {order}"
    elif is_old:
        message = f"{first} leaves its root in place, and {verb} it again"
    else:
        message = f"{first} {verb} the {name} that it builds"
    if natives := {f"'{shorten(call.node.name)}'": None for call in assumed}:
        return f"{message}; only {listing(natives)} can end that"
    return message


class _Search:
    """A depth-first search for a cycle. Its branches share one graph, which rewrites extend."""

    def __init__(self, start: Variant, index: FeatureIndex, dialects: Dialects) -> None:
        self.graph = RuleGraph(start.rule, is_typical=True)
        self.matched_ops = _ops(start.rule.match, self.graph.cells)
        self.has_native_rewrites = False
        self._start, self._index, self._dialects = start, index, dialects
        self._steps_left = _MOST_STEPS

    def cycle(self) -> tuple[_Path, Cell] | None:
        """The cycle, and the op at which the first rule matches again."""
        return self._follow(
            _Path([self._start], self.matched_ops, [], False), dict(self.graph.cells)
        )

    def _follow(self, path: _Path, cells: dict[Node, Cell]) -> tuple[_Path, Cell] | None:
        rule = path.chain[-1].rule
        try:
            self._rewrite(rule, cells)
        except Conflict:  # the rewrite does not suit this IR, so it would stop the run
            return None
        removals = [node for node in rule.rewrite if isinstance(node, (EraseNode, ReplaceNode))]
        gone = {cells[node.op].final for node in removals}
        old = [op.final for op in path.live_ops if op.final not in gone]
        new = [op for op in _ops(rule.rewrite, cells) if op not in gone]
        with _replaced(rule, cells, old) as is_changed:
            revisited = old if is_changed else []
            if new and not gone and not any(isinstance(node, CallNode) for node in rule.rewrite):
                revisited = [cells[traversal(rule).root].final]
            return self._step(path._replace(live_ops=[*old, *new]), [*new, *revisited][::-1])

    def _step(self, path: _Path, ops: Sequence[Cell]) -> tuple[_Path, Cell] | None:
        steps = [(op, *step) for op in ops for step in self._matching(op, path.assumed)]
        steps.sort(key=lambda step: step[1].written is not self._start.written)
        elsewhere = [op for op, rule, _ in steps if rule.written is not self._start.written]
        for op, rule, found in steps:
            is_contested = any(other is not op for other in elsewhere)
            further = path._replace(
                assumed=[*path.assumed, *found.assumed],
                is_contested=path.is_contested or is_contested,
            )
            if rule.written is self._start.written:
                return further, op.final
            if len(path.chain) < _LONGEST_CYCLE and rule not in path.chain and self._steps_left > 0:
                self._steps_left -= 1
                cells = {
                    node: found.cells.get(cell.final) or Cell()
                    for node, cell in rule.typical.cells.items()
                }
                if cycle := self._follow(further._replace(chain=[*path.chain, rule]), cells):
                    return cycle
        return None

    def _matching(self, op: Cell, assumed: list[Call]) -> Iterator[tuple[Variant, Embedding]]:
        """The rules that may fire at an op: those up to the first that is sure to match."""
        candidates = self._index.within(features(op))
        tried = candidates[:_MOST_RIVALS]
        if self._start in candidates[_MOST_RIVALS:]:
            tried.append(self._start)
        for rule in tried:
            if found := embed(rule.typical, self.graph, op, assumed):
                yield rule, found
                if not found.assumed:
                    return

    def _rewrite(self, rule: Rule, cells: dict[Node, Cell]) -> None:
        """Add the ops that it builds."""
        replaced = replaced_ops(rule)
        self.graph.cells = cells
        for node in rule.rewrite:
            if isinstance(node, (CallNode, CallResultNode)):
                cells[node] = Cell()
                self.has_native_rewrites = True
            else:
                self.graph.add(node)
            if isinstance(node, OperationNode):
                self._give_defaults(cells[node].final, node)
                if not node.types:
                    self._give_results(cells[node].final, cells.get(replaced.get(node, node)), node)

    def _give_defaults(self, op: Cell, node: OperationNode) -> None:
        info = self._dialects.op(node.name or "")
        for entry in info.attributes if info else ():
            if entry.default is not None:
                default = self.graph.constant(table_attribute(entry.default))
                op.parts.setdefault(attribute_edge(entry.name), default)

    def _give_results(self, op: Cell, model: Cell | None, node: OperationNode) -> None:
        """Types that are not written are those of the op that it replaces, or are inferred."""
        del op.facts[RESULT]
        if model is not None and (model := model.final) is not op:
            op.part(whole_list(RESULT)).part(TYPE_EDGE).merge(
                model.part(whole_list(RESULT)).part(TYPE_EDGE)
            )
            if (count := model.count(RESULT)) is not None:
                op.demand(RESULT, count)
            for number, old in model.numbered(RESULT).items():
                op.result(number).part(TYPE_EDGE).merge(old.part(TYPE_EDGE))
        elif (info := self._dialects.op(node.name or "")) is None:
            op.demand(RESULT, 0)
        elif info.has_fixed_groups:
            op.demand(RESULT, len(info.results))


def _ops(nodes: Sequence[Node], cells: dict[Node, Cell]) -> list[Cell]:
    return [cells[node].final for node in nodes if isinstance(node, OperationNode)]


@contextmanager
def _replaced(rule: Rule, cells: dict[Node, Cell], users: Sequence[Cell]) -> Iterator[bool]:
    """For one branch, give the users of replaced ops their new operands. Says if there are any."""
    values: dict[Cell, Cell] = {}
    for node in rule.rewrite:
        if isinstance(node, ReplaceNode):
            for number, old in cells[node.op].numbered(RESULT).items():
                values[old.final] = _successor(node, number, cells)
    uses: list[tuple[Cell, Edge, Cell]] = [
        (user, edge, operand)
        for user in users
        for edge, operand in user.parts.items()
        if edge.role == OPERAND and operand.final in values
    ]
    for user, edge, operand in uses:
        user.parts[edge] = values[operand.final]
    yield bool(uses)
    for user, edge, operand in uses:
        user.final.parts[edge] = operand


def _successor(node: ReplaceNode, index: int, cells: dict[Node, Cell]) -> Cell:
    """The value that takes the place of one result; a blank one if that cannot be told."""
    if node.with_op is not None:
        with suppress(Conflict):
            return cells[node.with_op].result(index)
    elif index < len(node.values) and not any(shape_of(node.values)):
        return cells[node.values[index]]
    return Cell()
