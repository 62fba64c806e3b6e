"""The result types of StableHLO and CHLO ops, by the specification's constraints.

A rule sees only ranked tensors of builtin elements without an encoding; bounded and quantized
types have rules of their own, which are not here. It returns None where it cannot tell, and
raises `IllFormedError` only for an op that MLIR refuses whatever its results.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from interp.dialects.stablehlo.attributes import enum_case, fields_of
from interp.ir.attributes import DenseArrayAttr, DictAttr, IntegerAttr
from interp.ir.opinfo import OpInfo
from interp.ir.types import (
    DYNAMIC,
    I1,
    I32,
    ComplexType,
    DialectType,
    IntegerType,
    TensorType,
    TupleType,
    Type,
)

Shape = tuple[int, ...]
Types = tuple[Type, ...]

_TOKEN = DialectType("!stablehlo.token")


class IllFormedError(Exception):
    """Its text follows the op's name in a message."""


class Operands:
    """What a rule is given. `shape` and `element` are the first operand's."""

    __slots__ = ("attributes", "element", "shape", "tensors")

    def __init__(self, tensors: Sequence[TensorType], attributes: DictAttr) -> None:
        self.tensors = tensors
        self.attributes = attributes
        self.shape = tensors[0].shape or ()
        self.element = tensors[0].element

    @property
    def shapes(self) -> list[Shape]:
        return [tensor.shape or () for tensor in self.tensors]

    def numbers(self, name: str, count: int | None = None) -> Shape:
        value = self.attributes.get(name)
        if not isinstance(value, DenseArrayAttr):
            raise IllFormedError(f"needs an array<i64> for '{name}'")
        if count is not None and count != len(value.values):
            raise IllFormedError(f"needs {count} entries in '{name}'")
        return value.values

    def number(self, name: str) -> int:
        value = self.attributes.get(name)
        if not isinstance(value, IntegerAttr):
            raise IllFormedError(f"needs an integer for '{name}'")
        return value.value

    def axis(self, name: str) -> int:
        axis = self.number(name)
        require(0 <= axis < len(self.shape), f"has a '{name}' that its operand lacks")
        return axis

    def shaped(self, sizes: Iterable[int]) -> Types:
        return (TensorType(sizes, self.element),)


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise IllFormedError(complaint)


def are_axes(axes: Sequence[int], rank: int) -> bool:
    """Whether these are different dimensions of a tensor of that rank."""
    return not axes or (len({*axes}) == len(axes) and min(axes) >= 0 and max(axes) < rank)


def plain_tensors(types: Sequence[Type]) -> list[TensorType] | None:
    """The same types, if the rules hold for all."""
    plain = []
    for type_ in types:
        if type(type_) is not TensorType or type_.shape is None or type_.encoding:
            return None
        if type(type_.element) is DialectType:
            return None
        plain.append(type_)
    return plain


def common_shape(shapes: Sequence[Shape]) -> Shape | None:
    """The most that is known of a shape that is all of these; None if they cannot be one."""
    if len(set(shapes)) == 1:
        return shapes[0]
    if len(set(map(len, shapes))) != 1:
        return None
    columns = list(zip(*shapes, strict=True))
    agree = all(len(set(sizes) - {DYNAMIC}) < 2 for sizes in columns)
    return tuple(map(max, columns)) if agree else None


def result_types(info: OpInfo, types: Types, attributes: DictAttr) -> Types | None:
    """`types` must be as many as the op takes."""
    name = info.name.partition(".")[2]
    if name in _OF_ANY_TYPES:
        return _OF_ANY_TYPES[name](types, attributes)
    keeps_type = "CompatibleOperandsAndResultType" in info.traits
    is_uniform = keeps_type and len({*types}) == 1
    if is_uniform and name not in _OF_TENSORS and "Broadcasting" not in info.traits:
        return types[:1]
    tensors = plain_tensors(types)
    if not tensors:
        return types[:1] if is_uniform else None
    given = Operands(tensors, attributes)
    if name in _OF_TENSORS:
        return _OF_TENSORS[name](given)
    if "Broadcasting" in info.traits:
        return _broadcasting(name, given)
    return _one_type(tensors) if keeps_type else None


# Elementwise ops


def _one_type(tensors: Sequence[TensorType]) -> Types:
    if len({*tensors}) == 1:
        return (tensors[0],)
    shape = common_shape([tensor.shape or () for tensor in tensors])
    is_one = shape is not None and len({tensor.element for tensor in tensors}) == 1
    require(is_one, "needs operands of one type")
    return (TensorType(shape, tensors[0].element),)


def _part(element: Type) -> Type:
    return element.element if isinstance(element, ComplexType) else element


def _real(given: Operands) -> Types:
    return (TensorType(given.shape, _part(given.element)),)


def _predicate(given: Operands) -> Types:
    _one_type(given.tensors)
    return (TensorType(given.shape, I1),)


def _complex(given: Operands) -> Types:
    _one_type(given.tensors)
    return (TensorType(given.shape, ComplexType(given.element)),)


def _is_scalar_or_like(shape: Shape, other: Shape) -> bool:
    return not shape or common_shape([shape, other]) is not None


def _select(given: Operands) -> Types:
    fits = given.element is I1 and _is_scalar_or_like(given.shape, given.shapes[1])
    require(fits, "needs a predicate of i1, a scalar or of its operands' shape")
    return _one_type(given.tensors[1:])


def _clamp(given: Operands) -> Types:
    shapes = given.shapes
    fits = all(_is_scalar_or_like(shape, shapes[1]) for shape in shapes)
    require(fits, "needs bounds that are scalars or of its operand's shape")
    return (given.tensors[1],)


def _broadcasting(name: str, given: Operands) -> Types | None:
    """As NumPy broadcasts."""
    rank, least = max(map(len, given.shapes)), min(map(len, given.shapes))
    trailing = DenseArrayAttr(range(rank - least, rank))
    is_numpy = given.attributes.get("broadcast_dimensions") in (None, trailing)
    if not is_numpy or any(DYNAMIC in shape for shape in given.shapes):
        return None
    padded = [(1,) * (rank - len(shape)) + shape for shape in given.shapes]
    sizes = [set(column) - {1} or {1} for column in zip(*padded, strict=True)]
    require(all(len(size) == 1 for size in sizes), "cannot broadcast its operands to one shape")
    element = given.tensors[-1].element
    if name in ("broadcast_compare", "broadcast_complex"):
        element = I1 if name == "broadcast_compare" else ComplexType(element)
    return (TensorType(map(min, sizes), element),)


# Ops that move elements


def _broadcast(given: Operands) -> Types:
    sizes = given.numbers("broadcast_sizes")
    require(min(sizes, default=0) >= 0, "cannot broadcast to a negative size")
    return given.shaped(sizes + given.shape)


def _transpose(given: Operands) -> Types:
    order = given.numbers("permutation", len(given.shape))
    require(are_axes(order, len(order)), "needs each dimension once in 'permutation'")
    return given.shaped([given.shape[axis] for axis in order])


def _reverse(given: Operands) -> Types:
    fits = are_axes(given.numbers("dimensions"), len(given.shape))
    require(fits, "needs different dimensions of its operand in 'dimensions'")
    return given.shaped(given.shape)


def _concatenate(given: Operands) -> Types:
    axis = given.axis("dimension")
    others = common_shape([(*shape[:axis], 0, *shape[axis + 1 :]) for shape in given.shapes])
    if others is None or any(len(shape) != len(others) for shape in given.shapes):
        raise IllFormedError("needs operands that differ in size only along 'dimension'")
    require(len({t.element for t in given.tensors}) == 1, "needs operands of one element type")
    sizes = [shape[axis] for shape in given.shapes]
    total = DYNAMIC if DYNAMIC in sizes else sum(sizes)
    return given.shaped((*others[:axis], total, *others[axis + 1 :]))


def _pad(given: Operands) -> Types:
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    columns = [given.numbers(name, len(given.shape)) for name in names]
    sizes = []
    for size, low, high, interior in zip(given.shape, *columns, strict=True):
        padded = size + low + high + max(size - 1, 0) * interior
        require(interior >= 0, "cannot have negative interior padding")
        require(size == DYNAMIC or padded >= 0, "pads to a negative size")
        sizes.append(DYNAMIC if size == DYNAMIC else padded)
    return given.shaped(sizes)


def _slice(given: Operands) -> Types:
    names = ("start_indices", "limit_indices", "strides")
    columns = [given.numbers(name, len(given.shape)) for name in names]
    sizes = []
    for size, start, limit, stride in zip(given.shape, *columns, strict=True):
        fits = 0 <= start <= limit and (size == DYNAMIC or limit <= size) and stride > 0
        require(fits, f"cannot take {start}:{limit}:{stride} of its operand")
        sizes.append(-((start - limit) // stride))
    return given.shaped(sizes)


def _slice_sizes(given: Operands) -> Shape:
    sizes = given.numbers("slice_sizes", len(given.shape))
    for size, whole in zip(sizes, given.shape, strict=True):
        require(size >= 0 and (whole == DYNAMIC or size <= whole), "slices more than there is")
    return sizes


def _dynamic_slice(given: Operands) -> Types:
    require(len(given.shapes) == 1 + len(given.shape), "needs a start index for each dimension")
    return given.shaped(_slice_sizes(given))


def _gather(given: Operands) -> Types | None:
    numbers = fields_of(given.attributes.get("dimension_numbers"), "stablehlo.gather")
    if numbers is None or DYNAMIC in given.shape:
        return None
    dropped = {*numbers["collapsed_slice_dims"], *numbers["operand_batching_dims"]}
    offsets = [size for axis, size in enumerate(_slice_sizes(given)) if axis not in dropped]
    batch = [n for axis, n in enumerate(given.shapes[1]) if axis != numbers["index_vector_dim"]]
    places, rank = numbers["offset_dims"], len(offsets) + len(batch)
    fits = len(places) == len(offsets) and are_axes(places, rank) and places == sorted(places)
    require(fits, "needs one of 'offset_dims', in order, for each dimension of a slice")
    sliced, others = dict(zip(places, offsets, strict=True)), iter(batch)
    return given.shaped([sliced[axis] if axis in sliced else next(others) for axis in range(rank)])


def _all_to_all(given: Operands) -> Types | None:
    if any(DYNAMIC in shape or len(shape) != len(given.shape) for shape in given.shapes):
        return None
    split, concat = given.axis("split_dimension"), given.axis("concat_dimension")
    count, results = given.number("split_count"), []
    for tensor, shape in zip(given.tensors, map(list, given.shapes), strict=True):
        require(count > 0 and shape[split] % count == 0, "cannot split its operand evenly")
        shape[split] //= count
        shape[concat] *= count
        results.append(TensorType(shape, tensor.element))
    return tuple(results)


# Numerical ops


def _fft(given: Operands) -> Types | None:
    kind, lengths = enum_case(given.attributes.get("fft_type")), given.numbers("fft_length")
    if kind in ("FFT", "IFFT"):
        return given.shaped(given.shape)
    if kind is None or not (lengths and given.shape) or min(lengths) < 0:
        return None
    if kind == "IRFFT":
        return (TensorType((*given.shape[:-1], lengths[-1]), _part(given.element)),)
    last = lengths[-1] and lengths[-1] // 2 + 1
    return (TensorType((*given.shape[:-1], last), ComplexType(_part(given.element))),)


def _with_statistics(given: Operands) -> Types:
    features = given.shaped([given.shape[given.axis("feature_index")]])
    return given.shaped(given.shape) + features * 2


def _top_k(given: Operands) -> Types | None:
    count = given.number("k")
    if not given.shape or count < 0:
        return None
    shape = (*given.shape[:-1], count)
    return TensorType(shape, given.element), TensorType(shape, I32)


def _constant_like(given: Operands) -> Types | None:
    value = given.attributes.get("value")
    return (TensorType(given.shape, value.type),) if value and value.type else None


def _constant(_: Types, attributes: DictAttr) -> Types | None:
    value = attributes.get("value")
    return (value.type,) if value and isinstance(value.type, TensorType) else None


def _tuple_element(types: Types, attributes: DictAttr) -> Types | None:
    source, index = types[0], attributes.get("index")
    if not (isinstance(source, TupleType) and isinstance(index, IntegerAttr)):
        return None
    require(0 <= index.value < len(source.types), "has an 'index' that its tuple lacks")
    return (source.types[index.value],)


def _collective_broadcast(types: Types, attributes: DictAttr) -> Types:
    """A dynamic root is the last operand, and has no result."""
    return types[:-1] if "has_dynamic_root" in attributes else types


def _always(type_: Type) -> Callable[[Types, DictAttr], Types]:
    return lambda *_: (type_,)


_OF_ANY_TYPES: dict[str, Callable[[Types, DictAttr], Types | None]] = {
    "constant": _constant,
    "tuple": lambda types, _: (TupleType(types),),
    "get_tuple_element": _tuple_element,
    "optimization_barrier": lambda types, _: types,
    "collective_broadcast": _collective_broadcast,
    "get_dimension_size": _always(TensorType((), I32)),
    **dict.fromkeys(("partition_id", "replica_id"), _always(TensorType((), IntegerType(32, "u")))),
    **dict.fromkeys(("after_all", "create_token", "outfeed", "send"), _always(_TOKEN)),
}

_OF_TENSORS: dict[str, Callable[[Operands], Types | None]] = {
    **dict.fromkeys(("abs", "real", "imag"), _real),
    **dict.fromkeys(("compare", "is_finite", "is_inf", "is_neg_inf", "is_pos_inf"), _predicate),
    **dict.fromkeys(("batch_norm_grad", "batch_norm_training"), _with_statistics),
    **dict.fromkeys(
        ("batch_norm_inference", "cholesky", "dynamic_update_slice"),
        lambda given: (given.tensors[0],),
    ),
    "triangular_solve": lambda given: (given.tensors[1],),
    "complex": _complex,
    "select": _select,
    "clamp": _clamp,
    "broadcast": _broadcast,
    "transpose": _transpose,
    "reverse": _reverse,
    "concatenate": _concatenate,
    "pad": _pad,
    "slice": _slice,
    "dynamic_slice": _dynamic_slice,
    "gather": _gather,
    "all_to_all": _all_to_all,
    "fft": _fft,
    "top_k": _top_k,
    "constant_like": _constant_like,
}
