"""The function `@main`, in which the fuzzer and the prover put the ops that they make."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from interp.ir.types import Type
from interp.tables.hooks import hooks_of

FUNCTION_HOOKS = hooks_of("func")


def main_function(
    arguments: Mapping[str, Type], lines: Sequence[str], returned: Mapping[str, Type]
) -> str:
    """Its text. Values are given by name, such as `%x`, and each of `lines` is an op."""
    text = FUNCTION_HOOKS.spell_function("main", arguments, lines, returned)
    assert text is not None
    return text
