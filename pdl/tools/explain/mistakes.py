"""Hints for the usual mistakes. Where a hint says that a rule would match, that was tried."""

from __future__ import annotations

from typing import assert_never

from interp.ir.attributes import ArrayAttr, Attribute, DenseArrayAttr, FloatAttr, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.dense import DenseAttr
from interp.ir.strings import quote
from interp.ir.types import IntegerType
from interp.support.diagnostics import Diagnostic, counted, did_you_mean, shorten
from pdl.frontends import is_pdll
from pdl.rules.misses import (
    Entity,
    FailedConstraint,
    MissingAttribute,
    MissingResult,
    NoProducer,
    NotInRegion,
    NotTheSame,
    NoUser,
    WrongConstant,
    WrongName,
    WrongOperands,
    WrongResult,
    WrongResults,
)
from pdl.rules.model import CallNode, OperationNode
from pdl.tools.explain.current_ir import CurrentIr
from pdl.tools.explain.near_misses import MissFinder, NearMiss, edited, tested_constant
from pdl.tools.explain.structure import structure_hint
from pdl.tools.quoting import listing, spell
from pdl.tools.similar_names import closest

Hint = tuple[str | None, list[Diagnostic]]
"""A hint, and the places that it speaks of."""

_MOST_SWAPS = 8


def hint_for(near: NearMiss, ir: CurrentIr, finder: MissFinder) -> Hint:
    miss = near.miss
    if hint := _swapped(near, finder):
        return hint, []
    if hint := structure_hint(near, ir):
        return hint, []
    match miss.reason:
        case FailedConstraint(args=args):
            if (constant := tested_constant(miss)) is not None:
                return f"{ir.spell(args[0])} is {spell(constant)}", []
            return _second_use(near, args, ir) or (_extra_attributes(args), [])
        case WrongName(expected):
            is_known = expected in ir.names or ir.module.dialects.op(expected) is not None
            if not is_known and closest(expected, [miss.op.name]):
                return f"no op is named '{expected}'; {did_you_mean(miss.op.name)}", []
        case MissingAttribute(name):
            key = closest(name, miss.op.attributes)
            return key and did_you_mean(shorten(key)), []
        case WrongConstant(literal, found):
            return _other_type(literal, found, is_literal=True), []
        case NotTheSame(bound, found):
            return _other_type(bound, found, is_literal=False), []
        case WrongOperands() | WrongResults() | WrongResult() | MissingResult():
            pass
        case NoProducer() | NoUser() | NotInRegion():
            pass
        case _:
            assert_never(miss.reason)
    return None, []


def _swapped(near: NearMiss, finder: MissFinder) -> str | None:
    bindings = near.miss.bindings
    ops = [node for node in bindings if isinstance(node, OperationNode) and len(node.operands) == 2]
    for node in [node for node in ops if not node.any_order][:_MOST_SWAPS]:
        if finder.matches(edited(near.rule, node, operands=node.operands[::-1]), near.root):
            op = bindings[node]
            assert isinstance(op, Op)
            hint = f"the rule would match with the operands of '{shorten(op.name)}' swapped"
            may_commute = op.signature.info is None or op.has_trait("Commutative")
            if may_commute and is_pdll(node.span.source):
                hint += "; AnyOrder in std.pdll tries both orders"
            return hint
    return None


def _second_use(near: NearMiss, args: tuple[Entity, ...], ir: CurrentIr) -> Hint | None:
    """For any constraint that speaks of uses, as the user's own may."""
    call = near.miss.node
    assert isinstance(call, CallNode)
    if call.negated or not ("Use" in call.name or "use" in call.name.lower().split("_")):
        return None
    matched = {entity for entity in near.miss.bindings.values() if isinstance(entity, Op)}
    for arg in args:
        for value in arg.results if isinstance(arg, Op) else [arg]:
            if isinstance(value, Value) and len(value.uses) > 1:
                hint = f"{ir.spell(value)} has {counted(len(value.uses), 'use')}"
                other = next((user for user in value.uses if user not in matched), None)
                if other is None:
                    return f"{hint}, all within the match", []
                if other.results and not any(result.uses for result in other.results):
                    hint += "; nothing uses this user, so --dce may remove it"
                return hint, [ir.note(f"{ir.spell(value)} is also used here", other)]
    return None


def _extra_attributes(args: tuple[Entity, ...]) -> str | None:
    """The bundled libraries leave an op alone if a rewrite would lose these."""
    for arg in args:
        if isinstance(arg, Op) and (info := arg.signature.info) is not None:
            keys = [f"'{shorten(key)}'" for key in arg.attributes if key not in info.own_names]
            if keys:
                return f"'{shorten(arg.name)}' has attributes beside its own: {listing(keys)}"
    return None


def _other_type(expected: object, found: object, is_literal: bool) -> str | None:
    if not (isinstance(expected, Attribute) and isinstance(found, Attribute)):
        return None
    numbers = _numbers(expected)
    if numbers is None or numbers != _numbers(found):
        return None
    if type(expected) is type(found) is FloatAttr and expected.type is found.type:
        return "floats are compared by their bits, so 0.0 is not -0.0"
    hint = "the values are equal, but their types are not"
    if is_literal:
        hint += f"; the file's is attr<{quote(spell(found))}>"
    return hint


def _numbers(attribute: Attribute | None) -> list[float] | None:
    if isinstance(attribute, (IntegerAttr, FloatAttr)):
        return [attribute.value]
    if isinstance(attribute, DenseArrayAttr) and isinstance(attribute.element, IntegerType):
        return list(attribute.values)
    if isinstance(attribute, DenseAttr) and attribute.is_known_splat:
        return _numbers(attribute.splat())
    if isinstance(attribute, ArrayAttr):
        items = [item.value for item in attribute.values if isinstance(item, IntegerAttr)]
        return list(items) if len(items) == len(attribute.values) else None
    return None
