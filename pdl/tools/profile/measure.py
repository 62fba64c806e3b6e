"""Measuring a profile: the rules run over sample files on the logging machine."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from interp.support.diagnostics import Source
from interp.support.limits import headroom, with_headroom
from interp.text.document import Binary, read_input
from interp.vm.logging import LoggingMachine
from pdl.compiler.profiles import keys
from pdl.compiler.profiles.model import LayoutUse, PredicateUse, Profile
from pdl.loading.ruleset import Path, RuleSet, listed_paths
from pdl.running.job import Job, Options, Rules, as_rule_set

_LayoutKey = tuple[str | None, tuple[str, ...]]


def profile_rules(rules: Rules, files: Iterable[Path]) -> Profile:
    """Run rules over sample files, which are left as they are, and count what the matcher does."""
    return _measure_paths(as_rule_set(rules), listed_paths(files))


@with_headroom
def _measure_paths(rules: RuleSet, paths: list[str]) -> Profile:
    return measure_files(rules, map(read_input, paths), {})


def measure_files(rules: RuleSet, inputs: Iterable[Source | Binary], options: Options) -> Profile:
    tally = _Tally(rules)
    for given in inputs:
        job = Job(given, rules, options)
        driver = job.driver(make_machine=LoggingMachine)
        with headroom:
            job.transform(driver)
        tally.fired.update(job.stats.rules)
        for machine in driver.machines:
            assert isinstance(machine, LoggingMachine)
            tally.add(machine)
    return tally.profile()


class _Tally:
    def __init__(self, rules: RuleSet) -> None:
        self.fired = Counter(dict.fromkeys(rules.names, 0))
        self._visits: Counter[_LayoutKey] = Counter()
        self._fetches: Counter[_LayoutKey] = Counter()
        self._tests: Counter[str] = Counter()
        self._sought: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._found: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, machine: LoggingMachine) -> None:
        for (name, layout), count in machine.roots.items():
            self._visits[name, layout.keys] += count
        for (owner, layout), count in machine.fetches.items():
            self._fetches[owner, layout.keys] += count
        paths = keys.register_paths(machine.program.matcher)
        runs: Counter[int] = Counter()
        for (at, _), count in machine.outcomes.items():
            runs[at] += count
        for at, count in runs.items():
            test = machine.plain.code[at]
            key = keys.instruction_key(test, paths)
            self._tests[key] += count
            for answer, target in keys.answers(test):
                self._sought[key][answer] += count
                self._found[key][answer] += machine.outcomes[at, machine.plain.target(target)]

    def profile(self) -> Profile:
        layouts = [
            LayoutUse(*key, self._visits[key], self._fetches[key])
            for key in self._visits | self._fetches
        ]
        layouts.sort(key=lambda use: (-use.visits - use.fetches, use.op or "", use.keys))
        predicates = [
            PredicateUse(key, tests, self._answers(key)) for key, tests in self._tests.items()
        ]
        predicates.sort(key=lambda use: (-use.tests, use.key))
        return Profile(tuple(layouts), tuple(predicates), dict(self.fired))

    def _answers(self, key: str) -> dict[str, tuple[int, int]]:
        sought = sorted(self._sought[key].items())
        return {answer: (count, self._found[key][answer]) for answer, count in sought}
