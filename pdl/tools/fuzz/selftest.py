"""Fuzzing the compiler: each property on its own kind of case, and each failure made small."""

from __future__ import annotations

import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, NoReturn

from interp.support.limits import headroom
from pdl.frontends import format_of
from pdl.tools.fuzz import cases, properties
from pdl.tools.fuzz.findings import FuzzFinding, FuzzReport
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.processes import Processes
from pdl.tools.fuzz.properties import Case, ViolationError
from pdl.tools.reduce import reduce

_HANG_SECONDS = 20  # of this process's own CPU time; a case takes some milliseconds


class Property(NamedTuple):
    case: Callable[[Dice], Case]
    check: Callable[[Case, Processes], None]


PROPERTIES = {
    "determinism": Property(cases.rules_and_untidy_ir, properties.is_deterministic),
    "total-order": Property(cases.rules_and_ir, properties.order_is_total),
    "matches": Property(cases.rules_and_ir, properties.vm_matches_reference),
    "unrelated-rule": Property(cases.rules_and_ir, properties.unrelated_rules_change_nothing),
    "fixed-point": Property(cases.rules_and_ir, properties.reaches_fixed_point),
    "clean-ups": Property(cases.untidy_ir, properties.cleanups_are_idempotent),
    "damaged-pdll": Property(cases.damaged_pdll, properties.survives),
    "damaged-dialect": Property(cases.damaged_dialect, properties.survives),
    "damaged-bytecode": Property(cases.damaged_bytecode, properties.survives),
    "damaged-mlir": Property(cases.damaged_mlir, properties.survives),
}


def fuzz_compiler(seed: int, examples: int, advance: Callable[[], object]) -> FuzzReport:
    """The properties take turns."""
    findings: dict[tuple[str, str], FuzzFinding] = {}
    names = list(PROPERTIES)
    with Processes() as processes:
        for number in range(examples):
            name = names[number % len(names)]
            case = PROPERTIES[name].case(Dice.seeded(seed, number))
            finding = check(name, case, processes)
            if finding is not None and (name, _headline(finding)) not in findings:
                findings[name, _headline(finding)] = _minimised(finding, case, processes)
            advance()
    return FuzzReport(tuple(findings.values()), examples, {})


def check(name: str, case: Case, processes: Processes) -> FuzzFinding | None:
    outputs: list[str] = []
    try:
        with _watchdog(), headroom:
            PROPERTIES[name].check(case, processes)
    except ViolationError as violation:
        message, *outputs = violation.args
    except Exception as problem:
        frame = traceback.extract_tb(problem.__traceback__)[-1]
        where = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
        message = f"{type(problem).__name__} in {where}: {problem}"
    else:
        return None
    rule_file = case.name, case.rules
    return FuzzFinding(name, "error", message, (), None, case.ir, tuple(outputs), rule_file)


@contextmanager
def _watchdog() -> Iterator[None]:
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def give_up(*_: object) -> NoReturn:
        raise ViolationError(f"no answer after {_HANG_SECONDS} seconds")

    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _headline(finding: FuzzFinding) -> str:
    return finding.message.partition(":")[0]


def _minimised(finding: FuzzFinding, case: Case, processes: Processes) -> FuzzFinding:
    if finding.message.startswith("no answer"):
        return finding  # each step would take as long again
    best = finding, case

    def fails(candidate: Case) -> bool:
        nonlocal best
        found = check(finding.kind, candidate, processes)
        if found is None or _headline(found) != _headline(finding):
            return False
        if len(candidate.ir) + len(candidate.rules) <= len(best[1].ir) + len(best[1].rules):
            best = found, candidate
        return True

    if format_of(case.name) != "pdlc":
        text = case.rules.decode()
        _shrink(text, case.name, lambda rules: fails(case._replace(rules=rules.encode())))
    smaller = best[1]
    _shrink(case.ir, "input.mlir", lambda ir: fails(smaller._replace(ir=ir)))
    return best[0]


def _shrink(text: str, name: str, fails: Callable[[str], bool]) -> None:
    """With the reducer, which may not be able to read the text, and then by lines."""
    with suppress(Exception):
        text = reduce(text, fails, name=name, opt_tool="none").text
    lines = text.splitlines(keepends=True)
    size = len(lines)
    while size:
        for start in reversed(range(0, len(lines), size)):
            if fails("".join(lines[:start] + lines[start + size :])):
                del lines[start : start + size]
        size //= 2
