"""The rewriter as a user's native sees it: each argument is checked before the IR changes.

The rewriter proper trusts its callers. Given a string for a type, it would build an op that fails
only when it is printed, far from the native at fault, or that prints as something else.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from interp.ir.attributes import EMPTY, Attribute, DictAttr, SymbolRefAttr
from interp.ir.core import Op, Value
from interp.ir.types import Type
from interp.rewrite import rewriter
from interp.support.diagnostics import shorten
from interp.tables.literals import respelled

_T = TypeVar("_T")
_Entry = TypeVar("_Entry", bound=Attribute | None)


class Rewriter:
    """Changes the IR for a native rewrite. New ops go before the rule's root."""

    __slots__ = ("_inner", "_refusal")

    def __init__(self, inner: rewriter.Rewriter) -> None:
        self._inner = inner
        self._refusal: rewriter.RewriteError | None = None

    def create(
        self,
        name: str,
        operands: Iterable[Value] = (),
        attributes: Mapping[str, Attribute] | DictAttr = EMPTY,
        types: Iterable[Type] | None = None,
    ) -> Op:
        """Build an op and insert it. Without `types`, they are inferred from the op's table."""
        if not _one(name, str, "the name"):
            raise ValueError("the name of an op cannot be empty")
        values = _each(operands, Value, "the operands")
        given = _attributes(attributes, may_remove=False)
        result_types = None if types is None else _each(types, Type, "the types")
        with self._change():
            return self._inner.create(name, values, given, result_types)

    def replace(self, op: Op, values: Iterable[Value]) -> None:
        """Replace the results of `op` with `values`, and erase it."""
        with self._change():
            self._inner.replace(_one(op, Op, "the op"), _each(values, Value, "the replacements"))

    def replace_uses(self, old: Value, new: Value) -> None:
        """Make every user of `old` use `new`."""
        with self._change():
            self._inner.replace_uses(_one(old, Value, "'old'"), _one(new, Value, "'new'"))

    def erase(self, op: Op) -> None:
        """Erase `op` and all inside it. Nothing else may use its results."""
        with self._change():
            self._inner.erase(_one(op, Op, "the op"))

    def set_operands(self, op: Op, operands: Iterable[Value]) -> None:
        """Give `op` other operands."""
        values = _each(operands, Value, "the operands")
        if values != _one(op, Op, "the op").operands:
            with self._change():
                self._inner.set_operands(op, values)

    def set_attributes(self, op: Op, changes: Mapping[str, Attribute | None]) -> None:
        """Add or replace attributes, and remove those that map to None."""
        with self._change():
            target = _one(op, Op, "the op")
            self._inner.set_attributes(target, _attributes(changes, may_remove=True))

    def add_body(self, op: Op, types: Iterable[Type] = ()) -> tuple[Value, ...]:
        """Give a new op its next region, and return its arguments. New ops go there until
        `end_body`.
        """
        with self._change():
            regions = self._inner.regions
            return regions.add_body(_one(op, Op, "the op"), _each(types, Type, "the types"))

    def end_body(self, op: Op, values: Iterable[Value] | None = None) -> None:
        """End the open body of `op`: with a terminator that yields `values`, or else as it is."""
        with self._change():
            if values is None:
                self._inner.regions.end_body(_one(op, Op, "the op"))
            else:
                yielded = _each(values, Value, "the values")
                self._inner.regions.yield_values(_one(op, Op, "the op"), yielded)

    def clone(
        self, op: Op, operands: Iterable[Value] | None = None, types: Iterable[Type] | None = None
    ) -> Op:
        """Copy `op` with its attributes and regions, and if given, other operands or types."""
        _one(op, Op, "the op")
        values = op.operands if operands is None else _each(operands, Value, "the operands")
        results = op.signature.result_types if types is None else _each(types, Type, "the types")
        with self._change():
            return self._inner.regions.clone(op, values, results)

    def take_body(self, source: Op, target: Op) -> None:
        """Move the regions of `source`, which must then be replaced or erased, to a new op."""
        with self._change():
            self._inner.regions.take_body(
                _one(source, Op, "'source'"), _one(target, Op, "'target'")
            )

    def inline_body(self, op: Op, arguments: Iterable[Value] = (), region: int = 0) -> list[Value]:
        """Copy the ops of a region to where new ops go, and return the values that it yields."""
        values = _each(arguments, Value, "the arguments")
        index = _one(region, int, "the region")
        with self._change():
            return self._inner.regions.inline_body(_one(op, Op, "the op"), index, values)

    def add_function(self, name: str, inputs: Iterable[Type], results: Iterable[Type]) -> Op:
        """Make a private function for `add_body` to fill. A name that is taken gets a number."""
        types = _each(inputs, Type, "the inputs"), _each(results, Type, "the results")
        with self._change():
            return self._inner.functions.add(_one(name, str, "the name"), *types)

    def outline(self, root: Op, name: str, inputs: Iterable[Value]) -> SymbolRefAttr:
        """Make a function of the ops between `inputs` and `root`, and return its symbol."""
        values = _each(inputs, Value, "the inputs")
        with self._change():
            functions = self._inner.functions
            return functions.outline(
                _one(root, Op, "the root"), _one(name, str, "the name"), values
            )

    def cast(self, value: Value, type: Type) -> Value:
        """The value as one of `type`, through a cast if need be. Casts there and back cancel."""
        with self._change():
            conversion = self._inner.conversion
            return conversion.cast(_one(value, Value, "the value"), _one(type, Type, "the type"))

    def convert_type(self, op: Op, old: Type, new: Type) -> None:
        """Put `new` for `old` in all that goes into, through and out of `op`, with casts around."""
        types = _one(old, Type, "'old'"), _one(new, Type, "'new'")
        with self._change():
            self._inner.conversion.convert(_one(op, Op, "the op"), *types)

    @contextmanager
    def _change(self) -> Iterator[None]:
        try:
            yield
        except rewriter.RewriteError as refusal:
            self._refusal = refusal
            raise


def confirm(used: Rewriter) -> None:
    """A refused change may be half made, so it stands even if the native caught the exception."""
    if used._refusal is not None:
        raise used._refusal


def shown(value: object) -> str:
    """A native's value for a message, without any address."""
    text = repr(value)
    return f"a {type(value).__name__}" if " at 0x" in text else shorten(text)


def _one(value: object, wanted: type[_T], what: str) -> _T:
    if not isinstance(value, wanted):
        raise TypeError(f"{what} must be of class {wanted.__name__}, not {shown(value)}")
    check_parts(value)
    return respelled(value)


def _each(values: object, wanted: type[_T], what: str) -> tuple[_T, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"{what} must be a sequence of {wanted.__name__}, not {shown(values)}")
    return tuple([_one(value, wanted, f"each of {what}") for value in values])


def _attributes(
    given: Mapping[str, _Entry] | DictAttr, may_remove: bool
) -> dict[str, _Entry | Attribute]:
    for key, value in given.items():
        if not _one(key, str, "the name of an attribute"):
            raise ValueError("the name of an attribute cannot be empty")
        if value is not None or not may_remove:
            _one(value, Attribute, f"the attribute '{shorten(key)}'")
    return {key: respelled(value) for key, value in given.items()}


def check_parts(value: object) -> None:
    """Refuse a type or an attribute that was built from wrong parts, which printing it reveals."""
    if isinstance(value, Type) or (isinstance(value, Attribute) and not value.deferred):
        try:
            str(value)
        except (AttributeError, TypeError):
            kind = type(value).__name__
            hint = "; use FloatAttr.of(number, type)" if kind == "FloatAttr" else ""
            raise TypeError(f"the {kind} was built from the wrong kind of part{hint}") from None
