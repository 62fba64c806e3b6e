"""Turning a rule into its list of predicates.

The walk goes down from the root through operands, then up to each other root, and last takes in
the constraints. The first place where it meets a node is that node's position; each later place
becomes a test of equality. Which predicates appear, how often and in what sequence all feed the
predicate order, so the walk is MLIR's, even where it asks a question twice.

That walk stops at choices and regions, and `_StructureWalk` then goes on below them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import assert_never

from interp.bytecode.program import VALUE, VALUES, Condition, Group, Slot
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
    ArgumentPosition,
    AttributeLiteralPosition,
    AttributePosition,
    ChoicePosition,
    ConstraintPosition,
    ConstraintQuestion,
    CountQuestion,
    Demand,
    EqualToQuestion,
    ForEachPosition,
    GuardedQuestion,
    OperandGroupPosition,
    OperandPosition,
    OperationPosition,
    Position,
    Predicate,
    PredicateList,
    Question,
    ResultGroupPosition,
    ResultPosition,
    SelectPosition,
    SourcePosition,
    TypeLiteralPosition,
    TypePosition,
    Uniquer,
    UsersPosition,
    YieldedPosition,
)
from pdl.rules.conditions import ALWAYS, NEVER, both, either, implies, last_choice
from pdl.rules.groups import LONE_RANGE, selected_group, shape_of
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    ThroughNode,
    TypeNode,
    TypesNode,
    YieldsNode,
)
from pdl.rules.roots import Step, traversal
from pdl.rules.structure import Structure, is_constant, uses_structure


def extract(rules: Iterable[Rule]) -> list[PredicateList]:
    """The predicates of verified rules. Call it inside `headroom`."""
    uniquer = Uniquer()
    return [
        (_StructureWalk(uniquer, rule) if uses_structure(rule) else _Walk(uniquer)).run(index, rule)
        for index, rule in enumerate(rules)
    ]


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
        self.check(node, position)

    def check(self, node: Node, position: Position) -> None:
        """Ask what a node demands of its position, and visit the nodes that it leads to."""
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
            case AnyOfNode() | ThroughNode() | ArgumentNode() | OrElseNode():
                self.ask(node, position, IS_NOT_NULL)
            case CallNode() | YieldsNode() | RangeNode() | EraseNode() | ReplaceNode():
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
            if not node.any_order and (via is None or index != via.operand):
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
            case AnyOfNode() | ThroughNode() | OrElseNode() | ArgumentNode() | YieldsNode():
                raise AssertionError("`_StructureWalk` places these")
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
        returned = self.get(ConstraintPosition, self.calls[node.call], node.index, None)
        in_ir = self.found.setdefault(node, returned)
        if in_ir is not returned:
            call = self.demands.pop()  # MLIR lists these tests before their constraint
            self.equate(node, in_ir, returned)
            self.demands.append(call)


class _StructureWalk(_Walk):
    """The walk of a rule with choices or regions. Each node is still checked once.

    What is asked below an alternative is guarded by `when`, the condition under which the walk is
    there. A node that several alternatives lead to waits for its turn, and is then checked at a
    position that selects among theirs.
    """

    def __init__(self, uniquer: Uniquer, rule: Rule) -> None:
        super().__init__(uniquer)
        self.structure = Structure(rule)
        self.when = ALWAYS
        self.choices: list[ChoicePosition] = []
        self.met: dict[Node, Condition] = {}  # when `found` holds, if that was ever in doubt
        self.guarded_calls: dict[Node, GuardedQuestion | None] = {}

    def ask(
        self, node: Node, position: Position, question: Question, answer: Answer = True
    ) -> None:
        if guarded := self.guarded(question, answer):
            super().ask(node, position, guarded)
        elif self.when == ALWAYS:
            super().ask(node, position, question, answer)

    def guarded(self, question: Question, answer: Answer) -> GuardedQuestion | None:
        if self.when in (ALWAYS, NEVER):
            return None
        choice = self.choices[last_choice(self.when)]
        return self.get(GuardedQuestion, choice, self.when, question, answer)

    def select(self, when: Condition, then: Position, otherwise: Position | None) -> Position:
        if when == ALWAYS or then is otherwise:
            return then
        return self.get(SelectPosition, self.choices[last_choice(when)], when, then, otherwise)

    def visit(self, node: Node, position: Position) -> None:
        if self.when == ALWAYS and node not in self.met:
            super().visit(node, position)
        elif is_constant(node):
            self.check(node, position)
        elif node in self.found:
            self.meet_again(node, position)
        else:
            self.found[node], self.met[node] = position, self.when

    def meet_again(self, node: Node, position: Position) -> None:
        here, before = self.when, self.met.get(node, ALWAYS)
        self.when = both(before, here)
        self.equate(node, position, self.found[node])
        self.when = here
        if node in self.met and not implies(here, before):
            is_wider = implies(before, here)
            self.found[node] = (
                position if is_wider else self.select(before, self.found[node], position)
            )
            self.met[node] = either(before, here)

    def finish(self, rule: Rule) -> None:
        for node in self.structure.order:
            self.when = self.structure.met[node]
            if node in self.met:
                self.check(node, self.found[node])
            self.go_below(node)
        for node in rule.match:
            self.when = self.structure.present[node]
            self.compute(node)
        for node in rule.match:
            if isinstance(node, OperationNode):
                self.found[node] = self.select(self.structure.met[node], self.found[node], None)

    def go_below(self, node: Node) -> None:
        """Make the node's choice or enter its region, and visit what lies there."""
        match node:
            case YieldsNode():
                slot = Slot(node.region, node.index)
                yielded = self.get(YieldedPosition, self.found[node.op], slot)
                self.ask(node, yielded, IS_NOT_NULL)
                self.visit(node.value, yielded)
            case ThroughNode():
                choice = self.choose(self.found[node], node.names)
                self.visit(node.source, self.get(SourcePosition, self.found[node], choice))
            case AnyOfNode():
                self.choose()
                for option, alternative in enumerate(node.inputs):
                    self.when = self.structure.option(node, option)
                    self.visit(alternative, self.found[node])
            case OperationNode():
                if node.any_order:
                    self.visit_both_orders(node)
            case TypeNode() | TypesNode() | AttributeNode() | OperandNode():
                pass
            case ResultNode() | ResultsNode() | CallNode() | CallResultNode():
                pass
            case OrElseNode() | ArgumentNode() | RangeNode() | EraseNode() | ReplaceNode():
                pass
            case _:
                assert_never(node)

    def visit_both_orders(self, node: OperationNode) -> None:
        self.choose()
        for option, entries in enumerate([node.operands, node.operands[::-1]]):
            self.when = self.structure.option(node, option)
            positions = self.operands(self.found[node], shape_of(entries))
            for entry, position in zip(entries, positions, strict=True):
                self.visit(entry, position)

    def choose(
        self, subject: Position | None = None, names: tuple[str, ...] = ()
    ) -> ChoicePosition:
        previous = self.choices[-1] if self.choices else None
        self.choices.append(self.get(ChoicePosition, previous, self.when, subject, names))
        return self.choices[-1]

    def compute(self, node: Node) -> None:
        """Place a node whose value follows from its inputs, and ask a constraint."""
        match node:
            case CallNode():
                self.constrain(node)
                self.guarded_calls[node] = self.guarded(self.calls[node], True)
            case CallResultNode():
                call, guarded = self.calls[node.call], self.guarded_calls[node.call]
                self.settle(node, self.get(ConstraintPosition, call, node.index, guarded))
            case ArgumentNode():
                slot = Slot(node.region, node.index)
                argument = self.get(ArgumentPosition, self.found[node.op], slot)
                self.ask(node, argument, IS_NOT_NULL)
                self.settle(node, argument)
            case OrElseNode():
                first, second = self.found[node.first], self.found[node.second]
                self.settle(node, self.select(self.structure.present[node.first], first, second))
            case ResultNode() | ResultsNode():
                if self.structure.met[node] != self.when:
                    self.place(node)
            case TypeNode() | TypesNode() | AttributeNode():
                if is_constant(node) and node not in self.found:
                    self.place(node)
            case OperandNode() | OperationNode() | AnyOfNode() | ThroughNode() | YieldsNode():
                pass  # these are found in the IR
            case RangeNode() | EraseNode() | ReplaceNode():
                pass  # only a rewrite has these
            case _:
                assert_never(node)

    def settle(self, node: Node, position: Position) -> None:
        """Give a node its computed position, which must equal the one where the IR has it."""
        if node in self.found:
            self.when = self.structure.met[node]
            self.equate(node, self.found[node], position)
        self.found[node] = position
