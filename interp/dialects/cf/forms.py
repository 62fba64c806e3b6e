"""The cases of `cf.switch`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from interp.ir.attributes import Attribute
from interp.ir.core import Block, Op, Value
from interp.ir.dense import DenseAttr
from interp.ir.types import IntegerType, Type, VectorType
from interp.text.forms import UnprintableError
from interp.text.forms.directives import Directive
from interp.text.parser import Parser, Use
from interp.text.printer import Printer


class _Target(NamedTuple):
    block: Block
    uses: list[Use]
    types: list[Type]


def _read_target(parser: Parser) -> _Target:
    """`: ^bb1(%a, %b : i32, i32)`."""
    parser.expect(":")
    block = parser.successor()
    if not parser.accept("("):
        return _Target(block, [], [])
    uses = parser.uses()
    parser.expect(":")
    types = parser.separated(parser.type)
    parser.expect(")")
    return _Target(block, uses, types)


def _read_cases(parser: Parser, flag_types: Sequence[Type]) -> Sequence[object]:
    (flag,) = flag_types
    if not isinstance(flag, IntegerType):
        raise parser.error("the flag of 'cf.switch' must be an integer")
    parser.expect_word("default")
    default = _read_target(parser)
    numbers, targets = [], []
    while parser.accept(","):
        start, number = parser.pos, parser.integer()
        if not -(1 << 63) <= number < 1 << 64:
            raise parser.error("a case must fit 64 bits", start)
        numbers.append(IntegerType(64).wrap(number))
        targets.append(_read_target(parser))
    values = DenseAttr.of(VectorType([len(numbers)], flag), numbers) if numbers else None
    blocks = [target.block for target in targets]
    uses = [target.uses for target in targets]
    types = [target.types for target in targets]
    return [default.block], default.uses, default.types, values, blocks, uses, types


def _write_cases(
    printer: Printer,
    _op: Op,
    _flag_types: Sequence[Type],
    default: Sequence[Block],
    default_operands: Sequence[Value],
    _default_types: Sequence[Type],
    values: Attribute | None,
    blocks: Sequence[Block],
    operands: Sequence[Sequence[Value]],
    _types: object,
) -> str:
    def case(label: object, block: Block, passed: Sequence[Value]) -> str:
        typed = f"({printer.values(passed)} : {printer.types([value.type for value in passed])})"
        return f"{printer.step}{label}: {printer.successor(block)}{typed if passed else ''}"

    numbers = []
    if isinstance(values, DenseAttr):
        numbers = values.scalars() * (len(blocks) if values.is_splat else 1)
    if not len(numbers) == len(blocks) == len(operands):
        raise UnprintableError
    if "#" in printer.values(default_operands):
        raise UnprintableError  # MLIR takes no result number there
    lines = [case("default", default[0], default_operands), *map(case, numbers, blocks, operands)]
    return f",{printer.newline()}".join(lines) + printer.newline()


_KINDS = "ref(type) successor operand type attribute successor [operand] [type]"

DIRECTIVES = {"SwitchOpCases": Directive(_read_cases, _write_cases, kinds=_KINDS)}
