"""Checking a loaded program, so that the VM need not: no bad register, kind, target or index."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from interp.bytecode.program import KINDS, OP, OPCODES, SWITCHES, Function, Instruction, Program


class DamageError(Exception):
    """The bytecode breaks a rule of its format."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise DamageError(reason)


def check_program(program: Program) -> None:
    matcher = program.matcher
    require(matcher.parameters == 1 and matcher.registers[0] == OP, "the matcher takes no op")
    if program.origins:
        rules, files, lines, columns = zip(*program.origins, strict=True)
        is_known = max(files) < len(program.files) and max(rules) < max(1, len(program.rules))
        require(is_known and all(lines) and all(columns), "a place in a rule is unknown")
    for rule in program.rules:
        is_known = rule.rewriter < len(program.rewriters) and rule.origin < len(program.origins)
        require(is_known, "a rule has no rewriter or no place")
    forms: set[object] = set()
    _check_function(program, matcher, "matcher", forms)
    for function in program.rewriters:
        _check_function(program, function, "rewriter", forms)


def _check_function(program: Program, function: Function, role: str, forms: set[object]) -> None:
    """`forms` holds those of the instructions seen so far, as there are few distinct ones."""
    kinds, code = function.registers, function.code
    require(set(kinds) <= set(KINDS) and function.parameters <= len(kinds), "a register is unknown")
    require(code[-1].targets or code[-1].opcode == "finalize", "a function has no end")
    columns: list[Any] = [*zip(*code, strict=True)]
    written = [*range(function.parameters), *chain.from_iterable(columns[2])]
    require(len(set(written)) == len(written), "a register is written twice")
    require(max(filter(None, columns[5]), default=0) < max(1, len(program.origins)), "no place")
    kind_of = kinds.__getitem__
    for at, opcode, args, results, data, targets, _ in zip(count(), *columns):
        form = role, opcode, len(targets), len(args), *map(kind_of, args + results)
        if form not in forms:
            _check_form(code[at], form[4 : 4 + len(args)], form[4 + len(args) :], role)
            forms.add(form)
        if opcode == "continue":
            require(targets[0] < at and code[targets[0]].opcode == "foreach", "a loop is malformed")
            continue
        for target in targets:
            if not at < target < len(code):
                raise DamageError("a jump does not lead ahead")
        if opcode == "create_operation":
            if (shape := (form, data[1:], not data.name)) not in forms:
                _check_build(code[at], form[4:-1])
                forms.add(shape)
        elif opcode == "record_match":
            require(data.op_count <= len(args), "a match does not fit its rewriter")
            rewriter = program.rewriters[program.rules[data.rule].rewriter]
            expected = (*rewriter.registers[: rewriter.parameters], *[OP] * data.op_count)
            require(form[4:] == expected, "a match does not fit its rewriter")
        elif opcode in SWITCHES:
            require(len(targets) == len(data) + 1, "a switch has the wrong number of targets")


def _check_form(
    instruction: Instruction, args: Sequence[object], results: Sequence[object], role: str
) -> None:
    name, opcode = instruction.opcode, OPCODES[instruction.opcode]
    fits = _fits(args, opcode.args) and _fits(results, opcode.results)
    targets = len(instruction.targets)
    fits = fits and opcode.only_in in (None, role) and opcode.targets in (targets, -bool(targets))
    if fits and name in ("extract", "foreach"):
        fits = args[0] == f"{results[0]}s"
    elif fits and name == "get_value_type":
        fits = (args[0] == "values") == (results[0] == "types")
    elif fits and name == "create_range":
        fits = all(results[0] in (kind, f"{kind}s") for kind in args)
    require(fits, f"a {name} instruction is malformed")


def _check_build(instruction: Instruction, args: Sequence[object]) -> None:
    build = instruction.data
    fits = build.name and build.operand_count <= len(args) and all(build.attribute_names)
    if fits:
        pattern = ["value|values"] * build.operand_count + ["attribute"] * len(
            build.attribute_names
        )
        fits = _fits(args, [*pattern, "type|types..."])
    require(fits, "a create_operation instruction is malformed")


def _fits(kinds: Sequence[object], pattern: Sequence[str]) -> bool:
    if pattern and pattern[-1].endswith("..."):
        pattern = [*pattern[:-1], *[pattern[-1][:-3]] * (len(kinds) - len(pattern) + 1)]
    if len(kinds) != len(pattern):
        return False
    return all(
        want == "*" or kind in want.split("|") for kind, want in zip(kinds, pattern, strict=True)
    )
