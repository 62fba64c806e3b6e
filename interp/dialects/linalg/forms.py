"""The custom forms of the structured ops."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from interp.dialects.linalg.bodies import YIELD, Body, implied_body, payload_body, scalar_types
from interp.dialects.linalg.maps import INDEXING_MAPS, default_maps
from interp.dialects.linalg.scalars import Step
from interp.ir.attributes import EMPTY, DenseArrayAttr, DictAttr
from interp.ir.core import Block, Op, Region, Value
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import I64, TensorType
from interp.tables import verify
from interp.tables.registry import bundled
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import (
    put,
    read_dense_array,
    unknown_syntax,
    write_dense_array,
)
from interp.text.forms.iterators import read_traits, write_traits
from interp.text.forms.parts import (
    entry_arguments,
    operand_groups,
    read_results,
    set_operand_groups,
    write_bare_results,
    write_typed_values,
)
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer

_GENERIC_TRAITS = ("doc", INDEXING_MAPS, "iterator_types", "library_call")

# Operands


def _read_group(parser: Parser, keyword: str) -> list[Value]:
    if not parser.accept_word(keyword):
        return []
    parser.expect("(")
    uses = parser.uses()
    parser.expect(":")
    values = parser.resolve_all(uses, parser.types())
    parser.expect(")")
    return values


def _read_operands(parser: Parser, state: OpState) -> None:
    """`<{...}> {...} ins(...) outs(...)`, of which each part is optional.

    An op without segment sizes spells no results: it has one for each tensor among its outputs.
    """
    if parser.accept("<"):
        for key, value in parser.dictionary().items():
            put(parser, state, key, value)
        parser.expect(">")
    parser.attribute_dictionary(state)
    inputs, outputs = _read_group(parser, "ins"), _read_group(parser, "outs")
    if state.info is not None and OPERAND_SEGMENTS in state.info.own_names:
        set_operand_groups(parser, state, inputs, outputs)
        return
    if not outputs:
        raise parser.expected("'outs'")
    if len(outputs) != (len(inputs) if state.name == "linalg.reduce" else 1):
        raise parser.error(f"'{state.name}' has a wrong number of outputs", state.start)
    state.operands = inputs + outputs
    state.result_types = [value.type for value in outputs if isinstance(value.type, TensorType)]


def _write_operands(printer: Printer, op: Op) -> str:
    pairs = zip(("ins", "outs"), operand_groups(op), strict=True)
    return "".join(
        [f" {key}({write_typed_values(printer, group)})" for key, group in pairs if group]
    )


# Bodies that are not spelled


def _imply(parser: Parser, body: Body) -> Region:
    def append(block: Block, step: Step, operands: list[Value]) -> Op:
        return parser.imply(block, step.name, operands, step.result_types, step.attributes)

    return body.region(append, parser.last - 1)


def _imply_named_body(parser: Parser, state: OpState) -> None:
    try:
        body = implied_body(state.name, state.operands, state.attributes.get)
    except ValueError as problem:  # another version of MLIR may allow it
        raise unknown_syntax(parser, f"'{state.name}', which {problem}", state.start) from None
    state.regions.append(_imply(parser, body))


def _require_named_body(printer: Printer, op: Op) -> None:
    try:
        body = implied_body(op.name, op.operands, op.attributes.get)
    except ValueError:
        raise UnprintableError from None
    if len(op.regions) != 1 or not body.is_in(op.regions[0], printer.module.dialects):
        raise UnprintableError


# Named ops


def _read_named(leading: Sequence[str], parser: Parser, state: OpState) -> None:
    """`leading` are the attributes that may be written first, as `name = value`."""
    for key in leading:
        if parser.accept_word(key):
            parser.expect("=")
            put(parser, state, key, parser.attribute())
    _read_operands(parser, state)
    parser.attribute_dictionary(state)
    read_results(parser, state)
    if (maps := default_maps(state.name, state.operands)) is not None:
        state.attributes.setdefault(INDEXING_MAPS, maps)
    _imply_named_body(parser, state)


def _write_named(leading: Sequence[str], printer: Printer, op: Op) -> str:
    _require_named_body(printer, op)
    text = ""
    for key in leading:
        value = op.attributes.get(key)
        if value is not None and value != default_maps(op.name, op.operands):
            text += f" {key}{'=' if key == 'kind' else ' = '}{printer.attribute(value)}"
    text += printer.attribute_dictionary(op, [OPERAND_SEGMENTS, *leading])
    return text + _write_operands(printer, op) + write_bare_results(printer, op)


def _read_axes(key: str, parser: Parser, state: OpState) -> None:
    parser.expect_word(key)
    parser.expect("=")
    put(parser, state, key, read_dense_array(parser, I64))


def _write_axes(key: str, op: Op) -> str:
    axes = op.attributes.get(key)
    if not isinstance(axes, DenseArrayAttr):
        raise UnprintableError
    return f" {key} = {write_dense_array(axes)}"


def _read_moving(key: str, parser: Parser, state: OpState) -> None:
    """A transpose or a broadcast."""
    _read_operands(parser, state)
    _read_axes(key, parser, state)
    parser.attribute_dictionary(state)
    _imply_named_body(parser, state)


def _write_moving(key: str, printer: Printer, op: Op) -> str:
    _require_named_body(printer, op)
    text = _write_operands(printer, op) + _write_axes(key, op)
    return text + printer.attribute_dictionary(op, [key])


# Ops with a body of the user's


def _read_generic(parser: Parser, state: OpState) -> None:
    read_traits(parser, state)
    _read_operands(parser, state)
    if parser.accept_word("attrs"):
        parser.expect("=")
        parser.attribute_dictionary(state)
    state.regions.append(parser.region())
    read_results(parser, state)


def _write_generic(printer: Printer, op: Op) -> str:
    entry_arguments(op)
    text = write_traits(printer, op, _GENERIC_TRAITS) + _write_operands(printer, op)
    if others := printer.attribute_dictionary(op, [OPERAND_SEGMENTS, *_GENERIC_TRAITS]):
        text += f" attrs ={others}"
    return f"{text} {printer.region(op.regions[0])}{write_bare_results(printer, op)}"


def _read_applying(axes: Collection[str], parser: Parser, state: OpState) -> None:
    """A map, or a reduce, which has `axes`. The short form names the one op of the body."""
    start, name, attributes = parser.pos, "", EMPTY
    if parser.accept("{"):
        start, name = parser.pos, parser.word("the name of an op")
        attributes = parser.dictionary() if parser.at("{") else EMPTY
        parser.expect("}")
    _read_operands(parser, state)
    for key in axes:
        _read_axes(key, parser, state)
    parser.attribute_dictionary(state)
    if not name:
        state.regions.append(parser.region(parser.delimited("()", parser.parameter)))
        return
    body = payload_body(name, attributes, scalar_types(state.operands), bool(axes))
    state.regions.append(_imply(parser, body))
    payload = state.regions[0].blocks[0].first
    assert payload is not None
    if problem := verify.check_form(payload) or verify.check_types(payload):
        raise parser.error(problem, start)


def _write_payload(printer: Printer, op: Op, reduces: bool) -> str:
    """The start of the short form; nothing if the body is more than that."""
    payload = op.regions[0].blocks[0].first
    if payload is None or payload.location or payload.signature.info is None:
        return ""
    defaults = printer.module.dialects.signature(payload.name).attributes
    given = DictAttr(
        {k: value for k, value in payload.attributes.items() if value != defaults.get(k)}
    )
    body = payload_body(payload.name, given, scalar_types(op.operands), reduces)
    is_located = any(argument.location for argument in entry_arguments(op))
    if is_located or not body.is_in(op.regions[0], printer.module.dialects):
        return ""
    return f" {{ {payload.name}{'' if given is EMPTY else ' ' + printer.dictionary(given)} }}"


def _write_applying(axes: Collection[str], printer: Printer, op: Op) -> str:
    arguments = entry_arguments(op)
    if not op.operands:
        raise UnprintableError
    text = _write_operands(printer, op) + "".join([_write_axes(key, op) for key in axes])
    text += printer.attribute_dictionary(op, axes)
    if payload := _write_payload(printer, op, bool(axes)):
        return payload + text
    outer = printer.indent
    printer.indent += printer.step
    text += f"{printer.newline()}({', '.join(map(printer.argument, arguments))})"
    text += f" {printer.region(op.regions[0], entry_label=False)}"
    printer.indent = outer
    return text


def _read_yield(parser: Parser, state: OpState) -> None:
    uses = parser.uses()
    parser.attribute_dictionary(state)
    if uses:
        parser.expect(":")
        state.operands = parser.resolve_all(uses, parser.types())


def _write_yield(printer: Printer, op: Op) -> str:
    attributes = printer.attribute_dictionary(op)
    if not op.operands:
        return attributes
    types = printer.types([value.type for value in op.operands])
    return f" {printer.values(op.operands)}{attributes} : {types}"


def _named_forms() -> dict[str, Form]:
    table, forms = bundled("linalg"), {}
    assert table is not None
    for name, record in table.data["ops"].items():
        if record.get("regions"):
            own = [entry["name"] for entry in record.get("attributes", ())]
            leading = [key for key in ("kind", INDEXING_MAPS) if key in own]
            forms[name] = Form(partial(_read_named, leading), partial(_write_named, leading))
    return forms


def _moving_form(key: str) -> Form:
    return Form(partial(_read_moving, key), partial(_write_moving, key))


def _applying_form(*axes: str) -> Form:
    return Form(partial(_read_applying, axes), partial(_write_applying, axes))


FORMS = _named_forms() | {
    "linalg.broadcast": _moving_form("dimensions"),
    "linalg.transpose": _moving_form("permutation"),
    "linalg.generic": Form(_read_generic, _write_generic),
    "linalg.map": _applying_form(),
    "linalg.reduce": _applying_form("dimensions"),
    YIELD: Form(_read_yield, _write_yield),
}
