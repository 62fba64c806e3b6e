"""Holding a user's constraint to `reads="signature"`.

Its answers are remembered by signature, so to read any further would rewrite the wrong ops in
silence. It is given stand-ins, which have only what it has declared.
"""

from typing import NoReturn

from interp.bytecode.program import RegisterValue
from interp.ir.core import Op, Value


class UndeclaredReadError(Exception):
    """Not an AttributeError, which `hasattr` and `getattr` would hide."""


def _refuse(what: str, name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    raise UndeclaredReadError(
        f"reads='signature' does not cover {what}; declare 'producers' or 'users'"
    )


class _Value(Value):
    __slots__ = ()

    def __getattr__(self, name: str) -> NoReturn:
        _refuse("more of a value than its type", name)

    def __eq__(self, other: object) -> NoReturn:
        _refuse("whether two values are one", "")

    def __hash__(self) -> NoReturn:
        _refuse("whether two values are one", "")


class _Op(Op):
    __slots__ = ()

    def __getattr__(self, name: str) -> NoReturn:
        _refuse("an op's place or regions", name)

    def __eq__(self, other: object) -> NoReturn:
        _refuse("whether two ops are one", "")

    def __hash__(self) -> NoReturn:
        _refuse("whether two ops are one", "")


def stand_in(arg: RegisterValue) -> RegisterValue:
    """An argument without its wiring."""
    if type(arg) is tuple:
        return tuple(map(stand_in, arg))
    if isinstance(arg, Value):
        value = _Value()
        value.type, value.name = arg.type, ""
        return value
    if isinstance(arg, Op):
        op = _Op()
        op.signature = arg.signature
        op.operands, op.results = stand_in(arg.operands), stand_in(arg.results)
        return op
    return arg
