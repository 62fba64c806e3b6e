"""The natives of fold_batch_norm.pdll.

Frameworks spell a batch norm in many ways, but at inference each is `scale * y + shift`, with one
scale and one shift for each feature. These are worked out in float64 and rounded once.
"""

import re

import numpy as np

from pdl.natives import (
    DenseArrayAttr,
    DenseAttr,
    FloatType,
    TensorType,
    constraint,
    from_numpy,
    rewrite,
    to_numpy,
)

LAYOUTS = re.compile(r"#stablehlo\.conv<\[.*\]x\[(.*)\]->\[(.*)\]>")
LONGEST_CHAIN = 10  # of ops, in a norm or in the computation of a constant
ARITHMETIC = {
    "stablehlo.add": np.add,
    "stablehlo.subtract": np.subtract,
    "stablehlo.multiply": np.multiply,
    "stablehlo.divide": np.divide,
    "stablehlo.negate": np.negative,
    "stablehlo.sqrt": np.sqrt,
    "stablehlo.rsqrt": lambda x: 1 / np.sqrt(x),
}
MOVES = ("stablehlo.broadcast_in_dim", "stablehlo.reshape", "stablehlo.transpose")


class CannotFoldError(Exception):
    """The ops are not a batch norm of a convolution with constant weights."""


def require(condition):
    if not condition:
        raise CannotFoldError


def holds_floats(value):
    type_ = value.type
    is_static = isinstance(type_, TensorType) and type_.count
    return is_static and isinstance(type_.element, FloatType)


def evaluate(value, depth=LONGEST_CHAIN):
    """What a value made of constants holds. An axis that was broadcast keeps a size of 1."""
    op = value.op
    require(op is not None and depth > 0 and holds_floats(value))
    if op.name == "stablehlo.constant":
        constant = op.attributes["value"]
        try:
            array = to_numpy(constant)
        except (TypeError, ValueError):  # as for weights that were elided
            raise CannotFoldError from None
        is_splat = isinstance(constant, DenseAttr) and constant.is_splat
        return (array[(slice(1),) * array.ndim] if is_splat else array).astype(float)
    require(op.name in (*ARITHMETIC, *MOVES, "stablehlo.convert"))
    arrays = [evaluate(operand, depth - 1) for operand in op.operands]
    if op.name in ARITHMETIC:
        return ARITHMETIC[op.name](*arrays)
    if op.name in MOVES:
        return move(op, *arrays)
    return to_numpy(constant_of(*arrays, value.type.element)).astype(float)


def move(op, array):
    shape = op.results[0].type.shape
    if op.name == "stablehlo.reshape":
        return np.broadcast_to(array, op.operands[0].type.shape).reshape(shape)
    if op.name == "stablehlo.transpose":
        return array.transpose(op.attributes["permutation"].values)
    axes = op.attributes["broadcast_dimensions"].values
    sizes = dict(zip(axes, array.shape, strict=True))
    in_order = array.transpose(np.argsort(axes))
    return in_order.reshape([sizes.get(axis, 1) for axis in range(len(shape))])


def constant_of(array, element):
    """Refuses numbers that are not finite in this type, as large weights in f16."""
    try:
        constant = from_numpy(array, TensorType(array.shape, element))
    except ValueError:
        raise CannotFoldError from None
    require(np.isfinite(to_numpy(constant)).all())
    return constant


def follow(op):
    """The convolution that a chain of ops starts from, and each op with the operand that it gets.

    Only the chain may use each value, or the convolution would have to run twice.
    """
    steps = []
    while op.name != "stablehlo.convolution":
        require(len(steps) < LONGEST_CHAIN)
        require(op.name in ARITHMETIC or op.name == "stablehlo.batch_norm_inference")
        varying = [value for value in op.operands if not is_constant(value)]
        require(len(varying) == 1 and varying[0].op and len(varying[0].uses) == 1)
        steps.insert(0, (op, op.operands.index(varying[0])))
        op = varying[0].op
    return op, steps


def is_constant(value):
    try:
        evaluate(value)
    except CannotFoldError:
        return False
    return True


def per_feature(value, axis):
    """The one number that a value has for each feature, or for all of them."""
    array = np.moveaxis(evaluate(value), axis, 0)
    rows = array.reshape(len(array), -1)
    require((rows == rows[:, :1]).all())
    return rows[:, 0]


def scale_and_shift(op, index, axis):
    """What an op does to the operand with this index."""
    if op.name == "stablehlo.batch_norm_inference":
        require(index == 0 and op.attributes["feature_index"].value == axis)
        gain, offset, mean, variance = map(evaluate, op.operands[1:])
        scale = gain / np.sqrt(variance + op.attributes["epsilon"].value)
        return scale, offset - scale * mean
    require(len(op.operands) == 2 and not op.attributes.keys())  # a sharding would be lost
    other = per_feature(op.operands[1 - index], axis)
    match op.name, index:
        case "stablehlo.add", _:
            return 1, other
        case "stablehlo.subtract", 0:
            return 1, -other
        case "stablehlo.subtract", 1:
            return -1, other
        case "stablehlo.multiply", _:
            return other, 0
        case "stablehlo.divide", 0:
            return 1 / other, 0
    raise CannotFoldError


def fold(root):
    convolution, steps = follow(root)
    (convolved,), kernel = convolution.results, convolution.operands[1]
    # A chain that only adds is a bias, which is what this rule leaves.
    require(any(op.name not in ("stablehlo.add", "stablehlo.subtract") for op, _ in steps))
    require(holds_floats(convolved) and holds_floats(kernel))
    element = convolved.type.element
    require(kernel.type.element == element)  # narrower weights would round the scale
    layouts = LAYOUTS.fullmatch(convolution.attributes["dimension_numbers"].spelling)
    require(layouts)
    kernel_axis = layouts[1].split(", ").index("o")
    axis = layouts[2].split(", ").index("f")

    scale = np.ones(convolved.type.shape[axis])
    shift = np.zeros_like(scale)
    for op, index in steps:
        factor, term = scale_and_shift(op, index, axis)
        scale = scale * factor
        shift = shift * factor + term
    weights = np.broadcast_to(evaluate(kernel), kernel.type.shape)
    weights = (weights.swapaxes(kernel_axis, -1) * scale).swapaxes(kernel_axis, -1)
    bias = constant_of(shift, element)
    return convolved, constant_of(weights, element), bias, DenseArrayAttr([axis])


@constraint(name="Folded")
def folded(root):
    try:
        require(len(root.results) == 1 and root.results[0].uses)
        with np.errstate(all="ignore"):
            return fold(root)
    except CannotFoldError:
        return None


@rewrite(name="WithWeights")
def with_weights(rewriter, convolved, weights):
    convolution = convolved.op
    return rewriter.clone(convolution, [convolution.operands[0], weights]).results[0]
