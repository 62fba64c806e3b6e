"""The users of a value, filed by key, so that a root finds those that may suit it with a look-up.

A user is filed when a search first comes to it, and again after a change to what was read of it.
So no search does much more than a loop over all users would. For keys, see `conditions`.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from interp.bytecode.program import Instruction, RegisterValue
from interp.ir.core import Changes, Op, Value
from interp.ir.wide import is_wide, operands_and_replacements
from interp.rewrite.rewriter import RewriteError
from interp.vm.conditions import Conditions, Side, value_looped_over
from interp.vm.matching import Decoder, Registers, Steps
from interp.vm.reach import within

if TYPE_CHECKING:
    from interp.natives.declare import Reads

_MOST_INNER_USERS = 64  # that are tried for one user, in the loops that climb on from it

# These give the same for an op, however it is changed.
_UNCHANGING = ("is_not_null", "are_equal", "check_operation_name", "switch_operation_name")

_Key = tuple[RegisterValue, ...]
_Read = list[Op | Value]
"""The ops whose operands or signatures were read, and the values whose uses were."""


class UserIndexes:
    """All those of one machine. It must hear of every change to the IR."""

    def __init__(
        self, decoder: Decoder, declared: Mapping[str, Reads | None], registers: Registers
    ) -> None:
        """`registers` are those of the matcher. The decoder must not fuse steps."""
        self._keys = _Keys(decoder, declared)
        self._registers = registers
        self._indexes: dict[tuple[Value, str, Side], _Index] = {}
        self._readers: dict[Op | Value, list[tuple[_Index, int]]] = {}  # with the user's turn
        self._wide: dict[Op, tuple[tuple[Value, ...], int]] = {}  # see `_new_operands`

    def suitable(self, value: Value, name: str, conditions: Conditions) -> Iterator[tuple[Op, int]]:
        """The users of one name that may meet the conditions, newest first, with their turns."""
        users = value.users_by_name()[name]
        wanted = self._keys.of(conditions.rest, self._registers, None)
        if wanted is None:
            yield from reversed(users.items())
            return
        if not wanted:
            return
        (key,) = wanted
        index = self._indexes.get((value, name, conditions.user))
        if index is None or index.turns is not users:  # the value has a new use list
            index = self._indexes[value, name, conditions.user] = _Index(users)
        for user, turn, is_filed in index.walk(key):
            keys = [key] if is_filed else self._file(index, user, turn, conditions.user)
            if keys is None or key in keys:
                yield user, turn

    def _file(self, index: _Index, user: Op, turn: int, side: Side) -> list[_Key] | None:
        read: _Read = []
        keys = self._keys.of(side, dict.fromkeys(side.inputs, user), read)
        if keys is not None:
            index.file(turn, keys)
            for subject in dict.fromkeys(read):
                self._readers.setdefault(subject, []).append((index, turn))
        return keys

    def update(self, changes: Changes) -> None:
        changed: _Read = [*changes.touched, *changes.less_used()]
        for op in changes.touched:
            changed += self._new_operands(op)
        for op in changes.altered:
            changed += op.operands
        for subject in changed:
            for index, turn in self._readers.pop(subject, ()):
                index.unfile(turn)

    def _new_operands(self, op: Op) -> Sequence[Value]:
        """At least those that a touched op has gained. Of a wide op, each comes only once."""
        if not is_wide(op):
            return op.operands
        operands, replacements = operands_and_replacements(op)
        known, count = self._wide.get(op, (None, 0))
        self._wide[op] = operands, len(replacements)
        if operands is known:
            return [new for _, new in replacements[count:]]
        return [*operands, *[new for _, new in replacements]]


class _Index:
    """The users of one name and one value, for one set of conditions. Lists of turns are sorted."""

    def __init__(self, turns: dict[Op, int]) -> None:
        self.turns = turns  # the use list's own, which is always current
        self._last_turn = 0
        self._users: dict[int, Op] = {}
        self._unfiled: list[int] = []
        self._filed: dict[_Key, list[int]] = {}
        self._keys: dict[int, list[_Key]] = {}  # of each user that is filed

    def walk(self, key: _Key) -> Iterator[tuple[Op, int, bool]]:
        """The users under a key and those not yet filed, newest first, and which are filed."""
        self._take_new_users()
        turn = self._last_turn + 1
        filed = self._filed.setdefault(key, [])
        while turn := max(_last_before(filed, turn), _last_before(self._unfiled, turn)):
            user = self._users[turn]
            if self.turns.get(user) == turn:
                yield user, turn, turn in self._keys
            else:
                self.unfile(turn)
                _remove(self._unfiled, turn)
                del self._users[turn]

    def _take_new_users(self) -> None:
        new = [*takewhile(lambda entry: entry[1] > self._last_turn, reversed(self.turns.items()))]
        for user, turn in reversed(new):
            self._users[turn] = user
            self._unfiled.append(turn)
            self._last_turn = turn

    def file(self, turn: int, keys: list[_Key]) -> None:
        _remove(self._unfiled, turn)
        self._keys[turn] = keys
        for key in keys:
            insort(self._filed.setdefault(key, []), turn)

    def unfile(self, turn: int) -> None:
        if turn in self._keys:
            for key in self._keys.pop(turn):
                _remove(self._filed[key], turn)
            insort(self._unfiled, turn)


def _last_before(turns: list[int], turn: int) -> int:
    """0 if there is none."""
    at = bisect_left(turns, turn)
    return turns[at - 1] if at else 0


def _remove(turns: list[int], turn: int) -> None:
    del turns[bisect_left(turns, turn)]


class _CannotTellError(Exception):
    """The keys of a user would cost too much, or could change unnoticed."""


class _Keys:
    """Runs one side of some conditions, with the matcher's own steps, in registers of its own."""

    def __init__(self, decoder: Decoder, declared: Mapping[str, Reads | None]) -> None:
        self._decoder = decoder
        self._declared = declared
        self._steps = Steps(decoder.decode)
        self._registers: Registers = [None] * len(decoder.function.registers)
        self._inner_users = 0

    def of(
        self, side: Side, inputs: Registers | dict[int, Op], read: _Read | None
    ) -> list[_Key] | None:
        """A key for each way to pass the tests, or None if only the matcher can tell."""
        for register in side.inputs:
            self._registers[register] = inputs[register]
        self._inner_users = 0
        try:
            return [*dict.fromkeys(self._search(side, 0, read))]
        except (RewriteError, _CannotTellError):
            return None  # if a constraint fails, the matcher reports it when it makes the call

    def _search(self, side: Side, first: int, read: _Read | None) -> Iterator[_Key]:
        registers = self._registers
        for number, (at, target) in enumerate(side.steps[first:], first):
            instruction = self._decoder.code[at]
            if instruction.opcode == "foreach":
                for user in self._users_for(at, read):
                    registers[instruction.results[0]] = user
                    yield from self._search(side, number + 1, read)
                return
            if read is not None:
                self._note(instruction, read)
            taken = self._steps[at](registers)
            if target is not None and taken != target:
                return
        yield tuple([registers[part] for part in side.key])

    def _users_for(self, loop: int, read: _Read | None) -> list[Op]:
        source = value_looped_over(self._decoder, loop)
        assert source is not None and read is not None, "only the user's side has loops"
        value: Value | None = self._registers[source]
        if value is None:
            return []
        self._inner_users += len(value.uses)
        if self._inner_users > _MOST_INNER_USERS:
            raise _CannotTellError
        read.append(value)
        return value.users

    def _note(self, instruction: Instruction, read: _Read) -> None:
        if instruction.opcode in _UNCHANGING:
            return
        args = [self._registers[register] for register in instruction.args]
        read += [arg for arg in args if isinstance(arg, Op)]
        is_call = instruction.opcode == "apply_constraint"
        reads = self._declared[instruction.as_call.name] if is_call else None
        if reads is None or reads.extent not in ("producers", "users"):
            return
        ops, values = within(reads, args)
        if any(op.regions for op in ops):
            raise _CannotTellError  # a change inside a region does not touch its op
        if reads.depth:
            read += [value.op for value in values if value.op]
        if reads.extent == "users":
            read += values
            read += [result for op in ops for result in op.results]
