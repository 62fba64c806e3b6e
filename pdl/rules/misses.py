"""Why the reference matcher's walk of a rule failed. `pdl explain` puts this into words."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from attrs import frozen

from interp.bytecode.program import Constant
from interp.ir.core import Op, Value
from interp.ir.groups import Shape
from pdl.rules.model import Node

Values: TypeAlias = Value | tuple[Value, ...]
"""One value, or a range."""

Entity: TypeAlias = Op | Values | Constant | None
"""What a node of a rule can stand for. None is the type of an attribute that has no type."""

Bindings: TypeAlias = dict[Node, Entity]


@frozen
class WrongName:
    expected: str


@frozen
class WrongOperands:
    """The op's operands do not fit the rule's list."""

    shape: Shape


@frozen
class WrongResults:
    """The op's results do not fit the rule's list."""

    shape: Shape


@frozen
class MissingAttribute:
    name: str


@frozen
class WrongConstant:
    expected: Constant
    found: Entity


@frozen
class NotTheSame:
    """A variable that already stands for `expected` is used again where `found` is."""

    expected: Entity
    found: Entity


@frozen
class NoProducer:
    """The operand is a block argument, or an empty range."""

    operand: Values


@frozen
class WrongResult:
    """The operand comes from the right op, but is not the result that the rule selects."""

    selected: Values | None
    operand: Values


@frozen
class MissingResult:
    index: int | None


@frozen
class NoUser:
    value: Values


@frozen
class NotInRegion:
    """The op lacks the region, the region has several blocks, or its block lacks the value."""


@frozen
class FailedConstraint:
    name: str
    args: tuple[Entity, ...]


Reason: TypeAlias = (
    WrongName
    | WrongOperands
    | WrongResults
    | MissingAttribute
    | WrongConstant
    | NotTheSame
    | NoProducer
    | WrongResult
    | MissingResult
    | NoUser
    | NotInRegion
    | FailedConstraint
)


class Miss(NamedTuple):
    """The first check that failed, and the rule's node and the op that it was about.

    `bindings` holds what the walk had found by then.
    """

    reason: Reason
    node: Node
    op: Op
    bindings: Bindings
