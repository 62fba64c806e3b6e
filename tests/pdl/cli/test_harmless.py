"""The command loses nothing of the user's files, and leaves nothing behind."""

import gc
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pdl
from interp.support import processes
from interp.support.signals import interrupting
from interp.vm.machine import Machine
from pdl.cli import main
from tests.support import ROOT, run, run_pdl, write_flags_table

OLD, NEW = '"toy.a"() : () -> ()\n', '"toy.b"() : () -> ()\n'
REWRITE = ("rewrite", "-r", "r.pdll")
COMMAND = (sys.executable, "-m", "pdl")
LLVM = f"// CHECK: toy.b\nllvm.func @g()\n{OLD}"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("r.pdll").write_text('#include "i.pdll"\n')
    Path("i.pdll").write_text("Pattern Swap => replace op<toy.a> with op<toy.b>;")
    for name in ("a.mlir", "b.mlir"):
        Path(name).write_text(OLD)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_a_stream_is_written_where_it_stands(name):
    os.symlink("/dev/stdout", "link")
    with open("log", "wb", buffering=0) as log:
        log.write(b"header\n")
        subprocess.run([*COMMAND, *REWRITE, "a.mlir", "-o", name], stdout=log, check=True)
        log.write(b"footer\n")
    assert Path("log").read_text() == f"header\n{NEW}footer\n"


@pytest.mark.parametrize(
    "command",
    [
        "profile -r r.pdll a.mlir -o a.mlir",
        "profile -r r.pdll a.mlir -o hard",
        "profile -r r.pdll a.mlir -o r.pdll",
        "rewrite -r r.pdll a.mlir -o i.pdll",
        "rewrite --table t.json a.mlir -o t.json",
        "reduce -r r.pdll a.mlir --test true -o r.pdll",
        "reduce a.mlir --test ./test.sh -o test.sh",
        "compile r.pdll -o i.pdll",
    ],
)
def test_no_output_may_be_an_input(command, capsys):
    os.link("a.mlir", "hard")
    write_flags_table(Path("t.json"))
    Path("test.sh").write_text("#!/bin/sh\n")
    output = Path(command.split()[-1])
    before = output.read_text()
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert f"-o would overwrite the input {output}" in capsys.readouterr().err
    assert output.read_text() == before


def test_in_place_keeps_hard_links():
    Path("a.mlir").write_text(OLD.replace(":", "    :"))
    os.link("a.mlir", "hard")
    assert main([*REWRITE, "-i", "a.mlir"]) == 0
    assert Path("hard").read_text() == NEW
    assert os.path.samefile("hard", "a.mlir")
    assert not list(Path().glob("*.tmp"))


def test_in_place_says_what_it_changed_before_a_failure(monkeypatch, capsys):
    def replace(source, target):
        if target.endswith("b.mlir"):
            raise OSError(28, "No space left on device")
        os.rename(source, target)

    monkeypatch.setattr(os, "replace", replace)
    assert main([*REWRITE, "-i", "a.mlir", "b.mlir"]) == 1
    assert capsys.readouterr().err == (
        "b.mlir:1:1: error: cannot write the file: No space left on device\n"
        "pdl: note: a.mlir was already changed\n"
    )


@pytest.mark.mlir
@pytest.mark.parametrize("flags", [["-i"], ["-o", "a.mlir"], None])
def test_a_file_that_loses_its_comments_is_kept_beside_it(flags, capsys):
    Path("a.mlir").write_text(LLVM)
    Path("a.mlir").chmod(0o600)
    Path("a.mlir.orig").write_text("older")
    if flags is None:
        said = str(pdl.rewrite_file("a.mlir", "r.pdll", output="a.mlir").notes[-1])
    else:
        assert main([*REWRITE, "a.mlir", *flags]) == 0
        said = capsys.readouterr().err
    assert "the original of a.mlir is kept as a.mlir.orig.1" in said
    assert (Path("a.mlir.orig").read_text(), Path("a.mlir.orig.1").read_text()) == ("older", LLVM)
    assert Path("a.mlir.orig.1").stat().st_mode & 0o777 == 0o600
    assert NEW in Path("a.mlir").read_text()


@pytest.mark.parametrize("jobs", ["-j1", "-j2"])
@pytest.mark.parametrize("ending", ["SIGTERM", "Ctrl-C"])
def test_a_signal_ends_workers_and_their_tools(jobs, ending):
    os.mkfifo("alive")
    Path("tool.sh").write_text("exec >alive; echo started; exec sleep 60")
    for name in ("a.mlir", "b.mlir"):
        Path(name).write_text(LLVM)
    command = [*COMMAND, "rewrite", jobs, "--opt-tool", "sh tool.sh", "a.mlir", "b.mlir"]
    with (
        subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open("alive") as alive,
    ):
        for _ in range(int(jobs[-1])):
            assert alive.readline() == "started\n"
        if ending == "SIGTERM":
            process.terminate()
        else:
            os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30)[1] == b""
        os.set_blocking(alive.fileno(), False)
        assert os.read(alive.fileno(), 1) == b""  # no tool holds it open
    assert process.returncode == (-signal.SIGTERM if ending == "SIGTERM" else 130)


def test_sigterm_while_a_tool_starts_ends_the_tool(monkeypatch):
    started = []

    def start(*args):
        started.append(real_start(*args))
        signal.raise_signal(signal.SIGTERM)
        return started[0]

    real_start = processes.start
    monkeypatch.setattr(processes, "start", start)
    with interrupting(), pytest.raises(KeyboardInterrupt):
        processes.run(["sleep", "60"], timeout=30)
    assert started[0].returncode == -signal.SIGKILL


def test_sigterm_while_writing_leaves_no_temporary_file():
    code = "import os, pdl.cli\nos.chmod = lambda *_: os.kill(os.getpid(), 15)\npdl.cli.run()"
    result = run(sys.executable, "-c", code, *REWRITE, "--no-cache", "-i", "a.mlir")
    assert result.returncode == -signal.SIGTERM
    assert (Path("a.mlir").read_text(), list(Path().glob("*.tmp"))) == (OLD, [])


def test_parts_are_freed_without_the_collector():
    Path("a.mlir").write_text("// -----\n".join([OLD] * 30))
    gc.collect()
    gc.disable()
    try:
        before = sum(isinstance(one, Machine) for one in gc.get_objects())
        assert main([*REWRITE, "--split-input-file", "a.mlir"]) == 0
        assert sum(isinstance(one, Machine) for one in gc.get_objects()) <= before + 2
    finally:
        gc.enable()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
@pytest.mark.parametrize("words", ["--help", "--version", "lint --help"])
def test_help_on_a_full_disk(words):
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [*COMMAND, *words.split()], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert result.returncode == 1
    assert result.stderr == b"<stdout>:1:1: error: cannot write: No space left on device\n"


@pytest.mark.parametrize("status", [126, 127])
def test_a_test_that_cannot_run_is_not_interesting(status):
    result = run_pdl("reduce", "a.mlir", "--invert", "--test", f"sh -c 'exit {status}'")
    assert result.returncode == 1
    assert result.stderr.startswith("a.mlir:1:1: error: the input is not interesting")
    assert f"status {status}, which means that it could not run a program" in result.stderr


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("odd", [";", "|", "\\", "\\ ", "\\;", "\\|", "\\#", "%", "$", ":"])
def test_make_reads_a_dependency_file(odd):
    rules, target = f"r{odd}s.pdll", f"o{odd}t.pdlc"
    shutil.copy("i.pdll", rules)
    assert main(["compile", rules, "-o", target, "-d", "Makefile"]) == 0
    Path("Makefile").write_text(Path("Makefile").read_text() + "\t@echo stale\n")
    os.utime(rules, (1, 1))
    assert run("make", "-rq", target).returncode == 0
    os.utime(target, (0.5, 0.5))
    assert run("make", "-rs", target).stdout == "stale\n"


@pytest.mark.cmake
@pytest.mark.parametrize("tool", ["make", "ninja"])
@pytest.mark.parametrize("odd", ["=", "\\", " ", "#", "$", ":"])
def test_make_and_ninja_follow_an_input_with_an_odd_name(tool, odd):
    name = f"i{odd}n.mlir"
    shutil.copy("a.mlir", name)
    assert main(["rewrite", name, "-o", "out", "-d", "out.d"]) == 0
    Path("Makefile").write_text("out:\n\ttouch out\ninclude out.d\n")
    Path("build.ninja").write_text("rule r\n command = touch out\n depfile = out.d\nbuild out: r\n")
    assert run(tool).returncode == 0
    assert "touch" not in run(tool).stdout
    os.utime(name, (os.path.getmtime("out") + 10,) * 2)
    assert "touch" in run(tool).stdout


def test_an_equals_sign_in_the_target_is_written_as_cmake_reads_it():
    assert main(["compile", "i.pdll", "-o", "k=v.pdlc", "-d", "out.d"]) == 0
    assert Path("out.d").read_text() == "k=v.pdlc: i.pdll\n"


def test_a_dependency_file_replaces_neither_output_nor_standard_input(capsys, monkeypatch):
    with pytest.raises(SystemExit, match="2"):
        main(["compile", "r.pdll", "-o", "out", "-d", "./out"])
    assert "--depfile and -o name the same file" in capsys.readouterr().err
    with open("a.mlir") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        with pytest.raises(SystemExit, match="2"):
            main([*REWRITE, "-o", "out", "-d", "a.mlir"])
    assert "--depfile would overwrite the input a.mlir" in capsys.readouterr().err


def test_a_td_file_is_no_table(capsys):
    Path("Toy.td").write_text('include "mlir/IR/OpBase.td"\n')
    assert main(["rewrite", "--table", "Toy.td", "a.mlir"]) == 1
    said = capsys.readouterr().err
    assert said.startswith("Toy.td:1:1: error: this is TableGen, not an op table")
    assert "pdl dialect Toy.td -o" in said


@pytest.mark.mlir
def test_a_td_file_is_not_overwritten_and_its_rules_get_a_warning(capsys):
    Path("T.td").write_text("""include "mlir/IR/PatternBase.td"
def T : Dialect { let name = "t"; }
def A : Op<T, "a">;
def B : Op<T, "b">;
def : Pat<(A), (B)>;
""")
    (warning,) = pdl.parse_rules('#include "T.td"').warnings
    assert str(warning).startswith("rules.pdll:1:10: warning: ignoring 1 Pat<> rule in 'T.td'")
    with pytest.raises(SystemExit, match="2"):
        main(["dialect", "T.td", "-o", "T.td"])
    assert "-o would overwrite the input T.td" in capsys.readouterr().err
