"""The graph that lint and the fuzzer share."""

import pytest

from interp.ir.types import I32, I64
from pdl.tools.cells import CONSTANT, OPERAND, TYPE_EDGE, Cell, Conflict, Edge, TolerantCell


def op_giving(type_, cell_class=Cell):
    op = cell_class()
    op.result(0).part(TYPE_EDGE).demand(CONSTANT, type_)
    return op


def test_merging_ops_merges_their_parts():
    typed, other = op_giving(I32), Cell()
    result = other.result(0)
    typed.merge(other)
    assert result.final is typed.result(0)
    assert result.part(TYPE_EDGE).constant is I32


def test_a_conflict_between_parts_is_found():
    with pytest.raises(Conflict, match="one thing cannot be both i32 and i64"):
        op_giving(I32).merge(op_giving(I64))


def test_a_part_beyond_the_count_is_a_conflict():
    op = Cell()
    op.demand(OPERAND, 1)
    with pytest.raises(Conflict, match="an op with 1 operand has no operand 1"):
        op.part(Edge(OPERAND, 1))


def test_a_tolerant_cell_keeps_the_first_fact():
    op = op_giving(I32, TolerantCell)
    op.merge(op_giving(I64, TolerantCell))
    assert op.result(0).part(TYPE_EDGE).constant is I32
