"""Giving a planted op the regions that its rule looks into.

The ops of a body are planted like any others. They end up inside because only the body uses them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from interp.ir.structure import body_of, terminator_of
from interp.ir.types import I32, Type
from interp.tables.registry import Dialects
from pdl.tools.fuzz.generate.function import Body, FunctionDraft, MisfitError, OpDraft, require

_TERMINATOR = "fuzz.yield"


class BodyForm(NamedTuple):
    """The types that a body takes and yields, and the name of the op that ends it."""

    arguments: Sequence[Type]
    yields: Sequence[Type]
    terminator: str


def body_form(
    function: FunctionDraft, at: int, dialects: Dialects, arguments: int, yields: int
) -> BodyForm:
    """That of the region which the op was made with, or for an unknown op one with these counts."""
    draft = function.ops[at]
    require(not draft.bodies)
    if not draft.regions:
        require(dialects.op(draft.name) is None)
        type_ = next(iter(function.types_of(draft.results + draft.operands)), I32)
        return BodyForm([type_] * arguments, [type_] * yields, _TERMINATOR)
    op = function.read(dialects).ops[at]
    body = body_of(op) if len(op.regions) == 1 else None
    end = terminator_of(body) if body else None
    if body is None or end is None or arguments > len(body.arguments) or yields > len(end.operands):
        raise MisfitError
    takes, gives = [one.type for one in body.arguments], [one.type for one in end.operands]
    return BodyForm(takes, gives, end.name)


def set_bodies(function: FunctionDraft, at: int, bodies: Mapping[int, Body]) -> None:
    """The regions before the last of these, which the rule does not look into, yield nothing."""
    empty = Body((), (), _TERMINATOR)
    listed = tuple([bodies.get(region, empty) for region in range(max(bodies) + 1)])
    function.ops[at] = function.ops[at]._replace(regions="", bodies=listed)


def apply_in_body(function: FunctionDraft, at: int, dialects: Dialects, name: str) -> None:
    """Make the op's body one op of this name, as `BodyIs` wants."""
    if function.ops[at].bodies:
        return
    form = body_form(function, at, dialects, arguments=2, yields=1)
    arguments = tuple(map(function.value, form.arguments))
    results = tuple(map(function.value, form.yields))
    function.ops.append(OpDraft(name, arguments, {}, results))
    set_bodies(function, at, {0: Body(arguments, results, form.terminator)})
