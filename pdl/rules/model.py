"""Rules: the frozen model that PDLL and the `pdl` dialect are both read into.

A rule is two lists of nodes, the match and the rewrite. A node is one op of MLIR's `pdl` dialect,
and refers only to nodes before it. Nodes compare by identity: a node used twice is a variable
used twice. The nodes for choices and regions are our own; see `pdl.rules.structure`.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from attrs import field, frozen

from interp.bytecode.program import ATTRIBUTE, OP, TYPE, TYPES, VALUE, VALUES
from interp.ir.attributes import Attribute
from interp.ir.types import Type
from interp.support.diagnostics import Diagnostic, Span
from interp.tables.table import Table


@frozen(eq=False)
class _Node:
    """What all nodes have. `label` is the variable's name, if the rule gives it one."""

    span: Span = field(kw_only=True, repr=False)
    label: str | None = field(kw_only=True, default=None)

    @property
    def kind(self) -> str | None:
        """One of `interp.bytecode.program.KINDS`, or None if the node gives no value."""
        return None

    @property
    def inputs(self) -> tuple[Node, ...]:
        """The nodes that it refers to, in the order of the `pdl` op's operands."""
        return ()


def _present(*nodes: Node | None) -> tuple[Node, ...]:
    return tuple(node for node in nodes if node is not None)


@frozen(eq=False)
class TypeNode(_Node):
    """`pdl.type`."""

    constant: Type | None = None

    @property
    def kind(self) -> str:
        return TYPE


@frozen(eq=False)
class TypesNode(_Node):
    """`pdl.types`."""

    constant: tuple[Type, ...] | None = None

    @property
    def kind(self) -> str:
        return TYPES


@frozen(eq=False)
class AttributeNode(_Node):
    """`pdl.attribute`."""

    constant: Attribute | None = None
    type: Node | None = None

    @property
    def kind(self) -> str:
        return ATTRIBUTE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return _present(self.type)


@frozen(eq=False)
class OperandNode(_Node):
    """`pdl.operand`, or with `is_range`, `pdl.operands`."""

    type: Node | None = None
    is_range: bool = False

    @property
    def kind(self) -> str:
        return VALUES if self.is_range else VALUE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return _present(self.type)


@frozen(eq=False)
class OperationNode(_Node):
    """`pdl.operation`: an op to match, or in the rewrite an op to build.

    As in MLIR, an empty list in the match means none; PDLL fills a list that is left out with one
    range. In the rewrite, empty `types` leaves them to the replaced op or to inference. With
    `any_order`, its two operands may also be swapped.
    """

    name: str | None
    operands: tuple[Node, ...] = ()
    attributes: tuple[tuple[str, Node], ...] = ()
    types: tuple[Node, ...] = ()
    any_order: bool = False

    @property
    def kind(self) -> str:
        return OP

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (*self.operands, *(node for _, node in self.attributes), *self.types)


@frozen(eq=False)
class ResultNode(_Node):
    """`pdl.result`: one result, by its number."""

    parent: Node
    index: int

    @property
    def kind(self) -> str:
        return VALUE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.parent,)


@frozen(eq=False)
class ResultsNode(_Node):
    """`pdl.results`: one group of results, or without an index all of them."""

    parent: Node
    index: int | None = None
    is_range: bool = True

    @property
    def kind(self) -> str:
        return VALUES if self.is_range else VALUE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.parent,)


@frozen(eq=False)
class RangeNode(_Node):
    """`pdl.range`: values or types, and ranges of them, joined into one range."""

    items: tuple[Node, ...]
    range_kind: str

    @property
    def kind(self) -> str:
        return self.range_kind

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.items


@frozen(eq=False)
class CallNode(_Node):
    """`pdl.apply_native_constraint` in the match, `pdl.apply_native_rewrite` in the rewrite."""

    name: str
    args: tuple[Node, ...]
    result_kinds: tuple[str, ...] = ()
    negated: bool = False

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.args


@frozen(eq=False)
class CallResultNode(_Node):
    """One result of a call. The call is directly followed by one of these for each result."""

    call: CallNode
    index: int

    @property
    def kind(self) -> str:
        return self.call.result_kinds[self.index]

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.call,)


@frozen(eq=False)
class EraseNode(_Node):
    """`pdl.erase`."""

    op: Node

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.op,)


@frozen(eq=False)
class ReplaceNode(_Node):
    """`pdl.replace`, with the results of `with_op` or else with `values`."""

    op: Node
    with_op: Node | None = None
    values: tuple[Node, ...] = ()

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (*_present(self.op, self.with_op), *self.values)


@frozen(eq=False)
class AnyOfNode(_Node):
    """A value that matches `first`, or `second`."""

    first: Node
    second: Node

    @property
    def kind(self) -> str:
        return VALUE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.first, self.second


@frozen(eq=False)
class ThroughNode(_Node):
    """A value that is `source` after any number of ops with these names."""

    source: Node
    names: tuple[str, ...]

    @property
    def kind(self) -> str:
        return VALUE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.source,)


@frozen(eq=False)
class OrElseNode(_Node):
    """The attribute `first` where the choices give it a value, and otherwise `second`."""

    first: Node
    second: Node

    @property
    def kind(self) -> str:
        return ATTRIBUTE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.first, self.second


@frozen(eq=False)
class ArgumentNode(_Node):
    """An argument of the one block of an op's region."""

    op: Node
    region: int
    index: int

    @property
    def kind(self) -> str:
        return VALUE

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.op,)


@frozen(eq=False)
class YieldsNode(_Node):
    """The demand that an operand of the terminator of an op's region matches `value`."""

    op: Node
    region: int
    index: int
    value: Node

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.op, self.value


StructureNode: TypeAlias = AnyOfNode | ThroughNode | OrElseNode | ArgumentNode | YieldsNode

Node: TypeAlias = (
    TypeNode
    | TypesNode
    | AttributeNode
    | OperandNode
    | OperationNode
    | ResultNode
    | ResultsNode
    | RangeNode
    | CallNode
    | CallResultNode
    | EraseNode
    | ReplaceNode
    | StructureNode
)
"""Add a new kind of node here, and mypy lists the code that must handle it."""


@frozen(eq=False)
class Rule:
    """`pdl.pattern`. Without a `root`, the compiler chooses one.

    `external` is the form `pdl.rewrite %root with "name"(args)`, which has no body; the call's
    arguments leave out the root. The variants of one written rule (see `AnyOrder` in `std.pdll`)
    are rules of their own with the same name and span, numbered by `variant`.
    """

    name: str | None
    benefit: int
    match: tuple[Node, ...]
    root: Node | None
    rewrite: tuple[Node, ...]
    span: Span = field(repr=False)
    external: CallNode | None = None
    recursion: bool = False
    variant: int = 0

    @property
    def title(self) -> str:
        """What messages call the rule: its name, or else the line that it starts on."""
        return self.name or f"<line {self.span.source.line_and_column(self.span.start)[0]}>"

    @property
    def size(self) -> int:
        """The number of op expressions in the match, which breaks ties of benefit."""
        return sum(isinstance(node, OperationNode) for node in self.match)


@frozen
class NativeDeclaration:
    """A native function as PDLL declares it. `code` is its C++ body, which is never run."""

    name: str
    is_rewrite: bool
    parameters: tuple[tuple[str, str], ...]  # name and kind
    result_kinds: tuple[str, ...]
    span: Span = field(repr=False)
    code: str | None = None


class UnusedVariable(NamedTuple):
    """A PDLL variable that is never read."""

    name: str
    span: Span
    rule_span: Span


@frozen
class RuleFile:
    """What reading rules gives: the rules in order, and all that they brought with them."""

    rules: tuple[Rule, ...]
    natives: tuple[NativeDeclaration, ...] = ()
    tables: tuple[Table, ...] = ()  # included op tables that are not bundled
    dependencies: tuple[str, ...] = ()  # the path of every file that was included
    absent: tuple[str, ...] = ()  # where an include was not found, but would be if a file appeared
    unused: tuple[UnusedVariable, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
