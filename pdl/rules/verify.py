"""What makes a rule valid, whether it came from PDLL or from the `pdl` dialect.

These are the demands of MLIR's verifier, and those that its lowering leaves to a crash: every
variable is bound by a matched op, and all matched ops are connected.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import assert_never

from interp.bytecode.program import OP, TYPE, TYPES, VALUE, VALUES
from interp.support.diagnostics import Diagnostic, PdlError, Span, note
from interp.support.limits import MAX_NESTING
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    TypeNode,
    TypesNode,
)
from pdl.rules.roots import candidates

MAX_ROOTS = 64
"""Each root beyond the first is a loop inside the others, and planning them is polynomial."""

_NOUNS = {OP: "op", VALUE: "value", VALUES: "value range", TYPES: "type range"}
_Fault = tuple[str, Span]


def verify(rules: Iterable[Rule]) -> None:
    """Raise a `PdlError` with the first fault of each invalid rule."""
    diagnostics: dict[Diagnostic, None] = {}  # the variants of one rule have the same faults
    for rule in rules:
        diagnostic = _diagnose(rule)
        if diagnostic is not None:
            diagnostics[diagnostic] = None
    if diagnostics:
        raise PdlError(*diagnostics)


def describe(node: Node) -> str:
    """A node as a message names it: `the value 'x'`, or `this value`."""
    noun = _NOUNS.get(node.kind or "", node.kind)
    return f"the {noun} '{node.label}'" if node.label else f"this {noun}"


def _diagnose(rule: Rule) -> Diagnostic | None:
    # Each check relies on those before it.
    for check in (_misplaced, _malformed, _rootless, _unbound, _unused_ops, _too_large):
        for message, span in check(rule):
            return Diagnostic(message, span.place, rule.title)
    return _disconnected(rule)


def _misplaced(rule: Rule) -> Iterator[_Fault]:
    for node in rule.match:
        if message := _fault_in_match(node):
            yield message, node.span
    for node in rule.rewrite:
        if message := _fault_in_rewrite(node):
            yield message, node.span


def _fault_in_match(node: Node) -> str | None:
    match node:
        case TypeNode() | TypesNode() | AttributeNode() | OperandNode() | OperationNode():
            pass
        case ResultNode() | ResultsNode() | CallResultNode():
            pass
        case CallNode():
            if not node.args:
                return f"the constraint '{node.name}' needs at least one argument"
            if OP in node.result_kinds:
                return f"the constraint '{node.name}' cannot return an op"
        case RangeNode():
            return "a range can be built only in the rewrite"
        case EraseNode() | ReplaceNode():
            return "an op can be erased or replaced only in the rewrite"
        case _:
            assert_never(node)
    return None


def _fault_in_rewrite(node: Node) -> str | None:
    match node:
        case OperandNode():
            return f"{describe(node)} is declared in the rewrite, where nothing binds it"
        case AttributeNode():
            if node.constant is None:
                return "an attribute in the rewrite needs a constant value"
        case OperationNode():
            if not node.name:
                return "an op that the rewrite builds needs a name"
            if "" in dict(node.attributes):
                return "an attribute that the rewrite sets needs a name"
        case CallNode():
            if not (node.args or node.result_kinds):
                return f"the rewrite '{node.name}' needs at least one argument or result"
        case TypeNode() | TypesNode() | ResultNode() | ResultsNode() | CallResultNode():
            pass
        case RangeNode() | EraseNode() | ReplaceNode():
            pass
        case _:
            assert_never(node)
    return None


def _malformed(rule: Rule) -> Iterator[_Fault]:
    for node in (*rule.match, *rule.rewrite):
        if isinstance(node, AttributeNode) and node.type and node.constant is not None:
            yield "an attribute can have a type or a constant value, but not both", node.span
        elif isinstance(node, ReplaceNode) and node.with_op and node.values:
            yield "an op can be replaced with an op or with values, but not both", node.span
        elif isinstance(node, ResultsNode) and node.index is None and not node.is_range:
            yield "all the results of an op are a range, not one value", node.span
        elif isinstance(node, RangeNode):
            element = VALUE if node.range_kind == VALUES else TYPE
            if any(item.kind not in (element, node.range_kind) for item in node.items):
                yield f"a range of {node.range_kind} can hold only {node.range_kind}", node.span


def _rootless(rule: Rule) -> Iterator[_Fault]:
    if not any(isinstance(node, OperationNode) for node in rule.match):
        yield "the rule must match at least one op", rule.span
    if rule.root and not (isinstance(rule.root, OperationNode) and rule.root in rule.match):
        yield "the root of the rewrite must be an op of the match", rule.root.span


def _unbound(rule: Rule) -> Iterator[_Fault]:
    bound: set[Node] = set()
    for node in reversed(rule.match):
        if isinstance(node, OperationNode) or (
            node in bound and not isinstance(node, CallResultNode)
        ):
            bound.update(node.inputs)
    # From the end, so that an unbound variable is reported before its type.
    for node in reversed(rule.match):
        is_free = isinstance(node, OperandNode) or (
            isinstance(node, (AttributeNode, TypeNode, TypesNode)) and node.constant is None
        )
        if is_free and node not in bound:
            yield f"{describe(node)} is not bound: no matched op has it", node.span


def _unused_ops(rule: Rule) -> Iterator[_Fault]:
    used = {rule.root, *(rule.external.args if rule.external else ())}
    for node in reversed((*rule.match, *rule.rewrite)):
        if node in used or not isinstance(node, (ResultNode, ResultsNode)):
            used.update(node.inputs)
    for node in rule.match:
        if isinstance(node, OperationNode) and node not in used:
            users = "another op, a constraint or the rewrite"
            yield f"{describe(node)} is matched but not used by {users}", node.span


def _too_large(rule: Rule) -> Iterator[_Fault]:
    if len(rule.match) <= MAX_ROOTS:
        return
    if len(candidates(rule)) > MAX_ROOTS:
        yield f"the match has more than {MAX_ROOTS} ops that no other op uses", rule.span
    depths: dict[Node, int] = {}
    for node in rule.match:
        below = max((depths[used] for used in node.inputs), default=0)
        depths[node] = below + 1 if isinstance(node, OperationNode) else below
        if depths[node] > MAX_NESTING:
            yield f"ops are nested more than {MAX_NESTING} deep", node.span


def _disconnected(rule: Rule) -> Diagnostic | None:
    roots = candidates(rule)
    if len(roots) == 1:
        return None
    neighbours: dict[Node, list[Node]] = {node: [] for node in rule.match}
    for node in rule.match:
        if isinstance(node, (OperationNode, ResultNode, ResultsNode)):
            for used in node.operands if isinstance(node, OperationNode) else node.inputs:
                neighbours[node].append(used)
                neighbours[used].append(node)
    start = rule.root or roots[0]
    reached, pending = {start}, [start]
    while pending:
        for node in neighbours[pending.pop()]:
            if node not in reached:
                reached.add(node)
                pending.append(node)
    for root in roots:
        if root not in reached:
            message = f"{describe(root)} is not connected to the rest of the match by any value"
            notes = (note("the match starts here", start.span),)
            return Diagnostic(message, root.span.place, rule.title, notes)
    return None
