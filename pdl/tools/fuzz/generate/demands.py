"""What each rule asks of the IR, read back from its bytecode.

Working from bytecode serves PDLL, the dialects and `.pdlc` files alike. Of the paths through the
matcher to a rule's `record_match`, the one with the fewest passed tests holds just its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from interp.bytecode.program import (
    OP,
    TYPE,
    TYPES,
    VALUE,
    VALUES,
    Call,
    Count,
    Function,
    Group,
    Program,
)
from interp.bytecode.program import Instruction as Step

OPERAND, RESULT = "operand", "result"

_Edge = tuple[Step, int]  # an instruction, and which of its targets is taken


class Hole:
    """One thing in a match: an op, a value, an attribute, a type, or a range.

    `links` lead to other holes, by the keys "type", "producer", ("attribute", name), and (OPERAND
    or RESULT, a number or a `Group`). `facts` has the keys "name", "constant", "used" for an
    op that feeds another, and OPERAND and RESULT for a `Count`. Equal holes are merged into one.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.links: dict[Any, Hole] = {}
        self.facts: dict[str, Any] = {}
        self._merged: Hole | None = None

    def resolved(self) -> Hole:
        hole = self
        while hole._merged is not None:
            hole = hole._merged
        return hole

    def link(self, key: object, kind: str) -> Hole:
        return self.resolved().links.setdefault(key, Hole(kind)).resolved()

    def merge(self, other: Hole) -> None:
        kept, gone = self.resolved(), other.resolved()
        if kept is not gone:
            gone._merged = kept
            kept.facts = gone.facts | kept.facts
            for key, hole in gone.links.items():
                kept.resolved().links.setdefault(key, hole).merge(hole)

    def part(self, side: str) -> dict[Any, Hole]:
        """An op's operands, results or attributes."""
        return {key[1]: hole for key, hole in self.links.items() if key[0] == side}


class Constraint(NamedTuple):
    call: Call
    args: list[Hole]
    results: list[Hole]


class Demand(NamedTuple):
    """The match of one rule of a program. `ops` starts with the root."""

    program: Program
    rule: int
    ops: list[Hole]
    holes: list[Hole]
    constraints: list[Constraint]
    passed: list[Hole]  # to the rewriter

    @property
    def name(self) -> str:
        return self.program.rules[self.rule].name

    @property
    def rewriter(self) -> Function:
        return self.program.rewriters[self.program.rules[self.rule].rewriter]


def demands_of(program: Program) -> Iterator[Demand]:
    """One for each `record_match` that can be reached, in the order of the rules."""
    code = program.matcher.code
    best: dict[int, tuple[int, int, int]] = {0: (0, -1, 0)}  # tests passed, previous, its target
    for at, step in enumerate(code):
        if at not in best or step.opcode in ("continue", "finalize"):
            continue
        for choice, target in enumerate(step.targets or (at + 1,)):
            cost = best[at][0] + _is_passed(step, choice)
            if target not in best or cost < best[target][0]:
                best[target] = cost, at, choice
    ends = [at for at in best if code[at].opcode == "record_match"]
    for end in sorted(ends, key=lambda at: (code[at].data.rule, at)):
        path, at = [], end
        while at:
            _, at, choice = best[at]
            if not code[at].targets or _is_passed(code[at], choice):
                path.append((code[at], choice))
        yield _Reader(program).demand(path[::-1], code[end])


def _is_passed(step: Step, choice: int) -> bool:
    if step.opcode.startswith("switch_"):
        return choice > 0
    return len(step.targets) == 2 and choice == 0


class _Reader:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._holes = {0: Hole(OP)}
        self._loads: dict[int, Step] = {}
        self._constraints: list[Constraint] = []

    def demand(self, path: list[_Edge], end: Step) -> Demand:
        for step, choice in path:
            if step.targets and step.opcode != "foreach":
                self._test(step, choice)
            else:
                self._loads |= dict.fromkeys(step.results, step)
        passed = [self._hole(register) for register in end.args]
        holes = list(dict.fromkeys(hole.resolved() for hole in self._holes.values()))
        seen = set(holes)
        for hole in holes:
            hole.links = {key: linked.resolved() for key, linked in hole.links.items()}
            holes += [new for new in dict.fromkeys(hole.links.values()) if new not in seen]
            seen.update(hole.links.values())
        constraints = [
            Constraint(call, _resolved(args), _resolved(results))
            for call, args, results in self._constraints
        ]
        ops = [hole for hole in holes if hole.kind == OP]
        return Demand(self._program, end.data.rule, ops, holes, constraints, _resolved(passed))

    def _hole(self, register: int) -> Hole:
        """Loads are followed only when something needs them, as the path has other rules' too."""
        if register not in self._holes:
            self._holes[register] = self._load(register)
        return self._holes[register].resolved()

    def _load(self, register: int) -> Hole:
        kind, step = self._program.matcher.registers[register], self._loads.get(register)
        hole = Hole(kind)
        if step is None:
            return hole
        if step.opcode in ("create_attribute", "create_type", "create_types"):
            hole.facts["constant"] = step.data
        elif step.opcode in ("get_operand", "get_operands"):
            hole = self._hole(step.args[0]).link((OPERAND, step.data), kind)
        elif step.opcode in ("get_result", "get_results"):
            op = self._hole(step.args[0])
            hole = op.link((RESULT, step.data), kind)
            op.merge(hole.link("producer", OP))
        elif step.opcode == "get_attribute":
            hole = self._hole(step.args[0]).link(("attribute", step.data), kind)
        elif step.opcode in ("get_attribute_type", "get_value_type"):
            hole = self._hole(step.args[0]).link("type", kind)
        elif step.opcode == "get_defining_op":
            hole = self._hole(step.args[0]).link("producer", kind)
            hole.facts["used"] = True
        return hole

    def _test(self, step: Step, choice: int) -> None:
        args = [self._hole(register) for register in step.args]
        verb, _, subject = step.opcode.partition("_")
        data = step.data[choice - 1] if verb == "switch" else step.data
        if step.opcode == "are_equal":
            args[0].merge(args[1])
        elif step.opcode == "apply_constraint":
            results = [self._hole(register) for register in step.results]
            self._constraints.append(Constraint(data, args, results))
            if data == Call("TypeOf") and [hole.kind for hole in args + results] == [VALUE, TYPE]:
                args[0].link("type", TYPE).merge(results[0])
        elif subject == "operation_name":
            args[0].resolved().facts["name"] = data
        elif subject in ("operand_count", "result_count"):
            count = Count(data) if verb == "switch" else data
            args[0].resolved().facts[subject.removesuffix("_count")] = count
        elif subject in ("attribute", "type", "types"):
            args[0].resolved().facts["constant"] = data


def _resolved(holes: list[Hole]) -> list[Hole]:
    return [hole.resolved() for hole in holes]


def exact_count(op: Hole, side: str) -> int | None:
    count = op.facts.get(side)
    return None if count is None or count.at_least else int(count.number)


def least_count(op: Hole, side: str) -> int:
    """How many operands or results the match needs, supposing that no range is empty."""
    indices = [key.index if isinstance(key, Group) else key for key in op.part(side)]
    is_used = side == RESULT and "used" in op.facts
    counted = max(op.facts[side].number if side in op.facts else 0, is_used)
    return max([counted, *[index + 1 for index in indices if index is not None]])


def is_range(hole: Hole) -> bool:
    return hole.kind in (VALUES, TYPES)
