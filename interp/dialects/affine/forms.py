"""The custom forms of `affine`: those of ops without a body here, and the others in `loops`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from interp.dialects.affine.loops import LOOP_FORMS
from interp.dialects.affine.subscripts import (
    map_of,
    read_applied,
    read_subscripts,
    write_applied,
    write_subscripts,
)
from interp.dialects.memref.forms import read_memref_type, read_prefetch_hints, write_prefetch_hints
from interp.ir.attributes import FALSE, UNIT, Attribute
from interp.ir.core import Op, Value
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import INDEX
from interp.text.forms import Form
from interp.text.forms.attribute_syntax import put
from interp.text.forms.directives import Directive, read_index_list, write_index_list
from interp.text.forms.parts import operand_groups, set_operand_groups
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer

_DMA_START, _DMA_WAIT = ("src_map", "dst_map", "tag_map"), ("tag_map",)


def _read_apply(parser: Parser, state: OpState) -> None:
    state.operands = read_applied(parser, state, "map")
    state.result_types = [INDEX]
    parser.attribute_dictionary(state)


def _write_apply(printer: Printer, op: Op) -> str:
    applied = write_applied(printer, op, "map", op.operands)
    return f" {applied}{printer.attribute_dictionary(op, ['map'])}"


def _read_access(parser: Parser, state: OpState) -> None:
    """A load or a store, of an element or of a vector."""
    stored = parser.use() if state.name.endswith("store") else None
    if stored:
        parser.expect(",")
    memref, indices = parser.use(), read_subscripts(parser, state, "map")
    parser.attribute_dictionary(state)
    parser.expect(":")
    type_ = read_memref_type(parser)
    accessed = type_.element
    if "vector" in state.name:
        parser.expect(",")
        accessed = parser.type()
    state.operands = [parser.resolve(stored, accessed)] if stored else []
    state.operands += [parser.resolve(memref, type_), *indices]
    state.result_types = [] if stored else [accessed]


def _write_access(printer: Printer, op: Op) -> str:
    is_store = op.name.endswith("store")
    stored, subscripted = (op.operands[:1], op.operands[1:]) if is_store else ((), op.operands)
    parts = [*map(printer.value, stored), write_subscripts(printer, map_of(op, "map"), subscripted)]
    typed = [subscripted[0], *(stored or op.results)] if "vector" in op.name else subscripted[:1]
    types = printer.types([value.type for value in typed])
    return f" {', '.join(parts)}{printer.attribute_dictionary(op, ['map'])} : {types}"


def _read_prefetch(parser: Parser, state: OpState) -> None:
    memref, indices = parser.use(), read_subscripts(parser, state, "map")
    read_prefetch_hints(parser, state)
    parser.attribute_dictionary(state)
    parser.expect(":")
    state.operands = [parser.resolve(memref, read_memref_type(parser)), *indices]


def _write_prefetch(printer: Printer, op: Op) -> str:
    text = f" {write_subscripts(printer, map_of(op, 'map'), op.operands)}{write_prefetch_hints(op)}"
    text += printer.attribute_dictionary(op, ["map", "isWrite", "localityHint", "isDataCache"])
    return f"{text} : {printer.type(op.operands[0].type)}"


def _read_dma(keys: Sequence[str], parser: Parser, state: OpState) -> None:
    """A subscripted memref for each key, and then the number of elements and any strides."""
    memrefs, indices = [], []
    for key in keys:
        memrefs.append(parser.use())
        indices.append(read_subscripts(parser, state, key))
        parser.expect(",")
    start, sizes = parser.pos, parser.uses()
    if len(sizes) != 1 and (len(sizes), keys) != (3, _DMA_START):
        raise parser.error("expected the number of elements, and no or two strides", start)
    parser.expect(":")
    types = parser.separated(lambda: read_memref_type(parser))
    for memref, subscripts in zip(parser.resolve_all(memrefs, types), indices, strict=True):
        state.operands += [memref, *subscripts]
    state.operands += [parser.resolve(use, INDEX) for use in sizes]


def _write_dma(keys: Sequence[str], printer: Printer, op: Op) -> str:
    rest, parts, types = op.operands, [], []
    for key in keys:
        map_ = map_of(op, key)
        parts.append(write_subscripts(printer, map_, rest[: map_.inputs + 1]))
        types.append(rest[0].type)
        rest = rest[map_.inputs + 1 :]
    return f" {', '.join(parts)}, {printer.values(rest)} : {printer.types(types)}"


def _read_basis(parser: Parser, *_: str) -> Sequence[object]:
    return read_index_list(parser, "()")


def _write_basis(
    printer: Printer, _op: Op, values: Sequence[Value], entries: Attribute | None, *_: str
) -> str:
    return write_index_list(printer, values, entries, "()")


def _read_linearize(parser: Parser, state: OpState) -> None:
    state.attributes["disjoint"] = UNIT if parser.accept_word("disjoint") else FALSE
    indices = parser.delimited("[]", parser.use)
    parser.expect_word("by")
    basis, entries = read_index_list(parser, "()")
    put(parser, state, "static_basis", entries)
    groups = [[parser.resolve(use, INDEX) for use in uses] for uses in (indices, basis)]
    set_operand_groups(parser, state, *groups)
    parser.attribute_dictionary(state)
    parser.expect(":")
    state.result_types = [parser.type()]


def _write_linearize(printer: Printer, op: Op) -> str:
    indices, basis = operand_groups(op)
    text = " disjoint" if op.attributes.get("disjoint") is UNIT else ""
    text += f" [{printer.values(indices)}]"
    text += f" by {write_index_list(printer, basis, op.attributes.get('static_basis'), '()')}"
    text += printer.attribute_dictionary(op, [OPERAND_SEGMENTS, "disjoint", "static_basis"])
    return f"{text} : {printer.types(op.signature.result_types)}"


def _dma_form(keys: Sequence[str]) -> Form:
    return Form(partial(_read_dma, keys), partial(_write_dma, keys), merges_operands=True)


_APPLY = Form(_read_apply, _write_apply)
_ACCESS = Form(_read_access, _write_access, merges_operands=True)

FORMS = LOOP_FORMS | {
    "affine.apply": _APPLY,
    "affine.max": _APPLY,
    "affine.min": _APPLY,
    "affine.load": _ACCESS,
    "affine.store": _ACCESS,
    "affine.vector_load": _ACCESS,
    "affine.vector_store": _ACCESS,
    "affine.prefetch": Form(_read_prefetch, _write_prefetch, merges_operands=True),
    "affine.dma_start": _dma_form(_DMA_START),
    "affine.dma_wait": _dma_form(_DMA_WAIT),
    "affine.linearize_index": Form(_read_linearize, _write_linearize),
}
DIRECTIVES = {
    "DynamicIndexList": Directive(
        _read_basis, _write_basis, kinds="operand attribute string string"
    )
}
