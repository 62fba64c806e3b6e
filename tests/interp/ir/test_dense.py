"""Building dense constants from numbers, and reading packed bits."""

import math

import pytest

from interp.ir.dense import DenseAttr
from interp.tables.literals import parse_attribute, parse_type


@pytest.mark.parametrize(
    ("numbers", "literal", "type_"),
    [
        ([1, 2], "[1.0, 2.0]", "2xf32"),
        ([0.1], "0.1", "3xbf16"),
        ([-0.0, math.inf, math.nan], "[-0.0, 0x7C00, 0x7E00]", "3xf16"),
        ([255, -128, 2.0], "[-1, -128, 2]", "3xi8"),
        ([2**64 - 1], "18446744073709551615", "ui64"),
        ([True, False], "[true, false]", "2xi1"),
        ([1 + 2j, 3], "[(1.0, 2.0), (3.0, 0.0)]", "2xcomplex<f32>"),
        ([], "", "0xf32"),
    ],
)
def test_numbers_mean_their_values(numbers, literal, type_):
    expected = parse_attribute(f"dense<{literal}> : tensor<{type_}>")
    assert DenseAttr.of_numbers(expected.type, numbers) == expected


@pytest.mark.parametrize(
    ("numbers", "type_", "message"),
    [
        ([1.5], "i32", "1.5 is not a value of i32"),
        ([256], "i8", "256 is not a value of i8"),
        ([-1], "ui8", "-1 is not a value of ui8"),
        ([math.nan], "i8", "nan is not a value of i8"),
        ([math.nan], "f4E2M1FN", "nan is not a value of f4E2M1FN"),
        ([1e9], "f8E4M3FN", "is not a value of f8E4M3FN"),
        ([1j], "f32", "1j is not a value of f32"),
        ([1, 2], "3xf32", "2 numbers do not fill tensor<3xf32>"),
        (["1"], "f32", "'1' is not a number"),
    ],
)
def test_what_the_type_cannot_hold_is_refused(numbers, type_, message):
    with pytest.raises((ValueError, TypeError), match=message):
        DenseAttr.of_numbers(parse_type(f"tensor<{type_}>"), numbers)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "complex64"])
@pytest.mark.parametrize("element", ["i64", "f32"])
def test_numpys_scalars_are_numbers(dtype, element):
    array = pytest.importorskip("numpy").array([[1, 0]], dtype)
    type_ = parse_type(f"tensor<1x2x{element}>")
    assert DenseAttr.of_numbers(type_, array.flat) == DenseAttr.of_numbers(type_, [1, 0])


def test_the_bits_form_takes_any_integer_and_no_float():
    type_ = parse_type("tensor<f32>")
    one = pytest.importorskip("numpy").int32(0x3F800000)
    assert DenseAttr.of(type_, [one]).splat().value == 1
    with pytest.raises(TypeError, match="of_numbers takes any number"):
        DenseAttr.of(type_, [1.5])


@pytest.mark.parametrize("element", ["i1", "ui1", "si1"])
@pytest.mark.parametrize(
    ("digits", "count", "bits"),
    [("01", 3, "100"), ("0301", 9, "110000001"), ("FF", 20, "1" * 20), ("010001", 3, "101")],
)
def test_one_bit_types_are_packed_in_hex(element, digits, count, bits):
    listed = ", ".join("true" if bit == "1" else "false" for bit in bits)
    type_ = f"tensor<{count}x{element}>"
    packed = parse_attribute(f'dense<"0x{digits}"> : {type_}')
    assert packed == parse_attribute(f"dense<[{listed}]> : {type_}")
