"""Positions, questions and answers: the terms in which a rule is matched.

A *position* is a path from the root op to something near it, such as the type of the first operand
of the op that defines the root's second operand. A *predicate* asks one question about one
position. A rule matches when each of its predicates has the answer that the rule demands.

Positions and questions compare by identity. A `Uniquer` makes each once, so that rules which ask
the same thing share it.

To add a position or a question, give it a class (`@frozen(eq=False)` if it adds fields), a kind
after MLIR's, and a place in the union `Position` or `Question`. mypy then lists the code that must
handle it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from enum import IntEnum, auto
from typing import ClassVar, Literal, NamedTuple, TypeAlias, TypeVar, TypeVarTuple, cast

from attrs import field, frozen

from interp.bytecode.program import ATTRIBUTE, OP, OPS, TYPE, TYPES, VALUE, VALUES, Constant, Group
from interp.ir.attributes import Attribute
from interp.ir.types import Type
from pdl.rules.model import Node, OperationNode, Rule


class PositionKind(IntEnum):
    """In MLIR's order, which is part of the key that sorts predicates."""

    OPERATION = auto()
    OPERAND = auto()
    OPERAND_GROUP = auto()
    ATTRIBUTE = auto()
    CONSTRAINT_RESULT = auto()
    RESULT = auto()
    RESULT_GROUP = auto()
    TYPE = auto()
    ATTRIBUTE_LITERAL = auto()
    TYPE_LITERAL = auto()
    USERS = auto()
    FOR_EACH = auto()


class _Start:
    """A position where a path starts."""

    parent: ClassVar[None] = None
    depth: ClassVar[int] = 0
    in_loop: ClassVar[bool] = False


@frozen(eq=False)
class _Step:
    """A position one step from `parent`. `depth` counts the ops between here and the root."""

    kind: ClassVar[PositionKind]
    parent: Position = field(repr=False)
    depth: int = field(init=False)
    in_loop: bool = field(init=False)

    @depth.default
    def _depth(self) -> int:
        return self.parent.depth + 1 if isinstance(self, OperationPosition) else self.parent.depth

    @in_loop.default
    def _in_loop(self) -> bool:
        return self.parent.in_loop or isinstance(self, ForEachPosition)


class RootPosition(_Start):
    """The op being matched."""

    kind = PositionKind.OPERATION
    holds = OP


class OperationPosition(_Step):
    """The op that defines a value, or the op that a loop is at."""

    kind = PositionKind.OPERATION
    holds = OP


@frozen(eq=False)
class OperandPosition(_Step):
    kind = PositionKind.OPERAND
    holds = VALUE
    index: int


@frozen(eq=False)
class OperandGroupPosition(_Step):
    kind = PositionKind.OPERAND_GROUP
    group: Group
    holds: str


@frozen(eq=False)
class ResultPosition(_Step):
    kind = PositionKind.RESULT
    holds = VALUE
    index: int


@frozen(eq=False)
class ResultGroupPosition(_Step):
    kind = PositionKind.RESULT_GROUP
    group: Group
    holds: str


@frozen(eq=False)
class AttributePosition(_Step):
    kind = PositionKind.ATTRIBUTE
    holds = ATTRIBUTE
    name: str


class TypePosition(_Step):
    """The type of a value or an attribute, or the types of a range."""

    kind = PositionKind.TYPE

    @property
    def holds(self) -> str:
        return TYPES if self.parent.holds == VALUES else TYPE


class UsersPosition(_Step):
    """The users of a value, or of the first value of a range."""

    kind = PositionKind.USERS
    holds = OPS


@frozen(eq=False)
class ForEachPosition(_Step):
    """Each user in turn. `loop` tells apart two loops over the same users."""

    kind = PositionKind.FOR_EACH
    holds = OP
    loop: int


@frozen(eq=False)
class ConstraintPosition(_Start):
    """One result of a constraint."""

    kind = PositionKind.CONSTRAINT_RESULT
    constraint: ConstraintQuestion
    index: int

    @property
    def holds(self) -> str:
        return self.constraint.result_kinds[self.index]


@frozen(eq=False)
class AttributeLiteralPosition(_Start):
    kind = PositionKind.ATTRIBUTE_LITERAL
    holds = ATTRIBUTE
    value: Attribute


@frozen(eq=False)
class TypeLiteralPosition(_Start):
    kind = PositionKind.TYPE_LITERAL
    value: Type | tuple[Type, ...]

    @property
    def holds(self) -> str:
        return TYPES if isinstance(self.value, tuple) else TYPE


Position: TypeAlias = (
    RootPosition
    | OperationPosition
    | OperandPosition
    | OperandGroupPosition
    | ResultPosition
    | ResultGroupPosition
    | AttributePosition
    | TypePosition
    | UsersPosition
    | ForEachPosition
    | ConstraintPosition
    | AttributeLiteralPosition
    | TypeLiteralPosition
)
"""Each has a `kind`, and says which of `interp.bytecode.program.KINDS` it `holds`."""

ROOT = RootPosition()


class QuestionKind(IntEnum):
    """In MLIR's order, which is part of the key that sorts predicates."""

    IS_NOT_NULL = auto()
    OPERATION_NAME = auto()
    TYPE = auto()
    ATTRIBUTE = auto()
    OPERAND_COUNT_AT_LEAST = auto()
    OPERAND_COUNT = auto()
    RESULT_COUNT_AT_LEAST = auto()
    RESULT_COUNT = auto()
    EQUAL_TO = auto()
    CONSTRAINT = auto()


class IsNotNullQuestion:
    kind = QuestionKind.IS_NOT_NULL
    args = ()


class OperationNameQuestion:
    """The answer is the name."""

    kind = QuestionKind.OPERATION_NAME
    args = ()


@frozen(eq=False)
class ConstantQuestion:
    """Which attribute, type or types a position holds. The answer is that constant."""

    kind: QuestionKind
    args = ()


@frozen(eq=False)
class CountQuestion:
    """How many operands or results an op has. The answer is the number, or a lower bound."""

    kind: QuestionKind
    of: Literal["operand", "result"]
    at_least: bool = False
    args = ()


@frozen(eq=False)
class EqualToQuestion:
    kind = QuestionKind.EQUAL_TO
    other: Position

    @property
    def args(self) -> tuple[Position, ...]:
        return (self.other,)


@frozen(eq=False)
class ConstraintQuestion:
    """A call of a native constraint. It is asked at the deepest of its arguments."""

    kind = QuestionKind.CONSTRAINT
    name: str
    args: tuple[Position, ...]
    result_kinds: tuple[str, ...]
    negated: bool


Question: TypeAlias = (
    IsNotNullQuestion
    | OperationNameQuestion
    | ConstantQuestion
    | CountQuestion
    | EqualToQuestion
    | ConstraintQuestion
)
"""Each has a `kind`, and in `args` the positions that it reads beside the one it is asked at."""

IS_NOT_NULL = IsNotNullQuestion()
OPERATION_NAME = OperationNameQuestion()
WHICH_TYPE = ConstantQuestion(QuestionKind.TYPE)
WHICH_ATTRIBUTE = ConstantQuestion(QuestionKind.ATTRIBUTE)
OPERAND_COUNT = CountQuestion(QuestionKind.OPERAND_COUNT, "operand")
OPERAND_COUNT_AT_LEAST = CountQuestion(QuestionKind.OPERAND_COUNT_AT_LEAST, "operand", True)
RESULT_COUNT = CountQuestion(QuestionKind.RESULT_COUNT, "result")
RESULT_COUNT_AT_LEAST = CountQuestion(QuestionKind.RESULT_COUNT_AT_LEAST, "result", True)

Answer: TypeAlias = bool | int | str | Constant
"""True, unless the question says otherwise."""

_Unique = TypeVar("_Unique", bound=Position | Question)
_Fields = TypeVarTuple("_Fields")


class Uniquer:
    """The positions and questions of one compilation."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Position | Question] = {}

    def get(self, make: Callable[[*_Fields], _Unique], *fields: *_Fields) -> _Unique:
        """The one instance of the class `make` with these fields."""
        key = (make, fields)
        unique = self._known.get(key)
        if unique is None:
            unique = self._known[key] = make(*fields)
        return cast("_Unique", unique)


class Predicate(NamedTuple):
    position: Position
    question: Question

    @property
    def reads(self) -> tuple[Position, ...]:
        return (self.position, *self.question.args)


class Demand(NamedTuple):
    """The answer that a rule needs, and the node of the rule that asks for it."""

    predicate: Predicate
    answer: Answer
    node: Node


@frozen(eq=False)
class PredicateList:
    """One rule as predicates. `positions` says where each node of its match is found."""

    index: int
    rule: Rule
    root: OperationNode
    demands: tuple[Demand, ...]
    positions: Mapping[Node, Position]
