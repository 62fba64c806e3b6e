"""What running cannot show: flags, precisions, and types that the exact rules must leave alone."""

import pytest

from tests.patterns.programs import rewritten

QUANTIZED = "tensor<2x!quant.uniform<i8:f32, 0.5:3>>"
SPARSE = "tensor<2x2xf32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>"
MATRIX = "tensor<2x2xf32>"
SCALES = "tensor<2xf8E8M0FNU>"
UNSIGNED = "tensor<2xf8E5M3FNU>"
ALGORITHM = (
    "algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, "
    "lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, "
    "allow_imprecise_accumulation = false>"
)


def simplified(argument, result, *lines):
    """The function's last line defines `%r` from `%x`."""
    body = "\n".join(lines)
    text = f"func.func @f(%x: {argument}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"
    return rewritten(text, "stablehlo", "arith")


def _transposed_dot(options):
    return (
        MATRIX,
        MATRIX,
        f"%d = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]{options}"
        f" : ({MATRIX}, {MATRIX}) -> {MATRIX}",
        f"%r = stablehlo.transpose %d, dims = [1, 0] : ({MATRIX}) -> {MATRIX}",
    )


def _with_constant(type_, constant, work, result=None):
    return type_, result or type_, f"%c = arith.constant {constant} : {type_}", f"%r = {work}"


LEFT_ALONE = {
    "quantized numbers saturate": (
        QUANTIZED,
        QUANTIZED,
        f"%n = stablehlo.negate %x : {QUANTIZED}",
        f"%r = stablehlo.negate %n : {QUANTIZED}",
    ),
    "a stored 0 is not a quantized 0": (
        QUANTIZED,
        QUANTIZED,
        f'%c = "stablehlo.constant"() <{{value = dense<0> : tensor<2xi8>}}> : () -> {QUANTIZED}',
        f"%r = stablehlo.add %x, %c : {QUANTIZED}",
    ),
    "the result has a less exact type": (
        "tensor<2xf32>",
        "tensor<?xf32>",
        "%r = stablehlo.maximum %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<?xf32>",
    ),
    "no constant has a dynamic shape": (
        "tensor<?xi32>",
        "tensor<?xi32>",
        "%r = stablehlo.subtract %x, %x : tensor<?xi32>",
    ),
    "two dynamic sizes may differ": (
        "tensor<?x?xf32>",
        "tensor<?x?xf32>",
        "%r = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>",
    ),
    "a tensor has an encoding": (
        MATRIX,
        MATRIX,
        f"%t = stablehlo.transpose %x, dims = [1, 0] : ({MATRIX}) -> {SPARSE}",
        f"%r = stablehlo.transpose %t, dims = [1, 0] : ({SPARSE}) -> {MATRIX}",
    ),
    "a dot names an algorithm": _transposed_dot(f", {ALGORITHM}"),
    "a dot would move into a loop": (
        *_transposed_dot("")[:3],
        f"%r = stablehlo.while(%sum = %x) : {MATRIX} cond {{",
        '%more = "t.more"() : () -> tensor<i1> stablehlo.return %more : tensor<i1> } do {',
        f"%t = stablehlo.transpose %d, dims = [1, 0] : ({MATRIX}) -> {MATRIX}",
        f"%next = stablehlo.add %sum, %t : {MATRIX} stablehlo.return %next : {MATRIX} }}",
    ),
    "a divisor is zero": _with_constant("i8", 0, "arith.divui %c, %c : i8"),
    "a shift is too far": _with_constant("i8", 8, "arith.shli %c, %c : i8"),
    "a float is out of range": _with_constant("f32", 300.0, "arith.fptosi %c : f32 to i8", "i8"),
    "a rounding mode is named": _with_constant(
        "f32", 0.1, "arith.truncf %c upward : f32 to f16", "f16"
    ),
    "arith has a property of a later version": _with_constant(
        "f32", 0.1, '"arith.mulf"(%c, %c) <{roundingmode = 1 : i32}> : (f32, f32) -> f32'
    ),
    "StableHLO has a property of a later version": (
        MATRIX,
        MATRIX,
        f"%n = stablehlo.negate %x : {MATRIX}",
        f'%r = "stablehlo.add"(%x, %n) <{{mode = 1}}> : ({MATRIX}, {MATRIX}) -> {MATRIX}',
    ),
    "a sum with an unknown property may be -0.0": (
        MATRIX,
        MATRIX,
        f"%c = stablehlo.constant dense<0.0> : {MATRIX}",
        f'%s = "stablehlo.add"(%x, %c) <{{mode = 1}}> : ({MATRIX}, {MATRIX}) -> {MATRIX}',
        f"%r = stablehlo.add %s, %c : {MATRIX}",
    ),
    "a float has no sign": (
        SCALES,
        SCALES,
        f"%n = stablehlo.negate %x : {SCALES}",
        f"%r = stablehlo.add %x, %n : {SCALES}",
    ),
    "a float with a zero has no sign": (
        UNSIGNED,
        UNSIGNED,
        f"%c = stablehlo.constant dense<0.0> : {UNSIGNED}",
        f"%n = stablehlo.subtract %c, %x : {UNSIGNED}",
        f"%m = stablehlo.negate %n : {UNSIGNED}",
        f"%r = stablehlo.negate %m : {UNSIGNED}",
    ),
    "a float of arith has no sign": (
        "f8E8M0FNU",
        "f8E8M0FNU",
        "%n = arith.negf %x : f8E8M0FNU",
        "%r = arith.negf %n : f8E8M0FNU",
    ),
    "a float of arith with a zero has no sign": _with_constant(
        "f8E5M3FNU", 0.0, "arith.subf %c, %x : f8E5M3FNU"
    ),
    "a constant is a buffer": _with_constant(
        "memref<4xi32>",
        "dense<3>",
        "arith.bitcast %c : memref<4xi32> to memref<4xf32, 1>",
        "memref<4xf32, 1>",
    ),
    "a wider float has less range": (
        "f8E8M0FNU",
        "f8E8M0FNU",
        "%w = arith.extf %x : f8E8M0FNU to f16",
        "%r = arith.truncf %w : f16 to f8E8M0FNU",
    ),
}

CARRIED = {
    "precision = [HIGHEST, DEFAULT]": _transposed_dot(", precision = [DEFAULT, HIGHEST]"),
    "return %x": (
        "tensor<?xf32>",
        "tensor<?xf32>",
        "%c = stablehlo.constant dense<1.0> : tensor<f32>",
        '%s = "t.shape"() : () -> tensor<1xi64>',
        "%b = stablehlo.dynamic_broadcast_in_dim %c, %s, dims = []"
        " : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>",
        "%r = stablehlo.multiply %x, %b : tensor<?xf32>",
    ),
    "ulps = 2": (
        MATRIX,
        "tensor<4xf32>",
        f"%f = stablehlo.reshape %x : ({MATRIX}) -> tensor<4xf32>",
        "%r = stablehlo.exponential %f {result_accuracy = #stablehlo.result_accuracy<ulps = 2, "
        "mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4xf32>",
    ),
    "overflow<nsw> : i8": _with_constant("i8", 4, "arith.muli %x, %c overflow<nsw> : i8"),
    "fastmath<nnan> : f32": _with_constant("f32", 4.0, "arith.divf %x, %c fastmath<nnan> : f32"),
}

DROPPED = {
    "a sum of constants may overflow": (
        "i8",
        "i8",
        "%c = arith.constant 100 : i8",
        "%s = arith.addi %x, %c overflow<nsw> : i8",
        "%r = arith.addi %s, %c overflow<nsw> : i8",
    ),
    "0 - 1 overflows as unsigned": _with_constant("i8", -1, "arith.muli %x, %c overflow<nuw> : i8"),
    "the least integer has no negation": (
        "i8",
        "i8",
        "%c = arith.constant 0 : i8",
        '%y = "t.make"() : () -> i8',
        "%n = arith.subi %c, %y : i8",
        "%r = arith.addi %x, %n overflow<nsw, nuw> : i8",
    ),
}


@pytest.mark.parametrize("reason", LEFT_ALONE)
def test_nothing_fires_where(reason):
    assert not any(simplified(*LEFT_ALONE[reason]).stats.rules.values())


@pytest.mark.parametrize("expected", CARRIED)
def test_the_rewritten_text_has(expected):
    result = simplified(*CARRIED[expected])
    assert any(result.stats.rules.values())
    assert expected in result.text


@pytest.mark.parametrize("reason", DROPPED)
def test_overflow_flags_are_dropped_as(reason):
    assert "overflow" not in simplified(*DROPPED[reason]).text
