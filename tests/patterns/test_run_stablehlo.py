"""The StableHLO rules keep results: jaxlib runs each program before and after."""

import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pdl
from tests.patterns import hlo_ops as h
from tests.patterns.hlo_examples import EXACT, FAST
from tests.patterns.interpreter import interpret, ordinary_inputs
from tests.patterns.programs import Program, c, library, rewritten, spellings, x
from tests.patterns.random_hlo import elementwise_program, moving_program
from tests.support import MODELS, run

pytestmark = pytest.mark.jax


@pytest.fixture(autouse=True, scope="module")
def _context():
    interpreters = pytest.importorskip("jax.interpreters.mlir")
    with interpreters.make_ir_context():
        yield


def assert_same_results(program, name="stablehlo"):
    after = rewritten(program.text, name)
    if after.changed:
        # As text, -0.0 differs from 0.0, and all NaNs are alike.
        expected, actual = map(repr, interpret(program, [program.text, after.text]))
        assert actual == expected, program.text + after.text


@pytest.mark.parametrize("example", EXACT, ids=lambda example: example.rule)
def test_exact_rules_keep_every_result(example):
    programs = {it.text: it for _, it in spellings(example.root, "stablehlo", h.ALL)}
    for program in programs.values():
        assert_same_results(program)


@pytest.mark.parametrize("example", [it for it in FAST if it.on], ids=lambda example: example.rule)
def test_fast_rules_keep_ordinary_results_closely(example):
    program = Program(example.root, "stablehlo", "f32")
    texts = [program.text, rewritten(program.text, "fastmath").text]
    expected, actual = interpret(program, texts, ordinary_inputs)
    assert actual == pytest.approx(expected, rel=1e-5)


def test_the_comparison_catches_the_sign_of_a_zero():
    with pytest.raises(AssertionError, match="return %x"):
        assert_same_results(Program(h.add(x, c(0)), "stablehlo", "f32"), "fastmath")


@given(st.integers())
def test_random_chains_of_moves_keep_their_results(seed):
    rng = random.Random(seed)
    for _ in range(5):
        assert_same_results(Program(moving_program(rng), "stablehlo", "i32"))


@given(st.integers())
def test_random_arithmetic_keeps_its_results(seed):
    rng = random.Random(seed)
    for element in ("i1", "i8", "ui8", "f32"):
        assert_same_results(Program(elementwise_program(rng, element), "stablehlo", element))


@pytest.mark.parametrize("model", ["sloppy", "gpt2"])
def test_a_simplified_model_gives_the_same_results_under_xla(model, tmp_path):
    source, output = MODELS / f"{model}.mlir", tmp_path / "simplified.mlir"
    pdl.rewrite_file(source, library("stablehlo"), output=output, dce=True, cse=True, dedup=True)
    verdict = run(sys.executable, MODELS / "run_stablehlo.py", source, output)
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
