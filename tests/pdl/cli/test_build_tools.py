"""The manual's recipes for lit and CMake, run by those tools, and dropping comments."""

import os
import shlex
import sys
from pathlib import Path

import pytest

import pdl
from tests.pages import sessions
from tests.support import ROOT, mlir_include, run, run_pdl


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The page's files, with this checkout's `pdl` on the path."""
    folder = tmp_path / "my project"
    folder.mkdir()
    list(sessions("testing.md", folder))
    command = tmp_path / "pdl"
    python = f"PYTHONPATH={shlex.quote(str(ROOT))} {shlex.quote(sys.executable)}"
    cache = shlex.quote(os.environ["PDL_CACHE_DIR"])
    command.write_text(f'#!/bin/sh\nPDL_CACHE_DIR={cache} {python} -m pdl "$@"\n')
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.chdir(folder)
    return folder


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.mlir
def test_lit_passes_and_fails_with_the_rule(project, monkeypatch):
    monkeypatch.setenv("PATH", str(mlir_include().parent / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(project.rename(project.with_name("plain")))  # lit does not quote %s
    lit = [sys.executable, "-c", "import lit.main; lit.main.main()", "-v", "."]
    passed = run(*lit)
    assert "PASS: rules :: double.mlir" in passed.stdout, passed.stdout + passed.stderr
    edit("helpers.pdll", "addi", "subi")
    assert "double.mlir:5:12: error: CHECK: expected string not found" in run(*lit).stdout


@pytest.mark.cmake
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_builds_again_only_after_a_change(project, generator):
    def build():
        result = run("cmake", "--build", "build")
        assert result.returncode == 0, result.stdout + result.stderr
        return "Generating double.out.mlir" in result.stdout

    assert run("cmake", "-S", ".", "-B", "build", "-G", generator).returncode == 0
    assert build()
    assert not build()
    edit("helpers.pdll", "addi", "subi")
    assert build()
    assert "arith.addi %x, %x" in Path("build/double.out.mlir").read_text()


def test_checks_that_go_to_a_pipe_are_warned_of(project):
    said = run_pdl("rewrite", "double.mlir").stderr
    assert said.startswith("double.mlir:1:1: warning: the output keeps its comments")
    for flag in ("--strip-comments", "--print=custom"):
        result = run_pdl("rewrite", flag, "double.mlir")
        assert (result.stderr, "CHECK" in result.stdout) == ("", False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('// "\n  // b\r\n\n"a.b"() : () -> () // c\r\n// d', '\n"a.b"() : () -> ()\r\n'),
        ('\ufeff// a\n"a.b"() {s = "\\"//"} : () -> ()', '\ufeff"a.b"() {s = "\\"//"} : () -> ()'),
        (
            '"a.b"() {u = #a.u<<->x://y>>}// c\n: () -> ()',
            '"a.b"() {u = #a.u<<->x://y>>}\n: () -> ()',
        ),
    ],
)
def test_only_comments_are_stripped(text, expected):
    assert pdl.rewrite(text, strip_comments=True).text == expected
