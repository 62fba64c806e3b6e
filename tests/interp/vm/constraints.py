"""Constraints of each kind of declaration, whose answers depend on all that they may read."""

import zlib
from typing import NamedTuple

from interp.ir.core import Op, Value
from interp.natives.declare import ConstantLookup, Reads
from pdl.natives import parse_type

_TYPES = parse_type("i32"), parse_type("i64")


class Declared(NamedTuple):
    function: object
    reads: Reads
    kinds: list  # choices of the kinds of its arguments
    result: str | None = None


def _spelled(arg):
    if isinstance(arg, tuple | list):
        return f"({', '.join(map(_spelled, arg))})"
    if isinstance(arg, Op):
        return _spelled([arg.name, *arg.attributes.items(), arg.operands, arg.results])
    return str(arg.type if isinstance(arg, Value) else arg)[:60]


def _toss(*args):
    return zlib.crc32(_spelled(args).encode()) % 3


def _holds(*args):
    return () if _toss(*args) else None


def _some_type(*args):
    return (_TYPES[toss - 1],) if (toss := _toss(*args)) else None


def _is_a(op):
    return op.name == "toy.a"


def _constant(value, passed):
    """The attribute `a` of a `toy.a`, or of the op before it if it has none."""
    op = value.op
    if op is None or not _is_a(op):
        return None
    if "a" not in op.attributes and op.operands:
        passed.append(op)
        op = op.operands[0].op
    return op and op.attributes.get("a") and _spelled(op.attributes["a"])


def _by_constant(value, other):
    held = _constant(value, [])
    return _holds(held, value, other) if held else None


def _by_producers(arg):
    values = arg.operands if isinstance(arg, Op) else [arg]
    producers = [value.op for value in values if value.op]
    return _holds(arg, producers, [value.op for op in producers for value in op.operands])


def _by_uses(arg):
    values = arg.operands + arg.results if isinstance(arg, Op) else [arg]
    return _holds([sorted(map(_spelled, value.uses)) for value in values])


_PLAIN = [["type"], ["attribute"], ["types", "attribute"], ["type", "type"]]
_WIRED = [["op"], ["op"], ["value"], ["values"], ["op", "attribute"], ["op", "type"], ["op", "op"]]
_BY_CONSTANT = Reads("producers", 2, _is_a, ConstantLookup(_constant, _is_a))

DECLARED = {
    "Plain": Declared(_holds, Reads("arguments"), _PLAIN),
    "PlainType": Declared(_some_type, Reads("arguments"), _PLAIN, "type"),
    "Signature": Declared(lambda *args: _holds(*args), Reads("signature"), _WIRED),
    "SignatureType": Declared(lambda *args: _some_type(*args), Reads("signature"), _WIRED, "type"),
    "Constant": Declared(_by_constant, _BY_CONSTANT, [["value", "attribute"], ["value", "type"]]),
    "Producers": Declared(_by_producers, Reads("producers", 2), [["op"], ["value"]]),
    "Users": Declared(_by_uses, Reads("users"), [["op"], ["value"]]),
}
