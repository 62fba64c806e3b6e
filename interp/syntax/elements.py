"""Reading `dense<...>` and `sparse<...>`. A large literal is only measured, not decoded."""

from __future__ import annotations

import re
from functools import partial

from interp.ir.attributes import Attribute, TextAttr
from interp.ir.dense import (
    DEFERRED_ABOVE,
    DeferredDense,
    DenseAttr,
    ScalarType,
    element_size,
    nest,
    pack,
    scalar_size,
    scalar_type,
)
from interp.ir.strings import quote, unquote
from interp.ir.types import I64, ComplexType, ShapedType, TensorType, Type
from interp.support.diagnostics import Source, counted, error, shorten
from interp.syntax.literals import NUMBER, LiteralParser, scalar_value
from interp.syntax.scanner import COMMENT, STRING

_LITERAL = re.compile(rf'(?:[^>"/]++|{STRING}|{COMMENT})*+')
_SCALAR = re.compile(rf"-?(?:{NUMBER})|true|false")
_FILLER = re.compile(rf"({STRING})|(?:\s++|{COMMENT})++")


def read_elements(parser: LiteralParser, given: Type | None) -> Attribute:
    start, keyword = parser.pos, parser.word()
    parser.expect("<")
    literal = (parser.take(_LITERAL) or "").rstrip()
    parser.expect(">")
    type_ = parser.required_type(given)
    if not isinstance(type_, ShapedType) or type_.count is None:
        raise parser.error(f"'{keyword}' needs a type with a static shape", start)
    try:
        if keyword == "sparse":
            return TextAttr(keyword, _sparse(_tidy(literal), type_), type_)
        if not isinstance(type_.element, ScalarType | ComplexType):
            return TextAttr(keyword, _strings(_tidy(literal), type_), type_)
        return _dense(_tidy(literal) if "//" in literal else literal, type_, parser.source, start)
    except ValueError as problem:
        raise parser.error(str(problem), start) from None


def _tidy(literal: str) -> str:
    """Without comments and space, except that tokens that were apart stay apart."""
    spaced = _FILLER.sub(lambda found: found[1] or " ", literal)
    return re.sub(rf"({STRING})| ?([\[\](),]) ?|(-) ", r"\1\2\3", spaced).strip()


def _dense(literal: str, type_: ShapedType, source: Source, start: int) -> DenseAttr:
    count, size = type_.count or 0, element_size(type_)
    scalar, is_hex = scalar_type(type_), literal.startswith('"')
    if is_hex:
        whole = scalar.width % 8 == 0 and len(literal) == 2 * size * count + 4
    else:
        whole = literal.count(",") == count * (size // scalar_size(scalar)) - 1
    if count <= DEFERRED_ABOVE or not whole:
        return DenseAttr(type_, _decode(literal, type_))
    if is_hex:
        first = _hex_bytes(literal[: 2 * size + 3] + '"')
    else:
        values = [scalar_value(text, scalar) for text in _SCALAR.findall(literal, 0, 10_000)[:2]]
        first = pack(scalar, values)[:size]
    return DeferredDense.make(
        type_, first, literal, partial(_decode_late, literal, type_, source, start)
    )


def _decode_late(literal: str, type_: ShapedType, source: Source, start: int) -> bytes:
    try:
        return _decode(literal, type_)
    except ValueError as problem:
        raise error(str(problem), source.place(start)) from None


def _decode(literal: str, type_: ShapedType) -> bytes:
    scalar = scalar_type(type_)
    if literal.startswith('"'):
        return _decode_hex(_hex_bytes(literal), type_)
    scalars = _SCALAR.findall(literal)
    if len(scalars) == 1 and scalars[0] == literal and scalar is type_.element:
        return pack(scalar, [scalar_value(literal, scalar)])
    if "- " in literal or "-\n" in literal:
        literal = _tidy(literal)
        scalars = _SCALAR.findall(literal)
    element = "x" if scalar is type_.element else "(x,x)"
    _check_shape(_SCALAR.sub("x", literal), len(scalars) // element.count("x"), element, type_)
    values = {text: scalar_value(text, scalar) for text in dict.fromkeys(scalars)}
    return pack(scalar, map(values.__getitem__, scalars))


def _check_shape(outline: str, found: int, element: str, type_: ShapedType) -> None:
    """`outline` is the literal with an x for each scalar."""
    outline, count = "".join(outline.split()), type_.count or 0
    if outline == element and found == 1:
        return
    if found != count:
        raise ValueError(f"{shorten(type_.text)} has {counted(count, 'element')}, not {found}")
    if count == 0 and not outline.strip("[],"):
        return
    if count == 0 or outline != nest([element] * count, type_.shape or ()).replace(" ", ""):
        raise ValueError(f"the elements are not nested as in {shorten(type_.text)}")


def _hex_bytes(literal: str) -> bytes:
    try:
        if literal.startswith('"0x') and " " not in literal:
            return bytes.fromhex(literal[3:-1])
    except ValueError:
        pass
    raise ValueError('expected pairs of hex digits after "0x"')


def _decode_hex(data: bytes, type_: ShapedType) -> bytes:
    scalar, count = scalar_type(type_), type_.count or 0
    if scalar is type_.element and scalar.width == 1 and len(data) != count:
        # Up to version 22, MLIR packs these eight to a byte.
        if data in (b"\x00", b"\xff"):
            return bytes([data[0] & 1])
        if len(data) == (count + 7) // 8:
            return bytes([data[at >> 3] >> (at & 7) & 1 for at in range(count)])
    if scalar.width % 8 == 0:
        return data
    size = scalar_size(scalar)
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    return pack(scalar, [int.from_bytes(chunk, "little") for chunk in chunks])


def _strings(literal: str, type_: ShapedType) -> str:
    items = [quote(unquote(text)) for text in re.findall(STRING, literal)]
    _check_shape(re.sub(STRING, "x", literal), len(items), "x", type_)
    if len(set(items)) > 1:
        return nest(items, type_.shape or ())
    return items[0] if items else ""


def _sparse(literal: str, type_: ShapedType) -> str:
    """Equal values are spelled once, and so are the equal numbers of a lone index."""
    if literal in ("", "[],[]"):
        return ""
    parts = re.fullmatch(r"(\[[\w,\[\]]*?\]|\w+),(\[?[^\[\]]*\]?|\[?\".*)", literal)
    if parts is None:
        raise ValueError("expected the indices and then the values of a sparse constant")
    indices = _SCALAR.sub(lambda found: str(scalar_value(found[0], I64)), parts[1])
    numbers = _SCALAR.findall(indices)
    count = indices.count("[") - 1 if indices.startswith("[[") else len(numbers)
    if count == len(set(numbers)) == 1:
        indices = numbers[0]
    listed = TensorType([count], type_.element)
    if isinstance(type_.element, ScalarType | ComplexType):
        values = DenseAttr(listed, _decode(parts[2], listed)).literal()
    else:
        values = _strings(parts[2], listed)
    return f"{indices.replace(',', ', ')}, {values}"
