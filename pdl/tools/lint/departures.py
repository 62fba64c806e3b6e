"""Rules that mean something else to MLIR 22."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS
from interp.support.diagnostics import shorten
from interp.tables.registry import Dialects
from pdl.compiler.rewriters import can_infer, replaced_ops
from pdl.frontends import is_pdll
from pdl.rules.constants import is_of_a_dialect
from pdl.rules.groups import shape_of
from pdl.rules.model import (
    AttributeNode,
    CallResultNode,
    Node,
    OperandNode,
    OperationNode,
    ResultNode,
    ResultsNode,
    Rule,
    TypeNode,
    TypesNode,
)
from pdl.rules.roots import traversal
from pdl.rules.structure import structure_nodes
from pdl.tools.lint.findings import Findings
from pdl.tools.quoting import source_text, spell
from pdl.tools.written import Written

_Departure = tuple[str, str, Node]


def check(rule: Written, dialects: Dialects, findings: Findings, is_strict: bool) -> None:
    """Without `is_strict`, only those that would surprise: the others are seldom wrong."""
    first = rule.variants[0]
    if beyond := structure_nodes(first):
        if is_strict:
            message = (
                "MLIR cannot run this rule: its PDL has no choices and cannot look into regions"
            )
            findings.add("mlir-structure", message, [rule], beyond[0].span)
        return
    for code, message, node in (*_groups(first, dialects), *_repeats(first)):
        findings.add(code, message, [rule], node.span)
    for code, message, node in _literals(first) if is_pdll(rule.span.source) else ():
        findings.add(code, message, [rule], node.span)
    if not is_strict:
        return
    if rule.variants[1:]:
        findings.add(
            "mlir-any-order", "under AnyOrder, MLIR 22 tries only the written order", [rule]
        )
    for code, message, node in _new_ops(first, dialects):
        findings.add(code, message, [rule], node.span, certain=False)


def _groups(rule: Rule, dialects: Dialects) -> Iterator[_Departure]:
    for node in rule.match:
        if not isinstance(node, OperationNode):
            continue
        info = dialects.op(node.name or "")
        for entries, segments in ((node.operands, OPERAND_SEGMENTS), (node.types, RESULT_SEGMENTS)):
            shape = shape_of(entries)
            if any(shape[:-1]) and not (info and segments in info.own_names):
                entry = entries[shape.index(True)]
                what = "operands" if entries is node.operands else "results"
                message = f"in MLIR 22 this range also takes the {what} after it"
                if isinstance(entry, ResultsNode) and entry.index is None:
                    message += "; an op stands for all its results, so write '.0' for one"
                yield "mlir-groups", message, entry if _is_within(entry, node) else node
                break


def _is_within(inner: Node, outer: Node | Rule) -> bool:
    return outer.span.start <= inner.span.start < outer.span.end


def _repeats(rule: Rule) -> Iterator[_Departure]:
    """MLIR tests a variable where its walk first meets it, and for some kinds never again."""
    uses = Counter(
        used
        for node in rule.match
        if isinstance(node, (OperationNode, OperandNode, AttributeNode))
        for used in node.inputs
    )
    for climb in traversal(rule).climbs:
        uses.update(step.above for step in climb if not isinstance(step.above, OperationNode))
        uses.subtract(step.below for step in climb)
    for node, count in uses.items():
        if count > 1 and isinstance(node, (TypesNode, ResultNode, ResultsNode, CallResultNode)):
            name = shorten(node.label or source_text(node))
            message = f"`{name}` is used {count} times in the match; MLIR 22 checks only the first"
            yield "mlir-repeat", message, node


def _literals(rule: Rule) -> Iterator[_Departure]:
    for node in (*rule.match, *rule.rewrite):
        constant = node.constant if isinstance(node, (AttributeNode, TypeNode)) else None
        if constant is not None and is_of_a_dialect(constant):
            is_wildcard = isinstance(node, AttributeNode) and node in rule.match
            effect = "matches any attribute in its place" if is_wildcard else "fails"
            yield "mlir-literal", f"mlir-pdll 22 cannot read {spell(constant)}, and {effect}", node


def _new_ops(rule: Rule, dialects: Dialects) -> Iterator[_Departure]:
    replacing = replaced_ops(rule)
    for node in rule.rewrite:
        if not isinstance(node, OperationNode):
            continue
        name = f"'{shorten(node.name or '')}'"
        if node in replacing and not node.types and can_infer(dialects, node.name or ""):
            message = f"{name} takes the replaced op's result types; MLIR 22 may infer others"
            yield "mlir-result-types", message, node
        if node.label and not _is_within(node, rule):
            message = f"mlir-pdll 22 may build {name} twice, as a helper's 'let' holds it"
            yield "mlir-built-twice", message, node
