"""Comparing the graphs of two rules: whether one covers the other, and whether they overlap."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from interp.tables.registry import Dialects
from pdl.rules.model import Rule
from pdl.tools.cells import (
    CONSTANT,
    OPERAND,
    PRODUCER_EDGE,
    SIDES,
    TYPE_EDGE,
    Cell,
    Conflict,
    Edge,
    whole_list,
)
from pdl.tools.lint.graph import Call, RuleGraph

_ALWAYS_THERE = (TYPE_EDGE, *map(whole_list, SIDES))


class Embedding(NamedTuple):
    """Where each cell of one graph lies in another, and the constraints not known to hold there."""

    cells: dict[Cell, Cell]
    assumed: list[Call]


def embed(
    general: RuleGraph, specific: RuleGraph, op: Cell, assumed: Sequence[Call] = ()
) -> Embedding | None:
    """How `general` matches at `op` of any IR that `specific` describes, if constraints hold."""
    found = Embedding({}, [])
    if general.is_partial:
        return None
    if not (general.has_one_root and _map_onto(general.root, op, found.cells)):
        return None

    def images(cells: Sequence[Cell]) -> tuple[Cell, ...]:
        return tuple([found.cells.setdefault(cell.final, Cell()) for cell in cells])

    for node, args, results in general.calls:
        for cell in [arg.final for arg in args]:
            if cell not in found.cells and CONSTANT in cell.facts:
                found.cells[cell] = specific.constant(cell.constant)
        mapped_args = images(args)
        calls = (*specific.calls, *assumed)
        known = next((call for call in calls if call.asks(node, mapped_args)), None)
        if known is None:
            found.assumed.append(Call(node, mapped_args, images(results)))
            continue
        if known.node.negated != node.negated:
            return None
        for cell, given in zip(results, known.results, strict=True):
            if not _map_onto(cell, given, found.cells):
                return None
    return found


def _map_onto(cell: Cell, onto: Cell, mapped: dict[Cell, Cell]) -> bool:
    """Whether `onto` has all the facts and parts of `cell`. Adds them to `mapped`."""
    cell, onto = cell.final, onto.final
    if cell in mapped:
        return mapped[cell].final is onto
    mapped[cell] = onto
    if not cell.facts.items() <= onto.facts.items():
        return False
    for edge, part in cell.parts.items():
        if not (_has_part(onto, edge) and _map_onto(part, onto.part(edge), mapped)):
            return False
    return True


def _has_part(cell: Cell, edge: Edge) -> bool:
    is_rest_of_list = edge.start is not None  # which may be empty
    return edge in cell.parts or edge in _ALWAYS_THERE or is_rest_of_list


def overlap(first: Rule, second: Rule, dialects: Dialects) -> bool:
    """Whether both can match one op of typical IR, in which no value depends on itself."""
    try:
        one = RuleGraph(first, is_typical=True)
        other = RuleGraph(second, is_typical=True)
        if one.is_partial or other.is_partial:
            return False
        one.root.merge(other.root)
        for value, cell in other.constants.items():
            one.constant(value).merge(cell)
        one.share_types(dialects)
        other.share_types(dialects)
        one.calls += other.calls
        one.check_calls()
    except Conflict:
        return False
    return _is_acyclic(one.root.final, {})


def _is_acyclic(op: Cell, known: dict[Cell, bool]) -> bool:
    if op not in known:
        known[op] = False  # the answer if the walk comes back here
        operands = op.parts_in(OPERAND).values()
        producers = [one.part(PRODUCER_EDGE) for one in operands if PRODUCER_EDGE in one.parts]
        known[op] = all(_is_acyclic(producer, known) for producer in producers)
    return known[op]
