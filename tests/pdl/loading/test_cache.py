"""The cache of compiled rules is never stale, and whatever goes wrong costs only time."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import pdl
from pdl.loading import cache, ruleset
from pdl.loading.cache import _TICK
from pdl.loading.ruleset import contents_of
from tests.support import ROOT, run, run_pdl, write_flags_table

TEXT = '"toy.a"() : () -> ()\n'
LOADS = "import pdl, sys; pdl.load_rules('rules.pdll', include_dirs=['first', 'second']); "


def rule(name):
    return f"Pattern P => replace op<toy.a> with op<toy.{name}>;"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache, "_TICK", 0)  # or what has just been written would not be cached
    monkeypatch.setenv("PDL_CACHE_DIR", str(tmp_path / "cache"))
    for folder in ("first", "second"):
        (tmp_path / folder).mkdir()
    (tmp_path / "rules.pdll").write_text('#include "inner.pdll"\n')
    (tmp_path / "second/inner.pdll").write_text(rule("b"))


def new_op():
    rules = pdl.load_rules("rules.pdll", include_dirs=["first", "second"])
    return pdl.rewrite(TEXT, rules).text.split('"')[1]


def test_a_second_run_skips_the_compiler():
    code = (
        LOADS
        + "print({'pyparsing', 'attrs', 'pdl.compiler.pipeline'} & set(sys.modules) or 'skipped')"
    )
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


def test_a_link_to_a_file_that_was_already_read_is_watched(tmp_path):
    (tmp_path / "rules.pdll").write_text('#include "idle.pdll"\n#include "link.pdll"\n')
    (tmp_path / "idle.pdll").write_text("")
    link = tmp_path / "link.pdll"
    link.symlink_to("idle.pdll")
    assert new_op() == "toy.a"
    link.unlink()
    with pytest.raises(pdl.PdlError, match=r"cannot find the included file 'link\.pdll'"):
        new_op()
    link.symlink_to("second/inner.pdll")
    assert new_op() == "toy.b"


@pytest.mark.parametrize("files", [["rules.pdll"], ["one.pdll", "two.pdll"]])
def test_a_link_that_becomes_a_copy_is_another_file(tmp_path, files):
    (tmp_path / "rules.pdll").write_text('#include "one.pdll"\n#include "two.pdll"\n')
    (tmp_path / "one.pdll").write_text('#include "a.pdll"')
    (tmp_path / "two.pdll").write_text('#include "b.pdll"')
    (tmp_path / "a.pdll").write_text("Pattern => erase op<toy.a>;")
    (tmp_path / "b.pdll").symlink_to("a.pdll")
    assert len(contents_of(pdl.load_rules(*files)).programs[0].rules) == 1
    (tmp_path / "b.pdll").unlink()
    shutil.copy("a.pdll", "b.pdll")
    assert len(contents_of(pdl.load_rules(*files)).programs[0].rules) == 2


def test_an_old_file_that_is_moved_in_during_the_compilation(tmp_path, monkeypatch):
    (tmp_path / "old.pdll").write_text(rule("c"))
    os.utime("old.pdll", (0, 0))
    compile_read = ruleset.compile_read

    def interrupted(*args):
        os.replace("old.pdll", "second/inner.pdll")
        return compile_read(*args)

    with monkeypatch.context() as patch:
        patch.setattr(cache, "_TICK", _TICK)
        patch.setattr(ruleset, "compile_read", interrupted)
        assert new_op() == "toy.b"
    assert new_op() == "toy.c"


def with_default(number):
    return f"""include "mlir/IR/OpBase.td"
        def Toy : Dialect {{ let name = "toy"; }}
        def B : Op<Toy, "b"> {{ let arguments = (ins DefaultValuedAttr<I64Attr, "{number}">:$k); }}
    """


@pytest.fixture
def default_of_new_op(tmp_path):
    (tmp_path / "rules.pdll").write_text('#include "ops.td"\n' + rule("b"))
    (tmp_path / "ops.td").write_text('include "toy/base.td"\n')
    (tmp_path / "second/toy").mkdir()
    (tmp_path / "second/toy/base.td").write_text(with_default(1))

    def default():
        rules = pdl.load_rules("rules.pdll", include_dirs=["first", "second"])
        return pdl.rewrite(TEXT, rules).text.split()[3]

    return default


@pytest.mark.mlir
@pytest.mark.parametrize("folder", ["first/toy", "toy"])
def test_a_new_file_that_shadows_an_include_of_a_td_file(tmp_path, default_of_new_op, folder):
    assert default_of_new_op() == "1"
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "base.td").write_text(with_default(2))
    assert default_of_new_op() == "2"


@pytest.mark.mlir
def test_a_td_file_is_read_again_with_other_tools(tmp_path, default_of_new_op, monkeypatch):
    assert default_of_new_op() == "1"
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(pdl.PdlError, match="needs llvm-tblgen"):
        default_of_new_op()


def test_only_entries_are_evicted(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_ENTRIES", 1)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/udev.rules").write_text("")
    for name in "bc":
        (tmp_path / "rules.pdll").write_text(rule(name))
        new_op()
    assert (tmp_path / "cache/udev.rules").exists()
    assert len(os.listdir("cache")) == 2


def test_a_deeply_nested_literal(tmp_path):
    nest = "[" * 900 + "]" * 900
    (tmp_path / "rules.pdll").write_text(rule("b").replace(";", f' {{k = attr<"{nest}">}};'))
    for _ in range(2):
        assert nest in run_pdl("rewrite", "-r", "rules.pdll", stdin=TEXT).stdout
    assert len(os.listdir("cache")) == 1


@pytest.mark.parametrize(
    ("files", "tables"),
    [(["both.pdll"], []), (["rules.pdll", "table.pdll"], []), (["rules.pdll"], ["toy.json"])],
)
def test_a_literal_of_a_users_enum_means_the_same_cold_and_warm(tmp_path, files, tables):
    write_flags_table(tmp_path / "toy.json")
    (tmp_path / "table.pdll").write_text('#include "toy.json"')
    (tmp_path / "both.pdll").write_text('#include "rules.pdll"\n#include "toy.json"')
    (tmp_path / "rules.pdll").write_text("""
        Pattern Low => erase op<toy.a> {k = attr<"#toy.f<x, y>">};
        Pattern High with benefit(2) => erase op<toy.a> {k = attr<"#toy.f<y,x>">};
    """)
    for _ in range(2):
        rules = pdl.load_rules(*files, tables=tables)
        result = pdl.rewrite('"toy.a"() {k = #toy.f<y,x>} : () -> ()', rules)
        assert result.stats.rules == {"Low": 0, "High": 1}
