"""The custom forms of `shape` that MLIR writes in C++."""

from __future__ import annotations

from interp.dialects.func.forms import FORMS as FUNCTION_FORMS
from interp.ir.attributes import DictAttr, StringAttr
from interp.ir.core import Op
from interp.ir.dense import DenseAttr
from interp.ir.strings import bare_or_quoted
from interp.ir.symbols import symbol_name
from interp.ir.types import I64, INDEX, DialectType, TensorType
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import put, read_dense_array
from interp.text.forms.parts import entry_arguments, read_results, write_bare_results, write_results
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer

_YIELD = "shape.assuming_yield"


def _read_assuming(parser: Parser, state: OpState) -> None:
    state.operands = [parser.resolve(parser.use(), DialectType("!shape.witness"))]
    read_results(parser, state)
    state.regions.append(parser.region(terminator=_YIELD))
    parser.attribute_dictionary(state)


def _write_assuming(printer: Printer, op: Op) -> str:
    entry_arguments(op)
    text = f" {printer.values(op.operands)}{write_results(printer, op)}"
    return f"{text} {printer.region(op.regions[0], True, _YIELD)}{printer.attribute_dictionary(op)}"


def _read_const_shape(parser: Parser, state: OpState) -> None:
    parser.attribute_dictionary(state)
    extents = read_dense_array(parser, I64).values
    put(parser, state, "shape", DenseAttr.of(TensorType([len(extents)], INDEX), extents))
    parser.expect(":")
    state.result_types = [parser.type()]


def _write_const_shape(printer: Printer, op: Op) -> str:
    extents = op.attributes.get("shape")
    if not isinstance(extents, DenseAttr):
        raise UnprintableError
    text = f"{printer.attribute_dictionary(op, ['shape'])} {extents.all_scalars()}"
    return f"{text} : {printer.types(op.signature.result_types)}"


def _read_reduce(parser: Parser, state: OpState) -> None:
    uses = parser.delimited("()", parser.use)
    parser.expect(":")
    shape = parser.type()
    read_results(parser, state)
    state.operands = parser.resolve_all(uses, [shape, *state.result_types])
    state.regions.append(parser.region())
    parser.attribute_dictionary(state)


def _write_reduce(printer: Printer, op: Op) -> str:
    entry_arguments(op)
    text = f"({printer.values(op.operands)}) : {printer.type(op.operands[0].type)}"
    text += f"{write_bare_results(printer, op)} {printer.region(op.regions[0])}"
    return text + printer.attribute_dictionary(op)


def _read_library(parser: Parser, state: OpState) -> None:
    state.attributes["sym_name"] = StringAttr(parser.symbol_name())
    parser.attribute_dictionary(state, keyword=True)
    state.regions.append(parser.region())
    parser.expect_word("mapping")
    put(parser, state, "mapping", parser.attribute())


def _write_library(printer: Printer, op: Op) -> str:
    name, mapping = symbol_name(op), op.attributes.get("mapping")
    if entry_arguments(op) or name is None or not isinstance(mapping, DictAttr):
        raise UnprintableError
    text = f" @{bare_or_quoted(name)}"
    text += printer.attribute_dictionary(op, ["sym_name", "mapping"], keyword=True)
    return f"{text} {printer.region(op.regions[0])} mapping {printer.dictionary(mapping)}"


FORMS = {
    "shape.assuming": Form(_read_assuming, _write_assuming),
    "shape.const_shape": Form(_read_const_shape, _write_const_shape),
    "shape.func": FUNCTION_FORMS["func.func"],
    "shape.function_library": Form(_read_library, _write_library),
    "shape.reduce": Form(_read_reduce, _write_reduce),
}
