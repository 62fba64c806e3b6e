"""Random programs get mlir-pdll's verdict: the same ops, or an error on the same line."""

import re
from random import Random

import pytest

from interp.support.diagnostics import PdlError, Source
from pdl.frontends.mlir import read_dialect
from pdl.frontends.pdll import read_pdll
from tests.pdl.frontends.pdll.reading import shape
from tests.random_rules import random_pdll, slip
from tests.support import mlir_include, run

pytestmark = pytest.mark.mlir


def compare(text, path):
    """Whether mlir-pdll "compiled" or "refused" the text, or None if that says nothing."""
    path.write_text(text)
    theirs = run("mlir-pdll-22", "-x", "mlir", "-I", mlir_include(), path)
    if refusal := re.search(r"(?m)^\S+\.pdll:(\d+):\d+: error", theirs.stderr):
        with pytest.raises(PdlError) as caught:
            read_pdll(Source.read(path))
        lines = [problem.place.line for problem in caught.value.diagnostics if problem.place]
        assert int(refusal[1]) in lines, f"{text}\n{theirs.stderr}"
        return "refused"
    try:
        expected = read_dialect(Source("theirs.mlir", theirs.stdout)).rules
    except PdlError:
        return None  # it cannot be matched, which is for the verifier to say
    if theirs.returncode != 0:
        return None
    assert list(map(shape, read_pdll(Source.read(path)).rules)) == list(map(shape, expected)), text
    return "compiled"


@pytest.mark.parametrize(("with_tables", "count"), [(False, 150), (True, 20)])
def test_programs_become_the_same_ops(tmp_path, with_tables, count):
    texts = [random_pdll(Random(seed), with_tables) for seed in range(count)]
    verdicts = [compare(text, tmp_path / "rules.pdll") for text in texts]
    assert verdicts.count("compiled") > count // 4


def test_slips_are_refused_on_the_same_line(tmp_path):
    verdicts = []
    for seed in range(200):
        random = Random(seed)
        text = slip(random, re.sub(r"([(,;]) ?", "\\1\n", random_pdll(random)))
        # mlir-pdll accepts a space inside an op's name, and garbles the name.
        if not re.search(r"[oO]p<[\w.]* [^<>]*>", text):
            verdicts.append(compare(text, tmp_path / "rules.pdll"))
    assert verdicts.count("refused") > 150
