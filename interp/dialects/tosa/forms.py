"""The custom forms of `tosa` that MLIR writes in C++."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.attributes import UNIT, Attribute, TypeAttr
from interp.ir.core import Op
from interp.ir.dense import DenseAttr
from interp.ir.opinfo import EnumInfo, OpInfo
from interp.ir.strings import bare_or_quoted
from interp.ir.types import INDEX, TensorType
from interp.tables.properties import table_attribute
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import put, read_enum_words, write_enum
from interp.text.forms.directives import Directive
from interp.text.forms.parts import (
    WHILE,
    entry_arguments,
    read_assignments,
    read_branches,
    write_assignments,
    write_branches,
)
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer

_WITH_BARE_ENUMS = (
    "apply_scale", "argmax", "cast_from_block_scaled", "cast_to_block_scaled", "clamp",
    "matmul_t_block_scaled", "max_pool2d", "maximum", "minimum", "reduce_max", "reduce_min",
    "rescale", "resize",
)  # fmt: skip


def _enum_of(info: OpInfo | None, key: str) -> EnumInfo | None:
    """The enum of one of the op's attributes, spelled as a bare keyword."""
    entry = info.attribute(key) if info else None
    return info.table.enums[entry.enum] if info and entry and entry.enum else None


def _read_with_enums(parser: Parser, state: OpState) -> None:
    """The usual form, except that in the dictionary an enum is a bare keyword."""

    def entry() -> None:
        key = parser.word_or_string("an attribute's name")
        if not parser.accept("="):
            value: Attribute = UNIT
        elif (enum := _enum_of(state.info, key)) and parser.peek_word():
            value = read_enum_words(parser, enum)
        else:
            value = parser.attribute()
        put(parser, state, key, value)

    uses = parser.uses()
    if parser.at("{"):
        parser.delimited("{}", entry)
    parser.expect(":")
    type_ = parser.function_type()
    state.operands = parser.resolve_all(uses, type_.inputs)
    state.result_types = list(type_.results)


def _write_with_enums(printer: Printer, op: Op) -> str:
    info, entries = op.signature.info, []
    for key, value in op.attributes.items():
        own = info.attribute(key) if info else None
        if own and own.default and value == table_attribute(own.default):
            continue
        enum = _enum_of(info, key)
        text = write_enum(enum, value).strip("<>") if enum else printer.attribute(value)
        entries.append(f"{bare_or_quoted(key)} = {text}")  # MLIR reads no key without a value here
    attributes = f" {{{', '.join(entries)}}}" if entries else ""
    return f" {printer.values(op.operands)}{attributes} : {printer.functional_type(op)}"


def _read_if(parser: Parser, state: OpState) -> None:
    """The names before the `=` mean nothing: each body names its own arguments."""
    condition = parser.use()
    inputs = read_assignments(parser)[1] if parser.at("(") else None
    parser.expect(":")
    state.operands = [parser.resolve(condition, parser.type())]
    if inputs is not None:
        state.operands += parser.resolve_all(inputs, parser.delimited("()", parser.type))
    read_branches(parser, state, None)


def _write_if(printer: Printer, op: Op) -> str:
    arguments = entry_arguments(op, regions=2)
    condition, *inputs = op.operands
    text, types = f" {printer.value(condition)}", printer.type(condition.type)
    if inputs:
        text += f" {write_assignments(printer, arguments, inputs)}"
        types += f" ({printer.types([value.type for value in inputs])})"
        types += "" if op.results else " -> ()"
    return f"{text} : {types}{write_branches(printer, op, None)}"


def _read_variable(parser: Parser) -> Sequence[object]:
    """`: type` or `= value`, as the shape, the element type and the initial value."""
    start = parser.pos
    value = parser.attribute() if parser.accept("=") else None
    if value is None:
        parser.expect(":")
    type_ = value.type if value else parser.type()
    if not isinstance(type_, TensorType) or type_.shape is None:
        raise parser.error("a variable must be a tensor of known rank", start)
    shape = DenseAttr.of(TensorType([len(type_.shape)], INDEX), type_.shape)
    return shape, TypeAttr(type_.element), value


def _write_variable(
    printer: Printer, _: Op, shape: Attribute, element: Attribute, value: Attribute | None
) -> str:
    if value is not None:
        return f"= {printer.attribute(value)}"
    if not (isinstance(shape, DenseAttr) and isinstance(element, TypeAttr)):
        raise UnprintableError
    return f": {printer.type(TensorType(shape.all_scalars(), element.value))}"


FORMS = {f"tosa.{name}": Form(_read_with_enums, _write_with_enums) for name in _WITH_BARE_ENUMS}
FORMS |= {"tosa.cond_if": Form(_read_if, _write_if), "tosa.while_loop": WHILE}
DIRECTIVES = {
    "VariableOpTypeOrInitialValue": Directive(
        _read_variable, _write_variable, kinds="attribute attribute attribute"
    )
}
