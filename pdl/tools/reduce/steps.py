"""The kinds of thing that can be dropped from IR.

A step lists such things in a module, and drops any choice of them. Reading one text twice gives the
same list, so a position in it names the same thing in each fresh copy of the module.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from interp.ir.core import Block, Module, Op, Region
from interp.ir.dense import DenseAttr, element_size
from interp.ir.dominance import successors
from interp.rewrite.editor import passed_values
from interp.tables.hooks import hooks_of
from pdl.tools.reduce import facts
from pdl.tools.reduce.surgery import Surgery, function_type, without

_T = TypeVar("_T")
_SHORT_CONSTANT = 8  # these may be shapes, which verifiers read


class Step(NamedTuple):
    size: Callable[[Surgery], int]  # how many things it could drop
    drop: Callable[[Surgery, list[int]], object]  # those at these positions


def dropping(
    things: Callable[[Surgery], Sequence[_T]], drop: Callable[[Surgery, list[_T]], object]
) -> Step:
    def drop_at(edit: Surgery, positions: list[int]) -> None:
        listed = things(edit)
        drop(edit, [listed[position] for position in positions])

    return Step(lambda edit: len(things(edit)), drop_at)


def editable_regions(module: Module) -> list[Region]:
    """Each before those inside it."""
    ops = [op for op in module.root.walk() if op.regions and facts.has_free_body(op)]
    return [region for op in ops for region in op.regions if _removable(region)]


def _removable(region: Region) -> list[Op]:
    return [op for block in region.blocks for op in block if facts.is_removable(op)]


def ops_of_region(number: int) -> Step:
    return dropping(lambda edit: _removable(editable_regions(edit.module)[number]), Surgery.remove)


def whole(change: Callable[[Surgery], object]) -> Step:
    """A change that is made either everywhere or not at all."""
    return Step(lambda _: 1, lambda edit, _: change(edit))


def _parts(
    parts_of: Callable[[Surgery, Op], Iterable[_T]],
    drop: Callable[[Surgery, Op, set[_T]], object],
) -> Step:
    """A step that drops parts of ops, such as operands by their positions."""

    def things(edit: Surgery) -> list[tuple[Op, _T]]:
        return [(op, part) for op in edit.module.root.walk() for part in parts_of(edit, op)]

    def drop_all(edit: Surgery, chosen: list[tuple[Op, _T]]) -> None:
        by_op: dict[Op, set[_T]] = {}
        for op, part in chosen:
            by_op.setdefault(op, set()).add(part)
        for op, parts in by_op.items():
            if op.block is not None or op is edit.module.root:
                drop(edit, op, parts)

    return dropping(things, drop_all)


def _parameters(edit: Surgery, op: Op) -> Iterable[int]:
    return range(len(function_type(op).inputs) if edit.can_retype(op) else 0)


def _returns(edit: Surgery, op: Op) -> Iterable[int]:
    return range(len(function_type(op).results) if edit.can_retype(op) else 0)


def _operands(_: Surgery, op: Op) -> Iterable[int]:
    is_free = facts.is_made_up(op) and "operandSegmentSizes" not in op.attributes
    return range(len(op.operands) if is_free and not op.successors else 0)


def _drop_operands(edit: Surgery, op: Op, positions: set[int]) -> None:
    edit.set_operands(op, without(op.operands, positions))


def _unused_results(_: Surgery, op: Op) -> Iterable[int]:
    is_free = facts.is_made_up(op) and not op.regions and "resultSegmentSizes" not in op.attributes
    return [result.index for result in op.results if is_free and not result.uses]


def _wrapper(_: Surgery, op: Op) -> Iterable[Op]:
    return [op] if facts.can_unwrap(op) else []


def _long_constant(_: Surgery, op: Op) -> Iterable[DenseAttr]:
    value = op.attributes.get("value") if op.has_trait("ConstantLike") else None
    is_long = isinstance(value, DenseAttr) and (value.type.count or 0) > _SHORT_CONSTANT
    return [value] if isinstance(value, DenseAttr) and is_long else []


def _splat(edit: Surgery, op: Op, values: set[DenseAttr]) -> None:
    (value,) = values
    edit.set_attributes(
        op, {"value": DenseAttr(value.type, value.data[: element_size(value.type)])}
    )


def _edges(_: Surgery, op: Op) -> Iterable[int]:
    return range(len(op.successors) if passed_values(op) is not None else 0)


def _straighten(edit: Surgery, branch: Op, dropped: set[int]) -> None:
    """Always take the first edge that stays, and tidy the blocks up."""
    assert branch.block is not None
    region = branch.block.region
    taken = min(without(range(len(branch.successors)), dropped), default=0)
    target = branch.successors[taken]
    first = sum(len(block.arguments) for block in branch.successors[:taken])
    passed = [value for _, value in passed_values(branch) or ()]
    edit.insert_before(branch, [branch])
    name = hooks_of(branch.name).jump
    assert name is not None
    jump = edit.module.dialects.signature(name)
    edit.build(jump, passed[first : first + len(target.arguments)], [target])
    edit.erase(branch)
    edit.erase_blocks([b for b in region.blocks if not edit.dominance.is_reachable(b)])
    _join_blocks(edit, region)


def _join_blocks(edit: Surgery, region: Region) -> None:
    """Append each block to the only one that jumps to it."""
    sources: dict[Block, list[Op | None]] = {}
    for block in region.blocks:
        for target in successors(block):
            sources.setdefault(target, []).append(block.last)
    for block, (jump, *others) in sources.items():
        if jump is not None and jump.name == hooks_of(jump.name).jump and not others:
            edit.insert_before(jump)
            for argument, value in zip(block.arguments, jump.operands, strict=True):
                edit.replace_uses(argument, value)
            for op in block:
                edit.move(op)
            edit.erase(jump)
            edit.erase_blocks([block])


WITHIN_OPS = (
    _parts(_edges, _straighten),
    _parts(_wrapper, lambda edit, op, _: edit.unwrap(op)),
    _parts(_returns, Surgery.drop_returns),
    _parts(_operands, _drop_operands),
    _parts(_parameters, Surgery.drop_parameters),
    _parts(_unused_results, Surgery.drop_results),
    _parts(
        lambda _, op: facts.spare_attributes(op),
        lambda edit, op, names: edit.set_attributes(op, dict.fromkeys(names)),
    ),
    _parts(_long_constant, _splat),
)
