"""Remembering what constraints answer, where their declarations show that it cannot change.

A table of answers belongs to one run, and starts again when it is full. No key holds a deferred
constant, which would be decoded to compare it, and no answer holds a large one.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter

from interp.bytecode.program import OP, OPS, VALUE, VALUES, RegisterValue
from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.dense import DenseAttr
from interp.ir.wide import is_wide
from interp.natives.binding import Bound
from interp.natives.declare import WIRED_KINDS, Reads

_Answer = tuple[RegisterValue, ...] | None

_MOST_ANSWERS = 1 << 15  # of one constraint

_type_of = attrgetter("type")


def _op_key(op: Op) -> object:
    if type(op) is Op and len(op.operands) == 1:  # any other class is that of a wide op
        return op.signature, op.operands[0].type
    if is_wide(op):
        return object()  # equal to no other: making the key would take longer than the call
    return op.signature, *map(_type_of, op.operands)


# What a constraint that reads only signatures can know of each kind of argument that has wiring.
_KEYS: dict[str, Callable[[RegisterValue], object]] = {
    OP: _op_key,
    VALUE: _type_of,
    OPS: lambda ops: tuple(map(_op_key, ops)),
    VALUES: lambda values: tuple(map(_type_of, values)),
}


def remembered(
    function: Bound, reads: Reads, arg_kinds: Sequence[str], result_kinds: Sequence[str]
) -> Bound:
    """A constraint that answers from a table, if it can."""
    if any(kind in WIRED_KINDS for kind in result_kinds):
        return function
    if reads.extent in ("producers", "users"):
        return function
    if tuple(arg_kinds) == (OP,):
        return _by_op(function)
    if any(kind in WIRED_KINDS for kind in arg_kinds):
        return _by_signatures(function, arg_kinds)
    return _by_arguments(function)


class _Table(dict[object, _Answer]):
    def learn(self, key: object, answer: _Answer, args: Sequence[RegisterValue]) -> _Answer:
        if args and _holds_deferred(args):
            return answer
        if answer and _holds_deferred(answer):
            for result in answer:
                if _holds_deferred((result,)) and not _is_small(result):
                    return answer
        if len(self) >= _MOST_ANSWERS:
            self.clear()
        self[key] = answer
        return answer


def _holds_deferred(items: Sequence[RegisterValue]) -> bool:
    for item in items:
        if isinstance(item, Attribute):
            if item.deferred:
                return True
        elif type(item) is tuple and _holds_deferred(item):
            return True
    return False


def _is_small(result: RegisterValue) -> bool:
    return isinstance(result, DenseAttr) and result.is_known_splat


def _by_arguments(function: Bound) -> Bound:
    table = _Table()

    def call(*args: RegisterValue) -> _Answer:
        return table[args] if args in table else table.learn(args, function(*args), args)

    return call


def _by_op(function: Bound) -> Bound:
    """`_by_signatures` for the commonest kind of constraint, in half the time."""
    table = _Table()

    def call(op: Op) -> _Answer:
        key = _op_key(op)
        return table[key] if key in table else table.learn(key, function(op), ())

    return call


def _by_signatures(function: Bound, kinds: Sequence[str]) -> Bound:
    table = _Table()
    wired = [(index, _KEYS[kind]) for index, kind in enumerate(kinds) if kind in _KEYS]

    def call(*args: RegisterValue) -> _Answer:
        parts = [*args]
        for index, key_of in wired:
            parts[index] = key_of(parts[index])
        key = tuple(parts)
        return table[key] if key in table else table.learn(key, function(*args), args)

    return call


def remembered_by_constant(function: Bound, constant_behind: Callable[[Value], object]) -> Bound:
    """As `remembered`, for a constraint with `Reads.constant`."""
    table = _Table()

    def call(value: RegisterValue, *others: RegisterValue) -> _Answer:
        held = constant_behind(value)
        if held is None:
            return None
        key = held, value.type, others
        return table[key] if key in table else table.learn(key, function(value, *others), others)

    return call
