"""Searching the users of a value that has very many, for rules with several roots.

For each rule, an index gives the users that may suit the root. Only a rule's first match at a root
is applied, unless it may change nothing, so the search for that rule can stop there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from interp.ir.core import Op, Value

if TYPE_CHECKING:
    from interp.vm.conditions import Conditions
    from interp.vm.machine import Machine
    from interp.vm.matching import Decoder
    from interp.vm.rewriting import Found

MANY_USES = 64

_ALWAYS_CHANGE = ("create_operation", "replace", "erase")


class UserSearch:
    """The loops over what one `get_users` instruction gives."""

    def __init__(
        self, machine: Machine, found: Sequence[Found], decoder: Decoder, register: int
    ) -> None:
        self._machine = machine
        self._decoder = decoder
        self._register = register
        self._found = found
        self._conditions: dict[str, list[Conditions] | None] = {}

    @cached_property
    def _loops(self) -> list[int] | None:
        """None if anything else needs the users."""
        code = self._decoder.code
        readers = [at for at, one in enumerate(code) if self._register in one.args]
        loops = [at for at in readers if code[at].opcode == "foreach"]
        null_tests = [at for at in readers if code[at].opcode == "is_not_null"]
        return loops if len(loops) + len(null_tests) == len(readers) else None

    def users(self, value: Value) -> _Users | None:
        """None where the loops must see every user."""
        return None if self._loops is None else _Users(self, value)

    def walk(self, value: Value) -> Iterator[Op]:
        """Newest first, as a loop over all users would come to them."""
        from heapq import merge

        groups: list[Iterator[tuple[Op, int]]] = []
        for name, users in value.users_by_name().items():
            if name not in self._conditions:
                self._conditions[name] = self._conditions_for(name)
            if (of_matches := self._conditions[name]) is None:
                groups.append(reversed(users.items()))
            else:
                groups += [self._while_wanted(value, name, each) for each in of_matches]
        merged = merge(*groups, key=itemgetter(1), reverse=True)
        return (user for user, _ in groupby(merged, key=itemgetter(0)))

    def _while_wanted(
        self, value: Value, name: str, conditions: Conditions
    ) -> Iterator[tuple[Op, int]]:
        rule = conditions.rule
        users = self._machine.user_indexes().suitable(value, name, conditions)
        is_one_enough = self._always_changes(rule)
        while not (is_one_enough and any(found.rule == rule for found in self._found)):
            if (entry := next(users, None)) is None:
                return
            yield entry

    def _conditions_for(self, name: str) -> list[Conditions] | None:
        """Those of each match that a user of this name could have. None if each must be seen."""
        from interp.vm.conditions import Loop

        found: list[Conditions] = []
        for place in self._loops or ():
            more = Loop(self._decoder, self._machine.declared, place).conditions(name)
            if more is None:
                return None
            found += more
        return found

    def _always_changes(self, rule: int) -> bool:
        program = self._machine.program
        rewriter = program.rewriters[program.rules[rule].rewriter]
        is_straight = not any(one.targets for one in rewriter.code)
        return is_straight and any(one.opcode in _ALWAYS_CHANGE for one in rewriter.code)


class _Users:
    """Stands in a register for the users of a value."""

    def __init__(self, search: UserSearch, value: Value) -> None:
        self._search = search
        self._value = value

    def __iter__(self) -> Iterator[Op]:
        return self._search.walk(self._value)
