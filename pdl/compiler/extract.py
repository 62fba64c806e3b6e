"""Turning a rule into its list of predicates.

The walk goes down from the root through operands, then up to each other root, and last takes in
the constraints. The first place where it meets a node is that node's position; each later place
becomes a test of equality. Which predicates appear, how often and in what sequence all feed the
predicate order, so the walk is MLIR's, even where it asks a question twice.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from interp.bytecode.program import ATTRIBUTE, OP, OPS, TYPE, TYPES, VALUE, VALUES, Group
from interp.ir.groups import Shape
from pdl.compiler.predicates import (
    Constraint,
    Demand,
    Kind,
    Position,
    Positions,
    Predicate,
    PredicateList,
    Question,
)
from pdl.rules.groups import LONE_RANGE, selected_group, shape_of
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    CallResultNode,
    Node,
    OperandNode,
    OperationNode,
    ResultNode,
    ResultsNode,
    Rule,
    TypeNode,
    TypesNode,
)
from pdl.rules.roots import Step, traversal

_OPERANDS = (Kind.OPERAND, Kind.OPERAND_GROUP)
_RESULTS = (Kind.RESULT, Kind.RESULT_GROUP)


def extract(rules: Iterable[Rule]) -> list[PredicateList]:
    """The predicates of verified rules. Call it inside `headroom`."""
    positions = Positions()
    return [_Walk(positions).run(index, rule) for index, rule in enumerate(rules)]


class _Walk:
    def __init__(self, positions: Positions) -> None:
        self.root = positions.root
        self.at = positions.at
        self.found: dict[Node, Position] = {}
        self.demands: list[Demand] = []
        self.calls: dict[Node, Predicate] = {}

    def run(self, index: int, rule: Rule) -> PredicateList:
        root, climbs = traversal(rule)
        self.visit(root, self.root)
        for loop, steps in enumerate(climbs, start=1):
            self.climb(steps, loop)
        self.finish(rule)
        return PredicateList(index, rule, root, tuple(self.demands), self.found)

    def ask(self, node: Node, position: Position, question: Question, answer: Any = True) -> None:
        self.demands.append(Demand(Predicate(position, question), answer, node))

    def equate(self, node: Node, position: Position, other: Position) -> None:
        self.demands.append(Demand(Predicate(position, Question.EQUAL_TO, (other,)), True, node))

    def visit(self, node: Node, position: Position) -> None:
        first = self.found.get(node)
        if first is not None:
            deeper, other = (position, first) if first.depth < position.depth else (first, position)
            self.equate(node, deeper, other)
            return
        self.found[node] = position
        if isinstance(node, OperationNode):
            self.visit_operation(node, position)
        elif isinstance(node, (ResultNode, ResultsNode)):
            self.visit_result(node, position)
        elif isinstance(node, OperandNode):
            if position.detail != Group(None):
                self.ask(node, position, Question.IS_NOT_NULL)
            if node.type is not None:
                self.visit_type(node.type, position)
        elif isinstance(node, (TypeNode, TypesNode)):
            if node.constant is not None:
                self.ask(node, position, Question.TYPE, node.constant)
        elif position.kind is Kind.ATTRIBUTE:
            self.visit_attribute(node, position)

    def visit_attribute(self, node: Node, position: Position) -> None:
        self.ask(node, position, Question.IS_NOT_NULL)
        if isinstance(node, AttributeNode):
            if node.type is not None:
                self.visit_type(node.type, position)
            elif node.constant is not None:
                self.ask(node, position, Question.ATTRIBUTE, node.constant)

    def visit_type(self, node: Node, owner: Position) -> None:
        self.visit(node, self.at(Kind.TYPE, TYPES if owner.holds == VALUES else TYPE, owner))

    def visit_result(self, node: ResultNode | ResultsNode, operand: Position) -> None:
        if node.index is not None:
            self.ask(node, operand, Question.IS_NOT_NULL)
        producer = self.at(Kind.OPERATION, OP, operand)
        self.ask(node, producer, Question.IS_NOT_NULL)
        self.equate(node, self.result(node, producer), operand)
        self.visit(node.parent, producer)

    def visit_operation(self, node: OperationNode, op: Position, via: Step | None = None) -> None:
        """`via` is the step that climbed to this op; the operand that it came by is settled."""
        if op is not self.root:
            self.ask(node, op, Question.IS_NOT_NULL)
        if node.name is not None:
            self.ask(node, op, Question.OPERATION_NAME, node.name)
        operands, results = shape_of(node.operands), shape_of(node.types)
        self.count(node, op, operands, Question.OPERAND_COUNT, Question.OPERAND_COUNT_AT_LEAST)
        self.count(node, op, results, Question.RESULT_COUNT, Question.RESULT_COUNT_AT_LEAST)
        for name, attribute in node.attributes:
            self.visit(attribute, self.at(Kind.ATTRIBUTE, ATTRIBUTE, op, name))
        for index, position in enumerate(self.entries(op, operands, _OPERANDS)):
            if via is None or index != via.operand:
                self.visit(node.operands[index], position)
        for entry, position in zip(node.types, self.entries(op, results, _RESULTS), strict=True):
            if results != LONE_RANGE:
                self.ask(entry, position, Question.IS_NOT_NULL)
            self.visit_type(entry, position)

    def count(
        self, node: Node, op: Position, shape: Shape, exact: Question, least: Question
    ) -> None:
        fixed = shape.count(False)
        if fixed == len(shape):
            self.ask(node, op, exact, fixed)
        elif fixed:
            self.ask(node, op, least, fixed)

    def entries(self, op: Position, shape: Shape, kinds: tuple[Kind, Kind]) -> Iterator[Position]:
        """Where a list's entries are: by number up to the first range, and from there by group."""
        single, group = kinds
        if shape == LONE_RANGE:
            yield self.at(group, VALUES, op, Group(None))
            return
        by_group = False
        for index, is_range in enumerate(shape):
            by_group |= is_range
            if by_group:
                yield self.at(group, VALUES if is_range else VALUE, op, Group(index, shape))
            else:
                yield self.at(single, VALUE, op, index)

    def result(self, node: ResultNode | ResultsNode, op: Position) -> Position:
        if isinstance(node, ResultNode):
            return self.at(Kind.RESULT, VALUE, op, node.index)
        return self.at(Kind.RESULT_GROUP, node.kind, op, selected_group(node))

    def climb(self, steps: tuple[Step, ...], loop: int) -> None:
        # No op on the way has been met: the climb would have been cheaper from there.
        position = self.found[steps[0].below]
        for step in steps:
            node = step.above
            if isinstance(node, OperationNode):
                each = self.at(Kind.FOR_EACH, OP, self.at(Kind.USERS, OPS, position), loop)
                user = self.found[node] = self.at(Kind.OPERATION, OP, each)
                operands = list(self.entries(user, shape_of(node.operands), _OPERANDS))
                self.equate(node, operands[step.operand], position)
                self.visit_operation(node, user, step)
                position = user
            elif isinstance(node, (ResultNode, ResultsNode)):
                position = self.result(node, position)
                self.found.setdefault(node, position)

    def finish(self, rule: Rule) -> None:
        """Place what no op leads to, and add the constraints."""
        for node in rule.match:
            if isinstance(node, CallNode):
                self.constrain(node)
            elif isinstance(node, CallResultNode):
                self.constraint_result(node)
            elif node in self.found:
                continue
            elif isinstance(node, (ResultNode, ResultsNode)):
                self.found[node] = self.result(node, self.found[node.parent])
                if node.index is not None:
                    self.ask(node, self.found[node], Question.IS_NOT_NULL)
            elif isinstance(node, AttributeNode):
                self.found[node] = self.at(Kind.ATTRIBUTE_LITERAL, node.kind, None, node.constant)
            elif isinstance(node, (TypeNode, TypesNode)):
                self.found[node] = self.at(Kind.TYPE_LITERAL, node.kind, None, node.constant)

    def constrain(self, node: CallNode) -> None:
        args = tuple(self.found[arg] for arg in node.args)
        deepest = max(args, key=lambda position: position.depth)
        constraint = Constraint(node.name, node.result_kinds, node.negated)
        self.calls[node] = Predicate(deepest, Question.CONSTRAINT, args, constraint)
        self.demands.append(Demand(self.calls[node], True, node))

    def constraint_result(self, node: CallResultNode) -> None:
        returned = self.at(
            Kind.CONSTRAINT_RESULT, node.kind, None, (self.calls[node.call], node.index)
        )
        in_ir = self.found.setdefault(node, returned)
        if in_ir is not returned:
            call = self.demands.pop()  # MLIR lists these tests before their constraint
            self.equate(node, in_ir, returned)
            self.demands.append(call)
