"""Each layer becomes one composite that says truly what it computes, and no look-alike does."""

import json
import lzma
import math
import re
from functools import cache

import pytest

import pdl
from tests.support import MODELS

PROGRAMS, NEWER = (
    json.loads(lzma.decompress((MODELS / name).read_bytes()))
    for name in ("layers.json.xz", "layers-jax-0.12.json.xz")
)
LAYERS = [name for name in PROGRAMS if not name.startswith("not-")]
LOOK_ALIKES = [name for name in PROGRAMS if name.startswith("not-")]
COMPUTES = r"\.(exponential|tanh|r?sqrt|reduce|dot_general|logistic|erfc?|multiply|divide)\b"


@cache
def rules():
    return pdl.load_rules("layers")


@cache
def recognised(text, cse=True):
    return pdl.rewrite(text, rules(), inline=True, dce=True, cse=cse).text


def main_of(text):
    return re.search(r"(?s)@main\(.*?\n  }\n", text)[0]


def composites(text):
    return re.findall(r'composite "nn\.(\w+)"', main_of(text))


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_becomes_one_composite(name):
    layer, _, dtype = name.split(".")
    output = recognised(PROGRAMS[name], cse=dtype != "float16")
    assert composites(output) == [layer]
    assert not re.search(COMPUTES, main_of(output))
    assert output.count("stablehlo.composite") == 1
    if layer.endswith("norm"):  # it takes in the scale, the bias and the conversions
        operands = re.search(r'composite "\S+" ([^{]*)', output)[1]
        assert operands.count("%") == main_of(output).partition("\n")[0].count("%arg")
        assert "convert" not in main_of(output)


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_does_not(name):
    layer = name.split(".")[0].removeprefix("not-")
    assert layer not in composites(recognised(PROGRAMS[name]))


@pytest.mark.parametrize("name", ["softmax.vmap", "layer_norm.equinox", "attention.jax-causal"])
def test_a_second_run_changes_nothing(name):
    output = recognised(PROGRAMS[f"{name}.bfloat16"])
    assert recognised(output) == output


@pytest.mark.parametrize("name", [name for name in NEWER if NEWER[name] != PROGRAMS.get(name)])
def test_a_newer_jax_spells_erfc_and_sigmoid_otherwise(name):
    layer = name.split(".")[0]
    assert composites(recognised(NEWER[name])) == ([] if layer.startswith("not-") else [layer])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("gelu.exact.float32", "1.94741154", "1.95741154"),
        ("gelu.exact.float32", "1.050000e+01", "2.000000e+00"),
        ("gelu.exact.bfloat16", "2.15969706", "2.65969706"),
        ("gelu.exact.float32", " LT,", " GT,"),
        ("silu.jax.float16", " GE,", " LE,"),
    ],
)
def test_a_curve_that_only_resembles_those(name, old, new):
    assert old in NEWER[name]
    assert composites(recognised(NEWER[name].replace(old, new))) == []


def test_a_detour_through_a_narrower_type_is_not_part_of_a_layer():
    text = (
        PROGRAMS["softmax.jax.bfloat16"].replace("xf32>", "xf8E5M2>").replace("<f32>", "<f8E5M2>")
    )
    assert "convert" in text
    assert composites(recognised(text)) == []


@pytest.mark.parametrize(
    ("name", "weight", "other"), [("plain", "%arg2", "%arg1"), ("vector", "%arg1", "%arg0")]
)
def test_a_decomposition_uses_each_operand_even_if_a_value_has_two_parts(name, weight, other):
    header, body = PROGRAMS[f"layer_norm.{name}.float32"].split("{jax.result_info")
    output = recognised(header + "{jax.result_info" + body.replace(weight, other, 1))
    arguments, decomposition = re.search(r"(?s)private @nn(.*?)\n(.*?)return", output).groups()
    assert set(re.findall(r"%arg\d", arguments)) == set(re.findall(r"%arg\d", decomposition))


def test_lint_finds_nothing():
    assert not pdl.lint("layers")


@pytest.mark.parametrize("name", ["attention.flax", "attention.jax", "attention.equinox"])
def test_attention_in_the_composites_layout_needs_no_other_op(name):
    lines = main_of(recognised(PROGRAMS[f"{name}.float32"])).splitlines()
    assert len(lines) == 4
    assert '"nn.attention" %arg0, %arg1, %arg2 {composite_attributes = {scale = 5.0' in lines[1]


def by_the_manual(layer, inputs, attributes):
    """What docs/layers.md says that a composite computes."""
    import numpy as np

    def softmax(x, axis):
        return np.exp(x) / np.exp(x).sum(axis, keepdims=True)

    x, *others = inputs
    if layer == "softmax":
        return softmax(x, attributes["axis"])
    if layer == "silu":
        return x / (1 + np.exp(-x))
    if layer == "gelu":
        cubic = math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)
        exact = np.vectorize(math.erf)(x / math.sqrt(2))
        return x * (1 + (np.tanh(cubic) if attributes["approximate"] else exact)) / 2
    if layer == "attention":
        scores = attributes["scale"] * np.einsum("bqhd,bkhd->bhqk", x, others[0])
        masked = np.where(others[2], scores, -np.inf) if others[2:] else scores
        return np.einsum("bhqk,bkhd->bqhd", softmax(masked, 3), others[1])
    axis = attributes["axis"]
    x = x - x.mean(axis, keepdims=True) if layer == "layer_norm" else x
    normed = x / np.sqrt(np.square(x).mean(axis, keepdims=True) + attributes["epsilon"])
    scale, bias = [*others, *(1, 0)[len(others) :]]
    return normed * scale + bias


def decomposition_as_main(text):
    """The composite's attributes, and a program that runs its decomposition."""
    entries = re.search(r"composite_attributes = \{(.*?)\}", text)
    pairs = re.findall(r"(\w+) = ([^ ,]+)", entries[1] if entries else "")
    symbol = re.search(r"decomposition = (@[\w.]+)", text)[1]
    program = text.replace("public @main", "private @old").replace(f"private {symbol}(", "@main(")
    return {key: json.loads(value) for key, value in pairs}, program.replace(symbol, "@main")


@pytest.fixture(scope="module")
def execute():
    """Runs a program on seeded inputs, and gives those and its results."""
    import numpy as np

    from tests.models.run_stablehlo import Program

    def execute(text, folder):
        (folder / "program.mlir").write_text(text)
        program = Program(folder / "program.mlir")
        random = np.random.default_rng(1)
        inputs = [tensor.sample(random) for tensor in program.inputs]
        for mask in inputs:
            if mask.dtype == bool:
                mask[..., 0] = True  # every query has a key
        return inputs, program(inputs)

    return execute


@pytest.mark.jax
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name.endswith(".float32")])
def test_results_stay_and_the_composite_says_what_it_computes(name, execute, tmp_path):
    from numpy.testing import assert_allclose

    output = recognised(PROGRAMS[name])
    if output != PROGRAMS[name]:
        (before,), (after,) = (execute(text, tmp_path)[1] for text in (PROGRAMS[name], output))
        assert_allclose(after, before, rtol=1e-4, atol=1e-5)
    for layer in composites(output):
        attributes, program = decomposition_as_main(output)
        inputs, (result,) = execute(program, tmp_path)
        assert_allclose(result, by_the_manual(layer, inputs, attributes), rtol=1e-3, atol=1e-4)


@pytest.mark.jax
def test_a_gradient_that_uses_inner_values_keeps_its_results(execute, tmp_path):
    from numpy.testing import assert_allclose

    text = (MODELS / "gpt2.mlir").read_text()
    output = recognised(text)
    assert {"layer_norm", "gelu"} <= set(composites(output))
    for before, after in zip(*(execute(one, tmp_path)[1] for one in (text, output)), strict=True):
        assert_allclose(after, before, rtol=1e-3, atol=1e-4)
