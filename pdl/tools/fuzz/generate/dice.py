"""The one source of chance. A roll of 0 is always the plainest choice, which helps shrinking."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")

SEEDS = 1 << 48


class Dice:
    """`below(n)` gives a number from 0 to n - 1."""

    def __init__(self, below: Callable[[int], int]) -> None:
        self.below = below

    @staticmethod
    def seeded(*parts: object) -> Dice:
        # A string seeds through SHA-512, so neither the hash seed nor the platform matters.
        return Dice(Random(" ".join(map(str, parts))).randrange)

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def pick(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in range(len(left))]

    def some(self, items: Iterable[T], percent: int = 50) -> list[T]:
        return [item for item in items if self.chance(percent)]
