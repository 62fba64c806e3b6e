"""Resolving expressions and variables: from syntax to terms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import assert_never

from interp.support.diagnostics import Span, counted, note
from interp.tables.table import Table
from pdl.frontends.pdll import syntax, terms, tokens
from pdl.frontends.pdll.problems import Consequence, Mistake, Problems
from pdl.frontends.pdll.scope import Scope
from pdl.frontends.pdll.sorts import convert, fit_list, member, refine, tuple_sort
from pdl.frontends.pdll.terms import ATTR, OP, TUPLE, TYPE, TYPES, VALUE, VALUES, Sort, Term

MATCH, CONSTRAINT, REWRITE = "match", "Constraint", "Rewrite"
HELPER_KINDS = (CONSTRAINT, REWRITE)


class ExpressionResolver(ABC):
    """`section` tells what the code at hand does: `MATCH`, `CONSTRAINT` or `REWRITE`."""

    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.scope = Scope()
        self.section = MATCH
        self.watched: list[terms.Variable] = []  # the variables that ought to be read
        self._ops: dict[str, Table] = {}

    @abstractmethod
    def helper(self, helper: syntax.Helper, *, is_inline: bool) -> terms.Helper:
        """Resolve a helper and define its name."""

    def add_table(self, table: Table) -> None:
        for name in table.names():
            self._ops.setdefault(name, table)

    def _op_sort(self, name: str | None) -> Sort:
        if name is None:
            return OP
        info = self._ops[name].op(name) if name in self._ops else None
        return Sort(OP.kind, name, info)

    def expression(self, node: syntax.Expression) -> Term:
        match node:
            case syntax.Name():
                return self._reference(node)
            case syntax.Variable():
                return self.definition(node.span, node.name, node.constraints)
            case syntax.Operation():
                return self._operation(node)
            case syntax.Literal():
                return terms.Literal(node.span, ATTR if node.keyword == "attr" else TYPE, node.text)
            case syntax.Chain():
                return self._chain(node)
            case syntax.Tuple():
                return self._tuple(node)
            case syntax.Negation():
                callee = self._reference(node.callee)
                return self._call(node.span, callee, node.arguments, negated=True)
            case syntax.Helper():
                return _mention(node.span, self.helper(node, is_inline=True))
            case syntax.Missing():
                raise Consequence
            case _:
                assert_never(node)

    def _reference(self, name: syntax.Name) -> Term:
        meaning = self.scope.look_up(name, "name", tokens.STATEMENT_KEYWORDS)
        if isinstance(meaning, terms.Variable):
            meaning.is_read = True
            return terms.Read(name.span, meaning.sort, meaning)
        if isinstance(meaning, terms.Helper):
            return _mention(name.span, meaning)
        raise Mistake(f"'{name.text}' is a pattern, which cannot be used or called", name.span)

    def _operation(self, node: syntax.Operation) -> Term:
        span, in_rewrite = node.span, self.section == REWRITE
        if node.name is None and in_rewrite:
            keyword = Span(span.source, span.start, span.start + len("op"))
            raise Mistake("an op to build needs a name, as in op<arith.addi>", keyword)
        sort = self._op_sort(node.name)
        operands = [self.expression(item) for item in node.operands or ()]
        attributes = [(entry.name, self._entry(entry)) for entry in node.attributes or ()]
        types = [self.expression(item) for item in node.types or ()]

        if node.operands is None and not in_rewrite:
            operands = [terms.Wildcard(span, VALUES)]
        fitted_operands = fit_list(span, sort, operands, VALUE, in_rewrite)
        for name, value in attributes:
            if value.sort is not ATTR:
                convert(value, ATTR, f"for attribute '{name}'", in_rewrite)
        if node.types is not None:
            fitted_types = fit_list(span, sort, types, TYPE, in_rewrite)
        else:
            fitted_types = () if in_rewrite else (terms.Wildcard(span, TYPES),)
        return terms.Operation(span, sort, fitted_operands, tuple(attributes), fitted_types)

    def _entry(self, entry: syntax.Entry) -> Term:
        if entry.value is None:
            return terms.Literal(entry.span, ATTR, "unit")
        return self.expression(entry.value)

    def _chain(self, node: syntax.Chain) -> Term:
        term = self.expression(node.base)
        for suffix in node.suffixes:
            span = Span(node.span.source, node.span.start, suffix.span.end)
            if isinstance(suffix, syntax.Name):
                is_unknown_op = term.sort.kind == terms.OP.kind and term.sort.info is None
                if is_unknown_op and self.scope.is_incomplete and not suffix.text.isdigit():
                    raise Consequence  # the include that failed may have named its results
                term = member(span, term, suffix.text)
            else:
                term = self._call(span, term, suffix.items, negated=False)
        return term

    def _tuple(self, node: syntax.Tuple) -> Term:
        items: list[Term] = []
        labelled: dict[str, Span] = {}
        for _, label, value in node.elements:
            if label is not None:
                if label.text in labelled:
                    first = note("it was first used here", labelled[label.text])
                    raise Mistake(f"the label '{label.text}' is used twice", label.span, first)
                labelled[label.text] = label.span
            items.append(self.expression(value))
        for item in items:
            if item.sort.kind in (TUPLE, *HELPER_KINDS):
                raise Mistake(f"a tuple cannot hold a {item.sort.kind}", item.span)
        labels = [label.text if label else None for _, label, _ in node.elements]
        sort = tuple_sort(node.span, [item.sort for item in items], labels)
        return terms.Tuple(node.span, sort, tuple(items))

    def _call(
        self, span: Span, callee: Term, written: Sequence[syntax.Expression], *, negated: bool
    ) -> Term:
        arguments = [self.expression(item) for item in written]
        if not isinstance(callee, terms.Mention):
            raise Mistake(f"only a Constraint or a Rewrite can be called, not {callee.sort}", span)
        helper, in_rewrite = callee.helper, self.section == REWRITE
        if in_rewrite and not helper.is_rewrite:
            advice = "call it in the match, and keep its result with 'let'"
            raise Mistake(
                f"Constraint '{helper.name}' cannot be called in a rewrite; {advice}", span
            )
        if helper.is_rewrite and not in_rewrite:
            raise Mistake(f"Rewrite '{helper.name}' cannot be called in a match", span)
        if negated and (helper.is_rewrite or helper.body is not None):
            what = "a Rewrite" if helper.is_rewrite else "written in PDLL"
            message = f"'not' applies only to native constraints, and '{helper.name}' is {what}"
            raise Mistake(message, span)
        if len(arguments) != len(helper.parameters):
            takes = counted(len(helper.parameters), "argument")
            message = f"'{helper.name}' takes {takes}, but is given {len(arguments)}"
            raise Mistake(message, span, note("it is declared here", helper.span))
        converted = tuple(
            convert(item, parameter.sort, f"for '{parameter.name}' of '{helper.name}'", in_rewrite)
            for item, parameter in zip(arguments, helper.parameters, strict=True)
        )
        return terms.Call(span, helper.sort, helper, converted, negated)

    def definition(
        self,
        span: Span,
        name: syntax.Name | None,
        constraints: Sequence[syntax.Constraint],
        initializer: syntax.Expression | None = None,
    ) -> terms.Define:
        """A `let` or an inline variable."""
        variable = self.variable(span, name, constraints)
        value = None
        if initializer is not None:
            value = self._initial_value(variable, constraints, self.expression(initializer))
        elif not constraints:
            raise Mistake(f"'{variable.name}' needs a constraint or a value", variable.span)
        if name is not None:
            self.scope.define(name, variable)
            # Naming an op of the match documents it, so that name need not be read.
            if variable.sort.kind != OP.kind or self.section == REWRITE:
                self.watched.append(variable)
        return terms.Define(span, variable.sort, variable, value)

    def _initial_value(
        self, variable: terms.Variable, constraints: Sequence[syntax.Constraint], value: Term
    ) -> Term:
        for constraint in constraints:
            if isinstance(constraint, syntax.Core) and constraint.type is not None:
                message = "a variable with a value cannot have its type constrained as well"
                raise Mistake(message, constraint.span)
        if not constraints:
            variable.sort = value.sort
        elif refined := refine(variable.sort, value.sort):
            # A helper that is declared to give any op may well have tested the name.
            is_untested = refined != value.sort and not isinstance(value, terms.Call)
            if is_untested and self.section != REWRITE:
                message = f"nothing tests that '{variable.name}' is '{refined.op}'"
                self.problems.warn(f"{message}; name the op where it is matched", variable.span)
            variable.sort = refined
        else:
            value = convert(value, variable.sort, f"for '{variable.name}'", self.section == REWRITE)
        if variable.sort.kind in HELPER_KINDS:
            raise Mistake(f"a variable cannot hold a {variable.sort}", variable.span)
        return value

    def variable(
        self, span: Span, name: syntax.Name | None, constraints: Sequence[syntax.Constraint]
    ) -> terms.Variable:
        """A variable as its constraints describe it; its name is not yet defined."""
        span, label = name or (span, None)
        variable = terms.Variable(span, label, terms.NOTHING)
        for constraint in constraints:
            if isinstance(constraint, syntax.Core):
                sort = self._core_constraint(variable, constraint)
            else:
                check = self._user_constraint(constraint)
                variable.checks.append((check, constraint.span))
                sort = check.parameters[0].sort
            refined = sort if variable.sort is terms.NOTHING else refine(variable.sort, sort)
            if refined is None:
                message = f"this constraint is for {sort}, but those before it for {variable.sort}"
                raise Mistake(message, constraint.span)
            variable.sort = refined
        return variable

    def _core_constraint(self, variable: terms.Variable, core: syntax.Core) -> Sort:
        if core.type is not None:
            if variable.type is not None:
                first = note("it was constrained here", variable.type.span)
                keyword = core.span._replace(end=core.span.start + len(core.keyword))
                raise Mistake("the variable's type is already constrained", keyword, first)
            variable.type = self.expression(core.type)
            wanted = TYPES if core.keyword == "ValueRange" else TYPE
            if variable.type.sort != wanted:
                message = f"expected {wanted} in {core.keyword}<>, but found {variable.type.sort}"
                raise Mistake(message, variable.type.span)
        return self._op_sort(core.op) if core.op else terms.CORE_SORTS[core.keyword]

    def _user_constraint(self, node: syntax.Name | syntax.Helper | syntax.Missing) -> terms.Helper:
        if isinstance(node, syntax.Missing):
            raise Consequence
        if isinstance(node, syntax.Helper):
            check = self.helper(node, is_inline=True)
        else:
            meaning = self.scope.look_up(node, "constraint", tokens.CORE_CONSTRAINTS)
            if not isinstance(meaning, terms.Helper) or meaning.is_rewrite:
                defined = note("it is defined here", meaning.span)
                raise Mistake(f"'{node.text}' is not a constraint", node.span, defined)
            check = meaning
        if len(check.parameters) != 1:
            takes = f"'{check.name}' takes {len(check.parameters)}"
            message = f"a constraint on a variable must take 1 argument, but {takes}"
            raise Mistake(message, node.span, note("it is declared here", check.span))
        return check


def _mention(span: Span, helper: terms.Helper) -> Term:
    return terms.Mention(span, Sort(REWRITE if helper.is_rewrite else CONSTRAINT), helper)
