"""A program's bytecode as a listing: an instruction a line, with the place that it comes from."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import assert_never

from interp.bytecode.program import OPCODES, SWITCHES, Function, Instruction, Program
from interp.support.diagnostics import printable
from pdl.compiler.views.wording import constant, list_shape, picks

_COMMENT_COLUMN = 64


def listing(program: Program) -> str:
    lines = []
    for index, rule in enumerate(program.rules):
        facts = f"benefit {rule.benefit}, size {rule.size}, rewriter {rule.rewriter}"
        lines.append(f"rule {index} {rule.name}: {facts}, at {_place(program, rule.origin)}")
    if program.first_recorded:
        lines.append("ties go to the first match recorded")
    for name, keys in program.hot_layouts:
        lines.append(f"hot layout: {constant(name)} {{{', '.join(map(constant, keys))}}}")
    lines += _function(program, "matcher", program.matcher)
    for index, rewriter in enumerate(program.rewriters):
        lines += _function(program, f"rewriter {index} {constant(rewriter.name)}", rewriter)
    return "\n".join([*map(printable, lines), ""])


def _function(program: Program, title: str, function: Function) -> Iterator[str]:
    kinds = function.registers[: function.parameters]
    yield ""
    yield f"{title}({', '.join(f'r{number}: {kind}' for number, kind in enumerate(kinds))})"
    width = len(str(len(function.code)))
    for address, instruction in enumerate(function.code):
        line = f"  {address:>{width}}  {_instruction(instruction)}"
        if instruction.origin is not None:
            rule = program.rules[program.origins[instruction.origin].rule].name
            line = f"{line:<{_COMMENT_COLUMN}}  // {rule}, {_place(program, instruction.origin)}"
        yield line


def _instruction(instruction: Instruction) -> str:
    payload = _payload(instruction)
    words = [instruction.opcode, "" if payload is None else f"<{payload}>"]
    words.append(_registers(instruction.args))
    if instruction.results:
        words[:0] = [_registers(instruction.results), "="]
    targets = list(map(str, instruction.targets))
    if instruction.opcode in SWITCHES:
        cases = zip(map(constant, instruction.as_cases), targets[1:], strict=True)
        targets = [*(f"{case}: {target}" for case, target in cases), f"else {targets[0]}"]
    if targets:
        words += ["->", ", ".join(targets)]
    return " ".join(filter(None, words))


def _registers(registers: tuple[int, ...]) -> str:
    return ", ".join([f"r{register}" for register in registers])


def _payload(instruction: Instruction) -> str | None:
    kind = OPCODES[instruction.opcode].data
    match kind:
        case "index":
            return str(instruction.as_index)
        case "name":
            return constant(instruction.as_name)
        case "attribute" | "type" | "types":
            return constant(instruction.as_constant)
        case "group":
            group = instruction.as_group
            return "all" if group.index is None else f"group {group.index}{list_shape(group.shape)}"
        case "count":
            count = instruction.as_count
            return f"at least {count.number}" if count.at_least else str(count.number)
        case "call":
            call = instruction.as_call
            return f"not {constant(call.name)}" if call.negated else constant(call.name)
        case "match":
            return f"rule {instruction.as_match.rule}"
        case "build":
            build = instruction.as_build
            text = constant(build.name)
            if build.attribute_names:
                text += f" {{{', '.join(map(constant, build.attribute_names))}}}"
            return f"{text}, inferred" if build.inferred else text
        case "condition":
            return picks(instruction.as_condition)
        case "chain":
            names, condition = instruction.as_chain
            return f"{', '.join(map(constant, names))}; {picks(condition)}"
        case "slot":
            return f"region {instruction.as_slot.region}, {instruction.as_slot.number}"
        case None | "index..." | "name..." | "attribute..." | "type..." | "types...":
            return None  # the cases of a switch stand with its targets
        case _:
            assert_never(kind)


def _place(program: Program, number: int) -> str:
    origin = program.origins[number]
    return f"{os.path.basename(program.files[origin.file])}:{origin.line}:{origin.column}"
