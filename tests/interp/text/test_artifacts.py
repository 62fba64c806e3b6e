"""Portable artifacts are read as StableHLO, and written back at their version."""

import pytest

import pdl
from interp.text import outside
from interp.text.binary_header import read_header
from pdl.cli import main

pytestmark = pytest.mark.jax

HLO = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.tanh %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
"""
VHLO = """"vhlo.func_v1"() ({
^entry(%x: !vhlo.tensor_v1<2x!vhlo.f32_v1>):
  %0 = "vhlo.tanh_v1"(%x) : (!vhlo.tensor_v1<2x!vhlo.f32_v1>) -> !vhlo.tensor_v1<2x!vhlo.f32_v1>
  "vhlo.return_v1"(%0) : (!vhlo.tensor_v1<2x!vhlo.f32_v1>) -> ()
}) {sym_name = #vhlo.string_v1<"main">, sym_visibility = #vhlo.string_v1<"">,
    arg_attrs = #vhlo.array_v1<[]>, res_attrs = #vhlo.array_v1<[]>,
    function_type = #vhlo.type_v1<!vhlo.func_v1<(!vhlo.tensor_v1<2x!vhlo.f32_v1>) -> !vhlo.tensor_v1<2x!vhlo.f32_v1>>>
} : () -> ()
"""  # noqa: E501


def tanh_to(name, old="stablehlo.tanh"):
    return f"Pattern => replace op<{old}>(x: Value) with op<{name}>(x);"


def as_stablehlo(data):
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir.dialects import stablehlo

    with make_ir_context() as context:
        return str(stablehlo.deserialize_portable_artifact(context, data))


@pytest.fixture
def path(tmp_path):
    from jaxlib.mlir.dialects import stablehlo

    path = tmp_path / "model.mlirbc"
    path.write_bytes(stablehlo.serialize_portable_artifact_str(HLO, "1.0.0"))
    return path


def in_place(path, rule):
    path.with_suffix(".pdll").write_text(rule)
    return main(["rewrite", "-r", str(path.with_suffix(".pdll")), "-i", str(path)])


def test_in_place_keeps_the_version(path):
    assert in_place(path, tanh_to("stablehlo.sine")) == 0
    assert read_header(path.read_bytes()).artifact_version == "1.0.0"
    assert "stablehlo.sine" in as_stablehlo(path.read_bytes())


@pytest.mark.parametrize("name", ["stablehlo.tan", "math.sin"])
def test_an_op_that_the_version_lacks_is_refused(path, capsys, name):
    before = path.read_bytes()
    assert in_place(path, tanh_to(name)) == 1
    problem = "cannot write the file back as a portable artifact of StableHLO 1.0.0"
    assert capsys.readouterr().err.startswith(f"{path}:1:1: error: {problem}")
    assert path.read_bytes() == before


def test_without_jaxlib_the_error_says_what_to_install(path, monkeypatch):
    monkeypatch.setattr(outside, "find_spec", lambda name: None)
    with pytest.raises(pdl.PdlError, match=r"model.mlirbc:1:1: error: .* 1.0.0 .* pip install jax"):
        pdl.rewrite_file(path)


def test_vhlo_text_is_warned_of_or_converted():
    rules = pdl.parse_rules(tanh_to("stablehlo.sine"))
    (warning,) = pdl.rewrite(VHLO, rules).notes
    assert str(warning).startswith("<input>:1:1: warning: this is VHLO")
    assert "stablehlo.sine %arg0" in pdl.rewrite(VHLO, rules, opt_tool="jaxlib").text


def test_rules_for_vhlo_get_vhlo():
    result = pdl.rewrite(VHLO, pdl.parse_rules(tanh_to("vhlo.sine_v1", "vhlo.tanh_v1")))
    assert (result.changed, result.notes) == (True, ())


@pytest.mark.mlir
def test_text_becomes_bytecode_through_a_tool_that_knows_its_dialects():
    assert "stablehlo" in read_header(pdl.rewrite(HLO, emit_bytecode=True).bytecode).dialects
