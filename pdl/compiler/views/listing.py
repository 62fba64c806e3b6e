"""A program's bytecode as a listing: an instruction a line, with the place that it comes from."""

from __future__ import annotations

import os
from collections.abc import Iterator

from interp.bytecode.program import OPCODES, Function, Instruction, Program
from interp.support.diagnostics import printable
from pdl.compiler.views.wording import constant, list_shape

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
    words = [instruction.opcode, _data(instruction), _registers(instruction.args)]
    if instruction.results:
        words[:0] = [_registers(instruction.results), "="]
    targets = list(map(str, instruction.targets))
    if OPCODES[instruction.opcode].targets < 0:
        cases = zip(map(constant, instruction.data), targets[1:], strict=True)
        targets = [*(f"{case}: {target}" for case, target in cases), f"else {targets[0]}"]
    if targets:
        words += ["->", ", ".join(targets)]
    return " ".join(filter(None, words))


def _registers(registers: tuple[int, ...]) -> str:
    return ", ".join([f"r{register}" for register in registers])


def _data(instruction: Instruction) -> str:
    data, form = instruction.data, OPCODES[instruction.opcode].data
    match form:
        case "group":
            text = "all" if data.index is None else f"group {data.index}{list_shape(data.shape)}"
        case "count":
            text = f"{'at least ' * data.at_least}{data.number}"
        case "call":
            text = f"{'not ' * data.negated}{constant(data.name)}"
        case "match":
            text = f"rule {data.rule}"
        case "build":
            names = ", ".join(map(constant, data.attribute_names))
            text = (
                constant(data.name) + f" {{{names}}}" * bool(names) + ", inferred" * data.inferred
            )
        case _:
            if form is None or form.endswith("..."):
                return ""
            text = constant(data)
    return f"<{text}>"


def _place(program: Program, number: int) -> str:
    origin = program.origins[number]
    return f"{os.path.basename(program.files[origin.file])}:{origin.line}:{origin.column}"
