"""StableHLO's hand-written forms: `constant`, `reduce` and `while`."""

from __future__ import annotations

from interp.dialects.stablehlo.attributes import read_numbers
from interp.dialects.stablehlo.directives import DIRECTIVES
from interp.ir.attributes import EMPTY, DenseArrayAttr
from interp.ir.core import Op, Region
from interp.ir.opinfo import OpInfo
from interp.ir.types import FunctionType, ShapedType, TensorType, Type, element_type
from interp.support.diagnostics import shorten
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import put, write_dense_array
from interp.text.parser import OpState, Parameter, Parser, Use
from interp.text.printer import Printer

__all__ = ["CONSTANT", "DIRECTIVES", "FORMS"]

_RETURN = "stablehlo.return"


def _read_constant(parser: Parser, state: OpState) -> None:
    if parser.accept("("):  # for a result whose type is not the value's, as when it is quantized
        parser.expect(")")
        if parser.accept("<"):
            state.properties.update(parser.dictionary().items())
            parser.expect(">")
        parser.attribute_dictionary(state)
        read_signature(parser, state, [])
        return
    parser.attribute_dictionary(state)
    start, value = parser.pos, parser.attribute()
    if not isinstance(value.type, ShapedType):
        raise parser.error("expected a constant such as 'dense<1> : tensor<i32>'", start)
    put(parser, state, "value", value)
    state.result_types = [value.type]


def _write_constant(printer: Printer, op: Op) -> str:
    value = op.attributes.get("value")
    others = printer.attribute_dictionary(op, ("value",))
    if value is None:
        raise UnprintableError
    if op.signature.result_types == (value.type,):
        return f"{others} {printer.attribute(value)}"
    return f"() <{{value = {printer.attribute(value)}}}>{others} : {printer.functional_type(op)}"


def read_signature(parser: Parser, state: OpState, uses: list[Use]) -> FunctionType:
    """`: (operand types) -> result types`, which gives the op its operands and results."""
    parser.expect(":")
    type_ = parser.function_type()
    state.operands = parser.resolve_all(uses, type_.inputs)
    state.result_types = list(type_.results)
    return type_


def _read_reduce(parser: Parser, state: OpState) -> None:
    inputs, inits = [], []
    while parser.accept("("):
        inputs.append(parser.use())
        parser.expect_word("init")
        parser.expect(":")
        inits.append(parser.use())
        parser.expect(")")
        parser.accept(",")
    if not inputs:
        raise parser.expected("'(', an input and its initial value")
    applied = _read_applied(parser, len(inputs)) if parser.accept_word("applies") else None
    parser.expect_word("across")
    parser.expect_word("dimensions")
    parser.expect("=")
    state.attributes["dimensions"] = DenseArrayAttr(read_numbers(parser))
    parser.attribute_dictionary(state)
    type_ = read_signature(parser, state, inputs + inits)
    if applied:
        state.regions = [_imply_reducer(parser, applied, _scalar_of(type_.inputs[0]))]
        return
    parser.expect_word("reducer")
    pairs = []
    while parser.at("("):
        start, pair = parser.pos, parser.delimited("()", parser.parameter)
        if len(pair) != 2:
            raise parser.error("a reducer's arguments come in pairs", start)
        pairs.append(pair)
    state.regions = [parser.region([pair[side] for side in (0, 1) for pair in pairs])]


def _read_applied(parser: Parser, inputs: int) -> str:
    start, name = parser.pos, parser.word("an op's name")
    if not _can_be_applied(parser.dialects.op(name)):
        message = f"expected a commutative op of StableHLO, found '{shorten(name)}'"
        raise parser.error(message, start)
    if inputs != 1:
        raise parser.error(f"'applies' reduces one input, not {inputs}", start)
    return name


def _can_be_applied(info: OpInfo | None) -> bool:
    return info is not None and info.name.startswith("stablehlo.") and "Commutative" in info.traits


def _scalar_of(type_: Type) -> Type:
    return TensorType((), element_type(type_))


def _imply_reducer(parser: Parser, name: str, scalar: Type) -> Region:
    """Its ops have the location of the reduction, which comes next."""
    mark, location = parser.last, parser.location()
    parser.advance(mark)
    region = Region(mark)
    block = region.add_block((scalar, scalar))
    inner = parser.imply(block, name, block.arguments, (scalar,))
    last = parser.imply(block, _RETURN, inner.results)
    inner.location = last.location = location
    return region


def _applied_by(op: Op) -> str | None:
    """The op to name after `applies`, if that says all there is to say of the reducer."""
    block = op.regions[0].blocks[0]
    inner, last = block.first, block.last
    scalar = _scalar_of(op.operands[0].type)
    if len(op.operands) != 2 or inner is None or last is None or inner.next is not last:
        return None
    is_plain = (
        _can_be_applied(inner.signature.info)
        and last.name == _RETURN
        and (inner.operands, last.operands) == (block.arguments, inner.results)
        and [value.type for value in inner.operands + inner.results] == [scalar] * 3
        and inner.attributes is last.attributes is EMPTY
        and {inner.location, last.location} <= {(), op.location}
        and not any(argument.location for argument in block.arguments)
    )
    return inner.name if is_plain else None


def _write_reduce(printer: Printer, op: Op) -> str:
    count = len(op.operands) // 2
    dimensions = op.attributes.get("dimensions")
    if not (count and isinstance(dimensions, DenseArrayAttr) and _has_blocks(op, 1, 2 * count)):
        raise UnprintableError
    names = list(map(printer.value, op.operands))
    text = ", ".join([f"({names[at]} init: {names[count + at]})" for at in range(count)])
    applied = _applied_by(op)
    text += f" applies {applied}" if applied else ""
    text += f" across dimensions = {write_dense_array(dimensions)}"
    text += f"{printer.attribute_dictionary(op, ('dimensions',))} : {printer.functional_type(op)}"
    if applied:
        return text
    (body,) = op.regions
    arguments = list(map(printer.argument, body.blocks[0].arguments))
    pairs = "".join([f"({arguments[at]}, {arguments[count + at]}) " for at in range(count)])
    return f"{text}{printer.newline()} reducer{pairs} {printer.region(body, entry_label=False)}"


def _has_blocks(op: Op, regions: int, arguments: int) -> bool:
    """Whether the op has so many regions, each one block with so many arguments."""
    counts = [[len(block.arguments) for block in region.blocks] for region in op.regions]
    return counts == [[arguments]] * regions


def _read_while(parser: Parser, state: OpState) -> None:
    def binding() -> tuple[Use, Use]:
        name = parser.definition()
        parser.expect("=")
        return name, parser.use()

    bindings = parser.delimited("()", binding)
    if bindings:
        parser.expect(":")
        state.result_types = parser.types()
    state.operands = parser.resolve_all([use for _, use in bindings], state.result_types)
    parser.attribute_dictionary(state, keyword=True)
    typed = zip(bindings, state.result_types, strict=True)
    parameters = [Parameter(name, type_) for (name, _), type_ in typed]
    for keyword in ("cond", "do"):
        parser.expect_word(keyword)
        state.regions.append(parser.region(parameters))


def _write_while(printer: Printer, op: Op) -> str:
    if not _has_blocks(op, 2, len(op.operands)):
        raise UnprintableError
    condition, body = op.regions
    bindings = []
    arguments = condition.blocks[0].arguments, body.blocks[0].arguments
    for first, second, operand in zip(*arguments, op.operands, strict=True):
        printer.names.share(first, second)
        bindings.append(f"{printer.value(first)} = {printer.value(operand)}")
    text = f"({', '.join(bindings)})"
    text += f" : {printer.types(op.signature.result_types)}" if bindings else ""
    text += printer.attribute_dictionary(op, keyword=True) + printer.newline()
    text += f"cond {printer.region(condition, entry_label=False)}"
    return f"{text} do {printer.region(body, entry_label=False)}"


CONSTANT = Form(_read_constant, _write_constant)

FORMS = {
    "stablehlo.constant": CONSTANT,
    "stablehlo.reduce": Form(_read_reduce, _write_reduce),
    "stablehlo.while": Form(_read_while, _write_while),
}
