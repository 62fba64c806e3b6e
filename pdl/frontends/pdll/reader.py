"""The PDLL front end on one page: each declaration is parsed, resolved and lowered in turn."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import assert_never

from interp.support.diagnostics import Diagnostic, Source, counted, shorten, warning
from interp.support.limits import headroom
from interp.tables.misspellings import misspellings_in
from interp.tables.registry import Dialects
from interp.tables.table import Table
from pdl.frontends.pdll import any_order, syntax, terms
from pdl.frontends.pdll.directives import is_directive
from pdl.frontends.pdll.grammar import parse
from pdl.frontends.pdll.includes import Includes
from pdl.frontends.pdll.lower import Lowering
from pdl.frontends.pdll.problems import Consequence, Mistake, Problems, is_cut_short
from pdl.frontends.pdll.resolve import Resolver
from pdl.rules.model import NativeDeclaration, Rule, RuleFile, UnusedVariable


def read_pdll(
    source: Source, include_dirs: Sequence[str] = (), tables: Sequence[Table] = ()
) -> RuleFile:
    """The rules of a PDLL file and of those that it includes. They are not yet verified.

    `tables` give literals their canonical spelling.
    """
    reader = _Reader(include_dirs, Dialects(tables))
    with headroom:
        reader.read(source)
    return reader.result()


class _Reader:
    def __init__(self, include_dirs: Sequence[str], dialects: Dialects) -> None:
        self.problems = Problems()
        self.includes = Includes(include_dirs)
        self.resolver = Resolver(self.problems)
        self.lowering = Lowering(dialects)
        self.given_tables = dialects.tables
        self.rules: list[Rule] = []
        self.tables: list[Table] = []
        self.called: dict[terms.Helper, None] = {}
        self.unused: list[UnusedVariable] = []

    def read(self, source: Source) -> None:
        with self.includes.reading(source):
            for declaration, syntax_error in parse(source):
                self.problems.rule = declaration if type(declaration) is syntax.Pattern else None
                try:
                    self._declare(declaration)
                except Mistake as mistake:
                    self.problems.report(mistake)
                    self._silence_names(declaration)
                except Consequence:
                    self._silence_names(declaration)
                if syntax_error is not None:
                    self.problems.report(syntax_error)

    def _declare(self, declaration: syntax.Declaration) -> None:
        match declaration:
            case syntax.Pattern():
                self._pattern(declaration)
            case syntax.Helper():
                helper = self.resolver.helper(declaration, is_inline=False)
                if _is_any_order(helper):
                    helper.body = None  # that is for mlir-pdll; here the call stays, to be expanded
            case syntax.Include():
                self._include(declaration)
            case syntax.Missing():
                pass  # `read` reports the syntax error
            case _:
                assert_never(declaration)

    def _silence_names(self, declaration: syntax.Declaration) -> None:
        """Keep the names that a faulty declaration would have given from causing more errors."""
        if isinstance(declaration, syntax.Include):
            self.resolver.scope.is_incomplete = True
        elif isinstance(declaration, syntax.Helper) and declaration.name is not None:
            self.resolver.scope.doubt(declaration.name.span)

    def _pattern(self, declaration: syntax.Pattern) -> None:
        known = len(self.problems.found)
        pattern = self.resolver.pattern(declaration)
        if len(self.problems.found) > known or is_cut_short(pattern.span):
            return
        rule = self.lowering.rule(pattern)
        if any(map(_is_any_order, self.lowering.called)):
            self.rules += any_order.expand_any_order(rule, self.lowering.spend)
        else:
            self.rules.append(rule)
        self.called |= self.lowering.called
        for variable in pattern.unused:
            self.unused.append(UnusedVariable(str(variable.name), variable.span, pattern.span))

    def _include(self, include: syntax.Include) -> None:
        if include.path.endswith(".pdll"):
            if source := self.problems.attempt(self.includes.rules, include):
                self.read(source)
        elif not include.path.endswith((".td", ".json")):
            name = shorten(include.path)
            raise Mistake(f"cannot include '{name}': expected .pdll, .td or .json", include.span)
        elif included := self.problems.attempt(self.includes.tables, include):
            for table in included.tables:
                self.resolver.add_table(table)
            self.resolver.add_constraints(included.constraints, include.span)
            if included.patterns:
                rules = counted(included.patterns, "Pat<> rule")
                message = f"ignoring {rules} in '{shorten(include.path)}'; write such rules in PDLL"
                self.problems.warn(message, include.span)
            if not included.bundled:
                self.tables += included.tables

    def _misspellings(self) -> list[Diagnostic]:
        dialects = Dialects([*self.given_tables, *self.tables])
        return [
            warning(misspelling.message, span)
            for text, span in self.lowering.literal_spans.items()
            for misspelling in misspellings_in(text, dialects)
        ]

    def result(self) -> RuleFile:
        self.problems.raise_any()
        # Of the hundreds of constraints that a `.td` file brings, only those in use are listed.
        natives = dict.fromkeys([*self.resolver.natives, *self.called])
        declared = [one for one in natives if not (_is_any_order(one) or is_directive(one))]
        return RuleFile(
            tuple(self.rules),
            tuple(map(_declaration, declared)),
            tuple(dict.fromkeys(self.tables)),
            tuple(self.includes.dependencies),
            tuple(self.includes.absent),
            tuple(self.unused),
            (*self.problems.warnings, *self._misspellings()),
        )


def _is_any_order(helper: terms.Helper) -> bool:
    """Only `std.pdll` declares the one that is expanded; a user may have a native of that name."""
    return (
        helper.name == any_order.NAME
        and os.path.basename(helper.span.source.name) == "std.pdll"
        and [parameter.sort for parameter in helper.parameters] == [terms.OP]
    )


def _declaration(helper: terms.Helper) -> NativeDeclaration:
    parameters = tuple((str(it.name), it.sort.kind) for it in helper.parameters)
    results = tuple(result.sort.kind for result in helper.results)
    return NativeDeclaration(
        helper.name, helper.is_rewrite, parameters, results, helper.span, helper.code
    )
