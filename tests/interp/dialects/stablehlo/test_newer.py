"""What StableHLO and Shardy gained after jaxlib 0.10 is kept, and older rules still apply."""

import pytest

import pdl
from interp.ir.floats import FORMATS
from interp.support.diagnostics import PdlError
from tests.interp.dialects.stablehlo.samples import (
    NEWER,
    function,
    jax_module,
    jaxlib_is_older,
    read,
    reprint,
    sample,
)
from tests.support import run_pdl

F = "tensor<4x4xf32>"
INCLUDE = '#include "stablehlo/dialect/StablehloOps.td"\n'
SCALED = "{block_scaling_config = #stablehlo.block_scaling_config<rhs = <scale_idx = 2>>}"
PLAIN_DOT = f"stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : ({F}, {F}) -> {F}"
SCALED_DOT = (
    f"stablehlo.dot_general %x, %y, [%y], contracting_dims = [1] x [0] {SCALED}"
    f" : ({F}, {F}, {F}) -> {F}"
)
GROUPS = "replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>"


def program(*lines):
    """A function whose results `%0` and `%1` are used."""
    return function("\n".join([*lines, f'"test.use"(%0, %1) : ({F}, {F}) -> ()']), x=F, y=F)


def rewritten(text, *options):
    result = run_pdl("rewrite", "--opt-tool", "none", *options, "-", stdin=text)
    assert result.returncode == 0, result.stderr
    return result.stdout


def with_rule(tmp_path, rule, text):
    path = tmp_path / "rules.pdll"
    path.write_text(rule)
    return rewritten(text, "-r", path)


@pytest.mark.parametrize("include", ["", INCLUDE])
def test_a_rule_on_two_operands_leaves_a_scaled_dot_alone(tmp_path, include):
    rule = """Pattern => replace op<stablehlo.dot_general>(x: Value, y: Value) {
      dot_dimension_numbers = n: Attr
    } with op<stablehlo.dot>(x, y);"""
    text = with_rule(tmp_path, include + rule, program(f"%0 = {PLAIN_DOT}", f"%1 = {SCALED_DOT}"))
    assert "%0 = stablehlo.dot %x, %y :" in text and SCALED_DOT in text


def test_a_rule_may_name_the_extra_operands(tmp_path):
    rule = """Pattern => replace op<stablehlo.dot_general>(x: Value, y: Value, more: ValueRange)
      with op<test.dot>(more, x);"""
    text = with_rule(tmp_path, INCLUDE + rule, program(f"%0 = {PLAIN_DOT}", f"%1 = {SCALED_DOT}"))
    assert '%0 = "test.dot"(%x)' in text and '%1 = "test.dot"(%y, %x)' in text


def test_only_the_last_group_may_be_left_out(tmp_path):
    path = tmp_path / "rules.pdll"
    path.write_text(INCLUDE + "Pattern => erase op<stablehlo.dot_general>();")
    with pytest.raises(PdlError, match=r"rules.pdll:2:.*has 3 operand groups .* lists 0"):
        pdl.load_rules(path)


def test_the_result_of_a_collective_broadcast_is_still_one_value(tmp_path):
    rule = """Pattern {
      let root = op<stablehlo.collective_broadcast>(x: Value);
      let result: Value = root.result;
      replace op<stablehlo.negate>(result) with x;
    }"""
    text = program(
        f'%a = "stablehlo.collective_broadcast"(%x) {{{GROUPS}}} : ({F}) -> {F}',
        f'%b:2 = "stablehlo.collective_broadcast"(%x, %y) {{{GROUPS}}} : ({F}, {F}) -> ({F}, {F})',
        f"%0 = stablehlo.negate %a : {F}",
        f"%1 = stablehlo.negate %b#0 : {F}",
    )
    assert '"test.use"(%x, %1)' in with_rule(tmp_path, INCLUDE + rule, text)


def test_the_library_folds_no_transpose_into_a_scaled_dot():
    transpose = f"%0 = stablehlo.transpose %x, dims = [1, 0] : ({F}) -> {F}"
    for dot, stays in ((PLAIN_DOT, False), (SCALED_DOT, True)):
        text = rewritten(program(transpose, f"%1 = {dot.replace('%x', '%0')}"), "-r", "stablehlo")
        assert ("dot_general %0" in text) == stays


def test_the_library_takes_no_weak_order_for_the_usual_one():
    flags = "tensor<4x4xi1>"
    text = program(
        f"%less = stablehlo.compare LT, %x, %x, WEAKORDER : ({F}, {F}) -> {flags}",
        f"%more = stablehlo.compare GT, %x, %y, WEAKORDER : ({F}, {F}) -> {flags}",
        f"%0 = stablehlo.select %less, %x, %y : {flags}, {F}",
        f"%1 = stablehlo.select %more, %x, %y : {flags}, {F}",
    )
    assert rewritten(text, "-r", "stablehlo") == text


def test_an_unstable_top_k_is_not_merged_with_a_stable_one():
    types = f"{F} -> ({F}, tensor<4x4xi32>)"
    text = program(
        f"%0, %i = chlo.top_k(%x, k = 4, is_stable = false) : {types}",
        f"%1, %j = chlo.top_k(%x, k = 4) : {types}",
    )
    assert rewritten(text, "--cse") == text


def test_an_unused_collective_reduce_stays():
    assert "stablehlo.collective_reduce" in rewritten(sample(NEWER), "--dce")


def test_a_sum_is_printed_as_older_versions_read_it():
    line = 'sdy.all_reduce sum {"a"} %x out_sharding=<@m, [{}, {}], unreduced=sum{"b"}> : ' + F
    assert line.replace("sum ", "").replace("sum", "") in reprint(function(line, x=F), "custom")


def test_a_dynamic_root_has_no_result():
    body = (
        f'"stablehlo.collective_broadcast"(%x, %r) {{has_dynamic_root, {GROUPS}}}'
        f" : ({F}, tensor<1xi32>) -> ({F}, tensor<1xi32>)"
    )
    with pytest.raises(PdlError, match=rf"input.mlir:2:1: .* gives \({F}\) for these operands"):
        read(function(body, x=F, r="tensor<1xi32>"))


@pytest.mark.jax
def test_every_unsigned_float_is_spelled_as_jaxlib_spells_it():
    if jaxlib_is_older():
        pytest.skip("needs jaxlib 0.12")
    for bits in range(256):
        module = jax_module(f"module attributes {{a.b = 0x{bits:X} : f8E5M3FNU}} {{}}")
        assert f"= {FORMATS['f8E5M3FNU'].spell(bits)} :" in str(module)
