"""Terms: PDLL with its names looked up, its sorts checked and its conversions spelled out.

PDLL's own types are called sorts here, to keep them apart from the types of the IR.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from attrs import define, field

from interp.bytecode import program
from interp.ir.opinfo import OpInfo
from interp.support.diagnostics import Span


class Sort(NamedTuple):
    """`kind` is one of `interp.bytecode.program.KINDS`, or "tuple", "Constraint" or "Rewrite"."""

    kind: str
    op: str | None = None
    info: OpInfo | None = None  # only if the op's table was included
    items: tuple[Sort, ...] = ()
    labels: tuple[str | None, ...] = ()

    def __str__(self) -> str:
        if self.kind == TUPLE:
            pairs = zip(self.labels, self.items, strict=True)
            items = [f"{name}: {sort}" if name else str(sort) for name, sort in pairs]
            return f"({', '.join(items)})"
        return f"Op<{self.op}>" if self.op else _KEYWORDS.get(self.kind, self.kind)


TUPLE = "tuple"
ATTR, OP = Sort(program.ATTRIBUTE), Sort(program.OP)
TYPE, TYPES = Sort(program.TYPE), Sort(program.TYPES)
VALUE, VALUES = Sort(program.VALUE), Sort(program.VALUES)
NOTHING = Sort(TUPLE)
CORE_SORTS = {
    "Attr": ATTR,
    "Op": OP,
    "Type": TYPE,
    "TypeRange": TYPES,
    "Value": VALUE,
    "ValueRange": VALUES,
}
_KEYWORDS = {sort.kind: keyword for keyword, sort in CORE_SORTS.items()}


@define(eq=False)
class Variable:
    """A variable, parameter or result. `checks` are the user's constraints in its list."""

    span: Span
    name: str | None
    sort: Sort
    type: Term | None = None  # the `t` of `Value<t>`
    checks: list[tuple[Helper, Span]] = field(factory=list)
    is_read: bool = False


@define(eq=False)
class Helper:
    """A `Constraint` or `Rewrite`. A native one has no body."""

    span: Span
    name: str
    is_rewrite: bool
    parameters: tuple[Variable, ...]
    results: tuple[Variable, ...]
    sort: Sort  # of what a call gives
    body: tuple[Term, ...] | None = field(default=None, repr=False)
    returned: Term | None = field(default=None, repr=False)
    code: str | None = None


class Define(NamedTuple):
    """Gives a variable its value, or without one, a new thing to match."""

    span: Span
    sort: Sort
    variable: Variable
    value: Term | None = None


class Read(NamedTuple):
    span: Span
    sort: Sort
    variable: Variable


class Mention(NamedTuple):
    """A helper that is named or declared, which by itself does nothing."""

    span: Span
    sort: Sort
    helper: Helper


class Literal(NamedTuple):
    span: Span
    sort: Sort
    text: str


class Wildcard(NamedTuple):
    """Anything of its sort: what a list that is left out of a match stands for."""

    span: Span
    sort: Sort


class Operation(NamedTuple):
    span: Span
    sort: Sort
    operands: tuple[Term, ...]
    attributes: tuple[tuple[str, Term], ...]
    types: tuple[Term, ...]


class Results(NamedTuple):
    """One result of an op, one group of them if `is_group`, or without a number all of them."""

    span: Span
    sort: Sort
    op: Term
    number: int | None = None
    is_group: bool = False


class Tuple(NamedTuple):
    span: Span
    sort: Sort
    items: tuple[Term, ...]


class Item(NamedTuple):
    """One element of a tuple."""

    span: Span
    sort: Sort
    whole: Term
    number: int


class Converted(NamedTuple):
    """A tuple as a range, or as a tuple of other sorts. The tuple is evaluated once."""

    span: Span
    sort: Sort
    whole: Term


class Call(NamedTuple):
    span: Span
    sort: Sort
    helper: Helper
    arguments: tuple[Term, ...]
    negated: bool = False


class Change(NamedTuple):
    """`erase op`, `replace op with terms` or `rewrite op with { terms }`, by `keyword`."""

    span: Span
    sort: Sort
    keyword: str
    op: Term
    terms: tuple[Term, ...] = ()


Term: TypeAlias = (
    Define
    | Read
    | Mention
    | Literal
    | Wildcard
    | Operation
    | Results
    | Tuple
    | Item
    | Converted
    | Call
    | Change
)


class Pattern(NamedTuple):
    span: Span
    name: str | None
    benefit: int
    recursion: bool
    body: tuple[Term, ...]
    unused: tuple[Variable, ...]
