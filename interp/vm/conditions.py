"""What a user must be like for a loop over users to come to a match with it.

These are the tests that lie on every path from the head of the loop to the match. Some ask only
about the user and what is reached from it. Some ask only about the *rest*: what the matcher held
before the loop. Where a part of the user must equal a part of the rest, the two parts go into a
*key* for each side. Any other test is left out, so a user that meets the conditions may still fail.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from heapq import heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from interp.bytecode.program import LOADS, TESTS, VALUE
from interp.vm.matching import END, Decoder

if TYPE_CHECKING:
    from interp.natives.declare import Reads

_Branch = tuple[int, int]
"""The place of a test or a loop, and the target that it takes."""


class Side(NamedTuple):
    """What to run for the user, or for the rest."""

    inputs: tuple[int, ...]  # the registers that it starts from
    steps: tuple[tuple[int, int | None], ...]  # places, each with any target that it must take
    key: tuple[int, ...]  # registers


class Conditions(NamedTuple):
    rule: int
    user: Side
    rest: Side


class _Slice(NamedTuple):
    """The instructions that compute some registers, and the registers that those start from."""

    places: set[int]
    inputs: set[int]


class Loop:
    """One `foreach` over users."""

    def __init__(self, decoder: Decoder, declared: Mapping[str, Reads | None], place: int) -> None:
        self._decoder = decoder
        self._code = decoder.code
        self._declared = declared
        self._place = place
        (self._user,) = self._code[place].results

    def conditions(self, name: str) -> list[Conditions] | None:
        """Those of each match that a user of this name can have. None if it may end the loop."""
        matches = self._branches_to_matches(name)
        if matches is None:
            return None
        return [self._split(at, branches) for at, branches in matches.items()]

    def _branches_to_matches(self, name: str) -> dict[int, frozenset[_Branch]] | None:
        """Code jumps only forward, so one pass in order finds what all paths to a place share."""
        body = self._code[self._place].targets[0]
        taken = {body: frozenset[_Branch]()}
        pending, matches = [body], {}
        while pending:
            at = heappop(pending)
            one, branches = self._code[at], taken[at]
            if one.opcode == "continue":
                loop = one.targets[0]
                if loop == self._place or (loop, self._code[loop].targets[0]) in branches:
                    continue
            if one.opcode in ("continue", "finalize"):
                return None  # a matcher written by hand may leave the loop early
            if one.opcode == "record_match":
                matches[at] = branches
            targets = one.targets or (at + 1,)
            if one.opcode.endswith("_operation_name") and one.args == (self._user,):
                cases, default = self._decoder.cases(one)
                targets = (cases.get(name, default),)
            if END in targets:
                return None
            for target in targets:
                here = branches | {(at, target)} if len(targets) > 1 else branches
                if target not in taken:
                    heappush(pending, target)
                taken[target] = taken.get(target, here) & here
        return matches

    def _split(self, match: int, branches: Iterable[_Branch]) -> Conditions:
        user_tests: dict[int, int] = {}
        rest_tests: dict[int, int] = {}
        user_key: list[int] = []
        rest_key: list[int] = []
        for at, target in sorted(branches):
            one = self._code[at]
            if not (one.opcode in TESTS or self._is_declared_call(at)):
                continue
            if self._is_of_user(one.args):
                user_tests[at] = target
            elif self._is_of_rest(one.args):
                rest_tests[at] = target
            elif one.opcode == "are_equal" and target != one.targets[1]:
                for first, second in (one.args, one.args[::-1]):
                    if self._is_of_user([first]) and self._is_of_rest([second]):
                        user_key.append(first)
                        rest_key.append(second)
        user, rest = self._side(user_tests, user_key), self._side(rest_tests, rest_key)
        return Conditions(self._code[match].as_match.rule, user, rest)

    def _side(self, tests: dict[int, int], key: list[int]) -> Side:
        needed = self._slice([*key, *[arg for at in tests for arg in self._code[at].args]])
        assert needed is not None
        steps = [(at, tests.get(at)) for at in sorted({*needed.places, *tests})]
        return Side(tuple(sorted(needed.inputs)), tuple(steps), tuple(key))

    def _is_of_user(self, registers: Iterable[int]) -> bool:
        needed = self._slice(registers)
        return needed is not None and needed.inputs == {self._user}

    def _is_of_rest(self, registers: Iterable[int]) -> bool:
        needed = self._slice(registers)
        if needed is None or self._user in needed.inputs:
            return False
        return all(self._code[at].opcode != "foreach" for at in needed.places)

    def _slice(self, registers: Iterable[int]) -> _Slice | None:
        """None if they cannot be computed apart from the matcher, as after a choice."""
        needed, pending = _Slice(set(), set()), [*registers]
        while pending:
            register = pending.pop()
            at = self._decoder.definitions.get(register)
            if at is None or (at <= self._place and self._code[at].opcode == "foreach"):
                needed.inputs.add(register)  # the root, or the item of this loop or an outer one
            elif at not in needed.places:
                if (sources := self._sources(at)) is None:
                    return None
                needed.places.add(at)
                pending += sources
        return needed

    def _sources(self, at: int) -> tuple[int, ...] | None:
        one = self._code[at]
        if one.opcode == "foreach":
            value = value_looped_over(self._decoder, at)
            return None if value is None else (value,)
        is_load = one.opcode in LOADS and one.opcode != "get_users"
        return one.args if is_load or self._is_declared_call(at) else None

    def _is_declared_call(self, at: int) -> bool:
        one = self._code[at]
        return one.opcode == "apply_constraint" and self._declared[one.as_call.name] is not None


def value_looped_over(decoder: Decoder, loop: int) -> int | None:
    """The register of the one value over whose users a `foreach` goes, if it does."""
    at = decoder.definitions.get(decoder.code[loop].args[0])
    if at is None or decoder.code[at].opcode != "get_users":
        return None
    (source,) = decoder.code[at].args
    return source if decoder.function.registers[source] == VALUE else None
