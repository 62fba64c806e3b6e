"""Literals in rules must be spelled as the IR is, and the op tables of a run decide how that is.

Attributes are compared by their canonical text, so flags in another order would never match.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from interp.bytecode import pdlc
from interp.bytecode.program import Program
from interp.ir.attributes import Attribute
from interp.ir.types import Type
from interp.support.diagnostics import PdlError, error, shorten
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.registry import Dialects
from interp.tables.table import Table

if TYPE_CHECKING:
    from pdl.rules.model import RuleFile

Literal = Attribute | Type


def is_spelled_otherwise(read: RuleFile | Program, dialects: Dialects) -> bool:
    """Whether a literal, such as the flags of an enum, has another spelling by these tables."""
    constants: list[object]
    if isinstance(read, Program):
        functions = (read.matcher, *read.rewriters)
        constants = [instruction.data for function in functions for instruction in function.code]
    else:
        nodes = [node for rule in read.rules for node in (*rule.match, *rule.rewrite)]
        constants = [getattr(node, "constant", None) for node in nodes]
    try:
        return any(old != new for old, new in _spellings(constants, dialects))
    except PdlError:
        return True  # reading it again places the error


def respelled(program: Program, tables: Sequence[Table]) -> Program:
    """Bytecode for a run with tables that it may have been compiled without."""
    dialects = Dialects([*tables, *program.tables])
    if not is_spelled_otherwise(program, dialects):
        return program
    first: dict[Literal, Literal] = {}
    for old, new in _spellings([one.data for one in program.matcher.code], dialects):
        if first.setdefault(new, old) != old:  # a switch would reach the rules of only one
            raise error(
                f"the bytecode of {', '.join(program.files)} tells {shorten(first[new].text)} from "
                f"{shorten(old.text)}, which are equal by the op tables of this run; "
                "compile the rules again with those tables"
            )
    # Loading parses every literal again, by the tables that the file holds.
    saved = pdlc.dumps(program._replace(tables=dialects.tables))
    return pdlc.loads(saved, "rules")._replace(files=program.files)


def _spellings(
    constants: Iterable[object], dialects: Dialects
) -> Iterator[tuple[Literal, Literal]]:
    """Each literal that a table could affect, as it stands and as these tables spell it."""
    for constant in constants:
        if isinstance(constant, tuple):
            yield from _spellings(constant, dialects)
        elif isinstance(constant, Literal) and ("#" in constant.text or "!" in constant.text):
            parse = parse_type if isinstance(constant, Type) else parse_attribute
            yield constant, parse(constant.text, dialects)
