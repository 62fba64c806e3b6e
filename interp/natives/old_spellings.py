"""A warning for natives that may expect a type or an attribute to be spelled as the input has it.

Where a table has the definition, natives see MLIR's spelling. What they build from text gets it
too, but a string, a regular expression or a value from before the tables were loaded does not.
"""

from __future__ import annotations

import inspect
import linecache
import re
from collections.abc import Iterable

from interp.ir.core import Module
from interp.natives.collect import MODULE_PREFIX
from interp.natives.declare import Native
from interp.support.diagnostics import Diagnostic, shorten, warning
from interp.tables.definitions import name_of

_BUILT_FROM_TEXT = re.compile(
    r"""\b(?:Dialect(?:Type|Attr)|parse_(?:type|attribute))\(\s*f?(?:"[^"\n]*"|'[^'\n]*')"""
)


def spelling_warnings(module: Module, natives: Iterable[Native]) -> list[Diagnostic]:
    """At most one: for the first respelled value whose text the source of a native may read."""
    respelled = {
        name_of(text) or "": written
        for text, written in reversed(module.dialect_symbols.items())
        if written.canonical != text
    }
    for file, source in _sources(natives).items() if respelled else ():
        for name, written in respelled.items():
            if ".spelling" in source or f"{name.rpartition('.')[2]}<" in source:
                message = (
                    f"natives see this as {shorten(written.canonical)}, but {file} may expect "
                    "the text as it is written; use parameters_of"
                )
                return [warning(message, module.source.place(written.start))]
    return []


def _sources(natives: Iterable[Native]) -> dict[str, str]:
    """By file, without the literals that are sure to be spelled by the tables."""
    sources = {}
    for native in natives:
        function = inspect.unwrap(native.function)
        if inspect.isfunction(function) and (file := function.__code__.co_filename) not in sources:
            linecache.checkcache(file)
            source = "".join(linecache.getlines(file))
            was_run_by_us = function.__module__.startswith(MODULE_PREFIX)
            sources[file] = _BUILT_FROM_TEXT.sub("", source) if was_run_by_us else source
    return sources
