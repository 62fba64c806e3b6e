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
from interp.support.diagnostics import counted, did_you_mean, shorten
from pdl.rules.roots import traversal
from pdl.tools.explain.miss_text import describe_miss
from pdl.tools.explain.near_misses import MissFinder, edited
from pdl.tools.explain.report import Explanation, RuleReport, Verdict
from pdl.tools.explain.watcher import Matches, WatchedRule, Watcher
from pdl.tools.similar_names import closest

_MOST_SHOWN = 3
_ALL_UP_TO = 200  # looks at ops of one name; after that, look-alikes are skipped
_FEW_LOOKS = 20  # after so many, only a miss that may be the nearest is of interest
_WORK = 200_000  # for all rules together; see `MissFinder`
_LEAST_WORK = 300  # for one rule
_MOST_RESPELLED_TRIES = 50  # ops at which a rule is tried with its root's name corrected
_MATCHED = (-1.0,)  # nearer than any miss
_MISSPELLED = (0.0,)


@define
class _RankedVerdict:
    distance: tuple[float, ...]
    root: Op
    verdict: Verdict


@define
class _RuleState:
    """What is known of one rule. One miss is kept for each condition that failed."""

    work_left: int
    kept: dict[object, _RankedVerdict] = field(factory=dict)
    first_firing: Verdict | None = None
    fired_at: set[Op] = field(factory=set)


class RuleObserver:
    def __init__(self, watcher: Watcher, entries: Sequence[WatchedRule], is_chosen: bool) -> None:
        """A rule that `is_chosen` by name is explained even if it fires."""
        self._watcher = watcher
        self._is_chosen = is_chosen
        self._finder = MissFinder(watcher.natives)
        share = max(_LEAST_WORK, _WORK // max(1, len(entries)))
        self._records = {entry: _RuleState(share) for entry in entries}
        self._searching: dict[str | None, dict[WatchedRule, _RuleState]] = {}  # by the root's name
        for entry, record in self._records.items():
            if entry.written is not None:
                self._searching.setdefault(entry.root, {})[entry] = record
        self._ops: dict[str, dict[Op, None]] = {}
        self._looks: Counter[str] = Counter()
        self._seen: set[object] = set()
        self._misspelled = self._find_misspelled_roots()

    def _is_wanted(self, entry: WatchedRule) -> bool:
        return entry in self._records and (self._is_chosen or not entry.fired)

    def wants(self, op: Op, entry: WatchedRule) -> bool:
        return self._is_wanted(entry)

    def inspect(self, op: Op, matches: Matches) -> None:
        name = op.name
        if name not in self._searching and None not in self._searching:
            return
        self._ops.setdefault(name, {})[op] = None
        self._looks[name] += 1
        if not (self._searching.get(name) or self._searching.get(None)):
            return
        appearance = _appearance(op)
        if appearance in self._seen and self._looks[name] > _ALL_UP_TO:
            return
        self._seen.add(appearance)
        for root in (name, None):
            for entry, record in list(self._searching.get(root, {}).items()):
                if record.work_left <= 0 or not self._is_wanted(entry):
                    del self._searching[root][entry]
                elif entry not in matches:
                    self._try(entry, record, op)

    def visit(self, op: Op, matches: Matches) -> None:
        if self._watcher.rewrites:
            self.inspect(op, matches)

    def _try(self, entry: WatchedRule, record: _RuleState, op: Op) -> None:
        assert entry.written is not None
        nearest = min([kept.distance[0] for kept in record.kept.values()], default=inf)
        within = inf if self._looks[op.name] <= _FEW_LOOKS else max(nearest, 1)
        before = self._finder.work
        near = self._finder.nearest(entry.written.variants, op, within)
        record.work_left -= self._finder.work - before
        if near is None:
            return
        reason = type(near.miss.reason), near.miss.node.span[1:]
        rivals = [k for key, k in record.kept.items() if key == reason or k.root is op]
        if any(rival.distance <= near.distance for rival in rivals):
            return
        if self._has_room(record, near.distance):
            verdict = describe_miss(near, self._watcher.ir, self._finder)
            self._keep(record, reason, _RankedVerdict(near.distance, op, verdict))

    def _has_room(self, record: _RuleState, distance: tuple[float, ...]) -> bool:
        return sum(kept.distance <= distance for kept in record.kept.values()) < _MOST_SHOWN

    def _keep(self, record: _RuleState, reason: object, new: _RankedVerdict) -> None:
        record.kept = {key: kept for key, kept in record.kept.items() if kept.root is not new.root}
        record.kept[reason] = new

    def decide(self, op: Op, entry: WatchedRule, verdict: Verdict) -> None:
        record = self._records[entry]
        if verdict.outcome == "fired":
            record.first_firing = record.first_firing or verdict
            record.fired_at.add(op)
        elif (reason := (verdict.outcome, verdict.by)) not in record.kept:
            self._keep(record, reason, _RankedVerdict(_MATCHED, op, verdict))

    def _find_misspelled_roots(self) -> dict[WatchedRule, _RankedVerdict]:
        """Before the run, while the ops that the author may have meant are still there."""
        ir = self._watcher.ir
        absent = [name for name in self._searching if name and name not in ir.names]
        meant = {name: other for name in absent if (other := closest(name, ir.names))}
        ops_by_name: dict[str, list[Op]] = {name: [] for name in meant.values()}
        for op in ir.module.ops() if meant else ():
            if op.name in ops_by_name:
                ops_by_name[op.name].append(op)
        return {
            entry: kept
            for name, other in meant.items()
            for entry in self._searching[name]
            if (kept := self._with_other_root(entry, ops_by_name[other][:_MOST_RESPELLED_TRIES]))
        }

    def _with_other_root(self, entry: WatchedRule, ops: Sequence[Op]) -> _RankedVerdict | None:
        assert entry.written is not None and entry.root is not None
        name, variants = ops[0].name, entry.written.variants
        renamed = [edited(rule, traversal(rule).root, name=name) for rule in variants]
        fitting = next((op for op in ops if self._finder.nearest(renamed, op) is None), None)
        is_known = self._watcher.ir.module.dialects.op(entry.root) is not None
        if is_known and fitting is None:
            return None
        op = fitting or ops[0]
        near = self._finder.nearest(variants, op)
        assert near is not None
        hint = did_you_mean(shorten(name))
        if fitting is not None:
            hint += " The rule would then match"
        verdict = evolve(describe_miss(near, self._watcher.ir, self._finder), hint=hint)
        return _RankedVerdict(near.distance if is_known else _MISSPELLED, op, verdict)

    def explanation(self) -> Explanation:
        ranked = [self._report(entry) for entry in self._records]
        return Explanation(tuple(report for _, report in sorted(ranked, key=lambda one: one[0])))

    def _report(self, entry: WatchedRule) -> tuple[tuple[object, ...], RuleReport]:
        record = self._records[entry]
        kept = [one for one in record.kept.values() if one.root not in record.fired_at]
        if entry in self._misspelled and entry.root not in self._watcher.ir.names:
            kept.append(self._misspelled[entry])
        kept.sort(key=lambda one: one.distance)
        kept = kept[:_MOST_SHOWN] if self._is_wanted(entry) else []
        verdicts = [one.verdict for one in kept]
        if self._is_chosen and record.first_firing is not None:
            verdicts.insert(0, record.first_firing)
        report = RuleReport(
            entry.name, entry.place, entry.fired, self._summary(entry), tuple(verdicts)
        )
        return (bool(entry.fired), not kept, kept[0].distance if kept else ()), report

    def _summary(self, entry: WatchedRule) -> str:
        if entry.fired:
            return f"fired {counted(entry.fired, 'time')}"
        record = self._records[entry]
        if entry.written is None:
            return "did not fire" + ("" if record.kept else ": it matched nowhere")
        if entry.root is None:
            ops = counted(sum(map(len, self._ops.values())), "op")
        elif entry.root in self._ops:
            ops = counted(len(self._ops[entry.root]), f"'{shorten(entry.root)}' op")
        elif entry.root == self._watcher.ir.module.root.name:
            return "did not fire: rules are never tried at the outermost module"
        else:
            return f"did not fire: no op is named '{shorten(entry.root)}'"
        if record.work_left <= 0:
            return f"did not fire at {ops}; misses are from a sample"
        return f"did not fire at {ops}"


def _appearance(op: Op) -> object:
    """Equal for ops that most rules cannot tell apart."""
    operands: list[object] = []
    for value in op.operands[:8]:
        operands += (op.operands.index(value), len(value.uses) > 1, value.type)
        if value.op is not None:
            below = [inner.op and inner.op.signature for inner in value.op.operands[:8]]
            operands += (value.op.signature, *below)
    return op.signature, tuple(operands)
