"""Enum attributes: from keywords to a number and back, and the attribute that holds the number."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from interp.ir.attributes import Attribute, DialectAttr, IntegerAttr
from interp.ir.opinfo import EnumInfo
from interp.ir.types import NONE, IntegerType
from interp.support.diagnostics import shorten

# `#arith.overflow<nsw>` or `#arith<overflow<nsw>>`, and `#arith<overflow nsw>`.
_DOTTED = re.compile(r"#([\w$]+)\.([\w$.]+)<([^<>]*)>")
_NESTED = re.compile(r"#([\w$]+)<\s*([\w$.]+)\s*<([^<>]*)>\s*>")
_SPACED = re.compile(r"#([\w$]+)<\s*([\w$.]+)\s*([^<>]*)>")


def number_of(enum: EnumInfo, keywords: Iterable[str]) -> int | None:
    """The value of one keyword, or of several flags; None if any is not a case."""
    numbers = [enum.cases.get(keyword) for keyword in keywords]
    if not numbers or (len(numbers) > 1 and enum.separator is None):
        return None
    total = 0
    for number in numbers:
        if number is None:
            return None
        total |= number
    return total


def refusal(enum: EnumInfo, keywords: Sequence[str]) -> str:
    """The message for keywords that are no value of the enum."""
    found = next((word for word in keywords if word not in enum.cases), keywords[0])
    return f"expected one of {', '.join(enum.cases)}, found '{shorten(found)}'"


def spell(enum: EnumInfo, number: int) -> str | None:
    """The keywords for a value, in MLIR's order; None if the enum has no such value."""
    if enum.separator is None or number == 0:
        return next((word for word, value in enum.cases.items() if value == number), None)
    words, left = [], number
    if enum.groups_first:
        for word, value in reversed(enum.cases.items()):
            if value.bit_count() > 1 and left & value == value:
                words.append(word)
                left &= ~value
    for word, value in enum.cases.items():
        if value and left & value == value and (value.bit_count() == 1 or not enum.groups_first):
            words.append(word)
    return enum.separator.join(words) if number_of(enum, words) == number else None


def to_attribute(enum: EnumInfo, number: int) -> Attribute | None:
    if enum.mnemonic is None:
        return IntegerAttr(number, IntegerType(int((enum.type or "i64")[1:])))
    words = spell(enum, number)
    if words is None:
        return None
    if enum.brackets:
        return DialectAttr(f"#{enum.mnemonic}<{words}>")
    return DialectAttr(f"#{enum.mnemonic.replace('.', '<', 1)} {words}>")


def from_text(enum: EnumInfo, text: str) -> int | None:
    """The value of a dialect attribute of this enum, however it is spelled."""
    if enum.brackets:
        found = _DOTTED.fullmatch(text) or _NESTED.fullmatch(text)
    else:
        found = _SPACED.fullmatch(text)
    if found is None:
        return None
    dialect, name, body = found.groups()
    if f"{dialect}.{name}" != enum.mnemonic:
        return None
    words = body.split((enum.separator or ",").strip())
    return number_of(enum, [re.sub(r'^"(.*)"$', r"\1", word.strip()) for word in words])


def from_attribute(enum: EnumInfo, attribute: Attribute) -> int | None:
    if enum.mnemonic is not None:
        is_bare = isinstance(attribute, DialectAttr) and attribute.type is NONE
        return from_text(enum, attribute.text) if is_bare else None
    if not isinstance(attribute, IntegerAttr) or attribute.type.text != (enum.type or "i64"):
        return None
    number = attribute.value
    return number if enum.separator is None else number % (1 << attribute.type.width)
