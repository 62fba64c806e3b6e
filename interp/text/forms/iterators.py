"""The dictionary that opens a `linalg.generic` or a `vector.contract`.

It spells `iterator_types` as strings, which the op holds as its dialect's enum.
"""

from __future__ import annotations

from collections.abc import Collection

from interp.ir.attributes import ArrayAttr, Attribute, DialectAttr, DictAttr, StringAttr
from interp.ir.core import Op
from interp.text.forms import UnprintableError
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer

_KEY = "iterator_types"


def _iterators(op_name: str) -> dict[Attribute, Attribute]:
    """The enum attribute for each string."""
    dialect = op_name.partition(".")[0]
    words = ("parallel", "reduction")
    return {StringAttr(word): DialectAttr(f"#{dialect}.iterator_type<{word}>") for word in words}


def read_traits(parser: Parser, state: OpState) -> None:
    start, traits = parser.pos, parser.attribute()
    written = traits.get(_KEY) if isinstance(traits, DictAttr) else None
    if not (isinstance(traits, DictAttr) and isinstance(written, ArrayAttr)):
        raise parser.error(f"expected a dictionary with the array '{_KEY}'", start)
    iterators = _iterators(state.name)
    held = [iterators.get(entry, entry) for entry in written.values]
    if not set(held) <= set(iterators.values()):
        raise parser.error(f"""each of '{_KEY}' must be "parallel" or "reduction\"""", start)
    state.attributes.update(traits.items())
    state.attributes[_KEY] = ArrayAttr(held)


def write_traits(printer: Printer, op: Op, keys: Collection[str]) -> str:
    """`keys` are the attributes that go in the dictionary."""
    strings = {held: written for written, held in _iterators(op.name).items()}
    held = op.attributes.get(_KEY)
    if not (isinstance(held, ArrayAttr) and set(held.values) <= set(strings)):
        raise UnprintableError
    traits = {key: value for key, value in op.attributes.items() if key in keys}
    traits[_KEY] = ArrayAttr([strings[entry] for entry in held.values])
    return f" {printer.attribute(DictAttr(traits))}"
