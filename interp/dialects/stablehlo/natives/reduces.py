"""For the StableHLO library: reduces with several results.

Result `i` of `n` belongs with operands `i` and `n + i`, and with the same arguments of the body.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from interp.dialects.stablehlo.natives.control import can_replace, plain_return
from interp.dialects.stablehlo.natives.elements import identity_of, is_plain
from interp.ir.core import Argument, Block, Op, Value
from interp.ir.types import element_type
from interp.natives.declare import constraint, rewrite
from interp.natives.std import constants
from interp.natives.std.constants import SOURCE_DEPTH, is_broadcast
from interp.natives.std.ops import has_no_extra_attributes
from interp.rewrite.rewriter import Rewriter
from interp.tables.effects import is_always_pure
from interp.tables.verify import types_of

_Item = TypeVar("_Item")


class _Body(NamedTuple):
    block: Block
    returned: Sequence[Value]


class _Needs(NamedTuple):
    results: list[int]
    ops: set[Op]  # in the body


def _body(reduce: Op) -> _Body | None:
    """That of a well-formed reduce with no extra attributes, if it is pure and has no regions."""
    is_reduce = reduce.name == "stablehlo.reduce" and len(reduce.regions) == 1
    end = plain_return(reduce.regions[0]) if is_reduce and has_no_extra_attributes(reduce) else None
    if end is None:
        return None
    block, count = reduce.regions[0].blocks[0], len(reduce.results)
    if not len(reduce.operands) == len(block.arguments) == 2 * len(end.operands) == 2 * count:
        return None
    is_pure = all(op is end or (is_always_pure(op) and not op.regions) for op in block)
    return _Body(block, end.operands) if is_pure else None


def _needs(reduce: Op, body: _Body) -> _Needs:
    """The results that are used, those that they depend on, and the ops that compute them."""
    results = {result.index for result in reduce.results if result.uses}
    ops: set[Op] = set()
    pending = [body.returned[index] for index in results]
    while pending:
        value = pending.pop()
        if value.block is not body.block:
            continue
        if isinstance(value, Argument):
            index = value.index % len(body.returned)
            if index not in results:
                results.add(index)
                pending.append(body.returned[index])
        elif value.op is not None and value.op not in ops:
            ops.add(value.op)
            pending += value.op.operands
    return _Needs(sorted(results), ops)


def _of_results(items: Sequence[_Item], results: Sequence[int]) -> list[_Item]:
    """The operands or arguments that belong with these results."""
    return [items[start + index] for start in (0, len(items) // 2) for index in results]


@constraint(name="HloHasNeedlessResults", reads="users", depth=0)
def has_needless_results(reduce: Op) -> bool:
    body = None if all(result.uses for result in reduce.results) else _body(reduce)
    return body is not None and 0 < len(_needs(reduce, body).results) < len(reduce.results)


@rewrite(name="HloDropNeedlessResults")
def drop_needless_results(rewriter: Rewriter, reduce: Op) -> None:
    body = _body(reduce)
    assert body is not None
    needs, regions = _needs(reduce, body), rewriter.regions
    kept = [reduce.results[index] for index in needs.results]
    operands = _of_results(reduce.operands, needs.results)
    smaller = rewriter.create(reduce.name, operands, reduce.attributes, types_of(kept))
    arguments = _of_results(body.block.arguments, needs.results)
    copies: dict[Value, Value] = {}
    copies.update(zip(arguments, regions.add_body(smaller, types_of(arguments)), strict=True))
    regions.copy([op for op in body.block if op in needs.ops], copies)
    returned = [body.returned[index] for index in needs.results]
    regions.yield_values(smaller, [copies.get(value, value) for value in returned])
    for old, new in zip(kept, smaller.results, strict=True):
        rewriter.replace_uses(old, new)
    rewriter.erase(reduce)


def _starts_from_identity(reduce: Op, body: _Body, index: int) -> bool:
    """Whether this result combines its own two arguments, by an op whose identity it starts at."""
    step = body.returned[index].op
    pair = _of_results(body.block.arguments, [index])
    if step is None or [*step.operands] not in (pair, pair[::-1]) or not is_plain(step):
        return False
    source, initial = _of_results(reduce.operands, [index])
    if len({element_type(it.type) for it in (source, initial, *pair, *step.results)}) != 1:
        return False
    identity = identity_of(step.name, source.type)
    return identity is not None and constants.is_splat_of(initial, identity)


@constraint(name="HloKeepsInputs", reads="producers", depth=SOURCE_DEPTH, through=is_broadcast)
def keeps_inputs(reduce: Op) -> bool:
    body, count = _body(reduce), len(reduce.results)
    if body is None or not can_replace(reduce, reduce.operands[:count]):
        return False
    return all(_starts_from_identity(reduce, body, index) for index in range(count))


@rewrite(name="HloInputs")
def inputs(_: Rewriter, reduce: Op) -> Sequence[Value]:
    return reduce.operands[: len(reduce.results)]
