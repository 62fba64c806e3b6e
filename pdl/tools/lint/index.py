"""Finding the few rules that are worth comparing with one, so that lint need not try every pair.

A rule's *marks* are the facts near its root, each under the path that leads to it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import frozen

from interp.bytecode.precedence import precedence
from pdl.rules.model import Rule
from pdl.tools.lint.graph import (
    ATTRIBUTE,
    CONSTANT,
    INDEX,
    PRODUCER,
    RESULT,
    Cell,
    Conflict,
    Sketch,
)
from pdl.tools.written import Written

Marks = dict[object, object]

_MOST_CELLS = 200
_DEPTH = 10


@frozen(eq=False)
class Studied:
    """One variant of a rule. Of several matches, that with the lowest `rank` wins."""

    written: Written
    rule: Rule
    rank: int
    exact: Sketch
    typical: Sketch
    marks: Marks


def study(rules: Iterable[Written]) -> list[Studied]:
    """The variants that can match, by rank."""
    variants = [(written, rule) for written in rules for rule in written.variants]
    variants.sort(key=lambda pair: precedence(pair[1]))
    studied: list[Studied] = []
    for written, rule in variants:
        if exact := _sketch(rule, False):
            typical = _sketch(rule, True) or exact
            studied.append(
                Studied(written, rule, len(studied), exact, typical, marks(typical.root))
            )
    return studied


def _sketch(rule: Rule, is_typical: bool) -> Sketch | None:
    try:
        return Sketch(rule, is_typical)
    except Conflict:
        return None


def marks(root: Cell) -> Marks:
    found: Marks = {}
    queue: list[tuple[tuple[Any, ...], Cell]] = [((), root.final)]
    for path, cell in queue:
        found |= {(path, key): value for key, value in cell.facts.items() if key != INDEX}
        if len(path) < _DEPTH and len(queue) < _MOST_CELLS:
            # A result leads back to its op.
            is_result = bool(path) and path[-1][0] == RESULT
            parts = [(k, p) for k, p in cell.parts.items() if not (is_result and k == PRODUCER)]
            queue += [((*path, key), part.final) for key, part in parts]
            found |= {(path, key): True for key, _ in parts if key[0] == ATTRIBUTE}
    return found


def call_marks(sketch: Sketch) -> Marks:
    """Which constraints it calls, and with which literals."""
    return {
        (node.name, node.negated, *[cell.final.facts.get(CONSTANT) for cell in args]): True
        for node, args, _ in sketch.calls
    }


class Index:
    def __init__(self, rules: Mapping[Studied, Marks]) -> None:
        self._rules = rules
        self._within: dict[object, list[Studied]] = {}
        self._numbered: Sequence[Studied] = list(rules)
        counts = Counter(mark for held in rules.values() for mark in held.items())
        self._by_rarest: defaultdict[object, list[Studied]] = defaultdict(list)
        self._having: defaultdict[object, int] = defaultdict(int)  # sets of rules, as bits
        self._agreeing: defaultdict[object, int] = defaultdict(int)
        for number, (rule, held) in enumerate(rules.items()):
            self._by_rarest[min(held.items(), key=counts.__getitem__, default=None)].append(rule)
            for mark in held.items():
                self._having[mark[0]] |= 1 << number
                self._agreeing[mark] |= 1 << number

    def within(self, given: Marks) -> list[Studied]:
        """The rules that have no marks but these, by rank."""
        key = frozenset(given.items())
        if key not in self._within:
            self._within[key] = self._find_within(given)
        return self._within[key]

    def _find_within(self, given: Marks) -> list[Studied]:
        rules = [rule for mark in (None, *given.items()) for rule in self._by_rarest.get(mark, ())]
        fitting = [rule for rule in rules if self._rules[rule].items() <= given.items()]
        return sorted(fitting, key=lambda rule: rule.rank)

    def agreeing(self, rule: Studied) -> Iterator[Studied]:
        """The rules none of whose marks contradicts those of this one, in the order given."""
        bits = (1 << len(self._numbered)) - 1
        for mark in self._rules[rule].items():
            bits &= ~self._having.get(mark[0], 0) | self._agreeing.get(mark, 0)
        while bits:
            yield self._numbered[(bits & -bits).bit_length() - 1]
            bits &= bits - 1
