"""The one order in which all rules ask their questions.

Predicates that many rules share go first, so that the tree branches late. The key is total: its
last part, the insertion ID, is unique, so the order never depends on how predicates were stored.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, assert_never

from pdl.compiler.predicates import (
    IS_NOT_NULL,
    OPERAND_COUNT,
    OPERAND_COUNT_AT_LEAST,
    RESULT_COUNT,
    RESULT_COUNT_AT_LEAST,
    ArgumentPosition,
    AttributeLiteralPosition,
    AttributePosition,
    ChoicePosition,
    ConstraintPosition,
    ConstraintQuestion,
    CountQuestion,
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
    RootPosition,
    SelectPosition,
    SourcePosition,
    TypeLiteralPosition,
    TypePosition,
    UsersPosition,
    YieldedPosition,
)


class Ranked(NamedTuple):
    """A predicate with its priority.

    `references` counts its uses in all rules. `weight` sums the weights of the rules that hold it,
    where a rule weighs the squared references of its distinct predicates. `insertion` numbers the
    predicates by first appearance.
    """

    predicate: Predicate
    references: int
    weight: int
    insertion: int


Priority = Callable[[Predicate], float]
"""A replacement for the leading priority, such as a profile gives: higher goes earlier."""


def rank(lists: Sequence[PredicateList]) -> list[Ranked]:
    references = Counter(demand.predicate for each in lists for demand in each.demands)
    weights = dict.fromkeys(references, 0)
    for each in lists:
        distinct = {demand.predicate for demand in each.demands}
        weight = sum(references[predicate] ** 2 for predicate in distinct)
        for predicate in distinct:
            weights[predicate] += weight
    return [
        Ranked(predicate, count, weights[predicate], insertion)
        for insertion, (predicate, count) in enumerate(references.items())
    ]


def sort_key(ranked: Ranked) -> tuple[int, ...]:
    position, question = ranked.predicate.position, ranked.predicate.question
    priority = (-ranked.references, -ranked.weight)
    return (*priority, position.depth, position.kind, question.kind, ranked.insertion)


def order(predicates: Iterable[Ranked], priority: Priority | None = None) -> list[Ranked]:
    """Sort by the key, then put each predicate after the constraints whose results it uses.

    Last, all that can be asked before a choice goes before it, so a bad option is dropped at once.
    """
    ordered = sorted(predicates, key=sort_key)
    if layers := _layers(ordered):
        ordered.sort(key=lambda ranked: layers.get(ranked.predicate.question, 0))
    ordered.sort(key=lambda ranked: ranked.predicate.stage)
    return ordered if priority is None else _promote(ordered, priority)


def _layers(predicates: Iterable[Ranked]) -> dict[Question, int]:
    """For each question that waits for constraints, the length of the longest such chain."""
    by_appearance = sorted(predicates, key=lambda ranked: ranked.insertion)
    questions = [ranked.predicate.question for ranked in by_appearance]
    constraints = [one for one in questions if _is_constraint(one)]
    others = [one for one in questions if one.args and not _is_constraint(one)]
    layers: dict[Question, int] = {}
    # A constraint appears before any other constraint that uses its results.
    for question in (*constraints, *others):
        awaited = _awaited(question.args)
        if awaited:
            layers[question] = 1 + max(layers.get(constraint, 0) for constraint in awaited)
    return layers


def _is_constraint(question: Question) -> bool:
    asked = question.question if isinstance(question, GuardedQuestion) else question
    return isinstance(asked, ConstraintQuestion)


def _awaited(positions: Iterable[Position]) -> list[Question]:
    """The constraints whose results these positions hold, or may hold."""
    reached = list(positions)
    for position in reached:
        if isinstance(position, SelectPosition):
            reached += [each for each in position.inputs if each not in reached]
    return [position.question for position in reached if isinstance(position, ConstraintPosition)]


def _promote(ordered: list[Ranked], priority: Priority) -> list[Ranked]:
    """Reorder by `priority` in a way that cannot change what the rules do.

    Only plain tests move, each behind the null checks and counts that guard what it reads. The
    rest follow in their usual order. So a native still sees only what it would have seen, and
    loops over users nest as before, which decides the first match.
    """
    movable = {ranked.predicate: ranked for ranked in ordered if is_plain(ranked.predicate)}
    placed: dict[Predicate, Ranked] = {}
    guarded: set[Position] = set()

    def place(predicate: Predicate) -> None:
        if predicate in movable:
            placed.setdefault(predicate, movable[predicate])

    def guard(position: Position) -> None:
        if position in guarded or position.parent is None:
            return
        guarded.add(position)
        guard(position.parent)
        for count in _counts_before(position):
            place(Predicate(position.parent, count))
        place(Predicate(position, IS_NOT_NULL))

    for predicate in sorted(movable, key=priority, reverse=True):
        for position in predicate.reads:
            guard(position)
        place(predicate)
    return [*placed.values(), *(ranked for ranked in ordered if ranked.predicate not in movable)]


def _counts_before(position: Position) -> tuple[CountQuestion, ...]:
    """The questions about its parent that say whether a position is there."""
    match position:
        case OperandPosition() | OperandGroupPosition():
            return OPERAND_COUNT_AT_LEAST, OPERAND_COUNT
        case ResultPosition() | ResultGroupPosition():
            return RESULT_COUNT_AT_LEAST, RESULT_COUNT
        case (
            RootPosition()
            | OperationPosition()
            | AttributePosition()
            | TypePosition()
            | UsersPosition()
            | ForEachPosition()
            | ConstraintPosition()
            | AttributeLiteralPosition()
            | TypeLiteralPosition()
            | ArgumentPosition()
            | YieldedPosition()
            | ChoicePosition()
            | SourcePosition()
            | SelectPosition()
        ):
            return ()
        case _:
            assert_never(position)


def is_plain(predicate: Predicate) -> bool:
    """Whether a priority may move it: it calls no native, reads no native's result, and is in no
    loop."""
    if isinstance(predicate.question, ConstraintQuestion):
        return False
    return not any(read.in_loop or isinstance(read, ConstraintPosition) for read in predicate.reads)
