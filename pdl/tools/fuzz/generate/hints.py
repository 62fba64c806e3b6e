"""Giving a planted match what its native constraints want.

The built-in ones that chance would seldom satisfy are known by name. Any that returns results is
called, so that an op can be given the attribute that it computes.
"""

from __future__ import annotations

from interp.bytecode.program import ATTRIBUTE, OP, VALUE, VALUES
from interp.dialects.arith.examples import CONSTANT as DEFAULT_CONSTANT
from interp.ir.attributes import UNIT, Attribute, FloatAttr, IntegerAttr, StringAttr
from interp.ir.types import FloatType, Type, element_type
from interp.natives.binding import NativeError, Natives
from interp.natives.std.constants import splat
from interp.tables.examples import examples_for
from pdl.tools.cells import (
    Cell,
)
from pdl.tools.fuzz.generate.bodies import apply_in_body
from pdl.tools.fuzz.generate.function import FunctionDraft, OpDraft, require
from pdl.tools.fuzz.generate.ops import OpMaker
from pdl.tools.fuzz.generate.patterns import Constraint
from pdl.tools.fuzz.generate.plant import Planter


def help_constraints(planter: Planter, natives: Natives) -> None:
    for constraint in planter.pattern.constraints:
        if all(map(planter.bound.has, constraint.args)):
            _arrange(planter, constraint)
            if constraint.results and not constraint.call.negated:
                _compute(planter, constraint, natives)


def define_constant(
    function: FunctionDraft, maker: OpMaker, value: int, number: Attribute | None
) -> None:
    """Turn an argument into a constant of its user's dialect: `number` everywhere, or any."""
    if value not in function.arguments():
        return
    type_ = function.types[value]
    constant = maker.literals.constant(type_) if number is None else splat(number, type_)
    user = next(op.name for op in function.ops if value in op.needs)
    name, key = examples_for(user).constant or DEFAULT_CONSTANT
    if constant is not None:
        draft = OpDraft(name, (), {key: constant}, (value,))
        if maker.is_valid(function, draft):
            function.ops.append(draft)


def _arrange(planter: Planter, constraint: Constraint) -> None:
    function, maker, bound = planter.function, planter.maker, planter.bound
    call, args, results = constraint
    signature = call.name, *[cell.kind for cell in args]
    if signature == ("HasOneUse", VALUE):
        if call.negated:
            function.shared += bound.values[args[0]]
    elif call.negated:
        return
    elif signature == ("IsSplatOf", VALUE, ATTRIBUTE):
        (value,) = bound.values[args[0]]
        number = bound.constants[args[1]]
        assert isinstance(number, Attribute)
        define_constant(function, maker, value, number)
    elif signature[:3] in (("IsNear", VALUE, ATTRIBUTE), ("IsWithin", VALUE, ATTRIBUTE)):
        (value,) = bound.values[args[0]]
        number, element = bound.constants[args[1]], element_type(function.types[value])
        if isinstance(number, FloatAttr) and isinstance(element, FloatType):
            number = FloatAttr.of(number.value, element)
        if isinstance(number, IntegerAttr | FloatAttr):
            define_constant(function, maker, value, number)
    elif signature == ("BodyIs", OP, ATTRIBUTE) and isinstance(
        name := bound.constants[args[1]], StringAttr
    ):
        apply_in_body(function, bound.ops[args[0]], maker.dialects, name.value)
    elif signature == ("HasNoUses", VALUE):
        function.dead += bound.values[args[0]]
    elif signature == ("HasAttr", OP, ATTRIBUTE) and isinstance(
        key := bound.constants[args[1]], StringAttr
    ):
        _set_attribute(planter, bound.ops[args[0]], key.value, UNIT)
    elif call.name == "ConstantValue" or maker.dice.chance(30 if results else 10):
        # A native that looks at values or ops is often looking for constants.
        for cell in args:
            is_op = cell.kind == OP
            values = function.ops[bound.ops[cell]].operands if is_op else bound.values.get(cell, ())
            for value in values:
                define_constant(function, maker, value, None)


def _set_attribute(planter: Planter, at: int, key: str, value: Attribute) -> None:
    ops = planter.function.ops
    ops[at] = ops[at]._replace(attributes={**ops[at].attributes, key: value})
    require(planter.maker.is_valid(planter.function, ops[at]))


def _compute(planter: Planter, constraint: Constraint, natives: Natives) -> None:
    """Call the native, and give the attributes that it returns to the ops that must have them."""
    call, args, results = constraint
    arg_kinds = tuple([cell.kind for cell in args])
    result_kinds = tuple([cell.kind for cell in results])
    try:
        native = natives.bind(call.name, False, arg_kinds, result_kinds)
        returned = native(*_native_arguments(planter, args))
    except NativeError:
        return  # the run will meet it again, and report it
    require(returned is not None)
    for cell, result in zip(results, returned or (), strict=True):
        if isinstance(result, Attribute | Type):
            planter.bound.constants[cell] = result
        for op in planter.pattern.ops:
            for key, attribute in op.attributes().items():
                if attribute is cell and isinstance(result, Attribute):
                    _set_attribute(planter, planter.bound.ops[op], key, result)


def _native_arguments(planter: Planter, cells: list[Cell]) -> list[object]:
    """What the cells stand for in real IR."""
    bound = planter.bound
    if all(cell in bound.constants for cell in cells):
        return [bound.constants[cell] for cell in cells]  # the function need not be parsed
    parsed = planter.function.read(planter.maker.dialects)
    args: list[object] = []
    for cell in cells:
        if cell in bound.ops:
            args.append(parsed.ops[bound.ops[cell]])
        elif cell in bound.values:
            require(all(number in parsed.values for number in bound.values[cell]))
            values = tuple([parsed.values[number] for number in bound.values[cell]])
            args.append(values if cell.kind == VALUES else values[0])
        else:
            args.append(bound.constants[cell])
    return args
