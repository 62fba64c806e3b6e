"""The user's own tables, `.td` files and MLIR come before ours, for dialects that keep changing."""

import json
import shlex
import sys

import pytest

import pdl
from interp.tables.registry import bundled
from tests.support import run_pdl

T = "tensor<4xf32>"


def with_table(folder, ops, body):
    table = {"format": "pdl-op-table", "version": 1, "ops": {}} | ops
    (folder / "table.json").write_text(json.dumps(table))
    (folder / "in.mlir").write_text(f"func.func @f(%t: {T}) {{\n  {body}\n  return\n}}\n")
    flags = "--table", "table.json", "--opt-tool=none", "--print=custom"
    return run_pdl("rewrite", *flags, "in.mlir", cwd=folder)


@pytest.mark.parametrize("name", ["tosa.clamp", "affine.load", "linalg.matmul", "complex.abs"])
def test_a_users_format_replaces_our_form(name, tmp_path):
    op = {"operands": [{"name": "x"}], "format": "`of` $x attr-dict `:` type($x)"}
    result = with_table(tmp_path, {"ops": {name: op}}, f"{name} of %t : {T}")
    assert result.stdout == (tmp_path / "in.mlir").read_text()


def test_another_version_of_an_op_is_not_read_by_our_form(tmp_path):
    op = {"operands": [{"name": "x"}], "results": [{"name": "y"}]}
    body = f"%0 = tosa.clamp %t : ({T}) -> {T}"
    result = with_table(tmp_path, {"ops": {"tosa.clamp": op}}, body)
    assert "in.mlir:2:8: error: cannot read the custom form of 'tosa.clamp'" in result.stderr


def test_a_users_copy_of_our_table_keeps_our_forms(tmp_path):
    body = f"%0 = linalg.exp ins(%t : {T}) outs(%t : {T}) -> {T}"
    assert body in with_table(tmp_path, bundled("linalg").data, body).stdout


RULE = """#include "mlir/Dialect/Quant/IR/QuantOps.td"
Pattern { let cast = op<quant.dcast>; replace op<toy.a>(cast.NAME) with cast; }"""


def test_an_include_needs_no_llvm(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert pdl.parse_rules(RULE.replace("NAME", "result"))


@pytest.mark.mlir
def test_a_users_td_file_comes_first(tmp_path):
    path = tmp_path / "mlir" / "Dialect" / "Quant" / "IR" / "QuantOps.td"
    path.parent.mkdir(parents=True)
    path.write_text("""include "mlir/IR/OpBase.td"
    def Quant : Dialect { let name = "quant"; }
    def Cast : Op<Quant, "dcast"> { let results = (outs AnyType:$res); }""")
    (tmp_path / "rules.pdll").write_text(RULE.replace("NAME", "res"))
    result = run_pdl("rewrite", "-r", "rules.pdll", "-", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


def test_an_older_syntax_goes_to_the_users_mlir(tmp_path):
    head = "func.func @f(%m: memref<4xf32>) {\n"
    generic = f'{head}%0 = "bufferization.to_tensor"(%m) : (memref<4xf32>) -> {T}\nreturn\n}}'
    tool = tmp_path / "mlir-opt"
    tool.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-c', f'print({generic!r})'])}")
    tool.chmod(0o755)
    older = f"{head}%0 = bufferization.to_tensor %m : memref<4xf32>\nreturn\n}}"
    result = run_pdl("rewrite", "--print=generic", "-", stdin=older, PATH=str(tmp_path))
    assert '"bufferization.to_tensor"(%m)' in result.stdout
    assert "was read through mlir-opt" in result.stderr
