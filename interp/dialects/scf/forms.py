"""The custom forms of structured control flow."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.attributes import EMPTY, UNIT, Attribute, DenseArrayAttr
from interp.ir.core import IMPLIED, Argument, Op, Region, Value
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import I1, I32, INDEX, Type
from interp.tables.relations import split_operands
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import put
from interp.text.forms.directives import Directive, read_index_list, write_index_list
from interp.text.parser import OpState, Parameter, Parser, Use
from interp.text.printer import Printer

_YIELD, _REDUCE, _IN_PARALLEL = "scf.yield", "scf.reduce", "scf.forall.in_parallel"
_STATIC_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


def read_results(parser: Parser, state: OpState) -> None:
    """An optional `-> types`."""
    if parser.accept("->"):
        state.result_types = parser.result_types()


def write_results(printer: Printer, op: Op) -> str:
    return f" -> ({printer.types(op.signature.result_types)})" if op.results else ""


def _read_assignments(parser: Parser) -> tuple[list[Use], list[Use]]:
    """`(%name = %value, ...)`: the names, and the values."""

    def assignment() -> tuple[Use, Use]:
        name = parser.definition()
        parser.expect("=")
        return name, parser.use()

    pairs = parser.delimited("()", assignment)
    return [name for name, _ in pairs], [value for _, value in pairs]


def _write_assignments(printer: Printer, names: Sequence[Value], values: Sequence[Value]) -> str:
    if len(names) != len(values):
        raise UnprintableError
    pairs = zip(map(printer.value, names), map(printer.value, values), strict=True)
    return f"({', '.join([f'{name} = {value}' for name, value in pairs])})"


def _parameters(names: Sequence[Use], types: Sequence[Type]) -> list[Parameter]:
    return [Parameter(name, type_) for name, type_ in zip(names, types, strict=True)]


def _arguments(op: Op, regions: int = 1) -> tuple[Argument, ...]:
    """Those of the first region's entry block."""
    if len(op.regions) != regions or not op.regions[0].blocks:
        raise UnprintableError
    return op.regions[0].blocks[0].arguments


def _groups(op: Op) -> list[tuple[Value, ...]]:
    info = op.signature.info
    groups = split_operands(info, op.operands, op.attributes) if info else None
    if groups is None:
        raise UnprintableError
    return list(groups.values())


def _resolve_groups(
    parser: Parser, state: OpState, bounds: Sequence[Sequence[Use]], carried: Sequence[Use]
) -> None:
    """The operands of a parallel loop: three lists of indices, then one value for each result."""
    state.operands = [parser.resolve(use, INDEX) for uses in bounds for use in uses]
    state.operands += parser.resolve_all(carried, state.result_types)
    put(parser, state, OPERAND_SEGMENTS, DenseArrayAttr(map(len, [*bounds, carried]), I32))


def _read_execute_region(parser: Parser, state: OpState) -> None:
    read_results(parser, state)
    if parser.accept_word("no_inline"):
        state.attributes["no_inline"] = UNIT
    state.regions.append(parser.region())
    parser.attribute_dictionary(state)


def _write_execute_region(printer: Printer, op: Op) -> str:
    if _arguments(op):
        raise UnprintableError
    results = f" -> {printer.result_types(op.signature.result_types)}" if op.results else ""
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
        names, values = _read_assignments(parser)
        parser.expect("->")
        state.result_types = parser.result_types()
    type_ = parser.type() if parser.accept(":") else INDEX
    state.operands = parser.resolve_all(bounds, [type_] * 3)
    state.operands += parser.resolve_all(values, state.result_types)
    parameters = _parameters([counter, *names], [type_, *state.result_types])
    state.regions.append(parser.region(parameters, _YIELD))
    parser.attribute_dictionary(state)


def _write_for(printer: Printer, op: Op) -> str:
    arguments = _arguments(op)
    if len(op.operands) < 3 or len(arguments) != len(op.operands) - 2:
        raise UnprintableError
    lower, upper, step = map(printer.value, op.operands[:3])
    text = " unsigned" if "unsignedCmp" in op.attributes else ""
    text += f" {printer.value(arguments[0])} = {lower} to {upper} step {step}"
    if op.operands[3:]:
        text += f" iter_args{_write_assignments(printer, arguments[1:], op.operands[3:])}"
        text += write_results(printer, op)
    if arguments[0].type is not INDEX:
        text += f" : {printer.type(arguments[0].type)}"
    body = printer.region(op.regions[0], False, _YIELD)
    return f"{text} {body}{printer.attribute_dictionary(op, ['unsignedCmp'])}"


def _read_if(parser: Parser, state: OpState) -> None:
    state.operands = [parser.resolve(parser.use(), I1)]
    read_results(parser, state)
    state.regions.append(parser.region(terminator=_YIELD))
    has_else = parser.accept_word("else")
    state.regions.append(parser.region(terminator=_YIELD) if has_else else Region(parser.last))
    parser.attribute_dictionary(state)


def _write_if(printer: Printer, op: Op) -> str:
    _arguments(op, regions=2)
    bodies = [printer.region(region, True, _YIELD) for region in op.regions if region.blocks]
    head = f" {printer.values(op.operands)}{write_results(printer, op)}"
    return f"{head} {' else '.join(bodies)}{printer.attribute_dictionary(op)}"


def _read_while(parser: Parser, state: OpState) -> None:
    names, values = _read_assignments(parser) if parser.at("(") else ([], [])
    parser.expect(":")
    type_ = parser.function_type()
    state.operands = parser.resolve_all(values, type_.inputs)
    state.result_types = list(type_.results)
    state.regions.append(parser.region(_parameters(names, type_.inputs)))
    parser.expect_word("do")
    state.regions.append(parser.region())
    parser.attribute_dictionary(state, keyword=True)


def _write_while(printer: Printer, op: Op) -> str:
    assignments = _write_assignments(printer, _arguments(op, regions=2), op.operands)
    head = f" {assignments}" if op.operands else ""
    head += f" : {printer.functional_type(op)}"
    before, after = printer.region(op.regions[0], False), printer.region(op.regions[1])
    return f"{head} {before} do {after}{printer.attribute_dictionary(op, keyword=True)}"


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
    state.regions.append(parser.region(_parameters(counters, [INDEX] * len(counters)), _REDUCE))
    parser.attribute_dictionary(state)


def _write_parallel(printer: Printer, op: Op) -> str:
    lower, upper, step, initial = map(printer.values, _groups(op))
    text = f" ({printer.values(_arguments(op))}) = ({lower}) to ({upper}) step ({step})"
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
        names, outputs = _read_assignments(parser)
        read_results(parser, state)
    _resolve_groups(parser, state, [uses for uses, _ in bounds], outputs)
    for key, (_, entries) in zip(_STATIC_BOUNDS, bounds, strict=True):
        state.attributes[key] = entries
    region = parser.region(_parameters(counters + names, [INDEX] * rank + state.result_types))
    block = region.blocks[-1] if region.blocks else region.add_block()
    if block.last is None or not block.last.has_trait("Terminator"):
        inner = Region(parser.last - 1)
        inner.add_block()
        signature = parser.dialects.signature(_IN_PARALLEL)
        block.append(Op.build(signature, (), [inner], start=inner.start, origin=IMPLIED))
    state.regions.append(region)
    parser.attribute_dictionary(state)


def _write_forall(printer: Printer, op: Op) -> str:
    *bounds, outputs = _groups(op)
    entries = [op.attributes.get(key) for key in _STATIC_BOUNDS]
    lower, upper, step = (
        write_index_list(printer, values, static, "()")
        for values, static in zip(bounds, entries, strict=True)
    )
    arguments = _arguments(op)
    rank = len(arguments) - len(outputs)
    text = f" ({printer.values(arguments[:rank])})"
    if (entries[0], entries[2]) == (DenseArrayAttr([0] * rank), DenseArrayAttr([1] * rank)):
        text += f" in {upper}"
    else:
        text += f" = {lower} to {upper} step {step}"
    if outputs:
        text += f" shared_outs{_write_assignments(printer, arguments[rank:], outputs)}"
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
    if _arguments(op):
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
    "scf.while": Form(_read_while, _write_while),
}
DIRECTIVES = {
    "SwitchCases": Directive(_read_switch_cases, _write_switch_cases, kinds="attribute region")
}
