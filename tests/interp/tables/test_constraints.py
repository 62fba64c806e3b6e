"""ODS constraints are exact, or they are absent."""

from pathlib import Path

import pytest

from interp.support.diagnostics import Source
from interp.tables.constraints import ods_constraint
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.table import Table
from interp.tables.tblgen.predicates import translate
from interp.text.reader import read_module


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("F32", "f32", "tensor<f32>"),
        ("BF16", "bf16", "f16"),
        ("F8E4M3FN", "f8E4M3FN", "f8E4M3"),
        ("I32", "i32", "si32"),
        ("AnyI32", "ui32", "f32"),
        ("AnyInteger", "si7", "index"),
        ("AnyFloat", "tf32", "complex<f32>"),
        ("AnyTensor", "tensor<*x!a.b>", "memref<4xf32>"),
        ("AnyRankedTensor", "tensor<f32>", "tensor<*xf32>"),
        ("AnyStaticShapeTensor", "tensor<0xi1>", "tensor<?xi1>"),
        ("AnyMemRef", "memref<?xf32>", "memref<*xf32>"),
        ("F32Tensor", "tensor<?xf32>", "tensor<?xf64>"),
        ("AnyVectorOfNonZeroRank", "vector<[2]xi8>", "vector<i8>"),
        ("AnyFixedVectorOfAnyRank", "vector<i8>", "vector<[2]xi8>"),
        ("SignlessIntegerLike", "vector<2xi8>", "index"),
        ("SignlessIntegerOrIndexLike", "tensor<2xindex>", "memref<2xi8>"),
        ("FloatLike", "tensor<2xf16>", "tensor<2xi16>"),
        ("BoolLike", "vector<2xi1>", "ui1"),
    ],
)
def test_type_constraints(name, good, bad):
    holds = ods_constraint(name)
    assert holds(parse_type(good)) and not holds(parse_type(bad))


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("I64Attr", "1", "1 : i32"),
        ("IndexAttr", "1 : index", "1"),
        ("F32Attr", "1.0 : f32", "1.0"),
        ("BoolAttr", "true", "1 : ui1"),
        ("StrAttr", '"a"', "@a"),
        ("FlatSymbolRefAttr", "@a", "@a::@b"),
        ("TypeAttr", "i32", "unit"),
        ("I64ArrayAttr", "[1, 2]", "[1, 2 : i32]"),
        ("DenseI64ArrayAttr", "array<i64>", "array<i32: 1>"),
        ("I32ElementsAttr", "dense<1> : tensor<2xi32>", "dense<1> : tensor<2xui32>"),
        ("F64ElementsAttr", "dense<1.0> : tensor<f64>", "dense<1.0> : tensor<f32>"),
        ("ElementsAttr", "dense_resource<a> : tensor<2xi8>", "array<i8: 1>"),
        ("AffineMapAttr", "affine_map<(a) -> (a)>", "strided<[1]>"),
        ("Arith_CmpIPredicateAttr", "9", "10"),
        ("Arith_FastMathAttr", "#arith.fastmath<fast>", "#arith.overflow<nsw>"),
    ],
)
def test_attribute_constraints(name, good, bad):
    holds = ods_constraint(name)
    assert holds(parse_attribute(good)) and not holds(parse_attribute(bad))


def test_an_op_interface_is_found_among_the_traits():
    text = '%0 = "a.b"() : () -> i8\n%1 = arith.extsi %0 : i8 to i32\n%2 = arith.addi %1, %1 : i32'
    ops = read_module(Source("in.mlir", text)).ops()
    assert list(map(ods_constraint("CastOpInterface"), ops)) == [False, True, False]


@pytest.mark.parametrize("name", ["Misspelled", "AnyStridedMemRef", "TilingInterface"])
def test_what_cannot_be_exact_is_absent(name):
    assert ods_constraint(name) is None


def test_a_users_constraints_come_with_their_table():
    tables = [Table.load(Path(__file__).parent / "toy-version-1.json")]
    holds = ods_constraint("Toy_Matrix", tables)
    types = ["tensor<?x2xi8>", "tensor<2xi8>", "tensor<2x2xi16>", "tensor<*xf32>"]
    assert [holds(parse_type(text)) for text in types] == [True, False, False, False]
    assert ods_constraint("Toy_Lucky", tables) is None


@pytest.mark.parametrize(
    ("cpp", "test"),
    [
        ("!($_self.isF32() || $_self.isIndex())", ["not", ["any", ["is", "f32"], ["is", "index"]]]),
        ("::llvm::cast<::mlir::ShapedType>($_self).getRank() > 1", ["rank", 2, None]),
        ("$_self.isF32() && isSmall($_self)", None),
        ("::llvm::isa<::mine::TensorType>($_self)", None),
        ("other.isF32()", None),
        ("$_self.isF32() ? a : b", None),
        ("!$_self.getRank() == 1", None),
    ],
)
def test_only_known_phrases_are_translated(cpp, test):
    assert translate(cpp, {}) == test
