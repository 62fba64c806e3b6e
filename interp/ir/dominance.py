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

    def forget_if_branches(self, erased: list[Op]) -> None:
        """For ops that another rewriter has erased."""
        if self._trees and any(op.successors for op in erased):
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
    """`spans` numbers the tree in preorder: a block dominates those whose number is in its span."""

    def __init__(self, entry: Block) -> None:
        search = _DepthFirst(entry)
        dominators = _immediate_dominators(search)
        blocks = search.postorder[::-1]  # so each comes after its dominator
        numbers = {block: index for index, block in enumerate(blocks)}
        parents = [numbers[dominators[block]] for block in blocks]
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


class _DepthFirst:
    """A search of the blocks that can be reached. Blocks are numbered in preorder."""

    def __init__(self, entry: Block) -> None:
        self.numbers = {entry: 0}
        self.parents = [0]
        self.postorder: list[Block] = []
        stack = [(entry, iter(successors(entry)))]
        while stack:
            block, targets = stack[-1]
            following = next((target for target in targets if target not in self.numbers), None)
            if following is None:
                self.postorder.append(block)
                stack.pop()
            else:
                self.numbers[following] = len(self.parents)
                self.parents.append(self.numbers[block])
                stack.append((following, iter(successors(following))))


def _immediate_dominators(search: _DepthFirst) -> dict[Block, Block]:
    """Lengauer and Tarjan's algorithm, with path compression. The entry gets itself."""
    blocks = [*search.numbers]
    predecessors: list[list[int]] = [[] for _ in blocks]
    for number, block in enumerate(blocks):
        for target in successors(block):
            predecessors[search.numbers[target]].append(number)
    semidominators = list(range(len(blocks)))
    forest = _Forest(semidominators)
    dominators = [0] * len(blocks)
    waiting: list[list[int]] = [[] for _ in blocks]  # by semidominator
    for number in range(len(blocks) - 1, 0, -1):
        semidominators[number] = min(
            [semidominators[forest.least(p)] for p in predecessors[number]]
        )
        waiting[semidominators[number]].append(number)
        parent = forest.ancestors[number] = search.parents[number]
        while waiting[parent]:
            one = waiting[parent].pop()
            least = forest.least(one)
            dominators[one] = least if semidominators[least] < semidominators[one] else parent
    for number in range(1, len(blocks)):
        if dominators[number] != semidominators[number]:
            dominators[number] = dominators[dominators[number]]
    return {block: blocks[dominator] for block, dominator in zip(blocks, dominators, strict=True)}


class _Forest:
    """The edges of the search that have been dealt with. A root is its own ancestor."""

    def __init__(self, semidominators: list[int]) -> None:
        self.ancestors = list(range(len(semidominators)))
        self._least = self.ancestors.copy()
        self._semidominators = semidominators

    def least(self, number: int) -> int:
        """The block with the least semidominator from this one up to, but not at, its root."""
        ancestors, least, semidominators = self.ancestors, self._least, self._semidominators
        path = []
        at = number
        while ancestors[ancestors[at]] != ancestors[at]:
            path.append(at)
            at = ancestors[at]
        for at in reversed(path):
            above = ancestors[at]
            if semidominators[least[above]] < semidominators[least[at]]:
                least[at] = least[above]
            ancestors[at] = ancestors[above]
        return least[number]
