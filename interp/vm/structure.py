"""Steps for the instructions that make choices and look into regions.

A *choice* register holds a tuple: the option that each choice so far has taken. The next choice is
a loop over longer tuples. One whose condition fails has the single option `_NOT_MADE`.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import itemgetter
from typing import TYPE_CHECKING, assert_never

from interp.bytecode.program import Condition, Instruction, StructureOpcode
from interp.ir.core import Op, Value
from interp.ir.structure import argument_of, sources_of, yielded_by

if TYPE_CHECKING:
    from interp.vm.matching import Decoder, Registers, Step

_Taken = tuple[int, ...]
_NOT_MADE = -1


def decode_structure(decoder: Decoder, opcode: StructureOpcode, at: int) -> Step:
    instruction = decoder.code[at]
    match opcode:
        case "get_alternatives":
            return _get_alternatives(instruction, at + 1)
        case "get_chains":
            return _get_chains(instruction, at + 1, decoder.inspected)
        case "get_source":
            return _get_source(instruction, at + 1)
        case "check_choice":
            return _check_choice(instruction, *map(decoder.target, instruction.targets))
        case "select":
            return _select(instruction, at + 1)
        case "get_argument":
            return _get_in_region(instruction, at + 1, argument_of, decoder.inspected)
        case "get_yielded":
            return _get_in_region(instruction, at + 1, yielded_by, decoder.inspected)
        case _:
            assert_never(opcode)


def _test_of(condition: Condition) -> Callable[[_Taken], bool]:
    if () in condition:
        return lambda taken: True
    needed = max((pick.choice for case in condition for pick in case), default=0)
    getters = [itemgetter(*[pick.choice for pick in case]) for case in condition]
    cases = [(get, get(dict(case))) for get, case in zip(getters, condition, strict=True)]

    def holds(taken: _Taken) -> bool:
        if taken is not None and needed < len(taken):  # always, unless the code is damaged
            for get, options in cases:
                if get(taken) == options:
                    return True
        return False

    return holds


def _earlier(registers: Registers, sources: tuple[int, ...]) -> _Taken:
    """The first choice of a match has no register for those before it."""
    return (registers[sources[-1]] or ()) if sources else ()


def _get_alternatives(instruction: Instruction, following: int) -> Step:
    (result,) = instruction.results
    applies = _test_of(instruction.as_condition)

    def step(registers: Registers) -> int:
        taken = _earlier(registers, instruction.args)
        if applies(taken):
            registers[result] = (*taken, 0), (*taken, 1)
        else:
            registers[result] = ((*taken, _NOT_MADE),)
        return following

    return step


def _get_chains(instruction: Instruction, following: int, inspected: set[Op]) -> Step:
    """An option is the number of ops to skip, the most first."""
    (result,) = instruction.results
    start, earlier = instruction.args[0], instruction.args[1:]
    names = frozenset(instruction.as_chain.names)
    applies = _test_of(instruction.as_chain.condition)

    def step(registers: Registers) -> int:
        taken = _earlier(registers, earlier)
        if not applies(taken):
            registers[result] = ((*taken, _NOT_MADE),)
        elif registers[start] is None:
            registers[result] = ()
        else:
            sources = sources_of(registers[start], names)
            inspected.update([value.op for value in sources if value.op])
            registers[result] = tuple([(*taken, skip) for skip in reversed(range(len(sources)))])
        return following

    return step


def _get_source(instruction: Instruction, following: int) -> Step:
    start, choice = instruction.args
    (result,) = instruction.results

    def step(registers: Registers) -> int:
        taken = registers[choice]
        value = registers[start] if taken and taken[-1] != _NOT_MADE else None
        for _ in range(taken[-1] if value is not None else 0):
            op = value and value.op
            value = op.operands[0] if op and op.operands else None
        registers[result] = value
        return following

    return step


def _check_choice(instruction: Instruction, yes: int, no: int) -> Step:
    (choice,) = instruction.args
    holds = _test_of(instruction.as_condition)
    return lambda registers: yes if holds(registers[choice]) else no


def _select(instruction: Instruction, following: int) -> Step:
    choice, then, *otherwise = instruction.args
    (result,) = instruction.results
    holds = _test_of(instruction.as_condition)

    def step(registers: Registers) -> int:
        if holds(registers[choice]):
            registers[result] = registers[then]
        else:
            registers[result] = registers[otherwise[0]] if otherwise else None
        return following

    return step


def _get_in_region(
    instruction: Instruction,
    following: int,
    find: Callable[[Op, int, int], Value | None],
    inspected: set[Op],
) -> Step:
    (source,) = instruction.args
    (result,) = instruction.results
    region, number = instruction.as_slot

    def step(registers: Registers) -> int:
        op = registers[source]
        if op is None:
            registers[result] = None
        else:
            inspected.add(op)
            registers[result] = find(op, region, number)
        return following

    return step
