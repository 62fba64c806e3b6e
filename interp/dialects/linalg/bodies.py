"""The body that each named op implies, from its name, its attributes and its element types."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from interp.dialects.linalg.scalars import BINARY, UNARY, Computation, Scalar, Step
from interp.ir.attributes import EMPTY, Attribute, DictAttr, FloatAttr, IntegerAttr
from interp.ir.core import Block, Op, Region, Registry, Value
from interp.ir.types import F64, I32, MemRefType, TensorType, Type
from interp.support.diagnostics import counted

YIELD = "linalg.yield"


class Body(NamedTuple):
    """The last step is the yield."""

    argument_types: tuple[Type, ...]
    steps: tuple[Step, ...]

    def region(self, append: Callable[[Block, Step, list[Value]], Op], start: int) -> Region:
        """`append` adds the op of one step, with these operands, to the block."""
        region = Region(start)
        block = region.add_block(self.argument_types)
        values: list[Value] = [*block.arguments]
        for step in self.steps:
            values += append(block, step, [values[number] for number in step.operands]).results
        return region

    def is_in(self, region: Region, dialects: Registry) -> bool:
        """Whether the region holds just this."""
        if len(region.blocks) != 1:
            return False
        values: list[Value] = [*region.blocks[0].arguments]
        ops = list(region.blocks[0])
        if tuple([value.type for value in values]) != self.argument_types:
            return False
        for op, step in zip(ops, self.steps, strict=False):
            wanted = dialects.signature(step.name, EMPTY, step.attributes, step.result_types)
            if op.signature.key() != wanted.key() or op.regions or op.successors:
                return False
            if op.operands != tuple([values[number] for number in step.operands]):
                return False
            values += op.results
        return len(ops) == len(self.steps)


def scalar_types(operands: Iterable[Value]) -> tuple[Type, ...]:
    """What a body takes for each operand. A vector is passed whole."""
    types = [operand.type for operand in operands]
    return tuple([t.element if isinstance(t, TensorType | MemRefType) else t for t in types])


def implied_body(
    name: str, operands: Sequence[Value], attribute: Callable[[str], Attribute | None]
) -> Body:
    """`attribute` looks up the op's. A ValueError says, after the op's name, why there is none."""
    function = name.removeprefix("linalg.")
    if function == "elementwise":
        function = _enum_case(attribute("kind"))
        if function not in (*UNARY, *BINARY, "select"):
            raise ValueError("needs a 'kind', such as #linalg.elementwise_kind<add>")
    unsigned = function in _CASTING and _enum_case(attribute("cast")) == "cast_unsigned"
    return _body(function, unsigned, scalar_types(operands))


def payload_body(name: str, attributes: DictAttr, types: tuple[Type, ...], reduces: bool) -> Body:
    """The one op of a short `linalg.map`, or of a `linalg.reduce`, which gives it the sum first."""
    *inputs, output = range(len(types))
    operands = (output, *inputs) if reduces else tuple(inputs)
    payload = Step(name, operands, types[-1:], attributes)
    return Body(types, (payload, Step(YIELD, (len(types),), (), EMPTY)))


def new_region(body: Body, dialects: Registry, start: int) -> Region:
    def append(block: Block, step: Step, operands: list[Value]) -> Op:
        signature = dialects.signature(step.name, EMPTY, step.attributes, step.result_types)
        op = Op.build(signature, operands)
        block.append(op)
        return op

    return body.region(append, start)


_CASTING = ("copy", "matmul", "batch_matmul", "batch_reduce_matmul", "contract")
_SIGNED = {"max": "max_signed", "min": "min_signed"}
_MOVING = ("copy", "fill", "transpose", "broadcast")
_PRODUCTS = ("conv", "matmul", "matvec", "vecmat", "mmt4d", "dot", "contract")


def _enum_case(attribute: Attribute | None) -> str:
    return attribute.text.partition("<")[2].removesuffix(">") if attribute else ""


def _is_quantized(function: str) -> bool:
    return function.startswith("quantized_") or function.endswith("_q")


def _input_count(function: str) -> int:
    if function in UNARY or function in _MOVING:
        return 1
    if function in ("select", "fill_rng_2d"):
        return 3
    return 4 if _is_quantized(function) else 2


@lru_cache(maxsize=1024)
def _body(function: str, unsigned: bool, types: tuple[Type, ...]) -> Body:
    count = _input_count(function)
    if len(types) != count + 1:
        raise ValueError(f"takes {counted(count, 'input')} and one output")
    computation = Computation(types)
    result = _compute(computation, _SIGNED.get(function, function), unsigned)
    if result.type is not types[-1]:
        raise ValueError(f"gives {result.type}, but the elements of its output are {types[-1]}")
    return Body(types, (*computation.steps, Step(YIELD, (result.number,), (), EMPTY)))


def _compute(body: Computation, function: str, unsigned: bool) -> Scalar:
    *inputs, output = body.arguments
    if function in UNARY:
        return body.unary(function, *inputs)
    if function in BINARY:
        return body.binary(function, *inputs)
    if function == "select":
        return body.select(*inputs)
    if function in _MOVING:
        return body.cast(inputs[0], output.type, unsigned) if function == "copy" else inputs[0]
    if function == "fill_rng_2d":
        return body.cast(_random(body, *inputs), output.type)
    if function.startswith("pooling_"):
        how = function.split("_", 2)[2]  # after the layout
        element = body.cast(inputs[0], output.type, how.endswith("_unsigned"))
        return body.binary("add" if how == "sum" else _SIGNED.get(how, how), output, element)
    if not any(word in _PRODUCTS for word in function.split("_")):
        raise ValueError("has no implied body that is known")
    factors = []
    for index in range(2):
        factor = body.cast(inputs[index], output.type, unsigned)
        if _is_quantized(function):
            factor = body.binary("sub", factor, body.cast(inputs[index + 2], output.type))
        factors.append(factor)
    return body.binary("add", output, body.binary("mul", *factors))


def _random(body: Computation, low: Scalar, high: Scalar, seed: Scalar) -> Scalar:
    """Two rounds of a linear congruential generator, scaled to lie between `low` and `high`."""

    def number(value: int, type_: Type) -> Scalar:
        return body.cast(body.constant(IntegerAttr(value)), type_)

    offset = number(2147483647, F64)
    column, row = (body.cast(body.index(loop), I32) for loop in (1, 0))
    state = seed
    for position in (row, column):
        state = body.binary("add", position, state)
        state = body.binary("mul", state, number(1103515245, I32))
        state = body.binary("add", state, number(12345, I32))
    shifted = body.binary("add", offset, body.cast(state, F64))
    width = body.binary("sub", high, low)
    scale = body.binary("mul", width, body.constant(FloatAttr.of(2.3283064e-10)))
    return body.binary("add", body.binary("mul", shifted, scale), low)
