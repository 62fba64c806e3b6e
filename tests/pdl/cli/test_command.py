"""The habits of the command."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, run, run_pdl

OLD, NEW = '"toy.old"() : () -> ()\n', '"toy.new"() : () -> ()\n'
REWRITE = "rewrite", "-r", "rules.pdll"
COMMAND = sys.executable, "-m", "pdl"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("rules.pdll").write_text(
        "Pattern Rename => replace op<toy.old> with op<toy.new>;\n"
        "Pattern Never => erase op<toy.absent>;\n"
    )
    for name in "ab":
        Path(f"{name}.mlir").write_text(f"// {name}\n{OLD}")


def outcome(*args, **options):
    result = run_pdl(*args, **options)
    return result.returncode, result.stdout, result.stderr


def test_standard_input():
    assert outcome(*REWRITE, stdin=OLD) == outcome(*REWRITE, "-", stdin=OLD) == (0, NEW, "")


@pytest.mark.parametrize("jobs", [1, 2])
def test_several_files_come_in_order(jobs):
    status, out, err = outcome("rewrite", "b.mlir", *REWRITE[1:], "a.mlir", "-j", jobs, "--trace")
    assert (status, out) == (0, f"// b\n{NEW}// -----\n// a\n{NEW}")
    assert err == "".join(f"{name}.mlir:2:1: Rename\n- {OLD}+ {NEW}" for name in "ba")


def test_a_diff_that_patch_can_apply():
    Path("a.mlir").write_text(f"// a\n{OLD}".rstrip())
    marker = "\\ No newline at end of file\n"
    expected = f"--- a.mlir\n+++ a.mlir\n@@ -1,2 +1,2 @@\n // a\n-{OLD}{marker}+{NEW}{marker}"
    assert outcome(*REWRITE, "--diff", "a.mlir") == (0, expected, "")


def test_in_place_keeps_permissions_and_links_and_spares_unchanged_files():
    os.chmod("a.mlir", 0o640)
    os.symlink("a.mlir", "link.mlir")
    Path("b.mlir").write_text(NEW)
    unchanged = os.stat("b.mlir").st_ino
    assert outcome(*REWRITE, "--in-place", "link.mlir", "b.mlir") == (0, "", "")
    assert Path("a.mlir").read_text() == f"// a\n{NEW}"
    assert (os.stat("a.mlir").st_mode & 0o777, os.path.islink("link.mlir")) == (0o640, True)
    assert os.stat("b.mlir").st_ino == unchanged
    assert sorted(os.listdir()) == ["a.mlir", "b.mlir", "link.mlir", "rules.pdll"]


def test_on_failure_no_file_is_touched():
    Path("b.mlir").write_text("?")
    assert outcome(*REWRITE, "--in-place", "a.mlir", "b.mlir")[0] == 1
    assert outcome(*REWRITE, "b.mlir", "-o", "a.mlir")[0] == 1
    assert Path("a.mlir").read_text() == f"// a\n{OLD}"


def test_split_input_file():
    part = '%0 = "toy.old"() : () -> i1\n'
    text = f"{part}// -----\n{part}"
    assert outcome(*REWRITE, "--split-input-file", stdin=text) == (
        0,
        text.replace("old", "new"),
        "",
    )
    status, out, err = outcome(*REWRITE, "--split-input-file", stdin=f"?\n// -----\n{part}?")
    assert (status, out) == (1, "")
    assert [line[:12] for line in err.splitlines()[::3]] == ["<stdin>:1:1:", "<stdin>:4:1:"]


def test_statistics_list_rules_that_never_fired_and_each_phase():
    lines = outcome(*REWRITE, "--stats", "--dce", "a.mlir", "b.mlir")[2].splitlines()
    assert lines[:4] == ["rules (2 rewrites)", "        2  Rename", "        0  Never", "dce"]
    assert [line.split()[1] for line in lines[-5:]] == ["load", "read", "rules", "dce", "print"]
    stats = json.loads(outcome(*REWRITE, "--json", "a.mlir")[2])
    assert stats["rules"] == {"Rename": 1, "Never": 0}


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["rewrite", "gone.mlir"], 1, "gone.mlir:1:1: error: cannot read the file: No such file"),
        (["rewrite", "."], 1, ".:1:1: error: cannot read the file: Is a directory"),
        (["rewrite", "-r", "gone.pdll", "a.mlir"], 1, "gone.pdll:1:1: error: cannot read"),
        (["rewrite", "a.mlir", "-o", "no/out"], 1, "no/out:1:1: error: cannot write the file"),
        (["rewrite", "a.mlir", "b.mlir", "-o", "out"], 2, "-o takes one input file"),
        (["rewrite", "a.mlir", "--diff", "--in-place"], 2, "choose one of"),
        (["rewrite", "--in-place"], 2, "--in-place needs files"),
        (["rewrite", "-j", "0"], 2, "expected a positive whole number"),
        (["compile", "rules.pdll", "-o", "rules.pdll"], 2, "-o would overwrite the input"),
        (["rewirte"], 2, "unknown command 'rewirte'; did you mean 'rewrite'?"),
        ([], 2, "usage: pdl COMMAND"),
    ],
)
def test_mistakes(args, status, message):
    code, out, err = outcome(*args)
    assert (code, out) == (status, "")
    assert message in err


@pytest.mark.parametrize(
    "command", ["rewrite", "compile", "explain", "lint", "fuzz", "reduce", "profile", "dialect"]
)
def test_help_has_examples(command):
    status, out, _ = outcome(command, "--help")
    assert status == 0
    assert f"  pdl {command} " in out.partition("examples:")[2]


def test_a_closed_pipe_is_quiet():
    Path("a.mlir").write_text(OLD * 50_000)
    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, "rewrite", "a.mlir"], stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_is_quiet():
    Path("natives.py").write_text(
        "import os, signal, time\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"os.kill(os.getpid(), {signal.SIGINT:d})\n"
        "time.sleep(60)"
    )
    assert outcome(*REWRITE, "--natives", "natives.py", "a.mlir") == (130, "", "")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, coloured):
    reader, terminal = os.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([*COMMAND, "rewrite", "[red]gone"], stderr=terminal, env=env, check=False)
    shown = os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)
    assert b"[red]gone" in shown
    assert (b"\x1b[" in shown) == coloured


def test_a_dependency_file_lists_every_include():
    Path("my rules.pdll").write_text('#include "rules.pdll"\n')
    assert outcome("compile", "my rules.pdll", "-o", "out.pdlc", "--depfile", "out.d")[0] == 0
    assert Path("out.d").read_text() == "out.pdlc: my\\ rules.pdll rules.pdll\n"


def test_stubs_are_written_only_for_missing_natives():
    Path("rules.pdll").write_text(
        '#include "std.pdll"\nConstraint IsCheap(op: Op) [{ return success(); }];\n'
        "Pattern { let r = op<toy.old>; IsCheap(r); HasNoUses(r.0); erase r; }"
    )
    assert outcome("compile", "rules.pdll", "--emit=stubs", "-o", "natives.py")[0] == 0
    assert "HasNoUses" not in Path("natives.py").read_text()
    err = outcome(*REWRITE, "--natives", "natives.py", stdin='"toy.old"() : () -> i1')[2]
    assert "'IsCheap' raised NotImplementedError" in err


def test_bytecode_runs_without_the_compiler():
    assert outcome("compile", "rules.pdll", "-o", "rules.pdlc")[0] == 0
    result = run(
        sys.executable, "-X", "importtime", "-m", "pdl", "rewrite", "-r", "rules.pdlc", stdin=OLD
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout == NEW
    assert "interp.vm.machine" in imported
    assert not imported & {"pyparsing", "attrs", "rich", "hypothesis", "pdl.compiler.pipeline"}


def test_only_the_first_of_several_results_keeps_its_byte_order_mark():
    Path("a.mlir").write_text(f"\ufeff{OLD}", encoding="utf-8")
    assert outcome(*REWRITE, "a.mlir", "a.mlir") == (0, f"\ufeff{NEW}// -----\n{NEW}", "")


def test_closed_streams_do_not_stop_a_rewrite_in_place():
    result = run("sh", "-c", '"$@" <&- >&-', "sh", *COMMAND, *REWRITE, "--in-place", "a.mlir")
    assert (result.returncode, result.stderr) == (0, "")
    assert Path("a.mlir").read_text() == f"// a\n{NEW}"


def test_ctrl_c_that_reaches_only_the_parent_ends_the_workers():
    Path("rules.pdll").write_text("Constraint Stall(op: Op);\nPattern => erase x: [Op, Stall];")
    Path("b.mlir").write_text("")
    Path("natives.py").write_text(
        "import os, signal, time\n"
        "from multiprocessing import parent_process\n"
        "from pdl.natives import Op, constraint\n"
        "if parent_process() is None:\n"
        "    signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "@constraint\n"
        "def Stall(op: Op) -> bool:\n"
        "    os.kill(parent_process().pid, signal.SIGINT)\n"
        "    time.sleep(60)\n"
        "    open('outlived', 'w').close()\n"
    )
    assert outcome(*REWRITE, "--natives", "natives.py", "-j2", "a.mlir", "b.mlir") == (130, "", "")
    assert not os.path.exists("outlived")
