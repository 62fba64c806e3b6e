"""`pdl fuzz` as a user meets it."""

import re
import shlex

import pytest

import pdl.compiler.order
from pdl.cli import main
from tests.pages import sessions
from tests.support import run_pdl

FAULTY = """
Pattern Again => replace op<toy.x>(x: Value) with op<toy.x>(x);
Pattern Drop => erase op<toy.make>() -> (_: Type);
Pattern Left => replace op<toy.a>(x: Value) {left} with op<toy.l>(x);
Pattern Right => replace op<toy.a>(x: Value) {right} with op<toy.r>(x);
Pattern Fuse => replace op<toy.outer>(op<toy.inner>(x: Value)) with op<toy.both>(x);
Pattern Lower => replace op<toy.inner>(x: Value) with op<toy.low>(x);
"""
SOUND = "Pattern Twice => replace op<toy.neg>(op<toy.neg>(x: Value)) with x;"


def replays(output):
    return [shlex.split(line)[1:] for line in re.findall(r"(?m)^replay: (.*)", output)]


def test_each_finding_is_saved_with_a_command_that_shows_it_again(tmp_path):
    (tmp_path / "my rules.pdll").write_text(FAULTY)
    result = run_pdl(
        "fuzz", "-r", "my rules.pdll", "--examples=80", cwd=tmp_path, PYTHONHASHSEED="1"
    )
    assert result.returncode == 1
    assert result.stderr == "80 examples: 4 findings, 0 warnings, 6 of 6 rules fired\n"
    shown = ["still firing: Again", "cannot erase 'toy.make'", "error[order]", "error[tie]"]
    for command, text in zip(replays(result.stdout), shown, strict=True):
        again = run_pdl(*command, cwd=tmp_path)
        assert again.returncode == 1 and text in again.stdout + again.stderr
    other = run_pdl(
        "fuzz", "-r", "my rules.pdll", "--examples=80", cwd=tmp_path, PYTHONHASHSEED="2"
    )
    assert other.stdout == result.stdout
    assert len(list((tmp_path / "fuzz-findings").iterdir())) == 4


@pytest.mark.parametrize("form", ["bytecode", "pdl", "pdl-interp"])
def test_compiled_rules_are_fuzzed_too(tmp_path, monkeypatch, capsys, form):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.pdll").write_text(FAULTY)
    saved = "saved.pdlc" if form == "bytecode" else "saved.mlir"
    assert main(["compile", "rules.pdll", f"--emit={form}", "-o", saved]) == 0
    assert main(["fuzz", "-r", saved, "--examples", "6", "--skip", "loop", "-o", "out"]) == 1
    assert "error[invalid]: cannot erase 'toy.make'" in capsys.readouterr().out


@pytest.mark.parametrize("rules", [["-r", "rules.pdll"], []])
def test_a_clean_run_leaves_nothing_behind(tmp_path, rules):
    (tmp_path / "rules.pdll").write_text(SOUND)
    result = run_pdl("fuzz", *rules, "--examples", "10", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.startswith("10 examples: 0 findings, 0 warnings")
    assert [path.name for path in tmp_path.iterdir()] == ["rules.pdll"]


def test_a_fault_of_the_compiler_is_shrunk_saved_and_replayed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    whole_key = pdl.compiler.order.sort_key
    with monkeypatch.context() as patch:
        patch.setattr(pdl.compiler.order, "sort_key", lambda ranked: whole_key(ranked)[:-1])
        assert main(["fuzz", "--examples", "2"]) == 1
        command = next(c for c in replays(capsys.readouterr().out) if "total-order" in c)
        assert (tmp_path / command[2]).read_text().count("Pattern") == 1
        assert main(command) == 1
    assert main(command) == 0


def test_unnamed_rules_on_the_same_line_of_two_files_are_two_rules(tmp_path):
    for name in "ab":
        rule = f"Pattern => replace op<toy.x>(x: Value) {{{name}}} with op<toy.{name}>(x);"
        (tmp_path / f"{name}.pdll").write_text(rule)
    result = run_pdl("fuzz", "-r", "a.pdll", "-r", "b.pdll", "--examples=30", cwd=tmp_path)
    tie = "a.pdll:1:1: error[tie]: <line 1> (a.pdll:1:1) and <line 1> (b.pdll:1:1) tie"
    assert result.stdout.startswith(tie)
    assert result.stderr == "30 examples: 1 finding, 0 warnings, 2 of 2 rules fired\n"
    assert run_pdl(*replays(result.stdout)[0], cwd=tmp_path).stdout.startswith(tie)


def test_replaying_a_long_chain_from_standard_input(tmp_path):
    (tmp_path / "rules.pdll").write_text(SOUND)
    names = ["neg", "neg", *["step"] * 30_000]
    lines = [f'%{n + 1} = "toy.{name}"(%{n}) : (i8) -> i8' for n, name in enumerate(names)]
    text = "\n".join(["func.func @f(%0: i8) -> i8 {", *lines, f"return %{len(names)} : i8", "}"])
    result = run_pdl("fuzz", "-r", "rules.pdll", "--replay", "-", stdin=text, cwd=tmp_path)
    assert result.stderr == "1 example: 0 findings, 0 warnings, 1 of 1 rule fired\n"


@pytest.mark.mlir
def test_replaying_a_file_that_only_mlir_can_read(tmp_path):
    (tmp_path / "rules.pdll").write_text("Pattern Drop => erase op<gpu.barrier>;")
    (tmp_path / "in.mlir").write_text("func.func @f() { gpu.barrier return }")
    result = run_pdl("fuzz", "-r", "rules.pdll", "--replay", "in.mlir", cwd=tmp_path)
    assert "in.mlir was read through" in result.stderr
    assert result.stderr.endswith("1 example: 0 findings, 0 warnings, 1 of 1 rule fired\n")


def test_a_file_without_rules(tmp_path):
    (tmp_path / "empty.pdll").write_text("")
    result = run_pdl("fuzz", "-r", "empty.pdll", "--examples", "3", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "3 examples: 0 findings, 0 warnings\n")


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("--replay x.mlir", 2, "--replay needs rules"),
        ("--skip order", 2, "need rules (-r)"),
        ("--property nothing", 2, "--property must be one of determinism"),
        ("-r rules.pdll --replay rules.pdll", 1, "rules.pdll:2:1: error:"),
        ("-r rules.pdll --examples 2 -o rules.pdll", 1, "cannot make the folder"),
    ],
)
def test_bad_usage_and_input(tmp_path, args, status, message):
    (tmp_path / "rules.pdll").write_text(FAULTY)
    result = run_pdl("fuzz", *args.split(), cwd=tmp_path)
    assert result.returncode == status and message in result.stderr


def test_the_manual_is_true(tmp_path):
    results = list(sessions("fuzzing.md", tmp_path))
    assert len(results) == 3
    for command, shown, actual in results:
        # The summary comes last on a terminal, but is on the other stream.
        assert sorted(actual.splitlines()) == sorted(shown.splitlines()), command
