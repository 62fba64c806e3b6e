"""The decorators that mark a Python function as a native, and what its annotations promise."""

import collections.abc
import functools
import types
import typing
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar, overload

from interp.bytecode.program import ATTRIBUTE, OP, OPS, TYPE, VALUE, VALUES
from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.types import Type

_F = TypeVar("_F", bound=Callable[..., object])

CLASSES: dict[str, type] = {OP: Op, VALUE: Value, ATTRIBUTE: Attribute, TYPE: Type}
WIRED_KINDS = (OP, VALUE, OPS, VALUES)  # of registers whose contents a rewrite can change
_SEQUENCES = (collections.abc.Sequence, collections.abc.Iterable, tuple, list)


Extent = Literal["arguments", "signature", "producers", "users"]
"""How much of the IR a constraint reads. Each includes those before it.

arguments: its arguments, all of which are attributes and types.
signature: a value's type; an op's name, traits, attributes, operand types and result types.
producers: which op or value each argument is, an op's operands and regions, and which its parent
    is; and as much of the ops that produce its value arguments, or its op arguments' operands.
users: the uses of every value that it reaches so, and the signatures of their ops.
"""


class ConstantLookup(NamedTuple):
    """How to tell which constant is behind a value.

    `find` gives None for none, or else a key that only equal constants share. It adds the ops on
    the way to a list. `may_find` tells by a producer's outline whether there can be one. The
    signature of a producer without operands decides what `find` gives for its result. If just one
    op is on the way, the answer follows from the value's type, that op's signature, and its
    producer's signature and number of operands, if it has one. A block argument has no constant.
    """

    find: Callable[[Value, list[Op]], object]
    may_find: Callable[[Op], bool]


class Reads(NamedTuple):
    """What a constraint's answer can depend on.

    It goes at most `depth` producers up from an argument. Of a producer for which `through` is
    false, only the signature matters.

    With `constant`, all that matters of the first argument is its type and the constant behind it,
    without which there is no match. The other arguments are attributes and types.
    """

    extent: Extent
    depth: int = 0
    through: Callable[[Op], bool] | None = None
    constant: ConstantLookup | None = None


class Native(NamedTuple):
    name: str
    is_rewrite: bool
    function: Callable[..., object]
    reads: Reads | None = None  # None if it may read anything


def native_of(function: object) -> Native | None:
    found = getattr(function, "__pdl_native__", None)
    if not isinstance(found, Native) or not callable(function):
        return None
    if found.function is function:
        return found
    return found._replace(function=function)  # another decorator may have copied the mark


def _mark(
    function: _F | None, name: str | None, is_rewrite: bool, reads: Reads | None = None
) -> _F | Callable[[_F], _F]:
    def mark(function: _F) -> _F:
        native = Native(name or function.__name__, is_rewrite, function, reads)
        if isinstance(function, types.MethodType):  # which takes no attributes
            function = typing.cast("_F", functools.wraps(function)(functools.partial(function)))
        function.__pdl_native__ = native  # type: ignore[attr-defined]
        return function

    if function is not None and not callable(function):
        raise TypeError(f"expected a function; to name a native, write name={function!r}")
    return mark if function is None else mark(function)


def _reads(
    extent: Extent | None, depth: int | None, through: Callable[[Op], bool] | None
) -> Reads | None:
    if extent is not None and extent not in typing.get_args(Extent):
        choices = ", ".join(map(repr, typing.get_args(Extent)))
        raise ValueError(f"reads must be one of {choices}, not {extent!r}")
    if extent not in ("producers", "users"):
        if depth is not None or through is not None:
            raise ValueError("depth and through need reads='producers' or reads='users'")
        return None if extent is None else Reads(extent)
    if not isinstance(depth, int) or depth < 0:
        raise ValueError(f"reads={extent!r} needs a depth: how many producers up it may look")
    if through is not None and not callable(through):
        raise TypeError("through must be a function that takes an op")
    return Reads(extent, depth, through)


@overload
def constraint(function: _F, /) -> _F: ...
@overload
def constraint(
    *,
    name: str | None = None,
    reads: Extent | None = None,
    depth: int | None = None,
    through: Callable[[Op], bool] | None = None,
) -> Callable[[_F], _F]: ...
def constraint(
    function: _F | None = None,
    /,
    *,
    name: str | None = None,
    reads: Extent | None = None,
    depth: int | None = None,
    through: Callable[[Op], bool] | None = None,
) -> _F | Callable[[_F], _F]:
    """Mark a function as the native constraint of the same name, or of `name`.

    It returns whether it holds. If the rule declares results, it returns those (several as a
    tuple), or None for no match. An argument that is not of its annotated class, such as
    `IntegerAttr`, means no match too. It must not change the IR.

    `reads` promises that it looks no further than its "arguments", their "signature", their
    "producers" or their "users". The last two take a `depth`, and perhaps `through`. Rules then
    run faster: answers are remembered, and after a change fewer ops are tried again.
    """
    return _mark(function, name, False, _reads(reads, depth, through))


@overload
def rewrite(function: _F, /) -> _F: ...
@overload
def rewrite(*, name: str | None = None) -> Callable[[_F], _F]: ...
def rewrite(function: _F | None = None, /, *, name: str | None = None) -> _F | Callable[[_F], _F]:
    """Mark a function as the native rewrite of the same name, or of `name`.

    It takes the `Rewriter` and then the rule's arguments, and returns its declared results.
    """
    return _mark(function, name, True)


def reading_constant(lookup: ConstantLookup) -> Callable[[_F], _F]:
    """Narrow what a built-in constraint declares: see `Reads.constant`."""

    def mark(function: _F) -> _F:
        native = native_of(function)
        assert native is not None and native.reads is not None
        reads = native.reads._replace(constant=lookup)
        function.__pdl_native__ = native._replace(reads=reads)  # type: ignore[attr-defined]
        return function

    return mark


def kinds_of(annotation: object) -> set[str] | None:
    """The kinds of register that an annotation admits; None if it says nothing that we know."""
    origin, args = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        members = [kinds_of(arg) for arg in args if arg is not type(None)]
        return None if None in members else {kind for kinds in members for kind in kinds or ()}
    if origin in _SEQUENCES and args:
        elements = kinds_of(args[0])
        return elements and {f"{kind}s" for kind in elements}
    if annotation in (bool, int, float, str, bytes):
        return set()  # an attribute is never equal to one, so a test of it would fail in silence
    if origin is None and isinstance(annotation, type):
        return {kind for kind, cls in CLASSES.items() if issubclass(annotation, cls)} or None
    return None


def classes_of(annotation: object) -> tuple[type, ...]:
    """The classes of which a single argument must be one."""
    members = typing.get_args(annotation) or (annotation,)
    return tuple(m for m in members if typing.get_origin(m) is None and isinstance(m, type))
