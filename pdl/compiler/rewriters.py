"""Lowering a rule's rewrite to a function, whose parameters are what it needs from the match."""

from __future__ import annotations

from typing import assert_never

from interp.bytecode.program import (
    OP,
    TYPE,
    TYPES,
    VALUE,
    VALUES,
    Build,
    Call,
    Group,
    Instruction,
    Opcode,
    Payload,
    constant_opcode,
)
from interp.ir.core import Registry
from interp.support.diagnostics import error
from interp.tables.registry import Dialects
from pdl.compiler.blocks import Graph, Origins
from pdl.rules.groups import LONE_RANGE, selected_group, shape_of
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    ThroughNode,
    TypeNode,
    TypesNode,
    YieldsNode,
)
from pdl.rules.verify import describe


def lower_rewrite(
    rule: Rule, index: int, name: str, dialects: Dialects, origins: Origins
) -> tuple[Graph, list[Node]]:
    """The function of rule number `index`, and the nodes of the match that it takes."""
    lowering = _RewriteLowering(rule, index, dialects, origins)
    if rule.external is not None:
        args = (rule.root, *rule.external.args) if rule.root else rule.external.args
        lowering.call(rule.external, args)
    for node in rule.rewrite:
        lowering.lower(node)
    return lowering.finish(name), lowering.inputs


def replaced_ops(rule: Rule) -> dict[Node, Node]:
    """For each new op, an older op that it replaces, whose types it can take."""
    places = {node: place for place, node in enumerate(rule.rewrite)}
    return {
        node.with_op: node.op
        for node in rule.rewrite
        if isinstance(node, ReplaceNode)
        and node.with_op is not None
        and places.get(node.op, -1) < places.get(node.with_op, -1)
    }


def can_infer(dialects: Registry, name: str) -> bool:
    info = dialects.op(name)
    return info is not None and info.infers_results


class _RewriteLowering:
    def __init__(self, rule: Rule, index: int, dialects: Dialects, origins: Origins) -> None:
        self.rule = rule
        self.index = index
        self.dialects = dialects
        self.origins = origins
        self.own = set(rule.rewrite)
        self.replaced = replaced_ops(rule)
        self.typed_by_context: set[Node] = set()
        self.inputs: list[Node] = []
        self.kinds: list[str] = []
        self.code: list[Instruction] = []
        self.registers: dict[Node, int] = {}
        self.returned: dict[Node, tuple[int, ...]] = {}

    def new_register(self, kind: str) -> int:
        self.kinds.append(kind)
        return len(self.kinds) - 1

    def emit(
        self, node: Node, opcode: Opcode, args: list[int], data: Payload, *kinds: str
    ) -> tuple[int, ...]:
        results = tuple([self.new_register(kind) for kind in kinds])
        origin = self.origins.number(self.index, node.span)
        self.code.append(Instruction(opcode, tuple(args), results, data, (), origin))
        return results

    def define(self, node: Node, opcode: Opcode, args: list[int], data: Payload = None) -> None:
        assert node.kind is not None
        (self.registers[node],) = self.emit(node, opcode, args, data, node.kind)

    def read(self, node: Node) -> int:
        """The register that holds a node. Constants of the match are made afresh."""
        if node not in self.registers and not self.define_constant(node):
            if node in self.own:
                message = f"{describe(node)} is used before any op has given it a value"
                raise error(message, node.span, self.rule.title)
            assert node.kind is not None
            self.inputs.append(node)
            self.registers[node] = self.new_register(node.kind)
        return self.registers[node]

    def read_all(self, nodes: tuple[Node, ...]) -> list[int]:
        return [self.read(node) for node in nodes]

    def define_constant(self, node: Node) -> bool:
        if isinstance(node, (AttributeNode, TypeNode, TypesNode)) and node.constant is not None:
            self.define(node, constant_opcode(node.constant), [], node.constant)
            return True
        return False

    def lower(self, node: Node) -> None:
        match node:
            case OperationNode():
                self.build(node)
            case ReplaceNode():
                self.replace(node)
            case AttributeNode() | TypeNode() | TypesNode():
                self.define_constant(node)  # a type without one gets its value in `bind_types`
            case EraseNode():
                self.emit(node, "erase", [self.read(node.op)], None)
            case ResultNode():
                self.define(node, "get_result", [self.read(node.parent)], node.index)
            case ResultsNode():
                self.define(node, "get_results", [self.read(node.parent)], selected_group(node))
            case RangeNode():
                self.define(node, "create_range", self.read_all(node.items))
            case CallNode():
                self.call(node, node.args)
            case CallResultNode():
                self.registers[node] = self.returned[node.call][node.index]
            case OperandNode():
                raise AssertionError("a verified rule has operands only in its match")
            case AnyOfNode() | ThroughNode() | OrElseNode() | ArgumentNode() | YieldsNode():
                raise AssertionError("a verified rule has choices and regions only in its match")
            case _:
                assert_never(node)

    def call(self, node: CallNode, args: tuple[Node, ...]) -> None:
        self.returned[node] = self.emit(
            node, "apply_rewrite", self.read_all(args), Call(node.name), *node.result_kinds
        )

    def all_results(self, node: Node, op: int) -> int:
        return self.emit(node, "get_results", [op], Group(None), VALUES)[0]

    def replace(self, node: ReplaceNode) -> None:
        values = self.read_all(node.values)
        if node.with_op is not None and not self.has_no_results(node.op):
            values = [self.all_results(node, self.read(node.with_op))]
        self.emit(node, "replace" if values else "erase", [self.read(node.op), *values], None)

    def has_no_results(self, op: Node) -> bool:
        return isinstance(op, OperationNode) and not op.types and op not in self.typed_by_context

    def build(self, node: OperationNode) -> None:
        assert node.name is not None
        args = self.read_all(node.operands) + [self.read(value) for _, value in node.attributes]
        types = self.result_types(node)
        names = tuple(name for name, _ in node.attributes)
        build = Build(node.name, len(node.operands), names, inferred=types is None)
        (op,) = self.emit(node, "create_operation", args + (types or []), build, OP)
        self.registers[node] = op
        if types != []:
            self.typed_by_context.add(node)
        self.bind_types(node, op)

    def result_types(self, node: OperationNode) -> list[int] | None:
        """The registers of a new op's result types, or None if its table infers them.

        Types that the rule writes come first, then those of the op that it replaces.
        """
        written = []
        for entry in node.types:
            if entry in self.own and entry not in self.registers:
                break
            written.append(self.read(entry))
        if node.types and len(written) == len(node.types):
            return written
        if node in self.replaced:
            results = self.all_results(node, self.read(self.replaced[node]))
            return list(self.emit(node, "get_value_type", [results], None, TYPES))
        if can_infer(self.dialects, node.name or ""):
            return None
        if node.types:
            message = (
                f"result type {len(written)} of '{node.name}' is unknown: nothing binds it, the op "
                "replaces none, and no op table can infer it"
            )
            raise error(message, node.span, self.rule.title)
        return []

    def bind_types(self, node: OperationNode, op: int) -> None:
        """Give the type variables that were left open the types that the op turned out to have."""
        shape = shape_of(node.types)
        for index, entry in enumerate(node.types):
            if entry in self.registers:
                continue
            if shape == LONE_RANGE:
                value = self.all_results(entry, op)
            elif any(shape[: index + 1]):
                kind = VALUE if entry.kind == TYPE else VALUES
                (value,) = self.emit(entry, "get_results", [op], Group(index, shape), kind)
            else:
                (value,) = self.emit(entry, "get_result", [op], index, VALUE)
            self.define(entry, "get_value_type", [value])

    def finish(self, name: str) -> Graph:
        """The function, with its registers renumbered so that the parameters come first."""
        parameters = [self.registers[node] for node in self.inputs]
        old = dict.fromkeys([*parameters, *range(len(self.kinds))])
        new = {register: number for number, register in enumerate(old)}

        def renumber(registers: tuple[int, ...]) -> tuple[int, ...]:
            return tuple([new[register] for register in registers])

        code = [
            Instruction(opcode, renumber(args), renumber(results), data, (), origin)
            for opcode, args, results, data, _, origin in self.code
        ]
        code.append(Instruction("finalize"))
        return Graph(name, len(parameters), [self.kinds[r] for r in old], [code], [None])
