"""Constants as NumPy arrays, and back. NumPy is imported only when a native asks for one."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from interp.ir.attributes import Attribute, TextAttr
from interp.ir.dense import DenseAttr, scalar_size
from interp.ir.types import ComplexType, FloatType, IntegerType, ShapedType, Type
from interp.natives.resources import resolved
from interp.support.diagnostics import shorten

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_FLOATS = {"f16": "<f2", "f32": "<f4", "f64": "<f8"}
_COMPLEX = {"f32": "<c8", "f64": "<c16"}
_WIDEST_FLOAT = 32  # of those that NumPy lacks, and that float32 holds exactly


def to_numpy(constant: Attribute) -> NDArray[Any]:
    """The elements of a `dense` or `dense_resource` constant, in a read-only array of its shape.

    Floats that NumPy lacks, such as `bf16`, come as float32, and integers such as `i4` in the next
    larger size. Raises TypeError for any other attribute.
    """
    _require_numpy()
    import numpy as np

    if isinstance(constant, TextAttr) and constant.keyword == "dense_resource":
        constant = resolved(constant)
    if not isinstance(constant, DenseAttr):
        raise TypeError(f"{shorten(str(constant))} is not a dense constant of numbers")
    element = constant.type.element
    if dtype := _same_bytes(element):
        flat = np.frombuffer(constant.data, dtype)
    elif isinstance(element, FloatType) and element.width <= _WIDEST_FLOAT:
        size = scalar_size(element)
        bits = np.frombuffer(constant.data, f"<u{size}") if size < 3 else constant.scalars()
        distinct, places = np.unique(bits, return_inverse=True)
        flat = np.array([element.format.decode(int(one)) for one in distinct], "f4")[places]
    elif isinstance(element, IntegerType) and element.width < 64:
        size = next(size for size in (1, 2, 4, 8) if 8 * size >= element.width)
        flat = np.array(constant.scalars(), f"{'u' if element.signedness == 'u' else 'i'}{size}")
    else:
        raise TypeError(f"NumPy has no type for {element}")
    shape = constant.type.shape or ()
    return np.broadcast_to(flat.reshape(() if constant.is_splat else shape), shape)


def from_numpy(array: ArrayLike, type: ShapedType) -> DenseAttr:
    """The constant of `type` with these elements: an array of its shape, or one number for all.

    A float type rounds them to nearest. Raises ValueError for one that the type cannot hold.
    """
    _require_numpy()
    import numpy as np

    given = np.asarray(array)
    if not isinstance(type, ShapedType) or type.count is None:
        raise TypeError(f"a constant needs a type with a static shape, not {type}")
    if given.ndim and given.shape != type.shape:
        raise ValueError(f"an array of shape {given.shape} does not fit {type}")
    if given.dtype.kind == "V" and not given.dtype.names:
        given = given.astype("f8")  # the small floats and integers of `ml_dtypes`
    element, kind = type.element, given.dtype.kind
    dtype = _same_bytes(element)
    with np.errstate(all="ignore"):
        if dtype and (np.can_cast(given.dtype, dtype) or kind == np.dtype(dtype).kind in "fc"):
            return DenseAttr(type, given.astype(dtype).tobytes())
        if element is FloatType("bf16") and kind == "f":
            return DenseAttr(type, _bfloat16_bytes(given.reshape(-1)))
    return DenseAttr.of_numbers(type, given.reshape(-1).tolist())


def _require_numpy() -> None:
    try:
        import_module("numpy")
    except ImportError:
        raise ImportError("constants as arrays need NumPy: pip install numpy") from None


def _same_bytes(element: Type) -> str | None:
    """The NumPy type that stores an element just as a constant does."""
    if isinstance(element, FloatType):
        return _FLOATS.get(element.name)
    if isinstance(element, ComplexType):
        return _COMPLEX.get(element.element.text)
    if not isinstance(element, IntegerType):
        return "<i8"  # `index`
    if element.text == "i1":
        return "?"
    kind = "u" if element.signedness == "u" else "i"
    return f"<{kind}{element.width // 8}" if element.width in (8, 16, 32, 64) else None


def _bfloat16_bytes(numbers: NDArray[Any]) -> bytes:
    """Rounded once: by way of float32, a number close to a tie could round the wrong way."""
    import numpy as np

    single = numbers.astype("f4")
    bits = single.view("u4")
    dropped = bits & 0xFFFF
    is_odd = (bits & 0x10000) != 0
    tie_goes_up = np.where(single == numbers, is_odd, abs(numbers) > abs(single))
    rounded = (bits >> 16) + ((dropped > 0x8000) | ((dropped == 0x8000) & tie_goes_up))
    quiet_nan = (bits >> 16) | 0x40
    return bytes(np.where(np.isnan(single), quiet_nan, rounded).astype("<u2").tobytes())
