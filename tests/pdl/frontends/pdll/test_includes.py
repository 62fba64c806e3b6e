"""Finding included files, and reading each once."""

from pathlib import Path

import pytest

from interp.support.diagnostics import PdlError, Source
from interp.tables.tblgen.run import run_tblgen
from pdl.frontends.pdll import read_pdll
from pdl.rules.model import ResultsNode

TOY_OPS = """include "mlir/IR/OpBase.td"
def Toy_Dialect : Dialect { let name = "toy"; }
def Split : Op<Toy_Dialect, "split"> { let results = (outs I1:$head, Variadic<I1>:$rest); }
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Write some files in a fresh folder, and read `main.pdll`."""
    monkeypatch.chdir(tmp_path)

    def write_and_read(main, files=(), include_dirs=()):
        for name, text in {"src/main.pdll": main, **dict(files)}.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_pdll(Source.read("src/main.pdll"), include_dirs)

    return write_and_read


def rule(name):
    return f"Pattern {name} => erase op<toy.a>;\n"


def test_the_including_folder_comes_before_the_include_folders(read):
    files = {"src/a.pdll": rule("Near"), "lib/a.pdll": rule("Far"), "lib/b.pdll": rule("B")}
    file = read(f'#include "a.pdll"\n{rule("Main")}#include "b.pdll"', files, ["lib"])
    assert [it.name for it in file.rules] == ["Near", "Main", "B"]
    assert file.dependencies == ("src/a.pdll", "lib/b.pdll")
    assert file.absent == ("src/b.pdll",)


def test_a_file_is_read_once_however_it_is_spelled(read):
    files = {"src/a.pdll": rule("A"), "src/b.pdll": '#include "../src/a.pdll"'}
    file = read('#include "a.pdll" #include "b.pdll" #include "a.pdll"', files)
    assert [it.name for it in file.rules] == ["A"]


def test_the_standard_library_needs_no_include_folder(read):
    file = read('#include "std.pdll"\nPattern => erase op<toy.a>(_: HasOneUse);')
    assert "HasOneUse" in [native.name for native in file.natives]


def test_a_call_stands_for_the_nodes_of_another_files_helper(read):
    files = {
        "src/a.pdll": "Constraint Neg() -> Op { let inner: Value; return op<toy.neg>(inner); }"
    }
    (found,) = read('#include "a.pdll" Pattern { let n = Neg(); erase n; }', files).rules
    assert {node.span.text for node in found.match} == {"Neg()"}
    assert [node.label for node in found.match] == [None, None, "n"]


@pytest.mark.parametrize(
    ("main", "files", "expected"),
    [
        (
            '#include "a.pdll"',
            {"src/a.pdll": '\n#include "main.pdll"'},
            "src/a.pdll:2:10: error: the file includes itself: main.pdll -> a.pdll -> main.pdll",
        ),
        (
            '#include "sdt.pdll"\nPattern => erase op<>(_: HasOneUse);',
            {},
            "src/main.pdll:1:10: error: cannot find the included file 'sdt.pdll'; "
            "did you mean 'std.pdll'?",
        ),
        (
            '#include "a.h"',
            {},
            "src/main.pdll:1:10: error: cannot include 'a.h': expected .pdll, .td or .json",
        ),
        (
            '#include "a\\00.pdll"',
            {},
            "src/main.pdll:1:10: error: the file's name holds a character that is not printable",
        ),
        (
            '#include "a.pdll"',
            {"src/a.pdll": b"//\n// \xff"},
            "src/a.pdll:2:4: error: byte 0xFF is not valid UTF-8; save the file as UTF-8",
        ),
    ],
)
def test_a_bad_include_is_refused(read, main, files, expected):
    with pytest.raises(PdlError) as caught:
        read(main, files)
    assert [str(it).splitlines()[0] for it in caught.value.diagnostics] == [expected]


@pytest.mark.mlir
def test_a_td_file_and_its_saved_table_give_the_same_results(read):
    pattern = "Pattern => erase op<toy.use>(op<toy.split>.rest);"
    from_td = read(f'#include "toy.td" {pattern}', {"src/toy.td": TOY_OPS})
    table, _, _ = run_tblgen("src/toy.td", [], None)
    from_json = read(f'#include "toy.json" {pattern}', {"src/toy.json": table.dumps()})
    for file in (from_td, from_json):
        (rest,) = [node for node in file.rules[0].match if isinstance(node, ResultsNode)]
        assert (rest.index, rest.is_range) == (1, True)
        assert file.tables[0].names() == ["toy.split"]
    assert from_json.dependencies == ("src/toy.json",)
