"""Conditions on the choices of a match, such as "choice 0 took option 1, and choice 2 option 0".

A condition is in disjunctive normal form, and sorted, so that equal ones compare equal. Only
choices between two options appear in one. The simplifier is not complete: `implies` may say no
where the answer is yes, which costs a test or refuses a rule, but never changes what matches.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import permutations

from interp.bytecode.program import Condition, Pick

ALWAYS: Condition = ((),)
NEVER: Condition = ()

MAX_CASES = 64
"""Combinations of alternatives that one condition may list."""

_Case = frozenset[Pick]


class TooManyCasesError(Exception):
    """A condition would be longer than `MAX_CASES`."""


def picked(when: Condition, choice: int, option: int) -> Condition:
    """`when` holds, and the choice takes this option."""
    return both(when, ((Pick(choice, option),),))


def both(first: Condition, second: Condition) -> Condition:
    if first in (ALWAYS, second):
        return second
    if second == ALWAYS:
        return first
    cases = [frozenset(one + other) for one in first for other in second]
    return _simplified([case for case in cases if len(dict(case)) == len(case)])


def either(first: Condition, second: Condition) -> Condition:
    if first in (NEVER, second):
        return second
    return _simplified(map(frozenset, first + second))


def implies(first: Condition, second: Condition) -> bool:
    return all(any(set(wide) <= set(case) for wide in second) for case in first)


def holds(condition: Condition, taken: Mapping[int, int]) -> bool:
    """Whether it does when each choice takes the option given for its number."""
    return any(all(taken[choice] == option for choice, option in case) for case in condition)


def last_choice(condition: Condition) -> int:
    """The number of the latest choice that a condition other than `ALWAYS` depends on."""
    return max(pick.choice for case in condition for pick in case)


def _simplified(given: Iterable[_Case]) -> Condition:
    cases = sorted(set(given), key=sorted)
    if len(cases) > MAX_CASES:
        raise TooManyCasesError
    while _shorten_one(cases):
        pass
    return tuple(sorted([tuple(sorted(case)) for case in cases]))


def _shorten_one(cases: list[_Case]) -> bool:
    """Drop a case that another covers, or a pick whose other option another case covers."""
    for (index, case), (_, other) in permutations(enumerate(cases), 2):
        extra = other - case
        if not extra:
            del cases[index]
            return True
        if len(extra) == 1:
            ((choice, option),) = extra
            opposite = Pick(choice, 1 - option)
            if opposite in case:
                cases[index] = case - {opposite}
                return True
    return False
