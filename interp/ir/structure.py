"""What lies beyond an op's own parts: a body, a chain of producers, and the ops around it."""

from __future__ import annotations

from collections.abc import Container, Iterator

from interp.ir.core import Block, Op, Value

MAX_SKIPPED = 32
"""Ops in one chain. This keeps time linear, and ends a cycle in a graph region."""


def body_of(op: Op, region: int = 0) -> Block | None:
    """The block of a region that has just one."""
    blocks = op.regions[region].blocks if region < len(op.regions) else ()
    return blocks[0] if len(blocks) == 1 else None


def terminator_of(body: Block) -> Op | None:
    """The last op, unless it has results or its table says that it is no terminator."""
    last = body.last
    if last is None or last.results:
        return None
    return last if last.signature.info is None or last.has_trait("Terminator") else None


def argument_of(op: Op, region: int, number: int) -> Value | None:
    body = body_of(op, region)
    return body.arguments[number] if body and number < len(body.arguments) else None


def yielded_by(op: Op, region: int, number: int) -> Value | None:
    body = body_of(op, region)
    last = terminator_of(body) if body else None
    return last.operands[number] if last and number < len(last.operands) else None


def sources_of(value: Value, names: Container[str]) -> list[Value]:
    """The value, then the operand of each producer in turn that has one of these names.

    An op with several operands or results ends the chain, as skipping it would ignore the others.
    """
    sources = [value]
    while len(sources) <= MAX_SKIPPED:
        op = sources[-1].op
        if op is None or op.name not in names or len(op.operands) != 1 or len(op.results) != 1:
            break
        sources.append(op.operands[0])
    return sources


def enclosing_ops(op: Op | None) -> Iterator[Op]:
    """The op itself, and then each op around it."""
    while op is not None:
        yield op
        op = op.parent
