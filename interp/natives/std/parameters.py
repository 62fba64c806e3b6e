"""The natives of `fields.pdll`: the parameters of types, and changing those of attributes."""

from interp.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    DictAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    TypeAttr,
)
from interp.ir.types import I1, I64, DialectType, FloatType, IntegerType, Type
from interp.natives.declare import constraint
from interp.syntax.literals import MAX_WIDTH
from interp.tables.hooks import hooks_of


@constraint(name="TypeField", reads="arguments")
def type_field(type_: DialectType, name: StringAttr) -> Attribute | None:
    return (defined_fields(type_) or {}).get(name.value)


@constraint(name="WithTypeField", reads="arguments")
def with_type_field(type_: DialectType, name: StringAttr, value: Attribute) -> Type | None:
    changed = _with_parameter(type_, name.value, value)
    return changed if isinstance(changed, Type) else None


@constraint(name="WithField", reads="arguments")
def with_field(attribute: Attribute, name: StringAttr, value: Attribute) -> Attribute | None:
    if isinstance(attribute, DictAttr):
        return DictAttr({**dict(attribute.items()), name.value: value}) if name.value else None
    if not isinstance(attribute, DialectAttr):
        return None
    hooks = hooks_of(attribute.spelling[1:].partition("<")[0])
    changed = hooks.with_attribute_field(attribute, name.value, value)
    if changed is None and isinstance(
        made := _with_parameter(attribute, name.value, value), Attribute
    ):
        return made
    return changed


@constraint(name="AsType", reads="arguments")
def as_type(attribute: TypeAttr) -> Type:
    return attribute.value


@constraint(name="AsAttr", reads="arguments")
def as_attribute(type_: Type) -> Attribute:
    return TypeAttr(type_)


@constraint(name="IntegerOfWidth", reads="arguments")
def integer_of_width(width: IntegerAttr) -> Type | None:
    return IntegerType(width.value) if 0 < width.value <= MAX_WIDTH else None


def defined_fields(subject: DialectType | DialectAttr) -> dict[str, Attribute] | None:
    """The parameters that are present, as rules see them; None unless a table defines them."""
    # Imported here, as most runs read no parameter.
    from interp.tables.parameters import definition_of, parameters_of

    definition = definition_of(subject)
    if definition is None:
        return None
    return {
        name: _to_attribute(value, definition.parameters[name].kind)
        for name, value in parameters_of(subject).items()
        if value is not None
    }


def _to_attribute(value: object, kind: str) -> Attribute:
    if isinstance(value, tuple):
        if kind == "integer" and all(item < 1 << 63 for item in value):
            return DenseArrayAttr(value)
        return ArrayAttr([_to_attribute(item, kind) for item in value])
    if isinstance(value, int):
        wide = I64 if value < 1 << 63 else IntegerType(64, "u")
        return IntegerAttr(int(value), I1 if kind == "bool" else wide)
    if isinstance(value, float):
        return FloatAttr.of(value)
    if isinstance(value, str):
        return StringAttr(value)
    assert isinstance(value, Type | Attribute)
    return TypeAttr(value) if isinstance(value, Type) else value


def _with_parameter(
    subject: DialectType | DialectAttr, name: str, value: Attribute
) -> Type | Attribute | None:
    from interp.tables.parameters import definition_of, with_parameters

    definition = definition_of(subject)
    info = definition.parameters.get(name) if definition else None
    if info is None:
        return None
    plain: object = _from_attribute(value, info.kind)
    if info.is_list and isinstance(value, ArrayAttr):
        plain = [_from_attribute(item, info.kind) for item in value.values]
    elif info.is_list and isinstance(value, DenseArrayAttr) and value.element is not I1:
        plain = None if isinstance(value.element, FloatType) else value.values
    try:
        return None if plain is None else with_parameters(subject, **{name: plain})
    except ValueError:
        return None


def _from_attribute(value: Attribute, kind: str) -> object:
    if kind == "attribute":
        return value
    if isinstance(value, IntegerAttr) and value.type is I1:
        return bool(value.value)
    if isinstance(value, IntegerAttr | FloatAttr | StringAttr | TypeAttr):
        return value.value
    return None
