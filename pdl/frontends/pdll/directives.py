"""The helpers of `match.pdll` that are no natives: a call of one becomes a node of the rule."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from interp.bytecode.program import VALUE
from interp.ir.attributes import ArrayAttr, Attribute, IntegerAttr, StringAttr
from pdl.frontends import library
from pdl.frontends.pdll import any_order, terms
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    AttributeNode,
    CallResultNode,
    Node,
    OperationNode,
    OrElseNode,
    ResultNode,
    ResultsNode,
    ThroughNode,
    YieldsNode,
)

Add = Callable[..., Node]
"""Adds a node to the rule, given its class and its fields."""


class MisuseError(Exception):
    """The arguments of a directive do not fit it."""


def is_directive(helper: terms.Helper) -> bool:
    """Only the bundled file declares them; a user may have natives of the same names."""
    if helper.name not in DIRECTIVES:
        return False
    bundled = os.path.join(library.folder(), "match.pdll")
    return os.path.realpath(helper.span.source.name) == os.path.realpath(bundled)


def lower_directive(name: str, arguments: Sequence[Node], add: Add) -> Node:
    return DIRECTIVES[name](add, *arguments)


def _any_of(add: Add, first: Node, second: Node) -> Node:
    return add(AnyOfNode, first, second)


def _optional(add: Add, op: Node) -> Node:
    while isinstance(op, CallResultNode) and op.call.name == any_order.NAME:
        op = op.call.args[0]
    first = op.operands[0] if isinstance(op, OperationNode) and op.operands else None
    if isinstance(first, ResultsNode) and first.index is None:  # an op that stands for its result
        first = add(ResultNode, first.parent, 0)
    if first is None or first.kind != VALUE:
        example = "as in op<stablehlo.convert>(x)"
        raise MisuseError(f"Optional needs an op whose first operand is one value, {example}")
    return add(AnyOfNode, add(ResultNode, op, 0), first)


def _through(add: Add, source: Node, names: Node) -> Node:
    literal = _literal(names)
    items = literal.values if isinstance(literal, ArrayAttr) else (literal,)
    spelled = [item.value for item in items if isinstance(item, StringAttr)]
    if not items or len(spelled) != len(items):
        example = 'as in attr<[{["stablehlo.convert", "stablehlo.reshape"]}]>'
        raise MisuseError(f"Through needs the names of the ops as a literal, {example}")
    return add(ThroughNode, source, tuple(sorted(set(spelled))))


def _or_else(add: Add, first: Node, second: Node) -> Node:
    return add(OrElseNode, first, second)


def _argument(add: Add, op: Node, region: Node, number: Node) -> Node:
    return add(ArgumentNode, op, _number(region, "a region"), _number(number, "an argument"))


def _yields(add: Add, op: Node, region: Node, number: Node, value: Node) -> Node:
    numbers = _number(region, "a region"), _number(number, "a yielded value")
    return add(YieldsNode, op, *numbers, value)


def _literal(node: Node) -> Attribute | None:
    return node.constant if isinstance(node, AttributeNode) else None


def _number(node: Node, what: str) -> int:
    literal = _literal(node)
    if not isinstance(literal, IntegerAttr) or literal.value < 0:
        raise MisuseError(f'the number of {what} must be a literal from 0 up, as in attr<"0">')
    return literal.value


DIRECTIVES: dict[str, Callable[..., Node]] = {
    "AnyOf": _any_of,
    "Optional": _optional,
    "Through": _through,
    "OrElse": _or_else,
    "RegionArgument": _argument,
    "RegionYields": _yields,
}
