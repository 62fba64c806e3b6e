"""The syntax tree: PDLL as it is written, with names not yet looked up.

A large rule file has several hundred thousand of these nodes, each of which lives for one
declaration, so they are named tuples, the cheapest frozen records to make.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from interp.support.diagnostics import Span


class Name(NamedTuple):
    span: Span
    text: str


class Missing(NamedTuple):
    """Stands where a syntax error left no expression, constraint or body."""

    span: Span


class Core(NamedTuple):
    """A core constraint: `Type`, `Op<arith.addi>`, `Value<t>`."""

    span: Span
    keyword: str
    op: str | None = None
    type: Expression | None = None


class Variable(NamedTuple):
    """`x: Value`: an inline variable, a parameter, or a result, which may lack a name."""

    span: Span
    name: Name | None
    constraints: tuple[Constraint, ...]


class Literal(NamedTuple):
    """`attr<"text">` or `type<"text">`."""

    span: Span
    keyword: str
    text: str


class Entry(NamedTuple):
    """`name = value`: an op's attribute, whose value may be left out."""

    span: Span
    name: str
    value: Expression | None


class Operation(NamedTuple):
    """`op<name>(operands) {attributes} -> (types)`. A list that is left out is None."""

    span: Span
    name: str | None
    operands: tuple[Expression, ...] | None
    attributes: tuple[Entry, ...] | None
    types: tuple[Expression, ...] | None


class Element(NamedTuple):
    span: Span
    label: Name | None
    value: Expression


class Tuple(NamedTuple):
    span: Span
    elements: tuple[Element, ...]


class Arguments(NamedTuple):
    span: Span
    items: tuple[Expression, ...]


class Chain(NamedTuple):
    """An expression followed by calls and members: `F(x).result`. Flat, so of any length."""

    span: Span
    base: Expression
    suffixes: tuple[Arguments | Name, ...]


class Negation(NamedTuple):
    """`not F(x)`."""

    span: Span
    callee: Name
    arguments: tuple[Expression, ...]


class Let(NamedTuple):
    span: Span
    name: Name
    constraints: tuple[Constraint, ...] | None
    value: Expression | None


class Erase(NamedTuple):
    span: Span
    op: Expression


class Replace(NamedTuple):
    span: Span
    op: Expression
    values: tuple[Expression, ...]


class Rewrite(NamedTuple):
    span: Span
    op: Expression
    body: Block


class Return(NamedTuple):
    span: Span
    value: Expression


class Block(NamedTuple):
    """`{ statements }`, or with `is_lambda`, `=> statement`."""

    span: Span
    statements: tuple[Statement, ...]
    is_lambda: bool = False


class Native(NamedTuple):
    """In place of a body: `;`, or C++ code and `;`."""

    span: Span
    code: str | None


class Helper(NamedTuple):
    """A `Constraint` or a `Rewrite`, at the top level or inline."""

    span: Span
    keyword: str
    name: Name | None
    parameters: tuple[Variable, ...]
    results: tuple[Variable, ...] | None
    body: Block | Native


class Option(NamedTuple):
    """`benefit(digits)` or `recursion`."""

    span: Span
    name: str
    digits: Name | None = None


class Pattern(NamedTuple):
    span: Span
    name: Name | None
    options: tuple[Option, ...] | None
    body: Block


class Include(NamedTuple):
    """`#include "path"`. The span is the string's."""

    span: Span
    path: str


Constraint: TypeAlias = Core | Name | Helper | Missing
Expression: TypeAlias = (
    Name | Variable | Literal | Operation | Tuple | Chain | Negation | Helper | Missing
)
Statement: TypeAlias = Let | Erase | Replace | Rewrite | Return | Expression
Declaration: TypeAlias = Pattern | Helper | Include | Missing
