"""Rules with choices and regions: the order in which they are walked, and what is there when.

An `AnyOf`, a `Through` and an op with operands in any order are each a *choice*. A match makes its
choices one after another, each after those above it, and takes every combination that fits. The
order is part of a rule's meaning, as it decides which of several matches is the first.

    let scaled = op<mul>(x, c);      Choice 0 takes `scaled.0` or `x`.
    op<exp>(AnyOf(scaled.0, x));     `scaled` and `c` are present under option 0, and `x` always.

A constraint applies when all its arguments are present.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import assert_never

from interp.bytecode.program import Condition
from pdl.rules.conditions import ALWAYS, NEVER, both, either, picked
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    StructureNode,
    ThroughNode,
    TypeNode,
    TypesNode,
    YieldsNode,
)
from pdl.rules.roots import candidates


def is_choice(node: Node) -> bool:
    if isinstance(node, OperationNode):
        return node.any_order
    return isinstance(node, (AnyOfNode, ThroughNode))


def structure_nodes(rule: Rule) -> list[Node]:
    """The nodes that MLIR's `pdl` dialect has no op for."""
    return [node for node in rule.match if isinstance(node, StructureNode) or is_choice(node)]


def uses_structure(rule: Rule) -> bool:
    return bool(structure_nodes(rule))


def is_constant(node: Node) -> bool:
    return isinstance(node, (AttributeNode, TypeNode, TypesNode)) and node.constant is not None


def walk_order(rule: Rule) -> list[Node]:
    """The match with each node before those that it leads to, and else the latest first.

    Nodes are left out only if they are in or below a cycle, which `verify` refuses.
    """
    below = {node: list(_leads_to(node)) for node in rule.match}
    for node in rule.match:
        if isinstance(node, YieldsNode):
            below[node.op].append(node)
    waiting = Counter(inner for nodes in below.values() for inner in nodes)
    places = {node: place for place, node in enumerate(rule.match)}
    ready = sorted([-places[node] for node in rule.match if not waiting[node]])
    order = []
    while ready:
        order.append(rule.match[-heapq.heappop(ready)])
        for inner in below[order[-1]]:
            waiting[inner] -= 1
            if not waiting[inner]:
                heapq.heappush(ready, -places[inner])
    return order


def _leads_to(node: Node) -> tuple[Node, ...]:
    """The nodes whose place in the IR follows from this one's."""
    match node:
        case YieldsNode():
            return (node.value,)
        case OperationNode() | OperandNode() | AttributeNode() | AnyOfNode() | ThroughNode():
            return node.inputs
        case ResultNode() | ResultsNode():
            return node.inputs
        case TypeNode() | TypesNode() | CallNode() | CallResultNode():
            return ()
        case ArgumentNode() | OrElseNode() | RangeNode() | EraseNode() | ReplaceNode():
            return ()
        case _:
            assert_never(node)


class Structure:
    """`met` says when the walk meets each node in the IR, and `present` when the node has a value.

    The two differ for a node that can also be computed: a constant, or a result of an op or call.
    """

    def __init__(self, rule: Rule) -> None:
        self.order = walk_order(rule)
        choices = filter(is_choice, self.order)
        self.numbers = {node: number for number, node in enumerate(choices)}
        self.met: dict[Node, Condition] = dict.fromkeys(rule.match, NEVER)
        self.met.update(dict.fromkeys(candidates(rule), ALWAYS))
        for node in self.order:
            if isinstance(node, YieldsNode):
                self.met[node] = self.met[node.op]
            for inner, when in self._edges(node):
                self.met[inner] = either(self.met[inner], when)
        self.present: dict[Node, Condition] = {}
        for node in rule.match:
            self.present[node] = self._presence(node)

    def option(self, node: Node, option: int) -> Condition:
        """When the choice that a node makes takes this option."""
        return picked(self.met[node], self.numbers[node], option)

    def _edges(self, node: Node) -> Iterator[tuple[Node, Condition]]:
        for index, inner in enumerate(_leads_to(node)):
            yield inner, self.option(node, index) if isinstance(node, AnyOfNode) else self.met[node]

    def _presence(self, node: Node) -> Condition:
        given = [self.present[used] for used in node.inputs]
        if isinstance(node, OrElseNode):
            return either(*given)
        if isinstance(node, (CallNode, CallResultNode, ResultNode, ResultsNode, ArgumentNode)):
            return reduce(both, given)
        return ALWAYS if is_constant(node) else self.met[node]
