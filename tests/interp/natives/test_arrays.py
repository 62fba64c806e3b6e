"""Constants as NumPy arrays, and back."""

import sys

import numpy as np
import pytest

import pdl
from pdl.natives import DenseAttr, constraint, from_numpy, parse_attribute, parse_type, to_numpy


@pytest.mark.parametrize(
    ("literal", "type_", "dtype", "values"),
    [
        ("[[1.5, -2.0]]", "1x2xf32", "float32", [[1.5, -2]]),
        ("1.5", "2xf16", "float16", [1.5, 1.5]),
        ("1.5", "f64", "float64", 1.5),
        ("[1.5, 0xFF80]", "2xbf16", "float32", [1.5, -np.inf]),
        ("[0.5, 448.0]", "2xf8E4M3FN", "float32", [0.5, 448]),
        ("[0.5, 3.0]", "2xtf32", "float32", [0.5, 3]),
        ("[true, false]", "2xi1", "bool", [True, False]),
        ("[-8, 7]", "2xi4", "int8", [-8, 7]),
        ("[15, 0]", "2xui4", "uint8", [15, 0]),
        ("[255, 0]", "2xui8", "uint8", [255, 0]),
        ("[-1, 2]", "2xindex", "int64", [-1, 2]),
        ("[(1.0, 2.0), (0.0, 1.0)]", "2xcomplex<f32>", "complex64", [1 + 2j, 1j]),
        ("", "0x3xf32", "float32", []),
    ],
)
def test_there_and_back(literal, type_, dtype, values):
    constant = parse_attribute(f"dense<{literal}> : tensor<{type_}>")
    array = to_numpy(constant)
    assert (array.dtype.name, array.shape, array.tolist()) == (dtype, constant.type.shape, values)
    assert not array.flags.writeable
    assert from_numpy(array, constant.type) == constant


def test_bfloat16_is_rounded_once():
    ties = 1 + np.arange(1, 8) / 256
    near = [sign * (ties + nudge) for sign in (1, -1) for nudge in (0, 1e-12, -1e-12)]
    edges = [0, -0.0, np.inf, np.nan, 1e300, 3.39e38, 3.4e38, 1e-40, 2.0**-134, 1e-300]
    numbers = np.concatenate([*near, edges, np.random.default_rng(0).normal(size=100)])
    type_ = parse_type(f"tensor<{len(numbers)}xbf16>")
    assert from_numpy(numbers, type_) == DenseAttr.of_numbers(type_, numbers)


def test_the_order_in_memory_does_not_matter():
    array = np.arange(6, dtype=">i2").reshape(2, 3).T
    assert (to_numpy(from_numpy(array, parse_type("tensor<3x2xi32>"))) == array).all()


@pytest.mark.parametrize(
    ("array", "type_", "message"),
    [
        ([1, 300], "2xi8", "300 is not a value of i8"),
        ([1, 1.5], "2xi32", "1.5 is not a value of i32"),
        ([1j, 1], "2xf32", "1j is not a value of f32"),
        ([[1, 2]], "2x1xf32", r"shape \(1, 2\) does not fit tensor<2x1xf32>"),
    ],
)
def test_numbers_that_do_not_fit(array, type_, message):
    with pytest.raises(ValueError, match=message):
        from_numpy(array, parse_type(f"tensor<{type_}>"))


def test_what_is_no_array(monkeypatch):
    with pytest.raises(ValueError, match="the file has no data for dense_resource<blob>"):
        to_numpy(parse_attribute("dense_resource<blob> : tensor<2xf32>"))
    with pytest.raises(TypeError, match="NumPy has no type for f128"):
        to_numpy(parse_attribute("dense<1.0> : tensor<2xf128>"))
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(ImportError, match="pip install numpy"):
        to_numpy(parse_attribute("dense<1> : tensor<2xi8>"))


DOUBLING = """
Constraint Doubled(weights: Attr) -> Attr;
Pattern {
  let root = op<toy.weights> {value = weights: Attr};
  let doubled = Doubled(weights);
  replace root with op<toy.doubled> {value = doubled};
}"""


@constraint(name="Doubled")
def doubled(weights):
    return from_numpy(2 * to_numpy(weights), weights.type)


@pytest.fixture
def doubling(tmp_path):
    (tmp_path / "doubling.pdll").write_text(DOUBLING)
    return pdl.load_rules(tmp_path / "doubling.pdll", natives=[doubled])


def with_blob(digits):
    return f""""toy.weights"() {{value = dense_resource<"w 1"> : tensor<2xi16>}} : () -> ()
{{-# dialect_resources: {{builtin: {{a: "0x020000000900", "w 1": "0x02000000{digits}"}}}} #-}}
"""


def test_a_resource_is_read_from_the_file_at_hand(doubling):
    assert "dense<[2, 4]>" in pdl.rewrite(with_blob("01000200"), doubling).text
    assert "dense<[6, -2]>" in pdl.rewrite(with_blob("0300FFFF"), doubling, once=True).text
    assert pdl.find(with_blob("01000200"), doubling)


def test_a_resource_of_the_wrong_size(doubling):
    with pytest.raises(pdl.PdlError, match="2 bytes do not fill dense_resource"):
        pdl.rewrite(with_blob("0100"), doubling)
