"""Checking a loaded program, so that the VM need not: no bad register, kind, target or index."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, count

from interp.bytecode.program import (
    CHOICE,
    CHOICES,
    KINDS,
    OP,
    OPCODES,
    SWITCHES,
    Build,
    Function,
    Instruction,
    Match,
    Program,
    Role,
)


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


def _check_function(program: Program, function: Function, role: Role, forms: set[object]) -> None:
    """A large program has few distinct forms of instruction. `forms` has those already checked."""
    kinds, code = function.registers, function.code
    is_known = set(kinds) <= {*KINDS, CHOICE, CHOICES} and function.parameters <= len(kinds)
    require(is_known, "a register is unknown")
    require(code[-1].targets or code[-1].opcode == "finalize", "a function has no end")
    # By columns, which is quicker than reading the fields of each instruction.
    opcodes, all_args, all_results, _, all_targets, origins = zip(*code, strict=True)
    written = [*range(function.parameters), *chain.from_iterable(all_results)]
    require(len(set(written)) == len(written), "a register is written twice")
    require(max(filter(None, origins), default=0) < max(1, len(program.origins)), "no place")
    kind_of, end = kinds.__getitem__, len(code)
    for at, opcode, args, results, targets in zip(
        count(), opcodes, all_args, all_results, all_targets
    ):
        form: tuple[object, ...]
        if len(args) == 1 and not results:  # most are tests, and this halves their time
            form = role, opcode, len(targets), 1, kinds[args[0]]
        else:
            form = role, opcode, len(targets), len(args), *map(kind_of, args + results)
        if form not in forms:
            _check_form(code[at], kinds, role)
            forms.add(form)
        if opcode == "continue":
            require(targets[0] < at and code[targets[0]].opcode == "foreach", "a loop is malformed")
            continue
        for target in targets:
            if not at < target < end:
                raise DamageError("a jump does not lead ahead")
        if opcode == "create_operation":
            build = code[at].as_build
            build_form = form, build.operand_count, build.attribute_names, bool(build.name)
            if build_form not in forms:
                _check_build(build, [*map(kind_of, args)])
                forms.add(build_form)
        elif opcode == "record_match":
            _check_match(program, code[at].as_match, tuple(map(kind_of, args)))
        elif opcode in SWITCHES:
            has_all = len(targets) == len(code[at].as_cases) + 1
            require(has_all, "a switch has the wrong number of targets")


def _check_form(instruction: Instruction, kinds: Sequence[str], role: Role) -> None:
    opcode = instruction.opcode
    form = OPCODES[opcode]
    args = [kinds[register] for register in instruction.args]
    results = [kinds[register] for register in instruction.results]
    targets = len(instruction.targets)
    fits = (
        _fits(args, form.args)
        and _fits(results, form.results)
        and form.only_in in (None, role)
        and (targets > 0 if opcode in SWITCHES else targets == form.targets)
    )
    if fits and opcode in ("extract", "foreach"):
        fits = args[0] == f"{results[0]}s"
    elif fits and opcode == "get_value_type":
        fits = (args[0] == "values") == (results[0] == "types")
    elif fits and opcode == "create_range":
        fits = all(results[0] in (kind, f"{kind}s") for kind in args)
    elif fits and opcode == "select":
        fits = set(args[1:]) == set(results)
    require(fits, f"a {opcode} instruction is malformed")


def _check_match(program: Program, match: Match, args: tuple[str, ...]) -> None:
    reason = "a match does not fit its rewriter"
    require(match.op_count <= len(args), reason)
    rewriter = program.rewriters[program.rules[match.rule].rewriter]
    require(args == rewriter.registers[: rewriter.parameters] + (OP,) * match.op_count, reason)


def _check_build(build: Build, args: Sequence[str]) -> None:
    reason = "a create_operation instruction is malformed"
    require(build.name and build.operand_count <= len(args) and all(build.attribute_names), reason)
    operands = ["value|values"] * build.operand_count
    attributes = ["attribute"] * len(build.attribute_names)
    require(_fits(args, [*operands, *attributes, "type|types..."]), reason)


def _fits(kinds: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether registers of these kinds fit a pattern of `Form`."""
    if pattern and pattern[-1].endswith("..."):
        *fixed, repeated = pattern
        pattern = fixed + [repeated.removesuffix("...")] * (len(kinds) - len(fixed))
    if len(kinds) != len(pattern):
        return False
    allowed = [KINDS if want == "*" else want.split("|") for want in pattern]
    return all(kind in wanted for kind, wanted in zip(kinds, allowed, strict=True))
