"""The recipes keep results: jaxlib runs each program before and after."""

import numpy as np
import pytest

import pdl
from tests.support import ROOT

pytestmark = pytest.mark.jax

EXAMPLES = ROOT / "patterns" / "examples"
RANDOM = np.random.default_rng(0)


def rewritten(function, example, inputs, tolerance, folder):
    """The text after the rules, which must give the same results."""
    import jax

    from tests.models.run_stablehlo import Program

    rules = EXAMPLES / f"{example}.pdll"
    natives = [path for path in [rules.with_suffix(".py")] if path.exists()]
    before = function if isinstance(function, str) else jax.jit(function).lower(*inputs).as_text()
    after = pdl.rewrite(before, pdl.load_rules(rules, natives=natives), dce=True).text
    results = []
    for text in (before, after):
        (folder / "model.mlir").write_text(text)
        results.append([one.astype(float) for one in Program(folder / "model.mlir")(inputs)])
    for expected, actual in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, tolerance, tolerance)
    return after


def sample(*shape, dtype="float32"):
    import jax.numpy as jnp

    scale = 1 if "float" in dtype else 50
    return (RANDOM.normal(size=shape) * scale).astype(jnp.dtype(dtype))


def test_dots_with_any_axes(tmp_path):
    from jax import lax

    # All sizes are equal where they can be, so that a wrong axis still has the right shape.
    dots = [
        ((3, 3, 3, 3), (3, 3, 3, 3), (((3, 0), (1, 2)), ((1,), (3,)))),
        ((3, 3, 3, 3), (3, 3, 3, 3), (((1,), (0,)), ((3, 0), (1, 3)))),
        ((2, 3, 4, 5), (4, 6, 2), (((2,), (0,)), ((0,), (2,)))),
        ((3, 1), (3, 2), (((), ()), ((), ()))),
        ((3,), (3,), (((0,), (0,)), ((), ()))),
        ((), (3,), (((), ()), ((), ()))),
        ((2, 0), (0, 3), (((1,), (0,)), ((), ()))),
    ]

    def model(*inputs):
        pairs = zip(inputs[::2], inputs[1::2], dots, strict=True)
        return [lax.dot_general(x, y, numbers) for x, y, (_, _, numbers) in pairs]

    inputs = [sample(*shape) for dot in dots for shape in dot[:2]]
    assert "dot_general" not in rewritten(model, "dot_to_reduce", inputs, 1e-5, tmp_path)


@pytest.mark.parametrize(
    ("operands", "result", "tolerance"),
    [
        ("bfloat16", "bfloat16", 1e-2),
        ("bfloat16", "float32", 1e-4),
        ("int8", "int32", 0),
        ("bool", "bool", 0),
    ],
)
def test_dots_of_any_type(operands, result, tolerance, tmp_path):
    from jax import lax

    def model(x, y):
        return lax.dot(x, y, preferred_element_type=np.dtype(result))

    inputs = [sample(2, 500, dtype=operands), sample(500, 3, dtype=operands)]
    assert "dot_general" not in rewritten(model, "dot_to_reduce", inputs, tolerance, tmp_path)


def test_dots_in_bf16(tmp_path):
    text = rewritten(lambda x: x @ x, "dots_in_bf16", [sample(4, 4)], 3e-2, tmp_path)
    assert "precision = [DEFAULT, DEFAULT] : (tensor<4x4xbf16>, tensor<4x4xbf16>)" in text


def convolve(x, layouts=("NHWC", "HWIO", "NHWC"), **groups):
    """Every axis has the size 4, so that a wrong one still has the right shape."""
    from jax import lax

    shape = [4 // groups.get("feature_group_count", 1) if axis == "I" else 4 for axis in layouts[1]]
    weights = sample(*shape, dtype=x.dtype.name) / x.dtype.type(8)
    return lax.conv_general_dilated(x, weights, (1, 1), "SAME", None, None, layouts, **groups)


def normalise(y, axis, spelling="flax"):
    import jax.numpy as jnp
    from jax import lax

    shape = [4 if at == axis else 1 for at in range(4)]
    bias, mean, variance, gain, offset = [
        jnp.asarray(sample(4, dtype=y.dtype.name)).reshape(shape) for _ in range(5)
    ]
    variance = variance * variance + 0.5
    if spelling == "flax":
        return (y + bias - mean) * (lax.rsqrt(variance) * gain) + offset
    return offset - gain * ((mean - y) / jnp.sqrt(variance)) * 2


@pytest.mark.parametrize(
    ("layouts", "groups", "spelling", "dtype"),
    [
        (("NHWC", "HWIO", "NHWC"), {}, "flax", "bfloat16"),
        (("NCHW", "OIHW", "NCHW"), {"feature_group_count": 2}, "plain", "float32"),
        (("NHWC", "HOWI", "CHNW"), {"feature_group_count": 4}, "flax", "float32"),
        (("HCNW", "IWOH", "NHCW"), {"batch_group_count": 2}, "plain", "float32"),
    ],
)
def test_batch_norms(layouts, groups, spelling, dtype, tmp_path):
    def model(x):
        return normalise(convolve(x, layouts, **groups), layouts[2].index("C"), spelling)

    tolerance = 1e-4 if dtype == "float32" else 8e-2
    text = rewritten(
        model, "fold_batch_norm", [sample(4, 4, 4, 4, dtype=dtype)], tolerance, tmp_path
    )
    assert "multiply" not in text and text.count("stablehlo.add") == 1


def test_what_is_no_batch_norm(tmp_path):
    def model(x):
        shared = convolve(x)
        by_position = normalise(convolve(x), 2)
        return by_position, normalise(shared, 3), shared, 2 / convolve(x), convolve(x) * x

    import jax

    text = jax.jit(model).lower(sample(4, 4, 4, 4)).as_text()
    assert rewritten(text, "fold_batch_norm", [sample(4, 4, 4, 4)], 0, tmp_path) == text


def test_the_op_for_batch_norms(tmp_path):
    vectors = [f"stablehlo.constant dense<[{n}.0, 0.5]> : tensor<2xf32>" for n in range(1, 5)]
    text = f"""func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {{
      %w = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
      {" ".join(f"%c{n} = {vector}" for n, vector in enumerate(vectors))}
      %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f]x[o, i]->[f, b], window = {{}}
        {{batch_group_count = 1, feature_group_count = 1}}
        : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
      %1 = "stablehlo.batch_norm_inference"(%0, %c0, %c1, %c2, %c3)
        {{epsilon = 0.25 : f32, feature_index = 0}}
        : (tensor<2x2xf32>{", tensor<2xf32>" * 4}) -> tensor<2x2xf32>
      return %1 : tensor<2x2xf32>
    }}"""
    assert "batch_norm" not in rewritten(text, "fold_batch_norm", [sample(2, 2)], 1e-5, tmp_path)
