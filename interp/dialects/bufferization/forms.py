"""The custom form of `bufferization.alloc_tensor`."""

from __future__ import annotations

from interp.ir.core import Op
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import INDEX
from interp.text.forms import Form
from interp.text.forms.parts import operand_groups, set_operand_groups
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer


def _read(parser: Parser, state: OpState) -> None:
    sizes = [parser.resolve(use, INDEX) for use in parser.delimited("()", parser.use)]
    copied = parser.delimited("()", parser.use) if parser.accept_word("copy") else []
    hints = []
    if parser.accept_word("size_hint"):
        parser.expect("=")
        hints.append(parser.resolve(parser.use(), INDEX))
    parser.attribute_dictionary(state)
    parser.expect(":")
    type_ = parser.type()
    state.result_types = [type_]
    set_operand_groups(parser, state, sizes, [parser.resolve(use, type_) for use in copied], hints)


def _write(printer: Printer, op: Op) -> str:
    sizes, copied, hint = map(printer.values, operand_groups(op))
    text = f"({sizes})"
    text += f" copy({copied})" if copied else ""
    text += f" size_hint={hint}" if hint else ""
    text += printer.attribute_dictionary(op, [OPERAND_SEGMENTS])
    return f"{text} : {printer.types(op.signature.result_types)}"


FORMS = {"bufferization.alloc_tensor": Form(_read, _write)}
