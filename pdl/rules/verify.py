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
from pdl.rules.conditions import ALWAYS, MAX_CASES, NEVER, TooManyCasesError, implies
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
from pdl.rules.roots import candidates, reached_by_operands
from pdl.rules.structure import Structure, is_choice, structure_nodes, uses_structure, walk_order

MAX_ROOTS = 64
"""Each root beyond the first is a loop inside the others, and planning them is polynomial."""

MAX_CHOICES = 256
"""Each choice is a loop inside the others, and a condition may list all that are around it."""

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
    checks = [_misplaced, _malformed, _rootless, _unbound, _unused_ops, _too_large]
    if uses_structure(rule):
        checks += [_malformed_structure, _absent]
    for check in checks:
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
        case AnyOfNode() | ThroughNode() | OrElseNode() | ArgumentNode() | YieldsNode():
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
        case AnyOfNode() | ThroughNode() | OrElseNode() | ArgumentNode() | YieldsNode():
            return "choices and regions can be matched only before the rewrite"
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
        if isinstance(node, (OperationNode, YieldsNode)) or (
            node in bound and not isinstance(node, (CallResultNode, OrElseNode))
        ):
            bound.update(node.inputs)
    # From the end, so that an unbound variable is reported before its type.
    for node in reversed(rule.match):
        is_free = isinstance(node, (OperandNode, AnyOfNode, ThroughNode)) or (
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
    if sum(map(is_choice, rule.match)) > MAX_CHOICES:
        yield f"the match has more than {MAX_CHOICES} choices; split the rule", rule.span
    if len(candidates(rule)) > MAX_ROOTS:
        yield f"the match has more than {MAX_ROOTS} ops that no other op uses", rule.span
    depths: dict[Node, int] = {}
    for node in rule.match:
        below = max((depths[used] for used in node.inputs), default=0)
        depths[node] = below + 1 if isinstance(node, OperationNode) else below
        if depths[node] > MAX_NESTING:
            yield f"ops are nested more than {MAX_NESTING} deep", node.span


def _malformed_structure(rule: Rule) -> Iterator[_Fault]:
    walked = set(walk_order(rule))
    has_one_root = len(candidates(rule)) == 1
    for node in structure_nodes(rule):
        values = node.inputs
        if isinstance(node, (ArgumentNode, YieldsNode)):
            values = node.inputs[1:]
            if not isinstance(node.op, OperationNode):
                yield "a region must be that of an op of the match", node.span
        if isinstance(node, OperationNode):
            if len(node.operands) != 2 or not has_one_root:
                yield "only two operands in a match with one root can swap in one step", node.span
        elif not isinstance(node, OrElseNode) and any(value.kind != VALUE for value in values):
            yield "expected one value here, but found a range", node.span
        if isinstance(node, YieldsNode) and node not in walked:
            yield "a region cannot yield a value that is computed from its own op", node.span


def _absent(rule: Rule) -> Iterator[_Fault]:
    """What some choices leave without a value must not be needed under those choices."""
    try:
        structure = Structure(rule)
    except TooManyCasesError:
        limit = f"more than {MAX_CASES} combinations of alternatives"
        yield f"a part of the match is shared by {limit}; split the rule", rule.span
        return
    for node in rule.match:
        if isinstance(node, CallNode) and structure.present[node] == NEVER:
            message = f"'{node.name}' never applies: its arguments are in different alternatives"
            yield message, node.span
        elif not implies(structure.met[node], structure.present[node]):
            source = "an alternative that may not be taken"
            yield f"{describe(node)} is matched against the IR, but comes from {source}", node.span
    for node in rule.rewrite + ((rule.external,) if rule.external else ()):
        for used in node.inputs:
            if structure.present.get(used, ALWAYS) != ALWAYS:
                name = describe(used) if used.label else "what it uses"
                yield f"the rewrite needs {name}, which only some alternatives match", node.span


def _disconnected(rule: Rule) -> Diagnostic | None:
    roots = candidates(rule)
    if len(roots) == 1:
        return None
    neighbours: dict[Node, list[Node]] = {node: [] for node in rule.match}
    for node in reached_by_operands(roots):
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
            notes = [note("the match starts here", start.span)]
            if uses_structure(rule):
                notes.append(note("a value below a choice or in a region connects nothing"))
            return Diagnostic(message, root.span.place, rule.title, tuple(notes))
    return None
