"""Getting and setting the parameters of defined types and attributes, for natives.

A native is not told the tables of its run, so they are put in force around each call.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import overload

from interp.ir.attributes import Attribute, DialectAttr
from interp.ir.types import DialectType, Type
from interp.support.diagnostics import PdlError, shorten, suggestion
from interp.tables.definitions import Definition, Parameter, ParameterInfo, name_of
from interp.tables.literals import IN_FORCE, respelled
from interp.tables.registry import Dialects

_CLASSES: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "bool": (bool,),
    "float": (float, int),
    "string": (str,),
    "enum": (str,),
    "type": (Type,),
    "attribute": (Attribute,),
}


def definition_of(subject: Type | Attribute | str) -> Definition | None:
    """Of a type, an attribute or a name, by the tables in force."""
    dialects = IN_FORCE.get()
    text = subject.spelling if isinstance(subject, DialectType | DialectAttr) else subject
    name = name_of(text) if isinstance(text, str) else None
    return dialects.definition(name) if dialects and name else None


def _required_definition(subject: Type | Attribute | str) -> tuple[Definition, Dialects]:
    definition, dialects = definition_of(subject), IN_FORCE.get()
    if definition is None or dialects is None:
        raise ValueError(f"no table of this run gives the parameters of {shorten(str(subject))}")
    return definition, dialects


def parameters_of(subject: Type | Attribute) -> dict[str, Parameter]:
    """The parameters of a dialect's type or attribute, by name, with the defaults filled in."""
    definition, dialects = _required_definition(subject)
    assert isinstance(subject, DialectType | DialectAttr)
    return definition.parameters_of(subject.spelling, dialects)


@overload
def with_parameters(subject: Type, /, **changes: object) -> Type: ...
@overload
def with_parameters(subject: Attribute, /, **changes: object) -> Attribute: ...
@overload
def with_parameters(subject: str, /, **changes: object) -> Type | Attribute: ...
def with_parameters(subject: Type | Attribute | str, /, **changes: object) -> Type | Attribute:
    """The type or attribute with other parameters; from a name such as "!fx.fixed", a new one."""
    definition, dialects = _required_definition(subject)
    infos = definition.parameters
    values = {name: info.default for name, info in infos.items() if info.is_optional}
    if not isinstance(subject, str):
        values = parameters_of(subject)
    elif subject != definition.name:
        raise ValueError(f"expected a name alone, such as {definition.name!r}")
    for name, value in changes.items():
        if name not in infos:
            raise ValueError(
                f"{definition.name} has no parameter '{name}'{suggestion(name, infos)}"
            )
        values[name] = _checked(infos[name], value)
    for name in infos:
        if name not in values:
            raise ValueError(f"{definition.name} needs its parameter '{name}'")
    made = build_checked(definition, values, dialects)
    return DialectAttr(made.spelling, subject.type) if isinstance(subject, DialectAttr) else made


def build_checked(
    definition: Definition, values: Mapping[str, Parameter], dialects: Dialects
) -> DialectType | DialectAttr:
    """Raises ValueError if the values are unfit, or would not be read back from the text."""
    try:
        read = definition.parameters_of(definition.spell(values), dialects)
    except PdlError as problem:
        raise ValueError(problem.diagnostics[0].message) from None
    for name, info in definition.parameters.items():
        is_respelled = info.kind in ("float", "enum") and read[name] != info.default
        if read[name] != values[name] and not is_respelled:
            raise ValueError(f"{definition.name} cannot be written with such a '{name}'")
    return definition.build(read, dialects)


def _checked(info: ParameterInfo, value: object) -> Parameter:
    if value is None and info.is_optional:
        return info.default
    if info.is_list != isinstance(value, list | tuple):
        raise ValueError(f"'{info.name}' {'is' if info.is_list else 'is not'} a list")
    items = tuple(value) if isinstance(value, list | tuple) else (value,)
    for item in items:
        if not isinstance(item, _CLASSES[info.kind]):
            wanted = _CLASSES[info.kind][0].__name__
            raise ValueError(
                f"'{info.name}' takes values of class {wanted}, not {shorten(str(item))}"
            )
    items = tuple(map(float if info.kind == "float" else respelled, items))
    return items if info.is_list else items[0]
