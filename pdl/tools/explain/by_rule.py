"""For each rule, the places where it came nearest to firing.

The VM sees every op, so what matched is exact. The search for misses is slower, and is bounded: in
a large file it skips ops that look like earlier ones, and each rule has a share of a fixed budget.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import inf

from attrs import define, evolve, field

from interp.ir.core import Op
from interp.support.diagnostics import counted, shorten
from pdl.rules.roots import traversal
from pdl.tools.explain.nearness import Trials, edited
from pdl.tools.explain.report import Explanation, RuleReport, Verdict
from pdl.tools.explain.run import Entry, Matches, Run
from pdl.tools.explain.wording import word_miss
from pdl.tools.misspellings import closest

_MOST_SHOWN = 3
_ALL_UP_TO = 200  # looks at ops of one name; after that, look-alikes are skipped
_FEW_LOOKS = 20  # after so many, only a miss that may be the nearest is of interest
_WORK = 200_000  # for all rules together; see `Trials`
_LEAST_WORK = 300  # for one rule
_MOST_STAND_INS = 50
_MATCHED = (-1.0,)  # nearer than any miss
_MISSPELLED = (0.0,)


@define
class _Kept:
    distance: tuple[float, ...]
    root: Op
    verdict: Verdict


@define
class _Record:
    """Of one rule. Misses are kept by the condition that failed, so that those shown differ."""

    work_left: int
    kept: dict[object, _Kept] = field(factory=dict)
    first_firing: Verdict | None = None
    fired_at: set[Op] = field(factory=set)


class RuleObserver:
    def __init__(self, run: Run, entries: Sequence[Entry], is_chosen: bool) -> None:
        """A rule that `is_chosen` by name is explained even if it fires."""
        self._run, self._is_chosen = run, is_chosen
        self._trials = Trials(run.natives)
        share = max(_LEAST_WORK, _WORK // max(1, len(entries)))
        self._records = {entry: _Record(share) for entry in entries}
        self._searching: dict[str | None, dict[Entry, _Record]] = {}  # by the root's name
        for entry, record in self._records.items():
            if entry.written is not None:
                self._searching.setdefault(entry.root, {})[entry] = record
        self._ops: dict[str, dict[Op, None]] = {}
        self._looks: Counter[str] = Counter()
        self._seen: set[object] = set()
        self._misspelled = self._find_misspelled_roots()

    def _is_wanted(self, entry: Entry) -> bool:
        return entry in self._records and (self._is_chosen or not entry.fired)

    def wants(self, op: Op, entry: Entry) -> bool:
        return self._is_wanted(entry)

    def look(self, op: Op, matches: Matches) -> None:
        name = op.name
        if name not in self._searching and None not in self._searching:
            return
        self._ops.setdefault(name, {})[op] = None
        self._looks[name] += 1
        if not (self._searching.get(name) or self._searching.get(None)):
            return
        seen = len(self._seen)
        self._seen.add(_appearance(op))
        if len(self._seen) == seen and self._looks[name] > _ALL_UP_TO:
            return
        for root in (name, None):
            for entry, record in list(self._searching.get(root, {}).items()):
                if record.work_left <= 0 or not self._is_wanted(entry):
                    del self._searching[root][entry]
                elif entry not in matches:
                    self._try(entry, record, op)

    def visit(self, op: Op, matches: Matches) -> None:
        if self._run.rewrites:
            self.look(op, matches)

    def _try(self, entry: Entry, record: _Record, op: Op) -> None:
        assert entry.written is not None
        nearest = min([kept.distance[0] for kept in record.kept.values()], default=inf)
        within = inf if self._looks[op.name] <= _FEW_LOOKS else max(nearest, 1)
        before = self._trials.work
        near = self._trials.nearest(entry.written.variants, op, within)
        record.work_left -= self._trials.work - before
        if near is None:
            return
        reason = type(near.miss.reason), near.miss.node.span[1:]
        rivals = [k for key, k in record.kept.items() if key == reason or k.root is op]
        if any(rival.distance <= near.distance for rival in rivals):
            return
        if self._has_room(record, near.distance):
            verdict = word_miss(near, self._run.scene, self._trials)
            self._keep(record, reason, _Kept(near.distance, op, verdict))

    def _has_room(self, record: _Record, distance: tuple[float, ...]) -> bool:
        return sum(kept.distance <= distance for kept in record.kept.values()) < _MOST_SHOWN

    def _keep(self, record: _Record, reason: object, new: _Kept) -> None:
        record.kept = {key: kept for key, kept in record.kept.items() if kept.root is not new.root}
        record.kept[reason] = new

    def decide(self, op: Op, entry: Entry, verdict: Verdict) -> None:
        record = self._records[entry]
        if verdict.outcome == "fired":
            record.first_firing = record.first_firing or verdict
            record.fired_at.add(op)
        elif (reason := (verdict.outcome, verdict.by)) not in record.kept:
            self._keep(record, reason, _Kept(_MATCHED, op, verdict))

    def _find_misspelled_roots(self) -> dict[Entry, _Kept]:
        """Before the run, while the ops that the author may have meant are still there."""
        scene = self._run.scene
        absent = [name for name in self._searching if name and name not in scene.names]
        meant = {name: other for name in absent if (other := closest(name, scene.names))}
        stand_ins: dict[str, list[Op]] = {name: [] for name in meant.values()}
        for op in scene.module.ops() if meant else ():
            if op.name in stand_ins:
                stand_ins[op.name].append(op)
        return {
            entry: kept
            for name, other in meant.items()
            for entry in self._searching[name]
            if (kept := self._with_other_root(entry, stand_ins[other][:_MOST_STAND_INS]))
        }

    def _with_other_root(self, entry: Entry, ops: Sequence[Op]) -> _Kept | None:
        assert entry.written is not None and entry.root is not None
        name, variants = ops[0].name, entry.written.variants
        renamed = [edited(rule, traversal(rule).root, name=name) for rule in variants]
        fitting = next((op for op in ops if self._trials.nearest(renamed, op) is None), None)
        is_known = self._run.scene.module.dialects.op(entry.root) is not None
        if is_known and fitting is None:
            return None
        op = fitting or ops[0]
        near = self._trials.nearest(variants, op)
        assert near is not None
        hint = f"did you mean '{shorten(name)}'?" + " The rule would then match" * bool(fitting)
        verdict = evolve(word_miss(near, self._run.scene, self._trials), hint=hint)
        return _Kept(near.distance if is_known else _MISSPELLED, op, verdict)

    def explanation(self) -> Explanation:
        ranked = [self._report(entry) for entry in self._records]
        return Explanation(tuple(report for _, report in sorted(ranked, key=lambda one: one[0])))

    def _report(self, entry: Entry) -> tuple[tuple[object, ...], RuleReport]:
        record = self._records[entry]
        kept = [one for one in record.kept.values() if one.root not in record.fired_at]
        if entry in self._misspelled and entry.root not in self._run.scene.names:
            kept.append(self._misspelled[entry])
        kept = sorted(kept, key=lambda one: one.distance)[: _MOST_SHOWN * self._is_wanted(entry)]
        verdicts = [one.verdict for one in kept]
        if self._is_chosen and record.first_firing is not None:
            verdicts.insert(0, record.first_firing)
        report = RuleReport(
            entry.name, entry.place, entry.fired, self._summary(entry), tuple(verdicts)
        )
        return (bool(entry.fired), not kept, kept[0].distance if kept else ()), report

    def _summary(self, entry: Entry) -> str:
        if entry.fired:
            return f"fired {counted(entry.fired, 'time')}"
        record = self._records[entry]
        if entry.written is None:
            return "did not fire" + ("" if record.kept else ": it matched nowhere")
        if entry.root is None:
            ops = counted(sum(map(len, self._ops.values())), "op")
        elif entry.root in self._ops:
            ops = counted(len(self._ops[entry.root]), f"'{shorten(entry.root)}' op")
        elif entry.root == self._run.scene.module.root.name:
            return "did not fire: rules are never tried at the outermost module"
        else:
            return f"did not fire: no op is named '{shorten(entry.root)}'"
        return f"did not fire at {ops}" + "; misses are from a sample" * (record.work_left <= 0)


def _appearance(op: Op) -> object:
    """Equal for ops that most rules cannot tell apart."""
    operands: list[object] = []
    for value in op.operands[:8]:
        operands += (op.operands.index(value), len(value.uses) > 1, value.type)
        if value.op is not None:
            below = [inner.op and inner.op.signature for inner in value.op.operands[:8]]
            operands += (value.op.signature, *below)
    return op.signature, tuple(operands)
