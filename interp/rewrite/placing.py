"""For the rewriter: the place of a new op, and the location and names that it takes over."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.core import CREATED, Block, Op, Value

_RANK_GAP = 1 << 60  # ranks are spread this far apart, and halved to insert between them
_MOST_LOCATIONS = 64  # a long chain of rewrites would otherwise fuse ever more of them


def link(op: Op, block: Block, following: Op | None) -> None:
    """Put `op` before `following`, or last in the block, and give it its rank."""
    previous = block.last if following is None else following.prev
    op.block, op.prev, op.next = block, previous, following
    if previous is None:
        block.first = op
    else:
        previous.next = op
    if following is None:
        block.last = op
    else:
        following.prev = op
    low = previous.rank if previous and previous.start == op.start else None
    high = following.rank if following and following.start == op.start else None
    if low is None:
        op.rank = (high or 0) - _RANK_GAP
    elif high is None:
        op.rank = low + _RANK_GAP
    elif high - low > 1:
        op.rank = (low + high) // 2
    else:
        _spread_ranks(op)


def _spread_ranks(op: Op) -> None:
    """Renumber `op` and as few before it as it takes to find room.

    The room that is asked for each op grows with their number, as in Dietz and Sleator's list
    order, so that an insertion renumbers a logarithmic number of ops on average.
    """
    assert op.next is not None
    high = op.next.rank
    crowded = [op]
    gap = _RANK_GAP
    while (before := crowded[-1].prev) is not None and before.start == op.start:
        room = (high - before.rank) // (len(crowded) + 1)
        if room > len(crowded) << 20:
            gap = room
            break
        crowded.append(before)
    for number, one in enumerate(crowded, start=1):
        one.rank = high - number * gap


def fused_location(root: Op, ops: Sequence[Op]) -> tuple[str, ...]:
    """In an order of their own, since the matcher's depends on other rules and on profiles."""
    located = sorted(ops, key=lambda op: (op is not root, -op.start, -op.rank))
    return tuple({text: None for op in located for text in op.location})[:_MOST_LOCATIONS]


def may_take_name(new: Op | None, old: Op) -> bool:
    """New values take the names of those they replace, so that the users' text can stay.

    A name cannot move up past written text, where a region might have it too.
    """
    if new is None or new.origin != CREATED:
        return False
    return new.block is old.block and new.start >= old.start


def pass_shared_names(old: Op, values: Sequence[Value]) -> None:
    """A name that several results share moves only to all the results of one op."""
    new = values[0].op
    if new is None or new.results != tuple(values) or any(value.name for value in values):
        return
    if may_take_name(new, old):
        for result, value in zip(old.results, values, strict=True):
            value.name = result.name
