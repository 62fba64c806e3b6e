"""Finding faults in a set of rules, without any IR.

A finding that says "never" or "always" is proved; natives are opaque, so the others say "may".

    graph       what a rule demands of the IR, as a graph
    compare     whether one rule's graph covers or overlaps another's
    index       finds the few rules worth comparing with one
    rivals      duplicates, rules that are always beaten, and ties
    loops       rules that rematch their own output, or undo each other
    single      faults of one rule: conflicts, unknown names
    building    new ops that lack a body, or lose attributes
    departures  rules that MLIR 22 reads otherwise
    findings    the codes, and the comments that silence them
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from interp.support.limits import headroom, with_headroom
from interp.tables.registry import Dialects
from interp.tables.table import Table
from pdl.loading.ruleset import Path, RuleSet
from pdl.rules.model import RuleFile
from pdl.tools.lint import building, departures, loops, rivals, single
from pdl.tools.lint.findings import Finding, Findings
from pdl.tools.lint.index import ranked_variants
from pdl.tools.written import as_written, read_sources

__all__ = ["Finding", "lint", "lint_file"]


def lint(
    *rules: RuleSet | Path,
    include_dirs: Iterable[Path] = (),
    tables: Iterable[Path] = (),
    mlir: bool = False,
) -> tuple[Finding, ...]:
    """The faults of rules that are used together: files, libraries by name, or rule sets.

    `mlir` adds the findings that matter only if the rules must also run in MLIR. Raises `PdlError`
    for rules that do not compile, and for `.pdlc` and `pdl_interp` files, which hold no rules.
    """
    files, known = read_sources(rules, include_dirs, tables, "linted")
    return tuple(finding for file in files for finding in lint_file(file, known, mlir))


@with_headroom
def lint_file(file: RuleFile, tables: Sequence[Table] = (), mlir: bool = False) -> list[Finding]:
    """The rules must be valid. Findings come in the order of their rules."""
    dialects = Dialects([*tables, *file.tables])
    written = as_written(file.rules)
    findings = Findings(written)
    with headroom:
        single.check_file(file, written, findings)
        possible = [rule for rule in written if single.check(rule, dialects, findings)]
        for rule in written:
            building.check(rule, dialects, findings, mlir)
            departures.check(rule, dialects, findings, mlir)
        firing = rivals.check(ranked_variants(possible), dialects, findings)
        loops.check(firing, dialects, findings)
    return findings.in_order()
