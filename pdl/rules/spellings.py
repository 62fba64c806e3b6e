"""Some of the ways in which a rule with choices can match, each as a rule without them.

They are for tools that reason about plain rules. The rule matches wherever a spelling does, but
not only there: a spelling skips no ops, and there are at most `MOST_SPELLINGS`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import assert_never

from attrs import evolve

from pdl.rules.conditions import holds
from pdl.rules.copying import copy_rule
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    Node,
    OperationNode,
    OrElseNode,
    Rule,
    StructureNode,
    ThroughNode,
    YieldsNode,
)
from pdl.rules.structure import Structure, uses_structure

MOST_SPELLINGS = 16


def spellings(rule: Rule) -> list[Rule]:
    """None for a rule without choices."""
    structure = Structure(rule) if uses_structure(rule) else None
    if structure is None or not structure.numbers:
        return []
    numbers = [n for node, n in structure.numbers.items() if not isinstance(node, ThroughNode)]
    distinct: dict[object, Mapping[int, int]] = {}
    for options in islice(_combinations(len(numbers)), MOST_SPELLINGS):
        taken = dict(zip(numbers, options, strict=True))
        made = [n for node, n in structure.numbers.items() if holds(structure.met[node], taken)]
        distinct.setdefault(tuple([(number, taken.get(number)) for number in made]), taken)
    return [_spelling(rule, structure, taken) for taken in distinct.values()]


def _combinations(count: int) -> Iterator[tuple[int, ...]]:
    """All of them if they are few; or else the two extremes, then one change to the first."""
    if 2**count <= MOST_SPELLINGS:
        yield from product((0, 1), repeat=count)
        return
    yield (0,) * count
    yield (1,) * count
    for changed in range(count):
        yield tuple([int(number == changed) for number in range(count)])


def _spelling(rule: Rule, structure: Structure, taken: Mapping[int, int]) -> Rule:
    present = {node: None for node in rule.match if holds(structure.present[node], taken)}
    changes: dict[Node, dict[str, object]] = {}
    dropped: dict[Node, Node] = {}
    for node in present:
        if not isinstance(node, StructureNode | OperationNode):
            continue
        match node:
            case AnyOfNode():
                dropped[node] = node.inputs[taken[structure.numbers[node]]]
            case ThroughNode():
                dropped[node] = node.source
            case OrElseNode():
                dropped[node] = node.first if node.first in present else node.second
            case OperationNode():
                if node.any_order:
                    is_swapped = taken[structure.numbers[node]] == 1
                    operands = node.operands[::-1] if is_swapped else node.operands
                    changes[node] = {"operands": operands, "any_order": False}
            case ArgumentNode() | YieldsNode():
                pass  # looking into a region is no choice
            case _:
                assert_never(node)
    return copy_rule(evolve(rule, match=tuple(present)), changes, dropped)
