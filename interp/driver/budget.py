"""Counting rewrites, to stop rules that loop and to notice rules that repeat their work.

A new op stands at the place of the root that it was made for, so rewrites are counted by place.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property

from interp.bytecode.program import place_of
from interp.driver.control import Match
from interp.ir.core import Module, Op
from interp.support.diagnostics import PdlError, Place, error, note
from interp.vm.machine import Machine
from interp.vm.rewriting import Found

_BASE = 10_000
_PER_OP = 20
_MOST_FOR_PAIRS = 100_000  # rules that sort or reassociate may need a rewrite for each pair of ops
_RECENT = 500  # rewrites that an error about a loop looks back on

_OFTEN = 8  # a place that is rewritten more often, or an op that is touched more often, is busy
_CIRCLING = 64  # rewrites at one place, after which it is worth looking for a cycle of values
_STRETCH = 50_000  # rewrites at busy places, between two checks for a loop
_TOUCHES_PER_REWRITE = 8  # visiting so many ops takes about as long as a rewrite
_MOST_REPEATED = 1000  # steps that a rule may repeat before it counts as climbing

Rule = tuple[Machine, int]


class LoopError(PdlError):
    """The rules did not reach a fixed point within the budget."""


def _allowed_for(op_count: int, most_for_pairs: int) -> int:
    pairs = op_count * (op_count - 1) // 2
    return _BASE + _PER_OP * op_count + min(pairs, most_for_pairs)


def _place(rule: Rule) -> Place:
    machine, index = rule
    return place_of(machine.program, machine.program.rules[index].origin)


class Budget:
    """The rewrites of one driver.

    `climbing` has the rules that work their way up a chain of ops once for each of its links: they
    rewrite one place again and again, each time with another producer, or they hand the same users
    on from value to value. From the top of the chain down, each link takes one step.
    """

    def __init__(
        self,
        module: Module,
        machines: Sequence[Machine],
        limit: int | None,
        is_trusted: Callable[[Place], bool] | None = None,
    ) -> None:
        """Rules written at a trusted place are known to end, and may take every pair of ops."""
        self._is_trusted = is_trusted
        self._trusted_limit = 0
        self.spent = 0
        self.climbing: set[Rule] = set()
        self._module = module
        self._machines = machines
        self._is_default = limit is None
        self._limit = limit or 0
        self._recent: deque[Rule] = deque(maxlen=_RECENT)
        self._rewrites_at: dict[int, int] = {}
        self._matched_at: dict[int, set[Op]] = {}  # by busy place, the ops from elsewhere
        self._touches: dict[Op, int] = {}  # by rewrites that touch many ops
        self._repeated: dict[Rule, int] = {}
        self._stretch = _Stretch(0)

    def allow_for(self, op_count: int) -> None:
        """Set the default limit, unless there is one already."""
        if self._is_default and not self._limit:
            self._limit = _allowed_for(op_count, _MOST_FOR_PAIRS)
            self._trusted_limit = _allowed_for(op_count, op_count**2)

    def spend(self, machine: Machine, found: Found, root: Op, touched: Sequence[Op]) -> bool:
        """Count a rewrite, and say whether its place is busy. Raises `LoopError`."""
        self.spent += 1
        times = self._rewrites_at[root.start] = self._rewrites_at.get(root.start, 0) + 1
        if len(touched) > _OFTEN:
            self._count_touches(Match(machine, found), touched)
        if times <= _OFTEN and self.spent + _RECENT <= self._limit:
            return False
        self._recent.append((machine, found.rule))
        if self.spent > self._limit:
            if self._limit >= self._trusted_limit or not self._only_trusted_rules_fire():
                raise self._loop_error(root, self._limit)
            self._limit += _STRETCH
        if times > _OFTEN:
            self._count_busy(Match(machine, found), root, touched)
        return times > _OFTEN

    def is_circling(self, match: Match, root: Op) -> bool:
        """Whether a rule that is known to end keeps firing here, on or after a cycle of values."""
        if self._rewrites_at[root.start] < _CIRCLING or self._is_trusted is None:
            return False
        if root.start not in self._places_fed_by_cycles:
            return False
        return self._is_trusted(_place((match.machine, match.found.rule)))

    @cached_property
    def _places_fed_by_cycles(self) -> set[int]:
        from interp.driver.cycles import places_fed_by_cycles

        return places_fed_by_cycles(self._module)

    def _only_trusted_rules_fire(self) -> bool:
        places = [_place(rule) for rule in set(self._recent)]
        return self._is_trusted is not None and all(map(self._is_trusted, places))

    def _count_touches(self, match: Match, touched: Sequence[Op]) -> None:
        touches, repeated = self._touches, 0
        for op in dict.fromkeys(touched):
            times = touches[op] = touches.get(op, 0) + 1
            repeated += times > _OFTEN
        if repeated > _OFTEN:
            self._repeat(match, repeated)

    def _count_busy(self, match: Match, root: Op, touched: Sequence[Op]) -> None:
        others = {op for op in match.found.ops if op.start != root.start}
        matched = self._matched_at.setdefault(root.start, set())
        if not others <= matched:
            matched |= others
            if len(matched) > _OFTEN:
                self._repeat(match, 1)
        stretch = self._stretch
        stretch.places.update([op.start for op in match.found.ops])
        stretch.rewrites += 1
        stretch.cost += 1 + len(touched) // _TOUCHES_PER_REWRITE
        if stretch.cost > _STRETCH and stretch.rewrites >= _RECENT:
            # Among themselves, the ops of a stretch get no more than a file of that size would.
            elsewhere = self.spent - stretch.began - stretch.rewrites
            allowed = _allowed_for(len(stretch.places) + elsewhere, stretch.cost)
            if self._is_default and stretch.cost > allowed:
                raise self._loop_error(root, self.spent)
            self._stretch = _Stretch(self.spent)

    def _repeat(self, match: Match, steps: int) -> None:
        rule = match.machine, match.found.rule
        self._repeated[rule] = self._repeated.get(rule, 0) + steps
        if self._repeated[rule] > _MOST_REPEATED:
            self.climbing.add(rule)

    def _loop_error(self, op: Op, rewrites: int) -> PdlError:
        recent = set(list(self._recent)[len(self._recent) // 2 :])
        places: dict[tuple[str, Place], None] = {}
        for machine, index in sorted(recent, key=lambda r: (self._machines.index(r[0]), r[1])):
            places[machine.program.rules[index].name, _place((machine, index))] = None
        names = ", ".join([name for name, _ in places])
        message = f"no fixed point after {rewrites} rewrites; these rules are still firing: {names}"
        notes = [note(f"rule {name} is here", place) for name, place in list(places)[:8]]
        notes.append(note("if the rules do end, allow more with --max-rewrites"))
        return LoopError(*error(message, self._module.place(op), None, notes).diagnostics)


class _Stretch:
    """A run of rewrites at busy places."""

    def __init__(self, began: int) -> None:
        self.began = began  # rewrites before it, at any place
        self.rewrites = 0
        self.cost = 0  # more than `rewrites`, where they touch many ops
        self.places: set[int] = set()  # of the ops that they matched
