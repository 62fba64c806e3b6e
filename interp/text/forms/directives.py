"""`custom<Name>(...)` directives: the parts of an assembly format that MLIR writes in C++.

A dialect's module lists its own in `DIRECTIVES`; those here serve every dialect.

`read(parser, *references)` gets the `ref(...)` and string arguments, and returns one value for each
other argument. `write(printer, op, *arguments)` gets them all, and returns text without a leading
space. A group of operands (`Use`s when read), types, regions or successors is always a list, even
of one, and a list of lists if it has segments. An absent attribute is None. `attr-dict` is read as
a `DictAttr`, and written from its finished text, which has a leading space unless it is empty.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from interp.ir.attributes import Attribute, DenseArrayAttr
from interp.ir.core import Op, Value
from interp.tables.packages import import_part
from interp.text.forms import UnprintableError
from interp.text.parser import Parser, Use
from interp.text.printer import Printer

DYNAMIC_INDEX = -(1 << 63)
"""Stands in a list of constants where an operand gives the number."""


class Directive(NamedTuple):
    read: Callable[..., Sequence[Any]]
    write: Callable[..., str]
    starts: Callable[[Parser], bool] | None = None  # lets it open an optional group
    kinds: str | None = None  # of its arguments; a format that gives it others has no form


def find_directive(dialect: str, name: str) -> Directive | None:
    own: Mapping[str, Directive] = getattr(import_part(dialect, "forms"), "DIRECTIVES", {})
    return own.get(name) or _SHARED.get(name)


def read_index_list(parser: Parser, brackets: str = "[]") -> tuple[list[Use], DenseArrayAttr]:
    """`[%a, 4]`: the operands, and all the entries with a mark in each operand's place."""
    uses = []

    def entry() -> int:
        if parser.at_value():
            uses.append(parser.use())
            return DYNAMIC_INDEX
        start, number = parser.pos, parser.integer()
        if not DYNAMIC_INDEX < number < -DYNAMIC_INDEX:
            raise parser.error("this number does not fit an index", start)
        return number

    return uses, DenseArrayAttr(parser.delimited(brackets, entry))


def write_index_list(
    printer: Printer, values: Sequence[Value], entries: Attribute | None, brackets: str = "[]"
) -> str:
    if not isinstance(entries, DenseArrayAttr) or entries.values.count(DYNAMIC_INDEX) != len(
        values
    ):
        raise UnprintableError
    names = map(printer.value, values)
    items = [next(names) if entry == DYNAMIC_INDEX else str(entry) for entry in entries.values]
    return brackets[0] + ", ".join(items) + brackets[1]


def _write_dynamic_index_list(
    printer: Printer, _: Op, values: Sequence[Value], entries: Attribute | None
) -> str:
    return write_index_list(printer, values, entries)


_SHARED = {
    "DynamicIndexList": Directive(
        read_index_list, _write_dynamic_index_list, kinds="operand attribute"
    ),
}
