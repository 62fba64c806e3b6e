"""Named linalg ops: their implied bodies and maps, and rules that match and build them."""

import pytest

import pdl
from interp.support.diagnostics import Source
from interp.text.reader import read_module
from pdl import natives
from tests.support import ROOT, mlir_opt

T = "tensor<4x4xf32>"
MATMUL = f"linalg.matmul ins(%a, %b : {T}, {T}) outs(%c : {T}) -> {T}"
ADD = MATMUL.replace("matmul", "add")
FOLD = ROOT / "patterns" / "examples" / "fold_transpose_into_matmul.pdll"


def function(op, before="", inputs=T):
    head = f"func.func @f(%a: {inputs}, %b: {inputs}, %c: {T}) -> {T}"
    return f"{head} {{\n{before}  %0 = {op}\n  return %0 : {T}\n}}\n"


def rewrite(text, rules, **options):
    return pdl.rewrite(text, pdl.parse_rules(rules), opt_tool="none", **options).text


def lowered(replacement):
    rule = f"Pattern => replace op<toy.a>(a: Value, b: Value, c: Value) with {replacement};"
    placeholder = f'"toy.a"(%a, %b, %c) : ({T}, {T}, {T}) -> {T}'
    return rewrite(function(placeholder), rule)


@pytest.mark.parametrize(
    ("built", "written"),
    [
        ("op<linalg.matmul>((a, b), (c))", MATMUL),
        ("op<linalg.add>((a, b), (c))", ADD),
        (
            'op<linalg.elementwise>((a), (c)) {kind = attr<"#linalg.elementwise_kind<exp>">}',
            f"linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%a : {T}) outs(%c : {T}) -> {T}",  # noqa: E501
        ),
        (
            'op<linalg.transpose>(a, c) {permutation = attr<"array<i64: 1, 0>">}',
            f"linalg.transpose ins(%a : {T}) outs(%c : {T}) permutation = [1, 0]",
        ),
    ],
)
def test_a_rule_builds_a_named_op(built, written):
    assert lowered(built) == function(written)


@pytest.mark.parametrize(
    ("built", "message"),
    [
        ("op<linalg.exp>((a, b), (c))", "'linalg.exp' takes 1 input and one output"),
        ("op<linalg.div_unsigned>((a, b), (c))", "cannot compute div_unsigned of f32 and f32"),
        ("op<linalg.batch_matmul>((a, b), (c))", "has 3 results for tensor<4x4xf32>"),
    ],
)
def test_a_named_op_that_cannot_be_is_refused(built, message):
    with pytest.raises(pdl.PdlError) as caught:
        lowered(built)
    assert message in str(caught.value)


SWAP = "Pattern => replace op<arith.addf>(x: Value, y: Value) with op<arith.subf>(x, y);"


@pytest.mark.parametrize("style", ["keep", "generic"])
def test_no_rule_fires_in_the_body_of_a_named_op(style):
    text = pdl.rewrite(function(ADD), style=style).text
    assert rewrite(text, SWAP) == text


def test_no_rule_fires_in_the_body_of_a_new_named_op():
    to_add = """Pattern => replace op<linalg.matmul>(a: Value, b: Value, c: Value)
        with op<linalg.add>((a, b), (c));"""
    assert rewrite(function(MATMUL), to_add + SWAP) == function(ADD)


def test_a_rule_fires_in_a_short_map():
    text = function(f"linalg.map {{ arith.addf }} ins(%a, %b : {T}, {T}) outs(%c : {T})")
    assert rewrite(text, SWAP) == text.replace("addf", "subf")


def test_cse_leaves_the_body_of_a_named_op():
    fill = f"linalg.fill_rng_2d ins(%a, %b, %seed : f64, f64, i32) outs(%c : {T}) -> {T}"
    text = function(fill, "  %seed = arith.constant 1 : i32\n", "f64")
    assert pdl.rewrite(text, cse=True).text == text


def test_another_body_under_a_name_stays_generic():
    generic = pdl.rewrite(function(ADD), style="generic").text.replace("addf", "subf")
    custom = pdl.rewrite(generic, style="custom").text
    assert '"linalg.add"' in custom
    assert "arith.subf" in custom


def test_changing_the_cast_in_place_is_refused():
    @natives.rewrite(name="MakeUnsigned")
    def make_unsigned(rewriter, op):
        cast = natives.parse_attribute("#linalg.type_fn<cast_unsigned>")
        rewriter.set_attributes(op, {"cast": cast})

    rules = """Rewrite MakeUnsigned(op: Op);
    Pattern { let root = op<linalg.matmul>; rewrite root with { MakeUnsigned(root); }; }"""
    small = "tensor<4x4xi8>"
    text = function(MATMUL.replace(f"{T}, {T}", f"{small}, {small}"), inputs=small)
    with pytest.raises(pdl.PdlError, match="no longer follows from the op"):
        pdl.rewrite(text, pdl.parse_rules(rules, natives=[make_unsigned]))


@pytest.mark.mlir
def test_the_maps_that_mlir_remembers_are_dropped():
    generic = mlir_opt(
        function(MATMUL.replace("matmul", "conv_2d").replace("4x4", "?x?")).replace("4x4", "?x?")
    )
    assert "memoized" in generic
    ops = read_module(Source("in.mlir", generic)).ops()
    assert [op.attributes.keys() for op in ops if op.name == "linalg.conv_2d"] == [
        ("operandSegmentSizes",)
    ]


def test_an_index_cannot_leave_its_op():
    rule = """Pattern => replace op<arith.constant> with op<linalg.index> {dim = attr<"0">};"""
    text = "func.func @f() -> index {\n  %0 = arith.constant 0 : index\n  return %0 : index\n}"
    with pytest.raises(pdl.PdlError, match="must be directly inside a structured op"):
        rewrite(text, rule)


@pytest.mark.mlir
@pytest.mark.parametrize("sides", ["a", "b", "ab"])
def test_a_folded_transpose_is_what_mlir_fuses(sides):
    shapes = {"a": ("2x3", "3x2"), "b": ("3x5", "5x3")}
    given = {name: f"tensor<{pair[name in sides]}xf32>" for name, pair in shapes.items()}
    used = {name: f"tensor<{pair[0]}xf32>" for name, pair in shapes.items()}
    lines = [
        f"%e{x} = tensor.empty() : {used[x]}\n%t{x} = linalg.transpose ins(%{x} : {given[x]}) "
        f"outs(%e{x} : {used[x]}) permutation = [1, 0]"
        for x in sides
    ]
    a, b = [f"%t{name}" if name in sides else f"%{name}" for name in shapes]
    out = "tensor<2x5xf32>"
    text = f"""func.func @f(%a: {given["a"]}, %b: {given["b"]}, %c: {out}) -> {out} {{
      {" ".join(lines)}
      %0 = linalg.matmul ins({a}, {b} : {used["a"]}, {used["b"]}) outs(%c : {out}) -> {out}
      return %0 : {out} }}"""
    folded = pdl.rewrite(text, pdl.load_rules(FOLD), dce=True).text
    assert "transpose" not in folded
    fuse = "--linalg-generalize-named-ops", "--linalg-fuse-elementwise-ops", "--canonicalize"
    assert mlir_opt(folded, *fuse) == mlir_opt(text, *fuse)
