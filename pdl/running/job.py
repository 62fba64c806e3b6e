"""One input on its way through the rules and the clean-ups."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from interp.driver.greedy import Driver
from interp.ir.core import Module
from interp.support.diagnostics import Diagnostic, Source, error
from interp.support.limits import headroom
from interp.support.spliced import Spliced
from interp.text.document import Binary, Document
from interp.text.printer import STYLES
from pdl.loading.ruleset import Path, RuleSet, contents_of, listed, load_rules

if TYPE_CHECKING:
    from interp.driver.trace import TraceStep

Rules = RuleSet | Path | list[Path] | tuple[Path, ...]


class Options(TypedDict, total=False):
    """The keyword arguments of `rewrite` and `rewrite_file`; each is a flag of the command."""

    dce: bool
    dce_collectives: bool
    cse: bool
    dedup: bool
    style: Literal["keep", "generic", "custom"]
    ties: Literal["pdl", "mlir"]
    max_rewrites: int | None
    opt_tool: str | None
    opt_timeout: float | None
    trace: Callable[[TraceStep], object] | None


class Stats(NamedTuple):
    """How often each rule fired, what each clean-up did, and the seconds that each phase took."""

    rules: dict[str, int]
    cleanups: dict[str, dict[str, int]]
    seconds: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class Result(NamedTuple):
    """The rewritten text. `notes` says when an outside tool had to read the input."""

    text: str
    changed: bool
    stats: Stats
    notes: tuple[Diagnostic, ...] = ()


def as_rule_set(rules: Rules) -> RuleSet:
    return rules if isinstance(rules, RuleSet) else load_rules(*listed(rules))


class Job:
    """One input on its way through the rules and the clean-ups."""

    def __init__(self, given: Source | Binary, rules: RuleSet, options: Options) -> None:
        _check_options(rules, options)
        self._rules, self._options = contents_of(rules), options
        self.stats = Stats(dict.fromkeys(rules.names, 0), {}, {})
        self._natives = self._rules.checked_natives()
        with self._phase("read"):
            tool, timeout = options.get("opt_tool"), options.get("opt_timeout")
            self.document = Document.read(given, self._rules.dialects, tool, timeout)

    @contextmanager
    def _phase(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        with headroom:
            yield
        seconds = self.stats.seconds
        seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - began

    def driver(self, **extras: Any) -> Driver:
        module, options = self.document.module, self._options
        if (trace := options.get("trace")) is not None:
            from interp.driver.trace import Tracer

            extras["listener"] = Tracer(module, trace)
        return Driver(
            module,
            self._rules.programs,
            self._natives,
            mlir_ties=options.get("ties") == "mlir",
            budget=options.get("max_rewrites"),
            **extras,
        )

    def result(self, driver: Driver | None = None) -> Result:
        result, text = self.lazy_result(driver)
        with self._phase("print"):
            return result._replace(text=str(text))

    def lazy_result(self, driver: Driver | None = None) -> tuple[Result, str | Spliced]:
        """The result without its text, and the text in a form that is cheap to write out."""
        with headroom:
            changed = self.transform(driver or self.driver())
            with self._phase("print"):
                text = self.document.print(self._options.get("style", "keep"), changed)
        return Result("", changed, self.stats, self.document.notes()), text

    def transform(self, driver: Driver) -> bool:
        """Take the rules and the clean-ups in turn, until all in a row find nothing to do."""
        steps: list[Callable[[], bool]] = []
        if driver.machines:
            steps.append(lambda: self._apply_rules(driver))
        steps += [self._counted(name, run) for name, run in _cleanups(self._options)]
        changed = False
        turn = idle = 0
        while idle < len(steps):
            # Each step leaves nothing for itself to do, so one that changed counts as idle next.
            did_change = steps[turn % len(steps)]()
            turn, idle, changed = turn + 1, 1 if did_change else idle + 1, changed or did_change
        for machine, counts in driver.fired.items():
            for rule, count in zip(machine.program.rules, counts, strict=True):
                self.stats.rules[rule.name] += count
        return changed

    def _apply_rules(self, driver: Driver) -> bool:
        with self._phase("rules"), self._rules.adding_excerpts():
            return driver.run()

    def _counted(self, name: str, run: Callable[[Module], dict[str, int]]) -> Callable[[], bool]:
        totals = self.stats.cleanups[name] = {}

        def step() -> bool:
            with self._phase(name):
                counts = run(self.document.module)
            for key, count in counts.items():
                totals[key] = totals.get(key, 0) + count
            return counts["changes"] > 0

        return step


def _cleanups(options: Options) -> Iterator[tuple[str, Callable[[Module], dict[str, int]]]]:
    collectives = options.get("dce_collectives", False)
    if options.get("dce") or collectives:
        from interp.passes.dce import eliminate_dead_code

        yield "dce", lambda module: eliminate_dead_code(module, collectives)
    if options.get("cse"):
        from interp.passes.cse import eliminate_common_subexpressions

        yield "cse", eliminate_common_subexpressions
    if options.get("dedup"):
        from interp.passes.dedup import deduplicate

        yield "dedup", deduplicate


def _check_options(rules: RuleSet, options: Options) -> None:
    for key in sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {key!r}")
    for key, choices in (("style", STYLES), ("ties", ("pdl", "mlir"))):
        if options.get(key, choices[0]) not in choices:
            raise ValueError(f"{key} must be one of {', '.join(choices)}")
    if options.get("ties") == "mlir" and any(
        program.profiled for program in contents_of(rules).programs
    ):
        raise error(
            "--ties=mlir cannot be used with rules that were compiled with a profile: it follows "
            "the shape of the matcher, which the profile changed"
        )
