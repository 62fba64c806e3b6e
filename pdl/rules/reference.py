"""The naive matcher: try each rule by walking it. It defines what the compiled matcher must find.

It knows nothing of predicates, their order, the tree or the VM. From `roots` and `structure` it
takes only what is part of a rule's meaning: which op is the root, among whose users the other ops
are sought, and the order in which choices are made.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import dropwhile
from typing import NamedTuple, assert_never, cast

from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.groups import Shape, operand_group, result_group
from interp.ir.structure import argument_of, sources_of, yielded_by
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
    NotInRegion,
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
from pdl.rules.structure import is_choice, uses_structure, walk_order

Constraint = Callable[..., tuple[Entity, ...] | None]
"""A constraint takes its arguments, and gives its results, or None if it does not hold."""

Natives = Mapping[str, Constraint]

_Option = list[tuple[Node, Entity]]  # what some nodes are to stand for


class Match(NamedTuple):
    rule: Rule
    bindings: Bindings

    @property
    def ops(self) -> list[Op]:
        """The matched ops, in the order of the rule's nodes."""
        nodes = [node for node in self.rule.match if isinstance(node, OperationNode)]
        return [cast("Op", self.bindings[node]) for node in nodes if node in self.bindings]


def matches(rules: Iterable[Rule], op: Op, natives: Natives) -> Iterator[Match]:
    """Every match that has `op` as its root, rule by rule."""
    for rule in rules:
        for outcome in attempts(rule, op, natives):
            if isinstance(outcome, Match):
                yield outcome


def attempts(rule: Rule, op: Op, natives: Natives) -> list[Match | Miss]:
    """How each walk of a verified rule from `op` ends. Each user and each option has its own."""
    root, climbs = traversal(rule)
    steps = [step for climb in climbs for step in climb if isinstance(step.above, OperationNode)]
    order = walk_order(rule) if uses_structure(rule) else []
    later = [node for node in order if is_choice(node) or isinstance(node, YieldsNode)]
    outcomes: list[Match | Miss] = []

    def walk_on(before: _Walk, node: Node, found: Op, rest: Sequence[Step]) -> None:
        walk = before.copy()
        try:
            walk.bind(node, found, found)
            if rest:
                for user in walk.users(rest[0], found):
                    walk_on(walk, rest[0].above, user, rest[1:])
            else:
                choose(walk, later)
        except _Failure as failure:
            outcomes.append(failure.miss)

    def choose(walk: _Walk, rest: Sequence[Node]) -> None:
        rest = list(dropwhile(lambda node: not walk.has_reached(node), rest))
        if not rest:
            walk.finish(rule, op, natives)
            outcomes.append(Match(rule, walk.bindings))
            return
        for option in walk.options(rest[0]):
            branch = walk.copy()
            try:
                for node, entity in option:
                    branch.bind(node, entity, walk.holder_of(rest[0]))
                choose(branch, rest[1:])
            except _Failure as failure:
                outcomes.append(failure.miss)

    with headroom:
        walk_on(_Walk({}, {}), root, op, steps)
    return outcomes


class _Failure(Exception):
    def __init__(self, miss: Miss) -> None:
        self.miss = miss


class _Walk:
    """One attempt. Each method checks one node, and raises `_Failure` if it does not fit."""

    def __init__(self, bindings: Bindings, holders: dict[Node, Op]) -> None:
        self.bindings = bindings
        self.holders = holders  # the op on which each `AnyOf` and `Through` was found

    def copy(self) -> _Walk:
        return _Walk(dict(self.bindings), dict(self.holders))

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
            case AnyOfNode() | ThroughNode():
                self.holders[node] = op  # its options are tried in their turn
            case CallResultNode() | ArgumentNode() | OrElseNode():
                pass  # `finish` compares it with what it should be
            case CallNode() | YieldsNode() | RangeNode() | EraseNode() | ReplaceNode():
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
        if not _operand_options(node, op):
            raise self.failure(WrongOperands(shape_of(node.operands)), node, op)
        results = _split(op, op.results, shape_of(node.types), result_group)
        if results is None:
            raise self.failure(WrongResults(shape_of(node.types)), node, op)
        for name, attribute in node.attributes:
            if name not in op.attributes:
                raise self.failure(MissingAttribute(name), attribute, op)
            self.bind(attribute, op.attributes[name], op)
        if not node.any_order:
            for entry, operand in _operand_options(node, op)[0]:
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

    def has_reached(self, node: Node) -> bool:
        return (node.op if isinstance(node, YieldsNode) else node) in self.bindings

    def holder_of(self, node: Node) -> Op:
        """The op that a miss below a choice or a `Yields` is about."""
        holder = self.bindings[node.op if isinstance(node, YieldsNode) else node]
        return holder if isinstance(holder, Op) else self.holders[node]

    def options(self, node: Node) -> list[_Option]:
        """Each way to go on below a choice or a `Yields`, the preferred one first."""
        if isinstance(node, YieldsNode):
            return [[(node.value, self.in_region(node, yielded_by))]]
        entity = self.bindings[node]
        if isinstance(node, OperationNode):
            return _operand_options(node, cast("Op", entity))
        if isinstance(node, ThroughNode):
            sources = sources_of(cast("Value", entity), node.names)
            return [[(node.source, source)] for source in reversed(sources)]
        assert isinstance(node, AnyOfNode)
        return [[(alternative, entity)] for alternative in node.inputs]

    def in_region(
        self, node: ArgumentNode | YieldsNode, find: Callable[[Op, int, int], Value | None]
    ) -> Value:
        op = cast("Op", self.bindings[node.op])
        value = find(op, node.region, node.index)
        if value is None:
            raise self.failure(NotInRegion(), node, op)
        return value

    def finish(self, rule: Rule, root: Op, natives: Natives) -> None:
        """Once all ops are found: the constraints, and the nodes that only they lead to."""
        returned: dict[Node, Sequence[Entity]] = {}
        for node in rule.match:
            given = [self.bindings[used] for used in node.inputs if used in self.bindings]
            is_ready = len(given) == len(node.inputs)  # or else it is in an alternative not taken
            match node:
                case CallNode():
                    if is_ready:
                        returned[node] = self.check_constraint(node, root, natives)
                case CallResultNode():
                    if node.call in returned:
                        self.bind(node, returned[node.call][node.index], root)
                case ResultNode() | ResultsNode():
                    if is_ready and node not in self.bindings:
                        self.bind_result(node)
                case ArgumentNode():
                    if is_ready:
                        self.bind(node, self.in_region(node, argument_of), root)
                case OrElseNode():
                    if given:
                        self.bind(node, given[0], root)
                case AttributeNode() | TypeNode() | TypesNode():
                    if node.constant is not None:
                        self.bindings.setdefault(node, node.constant)
                case OperationNode() | OperandNode() | AnyOfNode() | ThroughNode() | YieldsNode():
                    pass  # the walk has dealt with them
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


def _operand_options(node: OperationNode, op: Op) -> list[_Option]:
    """The op's operands for each order in which the rule's list fits them."""
    options: list[_Option] = []
    for entries in [node.operands, node.operands[::-1]] if node.any_order else [node.operands]:
        operands = _split(op, op.operands, shape_of(entries), operand_group)
        if operands is not None:
            options.append(list(zip(entries, operands, strict=True)))
    return options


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
