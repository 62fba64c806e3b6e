"""What `jax.jit(f).lower(x).as_text()` prints is read and printed with no outside tool."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.interp.dialects.stablehlo.samples import jax_meaning, read, reprint, structure
from tests.support import run

pytestmark = pytest.mark.jax

# Each program, and an op that shows it to be of the kind meant.
PROGRAMS = {
    "random_numbers": "stablehlo.rng_bit_generator",
    "fourier": "stablehlo.fft",
    "sorting": "stablehlo.sort",
    "indexing": "stablehlo.scatter",
    "control_flow": "stablehlo.case",
    "linear_algebra": "stablehlo.dot_general",
    "convolution": "stablehlo.select_and_scatter",
    "numerics": "chlo.zeta",
    "effects": "stablehlo.composite",
    "collectives": "stablehlo.all_to_all",
    "sharding": "sdy.sharding_constraint",
    "explicit_sharding": "sdy.sharding_constraint",
}
NAMES = [*PROGRAMS, *[f"{name} with locations" for name in PROGRAMS], "dynamic_shapes"]


@pytest.fixture(scope="module")
def texts():
    result = run(sys.executable, Path(__file__).parent / "programs.py", JAX_PLATFORMS="cpu")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def generic_ops(text):
    return sorted(re.findall(r'"([\w.]+)"\([%)]', text))


@pytest.mark.parametrize("name", NAMES)
def test_a_program_survives_both_forms(texts, name):
    text, module = texts[name], read(texts[name])
    meaning, ops = jax_meaning(text), module.ops()
    assert PROGRAMS.get(name.split()[0], "stablehlo.dynamic_reshape") in {op.name for op in ops}
    assert [op.name for op in ops if op.signature.info is None] == []
    assert structure(module) == structure(read(meaning))
    generic = reprint(text, "generic")
    custom = reprint(generic, "custom")
    assert jax_meaning(generic) == jax_meaning(custom) == meaning
    assert generic_ops(custom) == generic_ops(text)
