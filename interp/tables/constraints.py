"""ODS constraints as Python predicates.

A table holds each constraint that can be stated exactly as a TEST:

    "Anything" | a key of KINDS            the subject is of that kind
    ["all", TEST...] | ["any", TEST...] | ["not", TEST]
    ["is", text]                           it is spelled so, such as "f32"
    ["dialect", "#arith.overflow"]         it is that attribute or type of a dialect
    ["trait", name]                        it is an op with that trait or interface
    [a key of PARTS, TEST]                 it has that part, which passes the test
    ["each", TEST]                         it is an array or a tuple, and all its items pass
    [a key of MEASURES, low, high]         it has that measure, within the bounds (null: none)
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from interp.ir import attributes as attrs
from interp.ir import types
from interp.ir.attributes import Attribute
from interp.ir.core import Op
from interp.ir.opinfo import Test
from interp.ir.types import Type
from interp.tables.table import Table

Subject = Type | Attribute | Op
Predicate = Callable[[Subject], bool]


def _instance(*classes: type) -> Predicate:
    return lambda subject: isinstance(subject, classes)


def _signedness(signedness: str) -> Predicate:
    return lambda it: isinstance(it, types.IntegerType) and it.signedness == signedness


def _keyword(*keywords: str) -> Predicate:
    return lambda it: isinstance(it, attrs.TextAttr) and it.keyword in keywords


def _dense_of(*classes: type) -> Predicate:
    def holds(subject: Subject) -> bool:
        from interp.ir.dense import DenseAttr

        return isinstance(subject, DenseAttr) and isinstance(subject.type.element, classes)

    return holds


def _rank(subject: Subject) -> int | None:
    if isinstance(subject, types.ShapedType) and subject.shape is not None:
        return len(subject.shape)
    return None


_DECODED_ELEMENTS = _dense_of(Type)
_ELEMENTS_AS_TEXT = _keyword("dense", "sparse", "dense_resource")

KINDS: dict[str, Predicate] = {
    "Anything": lambda _: True,
    "IntegerType": _instance(types.IntegerType),
    "Signless": _signedness(""),
    "Signed": _signedness("s"),
    "Unsigned": _signedness("u"),
    "FloatType": _instance(types.FloatType),
    "ComplexType": _instance(types.ComplexType),
    "TupleType": _instance(types.TupleType),
    "FunctionType": _instance(types.FunctionType),
    "ShapedType": _instance(types.ShapedType),
    "TensorType": _instance(types.TensorType),
    "BaseMemRefType": _instance(types.MemRefType),
    "VectorType": _instance(types.VectorType),
    "Ranked": lambda it: isinstance(it, types.ShapedType) and it.shape is not None,
    "Static": lambda it: isinstance(it, types.ShapedType) and it.count is not None,
    "Scalable": lambda it: isinstance(it, types.VectorType) and bool(it.scalable),
    "UnitAttr": _instance(attrs.UnitAttr),
    "IntegerAttr": _instance(attrs.IntegerAttr),
    "FloatAttr": _instance(attrs.FloatAttr),
    "StringAttr": _instance(attrs.StringAttr),
    "TypeAttr": _instance(attrs.TypeAttr),
    "ArrayAttr": _instance(attrs.ArrayAttr),
    "DictionaryAttr": _instance(attrs.DictAttr),
    "DenseArrayAttr": _instance(attrs.DenseArrayAttr),
    "LocationAttr": _instance(attrs.LocationAttr),
    "SymbolRefAttr": _instance(attrs.SymbolRefAttr),
    "FlatSymbolRefAttr": lambda it: isinstance(it, attrs.SymbolRefAttr) and len(it.path) == 1,
    "AffineMapAttr": _keyword("affine_map"),
    "IntegerSetAttr": _keyword("affine_set"),
    "DenseStringElementsAttr": _keyword("dense"),
    "DenseIntElementsAttr": _dense_of(types.IntegerType, types.IndexType),
    "DenseFPElementsAttr": _dense_of(types.FloatType),
    "ElementsAttr": lambda it: _DECODED_ELEMENTS(it) or _ELEMENTS_AS_TEXT(it),
    "TypedAttr": lambda it: isinstance(it, Attribute) and it.type is not None,
}

PARTS: dict[str, Callable[[Subject], Subject | None]] = {
    "element": lambda it: getattr(it, "element", None),
    "element_or_self": lambda it: types.element_type(it) if isinstance(it, Type) else None,
    "type": lambda it: it.type if isinstance(it, Attribute) else None,
    "value": lambda it: it.value if isinstance(it, attrs.TypeAttr) else None,
}

MEASURES: dict[str, Callable[[Subject], int | None]] = {
    "width": lambda it: it.width if isinstance(it, types.IntegerType | types.FloatType) else None,
    "rank": _rank,
    "count": lambda it: it.count if isinstance(it, types.ShapedType) else None,
    "size": lambda it: (
        len(it.values) if isinstance(it, attrs.ArrayAttr | attrs.DenseArrayAttr) else None
    ),
    "number": lambda it: it.value if isinstance(it, attrs.IntegerAttr) else None,
}


def passes(test: Test, subject: Subject) -> bool:
    if isinstance(test, str):
        return KINDS[test](subject)
    head, *rest = test
    if head == "all":
        return all(passes(part, subject) for part in rest)
    if head == "any":
        return any(passes(part, subject) for part in rest)
    if head == "not":
        return not passes(rest[0], subject)
    if head == "is":
        return isinstance(subject, Type) and subject.text == rest[0]
    if head == "trait":
        return isinstance(subject, Op) and subject.has_trait(rest[0])
    if head == "dialect":
        found = re.match(r"([#!][\w$]+)[.<]([\w$.]+)", getattr(subject, "spelling", ""))
        return found is not None and f"{found[1]}.{found[2]}" == rest[0]
    if head == "each":
        if isinstance(subject, attrs.ArrayAttr):
            return all(passes(rest[0], item) for item in subject.values)
        if isinstance(subject, types.TupleType):
            return all(passes(rest[0], item) for item in subject.types)
        return False
    if head in PARTS:
        part = PARTS[head](subject)
        return part is not None and passes(rest[0], part)
    size = MEASURES[head](subject)
    low, high = rest
    return size is not None and (low is None or low <= size) and (high is None or size <= high)


def ods_constraint(name: str, tables: Iterable[Table] = ()) -> Predicate | None:
    """The ODS constraint of that name, or None if it is unknown or cannot be tested exactly.

    `tables` are the user's; their definitions come before the bundled ones.
    """
    from interp.tables.includes import bundled_constraints

    entry = next((t.constraints[name] for t in tables if name in t.constraints), None)
    entry = entry or bundled_constraints().get(name)
    test = entry.get("test") if entry else None
    return None if test is None else lambda subject: passes(test, subject)
