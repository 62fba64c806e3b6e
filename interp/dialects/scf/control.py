"""How the ops of `scf` run their regions."""

from interp.ir.core import Op
from interp.ir.types import IndexType, IntegerType
from interp.symbolic.control import Evaluator, UnknownControlError, V


def _if(op: Op, operands: list[V], run: Evaluator[V]) -> list[V]:
    region = op.regions[0 if run.number(operands[0]) else 1]
    return run.region(region, []) if region.blocks else []


def _for(op: Op, operands: list[V], run: Evaluator[V]) -> list[V]:
    counter, carried = op.operands[0], operands[3:]
    if not isinstance(counter.type, IntegerType | IndexType):
        raise UnknownControlError
    reading = IntegerType(counter.type.width, "u" if "unsignedCmp" in op.attributes else "s")
    start, end, step = (reading.wrap(run.number(bound)) for bound in operands[:3])
    if step <= 0:
        raise UnknownControlError
    for number in range(start, end, step):
        carried = run.region(op.regions[0], [run.value(number, counter), *carried])
    return carried


def _while(op: Op, operands: list[V], run: Evaluator[V]) -> list[V]:
    while True:
        goes_on, *passed = run.region(op.regions[0], operands)
        if not run.number(goes_on):
            return passed
        operands = run.region(op.regions[1], passed)


CONTROL = {"scf.if": _if, "scf.for": _for, "scf.while": _while}
