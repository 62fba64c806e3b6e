"""The custom directives in StableHLO's assembly formats, each reader beside its writer."""

from __future__ import annotations

import re
from collections.abc import Sequence

from interp.dialects.stablehlo.attributes import (
    Fields,
    fields_of,
    make,
    read_conv_layouts,
    read_fields,
    read_flag,
    read_number,
    read_numbers,
    write_conv_layouts,
    write_numbers,
)
from interp.ir.attributes import ArrayAttr, Attribute, DenseArrayAttr, IntegerAttr, StringAttr
from interp.ir.core import Op, Value
from interp.ir.dense import DenseAttr
from interp.ir.opinfo import EnumInfo
from interp.ir.strings import bare_or_quoted
from interp.ir.types import I1, I32, I64, ComplexType, FunctionType, TensorType, TupleType, Type
from interp.support.diagnostics import counted
from interp.tables.registry import bundled
from interp.text.forms import UnprintableError
from interp.text.forms.attribute_syntax import read_enum, write_dense_array, write_enum
from interp.text.forms.directives import Directive
from interp.text.parser import Parser, Use
from interp.text.printer import Printer

Types = Sequence[Type]

_EXPONENT_MANTISSA = re.compile(r"e([0-9]{1,9})m([0-9]{1,9})")
_WINDOW = ("stride", "pad", "lhs_dilate", "rhs_dilate", "reverse")


# Types. Each of these has a short spelling, and falls back on `(operands) -> result`.


def _split_signature(parser: Parser, type_: FunctionType, count: int, start: int) -> list[Types]:
    """One list for each of `count` operands, and one for the result."""
    if len(type_.inputs) != count or len(type_.results) != 1:
        raise parser.error(f"expected the types of {counted(count, 'operand')} and a result", start)
    return [[part] for part in type_.inputs + type_.results]


def _read_same(parser: Parser, operands: str) -> list[Types]:
    start, type_ = parser.pos, parser.type()
    if isinstance(type_, FunctionType):
        return _split_signature(parser, type_, int(operands), start)
    return [[type_]] * (int(operands) + 1)


def _write_same(printer: Printer, op: Op, *_: object) -> str:
    types = {*[operand.type for operand in op.operands], *op.signature.result_types}
    return printer.types(types) if len(types) == 1 else printer.functional_type(op)


def _read_all_same(parser: Parser, uses: Sequence[Use]) -> list[Types]:
    types = _read_same(parser, str(len(uses)))
    return [[type_ for (type_,) in types[:-1]], types[-1]]


def _part_of(type_: Type) -> Type | None:
    """The type of the real part of a complex tensor."""
    if isinstance(type_, TensorType) and isinstance(type_.element, ComplexType):
        return type_.with_element(type_.element.element)
    return None


def _read_complex(parser: Parser) -> list[Types]:
    start, type_ = parser.pos, parser.type()
    if isinstance(type_, FunctionType):
        return _split_signature(parser, type_, 2, start)
    part = _part_of(type_)
    if part is None:
        raise parser.error("expected a tensor of complex numbers", start)
    return [[part], [part], [type_]]


def _write_complex(printer: Printer, op: Op, lhs: Types, rhs: Types, result: Types) -> str:
    is_short = lhs[0] is rhs[0] is _part_of(result[0])
    return printer.types(result) if is_short else printer.functional_type(op)


def _read_select(parser: Parser) -> list[Types]:
    start, first = parser.pos, parser.type()
    if isinstance(first, FunctionType):
        return _split_signature(parser, first, 3, start)
    parser.expect(",")
    return [[first], *[[parser.type()]] * 3]


def _write_select(printer: Printer, op: Op, pred: Types, *others: Types) -> str:
    types = {type_ for (type_,) in others}
    return printer.types([*pred, *types]) if len(types) == 1 else printer.functional_type(op)


def _read_tuple(parser: Parser) -> list[Types]:
    start, type_ = parser.pos, parser.type()
    if not isinstance(type_, TupleType):
        raise parser.error("expected a tuple type", start)
    return [type_.types, [type_]]


def _write_results(printer: Printer, op: Op, *_: Types) -> str:
    return printer.types(op.signature.result_types)


# Operands and attributes


def _read_leading_operands(parser: Parser) -> list[list[Use]]:
    """`%a, %b,`."""
    uses = []
    while parser.at_value():
        uses.append(parser.use())
        parser.expect(",")
    if not uses:
        parser.accept(",")  # jaxlib prints it for a slice of a scalar, though it cannot read it
    return [uses]


def _write_leading_operands(printer: Printer, _: Op, values: Sequence[Value]) -> str:
    return f"{printer.values(values)}," if values else ""


def _write_target(_: Printer, __: Op, name: Attribute | None) -> str:
    if not isinstance(name, StringAttr):
        raise UnprintableError
    return f"@{bare_or_quoted(name.value)}"


def _read_exponent_mantissa(parser: Parser) -> list[Attribute]:
    found = _EXPONENT_MANTISSA.fullmatch(parser.peek_word())
    if found is None:
        raise parser.expected("a format such as 'e5m10'")
    parser.word()
    return [IntegerAttr(int(digits), I32) for digits in found.groups()]


def _write_exponent_mantissa(
    _: Printer, __: Op, exponent: Attribute | None, mantissa: Attribute | None
) -> str:
    if not (isinstance(exponent, IntegerAttr) and isinstance(mantissa, IntegerAttr)):
        raise UnprintableError
    return f"e{exponent.value}m{mantissa.value}"


def _read_ranges(parser: Parser) -> list[Attribute]:
    """`[0:4, 1:9:2]`."""

    def one() -> tuple[int, int, int]:
        start = read_number(parser)
        parser.expect(":")
        limit = read_number(parser)
        stride = read_number(parser) if parser.accept(":") else 1
        return start, limit, stride

    ranges = parser.delimited("[]", one)
    return [DenseArrayAttr([bounds[part] for bounds in ranges]) for part in range(3)]


def _write_ranges(_: Printer, __: Op, *parts: Attribute | None) -> str:
    columns = [_array(part).values for part in parts]
    ranges = [
        f"{start}:{limit}" if stride == 1 else f"{start}:{limit}:{stride}"
        for start, limit, stride in zip(*columns, strict=False)
    ]
    return f"[{', '.join(ranges)}]"


def _array(attribute: Attribute | None) -> DenseArrayAttr:
    if not isinstance(attribute, DenseArrayAttr):
        raise UnprintableError
    return attribute


def _fields(attribute: Attribute | None, mnemonic: str) -> Fields:
    fields = fields_of(attribute, mnemonic)
    if fields is None:
        raise UnprintableError
    return fields


# Dots


def _read_dot_dimensions(parser: Parser) -> list[Attribute]:
    """`batching_dims = [0] x [0], contracting_dims = [2] x [1]`."""
    fields: Fields = {}

    def pair(role: str) -> None:
        parser.expect_word(f"{role}_dims")
        parser.expect("=")
        fields[f"lhs_{role}_dimensions"] = read_numbers(parser)
        parser.expect_word("x")
        fields[f"rhs_{role}_dimensions"] = read_numbers(parser)

    if parser.at("batching_dims"):
        pair("batching")
        parser.expect(",")
    pair("contracting")
    return [make("stablehlo.dot", **fields)]


def _write_dot_dimensions(_: Printer, __: Op, numbers: Attribute | None) -> str:
    fields = _fields(numbers, "stablehlo.dot")
    pairs = []
    for role in ("batching", "contracting"):
        lhs, rhs = fields[f"lhs_{role}_dimensions"], fields[f"rhs_{role}_dimensions"]
        if lhs or rhs or role == "contracting":
            pairs.append(f"{role}_dims = {write_numbers(lhs)} x {write_numbers(rhs)}")
    return ", ".join(pairs)


def _precision() -> EnumInfo:
    table = bundled("stablehlo")
    assert table is not None
    return table.enums["precision"]


def _accept_clause(parser: Parser, keyword: str) -> bool:
    """`, keyword =`."""
    mark = parser.last
    if parser.accept(",") and parser.accept_word(keyword):
        parser.expect("=")
        return True
    parser.advance(mark)
    return False


def _read_precision(parser: Parser) -> list[Attribute | None]:
    if not _accept_clause(parser, "precision"):
        return [None]
    return [ArrayAttr(parser.delimited("[]", lambda: read_enum(parser, _precision())))]


def _write_precision(_: Printer, __: Op, config: Attribute | None) -> str:
    if config is None:
        return ""
    cases = [write_enum(_precision(), entry) for entry in config.children()]
    return f", precision = [{', '.join(cases)}]"


def _read_precision_and_algorithm(parser: Parser) -> list[Attribute | None]:
    mnemonic = "stablehlo.dot_algorithm"
    config = _read_precision(parser)
    if not _accept_clause(parser, "algorithm"):
        return [*config, None]
    if parser.at("#"):
        return [*config, parser.attribute()]
    return [*config, make(mnemonic, **read_fields(parser, mnemonic))]


def _write_precision_and_algorithm(
    printer: Printer, op: Op, config: Attribute | None, algorithm: Attribute | None
) -> str:
    text = _write_precision(printer, op, config)
    if algorithm is None:
        return text
    return f"{text}, algorithm = {algorithm.text.removeprefix('#stablehlo.dot_algorithm')}"


# Convolutions


def _read_layouts(parser: Parser) -> list[Attribute]:
    return [make("stablehlo.conv", **read_conv_layouts(parser))]


def _write_layouts(_: Printer, __: Op, numbers: Attribute | None) -> str:
    layouts = write_conv_layouts(_fields(numbers, "stablehlo.conv"))
    if layouts is None:
        raise UnprintableError
    return layouts


def _read_window(parser: Parser) -> list[Attribute | None]:
    """`stride = [2], pad = [[0, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]`."""
    found: dict[str, Attribute] = {}
    while not parser.at("}"):
        unused = [key for key in _WINDOW if key not in found]
        if parser.peek_word() not in unused:
            raise parser.expected(" or ".join([f"'{word}'" for word in [*unused, "}"]]))
        key = parser.word()
        parser.expect("=")
        if key == "pad":
            found[key] = _read_padding(parser)
        elif key == "reverse":
            flags = parser.delimited("[]", lambda: read_flag(parser))
            found[key] = DenseArrayAttr(flags, I1)
        else:
            found[key] = DenseArrayAttr(read_numbers(parser))
        if not parser.accept(","):
            break
    return list(map(found.get, _WINDOW))


def _write_window(_: Printer, __: Op, *parts: Attribute | None) -> str:
    entries = [
        f"{key} = {_write_padding(part) if key == 'pad' else write_dense_array(_array(part))}"
        for key, part in zip(_WINDOW, parts, strict=True)
        if part is not None
    ]
    return ", ".join(entries)


def _read_padding(parser: Parser) -> Attribute:
    def pair() -> list[int]:
        start, numbers = parser.pos, read_numbers(parser)
        if len(numbers) != 2:
            raise parser.error("expected two numbers: the low padding and the high", start)
        return numbers

    pairs = parser.delimited("[]", pair)
    return DenseAttr.of(TensorType((len(pairs), 2), I64), [n for numbers in pairs for n in numbers])


def _write_padding(padding: Attribute) -> str:
    if not isinstance(padding, DenseAttr) or padding.deferred:
        raise UnprintableError
    numbers = padding.scalars() * ((padding.type.count or 0) if padding.is_splat else 1)
    pairs = [write_numbers(numbers[at : at + 2]) for at in range(0, len(numbers), 2)]
    return f"[{', '.join(pairs)}]"


DIRECTIVES = {
    "SameOperandsAndResultType": Directive(_read_same, _write_same),
    "VariadicSameOperandsAndResultType": Directive(_read_all_same, _write_same),
    "ComplexOpType": Directive(_read_complex, _write_complex),
    "SelectOpType": Directive(_read_select, _write_select),
    "TupleOpType": Directive(_read_tuple, _write_results),
    "PairwiseOpType": Directive(lambda parser: [parser.types()] * 2, _write_results),
    "VariadicOperandWithAttribute": Directive(_read_leading_operands, _write_leading_operands),
    "CustomCallTarget": Directive(lambda parser: [StringAttr(parser.symbol_name())], _write_target),
    "ExponentMantissa": Directive(_read_exponent_mantissa, _write_exponent_mantissa),
    "SliceRanges": Directive(_read_ranges, _write_ranges),
    "DotDimensionNumbers": Directive(_read_dot_dimensions, _write_dot_dimensions),
    "PrecisionConfig": Directive(_read_precision, _write_precision),
    "PrecisionConfigAndAlgorithm": Directive(
        _read_precision_and_algorithm, _write_precision_and_algorithm
    ),
    "ConvolutionDimensions": Directive(_read_layouts, _write_layouts),
    "WindowAttributes": Directive(_read_window, _write_window),
}
