"""Declaring how an op runs its regions, for evaluating a function on known arguments.

A dialect does so with `CONTROL` in its `control.py`, which maps op names to a `Control`.
"""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from interp.ir.core import Op, Region, Value

V = TypeVar("V")


class UnknownControlError(Exception):
    """Where control goes cannot be told."""


class Evaluator(Protocol[V]):
    def region(self, region: Region, arguments: Sequence[V]) -> list[V]:
        """Run a region of one block, and give the operands of its terminator."""

    def number(self, value: V) -> int:
        """The bits of a scalar. Raises `UnknownControlError`."""

    def value(self, number: int, like: Value) -> V:
        """An integer of the same type as `like`."""


Control = Callable[[Op, list[V], Evaluator[V]], Sequence[V]]
"""Takes an op and the values of its operands, and gives those of its results."""
