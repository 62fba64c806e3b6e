"""Resolving statements, helpers and patterns: from syntax to terms.

A mistake ends one statement, and the next is still checked. A pattern or helper with a mistake
anywhere in it gives no term.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count

from interp.support.diagnostics import Span, note
from pdl.frontends.pdll import syntax, terms
from pdl.frontends.pdll.expressions import CONSTRAINT, MATCH, REWRITE, ExpressionResolver
from pdl.frontends.pdll.problems import Consequence, Mistake, Problems, is_cut_short
from pdl.frontends.pdll.scope import PatternName
from pdl.frontends.pdll.sorts import bounded_number, convert, tuple_sort
from pdl.frontends.pdll.terms import ATTR, NOTHING, OP, TYPE, VALUE, VALUES, Term
from pdl.frontends.pdll.tokens import token_after

MAX_BENEFIT = 2**15 - 1

_ODS_SORTS = {sort.kind: sort for sort in (ATTR, TYPE, OP)}
_CHANGES = (syntax.Erase, syntax.Replace, syntax.Rewrite)
_STRAY_RETURN = "'return' belongs only in the body of a Constraint or a Rewrite"


class Resolver(ExpressionResolver):
    """Resolves the declarations of a file and its includes, in order."""

    def __init__(self, problems: Problems) -> None:
        super().__init__(problems)
        self.natives: list[terms.Helper] = []
        self._anonymous = count()

    @contextmanager
    def _within(self, section: str) -> Iterator[None]:
        outer, self.section = self.section, section
        try:
            yield
        finally:
            self.section = outer

    def add_constraints(self, kinds: Mapping[str, str], include: Span) -> None:
        """Declare the ODS constraints of an included file, but for names that are taken."""
        for name, kind in kinds.items():
            if self.scope.get(name) is None:
                subject = terms.Variable(include, "self", _ODS_SORTS[kind])
                helper = terms.Helper(include, name, False, (subject,), (), NOTHING)
                self.scope.define(syntax.Name(include, name), helper)

    def pattern(self, node: syntax.Pattern) -> terms.Pattern:
        self.section = MATCH
        self.watched = []
        options = _options(node.options or ())
        benefit = _benefit(options.get("benefit"))
        try:
            body = self._block(node.body)
        finally:
            self._report_shape(node)
            if node.name is not None:
                self.scope.define(node.name, PatternName(node.name.span))
        unread = [variable for variable in self.watched if not variable.is_read]
        unused = [variable for variable in unread if not str(variable.name).startswith("_")]
        name = node.name.text if node.name else None
        return terms.Pattern(node.span, name, benefit, "recursion" in options, body, tuple(unused))

    def _report_shape(self, node: syntax.Pattern) -> None:
        """A pattern ends with its one statement that changes the IR."""
        statements = node.body.statements
        for position, statement in enumerate(statements, 1):
            if isinstance(statement, syntax.Return):
                self.problems.report(Mistake(_STRAY_RETURN, statement.span))
                return
            if isinstance(statement, _CHANGES):
                if position < len(statements):
                    advice = "to do several things, use 'rewrite ... with { ... };'"
                    message = f"nothing may follow a pattern's rewrite statement; {advice}"
                    self.problems.report(Mistake(message, statements[position].span))
                return
        if not is_cut_short(node.span):
            message = "a pattern must end with 'erase', 'replace' or 'rewrite'"
            span = statements[0].span if node.body.is_lambda else node.span
            self.problems.report(Mistake(message, span))

    def _block(self, block: syntax.Block) -> tuple[Term, ...]:
        body: list[Term] = []
        with self.scope.nested():
            for statement in block.statements:
                try:
                    body.append(self._statement(statement))
                except (Mistake, Consequence) as problem:
                    if isinstance(problem, Mistake):
                        self.problems.report(problem)
                    self.scope.doubt(statement.span)
        if len(body) < len(block.statements):
            raise Consequence
        return tuple(body)

    def _statement(self, node: syntax.Statement) -> Term:
        match node:
            case syntax.Let():
                return self.definition(node.span, node.name, node.constraints or (), node.value)
            case syntax.Erase() | syntax.Replace() | syntax.Rewrite():
                return self._change(node)
            case syntax.Return():
                return self.expression(node.value)
            case _:
                return self.expression(node)

    def _change(self, node: syntax.Erase | syntax.Replace | syntax.Rewrite) -> Term:
        keyword = type(node).__name__.lower()
        if self.section == CONSTRAINT:
            span = node.span._replace(end=node.span.start + len(keyword))
            raise Mistake(f"'{keyword}' cannot be used in a Constraint, which only matches", span)
        op = self.expression(node.op)
        if op.sort.kind != OP.kind:
            self.problems.report(Mistake(f"expected Op to {keyword}, but found {op.sort}", op.span))
        parts: tuple[Term, ...] = ()
        with self._within(REWRITE):
            if isinstance(node, syntax.Replace):
                parts = self._replacements(node)
            elif isinstance(node, syntax.Rewrite):
                parts = self._block(node.body)
                for statement in node.body.statements:
                    if isinstance(statement, syntax.Return):
                        raise Mistake(_STRAY_RETURN, statement.span)
        if op.sort.kind != OP.kind:
            raise Consequence
        return terms.Change(node.span, NOTHING, keyword, op, parts)

    def _replacements(self, node: syntax.Replace) -> tuple[Term, ...]:
        if not node.values:
            raise Mistake("'replace' needs at least one value; for none, use 'erase'", node.span)
        values = [self.expression(value) for value in node.values]
        for value in values:
            if value.sort.kind not in (OP.kind, VALUE.kind, VALUES.kind):
                message = (
                    f"expected Op, Value or ValueRange as a replacement, but found {value.sort}"
                )
                raise Mistake(message, value.span)
        if len(values) > 1:
            values = [convert(value, VALUES, "as a replacement", True) for value in values]
        return tuple(values)

    def helper(self, helper: syntax.Helper, *, is_inline: bool) -> terms.Helper:
        # Numbered as by mlir-pdll, since an inline native is called by this name.
        name = helper.name or syntax.Name(
            helper.span, f"<anonymous_{helper.keyword.lower()}_{next(self._anonymous)}>"
        )
        with self._within(helper.keyword):
            resolved = self._signature_and_body(helper, name)
        if isinstance(helper.body, syntax.Native):
            if is_inline and helper.body.code is None:
                advice = "declare a native without code at the top level"
                raise Mistake(f"an inline {helper.keyword} needs a body; {advice}", name.span)
            resolved.code = helper.body.code
            self.natives.append(resolved)
        if helper.name is not None:
            self.scope.define(name, resolved)
        return resolved

    def _signature_and_body(self, node: syntax.Helper, name: syntax.Name) -> terms.Helper:
        with self.scope.nested() as visible:
            parameters = tuple(map(self._parameter, node.parameters))
        with self.scope.nested():
            results = tuple(map(self._result, node.results or ()))
        if len(results) == 1 and results[0].name:
            raise Mistake("a single result cannot have a name", results[0].span)
        sorts = [result.sort for result in results]
        labels = [result.name for result in results]
        sort = sorts[0] if len(sorts) == 1 else tuple_sort(name.span, sorts, labels)
        is_rewrite = node.keyword == REWRITE
        helper = terms.Helper(node.span, name.text, is_rewrite, parameters, results, sort)
        if isinstance(node.body, syntax.Block):
            with self.scope.nested(visible):
                self._fill_body(helper, node.body)
        return helper

    def _parameter(self, node: syntax.Variable) -> terms.Variable:
        (constraint,) = node.constraints
        if isinstance(constraint, syntax.Core) and constraint.type is not None:
            message = f"a parameter or result cannot have a type in {constraint.keyword}<>"
            keyword = constraint.span._replace(end=constraint.span.start + len(constraint.keyword))
            raise Mistake(message, keyword)
        variable = self.variable(node.span, node.name, node.constraints)
        if node.name is not None:
            self.scope.define(node.name, variable)
        return variable

    def _result(self, node: syntax.Variable) -> terms.Variable:
        try:
            return self._parameter(node)
        except Mistake as mistake:
            # mlir-pdll reads an unknown word as a label, so it reports the token after it.
            word, following = node.constraints[0], token_after(node.span)
            if node.name is None and isinstance(word, syntax.Name):
                gap = node.span.source.text[node.span.end : following.start]
                if "\n" in gap:
                    mistake.span = following
            raise

    def _fill_body(self, helper: terms.Helper, block: syntax.Block) -> None:
        try:
            body = self._block(block)
        finally:
            returns = _returns_value(helper, block)
        helper.body = body[:-1] if returns else body
        if returns and helper.results:
            role = f"as the result of '{helper.name}'"
            helper.returned = convert(body[-1], helper.sort, role, helper.is_rewrite)
        elif returns:
            helper.returned, helper.sort = body[-1], body[-1].sort


def _returns_value(helper: terms.Helper, block: syntax.Block) -> bool:
    """Whether the last statement gives the helper's result. Refuses a body of the wrong shape."""
    statements = block.statements
    if block.is_lambda:
        if isinstance(statements[0], syntax.Let | syntax.Return):
            allowed = "an expression"
            if helper.is_rewrite:
                allowed += " or a rewrite statement"
            raise Mistake(f"expected {allowed} after '=>'", statements[0].span)
        if not isinstance(statements[0], _CHANGES):
            return True
    for position, statement in enumerate(statements, 1):
        if isinstance(statement, syntax.Return):
            if position < len(statements):
                raise Mistake("nothing may follow 'return'", statements[position].span)
            return True
    if helper.results:
        closer = Span(block.span.source, block.span.end - 1, block.span.end)
        raise Mistake(
            f"'{helper.name}' must return {helper.sort}, but ends without 'return'",
            token_after(helper.span) if block.is_lambda else closer,
            note("it is declared here", helper.span),
        )
    return False


def _options(written: Sequence[syntax.Option]) -> dict[str, syntax.Option]:
    options: dict[str, syntax.Option] = {}
    for option in written:
        if option.name in options:
            first = note("it was first given here", options[option.name].span)
            raise Mistake(f"'{option.name}' is given twice", option.span, first)
        options[option.name] = option
    return options


def _benefit(option: syntax.Option | None) -> int:
    if option is None or option.digits is None:
        return 0
    benefit = bounded_number(option.digits.text, MAX_BENEFIT)
    if benefit is None:
        raise Mistake(f"a benefit must be at most {MAX_BENEFIT}", option.digits.span)
    return benefit
