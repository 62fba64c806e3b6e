"""Searching the users of a value that has very many, for rules with several roots.

Only a rule's first match at a root is applied, unless it may change nothing. So the search skips
the users whose name no rule wants, and the rest of a name once all its rules have a match.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING

from interp.bytecode.program import Program
from interp.ir.core import Op, Value

if TYPE_CHECKING:
    from interp.vm.matching import Decoder
    from interp.vm.rewriting import Found

MANY_USES = 64

_ALWAYS_CHANGE = ("create_operation", "replace", "erase")


class UserSearch:
    """The loops over what one `get_users` instruction gives."""

    def __init__(
        self, program: Program, found: Sequence[Found], decoder: Decoder, register: int
    ) -> None:
        self._program = program
        self._decoder = decoder
        self._register = register
        self._found = found
        self._rules: dict[str, set[int] | None] = {}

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

        groups = [self._while_wanted(*group) for group in value.users_by_name().items()]
        return map(itemgetter(0), merge(*groups, key=itemgetter(1), reverse=True))

    def _while_wanted(self, name: str, users: dict[Op, int]) -> Iterator[tuple[Op, int]]:
        if name not in self._rules:
            self._rules[name] = self._rules_for(name)
        rules = self._rules[name]
        for entry in reversed(users.items()):
            if rules is not None and rules <= {found.rule for found in self._found}:
                return
            yield entry

    def _rules_for(self, name: str) -> set[int] | None:
        """The rules that a user of this name could match. None if each such user must be seen."""
        code, rules = self._decoder.code, set()
        for loop in self._loops or ():
            seen = {loop}
            pending = [code[loop].targets[0]]
            while pending:
                at = pending.pop()
                if at in seen:
                    continue
                seen.add(at)
                one = code[at]
                if one.opcode == "continue" and one.targets[0] in seen:
                    continue
                if one.opcode in ("continue", "finalize"):
                    return None  # a matcher written by hand may leave the loop early
                if one.opcode == "record_match":
                    rules.add(one.as_match.rule)
                if one.opcode.endswith("_operation_name") and one.args == code[loop].results:
                    cases, default = self._decoder.cases(one)
                    if (target := cases.get(name, default)) < 0:
                        return None
                    pending.append(target)
                else:
                    pending += one.targets or [at + 1]
        return rules if all(map(self._always_changes, rules)) else None

    def _always_changes(self, rule: int) -> bool:
        rewriter = self._program.rewriters[self._program.rules[rule].rewriter]
        is_straight = not any(one.targets for one in rewriter.code)
        return is_straight and any(one.opcode in _ALWAYS_CHANGE for one in rewriter.code)


class _Users:
    """Stands in a register for the users of a value."""

    def __init__(self, search: UserSearch, value: Value) -> None:
        self._search = search
        self._value = value

    def __iter__(self) -> Iterator[Op]:
        return self._search.walk(self._value)
