"""Types and attributes are equal by value, and print as MLIR reads them."""

import math
import pickle
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.ir.attributes import ArrayAttr
from interp.ir.floats import FORMATS
from pdl import PdlError
from pdl.natives import FloatAttr, FloatType, parse_attribute, parse_type
from tests.support import mlir_opt

BIG = "tensor<300xi8>"

SAME = [
    ("0x10 : i32", "16 : i32"),
    ("1", "1 : i64"),
    ("true", "1 : i1"),
    ("255 : i8", "-1 : i8"),
    ("1.0", "0x3FF0000000000000 : f64"),
    ("0.1 : f32", "1.00000001e-01 : f32"),
    ("448.0 : f8E4M3FN", "0x7E : f8E4M3FN"),
    ("1.5 : f80", "0x3FFFC000000000000000 : f80"),
    ("-2.0 : f128", "0xC0000000000000000000000000000000 : f128"),
    ("4.0 : f8E8M0FNU", "0x81 : f8E8M0FNU"),
    ('"a\\41\\n"', '"aA\\0A"'),
    ('"größe"', '"gr\\C3\\B6\\C3\\9Fe"'),
    ("{b = 1, a}", '{ "a" = unit , b = 1 : i64 }'),
    ('@a::@"b"', "@a :: @b"),
    ("dense<[1, 1]> : tensor<2xi32>", "dense<1> : tensor<2xi32>"),
    ('dense<"0x0100000002000000"> : tensor<2xi32>', "dense<[ 1 , 2 ]> : tensor<2xi32>"),
    ("dense<[true, false]> : vector<2xi1>", "dense<[1, 0]> : vector<2xi1>"),
    ("dense<(1.0,2.0)> : tensor<1xcomplex<f32>>", "dense<[(1.0, 2.0)]> : tensor<1xcomplex<f32>>"),
    ('dense<["a", "a"]> : tensor<2x!toy.s>', 'dense<"a"> : tensor<2x!toy.s>'),
    (f"dense<{[7] * 300}> : {BIG}", f"dense<7> : {BIG}"),
    (f"[{{a = dense<{[1, 2] * 150}> : {BIG}}}]", f'[{{a = dense<"0x{"0102" * 150}"> : {BIG}}}]'),
    ("sparse<[[0, 1]], [1.0]> : tensor<2x2xf32>", "sparse<[[0,1]],[1.000]> : tensor<2x2xf32>"),
    ("sparse<[[0x1], [2]], [7, 7]> : tensor<4xi8>", 'sparse<[[1], [2]], "0x07"> : tensor<4xi8>'),
    ("memref<4xf32, affine_map<(i)[n] -> (i)>>", "memref<4xf32>"),
    ("#arith.overflow<nuw, // why\n nsw>", "#arith.overflow<nsw, nuw>"),
    ("array<i8: 255>", "array<i8:-1>"),
    ("affine_map<(i, j)[n] -> (2 * i + 0, n + j)>", "affine_map<(a,b)[c]->(a*2,b+c)>"),
    ("affine_map<(i) -> (i - 1 - 1, i floordiv 1)>", "affine_map<(i) -> (i + -2, i)>"),
    ("affine_set<(i) : (i <= 9)>", "affine_set<(d0) : (-d0 + 9 >= 0)>"),
    ("strided<[1, ?], offset: 0>", "strided<[1,?]>"),
    ("memref<4xf32, affine_map<(i) -> (i)>, 0>", "memref<4 x f32>"),
    ("(i32) -> (i32)", "(i32) -> i32"),
    ("#toy<kind<fast>>", "#toy.kind<fast>"),
    ("#arith.overflow<nuw,nsw>", "#arith.overflow<nsw, nuw>"),
    ('loc(fused["a":1:2, unknown])', 'loc(fused[ "a" : 1 : 2, unknown ])'),
]
DIFFERENT = [
    ("0.0 : f32", "-0.0 : f32"),
    ("0x7FC00000 : f32", "0x7FC00001 : f32"),
    ("1 : i32", "1 : ui32"),
    ("1 : index", "1"),
    ("array<i64: 1>", "[1]"),
    ("vector<[4]xf32>", "vector<4xf32>"),
    ("tensor<f32>", "tensor<*xf32>"),
    ("distinct[0]<1>", "distinct[1]<1>"),
    (f"dense<{[7] * 299 + [8]}> : {BIG}", f"dense<7> : {BIG}"),
]


@pytest.mark.parametrize(("one", "other"), SAME, ids=lambda text: text[:30])
def test_spellings_of_one_value_are_equal(one, other):
    first, second = parse_attribute(one), parse_attribute(other)
    assert first == second
    assert hash(first) == hash(second)
    assert parse_attribute(str(first)) == first
    assert pickle.loads(pickle.dumps(first)) == first  # noqa: S301 - our own bytes


@pytest.mark.parametrize(("one", "other"), DIFFERENT, ids=lambda text: text[:30])
def test_other_values_differ(one, other):
    assert parse_attribute(one) != parse_attribute(other)


@pytest.mark.mlir
def test_mlir_agrees_on_what_is_equal_and_on_what_we_print():
    def printed(texts):
        return mlir_opt("".join(f'"t.t"() {{a = {text}}} : () -> ()\n' for text in texts))

    firsts, seconds = zip(*SAME, strict=True)
    assert printed(firsts) == printed(seconds) == printed(map(parse_attribute, firsts))


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("256 : i8", 1, "256 is out of range for i8"),
        ("128 : si8", 1, "out of range for si8"),
        ("-1 : ui8", 1, "out of range for ui8"),
        ("1 : f32", 1, "needs a decimal point"),
        ("1.5 : i32", 1, "not a value of the integer type i32"),
        ("0x10000 : f16", 1, "not a bit pattern of f16"),
        ("9" * 5000 + " : i20000", 1, "too long"),
        ("[1,", 4, "expected an attribute, but the text ends here"),
        ("{a, a}", 5, "duplicate attribute 'a'"),
        ("{a = 1 : i32, a = 2 : i32}", 15, "duplicate attribute 'a'"),
        ('"open', 1, "not closed"),
        ("dense<[1, 2, 3]> : tensor<2xi32>", 1, "has 2 elements, not 3"),
        ("dense<[[1], [2]]> : tensor<1x2xi32>", 1, "not nested as in tensor<1x2xi32>"),
        ("dense<[1 2]> : tensor<2xi32>", 1, "not nested"),
        ('dense<"0x010"> : tensor<2xi8>', 1, "pairs of hex digits"),
        ("dense<1> : tensor<?xi32>", 1, "static shape"),
        ("affine_map<(i, j) -> (i * j)>", 25, "not affine"),
        ("vector<?xf32>", 8, "constant and positive"),
        ("#toy.a<(]>", 9, "unbalanced ']'"),
        ("#gone", 1, "undefined alias '#gone'"),
        ("1 2", 3, "expected the end of the literal"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_literals(text, column, message):
    with pytest.raises(PdlError) as raised:
        parse_attribute(text)
    (diagnostic,) = raised.value.diagnostics
    assert message in diagnostic.message
    assert diagnostic.place.column == column


def test_equal_types_are_one_object():
    assert parse_type("tensor<0x4x?xf32>") is parse_type("tensor<0 x 4 x ? x f32>")
    assert parse_type("tensor<0x4x?xf32>").shape == (0, 4, -1)


@given(st.floats(allow_nan=False), st.sampled_from([("f16", "eH"), ("f32", "fI"), ("f64", "dQ")]))
def test_rounding_is_the_hardwares(number, kind):
    name, (as_float, as_bits) = kind
    try:
        packed = struct.pack(f"<{as_float}", number)
    except OverflowError:
        packed = struct.pack(f"<{as_float}", math.copysign(math.inf, number))
    assert FloatAttr.of(number, FloatType(name)).bits == struct.unpack(f"<{as_bits}", packed)[0]


@given(st.sampled_from(sorted(FORMATS)), st.data())
def test_every_bit_pattern_prints_and_reads_back(name, data):
    type_ = FloatType(name)
    attribute = FloatAttr(data.draw(st.integers(0, (1 << type_.width) - 1)), type_)
    assert parse_attribute(str(attribute)) is attribute


@pytest.mark.parametrize(
    "text",
    [
        "0.899999976 : f32",
        "1.000000e-01 : f32",
        "3.339840e-01 : bf16",
        "9.99999974E-6 : f32",
        "-3.40282347E+38 : f32",
        "0.33333333333333331 : f64",
        "0x4271F71FB04CB000 : f64",
    ],
)
def test_floats_print_as_mlir_prints_them(text):
    assert parse_attribute(text).text == text


@pytest.mark.mlir
@pytest.mark.parametrize("name", ["bf16", "f16", "f32", "f64"])
def test_mlir_spells_floats_of_all_sizes_alike(name):
    numbers = [digits * 10.0**power for digits in (1, 7, 125, 1 / 3) for power in range(-12, 20)]
    listed = ArrayAttr([FloatAttr.of(number, FloatType(name)) for number in numbers])
    assert listed.text in mlir_opt(f'"toy.a"() {{a = {listed}}} : () -> ()')
