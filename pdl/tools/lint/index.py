"""Finding the few rules that are worth comparing with one, so that lint need not try every pair.

A rule's *features* are the facts near its root, each under the path that leads to it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from attrs import frozen

from interp.bytecode.precedence import precedence
from pdl.rules.model import Rule
from pdl.rules.spellings import spellings
from pdl.tools.cells import (
    PRODUCER_EDGE,
    RESULT,
    RESULT_NUMBER,
    Cell,
    Conflict,
    Edge,
    FactValue,
)
from pdl.tools.lint.graph import RuleGraph
from pdl.tools.written import Written

Features = dict[Hashable, FactValue]

_MOST_CELLS = 200
_DEPTH = 10


@frozen(eq=False)
class Variant:
    """One variant of a rule. Of several matches, that with the lowest `rank` wins.

    A rule with choices also has some of its spellings here, as the rule's own graph is partial.
    """

    written: Written
    rule: Rule
    rank: int
    exact: RuleGraph
    typical: RuleGraph
    features: Features
    is_spelling: bool


def ranked_variants(rules: Iterable[Written]) -> list[Variant]:
    """The variants that can match, by rank."""
    ranked: list[Variant] = []
    for written in sorted(rules, key=precedence):
        spelled = spellings(written.variants[0])
        for rule in (*written.variants, *spelled):
            if exact := _graph_if_possible(rule, is_typical=False):
                typical = _graph_if_possible(rule, is_typical=True) or exact
                graphs = exact, typical, features(typical.root)
                ranked.append(Variant(written, rule, len(ranked), *graphs, rule in spelled))
    return ranked


def _graph_if_possible(rule: Rule, is_typical: bool) -> RuleGraph | None:
    try:
        return RuleGraph(rule, is_typical)
    except Conflict:
        return None


def features(root: Cell) -> Features:
    found: Features = {}
    queue: list[tuple[tuple[Edge, ...], Cell]] = [((), root.final)]
    for path, cell in queue:
        for fact, value in cell.facts.items():
            if fact != RESULT_NUMBER:
                found[path, fact] = value
        if len(path) >= _DEPTH or len(queue) >= _MOST_CELLS:
            continue
        is_result = bool(path) and path[-1].role == RESULT
        for edge, part in cell.parts.items():
            if is_result and edge == PRODUCER_EDGE:
                continue  # it leads back to the op that the path came from
            queue.append(((*path, edge), part.final))
            if edge.role == "attribute":
                found[path, edge] = True
    return found


def call_features(graph: RuleGraph) -> Features:
    """Which constraints it calls, and with which literals."""
    return {
        (node.name, node.negated, *[cell.constant for cell in args]): True
        for node, args, _ in graph.calls
    }


class FeatureIndex:
    """Finds rules by their features. A set of rules is an integer with a bit for each."""

    def __init__(self, rules: Mapping[Variant, Features]) -> None:
        self._rules = rules
        self._within: dict[object, list[Variant]] = {}
        self._numbered: Sequence[Variant] = list(rules)
        counts = Counter(feature for held in rules.values() for feature in held.items())
        self._by_rarest: defaultdict[object, list[Variant]] = defaultdict(list)
        self._having: defaultdict[object, int] = defaultdict(int)  # by the feature's key
        self._agreeing: defaultdict[object, int] = defaultdict(int)  # by its key and value
        for number, (rule, held) in enumerate(rules.items()):
            rarest = min(held.items(), key=counts.__getitem__, default=None)
            self._by_rarest[rarest].append(rule)
            for feature in held.items():
                self._having[feature[0]] |= 1 << number
                self._agreeing[feature] |= 1 << number

    def within(self, given: Features) -> list[Variant]:
        """The rules that have no features but these, by rank."""
        key = frozenset(given.items())
        if key not in self._within:
            self._within[key] = self._find_within(given)
        return self._within[key]

    def _find_within(self, given: Features) -> list[Variant]:
        rules = [
            rule for feature in (None, *given.items()) for rule in self._by_rarest.get(feature, ())
        ]
        fitting = [rule for rule in rules if self._rules[rule].items() <= given.items()]
        return sorted(fitting, key=lambda rule: rule.rank)

    def agreeing(self, rule: Variant) -> Iterator[Variant]:
        """The rules none of whose features contradicts those of this one, in the order given."""
        bits = (1 << len(self._numbered)) - 1
        for feature in self._rules[rule].items():
            bits &= ~self._having.get(feature[0], 0) | self._agreeing.get(feature, 0)
        while bits:
            lowest_bit = bits & -bits
            yield self._numbered[lowest_bit.bit_length() - 1]
            bits ^= lowest_bit
