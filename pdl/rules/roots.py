"""Choosing where a match starts, and how it reaches the ops that are not below that root.

An op whose results no other op of the rule uses is a *candidate root*. Going down from an op to
the op that defines an operand is cheap. Going up means a loop over a value's users, so with
several candidates the matcher takes the plan with the fewest loops: a minimum spanning
arborescence (Edmonds' optimal branching) of the graph in which an edge from one candidate to
another costs the ops to climb from a value that they share.

    a   b       From a, go down to x, then climb to b: cost 2.
    |   |       From b, go down to x, then climb to a: cost 1, so b is the root.
    |   m
     \\ /
      x
"""

from __future__ import annotations

from collections import deque
from itertools import permutations
from typing import NamedTuple

from pdl.rules.model import (
    AnyOfNode,
    Node,
    OperationNode,
    ResultNode,
    ResultsNode,
    Rule,
    ThroughNode,
    YieldsNode,
)


class Step(NamedTuple):
    """From `below` up to `above`: from an op to its result, or from a value to an op that has it
    as entry `operand` of its list."""

    below: Node
    above: OperationNode | ResultNode | ResultsNode
    operand: int = 0


class Traversal(NamedTuple):
    """Each climb starts at a node that the root or an earlier climb has reached."""

    root: OperationNode
    climbs: tuple[tuple[Step, ...], ...]


class _Edge(NamedTuple):
    """Edges compare by cost, then by `number`, which counts them in order of creation."""

    cost: int
    number: int
    source: Node
    target: Node
    connector: Node


def candidates(rule: Rule) -> list[OperationNode]:
    ops = [node for node in rule.match if isinstance(node, OperationNode)]
    used = {
        operand.parent
        for node in rule.match
        if isinstance(node, (OperationNode, AnyOfNode, ThroughNode, YieldsNode))
        for operand in node.inputs
        if isinstance(operand, (ResultNode, ResultsNode))
    }
    return [op for op in ops if op not in used or op is rule.root]


def reached_by_operands(roots: list[OperationNode]) -> set[Node]:
    """The ops and values that lie under these roots, and not beyond a choice or in a region."""
    return {node for root in roots for node in _descend(root)}


def traversal(rule: Rule) -> Traversal:
    """The cheapest way through a verified rule; of equal roots, the first."""
    roots = candidates(rule)
    if len(roots) == 1:
        return Traversal(roots[0], ())
    below = {root: _descend(root) for root in roots}
    edges = _connect(below)
    plans = {root: _branching(edges, root) for root in roots if rule.root in (None, root)}
    best = min(plans, key=lambda root: sum(edge.cost for edge in plans[root].values()))

    reached = [best]
    climbs = []
    for source in reached:
        for target in roots:
            if target is not best and plans[best][target].source is source:
                reached.append(target)
                climbs.append(_climb(plans[best][target].connector, below[target]))
    return Traversal(best, tuple(climbs))


class _Reached(NamedTuple):
    """How far below a root a node is, and the first step back up."""

    depth: int
    step: Step | None


_Below = dict[Node, _Reached]
"""The ops and values under one root."""


def _descend(root: Node) -> _Below:
    found: _Below = {}
    queue: deque[tuple[Node, int, Step | None]] = deque([(root, 0, None)])
    while queue:
        node, depth, step = queue.popleft()
        if node in found:
            continue
        found[node] = _Reached(depth, step)
        if isinstance(node, OperationNode):
            for index, operand in enumerate(node.operands):
                queue.append((operand, depth + 1, Step(operand, node, index)))
        elif isinstance(node, (ResultNode, ResultsNode)):
            queue.append((node.parent, depth, Step(node.parent, node)))
    return found


def _climb(node: Node, below: _Below) -> tuple[Step, ...]:
    steps = []
    while (step := below[node].step) is not None:
        steps.append(step)
        node = step.above
    return tuple(steps)


def _connect(below: dict[OperationNode, _Below]) -> list[_Edge]:
    """The cheapest edge for each ordered pair of roots that share something."""
    sharers: dict[Node, list[OperationNode]] = {}
    for root, nodes in below.items():
        for node in nodes:
            sharers.setdefault(node, []).append(root)
    edges: dict[tuple[Node, Node], _Edge] = {}
    for connector, roots in sharers.items():
        for source, target in permutations(roots, 2):
            cost = below[target][connector].depth
            known = edges.get((source, target))
            if known is None or cost < known.cost:
                number = known.number if known else len(edges)
                edges[source, target] = _Edge(cost, number, source, target, connector)
    return list(edges.values())


def _branching(edges: list[_Edge], root: Node) -> dict[Node, _Edge]:
    """The edge into each node but `root` in the cheapest tree that spans them all."""
    cheapest: dict[Node, _Edge] = {}
    for edge in sorted(edges):
        if edge.target is not root:
            cheapest.setdefault(edge.target, edge)
    cycle = _find_cycle(cheapest)
    if not cycle:
        return cheapest

    # Merge the cycle into one node. An edge into it replaces an edge of the cycle, so it costs
    # only the difference.
    merged = next(iter(cycle))
    smaller = []
    for edge in edges:
        if edge.target not in cycle:
            smaller.append(edge._replace(source=merged) if edge.source in cycle else edge)
        elif edge.source not in cycle:
            smaller.append(edge._replace(target=merged, cost=edge.cost - cycle[edge.target].cost))
    by_number = {edge.number: edge for edge in edges}
    chosen = [by_number[edge.number] for edge in _branching(smaller, root).values()]
    return cycle | {edge.target: edge for edge in chosen}


def _find_cycle(incoming: dict[Node, _Edge]) -> dict[Node, _Edge]:
    visited_from: dict[Node, Node] = {}
    for start in incoming:
        if start in visited_from:
            continue
        node = start
        while node in incoming and node not in visited_from:
            visited_from[node] = start
            node = incoming[node].source
        if visited_from.get(node) is start:
            cycle: dict[Node, _Edge] = {}
            while node not in cycle:
                cycle[node] = incoming[node]
                node = incoming[node].source
            return cycle
    return {}
