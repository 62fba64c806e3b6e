"""Warnings about enum cases and names that the tables lack.

These are no errors, as a newer version of a dialect may have more of both.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from interp.ir.core import Module
from interp.support.diagnostics import Diagnostic, shorten, suggestion, warning
from interp.syntax.scanner import STRING
from interp.tables.registry import Dialects

# A string, to skip it; or a name, with what follows if that is only keywords.
_SYMBOL = re.compile(
    rf"{STRING}|(?P<sigil>[#!])(?P<dialect>[\w$]++)(?:\.|<\s*+)(?P<name>[\w$.]++)"
    r"(?:[<\s]++(?P<cases>[\w\s,|]++)>)?"
)
_MOST_WARNINGS = 10


class Misspelling(NamedTuple):
    """`offset` is within the text that was searched."""

    message: str
    offset: int


def misspellings_in(text: str, dialects: Dialects) -> Iterator[Misspelling]:
    """Those in the text of a type or an attribute."""
    for symbol in _SYMBOL.finditer(text):
        if not symbol["sigil"]:
            continue
        if message := _wrong_case(symbol, dialects) or _wrong_name(symbol, dialects):
            yield Misspelling(message, symbol.start())


def misspelling_warnings(module: Module, dialects: Dialects) -> list[Diagnostic]:
    """One for each misspelling in the text that the module was read from, at its first place."""
    offsets: dict[str, int] = {}
    for text, written in module.dialect_symbols.items():
        for message, offset in misspellings_in(text, dialects):
            offsets.setdefault(message, written.start + offset)
        if len(offsets) >= _MOST_WARNINGS:
            break
    return [warning(message, module.source.place(offset)) for message, offset in offsets.items()]


def _wrong_case(symbol: re.Match[str], dialects: Dialects) -> str | None:
    if symbol["sigil"] != "#" or not symbol["cases"]:
        return None
    mnemonic = f"{symbol['dialect']}.{symbol['name']}"
    tables = dialects.tables_of(symbol["dialect"])
    enums = [enum for t in tables for enum in t.enums.values() if enum.mnemonic == mnemonic]
    cases = {case: None for enum in enums for case in enum.cases}
    for word in re.findall(r"\w+", symbol["cases"]) if cases else ():
        if word not in cases:
            hint = suggestion(word, cases) or f"; it has {shorten(', '.join(cases), 200)}"
            return f"'{shorten(word)}' is not a known case of #{mnemonic}{hint}"
    return None


def _wrong_name(symbol: re.Match[str], dialects: Dialects) -> str | None:
    """A dialect may define more in C++ or in other files, so only a near miss counts."""
    prefix, name = f"{symbol['sigil']}{symbol['dialect']}.", symbol["name"]
    if any(prefix + name in table.definitions for table in dialects.tables):
        return None
    defined = [one for table in dialects.tables for one in table.definitions]
    known = [one.removeprefix(prefix) for one in defined if one.startswith(prefix)]
    hint = known and suggestion(name, known)
    return f"no table defines {prefix}{shorten(name)}{hint}" if hint else None
