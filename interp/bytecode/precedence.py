"""Which rule wins when several match at one op."""

from __future__ import annotations

from typing import Protocol


class Contender(Protocol):
    """A rule in any of its forms. `size` is the number of ops in its match."""

    @property
    def benefit(self) -> int: ...

    @property
    def size(self) -> int: ...


def precedence(rule: Contender) -> tuple[int, int]:
    """A sort key that puts the winner first. Of rules with equal keys, the earlier one wins."""
    return -rule.benefit, -rule.size


def why_first(winner: Contender, loser: Contender) -> str:
    """The part of the key that decided, in words that follow the winner's name."""
    if winner.benefit != loser.benefit:
        return f"has the higher benefit ({winner.benefit} against {loser.benefit})"
    if winner.size != loser.size:
        return f"has the same benefit and matches more ops ({winner.size} against {loser.size})"
    return "has the same benefit and size, and comes first"
