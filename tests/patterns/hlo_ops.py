"""StableHLO's ops for `programs`, with the shapes of their results."""

import math

from tests.patterns.programs import COMPLEX, Call, Leaf, Type, c

BOOL, SIGNED, UNSIGNED, FLOATS = ("i1",), ("i8", "i32"), ("ui8",), ("bf16", "f32")
INTEGERS = SIGNED + UNSIGNED
BITS = BOOL + INTEGERS
NUMBERS = INTEGERS + FLOATS
REAL = BOOL + NUMBERS
ALL = (*REAL, COMPLEX)


def _elementwise(name, takes):
    refuses = tuple(set(ALL) - set(takes))
    return lambda *operands: Call(f"stablehlo.{name}", operands, refuses=refuses)


add, multiply, select = (_elementwise(name, ALL) for name in ("add", "multiply", "select"))
subtract, divide, power, negate = (
    _elementwise(name, (*NUMBERS, COMPLEX)) for name in ("subtract", "divide", "power", "negate")
)
maximum, minimum = (_elementwise(name, REAL) for name in ("maximum", "minimum"))
and_, or_, xor, not_ = (_elementwise(name, BITS) for name in ("and", "or", "xor", "not"))
shift_left, shift_arithmetic, shift_logical = (
    _elementwise(f"shift_{name}", INTEGERS)
    for name in ("left", "right_arithmetic", "right_logical")
)
remainder, abs_ = _elementwise("remainder", NUMBERS), _elementwise("abs", SIGNED + FLOATS)
sign, clamp = _elementwise("sign", SIGNED + FLOATS), _elementwise("clamp", REAL)
log, exponential = (_elementwise(name, FLOATS) for name in ("log", "exponential"))


def of_floats(name, *operands):
    return _elementwise(name, FLOATS)(*operands)


def _retyping(name, operands, element, properties="", takes=REAL):
    def result(*types):
        return types[0]._replace(element=element or types[0].element)

    return Call(f"stablehlo.{name}", operands, properties, result, tuple(set(ALL) - set(takes)))


def convert(operand, element=None):
    return _retyping("convert", (operand,), element)


def bitcast(operand, element=None):
    return _retyping("bitcast_convert", (operand,), element)


def is_finite(operand):
    return _retyping("is_finite", (operand,), "i1", takes=FLOATS)


def clamp_by_scalars(low, operand, high):
    return clamp(scalar(low), operand, scalar(high))._replace(result=lambda *types: types[1])


def complex_(real, imaginary):
    return _retyping("complex", (real, imaginary), COMPLEX, takes=("f32",))


def part(name, operand):
    return _retyping(name, (operand,), "f32", takes=("f32", COMPLEX))


def compare(direction, lhs, rhs, kind=None, takes=REAL):
    properties = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
    properties += f", compare_type = #stablehlo<comparison_type {kind}>" if kind else ""
    return _retyping("compare", (lhs, rhs), "i1", properties, takes)


def _array(numbers):
    return f"array<i64{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"


def _moving(name, operands, shape, **attributes):
    """`shape` is that of the result, or gives it from those of the operands."""

    def result(*types):
        sizes = shape(*[it.shape for it in types]) if callable(shape) else shape
        return Type(tuple(sizes), types[0].element)

    spelled = {key: it if isinstance(it, str) else _array(it) for key, it in attributes.items()}
    properties = ", ".join(f"{key} = {value}" for key, value in spelled.items())
    return Call(f"stablehlo.{name}", tuple(operands), properties, result)


def tensor(*shape):
    return Leaf("t" + "_".join(map(str, shape)), shape)


def counting(*shape):
    """A constant whose elements all differ."""
    return Leaf("", shape, numbers=lambda _: list(range(math.prod(shape))))


def scalar(number, element=None):
    return c(number).shaped().of(element)


def reshape(operand, *shape):
    return _moving("reshape", [operand], shape)


def transpose(operand, *order):
    return _moving("transpose", [operand], lambda of: [of[dim] for dim in order], permutation=order)


def broadcast(operand, dims, shape):
    return _moving("broadcast_in_dim", [operand], shape, broadcast_dimensions=dims)


def reverse(operand, *dims):
    return _moving("reverse", [operand], lambda of: of, dimensions=dims)


def iota(dim, *shape):
    return _moving("iota", [], shape, iota_dimension=f"{dim} : i64")._replace(refuses=BOOL)


def slice_(operand, *ranges):
    return _moving(
        "slice",
        [operand],
        list(map(len, ranges)),
        start_indices=[it.start for it in ranges],
        limit_indices=[it.stop for it in ranges],
        strides=[it.step for it in ranges],
    )


def dynamic_slice(operand, starts, sizes):
    return _moving("dynamic_slice", [operand, *starts], sizes, slice_sizes=sizes)


def dynamic_update(operand, update, *starts):
    return _moving("dynamic_update_slice", [operand, update, *starts], lambda of, *_: of)


def scatter(operand, indices, updates):
    """Overwrites single elements of a vector."""

    def body(_, __, updates_type):
        of = updates_type._replace(shape=()).text("tensor")
        return f"{{ ^bb0(%old: {of}, %new: {of}): stablehlo.return %new : {of} }}"

    numbers = (
        "#stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], "
        "index_vector_dim = 1>"
    )
    operands = [operand, indices, updates]
    call = _moving("scatter", operands, lambda of, *_: of, scatter_dimension_numbers=numbers)
    return call._replace(body=body)


def pad(operand, low, high, interior):
    return _moving(
        "pad",
        [operand, scalar(1)],
        lambda of, _: [low + of[0] + max(of[0] - 1, 0) * interior + high],
        edge_padding_low=[low],
        edge_padding_high=[high],
        interior_padding=[interior],
    )


def concatenate(dim, *parts):
    def shape(*shapes):
        return [*shapes[0][:dim], sum(it[dim] for it in shapes), *shapes[0][dim + 1 :]]

    return _moving("concatenate", parts, shape, dimension=f"{dim} : i64")


def dimension_size(operand, dim):
    call = _moving("get_dimension_size", [operand], (), dimension=f"{dim} : i64")
    return call._replace(result=lambda _: Type((), "i32"))


def dot(lhs, rhs, contracting, batching=((), ()), **attributes):
    def shape(*shapes):
        sizes = [shapes[0][dim] for dim in batching[0]]
        for of, summed, shared in zip(shapes, contracting, batching, strict=True):
            sizes += [size for dim, size in enumerate(of) if dim not in (*summed, *shared)]
        return sizes

    fields = [
        f"{side}_{role}_dimensions = {list(dims)}"
        for role, both in (("batching", batching), ("contracting", contracting))
        for side, dims in zip(("lhs", "rhs"), both, strict=True)
    ]
    numbers = f"#stablehlo.dot<{', '.join(fields)}>"
    call = _moving("dot_general", [lhs, rhs], shape, dot_dimension_numbers=numbers, **attributes)
    return call._replace(refuses=("bf16",))  # its sums round, in an order that is not specified


def reduce(combine, operand, init, *dims):
    step = combine()

    def body(_, init_type):
        of = init_type.text("tensor")
        work = f"%r = {step.name} %a, %b : {of} stablehlo.return %r : {of}"
        return f"{{ ^bb0(%a: {of}, %b: {of}): {work} }}"

    def shape(of, _):
        return [size for dim, size in enumerate(of) if dim not in dims]

    call = _moving("reduce", [operand, init.shaped()], shape, dimensions=dims)
    return call._replace(body=body, refuses=step.refuses)


class _Tuple(tuple):
    element = "tuple"

    def text(self, container):
        return f"tuple<{', '.join(it.text(container) for it in self)}>"


def tuple_element(index, *items):
    whole = Call("stablehlo.tuple", items, result=lambda *types: _Tuple(types))
    return Call(
        "stablehlo.get_tuple_element", (whole,), f"index = {index} : i32", lambda of: of[index]
    )
