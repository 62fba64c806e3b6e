"""The scalar ops with which MLIR computes each function of a named op, for each element type."""

from __future__ import annotations

from typing import NamedTuple

from interp.ir.attributes import EMPTY, DictAttr, FloatAttr, IntegerAttr
from interp.ir.types import I1, INDEX, ComplexType, FloatType, IntegerType, Type


class Scalar(NamedTuple):
    """A value of a body. The arguments are numbered first, and then the results of the steps."""

    number: int
    type: Type


class Step(NamedTuple):
    """One op of a body. Its operands are the numbers of scalars."""

    name: str
    operands: tuple[int, ...]
    result_types: tuple[Type, ...]
    attributes: DictAttr


class _Binary(NamedTuple):
    """The op for each kind of element, where there is one."""

    on_floats: str | None
    on_integers: str | None
    on_booleans: str | None = None
    on_complex: str | None = None


BINARY = {
    "add": _Binary("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": _Binary("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": _Binary("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": _Binary("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": _Binary(None, "arith.divui"),
    "max_signed": _Binary("arith.maximumf", "arith.maxsi", "arith.maxsi"),
    "min_signed": _Binary("arith.minimumf", "arith.minsi", "arith.minsi"),
    "max_unsigned": _Binary(None, "arith.maxui"),
    "min_unsigned": _Binary(None, "arith.minui"),
    "powf": _Binary("math.powf", None),
}
_MATH = ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")
_ONE_OP = {"abs": "math.absf", "negf": "arith.negf", **{name: f"math.{name}" for name in _MATH}}
UNARY = (*_ONE_OP, "reciprocal", "square")


def _is_integer(type_: Type) -> bool:
    return isinstance(type_, IntegerType) and not type_.signedness


class Computation:
    """Collects the steps of a body. A ValueError says which function the types do not allow."""

    def __init__(self, argument_types: tuple[Type, ...]) -> None:
        self.arguments = [Scalar(number, type_) for number, type_ in enumerate(argument_types)]
        self.steps: list[Step] = []

    def add(
        self, name: str, type_: Type, *operands: Scalar, attributes: DictAttr = EMPTY
    ) -> Scalar:
        numbers = tuple([operand.number for operand in operands])
        self.steps.append(Step(name, numbers, (type_,), attributes))
        return Scalar(len(self.arguments) + len(self.steps) - 1, type_)

    def constant(self, value: IntegerAttr | FloatAttr) -> Scalar:
        return self.add("arith.constant", value.type, attributes=DictAttr({"value": value}))

    def index(self, loop: int) -> Scalar:
        return self.add("linalg.index", INDEX, attributes=DictAttr({"dim": IntegerAttr(loop)}))

    def unary(self, function: str, value: Scalar) -> Scalar:
        if not isinstance(value.type, FloatType):
            raise ValueError(f"cannot compute {function} of {value.type}")
        if function == "reciprocal":
            return self.binary("div", self.constant(FloatAttr.of(1.0, value.type)), value)
        if function == "square":
            return self.binary("mul", value, value)
        return self.add(_ONE_OP[function], value.type, value)

    def binary(self, function: str, left: Scalar, right: Scalar) -> Scalar:
        ops, type_, name = BINARY[function], left.type, None
        if isinstance(type_, FloatType):
            name = ops.on_floats
        elif isinstance(type_, ComplexType):
            name = ops.on_complex
        elif _is_integer(type_):
            name = ops.on_booleans if type_ is I1 else ops.on_integers
        if name is None or right.type is not type_:
            raise ValueError(f"cannot compute {function} of {type_} and {right.type}")
        return self.add(name, type_, left, right)

    def select(self, condition: Scalar, chosen: Scalar, other: Scalar) -> Scalar:
        if condition.type is not I1 or chosen.type is not other.type:
            raise ValueError(f"cannot select {chosen.type} or {other.type} by {condition.type}")
        return self.add("arith.select", chosen.type, condition, chosen, other)

    def cast(self, value: Scalar, target: Type, unsigned: bool = False) -> Scalar:
        if value.type is target:
            return value
        if isinstance(target, ComplexType) and isinstance(target.element, FloatType):
            if isinstance(value.type, ComplexType):
                source = value.type.element
                parts = [self.add(name, source, value) for name in ("complex.re", "complex.im")]
                parts = [self.cast(part, target.element) for part in parts]
            else:
                real = self.cast(value, target.element, unsigned)
                parts = [real, self.constant(FloatAttr.of(0.0, target.element))]
            return self.add("complex.create", target, *parts)
        return self.add(_cast_op(value.type, target, "u" if unsigned else "s"), target, value)


def _cast_op(source: Type, target: Type, sign: str) -> str:
    match source, target:
        case FloatType(), FloatType() if source.width != target.width:
            return "arith.extf" if source.width < target.width else "arith.truncf"
        case IntegerType(signedness=""), IntegerType(signedness=""):
            return f"arith.ext{sign}i" if source.width < target.width else "arith.trunci"
        case IntegerType(signedness=""), FloatType():
            return f"arith.{sign}itofp"
        case FloatType(), IntegerType(signedness=""):
            return f"arith.fpto{sign}i"
    if source is INDEX and _is_integer(target):
        return "arith.index_cast"
    raise ValueError(f"cannot cast {source} to {target}")
