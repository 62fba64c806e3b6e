"""The types inside a type: elements, members, inputs and results, and a definition's parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from interp.ir.types import (
    ComplexType,
    FloatType,
    FunctionType,
    IntegerType,
    MemRefType,
    ShapedType,
    TensorType,
    TupleType,
    Type,
    VectorType,
)
from interp.support.diagnostics import shorten
from interp.tables.definitions import Parameter
from interp.tables.parameters import definition_of, parameters_of, with_parameters


def types_within(type_: Type) -> Iterator[Type]:
    """The type itself, and then each type inside it."""
    yield type_
    for part in _parts(type_):
        yield from types_within(part)


def _parts(type_: Type) -> Sequence[Type]:
    if isinstance(type_, ShapedType | ComplexType):
        return [type_.element]
    if isinstance(type_, TupleType):
        return type_.types
    if isinstance(type_, FunctionType):
        return type_.inputs + type_.results
    values = parameters_of(type_).values() if definition_of(type_) else ()
    items = [item for value in values for item in (value if isinstance(value, tuple) else [value])]
    return [item for item in items if isinstance(item, Type)]


def replace_types(type_: Type, old: Type, new: Type) -> Type:
    """`type_` with `new` wherever it has `old`. Raises ValueError if that is no type."""
    if type_ is old:
        return new
    replaced = {part: replace_types(part, old, new) for part in _parts(type_)}
    if all(part is result for part, result in replaced.items()):
        return type_
    if isinstance(type_, TupleType):
        return TupleType([replaced[part] for part in type_.types])
    if isinstance(type_, FunctionType):
        inputs = [replaced[part] for part in type_.inputs]
        return FunctionType(inputs, [replaced[part] for part in type_.results])
    if isinstance(type_, ShapedType | ComplexType):
        return _with_element(type_, replaced[type_.element])
    changes = {name: _swap(value, replaced) for name, value in parameters_of(type_).items()}
    return with_parameters(type_, **changes)


def _swap(value: Parameter, replaced: dict[Type, Type]) -> object:
    if isinstance(value, tuple):
        return [_swap(item, replaced) for item in value]
    return replaced[value] if isinstance(value, Type) else value


def _with_element(holder: ShapedType | ComplexType, element: Type) -> Type:
    if isinstance(holder, ComplexType):
        if isinstance(element, IntegerType | FloatType):
            return ComplexType(element)
    elif not isinstance(element, _unfit_elements(holder)):
        return holder.with_element(element)
    raise ValueError(f"{shorten(holder.text)} cannot hold {shorten(element.text)}")


def _unfit_elements(holder: ShapedType) -> tuple[type[Type], ...]:
    never = (TensorType, TupleType, FunctionType)
    if isinstance(holder, VectorType):
        return (*never, ShapedType, ComplexType)
    return never if isinstance(holder, MemRefType) else (*never, MemRefType)
