"""From blocks to bytecode, and back.

Blocks are laid out in reverse postorder. Every jump but `continue` then goes forward, a test is
followed by the block for its success, a loop's body is contiguous, and unreachable blocks vanish.
"""

from __future__ import annotations

from itertools import accumulate

from interp.bytecode.program import Function, Instruction, Program
from pdl.compiler.blocks import Graph, Lowered


def assemble(lowered: Lowered) -> Program:
    return Program(
        _flatten(lowered.matcher),
        tuple(_flatten(rewriter) for rewriter in lowered.rewriters),
        lowered.rules,
        lowered.origins,
        lowered.files,
        lowered.tables,
        lowered.first_recorded,
    )


def disassemble(program: Program) -> Lowered:
    return Lowered(
        _split(program.matcher),
        tuple(_split(rewriter) for rewriter in program.rewriters),
        program.rules,
        program.origins,
        program.files,
        program.tables,
        program.first_recorded,
    )


def layout(graph: Graph) -> list[int]:
    """The reachable blocks in reverse postorder. Only a jump that closes a cycle goes backward."""
    finished = []
    seen = [False] * len(graph.blocks)
    pending = [0]  # a block to enter, or the complement of one to leave
    while pending:
        block = pending.pop()
        if block < 0:
            finished.append(~block)
        elif not seen[block]:
            seen[block] = True
            pending.append(~block)
            pending += graph.blocks[block][-1].targets
    return finished[::-1]


def _flatten(graph: Graph) -> Function:
    order = layout(graph)
    sizes = (len(graph.blocks[block]) for block in order)
    starts = dict(zip(order, accumulate(sizes, initial=0), strict=False))
    code: list[Instruction] = []
    for block in order:
        code += graph.blocks[block]
        opcode, args, results, data, blocks, origin = code[-1]
        if opcode == "continue":
            targets = tuple([starts[each] + len(graph.blocks[each]) - 1 for each in blocks])
        else:
            targets = tuple([starts[each] for each in blocks])
        code[-1] = Instruction(opcode, args, results, data, targets, origin)
    return Function(graph.name, graph.parameters, tuple(graph.registers), tuple(code))


def _split(function: Function) -> Graph:
    graph = Graph(function.name, function.parameters, list(function.registers))
    loops: dict[int, int | None] = {0: None}  # the enclosing loop, by the address of each target
    block_of: list[int] = []
    for address, instruction in enumerate(function.code):
        falls_through = address > 0 and not _ends_block(function.code[address - 1])
        if address in loops or not falls_through:
            block = graph.add_block(loops.get(address))
            if falls_through:
                graph.blocks[block - 1].append(Instruction("branch", targets=(address,)))
        block_of.append(block)
        graph.blocks[block].append(instruction)
        if instruction.opcode != "continue":
            loops.update(dict.fromkeys(instruction.targets, graph.loops[block]))
        if instruction.opcode == "foreach":
            loops[instruction.targets[0]] = block
    for code in graph.blocks:
        code[-1] = code[-1]._replace(targets=tuple(block_of[t] for t in code[-1].targets))
    return graph


def _ends_block(instruction: Instruction) -> bool:
    return bool(instruction.targets) or instruction.opcode == "finalize"
