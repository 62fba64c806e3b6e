"""Partition refinement: which nodes of a graph cannot be told apart by following its edges."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def refine(classes: Iterable[Iterable[int]], edges: Sequence[Sequence[int]]) -> list[list[int]]:
    """Split classes until, within each, the n-th edges of all nodes lead into one class.

    This is Hopcroft's method. The largest part of a split class need not be used to split others,
    so an edge is looked at a logarithmic number of times. Classes and their members come sorted.
    """
    members = [set(nodes) for nodes in classes]
    home = {node: number for number, nodes in enumerate(members) for node in nodes}
    incoming: list[list[tuple[int, int]]] = [[] for _ in edges]
    for node, targets in enumerate(edges):
        for position, target in enumerate(targets):
            incoming[target].append((node, position))
    pending = list(range(len(members)))
    while pending:
        positions: dict[int, set[int]] = {}
        for target in members[pending.pop()]:
            for node, position in incoming[target]:
                positions.setdefault(node, set()).add(position)
        touched: dict[int, dict[frozenset[int], set[int]]] = {}
        for node, found in positions.items():
            touched.setdefault(home[node], {}).setdefault(frozenset(found), set()).add(node)
        for number, groups in touched.items():
            rest = members[number]
            for group in groups.values():
                rest -= group
            members[number], *smaller = sorted([rest, *groups.values()], key=len, reverse=True)
            for part in filter(None, smaller):
                home.update(dict.fromkeys(part, len(members)))
                pending.append(len(members))
                members.append(part)
    return sorted(map(sorted, members))
