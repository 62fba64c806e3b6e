"""The driver: applies the best match at each op until no rule applies anywhere.

Ops are visited as MLIR's greedy driver visits them, so that where the order matters the result is
MLIR's: a stack that starts with the last op on top, onto which each rewrite pushes what it touched.
MLIR then sweeps the whole module again. Here a later round takes only the ops within the matcher's
reach of a change. That is exact for rules that look only at producers; where rules walk users or
call natives, a full sweep that finds nothing confirms the end.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Protocol

from interp.bytecode.program import Program, place_of
from interp.ir.core import Module, Op
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import PdlError, Place, error, note
from interp.tables import verify
from interp.vm.machine import Machine
from interp.vm.rewriting import Found

if TYPE_CHECKING:
    from interp.natives.binding import Natives

_BASE_BUDGET = 10_000
_BUDGET_PER_OP = 20
_MOST_FOR_PAIRS = 100_000  # rules that sort or reassociate may need a rewrite for each pair of ops
_RECENT = 500  # rewrites that an error about a loop looks back on
_FEW_USERS = 16


class LoopError(PdlError):
    """The rules did not reach a fixed point within the budget."""


class Listener(Protocol):
    def before(self, machine: Machine, found: Found, root: Op) -> None:
        """A match is about to be applied."""

    def after(self, machine: Machine, found: Found, root: Op) -> None:
        """It changed the IR: see `touched` and `erased` of the machine's rewriter."""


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
        make_machine: Callable[[Program, Rewriter, Natives | None], Machine] = Machine,
    ) -> None:
        self.module = module
        self.rewriter = Rewriter(module)
        self.machines = [make_machine(program, self.rewriter, natives) for program in programs]
        self.fired = {machine: [0] * len(machine.program.rules) for machine in self.machines}
        self._mlir_ties = mlir_ties
        self._budget = budget
        self._listener = listener
        self._rewrites = 0
        self._recent: deque[tuple[Machine, int]] = deque(maxlen=_RECENT)
        self._reach = max((_reach(program) for program in programs), default=0)
        self._looks_around = any(_looks_around(program) for program in programs)
        self._changed: dict[Op, None] = {}  # in this round; their users may now match
        self._revisit: dict[Op, None] = {}  # in the next round
        self._gone: list[Op] = []  # erased in this round
        self._to_verify: dict[Op, tuple[Machine, int]] = {}  # with the rule that last altered each

    def run(self) -> bool:
        """Rewrite to a fixed point, and say whether anything changed. Runs share one budget."""
        start = self._rewrites
        ops, is_sweep = self.all_ops(), True
        if self._budget is None:
            pairs = min(len(ops) * (len(ops) - 1) // 2, _MOST_FOR_PAIRS)
            self._budget = _BASE_BUDGET + _BUDGET_PER_OP * len(ops) + pairs
        while ops:
            before = self._rewrites
            self._round(ops)
            is_confirmed = not self._looks_around or (is_sweep and self._rewrites == before)
            ops, is_sweep = self._within_reach(), False
            if not ops and not is_confirmed:
                ops, is_sweep = self.all_ops(), True
        self._verify()
        return self._rewrites > start

    def all_ops(self) -> list[Op]:
        """The stack of a full sweep: each op after those inside it."""
        ops: list[Op] = []
        _add_in_postorder(self.module.root, ops)
        return ops

    def _round(self, ops: list[Op]) -> None:
        urgent: dict[Op, None] = {}  # a stack that holds each op once
        if len(self.machines) == 1:
            (machine,) = self.machines
            for op, found in machine.search(ops, urgent):
                if len(found) > 1:
                    self._settle(op, [(machine, one) for one in found], ops, urgent)
                elif self._apply(machine, found[0], op):
                    self._follow_up(op, machine, found[0].rule, ops, urgent)
        while ops or urgent:
            op = urgent.popitem()[0] if urgent else ops.pop()
            self._settle(op, self.candidates(op), ops, urgent)

    def _settle(
        self, op: Op, matches: list[tuple[Machine, Found]], ops: list[Op], urgent: dict[Op, None]
    ) -> None:
        """A rewrite that changes nothing, as a native may, leaves the op to the next match."""
        for machine, found in sorted(matches, key=self._precedence):
            if self._apply(machine, found, op):
                self._follow_up(op, machine, found.rule, ops, urgent)
                break

    def candidates(self, op: Op) -> list[tuple[Machine, Found]]:
        """The matches at an op, the winner first."""
        found = [(machine, one) for machine in self.machines for one in machine.matches(op) or ()]
        return sorted(found, key=self._precedence)

    def _precedence(self, candidate: tuple[Machine, Found]) -> tuple[int, ...]:
        machine, found = candidate
        rule, order = machine.program.rules[found.rule], self.machines.index(machine)
        if self._mlir_ties or machine.program.first_recorded:
            return -rule.benefit, 0, order
        return -rule.benefit, -rule.size, order, found.rule

    def _apply(self, machine: Machine, found: Found, root: Op) -> bool:
        if self._listener is not None:
            self._listener.before(machine, found, root)
        machine.apply(found, root)
        if not (self.rewriter.touched or self.rewriter.erased):
            return False
        if self._listener is not None:
            self._listener.after(machine, found, root)
        self.fired[machine][found.rule] += 1
        self._rewrites += 1
        if self._budget is not None and self._rewrites + _RECENT > self._budget:
            self._recent.append((machine, found.rule))
            if self._rewrites > self._budget:
                raise self._loop_error(root)
        return True

    def _follow_up(
        self, root: Op, machine: Machine, rule: int, ops: list[Op], urgent: dict[Op, None]
    ) -> None:
        """Queue what a rewrite touched. `ops` still have their turn ahead."""
        rewriter, changed = self.rewriter, self._changed
        if root.block is not None:
            self._revisit[root] = None
        for op in rewriter.touched:
            urgent[op] = changed[op] = None
        if rewriter.altered:
            for op in rewriter.altered:
                if op.signature.info is not None:
                    self._to_verify[op] = machine, rule
            rewriter.altered.clear()
        swept_to = ops[-1].end if ops else -1
        for op in rewriter.erased:
            for operand in op.operands:
                source = operand.op
                if source is not None and source.end > swept_to and len(operand.uses) <= 1:
                    urgent[source] = None
        if self._looks_around:
            self._gone += rewriter.erased
        rewriter.touched.clear()
        rewriter.erased.clear()

    def _within_reach(self) -> list[Op]:
        """The ops whose match could include one that changed, in the order of a sweep.

        Which ops a matcher has inspected depends on the order of its tests, which a profile
        changes. The result must not, since it decides which of two rival rewrites comes first.
        """
        frontier, reached = self._changed, self._revisit
        self._changed, self._revisit = {}, {}
        if self._looks_around:
            # Spares sweeps: these ops have a neighbour or a count of uses that is new.
            stirred = {value: None for op in (*frontier, *self._gone) for value in op.operands}
            few = [value for value in stirred if len(value.uses) <= _FEW_USERS]
            neighbours = {op: None for value in few for op in (value.op, *value.uses) if op}
            reached |= neighbours
            frontier |= neighbours
            self._gone.clear()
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
            matching = {op for m in self.machines for op, _ in m.search(alive.copy(), {})}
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
