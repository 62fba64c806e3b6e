"""Fuzzing a user's rules, or the compiler itself.

`campaign` tries rules on generated IR: `faults` says what is wrong with one input, by comparing
`runs`, for `equivalence` and by their `results`. `properties` is what must hold of the compiler,
and `selftest` tries that. Both use `processes` to see what a fresh process would do, and give
`findings`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from pdl.loading.ruleset import RuleSet, listed, listed_paths
from pdl.running.job import Rules, as_rule_set, check_tolerance
from pdl.tools.fuzz.findings import KINDS, RESULT, FuzzFinding, FuzzReport

__all__ = ["FuzzFinding", "FuzzReport", "fuzz"]


def fuzz(
    rules: Rules = (),
    *,
    seed: int = 0,
    examples: int | None = None,
    skip: Iterable[str] = (),
    progress: Callable[[], object] | None = None,
    run: bool = False,
    rtol: float | None = None,
    atol: float | None = None,
) -> FuzzReport:
    """Try rules on generated IR, or without rules, test the compiler. Writes no files.

    The same seed gives the same report. `examples` is 200 by default, or 5 for each rule if that
    is more. `skip` names kinds of finding to leave out; `progress` is called after each example.
    With `run`, each example is run before and after; `rtol` and `atol` then let floats differ.
    """
    skipped = set(listed(skip))
    if not skipped <= set(KINDS):
        raise ValueError(f"skip must be among {', '.join(KINDS)}")
    if examples is not None and examples < 1:
        raise ValueError("examples must be at least 1")
    check_tolerance(rtol, atol, "run", run)
    if run and RESULT in skipped:
        raise ValueError(f"run=True looks for findings of the kind {RESULT}, which skip leaves out")
    advance = progress or (lambda: None)
    if not (isinstance(rules, RuleSet) or listed_paths(rules)):
        if run:
            raise ValueError("run=True needs rules")
        from pdl.tools.fuzz.selftest import fuzz_compiler

        return fuzz_compiler(seed, examples or default_examples(None), advance)
    from pdl.tools.fuzz.campaign import fuzz_rules
    from pdl.tools.fuzz.results import Running

    rule_set = as_rule_set(rules)
    running = Running(rtol, atol) if run else None
    return fuzz_rules(
        rule_set, seed, examples or default_examples(rule_set), skipped, advance, running
    )


def default_examples(rules: RuleSet | None) -> int:
    return max(200, 5 * len(rules.names) if rules else 0)
