"""The one order in which all rules ask their questions.

Predicates that many rules share go first, so that the tree branches late. The key is total: its
last part, the insertion ID, is unique, so the order never depends on how predicates were stored.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pdl.compiler.predicates import Kind, Position, Predicate, PredicateList, Question

_OPERAND_COUNTS = (Question.OPERAND_COUNT_AT_LEAST, Question.OPERAND_COUNT)
_RESULT_COUNTS = (Question.RESULT_COUNT_AT_LEAST, Question.RESULT_COUNT)
_COUNTS_BEFORE = {
    Kind.OPERAND: _OPERAND_COUNTS,
    Kind.OPERAND_GROUP: _OPERAND_COUNTS,
    Kind.RESULT: _RESULT_COUNTS,
    Kind.RESULT_GROUP: _RESULT_COUNTS,
}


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
    return (*priority, position.depth, position.kind, question, ranked.insertion)


def order(predicates: Iterable[Ranked], priority: Priority | None = None) -> list[Ranked]:
    """Sort by the key, then put each predicate after the constraints whose results it uses."""
    ordered = sorted(predicates, key=sort_key)
    if layers := _layers(ordered):
        ordered.sort(key=lambda ranked: layers.get(ranked.predicate, 0))
    return ordered if priority is None else _promote(ordered, priority)


def _layers(predicates: Iterable[Ranked]) -> dict[Predicate, int]:
    """For each predicate that waits for constraints, the length of the longest such chain."""
    layers: dict[Predicate, int] = {}
    with_args = [ranked for ranked in predicates if ranked.predicate.args]
    # A constraint first appears before any other that uses its results, and equalities feed none.
    for ranked in sorted(with_args, key=lambda r: (not r.predicate.constraint, r.insertion)):
        feeding = [p.detail[0] for p in ranked.predicate.args if p.kind is Kind.CONSTRAINT_RESULT]
        if feeding:
            layers[ranked.predicate] = 1 + max(layers.get(call, 0) for call in feeding)
    return layers


def _promote(ordered: list[Ranked], priority: Priority) -> list[Ranked]:
    """Reorder by `priority` in a way that cannot change what the rules do.

    Only plain tests move, each behind the null checks and counts that guard what it reads. The
    rest follow in their usual order. So a native still sees only what it would have seen, and
    loops over users nest as before, which decides the first match.
    """
    movable = {r.predicate: r for r in ordered if _is_plain(r.predicate)}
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
        for count in _COUNTS_BEFORE.get(position.kind, ()):
            place(Predicate(position.parent, count))
        place(Predicate(position, Question.IS_NOT_NULL))

    for predicate in sorted(movable, key=priority, reverse=True):
        for position in predicate.reads:
            guard(position)
        place(predicate)
    return [*placed.values(), *(ranked for ranked in ordered if ranked.predicate not in movable)]


def _is_plain(predicate: Predicate) -> bool:
    return predicate.constraint is None and not any(
        position.in_loop or position.kind is Kind.CONSTRAINT_RESULT for position in predicate.reads
    )
