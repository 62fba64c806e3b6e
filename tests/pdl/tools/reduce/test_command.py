import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support import ROOT, run_pdl

TEXT = "".join(f'"toy.{name}"() : () -> ()\n' for name in ("a", "b", "bug", "c"))
REDUCED = '"toy.bug"() : () -> ()\n'


@pytest.fixture
def reduce(tmp_path):
    (tmp_path / "in.mlir").write_text(TEXT)
    yield lambda *args, file="in.mlir": run_pdl("reduce", file, *args, cwd=tmp_path)
    assert (tmp_path / "in.mlir").read_text() == TEXT


def script(body):
    return shlex.join(["sh", "-c", body, "sh"])


def test_the_result_is_printed_and_kept_without_overwriting_an_earlier_one(reduce, tmp_path):
    (tmp_path / "in.reduced.mlir").write_text("earlier")
    done = reduce("--test", "grep -q toy.bug")
    assert (done.returncode, done.stdout) == (0, REDUCED)
    assert "4 ops to 1 in" in done.stderr
    assert (tmp_path / "in.reduced.mlir").read_text() == "earlier"
    assert (tmp_path / "in.reduced2.mlir").read_text() == REDUCED


def test_invert_takes_the_scripts_of_mlir_reduce(reduce, tmp_path):
    test = script('! grep -q toy.bug "$1"')
    done = reduce("--test", test, "--invert", "-j", "2", "-o", "out.mlir")
    assert (done.returncode, done.stdout) == (0, "")
    assert (tmp_path / "out.mlir").read_text() == REDUCED


def test_no_shell_reads_the_command(reduce, tmp_path):
    assert reduce("--test", "true ; touch $(echo made) > made").returncode == 0
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            ["false"],
            "in.mlir:1:1: error: the input is not interesting to begin with: the test exits",
        ),
        (["true", "--invert"], "with --invert, any status but 0 is interesting"),
        ([script("sleep 60"), "--timeout", "0.1", "--invert"], "the test did not end in 0.1 s"),
        (["./absent", "--invert"], "cannot run the test './absent': No such file"),
        (["'open"], "cannot read the test command"),
        ([""], "the test command is empty"),
    ],
)
def test_a_bad_start_is_refused_and_writes_nothing(reduce, tmp_path, flags, message):
    done = reduce("-o", "out.mlir", "--test", *flags)
    assert done.returncode == 1
    assert message in done.stderr
    assert os.listdir(tmp_path) == ["in.mlir"]


def test_the_input_is_never_the_output(reduce, tmp_path):
    (tmp_path / "link.mlir").symlink_to("in.mlir")
    done = reduce("--test", "true", "-o", "link.mlir")
    assert done.returncode == 2
    assert "-o names the input" in done.stderr


def test_a_rule_file_is_tested_among_its_includes(reduce, tmp_path):
    (tmp_path / "helpers.pdll").write_text("Constraint Any(v: Value) {}\n")
    kept = '#include "helpers.pdll"\nPattern B => erase op<toy.b>(x: Any);\n'
    (tmp_path / "rules.pdll").write_text(kept + "Pattern A => erase op<toy.a>;\n")
    test = script('grep -q toy.b "$1" && test -f "$(dirname "$1")/helpers.pdll"')
    assert reduce("--test", test, file="rules.pdll").stdout == kept
    assert not list(tmp_path.glob(".*"))


# The first candidate with `toy.b` but not the bug starts a child that holds a pipe open.
HANGS = (
    'grep -q toy.bug "$1" && exit; grep -q toy.b "$1" || exit 1; (echo; sleep 600) > pipe & wait'
)


@pytest.mark.parametrize("ending", ["time limit", signal.SIGINT, signal.SIGTERM])
def test_all_that_a_test_started_is_ended_and_the_best_is_on_disk(tmp_path, ending):
    (tmp_path / "in.mlir").write_text(TEXT)
    os.mkfifo(tmp_path / "pipe")
    limit = "2" if ending == "time limit" else "600"
    flags = ["--test", script(HANGS), "-o", "out.mlir", "--timeout", limit]
    with (
        subprocess.Popen(
            [sys.executable, "-m", "pdl", "reduce", "in.mlir", *flags],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open(tmp_path / "pipe") as pipe,
    ):
        assert pipe.readline() == "\n"
        if ending != "time limit":
            process.send_signal(ending)
        assert pipe.read() == ""  # it ends when the last process that holds it does
    assert process.returncode == (0 if ending == "time limit" else 130)
    assert (tmp_path / "out.mlir").read_text() == (REDUCED if ending == "time limit" else TEXT)
