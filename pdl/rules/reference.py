"""The naive matcher: try each rule by walking it. It defines what the compiled matcher must find.

It knows nothing of predicates, their order, the tree or the VM. From `roots` it takes only what is
part of a rule's meaning: which op is the root, and among whose users the other ops are sought.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, assert_never, cast

from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.groups import Shape, operand_group, result_group
from interp.support.limits import headroom
from pdl.rules.groups import LONE_RANGE, selected_group, shape_of
from pdl.rules.misses import (
    Bindings,
    Entity,
    FailedConstraint,
    Miss,
    MissingAttribute,
    MissingResult,
    NoProducer,
    NotTheSame,
    NoUser,
    Reason,
    Values,
    WrongConstant,
    WrongName,
    WrongOperands,
    WrongResult,
    WrongResults,
)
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

Constraint = Callable[..., tuple[Entity, ...] | None]
"""A constraint takes its arguments, and gives its results, or None if it does not hold."""

Natives = Mapping[str, Constraint]


class Match(NamedTuple):
    rule: Rule
    bindings: Bindings

    @property
    def ops(self) -> list[Op]:
        """The matched ops, in the order of the rule's nodes."""
        nodes = [node for node in self.rule.match if isinstance(node, OperationNode)]
        return [cast("Op", self.bindings[node]) for node in nodes]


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

    def failure(self, reason: Reason, node: Node, op: Op) -> _Failure:
        return _Failure(Miss(reason, node, op, self.bindings))

    def bind(self, node: Node, entity: Entity, op: Op) -> None:
        """Let `node` stand for `entity`, which was found on `op`."""
        if node in self.bindings:
            if self.bindings[node] != entity:
                raise self.failure(NotTheSame(self.bindings[node], entity), node, op)
            return
        self.bindings[node] = entity
        match node:
            case OperationNode():
                self.check_operation(node, cast("Op", entity))
            case ResultNode() | ResultsNode():
                self.check_producer(node, cast("Values", entity), op)
            case TypeNode() | TypesNode():
                self.check_constant(node, entity, op)
            case AttributeNode():
                self.check_constant(node, entity, op)
                self.bind_type(node, entity, op)
            case OperandNode():
                self.bind_type(node, entity, op)
            case CallResultNode():
                pass  # `finish` compares it with what the constraint returns
            case CallNode() | RangeNode() | EraseNode() | ReplaceNode():
                raise AssertionError("no op of a verified match refers to this node")
            case _:
                assert_never(node)

    def check_constant(
        self, node: AttributeNode | TypeNode | TypesNode, entity: Entity, op: Op
    ) -> None:
        if node.constant is not None and node.constant != entity:
            raise self.failure(WrongConstant(node.constant, entity), node, op)

    def bind_type(self, node: AttributeNode | OperandNode, entity: Entity, op: Op) -> None:
        # As in MLIR, an attribute without a type binds its type variable to None.
        if node.type is not None:
            self.bind(node.type, type_of(entity), op)

    def check_operation(self, node: OperationNode, op: Op) -> None:
        if node.name is not None and node.name != op.name:
            raise self.failure(WrongName(node.name), node, op)
        operands = _split(op, op.operands, shape_of(node.operands), operand_group)
        if operands is None:
            raise self.failure(WrongOperands(shape_of(node.operands)), node, op)
        results = _split(op, op.results, shape_of(node.types), result_group)
        if results is None:
            raise self.failure(WrongResults(shape_of(node.types)), node, op)
        for name, attribute in node.attributes:
            if name not in op.attributes:
                raise self.failure(MissingAttribute(name), attribute, op)
            self.bind(attribute, op.attributes[name], op)
        for entry, operand in zip(node.operands, operands, strict=True):
            self.bind(entry, operand, op)
        for entry, result in zip(node.types, results, strict=True):
            self.bind(entry, type_of(result), op)

    def check_producer(self, node: ResultNode | ResultsNode, operand: Values, user: Op) -> None:
        first = first_value(operand)
        if first is None or first.op is None:
            raise self.failure(NoProducer(operand), node, user)
        self.bind(node.parent, first.op, user)
        selected = _select(node, first.op)
        if selected != operand:
            raise self.failure(WrongResult(selected, operand), node, user)

    def bind_result(self, node: ResultNode | ResultsNode) -> None:
        """Bind a result that was not met as an operand."""
        op = cast("Op", self.bindings[node.parent])
        selected = _select(node, op)
        if selected is None:
            raise self.failure(MissingResult(node.index), node, op)
        self.bindings[node] = selected

    def users(self, step: Step, op: Op) -> list[Op]:
        if isinstance(step.below, (ResultNode, ResultsNode)) and step.below not in self.bindings:
            self.bind_result(step.below)
        used = cast("Values", self.bindings[step.below])
        first = first_value(used)
        if first is None or not first.uses:
            raise self.failure(NoUser(used), step.above, op)
        return first.users

    def finish(self, rule: Rule, root: Op, natives: Natives) -> None:
        """Once all ops are found: the constraints, and the nodes that only they lead to."""
        returned: dict[Node, Sequence[Entity]] = {}
        for node in rule.match:
            match node:
                case CallNode():
                    returned[node] = self.check_constraint(node, root, natives)
                case CallResultNode():
                    self.bind(node, returned[node.call][node.index], root)
                case ResultNode() | ResultsNode():
                    if node not in self.bindings:
                        self.bind_result(node)
                case AttributeNode() | TypeNode() | TypesNode():
                    self.bindings.setdefault(node, node.constant)
                case OperationNode() | OperandNode():
                    pass  # the walk has bound them all
                case RangeNode() | EraseNode() | ReplaceNode():
                    raise AssertionError("a verified match has no such node")
                case _:
                    assert_never(node)

    def check_constraint(self, node: CallNode, root: Op, natives: Natives) -> Sequence[Entity]:
        args = tuple(self.bindings[arg] for arg in node.args)
        if all(arg is not None for arg in args):
            results = natives[node.name](*args)
            holds = results is not None
            if holds != node.negated:
                return results or [None] * len(node.result_kinds)
        raise self.failure(FailedConstraint(node.name, args), node, root)


def _split(
    op: Op,
    values: tuple[Value, ...],
    shape: Shape,
    group: Callable[[Op, int, Shape], tuple[Value, ...] | None],
) -> Sequence[Values] | None:
    """What each entry of a list of that shape stands for."""
    if shape == LONE_RANGE:
        return [values]
    if not any(shape):
        return values if len(values) == len(shape) else None
    entries = [_entry(group(op, index, shape), is_range) for index, is_range in enumerate(shape)]
    found = [entry for entry in entries if entry is not None]
    return found if len(found) == len(shape) else None


def _entry(group: tuple[Value, ...] | None, is_range: bool) -> Values | None:
    if group is None or is_range:
        return group
    return group[0] if len(group) == 1 else None


def _select(node: ResultNode | ResultsNode, op: Op) -> Values | None:
    if isinstance(node, ResultNode):
        return op.results[node.index] if node.index < len(op.results) else None
    if node.index is None:
        return op.results
    return _entry(result_group(op, node.index, selected_group(node).shape), node.is_range)


def first_value(values: Values) -> Value | None:
    return next(iter(values), None) if isinstance(values, tuple) else values


def type_of(entity: Entity) -> Entity:
    """The type of a value or an attribute, or the types of a range of values."""
    if isinstance(entity, tuple):
        return tuple(value.type for value in cast("tuple[Value, ...]", entity))
    return entity.type if isinstance(entity, (Value, Attribute)) else None
