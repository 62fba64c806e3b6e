"""The attributes and types that a rule holds as constants."""

from __future__ import annotations

import re

from interp.bytecode.program import Constant
from interp.ir.attributes import Attribute
from interp.ir.types import Type, spell_types
from interp.support.diagnostics import shorten

_STRING_OR_DIALECT = re.compile(r'"(?:[^"\\]|\\.)*+"|([#!]\w)')


def spell_constant(constant: Constant) -> str:
    """As in MLIR text, with several types in parentheses, and cut short if it is long."""
    return shorten(f"({spell_types(constant)})" if isinstance(constant, tuple) else str(constant))


def is_of_a_dialect(constant: Attribute | Type) -> bool:
    """Whether it is, or holds, an attribute or a type that is not built in."""
    return any(_STRING_OR_DIALECT.findall(str(constant)))
