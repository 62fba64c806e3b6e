"""Positions, questions and answers: the terms in which a rule is matched.

A *position* is a path from the root op to something near it, such as the type of the first operand
of the op that defines the root's second operand. A *predicate* asks one question about one
position. A rule matches when each of its predicates has the answer that the rule demands.

Positions and questions compare by identity. A `Uniquer` makes each once, so that rules which ask
the same thing share it.

A rule with choices makes each in a loop inside those before it. The `stage` of a position is the
number of choices that must be made before it can be loaded.

To add a position or a question, give it a class (`@frozen(eq=False)` if it adds fields), a kind
after MLIR's, and a place in the union `Position` or `Question`. mypy then lists the code that must
handle it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from enum import IntEnum, auto
from typing import ClassVar, Literal, NamedTuple, TypeAlias, TypeVar, TypeVarTuple, cast

from attrs import field, frozen

from interp.bytecode.program import (
    ATTRIBUTE,
    CHOICE,
    OP,
    OPS,
    TYPE,
    TYPES,
    VALUE,
    VALUES,
    Condition,
    Constant,
    Group,
    Slot,
)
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
    ARGUMENT = auto()
    YIELDED = auto()
    CHOICE = auto()
    SOURCE = auto()
    SELECT = auto()


class _Start:
    """A position where a path starts."""

    parent: ClassVar[None] = None
    depth: ClassVar[int] = 0
    in_loop: ClassVar[bool] = False

    @property
    def stage(self) -> int:
        return 0


@frozen(eq=False)
class _Step:
    """A position one step from `parent`. `depth` counts the ops between here and the root."""

    kind: ClassVar[PositionKind]
    parent: Position = field(repr=False)
    depth: int = field(init=False)
    in_loop: bool = field(init=False)
    stage: int = field(init=False)

    @depth.default
    def _depth(self) -> int:
        return self.parent.depth + 1 if isinstance(self, OperationPosition) else self.parent.depth

    @in_loop.default
    def _in_loop(self) -> bool:
        return self.parent.in_loop or isinstance(self, ForEachPosition)

    @stage.default
    def _stage(self) -> int:
        return self.parent.stage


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
    """One result of a constraint. `guarded` is how that is asked, if only under some choices."""

    kind = PositionKind.CONSTRAINT_RESULT
    constraint: ConstraintQuestion
    index: int
    guarded: GuardedQuestion | None = None
    stage: int = field(init=False)

    @stage.default
    def _stage(self) -> int:
        return max(arg.stage for arg in (self.guarded or self.constraint).args)

    @property
    def question(self) -> Question:
        return self.guarded or self.constraint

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


@frozen(eq=False)
class ArgumentPosition(_Step):
    """An argument of one of an op's regions."""

    kind = PositionKind.ARGUMENT
    holds = VALUE
    slot: Slot


@frozen(eq=False)
class YieldedPosition(_Step):
    """An operand of the terminator of one of an op's regions."""

    kind = PositionKind.YIELDED
    holds = VALUE
    slot: Slot


@frozen(eq=False)
class _Join:
    """A position that is computed from several others, which depend on choices."""

    parent: ClassVar[None] = None
    in_loop: ClassVar[bool] = True
    depth: int = field(init=False, repr=False)
    stage: int = field(init=False, repr=False)

    @property
    def inputs(self) -> tuple[Position, ...]:
        raise NotImplementedError

    def __attrs_post_init__(self) -> None:
        stage = max((each.stage for each in self.inputs), default=0)
        object.__setattr__(self, "depth", max((each.depth for each in self.inputs), default=0))
        object.__setattr__(self, "stage", stage + 1 if isinstance(self, ChoicePosition) else stage)


@frozen(eq=False, repr=False)
class ChoicePosition(_Join):
    """Each option of one choice in turn, with those that the choices before it have taken.

    With `names`, an option is how many such ops to skip above `subject`. Without, there are two.
    The choice is made only if `condition` holds.
    """

    kind = PositionKind.CHOICE
    holds = CHOICE
    previous: ChoicePosition | None
    condition: Condition
    subject: Position | None = None
    names: tuple[str, ...] = ()

    @property
    def inputs(self) -> tuple[Position, ...]:
        return tuple([each for each in (self.subject, self.previous) if each is not None])


@frozen(eq=False, repr=False)
class SourcePosition(_Join):
    """The value above the ops that a choice skips."""

    kind = PositionKind.SOURCE
    holds = VALUE
    subject: Position
    choice: ChoicePosition

    @property
    def inputs(self) -> tuple[Position, ...]:
        return self.subject, self.choice


@frozen(eq=False, repr=False)
class SelectPosition(_Join):
    """`then` if the choices meet the condition, or else `otherwise`, or else nothing."""

    kind = PositionKind.SELECT
    choice: ChoicePosition
    condition: Condition
    then: Position
    otherwise: Position | None = None

    @property
    def holds(self) -> str:
        return self.then.holds

    @property
    def inputs(self) -> tuple[Position, ...]:
        return self.choice, self.then, *([self.otherwise] if self.otherwise else [])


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
    | ArgumentPosition
    | YieldedPosition
    | ChoicePosition
    | SourcePosition
    | SelectPosition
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
    GUARDED = auto()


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


@frozen(eq=False)
class GuardedQuestion:
    """Whether `question` has this answer, or need not: it is asked only under some choices."""

    kind = QuestionKind.GUARDED
    choice: ChoicePosition
    condition: Condition
    question: Question
    answer: Answer

    @property
    def args(self) -> tuple[Position, ...]:
        return (*self.question.args, self.choice)


Question: TypeAlias = (
    IsNotNullQuestion
    | OperationNameQuestion
    | ConstantQuestion
    | CountQuestion
    | EqualToQuestion
    | ConstraintQuestion
    | GuardedQuestion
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

    @property
    def stage(self) -> int:
        return max([position.stage for position in self.reads])


class Demand(NamedTuple):
    """The answer that a rule needs, and the node of the rule that asks for it."""

    predicate: Predicate
    answer: Answer
    node: Node


@frozen(eq=False)
class PredicateList:
    """One rule as predicates. `positions` says where each node of its match is found.

    The position of an op that the choices leave out holds nothing.
    """

    index: int
    rule: Rule
    root: OperationNode
    demands: tuple[Demand, ...]
    positions: Mapping[Node, Position]
