"""The directives of Shardy's `sdy` dialect, which JAX uses for sharding."""

from __future__ import annotations

from collections.abc import Sequence

from interp.dialects.stablehlo.forms import CONSTANT
from interp.ir.attributes import Attribute
from interp.ir.core import Op, Region
from interp.text.forms import UnprintableError
from interp.text.forms.directives import Directive
from interp.text.parser import Parser
from interp.text.printer import Printer


def _stripped(head: str, opener: str) -> Directive:
    """An attribute that is `head`, a bracketed phrase and `>`, written as just the phrase."""

    def read(parser: Parser) -> list[Attribute]:
        if parser.at("#"):
            return [parser.attribute()]
        if not parser.at(opener):
            raise parser.expected(f"'{opener}'")
        return [parser.dialect_attribute(f"{head}{parser.balanced()}>")]

    def write(_: Printer, __: Op, attribute: Attribute | None) -> str:
        if attribute is None or not attribute.text.startswith(head + opener):
            raise UnprintableError
        return attribute.text[len(head) : -1]

    return Directive(read, write)


def _read_body(parser: Parser) -> list[list[Region]]:
    """`(%x: type) {...}`."""
    return [[parser.region(parser.delimited("()", parser.parameter))]]


def _write_body(printer: Printer, _: Op, regions: Sequence[Region]) -> str:
    (body,) = regions
    if len(body.blocks) != 1:
        raise UnprintableError
    arguments = ", ".join(map(printer.argument, body.blocks[0].arguments))
    return f"({arguments}) {printer.region(body, entry_label=False)}"


DIRECTIVES = {
    "Shardings": _stripped("#sdy.sharding_per_value<", "["),
    "ManualAxes": _stripped("#sdy<manual_axes", "{"),
    "Axes": _stripped("#sdy<axis_ref_list", "{"),
    "AxisLists": _stripped("#sdy<list_of_axis_ref_lists", "["),
    "Exchanges": _stripped("#sdy<all_to_all_param_list", "["),
    "Body": Directive(_read_body, _write_body),
}

FORMS = {"sdy.constant": CONSTANT}
