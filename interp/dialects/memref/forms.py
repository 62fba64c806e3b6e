"""The custom forms of the memref ops that have no assembly format, and the type of a global."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.attributes import FALSE, TRUE, UNIT, Attribute, IntegerAttr, TextAttr, TypeAttr
from interp.ir.core import Op, Value
from interp.ir.types import I32, INDEX, MemRefType, TensorType, Type
from interp.support.diagnostics import PdlError
from interp.tables.literals import parse_attribute
from interp.text.forms import Form, UnprintableError
from interp.text.forms.directives import Directive
from interp.text.forms.parts import read_results, write_results
from interp.text.parser import OpState, Parser, Use
from interp.text.printer import Printer

_SCOPE_RETURN = "memref.alloca_scope.return"


def _read_indexed(parser: Parser) -> list[Use]:
    """`%buffer[%i, %j]`."""
    return [parser.use(), *parser.delimited("[]", parser.use)]


def _resolve_indexed(parser: Parser, uses: Sequence[Use], type_: Type) -> list[Value]:
    return parser.resolve_all(uses, [type_, *[INDEX] * (len(uses) - 1)])


def _write_indexed(printer: Printer, values: Sequence[Value]) -> str:
    if not values:
        raise UnprintableError
    return f"{printer.value(values[0])}[{printer.values(values[1:])}]"


def read_memref_type(parser: Parser) -> MemRefType:
    start, type_ = parser.pos, parser.type()
    if not isinstance(type_, MemRefType) or type_.shape is None:
        raise parser.error("expected a ranked memref type", start)
    return type_


def _read_alloca_scope(parser: Parser, state: OpState) -> None:
    read_results(parser, state)
    state.regions.append(parser.region(terminator=_SCOPE_RETURN))
    parser.attribute_dictionary(state)


def _write_alloca_scope(printer: Printer, op: Op) -> str:
    bodies = "".join([printer.region(region, True, _SCOPE_RETURN) for region in op.regions])
    return f"{write_results(printer, op)} {bodies}{printer.attribute_dictionary(op)}"


def _read_dma_start(parser: Parser, state: OpState) -> None:
    source = _read_indexed(parser)
    parser.expect(",")
    target = _read_indexed(parser)
    parser.expect(",")
    count = parser.use()
    parser.expect(",")
    tag = _read_indexed(parser)
    start = parser.pos
    strides = parser.uses() if parser.accept(",") else []
    if len(strides) not in (0, 2):
        raise parser.error("expected a stride and the number of elements for each stride", start)
    parser.expect(":")
    for uses in (source, target, tag):
        if uses is not source:
            parser.expect(",")
        if uses is tag:
            state.operands.append(parser.resolve(count, INDEX))
        state.operands += _resolve_indexed(parser, uses, read_memref_type(parser))
    state.operands += [parser.resolve(use, INDEX) for use in strides]


def _write_dma_start(printer: Printer, op: Op) -> str:
    rest = op.operands
    parts, types = [], []
    for role in ("source", "target", "count", "tag"):
        type_ = rest[0].type if rest else None
        if role == "count":
            parts.append(printer.values(rest[:1]))
            rest = rest[1:]
        elif isinstance(type_, MemRefType) and type_.shape is not None:
            parts.append(_write_indexed(printer, rest[: len(type_.shape) + 1]))
            rest = rest[len(type_.shape) + 1 :]
            types.append(type_)
        else:
            raise UnprintableError
    return f" {', '.join([*parts, *map(printer.value, rest)])} : {printer.types(types)}"


def _read_generic_atomic_rmw(parser: Parser, state: OpState) -> None:
    uses = _read_indexed(parser)
    parser.expect(":")
    type_ = read_memref_type(parser)
    state.operands, state.result_types = _resolve_indexed(parser, uses, type_), [type_.element]
    state.regions.append(parser.region())
    parser.attribute_dictionary(state)


def _write_generic_atomic_rmw(printer: Printer, op: Op) -> str:
    head = f"{_write_indexed(printer, op.operands)} : {printer.type(op.operands[0].type)}"
    return f" {head} {''.join(map(printer.region, op.regions))}{printer.attribute_dictionary(op)}"


def read_prefetch_hints(parser: Parser, state: OpState) -> None:
    """`, read, locality<3>, data`."""

    def flag(false: str, true: str) -> Attribute:
        parser.expect(",")
        if parser.peek_word() not in (false, true):
            raise parser.expected(f"'{false}' or '{true}'")
        return TRUE if parser.word() == true else FALSE

    state.attributes["isWrite"] = flag("read", "write")
    parser.expect(",")
    parser.expect_word("locality")
    parser.expect("<")
    state.attributes["localityHint"] = parser.attribute(I32)
    parser.expect(">")
    state.attributes["isDataCache"] = flag("instr", "data")


def _read_prefetch(parser: Parser, state: OpState) -> None:
    uses = _read_indexed(parser)
    read_prefetch_hints(parser, state)
    parser.expect(":")
    state.operands = _resolve_indexed(parser, uses, read_memref_type(parser))


def write_prefetch_hints(op: Op) -> str:
    hint = op.attributes.get("localityHint")
    if not isinstance(hint, IntegerAttr):
        raise UnprintableError
    access = "write" if op.attributes.get("isWrite") is TRUE else "read"
    cache = "data" if op.attributes.get("isDataCache") is TRUE else "instr"
    return f", {access}, locality<{hint.value}>, {cache}"


def _write_prefetch(printer: Printer, op: Op) -> str:
    hints = write_prefetch_hints(op)
    return f" {_write_indexed(printer, op.operands)}{hints} : {printer.type(op.operands[0].type)}"


def _read_bare_map(parser: Parser) -> Attribute:
    """`(i, j) -> (j, i)`."""

    def bracketed() -> str:
        if not parser.at("("):
            raise parser.expected("'('")
        return parser.balanced()

    start, dimensions = parser.pos, bracketed()
    parser.expect("->")
    text = f"affine_map<{dimensions} -> {bracketed()}>"
    try:
        return parse_attribute(text)
    except PdlError as problem:
        raise parser.error(problem.diagnostics[0].message, start) from None


def _read_transpose(parser: Parser, state: OpState) -> None:
    use = parser.use()
    state.attributes["permutation"] = _read_bare_map(parser)
    parser.attribute_dictionary(state)
    parser.expect(":")
    state.operands = [parser.resolve(use, parser.type())]
    parser.expect_word("to")
    state.result_types = [parser.type()]


def _write_transpose(printer: Printer, op: Op) -> str:
    permutation = op.attributes.get("permutation")
    if not isinstance(permutation, TextAttr) or len(op.operands) != 1:
        raise UnprintableError
    dictionary = printer.attribute_dictionary(op, ["permutation"])
    types = f"{printer.type(op.operands[0].type)} to {printer.types(op.signature.result_types)}"
    return f" {printer.values(op.operands)} {permutation.body}{dictionary} : {types}"


def _read_global(parser: Parser) -> Sequence[object]:
    start, type_ = parser.pos, read_memref_type(parser)
    if type_.count is None:
        raise parser.error("a global's shape must be static", start)
    value: Attribute | None = None
    if parser.accept("="):
        tensor = TensorType(type_.shape, type_.element)
        value = UNIT if parser.accept_word("uninitialized") else parser.attribute(tensor)
    return TypeAttr(type_), value


def _write_global(printer: Printer, _: Op, type_: Attribute | None, value: Attribute | None) -> str:
    if not isinstance(type_, TypeAttr):
        raise UnprintableError
    text = printer.type(type_.value)
    if value is None:
        return text
    literal = "uninitialized" if value is UNIT else value.text.removesuffix(f" : {value.type}")
    return f"{text} = {literal}"


FORMS = {
    "memref.alloca_scope": Form(_read_alloca_scope, _write_alloca_scope),
    "memref.dma_start": Form(_read_dma_start, _write_dma_start),
    "memref.generic_atomic_rmw": Form(_read_generic_atomic_rmw, _write_generic_atomic_rmw),
    "memref.prefetch": Form(_read_prefetch, _write_prefetch),
    "memref.transpose": Form(_read_transpose, _write_transpose),
}
DIRECTIVES = {
    "GlobalMemrefOpTypeAndInitialValue": Directive(
        _read_global, _write_global, kinds="attribute attribute"
    )
}
