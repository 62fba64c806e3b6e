"""Ops that depend on their own results, as they may in a graph region or an unreachable block.

A rule that shortens a chain, such as one that joins two reshapes, never gets to the end of a cycle.
"""

from __future__ import annotations

from collections import Counter

from interp.ir.core import Module, Op


def _dependents(op: Op) -> list[Op]:
    """Each user once for each use, and the op that holds it."""
    users = [user for result in op.results for user in result.uses]
    return users if op.parent is None else [*users, op.parent]


def places_fed_by_cycles(module: Module) -> set[int]:
    """The starts of the ops on or after a cycle: those that a topological sort leaves over."""
    ops = module.root.walk()
    waiting = Counter(dependent for op in ops for dependent in _dependents(op))
    ready = [op for op in ops if not waiting[op]]
    while ready:
        for dependent in _dependents(ready.pop()):
            waiting[dependent] -= 1
            if not waiting[dependent]:
                ready.append(dependent)
    return {op.start for op in ops if waiting[op]}
