"""One input on its way through the rules and the clean-ups.

read ─► inline ─► rules ─► dce ─► cse ─► dedup ─► print
          ▲───────── until none changes ───────┘
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from interp.driver.control import Listener
from interp.driver.greedy import Driver, MachineFactory
from interp.driver.references import spelled_references
from interp.ir.core import Changes, Module
from interp.passes.loop import Action, Step, run_to_fixed_point
from interp.support.diagnostics import Diagnostic, Source, error
from interp.support.limits import headroom
from interp.support.spliced import Spliced
from interp.text.document import Binary, Document
from interp.text.printer import STYLES
from interp.vm.machine import Machine
from pdl.loading.ruleset import Path, RuleSet, contents_of, listed_paths, load_rules
from pdl.running.stats import Stats, add_to

if TYPE_CHECKING:
    from interp.driver.trace import TraceStep

Rules = RuleSet | Path | list[Path] | tuple[Path, ...]

Counts = dict[str, int]
"""What a clean-up did, for `Stats`. Among them is "changes"."""


class Cleanup(NamedTuple):
    """Only `run` is needed. The other fields save time: see `Step`."""

    name: str
    run: Callable[[Module], Counts]
    follower: Callable[[Module], Callable[[Changes], Counts]] | None = None
    harmless_to: tuple[str, ...] = ()


class Options(TypedDict, total=False):
    """The keyword arguments of `rewrite` and `rewrite_file`; each is a flag of the command."""

    inline: bool
    dce: bool
    dce_collectives: bool
    cse: bool
    dedup: bool
    style: Literal["keep", "generic", "custom"]
    ties: Literal["pdl", "mlir"]
    max_rewrites: int | None
    opt_tool: str | None
    opt_timeout: float | None
    trace: Callable[["TraceStep"], object] | None


class Result(NamedTuple):
    """The rewritten text. `notes` says when an outside tool had to read the input, and warns of
    references to missing symbols.
    """

    text: str
    changed: bool
    stats: Stats
    notes: tuple[Diagnostic, ...] = ()


def as_rule_set(rules: Rules) -> RuleSet:
    return rules if isinstance(rules, RuleSet) else load_rules(*listed_paths(rules))


class Job:
    """Reads its input at once. `result` then does the rest; a tool may call `transform` instead."""

    def __init__(self, given: Source | Binary, rules: RuleSet, options: Options) -> None:
        check_options(rules, options)
        self.options = options
        self.rules = contents_of(rules)
        self.natives = self.rules.checked_natives()
        self.stats = Stats(dict.fromkeys(rules.names, 0), {}, {})
        with self._timed("read"):
            self.document = Document.read(
                given, self.rules.dialects, options.get("opt_tool"), options.get("opt_timeout")
            )

    def result(self) -> Result:
        result, text = self.lazy_result()
        with self._timed("print"):
            return result._replace(text=str(text))

    def lazy_result(self) -> tuple[Result, str | Spliced]:
        """The result without its text, and the text in a form that is cheap to write out."""
        with headroom:
            driver = self.driver()
            changed = self.transform(driver)
            warnings = [*map(self.rules.with_excerpts, driver.missing_symbols.warnings())]
            with self._timed("print"):
                text = self.document.print(self.options.get("style", "keep"), changed)
        return Result("", changed, self.stats, (*self.document.notes(), *warnings)), text

    def driver(
        self, listener: Listener | None = None, make_machine: MachineFactory = Machine
    ) -> Driver:
        """A driver for these rules and options. A `listener` takes the place of the trace."""
        module = self.document.module
        trace = self.options.get("trace")
        if listener is None and trace is not None:
            from interp.driver.trace import Tracer

            listener = Tracer(module, trace)
        return Driver(
            module,
            self.rules.programs,
            self.natives,
            mlir_ties=self.options.get("ties") == "mlir",
            budget=self.options.get("max_rewrites"),
            listener=listener,
            make_machine=make_machine,
        )

    def transform(self, driver: Driver) -> bool:
        """Run the rules and the clean-ups to a fixed point, and say whether the IR changed."""
        steps = list(map(self._cleanup_step, _cleanups(self.options)))
        if driver.machines:
            is_alone = not (steps or self.options.get("inline"))
            steps.insert(0, self._rules_step(driver, is_alone))
        if self.options.get("inline"):
            from interp.passes.inline import Inliner

            spared = {reference.path[-1] for reference in spelled_references(self.rules.programs)}
            steps.insert(0, self._cleanup_step(Cleanup("inline", Inliner(spared))))
        with headroom, self.rules.adding_excerpts():
            changed = run_to_fixed_point(self.document.module, steps)
        for machine, counts in driver.fired.items():
            for rule, count in zip(machine.program.rules, counts, strict=True):
                self.stats.rules[rule.name] += count
        return changed

    def _rules_step(self, driver: Driver, is_alone: bool) -> Step:
        def run(changes: Changes) -> bool:
            with self._timed("rules"):
                return driver.run(None if is_alone else changes)

        def follow(changes: Changes) -> bool:
            with self._timed("rules"):
                return driver.follow(changes)

        return Step("rules", run, lambda: follow)

    def _cleanup_step(self, cleanup: Cleanup) -> Step:
        module, (name, run, follower, harmless_to) = self.document.module, cleanup

        def counted(action: Callable[[Changes], Counts], changes: Changes) -> bool:
            with self._timed(name):
                counts = action(changes)
            add_to(self.stats.cleanups.setdefault(name, {}), counts)
            return counts["changes"] > 0

        def start_following() -> Action:
            assert follower is not None
            with self._timed(name):
                return partial(counted, follower(module))

        whole = partial(counted, lambda _: run(module))
        return Step(name, whole, start_following if follower else None, harmless_to)

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        with headroom:
            yield
        add_to(self.stats.seconds, {name: time.perf_counter() - began})


def _cleanups(options: Options) -> Iterator[Cleanup]:
    """The clean-ups that follow the rules, in order. Each is imported only if it is asked for."""
    collectives = options.get("dce_collectives", False)
    if options.get("dce") or collectives:
        from interp.passes.dce import eliminate_dead_code
        from interp.passes.nearby import NearbyDeadCode

        yield Cleanup("dce", partial(eliminate_dead_code, collectives=collectives), NearbyDeadCode)
    if options.get("cse"):
        from interp.passes.cse import eliminate_common_subexpressions
        from interp.passes.nearby import NearbyDuplicates

        # The op that stays uses all that its duplicate used.
        yield Cleanup("cse", eliminate_common_subexpressions, NearbyDuplicates, ("dce",))
    if options.get("dedup"):
        from interp.passes.dedup import deduplicate

        yield Cleanup("dedup", deduplicate)


def check_options(rules: RuleSet, options: Options) -> None:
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
