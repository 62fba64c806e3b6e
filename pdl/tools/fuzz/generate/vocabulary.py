"""What a rule set tells of the IR that it is meant for: its literals, and its ops' usual form.

An op without a table could have any form. Giving it one that the rules' author never had in mind,
such as two results for a negation, would bring up faults that cannot happen.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import assert_never

from interp.bytecode.program import TYPE, VALUE, Group
from interp.ir.attributes import Attribute
from interp.ir.types import Type
from pdl.tools.cells import (
    RESULT,
    SIDES,
    Cell,
)
from pdl.tools.fuzz.generate.patterns import Pattern, least_count


class Vocabulary:
    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self.counts: dict[tuple[str, str], list[int]] = defaultdict(list)  # by op name and side
        self.values: dict[tuple[str, str], list[Attribute]] = defaultdict(list)  # by name and key
        self.rooted_at: dict[str | None, list[Pattern]] = defaultdict(list)
        self.building: dict[str, list[Pattern]] = defaultdict(list)
        self.erased: set[str] = set()
        self._with_results: set[str] = set()
        names: list[str] = []
        self.literals: list[Attribute | Type] = []
        for pattern in patterns:
            self.rooted_at[pattern.ops[0].name].append(pattern)
            self.literals += literals_of(pattern)
            for op in pattern.ops:
                if op.name is not None:
                    names.append(op.name)
                    self._add_matched(op, op.name)
            self._add_rewriter(pattern)
        self.names = list(dict.fromkeys(names))
        self.literals = list(dict.fromkeys(self.literals))

    def may_lack_results(self, name: str) -> bool:
        """Whether all that the rules say of an op's results is that they erase it."""
        return name in self.erased - self._with_results and not self.counts.get((name, RESULT))

    def _add_matched(self, op: Cell, name: str) -> None:
        for side in SIDES:
            if (count := op.count(side)) is not None:
                self.counts[name, side].append(count)
        if least_count(op, RESULT):
            self._with_results.add(name)
        for key, cell in op.attributes().items():
            if isinstance(cell.constant, Attribute):
                self.values[name, key].append(cell.constant)

    def _add_rewriter(self, pattern: Pattern) -> None:
        kinds = pattern.rewriter.registers
        names = {at: cell.name for at, cell in enumerate(pattern.passed)}
        sizes: dict[int, int] = {}  # of ranges, and of new ops' results, where they are known

        def size(registers: Iterable[int]) -> int | None:
            each = [1 if kinds[r] in (VALUE, TYPE) else sizes.get(r) for r in registers]
            return None if None in each else sum(filter(None, each))

        for instruction in pattern.rewriter.code:
            args = instruction.args
            count = None
            match instruction.opcode:
                case "create_operation":
                    build = instruction.as_build
                    self.building[build.name].append(pattern)
                    types = args[build.operand_count + len(build.attribute_names) :]
                    count = size(types) if types else None
                case "create_range":
                    count = size(args)
                case "get_results":
                    if instruction.as_group == Group(None):
                        count = sizes.get(args[0])
                case "erase":
                    if name := names.get(args[0]):
                        self.erased.add(name)
                case "replace":
                    if name := names.get(args[0]):
                        self._with_results.add(name)
                        if (replacements := size(args[1:])) is not None:
                            self.counts[name, RESULT].append(replacements)
                case (
                    "get_operand" | "get_operands" | "get_result" | "get_attribute" | "get_users"
                    | "get_attribute_type" | "get_value_type" | "get_defining_op" | "extract"
                    | "create_attribute" | "create_type" | "create_types" | "is_not_null"
                    | "are_equal" | "check_attribute" | "check_type" | "check_types"
                    | "check_operation_name" | "check_operand_count" | "check_result_count"
                    | "switch_attribute" | "switch_type" | "switch_types" | "switch_operation_name"
                    | "switch_operand_count" | "switch_result_count" | "apply_constraint"
                    | "apply_rewrite" | "foreach" | "continue" | "branch" | "finalize"
                    | "record_match" | "get_alternatives" | "get_chains" | "get_source"
                    | "check_choice" | "select" | "get_argument" | "get_yielded"
                ):  # fmt: skip
                    pass  # they say nothing of an op's form
                case _:
                    assert_never(instruction.opcode)
            if count is not None:
                sizes[instruction.results[0]] = count


def literals_of(pattern: Pattern) -> Iterator[Attribute | Type]:
    """Those of the match, and the types that the rewrite spells."""
    constants = [cell.constant for cell in pattern.cells]
    constants += [one.as_constant for one in pattern.rewriter.code if one.opcode == "create_type"]
    for constant in constants:
        if isinstance(constant, tuple):
            yield from constant
        elif constant is not None:
            yield constant
