"""The loop in which the rules and the clean-ups take turns until none has anything left to do.

After each step, the others are handed what it changed. Most inputs are done in two turns. But each
link of a chain may need a turn of its own, as when a rule fires only after a merge and leads to the
next. So later turns start by following the changes, which costs only as much as they are large.
A step that follows may miss something, so the end comes only when each has also had a whole run.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from interp.ir.core import Changes, Module

PLAIN_TURNS = 2
"""Turns of whole runs alone. Getting ready to follow costs about as much as one of them."""

Action = Callable[[Changes], bool]
"""Takes what other steps have changed since this one last acted. Says whether it changed the IR."""


class Step(NamedTuple):
    """The rules, or one clean-up. The rewriters that it uses record its changes in the module."""

    name: str
    run: Action  # leaves nothing for itself to do
    follower: Callable[[], Action] | None = None  # makes one that looks only near the changes
    harmless_to: Collection[str] = ()  # the steps for which a whole run makes no work


def run_to_fixed_point(module: Module, steps: Sequence[Step]) -> bool:
    """Says whether the IR changed."""
    return _Loop(module, steps).run()


class _Loop:
    def __init__(self, module: Module, steps: Sequence[Step]) -> None:
        self._made = module.changes
        self._steps = steps
        self._unseen = [Changes() for _ in steps]
        self._unfinished = set(range(len(steps)))  # the steps that are due a whole run
        self._changed = False

    def run(self) -> bool:
        self._made.clear()
        turns = 0
        while self._unfinished:
            if turns >= PLAIN_TURNS:
                self._follow_changes()
            for number, step in enumerate(self._steps):
                if number in self._unfinished:
                    self._unfinished.remove(number)
                    self._take(number, step.run, step.harmless_to)
            turns += 1
        return self._changed

    def _follow_changes(self) -> None:
        followers = {n: step.follower() for n, step in enumerate(self._steps) if step.follower}
        while any(self._unseen[number] for number in followers):
            for number, follow in followers.items():
                if self._unseen[number] and self._take(number, follow, ()):
                    self._unfinished.add(number)

    def _take(self, number: int, action: Action, harmless_to: Collection[str]) -> bool:
        unseen, self._unseen[number] = self._unseen[number], Changes()
        if not action(unseen):
            return False
        self._changed = True
        for other, step in enumerate(self._steps):
            if other != number:
                self._unseen[other].extend(self._made)
                if step.name not in harmless_to:
                    self._unfinished.add(other)
        self._made.clear()
        return True
