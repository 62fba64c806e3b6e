"""Dominance: whether a value may be used at a place."""

from __future__ import annotations

from interp.ir.core import Block, Op, Region, Value


def is_before(first: Op, second: Op) -> bool:
    """Whether `first` comes before `second` in the block that holds both."""
    return first.start < second.start or (first.start == second.start and first.rank < second.rank)


def is_graph(region: Region) -> bool:
    """Whether order means nothing in the region. As in MLIR, so it is in an unknown op's block."""
    owner = region.op
    if len(region.blocks) > 1:
        return False
    info = owner.signature.info if owner else None
    return info is None or info.name == "builtin.module" or "GraphRegions" in info.traits


def successors(block: Block) -> tuple[Block, ...]:
    return block.last.successors if block.last else ()


class Dominance:
    """Dominator trees, built for a region when first needed. `forget` one whose branches change."""

    def __init__(self) -> None:
        self._trees: dict[Region, _Tree] = {}

    def forget(self, region: Region) -> None:
        self._trees.pop(region, None)

    def clear(self) -> None:
        self._trees.clear()

    def reaches(self, value: Value, user: Op) -> bool:
        """Whether `user` may have `value` as an operand."""
        home = value.block
        if home is None:
            return False
        place: Op | None = user
        while place is not None and place.block is not None:
            block = place.block
            if block is home:
                source = value.op
                if source is None or is_before(source, place) or is_graph(home.region):
                    return True
                return not self.is_reachable(block)
            if block.region is home.region:
                return self.dominates(home, block)
            place = block.region.op
            if place is not None and place.has_trait("IsolatedFromAbove"):
                return False
        return False

    def is_reachable(self, block: Block) -> bool:
        return block is block.region.blocks[0] or block in self._tree(block.region).spans

    def dominates(self, first: Block, second: Block) -> bool:
        """For blocks of one region. Every block dominates one that cannot be reached."""
        spans = self._tree(first.region).spans
        if second not in spans or first not in spans:
            return second not in spans
        return spans[first][0] <= spans[second][0] < spans[first][1]

    def children(self, block: Block) -> list[Block]:
        """The blocks whose immediate dominator is this reachable block."""
        return self._tree(block.region).children[block]

    def _tree(self, region: Region) -> _Tree:
        if region not in self._trees:
            self._trees[region] = _Tree(region.blocks[0])
        return self._trees[region]


class _Tree:
    """The iterative algorithm of Cooper, Harvey and Kennedy, over blocks in reverse postorder.

    `spans` numbers the tree in preorder, so a block dominates those whose number is in its span.
    """

    def __init__(self, entry: Block) -> None:
        blocks = _reverse_postorder(entry)
        parents = _immediate_dominators(blocks)
        self.children: dict[Block, list[Block]] = {block: [] for block in blocks}
        sizes = [1] * len(blocks)
        for index in range(len(blocks) - 1, 0, -1):
            sizes[parents[index]] += sizes[index]
        self.spans = {entry: (0, len(blocks))}
        free = [1] * len(blocks)  # the next number within each block's span
        for index in range(1, len(blocks)):
            parent = parents[index]
            self.children[blocks[parent]].append(blocks[index])
            self.spans[blocks[index]] = free[parent], free[parent] + sizes[index]
            free[index] = free[parent] + 1
            free[parent] += sizes[index]


def _reverse_postorder(entry: Block) -> list[Block]:
    order, seen = [], {entry}
    stack = [(entry, iter(successors(entry)))]
    while stack:
        following = next((block for block in stack[-1][1] if block not in seen), None)
        if following is None:
            order.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(successors(following))))
    return order[::-1]


def _immediate_dominators(blocks: list[Block]) -> list[int]:
    numbers = {block: index for index, block in enumerate(blocks)}
    predecessors: list[list[int]] = [[] for _ in blocks]
    for index, block in enumerate(blocks):
        for target in successors(block):
            predecessors[numbers[target]].append(index)
    parents = [0] + [-1] * (len(blocks) - 1)
    changed = True
    while changed:
        changed = False
        for index in range(1, len(blocks)):
            common, *others = [p for p in reversed(predecessors[index]) if parents[p] >= 0]
            for other in others:
                while other != common:
                    if other > common:
                        other = parents[other]
                    else:
                        common = parents[common]
            changed |= parents[index] != common
            parents[index] = common
    return parents
