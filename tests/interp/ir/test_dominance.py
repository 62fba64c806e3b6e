"""Dominators, against their definition."""

import random

import pytest

from interp.ir.dominance import Dominance, successors
from interp.support.diagnostics import Source
from interp.text.reader import read_module


def reachable(entry, without):
    seen, pending = {without}, [entry]
    while pending:
        if (block := pending.pop()) not in seen:
            seen.add(block)
            pending += successors(block)
    return seen - {without}


@pytest.mark.parametrize("seed", range(40))
def test_a_block_dominates_those_that_cannot_be_reached_without_it(seed):
    dice, size = random.Random(seed), 14
    lines = []
    for number in range(size):
        targets = ", ".join(f"^b{dice.randrange(1, size)}" for _ in range(dice.randint(1, 3)))
        lines.append(f'^b{number}: "toy.br"()[{targets}] : () -> ()\n')
    (op, *_) = read_module(Source("in.mlir", f'"toy.f"() ({{{"".join(lines)}}}) : () -> ()')).ops()
    blocks, dominance = op.regions[0].blocks, Dominance()
    for first in blocks:
        dominated = {second for second in blocks if dominance.dominates(first, second)}
        assert dominated == set(blocks) - reachable(blocks[0], first)
