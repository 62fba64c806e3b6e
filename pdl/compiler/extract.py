"""Turning a rule into its list of predicates.

The walk goes down from the root through operands, then up to each other root, and last takes in
the constraints. The first place where it meets a node is that node's position; each later place
becomes a test of equality. Which predicates appear, how often and in what sequence all feed the
predicate order, so the walk is MLIR's, even where it asks a question twice.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import assert_never

from interp.bytecode.program import VALUE, VALUES, Group
from interp.ir.groups import Shape
from pdl.compiler.predicates import (
    IS_NOT_NULL,
    OPERAND_COUNT,
    OPERAND_COUNT_AT_LEAST,
    OPERATION_NAME,
    RESULT_COUNT,
    RESULT_COUNT_AT_LEAST,
    ROOT,
    WHICH_ATTRIBUTE,
    WHICH_TYPE,
    Answer,
    AttributeLiteralPosition,
    AttributePosition,
    ConstraintPosition,
    ConstraintQuestion,
    CountQuestion,
    Demand,
    EqualToQuestion,
    ForEachPosition,
    OperandGroupPosition,
    OperandPosition,
    OperationPosition,
    Position,
    Predicate,
    PredicateList,
    Question,
    ResultGroupPosition,
    ResultPosition,
    TypeLiteralPosition,
    TypePosition,
    Uniquer,
    UsersPosition,
)
from pdl.rules.groups import LONE_RANGE, selected_group, shape_of
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    TypeNode,
    TypesNode,
)
from pdl.rules.roots import Step, traversal


def extract(rules: Iterable[Rule]) -> list[PredicateList]:
    """The predicates of verified rules. Call it inside `headroom`."""
    uniquer = Uniquer()
    return [_Walk(uniquer).run(index, rule) for index, rule in enumerate(rules)]


class _Walk:
    def __init__(self, uniquer: Uniquer) -> None:
        self.get = uniquer.get
        self.found: dict[Node, Position] = {}
        self.demands: list[Demand] = []
        self.calls: dict[Node, ConstraintQuestion] = {}

    def run(self, index: int, rule: Rule) -> PredicateList:
        root, climbs = traversal(rule)
        self.visit(root, ROOT)
        for loop, steps in enumerate(climbs, start=1):
            self.climb(steps, loop)
        self.finish(rule)
        return PredicateList(index, rule, root, tuple(self.demands), self.found)

    def ask(
        self, node: Node, position: Position, question: Question, answer: Answer = True
    ) -> None:
        self.demands.append(Demand(Predicate(position, question), answer, node))

    def equate(self, node: Node, position: Position, other: Position) -> None:
        self.ask(node, position, self.get(EqualToQuestion, other))

    def visit(self, node: Node, position: Position) -> None:
        first = self.found.get(node)
        if first is not None:
            deeper, other = (position, first) if first.depth < position.depth else (first, position)
            self.equate(node, deeper, other)
            return
        self.found[node] = position
        match node:
            case TypeNode() | TypesNode():
                if node.constant is not None:
                    self.ask(node, position, WHICH_TYPE, node.constant)
            case OperationNode():
                self.visit_operation(node, position)
            case OperandNode():
                self.visit_operand(node, position)
            case ResultNode() | ResultsNode():
                self.visit_result(node, position)
            case AttributeNode():
                self.visit_attribute(node, position)
            case CallResultNode():  # `finish` compares it with what the constraint returns
                if isinstance(position, AttributePosition):
                    self.ask(node, position, IS_NOT_NULL)
            case CallNode() | RangeNode() | EraseNode() | ReplaceNode():
                raise AssertionError("no op of a verified match refers to this node")
            case _:
                assert_never(node)

    def visit_operand(self, node: OperandNode, position: Position) -> None:
        is_all = isinstance(position, OperandGroupPosition) and position.group.index is None
        if not is_all:
            self.ask(node, position, IS_NOT_NULL)
        if node.type is not None:
            self.visit_type(node.type, position)

    def visit_attribute(self, node: AttributeNode, position: Position) -> None:
        self.ask(node, position, IS_NOT_NULL)
        if node.type is not None:
            self.visit_type(node.type, position)
        elif node.constant is not None:
            self.ask(node, position, WHICH_ATTRIBUTE, node.constant)

    def visit_type(self, node: Node, owner: Position) -> None:
        self.visit(node, self.get(TypePosition, owner))

    def visit_result(self, node: ResultNode | ResultsNode, operand: Position) -> None:
        if node.index is not None:
            self.ask(node, operand, IS_NOT_NULL)
        producer = self.get(OperationPosition, operand)
        self.ask(node, producer, IS_NOT_NULL)
        self.equate(node, self.result(node, producer), operand)
        self.visit(node.parent, producer)

    def visit_operation(self, node: OperationNode, op: Position, via: Step | None = None) -> None:
        """`via` is the step that climbed to this op; the operand that it came by is settled."""
        if op is not ROOT:
            self.ask(node, op, IS_NOT_NULL)
        if node.name is not None:
            self.ask(node, op, OPERATION_NAME, node.name)
        operands, results = shape_of(node.operands), shape_of(node.types)
        self.count(node, op, operands, OPERAND_COUNT, OPERAND_COUNT_AT_LEAST)
        self.count(node, op, results, RESULT_COUNT, RESULT_COUNT_AT_LEAST)
        for name, attribute in node.attributes:
            self.visit(attribute, self.get(AttributePosition, op, name))
        for index, position in enumerate(self.operands(op, operands)):
            if via is None or index != via.operand:
                self.visit(node.operands[index], position)
        for entry, position in zip(node.types, self.results(op, results), strict=True):
            if results != LONE_RANGE:
                self.ask(entry, position, IS_NOT_NULL)
            self.visit_type(entry, position)

    def count(
        self, node: Node, op: Position, shape: Shape, exact: CountQuestion, least: CountQuestion
    ) -> None:
        fixed = shape.count(False)
        if fixed == len(shape):
            self.ask(node, op, exact, fixed)
        elif fixed:
            self.ask(node, op, least, fixed)

    def operands(self, op: Position, shape: Shape) -> Iterator[Position]:
        return self.entries(op, shape, OperandPosition, OperandGroupPosition)

    def results(self, op: Position, shape: Shape) -> Iterator[Position]:
        return self.entries(op, shape, ResultPosition, ResultGroupPosition)

    def entries(
        self,
        op: Position,
        shape: Shape,
        single: Callable[[Position, int], Position],
        group: Callable[[Position, Group, str], Position],
    ) -> Iterator[Position]:
        """Where a list's entries are: by number up to the first range, and from there by group."""
        if shape == LONE_RANGE:
            yield self.get(group, op, Group(None), VALUES)
            return
        by_group = False
        for index, is_range in enumerate(shape):
            by_group |= is_range
            if by_group:
                yield self.get(group, op, Group(index, shape), VALUES if is_range else VALUE)
            else:
                yield self.get(single, op, index)

    def result(self, node: ResultNode | ResultsNode, op: Position) -> Position:
        if isinstance(node, ResultNode):
            return self.get(ResultPosition, op, node.index)
        return self.get(ResultGroupPosition, op, selected_group(node), node.kind)

    def climb(self, steps: tuple[Step, ...], loop: int) -> None:
        # No op on the way has been met: the climb would have been cheaper from there.
        position = self.found[steps[0].below]
        for step in steps:
            node = step.above
            if isinstance(node, OperationNode):
                each = self.get(ForEachPosition, self.get(UsersPosition, position), loop)
                user = self.found[node] = self.get(OperationPosition, each)
                operands = list(self.operands(user, shape_of(node.operands)))
                self.equate(node, operands[step.operand], position)
                self.visit_operation(node, user, step)
                position = user
            else:
                position = self.result(node, position)
                self.found.setdefault(node, position)

    def finish(self, rule: Rule) -> None:
        """Place what no op leads to, and add the constraints."""
        for node in rule.match:
            if isinstance(node, CallResultNode):
                self.constraint_result(node)
            elif node not in self.found:
                self.place(node)

    def place(self, node: Node) -> None:
        match node:
            case CallNode():
                self.constrain(node)
            case ResultNode() | ResultsNode():
                self.found[node] = self.result(node, self.found[node.parent])
                if node.index is not None:
                    self.ask(node, self.found[node], IS_NOT_NULL)
            case AttributeNode():
                assert node.constant is not None
                self.found[node] = self.get(AttributeLiteralPosition, node.constant)
            case TypeNode() | TypesNode():
                assert node.constant is not None
                self.found[node] = self.get(TypeLiteralPosition, node.constant)
            case OperationNode() | OperandNode() | CallResultNode():
                raise AssertionError("the walk reaches every such node of a verified match")
            case RangeNode() | EraseNode() | ReplaceNode():
                raise AssertionError("a verified match has no such node")
            case _:
                assert_never(node)

    def constrain(self, node: CallNode) -> None:
        args = tuple(self.found[arg] for arg in node.args)
        deepest = max(args, key=lambda position: position.depth)
        question = self.get(ConstraintQuestion, node.name, args, node.result_kinds, node.negated)
        self.calls[node] = question
        self.ask(node, deepest, question)

    def constraint_result(self, node: CallResultNode) -> None:
        returned = self.get(ConstraintPosition, self.calls[node.call], node.index)
        in_ir = self.found.setdefault(node, returned)
        if in_ir is not returned:
            call = self.demands.pop()  # MLIR lists these tests before their constraint
            self.equate(node, in_ir, returned)
            self.demands.append(call)
