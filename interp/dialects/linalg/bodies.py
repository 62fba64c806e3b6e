"""The bodies that the named ops imply: those of `fill` and of the contractions."""

from __future__ import annotations

from interp.ir.attributes import EMPTY
from interp.ir.core import Block, Op, Region, Registry, Value
from interp.ir.types import I1, ComplexType, FloatType, IntegerType, Type, element_type


def implied_body(op: Op, dialects: Registry) -> Region:
    region = Region(op.start)
    block = region.add_block([element_type(operand.type) for operand in op.operands])
    body = _Body(block, dialects, is_unsigned="cast_unsigned" in str(op.attributes.get("cast")))
    is_fill = op.name == "linalg.fill"
    if len(block.arguments) != (2 if is_fill else 3):
        raise ValueError(f"takes {'one input' if is_fill else 'two inputs'} and one output")
    *inputs, output = block.arguments
    if is_fill and inputs[0].type is not output.type:
        raise ValueError(f"cannot fill elements of {output.type} with {inputs[0].type}")
    cast = [body.cast(value, output.type) for value in inputs]
    result = cast[0] if is_fill else body.multiply_add(cast[0], cast[1], output)
    body.append("linalg.yield", [result])
    return region


class _Body:
    def __init__(self, block: Block, dialects: Registry, is_unsigned: bool) -> None:
        self._block = block
        self._dialects = dialects
        self._sign = "u" if is_unsigned else "s"

    def append(self, name: str, operands: list[Value], *types: Type) -> Op:
        op = Op.build(self._dialects.signature(name, EMPTY, EMPTY, types), operands)
        self._block.append(op)
        return op

    def cast(self, value: Value, target: Type) -> Value:
        if value.type is target:
            return value
        return self.append(self._cast_name(value.type, target), [value], target).results[0]

    def _cast_name(self, source: Type, target: Type) -> str:
        match source, target:
            case FloatType(), FloatType() if source.width != target.width:
                return "arith.extf" if source.width < target.width else "arith.truncf"
            case IntegerType(signedness=""), IntegerType(signedness=""):
                return f"arith.ext{self._sign}i" if source.width < target.width else "arith.trunci"
            case IntegerType(signedness=""), FloatType():
                return f"arith.{self._sign}itofp"
            case FloatType(), IntegerType(signedness=""):
                return f"arith.fpto{self._sign}i"
        raise ValueError(f"cannot cast {source} to {target}")

    def multiply_add(self, lhs: Value, rhs: Value, total: Value) -> Value:
        type_ = total.type
        if type_ is I1:
            multiply, add = "arith.andi", "arith.ori"
        elif isinstance(type_, FloatType):
            multiply, add = "arith.mulf", "arith.addf"
        elif isinstance(type_, ComplexType):
            multiply, add = "complex.mul", "complex.add"
        elif isinstance(type_, IntegerType) and not type_.signedness:
            multiply, add = "arith.muli", "arith.addi"
        else:
            raise ValueError(f"cannot multiply elements of {type_}")
        (product,) = self.append(multiply, [lhs, rhs], type_).results
        return self.append(add, [total, product], type_).results[0]
