"""The strongly connected components of a graph, by Tarjan's algorithm without recursion."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def strongly_connected(
    nodes: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]
) -> Iterator[list[_Node]]:
    """Each component, after all those that it leads to."""
    seen: set[_Node] = set()
    waiting: list[_Node] = []  # seen, and not yet in a component
    lowest: dict[_Node, int] = {}  # for each of those, the first place in `waiting` that it reaches
    path: list[tuple[_Node, int, Iterator[_Node]]] = []

    def enter(node: _Node) -> None:
        seen.add(node)
        lowest[node] = len(waiting)
        path.append((node, len(waiting), iter(successors(node))))
        waiting.append(node)

    for start in nodes:
        if start not in seen:
            enter(start)
        while path:
            node, place, following = path[-1]
            for other in following:
                if other not in seen:
                    enter(other)
                    break
                lowest[node] = min(lowest[node], lowest.get(other, place))
            else:
                path.pop()
                if lowest[node] < place:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
                    continue
                component = waiting[place:]
                del waiting[place:]
                for member in component:
                    del lowest[member]
                yield component
