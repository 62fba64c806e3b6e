"""MLIR's binary format goes only to a tool that can read it, and back only as its producer can."""

import subprocess
from contextlib import suppress

import pytest

import pdl
from interp.text.binary_header import Header, read_header
from pdl.cli import main
from tests.support import jax_generic

pytestmark = pytest.mark.mlir

MIXED = """func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  "toy.use"(%0) <{p = 1}> {w = dense_resource<w> : tensor<1xi64>} : (i32) -> ()
  return %a : i32
}
{-# dialect_resources: {builtin: {w: "0x400000000100000000000000"}} #-}
"""
# A tool may refuse a blob aligned to 64 bytes, depending on where its input lies in memory.
READABLE = MIXED.replace("0x40", "0x08")
HLO = """func.func @main(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %dead = stablehlo.negate %x : tensor<2x3xf32>
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}
"""
DEAD = "func.func private @dead()\n"


def by_mlir_opt(text, version=6):
    flags = ["--allow-unregistered-dialect", "--emit-bytecode"]
    command = ["mlir-opt-22", *flags, f"--emit-bytecode-version={version}"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.mlirbc"


@pytest.fixture
def from_jaxlib(path):
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir

    with make_ir_context(), path.open("wb") as file:
        ir.Module.parse(HLO).operation.write_bytecode(file)
    return path


def test_the_header_lists_the_dialects_that_the_producer_knew():
    header = read_header(by_mlir_opt(MIXED))
    assert (header.version, header.release) == (6, "MLIR22")
    assert set(header.dialects) == {"builtin", "func", "arith"}


def test_a_damaged_header_gives_a_value_error_at_worst():
    data = by_mlir_opt(MIXED)
    for at in range(4, len(data)):
        for damaged in (data[:at], data[:at] + b"\0" + data[at + 1 :]):
            with suppress(ValueError):
                assert isinstance(read_header(damaged), Header)


def test_a_file_that_is_cut_short_is_refused(path):
    path.write_bytes(by_mlir_opt(MIXED)[:40])
    with pytest.raises(pdl.PdlError, match=r"in.mlirbc:1:1: error: .* it is cut short"):
        pdl.rewrite_file(path)


def test_a_dialect_that_the_producer_did_not_know_needs_no_tool(path):
    path.write_bytes(by_mlir_opt(READABLE))
    assert "<{p = 1 : i64}>" in pdl.rewrite_file(path).text


@pytest.mark.parametrize("version", [1, 5, 6])
def test_in_place_keeps_the_version(path, version):
    path.write_bytes(by_mlir_opt(DEAD + "func.func @f() { return }", version))
    assert main(["rewrite", "--dce", "-i", "--opt-tool", "mlir-opt-22", str(path)]) == 0
    assert read_header(path.read_bytes()).version == version
    assert b"dead" not in path.read_bytes()


def test_the_api_in_place_keeps_a_file_binary_unless_told(path):
    path.write_bytes(by_mlir_opt(DEAD + "func.func @f() { return }", 5))
    result = pdl.rewrite_file(path, output=path, dce=True, opt_tool="mlir-opt-22")
    assert "func.func @f" in result.text
    assert read_header(path.read_bytes()).version == 5
    assert b"dead" not in path.read_bytes()
    assert list(path.parent.iterdir()) == [path]
    pdl.rewrite_file(path, output=path, emit_bytecode=False, opt_tool="mlir-opt-22")
    assert path.read_text() == result.text
    assert path.with_suffix(".mlirbc.orig").read_bytes() == result.bytecode


def test_the_api_searches_a_binary_file(path):
    path.write_bytes(by_mlir_opt(READABLE))
    rules = pdl.parse_rules("Pattern Add => erase op<arith.addi>;")
    assert pdl.find_file(path, rules, opt_tool="mlir-opt-22").counts == {"Add": 1}
    with pytest.raises(TypeError, match=r"for a file, call pdl\.find_file"):
        pdl.find(path, rules)


def test_a_file_of_another_release_is_not_written_back(path, capsys):
    data = by_mlir_opt(DEAD).replace(b"MLIR22", b"MLIR18")
    path.write_bytes(data)
    assert main(["rewrite", "--dce", "-i", "--opt-tool", "mlir-opt-22", str(path)]) == 1
    said = capsys.readouterr().err
    assert said.startswith(f"{path}:1:1: error: cannot write the file back")
    assert "it was written by MLIR18" in said
    assert path.read_bytes() == data


@pytest.mark.jax
@pytest.mark.parametrize("tool", ["mlir-opt-22", "mlir-opt-22 --allow-unregistered-dialect"])
def test_a_tool_that_lacks_a_dialect_is_not_trusted(from_jaxlib, tool):
    with pytest.raises(pdl.PdlError, match=f"{tool} does not know the dialect 'stablehlo'"):
        pdl.rewrite_file(from_jaxlib, opt_tool=tool)


@pytest.mark.jax
def test_jaxlib_reads_what_is_written_in_place_of_its_file(from_jaxlib):
    assert main(["rewrite", "--dce", "-i", str(from_jaxlib)]) == 0
    assert jax_generic(from_jaxlib.read_bytes()) == jax_generic(pdl.rewrite(HLO, dce=True).text)


@pytest.mark.jax
def test_jaxlib_can_be_named_and_reads_unregistered_dialects(path):
    path.write_bytes(by_mlir_opt(READABLE))
    result = pdl.rewrite_file(path, opt_tool="jaxlib")
    assert "<{p = 1 : i64}>" in result.text
    assert "through jaxlib" in result.notes[0].message
