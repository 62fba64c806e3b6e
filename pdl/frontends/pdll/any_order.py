"""`AnyOrder(op)` of `std.pdll`: one variant of a rule for each order of an op's two operands."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from attrs import evolve, fields

from pdl.frontends.pdll.problems import Mistake
from pdl.rules.model import CallNode, CallResultNode, Node, OperationNode, Rule

NAME = "AnyOrder"
MAX_ANY_ORDER = 8
"""Ops in one rule whose operands may be in any order. Each doubles the variants."""


def expand_any_order(rule: Rule, spend: Callable[[int], None] = lambda _: None) -> list[Rule]:
    """The rule without its `AnyOrder` calls: as written first, then with operands swapped.

    `spend` is told the number of nodes in the copies before they are made, and may refuse.
    """
    subjects: dict[Node, OperationNode] = {}  # each call and each call's result, to its op
    for node in rule.match:
        if isinstance(node, CallNode) and node.name == NAME:
            subjects[node] = _subject(node, subjects)
        elif isinstance(node, CallResultNode) and node.call in subjects:
            subjects[node] = subjects[node.call]
    ops = [op for op in dict.fromkeys(subjects.values()) if op.operands[0] is not op.operands[1]]
    if len(ops) > MAX_ANY_ORDER:
        limit = f"at most {MAX_ANY_ORDER} ops of a rule, as each doubles its size"
        raise Mistake(f"AnyOrder may be used on {limit}", ops[MAX_ANY_ORDER].span)
    spend((len(rule.match) + len(rule.rewrite)) * (2 ** len(ops) - 1))
    return [
        _variant(rule, number, subjects, [op for bit, op in enumerate(ops) if number >> bit & 1])
        for number in range(1 << len(ops))
    ]


def _subject(call: CallNode, subjects: Mapping[Node, OperationNode]) -> OperationNode:
    if call.negated:
        raise Mistake("AnyOrder cannot be negated: it tests nothing", call.span)
    op = subjects.get(call.args[0], call.args[0])
    if not isinstance(op, OperationNode) or len(op.operands) != 2:
        example = "as in op<arith.addi>(x, y)"
        raise Mistake(f"AnyOrder needs an op that lists exactly two operands, {example}", call.span)
    return op


def _variant(
    rule: Rule, number: int, subjects: Mapping[Node, OperationNode], swapped: list[OperationNode]
) -> Rule:
    labels = {op: node.label for node, op in subjects.items() if node.label}
    copies: dict[Node, Node] = {}

    def renewed(value: Any) -> Any:
        if isinstance(value, Node):
            return copies[subjects.get(value, value)]
        return tuple(map(renewed, value)) if type(value) is tuple else value

    def copied(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        kept = [node for node in nodes if node not in subjects]
        for node in kept:
            changes = {it.name: renewed(getattr(node, it.name)) for it in fields(type(node))}
            if isinstance(node, OperationNode):
                changes["label"] = node.label or labels.get(node)
                changes["operands"] = changes["operands"][:: -1 if node in swapped else 1]
            copies[node] = evolve(node, **changes)
        return tuple(copies[node] for node in kept)

    match, rewrite = copied(rule.match), copied(rule.rewrite)
    return evolve(rule, match=match, root=renewed(rule.root), rewrite=rewrite, variant=number)
