"""Parts that the hand-written forms of several dialects have in common."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from interp.ir.attributes import DenseArrayAttr
from interp.ir.core import Argument, Op, Region, Value
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import I32, Type
from interp.tables.relations import split_operands
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import put
from interp.text.parser import OpState, Parameter, Parser, Use
from interp.text.printer import Printer


def set_operand_groups(parser: Parser, state: OpState, *groups: Sequence[Value]) -> None:
    """The operands of an op that has segment sizes."""
    state.operands = [value for group in groups for value in group]
    put(parser, state, OPERAND_SEGMENTS, DenseArrayAttr(map(len, groups), I32))


def write_typed_values(printer: Printer, values: Sequence[Value]) -> str:
    """`%a, %b : f32, i1`."""
    return f"{printer.values(values)} : {printer.types([value.type for value in values])}"


def read_results(parser: Parser, state: OpState) -> None:
    """An optional `-> types`."""
    if parser.accept("->"):
        state.result_types = parser.result_types()


def write_results(printer: Printer, op: Op) -> str:
    return f" -> ({printer.types(op.signature.result_types)})" if op.results else ""


def write_bare_results(printer: Printer, op: Op) -> str:
    """As `write_results`, but one type needs no parentheses."""
    return f" -> {printer.result_types(op.signature.result_types)}" if op.results else ""


def read_assignments(parser: Parser) -> tuple[list[Use], list[Use]]:
    """`(%name = %value, ...)`: the names, and the values."""

    def assignment() -> tuple[Use, Use]:
        name = parser.definition()
        parser.expect("=")
        return name, parser.use()

    pairs = parser.delimited("()", assignment)
    return [name for name, _ in pairs], [value for _, value in pairs]


def write_assignments(printer: Printer, names: Sequence[Value], values: Sequence[Value]) -> str:
    if len(names) != len(values):
        raise UnprintableError
    pairs = zip(map(printer.value, names), map(printer.value, values), strict=True)
    return f"({', '.join([f'{name} = {value}' for name, value in pairs])})"


def typed_parameters(names: Sequence[Use], types: Sequence[Type]) -> list[Parameter]:
    return [Parameter(name, type_) for name, type_ in zip(names, types, strict=True)]


def entry_arguments(op: Op, regions: int = 1) -> tuple[Argument, ...]:
    """Those of the first region's entry block."""
    if len(op.regions) != regions or not op.regions[0].blocks:
        raise UnprintableError
    return op.regions[0].blocks[0].arguments


def operand_groups(op: Op) -> list[tuple[Value, ...]]:
    info = op.signature.info
    groups = split_operands(info, op.operands, op.attributes) if info else None
    if groups is None:
        raise UnprintableError
    return list(groups.values())


def read_branches(parser: Parser, state: OpState, terminator: str | None) -> None:
    """`-> types {...} else {...} {attributes}`, of which only the first body is required."""
    read_results(parser, state)
    state.regions.append(parser.region(terminator=terminator))
    has_else = parser.accept_word("else")
    state.regions.append(parser.region(terminator=terminator) if has_else else Region(parser.last))
    parser.attribute_dictionary(state)


def write_branches(
    printer: Printer, op: Op, terminator: str | None, spelled: Collection[str] = ()
) -> str:
    entry_arguments(op, regions=2)
    bodies = [printer.region(region, True, terminator) for region in op.regions if region.blocks]
    attributes = printer.attribute_dictionary(op, spelled)
    return f"{write_results(printer, op)} {' else '.join(bodies)}{attributes}"


def _read_while(parser: Parser, state: OpState) -> None:
    names, values = read_assignments(parser) if parser.at("(") else ([], [])
    parser.expect(":")
    type_ = parser.function_type()
    state.operands = parser.resolve_all(values, type_.inputs)
    state.result_types = list(type_.results)
    state.regions.append(parser.region(typed_parameters(names, type_.inputs)))
    parser.expect_word("do")
    state.regions.append(parser.region())
    parser.attribute_dictionary(state, keyword=True)


def _write_while(printer: Printer, op: Op) -> str:
    assignments = write_assignments(printer, entry_arguments(op, regions=2), op.operands)
    head = f" {assignments}" if op.operands else ""
    head += f" : {printer.functional_type(op)}"
    before, after = printer.region(op.regions[0], False), printer.region(op.regions[1])
    return f"{head} {before} do {after}{printer.attribute_dictionary(op, keyword=True)}"


WHILE = Form(_read_while, _write_while)
"""`(%name = %value, ...) : type {...} do {...}`."""
