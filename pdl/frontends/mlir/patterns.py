"""The `pdl` dialect: patterns to rules, and rules to text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TypedDict, assert_never

from interp.bytecode.program import VALUES
from interp.ir.core import Op, Region, Value
from interp.support.diagnostics import PdlError, Place, Source, Span, error, shorten
from pdl.compiler.blocks import Names
from pdl.frontends.mlir.codecs import MAX_BENEFIT
from pdl.frontends.mlir.ops import NEGATED
from pdl.frontends.mlir.parse import Fields, InvalidOpError, kind, unpack
from pdl.frontends.mlir.spell import Name, Statement, spell, spell_module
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
from pdl.rules.structure import structure_nodes

_CALLS = {"pdl.apply_native_constraint": "match", "pdl.apply_native_rewrite": "rewrite"}
_LABEL = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)


def read_pattern(pattern: Op, source: Source) -> Rule:
    """The rule of a `pdl.pattern`, not yet verified."""
    fields = unpack(pattern)
    ops = _ops(pattern, pattern.regions[0])
    if not ops or ops[-1].name != "pdl.rewrite":
        raise InvalidOpError(pattern, "a pattern must end with 'pdl.rewrite'")
    *match_ops, last = ops
    reader = _PatternReader(source)
    match = reader.nodes(match_ops, "match")
    rewrite = reader.fields(last)
    external = None
    if bool(last.regions[0].blocks) == (rewrite["name"] is not None):
        raise InvalidOpError(last, "a rewrite must have either a body or the name of a native one")
    if rewrite["name"] is not None:
        external = CallNode(rewrite["name"], rewrite["%args"], span=reader.span(last))
    elif rewrite["%args"]:
        raise InvalidOpError(last, "a rewrite with a body takes no arguments")
    body = reader.nodes(_ops(last, last.regions[0]), "rewrite")
    root, span = _only(rewrite["%root"]), reader.span(pattern)
    return Rule(fields["sym_name"], fields["benefit"], match, root, body, span, external)


def _ops(owner: Op, region: Region) -> list[Op]:
    if len(region.blocks) > 1 or any(block.arguments for block in region.blocks):
        raise InvalidOpError(
            owner, f"the body of '{owner.name}' must be one block, without arguments"
        )
    return [op for block in region.blocks for op in block]


def _only(group: Sequence[Node]) -> Node | None:
    return group[0] if group else None


def _label(value: Value) -> str | None:
    return value.name[1:] if _LABEL.fullmatch(value.name[1:]) else None


class _PatternReader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.defined: dict[Value, Node] = {}

    def span(self, op: Op) -> Span:
        return Span(self.source, op.start, op.end)

    def fields(self, op: Op) -> Fields:
        """The op's fields, with nodes in place of values."""
        if not op.name.startswith("pdl.") or op.name == "pdl.pattern":
            raise InvalidOpError(op, f"'{shorten(op.name)}' cannot be part of a pattern")
        return {
            key: tuple([self.defined[v] for v in found]) if key[0] == "%" else found
            for key, found in unpack(op).items()
        }

    def nodes(self, ops: Iterable[Op], part: str) -> tuple[Node, ...]:
        nodes: list[Node] = []
        for op in ops:
            fields, span = self.fields(op), self.span(op)
            if op.name in _CALLS:
                if _CALLS[op.name] != part:
                    raise InvalidOpError(
                        op, f"'{op.name}' can be used only in the {_CALLS[op.name]}"
                    )
                kinds = tuple(map(kind, op.results))
                negated = bool(fields.get(NEGATED))
                call = CallNode(fields["name"], fields["%args"], kinds, negated, span=span)
                nodes.append(call)
                made: list[Node] = [
                    CallResultNode(call, value.index, span=span, label=_label(value))
                    for value in op.results
                ]
            else:
                label = _label(op.results[0]) if op.results else None
                made = [_node(op, fields, {"span": span, "label": label})]
            self.defined.update(zip(op.results, made, strict=False))
            nodes += made
        return tuple(nodes)


class _Where(TypedDict):
    """The keyword arguments that every node takes."""

    span: Span
    label: str | None


def _node(op: Op, fields: Fields, where: _Where) -> Node:
    match op.name.removeprefix("pdl."):
        case "type":
            return TypeNode(fields["constantType"], **where)
        case "types":
            return TypesNode(fields["constantTypes"], **where)
        case "attribute":
            return AttributeNode(fields["value"], _only(fields["%type"]), **where)
        case "operand" | "operands":
            return OperandNode(_only(fields["%type"]), op.name == "pdl.operands", **where)
        case "operation":
            named = tuple(zip(fields["attributeValueNames"], fields["%attributes"], strict=True))
            operands, types = fields["%operands"], fields["%types"]
            return OperationNode(fields["opName"], operands, named, types, **where)
        case "result":
            return ResultNode(fields["%op"][0], fields["index"], **where)
        case "results":
            is_range = kind(op.results[0]) == VALUES
            return ResultsNode(fields["%op"][0], fields["index"], is_range, **where)
        case "range":
            return RangeNode(fields["%items"], kind(op.results[0]), **where)
        case "erase":
            return EraseNode(fields["%op"][0], **where)
        case "replace":
            return ReplaceNode(
                fields["%op"][0], _only(fields["%other"]), fields["%values"], **where
            )
    raise InvalidOpError(op, f"'{op.name}' must be the last op of its pattern")


def write_patterns(rules: Iterable[Rule], generic: bool = False) -> str:
    """A module with a `pdl.pattern` for each rule."""
    symbols = Names()
    lines = []
    for rule in rules:
        check_benefit(rule.benefit, rule.title, rule.span)
        if beyond := structure_nodes(rule):
            raise no_structure("pdl", beyond[0].span, rule.title)
        name = symbols.claim(rule.name) if rule.name else None
        lines += _PatternWriter(generic).pattern(rule, name)
    return "\n".join([*spell_module(None, lines, generic), ""])


def check_benefit(benefit: int, rule: str, where: Place | Span) -> None:
    if not 0 <= benefit <= MAX_BENEFIT:
        raise error(
            f"MLIR's dialects hold benefits up to {MAX_BENEFIT}, not {benefit}", where, rule
        )


def no_structure(dialect: str, where: Place | Span | None, rule: str | None) -> PdlError:
    message = f"the {dialect} dialect cannot hold the choices and regions of match.pdll"
    return error(f"{message}; --emit=tree or --emit=asm shows them", where, rule)


class _PatternWriter:
    def __init__(self, generic: bool) -> None:
        self.generic = generic
        self.labels = Names()
        self.names: dict[Node, Name] = {}
        self.returned: dict[Node, list[Node]] = {}

    def pattern(self, rule: Rule, name: str | None) -> list[str]:
        for node in (*rule.match, *rule.rewrite):
            if isinstance(node, CallResultNode):
                self.returned.setdefault(node.call, []).append(node)
            if node.kind is not None:
                is_named = node.label and _LABEL.fullmatch(node.label)
                label = self.labels.claim(node.label or "") if is_named else len(self.names)
                self.names[node] = Name(f"%{label}", node.kind)
        rewrite: Fields = {"%root": self.values(rule.root)}
        if rule.external is not None:
            rewrite |= {"name": rule.external.name, "%args": self.values(*rule.external.args)}
        body = None if rule.external else self.lines(rule.rewrite, "apply_native_rewrite")
        lines = self.lines(rule.match, "apply_native_constraint")
        lines += spell(Statement("pdl.rewrite", rewrite, body=body), self.generic)
        fields = {"sym_name": name, "benefit": rule.benefit}
        return spell(Statement("pdl.pattern", fields, body=lines), self.generic)

    def values(self, *nodes: Node | None) -> list[Name]:
        return [self.names[node] for node in nodes if node is not None]

    def lines(self, nodes: Sequence[Node], call: str) -> list[str]:
        lines: list[str] = []
        takes_operand = False
        for node in nodes:
            if isinstance(node, CallResultNode):
                continue
            name, fields = self.statement(node, call)
            results = self.values(node) if node.kind else self.values(*self.returned.get(node, ()))
            if results and takes_operand and not self.generic:
                lines[-1] += " {}"  # or MLIR would read the next name as the replacing op
            takes_operand = isinstance(node, ReplaceNode) and node.with_op is None
            lines += spell(Statement(f"pdl.{name}", fields, results), self.generic)
        return lines

    def statement(self, node: Node, call: str) -> tuple[str, Fields]:
        values = self.values
        match node:
            case TypeNode():
                return "type", {"constantType": node.constant}
            case TypesNode():
                return "types", {"constantTypes": node.constant}
            case AttributeNode():
                return "attribute", {"value": node.constant, "%type": values(node.type)}
            case OperandNode():
                return "operands" if node.is_range else "operand", {"%type": values(node.type)}
            case OperationNode():
                return "operation", {
                    "opName": node.name,
                    "%operands": values(*node.operands),
                    "attributeValueNames": [name for name, _ in node.attributes],
                    "%attributes": values(*[value for _, value in node.attributes]),
                    "%types": values(*node.types),
                }
            case ResultNode() | ResultsNode():
                name = "result" if isinstance(node, ResultNode) else "results"
                return name, {"%op": values(node.parent), "index": node.index}
            case RangeNode():
                return "range", {"%items": values(*node.items)}
            case CallNode():
                return call, {"name": node.name, "%args": values(*node.args), NEGATED: node.negated}
            case ReplaceNode():
                replacement = {"%other": values(node.with_op), "%values": values(*node.values)}
                return "replace", {"%op": values(node.op), **replacement}
            case EraseNode():
                return "erase", {"%op": values(node.op)}
            case CallResultNode():
                raise AssertionError("a result of a call is written with its call")
            case AnyOfNode() | ThroughNode() | OrElseNode() | ArgumentNode() | YieldsNode():
                raise AssertionError("`write_patterns` refuses these")
            case _:
                assert_never(node)
