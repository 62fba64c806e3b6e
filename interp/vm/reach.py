"""Which ops a change can affect: those at which a rule may now match, though it did not before.

Three things carry a change to another op:

- The matcher reads the operands of a producer. Its steps note each such op as *inspected*, and the
  change reaches the users of an inspected op, as deep as the matcher looks.
- A constraint reads producers. `Watcher` notes the root under each op within its declared depth.
- A constraint reads the uses of a value. `Watcher` notes the call, and makes it again when they
  change. So the many users of a constant are left alone while `HasOneUse` stays false.

That is exact unless a matcher walks users or regions, or a constraint declares nothing. Then this
gives the ops near a change, and only a full sweep can tell that there are no others.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, TypeAlias

from interp.bytecode.program import CONSTANTS, OP, PART_LOADS, TESTS, VALUE, RegisterValue
from interp.ir.core import Op, Value
from interp.rewrite.rewriter import RewriteError
from interp.vm.matching import Registers

if TYPE_CHECKING:
    from interp.natives.binding import Bound
    from interp.natives.declare import ConstantLookup, Reads
    from interp.vm.machine import Machine

_FEW_VALUES = 16  # a call that reads the uses of more is not made again for each: its root is tried
_FEW_USERS = 16  # where the reach is not exact, a value with more is left to the full sweep
_MOST_CONSTANTS = 4096  # remembered
_UNKNOWN = object()

_EXACT_OPCODES = frozenset([
    *CONSTANTS, *PART_LOADS, *TESTS, "get_defining_op", "extract", "create_range",
    "foreach", "continue", "branch", "finalize", "record_match", "apply_constraint",
    "get_alternatives", "get_chains", "get_source", "check_choice", "select",
])  # fmt: skip


_Call: TypeAlias = tuple["Bound", tuple[RegisterValue, ...], object]
"""A constraint, its arguments and its answer. A plain tuple, which is much quicker to make."""


class _UseTest:
    """A test of the uses of one value, with the roots at which each value passed or failed it."""

    def __init__(self, function: "Bound", registers: Registers) -> None:
        self._function = function
        self._registers = registers
        self._passed: dict[Value, list[Op]] = {}
        self._failed: dict[Value, list[Op]] = {}

    def call(self, value: Value) -> tuple[RegisterValue, ...] | None:
        answer = self._function(value)
        roots = self._failed if answer is None else self._passed
        roots.setdefault(value, []).append(self._registers[0])
        return answer

    def roots_misled_about(self, values: Collection[Value]) -> list[Op]:
        found: list[Op] = []
        for answer, roots in (((), self._passed), (None, self._failed)):
            for value in _among(values, roots):
                if _is_outdated((self._function, (value,), answer)):
                    found += roots.pop(value)
        return found


def _among(values: Collection[Value], keys: Collection[Value]) -> Collection[Value]:
    return dict.fromkeys(filter(keys.__contains__, values)) if keys else ()


class Watcher:
    """What the matches of one machine have depended on, besides their roots."""

    def __init__(self, registers: Registers) -> None:
        self._registers = registers
        self.inspected: set[Op] = set()
        self.roots_of: dict[Op, list[Op]] = {}  # by an op that a constraint could read
        self._calls_on: dict[Value, dict[_Call | None, list[Op]]] = {}  # with their roots
        self._use_tests: list[_UseTest] = []
        self._held_by: dict[object, object] = {}  # by ops with one result and no operands
        self._held_behind: dict[object, object] = {}  # by ops with one operand, and its producer

    def watched(
        self, function: "Bound", reads: "Reads", arg_kinds: tuple[str, ...], is_test: bool
    ) -> "Bound":
        """A constraint that reads producers or users, which now notes what it can reach.

        A test is one without results.
        """

        def call(*args: RegisterValue) -> tuple[RegisterValue, ...] | None:
            ops, values = within(reads, args)
            self._note(ops)
            answer = function(*args)
            if reads.extent == "users":
                values += [result for op in ops for result in op.results]
                made = (function, args, answer) if len(values) <= _FEW_VALUES else None
                for value in values:
                    calls = self._calls_on.setdefault(value, {})
                    calls.setdefault(made, []).append(self._registers[0])
            return answer

        def call_on_ops(*ops: Op) -> tuple[RegisterValue, ...] | None:
            self.inspected.update(ops)  # the matcher holds them, so they are within its depth
            return function(*ops)

        # Most calls are of constraints such as `HasOneUse`, which need no general search.
        if not reads.depth and reads.extent == "users" and arg_kinds == (VALUE,) and is_test:
            self._use_tests.append(test := _UseTest(function, self._registers))
            return test.call
        if not reads.depth and reads.extent == "producers" and set(arg_kinds) == {OP}:
            return call_on_ops
        return call

    def constant_behind(self, lookup: "ConstantLookup", value: Value) -> object:
        op, key = value.op, None
        if op is None:
            return None
        operands = op.operands
        if not operands:
            if op.signature in self._held_by:
                return self._held_by[op.signature]
        elif len(operands) == 1:
            source = operands[0].op
            key = op.signature, value.type, source and (source.signature, len(source.operands))
            held = self._held_behind.get(key, _UNKNOWN)
            if held is not _UNKNOWN:
                self.inspected.add(op)  # `_note`, without the call
                self.roots_of.setdefault(op, []).append(self._registers[0])
                return held
        passed: list[Op] = []
        held = lookup.find(value, passed)
        if passed:
            self._note(passed)
            if key is not None and passed == [op]:
                _remember(self._held_behind, key, held)
        elif not operands and op.signature.result_types == (value.type,):
            _remember(self._held_by, op.signature, held)
        return held

    def _note(self, ops: list[Op]) -> None:
        root = self._registers[0]
        for op in ops:
            self.inspected.add(op)  # the matcher may go on from a value that the constraint returns
            self.roots_of.setdefault(op, []).append(root)

    def roots_misled_about(self, values: Collection[Value]) -> list[Op]:
        """The roots for which a constraint that read these uses may now answer otherwise."""
        roots = [root for test in self._use_tests for root in test.roots_misled_about(values)]
        for value in _among(values, self._calls_on):
            calls = self._calls_on[value]
            for call in [*calls]:
                if call is None or _is_outdated(call):
                    roots += calls.pop(call)
        return roots


def _remember(constants: dict[object, object], key: object, held: object) -> None:
    if len(constants) >= _MOST_CONSTANTS:
        constants.clear()
    constants[key] = held


def within(reads: "Reads", args: Sequence[RegisterValue]) -> tuple[list[Op], list[Value]]:
    """The ops whose operands a constraint may read, and the values that it may come upon."""
    ops: list[Op] = []
    level: list[Value] = []
    wants_operands = reads.depth > 0 or reads.extent == "users"  # an op may have very many
    for arg in args:
        for item in arg if type(arg) is tuple else (arg,):
            if isinstance(item, Value):
                level.append(item)
            elif isinstance(item, Op):
                ops.append(item)
                if wants_operands:
                    level += item.operands
    values, through = level.copy(), reads.through
    seen = set(ops)
    for _ in range(reads.depth):
        above: list[Value] = []
        for value in level:
            op = value.op
            if op is None or op in seen:
                continue
            seen.add(op)
            if through is None or through(op):
                ops.append(op)
                above += op.operands
        if not above:
            break
        values += above
        level = above
    return ops, values


def _is_outdated(call: _Call) -> bool:
    function, args, answer = call
    for arg in args:
        if isinstance(arg, (Op, Value)) and arg.block is None:
            return True
    try:
        return function(*args) != answer
    except RewriteError:
        return True  # the matcher will report it, if it still makes the call


class Reach:
    """What some machines can see of a change."""

    def __init__(self, machines: Sequence["Machine"]) -> None:
        self._machines = machines
        self._watchers = [machine.watcher for machine in machines]
        declared = [reads for machine in machines for reads in machine.declared.values()]
        opcodes = set[str]().union(*[map(itemgetter(0), m.program.matcher.code) for m in machines])
        self.is_exact = None not in declared and opcodes <= _EXACT_OPCODES
        self.reads_uses = not self.is_exact or any(r and r.extent == "users" for r in declared)
        self._reads_regions = any(r and r.extent in ("producers", "users") for r in declared)

    @cached_property
    def _depth(self) -> int:
        return max(map(_depth_of, self._machines), default=0)

    @cached_property
    def is_local(self) -> bool:
        """Whether a match depends on its root alone."""
        return self.is_exact and not (self._depth or self._reads_regions)

    def may_matter(self, rewired: Collection[Op]) -> dict[Op, None]:
        """Each once, less those that cannot affect another op."""
        if self.reads_uses or self._reads_regions:
            return dict.fromkeys(rewired)
        read = [filter(watcher.inspected.__contains__, rewired) for watcher in self._watchers]
        return dict.fromkeys(chain.from_iterable(read))

    def affected(
        self, rewired: Iterable[Op], altered: Collection[Op], reused: Iterable[Value]
    ) -> dict[Op, None]:
        """The other ops whose matches may have changed. Some may be erased.

        `rewired` ops are new, or have other operands. `altered` ones have other attributes, other
        types or numbers of operands, or have lost ops from a region. `reused` values have gained
        or lost a use; they matter only if `reads_uses`.

        If `is_exact`, the answer depends on the order of the matcher's tests, which a profile
        changes. Those of its ops that match do not.
        """
        changed = dict.fromkeys([*rewired, *altered])
        if not self.is_exact:
            return self._nearby(changed, reused)
        reached = _users(altered)
        if self._reads_regions:
            reached |= _ancestors(changed)
        changed |= reached
        if self.reads_uses:
            values = [*reused, *[value for op in altered for value in op.operands]]
            for watcher in self._watchers:
                reached |= dict.fromkeys(watcher.roots_misled_about(values))
        for watcher in self._watchers:
            for op in filter(watcher.roots_of.__contains__, changed):
                reached |= dict.fromkeys(watcher.roots_of.pop(op))
            reached |= self._below(changed, watcher.inspected)
        return reached

    def _nearby(self, changed: dict[Op, None], reused: Iterable[Value]) -> dict[Op, None]:
        """A full sweep would find these too, but would then need another to confirm it."""
        values = dict.fromkeys([*reused, *[value for op in changed for value in op.operands]])
        few_used = [value for value in values if len(value.uses) <= _FEW_USERS]
        neighbours = {op: None for value in few_used for op in (value.op, *value.uses) if op}
        return neighbours | self._below(changed | neighbours, None)

    def _below(self, ops: dict[Op, None], inspected: set[Op] | None) -> dict[Op, None]:
        """Their users, as deep as the matcher looks; with `inspected`, only by way of those."""
        reached: dict[Op, None] = {}
        level = [*ops]
        for _ in range(self._depth):
            users = _users(level if inspected is None else filter(inspected.__contains__, level))
            level = [user for user in users if user not in reached and user not in ops]
            reached |= users
            if not level:
                break
        return reached


def _users(ops: Iterable[Op]) -> dict[Op, None]:
    return {user: None for op in ops for value in op.results for user in value.uses}


def _ancestors(ops: Iterable[Op]) -> dict[Op, None]:
    found: dict[Op, None] = {}
    for block in dict.fromkeys([op.block for op in ops]):
        parent = block.region.op if block else None
        while parent is not None and parent not in found:
            found[parent] = None
            parent = parent.parent
    return found


def _depth_of(machine: "Machine") -> int:
    """How many producers up from the root the matcher can hold an op."""
    matcher = machine.program.matcher
    depths = [0] * len(matcher.registers)
    for one in filter(itemgetter(2), matcher.code):  # those with results
        depth = 0
        for arg in one.args:
            if depths[arg] > depth:
                depth = depths[arg]
        if one.opcode == "get_defining_op":
            depth += 1
        elif one.opcode == "get_chains":
            from interp.ir.structure import MAX_SKIPPED

            depth += MAX_SKIPPED + 1
        elif one.opcode == "apply_constraint" and (reads := machine.declared[one.as_call.name]):
            depth += reads.depth
        for result in one.results:
            depths[result] = depth
    return max(depth for depth, kind in zip(depths, matcher.registers, strict=True) if kind == OP)
