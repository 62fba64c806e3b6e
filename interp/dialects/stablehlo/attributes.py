"""The attributes of StableHLO and CHLO: their fields as Python values, and MLIR's spelling of them.

numbers = fields_of(op.attributes["dot_dimension_numbers"], "stablehlo.dot")
numbers["lhs_contracting_dimensions"] = [0]
make("stablehlo.dot", **numbers)        # #stablehlo.dot<lhs_contracting_dimensions = [0], ...>
"""

import math
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from interp.ir.attributes import (
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    TypeAttr,
)
from interp.ir.types import F64, I1, I64, NONE, Type
from interp.support.diagnostics import PdlError, Source, shorten, suggestion
from interp.syntax.literals import LiteralParser
from interp.tables.registry import Dialects

Field = Any
"""A number, a list of numbers, a flag, a type or a keyword: `_STRUCTS` says which, by its name."""
Fields = dict[str, Field]
_T = TypeVar("_T")

_HEAD = re.compile(r"#(stablehlo|chlo)(?:\.(\w+)|<\s*(\w+)\s*(?=<))")
_ENUM = re.compile(r"#(?:stablehlo|chlo)<\w+ (\w+)>")
_ACCURACY_MODES = ("DEFAULT", "HIGHEST", "TOLERANCE")


class _Kind(NamedTuple):
    """How one field is spelled. It is left out if it has the `default`; None if it never is."""

    read: Callable[[LiteralParser], Field]
    write: Callable[[Field], str] = str
    default: str | None = None


def read_number(parser: LiteralParser) -> int:
    start, number = parser.pos, parser.integer()
    if not -(1 << 63) <= number < 1 << 63:
        raise parser.error("this number does not fit 64 bits", start)
    return number


def read_numbers(parser: LiteralParser) -> list[int]:
    return parser.delimited("[]", lambda: read_number(parser))


def write_numbers(numbers: Iterable[int]) -> str:
    return f"[{', '.join(map(str, numbers))}]"


def read_flag(parser: LiteralParser) -> bool:
    for word, flag in (("true", True), ("false", False)):
        if parser.accept_word(word):
            return flag
    if parser.at(("0", "1")) and (number := parser.integer()) in (0, 1):
        return bool(number)
    raise parser.expected("'true' or 'false'")


def _read_tolerance(parser: LiteralParser) -> float:
    start, value = parser.pos, parser.attribute(F64)
    if not isinstance(value, FloatAttr) or math.isnan(value.value):
        raise parser.error("expected a tolerance", start)
    return value.value


def _read_mode(parser: LiteralParser) -> str:
    parser.expect("#stablehlo.result_accuracy_mode")
    return _read_mode_body(parser)


def _read_mode_body(parser: LiteralParser) -> str:
    parser.expect("<")
    if parser.peek_word() not in _ACCURACY_MODES:
        raise parser.expected(f"one of {', '.join(_ACCURACY_MODES)}")
    mode = parser.word()
    parser.expect(">")
    return mode


_NUMBER = _Kind(read_number)
_NUMBER_OR_ZERO = _Kind(read_number, str, "0")
_LIST = _Kind(read_numbers, write_numbers)
_LIST_OR_EMPTY = _Kind(read_numbers, write_numbers, "[]")
_TOLERANCE = _Kind(
    _read_tolerance, lambda x: F64.format.spell(F64.format.encode(x)), "0.000000e+00"
)
_DEFAULTS: dict[str | None, Callable[[], Field]] = {"0": int, "[]": list, _TOLERANCE.default: float}


def _fields(kind: _Kind, names: str) -> dict[str, _Kind]:
    return dict.fromkeys(names.split(), kind)


_DOT = _fields(
    _LIST_OR_EMPTY,
    "lhs_batching_dimensions rhs_batching_dimensions "
    "lhs_contracting_dimensions rhs_contracting_dimensions",
)
_CONV = "stablehlo.conv"
# For each of a convolution's tensors: the letter and field of two dimensions, then the rest.
_CONV_TENSORS = (
    ("b", "input_batch_dimension", "f", "input_feature_dimension", "input_spatial_dimensions"),
    (
        "i", "kernel_input_feature_dimension", "o", "kernel_output_feature_dimension",
        "kernel_spatial_dimensions",
    ),
    ("b", "output_batch_dimension", "f", "output_feature_dimension", "output_spatial_dimensions"),
)  # fmt: skip

_STRUCTS: dict[str, dict[str, _Kind]] = {
    "stablehlo.dot": _DOT,
    "chlo.ragged_dot": _DOT | _fields(_LIST_OR_EMPTY, "lhs_ragged_dimensions rhs_group_dimensions"),
    "stablehlo.gather": _fields(
        _LIST_OR_EMPTY,
        "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "
        "start_index_map",
    )
    | {"index_vector_dim": _NUMBER_OR_ZERO},
    "stablehlo.scatter": _fields(
        _LIST_OR_EMPTY,
        "update_window_dims inserted_window_dims input_batching_dims "
        "scatter_indices_batching_dims scatter_dims_to_operand_dims",
    )
    | {"index_vector_dim": _NUMBER_OR_ZERO},
    _CONV: {
        name: _LIST_OR_EMPTY if name == spatial else _NUMBER_OR_ZERO
        for _, first, _, second, spatial in _CONV_TENSORS
        for name in (first, second, spatial)
    },
    "stablehlo.channel_handle": _fields(_NUMBER, "handle type"),
    "stablehlo.output_operand_alias": {
        "output_tuple_indices": _LIST,
        "operand_index": _NUMBER,
        "operand_tuple_indices": _LIST,
    },
    "stablehlo.dot_algorithm": _fields(
        _Kind(LiteralParser.type), "lhs_precision_type rhs_precision_type accumulation_type"
    )
    | _fields(_NUMBER, "lhs_component_count rhs_component_count num_primitive_operations")
    | {"allow_imprecise_accumulation": _Kind(read_flag, lambda flag: str(flag).lower())},
    "stablehlo.result_accuracy": _fields(_TOLERANCE, "atol rtol")
    | {
        "ulps": _NUMBER_OR_ZERO,
        "mode": _Kind(_read_mode, "#stablehlo.result_accuracy_mode<{}>".format),
    },
}


def fields_of(attribute: Attribute | None, mnemonic: str) -> Fields | None:
    """All the fields, in a new dictionary; None if it is not an attribute of that kind."""
    if not isinstance(attribute, DialectAttr) or attribute.type is not NONE:
        return None
    found = _read_struct(attribute.spelling)
    if found is None or found[0] != mnemonic:
        return None
    return {
        name: value[:] if isinstance(value, list) else value for name, value in found[1].items()
    }


def fields_as_attributes(attribute: Attribute) -> dict[str, Attribute] | None:
    """All the fields of an attribute of any kind, as rules see them."""
    found = _read_struct(attribute.spelling) if isinstance(attribute, DialectAttr) else None
    return found and {name: _as_attribute(value) for name, value in found[1].items()}


def with_field(attribute: Attribute, name: str, value: Attribute) -> Attribute | None:
    """None unless the value is of the kind that `fields_as_attributes` gives for that field."""
    found = _read_struct(attribute.spelling) if isinstance(attribute, DialectAttr) else None
    if found is None or name not in found[1]:
        return None
    mnemonic, fields = found
    if type(value) is not type(_as_attribute(fields[name])):
        return None
    field: Field
    if isinstance(value, DenseArrayAttr) and value.element is I64:
        field = list(value.values)
    elif isinstance(value, IntegerAttr | FloatAttr | StringAttr | TypeAttr):
        field = value.value
    else:
        return None
    made = make(mnemonic, **{**fields, name: field})
    return made if fields_of(made, mnemonic) == {**fields, name: field} else None


def _as_attribute(value: Field) -> Attribute:
    if isinstance(value, list):
        return DenseArrayAttr(value)
    if isinstance(value, int):
        return IntegerAttr(int(value), I1 if isinstance(value, bool) else I64)
    if isinstance(value, float):
        return FloatAttr.of(value)
    return TypeAttr(value) if isinstance(value, Type) else StringAttr(value)


def make(mnemonic: str, **fields: Field) -> DialectAttr:
    """The attribute with these fields. Those that MLIR leaves out when empty or zero may be."""
    kinds = _STRUCTS[mnemonic]
    fields = _with_defaults(kinds, fields)
    if fields.keys() != kinds.keys():
        raise ValueError(f"#{mnemonic} has the fields {', '.join(kinds)}")
    if mnemonic == _CONV and (layouts := write_conv_layouts(fields)):
        return DialectAttr(f"#{mnemonic}<{layouts}>")
    spelled = [(name, kind.write(fields[name]), kind.default) for name, kind in kinds.items()]
    body = ", ".join([f"{name} = {text}" for name, text, default in spelled if text != default])
    keyword = "raw " if mnemonic == _CONV else ""
    return DialectAttr(f"#{mnemonic}<{keyword}{body}>")


def enum_attribute(name: str, case: str) -> DialectAttr:
    """`#stablehlo<comparison_direction LT>`, from its two words."""
    return DialectAttr(f"#stablehlo<{name} {case}>")


def enum_case(attribute: Attribute | None) -> str | None:
    """The `LT` of `#stablehlo<comparison_direction LT>`."""
    found = _ENUM.fullmatch(attribute.text) if isinstance(attribute, DialectAttr) else None
    return found[1] if found else None


def read_fields(parser: LiteralParser, mnemonic: str) -> Fields:
    """`<name = value, ...>`."""
    kinds, start = _STRUCTS[mnemonic], parser.pos
    parser.expect("<")
    if mnemonic == _CONV and not parser.accept_word("raw"):
        fields = read_conv_layouts(parser)
    else:
        fields = {}
        while not parser.at(">"):
            at, name = parser.pos, parser.word("a field's name")
            if name in fields:
                raise parser.error(f"the field '{name}' is given twice", at)
            if name not in kinds:
                hint = suggestion(name, kinds)
                raise parser.error(f"#{mnemonic} has no field '{shorten(name)}'{hint}", at)
            parser.expect("=")
            fields[name] = kinds[name].read(parser)
            if not parser.accept(","):
                break
    parser.expect(">")
    fields = _with_defaults(kinds, fields)
    for name in kinds:
        if name not in fields:
            raise parser.error(f"#{mnemonic} needs the field '{name}'", start)
    return fields


def _with_defaults(kinds: dict[str, _Kind], fields: Fields) -> Fields:
    return {
        name: _DEFAULTS[kind.default]() for name, kind in kinds.items() if kind.default
    } | fields


def read_conv_layouts(parser: LiteralParser) -> Fields:
    """`[b, 0, f]x[0, i, o]->[b, 0, f]`."""

    def label() -> str:
        return str(parser.integer()) if parser.at_integer() else parser.word("a dimension")

    fields: Fields = {}
    for before, tensor in zip(("", "x", "->"), _CONV_TENSORS, strict=True):
        if before:
            parser.expect(before)
        first_letter, first, second_letter, second, spatial = tensor
        start, labels = parser.pos, parser.delimited("[]", label)
        places = {text: place for place, text in enumerate(labels)}
        numbers = [str(number) for number in range(len(labels) - 2)]
        if places.keys() != {first_letter, second_letter, *numbers}:
            wanted = f"'{first_letter}', '{second_letter}' and the spatial dimensions from 0"
            raise parser.error(f"expected {wanted}, each once", start)
        fields[first], fields[second] = places[first_letter], places[second_letter]
        fields[spatial] = [places[number] for number in numbers]
    return fields


def write_conv_layouts(fields: Fields) -> str | None:
    """None unless each dimension has exactly one role."""
    layouts = []
    for first_letter, first, second_letter, second, spatial in _CONV_TENSORS:
        places = [fields[first], fields[second], *fields[spatial]]
        if sorted(places) != list(range(len(places))):
            return None
        roles = [first_letter, second_letter, *map(str, range(len(places) - 2))]
        layouts.append(", ".join([role for _, role in sorted(zip(places, roles, strict=True))]))
    return "[{}]x[{}]->[{}]".format(*layouts)


def _read_bounds(parser: LiteralParser, mnemonic: str) -> str:
    def size() -> str:
        return "?" if parser.accept("?") else str(read_number(parser))

    if mnemonic == "stablehlo.bounds":
        return ", ".join(parser.delimited("<>", size))
    for token in ("<", "bounds", "="):
        parser.expect(token)
    sizes = parser.delimited("[]", size)
    parser.expect(">")
    return ", ".join(sizes)


def _read_whole(
    text: str, read: Callable[[LiteralParser, str], _T | None]
) -> tuple[str, _T] | None:
    """The mnemonic of `#dialect.name<...>` or `#dialect<name<...>>`, and what `read` finds next."""
    head = _HEAD.match(text)
    if head is None:
        return None
    mnemonic = f"{head[1]}.{head[2] or head[3]}"
    parser = LiteralParser(Source("", text), Dialects())
    parser.advance(head.end())
    try:
        body = read(parser, mnemonic)
        if head[3]:
            parser.expect(">")
    except PdlError:
        return None
    return (mnemonic, body) if body is not None and parser.at_end() else None


@lru_cache(maxsize=4096)
def _read_struct(text: str) -> tuple[str, Fields] | None:
    return _read_whole(text, lambda p, name: read_fields(p, name) if name in _STRUCTS else None)


def _respell(parser: LiteralParser, mnemonic: str) -> str | None:
    if mnemonic in _STRUCTS:
        return make(mnemonic, **read_fields(parser, mnemonic)).text
    if mnemonic in ("stablehlo.bounds", "stablehlo.type_extensions"):
        return f"#stablehlo.bounds<{_read_bounds(parser, mnemonic)}>"
    if mnemonic == "stablehlo.result_accuracy_mode":
        return f"#{mnemonic}<{_read_mode_body(parser)}>"
    return None


@lru_cache(maxsize=4096)
def canonical_spelling(text: str) -> str | None:
    """MLIR's spelling of an attribute that has fields; None for any other text."""
    found = _read_whole(text, _respell)
    return found[1] if found else None
