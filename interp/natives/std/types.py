"""Questions about types: shape, rank, element type and width."""

from interp.ir.attributes import Attribute, DenseArrayAttr, IntegerAttr
from interp.ir.core import Value
from interp.ir.types import (
    DYNAMIC,
    ComplexType,
    FloatType,
    IndexType,
    IntegerType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_type,
)
from interp.natives.declare import constraint
from interp.natives.std import lists, numbers


def _sizes(type_: ShapedType) -> list[int] | None:
    """A scalable dimension's size is as unknown as a dynamic one's."""
    if type_.shape is None:
        return None
    scalable = type_.scalable if isinstance(type_, VectorType) else ()
    return [DYNAMIC if dim in scalable else size for dim, size in enumerate(type_.shape)]


@constraint(name="TypeOf", reads="signature")
def type_of(value: Value) -> Type:
    return value.type


@constraint(name="ElementType", reads="arguments")
def element_type_of(type_: Type) -> Type:
    return element_type(type_)


@constraint(name="BitWidth", reads="arguments")
def bit_width(type_: Type) -> Attribute | None:
    element = element_type(type_)
    scalar = element.element if isinstance(element, ComplexType) else element
    if not isinstance(scalar, IntegerType | FloatType):
        return None
    return IntegerAttr(scalar.width * (1 if scalar is element else 2))


@constraint(name="Rank", reads="arguments")
def rank(type_: ShapedType) -> Attribute | None:
    return None if type_.shape is None else IntegerAttr(len(type_.shape))


@constraint(name="Shape", reads="arguments")
def shape(type_: ShapedType) -> Attribute | None:
    sizes = _sizes(type_)
    return None if sizes is None else DenseArrayAttr(sizes)


@constraint(name="DimSize", reads="arguments")
def dim_size(type_: ShapedType, dim: IntegerAttr) -> Attribute | None:
    sizes = _sizes(type_) or []
    known = 0 <= dim.value < len(sizes) and sizes[dim.value] != DYNAMIC
    return IntegerAttr(sizes[dim.value]) if known else None


@constraint(name="ElementCount", reads="arguments")
def element_count(type_: ShapedType) -> Attribute | None:
    count = type_.count if has_static_shape(type_) else None
    return None if count is None or count >= 1 << 63 else IntegerAttr(count)


@constraint(name="HasStaticShape", reads="arguments")
def has_static_shape(type_: ShapedType) -> bool:
    sizes = _sizes(type_)
    return sizes is not None and DYNAMIC not in sizes


@constraint(name="HasIntegerElements", reads="arguments")
def has_integer_elements(type_: Type) -> bool:
    return isinstance(element_type(type_), IntegerType | IndexType)


@constraint(name="HasFloatElements", reads="arguments")
def has_float_elements(type_: Type) -> bool:
    return isinstance(element_type(type_), FloatType)


@constraint(name="HasElementType", reads="arguments")
def has_element_type(type_: Type, element: Type) -> bool:
    return element_type(type_) is element


@constraint(name="WithElementType", reads="arguments")
def with_element_type(type_: Type, element: Type) -> Type:
    return numbers.with_element(type_, element_type(element))


@constraint(name="WithShape", reads="arguments")
def with_shape(type_: ShapedType, shape: Attribute) -> Type | None:
    sizes = lists.integers(shape)
    if sizes is None:
        return None
    least = min(sizes, default=1)
    if isinstance(type_, TensorType) and type_.encoding is None and least >= DYNAMIC:
        return TensorType(sizes, type_.element)
    if isinstance(type_, VectorType) and not type_.scalable and least > 0:
        return VectorType(sizes, type_.element)
    return None
