"""The ops of the `pdl` and `pdl_interp` dialects: one definition each, for reading and writing.

`operands` and `results` give kinds as the bytecode's `Form` does; `?` marks what may be left out.
In `syntax`, words are separated by spaces:

    %group      operands                 $key        an attribute
    %group:     operands and their types types       the result types
    (? ... ?)   present if its fields are ^          the successors
    {}          further attributes       attributes  the same, after that keyword
    <name>      a phrase of its own      any other word stands for itself
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from attrs import Factory, frozen

from interp.bytecode.program import TYPE, TYPES, VALUE, VALUES
from interp.ir.opinfo import OPTIONAL, SINGLE, VARIADIC
from interp.tables.table import Table
from pdl.frontends.mlir.codecs import (
    A_TYPE,
    ANY,
    ANY_ARRAY,
    BENEFIT,
    BOOLEAN,
    COUNTS,
    FLAG,
    INDEX,
    RANGE_OF,
    REFERENCE,
    STRING,
    STRING_ARRAY,
    SYMBOL,
    TYPE_ARRAY,
    TYPE_ARRAYS,
    Codec,
)

if TYPE_CHECKING:
    from interp.ir.table_json import GroupRecord, OpRecord

NEGATED = "isNegated"

Syntax: TypeAlias = "tuple[str | Syntax, ...]"


@frozen
class Definition:
    """`successors` is -1 for a switch. `operand_for` gives the operand's kind from the result's."""

    syntax: str
    operands: Mapping[str, str] = Factory(dict)
    attributes: Mapping[str, Codec] = Factory(dict)
    results: str | None = None
    optional: tuple[str, ...] = ()  # of the attributes
    successors: int = 0
    traits: tuple[str, ...] = ()
    parent: str | None = None
    has_region: bool = False
    operand_for: Mapping[str, str] = Factory(dict)

    @property
    def has_segments(self) -> bool:
        return sum(arity(kinds) != SINGLE for kinds in self.operands.values()) > 1

    @property
    def names_key(self) -> str:
        """The attribute that has the names of the `<named>` operands."""
        return next(key for key in self.attributes if key.endswith("Names"))


def arity(kinds: str) -> str:
    if kinds.endswith("..."):
        return VARIADIC
    return OPTIONAL if kinds.endswith("?") else SINGLE


@cache
def allowed(kinds: str) -> tuple[str, ...]:
    names = kinds.rstrip(".?")
    return (*RANGE_OF, *RANGE_OF.values()) if names == "*" else tuple(names.split("|"))


@cache
def parse_syntax(text: str) -> Syntax:
    """The words, with each optional part as a tuple."""
    groups: list[list[str | Syntax]] = [[]]
    for word in text.split():
        if word == "(?":
            groups.append([])
        elif word == "?)":
            inner = tuple(groups.pop())
            groups[-1].append(inner)
        else:
            groups[-1].append(word)
    return tuple(groups[0])


_OP = {"op": "op"}
_ARGS = {"args": "*..."}
_LISTS = {"operands": "value|values...", "attributes": "attribute...", "types": "type|types..."}
_RANGES = "|".join(RANGE_OF.values())
_ITEMS = "|".join(RANGE_OF)
_NEW_OP = "(? ( %operands: ) ?) <named>"


def _constraint(tail: str = "", successors: int = 0) -> Definition:
    syntax = "$name ( %args: ) (? is_negated = <negated> ?) (? : types ?) {}" + tail
    return Definition(
        syntax, _ARGS, {"name": STRING, NEGATED: BOOLEAN}, "*...", (NEGATED,), successors
    )


def _operand(type_kind: str, kind: str) -> Definition:
    return Definition("(? : %type ?) {}", {"type": f"{type_kind}?"}, {}, kind)


def _type(key: str, codec: Codec, kind: str) -> Definition:
    return Definition(f"{{}} (? : ${key} ?)", {}, {key: codec}, kind, (key,))


def _test(
    syntax: str, subject: str, attributes: Mapping[str, Codec], optional: tuple[str, ...] = ()
) -> Definition:
    operands = {"subject": subject}
    return Definition(syntax + " {} -> ^", operands, attributes, optional=optional, successors=2)


def _switch(subject: str, cases: Codec) -> Definition:
    syntax = "%subject to $caseValues <cases>"
    if subject == "op":
        syntax = f"of {syntax}"
    return Definition(syntax, {"subject": subject}, {"caseValues": cases}, successors=-1)


_REWRITE = Definition("$name (? ( %args: ) ?) (? : types ?) {}", _ARGS, {"name": STRING}, "*...")
_RANGE = Definition(
    "(? %items: ?) <range> {}", {"items": "value|values|type|types..."}, {}, "values|types"
)
_BY_INDEX = Definition("$index of %op {}", _OP, {"index": INDEX}, "value")
_GROUP = Definition(
    "(? $index ?) of %op : types {}", _OP, {"index": INDEX}, "value|values", ("index",)
)
_COUNT = _test(
    "of %subject is (? at_least $compareAtLeast ?) $count",
    "op",
    {"count": INDEX, "compareAtLeast": FLAG},
    optional=("compareAtLeast",),
)

_PDL = {
    "apply_native_constraint": _constraint(),
    "apply_native_rewrite": _REWRITE,
    "attribute": Definition(
        "(? : %type ?) (? = $value ?) attributes",
        {"type": "type?"},
        {"value": ANY},
        "attribute",
        optional=("value",),
    ),
    "erase": Definition("%op {}", _OP),
    "operand": _operand(TYPE, VALUE),
    "operands": _operand(TYPES, VALUES),
    "operation": Definition(
        f"(? $opName ?) {_NEW_OP} (? -> ( %types: ) ?) {{}}",
        _LISTS,
        {"opName": STRING, "attributeValueNames": STRING_ARRAY},
        "op",
        optional=("opName",),
    ),
    "pattern": Definition(
        "(? $sym_name ?) : benefit ( $benefit ) attributes <region>",
        attributes={"benefit": BENEFIT, "sym_name": SYMBOL},
        optional=("sym_name",),
        traits=("IsolatedFromAbove", "SingleBlock"),
        has_region=True,
    ),
    "range": _RANGE,
    "replace": Definition(
        "%op with (? ( %values: ) ?) (? %other ?) {}",
        {"op": "op", "other": "op?", "values": "value|values..."},
    ),
    "result": _BY_INDEX,
    "results": Definition(
        "(? $index ?) of %op <group> {}", _OP, {"index": INDEX}, "value|values", ("index",)
    ),
    "rewrite": Definition(
        "(? %root ?) (? with $name (? ( %args: ) ?) ?) (? <region> ?) attributes",
        {"root": "op?", **_ARGS},
        {"name": STRING},
        optional=("name",),
        traits=("Terminator", "NoTerminator", "SingleBlock"),
        has_region=True,
    ),
    "type": _type("constantType", A_TYPE, TYPE),
    "types": _type("constantTypes", TYPE_ARRAY, TYPES),
}

_PDL_INTERP = {
    "apply_constraint": _constraint(" -> ^", successors=2),
    "apply_rewrite": _REWRITE,
    "are_equal": Definition("<pair> {} -> ^", {"left": "*", "right": "*"}, successors=2),
    "branch": Definition("^ {}", successors=1),
    "check_attribute": _test("%subject is $constantValue", "attribute", {"constantValue": ANY}),
    "check_operand_count": _COUNT,
    "check_operation_name": _test("of %subject is $name", "op", {"name": STRING}),
    "check_result_count": _COUNT,
    "check_type": _test("%subject is $type", TYPE, {"type": A_TYPE}),
    "check_types": _test("%subject are $types", TYPES, {"types": TYPE_ARRAY}),
    "continue": Definition("{}", traits=("Terminator",), parent="pdl_interp.foreach"),
    "create_attribute": Definition("$value attributes", {}, {"value": ANY}, "attribute"),
    "create_operation": Definition(
        f"$name {_NEW_OP} (? -> (? < inferred > $inferredResultTypes ?) (? ( %types: ) ?) ?) {{}}",
        _LISTS,
        {"name": STRING, "inputAttributeNames": STRING_ARRAY, "inferredResultTypes": FLAG},
        "op",
        optional=("inferredResultTypes",),
    ),
    "create_range": _RANGE,
    "create_type": Definition("$value {}", {}, {"value": A_TYPE}, TYPE),
    "create_types": Definition("$value {}", {}, {"value": TYPE_ARRAY}, TYPES),
    "erase": Definition("%op {}", _OP),
    "extract": Definition(
        "$index of <derived> {}",
        {"subject": _RANGES},
        {"index": INDEX},
        _ITEMS,
        operand_for=RANGE_OF,
    ),
    "finalize": Definition("{}", traits=("Terminator",)),
    "foreach": Definition("<loop> {} -> ^", {"subject": _RANGES}, successors=1, has_region=True),
    "func": Definition(
        "$sym_name <function>",
        attributes={"sym_name": SYMBOL, "function_type": A_TYPE},
        traits=("IsolatedFromAbove",),
        has_region=True,
    ),
    "get_attribute": Definition("$name of %op {}", _OP, {"name": STRING}, "attribute"),
    "get_attribute_type": Definition("of %subject {}", {"subject": "attribute"}, {}, TYPE),
    "get_defining_op": Definition("of %subject: {}", {"subject": "value|values"}, {}, "op"),
    "get_operand": _BY_INDEX,
    "get_operands": _GROUP,
    "get_result": _BY_INDEX,
    "get_results": _GROUP,
    "get_users": Definition("of %subject: {}", {"subject": "value|values"}, {}, "ops"),
    "get_value_type": Definition(
        "of <derived> {}",
        {"subject": "value|values"},
        results="type|types",
        operand_for={TYPE: VALUE, TYPES: VALUES},
    ),
    "is_not_null": _test("%subject:", "*", {}),
    "record_match": Definition(
        "$rewriter (? ( %args: ) ?) : benefit ( $benefit ) , (? generatedOps ( $generatedOps ) , ?)"
        " loc ( [ %ops ] ) (? , root ( $rootKind ) ?) {} -> ^",
        {**_ARGS, "ops": "op..."},
        {
            "rewriter": REFERENCE,
            "benefit": BENEFIT,
            "generatedOps": STRING_ARRAY,
            "rootKind": STRING,
        },
        optional=("generatedOps", "rootKind"),
        successors=1,
    ),
    "replace": Definition("%op with ( (? %values: ?) ) {}", {**_OP, "values": "value|values..."}),
    "switch_attribute": _switch("attribute", ANY_ARRAY),
    "switch_operand_count": _switch("op", COUNTS),
    "switch_operation_name": _switch("op", STRING_ARRAY),
    "switch_result_count": _switch("op", COUNTS),
    "switch_type": _switch(TYPE, TYPE_ARRAY),
    "switch_types": _switch(TYPES, TYPE_ARRAYS),
}

DEFINITIONS = {
    **{f"pdl.{name}": definition for name, definition in _PDL.items()},
    **{f"pdl_interp.{name}": definition for name, definition in _PDL_INTERP.items()},
}


def op_table() -> Table:
    """What the reader of MLIR text must know. Kinds and attributes are checked by `unpack`."""
    return Table({"ops": {name: _record(name, each) for name, each in DEFINITIONS.items()}})


def _record(name: str, definition: Definition) -> OpRecord:
    def groups(kinds: Mapping[str, str]) -> list[GroupRecord]:
        return [{"name": key, "arity": arity(value)} for key, value in kinds.items()]

    count = definition.successors
    if count < 0:
        successors = {"default": "", "cases": "..."}
    else:
        successors = {str(number + 1): "" for number in range(count)}
    traits = list(definition.traits)
    if count:
        traits.append("Terminator")
    if definition.has_segments:
        traits.append("AttrSizedOperandSegments")
    return {
        "operands": groups(definition.operands),
        "results": groups({"results": definition.results} if definition.results else {}),
        "successors": groups(successors),
        "regions": groups({"body": ""} if definition.has_region else {}),
        "attributes": [{"name": key, "optional": True} for key in definition.attributes],
        "traits": traits,
        "parents": [definition.parent] if definition.parent else [],
        "default_dialect": "pdl" if name.startswith("pdl.") else "",
    }
