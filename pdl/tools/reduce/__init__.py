"""Shrinking IR, or a file of rules, while a test still finds it interesting.

search          owns the best case, and runs the test
reduction_tree  proposes what to drop next
ir_text         says what can be dropped from IR, through `steps`, `facts` and `surgery`
spans           says what can be cut as text: comments, aliases, rules
command         runs a test that is a program, on a file that `paths` names
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from interp.support.diagnostics import Source, file_error
from interp.support.limits import with_headroom
from interp.text.document import Binary
from pdl.frontends import format_of
from pdl.loading.ruleset import Path, RuleSet, listed_paths
from pdl.running.job import Rules, as_rule_set
from pdl.tools.reduce.ir_text import IrText
from pdl.tools.reduce.search import Reduction, Search, runner
from pdl.tools.reduce.spans import RuleText, pattern_ops

__all__ = ["Reduction", "reduce"]

NOT_INTERESTING = "the input is not interesting to begin with"


def reduce(
    text: str,
    test: Callable[[str], object],
    rules: Rules = (),
    *,
    name: str = "<input>",
    include_dirs: Iterable[Path] = (),
    jobs: int = 1,
    opt_tool: str | None = None,
    progress: Callable[[Reduction], object] | None = None,
) -> Reduction:
    """Shrink `text` for as long as `test` is true of it. Raises `PdlError` if it never is.

    The text is PDLL if `name` ends in `.pdll`, with includes found in `include_dirs`; else it is
    MLIR, and `rules` are tried on it as reductions. With several `jobs`, `test` is called from that
    many threads, to the same result. `progress` gets the best case so far, whenever a test has run.
    """
    if jobs < 1:
        raise ValueError("jobs must be at least 1")
    folders = listed_paths(include_dirs)
    rule_set = as_rule_set(rules)

    @with_headroom
    def run() -> Reduction:
        subject = open_subject(Source(name, text), rule_set, folders, opt_tool)
        if not test(subject.start.shown):
            raise file_error(name, NOT_INTERESTING)
        return shrink(subject, test, jobs, progress)

    return run()


def open_subject(
    given: Source | Binary, rules: RuleSet, include_dirs: list[str], opt_tool: str | None
) -> IrText | RuleText:
    if isinstance(given, Source) and (format_of(given.name) == "pdll" or pattern_ops(given)):
        return RuleText(given, include_dirs)
    return IrText(given, rules, opt_tool)


def shrink(
    subject: IrText | RuleText,
    test: Callable[[str], object],
    jobs: int,
    progress: Callable[[Reduction], object] | None,
) -> Reduction:
    """Take all steps again and again, until none helps. The subject must be interesting."""
    with runner(test, jobs) as run_tests:
        search = Search(subject.start, run_tests, jobs, progress)
        before = None
        while search.best is not before:
            before = search.best
            subject.steps(search)
        return search.result()
