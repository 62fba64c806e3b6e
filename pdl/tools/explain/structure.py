"""What a miss owes to the helpers of `match.pdll`: choices, bodies and moved axes."""

from __future__ import annotations

from attrs import evolve

from interp.ir.core import Op, Value
from interp.ir.structure import body_of, terminator_of
from interp.natives.std.axes import axes_moved
from interp.support.diagnostics import shorten
from pdl.rules.misses import Bindings, FailedConstraint, NoProducer, WrongName
from pdl.rules.model import AnyOfNode, Node, OperationNode, ResultNode, ResultsNode, ThroughNode
from pdl.tools.explain.current_ir import CurrentIr
from pdl.tools.explain.near_misses import NearMiss
from pdl.tools.quoting import listing

_AXIS_TESTS = ("AxesMoved", "MovesAxes", "KeepsAxes", "IsSpreadAlong")


def stands_for(entry: Node) -> list[Node]:
    """An operand of the rule, the options that it has, and the ops whose results those are."""
    nodes = [entry]
    for node in nodes:
        if isinstance(node, (AnyOfNode, ThroughNode, ResultNode, ResultsNode)):
            nodes += [inner for inner in node.inputs if inner not in nodes]
    return nodes


def as_matched(node: OperationNode, bindings: Bindings) -> OperationNode:
    """The op with its operands in the order that the walk took."""
    op = bindings[node]
    if not (node.any_order and isinstance(op, Op) and op.operands):
        return node
    first, second = [bindings.get(entry) for entry in node.operands]
    is_swapped = second is op.operands[0] and first is not op.operands[0]
    return evolve(node, operands=node.operands[::-1]) if is_swapped else node


def structure_hint(near: NearMiss, ir: CurrentIr) -> str | None:
    reason = near.miss.reason
    if isinstance(reason, (WrongName, NoProducer)):
        return _other_options(near)
    if not isinstance(reason, FailedConstraint):
        return None
    match reason.args:
        case (Op() as op, _) if reason.name == "BodyIs":
            return _body(op)
        case (Value() as source, Value() as value, *_) if reason.name in _AXIS_TESTS:
            start, end = ir.spell(source), ir.spell(value)
            if (moved := axes_moved(source, value)) is None:
                return f"the axes of {start} cannot be followed to {end}, or go two ways"
            return f"the axes of {start} become {moved} of {end}"
    return None


def _other_options(near: NearMiss) -> str | None:
    """What else the choices at the place of the miss would have taken."""
    missed = near.miss.node
    choices = [node for node in near.miss.bindings if isinstance(node, (AnyOfNode, ThroughNode))]
    outermost = next((node for node in choices if missed in stands_for(node)), None)
    options = stands_for(outermost) if outermost else []
    ops = [node for node in options if isinstance(node, OperationNode)]
    names = [op.name for op in ops if op.name and op not in stands_for(missed)]
    names += [name for node in options if isinstance(node, ThroughNode) for name in node.names]
    others = {f"'{shorten(name)}'": None for name in names}
    return f"the rule also takes {listing(others)} there" if others else None


def _body(op: Op) -> str:
    body = body_of(op) if len(op.regions) == 1 else None
    if body is None:
        return f"'{shorten(op.name)}' does not have one region of one block"
    end = terminator_of(body)
    names = [f"'{shorten(inner.name)}'" for inner in body if inner is not end]
    return f"the body holds {listing(names) or 'no op'}"
