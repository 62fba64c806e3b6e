"""The naive matcher: try each rule by walking it. It defines what the compiled matcher must find.

It knows nothing of predicates, their order, the tree or the VM. From `roots` it takes only what is
part of a rule's meaning: which op is the root, and among whose users the other ops are sought.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from interp.ir.core import Op, Value
from interp.ir.groups import Shape, operand_group, result_group
from interp.support.limits import headroom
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

Natives = Mapping[str, Callable[..., tuple[Any, ...] | None]]
"""A constraint takes its arguments, and gives its results, or None if it does not hold."""

Bindings = dict[Node, Any]
"""What each node stands for: an op, a value, an attribute, a type, or a tuple for a range."""

# The checks that a walk can fail, and what `Miss.expected` and `Miss.found` then hold.
NAME = "name"  # two op names
OPERANDS = "operands"  # the shape of the rule's list, and the op's operands
RESULTS = "results"  # the shape of the rule's list, and the op's results
MISSING_ATTRIBUTE = "missing-attribute"  # its name, and None
CONSTANT = "constant"  # the rule's attribute, type or types, and the IR's
SAME = "same"  # what the variable already stands for, and what is in this place
PRODUCER = "producer"  # None, and the value or range that no op defines
WHICH_RESULT = "which-result"  # the result that the rule selects, and the operand
MISSING_RESULT = "missing-result"  # its number, and the op's results
USER = "user"  # None, and the value or range that has no users
CONSTRAINT = "constraint"  # its name, and its arguments


class Match(NamedTuple):
    rule: Rule
    bindings: Bindings


class Miss(NamedTuple):
    """The first check that failed, the rule's node and the op that it was about, and how far the
    walk had come."""

    check: str
    node: Node
    op: Op
    expected: Any
    found: Any
    bindings: Bindings


def matches(rules: Iterable[Rule], op: Op, natives: Natives) -> Iterator[Match]:
    """Every match that has `op` as its root, rule by rule."""
    for rule in rules:
        for outcome in attempts(rule, op, natives):
            if isinstance(outcome, Match):
                yield outcome


def attempts(rule: Rule, op: Op, natives: Natives) -> list[Match | Miss]:
    """How each walk of a verified rule from `op` ends. There is one for each choice of users."""
    root, climbs = traversal(rule)
    steps = [step for climb in climbs for step in climb if isinstance(step.above, OperationNode)]
    outcomes: list[Match | Miss] = []

    def walk_on(bindings: Bindings, node: Node, found: Op, rest: Sequence[Step]) -> None:
        walk = _Walk(dict(bindings))
        try:
            walk.bind(node, found, found)
            if rest:
                for user in walk.users(rest[0], found):
                    walk_on(walk.bindings, rest[0].above, user, rest[1:])
            else:
                walk.finish(rule, op, natives)
                outcomes.append(Match(rule, walk.bindings))
        except _Failure as failure:
            outcomes.append(failure.miss)

    with headroom:
        walk_on({}, root, op, steps)
    return outcomes


class _Failure(Exception):
    def __init__(self, miss: Miss) -> None:
        self.miss = miss


class _Walk:
    """One attempt. Each method checks one node, and raises `_Failure` if it does not fit."""

    def __init__(self, bindings: Bindings) -> None:
        self.bindings = bindings

    def failure(self, check: str, node: Node, op: Op, expected: Any, found: Any) -> _Failure:
        return _Failure(Miss(check, node, op, expected, found, self.bindings))

    def bind(self, node: Node, entity: Any, op: Op) -> None:
        """Let `node` stand for `entity`, which was found on `op`."""
        if node in self.bindings:
            if self.bindings[node] != entity:
                raise self.failure(SAME, node, op, self.bindings[node], entity)
            return
        self.bindings[node] = entity
        if isinstance(node, OperationNode):
            self.check_operation(node, entity)
        elif isinstance(node, (ResultNode, ResultsNode)):
            self.check_producer(node, entity, op)
        elif isinstance(node, (AttributeNode, TypeNode, TypesNode)) and node.constant is not None:
            if node.constant != entity:
                raise self.failure(CONSTANT, node, op, node.constant, entity)
        elif isinstance(node, (AttributeNode, OperandNode)) and node.type is not None:
            # As in MLIR, an attribute without a type binds its type variable to None.
            self.bind(node.type, _type_of(entity), op)

    def check_operation(self, node: OperationNode, op: Op) -> None:
        if node.name is not None and node.name != op.name:
            raise self.failure(NAME, node, op, node.name, op.name)
        operands = _split(op, op.operands, shape_of(node.operands), operand_group)
        if operands is None:
            raise self.failure(OPERANDS, node, op, shape_of(node.operands), op.operands)
        results = _split(op, op.results, shape_of(node.types), result_group)
        if results is None:
            raise self.failure(RESULTS, node, op, shape_of(node.types), op.results)
        for name, attribute in node.attributes:
            if name not in op.attributes:
                raise self.failure(MISSING_ATTRIBUTE, attribute, op, name, None)
            self.bind(attribute, op.attributes[name], op)
        for entry, operand in zip(node.operands, operands, strict=True):
            self.bind(entry, operand, op)
        for entry, result in zip(node.types, results, strict=True):
            self.bind(entry, _type_of(result), op)

    def check_producer(self, node: ResultNode | ResultsNode, operand: Any, user: Op) -> None:
        first = _first(operand)
        if first is None or first.op is None:
            raise self.failure(PRODUCER, node, user, None, operand)
        self.bind(node.parent, first.op, user)
        selected = _select(node, first.op)
        if selected != operand:
            raise self.failure(WHICH_RESULT, node, user, selected, operand)

    def bind_result(self, node: ResultNode | ResultsNode) -> None:
        """Bind a result that was not met as an operand."""
        op = self.bindings[node.parent]
        selected = _select(node, op)
        if selected is None:
            raise self.failure(MISSING_RESULT, node, op, node.index, op.results)
        self.bindings[node] = selected

    def users(self, step: Step, op: Op) -> list[Op]:
        if isinstance(step.below, (ResultNode, ResultsNode)) and step.below not in self.bindings:
            self.bind_result(step.below)
        first = _first(self.bindings[step.below])
        if first is None or not first.uses:
            raise self.failure(USER, step.above, op, None, self.bindings[step.below])
        return first.users

    def finish(self, rule: Rule, root: Op, natives: Natives) -> None:
        """Once all ops are found: the constraints, and the nodes that only they lead to."""
        returned: dict[Node, Sequence[Any]] = {}
        for node in rule.match:
            if isinstance(node, CallNode):
                returned[node] = self.check_constraint(node, root, natives)
            elif isinstance(node, CallResultNode):
                self.bind(node, returned[node.call][node.index], root)
            elif node in self.bindings:
                continue
            elif isinstance(node, (ResultNode, ResultsNode)):
                self.bind_result(node)
            elif isinstance(node, (AttributeNode, TypeNode, TypesNode)):
                self.bindings[node] = node.constant

    def check_constraint(self, node: CallNode, root: Op, natives: Natives) -> Sequence[Any]:
        args = tuple(self.bindings[arg] for arg in node.args)
        if all(arg is not None for arg in args):
            results = natives[node.name](*args)
            if (results is None) == node.negated:
                return results or [None] * len(node.result_kinds)
        raise self.failure(CONSTRAINT, node, root, node.name, args)


def _split(
    op: Op,
    values: tuple[Value, ...],
    shape: Shape,
    group: Callable[[Op, int, Shape], tuple[Value, ...] | None],
) -> Sequence[Value | tuple[Value, ...]] | None:
    """What each entry of a list of that shape stands for."""
    if shape == LONE_RANGE:
        return [values]
    if not any(shape):
        return values if len(values) == len(shape) else None
    entries = [_entry(group(op, index, shape), is_range) for index, is_range in enumerate(shape)]
    found = [entry for entry in entries if entry is not None]
    return found if len(found) == len(shape) else None


def _entry(group: tuple[Value, ...] | None, is_range: bool) -> Value | tuple[Value, ...] | None:
    if group is None or is_range:
        return group
    return group[0] if len(group) == 1 else None


def _select(node: ResultNode | ResultsNode, op: Op) -> Value | tuple[Value, ...] | None:
    if isinstance(node, ResultNode):
        return op.results[node.index] if node.index < len(op.results) else None
    if node.index is None:
        return op.results
    return _entry(result_group(op, node.index, selected_group(node).shape), node.is_range)


def _first(entity: Value | tuple[Value, ...]) -> Value | None:
    return next(iter(entity), None) if isinstance(entity, tuple) else entity


def _type_of(entity: Any) -> Any:
    return tuple(value.type for value in entity) if isinstance(entity, tuple) else entity.type
