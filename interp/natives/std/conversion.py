"""The natives of `convert.pdll`. They import conversion late, as most runs convert no type."""

from interp.ir.attributes import StringAttr
from interp.ir.core import Op, Value
from interp.ir.types import Type
from interp.natives.declare import constraint, rewrite
from interp.rewrite.casts import LONGEST_CHAIN, cast_source, is_cast
from interp.rewrite.rewriter import Rewriter


@rewrite(name="CastTo")
def cast_to(rewriter: Rewriter, value: Value, type_: Type) -> Value:
    return rewriter.conversion.cast(value, type_)


@rewrite(name="ConvertType")
def convert_type(rewriter: Rewriter, op: Op, old: Type, new: Type) -> None:
    rewriter.conversion.convert(op, old, new)


@constraint(name="CarriedType", reads="producers", depth=0)
def carried_type(op: Op, name: StringAttr) -> Type | None:
    from interp.rewrite.conversion import carried_types
    from interp.tables.definitions import name_of

    for type_ in carried_types(op):
        head = name_of(type_.text) or type_.text.partition("<")[0]
        if name.value in (type_.text, head, head.partition(".")[0]):
            return type_
    return None


@constraint(name="ReplaceType", reads="arguments")
def replace_type(type_: Type, old: Type, new: Type) -> Type | None:
    from interp.tables.nested_types import replace_types

    try:
        return replace_types(type_, old, new)
    except ValueError:
        return None


@constraint(name="_CastSource", reads="producers", depth=LONGEST_CHAIN, through=is_cast)
def source_of_cast(value: Value, type_: Type) -> Value | None:
    return cast_source(value, type_)
