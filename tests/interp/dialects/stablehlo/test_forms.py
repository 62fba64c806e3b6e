"""Every op reads from both spellings to the same IR, and prints as jaxlib prints it."""

import pytest

from interp.support.diagnostics import PdlError
from tests.interp.dialects.stablehlo.samples import (
    DIALECTS,
    NEWER,
    function,
    jax_meaning,
    jaxlib_is_older,
    read,
    reprint,
    sample,
    structure,
)
from tests.support import MODELS, run_pdl

F, S, B = "tensor<2x4xf32>", "tensor<f32>", "tensor<i1>"
REDUCE = f"stablehlo.reduce(%f init: %s) %s across dimensions = [0] : ({F}, {S}) -> tensor<4xf32>"
APPLIES = REDUCE.replace(") %s", ") applies stablehlo.add")
LONG_REDUCE = REDUCE.replace(") %s", ")")
CONVOLUTION = (
    "stablehlo.convolution(%f, %f) dim_numbers = {}, window = {{{}}} "
    f"{{{{batch_group_count = 1, feature_group_count = 1}}}} : ({F}, {F}) -> tensor<2x2xf32>"
)
LAYOUTS = "[b, f]x[o, i]->[b, f]"


def program(body):
    return function(body, f=F, s=S, b=B)


@pytest.mark.parametrize("dialect", [*DIALECTS, NEWER])
def test_the_custom_form_is_printed_as_jaxlib_prints_it(dialect):
    assert reprint(reprint(sample(dialect), "generic"), "custom") == sample(dialect)


@pytest.mark.parametrize("dialect", [*DIALECTS, NEWER])
def test_the_fast_reader_agrees_with_the_full_one(dialect):
    assert structure(read(sample(dialect))) == structure(read(sample(dialect), fast=False))


@pytest.mark.jax
@pytest.mark.parametrize("dialect", [*DIALECTS, NEWER])
def test_both_spellings_are_the_same_ir(dialect):
    if dialect == NEWER and jaxlib_is_older():
        pytest.skip("needs jaxlib 0.12")
    generic = jax_meaning(sample(dialect))
    assert structure(read(sample(dialect))) == structure(read(generic))
    assert jax_meaning(reprint(generic, "custom")) == generic
    assert jax_meaning(reprint(sample(dialect), "generic")) == generic


@pytest.mark.parametrize("name", ["control", "convnet", "gpt2", "mlp", "sloppy"])
def test_a_model_is_the_same_with_locations(name):
    plain, located = [read((MODELS / f"{name}{end}").read_text()) for end in (".mlir", ".loc.mlir")]
    assert structure(plain) == structure(located)


@pytest.mark.jax
@pytest.mark.parametrize(
    "body",
    [
        f"stablehlo.add %f, %f : ({F}, {F}) -> {F}",
        f"stablehlo.slice %f [ 0 : 2 : 1, 0x1:4 ] : ({F}) -> tensor<2x3xf32>",
        f"stablehlo.compare #stablehlo<comparison_direction LT>, %s, %s : ({S}, {S}) -> {B}",
        f"stablehlo.dot %s, %s, precision = [] : ({S}, {S}) -> {S}".replace("%s", "%v").replace(
            f"({S}, {S})", "(tensor<4xf32>, tensor<4xf32>)"
        ),
        f"stablehlo.dot_general %s, %s, batching_dims = [] x [], contracting_dims = [] x [] "
        f"{{precision_config = []}} : ({S}, {S}) -> {S}",
        CONVOLUTION.format(LAYOUTS, "reverse = [], stride = [],"),
        f'"stablehlo.transpose"(%s) {{permutation = array<i64>}} : ({S}) -> {S}',
        f'stablehlo.custom_call @g() {{has_side_effect = false, backend_config = ""}} : () -> {S}',
        f"stablehlo.constant() {{value = dense<1.0> : {S}}} : () -> {S}",
        "stablehlo.cholesky %q, lower = false : tensor<4x4xf32>",
        f"{LONG_REDUCE} reducer(%x: {S}, %y: {S}) {{\n"
        f"%z = stablehlo.add %x, %y {{note}} : {S}\nstablehlo.return %z : {S}\n}}",
        f"{LONG_REDUCE} reducer(%x: {S}, %y: {S}) {{\n"
        f"%z = stablehlo.add %x, %y : {S}\nstablehlo.return %x : {S}\n}}",
        f'"stablehlo.while"(%b) ({{^bb0(%x: {B}):\n%y = stablehlo.not %x : {B}\n'
        f"stablehlo.return %y : {B}\n}}, {{^bb0(%y: {B}):\n%x = stablehlo.not %y : {B}\n"
        f"stablehlo.return %x : {B}\n}}) : ({B}) -> {B}",
    ],
)
def test_other_spellings_lose_nothing(body):
    text = function(body, f=F, s=S, b=B, v="tensor<4xf32>", q="tensor<4x4xf32>")
    custom = reprint(text, "custom")
    assert '"stablehlo.' not in custom
    assert jax_meaning(custom) == jax_meaning(reprint(text, "generic")) == jax_meaning(text)


def test_a_reducer_has_the_location_of_its_reduction():
    text = program(f'{APPLIES} loc("sum")')
    assert [op.location for op in read(text).ops()[1:4]] == [('"sum"',)] * 3
    assert f'{APPLIES} loc("sum")' in reprint(reprint(text, "generic"), "custom")


def test_a_reducer_with_a_location_of_its_own_is_spelled_out():
    generic = reprint(program(f'{APPLIES} loc("sum")'), "generic")
    custom = reprint(generic.replace('"sum"', '"add"', 1), "custom")
    assert "applies" not in custom
    assert 'loc("add")' in custom


@pytest.mark.parametrize(
    ("replacement", "wanted"),
    [("maximum", "applies stablehlo.maximum across"), ("subtract", "= stablehlo.subtract %")],
)
def test_a_rule_reaches_the_op_that_a_reduction_applies(tmp_path, replacement, wanted):
    rules = tmp_path / "rules.pdll"
    rules.write_text(
        "Pattern => replace op<stablehlo.add>(x: Value, y: Value) "
        f"with op<stablehlo.{replacement}>(x, y);"
    )
    result = run_pdl("rewrite", "-r", rules, "-", stdin=program(APPLIES))
    assert wanted in result.stdout, result.stderr
    assert read(result.stdout).ops()[2].name == f"stablehlo.{replacement}"


@pytest.mark.parametrize(
    ("body", "place", "message"),
    [
        ("stablehlo.constant 1 : i32", "1 :", "expected a constant such as"),
        (f"stablehlo.add %f, %f : ({F}) -> {F}", "(t", "the types of 2 operands and a result"),
        (f"stablehlo.complex %f, %f : {F}", "tensor", "expected a tensor of complex numbers"),
        (f"stablehlo.tuple %f : {F}", "tensor", "expected a tuple type"),
        (f"stablehlo.select %b, %f, %f : {F}!", "!", "expected ','"),
        (f"stablehlo.compare LESS, %s, %s : ({S}, {S}) -> {B}", "LESS", "one of EQ, NE, GE"),
        (f"stablehlo.reduce_precision %f, format = half : {F}", "half", "such as 'e5m10'"),
        ("stablehlo.slice %f [0:99999999999999999999]", "999", "does not fit 64 bits"),
        ("stablehlo.dot_general %f, %f, dims = [0] x [0]", "dims", "expected 'contracting_dims'"),
        (
            "stablehlo.dot_general %s, %s, contracting_dims = [] x [], algorithm = <>",
            "<>",
            "needs the field 'lhs_precision_type'",
        ),
        (CONVOLUTION.format("[b, b]x[o, i]->[b, f]", ""), "[b, b]", "expected 'b', 'f' and"),
        (CONVOLUTION.format("[b, 1, f]x[o, i]->[b, f]", ""), "[b, 1", "from 0, each once"),
        (CONVOLUTION.format(LAYOUTS, "pad = [[1]]"), "[1]", "the low padding and the high"),
        (CONVOLUTION.format(LAYOUTS, "pad = [], pad = [ ]"), "pad = [ ]", "expected 'stride' or"),
        (CONVOLUTION.format(LAYOUTS, "reverse = [2]"), "2]", "expected 'true' or 'false'"),
        (APPLIES.replace("add", "subtract"), "stablehlo.subtract", "expected a commutative op"),
        (APPLIES.replace(") a", "), (%f init: %s) a", 1), "stablehlo.add", "one input, not 2"),
        (f"{LONG_REDUCE} reducer(%x: {S}) {{}}", "(%x", "come in pairs"),
        (f"stablehlo.while(%x = %b) : {B}, {B} cond", "%b", "1 operand but 2 operand types"),
        (f"stablehlo.while(%x = %b) : {B} do {{}}", "do", "expected 'cond'"),
        (f"sdy.all_gather %f out_sharding=<@m, []> : {F}", "%f", "expected '['"),
    ],
)
def test_bad_syntax_is_refused_at_its_place(body, place, message):
    with pytest.raises(PdlError) as caught:
        read(program(body))
    first_line = str(caught.value).splitlines()[0]
    assert first_line.startswith(f"input.mlir:2:{body.index(place) + 1}: error: ")
    assert message in first_line


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_line_cut_short_anywhere_is_an_error_and_no_crash(dialect):
    lines = {line.split("=", 1)[-1].strip() for line in sample(dialect).splitlines()}
    shortest = {
        line.split()[0]: line for line in sorted(lines, key=len) if line.startswith(dialect)
    }
    for line in shortest.values():
        for end in range(len(line.split()[0]), len(line), 3):
            with pytest.raises(PdlError, match=r":1:\d+: error: "):
                read("module {" + line[:end])


def test_the_stray_comma_in_a_slice_of_a_scalar_is_read():
    text = program(f"stablehlo.dynamic_slice %s, , sizes = [] : ({S}) -> {S}")
    assert "stablehlo.dynamic_slice %s, sizes = [] :" in reprint(text, "custom")
