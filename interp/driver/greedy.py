"""The driver: applies the best match at each op until no rule applies anywhere.

Ops are visited as MLIR's greedy driver visits them, so that where the order matters the result is
MLIR's: a stack that starts with the last op on top, onto which each rewrite pushes what it touched.
MLIR then sweeps the whole module again. Here a later round takes only the ops within the matcher's
reach of a change. That is exact for rules that look only at producers; where rules walk users or
call natives, a full sweep that finds nothing confirms the end.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

from interp.bytecode.precedence import precedence
from interp.bytecode.program import Program, place_of
from interp.driver.control import Listener, Match, Policy
from interp.driver.sealed import outlines, sealed_ops
from interp.ir.core import Changes, Module, Op
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import PdlError, Place, error, note
from interp.tables import verify
from interp.vm.machine import Machine

if TYPE_CHECKING:
    from interp.natives.binding import Natives

_BASE_BUDGET = 10_000
_BUDGET_PER_OP = 20
_MOST_FOR_PAIRS = 100_000  # rules that sort or reassociate may need a rewrite for each pair of ops
_RECENT = 500  # rewrites that an error about a loop looks back on
_FEW_USERS = 16  # a value with more is left to the confirming sweep


MachineFactory = Callable[[Program, Rewriter, "Natives | None"], Machine]


class LoopError(PdlError):
    """The rules did not reach a fixed point within the budget."""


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
        listener: Listener | None = None,
        policy: Policy | None = None,
        make_machine: MachineFactory = Machine,
    ) -> None:
        self.module = module
        self.rewriter = Rewriter(module, Changes())
        self.machines = [make_machine(program, self.rewriter, natives) for program in programs]
        self.fired = {machine: [0] * len(machine.program.rules) for machine in self.machines}
        self._mlir_ties = mlir_ties
        self._budget = budget
        self._listener = listener or Listener()
        self._policy = policy or Policy()
        self._rewrites = 0
        self._recent: deque[tuple[Machine, int]] = deque(maxlen=_RECENT)
        self._reach = max((_reach(program) for program in programs), default=0)
        self._looks_around = any(_looks_around(program) for program in programs)
        self._outlines = outlines(programs)
        self._changed: dict[Op, None] = {}  # in this round; their users may now match
        self._revisit: dict[Op, None] = {}  # in the next round
        self._erased: list[Op] = []  # in this round
        self._to_verify: dict[Op, tuple[Machine, int]] = {}  # with the rule that last altered each

    def run(self) -> bool:
        """Rewrite to a fixed point, and say whether anything changed. Runs share one budget."""
        start = self._rewrites
        ops = self.all_ops()
        if self._budget is None:
            self._budget = _default_budget(len(ops))
        is_sweep = True
        while ops:
            before = self._rewrites
            self._round(ops)
            was_idle_sweep = is_sweep and self._rewrites == before
            ops = self._within_reach()
            is_sweep = not ops and self._looks_around and not was_idle_sweep
            if is_sweep:
                ops = self.all_ops()
        self._verify()
        return self._rewrites > start

    def all_ops(self) -> list[Op]:
        """The stack of a full sweep: each op after those inside it, unless the policy differs."""
        ops: list[Op] = []
        _add_in_postorder(self.module.root, ops)
        if sealed := sealed_ops(ops, self._outlines):
            self.rewriter.sealed |= sealed
            ops = [op for op in ops if op not in sealed]
        return self._policy.sweep_order(ops)

    def candidates(self, op: Op) -> list[Match]:
        """The matches at an op, the winner first. Asking changes nothing, and is not a visit."""
        return sorted(self._matches(op), key=self._precedence)

    def merit(self, match: Match) -> tuple[int, int]:
        """The lower wins. Matches of equal merit tie, and their order decides."""
        by_benefit, by_size = precedence(match.rule)
        return by_benefit, 0 if self._first_recorded_wins(match) else by_size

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

    def _round(self, ops: list[Op]) -> None:
        """Visit the ops, and before each next one, whatever the rewrites so far have touched."""
        urgent: dict[Op, None] = {}  # a stack that holds each op once
        for op, matches in self._search(ops, urgent):
            if len(matches) > 1:
                matches.sort(key=self._precedence)
            # A rewrite that changes nothing, as a native may, leaves the op to the next match.
            for match in matches:
                if self._apply(match, op):
                    self._follow_up(match, op, ops, urgent)
                    break

    def _search(self, ops: list[Op], urgent: dict[Op, None]) -> Iterator[tuple[Op, list[Match]]]:
        """Pop ops off the two stacks, which may grow meanwhile, and give those that match."""
        if len(self.machines) == 1 and not self._listener.wants_visits:
            (machine,) = self.machines  # its own loop rejects most ops with one look-up
            for op, found in machine.search(ops, urgent):
                yield op, [Match(machine, one) for one in found]
            return
        while ops or urgent:
            op = urgent.popitem()[0] if urgent else ops.pop()
            if matches := self._visit(op):
                yield op, matches

    def _apply(self, match: Match, root: Op) -> bool:
        """Apply a match, and say whether that changed the IR."""
        if root in self.rewriter.sealed or not self._policy.may_rewrite(root):
            return False
        self._listener.before(match, root)
        match.machine.apply(match.found, root)
        if not (self.rewriter.touched or self.rewriter.erased):
            self._listener.unchanged(match, root)
            return False
        self._listener.after(match, root)
        self.fired[match.machine][match.found.rule] += 1
        self._rewrites += 1
        if self._budget is not None and self._rewrites + _RECENT > self._budget:
            self._recent.append((match.machine, match.found.rule))
            if self._rewrites > self._budget:
                raise self._loop_error(root)
        return True

    def _follow_up(self, match: Match, root: Op, ops: list[Op], urgent: dict[Op, None]) -> None:
        """Queue what a rewrite touched. `ops` still have their turn ahead."""
        rewriter = self.rewriter
        if root.block is not None:
            self._revisit[root] = None
        for op in rewriter.touched:
            urgent[op] = None
            self._changed[op] = None
        for op in rewriter.altered:
            if op.signature.info is not None:
                self._to_verify[op] = match.machine, match.found.rule
        # A producer that is down to one user may now match. If its turn is past, queue it again.
        swept_to = ops[-1].end if ops else -1
        for op in rewriter.erased:
            for operand in op.operands:
                producer = operand.op
                if producer is not None and producer.end > swept_to and len(operand.uses) <= 1:
                    urgent[producer] = None
        if self._looks_around:
            self._erased += rewriter.erased
        rewriter.changes.clear()

    def _within_reach(self) -> list[Op]:
        """The ops whose match could include one that changed, in the order of a sweep.

        Which ops a matcher has inspected depends on the order of its tests, which a profile
        changes. The result must not, since it decides which of two rival rewrites comes first.
        """
        frontier, self._changed = self._changed, {}
        reached, self._revisit = self._revisit, {}
        if self._looks_around:
            # The confirming sweep would find these too, but then need another to confirm it.
            neighbours = _neighbours([*frontier, *self._erased])
            reached |= neighbours
            frontier |= neighbours
            self._erased.clear()
        seen: set[Op] = set()
        for _ in range(self._reach):
            inspected = [*frontier] if self._looks_around else self._inspected(frontier)
            seen.update(inspected)
            users = {user: None for op in inspected for value in op.results for user in value.uses}
            reached |= users
            frontier = {user: None for user in users if user not in seen}
            if not frontier:
                break
        alive = [op for op in reached if op.block is not None]
        if not self._looks_around:
            matching = {op for op, _ in self._search(alive.copy(), {})}
            alive = [op for op in alive if op in matching]
        return sorted(alive, key=attrgetter("end", "rank"))

    def _inspected(self, ops: dict[Op, None]) -> list[Op]:
        return [op for m in self.machines for op in filter(m.inspected.__contains__, ops)]

    def _verify(self) -> None:
        """Known ops must be valid at the end, though not after each step of a conversion."""
        for op, (machine, rule) in self._to_verify.items():
            if op.block is not None and (problem := _invalidity(op)):
                raise machine.blame(f"the rules leave invalid IR: {problem}", op, rule)
        self._to_verify.clear()

    def _loop_error(self, op: Op) -> PdlError:
        recent = list(self._recent)[len(self._recent) // 2 :]
        places: dict[tuple[str, Place], None] = {}
        for machine, index in sorted(set(recent), key=lambda r: (self.machines.index(r[0]), r[1])):
            rule = machine.program.rules[index]
            places[rule.name, place_of(machine.program, rule.origin)] = None
        names = ", ".join([name for name, _ in places])
        message = (
            f"no fixed point after {self._budget} rewrites; these rules are still firing: {names}"
        )
        notes = [note(f"rule {name} is here", place) for name, place in list(places)[:8]]
        notes.append(note("if the rules do end, allow more with --max-rewrites"))
        return LoopError(*error(message, self.module.place(op), None, notes).diagnostics)


def _default_budget(op_count: int) -> int:
    pairs = op_count * (op_count - 1) // 2
    return _BASE_BUDGET + _BUDGET_PER_OP * op_count + min(pairs, _MOST_FOR_PAIRS)


def _neighbours(ops: list[Op]) -> dict[Op, None]:
    """The producers and users of these ops' operands, whose uses have just changed."""
    operands = {value: None for op in ops for value in op.operands}
    few_used = [value for value in operands if len(value.uses) <= _FEW_USERS]
    return {op: None for value in few_used for op in (value.op, *value.uses) if op}


def _invalidity(op: Op) -> str | None:
    if op.next is not None and op.has_trait("Terminator"):
        return f"'{op.name}' must be the last op of its block"
    return verify.check_form(op) or verify.check_types(op) or verify.check_context(op)


def _add_in_postorder(parent: Op, ops: list[Op]) -> None:
    for region in parent.regions:
        for block in region.blocks:
            op = block.first
            while op is not None:
                if op.regions:
                    _add_in_postorder(op, ops)
                ops.append(op)
                op = op.next


def _reach(program: Program) -> int:
    """How many producers deep the matcher looks."""
    depths = [0] * len(program.matcher.registers)
    for load in filter(attrgetter("results"), program.matcher.code):
        if args := load.args:
            depths[load.results[0]] = depths[args[0]] + (load.opcode == "get_defining_op")
    return max(depths)


def _looks_around(program: Program) -> bool:
    """Whether a match can depend on anything but the root and its producers."""
    return _uses(program.matcher.code, ("get_users", "apply_constraint")) or any(
        _uses(function.code, ("apply_rewrite", "apply_constraint", "get_users", "get_defining_op"))
        for function in program.rewriters
    )


def _uses(code: Iterable[Sequence[object]], opcodes: tuple[str, ...]) -> bool:
    return not set(opcodes).isdisjoint(map(itemgetter(0), code))
