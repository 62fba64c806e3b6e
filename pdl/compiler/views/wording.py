"""Positions and predicates in a rule writer's terms, such as `root.operands[0].op is toy.neg`."""

from __future__ import annotations

from typing import Any

from interp.ir.strings import bare_or_quoted
from interp.ir.types import spell_types
from interp.support.diagnostics import counted, shorten
from pdl.compiler.predicates import Kind, Position, Predicate, PredicateList, Question

_LONGEST_PATH = 120
_COUNTED = {
    Question.OPERAND_COUNT: ("", "operand"),
    Question.OPERAND_COUNT_AT_LEAST: ("at least ", "operand"),
    Question.RESULT_COUNT: ("", "result"),
    Question.RESULT_COUNT_AT_LEAST: ("at least ", "result"),
}


def path(position: Position) -> str:
    """The way from the root to a position. It is the same in every compilation."""
    steps = []
    while position.parent is not None:
        steps.append(_step(position, position.parent))
        position = position.parent
    if position.kind is Kind.OPERATION:
        start = "root"
    elif position.kind is Kind.CONSTRAINT_RESULT:
        call, index = position.detail
        start = f"{bare_or_quoted(call.constraint.name)}(...).{index}"
    else:
        start = constant(position.detail)
    return start + "".join(reversed(steps))


def _step(position: Position, parent: Position) -> str:
    kind, detail = position.kind, position.detail
    values = ".operands" if kind in (Kind.OPERAND, Kind.OPERAND_GROUP) else ".results"
    match kind:
        case Kind.OPERATION:
            return "" if parent.kind is Kind.FOR_EACH else ".op"
        case Kind.OPERAND | Kind.RESULT:
            return f"{values}[{detail}]"
        case Kind.OPERAND_GROUP | Kind.RESULT_GROUP if detail.index is not None:
            return f"{values}[group {detail.index}{list_shape(detail.shape)}]"
        case Kind.ATTRIBUTE:
            return f"{{{bare_or_quoted(detail)}}}"
        case Kind.TYPE:
            return f".{position.holds}"
        case Kind.USERS:
            return ".users"
        case Kind.FOR_EACH:
            return f"[any{detail}]"
    return values


def list_shape(shape: tuple[bool, ...] | None) -> str:
    """` of (one, many)`, or nothing for a group that does not come from a list."""
    return f" of ({', '.join('many' if many else 'one' for many in shape)})" if shape else ""


def constant(value: Any) -> str:
    """An answer or a literal: a number, a name, an attribute, a type or several types."""
    if isinstance(value, str):
        return shorten(bare_or_quoted(value))
    return shorten(f"({spell_types(value)})" if isinstance(value, tuple) else str(value))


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
        subject = self._path(predicate.position)
        if predicate.question in _COUNTED:
            least, noun = _COUNTED[predicate.question]
            return f"{'least ' * bool(least)}number of {noun}s of {subject}"
        if predicate.question is Question.OPERATION_NAME:
            return f"name of {subject}"
        if predicate.question in (Question.ATTRIBUTE, Question.TYPE):
            return f"value of {subject}"
        return self.condition(predicate, True)

    def condition(self, predicate: Predicate, answer: Any) -> str:
        """What holds if the predicate has this answer."""
        subject, args = self._path(predicate.position), ", ".join(map(self._path, predicate.args))
        if predicate.constraint is not None:
            name, _, negated = predicate.constraint
            return f"{'not ' * negated}{constant(name)}({args})"
        if predicate.question in _COUNTED:
            least, noun = _COUNTED[predicate.question]
            return f"{subject} has {least}{counted(answer, noun)}"
        if predicate.question is Question.IS_NOT_NULL:
            return f"{subject} exists"
        if predicate.question is Question.EQUAL_TO:
            return f"{subject} == {args}"
        return f"{subject} is {constant(answer)}"
