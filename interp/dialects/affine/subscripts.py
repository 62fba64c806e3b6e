"""Affine maps together with their operands: `#map(%i)[%n]`, and `[%i + symbol(%n), 0]`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from interp.ir.affine_maps import AffineMap
from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.types import INDEX
from interp.support.diagnostics import counted
from interp.syntax.affine import ExpressionReader
from interp.text.forms import UnprintableError
from interp.text.forms.attribute_syntax import put
from interp.text.parser import OpState, Parser, Use
from interp.text.printer import Printer

_VARIABLE = re.compile(r"\b([ds])([0-9]+)")
_NEEDS_SYMBOL = re.compile(r"(?:\*|div|mod) [(s]")  # a factor or divisor that is no constant


class Subscripts(ExpressionReader):
    """Reads expressions over values. Dimensions and symbols are numbered as they first occur."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(parser)
        self._parser = parser
        self._dimensions: dict[str, Value] = {}
        self._symbols: dict[str, Value] = {}
        self._canonical: dict[tuple[str, bool], str] = {}
        self._is_symbol: dict[str, bool] = {}
        self._last_symbol: Use | None = None

    def variable(self) -> str:
        parser = self._parser
        marked = parser.accept_word("symbol")
        if marked:
            parser.expect("(")
        use = parser.use()
        if marked:
            parser.expect(")")
        # Each occurrence is resolved, so that the parser knows when an operand has several places.
        value = parser.resolve(use, INDEX)
        is_symbol = self._is_symbol.setdefault(use.name, marked)  # the first occurrence decides
        prefix, values = ("s", self._symbols) if is_symbol else ("d", self._dimensions)
        if is_symbol:
            self._last_symbol = use
        if use.name not in values:
            self._canonical[use.name, is_symbol] = f"{prefix}{len(values)}"
            values[use.name] = value
        return self._canonical[use.name, is_symbol]

    def start_bound(self) -> None:
        """In each bound of a parallel loop, a value may be a dimension or a symbol anew."""
        self._is_symbol.clear()

    def operands(self) -> list[Value]:
        return [*self._dimensions.values(), *self._symbols.values()]

    def map(self, results: Sequence[str]) -> Attribute:
        if self._last_symbol and self._dimensions and any(map(_NEEDS_SYMBOL.search, results)):
            # Renaming might make a symbol one value with a dimension, and so this text invalid.
            # An operand with a second place has the printer spell the op anew instead.
            self._parser.resolve(self._last_symbol, INDEX)
        return AffineMap(len(self._dimensions), len(self._symbols), tuple(results)).attribute()


def read_subscripts(parser: Parser, state: OpState, key: str) -> list[Value]:
    """`[...]`. Sets the attribute `key` to the map, and returns its operands."""
    reader = Subscripts(parser)
    put(parser, state, key, reader.map(parser.delimited("[]", reader.expression)))
    return reader.operands()


def map_of(op: Op, key: str, keyword: str = "affine_map") -> AffineMap:
    found = AffineMap.of(op.attributes.get(key), keyword)
    if found is None:
        raise UnprintableError
    return found


def write_expressions(printer: Printer, map_: AffineMap, operands: Sequence[Value]) -> list[str]:
    if len(operands) != map_.inputs:
        raise UnprintableError

    def name(found: re.Match[str]) -> str:
        if found[1] == "d":
            return printer.value(operands[int(found[2])])
        return f"symbol({printer.value(operands[map_.dimensions + int(found[2])])})"

    return [_VARIABLE.sub(name, result) for result in map_.results]


def write_subscripts(printer: Printer, map_: AffineMap, operands: Sequence[Value]) -> str:
    """`%memref[...]`. The memref is the first of the operands."""
    if not operands:
        raise UnprintableError
    expressions = write_expressions(printer, map_, operands[1:])
    return f"{printer.value(operands[0])}[{', '.join(expressions)}]"


def read_applied(
    parser: Parser, state: OpState, key: str, keyword: str = "affine_map"
) -> list[Value]:
    """`#map(%dimensions)[%symbols]`. Sets the attribute `key`, and returns the operands."""
    start, attribute = parser.pos, parser.attribute()
    map_ = AffineMap.of(attribute, keyword)
    if map_ is None:
        raise parser.error(f"expected an {keyword}", start)
    put(parser, state, key, attribute)
    start, dimensions = parser.pos, parser.delimited("()", parser.use)
    symbols = parser.delimited("[]", parser.use) if parser.at("[") else []
    if (len(dimensions), len(symbols)) != (map_.dimensions, map_.symbols):
        wanted = f"{counted(map_.dimensions, 'dimension')} and {counted(map_.symbols, 'symbol')}"
        raise parser.error(f"this {keyword} takes {wanted}", start)
    return [parser.resolve(use, INDEX) for use in dimensions + symbols]


def write_applied(
    printer: Printer, op: Op, key: str, operands: Sequence[Value], keyword: str = "affine_map"
) -> str:
    count = map_of(op, key, keyword).dimensions
    text = f"{printer.attribute(op.attributes[key])}({printer.values(operands[:count])})"
    return f"{text}[{printer.values(operands[count:])}]" if operands[count:] else text
