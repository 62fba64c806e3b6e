"""Turning the C++ predicates of ODS constraints into the tests of `constraints.py`.

ODS builds its predicates from a few dozen fixed phrases. Anything else has no test: we never guess.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from interp.ir.floats import FORMATS
from interp.ir.opinfo import Test
from interp.tables.constraints import KINDS


class _Inexact(Exception):
    """The predicate has a phrase that we do not know."""


def combine(head: str, *parts: Test) -> Test:
    """An "all" or "any" test, flattened."""
    flat: list[Test] = []
    for part in parts:
        for item in part[1:] if isinstance(part, list) and part[0] == head else [part]:
            if item not in flat and (head, item) != ("all", "Anything"):
                flat.append(item)
    if head == "all" and not flat:
        return "Anything"
    return flat[0] if len(flat) == 1 else [head, *flat]


def _dense_array(element: str) -> Test:
    return ["all", "DenseArrayAttr", ["element", ["is", element]]]


_INDEX: Test = ["is", "index"]
_CLASSES: dict[str, Test] = {
    **{name: name for name in KINDS if name.endswith(("Type", "Attr"))},
    "Type": "Anything",
    "Attribute": "Anything",
    "IndexType": _INDEX,
    "NoneType": ["is", "none"],
    "BFloat16Type": ["is", "bf16"],
    "FloatTF32Type": ["is", "tf32"],
    **{f"Float{name[1:]}Type": ["is", name] for name in FORMATS if name[0] == "f"},
    "RankedTensorType": ["all", "TensorType", "Ranked"],
    "UnrankedTensorType": ["all", "TensorType", ["not", "Ranked"]],
    "MemRefType": ["all", "BaseMemRefType", "Ranked"],
    "UnrankedMemRefType": ["all", "BaseMemRefType", ["not", "Ranked"]],
    "FixedVectorType": ["all", "VectorType", ["not", "Scalable"]],
    "ScalableVectorType": "Scalable",
    "BoolAttr": ["all", "IntegerAttr", ["type", ["is", "i1"]]],
    "DenseBoolArrayAttr": _dense_array("i1"),
    **{
        f"Dense{name.upper()}ArrayAttr": _dense_array(name)
        for name in ("i8", "i16", "i32", "i64", "f32", "f64")
    },
}
_METHODS: dict[str, Test] = {
    "isInteger": "IntegerType",
    "isSignlessInteger": "Signless",
    "isSignedInteger": "Signed",
    "isUnsignedInteger": "Unsigned",
    "isIndex": _INDEX,
    "isFloat": "FloatType",
    "isSignlessIntOrIndex": ["any", "Signless", _INDEX],
    "isIntOrIndex": ["any", "IntegerType", _INDEX],
    "isIntOrFloat": ["any", "IntegerType", "FloatType"],
    "isSignlessIntOrFloat": ["any", "Signless", "FloatType"],
    "isIntOrIndexOrFloat": ["any", "IntegerType", _INDEX, "FloatType"],
    "isSignlessIntOrIndexOrFloat": ["any", "Signless", _INDEX, "FloatType"],
    "hasRank": "Ranked",
    "hasStaticShape": "Static",
    "isScalable": "Scalable",
    "hasTrait<ValueSemantics>": ["any", "TensorType", "VectorType"],
    **{f"is{name.upper()}": ["is", name] for name in FORMATS},
    **{f"isFloat{name[1:]}": ["is", name] for name in FORMATS if name[0] == "f"},  # LLVM 19
}
_PREFIXES = {"isSignlessInteger": "i", "isSignedInteger": "si", "isUnsignedInteger": "ui"}
_STEPS = {
    "getType": "type",
    "getElementType": "element",
    "getValue": "value",
    "getElementTypeOrSelf": "element_or_self",
}
_MEASURES = {"getRank": "rank", "getNumElements": "count", "size": "size", "getWidth": "width"}

# A subject is a variable and the calls that lead from it to one of its parts.
_SUBJECT = rf"([\w$]+(?:\.(?:{'|'.join(_STEPS)})\(\))*?)"
_CAST = re.compile(rf"\bcast<[\w:]+>\({_SUBJECT}\)")
_OR_SELF = re.compile(rf"\bgetElementTypeOrSelf\({_SUBJECT}\)")
_APPLIED = re.compile(rf"\[\]\(Type(\w+)\)\{{return(.*);\}}\({_SUBJECT}\)")
_EACH = re.compile(rf"all_of\({_SUBJECT},\[&?\]\(Attribute(\w+)\)\{{return(.*);\}}\)")
_ISA = re.compile(rf"isa<([\w:,]+)>\({_SUBJECT}\)")
_METHOD = re.compile(rf"{_SUBJECT}\.([\w<>]+)\((\d{{0,9}})\)")
_MEASURE = re.compile(rf"{_SUBJECT}\.({'|'.join(_MEASURES)})\(\)([<>]=?|==)(\d{{1,18}})")
_EQUALS = re.compile(rf"{_SUBJECT}\.getValue\(\)\.eq\(APInt\(\d+,(\d{{1,18}})\)\)")
_INTEGER = re.compile(rf"{_SUBJECT}\.getInt\(\)==(\d{{1,18}})")  # an enum's case before LLVM 21


def translate(cpp: str, classes: Mapping[str, Test]) -> Test | None:
    """The test for a predicate on `$_self`. `classes` has the tests for dialects' C++ classes."""
    text = re.sub(r"\s+", "", without_namespaces(cpp))
    count = 1
    while count:
        text, casts = _CAST.subn(r"\1", text)
        text, others = _OR_SELF.subn(r"\1.getElementTypeOrSelf()", text)
        count = casts + others
    try:
        return _expression(text, "$_self", {**_CLASSES, **classes})
    except _Inexact:
        return None


def without_namespaces(cpp: str) -> str:
    """Drop MLIR's and LLVM's own namespaces, and keep those of dialects."""
    return re.sub(r"(?<![\w:])(?:::)?(?:(?:mlir|llvm)::)?", "", cpp)


def _split(text: str, operator: str) -> list[str]:
    """Split where the operator is outside all brackets; no parts if brackets close too early."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r"[(){}]|&&|\|\|", text):
        depth += (token[0] in "({") - (token[0] in ")}")
        if depth < 0:
            return []
        if depth == 0 and token[0] == operator:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]


def _expression(text: str, variable: str, classes: Mapping[str, Test]) -> Test:
    for operator, head in (("||", "any"), ("&&", "all")):
        if len(parts := _split(text, operator)) > 1:
            return combine(head, *[_expression(part, variable, classes) for part in parts])
    if text.startswith("(") and text.endswith(")") and _split(text[1:-1], ""):
        return _expression(text[1:-1], variable, classes)
    if text.startswith("!") and text.endswith((")", "true")):  # `!` binds before a comparison
        return ["not", _expression(text[1:], variable, classes)]
    if text in ("true", variable):  # a variable alone is tested for null
        return "Anything"
    subject, test = _phrase(text, classes)
    root, *steps = subject.replace("()", "").split(".")
    if root != variable:
        raise _Inexact
    for step in reversed(steps):
        test = test if test == "Anything" else [_STEPS[step], test]
    return test


def _phrase(text: str, classes: Mapping[str, Test]) -> tuple[str, Test]:
    """A phrase's subject, and what it asks of it."""
    if found := _APPLIED.fullmatch(text):
        return found[3], _expression(found[2], found[1], classes)
    if found := _EACH.fullmatch(text):
        return found[1], ["each", _expression(found[3], found[2], classes)]
    if (found := _ISA.fullmatch(text)) and all(name in classes for name in found[1].split(",")):
        return found[2], combine("any", *[classes[name] for name in found[1].split(",")])
    if found := _EQUALS.fullmatch(text) or _INTEGER.fullmatch(text):
        return found[1], ["number", int(found[2]), int(found[2])]
    if found := _MEASURE.fullmatch(text):
        size = int(found[4])
        bounds: dict[str, list[int | None]] = {
            "==": [size, size],
            ">=": [size, None],
            ">": [size + 1, None],
            "<=": [None, size],
            "<": [None, size - 1],
        }
        return found[1], [_MEASURES[found[2]], *bounds[found[3]]]
    if (found := _METHOD.fullmatch(text)) and found[2] in _METHODS:
        subject, method, width = found.groups()
        if not width:
            return subject, _METHODS[method]
        if method in _PREFIXES:
            return subject, ["is", _PREFIXES[method] + width]
        return subject, combine("all", _METHODS[method], ["width", int(width), int(width)])
    raise _Inexact
