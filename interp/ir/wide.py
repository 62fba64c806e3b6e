"""Wide ops: those with so many operands that a pass over them must not be repeated for each."""

from collections.abc import Callable
from functools import wraps
from typing import NamedTuple, TypeVar

from interp.ir.core import Op, Signature, Value

WIDE = 64
"""An op with more operands than this is wide."""

_REMEMBERED = 256  # wide ops, for each function
_OPERANDS = vars(Op)["operands"]  # the slot, which `_Pending.operands` hides

_Answer = TypeVar("_Answer")


class _Edits(NamedTuple):
    operands: tuple[Value, ...]
    replacements: list[tuple[Value, Value]]


class _Pending(Op):
    """The class of a wide op while its operands have replacements outstanding.

    Reading the operands makes them all at once, and the op a plain `Op` again. So readers need not
    know of this, and the hot loops that read the operands of other ops pay nothing.
    """

    __slots__ = ()

    @property
    def operands(self) -> tuple[Value, ...]:
        edits: _Edits = _OPERANDS.__get__(self)
        final: dict[Value, Value] = {}
        for old, new in reversed(edits.replacements):
            final[old] = final.get(new, new)
        self.operands = operands = tuple([final.get(value, value) for value in edits.operands])
        return operands

    @operands.setter
    def operands(self, operands: tuple[Value, ...]) -> None:
        _OPERANDS.__set__(self, operands)
        _set_class(self, Op)


def _set_class(op: Op, class_: type[Op]) -> None:
    op.__class__ = class_


def is_wide(op: Op) -> bool:
    """Takes constant time, also while replacements are outstanding."""
    return type(op) is _Pending or len(op.operands) > WIDE


def replace_operand(op: Op, old: Value, new: Value) -> None:
    """For the rewriter: replace each `old` among the operands of a wide op, in constant time."""
    if type(op) is not _Pending:
        _OPERANDS.__set__(op, _Edits(op.operands, []))
        _set_class(op, _Pending)
    _OPERANDS.__get__(op).replacements.append((old, new))


def operands_and_replacements(op: Op) -> _Edits:
    """In constant time: the operands as they were last read, and the replacements since."""
    return _OPERANDS.__get__(op) if type(op) is _Pending else _Edits(op.operands, [])


def remembered(function: Callable[[Op], _Answer]) -> Callable[[Op], _Answer]:
    """Have a function of an op's signature and operands remember its answers for wide ops."""
    # By identity, since hashing the operands is a pass over them. Each entry keeps them alive.
    answers: dict[tuple[Signature, int], tuple[tuple[Value, ...], _Answer]] = {}

    @wraps(function)
    def remembering(op: Op) -> _Answer:
        operands = op.operands
        if len(operands) <= WIDE:
            return function(op)
        key = op.signature, id(operands)
        entry = answers.get(key)
        if entry is None:
            if len(answers) >= _REMEMBERED:
                answers.clear()
            entry = answers[key] = operands, function(op)
        return entry[1]

    return remembering
