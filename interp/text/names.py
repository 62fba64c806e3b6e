"""Names for values and blocks in printed text. A name from the source is kept where it can be."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from interp.ir.core import Block, Op, Region, Value


class Names:
    """Keeps every name, and makes up for nameless values ones that the source does not have."""

    def __init__(self, source_text: str) -> None:
        self._source_text = source_text
        self._taken: set[str] | None = None
        self._count = 0
        self.given: dict[Value, str] = {}  # in place of the values' own names
        self._labels: dict[Block, str] = {}

    def value(self, value: Value) -> str:
        name = self.given.get(value) or value.name
        if name:
            return name
        siblings = value.op.results if value.op else ()
        self.rename([value] if not siblings or any(v.name for v in siblings) else siblings)
        return self.given[value]

    def rename(self, group: Sequence[Value]) -> None:
        """Give a new name to one value, or to results that share one."""
        stem = self._fresh()
        for index, value in enumerate(group):
            self.given[value] = stem if len(group) == 1 else f"{stem}#{index}"

    def share(self, first: Value, second: Value) -> None:
        """Give one name to two arguments of sibling regions, for a form that spells it once."""
        if self.value(first) != self.value(second):
            self.given[first] = self.given[second] = self._fresh()

    def _fresh(self) -> str:
        if self._taken is None:
            self._taken = set(re.findall(r"%v[0-9]+", self._source_text))
        while True:
            self._count += 1
            if (name := f"%v{self._count - 1}") not in self._taken:
                return name

    def results(self, op: Op) -> str:
        """What stands before the `=`: `%a, %b:2`."""
        if len(op.results) == 1:
            return self.value(op.results[0])
        groups = [(self.value(g[0]).partition("#")[0], len(g)) for g in self.groups(op)]
        return ", ".join([stem if size == 1 else f"{stem}:{size}" for stem, size in groups])

    def groups(self, op: Op) -> list[list[Value]]:
        """The op's results, gathered by the name that they share."""
        groups: dict[str, list[Value]] = {}
        for value in op.results:
            groups.setdefault(self.value(value).partition("#")[0], []).append(value)
        return list(groups.values())

    def label(self, block: Block) -> str:
        if not block.label and block not in self._labels:
            blocks = block.region.blocks
            taken = {other.label for other in blocks}
            free = (f"^bb{n}" for n in range(2 * len(blocks)) if f"^bb{n}" not in taken)
            self._labels |= {other: next(free) for other in blocks if not other.label}
        return block.label or self._labels[block]

    def resolve_clashes(self, region: Region, outer: Container[str] = ()) -> None:
        """Rename the values that would hide, or be hidden by, another of the same name.

        The generic form has no scopes in which an outer name may be used again.
        """
        self._resolve_clashes(region, outer, set())

    def _resolve_clashes(self, region: Region, outer: Container[str], visible: set[str]) -> None:
        own = []
        for block in region.blocks:
            groups: list[Sequence[Value]] = [[argument] for argument in block.arguments]
            for op in block:
                groups += [op.results] if len(op.results) == 1 else self.groups(op)
            for group in groups:
                stem = self.value(group[0]).partition("#")[0]
                if stem in visible or stem in outer:
                    self.rename(group)
                else:
                    visible.add(stem)
                    own.append(stem)
        for block in region.blocks:
            for op in block:
                for inner in op.regions:
                    self._resolve_clashes(inner, outer, visible)
        visible.difference_update(own)


class Scopes:
    """Which names, without their result numbers, the regions of a module define."""

    def __init__(self) -> None:
        self._own: dict[Region, set[str]] = {}
        self._nested: dict[Region, set[str]] = {}

    def own(self, region: Region) -> set[str]:
        """Those of the region's own blocks and ops."""
        if region not in self._own:
            values: list[Value] = [a for block in region.blocks for a in block.arguments]
            values += [value for block in region.blocks for op in block for value in op.results]
            self._own[region] = {value.name.partition("#")[0] for value in values}
        return self._own[region]

    def nested(self, region: Region) -> set[str]:
        """Those of the regions inside it, at any depth."""
        if region not in self._nested:
            holders = [op for block in region.blocks for op in block if op.regions]
            inner = [r for holder in holders for op in holder.walk() for r in op.regions]
            self._nested[region] = {name for one in inner for name in self.own(one)}
        return self._nested[region]

    def around(self, op: Op) -> Container[str]:
        """Those of the regions that hold an op."""
        sets = []
        block = op.block
        while block is not None:
            sets.append(self.own(block.region))
            block = block.region.op.block if block.region.op else None
        return _Union([names for names in sets if names])


class _Union:
    def __init__(self, sets: Sequence[set[str]]) -> None:
        self._sets = sets

    def __contains__(self, name: object) -> bool:
        return any(name in names for names in self._sets)
