"""The custom form of `func.func`."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.attributes import EMPTY, ArrayAttr, Attribute, DictAttr, StringAttr, TypeAttr
from interp.ir.core import Op, Region
from interp.ir.strings import bare_or_quoted
from interp.ir.types import FunctionType, Type
from interp.text.forms import Form, UnprintableError
from interp.text.parser import OpState, Parameter, Parser
from interp.text.printer import Printer

_VISIBILITIES = ("public", "private", "nested")
_SPELLED = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")


def _read(parser: Parser, state: OpState) -> None:
    parameters: list[Parameter] = []

    def typed() -> tuple[Type, DictAttr]:
        return parser.type(), parser.dictionary() if parser.at("{") else EMPTY

    def argument() -> tuple[Type, DictAttr]:
        if not parser.at_value():
            entry = typed()
            parser.location()
            return entry
        parameters.append(parser.parameter(attributes=True))
        return parameters[-1].type, parameters[-1].attributes

    if parser.peek_word() in _VISIBILITIES:
        state.attributes["sym_visibility"] = StringAttr(parser.word())
    state.attributes["sym_name"] = StringAttr(parser.symbol_name())
    start, inputs = parser.pos, parser.delimited("()", argument)
    if parameters and len(parameters) != len(inputs):
        raise parser.error("name all of the arguments, or none", start)
    results = []
    if parser.accept("->"):
        results = parser.delimited("()", typed) if parser.at("(") else [(parser.type(), EMPTY)]
    type_ = FunctionType([t for t, _ in inputs], [t for t, _ in results])
    state.attributes["function_type"] = TypeAttr(type_)
    for key, entries in (("arg_attrs", inputs), ("res_attrs", results)):
        if any(dictionary is not EMPTY for _, dictionary in entries):
            state.attributes[key] = ArrayAttr([dictionary for _, dictionary in entries])
    parser.attribute_dictionary(state, keyword=True)
    start = parser.pos
    has_body = parser.at("{") and not parser.at("{-#")
    state.regions.append(parser.region(parameters) if has_body else Region(parser.last))
    if has_body and not state.regions[0].blocks:
        raise parser.error("a function's body cannot be empty", start)


def _write(printer: Printer, op: Op) -> str:
    name = op.attributes.get("sym_name")
    type_ = op.attributes.get("function_type")
    visibility = op.attributes.get("sym_visibility")
    if not (isinstance(name, StringAttr) and isinstance(type_, TypeAttr) and len(op.regions) == 1):
        raise UnprintableError
    function, body = type_.value, op.regions[0]
    if not isinstance(function, FunctionType):
        raise UnprintableError
    suffixes = _suffixes(printer, op.attributes.get("arg_attrs"), function.inputs)
    if body.blocks:
        pairs = zip(body.blocks[0].arguments, suffixes, strict=False)
        inputs = [printer.argument(argument, suffix) for argument, suffix in pairs]
    else:
        inputs = [printer.type(t) + s for t, s in zip(function.inputs, suffixes, strict=True)]
    text = f" {visibility.value}" if isinstance(visibility, StringAttr) else ""
    text += f" @{bare_or_quoted(name.value)}({', '.join(inputs)})"
    suffixes = _suffixes(printer, op.attributes.get("res_attrs"), function.results)
    if any(suffixes):
        results = [printer.type(t) + s for t, s in zip(function.results, suffixes, strict=True)]
        text += f" -> ({', '.join(results)})"
    elif function.results:
        text += f" -> {printer.result_types(function.results)}"
    text += printer.attribute_dictionary(op, _SPELLED, keyword=True)
    return f"{text} {printer.region(body, entry_label=False)}" if body.blocks else text


def _suffixes(printer: Printer, dictionaries: Attribute | None, types: Sequence[Type]) -> list[str]:
    """What follows each argument's or result's type."""
    if dictionaries is None:
        return [""] * len(types)
    if not isinstance(dictionaries, ArrayAttr) or len(dictionaries.values) != len(types):
        raise UnprintableError
    entries = [entry for entry in dictionaries.values if isinstance(entry, DictAttr)]
    if len(entries) != len(types):
        raise UnprintableError
    return ["" if entry is EMPTY else f" {printer.dictionary(entry)}" for entry in entries]


FORMS = {"func.func": Form(_read, _write)}
