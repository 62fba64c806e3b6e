"""Reading the `pdl_interp` dialect: a matcher function, and the rewriters that it names."""

from __future__ import annotations

from typing import assert_never

from interp.bytecode.program import (
    OP,
    OPCODES,
    Build,
    Call,
    Count,
    Group,
    Instruction,
    Match,
    Opcode,
    Payload,
    RuleInfo,
)
from interp.ir.attributes import SymbolRefAttr
from interp.ir.core import Block, Module, Op, Value
from interp.ir.dominance import Dominance
from interp.ir.types import FunctionType
from interp.support.diagnostics import Span, counted, shorten
from pdl.compiler.assemble import layout
from pdl.compiler.blocks import Graph, Lowered, Origins
from pdl.compiler.rewriters import can_infer
from pdl.frontends.mlir.codecs import RANGE_OF, STRING, TYPE_OF, kind_of
from pdl.frontends.mlir.ops import DEFINITIONS, NEGATED
from pdl.frontends.mlir.parse import Fields, InvalidOpError, kind, unpack

MATCHER, REWRITERS = "matcher", "rewriters"
FUNCTION = "pdl_interp.func"

_OPCODE_OF = {f"pdl_interp.{opcode}": opcode for opcode in OPCODES}


def symbols(owner: Op) -> dict[str, Op]:
    """The named ops directly in a module."""
    found: dict[str, Op] = {}
    for op in [op for block in owner.regions[0].blocks for op in block]:
        name = op.attributes.get("sym_name")
        if name is not None and found.setdefault(STRING.decode(name), op) is not op:
            raise InvalidOpError(op, f"the name {shorten(name.text)} is defined twice")
    return found


def read_functions(module: Module) -> Lowered:
    return _Reader(module).program()


class _Reader:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.dominance = Dominance()
        self.fields: dict[Op, Fields] = {}
        self.origins = Origins()
        self.rules: list[RuleInfo] = []
        self.functions: dict[tuple[str, ...], Op] = {}
        self.rewriters: dict[Op, tuple[int, Graph]] = {}

    def program(self) -> Lowered:
        self.collect(self.module.root, ())
        matcher = self.functions.get((MATCHER,))
        if matcher is None:
            first = next(op for op in self.module.ops() if op.name.startswith("pdl_interp."))
            raise InvalidOpError(first, f"there is no '{FUNCTION} @{MATCHER}' at the top level")
        if _parameters(matcher) != [OP]:
            raise InvalidOpError(matcher, f"the matcher must take one {TYPE_OF[OP]}")
        graph = self.graph(matcher, None)
        rewriters = tuple(rewriter for _, rewriter in self.rewriters.values())
        origins, files = tuple(self.origins.origins), tuple(self.origins.files)
        return Lowered(graph, rewriters, tuple(self.rules), origins, files, first_recorded=True)

    def collect(self, owner: Op, path: tuple[str, ...]) -> None:
        for name, op in symbols(owner).items():
            if op.name == "builtin.module":
                self.collect(op, (*path, name))
            elif op.name == FUNCTION:
                self.functions[*path, name] = op
                for inner in op.walk():
                    self.check(inner, is_nested=inner is not op)

    # Checks

    def check(self, op: Op, is_nested: bool) -> None:
        if not op.name.startswith("pdl_interp.") or (is_nested and op.name == FUNCTION):
            raise InvalidOpError(op, f"'{shorten(op.name)}' cannot be part of a '{FUNCTION}'")
        self.fields[op] = unpack(op)
        for operand in op.operands:
            if not self.dominance.reaches(operand, op):
                raise InvalidOpError(
                    op, f"'{shorten(operand.name)}' is not defined on every path here"
                )
        problem = self.region_problem(op) if op.regions else self.operand_problem(op)
        if problem:
            raise InvalidOpError(op, f"'{op.name}' {problem}")

    def region_problem(self, op: Op) -> str | None:
        blocks = op.regions[0].blocks
        if not blocks or not all(b.last and b.last.has_trait("Terminator") for b in blocks):
            return "needs a body whose blocks all end in a jump, 'continue' or 'finalize'"
        if any(block.arguments for block in blocks[1:]):
            return "can have arguments only on its first block"
        types = tuple(argument.type for argument in blocks[0].arguments)
        if None in map(kind_of, types):
            return "can have only arguments of pdl types"
        if op.name == FUNCTION:
            fits = self.fields[op]["function_type"] is FunctionType(types, ())
            return None if fits else "must have the type of its arguments, and no results"
        fits = [RANGE_OF.get(each) for each in _parameters(op)] == [kind(op.operands[0])]
        return None if fits else "must have one argument, of the type of its range's items"

    def operand_problem(self, op: Op) -> str | None:
        fields, operand_for = self.fields[op], DEFINITIONS[op.name].operand_for
        kinds = [kind(operand) for operand in op.operands]
        if operand_for and kinds != [operand_for[kind(op.results[0])]]:
            return f"cannot give {op.results[0].type} from {op.operands[0].type}"
        if "%left" in fields and kinds[0] != kinds[1]:
            return "needs two operands of one type"
        if "%items" in fields and {RANGE_OF.get(k, k) for k in kinds} - {kind(op.results[0])}:
            return f"gives {op.results[0].type}, so it can take only that type and its items"
        if "caseValues" in fields and len(fields["caseValues"]) != len(op.successors) - 1:
            values, cases = len(fields["caseValues"]), len(op.successors) - 1
            return f"has {counted(values, 'value')} but {counted(cases, 'case')}"
        if "%attributes" in fields and not all([fields["name"], *fields["inputAttributeNames"]]):
            return "cannot make an op or an attribute with an empty name"
        if fields.get("inferredResultTypes"):
            if fields["%types"]:
                return "cannot both have result types and infer them"
            if not can_infer(self.module.dialects, fields["name"]):
                return f"cannot infer the result types of '{shorten(fields['name'])}'"
        return None

    # Conversion

    def origin(self, rule: int, op: Op) -> int:
        return self.origins.number(rule, Span(self.module.source, op.start, op.end))

    def graph(self, function: Op, rule: int | None) -> Graph:
        """The reachable part of the matcher, or of the rewriter of `rule`."""
        graph, ops = self.blocks(function, MATCHER if rule is None else "rewriter")
        order = layout(graph)
        places = {block: place for place, block in enumerate(order)}
        # Backward, so that an instruction of the matcher belongs to the rule that it leads to.
        for block in reversed(order):
            code, last = graph.blocks[block], graph.blocks[block][-1]
            if last.opcode != "continue" and any(places[t] <= places[block] for t in last.targets):
                raise InvalidOpError(
                    ops[block][-1], "this jump closes a cycle; only 'foreach' may loop"
                )
            if last.opcode == "record_match":
                rule = last.as_match.rule
            if self.rules:
                pairs = zip(code, ops[block], strict=True)
                code[:] = [each._replace(origin=self.origin(rule or 0, op)) for each, op in pairs]
        return graph

    def blocks(self, function: Op, role: str) -> tuple[Graph, list[list[Op]]]:
        entry = function.regions[0].blocks[0]
        graph = Graph(self.fields[function]["sym_name"], len(entry.arguments))
        registers: dict[Value, int] = {}
        numbers: dict[Block, int] = {}
        reached: list[Block] = []

        def register(value: Value) -> int:
            if value not in registers:
                registers[value] = graph.add_register(kind(value))
            return registers[value]

        def number(block: Block, loop: int | None) -> int:
            if block not in numbers:
                numbers[block] = graph.add_block(loop)
                reached.append(block)
            return numbers[block]

        for argument in entry.arguments:
            register(argument)
        number(entry, None)
        for here, block in enumerate(reached):
            loop = graph.loops[here]
            for op in block:
                opcode = _OPCODE_OF[op.name]
                if OPCODES[opcode].only_in not in (None, role):
                    raise InvalidOpError(op, f"'{op.name}' cannot be used in a {role}")
                results, targets = op.results, [number(each, loop) for each in op.successors]
                if opcode == "foreach":
                    body = op.regions[0].blocks[0]
                    results, targets = body.arguments, [number(body, here), *targets]
                elif opcode == "continue" and loop is not None:
                    targets = [loop]
                args, written = tuple(map(register, op.operands)), tuple(map(register, results))
                instruction = Instruction(
                    opcode, args, written, self.data(op, opcode), tuple(targets)
                )
                graph.blocks[here].append(instruction)
        return graph, [list(block) for block in reached]

    def data(self, op: Op, opcode: Opcode) -> Payload:
        fields = self.fields[op]
        payload_kind = OPCODES[opcode].data
        match payload_kind:
            case "group":
                return Group(fields["index"])
            case "count":
                return Count(fields["count"], bool(fields["compareAtLeast"]))
            case "call":
                return Call(fields["name"], bool(fields.get(NEGATED)))
            case "build":
                names, inferred = fields["inputAttributeNames"], bool(fields["inferredResultTypes"])
                return Build(fields["name"], len(fields["%operands"]), names, inferred)
            case "match":
                return Match(self.add_rule(op), len(fields["%ops"]))
            case (
                "index" | "name" | "attribute" | "type" | "types"
                | "index..." | "name..." | "attribute..." | "type..." | "types..."
            ):  # fmt: skip
                (key,) = DEFINITIONS[op.name].attributes
                payload: Payload = fields[key]
                return payload
            case None:
                return None
            case "condition" | "chain" | "slot":
                raise AssertionError("no op of pdl_interp holds one")
            case _:
                assert_never(payload_kind)

    def add_rule(self, record: Op) -> int:
        """Each `record_match` is a rule, named after its rewriter."""
        fields, rule = self.fields[record], len(self.rules)
        path = fields["rewriter"]
        function, spelled = self.functions.get(path), shorten(SymbolRefAttr(path).text)
        if function is None or path == (MATCHER,):
            raise InvalidOpError(record, f"there is no rewriter {spelled}")
        if _parameters(function) != [kind(value) for value in fields["%args"]]:
            takes = shorten(", ".join(TYPE_OF[each].text for each in _parameters(function)))
            raise InvalidOpError(
                record, f"the arguments do not fit {spelled}, which takes ({takes})"
            )
        index = self.rewriters[function][0] if function in self.rewriters else len(self.rewriters)
        self.rules.append(
            RuleInfo(path[-1], fields["benefit"], 0, index, self.origin(rule, record))
        )
        if function not in self.rewriters:
            self.rewriters[function] = index, self.graph(function, rule)
        return rule


def _parameters(op: Op) -> list[str]:
    return [kind(argument) for argument in op.regions[0].blocks[0].arguments]
