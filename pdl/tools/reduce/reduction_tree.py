"""The reduction tree of `mlir-reduce`, over any list of things that can be dropped.

A node keeps some ranges of the list. Its variants first drop one range each; after that, each time
it is asked for more, it splits its largest range and offers to drop either half. The search follows
the smallest interesting variant, and if there is none asks the node for more.

                        [0:8]
                 [0:4]         [4:8]             neither is interesting, so split again:
            [0:2][4:8]         [2:4][4:8]        follow the second
                          [2:4]   [4:8]  ...

Variants are tested from the smallest up, so the first interesting one is the one to follow.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pdl.tools.reduce.search import Candidate, Search

Node = tuple[range, ...]
Build = Callable[[list[int]], Candidate | None]
"""From the positions of the things to drop to what is left; None if that would not be valid."""


class _Variant(NamedTuple):
    node: Node
    dropped: range


def reduce_list(search: Search, count: int, build: Build) -> None:
    """Drop all that can go of `count` things in the best case."""
    node: Node = (range(count),) if count else ()
    # The ranges that could not be dropped, with how much was kept then. Asking again at every
    # node would take quadratically many runs, so that waits until half of it has gone.
    needed: dict[range, int] = {}
    while node:
        kept = _length(node)
        untried = [part for part in node if needed.get(part, 2 * kept) >= 2 * kept]
        improved, tried = search.improve(_proposals(node, untried, count, build))
        if not improved:
            return
        *failed, followed = tried
        needed |= {variant.dropped: kept for variant in failed}
        for part in followed.node:
            if part not in node:  # the rest of a range that was needed as a whole
                needed.setdefault(part, kept)
        node = followed.node


def _proposals(
    node: Node, untried: list[range], count: int, build: Build
) -> Iterator[tuple[Candidate | None, _Variant]]:
    """What to test, in order, for as long as nothing is interesting."""
    for variants in _variants(node, untried):
        built = [(build(_missing(variant.node, count)), variant) for variant in variants]
        built.sort(key=lambda pair: pair[0].size if pair[0] else (), reverse=True)
        while built:
            yield built.pop()


def _variants(node: Node, untried: list[range]) -> Iterator[list[_Variant]]:
    yield [_without(node, part) for part in untried]
    while len(largest := max(node, key=len)) > 1:
        at, middle = node.index(largest), len(largest) // 2
        halves = largest[:middle], largest[middle:]
        node = (*node[:at], *halves, *node[at + 1 :])
        yield [_without(node, half) for half in halves]


def _without(node: Node, dropped: range) -> _Variant:
    return _Variant(tuple([part for part in node if part != dropped]), dropped)


def _length(node: Node) -> int:
    return sum(map(len, node))


def _missing(node: Node, count: int) -> list[int]:
    kept = {position for part in node for position in part}
    return [position for position in range(count) if position not in kept]
