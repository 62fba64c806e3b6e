"""The matcher tree: all rules merged, so that a shared question is asked once.

The tree acts as if the rules were tried one by one. Each rule is pushed through it with its
predicates in the one order, sharing nodes for as long as it asks what an earlier rule asked.

MLIR links the nodes that are tried in turn by failure edges. Here such a chain is one `Branch`,
indexed by predicate, so a rule costs only its own predicates. The end of the top branch is MLIR's
Exit node.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import Factory, define

from pdl.compiler.order import Ranked
from pdl.compiler.predicates import (
    Answer,
    Demand,
    Predicate,
    PredicateList,
)


@define(eq=False)
class Switch:
    """One question, and a branch for each answer. With one case it is MLIR's Bool node.

    `demand` and `asker` are the first demand that needed it, and the rule of that demand.
    """

    demand: Demand
    asker: PredicateList
    cases: dict[Answer, Branch] = Factory(dict)


@define(eq=False)
class Branch:
    """All that is tried once some answers have been given. A Success node is a rule's list."""

    successes: list[PredicateList] = Factory(list)
    switches: dict[Predicate, Switch] = Factory(dict)

    @property
    def nodes(self) -> list[PredicateList | Switch]:
        """In the order in which they are tried; as in MLIR, a later rule's success comes first."""
        return [*reversed(self.successes), *self.switches.values()]


def build_tree(lists: Iterable[PredicateList], ordered: Sequence[Ranked]) -> Branch:
    places = {ranked.predicate: place for place, ranked in enumerate(ordered)}
    top = Branch()
    for each in lists:
        if conflict(each) is None:
            # Of a rule's demands for one predicate, the first is kept.
            demands = {places[demand.predicate]: demand for demand in reversed(each.demands)}
            _push(top, each, [demands[place] for place in sorted(demands)])
    return top


def conflict(predicates: PredicateList) -> tuple[Demand, Demand] | None:
    """Two demands for different answers to one question: such a rule never matches."""
    seen: dict[Predicate, Demand] = {}
    for demand in predicates.demands:
        first = seen.setdefault(demand.predicate, demand)
        if first.answer != demand.answer:
            return first, demand
    return None


def _push(branch: Branch, asker: PredicateList, demands: list[Demand]) -> None:
    for demand in demands:
        switch = branch.switches.get(demand.predicate)
        if switch is None:
            switch = branch.switches[demand.predicate] = Switch(demand, asker)
        if demand.answer not in switch.cases:
            switch.cases[demand.answer] = Branch()
        branch = switch.cases[demand.answer]
    branch.successes.append(asker)
