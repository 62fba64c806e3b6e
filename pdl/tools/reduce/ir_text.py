"""Reducing a file of IR: which steps are taken in what order, and how a candidate is measured."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from interp.driver.control import Policy
from interp.driver.greedy import Driver
from interp.ir.core import CREATED, IMPLIED, Module, Op
from interp.passes.cse import eliminate_common_subexpressions
from interp.passes.dce import eliminate_dead_code
from interp.passes.dedup import deduplicate
from interp.passes.resources import drop_unused_resources
from interp.rewrite.rewriter import RewriteError
from interp.support.diagnostics import PdlError, Source, error
from interp.support.limits import headroom
from interp.text.document import Binary, Document
from interp.text.outside import ToolError, find_tools
from interp.text.printer import print_module
from interp.text.reader import read_module
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.tools.reduce import spans, steps
from pdl.tools.reduce.reduction_tree import reduce_list
from pdl.tools.reduce.search import Candidate, Search
from pdl.tools.reduce.steps import Step
from pdl.tools.reduce.surgery import Surgery

_CLEANUPS: tuple[Callable[[Module], object], ...] = (
    eliminate_dead_code,
    drop_unused_resources,
    deduplicate,
    eliminate_common_subexpressions,
)
_BASE_REWRITES = 1000  # rules that go on for longer are taken to loop, and reduce nothing


class IrText:
    """A file of IR. If an outside tool had to read it, or is named, that checks each candidate."""

    def __init__(self, given: Source | Binary, rules: RuleSet, opt_tool: str | None) -> None:
        self._rules = contents_of(rules)
        self._has_rules = bool(rules.names)
        self._natives = self._rules.checked_natives()
        self._document = Document.read(given, self._rules.dialects, opt_tool)
        self._checkers = find_tools(opt_tool) if opt_tool and not self._document.tool else []
        module = self._document.module
        text = module.source.text
        self._check(text, f"cannot check {given.name}")
        self.start = Candidate(_size(module), text, str(self._document.print("keep", False)))

    def steps(self, search: Search) -> None:
        """What drops most for fewest runs goes first."""
        for cleanup in _CLEANUPS:
            self._take(search, steps.whole(partial(_on_module, cleanup)))
        self._reduce_regions(search)
        if self._has_rules:
            self._take(search, steps.dropping(self._roots, self._rewrite))
        for step in steps.WITHIN_OPS:
            self._take(search, step)
        self._take(search, steps.whole(Surgery.forget_locations))
        text = search.best.text
        unused = spans.unused_sections(self._read(text))
        if unused:
            search.improve([(self._measure(spans.cut(text, unused)), None)])
        spans.reduce_extents(search, spans.comments(search.best.text), self._measure)

    def _reduce_regions(self, search: Search) -> None:
        number = 0
        while number < len(steps.editable_regions(self._read(search.best.text))):
            self._take(search, steps.ops_of_region(number))
            number += 1

    def _take(self, search: Search, step: Step) -> None:
        text = search.best.text

        def build(positions: list[int]) -> Candidate | None:
            with headroom:
                edit = Surgery(self._read(text))
                try:
                    step.drop(edit, positions)
                except (RewriteError, PdlError, RecursionError):
                    return None  # a long chain of calls can exhaust the stack
                edited = print_module(edit.module)
            return None if edited == text else self._measure(edited)

        with headroom:
            count = step.size(Surgery(self._read(text)))
        reduce_list(search, count, build)

    def _read(self, text: str) -> Module:
        return read_module(Source(self._document.given.name, text), self._rules.dialects)

    def _measure(self, text: str) -> Candidate | None:
        """Reading it back checks all that our tables know."""
        try:
            module = self._read(text)
            self._check(text, "invalid")
            shown = text
            if self._document.tool is not None:
                shown = str(self._document._replace(module=module).print("keep", True))
        except PdlError:
            return None
        return Candidate(_size(module), text, shown)

    def _check(self, text: str, failure: str) -> None:
        for tool in self._checkers:
            try:
                tool.convert(text.removeprefix("\ufeff").encode())
            except ToolError as problem:
                raise error(f"{failure}: {problem}") from None

    # The user's rules

    def _roots(self, edit: Surgery) -> list[Op]:
        driver = Driver(edit.module, self._rules.programs, self._natives)
        return [op for op in edit.module.ops() if driver.candidates(op)]

    def _rewrite(self, edit: Surgery, roots: list[Op]) -> None:
        budget = _BASE_REWRITES + 10 * len(roots)
        programs, policy = self._rules.programs, _OnlyAt(roots)
        Driver(edit.module, programs, self._natives, budget=budget, policy=policy).run()


class _OnlyAt(Policy):
    """Rewrites only at the given roots, and at the ops that this creates."""

    def __init__(self, roots: list[Op]) -> None:
        self._roots = set(roots)

    def may_rewrite(self, root: Op) -> bool:
        return root in self._roots or root.origin == CREATED


def _on_module(cleanup: Callable[[Module], object], edit: Surgery) -> None:
    cleanup(edit.module)


def _size(module: Module) -> tuple[int, int, int]:
    """Ops, then their parts, then characters."""
    ops = module.root.walk()
    parts = 0
    for op in ops:
        parts += len(op.operands) + len(op.results) + len(op.successors) + len(op.attributes.keys())
        parts += sum(len(block.arguments) for region in op.regions for block in region.blocks)
    return len(ops) - (module.root.origin == IMPLIED), parts, len(module.source.text)
