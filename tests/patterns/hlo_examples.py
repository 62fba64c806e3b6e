"""For each StableHLO rule, programs on which it fires, and near misses."""

from tests.patterns import hlo_ops as h
from tests.patterns.hlo_ops import (
    ALL,
    BITS,
    BOOL,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REAL,
    SIGNED,
    counting,
    scalar,
    tensor,
)
from tests.patterns.programs import (
    COMPLEX,
    DIVISORS,
    HIGHEST,
    LOWEST,
    SHIFTS,
    A,
    B,
    Example,
    c,
    listed,
    p,
    x,
    y,
)

DIRECTIONS = ("EQ", "NE", "LT", "LE", "GT", "GE")
_shared_sum, _shared_product = h.add(x, c(3)), h.multiply(x, c(3))
_sum_of_rows = h.reshape(h.reduce(h.add, tensor(3, 1), c(0), 1), 3, 1)

ARITHMETIC = [
    Example("AddZero", h.add(x, c(-0.0)), REAL),
    Example("AddZero", h.add(c(0), x), BITS),
    Example("AddPlusZero", h.add(h.abs_(x), c(0)), FLOATS),
    Example("AddPlusZero", h.add(c(0), h.add(x, c(0))), FLOATS),
    Example("AddPlusZero", h.add(_sum_of_rows, c(0)), FLOATS),
    Example("AddPlusZero", h.add(h.convert(x.of("i8"), "f32"), c(0)), ALL),
    Example("AddPlusZero", h.add(h.convert(x.of("bf16"), "f32"), c(0))),
    Example("AddPlusZero", h.add(h.negate(h.abs_(x)), c(0))),
    Example("AddPlusZero", h.add(h.reduce(h.add, tensor(3, 1), c(-0.0), 1), c(0))),
    Example("AddConstantTwice", h.add(c(101), h.add(x, c(101))), INTEGERS),
    Example("AddConstantTwice", h.multiply(h.add(_shared_sum, c(5)), _shared_sum)),
    Example("AddNegated", h.add(h.negate(y), x), NUMBERS),
    Example("SubtractZero", h.subtract(x, c(0)), NUMBERS),
    Example("SubtractZero", h.subtract(x, c(-0.0)), INTEGERS),
    Example("SubtractSelf", h.subtract(x, x), INTEGERS),
    Example("SubtractAddend", h.subtract(h.add(x, y), y), INTEGERS),
    Example("SubtractAddend", h.subtract(h.add(x, y), x), INTEGERS),
    Example("SubtractFromZero", h.subtract(c(-0.0), x), NUMBERS),
    Example("SubtractFromZero", h.subtract(c(0), x), INTEGERS),
    Example("SubtractNegated", h.subtract(x, h.negate(y)), NUMBERS),
    Example("MultiplyOne", h.multiply(c(1), x), REAL),
    Example("MultiplyZero", h.multiply(x, c(0)), BITS),
    Example("MultiplyMinusOne", h.multiply(x, c(-1)), SIGNED + FLOATS),
    Example("MultiplyNegations", h.multiply(h.negate(x), h.negate(y)), NUMBERS),
    Example("MultiplyNegatedByConstant", h.multiply(h.negate(x), B), NUMBERS),
    Example("DivideOne", h.divide(x, c(1)), NUMBERS),
    Example("DivideByPowerOfTwo", h.divide(x, c(-4)), FLOATS),
    Example("DivideByPowerOfTwo", h.divide(x, c(3))),
    Example("DivideByPowerOfTwo", h.divide(x, c(2.0**-130))),
    Example("RemainderOne", h.remainder(x, c(1)), INTEGERS),
    Example("PowerOne", h.power(x, c(1)), NUMBERS),
    Example("NegateTwice", h.negate(h.negate(x)), NUMBERS),
    Example("NegateProduct", h.negate(h.multiply(B, x)), NUMBERS),
    Example("NegateProduct", h.multiply(h.negate(_shared_product), _shared_product)),
    Example("AbsTwice", h.abs_(h.abs_(x)), SIGNED + FLOATS),
    Example("AbsNegated", h.abs_(h.negate(x)), SIGNED + FLOATS),
    Example("MaximumSelf", h.maximum(x, x), REAL),
    Example("MaximumLowest", h.maximum(LOWEST, x), REAL),
    Example("MaximumLowest", h.maximum(HIGHEST, x)),
    Example("MinimumSelf", h.minimum(x, x), REAL),
    Example("MinimumHighest", h.minimum(x, HIGHEST), REAL),
    Example("MinimumHighest", h.minimum(x, LOWEST)),
]

LOGIC = [
    Example("AndSelf", h.and_(x, x), BITS),
    Example("AndZero", h.and_(c(0), x), BITS),
    Example("AndAllOnes", h.and_(x, c(-1)), BITS),
    Example("AndAllOnes", h.and_(x, c(1)), BOOL),
    Example("OrSelf", h.or_(x, x), BITS),
    Example("OrZero", h.or_(x, c(0)), BITS),
    Example("OrAllOnes", h.or_(c(-1), x), BITS),
    Example("XorSelf", h.xor(x, x), BITS),
    Example("XorZero", h.xor(x, c(0)), BITS),
    Example("XorAllOnes", h.xor(x, c(-1)), BITS),
    Example("NotTwice", h.not_(h.not_(x)), BITS),
    Example("ShiftLeftZero", h.shift_left(x, c(0)), INTEGERS),
    Example("ShiftLeftZero", h.shift_left(c(0), x)),
    Example("ShiftRightArithmeticZero", h.shift_arithmetic(x, c(0)), INTEGERS),
    Example("ShiftRightLogicalZero", h.shift_logical(x, c(0)), INTEGERS),
]


def _negated_compare(direction, kind, takes):
    return h.not_(h.compare(direction, x, y, kind, takes))


SELECTS = [
    *[Example("CompareSelf", h.compare(it, x, x), BITS) for it in DIRECTIONS],
    Example("CompareKeepsBoolean", h.compare("NE", x, c(0)), BOOL),
    Example("CompareKeepsBoolean", h.compare("GE", x, c(1)), BOOL),
    Example("CompareKeepsBoolean", h.compare("GE", x, c(0))),
    Example("CompareInvertsBoolean", h.compare("EQ", x, c(0)), BOOL),
    *[Example("NotCompare", _negated_compare(it, "SIGNED", SIGNED), SIGNED) for it in DIRECTIONS],
    Example("NotCompare", _negated_compare("EQ", "FLOAT", FLOATS), FLOATS),
    Example("NotCompare", _negated_compare("LT", "FLOAT", FLOATS)),
    Example("SelectSame", h.select(p, x, x), REAL),
    Example("SelectTrue", h.select(c(1).of("i1"), x, y), REAL),
    Example("SelectFalse", h.select(scalar(0, "i1"), x, y), REAL),
    Example("SelectTrueOrFalse", h.select(p, c(1), c(0)), BOOL),
    Example("SelectTrueOrFalse", h.select(p.shaped(), c(1), c(0))),
    Example("SelectNot", h.select(h.not_(p), x, y), REAL),
    Example("SelectInTrueBranch", h.select(p, h.select(p, x, c(1)), y), REAL),
    Example("SelectInFalseBranch", h.select(p, x, h.select(p, c(1), y)), REAL),
    Example("SelectBroadcastCondition", h.select(h.broadcast(p.shaped(), [], [144]), x, y), REAL),
]

CONVERTS = [
    Example("ConvertToSame", h.convert(x), REAL),
    Example("ConvertTwice", h.convert(h.convert(x, "f32"), "bf16"), ("i1", "i8", "ui8", *FLOATS)),
    Example("ConvertTwice", h.convert(h.convert(x.of("i8"), "i32"), "ui64"), ALL),
    Example("ConvertTwice", h.convert(h.convert(x.of("ui8"), "f32"), "i32"), ALL),
    Example("ConvertTwice", h.convert(h.convert(x.of("i32"), "f64"), "i8")),
    Example("ConvertTwice", h.convert(h.convert(x.of("i8"), "ui32"), "i64")),
    Example("ConvertTwice", h.convert(h.convert(x.of("f32"), "bf16"), "f32")),
    Example("ConvertTwice", h.convert(h.convert(x.of("bf16"), "f16"), "f32")),
    Example("ConvertTwice", h.convert(h.convert(x.of("i8"), "i1"), "i8")),
    Example("BitcastToSame", h.bitcast(x), REAL),
    Example("BitcastBack", h.bitcast(h.bitcast(x.of("f32"), "i32"), "f32"), ALL),
    Example("RealOfComplex", h.part("real", h.complex_(x, y)), ("f32",)),
    Example("ImagOfComplex", h.part("imag", h.complex_(x, y)), ("f32",)),
    Example("HloRealOfFloat", h.part("real", x.of("f32")), ALL),
    Example("HloRealOfFloat", h.part("real", x.of(COMPLEX))),
    Example("HloImagOfFloat", h.part("imag", x.of("f32")), ALL),
    Example("HloImagOfFloat", h.part("imag", x.of(COMPLEX))),
    Example("HloComplexOfParts", h.complex_(h.part("real", x), h.part("imag", x)), (COMPLEX,)),
    Example("HloComplexOfParts", h.complex_(h.part("imag", x), h.part("real", x))),
    Example("HloComplexOfParts", h.complex_(h.part("real", x), h.part("imag", y))),
    Example("ElementOfTuple", h.tuple_element(1, x, y), ALL),
]

_cube, _square, _column = tensor(2, 3, 4), tensor(3, 3), tensor(3, 1)
_COUNTABLE = (*NUMBERS, COMPLEX)

SHAPES = [
    Example("TransposeIdentity", h.transpose(_cube, 0, 1, 2), ALL),
    Example("TransposeIdentity", h.transpose(_square, 1, 0)),
    Example("TransposeTwice", h.transpose(h.transpose(_cube, 1, 0, 2), 0, 2, 1), ALL),
    Example(
        "TransposeBroadcast", h.transpose(h.broadcast(_square, [0, 1], [3, 3, 2]), 1, 2, 0), ALL
    ),
    Example("TransposeAsReshape", h.transpose(tensor(2, 1, 3), 1, 0, 2), ALL),
    Example("TransposeAsReshape", h.transpose(tensor(2, 1, 3), 2, 1, 0)),
    Example("ReshapeIdentity", h.reshape(_cube, 2, 3, 4), ALL),
    Example("ReshapeTwice", h.reshape(h.reshape(_cube, 6, 4), 24), ALL),
    Example("ReshapeBroadcast", h.reshape(h.broadcast(_column, [0, 1], [3, 2]), 1, 3, 2), ALL),
    Example("ReshapeBroadcast", h.reshape(h.broadcast(_column, [0, 1], [3, 2]), 2, 3)),
    Example("ReshapeIota", h.reshape(h.iota(0, 3), 1, 3), _COUNTABLE),
    Example("ReshapeIota", h.reshape(h.iota(0, 4), 2, 2)),
    Example("BroadcastIdentity", h.broadcast(_square, [0, 1], [3, 3]), ALL),
    Example("BroadcastIdentity", h.broadcast(_square, [1, 0], [3, 3])),
    Example(
        "BroadcastTwice", h.broadcast(h.broadcast(tensor(3), [1], [2, 3]), [2, 0], [3, 3, 2]), ALL
    ),
    Example(
        "BroadcastTranspose", h.broadcast(h.transpose(_cube, 1, 2, 0), [0, 1, 3], [3, 4, 5, 2]), ALL
    ),
    Example("BroadcastReshape", h.broadcast(h.reshape(tensor(3), 3, 1), [0, 1], [3, 3]), ALL),
    Example("BroadcastReshape", h.broadcast(h.reshape(_column, 3), [1], [2, 3]), ALL),
    Example("BroadcastReshape", h.broadcast(h.reshape(tensor(2, 3), 3, 2), [0, 1], [3, 2, 2])),
    Example("BroadcastIota", h.broadcast(h.iota(0, 3), [1], [3, 3]), _COUNTABLE),
    Example("BroadcastIota", h.broadcast(h.iota(0, 1), [1], [3, 3])),
    Example("BroadcastAsReshape", h.broadcast(_square, [0, 2], [3, 1, 3]), ALL),
    Example("BroadcastAsReshape", h.broadcast(_square, [2, 0], [3, 1, 3])),
    Example("BroadcastAsTranspose", h.broadcast(_cube, [1, 2, 0], [4, 2, 3]), ALL),
    Example("BroadcastAsTranspose", h.broadcast(_column, [1, 0], [2, 3])),
    Example("ReverseNothing", h.reverse(_column, 1), ALL),
    Example("ReverseNothing", h.reverse(_column, 0, 1)),
    Example("ReverseTwice", h.reverse(h.reverse(_square, 1), 1), ALL),
    Example("ReverseTwice", h.reverse(h.reverse(_square, 0), 1)),
]

_flat, _other = h.reshape(_square, 9), h.reshape(y.shaped(3, 3), 9)
_turned = h.transpose(_square, 1, 0)

ELEMENTWISE = [
    Example("UnaryOfReshape", h.negate(_flat), _COUNTABLE),
    Example("UnaryOfReshape", h.add(h.negate(_flat), h.multiply(_flat, _flat))),
    Example("UnaryOfTranspose", h.convert(_turned, "f16"), REAL),
    Example("UnaryOfBroadcast", h.exponential(h.broadcast(_column, [1, 0], [2, 3])), FLOATS),
    Example("BinaryOfReshapes", h.compare("LT", _flat, _other), REAL),
    Example("BinaryOfReshapes", h.add(_flat, h.reshape(tensor(9, 1), 9))),
    Example("BinaryOfTransposes", h.multiply(_turned, h.transpose(y.shaped(3, 3), 1, 0)), ALL),
    Example(
        "BinaryOfTransposes",
        h.add(h.transpose(x.shaped(2, 2, 2), 1, 2, 0), h.transpose(y.shaped(2, 2, 2), 2, 0, 1)),
    ),
    Example("BinaryOfReshapeAndSplat", h.subtract(_flat, c(3)), _COUNTABLE),
    Example("BinaryOfReshapeAndSplat", h.subtract(_flat, counting(9))),
]

_row, _index = tensor(12), x.shaped().of("i32")
_joined = h.concatenate(0, tensor(3), _row)


def _pieces(*ranges):
    return h.concatenate(0, *[h.slice_(_row, it) for it in ranges])


SLICES = [
    Example("SliceWhole", h.slice_(_column, range(3), range(0, 1, 2)), ALL),
    Example("SliceWhole", h.slice_(_row, range(0, 12, 2))),
    Example("SliceTwice", h.slice_(h.slice_(_row, range(1, 12, 2)), range(1, 6, 3)), ALL),
    Example("SliceConcatenate", h.slice_(_joined, range(4, 15, 3)), ALL),
    Example("SliceConcatenate", h.slice_(_joined, range(2, 4))),
    Example("SliceConcatenate", h.slice_(_joined, range(3)), ALL),
    Example("SliceConcatenate", h.slice_(_joined, range(3, 5)), ALL),
    Example("DynamicSliceWhole", h.dynamic_slice(_row, [_index], [12]), ALL),
    Example("DynamicSliceAtConstants", h.dynamic_slice(_row, [scalar(11, "i32")], [4]), ALL),
    Example("DynamicSliceAtConstants", h.dynamic_slice(_row, [scalar(-1, "i32")], [4]), ALL),
    Example("DynamicSliceAtConstants", h.dynamic_slice(_row, [scalar(255, "ui8")], [4])),
    Example("DynamicSliceAtConstants", h.dynamic_slice(_row, [_index], [4])),
    Example("DynamicUpdateWhole", h.dynamic_update(_row, y.shaped(12), _index), ALL),
    Example("DynamicUpdateWhole", h.dynamic_update(_row, y.shaped(11), _index)),
    Example("PadNothing", h.pad(_row, 0, 0, 0), ALL),
    Example("PadNothing", h.pad(_row, 1, -1, 0)),
    Example("PadNothing", h.pad(_row, 0, -11, 1)),
    Example("ConcatenateOne", h.concatenate(0, _row), ALL),
    Example("ConcatenateSlices", _pieces(range(1, 3), range(3, 4), range(4, 9)), ALL),
    Example("ConcatenateSlices", _pieces(range(3, 6), range(3))),
    Example("ConcatenateSlices", _pieces(range(0, 4, 2), range(2, 4))),
    Example("ConcatenateFlat", h.concatenate(0, _joined, tensor(0), _row), ALL),
    Example("ConcatenateFlat", h.concatenate(0, h.concatenate(1, _column, _square), tensor(1, 4))),
]

_elsewhere, _nothing, _sevens = y.shaped().of("i32"), tensor(0), c(7).shaped(12)


def _at(index):
    return scalar(index, "i32")


def _written_back(source, index):
    return h.dynamic_update(_row, h.dynamic_slice(source, [_index], [4]), index)


def _slice_written_at(picks, index):
    return h.dynamic_update(_row, h.slice_(_row, picks), index)


UPDATES = [
    Example("HloUpdateWithOwnDynamicSlice", _written_back(_row, _index), ALL),
    Example("HloUpdateWithOwnDynamicSlice", _written_back(_row, _elsewhere)),
    Example("HloUpdateWithOwnDynamicSlice", _written_back(tensor(13), _index)),
    Example("HloUpdateWithOwnSlice", _slice_written_at(range(2, 6), _at(2)), ALL),
    Example("HloUpdateWithOwnSlice", _slice_written_at(range(8, 12), _at(11)), ALL),
    Example("HloUpdateWithOwnSlice", _slice_written_at(range(2, 6), _at(3))),
    Example("HloUpdateWithOwnSlice", _slice_written_at(range(2, 10, 2), _at(2))),
    Example("HloUpdateWithOwnSlice", _slice_written_at(range(2, 6), _index)),
]

EMPTY = [
    Example("HloReturnEmpty", h.slice_(_row, range(3, 3)), ALL),
    Example("HloReturnEmpty", h.reduce(h.add, tensor(0, 3), c(1), 1), ALL),
    Example("HloReturnEmpty", h.slice_(_row, range(3, 4))),
    Example("HloPadEmpty", h.pad(_nothing, 2, 1, 5), ALL),
    Example("HloPadEmpty", h.pad(tensor(1), 2, 1, 5)),
    Example("HloReduceEmpty", h.reduce(h.add, tensor(3, 0, 2), c(3), 1, 2), ALL),
    Example("HloReduceEmpty", h.reduce(h.add, _column, c(3), 1)),
    Example("HloUpdateEmpty", h.dynamic_update(_row, _nothing, _index), ALL),
    Example("HloUpdateEmpty", h.dynamic_update(_row, tensor(1), _index)),
    Example("HloScatterEmpty", h.scatter(_row, tensor(0, 1).of("i32"), _nothing), ALL),
    Example("HloScatterEmpty", h.scatter(_row, tensor(1, 1).of("i32"), tensor(1))),
]

_MATRICES = ([1], [0])
_SUMMABLE = tuple(element for element in ALL if element != "bf16")
_batched = h.dot(_cube, tensor(2, 3, 5), ([], []), ([0, 1], [0, 1]))
_product = h.dot(tensor(2, 3), tensor(3, 2), _MATRICES)

DOTS = [
    Example(
        "DotTransposedLhs",
        h.dot(h.transpose(_cube, 0, 2, 1), tensor(2, 3), ([2], [1]), ([0], [0])),
        _SUMMABLE,
    ),
    Example("DotTransposedLhs", h.dot(h.transpose(_cube, 2, 1, 0), _square, _MATRICES)),
    Example("DotTransposedRhs", h.dot(_square, h.transpose(_square, 1, 0), _MATRICES), _SUMMABLE),
    Example("TransposeDotBatches", h.transpose(_batched, 1, 0, 2, 3), _SUMMABLE),
    Example("TransposeDotOperands", h.transpose(_batched, 1, 0, 3, 2), _SUMMABLE),
    Example("TransposeDotOperands", h.transpose(_batched, 0, 2, 1, 3)),
    Example("TransposeDotOperands", h.add(h.transpose(_product, 1, 0), _product)),
]

REDUCTIONS = [
    Example("ReduceUnitDims", h.reduce(h.add, _column, c(-0.0), 1), REAL),
    Example("ReduceUnitDims", h.reduce(h.multiply, _column, c(1)), REAL),
    Example("ReduceUnitDims", h.reduce(h.maximum, _column, LOWEST, 1), REAL),
    Example("ReduceUnitDims", h.reduce(h.minimum, _column, HIGHEST, 1), REAL),
    Example("ReduceUnitDims", h.reduce(h.and_, _column, c(1), 1), BOOL),
    Example("ReduceUnitDims", h.reduce(h.or_, _column, c(0), 1), BITS),
    Example("ReduceUnitDims", h.reduce(h.xor, _column, c(0), 1), BITS),
    Example("ReduceUnitDims", h.reduce(h.add, _column, c(1), 1)),
    Example("ReduceUnitDims", h.reduce(h.subtract, _column, c(0), 1)),
    Example("ReduceUnitDims", h.reduce(h.add, _column, c(-0.0), 0)),
    Example("SumUnitDims", h.reduce(h.add, _column, c(0), 1), FLOATS),
]

_FRACTIONS = listed([0.5, -0.5, 1.5, 2.5, -2.5, 0.25, -0.75, 0.5 - 2.0**-25, 2.0**23 + 1, 2, 5e-39])
_OF_FLOATS = {
    "HloFoldSqrt": "sqrt",
    "HloFoldFloor": "floor",
    "HloFoldCeil": "ceil",
    "HloFoldRoundEven": "round_nearest_even",
    "HloFoldRoundAway": "round_nearest_afz",
}
_ACCURATE = (
    "result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>"
)

FOLDING = [
    Example("FoldAdd", h.add(A, B), NUMBERS),
    Example("FoldSubtract", h.subtract(A, B), NUMBERS),
    Example("FoldMultiply", h.multiply(A, B), REAL),
    Example("FoldDivide", h.divide(A, DIVISORS), NUMBERS),
    Example("FoldDivide", h.divide(A, B), FLOATS),
    Example("FoldDivide", h.divide(LOWEST, c(-1)), ("ui8", *FLOATS)),
    Example("FoldRemainder", h.remainder(A, DIVISORS), NUMBERS),
    Example("FoldRemainder", h.remainder(A, B), FLOATS),
    Example("FoldMaximum", h.maximum(A, B), REAL),
    Example("FoldMinimum", h.minimum(A, B), REAL),
    Example("FoldAnd", h.and_(A, B), BITS),
    Example("FoldOr", h.or_(A, B), BITS),
    Example("FoldXor", h.xor(A, B), BITS),
    Example("FoldShiftLeft", h.shift_left(A, SHIFTS), INTEGERS),
    Example("FoldShiftLeft", h.shift_left(A, c(32))),
    Example("FoldShiftRightArithmetic", h.shift_arithmetic(A, SHIFTS), INTEGERS),
    Example("FoldShiftRightLogical", h.shift_logical(A, SHIFTS), INTEGERS),
    *[Example("FoldCompare", h.compare(it, A, B), REAL) for it in DIRECTIONS],
    Example("FoldCompare", h.compare("LT", A, B, "TOTALORDER", FLOATS)),
    Example("FoldNegate", h.negate(A), NUMBERS),
    Example("FoldAbs", h.abs_(A), SIGNED + FLOATS),
    Example("FoldNot", h.not_(A), BITS),
    *[
        Example(rule, h.of_floats(name, operand), on)
        for rule, name in _OF_FLOATS.items()
        for operand, on in ((A, FLOATS), (_FRACTIONS, FLOATS), (counting(20, 30), ()))
    ],
    Example("HloFoldSqrt", h.of_floats("sqrt", A)._replace(properties=_ACCURATE)),
    Example("HloFoldSign", h.sign(A), SIGNED + FLOATS),
    Example("HloFoldSign", h.sign(x)),
    Example("HloFoldIsFinite", h.is_finite(A), FLOATS),
    Example("HloFoldIsFinite", h.is_finite(x)),
    Example("HloFoldClamp", h.clamp(A, B, c(3)), REAL),
    Example("HloFoldClamp", h.clamp(c(0), A, B), REAL),
    Example("HloFoldClamp", h.clamp(A, B, x)),
    Example("HloFoldClampByScalars", h.clamp_by_scalars(0, A, 3), REAL),
    Example("HloFoldClampByScalars", h.clamp_by_scalars(3, A, 0), REAL),
    Example("HloFoldClampByScalars", h.clamp_by_scalars(0, x, 3)),
    Example("HloFoldConvertToBoolean", h.convert(A, "i1"), REAL),
    Example("HloFoldConvertToBoolean", h.convert(A, "i16")),
    Example(
        "HloFoldDynamicUpdate",
        h.dynamic_update(counting(3, 5), counting(2, 2), _at(7), _at(1)),
        ALL,
    ),
    Example("HloFoldDynamicUpdate", h.dynamic_update(_sevens, c(2).shaped(4), _at(-1)), ALL),
    Example("HloFoldDynamicUpdate", h.dynamic_update(counting(12), counting(4), _index)),
    Example("HloFoldDynamicUpdate", h.dynamic_update(c(7).shaped(300), counting(4), _at(1))),
    Example("FoldConvert", h.convert(A, "f16"), REAL),
    Example("FoldConvert", h.convert(A, "i16"), BITS),
    Example("FoldConvert", h.convert(listed([-0.5, 2.75, -127.5]), "i8"), FLOATS),
    Example("FoldConvert", h.convert(A, "i1")),
    Example("FoldBitcast", h.bitcast(A.of("f32"), "i32"), ALL),
    Example("FoldBroadcast", h.broadcast(scalar(3), [], [20, 20]), ALL),
    Example("FoldBroadcast", h.broadcast(counting(3), [0], [3, 2])),
    Example("FoldReshape", h.reshape(counting(2, 3), 3, 2), ALL),
    Example("FoldTranspose", h.transpose(counting(2, 3, 4), 1, 2, 0), ALL),
    Example("FoldTranspose", h.transpose(c(3).shaped(20, 30), 1, 0), ALL),
    Example("FoldTranspose", h.transpose(counting(20, 30), 1, 0)),
    Example("FoldReverse", h.reverse(counting(2, 3, 4), 0, 2), ALL),
    Example("FoldSlice", h.slice_(counting(3, 7), range(1, 3), range(1, 7, 2)), ALL),
    Example("FoldConcatenate", h.concatenate(1, counting(2, 3), c(1).shaped(2, 2)), ALL),
    Example("FoldUnitIota", h.iota(1, 3, 1), _COUNTABLE),
    Example("FoldDimensionSize", h.dimension_size(_cube, 2), ALL),
]

EXACT = [
    *ARITHMETIC,
    *LOGIC,
    *SELECTS,
    *CONVERTS,
    *SHAPES,
    *ELEMENTWISE,
    *SLICES,
    *UPDATES,
    *EMPTY,
    *DOTS,
    *REDUCTIONS,
    *FOLDING,
]

_POSITIVE = listed([0.125, 0.75, 3, 20])
_FUNCTIONS = (
    *("exponential", "exponential_minus_one", "log", "log_plus_one", "logistic"),
    *("sine", "cosine", "tan", "tanh", "rsqrt", "cbrt"),
)

FAST = [
    Example("FastAddZero", h.add(x, c(0)), FLOATS),
    Example("FastAddConstantTwice", h.add(h.add(x, c(3)), c(5)), FLOATS),
    Example("FastAddConstantTwice", h.add(h.add(x, c(2.0**127)), c(2.0**127))),
    Example("FastSubtractSelf", h.subtract(x, x), FLOATS),
    Example("FastSubtractFromZero", h.subtract(c(0), x), FLOATS),
    Example("FastMultiplyZero", h.multiply(x, c(0)), FLOATS),
    Example("FastMultiplyConstantTwice", h.multiply(h.multiply(x, c(3)), c(5)), FLOATS),
    Example("FastMultiplyConstantTwice", h.multiply(h.multiply(x, c(2.0**-100)), c(2.0**-100))),
    Example("FastMultiplyConstantTwice", h.multiply(h.multiply(x, c(2.0**100)), c(2.0**100))),
    Example("FastDivideSelf", h.divide(x, x), FLOATS),
    Example("FastDivideByConstant", h.divide(x, c(3)), FLOATS),
    Example("FastDivideByConstant", h.divide(x, c(2.0**-130))),
    Example("FastDivideByConstant", h.divide(x, c(3 * 2.0**126))),
    Example("FastPowerTwo", h.power(x, c(2)), FLOATS),
    Example("FastLogExponential", h.log(h.exponential(x)), FLOATS),
    Example("FastLogExponential", h.log(h.exponential(x)._replace(properties=_ACCURATE))),
    Example("FastExponentialLog", h.exponential(h.log(x)), FLOATS),
    *[Example("HloFastFoldFunction", h.of_floats(it, _POSITIVE), FLOATS) for it in _FUNCTIONS],
    Example("HloFastFoldFunction", h.log(c(-1))),
    Example("HloFastFoldFunction", h.log(_POSITIVE)._replace(properties=_ACCURATE)),
    Example("HloFastFoldFunction", h.negate(_POSITIVE)),
    Example("HloFastFoldPower", h.power(SHIFTS, c(3)), FLOATS),
    Example("HloFastFoldPower", h.power(c(-3), c(0.5))),
    Example("HloFastFoldAtan2", h.of_floats("atan2", _POSITIVE, DIVISORS), FLOATS),
    Example("HloFastFoldAtan2", h.of_floats("atan2", _POSITIVE, x)),
]
