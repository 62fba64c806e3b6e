"""Code as blocks: the form between the matcher tree and bytecode, and that of `pdl_interp`.

The instructions are those of bytecode, but their targets number blocks, which come in any order.
The target of a `continue` is the block that its `foreach` ends.
"""

from __future__ import annotations

from collections.abc import Mapping

from attrs import Factory, define, frozen

from interp.bytecode.program import Instruction, Origin, RuleInfo
from interp.support.diagnostics import Span
from interp.tables.table import Table


@define(eq=False)
class Graph:
    """One function. Block 0 is the entry. `loops` gives, for each block, the block whose `foreach`
    it is directly inside, if any."""

    name: str
    parameters: int = 0
    registers: list[str] = Factory(list)
    blocks: list[list[Instruction]] = Factory(list)
    loops: list[int | None] = Factory(list)

    def add_register(self, kind: str) -> int:
        self.registers.append(kind)
        return len(self.registers) - 1

    def add_block(self, loop: int | None = None) -> int:
        self.blocks.append([])
        self.loops.append(loop)
        return len(self.blocks) - 1


@frozen(eq=False)
class Lowered:
    """A `Program` before assembly. `root_names` has the name of a rule's root op, if known."""

    matcher: Graph
    rewriters: tuple[Graph, ...]
    rules: tuple[RuleInfo, ...]
    origins: tuple[Origin, ...]
    files: tuple[str, ...]
    tables: tuple[Table, ...] = ()
    first_recorded: bool = False
    root_names: Mapping[int, str | None] = Factory(dict)


class Origins:
    """Numbers the places that instructions come from, and their files."""

    def __init__(self) -> None:
        self.origins: list[Origin] = []
        self.files: dict[str, int] = {}
        self._known: dict[tuple[int, Span], int] = {}

    def number(self, rule: int, span: Span) -> int:
        number = self._known.get((rule, span))
        if number is None:
            number = self._known[rule, span] = len(self.origins)
            file = self.files.setdefault(span.source.name, len(self.files))
            self.origins.append(Origin(rule, file, *span.source.line_and_column(span.start)))
        return number


class Names:
    """Hands out distinct symbol names: the one asked for, or else that with a number."""

    def __init__(self) -> None:
        self._next: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._next:
            name = f"{wanted}_{self._next[wanted]}"
            self._next[wanted] += 1
        self._next[name] = 0
        return name
