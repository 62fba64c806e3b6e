"""Declaring what a native means.

A native whose arguments are all types and known attributes needs no meaning: the prover runs it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

from interp.ir.core import Value
from interp.symbolic.terms import Term
from interp.symbolic.values import Constant


class Call(Protocol):
    """One call of a native, as its meaning sees it."""

    def require(self, condition: Term) -> None:
        """The constraint holds only if this does."""

    def unknown(self) -> Term:
        """A new condition that may or may not hold, for what depends on the rest of the IR."""

    def is_constant(self, value: Value) -> Term:
        """Whether `ConstantValue` finds a constant behind the value."""

    def is_used(self, value: Value) -> Term:
        """Whether anything uses the value."""

    def numbers(self, value: Value) -> Constant:
        """The elements of the value when the program runs."""

    def run(self) -> object:
        """What the native itself gives, if it reads no constants, flags, users or producers."""


class NativeMeaning(NamedTuple):
    name: str
    function: Callable[..., object]
    is_trusted: bool = False  # it gives results that we only believe to be as good as the native's


def native_meaning(name: str) -> Callable[[Callable[..., object]], NativeMeaning]:
    """Makes a function the meaning of the native of this name.

    It takes a `Call` and then the native's arguments, of which an attribute may be a `Constant`. It
    returns what the native does, but a term in place of a truth value and a `Constant` in place of
    an attribute, where those are not known.
    """
    return lambda function: NativeMeaning(name, function)


def run_as_they_are(*names: str) -> list[NativeMeaning]:
    """For natives that read only the types of ops, their wiring, and attributes that are known."""
    return [NativeMeaning(name, lambda call, *_: call.run()) for name in names]
