"""The driver: applies the best match at each op until no rule applies anywhere.

Ops are visited as MLIR's greedy driver visits them, so that where the order matters the result is
MLIR's: a stack that starts with the last op on top, onto which each rewrite pushes what it touched.
MLIR then sweeps the whole module again. Here a later round takes only the ops within reach of a
change, whether a rule or a clean-up made it. Where the reach is not exact, a full sweep that finds
nothing confirms the end.

That order takes quadratic time in two cases, so in those some visits wait:

- Matches of a rule that is climbing chains (see `Budget`) wait for the end of the round, and are
  then taken first op first.
- A wide op that keeps being touched waits until nothing else is left to do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse
from operator import attrgetter
from typing import TYPE_CHECKING

from interp.bytecode.program import Program
from interp.driver.budget import Budget
from interp.driver.control import Listener, Match, Policy
from interp.driver.references import MissingSymbols, may_make_references
from interp.driver.sealed import outlines, sealed_ops
from interp.driver.validity import Validity
from interp.ir.core import Changes, Module, Op
from interp.ir.wide import WIDE, is_wide
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Place
from interp.vm.machine import Machine
from interp.vm.reach import Reach
from interp.vm.rewriting import Found

if TYPE_CHECKING:
    from interp.natives.binding import Natives

_PROMPT_VISITS = 4  # to a wide op, before it has to wait

_in_sweep_order = attrgetter("end", "rank")

MachineFactory = Callable[[Program, Rewriter, "Natives | None"], Machine]


class Driver:
    """Runs programs together on one module. Of equal matches, an earlier program's wins."""

    def __init__(
        self,
        module: Module,
        programs: Sequence[Program],
        natives: Natives | None = None,
        *,
        mlir_ties: bool = False,
        budget: int | None = None,
        is_trusted: Callable[[Place], bool] | None = None,
        listener: Listener | None = None,
        policy: Policy | None = None,
        make_machine: MachineFactory = Machine,
    ) -> None:
        self.module = module
        self.rewriter = Rewriter(module, Changes())
        self.machines = [make_machine(program, self.rewriter, natives) for program in programs]
        self.fired = {machine: [0] * len(machine.program.rules) for machine in self.machines}
        self.missing_symbols = MissingSymbols(module)
        self._makes_references = may_make_references(programs, natives)
        self._mlir_ties = mlir_ties
        self._merits: dict[tuple[Machine, int], tuple[int, int]] = {}
        self._listener = listener or Listener()
        self._policy = policy or Policy()
        self._is_watched = listener is not None or policy is not None
        self._budget = Budget(module, self.machines, budget, is_trusted)
        self._validity = Validity()
        self._reach = Reach(self.machines)
        self._outlines = outlines(programs)
        self._has_swept = False
        self._revisits = True  # whether what a rewrite touches gets another turn
        self._is_confirmed = False  # nothing has changed since the last look at `_doubtful` ops
        self._is_shared = False  # whether others take the changes from the module
        self._made = Changes()  # in this round
        self._revisit: dict[Op, None] = {}  # in the next round
        self._idle: dict[Op, None] = {}  # roots of matches that changed nothing, but may yet
        self._wide: dict[Op, None] = {}  # that wait
        self._wide_visits: dict[int, int] = {}  # by place

    def run(self, changes: Changes | None = None) -> bool:
        """Rewrite to a fixed point, and say whether anything changed. Runs share one budget.

        `changes` must be all that others have changed since the last run; the driver then adds its
        own to the module's. Without them, it tries every op.
        """
        start = self._budget.spent
        self._is_shared = changes is not None
        if changes is not None and self._has_swept and self._reach.is_exact:
            ops = self._within_reach_of_others(changes)
        else:
            ops = self._sweep()
            self._budget.allow_for(len(ops))
        self._rounds(ops)
        while ops := self._stop_waiting() or self._doubtful():
            self._rounds(ops)
        self._validity.check()
        return self._budget.spent > start

    def run_once(self) -> bool:
        """In place of `run`: give each op that is there now one turn, and no other op any."""
        self._revisits = False
        ops = self._sweep()
        self._budget.allow_for(len(ops))
        self._round(ops)
        self._validity.check()
        return self._budget.spent > 0

    def follow(self, changes: Changes) -> bool:
        """After a `run`: make the rewrites that can be found near the changes of others."""
        start = self._budget.spent
        self._rounds(self._within_reach_of_others(changes))
        return self._budget.spent > start

    def all_ops(self) -> list[Op]:
        """The stack of a full sweep: each op after those inside it, unless the policy differs."""
        ops: list[Op] = []
        holders: list[Op] = []
        _add_in_postorder(self.module.root, ops, holders)
        if sealed := sealed_ops(ops, holders, self._outlines):
            self.rewriter.sealed |= sealed
            ops = [op for op in ops if op not in sealed]
        return self._policy.sweep_order(ops)

    def candidates(self, op: Op) -> list[Match]:
        """The matches at an op, the winner first. Asking changes nothing, and is not a visit."""
        return sorted(self._matches(op), key=self._precedence)

    def merit(self, match: Match) -> tuple[int, int]:
        """The lower wins. Matches of equal merit tie, and their order decides."""
        rule = match.machine, match.found.rule
        if rule not in self._merits:
            from interp.bytecode.precedence import precedence

            by_benefit, by_size = precedence(match.rule)
            self._merits[rule] = by_benefit, 0 if self._first_recorded_wins(match) else by_size
        return self._merits[rule]

    def _first_recorded_wins(self, match: Match) -> bool:
        return self._mlir_ties or match.machine.program.first_recorded

    def _precedence(self, match: Match) -> tuple[int, ...]:
        """The sort key. Sorting is stable, so equal keys stay in the order of recording."""
        by_policy = 0 if self._policy.favours(match.rule) else 1
        by_program = self.machines.index(match.machine)
        by_rule = 0 if self._first_recorded_wins(match) else match.found.rule
        return *self.merit(match), by_policy, by_program, by_rule

    def _matches(self, op: Op) -> list[Match]:
        return [Match(m, found) for m in self.machines for found in m.matches(op) or ()]

    def _visit(self, op: Op) -> list[Match]:
        matches = self._matches(op)
        if self._listener.wants_visits and op.block is not None:
            self._listener.visited(op, matches)
        return matches

    # What to visit

    def _sweep(self) -> list[Op]:
        self._has_swept = self._is_confirmed = True
        self._idle.clear()
        self._tell_machines(None)
        return self.all_ops()

    def _tell_machines(self, changes: Changes | None) -> None:
        for machine in self.machines:
            machine.notice(changes)

    def _doubtful(self) -> list[Op]:
        """The ops at which a rule may apply though they are out of reach of every change."""
        if self._is_confirmed:
            return []
        if not self._reach.is_exact:
            return self._sweep()
        self._is_confirmed = True
        idle, self._idle = self._idle, {}
        return self._to_visit(idle)

    def _stop_waiting(self) -> list[Op]:
        """The wide ops, and those that their changes reach."""
        wide = [op for op in self._wide if op.block is not None]
        self._wide = {}
        operands = [value for op in wide for value in op.operands]
        return self._to_visit(dict.fromkeys(wide) | self._reach.affected(wide, (), operands))

    def _within_reach_of_others(self, changes: Changes) -> list[Op]:
        if changes:
            self._is_confirmed = False
            self._tell_machines(changes)
        self.rewriter.dominance.forget_if_branches(changes.erased)
        self._revisit |= dict.fromkeys(changes.touched)
        return self._within_reach(changes)

    def _within_reach(self, changes: Changes) -> list[Op]:
        """The stack of the next round."""
        touched = self._ready(self._reach.may_matter(changes.touched))
        holders = [block.region.op for block in dict.fromkeys(changes.shrunk)]
        altered = dict.fromkeys([op for op in (*changes.altered, *holders) if op and op.block])
        reused = []
        if self._reach.reads_uses:
            reused = changes.less_used() + [value for op in touched for value in op.operands]
        reached, self._revisit = self._revisit | altered, {}
        reached |= self._reach.affected(touched, altered, reused)
        return self._to_visit(self._ready(filterfalse(self._idle.__contains__, reached)))

    def _to_visit(self, ops: Iterable[Op]) -> list[Op]:
        """These ops as a stack, in the order of a sweep.

        Which ops are within an exact reach depends on the order of the matcher's tests, which a
        profile changes. The result must not, so of those only the ops that match are kept.
        """
        alive = [op for op in ops if op.block is not None]
        if self._reach.is_exact:
            alive = self._matching(alive)
        return sorted(alive, key=_in_sweep_order)

    def _matching(self, ops: list[Op]) -> list[Op]:
        if len(self.machines) == 1 and not self._listener.wants_visits:
            return [op for op, _ in self.machines[0].search(ops, {})]
        return [op for op in reversed(ops) if self._visit(op)]

    def _ready(self, ops: Iterable[Op]) -> list[Op]:
        """Those that are not erased, less the wide ones, which join those that wait."""
        ready = []
        for op in ops:
            if op.block is None:
                continue
            if type(op) is Op and len(op.operands) <= WIDE:  # not `is_wide`, without the call
                ready.append(op)
            else:
                self._wide[op] = None
        return ready

    def _is_prompt(self, wide: Op) -> bool:
        """Whether this wide op gets one more visit at once. If not, it joins those that wait."""
        visits = self._wide_visits[wide.start] = self._wide_visits.get(wide.start, 0) + 1
        if visits > _PROMPT_VISITS:
            self._wide[wide] = None
        return visits <= _PROMPT_VISITS

    # Visiting

    def _round(self, ops: list[Op]) -> None:
        postponed: dict[Op, None] = {}
        self._visit_all(ops, postponed)
        if postponed:
            self._visit_all(sorted(postponed, key=_in_sweep_order, reverse=True), None)

    def _rounds(self, ops: list[Op]) -> None:
        while ops:
            before = self._budget.spent
            self._round(ops)
            made, self._made = self._made, Changes()
            made.extend(self.rewriter.changes)
            self.rewriter.changes.clear()
            if self._budget.spent == before:
                return
            self._is_confirmed = False
            if self._is_shared:
                self.module.changes.extend(made)
            # Each op that was touched has been visited since.
            ops = self._within_reach(Changes() if self._reach.is_local else made)

    def _visit_all(self, ops: list[Op], postponed: dict[Op, None] | None) -> None:
        """Visit the ops, and before each next one, whatever the rewrites so far have touched.

        Ops at which a climbing rule wins go to `postponed` instead, if that is given.
        """
        urgent: dict[Op, None] = {}  # a stack that holds each op once
        queue = urgent if self._revisits else {}
        if len(self.machines) != 1 or self._listener.wants_visits:
            while ops or urgent:
                op = urgent.popitem()[0] if urgent else ops.pop()
                if matches := self._visit(op):
                    self._apply_best(matches, op, ops, queue, postponed)
            return
        # The same for one machine, whose own loop rejects most ops with one look-up.
        (machine,) = self.machines
        rewriter, is_watched, climbing = self.rewriter, self._is_watched, self._budget.climbing
        for op, found in machine.search(ops, urgent):
            if len(found) > 1 or is_watched or climbing or op in rewriter.sealed:
                matches = [Match(machine, one) for one in found]
                self._apply_best(matches, op, ops, queue, postponed)
                continue
            machine.apply(found[0], op)
            if rewriter.touched or rewriter.erased:
                self._follow_up(machine, found[0], op, ops, queue)
            else:
                self._idle[op] = None

    def _apply_best(
        self,
        matches: list[Match],
        root: Op,
        ops: list[Op],
        urgent: dict[Op, None],
        postponed: dict[Op, None] | None,
    ) -> None:
        if len(matches) > 1:
            matches.sort(key=self._precedence)
        if postponed is not None:
            machine, found = matches[0]
            if (machine, found.rule) in self._budget.climbing:
                postponed[root] = None
                return
        # A rewrite that changes nothing, as a native may, leaves the op to the next match.
        for match in matches:
            if self._apply(match, root):
                self._follow_up(match.machine, match.found, root, ops, urgent)
                return

    def _apply(self, match: Match, root: Op) -> bool:
        """Apply a match, and say whether that changed the IR."""
        if root in self.rewriter.sealed or not self._policy.may_rewrite(root):
            return False
        self._listener.before(match, root)
        match.machine.apply(match.found, root)
        if not (self.rewriter.touched or self.rewriter.erased):
            self._idle[root] = None
            self._listener.unchanged(match, root)
            return False
        self._listener.after(match, root)
        return True

    def _follow_up(
        self, machine: Machine, found: Found, root: Op, ops: list[Op], urgent: dict[Op, None]
    ) -> None:
        """Count a rewrite, and queue what it touched. `ops` still have their turn ahead."""
        changes = self.rewriter.changes
        touched, erased = changes.touched, changes.erased
        self.fired[machine][found.rule] += 1
        if not self._reach.is_exact:  # as it never is with a search of users
            self._tell_machines(changes)
            self._made.released += changes.released
            changes.released.clear()
        if self._budget.spend(machine, found, root, touched):
            if self._budget.is_circling(Match(machine, found), root):
                self._seal_at(root.start)
            if root.block is not None:
                urgent[root] = None  # a loop shows sooner at one place than spread over many
        elif root.block is not None:
            self._revisit[root] = None
        for op in touched:
            # Not `is_wide`, without the call.
            if (type(op) is Op and len(op.operands) <= WIDE) or self._is_prompt(op):
                urgent[op] = None
        if self._makes_references or not root.results:  # a symbol has no results
            self.missing_symbols.note(changes, Match(machine, found))
        if changes.altered:
            changes.to_verify += changes.altered
            self._made.altered += changes.altered
            changes.altered.clear()
        if changes.to_verify:
            for op in changes.to_verify:
                self._validity.unchecked[op] = machine, found.rule
            changes.to_verify.clear()
        # A producer that is down to one user may now match. If its turn is past, queue it again.
        swept_to = -1
        if ops:
            following = ops[-1]
            swept_to = following.start + following.length
        for op in erased:
            for operand in op.operands:
                producer = operand.op
                if producer is None or producer.start + producer.length <= swept_to:
                    continue
                if len(operand.uses) > 1:
                    continue
                if not is_wide(producer) or self._is_prompt(producer):
                    urgent[producer] = None
        # The other lists are not read for each rewrite, and move at the end of the round.
        if self._is_shared or self._reach.reads_uses:
            self._made.erased += erased
        else:
            changes.released.clear()  # so that the erased ops can be freed
        self._made.touched += touched
        touched.clear()
        erased.clear()

    def _seal_at(self, place: int) -> None:
        """Leave alone from now on the ops that the last rewrite has put or changed there."""
        self.rewriter.sealed.update([op for op in self.rewriter.touched if op.start == place])


def _add_in_postorder(parent: Op, ops: list[Op], holders: list[Op]) -> None:
    """Those with regions go to `holders` as well."""
    for region in parent.regions:
        for block in region.blocks:
            op = block.first
            while op is not None:
                if op.regions:
                    _add_in_postorder(op, ops, holders)
                    holders.append(op)
                ops.append(op)
                op = op.next
