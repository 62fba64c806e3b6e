"""The pattern of each rule: its match as a graph of cells, read back from its bytecode.

Working from bytecode serves PDLL, the dialects and `.pdlc` files alike. Of the paths through the
matcher to a rule's `record_match`, the one with the fewest passed tests holds just its own. A rule
with choices has several patterns, each for one combination of options.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, assert_never

from interp.bytecode.program import (
    CHOICE,
    OP,
    SWITCHES,
    TYPE,
    TYPES,
    VALUE,
    VALUES,
    Call,
    Condition,
    Count,
    Function,
    Instruction,
    Program,
)
from pdl.rules.conditions import ALWAYS, holds
from pdl.tools.cells import (
    CONSTANT,
    NAME,
    OPERAND,
    PRODUCER_EDGE,
    RESULT,
    TYPE_EDGE,
    AtLeast,
    Cell,
    Edge,
    Role,
    Side,
    TolerantCell,
    attribute_edge,
)
from pdl.tools.fuzz.generate.dice import Dice

_MOST_COMBINATIONS = 8


class _Step(NamedTuple):
    """An instruction on a path through the matcher, and which of its targets the path takes."""

    instruction: Instruction
    choice: int
    guard: Condition = ALWAYS

    @property
    def is_passed_test(self) -> bool:
        if self.instruction.opcode == "check_choice":
            return False
        if self.instruction.opcode in SWITCHES:
            return self.choice > 0
        return len(self.instruction.targets) == 2 and self.choice == 0


class _Arrival(NamedTuple):
    """The best way to an instruction: from the one at `previous`, by its target `choice`."""

    tests_passed: int
    previous: int
    choice: int


class Constraint(NamedTuple):
    call: Call
    args: list[Cell]
    results: list[Cell]


class Pattern(NamedTuple):
    """The match of one rule of a program. `ops` starts with the root."""

    program: Program
    rule: int
    ops: list[Cell]
    cells: list[Cell]
    constraints: list[Constraint]
    passed: list[Cell]  # to the rewriter

    @property
    def name(self) -> str:
        return self.program.rules[self.rule].name

    @property
    def rewriter(self) -> Function:
        return self.program.rewriters[self.program.rules[self.rule].rewriter]


def patterns_of(program: Program) -> Iterator[Pattern]:
    """Those of each `record_match` that can be reached, in the order of the rules."""
    code = program.matcher.code
    guards = {one.targets[0]: one.as_condition for one in code if one.opcode == "check_choice"}
    best = {0: _Arrival(0, -1, 0)}
    for at, instruction in enumerate(code):
        if at not in best or instruction.opcode in ("continue", "finalize"):
            continue
        is_guard = instruction.opcode == "check_choice"  # a path takes in the test that it guards
        targets = instruction.targets[:1] if is_guard else instruction.targets
        for choice, target in enumerate(targets or (at + 1,)):
            passed = best[at].tests_passed + _Step(instruction, choice).is_passed_test
            if target not in best or passed < best[target].tests_passed:
                best[target] = _Arrival(passed, at, choice)
    ends = [at for at in best if code[at].opcode == "record_match"]
    for end in sorted(ends, key=lambda at: (code[at].as_match.rule, at)):
        path = []
        at = end
        while at:
            _, at, choice = best[at]
            step = _Step(code[at], choice, guards.get(at, ALWAYS))
            if step.is_passed_test or not step.instruction.targets:
                path.append(step)
        loops = [step.instruction for step in path if step.instruction.opcode == "foreach"]
        choices = sum(program.matcher.registers[loop.results[0]] == CHOICE for loop in loops)
        for number in range(min(2**choices, _MOST_COMBINATIONS)):
            yield _PathReader(program, _dice_for(number)).read(path[::-1], code[end])


def _dice_for(combination: int) -> Dice:
    """The first combination takes every first option, and the second every second one."""
    if combination < 2:
        return Dice(lambda limit: min(combination, limit - 1))
    return Dice.seeded(combination)


class _PathReader:
    """Builds the graph of one path through the matcher."""

    def __init__(self, program: Program, dice: Dice) -> None:
        self._program = program
        self._dice = dice
        self._taken: dict[int, int] = defaultdict(lambda: dice.below(2))  # by each choice
        self._cells: dict[int, Cell] = {0: TolerantCell(OP)}  # by register
        self._loads: dict[int, Instruction] = {}  # by the register that each fills
        self._constraints: list[Constraint] = []

    def read(self, path: list[_Step], end: Instruction) -> Pattern:
        for instruction, choice, guard in path:
            if not holds(guard, self._taken):
                continue
            if instruction.targets and instruction.opcode != "foreach":
                self._follow(instruction, choice)
            else:
                # The path has other rules' loads too, so a load waits until it is needed.
                self._loads |= dict.fromkeys(instruction.results, instruction)
        passed = [self._cell(register) for register in end.args if not self._is_absent(register)]
        cells = _reachable(list(self._cells.values()))
        constraints = [
            Constraint(call, _final(args), _final(results))
            for call, args, results in self._constraints
        ]
        ops = [cell for cell in cells if cell.kind == OP]
        return Pattern(self._program, end.as_match.rule, ops, cells, constraints, _final(passed))

    def _cell(self, register: int) -> Cell:
        if register not in self._cells:
            load = self._loads.get(register)
            loaded = self._follow(load, 0) if load else None
            self._cells[register] = loaded or TolerantCell(self._kind(register))
        return self._cells[register].final

    def _is_absent(self, register: int) -> bool:
        """Whether it is for an op that these options leave out."""
        load = self._loads.get(register)
        if load is None or load.opcode != "select" or load.args[2:]:
            return False
        return not holds(load.as_condition, self._taken)

    def _kind(self, register: int) -> str:
        return self._program.matcher.registers[register]

    def _follow(self, instruction: Instruction, choice: int) -> Cell | None:
        """Add what a load or a passed test demands. Gives the cell that is loaded, if known."""
        kind = self._kind(instruction.results[0]) if instruction.results else ""

        def subject() -> Cell:
            return self._cell(instruction.args[0])

        match instruction.opcode:
            case "get_operand":
                return subject().part(Edge(OPERAND, instruction.as_index), kind)
            case "get_operands":
                return subject().part(Edge(OPERAND, group=instruction.as_group), kind)
            case "get_result":
                return subject().result(instruction.as_index, kind)
            case "get_results":
                results = subject().part(Edge(RESULT, group=instruction.as_group), kind)
                subject().produces(results)
                return results
            case "get_attribute":
                return subject().part(attribute_edge(instruction.as_name), kind)
            case "get_attribute_type" | "get_value_type":
                return subject().part(TYPE_EDGE, kind)
            case "get_defining_op":
                producer = subject().part(PRODUCER_EDGE, kind)
                producer.demand(AtLeast(RESULT, 1))
                return producer
            case "create_attribute" | "create_type" | "create_types":
                constant = TolerantCell(kind)
                constant.demand(CONSTANT, instruction.as_constant)
                return constant
            case "get_users" | "extract" | "create_range" | "foreach":
                pass  # the tests that follow tie these to the rest of the graph
            case "get_argument" | "get_yielded":
                role: Role = "argument" if instruction.opcode == "get_argument" else "yielded"
                region, number = instruction.as_slot
                return subject().part(Edge(role, number, region=region), kind)
            case "get_source":
                return self._skip(subject(), instruction.args[1])
            case "select":
                first = 1 if holds(instruction.as_condition, self._taken) else 2
                return next(map(self._cell, instruction.args[first:]), None)
            case "get_alternatives" | "get_chains" | "check_choice":
                pass  # the dice make the choices
            case "is_not_null":
                subject()
            case "are_equal":
                subject().merge(self._cell(instruction.args[1]))
            case "check_attribute" | "check_type" | "check_types":
                subject().demand(CONSTANT, instruction.as_constant)
            case "check_operation_name":
                subject().demand(NAME, instruction.as_name)
            case "check_operand_count":
                _demand_count(subject(), OPERAND, instruction.as_count)
            case "check_result_count":
                _demand_count(subject(), RESULT, instruction.as_count)
            case "switch_attribute" | "switch_type" | "switch_types":
                subject().demand(CONSTANT, instruction.as_cases[choice - 1])
            case "switch_operation_name":
                subject().demand(NAME, instruction.as_cases[choice - 1])
            case "switch_operand_count":
                subject().demand(OPERAND, instruction.as_cases[choice - 1])
            case "switch_result_count":
                subject().demand(RESULT, instruction.as_cases[choice - 1])
            case "apply_constraint":
                self._add_constraint(instruction)
            case "continue" | "branch" | "finalize" | "record_match":
                pass  # they demand nothing
            case "create_operation" | "apply_rewrite" | "replace" | "erase":
                raise AssertionError(f"{instruction.opcode} is not for a matcher")
            case _:
                assert_never(instruction.opcode)
        return None

    def _skip(self, value: Cell, choice: int) -> Cell:
        """Put a few ops above a value, of those that a choice may skip, and give their source."""
        loop = self._loads.get(choice)
        chains = self._loads.get(loop.args[0]) if loop and loop.args else None
        names = chains.as_chain.names if chains and chains.opcode == "get_chains" else ()
        for _ in range(self._dice.pick([1, 0, 0, 2]) if names else 0):
            op = value.part(PRODUCER_EDGE, OP)
            op.demand(NAME, self._dice.pick(names))
            op.demand(OPERAND, 1)
            op.demand(RESULT, 1)
            op.result(0, VALUE).merge(value)
            value = op.part(Edge(OPERAND, 0), VALUE)
        return value

    def _add_constraint(self, instruction: Instruction) -> None:
        args = [self._cell(register) for register in instruction.args]
        results = [self._cell(register) for register in instruction.results]
        self._constraints.append(Constraint(instruction.as_call, args, results))
        kinds = [cell.kind for cell in args + results]
        if instruction.as_call == Call("TypeOf") and kinds == [VALUE, TYPE]:
            args[0].part(TYPE_EDGE, TYPE).merge(results[0])


def _demand_count(op: Cell, side: Side, count: Count) -> None:
    if count.at_least:
        op.demand(AtLeast(side, count.number))
    else:
        op.demand(side, count.number)


def _final(cells: list[Cell]) -> list[Cell]:
    return [cell.final for cell in cells]


def _reachable(starts: list[Cell]) -> list[Cell]:
    """Breadth first. Each edge is pointed at its final cell, so later code need not ask for it."""
    cells = list(dict.fromkeys(_final(starts)))
    seen = set(cells)
    for cell in cells:
        cell.parts = {edge: part.final for edge, part in cell.parts.items()}
        for part in cell.parts.values():
            if part not in seen:
                seen.add(part)
                cells.append(part)
    return cells


def least_count(op: Cell, side: Side) -> int:
    """How many operands or results the match needs, supposing that no range is empty."""
    counts = [op.count(side) or 0]
    counts += [fact.number for fact in op.facts if isinstance(fact, AtLeast) and fact.side == side]
    for edge in op.parts_in(side):
        index = edge.group.index if edge.group else edge.number
        if index is not None:
            counts.append(index + 1)
    return max(counts)


def is_range(cell: Cell) -> bool:
    return cell.kind in (VALUES, TYPES)
