"""The Python API, on strings, files and real models."""

import lzma
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

import pdl
from tests.support import MODELS, run

TEXT = '"toy.a"() {n = 1} : () -> ()\n"toy.a"() {n = 2} : () -> ()\n'
RULES = "Constraint IsOdd(n: Attr);\nPattern Odd => erase op<toy.a> {n = _: IsOdd};"
NATIVES = "from pdl.natives import *\n@constraint\ndef IsOdd(n): return n.value % 2 == 1\n"
EXPECTED = '"toy.a"() {n = 2} : () -> ()\n'


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "natives.py").write_text(NATIVES)
    return pdl.parse_rules(RULES, natives=tmp_path / "natives.py")


def test_a_rule_set_is_reused(rules):
    first, second = pdl.rewrite(TEXT, rules), pdl.rewrite(EXPECTED, rules)
    assert (first.text, first.changed, first.stats.rules) == (EXPECTED, True, {"Odd": 1})
    assert (second.text, second.changed, second.stats.rules) == (EXPECTED, False, {"Odd": 0})
    assert list(first.stats.seconds) == ["read", "rules", "print"]


def test_a_rule_set_is_sent_to_workers_and_shared_by_threads(rules):
    spawn = multiprocessing.get_context("spawn")
    for pool in (ProcessPoolExecutor(2, spawn), ThreadPoolExecutor(4)):
        with pool:
            results = list(pool.map(partial(pdl.rewrite, rules=rules), [TEXT * 50] * 8))
        assert {result.text for result in results} == {EXPECTED * 50}


def test_an_error_crosses_processes():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        problem = pool.submit(pdl.rewrite, "\n?").exception()
    assert problem.diagnostics[0].place[:3] == ("<input>", 2, 1)


def test_files(rules, tmp_path):
    source, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    source.write_text(TEXT)
    assert pdl.rewrite_file(source, rules, output=output).text == output.read_text() == EXPECTED
    source.write_text(TEXT + "  ?")
    with pytest.raises(pdl.PdlError) as raised:
        pdl.rewrite_file(source, rules, output=output)
    (diagnostic,) = raised.value.diagnostics
    assert diagnostic.message == "expected an op, found '?'"
    assert diagnostic.place[:3] == (str(source), 3, 3)
    assert output.read_text() == EXPECTED


def test_the_interpreters_settings_are_put_back(rules):
    import gc

    limit = sys.getrecursionlimit()
    pdl.rewrite(TEXT, rules)
    assert (sys.getrecursionlimit(), gc.isenabled()) == (limit, True)


def test_misuse_is_refused():
    with pytest.raises(TypeError, match="unexpected keyword argument 'dec'"):
        pdl.rewrite(TEXT, dec=True)
    with pytest.raises(ValueError, match="style must be one of keep, generic, custom"):
        pdl.rewrite(TEXT, style="pretty")
    with pytest.raises(
        pdl.PdlError, match="no such rule file or library; did you mean 'stablehlo'"
    ):
        pdl.rewrite(TEXT, "stablehol")


def test_a_rule_set_shows_only_what_the_manual_promises(rules):
    assert [name for name in dir(rules) if name[0] != "_"] == ["names", "save", "warnings"]


def test_every_public_name_is_there():
    assert [name for name in pdl.__all__ if not hasattr(pdl, name)] == []


@pytest.mark.jax
def test_a_real_model_changes_and_computes_the_same(tmp_path):
    model, output = MODELS / "sloppy.generic.mlir", tmp_path / "out.mlir"
    assert pdl.rewrite_file(model, "stablehlo", output=output).changed
    verdict = run(sys.executable, MODELS / "run_stablehlo.py", model, output)
    assert verdict.stdout.startswith("agree"), verdict.stdout + verdict.stderr


@pytest.mark.parametrize("name", ["gpt200.mlir.xz", "gpt200.generic.mlir.xz"])
def test_a_transformer_changes_only_in_the_lines_that_a_rule_touches(name):
    text = lzma.decompress((MODELS / name).read_bytes()).decode()
    rules = pdl.parse_rules("Pattern R => replace op<stablehlo.tanh>(x: Value) with op<toy.t>(x);")
    result = pdl.rewrite(text, rules)
    pairs = zip(text.splitlines(), result.text.splitlines(), strict=True)
    assert sum(old != new for old, new in pairs) == result.stats.rules["R"] == 200
