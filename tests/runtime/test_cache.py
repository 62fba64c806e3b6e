"""The cache of compiled rules is never stale, and whatever goes wrong costs only time."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import pdl
from tests.support import ROOT, run, run_pdl

TEXT = '"toy.a"() : () -> ()\n'
LOADS = "import pdl, sys; pdl.load_rules('rules.pdll', include_dirs=['first', 'second']); "


def rule(name):
    return f"Pattern P => replace op<toy.a> with op<toy.{name}>;"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PDL_CACHE_DIR", str(tmp_path / "cache"))
    for folder in ("first", "second"):
        (tmp_path / folder).mkdir()
    (tmp_path / "rules.pdll").write_text('#include "inner.pdll"\n')
    (tmp_path / "second/inner.pdll").write_text(rule("b"))


def new_op():
    rules = pdl.load_rules("rules.pdll", include_dirs=["first", "second"])
    return pdl.rewrite(TEXT, rules).text.split('"')[1]


def test_a_second_run_skips_the_compiler():
    code = LOADS + "print({'pyparsing', 'attrs', 'pdl.compile'} & set(sys.modules) or 'skipped')"
    first, second = (run(sys.executable, "-c", code, PYTHONPATH=str(ROOT)) for _ in range(2))
    assert "pyparsing" in first.stdout
    assert second.stdout == "skipped\n"


def test_a_change_to_any_file_is_seen(tmp_path):
    assert new_op() == "toy.b"
    (tmp_path / "second/inner.pdll").write_text(rule("c"))
    assert new_op() == "toy.c"
    (tmp_path / "first/inner.pdll").write_text(rule("d"))
    assert new_op() == "toy.d"
    (tmp_path / "rules.pdll").write_text(rule("e"))
    assert new_op() == "toy.e"


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], bytes.swapcase])
def test_a_damaged_entry_is_replaced(tmp_path, damage):
    new_op()
    (entry,) = (tmp_path / "cache").iterdir()
    good = entry.read_bytes()
    entry.write_bytes(damage(good))
    assert new_op() == "toy.b"
    assert entry.read_bytes() == good


def test_an_unwritable_cache(tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert new_op() == "toy.b"


def test_concurrent_runs(tmp_path):
    def job(_):
        return run_pdl("rewrite", "-r", "rules.pdll", "-I", "second", stdin=TEXT).stdout

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(job, range(4))) == {TEXT.replace(".a", ".b")}
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_errors_are_the_same_from_the_cache(tmp_path):
    (tmp_path / "second/inner.pdll").write_text(rule("a"))
    flags = "rewrite", "-r", "rules.pdll", "-I", "second", "--max-rewrites", "9"
    first, second = (run_pdl(*flags, stdin=TEXT).stderr for _ in range(2))
    assert rule("a") in first
    assert first == second
