"""Positions, questions and answers: the terms in which a rule is matched.

A *position* is a path from the root op to something near it, such as the type of the first operand
of the op that defines the root's second operand. A *predicate* asks one question about one
position. A rule matches when each of its predicates has the answer that the rule demands.

Positions are unique within one `Positions`, so that rules which ask the same thing share it.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from attrs import field, frozen

from interp.bytecode.program import OP
from pdl.rules.model import Node, OperationNode, Rule


class Kind(IntEnum):
    """The kinds of position, in MLIR's order. The comments give a position's `detail`."""

    OPERATION = 0  # the root, the op that defines a value, or the op that a loop is at
    OPERAND = 1  # its number
    OPERAND_GROUP = 2  # a bytecode.Group
    ATTRIBUTE = 3  # its name
    CONSTRAINT_RESULT = 4  # the constraint's predicate, and the result's number
    RESULT = 5  # its number
    RESULT_GROUP = 6  # a bytecode.Group
    TYPE = 7
    ATTRIBUTE_LITERAL = 8  # the attribute
    TYPE_LITERAL = 9  # the type, or a tuple of them
    USERS = 10
    FOR_EACH = 11  # a number that tells apart two loops over the same users


class Question(IntEnum):
    """What can be asked, in MLIR's order. The comments give the answer, where it is not True."""

    IS_NOT_NULL = 0
    OPERATION_NAME = 1  # the name
    TYPE = 2  # a type, or a tuple of them
    ATTRIBUTE = 3  # an attribute
    OPERAND_COUNT_AT_LEAST = 4  # a number, as for the next three
    OPERAND_COUNT = 5
    RESULT_COUNT_AT_LEAST = 6
    RESULT_COUNT = 7
    EQUAL_TO = 8
    CONSTRAINT = 9


@frozen(eq=False)
class Position:
    """`holds` is one of `bytecode.KINDS`. `depth` counts the ops between here and the root."""

    kind: Kind
    holds: str
    parent: Position | None = field(repr=False)
    detail: Any
    depth: int
    in_loop: bool


class Positions:
    """The positions of one compilation."""

    def __init__(self) -> None:
        self.root = Position(Kind.OPERATION, OP, None, None, depth=0, in_loop=False)
        self._known: dict[Hashable, Position] = {}

    def at(
        self, kind: Kind, holds: str, parent: Position | None, detail: Hashable = None
    ) -> Position:
        key = (kind, holds, parent, detail)
        position = self._known.get(key)
        if position is None:
            depth = parent.depth + (kind is Kind.OPERATION) if parent else 0
            in_loop = parent is not None and (parent.in_loop or kind is Kind.FOR_EACH)
            position = self._known[key] = Position(kind, holds, parent, detail, depth, in_loop)
        return position


class Constraint(NamedTuple):
    """A call of a native constraint, without its arguments."""

    name: str
    result_kinds: tuple[str, ...]
    negated: bool


class Predicate(NamedTuple):
    """`args` holds the other side of an equality, or all the arguments of a constraint."""

    position: Position
    question: Question
    args: tuple[Position, ...] = ()
    constraint: Constraint | None = None

    @property
    def reads(self) -> tuple[Position, ...]:
        return (self.position, *self.args)


class Demand(NamedTuple):
    """The answer that a rule needs, and the node of the rule that asks for it."""

    predicate: Predicate
    answer: Any
    node: Node


@frozen(eq=False)
class PredicateList:
    """One rule as predicates. `positions` says where each node of its match is found."""

    index: int
    rule: Rule
    root: OperationNode
    demands: tuple[Demand, ...]
    positions: Mapping[Node, Position]
