"""Positions and predicates in a rule writer's terms, such as `root.operands[0].op is toy.neg`."""

from __future__ import annotations

from typing import assert_never

from interp.bytecode.program import Condition, Group, Slot
from interp.ir.strings import bare_or_quoted
from interp.support.diagnostics import counted, shorten
from pdl.compiler.predicates import (
    Answer,
    ArgumentPosition,
    AttributeLiteralPosition,
    AttributePosition,
    ChoicePosition,
    ConstantQuestion,
    ConstraintPosition,
    ConstraintQuestion,
    CountQuestion,
    EqualToQuestion,
    ForEachPosition,
    GuardedQuestion,
    IsNotNullQuestion,
    OperandGroupPosition,
    OperandPosition,
    OperationNameQuestion,
    OperationPosition,
    Position,
    Predicate,
    PredicateList,
    ResultGroupPosition,
    ResultPosition,
    RootPosition,
    SelectPosition,
    SourcePosition,
    TypeLiteralPosition,
    TypePosition,
    UsersPosition,
    YieldedPosition,
)
from pdl.rules.constants import spell_constant

_LONGEST_PATH = 120


def path(position: Position, is_inner: bool = False) -> str:
    """The way from the root to a position. It is the same in every compilation.

    Within the description of a choice, which `is_inner` marks, earlier choices are only named.
    """
    steps = [_step(position, is_inner)]
    while position.parent is not None:
        position = position.parent
        steps.append(_step(position, is_inner))
    return "".join(reversed(steps))


def _step(position: Position, is_inner: bool) -> str:
    match position:
        case RootPosition():
            return "root"
        case ConstraintPosition():
            return f"{bare_or_quoted(position.constraint.name)}(...).{position.index}"
        case AttributeLiteralPosition() | TypeLiteralPosition():
            return constant(position.value)
        case OperationPosition():
            return "" if isinstance(position.parent, ForEachPosition) else ".op"
        case OperandPosition():
            return f".operands[{position.index}]"
        case OperandGroupPosition():
            return f".operands{_subscript(position.group)}"
        case ResultPosition():
            return f".results[{position.index}]"
        case ResultGroupPosition():
            return f".results{_subscript(position.group)}"
        case AttributePosition():
            return f"{{{bare_or_quoted(position.name)}}}"
        case TypePosition():
            return f".{position.holds}"
        case UsersPosition():
            return ".users"
        case ForEachPosition():
            return f"[any{position.loop}]"
        case ArgumentPosition():
            return _in_region("arguments", position.slot)
        case YieldedPosition():
            return _in_region("yields", position.slot)
        case ChoicePosition():
            return f"c{position.stage - 1}"
        case SourcePosition():
            name = f"through {path(position.choice)}"
            return f"({name})" if is_inner else f"({path(position.subject, True)} {name})"
        case SelectPosition():
            if is_inner:
                return f"(by {path(position.choice)})"
            otherwise = f" else {path(position.otherwise, True)}" if position.otherwise else ""
            return f"({path(position.then, True)} if {picks(position.condition)}{otherwise})"
        case _:
            assert_never(position)


def _in_region(word: str, slot: Slot) -> str:
    return f".regions[{slot.region}].{word}[{slot.number}]"


def picks(condition: Condition) -> str:
    """`c0=1 and c2=0 or c1=0`: which option each choice must take."""
    cases = [" and ".join([f"c{choice}={option}" for choice, option in case]) for case in condition]
    return " or ".join([case or "always" for case in cases]) or "never"


def _subscript(group: Group) -> str:
    return "" if group.index is None else f"[group {group.index}{list_shape(group.shape)}]"


def list_shape(shape: tuple[bool, ...] | None) -> str:
    """` of (one, many)`, or nothing for a group that does not come from a list."""
    return f" of ({', '.join('many' if many else 'one' for many in shape)})" if shape else ""


def constant(value: Answer) -> str:
    """An answer or a literal: a number, a name, an attribute, a type or several types."""
    if isinstance(value, str):
        return shorten(bare_or_quoted(value))
    return str(value) if isinstance(value, int) else spell_constant(value)


def rule_name(matched: PredicateList) -> str:
    rule = matched.rule
    name = constant(rule.name) if rule.name else rule.title
    return f"{name} (variant {rule.variant})" if rule.variant else name


class Wording:
    """Words predicates, with the middle of a long path left out."""

    def __init__(self) -> None:
        self._paths: dict[Position, str] = {}

    def _path(self, position: Position) -> str:
        if position not in self._paths:
            text = path(position)
            if len(text) > _LONGEST_PATH:
                text = f"root...(depth {position.depth})...{text[-_LONGEST_PATH // 2 :]}"
            self._paths[position] = text
        return self._paths[position]

    def question(self, predicate: Predicate) -> str:
        """What is asked, whatever the answer."""
        subject, question = self._path(predicate.position), predicate.question
        match question:
            case CountQuestion():
                number = "least number" if question.at_least else "number"
                return f"{number} of {question.of}s of {subject}"
            case OperationNameQuestion():
                return f"name of {subject}"
            case ConstantQuestion():
                return f"value of {subject}"
            case IsNotNullQuestion() | EqualToQuestion() | ConstraintQuestion() | GuardedQuestion():
                return self.condition(predicate, True)
            case _:
                assert_never(question)

    def condition(self, predicate: Predicate, answer: Answer) -> str:
        """What holds if the predicate has this answer."""
        subject, question = self._path(predicate.position), predicate.question
        match question:
            case ConstraintQuestion():
                call = f"{constant(question.name)}({', '.join(map(self._path, question.args))})"
                return f"not {call}" if question.negated else call
            case CountQuestion():
                assert isinstance(answer, int)
                has = "has at least" if question.at_least else "has"
                return f"{subject} {has} {counted(answer, question.of)}"
            case IsNotNullQuestion():
                return f"{subject} exists"
            case EqualToQuestion():
                return f"{subject} == {self._path(question.other)}"
            case OperationNameQuestion() | ConstantQuestion():
                return f"{subject} is {constant(answer)}"
            case GuardedQuestion():
                asked = Predicate(predicate.position, question.question)
                return f"if {picks(question.condition)}: {self.condition(asked, question.answer)}"
            case _:
                assert_never(question)
