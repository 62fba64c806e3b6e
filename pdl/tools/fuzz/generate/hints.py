"""Giving a planted match what its native constraints want.

Those of `std.pdll` that chance would seldom satisfy are known by name. Any that returns results is
called, so that an op can be given the attribute that it computes.
"""

from __future__ import annotations

from typing import Any

from interp.bytecode.program import ATTRIBUTE, OP, VALUE, VALUES
from interp.dialects.arith.examples import CONSTANT as DEFAULT_CONSTANT
from interp.ir.attributes import UNIT, Attribute, StringAttr
from interp.ir.types import Type
from interp.natives.binding import NativeError, Natives
from interp.natives.std.constants import splat
from interp.tables.examples import examples_for
from pdl.tools.fuzz.generate.demands import Constraint, Hole
from pdl.tools.fuzz.generate.function import Draft, Sketch, require
from pdl.tools.fuzz.generate.ops import OpMaker
from pdl.tools.fuzz.generate.plant import Planter


def help_constraints(planter: Planter, natives: Natives) -> None:
    for constraint in planter.demand.constraints:
        if all(planter.bound.get(hole) is not None for hole in constraint.args):
            _arrange(planter, constraint)
            if constraint.results and not constraint.call.negated:
                _compute(planter, constraint, natives)


def define_constant(sketch: Sketch, maker: OpMaker, value: int, number: Attribute | None) -> None:
    """Turn an argument into a constant of its user's dialect: `number` everywhere, or any."""
    if value not in sketch.arguments():
        return
    type_ = sketch.types[value]
    constant = maker.literals.constant(type_) if number is None else splat(number, type_)
    user = next(op.name for op in sketch.ops if value in op.operands)
    name, key = examples_for(user).constant or DEFAULT_CONSTANT
    if constant is not None:
        draft = Draft(name, (), {key: constant}, (value,))
        if maker.is_valid(sketch, draft):
            sketch.ops.append(draft)


def _arrange(planter: Planter, constraint: Constraint) -> None:
    sketch, maker, call = planter.sketch, planter.maker, constraint.call
    args = [planter.bound[hole] for hole in constraint.args]
    form = call.name, *[hole.kind for hole in constraint.args]
    if form == ("HasOneUse", VALUE):
        sketch.shared += args * call.negated
    elif call.negated:
        return
    elif form == ("IsSplatOf", VALUE, ATTRIBUTE):
        define_constant(sketch, maker, *args)
    elif form == ("HasNoUses", VALUE):
        sketch.dead += args
    elif form == ("HasAttr", OP, ATTRIBUTE) and isinstance(args[1], StringAttr):
        _set_attribute(planter, args[0], args[1].value, UNIT)
    elif call.name == "ConstantValue" or maker.dice.chance(30 if constraint.results else 10):
        # A native that looks at values or ops is often looking for constants.
        for hole, arg in zip(constraint.args, args, strict=True):
            if hole.kind in (OP, VALUE, VALUES):
                for value in sketch.ops[arg].operands if hole.kind == OP else planter.values(hole):
                    define_constant(sketch, maker, value, None)


def _set_attribute(planter: Planter, at: int, key: str, value: Attribute) -> None:
    ops = planter.sketch.ops
    ops[at] = ops[at]._replace(attributes={**ops[at].attributes, key: value})
    require(planter.maker.is_valid(planter.sketch, ops[at]))


def _compute(planter: Planter, constraint: Constraint, natives: Natives) -> None:
    call, args, results = constraint
    kinds = [tuple([hole.kind for hole in holes]) for holes in (args, results)]
    try:
        returned = natives.bind(call.name, False, *kinds)(*_real(planter, args))
    except NativeError:
        return  # the run will meet it again, and report it
    require(returned is not None)
    for hole, result in zip(results, returned or (), strict=True):
        if isinstance(result, Attribute | Type):
            planter.bound[hole] = result
        for op in planter.demand.ops:
            for key in [key for key, held in op.part("attribute").items() if held is hole]:
                _set_attribute(planter, planter.bound[op], key, result)


def _real(planter: Planter, holes: list[Hole]) -> list[Any]:
    args = [planter.bound[hole] for hole in holes]
    if any(hole.kind in (OP, VALUE, VALUES) for hole in holes):
        reading = planter.sketch.read(planter.maker.dialects)
        for index, hole in enumerate(holes):
            if hole.kind == OP:
                args[index] = reading.ops[args[index]]
            elif hole.kind in (VALUE, VALUES):
                require(reading.values.keys() >= set(planter.values(hole)))
                values = tuple([reading.values[value] for value in planter.values(hole)])
                args[index] = values if hole.kind == VALUES else values[0]
    return args
