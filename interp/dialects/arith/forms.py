"""The custom form of `arith.select`, the one op of its dialect without an assembly format."""

from __future__ import annotations

from interp.ir.core import Op
from interp.ir.types import I1
from interp.text.forms import Form, UnprintableError
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer


def _read_select(parser: Parser, state: OpState) -> None:
    start, uses = parser.pos, parser.uses()
    if len(uses) != 3:
        raise parser.error(f"'arith.select' takes 3 operands, but has {len(uses)}", start)
    parser.attribute_dictionary(state)
    parser.expect(":")
    first = parser.type()
    condition, result = (first, parser.type()) if parser.accept(",") else (I1, first)
    state.operands = parser.resolve_all(uses, [condition, result, result])
    state.result_types = [result]


def _write_select(printer: Printer, op: Op) -> str:
    if len(op.operands) != 3:
        raise UnprintableError
    condition, result = op.operands[0].type, op.operands[1].type
    types = printer.types([result] if condition is I1 else [condition, result])
    return f" {printer.values(op.operands)}{printer.attribute_dictionary(op)} : {types}"


FORMS = {"arith.select": Form(_read_select, _write_select)}
