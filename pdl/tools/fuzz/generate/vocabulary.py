"""What a rule set tells of the IR that it is meant for: its literals, and its ops' usual form.

An op without a table could have any form. Giving it one that the rules' author never had in mind,
such as two results for a negation, would bring up faults that cannot happen.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from interp.bytecode.program import TYPE, VALUE, Group
from interp.ir.attributes import Attribute
from interp.ir.types import Type
from pdl.tools.fuzz.generate.demands import OPERAND, RESULT, Demand, Hole, exact_count, least_count


class Vocabulary:
    def __init__(self, demands: Iterable[Demand]) -> None:
        self.counts: dict[tuple[str, str], list[int]] = defaultdict(list)  # by op name and side
        self.values: dict[tuple[str, str], list[Attribute]] = defaultdict(list)  # by name and key
        self.rooted_at: dict[str | None, list[Demand]] = defaultdict(list)
        self.building: dict[str, list[Demand]] = defaultdict(list)
        self.erased: set[str] = set()
        self._fed: set[str] = set()
        names: list[str] = []
        self.literals: list[Attribute | Type] = []
        for demand in demands:
            self.rooted_at[demand.ops[0].facts.get("name")].append(demand)
            self.literals += literals_of(demand)
            for op in demand.ops:
                if "name" in op.facts:
                    names.append(op.facts["name"])
                    self._add_matched(op)
            self._add_rewriter(demand)
        self.names = list(dict.fromkeys(names))
        self.literals = list(dict.fromkeys(self.literals))

    def may_lack_results(self, name: str) -> bool:
        """Whether all that the rules say of an op's results is that they erase it."""
        return name in self.erased - self._fed and not self.counts.get((name, RESULT))

    def _add_matched(self, op: Hole) -> None:
        name = op.facts["name"]
        for side in (OPERAND, RESULT):
            if (count := exact_count(op, side)) is not None:
                self.counts[name, side].append(count)
        if least_count(op, RESULT):
            self._fed.add(name)
        for key, hole in op.part("attribute").items():
            if "constant" in hole.facts:
                self.values[name, key].append(hole.facts["constant"])

    def _add_rewriter(self, demand: Demand) -> None:
        kinds = demand.rewriter.registers
        names = {at: hole.facts.get("name") for at, hole in enumerate(demand.passed)}
        sizes: dict[int, int] = {}  # of ranges, and of new ops' results, where they are known

        def size(registers: Iterable[int]) -> int | None:
            each = [1 if kinds[r] in (VALUE, TYPE) else sizes.get(r, -1) for r in registers]
            return None if -1 in each else sum(each)

        for opcode, args, results, data, _, _ in demand.rewriter.code:
            count = None
            if opcode == "create_operation":
                self.building[data.name].append(demand)
                types = args[data.operand_count + len(data.attribute_names) :]
                count = size(types) if types else None
            elif opcode == "create_range":
                count = size(args)
            elif opcode == "get_results" and data == Group(None):
                count = sizes.get(args[0])
            elif opcode == "erase" and (name := names.get(args[0])):
                self.erased.add(name)
            elif opcode == "replace" and (name := names.get(args[0])):
                self._fed.add(name)
                if (replacements := size(args[1:])) is not None:
                    self.counts[name, RESULT].append(replacements)
            if count is not None:
                sizes[results[0]] = count


def literals_of(demand: Demand) -> Iterator[Attribute | Type]:
    """Those of the match, and the types that the rewrite spells."""
    for hole in demand.holes:
        constant = hole.facts.get("constant", ())
        yield from constant if isinstance(constant, tuple) else (constant,)
    yield from (step.data for step in demand.rewriter.code if step.opcode == "create_type")
