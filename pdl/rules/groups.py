"""The shape of a rule's operand or result list, which decides how an op's values are grouped."""

from __future__ import annotations

from collections.abc import Sequence

from interp.bytecode.program import TYPES, VALUES, Group
from interp.ir.groups import Shape
from pdl.rules.model import Node, OperationNode, ResultsNode

LONE_RANGE: Shape = (True,)
"""The shape of a list that stands for all the values, whatever groups the op has."""


def shape_of(entries: Sequence[Node]) -> Shape:
    return tuple([entry.kind in (VALUES, TYPES) for entry in entries])


def selected_group(node: ResultsNode) -> Group:
    """The group that `pdl.results` selects.

    Where the op's own list has that entry as a group, it is the same group. Elsewhere the number
    refers to the op's table.
    """
    if node.index is not None and isinstance(node.parent, OperationNode):
        shape = shape_of(node.parent.types)
        if shape != LONE_RANGE and node.index < len(shape) and any(shape[: node.index + 1]):
            return Group(node.index, shape)
    return Group(node.index)
