"""The custom forms of `affine.for`, `affine.if` and `affine.parallel`."""

from __future__ import annotations

from collections.abc import Sequence

from interp.dialects.affine.subscripts import (
    Subscripts,
    map_of,
    read_applied,
    write_applied,
    write_expressions,
)
from interp.ir.affine_maps import AffineMap
from interp.ir.attributes import ArrayAttr, Attribute, IntegerAttr
from interp.ir.core import Op, Value
from interp.ir.dense import DenseAttr
from interp.ir.groups import split
from interp.ir.opinfo import OPERAND_SEGMENTS, EnumInfo
from interp.ir.types import I32, I64, INDEX, IndexType, IntegerType, TensorType
from interp.tables.registry import bundled
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import read_enum, write_enum
from interp.text.forms.parts import (
    entry_arguments,
    operand_groups,
    read_assignments,
    read_branches,
    read_results,
    set_operand_groups,
    typed_parameters,
    write_assignments,
    write_branches,
    write_results,
)
from interp.text.parser import OpState, Parameter, Parser, Use
from interp.text.printer import Printer

_YIELD = "affine.yield"
_ONE_SYMBOL = AffineMap(0, 1, ("s0",))
_FOR_ATTRIBUTES = (OPERAND_SEGMENTS, "lowerBoundMap", "upperBoundMap", "step")
_REDUCTIONS = "AtomicRMWKindAttr"


def _read_number(parser: Parser, type_: IndexType | IntegerType) -> IntegerAttr:
    if not parser.at_integer():
        raise parser.expected("an integer")
    number = parser.attribute(type_)
    assert isinstance(number, IntegerAttr)
    return number


def _read_step(parser: Parser, type_: IndexType | IntegerType) -> IntegerAttr:
    start, step = parser.pos, _read_number(parser, type_)
    if step.value < 0:
        raise parser.error("a step cannot be negative", start)
    return step


def _read_bound(parser: Parser, state: OpState, key: str, keyword: str) -> list[Value]:
    """A value, a number or an applied map, which needs `keyword` if it has several results."""
    start, has_keyword = parser.pos, parser.accept_word(keyword)
    if parser.at_value():
        state.attributes[key] = _ONE_SYMBOL.attribute()
        return [parser.resolve(parser.use(), INDEX)]
    if parser.at_integer():
        number = _read_number(parser, INDEX).value
        state.attributes[key] = AffineMap(0, 0, (str(number),)).attribute()
        return []
    operands = read_applied(parser, state, key)
    map_ = AffineMap.of(state.attributes[key])
    if map_ and len(map_.results) > 1 and not has_keyword:
        raise parser.error(f"a bound with several results needs '{keyword}'", start)
    return operands


def _write_bound(
    printer: Printer, op: Op, key: str, keyword: str, operands: Sequence[Value]
) -> str:
    map_ = map_of(op, key)
    if map_ == _ONE_SYMBOL:
        return printer.values(operands)
    if len(map_.results) != 1:
        return f"{keyword} {write_applied(printer, op, key, operands)}"
    if not map_.inputs and map_.results[0].removeprefix("-").isdigit():
        return map_.results[0]
    return write_applied(printer, op, key, operands)


def _read_counter(parser: Parser) -> Parameter:
    return Parameter(parser.definition(), INDEX, parser.location())


def _read_for(parser: Parser, state: OpState) -> None:
    counter = _read_counter(parser)
    parser.expect("=")
    lower = _read_bound(parser, state, "lowerBoundMap", "max")
    parser.expect_word("to")
    upper = _read_bound(parser, state, "upperBoundMap", "min")
    has_step = parser.accept_word("step")
    state.attributes["step"] = _read_step(parser, INDEX) if has_step else IntegerAttr(1, INDEX)
    names: list[Use] = []
    initial: list[Value] = []
    if parser.accept_word("iter_args"):
        names, uses = read_assignments(parser)
        parser.expect("->")
        state.result_types = parser.result_types()
        initial = parser.resolve_all(uses, state.result_types)
    set_operand_groups(parser, state, lower, upper, initial)
    parameters = [counter, *typed_parameters(names, state.result_types)]
    state.regions.append(parser.region(parameters, _YIELD))
    parser.attribute_dictionary(state)


def _write_for(printer: Printer, op: Op) -> str:
    arguments, step = entry_arguments(op), op.attributes.get("step")
    lower, upper, initial = operand_groups(op)
    if not (arguments and isinstance(step, IntegerAttr)):
        raise UnprintableError
    text = f" {printer.value(arguments[0])}{printer.location(arguments[0].location)}"
    text += f" = {_write_bound(printer, op, 'lowerBoundMap', 'max', lower)}"
    text += f" to {_write_bound(printer, op, 'upperBoundMap', 'min', upper)}"
    if step.value != 1:
        text += f" step {step.value}"
    if initial:
        text += f" iter_args{write_assignments(printer, arguments[1:], initial)}"
        text += write_results(printer, op)
    body = printer.region(op.regions[0], False, _YIELD)
    return f"{text} {body}{printer.attribute_dictionary(op, _FOR_ATTRIBUTES)}"


def _read_if(parser: Parser, state: OpState) -> None:
    state.operands = read_applied(parser, state, "condition", "affine_set")
    read_branches(parser, state, _YIELD)


def _write_if(printer: Printer, op: Op) -> str:
    condition = write_applied(printer, op, "condition", op.operands, "affine_set")
    return f" {condition}{write_branches(printer, op, _YIELD, ['condition'])}"


def _read_parallel_bounds(
    parser: Parser, state: OpState, side: str, keyword: str, loops: int
) -> None:
    """One map holds the expressions of all loops, and the groups say how many each has."""
    reader = Subscripts(parser)

    def bound() -> list[str]:
        reader.start_bound()
        if parser.accept_word(keyword):
            return parser.delimited("()", reader.expression)
        return [reader.expression()]

    start, bounds = parser.pos, parser.delimited("()", bound)
    if len(bounds) != loops or not all(bounds):
        raise parser.error("expected one bound for each induction variable", start)
    state.attributes[f"{side}BoundsMap"] = reader.map([one for group in bounds for one in group])
    groups = DenseAttr.of(TensorType([loops], I32), map(len, bounds))
    state.attributes[f"{side}BoundsGroups"] = groups
    state.operands += reader.operands()


def _write_parallel_bounds(
    printer: Printer, op: Op, side: str, keyword: str, operands: Sequence[Value]
) -> str:
    expressions = write_expressions(printer, map_of(op, f"{side}BoundsMap"), operands)
    groups, loops = op.attributes.get(f"{side}BoundsGroups"), len(entry_arguments(op))
    if not isinstance(groups, DenseAttr) or groups.type.count != loops:
        raise UnprintableError
    bounds = split(expressions, groups.all_scalars())
    spelled = [one[0] if len(one) == 1 else f"{keyword}({', '.join(one)})" for one in bounds]
    return f"({', '.join(spelled)})"


def _reduction_kinds() -> EnumInfo:
    table = bundled("memref")
    assert table is not None
    return table.enums[_REDUCTIONS]


def _read_parallel(parser: Parser, state: OpState) -> None:
    counters = parser.delimited("()", lambda: _read_counter(parser))
    parser.expect("=")
    _read_parallel_bounds(parser, state, "lower", "max", len(counters))
    parser.expect_word("to")
    _read_parallel_bounds(parser, state, "upper", "min", len(counters))
    steps = [IntegerAttr(1)] * len(counters)
    if parser.accept_word("step"):
        start, steps = parser.pos, parser.delimited("()", lambda: _read_step(parser, I64))
        if len(steps) != len(counters):
            raise parser.error("expected one step for each induction variable", start)
    reductions: list[Attribute] = []
    if parser.accept_word("reduce"):
        reductions = parser.delimited("()", lambda: read_enum(parser, _reduction_kinds()))
    state.attributes |= {"steps": ArrayAttr(steps), "reductions": ArrayAttr(reductions)}
    read_results(parser, state)
    state.regions.append(parser.region(counters, _YIELD))
    parser.attribute_dictionary(state)


def _write_parallel(printer: Printer, op: Op) -> str:
    steps, reductions = op.attributes.get("steps"), op.attributes.get("reductions")
    if not (
        op.signature.info and isinstance(steps, ArrayAttr) and isinstance(reductions, ArrayAttr)
    ):
        raise UnprintableError
    count = map_of(op, "lowerBoundsMap").inputs
    text = f" ({printer.values(entry_arguments(op))})"
    text += f" = {_write_parallel_bounds(printer, op, 'lower', 'max', op.operands[:count])}"
    text += f" to {_write_parallel_bounds(printer, op, 'upper', 'min', op.operands[count:])}"
    if any(step != IntegerAttr(1) for step in steps.values):
        text += f" step ({', '.join([step.short_text for step in steps.values])})"
    if reductions.values:
        kinds = [f'"{write_enum(_reduction_kinds(), kind)}"' for kind in reductions.values]
        text += f" reduce ({', '.join(kinds)})"
    text += f"{write_results(printer, op)} {printer.region(op.regions[0], False, _YIELD)}"
    return text + printer.attribute_dictionary(op, op.signature.info.own_names)


LOOP_FORMS = {
    "affine.for": Form(_read_for, _write_for),
    "affine.if": Form(_read_if, _write_if),
    "affine.parallel": Form(_read_parallel, _write_parallel),
}
