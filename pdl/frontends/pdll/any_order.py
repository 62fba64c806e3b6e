"""`AnyOrder(op)` of `std.pdll`: one variant of a rule for each order of an op's two operands.

A rule that already has choices or regions stays one rule, and makes one more choice for each op.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping

from attrs import evolve

from pdl.frontends.pdll.problems import Mistake
from pdl.rules.copying import copy_rule
from pdl.rules.model import CallNode, CallResultNode, Node, OperationNode, Rule
from pdl.rules.roots import candidates
from pdl.rules.structure import uses_structure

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
    if uses_structure(rule):
        whole = _variant(rule, 0, subjects, {op: {"any_order": True} for op in ops})
        if len(candidates(whole)) == 1:  # a climb to another root needs to know the order
            return [whole]
    if len(ops) > MAX_ANY_ORDER:
        limit = f"at most {MAX_ANY_ORDER} ops of a rule, as each doubles its size"
        raise Mistake(f"AnyOrder may be used on {limit}", ops[MAX_ANY_ORDER].span)
    spend((len(rule.match) + len(rule.rewrite)) * (2 ** len(ops) - 1))
    variants = []
    for number in range(2 ** len(ops)):  # each bit of the number swaps one op
        swapped = [op for bit, op in enumerate(ops) if (number >> bit) & 1]
        changes = {op: {"operands": op.operands[::-1]} for op in swapped}
        variants.append(_variant(rule, number, subjects, changes))
    return variants


def _subject(call: CallNode, subjects: Mapping[Node, OperationNode]) -> OperationNode:
    if call.negated:
        raise Mistake("AnyOrder cannot be negated: it tests nothing", call.span)
    op = subjects.get(call.args[0], call.args[0])
    if not isinstance(op, OperationNode) or len(op.operands) != 2:
        example = "as in op<arith.addi>(x, y)"
        raise Mistake(f"AnyOrder needs an op that lists exactly two operands, {example}", call.span)
    return op


def _variant(
    rule: Rule,
    number: int,
    subjects: Mapping[Node, OperationNode],
    changed: Mapping[OperationNode, Mapping[str, object]],
) -> Rule:
    changes: defaultdict[Node, dict[str, object]] = defaultdict(dict)
    for node, op in subjects.items():
        if node.label and not op.label:  # as in `let sum = AnyOrder(op<...>)`
            changes[op]["label"] = node.label
    for op, fields in changed.items():
        changes[op].update(fields)
    return evolve(copy_rule(rule, changes, dropped=subjects), variant=number)
