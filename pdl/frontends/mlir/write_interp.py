"""Writing a matcher and its rewriters in the `pdl_interp` dialect."""

from __future__ import annotations

from typing import assert_never

from interp.bytecode.program import OPCODES, STRUCTURE, Instruction
from interp.ir.types import FunctionType
from interp.support.diagnostics import Diagnostic, Place, warning
from pdl.compiler.blocks import Graph, Lowered, Names
from pdl.frontends.mlir.codecs import TYPE_OF
from pdl.frontends.mlir.ops import DEFINITIONS, NEGATED
from pdl.frontends.mlir.parse import Fields
from pdl.frontends.mlir.patterns import check_benefit, no_structure
from pdl.frontends.mlir.read_interp import FUNCTION, MATCHER, REWRITERS
from pdl.frontends.mlir.spell import Label, Name, Statement, spell, spell_module


def write_functions(lowered: Lowered, generic: bool = False) -> tuple[str, list[Diagnostic]]:
    """The text, and a warning for each thing that MLIR will not take as we do."""
    for rule in lowered.rules:
        check_benefit(rule.benefit, rule.name, _place(lowered, rule.origin))
    for block in lowered.matcher.blocks:
        if beyond := [one for one in block if one.opcode in STRUCTURE]:
            raise no_structure("pdl_interp", *_source_of(lowered, beyond[0]))
    writer = _Writer(lowered, generic)
    lines = writer.function(lowered.matcher, MATCHER)
    rewriters = zip(lowered.rewriters, writer.symbols, strict=True)
    inner = [line for graph, name in rewriters for line in writer.function(graph, name)]
    lines += spell_module(REWRITERS, inner, generic)
    return "\n".join([*spell_module(None, lines, generic), ""]), list(writer.warnings)


def _place(lowered: Lowered, number: int) -> Place:
    origin = lowered.origins[number]
    return Place(lowered.files[origin.file], origin.line, origin.column)


def _source_of(lowered: Lowered, instruction: Instruction) -> tuple[Place | None, str | None]:
    """The place that an instruction comes from, and the name of the rule."""
    if instruction.origin is None:
        return None, None
    rule = lowered.rules[lowered.origins[instruction.origin].rule]
    return _place(lowered, instruction.origin), rule.name


class _Writer:
    def __init__(self, lowered: Lowered, generic: bool) -> None:
        self.lowered = lowered
        self.generic = generic
        names = Names()
        self.symbols = [names.claim(graph.name) for graph in lowered.rewriters]
        self.warnings: dict[Diagnostic, None] = {}

    def function(self, graph: Graph, name: str) -> list[str]:
        names = [Name(f"%{number}", kind) for number, kind in enumerate(graph.registers)]
        regions: dict[int | None, list[int]] = {}
        for block, loop in enumerate(graph.loops):
            regions.setdefault(loop, []).append(block)

        def region(loop: int | None) -> list[str]:
            lines: list[str] = []
            for block in regions.get(loop, ()):
                if lines:
                    lines.append(Label(f"^bb{block}:"))
                for instruction in graph.blocks[block]:
                    statement = self.statement(instruction, names)
                    if instruction.opcode == "foreach":
                        statement = statement._replace(
                            results=(),
                            successors=statement.successors[1:],
                            body=region(block),
                            arguments=statement.results,
                        )
                    lines += spell(statement, self.generic)
            return lines

        parameters = names[: graph.parameters]
        type_ = FunctionType([TYPE_OF[parameter.kind] for parameter in parameters], ())
        fields = {"sym_name": name, "function_type": type_}
        return spell(Statement(FUNCTION, fields, (), (), region(None), parameters), self.generic)

    def statement(self, instruction: Instruction, names: list[Name]) -> Statement:
        name = f"pdl_interp.{instruction.opcode}"
        args = [names[register] for register in instruction.args]
        groups = list(DEFINITIONS[name].operands)
        # One operand to each group, and the rest to the last.
        fields: Fields = {
            f"%{group}": args[index:] if group == groups[-1] else args[index : index + 1]
            for index, group in enumerate(groups)
        }
        fields |= self.data(instruction, args)
        targets = () if instruction.opcode == "continue" else instruction.targets
        results = [names[register] for register in instruction.results]
        return Statement(name, fields, results, [f"^bb{target}" for target in targets])

    def data(self, instruction: Instruction, args: list[Name]) -> Fields:
        kind = OPCODES[instruction.opcode].data
        match kind:
            case "group":
                group = instruction.as_group
                if group.shape and any(group.shape[:-1]):
                    message = "pdl_interp cannot hold a list with a range before its end"
                    self.warn(instruction, f"{message}, so it will be split by MLIR's rules")
                return {"index": group.index}
            case "count":
                count = instruction.as_count
                return {"count": count.number, "compareAtLeast": count.at_least or None}
            case "call":
                call = instruction.as_call
                return {"name": call.name, NEGATED: call.negated}
            case "build":
                return self.build(instruction, args)
            case "match":
                return self.record(instruction, args)
            case (
                "index" | "name" | "attribute" | "type" | "types"
                | "index..." | "name..." | "attribute..." | "type..." | "types..."
            ):  # fmt: skip
                (key,) = DEFINITIONS[f"pdl_interp.{instruction.opcode}"].attributes
                return {key: instruction.data}
            case None:
                return {}
            case "condition" | "chain" | "slot":
                raise AssertionError("`write_functions` refuses these")
            case _:
                assert_never(kind)

    def build(self, instruction: Instruction, args: list[Name]) -> Fields:
        build = instruction.as_build
        if build.inferred:
            message = f"the result types of '{build.name}' are inferred"
            self.warn(instruction, f"{message}, which MLIR accepts only with its dialect loaded")
        return {
            "name": build.name,
            "%operands": args[: build.operand_count],
            "%attributes": args[build.operand_count : build.first_type],
            "%types": args[build.first_type :],
            "inputAttributeNames": build.attribute_names,
            "inferredResultTypes": build.inferred or None,
        }

    def record(self, instruction: Instruction, args: list[Name]) -> Fields:
        rule = self.lowered.rules[instruction.as_match.rule]
        rewriter = self.lowered.rewriters[rule.rewriter]
        code = [each for block in rewriter.blocks for each in block]
        generated = [each.as_build.name for each in code if each.opcode == "create_operation"]
        return {
            "rewriter": (REWRITERS, self.symbols[rule.rewriter]),
            "%args": args[: rewriter.parameters],
            "%ops": args[rewriter.parameters :],
            "benefit": rule.benefit,
            "generatedOps": generated or None,
            "rootKind": self.lowered.root_names.get(instruction.as_match.rule),
        }

    def warn(self, instruction: Instruction, message: str) -> None:
        self.warnings[warning(message, *_source_of(self.lowered, instruction))] = None
