"""Fuzzing a user's rules: examples in turn, and for each new fault its least input."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from interp.bytecode.program import place_of
from interp.support.diagnostics import PdlError, counted
from interp.support.limits import with_headroom
from interp.tables.hooks import hooks_of
from interp.text.document import Document
from interp.text.printer import print_module
from pdl.loading.contents import Contents
from pdl.loading.read import Compiled
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.running.execution.compare import Engines
from pdl.tools.fuzz.faults import Examiner, Fault
from pdl.tools.fuzz.findings import (
    INVALID,
    KINDS,
    LOOP,
    RESULT,
    UNFIRED,
    VARIES,
    FuzzFinding,
    FuzzReport,
)
from pdl.tools.fuzz.generate.dice import SEEDS, Dice
from pdl.tools.fuzz.generate.ir import MOST_MOVES, IrGenerator
from pdl.tools.fuzz.generate.ops import is_reliable
from pdl.tools.fuzz.processes import Processes
from pdl.tools.fuzz.results import SECONDS, Executor, Running
from pdl.tools.fuzz.runs import Run, is_loop, read
from pdl.tools.reduce import reduce

_MOST_OF_A_KIND = 10

_TRIES_TO_SUCCEED = 40  # inputs on which a rule must fail before the rule is blamed
_EXTRA_TRIES = 12  # for a rule that has not fired; such tries are the slowest
# Breaking these is wrong whatever the ops may be.
_STRUCTURAL = re.compile("cannot erase|not yet defined|erased")
# What a native raises when an op is not as it expects.
_UNEXPECTED_OP_ERRORS = (TypeError, AttributeError, LookupError, ValueError, AssertionError)


@with_headroom
def fuzz_rules(
    rules: RuleSet,
    seed: int,
    examples: int,
    skip: Collection[str],
    advance: Callable[[], object],
    running: Running | None = None,
) -> FuzzReport:
    with _examiner(rules, running) as examiner:
        campaign = _Campaign(examiner, seed, skip)
        for number in range(examples):
            campaign.try_example(number)
            advance()
        return campaign.report(examples)


@with_headroom
def replay(
    rules: RuleSet, document: Document, skip: Collection[str], running: Running | None = None
) -> FuzzReport:
    """Examine one input as it is."""
    with _examiner(rules, running) as examiner:
        run, fault = examiner.examine(document.module.source.text, skip, small_budget=False)
    fired = {name: int(name in run.names) for name in examiner.rules.names}
    coverage = _Coverage(examiner)
    coverage.add(run)
    findings = (fault.finding,) if fault else tuple(coverage.findings())
    return FuzzReport(findings, 1, fired, coverage.ran)


@contextmanager
def _examiner(rules: RuleSet, running: Running | None) -> Iterator[Examiner]:
    rules = _with_unique_names(rules)
    with Processes() as processes, Engines(SECONDS, is_exact=True) as engines:
        executor = None if running is None else Executor(rules, engines, running)
        yield Examiner(rules, processes, executor)


class _Coverage:
    """Which examples were run before and after. `ran` is None if that was not asked for."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self.ran = 0 if examiner.executor else None
        self._checked: set[str] = set()  # rules
        self._obstacles: dict[str, str] = {}  # the first for each rule

    def add(self, run: Run) -> None:
        executor = self._examiner.executor
        if executor is None or run not in executor.obstacles:
            return
        if obstacle := executor.obstacles[run]:
            self._obstacles = dict.fromkeys(run.names, obstacle) | self._obstacles
        else:
            self.ran = (self.ran or 0) + 1
            self._checked.update(run.names)

    def findings(self) -> Iterator[FuzzFinding]:
        if self.ran == 0:
            why = next(iter(self._obstacles.values()), "the rules rewrote none without a fault")
            yield FuzzFinding(RESULT, "error", f"no example could be run: {why}")
            return
        for name in self._examiner.rules.names:
            if name in self._obstacles and name not in self._checked:
                message = f"no example of {name} could be run: {self._obstacles[name]}"
                yield FuzzFinding(RESULT, "warning", message, (name,), self._examiner.place(name))


def _with_unique_names(rules: RuleSet) -> RuleSet:
    """Fuzzing knows a rule by its name, so rules that share one get their places added to it."""
    contents = contents_of(rules)
    titles = [
        [(rule.name, str(place_of(program, rule.origin))) for rule in program.rules]
        for program in contents.programs
    ]
    counts = Counter(name for name, _ in {title for its in titles for title in its})
    if max(counts.values(), default=1) == 1:
        return rules
    programs = []
    for program, its in zip(contents.programs, titles, strict=True):
        renamed = [
            rule._replace(name=f"{name} ({place})") if counts[name] > 1 else rule
            for rule, (name, place) in zip(program.rules, its, strict=True)
        ]
        programs.append(program._replace(rules=tuple(renamed)))
    compiled = Compiled(tuple(programs), dependencies=contents.dependencies)
    return RuleSet(
        Contents(compiled, contents.native_sources, contents.tables, contents.sources.values())
    )


class _Campaign:
    def __init__(self, examiner: Examiner, seed: int, skip: Collection[str]) -> None:
        self._examiner = examiner
        self._rules = examiner.rules
        self._generator = IrGenerator(self._rules)
        self._seed = seed
        self._skip = set(skip)
        self._faults: list[Fault] = []
        self._stopped: list[str] = []  # kinds of which there are enough
        self._fired = dict.fromkeys(self._rules.names, 0)
        self._beaten: dict[str, str] = {}
        self._extra_tries: Counter[str] = Counter()
        self._generated: set[str] = set()  # op names
        self._can_succeed: dict[str, bool] = {}
        self._coverage = _Coverage(examiner)

    def try_example(self, number: int) -> None:
        run, fault = self._examiner.examine(self._example(number), self._skip, small_budget=True)
        self._coverage.add(run)
        self._generated |= run.op_names
        self._beaten = run.beaten | self._beaten
        for name in self._fired.keys() & {*run.names, *[step.rule for step in run.steps]}:
            self._fired[name] += 1
        if fault is not None and self._is_new(fault):
            self._confirm_and_keep(fault)

    def _example(self, number: int) -> str:
        """First each rule alone. Then larger examples, and more tries for rules yet to fire."""
        dice, patterns = Dice.seeded(self._seed, number), self._generator.patterns
        first = number
        moves = 1 if number < len(patterns) else 2 + dice.below(MOST_MOVES - 1)
        idle = [
            at
            for at, pattern in enumerate(patterns)
            if not self._fired[pattern.name] and self._extra_tries[pattern.name] < _EXTRA_TRIES
        ]
        if number >= len(patterns) and idle and dice.chance(min(10 * len(idle), 40)):
            first = dice.pick(idle)
            moves = 1 + dice.below(3)
            self._extra_tries[patterns[first].name] += 1
        return self._generator.generate(first, [dice.below(SEEDS) for _ in range(moves)])

    def _is_new(self, fault: Fault) -> bool:
        judged = fault._replace(finding=self._with_severity(fault))
        return not any(_covers(known.finding, judged) for known in self._faults)

    def _confirm_and_keep(self, fault: Fault) -> None:
        confirmed = self._reproduced(fault, fault.finding.input or "", small_budget=False)
        if fault.finding.kind == VARIES:
            confirmed = fault  # seen once is enough, and it may not show again
        if confirmed is None:
            return
        fault = self._minimised(confirmed)
        if self._is_new(fault):
            finding = self._with_severity(fault)
            self._faults = [known for known in self._faults if not _covers(finding, known)]
            self._faults.append(fault._replace(finding=finding))
            if sum(known.finding.kind == finding.kind for known in self._faults) == _MOST_OF_A_KIND:
                self._skip.add(finding.kind)
                self._stopped.append(finding.kind)

    def _reproduced(self, fault: Fault, text: str, small_budget: bool) -> Fault | None:
        """The same fault on another input, if it is there."""
        wanted = fault.finding
        found = self._examiner.examine(text, set(KINDS) - {wanted.kind}, small_budget)[1]
        return (
            found if found is not None and _identity(found.finding) == _identity(wanted) else None
        )

    def _minimised(self, fault: Fault) -> Fault:
        text = fault.finding.input or ""
        seen = {text: fault}  # a result that varies may not do so twice

        def shows(candidate: str) -> bool:
            if candidate not in seen and (
                found := self._reproduced(fault, candidate, small_budget=True)
            ):
                seen[candidate] = found
            return candidate in seen

        least = reduce(text, shows, _tables_only(self._rules)).text
        tidy = _renumbered(print_module(read(self._rules, least), "custom"))
        with_full_budget = self._reproduced(fault, tidy, small_budget=False)
        return with_full_budget or (fault if fault.finding.kind == LOOP else seen[least])

    def _with_severity(self, fault: Fault) -> FuzzFinding:
        """A failure is only a warning if it may come from a wrong guess about an op."""
        finding = fault.finding
        if fault.error is None or is_loop(fault.error):
            return finding
        ops = read(self._rules, finding.input or "").ops()
        guessed = [
            op.name
            for op in ops
            if op.name not in hooks_of(op.name).wrappers and not is_reliable(op.signature.info)
        ]
        if not (guessed and self._may_be_guesswork(fault.error)):
            return finding
        names = " and ".join(map(repr, dict.fromkeys(guessed)))
        doubt = f"; this matters only if {names} can be as in this input"
        return finding._replace(severity="warning", message=finding.message + doubt)

    def _may_be_guesswork(self, error: PdlError) -> bool:
        message, rule = error.diagnostics[0].message, error.diagnostics[0].rule
        if error.__cause__ is not None:
            return isinstance(error.__cause__, _UNEXPECTED_OP_ERRORS)
        if erased := re.match(r"cannot erase '(.*?)':", message):
            return self._generator.vocabulary.may_lack_results(erased[1])
        return not _STRUCTURAL.search(message) and (rule is None or self._succeeds(rule))

    def _succeeds(self, name: str) -> bool:
        """Whether the rule leaves valid IR for some guess."""
        if name not in self._can_succeed:
            patterns = self._generator.patterns
            own = [at for at, pattern in enumerate(patterns) if pattern.name == name]
            texts = (
                self._generator.generate(at, [n]) for n in range(_TRIES_TO_SUCCEED) for at in own
            )
            tried = (Run(self._rules, text, small_budget=True) for text in texts)
            self._can_succeed[name] = any(not run.error and name in run.names for run in tried)
        return self._can_succeed[name]

    def report(self, examples: int) -> FuzzReport:
        findings = [fault.finding for fault in self._faults]
        findings += self._coverage.findings()
        findings.sort(key=lambda finding: (finding.severity, KINDS.index(finding.kind)))
        return FuzzReport(
            (*findings, *self._warnings(examples)), examples, self._fired, self._coverage.ran
        )

    def _warnings(self, examples: int) -> Iterator[FuzzFinding]:
        for kind in self._stopped:
            yield FuzzFinding(
                kind, "warning", f"stopped looking after {_MOST_OF_A_KIND} of this kind"
            )
        if self._examiner.unchecked and VARIES not in self._skip:
            reason = self._examiner.unchecked
            yield FuzzFinding(
                VARIES, "warning", f"the natives were not run in fresh processes: {reason}"
            )
        for name in self._fired if UNFIRED not in self._skip else ():
            if not self._fired[name]:
                why = self._why_unfired(name, examples)
                place = self._examiner.place(name)
                yield FuzzFinding(UNFIRED, "warning", f"{name} never fired: {why}", (name,), place)

    def _why_unfired(self, name: str, examples: int) -> str:
        if name in self._beaten:
            return f"it matched, but {self._beaten[name]} won"
        ops = [op for one in self._generator.patterns if one.name == name for op in one.ops]
        for wanted in [op.name for op in ops if op.name is not None]:
            if wanted not in self._generated:
                return f"no valid example with its '{wanted}' was generated"
        return f"none of {counted(examples, 'example')} gave it anything to change"


def _covers(known: FuzzFinding, fault: Fault) -> bool:
    """A failure in another order may be a known failure. A warning does not hide an error."""
    kinds = [fault.finding.kind]
    if fault.error is not None:
        kinds.append(LOOP if is_loop(fault.error) else INVALID)
    is_as_grave = known.severity in ("error", fault.finding.severity)
    return known.kind in kinds and is_as_grave and set(known.rules) <= set(fault.finding.rules)


def _tables_only(rules: RuleSet) -> RuleSet:
    """No rules, but the same op tables: the reducer would apply any rules that it were given."""
    return RuleSet(Contents(Compiled(()), tables=contents_of(rules).dialects.tables))


def _renumbered(text: str) -> str:
    """Without the gaps that dropping ops left among the names of values."""
    names: dict[str, str] = {}
    counts: Counter[str] = Counter()

    def rename(found: re.Match[str]) -> str:
        if found[0] not in names:
            prefix = "arg" if found[1] else ""
            names[found[0]] = f"%{prefix}{counts[prefix]}"
            counts[prefix] += 1
        return names[found[0]]

    return re.sub(r"(?<=[ (\[])%(arg|v)?\d+\b", rename, text)


def _identity(finding: FuzzFinding) -> tuple[object, ...]:
    """What must stay of a finding as its input shrinks."""
    if finding.kind == RESULT:
        return finding.rules, finding.message.partition(": ")[0]
    if finding.kind != INVALID:
        # Or else two good results could turn into an error that only the shrinking has caused.
        return (any(output.startswith("error:") for output in finding.outputs),)
    return finding.rules, re.sub(r"%[\w#]+|\(.*?\)", "", finding.message)
