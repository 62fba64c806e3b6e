"""One input on its way through the rules and the clean-ups.

read ─► inline ─► rules ─► dce ─► cse ─► dedup ─► print
          ▲───────── until none changes ───────┘

Each phase has rules of its own, and goes round that loop in turn.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict, cast

from interp.bytecode.program import Program
from interp.driver.control import Listener
from interp.driver.greedy import Driver, MachineFactory
from interp.driver.references import spelled_references
from interp.ir.core import Changes, Module
from interp.passes.loop import Action, Step, run_to_fixed_point
from interp.support.diagnostics import Diagnostic, Place, Source, error
from interp.support.limits import headroom
from interp.support.spliced import Spliced
from interp.tables.registry import Dialects
from interp.text import reader
from interp.text.document import Binary, Document
from interp.text.printer import STYLES
from interp.vm.machine import Machine
from pdl.loading.contents import Contents
from pdl.loading.ruleset import Path, RuleSet, contents_of, listed_paths, load_rules
from pdl.running.stats import Stats, add_to

if TYPE_CHECKING:
    from interp.driver.functions import InFunctions
    from interp.driver.trace import TraceStep

_HOT_AFTER_IF_SHORT = 100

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

    then: Rules | Sequence[Rules] | None
    once: bool
    functions: str | Sequence[str] | None
    illegal: str | Sequence[str] | None
    inline: bool
    dce: bool
    dce_collectives: bool
    cse: bool
    dedup: bool
    style: Literal["keep", "generic", "custom"]
    strip_comments: bool
    emit_bytecode: bool
    ties: Literal["pdl", "mlir"]
    max_rewrites: int | None
    opt_tool: str | None
    opt_timeout: float | None
    validate: bool
    rtol: float | None
    atol: float | None
    seed: int
    trace: Callable[["TraceStep"], object] | None


class Result(NamedTuple):
    """The rewritten text. `notes` says when an outside tool had to read the input, and warns of
    references to missing symbols. With `emit_bytecode`, the IR is in `bytecode` instead.
    """

    text: str
    changed: bool
    stats: Stats
    notes: tuple[Diagnostic, ...] = ()
    bytecode: bytes | None = None


def as_rule_set(rules: Rules) -> RuleSet:
    return rules if isinstance(rules, RuleSet) else load_rules(*listed_paths(rules))


def _later_phases(options: Options) -> list[RuleSet]:
    then = options.get("then") or ()
    return list(map(as_rule_set, then if isinstance(then, list | tuple) else [cast("Rules", then)]))


def with_phases_loaded(options: Options) -> Options:
    return options | {"then": _later_phases(options)}


class Job:
    """Reads its input at once. `result` then does the rest; a tool may call `transform` instead.

    `rules` and `natives` are those of the current phase, and `each_phase` moves them on.
    """

    def __init__(self, given: Source | Binary, rules: RuleSet, options: Options) -> None:
        self.options = options = with_phases_loaded(options)
        check_options(rules, options)
        self.first_rules = rules
        self.after_cleanup: Callable[[str], object] | None = None  # told of each that changes IR
        rule_sets = [rules, *_later_phases(options)]
        self.phases = list(map(contents_of, rule_sets))
        for phase in self.phases:
            phase.checked_natives()
        self._dialects = _dialects_of(self.phases)
        self._enter(self.phases[0])
        self._is_last_phase = len(self.phases) == 1
        self.stats = Stats({name: 0 for one in rule_sets for name in one.names}, {}, {})
        with self._timed("read"):
            self.document = Document.read(
                given,
                self._dialects,
                options.get("opt_tool"),
                options.get("opt_timeout"),
                lambda dialect: any(phase.matches_dialect(dialect) for phase in self.phases),
            )
        self.notes = [*self.document.notes(), *self._spelling_warnings()]
        self.functions: InFunctions | None = None
        if (globs := options.get("functions")) is not None:
            from interp.driver import functions

            self.functions = functions.InFunctions(globs)
            self.notes += self.functions.warnings(self.document.module)

    def _enter(self, phase: Contents) -> None:
        self.rules = phase
        self.natives = phase.checked_natives()
        if self.natives and len(self.phases) > 1 and self._dialects.has_definitions:
            self.natives = self.natives.with_tables(self._dialects.tables)

    def _spelling_warnings(self) -> Iterator[Diagnostic]:
        module = self.document.module
        if not module.dialect_symbols or self.document.tool is not None:
            return
        from interp.tables.misspellings import misspelling_warnings

        yield from misspelling_warnings(module, self._dialects)
        natives = [phase.checked_natives() for phase in self.phases if phase.native_sources]
        if natives and self._dialects.has_definitions:
            from interp.natives.old_spellings import spelling_warnings

            supplied = [native for each in natives if each for native in each.supplied()]
            yield from spelling_warnings(module, supplied)

    def each_phase(self) -> Iterator[int]:
        """Make each phase the current one in turn, and give its number, counted from 1."""
        for number, phase in enumerate(self.phases, 1):
            self._enter(phase)
            self._is_last_phase = number == len(self.phases)
            yield number

    def result(self) -> Result:
        result, text = self.lazy_result()
        with self._timed("print"):
            return result._replace(text=str(text))

    def lazy_result(self) -> tuple[Result, str | Spliced]:
        """The result without its text, and the text in a form that is cheap to write out."""
        changed, options = False, self.options
        with headroom:
            drivers = []
            for _ in self.each_phase():
                drivers.append((self.rules, self.driver()))
                changed |= self.transform(drivers[-1][1])
            for rules, driver in drivers:  # a later phase may supply a symbol
                self.notes += map(rules.with_excerpts, driver.missing_symbols.warnings())
            if illegal := options.get("illegal"):
                from pdl.running.illegal import require_gone

                changed |= require_gone(self.document.module, illegal)
            if options.get("validate"):
                from pdl.running.validate import validate

                with self._timed("validate"):
                    self.notes += validate(self, changed)
        result = Result("", changed, self.stats, tuple(self.notes))
        if not options.get("emit_bytecode"):
            return result, self.print(changed)
        with self._timed("print"):
            tool, timeout = options.get("opt_tool"), options.get("opt_timeout")
            return result._replace(bytecode=self.document.binary(changed, tool, timeout)), ""

    def print(self, changed: bool) -> str | Spliced:
        with self._timed("print"):
            text = self.document.print(self.options.get("style", "keep"), changed)
            if not self.options.get("strip_comments"):
                return text
            from interp.text.comments import without_comments

            return without_comments(str(text))

    def driver(
        self, listener: Listener | None = None, make_machine: MachineFactory | None = None
    ) -> Driver:
        """A driver for this phase and these options. A `listener` takes the place of the trace."""
        module = self.document.module
        trace = self.options.get("trace")
        if listener is None and trace is not None:
            from interp.driver.trace import Tracer

            listener = Tracer(module, trace)
        return Driver(
            module,
            _spelled_for_all(self.rules, self.phases),
            self.natives,
            mlir_ties=self.options.get("ties") == "mlir",
            budget=self.options.get("max_rewrites"),
            is_trusted=_is_in_library,
            listener=listener,
            policy=self.functions,
            make_machine=make_machine or _machine_for(module),
        )

    def transform(self, driver: Driver) -> bool:
        """Run this phase's rules and the clean-ups, and say whether the IR changed."""
        changed = False
        with headroom, self.rules.adding_excerpts(), self._resources_in_force():
            for steps in self._loops(driver):
                changed |= run_to_fixed_point(self.document.module, steps)
        for machine, counts in driver.fired.items():
            for rule, count in zip(machine.program.rules, counts, strict=True):
                self.stats.rules[rule.name] += count
        return changed

    def _resources_in_force(self) -> AbstractContextManager[None]:
        if self.natives is None:  # only they read the data
            return nullcontext()
        from interp.natives.resources import Resources

        return Resources(self.document.module).in_force()

    def _loops(self, driver: Driver) -> Iterator[list[Step]]:
        """The steps that take turns to a fixed point, for each time that they do so."""
        inline = []
        if self.options.get("inline"):
            from interp.passes.inline import Inliner

            programs = [program for phase in self.phases for program in phase.programs]
            spared = {reference.path[-1] for reference in spelled_references(programs)}
            inline = [self._cleanup_step(Cleanup("inline", Inliner(spared)))]
        every = cleanups = list(map(self._cleanup_step, _cleanups(self.options)))
        if self.functions is not None:
            # Merged with a chosen function, another would get its later rewrites.
            cleanups = [step for step in every if step.name != "dedup"]
        if not driver.machines:
            yield inline + cleanups
        elif self.options.get("once"):
            yield inline
            yield [self._once_step(driver)]
            yield inline + cleanups
        else:
            yield [*inline, self._rules_step(driver, not (inline or cleanups)), *cleanups]
        if len(cleanups) < len(every) and self._is_last_phase:
            yield inline + every

    def _once_step(self, driver: Driver) -> Step:
        def run(_: Changes) -> bool:
            with self._timed("rules"):
                return driver.run_once()

        return Step("rules", run)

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
            if counts["changes"] and self.after_cleanup:
                self.after_cleanup(name)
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


def _machine_for(module: Module) -> MachineFactory:
    """In a short text, only rules that keep firing repay the cost of specialising."""
    is_short = len(module.source.text) <= reader.SMALL
    return partial(Machine, hot_after=_HOT_AFTER_IF_SHORT) if is_short else Machine


def _dialects_of(phases: Sequence[Contents]) -> Dialects:
    if len(phases) == 1:
        return phases[0].dialects
    return Dialects([table for phase in phases for table in phase.dialects.tables])


def _spelled_for_all(phase: Contents, phases: Sequence[Contents]) -> Sequence[Program]:
    """The IR is spelled by the op tables of all phases, so the literals of each must be too."""
    tables = [table for other in phases if other is not phase for table in other.dialects.tables]
    if not any(table.decides_spelling for table in tables):
        return phase.programs
    from pdl.loading.respell import respelled

    return [respelled(program, [*phase.tables, *tables]) for program in phase.programs]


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
        from interp.passes.dedup import NearbyEqualFunctions, deduplicate

        yield Cleanup("dedup", deduplicate, NearbyEqualFunctions)


def _is_in_library(place: Place) -> bool:
    from pdl.frontends import library

    return library.holds(place.file)


def check_tolerance(rtol: float | None, atol: float | None, switch: str, is_on: object) -> None:
    """`switch` names the argument that has programs run."""
    for name, number in (("rtol", rtol), ("atol", atol)):
        if number is not None and not is_on:
            raise ValueError(f"{name} needs {switch}=True")
        if number is not None and not 0 <= number < float("inf"):
            raise ValueError(f"{name} must be a finite number, and at least 0")


def check_options(rules: RuleSet, options: Options) -> None:
    for key in sorted(options.keys() - Options.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {key!r}")
    for key, choices in (("style", STYLES), ("ties", ("pdl", "mlir"))):
        if options.get(key, choices[0]) not in choices:
            raise ValueError(f"{key} must be one of {', '.join(choices)}")
    check_tolerance(options.get("rtol"), options.get("atol"), "validate", options.get("validate"))
    if options.get("ties") == "mlir" and any(
        program.profiled
        for phase in (rules, *_later_phases(options))
        for program in contents_of(phase).programs
    ):
        raise error(
            "--ties=mlir cannot be used with rules that were compiled with a profile: it follows "
            "the shape of the matcher, which the profile changed"
        )
