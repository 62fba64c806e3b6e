"""For the ops on one line, and those that rules put in their place: what the driver tried there."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import define, evolve, field

from interp.ir.core import IMPLIED, Module, Op
from interp.support.diagnostics import Place, counted, error, note, shorten
from pdl.rules.model import OperationNode
from pdl.rules.roots import traversal
from pdl.tools.explain.miss_text import describe_miss
from pdl.tools.explain.near_misses import MissFinder
from pdl.tools.explain.report import Explanation, OpReport, Verdict
from pdl.tools.explain.watcher import Matches, WatchedRule, Watcher
from pdl.tools.quoting import listing
from pdl.tools.similar_names import closest

_MOST_LOOKS = 8
_ORDER = ("fired", "failed", "unchanged", "beaten", "taken", "unreached")


@define
class _Visit:
    """One visit of the driver to an op. `tried` counts the rules, and is None if it never came."""

    op: Op
    place: Place
    tried: int | None = None
    misses: list[Verdict] = field(factory=list)
    decided: list[Verdict] = field(factory=list)


class LineObserver:
    def __init__(
        self, watcher: Watcher, entries: Sequence[WatchedRule], is_chosen: bool, line: int
    ) -> None:
        """A rule that `is_chosen` by name is tried whatever its root."""
        self._watcher = watcher
        self._entries = dict.fromkeys(entries)
        self._is_chosen = is_chosen
        self._finder = MissFinder(watcher.natives)
        ops = _ops_on(watcher.ir.module, line)
        self._starts = {op.start for op in ops}
        self._looks = [_Visit(op, watcher.ir.place(op)) for op in ops[:_MOST_LOOKS]]
        self._is_cut = len(ops) > _MOST_LOOKS
        self._current = {look.op: look for look in self._looks}

    def wants(self, op: Op, entry: WatchedRule) -> bool:
        return op in self._current and entry in self._entries

    def inspect(self, op: Op, matches: Matches) -> None:
        """Nothing to do: only the driver's own visits are reported."""

    def visit(self, op: Op, matches: Matches) -> None:
        if op.start not in self._starts or (self._is_cut and op not in self._current):
            return
        tried = [
            entry
            for entry in self._entries
            if entry in matches or (entry.written and self._is_candidate(entry, op))
        ]
        look = _Visit(op, self._watcher.ir.place(op), len(tried))
        look.misses = self._misses([entry for entry in tried if entry not in matches], op)
        last = self._current.get(op)
        if last is not None and last.tried is None:
            last.place, last.tried, last.misses = look.place, look.tried, look.misses
        elif last is None or _outcomes(last.misses) != _outcomes(look.misses):
            if len(self._looks) < _MOST_LOOKS:
                self._looks.append(look)
                self._current[op] = look
            else:
                self._is_cut = True
                self._current.pop(op, None)

    def _is_candidate(self, entry: WatchedRule, op: Op) -> bool:
        if self._is_chosen or entry.root in (None, op.name):
            return True
        ir, root = self._watcher.ir, str(entry.root)
        is_unheard_of = root not in ir.names and ir.module.dialects.op(root) is None
        return is_unheard_of and closest(root, [op.name]) is not None

    def _misses(self, entries: Sequence[WatchedRule], op: Op) -> list[Verdict]:
        tries = [self._finder.nearest(e.written.variants, op) for e in entries if e.written]
        verdicts = []
        for near in sorted(filter(None, tries), key=lambda near: near.distance):
            verdict = describe_miss(near, self._watcher.ir, self._finder)
            names = [node.name for node in near.rule.match if isinstance(node, OperationNode)]
            if traversal(near.rule).root.name not in (None, op.name) and op.name in names:
                hint = f"a rule is tried at its root: ask about the line of the {verdict.expected}"
                verdict = evolve(verdict, hint=hint)
            verdicts.append(verdict)
        return verdicts

    def decide(self, op: Op, entry: WatchedRule, verdict: Verdict) -> None:
        look = self._current.get(op)
        if look is not None and _outcomes([verdict])[0] not in _outcomes(look.decided):
            look.decided.append(verdict)

    def explanation(self) -> Explanation:
        notes = []
        if self._is_cut:
            notes.append(note(f"only the first {_MOST_LOOKS} looks at this line are shown"))
        return Explanation(ops=tuple(map(self._report, self._looks)), notes=tuple(notes))

    def _report(self, look: _Visit) -> OpReport:
        decided = sorted(look.decided, key=lambda verdict: _ORDER.index(verdict.outcome))
        verdicts = (*decided, *look.misses)
        return OpReport(look.op.name, look.place, self._summary(look, decided), verdicts)

    def _summary(self, look: _Visit, decided: Sequence[Verdict]) -> str:
        eraser = self._watcher.erasers.get(look.op)
        if look.tried is None:
            if eraser is not None:
                return f"{shorten(eraser.name)} took this op before the driver came to it"
            if look.op.block is None:
                return (
                    "a clean-up removed this op, or inlined its function, before rules were tried"
                )
            return "the driver did not come to this op"
        fired = [shorten(verdict.rule) for verdict in decided if verdict.outcome == "fired"]
        if look.tried:
            summary = (
                f"{counted(look.tried, 'rule')} tried, {look.tried - len(look.misses)} matched"
            )
        elif all(entry.written for entry in self._entries):
            summary = "no rule has this op as its root"
        else:
            summary = "no rule matched"
        if fired:
            return f"{summary}; {listing(fired)} fired"
        if look.op.block is None and self._current.get(look.op) is look:
            return f"{summary}; {shorten(eraser.name) if eraser else 'a clean-up'} then took it"
        return summary


def _outcomes(verdicts: Sequence[Verdict]) -> list[object]:
    return [(verdict.rule, verdict.outcome, verdict.condition) for verdict in verdicts]


def _ops_on(module: Module, line: int) -> list[Op]:
    """Those that start on the line, or else the one without regions that runs over it."""
    source = module.source
    last = source.line_and_column(len(source.text.rstrip("\n")))[0]
    if not 1 <= line <= last:
        message = f"there is no line {line}: the file has {counted(last, 'line')}"
        raise error(message, Place(source.name, 1, 1))
    start, end = source.offset(line, 1), source.offset(line + 1, 1)
    ops = [op for op in module.ops() if op.origin != IMPLIED or not op.has_trait("Terminator")]
    found = [op for op in ops if start <= op.start < end]
    found = found or [op for op in ops if op.start < start < op.end and not op.regions]
    if found:
        return found
    message = "no op starts on this line"
    if module.root.origin != IMPLIED and start <= module.root.start < end:
        message = "rules are never tried at the outermost module"
    elif ops:
        nearest = min(ops, key=lambda op: abs(op.start - start))
        message += f"; the nearest is on line {module.place(nearest).line}"
    raise error(message, source.place(start))
