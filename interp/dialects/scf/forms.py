"""The custom forms of structured control flow."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.attributes import EMPTY, UNIT, Attribute, DenseArrayAttr
from interp.ir.core import IMPLIED, Op, Region
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import I1, INDEX
from interp.text.forms import Form, UnprintableError
from interp.text.forms.directives import Directive, read_index_list, write_index_list
from interp.text.forms.parts import (
    WHILE,
    entry_arguments,
    operand_groups,
    read_assignments,
    read_branches,
    read_results,
    set_operand_groups,
    typed_parameters,
    write_assignments,
    write_bare_results,
    write_branches,
    write_results,
)
from interp.text.parser import OpState, Parser, Use
from interp.text.printer import Printer

_YIELD, _REDUCE, _IN_PARALLEL = "scf.yield", "scf.reduce", "scf.forall.in_parallel"
_STATIC_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


def _resolve_groups(
    parser: Parser, state: OpState, bounds: Sequence[Sequence[Use]], carried: Sequence[Use]
) -> None:
    """The operands of a parallel loop: three lists of indices, then one value for each result."""
    indices = [[parser.resolve(use, INDEX) for use in uses] for uses in bounds]
    set_operand_groups(parser, state, *indices, parser.resolve_all(carried, state.result_types))


def _read_execute_region(parser: Parser, state: OpState) -> None:
    read_results(parser, state)
    if parser.accept_word("no_inline"):
        state.attributes["no_inline"] = UNIT
    state.regions.append(parser.region())
    parser.attribute_dictionary(state)


def _write_execute_region(printer: Printer, op: Op) -> str:
    if entry_arguments(op):
        raise UnprintableError
    results = write_bare_results(printer, op)
    flag = " no_inline" if "no_inline" in op.attributes else ""
    body = printer.region(op.regions[0])
    return f"{results}{flag} {body}{printer.attribute_dictionary(op, ['no_inline'])}"


def _read_for(parser: Parser, state: OpState) -> None:
    if parser.accept_word("unsigned"):
        state.attributes["unsignedCmp"] = UNIT
    counter = parser.definition()
    parser.expect("=")
    bounds = [parser.use()]
    for word in ("to", "step"):
        parser.expect_word(word)
        bounds.append(parser.use())
    names: list[Use] = []
    values: list[Use] = []
    if parser.accept_word("iter_args"):
        names, values = read_assignments(parser)
        parser.expect("->")
        state.result_types = parser.result_types()
    type_ = parser.type() if parser.accept(":") else INDEX
    state.operands = parser.resolve_all(bounds, [type_] * 3)
    state.operands += parser.resolve_all(values, state.result_types)
    parameters = typed_parameters([counter, *names], [type_, *state.result_types])
    state.regions.append(parser.region(parameters, _YIELD))
    parser.attribute_dictionary(state)


def _write_for(printer: Printer, op: Op) -> str:
    arguments = entry_arguments(op)
    if len(op.operands) < 3 or len(arguments) != len(op.operands) - 2:
        raise UnprintableError
    lower, upper, step = map(printer.value, op.operands[:3])
    text = " unsigned" if "unsignedCmp" in op.attributes else ""
    text += f" {printer.value(arguments[0])} = {lower} to {upper} step {step}"
    if op.operands[3:]:
        text += f" iter_args{write_assignments(printer, arguments[1:], op.operands[3:])}"
        text += write_results(printer, op)
    if arguments[0].type is not INDEX:
        text += f" : {printer.type(arguments[0].type)}"
    body = printer.region(op.regions[0], False, _YIELD)
    return f"{text} {body}{printer.attribute_dictionary(op, ['unsignedCmp'])}"


def _read_if(parser: Parser, state: OpState) -> None:
    state.operands = [parser.resolve(parser.use(), I1)]
    read_branches(parser, state, _YIELD)


def _write_if(printer: Printer, op: Op) -> str:
    return f" {printer.values(op.operands)}{write_branches(printer, op, _YIELD)}"


def _read_parallel(parser: Parser, state: OpState) -> None:
    counters = parser.delimited("()", parser.definition)
    bounds = []
    for word in ("=", "to", "step"):
        expect = parser.expect if word == "=" else parser.expect_word
        expect(word)
        start = parser.pos
        bounds.append(parser.delimited("()", parser.use))
        if len(bounds[-1]) != len(counters):
            raise parser.error("expected one value for each induction variable", start)
    initial = parser.delimited("()", parser.use) if parser.accept_word("init") else []
    read_results(parser, state)
    _resolve_groups(parser, state, bounds, initial)
    state.regions.append(
        parser.region(typed_parameters(counters, [INDEX] * len(counters)), _REDUCE)
    )
    parser.attribute_dictionary(state)


def _write_parallel(printer: Printer, op: Op) -> str:
    lower, upper, step, initial = map(printer.values, operand_groups(op))
    text = f" ({printer.values(entry_arguments(op))}) = ({lower}) to ({upper}) step ({step})"
    if initial:
        text += f" init ({initial}) -> {printer.result_types(op.signature.result_types)}"
    body = printer.region(op.regions[0], False)
    return f"{text} {body}{printer.attribute_dictionary(op, [OPERAND_SEGMENTS])}"


def _read_forall(parser: Parser, state: OpState) -> None:
    counters = parser.delimited("()", parser.definition)
    rank = len(counters)

    def bound() -> tuple[list[Use], DenseArrayAttr]:
        start = parser.pos
        uses, entries = read_index_list(parser, "()")
        if len(entries.values) != rank:
            raise parser.error("expected one entry for each induction variable", start)
        return uses, entries

    if parser.accept_word("in"):
        bounds = [([], DenseArrayAttr([0] * rank)), bound(), ([], DenseArrayAttr([1] * rank))]
    else:
        parser.expect("=")
        bounds = [bound()]
        for word in ("to", "step"):
            parser.expect_word(word)
            bounds.append(bound())
    names: list[Use] = []
    outputs: list[Use] = []
    if parser.accept_word("shared_outs"):
        names, outputs = read_assignments(parser)
        read_results(parser, state)
    _resolve_groups(parser, state, [uses for uses, _ in bounds], outputs)
    for key, (_, entries) in zip(_STATIC_BOUNDS, bounds, strict=True):
        state.attributes[key] = entries
    region = parser.region(typed_parameters(counters + names, [INDEX] * rank + state.result_types))
    block = region.blocks[-1] if region.blocks else region.add_block()
    if block.last is None or not block.last.has_trait("Terminator"):
        inner = Region(parser.last - 1)
        inner.add_block()
        signature = parser.dialects.signature(_IN_PARALLEL)
        block.append(Op.build(signature, (), [inner], start=inner.start, origin=IMPLIED))
    state.regions.append(region)
    parser.attribute_dictionary(state)


def _write_forall(printer: Printer, op: Op) -> str:
    *bounds, outputs = operand_groups(op)
    entries = [op.attributes.get(key) for key in _STATIC_BOUNDS]
    lower, upper, step = (
        write_index_list(printer, values, static, "()")
        for values, static in zip(bounds, entries, strict=True)
    )
    arguments = entry_arguments(op)
    rank = len(arguments) - len(outputs)
    text = f" ({printer.values(arguments[:rank])})"
    if (entries[0], entries[2]) == (DenseArrayAttr([0] * rank), DenseArrayAttr([1] * rank)):
        text += f" in {upper}"
    else:
        text += f" = {lower} to {upper} step {step}"
    if outputs:
        text += f" shared_outs{write_assignments(printer, arguments[rank:], outputs)}"
        text += write_results(printer, op)
    is_implied = not outputs and _is_empty_in_parallel(op.regions[0].blocks[0].last)
    body = printer.region(op.regions[0], False, _IN_PARALLEL if is_implied else None)
    return f"{text} {body}{printer.attribute_dictionary(op, [OPERAND_SEGMENTS, *_STATIC_BOUNDS])}"


def _is_empty_in_parallel(op: Op | None) -> bool:
    if op is None or op.attributes is not EMPTY or len(op.regions) != 1:
        return False
    return [(block.arguments, block.first) for block in op.regions[0].blocks] == [((), None)]


def _read_in_parallel(parser: Parser, state: OpState) -> None:
    state.regions.append(parser.region())
    if not state.regions[0].blocks:
        state.regions[0].add_block()
    parser.attribute_dictionary(state)


def _write_in_parallel(printer: Printer, op: Op) -> str:
    if entry_arguments(op):
        raise UnprintableError
    return f" {printer.region(op.regions[0], False)}{printer.attribute_dictionary(op)}"


def _read_switch_cases(parser: Parser) -> Sequence[object]:
    numbers, regions = [], []
    while parser.accept_word("case"):
        start = parser.pos
        numbers.append(parser.integer())
        if not -(1 << 63) <= numbers[-1] < 1 << 63:
            raise parser.error("this number does not fit an index", start)
        regions.append(parser.region())  # unlike the default, a case has no implied terminator
    return DenseArrayAttr(numbers), regions


def _write_switch_cases(
    printer: Printer, _: Op, cases: Attribute | None, regions: Sequence[Region]
) -> str:
    if not isinstance(cases, DenseArrayAttr) or len(cases.values) != len(regions):
        raise UnprintableError
    pairs = zip(cases.values, map(printer.region, regions), strict=True)
    return "".join([f"{printer.newline()}case {number} {body}" for number, body in pairs])


FORMS = {
    "scf.execute_region": Form(_read_execute_region, _write_execute_region),
    "scf.for": Form(_read_for, _write_for),
    "scf.forall": Form(_read_forall, _write_forall),
    _IN_PARALLEL: Form(_read_in_parallel, _write_in_parallel),
    "scf.if": Form(_read_if, _write_if),
    "scf.parallel": Form(_read_parallel, _write_parallel),
    "scf.while": WHILE,
}
DIRECTIVES = {
    "SwitchCases": Directive(_read_switch_cases, _write_switch_cases, kinds="attribute region")
}
