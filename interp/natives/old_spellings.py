"""A warning for natives that may expect a type or an attribute to be spelled as the input has it.

Where a table has the definition, natives see MLIR's spelling. What they build from text gets it
too, but a string, a regular expression or a value from before the tables were loaded does not.
"""

from __future__ import annotations

import inspect
import linecache
import re
from collections.abc import Iterable
from types import FunctionType

from interp.ir.core import Module, WrittenSymbol
from interp.natives.collect import RAN_WITH
from interp.natives.declare import Native
from interp.support.diagnostics import Diagnostic, shorten, warning
from interp.tables.definitions import name_of
from interp.tables.registry import Dialects

_BUILT_FROM_TEXT = re.compile(
    r"""\b(?:Dialect(?:Type|Attr)|parse_(?:type|attribute))\(\s*f?(?:"[^"\n]*"|'[^'\n]*')"""
)


def spelling_warnings(module: Module, natives: Iterable[Native]) -> list[Diagnostic]:
    """At most one: for the first respelled value whose text the source of a native may read."""
    respelled: dict[str, WrittenSymbol] = {}
    for text, written in module.dialect_symbols.items():
        if written.canonical != text:
            respelled.setdefault(name_of(text) or "", written)
    functions = filter(inspect.isfunction, [inspect.unwrap(one.function) for one in natives])
    one_of_each_module = {id(function.__globals__): function for function in functions}
    for name, written in respelled.items():
        for function in one_of_each_module.values():
            if _may_read_text(function, name):
                message = (
                    f"natives see this as {shorten(written.canonical)}, but "
                    f"{function.__code__.co_filename} may expect the text as it is written; "
                    "use parameters_of"
                )
                return [warning(message, module.source.place(written.start))]
    return []


def _may_read_text(function: FunctionType, name: str) -> bool:
    file = function.__code__.co_filename
    linecache.checkcache(file)
    source = "".join(linecache.getlines(file))
    dialects: Dialects | None = function.__globals__.get(RAN_WITH)
    if dialects is not None and dialects.definition(name):
        source = _BUILT_FROM_TEXT.sub("", source)  # those got MLIR's spelling
    return ".spelling" in source or f"{name.rpartition('.')[2]}<" in source
