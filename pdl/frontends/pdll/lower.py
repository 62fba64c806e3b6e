"""Lowering: from a pattern's terms to a rule's nodes, in the order in which mlir-pdll emits ops.

Terms are evaluated once each, left to right, and a helper's body afresh at every call. Helpers
cannot recurse, so one table of variables serves all calls.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, assert_never, cast

from attrs import evolve

from interp.bytecode import program
from interp.ir.attributes import Attribute
from interp.ir.types import Type
from interp.support.diagnostics import PdlError, Span, note
from interp.support.limits import MAX_NESTING, ORDINARY_NESTING, headroom
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.registry import Dialects
from pdl.frontends.pdll import directives, terms
from pdl.frontends.pdll.problems import Consequence, Mistake
from pdl.frontends.pdll.terms import Sort, Term
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    TypeNode,
    TypesNode,
)

MAX_RULE_EXPANSION = 100_000
"""Terms that one rule may expand to, beyond an allowance in proportion to its own text."""

MAX_FILE_EXPANSION = 1_000_000
"""The same for all rules together."""

_ALLOWANCE = 5  # terms for each character of a rule; only helpers can expand to more
_MAX_DEPTH = 4 * MAX_NESTING  # conversions and variables add terms to each level that is written
_ORDINARY_DEPTH = 4 * ORDINARY_NESTING

Lowered: TypeAlias = Node | tuple[Node, ...]


class Lowering:
    """Lowers the patterns of one file and its includes."""

    def __init__(self, dialects: Dialects) -> None:
        self._dialects = dialects
        self.literal_spans: dict[str, Span] = {}  # of the first with each text
        self.called: dict[terms.Helper, None] = {}  # the natives that the last rule calls
        self._literals: dict[tuple[str, str], Attribute | Type] = {}
        self._file_budget = MAX_FILE_EXPANSION

    def rule(self, pattern: terms.Pattern) -> Rule:
        if self._file_budget < 0:
            raise Consequence
        allowance = _ALLOWANCE * (pattern.span.end - pattern.span.start)
        self._file_budget += allowance
        self._rule_budget = MAX_RULE_EXPANSION + allowance
        self._span = self._call_site = pattern.span
        self._values: dict[terms.Variable, Lowered] = {}
        self._root: Node | None = None  # known once the rewrite has begun
        self._nodes: list[Node] = []
        self._match_length = self._depth = 0
        self.called = {}
        for term in pattern.body:
            self._lower(term)
        return Rule(
            pattern.name,
            pattern.benefit,
            tuple(self._nodes[: self._match_length]),
            self._root,
            tuple(self._nodes[self._match_length :]),
            pattern.span,
            recursion=pattern.recursion,
        )

    def spend(self, amount: int) -> None:
        """Charge the last rule for this many terms."""
        self._rule_budget -= amount
        self._file_budget -= amount
        if self._file_budget < 0:
            limit = f"{MAX_FILE_EXPANSION:,} expressions"
            raise Mistake(f"the rules together expand to more than {limit}", self._span)
        if self._rule_budget < 0:
            limit = f"{MAX_RULE_EXPANSION:,} expressions"
            raise Mistake(f"the rule expands to more than {limit}", self._span)

    def _lower(self, term: Term, label: str | None = None) -> Lowered:
        """`label` names the term's node, if this makes one."""
        self.spend(1)
        self._depth += 1
        lowered: Lowered
        match term:
            case terms.Read():
                lowered = self._values[term.variable]
            case terms.Define():
                lowered = self._define(term, label)
            case terms.Call():
                lowered = self._call(term, label)
            case terms.Operation():
                lowered = self._operation(term, label)
            case terms.Results():
                lowered = self._results(term, label)
            case terms.Wildcard():
                lowered = self._unknown(term.span, term.sort, label, None)
            case terms.Literal():
                lowered = self._literal(term, label)
            case terms.Change():
                lowered = self._change(term)
            case terms.Tuple():
                lowered = self._each(term.items)
            case terms.Item():
                lowered = self._several(term.whole)[term.number]
            case terms.Converted():
                lowered = self._converted(term, label)
            case terms.Mention():
                lowered = ()
            case _:
                assert_never(term)
        self._depth -= 1
        return lowered

    def _one(self, term: Term) -> Node:
        return cast("Node", self._lower(term))

    def _several(self, term: Term) -> tuple[Node, ...]:
        return cast("tuple[Node, ...]", self._lower(term))

    def _each(self, items: Sequence[Term]) -> tuple[Node, ...]:
        return cast("tuple[Node, ...]", tuple([self._lower(item) for item in items]))

    def _shown(self, span: Span) -> Span:
        """The span to report: inside a helper from another file, that of the rule's call of it."""
        return span if span.source is self._span.source else self._call_site

    def _add(
        self, kind: Callable[..., Node], span: Span, label: str | None, *fields: object
    ) -> Node:
        node = kind(*fields, span=self._shown(span), label=label)
        self._nodes.append(node)
        return node

    def _refusal(self, message: str, span: Span) -> Mistake:
        shown = self._shown(span)
        if shown is span:
            return Mistake(message, span)
        return Mistake(message, shown, note("in this helper", span))

    def _define(self, term: terms.Define, label: str | None) -> Lowered:
        variable = term.variable
        if label is None and variable.span.source is self._span.source:
            label = variable.name
        if term.value is not None:
            value = self._lower(term.value, label)
        else:
            value = self._unknown(term.span, term.sort, label, variable.type)
        self._values[variable] = value
        self._check(variable, value)
        return value

    def _check(self, variable: terms.Variable, value: Lowered) -> None:
        for helper, span in variable.checks:
            self._apply(helper, (cast("Node", value),), span)

    def _unknown(self, span: Span, sort: Sort, label: str | None, type_: Term | None) -> Node:
        """A node that matching will bind."""
        if sort is terms.TYPE:
            return self._add(TypeNode, span, label)
        if sort is terms.TYPES:
            return self._add(TypesNode, span, label)
        if self._root is not None:
            advice = "give it a value, or bind it in the match"
            raise self._refusal(f"a rewrite cannot match a new {sort} variable; {advice}", span)
        if sort.kind == program.OP:
            operands = self._add(OperandNode, span, None, None, True)
            types = self._add(TypesNode, span, None)
            return self._add(OperationNode, span, label, sort.op, (operands,), (), (types,))
        of_type = None if type_ is None else self._one(type_)
        if type_ is not None and of_type is not None and of_type.kind != type_.sort.kind:
            other = terms.TYPES if type_.sort is terms.TYPE else terms.TYPE
            raise self._refusal(f"expected {type_.sort}, but this stands for a {other}", type_.span)
        if sort is terms.ATTR:
            return self._add(AttributeNode, span, label, None, of_type)
        return self._add(OperandNode, span, label, of_type, sort is terms.VALUES)

    def _literal(self, term: terms.Literal, label: str | None) -> Node:
        key = (term.sort.kind, term.text)
        is_type = term.sort is terms.TYPE
        if key not in self._literals:
            parse = parse_type if is_type else parse_attribute
            try:
                self._literals[key] = parse(term.text, self._dialects)
            except PdlError as problem:
                reason = problem.diagnostics[0].message
                raise self._refusal(f"bad {term.sort.kind} literal: {reason}", term.span) from None
            self.literal_spans.setdefault(term.text, term.span)
        kind = TypeNode if is_type else AttributeNode
        return self._add(kind, term.span, label, self._literals[key])

    def _operation(self, term: terms.Operation, label: str | None) -> Node:
        operands = self._each(term.operands)
        attributes = tuple([(name, self._one(value)) for name, value in term.attributes])
        fields = (term.sort.op, operands, attributes, self._each(term.types))
        return self._add(OperationNode, term.span, label, *fields)

    def _results(self, term: terms.Results, label: str | None) -> Node:
        op = self._one(term.op)
        if term.number is not None and not term.is_group:
            return self._add(ResultNode, term.span, label, op, term.number)
        is_range = term.sort is terms.VALUES
        return self._add(ResultsNode, term.span, label, op, term.number, is_range)

    def _converted(self, term: terms.Converted, label: str | None) -> Lowered:
        items = self._several(term.whole)
        self.spend(len(items))
        if term.sort.kind != terms.TUPLE:
            return self._add(RangeNode, term.span, label, items, term.sort.kind)
        pairs = zip(items, term.sort.items, strict=True)
        return tuple([self._as_sort(item, sort, term.span) for item, sort in pairs])

    def _as_sort(self, node: Node, sort: Sort, span: Span) -> Node:
        if node.kind != program.OP or sort.kind == program.OP:
            return node
        if sort is terms.VALUE:
            return self._add(ResultNode, span, None, node, 0)
        return self._add(ResultsNode, span, None, node)

    def _call(self, term: terms.Call, label: str | None) -> Lowered:
        return self._apply(term.helper, self._each(term.arguments), term.span, label, term.negated)

    def _apply(
        self,
        helper: terms.Helper,
        arguments: tuple[Node, ...],
        span: Span,
        label: str | None = None,
        negated: bool = False,
    ) -> Lowered:
        outer_site = self._call_site
        self._call_site = self._shown(span)
        self._depth += 1
        if self._depth > _ORDINARY_DEPTH:
            headroom.deepen()
        if self._depth > _MAX_DEPTH:
            raise Mistake("the rule is nested too deeply once its helpers are expanded", self._span)
        self.spend(1 + len(helper.results))
        self._bind(helper, helper.parameters, arguments)
        if helper.body is None:
            value = self._native(helper, arguments, span, label, negated)
        else:
            for term in helper.body:
                self._lower(term)
            value = () if helper.returned is None else self._lower(helper.returned, label)
        if helper.results:
            self._bind(helper, helper.results, value if isinstance(value, tuple) else (value,))
        self._depth -= 1
        self._call_site = outer_site
        return value

    def _bind(
        self, helper: terms.Helper, variables: Sequence[terms.Variable], nodes: Sequence[Node]
    ) -> None:
        for variable, node in zip(variables, nodes, strict=True):
            self._values[variable] = node
            # As in MLIR, the constraints in a Rewrite's signature give sorts and are not applied.
            if not helper.is_rewrite:
                self._check(variable, node)

    def _native(
        self,
        helper: terms.Helper,
        arguments: tuple[Node, ...],
        span: Span,
        label: str | None,
        negated: bool,
    ) -> Lowered:
        if self._root is not None and not helper.is_rewrite:
            raise self._refusal(f"Constraint '{helper.name}' cannot be applied in a rewrite", span)
        if directives.is_directive(helper):
            node = self._directive(helper.name, arguments, span, label, negated)
            return node if helper.results else ()
        self.called[helper] = None
        kinds = tuple([result.sort.kind for result in helper.results])
        call = self._add(CallNode, span, None, helper.name, arguments, kinds, negated)
        if len(kinds) == 1:
            return self._add(CallResultNode, span, label, call, 0)
        numbers = range(len(kinds))
        return tuple([self._add(CallResultNode, span, None, call, n) for n in numbers])

    def _directive(
        self, name: str, arguments: tuple[Node, ...], span: Span, label: str | None, negated: bool
    ) -> Node:
        if negated:
            raise self._refusal(f"{name} cannot be negated: it describes what to match", span)
        try:
            node = directives.lower_directive(
                name, arguments, lambda kind, *fields: self._add(kind, span, None, *fields)
            )
        except directives.MisuseError as misuse:
            raise Mistake(str(misuse), self._shown(span)) from None
        self._nodes[-1] = evolve(node, label=label)
        return self._nodes[-1]

    def _change(self, term: terms.Change) -> Lowered:
        op = self._one(term.op)
        if self._root is None:
            self._root = op
            self._match_length = len(self._nodes)
        values = self._each(term.terms)
        if term.keyword == "erase":
            self._add(EraseNode, term.span, None, op)
        elif term.keyword == "replace" and values[0].kind == program.OP:
            self._add(ReplaceNode, term.span, None, op, values[0])
        elif term.keyword == "replace":
            self._add(ReplaceNode, term.span, None, op, None, values)
        return ()
