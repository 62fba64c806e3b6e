"""Searching IR for the matches of rules, without rewriting.

The compiled matcher does the search. It keeps no names, so to name the variables of a match, the
reference matcher walks that one rule again at that one op.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from interp.bytecode.program import place_of
from interp.driver.control import Match as VmMatch
from interp.driver.functions import InFunctions
from interp.ir.core import Module, Op
from interp.natives.resources import Resources
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Diagnostic, Place, Source, printable
from interp.support.limits import headroom, with_headroom
from interp.text.document import Binary, Document, read_input
from interp.vm.machine import Machine
from pdl.loading.ruleset import Path, RuleSet, contents_of
from pdl.running.job import Rules, as_rule_set

if TYPE_CHECKING:
    from pdl.tools.variables import Variables


class Match(NamedTuple):
    """A rule matches at the op named `op`, its root, which stands at `place`.

    `ops` has the places of all the matched ops, and `variables` the text of what each one binds.
    """

    rule: str
    op: str
    place: Place
    ops: tuple[Place, ...]
    variables: Mapping[str, str | list[str]]

    def __str__(self) -> str:
        return printable(f"{self.place}: {self.rule}\n{self.place.excerpt}")

    def to_json(self) -> dict[str, Any]:
        file, line, column, source, _ = self.place
        return {
            "rule": self.rule,
            "op": self.op,
            "file": file,
            "line": line,
            "column": column,
            "source": source,
            "ops": [{"line": place.line, "column": place.column} for place in self.ops],
            "variables": dict(self.variables),
        }


class Matches(NamedTuple):
    """`matches` in the order of the text, `counts` for every rule, and `notes` as in `Result`."""

    matches: tuple[Match, ...]
    counts: dict[str, int]
    notes: tuple[Diagnostic, ...]


@with_headroom
def find(
    text: str,
    rules: Rules,
    *,
    name: str = "<input>",
    variables: bool = True,
    functions: str | Sequence[str] | None = None,
    opt_tool: str | None = None,
    opt_timeout: float | None = None,
) -> Matches:
    """Where rules match in MLIR text. Their rewrites are ignored, and need no natives.

    Without `variables`, the matches have none, which is faster. Raises `PdlError` on bad input.
    """
    if not isinstance(text, str):
        kind = type(text).__name__
        raise TypeError(f"find takes MLIR text, not {kind}; for a file, call pdl.find_file")
    finder = Finder(as_rule_set(rules), functions, opt_tool, opt_timeout)
    return finder.search(Source(name, text), variables)


def find_file(
    path: Path,
    rules: Rules,
    *,
    variables: bool = True,
    functions: str | Sequence[str] | None = None,
    opt_tool: str | None = None,
    opt_timeout: float | None = None,
) -> Matches:
    """As `find`, for a file of text or in MLIR's binary format."""
    finder = Finder(as_rule_set(rules), functions, opt_tool, opt_timeout)
    return finder.search(read_input(os.fspath(path)), variables)


class Finder:
    """Searches any number of inputs with one rule set."""

    def __init__(
        self,
        rules: RuleSet,
        functions: str | Sequence[str] | None,
        opt_tool: str | None,
        opt_timeout: float | None,
    ) -> None:
        self._names = rules.names
        self._rules = contents_of(rules)
        self._natives = self._rules.checked_constraints()
        self._functions = None if functions is None else InFunctions(functions)
        self._opt_tool = opt_tool
        self._opt_timeout = opt_timeout

    @cached_property
    def _variables(self) -> Variables:
        from pdl.tools.variables import Variables

        return Variables(self._rules, self._natives)

    @with_headroom
    def search(self, given: Source | Binary, with_variables: bool) -> Matches:
        rules = self._rules
        with headroom, rules.adding_excerpts():
            document = Document.read(
                given, rules.dialects, self._opt_tool, self._opt_timeout, rules.matches_dialect
            )
            module, notes = document.module, [*document.notes()]
            ops = module.ops()
            if self._functions is not None:
                notes += self._functions.warnings(module)
                ops = self._functions.sweep_order(ops)
            describe = self._variables.describer(module) if with_variables else None
            counts = dict.fromkeys(self._names, 0)
            matches = []
            for root, match in self._matches(module, ops):
                name, place = match.rule.name, module.place(root)
                others = [
                    module.place(op) for op in dict.fromkeys(match.found.ops) if op is not root
                ]
                variables = describe(match, root) if describe else {}
                matches.append(Match(name, root.name, place, (place, *others), variables))
                counts[name] += 1
        if with_variables:
            notes += self._variables.notes()
        return Matches(tuple(matches), counts, tuple(notes))

    def _matches(self, module: Module, ops: list[Op]) -> Iterator[tuple[Op, VmMatch]]:
        """The first match of each written rule at each op, by op and then by rule."""
        by_root: dict[Op, dict[object, VmMatch]] = {}
        rewriter = Rewriter(module)
        for program in self._rules.programs:
            machine = Machine(program, rewriter, self._natives)
            written = [(rule.name, place_of(program, rule.origin)) for rule in program.rules]
            with Resources(module).in_force():
                searched = list(machine.search(ops[::-1], {}))
            for op, found in searched:
                at_op = by_root.setdefault(op, {})
                for one in sorted(found, key=lambda one: one.rule):
                    at_op.setdefault(written[one.rule], VmMatch(machine, one))
        for op in ops:
            if op in by_root:
                yield from ((op, match) for match in by_root[op].values())
