"""CHLO's one hand-written form: `scan`."""

from __future__ import annotations

from interp.dialects.stablehlo.attributes import read_number
from interp.dialects.stablehlo.forms import read_signature
from interp.ir.attributes import DenseArrayAttr, IntegerAttr
from interp.ir.core import Op
from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS
from interp.ir.types import I32
from interp.tables.relations import split_operands
from interp.text.forms import Form, UnprintableError
from interp.text.forms.attribute_syntax import put
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer

_SPELLED = ("dimension", OPERAND_SEGMENTS, RESULT_SEGMENTS)


def _read_scan(parser: Parser, state: OpState) -> None:
    inputs = parser.delimited("()", parser.use)
    parser.expect_word("inits")
    inits = parser.delimited("()", parser.use)
    parser.expect_word("dimension")
    parser.expect("=")
    state.attributes["dimension"] = IntegerAttr(read_number(parser))
    parser.attribute_dictionary(state, keyword=True)
    state.regions = [parser.region()]
    outputs = len(read_signature(parser, state, inputs + inits).results) - len(inits)
    if outputs < 0:
        raise parser.error("'chlo.scan' needs a result for each initial value", state.start)
    put(parser, state, OPERAND_SEGMENTS, DenseArrayAttr((len(inputs), len(inits)), I32))
    put(parser, state, RESULT_SEGMENTS, DenseArrayAttr((outputs, len(inits)), I32))


def _write_scan(printer: Printer, op: Op) -> str:
    info, dimension = op.signature.info, op.attributes.get("dimension")
    groups = split_operands(info, op.operands, op.attributes) if info else None
    if groups is None or not isinstance(dimension, IntegerAttr) or len(op.regions) != 1:
        raise UnprintableError
    text = f"({printer.values(groups['inputs'])}) inits ({printer.values(groups['inits'])})"
    text += f" dimension={dimension.value} {printer.attribute_dictionary(op, _SPELLED, True)}"
    return f"{text} {printer.region(op.regions[0])} : {printer.functional_type(op)}"


FORMS = {"chlo.scan": Form(_read_scan, _write_scan)}
